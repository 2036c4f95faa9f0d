"""How PostgreSQL names constraints and indexes, and hands them down to partitions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count

from idlint.model.engine import Dialect
from idlint.model.location import Cause
from idlint.model.schema import IndexPart, Origin, fold
from idlint.model.server import ServerForeignKey, ServerIndex
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.cursor import ExistsError, MissingError, UnreadError, name_of
from idlint.read.server.draft import Draft
from idlint.read.server.keys import Adoption, CheckConstraint, Constraint, Reference
from idlint.sql.names import object_name
from idlint.sql.references import references
from idlint.sql.render import split_name
from idlint.sql.tokens import TokenKind, closing, tokenize


def without_repeats(constraints: Sequence[Constraint]) -> list[Constraint]:
    """In one CREATE TABLE, the primary key is built first, and equal keys are built once."""
    keys = [each for each in constraints if isinstance(each, ServerIndex)]
    kept: list[ServerIndex] = []
    for key in sorted(keys, key=lambda each: each.origin is not Origin.PRIMARY_KEY):
        twin = next((n for n, other in enumerate(kept) if _is_alike(other, key)), None)
        if twin is None or key.origin is Origin.PRIMARY_KEY:
            kept.append(key)
        elif not kept[twin].name:
            kept[twin] = replace(kept[twin], name=key.name)
    return [*kept, *(each for each in constraints if not isinstance(each, ServerIndex))]


def _is_alike(one: ServerIndex, other: ServerIndex) -> bool:
    """Whether they have one definition, wherever and in whatever form it is written."""
    moved = replace(one, origin=other.origin, location=other.location) if one.parts == other.parts else None
    return moved is not None and unnamed_copy(moved) == unnamed_copy(other)


def unnamed_copy(index: ServerIndex, parent: str | None = None) -> ServerIndex:
    """The same definition for another table, without what holds only on the index's own table."""
    return replace(
        index, name="", sql=None, parent=parent, replica_identity=False, cluster_on=False, invalid=False
    )


class PostgresKeys:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        #: The tables on which an index or a constraint has ever had each name.
        self._holders: dict[str, list[Draft]] = {}

    def add(self, table: Draft, constraint: Constraint, *, only: bool = False) -> None:
        if isinstance(constraint, ServerIndex):
            partitions = self._catalogue.partitions(table)
            index = self._add_index(table, replace(constraint, invalid=only and bool(partitions)))
            for partition in () if only else partitions:
                self.hand_down(index, partition)
        elif isinstance(constraint, Reference):
            self._add_foreign_key(table, constraint)
        elif isinstance(constraint, CheckConstraint):
            self._add_check(table, constraint)
        else:
            self._adopt(table, constraint)

    def attach(self, partition: Draft, parent: Draft) -> None:
        if parent in self._catalogue.family(partition):
            raise UnreadError(f"{partition.name} cannot be a partition of itself", Cause.REJECTED)
        partition.partition_of, parent.has_heirs = parent, True
        for index in parent.indexes:
            self.hand_down(index, partition)
        for key in parent.foreign_keys:
            _share_foreign_key(key, partition)

    def hand_down(self, index: ServerIndex, partition: Draft) -> None:
        """Give a partition its share of an index: an equal one that it has already, else a new one."""
        waiting = [(index, partition)]
        for above, table in waiting:
            if twin := next((i for i in table.indexes if i.parent is None and _is_alike(i, above)), None):
                table.swap_index(twin, replace(twin, parent=above.name))
            else:
                share = self._add_index(table, unnamed_copy(above, above.name))
                waiting += [(share, below) for below in self._catalogue.partitions(table)]

    def validate(self, table: Draft, name: str) -> None:
        """An index made with ON ONLY becomes valid when each partition has a valid one attached to it."""
        index, partitions = table.index(name), self._catalogue.partitions(table)
        if all(any(i.parent == name and not i.invalid for i in each.indexes) for each in partitions):
            table.swap_index(index, replace(index, invalid=False))
            if table.partition_of and index.parent:
                self.validate(table.partition_of, index.parent)

    def find_index(self, path: Sequence[str]) -> tuple[Draft, ServerIndex] | None:
        for name in self._catalogue.candidates(path):
            schema = split_name(name)[0] if name != path[-1] else ""
            for table in self._neighbours(schema, path[-1]):
                if index := table.find_index(path[-1]):
                    return table, index
        return None

    def drop_index(self, table: Draft, index: ServerIndex) -> None:
        waiting = [(table, index)]
        for owner, each in waiting:
            owner.drop_index(each)
            below = self._catalogue.partitions(owner)
            waiting += [(p, share) for p in below for share in p.indexes if share.parent == each.name]
        # A foreign key cannot outlive the key that it refers to, so this was a CASCADE.
        remaining = [set(other.columns) for other in table.indexes if other.unique and not other.where]
        for child, _, key in list(self._catalogue.keys_to(table)):
            if index.unique and set(key.parent_columns) == set(index.columns) not in remaining:
                child.foreign_keys.remove(key)

    def rename_index(self, table: Draft, index: ServerIndex, name: str) -> None:
        table.swap_index(index, replace(index, name=self._claim(table, name), sql=None))
        for partition in self._catalogue.partitions(table):
            partition.indexes = [
                replace(i, parent=name) if i.parent == index.name else i for i in partition.indexes
            ]

    def drop_constraint(self, table: Draft, name: str) -> bool:
        """Whether there was one of that name."""
        found = name in _constraint_names(table)
        if (index := table.find_index(name)) and index.origin is not Origin.STATEMENT:
            self.drop_index(table, index)
        for member in self._catalogue.family(table) if found else ():
            member.foreign_keys = [key for key in member.foreign_keys if key.name != name]
            member.checks = [check for check in member.checks if check.name != name]
        return found

    def rename_constraint(self, table: Draft, old: str, new: str) -> None:
        if old not in _constraint_names(table):
            raise MissingError(f"{table.name} has no constraint {old}")
        if (index := table.find_index(old)) and index.origin is not Origin.STATEMENT:
            self.rename_index(table, index, new)
        self._claim(table, new)
        table.foreign_keys = [replace(k, name=new) if k.name == old else k for k in table.foreign_keys]
        table.checks = [replace(c, name=new) if c.name == old else c for c in table.checks]

    def _add_index(self, table: Draft, index: ServerIndex) -> ServerIndex:
        schema = split_name(table.name)[0]

        def is_taken(name: str) -> bool:
            is_constraint = index.origin is not Origin.STATEMENT
            return self._catalogue.new_name([schema or "public", name]) in self._catalogue.tables or any(
                t.find_index(name) or (is_constraint and name in _constraint_names(t))
                for t in self._neighbours(schema, name)
            )

        if index.origin is Origin.PRIMARY_KEY:
            columns, label = "", "pkey"
        else:
            columns = "_".join(_numbered([*map(_part_name, index.parts), *index.include]))
            label = "idx" if index.origin is Origin.STATEMENT else "excl" if index.operators else "key"
        name = self._claim(table, index.name or choose_name(table.name, columns, label, is_taken))
        table.add_index(replace(index, name=name))
        return table.indexes[-1]

    def _add_foreign_key(self, table: Draft, reference: Reference) -> None:
        columns = table.spell(reference.key.columns)
        name = self._constraint_name(table, reference.key.name, "_".join(columns), "fkey")
        key = self._catalogue.resolve(replace(reference.key, name=name), reference.parent)
        table.foreign_keys.append(key)
        for member in self._catalogue.family(table)[1:]:
            if member.partition_of:
                _share_foreign_key(key, member)

    def _add_check(self, table: Draft, check: CheckConstraint) -> None:
        named = references(check.expression, table.dialect)
        columns = [name for name in table.columns if fold(name) in named]
        name = self._constraint_name(table, check.name, columns[0] if len(columns) == 1 else "", "check")
        for member in self._catalogue.family(table):
            member.checks.append(replace(check, name=name))

    def _adopt(self, table: Draft, adoption: Adoption) -> None:
        index, wanted = table.index(adoption.index_name), adoption.constraint
        if wanted.origin is Origin.PRIMARY_KEY and table.primary_key:
            raise ExistsError(f"{table.name} already has a primary key")
        name = self._claim(table, wanted.name or index.name)
        table.swap_index(
            index, replace(index, name=name, origin=wanted.origin, attributes=wanted.attributes, sql=None)
        )
        table.require_key_values()

    def _constraint_name(self, table: Draft, given: str | None, columns: str, label: str) -> str:
        if given and given in _constraint_names(table):
            raise ExistsError(f"{table.name} already has a constraint {given}")
        schema = split_name(table.name)[0]

        def is_taken(name: str) -> bool:
            return any(name in _constraint_names(other) for other in self._neighbours(schema, name))

        return self._claim(table, given or choose_name(table.name, columns, label, is_taken))

    def _claim(self, table: Draft, name: str) -> str:
        self._holders.setdefault(name, []).append(table)
        return name

    def _neighbours(self, schema: str, name: str) -> Iterable[Draft]:
        """The schema's tables that may have an index or a constraint of this name."""
        standing = (t for t in self._holders.get(name, ()) if self._catalogue.tables.get(t.name) is t)
        return (table for table in standing if split_name(table.name)[0] == schema)


def _share_foreign_key(key: ServerForeignKey, partition: Draft) -> None:
    is_there = any((k.columns, k.parent) == (key.columns, key.parent) for k in partition.foreign_keys)
    if not is_there:
        partition.foreign_keys.append(replace(key, columns=partition.spell(key.columns)))


def _constraint_names(table: Draft) -> list[str | None]:
    keys = [index.name for index in table.indexes if index.origin is not Origin.STATEMENT]
    return [*keys, *(key.name for key in table.foreign_keys), *(check.name for check in table.checks)]


def choose_name(table: str, columns: str, label: str, is_taken: Callable[[str], bool]) -> str:
    names = (object_name(split_name(table)[1], columns, f"{label}{n or ''}") for n in count())
    return next(name for name in names if not is_taken(name))


def _numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number after each one that repeats."""
    result: list[str] = []
    for name in names:
        result.append(next(each for n in count() if (each := f"{name}{n or ''}") not in result))
    return result


def _part_name(part: IndexPart) -> str:
    """What a part adds to an index's name: its column, the function it calls, or the column it casts."""
    tokens = tokenize(part.expression or "", Dialect.POSTGRES)
    while tokens[:1] and tokens[0].word in ("(", "CAST") and len(tokens) < 200:
        opening = int(tokens[0].word == "CAST")
        end = closing(tokens, opening)
        if tokens[end + 1 :] and tokens[end + 1].word != "::":
            return "expr"
        tokens = tokens[opening + 1 : end]
    while len(tokens) > 2 and tokens[1].word == ".":
        tokens = tokens[2:]
    if not tokens or tokens[0].kind not in (TokenKind.WORD, TokenKind.QUOTED):
        return part.column or "expr"
    rest = tokens[closing(tokens, 1) + 1 :] if tokens[1:] and tokens[1].word == "(" else tokens[1:]
    if [token.word for token in rest[:3]] == ["AT", "TIME", "ZONE"]:
        return "timezone"
    is_named = not rest or rest[0].word in ("::", "AS", "COLLATE")
    name = name_of(tokens[0], Dialect.POSTGRES) if is_named else "expr"
    return "btrim" if name == "trim" else name
