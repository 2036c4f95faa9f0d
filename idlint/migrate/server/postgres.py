"""ALTER statements for PostgreSQL, and what each locks.

psql goes on after an error, and not every runner starts a transaction. So all that must succeed or fail
together is one DO block. Other engines' clients cut that at its semicolons, so each statement in it is spelt
as only PostgreSQL takes it.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from idlint.migrate.migration import Step, comment
from idlint.migrate.server.difference import Alteration, Difference
from idlint.migrate.server.script import Author, Script, group
from idlint.model.layout import Runner
from idlint.model.schema import Column, Index, Origin, Table
from idlint.model.server import ServerForeignKey, ServerIndex, ServerTable
from idlint.sql.render import POSTGRES

# Flyway is in neither list: by default it holds a transaction open, for which CONCURRENTLY waits for ever.
#: These can send statements one at a time, outside a transaction.
_ONE_BY_ONE = (Runner.SCHEMA_FILE, Runner.STDIN, Runner.GOOSE, Runner.SQL_MIGRATE, Runner.ATLAS)
#: These may send a whole file at once, and PostgreSQL makes a transaction of two statements sent together.
_WHOLE_FILE = (Runner.SQLX, Runner.DBMATE, Runner.DIESEL, Runner.GOLANG_MIGRATE, Runner.PRISMA)

_LOCK_TIMEOUT = Step(
    "PERFORM set_config('lock_timeout', '5s', true)",
    "Give up, rather than queue every other query behind a lock that is waiting.",
)
_EXCLUSIVE = "an ACCESS EXCLUSIVE lock, which blocks reads and writes until the commit"
_BUILDS = "Reads the table twice, and blocks neither reads nor writes."
_DROPS = "Waits for the queries that use the index, and blocks none."
_OUTSIDE = "Run it outside a transaction: CONCURRENTLY is not allowed in one."

Placed = tuple[Table, Index]


class PostgresAuthor(Author):
    write = POSTGRES
    # It stands for the table and its heirs, as the bare name does.
    after_table = " *"

    def script(self, alteration: Alteration) -> Script:
        added = [(d.new, i) for d in alteration.tables for i in d.new_indexes]
        dropped = [(d.old, i) for d in alteration.tables for i in d.old_indexes]
        changed, only_indexes = added + dropped, not any(d.redefaulted for d in alteration.tables)
        is_single = only_indexes and len(changed) == 1 and not self.write.marks(*changed[0])
        # The way back gets the same answer, as it must: it runs under the same marker.
        is_online = (
            (self.runner in _ONE_BY_ONE or (self.runner in _WHOLE_FILE and is_single))
            and any(map(_suits_concurrently, changed))
            and not any(each.changes_columns for each in alteration.tables)
        )
        early = list(filter(_suits_concurrently, added)) if is_online else []
        if is_online and only_indexes and not added and all(map(_suits_concurrently, dropped)):
            drops = [f"DROP INDEX CONCURRENTLY IF EXISTS {self._name(*each)}" for each in dropped]
            return Script(tuple(group(drops, _DROPS)), True, (_OUTSIDE,))
        if early and self.runner in _WHOLE_FILE:
            again = f"If it is interrupted, run DROP INDEX {self._name(*early[0])} before you try again."
            create = self.write.create_index(*early[0], "CONCURRENTLY")
            return Script((Step(create, f"{_BUILDS} {again}"),), True, (_OUTSIDE,))
        guards, changes = self.guards(alteration), list(self._changes(alteration, early))
        late = [each for each in added if each not in early and not self.write.is_inline(each[1])]
        notes = tuple(self._advice(alteration, late))
        if not early:
            block = self._block([*guards, *self._leftovers(late), *changes], "All of this is done, or none.")
            return Script((block,), is_online, notes)
        creates = [self.write.create_index(*each, "CONCURRENTLY IF NOT EXISTS") for each in early]
        steps = (
            self._block([*guards, *self._leftovers(early + late)], "Prepare to build the indexes."),
            *group(creates, _BUILDS),
            self._block(changes, "All of the rest is done, or none."),
        )
        return Script(steps, True, (_OUTSIDE, *notes))

    def guard(self, offenders: str, message: str) -> str:
        return f"IF EXISTS ({offenders})\n  THEN RAISE USING MESSAGE = {self.write.string(message)}; END IF"

    def is_not_uuid(self, column: str, pattern: str) -> str:
        return f"{column}::text !~ {pattern}"

    def _block(self, steps: Iterable[Step], remark: str) -> Step:
        """One statement that runs the steps, and leaves lock_timeout as it was."""
        restore = Step("PERFORM set_config('lock_timeout', idlint_timeout, true)")
        body = "".join(
            (f"\n{textwrap.indent(comment(step.comment), '  ')}\n" if step.comment else "")
            + f"  {step.sql};\n"
            for step in (_LOCK_TIMEOUT, *steps, restore)
        )
        tag = "$idlint$"
        while tag[:-1] in body:
            tag = f"{tag[:-1]}_$"
        head = f"DO {tag}\nDECLARE idlint_timeout text := current_setting('lock_timeout');"
        return Step(f"{head}\nBEGIN{body}END {tag}", remark)

    def _advice(self, alteration: Alteration, late: Sequence[Placed]) -> Iterator[str]:
        is_possible = not any(ServerTable.of(table).partitioning for table, _ in late)
        if late and is_possible and not any(each.changes_columns for each in alteration.tables):
            yield (
                "Writes wait while an index is built in a transaction. For a large, busy table, first run its"
                " CREATE INDEX by hand with CONCURRENTLY: the script keeps an index that is there and valid."
            )

    def _name(self, table: Table, index: Index) -> str:
        return self.write.index_name(table, index.name)

    def _entry(self, table: Table, index: Index) -> str:
        """A query for the index's row in the catalogue."""
        own, owner = map(self.write.string, (self._name(table, index), self.write.table_name(table.name)))
        return f"SELECT FROM pg_index WHERE indexrelid = to_regclass({own}) AND indrelid = {owner}::regclass"

    def _leftovers(self, indexes: Iterable[Placed]) -> list[Step]:
        drops = [
            f"IF EXISTS ({self._entry(*each)} AND NOT indisvalid)\n"
            f"  THEN DROP INDEX {self._name(*each)} RESTRICT; END IF"
            for each in indexes
        ]
        return group(drops, "Clear what an interrupted build has left.")

    def _require_built(self, table: Table, index: Index) -> str:
        """IF NOT EXISTS is content with any index of that name."""
        tests = ["indisvalid", "NOT " * (not index.unique) + "indisunique"]
        if not index.where and all(part.column for part in index.parts):
            names = ", ".join(map(self.write.string, (*index.columns, *index.include)))
            held = "SELECT attname::text FROM pg_attribute WHERE attrelid = indexrelid ORDER BY attnum"
            tests.append(f"indpred IS NULL\n    AND ARRAY({held}) = ARRAY[{names}]")
        entry = f"{self._entry(table, index)}\n    AND {' AND '.join(tests)}"
        return self.guard(
            f"SELECT WHERE NOT EXISTS ({entry})", f"idlint: {index.name} was not built as planned"
        )

    def _changes(self, alteration: Alteration, early: Sequence[Placed]) -> Iterator[Step]:
        """Everything but the checks on the rows, and the indexes that are built beforehand."""
        keys = dict.fromkeys(
            (table.name, key)
            for table, key in (*alteration.keys_on_converted(), *alteration.keys_on_dropped_indexes())
            if not table.partition_of
        )
        tables = {table.name: table for table, _ in alteration.foreign_keys}
        drops = [
            self.alter(tables[t], [f"DROP CONSTRAINT {self.write.name(key.name or '')}"]) for t, key in keys
        ]
        yield from group(
            drops, f"These foreign keys stand in the way, and come back below. Takes {_EXCLUSIVE}."
        )
        # The locks that block reads come last, so that none is held while an index is built.
        for difference in alteration.tables:
            if not difference.changes_columns:
                yield from self._build(difference, early)
        for difference in alteration.tables:
            yield from self._table(difference)
        adds = [
            self.alter(
                tables[t],
                [f"ADD {self.write.foreign_key(k)}" + " NOT VALID" * (not ServerForeignKey.of(k).validated)],
            )
            for t, k in keys
        ]
        yield from group(adds, "Restore the foreign keys. Each reads its table to check every row.")

    def _build(self, difference: Difference, early: Sequence[Placed]) -> Iterator[Step]:
        built = [(difference.new, i) for i in difference.new_indexes if not self.write.is_inline(i)]
        creates = [self.write.create_index(*each, "IF NOT EXISTS") for each in built if each not in early]
        yield from group(creates, "Reads the table under a SHARE lock, which blocks writes but not reads.")
        checks = [self._require_built(*each) for each in built if not ServerIndex.of(each[1]).invalid]
        yield from group(checks, "Go on only if each new index is there, valid and as planned.")

    def _table(self, difference: Difference) -> Iterator[Step]:
        table = difference.new
        drops = [
            f"DROP INDEX IF EXISTS {self._name(table, index)} RESTRICT"
            for index in difference.old_indexes
            if not self.write.is_inline(index)
        ]
        yield from group(drops, f"Quick, but takes {_EXCLUSIVE}.")
        if clauses := list(self._clauses(difference)):
            yield Step(self.alter(table, clauses), _cost(difference))
        if difference.changes_columns:
            yield from self._build(difference, ())
        yield from (Step(sql) for index in difference.new_indexes for sql in self.write.marks(table, index))

    def _clauses(self, difference: Difference) -> Iterator[str]:
        name = self.write.name
        yield from (
            f"DROP CONSTRAINT {name(i.name)}" for i in difference.old_indexes if self.write.is_inline(i)
        )
        yield from (f"DROP COLUMN {name(column)}" for column in difference.dropped)
        for column in difference.columns(difference.converted):
            if difference.old.column(column.name).default:
                yield self._default(replace(column, default=None))
            yield f"ALTER COLUMN {name(column.name)} TYPE uuid USING {name(column.name)}::uuid"
            if column.default:
                yield self._default(column)
        yield from map(self._default, difference.columns(difference.redefaulted))
        for column in difference.columns(difference.renulled):
            yield f"ALTER COLUMN {name(column.name)} {'SET' if column.not_null else 'DROP'} NOT NULL"
        yield from (
            f"ADD COLUMN {self.write.column(column)}" for column in difference.columns(difference.added)
        )
        for index in filter(self.write.is_inline, difference.new_indexes):
            yield f"ADD {self.write.key(difference.new, index)}"

    def _default(self, column: Column) -> str:
        action = f"SET DEFAULT {column.default}" if column.default else "DROP DEFAULT"
        return f"ALTER COLUMN {self.write.name(column.name)} {action}"


def _suits_concurrently(placed: Placed) -> bool:
    """A unique index does not: if its build fails halfway, it stays behind and rejects inserts."""
    table, index = placed
    return index.origin is Origin.STATEMENT and not index.unique and not ServerTable.of(table).partitioning


def _cost(difference: Difference) -> str:
    name = difference.new.name
    if difference.converted or difference.added:
        return f"Rewrites {name} and its indexes, and needs room for a second copy. Takes {_EXCLUSIVE}."
    if difference.renulled or any(map(POSTGRES.is_inline, difference.new_indexes)):
        return f"Reads all of {name}, without rewriting it. Takes {_EXCLUSIVE}."
    return f"Changes only the catalogue, and no row of {name}. Quick, but takes {_EXCLUSIVE}."
