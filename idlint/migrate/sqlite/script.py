"""A difference as a whole script: checks, the least invasive steps that work, and checks again."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from idlint.migrate.indexes import IndexChange, successors
from idlint.migrate.migration import Step
from idlint.migrate.sqlite import drift, fit
from idlint.migrate.sqlite.frame import Action, Check, Frame, Item
from idlint.migrate.sqlite.rebuild import Rebuild
from idlint.migrate.sqlite.spelling import creation, in_main
from idlint.model.difference import Difference, TableDifference
from idlint.model.profile import Target
from idlint.model.review import Host
from idlint.model.schema import Schema, Table, fold
from idlint.sql.names import identifier, literal, names_in

# The SQLite versions, 3.x, that brought what a script may use.
_TABLE_XINFO, _FOREIGN_KEY_CHECK, _DROP_COLUMN, _STRICT, _UNHEX = 26, 33, 35, 37, 41


@dataclass(frozen=True)
class Script:
    difference: Difference
    target: Target
    host: Host
    #: The tables that are known to have statistics.
    analysed: frozenset[str] = frozenset()
    #: The runner starts a transaction, and undoes it at the first error.
    is_wrapped: bool = False

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        if self.is_plain:
            return tuple(self._plain_steps())
        return tuple(self._frame.steps([*self._checks_before(), *self._changes(), *self._checks_after()]))

    @cached_property
    def rebuilt(self) -> list[TableDifference]:
        """The redefined tables and their descendants, parents first as far as cycles allow.

        Descendants come along because foreign keys may be on, and DROP TABLE would then delete their rows.
        """
        seen: set[str] = set()
        finished: list[str] = []
        pending = [(pair.name, False) for pair in self._redefined]
        while pending:
            name, is_finished = pending.pop()
            if is_finished:
                finished.append(name)
            elif name not in seen:
                seen.add(name)
                pending += [(name, True), *((child, False) for child in self.difference.children([name]))]
        return [self.difference.kept[name] for name in reversed(finished)]

    @cached_property
    def altered(self) -> list[TableDifference]:
        """The tables that change in place."""
        rebuilt = {pair.name for pair in self.rebuilt}
        return [pair for pair in self.difference.changed if pair.name not in rebuilt]

    @cached_property
    def needs(self) -> tuple[int, int]:
        minors = [_FOREIGN_KEY_CHECK if self.rebuilt else _TABLE_XINFO]
        minors += [_DROP_COLUMN for pair in self.altered if pair.dropped]
        minors += [_STRICT for pair in self.rebuilt if pair.new.strict]
        minors += [_UNHEX for pair in self.rebuilt if pair.converted or "unhex" in names_in(pair.new.sql)]
        return 3, max(minors)

    @cached_property
    def _redefined(self) -> list[TableDifference]:
        """The tables whose change no ALTER TABLE can make."""
        can_drop = not self.target.older_than(3, _DROP_COLUMN)
        return [
            p for p in self.difference.changed if p.redefined and not (can_drop and _only_drops_columns(p))
        ]

    @cached_property
    def is_plain(self) -> bool:
        """Whether only indexes change, and the frame would add nothing to what undoes a failure already."""
        change = self._indexes
        if any(pair.redefined or drift.quoted_columns(pair) for pair in self.difference.changed):
            return False
        if self.is_wrapped:
            # D1 forbids the savepoint that a takeover needs.
            return change.can_create_first and not (self.takeover and self.host is Host.D1)
        # One CREATE INDEX is atomic, and any rows fit it unless it is unique.
        return not change.dropped and [index.unique for _, index in change.added] == [False]

    @cached_property
    def takeover(self) -> str:
        """The condition that the unique keys which take over from dropped indexes are there, if any do."""
        # A rowid alias has no name, and no pragma lists it among the indexes.
        keys = [(table.name, key) for table, key in successors(self.difference) if key.name]
        names = [index.name for _, index in self._indexes.awaited]
        conditions = [drift.have_indexes(keys)] if keys else []
        conditions += [f"{drift.count_named(names)} = {len(names)}"] if names else []
        return "\n  AND ".join(conditions)

    @cached_property
    def _indexes(self) -> IndexChange:
        return IndexChange.of(self.difference)

    def _plain_steps(self) -> Iterator[Step]:
        # Drizzle's d1-http has no transaction around its requests, so all the work is one of them.
        step = partial(Step, runs_on=self.host is Host.D1)
        yield from (step(creation(index.sql or "")) for _, index in self._indexes.added)
        drops = [f"DROP INDEX {in_main(index.name)}" for _, index in self._indexes.dropped]
        if self.takeover:
            yield from self._frame.short(drops, self.takeover, "a unique key that takes over is missing")
        else:
            yield from map(step, drops)

    @cached_property
    def _new_names(self) -> list[str]:
        added = (index.name for pair in self.altered for index in pair.added_indexes)
        return [name for name in added if fold(name) not in self.difference.before.names]

    @cached_property
    def _frame(self) -> Frame:
        text = "".join(pair.old.sql + pair.new.sql for pair in self.difference.changed)
        return Frame(f"{zlib.crc32(text.encode(errors='replace')) & 0xFFFFFF:06x}", self.host)

    def _checks_before(self) -> Iterator[Item]:
        if self.difference.triggers(pair.name for pair in self.rebuilt):
            yield from self._frame.whole_triggers()
        # A SQLite that lacks pragma_table_xinfo needs no version check: the other checks fail on it.
        if self.host is not Host.D1 and self.needs[1] > _TABLE_XINFO:
            recent = f"CAST(substr(sqlite_version(), 3) AS INTEGER) >= {self.needs[1]}"
            failure = "this script needs SQLite {}.{} or later".format(*self.needs)
            yield Check("SQLite is recent enough", recent, failure)
        if self.rebuilt:
            yield from drift.same_definitions(self.difference, self.rebuilt, self._frame)
        yield from drift.same_indexes(self.altered)
        if self._new_names:
            yield drift.names_are_free(self._new_names)
        if parents := [pair.name for pair in self.rebuilt]:
            yield drift.no_other_children(self.difference, parents, self._frame)
        yield from (
            drift.no_other_dependents(self.difference, p.name) for p in self.rebuilt if _is_reshaped(p)
        )
        for pair in self.difference.changed:
            yield from fit.rows_fit(pair)
        if self._orphans:
            yield Check("orphans before", self._orphans, None)

    def _changes(self) -> Iterator[Item]:
        for position, sql in enumerate(sql for pair in self.altered for sql in _alterations(pair)):
            yield Action(sql, "" if position else "The changes that need no rebuild.", opens=True)
        if not self.rebuilt:
            return
        defers = any(pair.old.foreign_keys for pair in self.rebuilt)
        if defers:
            yield Action("PRAGMA defer_foreign_keys = ON", "Rows may arrive before their parents.")
        yield from Rebuild(self.difference, self.rebuilt, self._frame).items()
        if defers:
            yield Action("PRAGMA defer_foreign_keys = OFF")
        for pair in self.rebuilt:
            if pair.name in self.analysed:
                yield Action(f"ANALYZE {in_main(pair.name)}", opens=True)

    def _checks_after(self) -> Iterator[Item]:
        conditions = list(self._altered_as_planned())
        if self.rebuilt:
            names = [pair.name for pair in self.rebuilt]
            indexes = [index for pair in self.rebuilt for index in pair.new.indexes if index.sql]
            count = len(names) + len(indexes) + len(self.difference.triggers(names))
            owned = f"sql NOT NULL AND tbl_name COLLATE NOCASE IN ({drift.listed(names)})"
            conditions.append(f"(SELECT count(*) FROM sqlite_master WHERE {owned}) = {count}")
            leftover = f"name <> '{self._frame.receipts}' AND instr(sql, '_old_{self._frame.suffix}')"
            conditions.append(f"NOT EXISTS (SELECT 1 FROM sqlite_master WHERE {leftover})")
        failure = "a table, an index or a trigger is not as it should be"
        yield Check("all is in place", "\n  AND ".join(conditions), failure, "Check the result.")
        if self._orphans:
            no_more = f"{self._orphans}\n  <= {self._frame.recorded('orphans before')}"
            yield Check("no new orphans", no_more, "a row lost its parent")

    def _altered_as_planned(self) -> Iterator[str]:
        if self._new_names:
            yield f"{drift.count_named(self._new_names)} = {len(self._new_names)}"
        added = [(pair.name, index) for pair in self.altered for index in pair.added_indexes]
        if renewed := [(table, index) for table, index in added if index.name not in self._new_names]:
            yield drift.have_indexes(renewed)
        dropped = (index.name for pair in self.altered for index in pair.dropped_indexes)
        if gone := [name for name in dropped if fold(name) not in self.difference.after.names]:
            yield f"{drift.count_named(gone)} = 0"
        for pair in self.altered:
            if pair.dropped:
                columns = f"SELECT 1 FROM pragma_table_xinfo({literal(pair.name)}) WHERE name COLLATE NOCASE"
                yield f"NOT EXISTS ({columns} IN ({drift.listed(pair.dropped)}))"

    @cached_property
    def _orphans(self) -> str:
        """SQL that counts the rows whose parent is missing. The script fails only if their number grows."""
        before, after = self.difference.before, self.difference.after
        names = [
            pair.name
            for pair in self.rebuilt
            if _is_checkable(before, pair.old) and _is_checkable(after, pair.new)
        ]
        tables = "sqlite_master AS m, pragma_foreign_key_check(m.name)"
        chosen = f"m.type = 'table' AND m.name COLLATE NOCASE IN ({drift.listed(names)})"
        return f"(SELECT count(*) FROM {tables}\n    WHERE {chosen})" if names else ""


def _is_reshaped(pair: TableDifference) -> bool:
    """Whether SQL that was written for the old table may go wrong on the new one."""
    old, new = pair.old, pair.new
    loses_rowids = not old.without_rowid and (new.without_rowid or old.rowid_alias != new.rowid_alias)
    return bool(pair.converted or pair.added or pair.dropped or loses_rowids)


def _only_drops_columns(pair: TableDifference) -> bool:
    def shape(table: Table) -> object:
        keys = {(index.origin, index.parts) for index in table.indexes if not index.sql}
        return keys, table.storage, table.checks, [key.implicit for key in table.foreign_keys]

    others = pair.added or pair.changed or pair.converted
    return bool(pair.dropped) and not others and shape(pair.old) == shape(pair.new)


def _is_checkable(schema: Schema, table: Table) -> bool:
    """Whether the table has foreign keys, and SQLite can check them: each needs a unique key to point at."""
    for key in table.foreign_keys:
        parent = schema.find_table(key.parent)
        if parent is None:
            continue
        own = {c.name: fold(c.collation or "binary") for c in parent.columns}
        if not any(
            sorted(index.columns) == sorted(key.parent_columns)
            and (key.implicit or all((p.collation or "binary") == own[p.column or ""] for p in index.parts))
            for index in parent.unique_indexes
        ):
            return False
    return bool(table.foreign_keys)


def _alterations(pair: TableDifference) -> Iterator[str]:
    yield from (f"DROP INDEX {in_main(index.name)}" for index in pair.dropped_indexes)
    yield from (f"ALTER TABLE {in_main(pair.name)} DROP COLUMN {identifier(name)}" for name in pair.dropped)
    yield from (creation(index.sql or "") for index in pair.added_indexes)
