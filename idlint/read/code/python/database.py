"""The tables of one database, while models declare them and migrations change them."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from idlint.model.location import Cause, Location, Unchecked
from idlint.read.code.description import Description, UnfollowedError, joined, unless_unfollowed
from idlint.read.code.python.engines import EngineChoice, for_engine
from idlint.read.code.python.modules import PythonFiles
from idlint.read.code.tables import ModelColumn, ModelKey, ModelReference, ModelTable, Sql
from idlint.read.scripts import SchemaSource
from idlint.sql.names import identifier, names_in, object_name
from idlint.sql.tokens import TokenKind, scan


@dataclass(slots=True)
class ColumnState(ModelColumn):
    #: SQL.
    default: str = ""


@dataclass(slots=True)
class TableState:
    #: With its schema and a dot before it, if it has one.
    name: str
    location: Location
    columns: dict[str, ColumnState] = field(default_factory=dict)
    keys: list[ModelKey] = field(default_factory=list)
    references: list[ModelReference] = field(default_factory=list)
    #: The name, the expression and the place of each. One that idlint cannot write has no expression.
    checks: list[tuple[str, str, Location]] = field(default_factory=list)
    options: str = ""
    #: SQLite's AUTOINCREMENT.
    never_reuses_ids: bool = False
    #: What could not be followed, by its place.
    doubts: dict[Location, str] = field(default_factory=dict)
    #: Migrations change it and did not create it, so this holds only what they add.
    is_partial: bool = False

    @property
    def bare_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def primary_key(self) -> list[str]:
        return [str(term) for key in self.keys if key.kind == "PRIMARY KEY" for term in key.terms]

    def column(self, name: str) -> ColumnState:
        if name not in self.columns and not self.is_partial:
            raise UnfollowedError(f"no column {name} of {self.name} was found")
        return self.columns.get(name) or ColumnState(name, "", self.location)

    def following(self, place: Location) -> AbstractContextManager[None]:
        """Note the code at a place as a doubt about this table, if it cannot be followed."""
        return unless_unfollowed(lambda reason: self.doubts.setdefault(place, reason))

    def add_check(self, name: str, write: Callable[[], str], place: Location) -> None:
        """No rule turns on a check that idlint cannot write, so that leaves the table in no doubt."""
        try:
            self.checks.append((name, write(), place))
        except UnfollowedError:
            self.checks.append((name, "", place))

    def drop_column(self, name: str) -> None:
        self.columns.pop(self.column(name).name, None)
        self.keys = [key for key in self.keys if name.lower() not in _columns_in(key)]
        self.references = [each for each in self.references if name not in each.columns]
        self.checks = [check for check in self.checks if name.lower() not in names_in(check[1])]

    def drop_constraint(self, name: str) -> bool:
        """Whether there was one of that name."""
        before = len(self.keys), len(self.references), len(self.checks)
        self.keys = [each for each in self.keys if each.name != name]
        self.references = [each for each in self.references if each.name != name]
        self.checks = [each for each in self.checks if each[0] != name]
        return before != (len(self.keys), len(self.references), len(self.checks))


@dataclass
class DatabaseState(Description):
    named: dict[str, TableState] = field(default_factory=dict)
    #: Tables that a migration dropped or renamed.
    gone: set[str] = field(default_factory=set)
    #: By name: the statement of each view, trigger and the like, and its place.
    objects: dict[str, tuple[str, Location]] = field(default_factory=dict)
    #: PostgreSQL's enum types, likewise.
    enums: dict[str, tuple[str, Location]] = field(default_factory=dict)
    #: Link tables that the framework makes unasked.
    implicit: set[str] = field(default_factory=set)
    #: Code that may have changed any table.
    doubts: dict[Location, str] = field(default_factory=dict)

    def quoted(self, name: str) -> str:
        return identifier(name, self.dialect)

    def create(self, name: str, place: Location) -> TableState:
        self.gone.discard(name)
        self.named[name] = TableState(name, place)
        return self.named[name]

    def table(self, name: str, place: Location) -> TableState:
        if name not in self.named:
            alike = (table for known, table in self.named.items() if known.lower() == name.lower())
            if not self.dialect.engine.lowers_names and (found := next(alike, None)):
                return found
            self.named[name] = TableState(name, place, is_partial=True)
        return self.named[name]

    def drop(self, name: str) -> None:
        self.named.pop(name, None)
        self.gone.add(name)
        self.drop_triggers(name)

    def drop_triggers(self, table: str) -> None:
        on = rf"(?is)\bTRIGGER\b.*?\bON\s+\W?{re.escape(table)}\b(?!\.)"
        self.objects = {
            k: v for k, v in self.objects.items() if not re.search(on, v[0].partition("BEGIN")[0])
        }

    def rename(self, table: TableState, new: str) -> None:
        for reference in self._references_to(table):
            reference.parent = new
        self.named[new] = self.named.pop(table.name)
        self.gone = (self.gone | {table.name}) - {new}
        self.objects = {k: (self._renamed(s, table.name, new), at) for k, (s, at) in self.objects.items()}
        table.name = new

    def rename_column(self, table: TableState, old: str, new: str) -> None:
        def swapped(names: list[str]) -> list[str]:
            return [new if name == old else name for name in names]

        table.column(old).name = new
        table.columns = {column.name: column for column in table.columns.values()}
        table.checks = [(name, self._renamed(sql, old, new), place) for name, sql, place in table.checks]
        for key in table.keys:
            key.terms = [
                Sql(self._renamed(term.text, old, new)) if isinstance(term, Sql) else swapped([term])[0]
                for term in key.terms
            ]
            key.where = self._renamed(key.where, old, new)
        for reference in table.references:
            reference.columns = swapped(reference.columns)
        for reference in self._references_to(table):
            reference.parent_columns = swapped(reference.parent_columns)

    def drop_index(self, name: str) -> bool:
        """Whether there was one of that name."""
        holders = [table for table in self.named.values() if any(key.name == name for key in table.keys)]
        return any(table.drop_constraint(name) for table in holders)

    def add_key(self, table: TableState, key: ModelKey) -> None:
        """Gives it the name that a server would, since a later migration may drop it by that."""
        if not key.name and not self.dialect.engine.is_embedded:
            columns = [term if isinstance(term, str) else "expr" for term in key.terms]
            suffix = {"PRIMARY KEY": "pkey", "UNIQUE": "key"}.get(key.kind, "idx")
            postgres = object_name(table.bare_name, "" if suffix == "pkey" else "_".join(columns), suffix)
            name = for_engine(self.dialect, ("", postgres, "" if suffix == "pkey" else columns[0]))
            taken = (each.name for other in self.named.values() for each in other.keys)
            key.name = "" if name in (taken if name == postgres else [k.name for k in table.keys]) else name
        table.keys = [*(k for k in table.keys if not key.name or k.name != key.name), key]

    def add_reference(self, table: TableState, reference: ModelReference) -> None:
        postgres = object_name(table.bare_name, "_".join(reference.columns), "fkey")
        mysql = f"{table.bare_name}_ibfk_{1 + sum('_ibfk_' in each.name for each in table.references)}"
        name = reference.name or for_engine(self.dialect, ("", postgres, mysql))
        reference.name = "" if any(each.name == name for each in table.references) else name
        table.references.append(reference)

    def finished(self, path: str, files: PythonFiles, engine: EngineChoice) -> SchemaSource:
        for table in self.named.values():
            if table.columns and not table.is_partial:
                self.tables.append(self._described(table))
            for place, reason in table.doubts.items():
                self.report(place, reason, table.bare_name)
        for place, reason in self.doubts.items():
            self.report(place, reason)
        # A file that was not read may hold a mixin, an index or a migration of any table.
        if self.doubts or files.unread:
            self.incomplete.update(table.name for table in self.tables)
        self.unchecked += files.unread.values()
        self.first += self.enums.values()
        self.last += self.objects.values()
        source = self.source(path)
        layout = replace(source.layout, guessed_dialect=engine.is_guess)
        return replace(source, layout=layout, implicit=frozenset(self.implicit))

    def _described(self, table: TableState) -> ModelTable:
        found = ModelTable(
            table.bare_name, table.location, options=table.options, schema=self._schema(table.name)
        )
        inline = table.primary_key if table.never_reuses_ids and self.dialect.engine.has_rowid else []
        for column in table.columns.values():
            counter = [column.name] == inline and "PRIMARY KEY AUTOINCREMENT"
            clauses = joined([column.clauses, column.default and f"DEFAULT {column.default}", counter])
            found.columns.append(
                ModelColumn(column.name, column.type, column.location, column.not_null, clauses)
            )
        for key in table.keys:
            with table.following(key.location):
                terms = [term if isinstance(term, Sql) else table.column(term).name for term in key.terms]
                found.keys += [key] if terms and not (key.kind == "PRIMARY KEY" and len(inline) == 1) else []
        for reference in table.references:
            # A parent that is not here belongs to a library or another application, and is no fault.
            if (parent := self.named.get(reference.parent)) and parent.columns and not parent.is_partial:
                with table.following(reference.location):
                    (
                        list(map(table.column, reference.columns)),
                        list(map(parent.column, reference.parent_columns)),
                    )
                    schema = self._schema(parent.name)
                    found.references.append(replace(reference, parent=parent.bare_name, parent_schema=schema))
        found.checks = [(sql, place) for _, sql, place in table.checks if sql]
        reason = f"this CHECK of {table.bare_name} was left out: idlint cannot write its condition as SQL"
        self.skipped += (Unchecked(at, reason, Cause.NOT_FOLLOWED) for _, sql, at in table.checks if not sql)
        return found

    def _schema(self, name: str) -> str:
        return name.rpartition(".")[0] if self.dialect.engine.has_own_types else ""

    def _references_to(self, table: TableState) -> list[ModelReference]:
        return [
            each for other in self.named.values() for each in other.references if each.parent == table.name
        ]

    def _renamed(self, sql: str, old: str, new: str) -> str:
        for token in list(scan(sql, self.dialect))[::-1]:
            if token.kind in (TokenKind.WORD, TokenKind.QUOTED) and token.name == old:
                sql = sql[: token.start] + self.quoted(new) + sql[token.end :]
        return sql


def take_additions(table: TableState, partial: TableState) -> list[tuple[ModelKey, str]]:
    """Give a model's table the keys that migrations add to it and the model does not declare.

    Returns those that it cannot take, each with a column that the model lacks.
    """
    spelt, unfit = {name.lower(): name for name in table.columns}, []
    for key in partial.keys:
        key.terms = [
            t if isinstance(t, Sql) or t in table.columns else spelt.get(t.lower(), t) for t in key.terms
        ]
        known = ((each.terms, each.kind.startswith(("UNIQUE", "PRIMARY")), each.where) for each in table.keys)
        is_new = (key.terms, key.kind != "INDEX", key.where) not in known and key.kind != "PRIMARY KEY"
        lacking = [term for term in key.terms if isinstance(term, str) and term not in table.columns]
        if lacking:
            unfit.append((key, lacking[0]))
        elif is_new and not (key.name and any(key.name == each.name for each in table.keys)):
            table.keys.append(key)
    table.doubts |= partial.doubts
    return unfit


def _columns_in(key: ModelKey) -> set[str]:
    written = names_in(" ".join([key.where, *(term.text for term in key.terms if isinstance(term, Sql))]))
    return written | {term.lower() for term in key.terms if isinstance(term, str)}
