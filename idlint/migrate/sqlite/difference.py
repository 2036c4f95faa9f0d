"""What differs between two versions of a schema. A script is planned from this alone, in either direction."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from idlint.edit.sqlite.dependents import ROWID_NAMES
from idlint.model.schema import Column, Index, ObjectKind, Schema, SchemaObject, Table, fold


@dataclass(frozen=True)
class TablePair:
    old: Table
    new: Table
    #: The columns that go from a UUID's text to its bytes.
    converted: frozenset[str]

    @property
    def name(self) -> str:
        return self.old.name

    @property
    def redefined(self) -> bool:
        return self.old.sql != self.new.sql or bool(self.converted)

    @property
    def dropped_columns(self) -> list[Column]:
        return [column for column in self.old.columns if not self.new.find_column(column.name)]

    @property
    def added_columns(self) -> list[Column]:
        return [column for column in self.new.columns if not self.old.find_column(column.name)]

    @property
    def kept_columns(self) -> list[Column]:
        return [column for column in self.new.columns if self.old.find_column(column.name)]

    @property
    def dropped_indexes(self) -> list[Index]:
        return _only_in(self.old, self.new)

    @property
    def added_indexes(self) -> list[Index]:
        return _only_in(self.new, self.old)

    @property
    def kept_rowid(self) -> str | None:
        """A name by which the rowid is to be copied, unless a column decides it or there is none."""
        old, new = self.old, self.new
        if old.without_rowid or new.without_rowid:
            return None
        if new.rowid_alias and (old.rowid_alias or old.find_column(new.rowid_alias)):
            return None
        return next(
            (name for name in ROWID_NAMES if not (old.find_column(name) or new.find_column(name))), None
        )

    @property
    def reshaped(self) -> bool:
        """Whether SQL that was written for the old table may go wrong on the new one."""
        old, new = self.old, self.new
        loses_rowids = not old.without_rowid and (new.without_rowid or old.rowid_alias != new.rowid_alias)
        return bool(self.converted or self.added_columns or self.dropped_columns or loses_rowids)

    @property
    def only_drops_columns(self) -> bool:
        old, new = self.old, self.new
        kept = [column for column in old.columns if new.find_column(column.name)]
        same = _shape(replace(old, columns=tuple(kept))) == _shape(new)
        return same and bool(self.dropped_columns) and not self.converted


@dataclass(frozen=True)
class Difference:
    before: Schema
    after: Schema
    converted: frozenset[tuple[str, str]] = frozenset()

    def pair(self, name: str) -> TablePair:
        columns = frozenset(column for table, column in self.converted if table == name)
        return TablePair(self.before.table(name), self.after.table(name), columns)

    @cached_property
    def changed(self) -> list[TablePair]:
        pairs = (self.pair(table.name) for table in self.before.tables)
        return [pair for pair in pairs if pair.redefined or pair.added_indexes or pair.dropped_indexes]

    def children(self, name: str) -> list[str]:
        return list(dict.fromkeys(child.name for child, _ in self.before.references_to(name)))

    def family(self, names: Iterable[str]) -> list[str]:
        """These tables and all their descendants, each before its children as far as cycles allow."""
        seen: set[str] = set()
        finished: list[str] = []
        pending = [(name, False) for name in names]
        while pending:
            name, is_finished = pending.pop()
            if is_finished:
                finished.append(name)
            elif name not in seen:
                seen.add(name)
                pending += [(name, True), *((child, False) for child in self.children(name))]
        return finished[::-1]

    def triggers(self, names: Iterable[str]) -> list[SchemaObject]:
        """The triggers on these tables, in creation order, which decides the order in which they fire."""
        tables = set(map(fold, names))
        return [o for o in self.before.objects if o.kind is ObjectKind.TRIGGER and fold(o.table) in tables]


def _only_in(table: Table, other: Table) -> list[Index]:
    theirs = {index.sql for index in other.indexes}
    return [index for index in table.indexes if index.sql and index.sql not in theirs]


def _shape(table: Table) -> object:
    columns = [(c.name, c.type, c.not_null, c.default) for c in table.columns]
    keys = {(index.origin, index.parts) for index in table.indexes if not index.sql}
    return columns, keys, table.storage, table.checks, [key.implicit for key in table.foreign_keys]
