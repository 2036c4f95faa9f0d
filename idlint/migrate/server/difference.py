"""What differs between two versions of a server schema, in the terms of ALTER TABLE."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from idlint.model.schema import Column, ForeignKey, Index, Schema, Table


@dataclass(frozen=True, slots=True)
class Difference:
    """One table's. Columns and indexes go by name; an index that is redefined is dropped and added."""

    old: Table
    new: Table
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    #: Text that becomes a 16-byte UUID.
    converted: tuple[str, ...]
    redefaulted: tuple[str, ...]
    #: Columns that become NOT NULL, or stop being so.
    renulled: tuple[str, ...]
    added_indexes: tuple[str, ...]
    dropped_indexes: tuple[str, ...]

    def columns(self, names: Iterable[str]) -> list[Column]:
        return [self.new.column(name) for name in names]

    @property
    def new_indexes(self) -> list[Index]:
        return [index for index in self.new.indexes if index.name in self.added_indexes]

    @property
    def old_indexes(self) -> list[Index]:
        return [index for index in self.old.indexes if index.name in self.dropped_indexes]

    @property
    def changes_columns(self) -> bool:
        """In any way but their defaults."""
        return bool(self.added or self.dropped or self.converted or self.renulled)


@dataclass(frozen=True, slots=True)
class Alteration:
    tables: tuple[Difference, ...]
    #: Every foreign key of the old schema, with the table that declares it.
    foreign_keys: tuple[tuple[Table, ForeignKey], ...]

    def keys_on_converted(self) -> list[tuple[Table, ForeignKey]]:
        converted = {(each.old.name, name) for each in self.tables for name in each.converted}
        return [
            (table, key)
            for table, key in self.foreign_keys
            if any((table.name, name) in converted for name in key.columns)
        ]

    def keys_on_dropped_indexes(self) -> list[tuple[Table, ForeignKey]]:
        dropped = [(d.old.name, set(i.columns)) for d in self.tables for i in d.old_indexes if i.unique]
        return [(t, key) for t, key in self.foreign_keys if (key.parent, set(key.parent_columns)) in dropped]

    def upon(self, old: Mapping[str, Table], new: Mapping[str, Table]) -> "Alteration":
        """The same changes, between other copies of the tables."""
        tables = tuple(replace(d, old=old[d.old.name], new=new[d.new.name]) for d in self.tables)
        return Alteration(tables, _foreign_keys(old.values()))


def compare(before: Schema, after: Schema) -> Alteration:
    pairs = zip(before.tables, after.tables, strict=True)
    differences = (_compare(old, new) for old, new in pairs if old is not new)
    changed = (
        d for d in differences if d.changes_columns or d.redefaulted or d.added_indexes or d.dropped_indexes
    )
    return Alteration(tuple(changed), _foreign_keys(before.tables))


def _foreign_keys(tables: Iterable[Table]) -> tuple[tuple[Table, ForeignKey], ...]:
    return tuple((table, key) for table in tables for key in table.foreign_keys)


def _compare(old: Table, new: Table) -> Difference:
    before, after = {c.name: c for c in old.columns}, {c.name: c for c in new.columns}

    def differing(attribute: str) -> tuple[str, ...]:
        shared = (name for name in after if name in before)
        return tuple(n for n in shared if getattr(before[n], attribute) != getattr(after[n], attribute))

    def only_in(table: Table, other: Table) -> tuple[str, ...]:
        shapes = {(index.name, index.columns, index.origin) for index in other.indexes}
        return tuple(i.name for i in table.indexes if (i.name, i.columns, i.origin) not in shapes)

    converted = differing("type")
    return Difference(
        old,
        new,
        added=tuple(name for name in after if name not in before),
        dropped=tuple(name for name in before if name not in after),
        converted=converted,
        redefaulted=tuple(name for name in differing("default") if name not in converted),
        renulled=differing("not_null"),
        added_indexes=only_in(new, old),
        dropped_indexes=only_in(old, new),
    )
