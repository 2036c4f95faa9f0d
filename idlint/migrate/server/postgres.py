"""ALTER statements for PostgreSQL, and what each locks.

psql goes on after an error, and not every runner starts a transaction. So all that must succeed or fail
together is one DO block. Other engines' clients cut that at its semicolons, so each statement in it is spelt
as only PostgreSQL takes it. So may a client of PostgreSQL's own, so none that alters or drops is valid alone.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from idlint.migrate.indexes import IndexChange, Placed, successors
from idlint.migrate.migration import Migration, Step, comment
from idlint.migrate.server.script import Author, group
from idlint.model.difference import Difference, TableDifference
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
_BLOCKING = (
    "Writes wait while an index is built. For a large, busy table, first build it by hand with CONCURRENTLY,"
    " see that it is valid, and add IF NOT EXISTS here."
)


class PostgresAuthor(Author):
    write = POSTGRES
    # It stands for the table and its heirs, as the bare name does.
    after_table = " *"

    def script(self, difference: Difference) -> Migration:
        indexes = IndexChange.of(difference)
        added, dropped = indexes.added, indexes.dropped
        changed, only_indexes = added + dropped, not any(d.redefaulted for d in difference.changed)
        is_single = only_indexes and len(changed) == 1 and not self.write.marks(*changed[0])
        # The way back gets the same answer, as it must: it runs under the same marker.
        is_online = (
            (self.runner in _ONE_BY_ONE or (self.runner in _WHOLE_FILE and is_single))
            and any(map(_suits_concurrently, changed))
            and not any(each.changes_columns for each in difference.changed)
        )
        if self.is_wrapped and not is_online and self._can_be_plain(difference, indexes):
            return self._plain(indexes, as_one=bool(indexes.awaited or successors(difference)))
        early = list(filter(_suits_concurrently, added)) if is_online else []
        if is_online and only_indexes and not added and all(map(_suits_concurrently, dropped)):
            drops = [f"DROP INDEX CONCURRENTLY IF EXISTS {self._name(*each)}" for each in dropped]
            return _outside(group(drops, _DROPS))
        if early and self.runner in _WHOLE_FILE:
            again = f"If it is interrupted, run DROP INDEX {self._name(*early[0])} before you try again."
            create = self.write.create_index(*early[0], "CONCURRENTLY")
            return _outside([Step(create, f"{_BUILDS} {again}")])
        guards, changes = self.guards(difference), list(self._changes(difference, early))
        late = [each for each in added if each not in early and not self.write.is_inline(each[1])]
        notes = tuple(self._advice(difference, late))
        if not early:
            block = self._block([*guards, *self._leftovers(late), *changes], "All of this is done, or none.")
            return Migration((block,), outside_transaction=is_online, notes=notes)
        creates = [self.write.create_index(*each, "CONCURRENTLY IF NOT EXISTS") for each in early]
        steps = (
            self._block([*guards, *self._leftovers(early + late)], "Prepare to build the indexes."),
            *group(creates, _BUILDS),
            self._block(changes, "All of the rest is done, or none."),
        )
        return _outside(steps, *notes)

    def guard(self, offenders: str, message: str) -> str:
        return f"IF EXISTS ({offenders})\n  THEN RAISE USING MESSAGE = {self.write.string(message)}; END IF"

    def is_not_uuid(self, column: str, pattern: str) -> str:
        return f"{column}::text !~ {pattern}"

    def _can_be_plain(self, difference: Difference, indexes: IndexChange) -> bool:
        more = (
            any(pair.changes_columns or pair.redefaulted for pair in difference.changed)
            or any(self.write.marks(*each) for each in indexes.added)
            or difference.keys_on_dropped_indexes()
        )
        return indexes.can_create_first and not more

    def _plain(self, indexes: IndexChange, *, as_one: bool) -> Migration:
        """With `as_one`, no index goes after a build has failed, even in a client that goes on."""
        steps = [Step(self.write.create_index(*each, states_method=True)) for each in indexes.added]
        drops = [f"DROP INDEX IF EXISTS {self._name(*each)} RESTRICT" for each in indexes.dropped]
        steps += group(drops, f"Quick, but each takes {_EXCLUSIVE}.")
        notes = (_BLOCKING,) if indexes.added else ()
        if as_one and indexes.added:
            return Migration((self._block(steps, "All of this is done, or none."),), notes=notes)
        return Migration((replace(_LOCK_TIMEOUT, sql="SET LOCAL lock_timeout = '5s'"), *steps), notes=notes)

    def _block(self, steps: Iterable[Step], remark: str) -> Step:
        """One statement that runs the steps, and leaves lock_timeout as it was."""
        restore = Step("PERFORM set_config('lock_timeout', idlint_timeout, true)")
        body = "".join(
            (f"\n{textwrap.indent(comment(step.comment), '  ')}\n" if step.comment else "")
            + (
                f"  BEGIN {step.sql}; END;\n"
                if step.sql.startswith(("ALTER", "DROP"))
                else f"  {step.sql};\n"
            )
            for step in (_LOCK_TIMEOUT, *steps, restore)
        )
        tag = "$idlint$"
        while tag[:-1] in body:
            tag = f"{tag[:-1]}_$"
        head = f"DO {tag}\nDECLARE idlint_timeout text := current_setting('lock_timeout');"
        return Step(f"{head}\nBEGIN{body}END {tag}", remark)

    def _advice(self, difference: Difference, late: Sequence[Placed]) -> Iterator[str]:
        is_possible = not any(ServerTable.of(table).partitioning for table, _ in late)
        if late and is_possible and not any(each.changes_columns for each in difference.changed):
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
        """A check that the index is the planned one, since IF NOT EXISTS accepts any index of that name."""
        tests = ["indisvalid", "NOT " * (not index.unique) + "indisunique"]
        if not index.where and all(part.column for part in index.parts):
            names = ", ".join(map(self.write.string, (*index.columns, *index.include)))
            held = "SELECT attname::text FROM pg_attribute WHERE attrelid = indexrelid ORDER BY attnum"
            tests.append(f"indpred IS NULL\n    AND ARRAY({held}) = ARRAY[{names}]")
        entry = f"{self._entry(table, index)}\n    AND {' AND '.join(tests)}"
        return self.guard(
            f"SELECT WHERE NOT EXISTS ({entry})", f"idlint: {index.name} was not built as planned"
        )

    def _changes(self, difference: Difference, early: Sequence[Placed]) -> Iterator[Step]:
        """Everything but the checks on the rows, and the indexes that are built beforehand."""
        blocking = (*difference.keys_on_converted(), *difference.keys_on_dropped_indexes())
        keys = {(table.name, key): table for table, key in blocking if not table.partition_of}
        drops = [
            self.alter(t, [f"DROP CONSTRAINT {self.write.name(k.name or '')}"]) for (_, k), t in keys.items()
        ]
        yield from group(
            drops, f"These foreign keys stand in the way, and come back below. Takes {_EXCLUSIVE}."
        )
        # The locks that block reads come last, so that none is held while an index is built.
        for pair in difference.changed:
            if not pair.changes_columns:
                yield from self._build(pair, early)
        for pair in difference.changed:
            yield from self._table(pair)
        adds = []
        for (_, key), table in keys.items():
            unproven = "" if ServerForeignKey.of(key).validated else " NOT VALID"
            adds.append(self.alter(table, [f"ADD {self.write.foreign_key(key)}{unproven}"]))
        yield from group(adds, "Restore the foreign keys. Each reads its table to check every row.")

    def _build(self, pair: TableDifference, early: Sequence[Placed]) -> Iterator[Step]:
        built = [(pair.new, i) for i in pair.added_indexes if not self.write.is_inline(i)]
        creates = [self.write.create_index(*each, "IF NOT EXISTS") for each in built if each not in early]
        yield from group(creates, "Reads the table under a SHARE lock, which blocks writes but not reads.")
        checks = [self._require_built(*each) for each in built if not ServerIndex.of(each[1]).invalid]
        yield from group(checks, "Go on only if each new index is there, valid and as planned.")

    def _table(self, pair: TableDifference) -> Iterator[Step]:
        table = pair.new
        drops = [
            f"DROP INDEX IF EXISTS {self._name(table, index)} RESTRICT"
            for index in pair.dropped_indexes
            if not self.write.is_inline(index)
        ]
        yield from group(drops, f"Quick, but takes {_EXCLUSIVE}.")
        if clauses := list(self._clauses(pair)):
            yield Step(self.alter(table, clauses), _cost(pair))
        if pair.changes_columns:
            yield from self._build(pair, ())
        yield from (Step(sql) for index in pair.added_indexes for sql in self.write.marks(table, index))

    def _clauses(self, pair: TableDifference) -> Iterator[str]:
        name = self.write.name
        yield from (
            f"DROP CONSTRAINT {name(i.name)}" for i in pair.dropped_indexes if self.write.is_inline(i)
        )
        yield from (f"DROP COLUMN {name(column)}" for column in pair.dropped)
        for column in pair.columns(pair.converted):
            if pair.old.column(column.name).default:
                yield self._default(replace(column, default=None))
            yield f"ALTER COLUMN {name(column.name)} TYPE uuid USING {name(column.name)}::uuid"
            if column.default:
                yield self._default(column)
        yield from map(self._default, pair.columns(pair.redefaulted))
        for column in pair.columns(pair.renulled):
            yield f"ALTER COLUMN {name(column.name)} {'SET' if column.not_null else 'DROP'} NOT NULL"
        yield from (f"ADD COLUMN {self.write.column(column)}" for column in pair.columns(pair.added))
        for index in filter(self.write.is_inline, pair.added_indexes):
            yield f"ADD {self.write.key(pair.new, index)}"

    def _default(self, column: Column) -> str:
        action = f"SET DEFAULT {column.default}" if column.default else "DROP DEFAULT"
        return f"ALTER COLUMN {self.write.name(column.name)} {action}"


def _outside(steps: Iterable[Step], *notes: str) -> Migration:
    note = "Run it outside a transaction: CONCURRENTLY is not allowed in one."
    return Migration(tuple(steps), outside_transaction=True, notes=(note, *notes))


def _suits_concurrently(placed: Placed) -> bool:
    """Whether an index can be built CONCURRENTLY. A unique one whose build failed would reject inserts."""
    table, index = placed
    return index.origin is Origin.STATEMENT and not index.unique and not ServerTable.of(table).partitioning


def _cost(pair: TableDifference) -> str:
    name = pair.new.name
    if pair.converted or pair.added:
        return f"Rewrites {name} and its indexes, and needs room for a second copy. Takes {_EXCLUSIVE}."
    if pair.renulled or any(map(POSTGRES.is_inline, pair.added_indexes)):
        return f"Reads all of {name}, without rewriting it. Takes {_EXCLUSIVE}."
    return f"Changes only the catalogue, and no row of {name}. Quick, but takes {_EXCLUSIVE}."
