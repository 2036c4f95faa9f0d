"""The statement that a chain of calls builds, and its SQL."""

from dataclasses import dataclass, field

from idlint.queries.calls.models import MappedTable
from idlint.queries.calls.orms import CallRole
from idlint.source.names import pattern
from idlint.sql.names import identifier

_EQUALITY = r"""\(*(?:\S+\.)?["`]?(\w+)["`]? ?= ?(?:\?|[:@]\w+)\)*"""


class UnreadCallError(Exception):
    """A part of a call cannot be made out."""


@dataclass(slots=True)
class JoinedTable:
    model: MappedTable
    is_left: bool
    conditions: list[str] = field(default_factory=list)


@dataclass(slots=True)
class CallStatement:
    model: MappedTable
    #: Those of all its calls.
    roles: CallRole = CallRole.PASS
    joins: list[JoinedTable] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    #: None if it cannot be made out.
    order: list[str] | None = field(default_factory=list)
    #: The columns that it writes. None if they cannot be made out.
    written: list[str] | None = field(default_factory=list)
    #: The key that an insert conflicts on. None if it cannot be made out.
    target: list[str] | None = field(default_factory=list)
    #: It has a filter or a join that cannot be made out.
    is_unread: bool = False
    #: It has filters that are only sometimes applied, and that `conditions` leaves out.
    has_options: bool = False
    #: How many of those stand in the arguments of its calls.
    options: int = 0
    #: It has one that is only sometimes applied.
    is_variant: bool = False

    @property
    def models(self) -> list[MappedTable]:
        return [self.model, *(join.model for join in self.joins)]

    def qualified(self, model: MappedTable, column: str) -> str:
        return f"{self._quoted(model.table.name.rpartition('.')[2])}.{self._quoted(column)}"

    def search(self) -> str | None:
        """Its SELECT, UPDATE or DELETE. None if that could seem to read more rows than the call does."""
        if (
            self.is_unread
            or any(m.is_filtered for m in self.models)
            or not all(j.conditions for j in self.joins)
        ):
            return None
        if not self.conditions and (self.has_options or self.order is None):
            return None
        name = self._name(self.model)
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        if self.roles & (CallRole.UPDATE | CallRole.DELETE):
            changes = ", ".join(f"{column} = ?" for column in self._written(self.written))
            verb = f"UPDATE {name} SET {changes}" if CallRole.UPDATE in self.roles else f"DELETE FROM {name}"
            return None if self.joins else verb + where
        output = "count(*)" if CallRole.COUNT in self.roles else "1" if CallRole.EXISTS in self.roles else "*"
        joins = "".join(
            f"{' LEFT' * join.is_left} JOIN {self._name(join.model)} ON {' AND '.join(join.conditions)}"
            for join in self.joins
        )
        return f"SELECT {output} FROM {name}{joins}{where}{self._ending()}"

    def insert(self) -> str:
        is_known = self.target is not None and CallRole.ENSURE not in self.roles
        columns = self._written(self.written if is_known else None)
        rows = (
            f"INTO {self._name(self.model)} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        )
        updates = CallRole.UPSERT in self.roles
        if not (updates or self.target or CallRole.IGNORE in self.roles):
            return f"INSERT {rows}"
        change = f"{columns[-1]} = ?"
        if not self.model.target.schema.engine.has_conflict_targets:
            return f"INSERT {rows} ON DUPLICATE KEY UPDATE {change}" if updates else f"INSERT IGNORE {rows}"
        target = f" ({', '.join(map(self._quoted, self.target))})" if self.target else ""
        return f"INSERT {rows} ON CONFLICT{target} DO {f'UPDATE SET {change}' if updates else 'NOTHING'}"

    @property
    def looked_up(self) -> tuple[str, ...]:
        """The columns that it compares with parameters, if it has no other conditions."""
        terms = (term for condition in self.conditions for term in pattern(r"(?i) AND ").split(condition))
        matches = [pattern(_EQUALITY).fullmatch(term) for term in terms]
        columns = [self.model.table.find_column(match[1]) if match else None for match in matches]
        if not all(columns) or self.joins or self.has_options or not self.search():
            return ()
        return tuple(dict.fromkeys(column.name for column in columns if column))

    def _ending(self) -> str:
        if self.order is None or self.roles & (CallRole.GROUP | CallRole.COUNT):
            return ""
        order = f" ORDER BY {', '.join(self.order)}" if self.order else ""
        if CallRole.LIMIT in self.roles:
            return f"{order} LIMIT ?"
        return f"{order} LIMIT 1" if self.roles & (CallRole.ONE | CallRole.EXISTS) else order

    def _written(self, known: list[str] | None) -> list[str]:
        """Where the call does not say which columns it writes, it may write any."""
        columns = known or [column.name for column in self.model.table.columns if not column.generated]
        return [self._quoted(column) for column in dict.fromkeys(columns)]

    def _name(self, model: MappedTable) -> str:
        return ".".join(map(self._quoted, model.table.name.split(".")))

    def _quoted(self, name: str) -> str:
        return identifier(name, self.model.target.schema.dialect)
