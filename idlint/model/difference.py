"""What differs between two versions of a schema, whatever led from one to the other.

`rehearse.compare` works it out, because that takes the SQL lexer.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from idlint.model.schema import Column, ForeignKey, Index, ObjectKind, Schema, SchemaObject, Table, fold

ROWID_NAMES = ("rowid", "_rowid_", "oid")

#: An index or a unique key, a foreign key, or the expression of a CHECK.
Constraint = Index | ForeignKey | str


@dataclass(frozen=True, slots=True)
class TableDifference:
    """A table that both versions have. Columns go by their new names, except those that are dropped."""

    old: Table
    new: Table
    #: The old name of each column that is kept.
    kept: Mapping[str, str]
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    #: Kept columns whose definitions differ in any way; in their defaults; and in whether they take NULL.
    changed: tuple[str, ...]
    redefaulted: tuple[str, ...]
    renulled: tuple[str, ...]
    #: Kept columns whose values go from a UUID's text to its bytes. They are not among `redefaulted`.
    converted: tuple[str, ...]
    #: By name and definition: what a script must create and drop. SQLite's automatic ones are left out.
    added_indexes: tuple[Index, ...]
    dropped_indexes: tuple[Index, ...]
    #: By meaning: what only the new table provides, and only the old, under any name or spelling.
    gained: tuple[Constraint, ...]
    lost: tuple[Constraint, ...]
    #: The unique keys that the present rows may break: gained ones, and those on converted columns.
    new_keys: tuple[Index, ...]

    @property
    def name(self) -> str:
        return self.old.name

    def columns(self, names: Iterable[str]) -> list[Column]:
        return [self.new.column(name) for name in names]

    @property
    def renamed(self) -> dict[str, str]:
        """The old name of each renamed column."""
        return {new: old for new, old in self.kept.items() if new != old}

    @property
    def changes_columns(self) -> bool:
        """Whether columns come or go, or what they can hold changes."""
        return bool(self.added or self.dropped or self.converted or self.renulled)

    @property
    def redefined(self) -> bool:
        """Whether SQLite's CREATE TABLE differs, or the form of the values."""
        return self.old.sql != self.new.sql or bool(self.converted)

    @property
    def differs(self) -> bool:
        columns = self.added or self.dropped or self.changed or self.renamed
        keys = self.added_indexes or self.dropped_indexes or self.gained or self.lost
        return bool(columns or keys or self.redefined or self.old.name != self.new.name)

    @property
    def kept_rowid(self) -> str | None:
        """A name for the rowid, where both tables have one and no kept column decides it."""
        old, new = self.old, self.new
        is_decided = new.rowid_alias and (old.rowid_alias or new.rowid_alias in self.kept)
        if old.without_rowid or new.without_rowid or is_decided:
            return None
        return next((n for n in ROWID_NAMES if not (old.find_column(n) or new.find_column(n))), None)


@dataclass(frozen=True)
class Difference:
    before: Schema
    after: Schema
    #: The tables that both versions have, changed or not, by their old names.
    kept: Mapping[str, TableDifference]
    added: tuple[Table, ...]
    dropped: tuple[Table, ...]
    #: Views, triggers and virtual tables, by meaning. One that is redefined is both gained and lost.
    gained: tuple[SchemaObject, ...]
    lost: tuple[SchemaObject, ...]

    @cached_property
    def changed(self) -> list[TableDifference]:
        return [pair for pair in self.kept.values() if pair.differs]

    @property
    def renamed(self) -> dict[str, str]:
        """The old name of each renamed table."""
        return {pair.new.name: name for name, pair in self.kept.items() if pair.new.name != name}

    @cached_property
    def converted(self) -> frozenset[tuple[str, str]]:
        """Each (table, column) that goes from a UUID's text to its bytes."""
        return frozenset((pair.name, column) for pair in self.changed for column in pair.converted)

    def children(self, names: Iterable[str]) -> list[str]:
        """The old tables that refer to any of these."""
        return list(dict.fromkeys(t.name for name in names for t, _ in self.before.references_to(name)))

    def triggers(self, names: Iterable[str]) -> list[SchemaObject]:
        """The old triggers on these tables, in creation order, which decides the order in which they fire."""
        tables = set(map(fold, names))
        return [o for o in self.before.objects if o.kind is ObjectKind.TRIGGER and fold(o.table) in tables]

    def keys_on_converted(self) -> list[tuple[Table, ForeignKey]]:
        keys = ((table, key) for table in self.before.tables for key in table.foreign_keys)
        return [(t, key) for t, key in keys if any((t.name, name) in self.converted for name in key.columns)]

    def keys_on_dropped_indexes(self) -> list[tuple[Table, ForeignKey]]:
        keys = ((table, key) for table in self.before.tables for key in table.foreign_keys)
        dropped = [(p.name, set(i.columns)) for p in self.changed for i in p.dropped_indexes if i.unique]
        return [(t, key) for t, key in keys if (key.parent, set(key.parent_columns)) in dropped]
