"""One version of a table in one database file."""

import shutil
import time
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import apsw

from idlint.engine.rows.checks import satisfy_checks
from idlint.engine.rows.fill import insert_rows
from idlint.engine.rows.plan import UnfillableError, inputs, stored_columns
from idlint.engine.rows.series import at, select
from idlint.engine.sqlite import connect
from idlint.measure import timing, workloads
from idlint.measure.run import BoundStatement, TableVersion, Tally, WorkloadPlan, cache_pages
from idlint.measure.sqlite import indexes
from idlint.measure.versions import disk_bytes
from idlint.model.engine import Dialect
from idlint.model.measurement import PageMap, Workload
from idlint.model.profile import QUICK_ROWS, Profile
from idlint.model.schema import Kind, Table
from idlint.sql.names import names_in, quote

#: The page cache while filling: for a quick run, and for a larger one.
QUICK_FILL_KIB = 48 * 1024
LARGE_FILL_KIB = 192 * 1024
#: Processor time for one small row. Only a runaway CHECK, index or generated column takes longer.
SLOWEST_ROW_SECONDS = 0.002
#: Instructions of SQLite's virtual machine that one repeat of a query may take, for each row in the database.
#: A scan takes about ten. They are counted, and not timed, so a busy machine changes no verdict.
_MOST_STEPS_PER_ROW = 500
_TICK_STEPS = 10**6

#: Pages split in waves, and each takes a little more than its size in the cache.
_CACHE_MARGIN = 1.2

_CHUNK_ROWS = 20_000
_CHUNK_BYTES = 8 * 2**20
_COUNTERS = (
    apsw.SQLITE_DBSTATUS_CACHE_WRITE,
    apsw.SQLITE_DBSTATUS_CACHE_MISS,
    apsw.SQLITE_DBSTATUS_CACHE_HIT,
)

_Statements = Sequence[BoundStatement]
_Arguments = list[tuple["apsw.SQLiteValue", ...]]


class TableInSqlite:
    db: apsw.Connection

    def __init__(
        self,
        version: TableVersion,
        path: Path,
        profile: Profile,
        on_rows: Callable[[int], None],
        *,
        timed: bool = True,
    ) -> None:
        """`on_rows` hears of every batch of work, which shows that the worker is alive."""
        self.version, self.path, self.profile, self._timed = version, path, profile, timed
        #: The rows in the table so far.
        self.rows = 0
        self._plan, self._on_rows = version.plan, on_rows
        self._record = self._plan.record_size(version.table)
        self._most_pages = (10 * disk_bytes(version, profile) + 2**28) // profile.page_size
        self._queries: dict[BoundStatement, str] = {}
        self._fixed_pages = 0
        #: The pages, in order, of other versions' indexes. They are in the file, but not in its schema.
        self._foreign_pages: list[int] = []

    def prepare(self) -> None:
        """Choose values that pass the CHECKs. Call it before any row is made."""
        wanted = self.version.rows
        satisfy_checks(self._plan)
        if self.version.rows < wanted:
            raise UnfillableError(
                f"its constraints leave room for only {self.version.rows:,} of {wanted:,} rows"
            )

    def create(self) -> None:
        """Make the tables in a new file, and fill all but those that grow."""
        self.discard()
        with closing(self._connect_for_filling()) as db:
            for table in self._plan.tables:
                if table.name not in self.version.growing:
                    _create(db, table)
                    self._fill(db, table, 0, self._plan.count(table.name))
            _create_missing_parents(db, [table.name for table in self._plan.tables], self.version.growing)
            self._fixed_pages = db.pragma("page_count")
            for name in self.version.growing:
                _create(db, self._plan.schema.table(name))

    def fill_to(self, rows: int) -> None:
        """In arrival order, in one transaction, with no journal. A slow load builds the same tree."""
        if rows > self.rows:
            with closing(self._connect_for_filling()) as db:
                for name in self.version.growing:
                    self._fill(db, self._plan.schema.table(name), self.rows, rows)
            self.rows = rows

    def copy(self, source: "TableInSqlite", *, is_last: bool = False) -> None:
        """Start from the file of another version, as it is. The last that needs the file takes it away."""
        self.discard()
        (shutil.move if is_last else shutil.copyfile)(source.path, self.path)
        self.rows, self._fixed_pages = source.rows, source._fixed_pages
        self._foreign_pages = source._foreign_pages

    def take(self, source: "TableInSqlite", *, is_last: bool) -> None:
        """Start from the rows of a version that has all of this one's indexes, and perhaps more."""
        if source is not self:
            self.copy(source, is_last=is_last)
            with closing(self._connect_for_filling()) as db:
                self._foreign_pages = indexes.pages_beyond(db, source.version, self.version)
                indexes.keep_only(db, source.version, self.version)

    def discard(self) -> None:
        self.close()
        self.path.unlink(missing_ok=True)
        self.rows, self._foreign_pages = 0, []

    def will_be_cached(self, version: TableVersion, rows: int) -> bool:
        """Whether the cache will hold a version whole at so many rows, judging by the rows here."""
        if not self.rows:
            return False
        with closing(self._connect()) as db:
            pages = db.pragma("page_count") - len(indexes.pages_beyond(db, self.version, version))
        return self._fits(pages * rows / self.rows)

    @property
    def is_cached(self) -> bool:
        """Whether `open` has put every page in the cache, so that no workload needs to warm it."""
        return self._fits(self._pages())

    def open(self) -> None:
        """Connect with the profile's settings. A database that is near the cache's size starts in it."""
        self.db = self._connect()
        self.db.pragma("synchronous", self.profile.synchronous)
        self.db.pragma("journal_mode", self.profile.journal_mode)
        self.db.pragma("cache_size", -self.profile.cache_kib)
        self.db.pragma("foreign_keys", self.version.foreign_keys)
        # With STAT4 built in, SQLite would compile a statement again for each new key that is bound to it.
        self.db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        self.db.execute("CREATE VIRTUAL TABLE temp.idlint_pages USING dbstat(main)")
        self.preload()

    def reopen(self) -> None:
        """Forget what ran before. A cache that holds every page would only be filled again, and stays."""
        if self.is_cached:
            self.db.set_progress_handler(None)
        else:
            self.close()
            self.open()

    def preload(self) -> None:
        if self._pages() < 4 * cache_pages(self.profile):
            # The table's own indexes come last, as they are what stays cached.
            trees = self.db.execute(
                "SELECT name FROM main.sqlite_schema WHERE rootpage ORDER BY tbl_name = ?, type = 'index'",
                (self.version.table,),
            )
            for tree in trees.fetchall():
                self.db.execute("SELECT count(*) FROM temp.idlint_pages WHERE name = ?", tree).fetchall()

    def extend_log(self) -> None:
        """Give the write-ahead log the length that it settles at.

        Appending to a file is slower than overwriting it. Without this, the table that writes least would
        still be appending while it is timed, and so look slower.
        """
        log = Path(f"{self.path}-wal")
        if self._timed and log.exists():
            missing = (
                self.db.pragma("wal_autocheckpoint") + 100
            ) * self.profile.page_size - log.stat().st_size
            with log.open("ab") as file:
                file.write(bytes(max(0, missing)))

    def close(self) -> None:
        if hasattr(self, "db"):
            self.db.close(True)

    def bytes_per_row(self) -> float:
        pages: int = self._pages() - self.db.pragma("freelist_count") - self._fixed_pages
        return pages * self.profile.page_size / self.rows

    def page_map(self, written: Sequence[int]) -> PageMap:
        """With the pages numbered as in a file that holds this version alone."""
        return PageMap(self._pages(), tuple(page - bisect(self._foreign_pages, page) for page in written))

    def insert(self, count: int, commit_size: int, tally: Tally | None = None) -> None:
        inserts = [self._insert_into(name) for name in self.version.growing]
        self._run(inserts, self.rows, count, commit_size, tally, writes=True)
        self.rows += count

    def operate(self, workload: WorkloadPlan, first: int, count: int, tally: Tally | None) -> None:
        """Do a workload's operations from the number `first` on, as one repeat."""
        if workload.name is Workload.PARENT_DELETE and not first:
            self._index_parents()
        if workload.is_query:
            self._limit_work()
        if workload.setup:
            # Spare rows need no parents of their own.
            self.db.pragma("foreign_keys", False)
            self._run(workload.setup, first, count, count, None, writes=True)
            self.db.pragma("foreign_keys", self.version.foreign_keys)
        self._run(workload.statements, first, count, 1, tally, writes=bool(workload.setup))

    def _insert_into(self, table: str) -> BoundStatement:
        statement = workloads.insert(self._plan, table, verb="INSERT OR ABORT")
        inert = self._inert(self._plan.schema.table(table))
        arguments = (replace(a, row="1") if a.column in inert else a for a in statement.arguments)
        return replace(statement, arguments=tuple(arguments))

    def _pages(self) -> int:
        pages: int = self.db.pragma("page_count")
        return pages - len(self._foreign_pages)

    def _fits(self, pages: float) -> bool:
        # dbstat, which loads the cache, does not read the last page of a row that overflows.
        widest = max(self._plan.record_size(table.name) for table in self._plan.tables)
        return widest <= self.profile.page_size // 5 and pages * _CACHE_MARGIN <= cache_pages(self.profile)

    def _limit_work(self) -> None:
        rows = sum(self._plan.count(table.name) for table in self._plan.tables)
        ticks = iter(range(10 + rows * _MOST_STEPS_PER_ROW // _TICK_STEPS))

        def tick() -> bool:
            self._on_rows(0)
            if next(ticks, None) is None:
                raise workloads.QueryError("it does far more work than a scan of its tables")
            return False

        self.db.set_progress_handler(tick, _TICK_STEPS)

    def _index_parents(self) -> None:
        """A parent may refer to itself or to another parent, and scanning it is no cost of this table's."""
        for table in (table for table in self._plan.tables if table.name not in self.version.growing):
            keys: dict[int, list[str]] = {}
            for number, _, _, column, *_ in self.db.execute(f"PRAGMA foreign_key_list({quote(table.name)})"):
                keys.setdefault(number, []).append(quote(column))
            for number, columns in keys.items():
                name = quote(f"idlint {table.name} {number}")
                self.db.execute(
                    f"CREATE INDEX IF NOT EXISTS {name} ON {quote(table.name)} ({', '.join(columns)})"
                )

    def _run(
        self,
        statements: _Statements,
        first: int,
        count: int,
        commit_size: int,
        tally: Tally | None,
        *,
        writes: bool,
    ) -> None:
        """Do `count` operations as one repeat. Making their arguments is neither timed nor counted."""
        before, seconds, done = self._counters(), 0.0, 0
        # A synchronous commit waits for the disk. That is part of its cost, and only the wall clock has it.
        clock = timing.WALL if writes and self.profile.synchronous != "off" else timing.THREAD
        for start, stop in _chunks(first, first + count, self._record, commit_size):
            batches = [self._arguments(statement, start, stop) for statement in statements]
            began = clock.now()
            if commit_size == 1 and len(statements) == 1:
                deque(self.db.executemany(statements[0].sql, batches[0]), 0)
            else:
                self._transact(statements, batches, done, commit_size)
            seconds += clock.now() - began
            done += stop - start
            self._on_rows(stop - start)
        if tally and count:
            written, misses, hits = (new - old for new, old in zip(self._counters(), before, strict=True))
            tally.writes += written
            tally.reads += misses
            tally.visits += misses + hits
            if self._timed:
                tally.add_repeat(count, seconds, clock)
            else:
                tally.operations += count

    def _transact(
        self, statements: _Statements, batches: list[_Arguments], done: int, commit_size: int
    ) -> None:
        """A commit may take several chunks of arguments, or a chunk several commits."""
        size = len(batches[0])
        for start in range(0, size, commit_size):
            stop = min(start + commit_size, size)
            if not self.db.in_transaction:
                self.db.execute("BEGIN")
            for statement, batch in zip(statements, batches, strict=True):
                deque(self.db.executemany(statement.sql, batch[start:stop]), 0)
            if (done + stop) % commit_size == 0:
                self.db.execute("COMMIT")

    def _arguments(self, statement: BoundStatement, start: int, stop: int) -> _Arguments:
        if not statement.arguments:
            return [()] * (stop - start)
        if statement not in self._queries:
            values = (at(self._plan.expression(a.table, a.column), a.row) for a in statement.arguments)
            self._queries[statement] = select(values)
        return self.db.execute(self._queries[statement], (start, stop)).fetchall()

    def _counters(self) -> list[int]:
        return [self.db.status(counter)[0] for counter in _COUNTERS]

    def _connect(self) -> apsw.Connection:
        db = connect(self.path, self._plan.schema.stubs)
        db.pragma("page_size", self.profile.page_size)
        db.pragma("max_page_count", self._most_pages)
        return db

    def _connect_for_filling(self) -> apsw.Connection:
        db = self._connect()
        db.pragma("synchronous", "off")
        # The sandbox's defensive mode forbids this one setting. No SQL of the user's runs in between.
        db.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 0)
        db.pragma("journal_mode", "off")
        db.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
        db.pragma("cache_size", -(QUICK_FILL_KIB if self.version.rows <= 3 * QUICK_ROWS else LARGE_FILL_KIB))
        db.pragma("foreign_keys", False)
        return db

    def _fill(self, db: apsw.Connection, table: Table, first: int, last: int) -> None:
        expressions = self._plan.expressions(table.name)
        for column in self._inert(table):
            expressions[column] = at(expressions[column], 1)
        statement, record = insert_rows(table.name, expressions), self._plan.record_size(table.name)
        allowance = SLOWEST_ROW_SECONDS * (1 + record / 2000)
        db.execute("BEGIN")
        # A short first chunk finds out a runaway expression before it has run for long.
        checked = min(first + 200, last)
        for start, stop in (*_chunks(first, checked, record), *_chunks(checked, last, record)):
            began = time.thread_time()
            db.execute(statement, (start, stop))
            if time.thread_time() - began > 0.2 + allowance * (stop - start):
                raise UnfillableError(f"the expressions in {table.name} take too long for each row")
            self._on_rows(stop - start if table.name == self.version.table else 0)
        db.execute("COMMIT")

    def _inert(self, table: Table) -> set[str]:
        """Columns of one size that no key, CHECK or query reads. All rows get one value, which is faster."""
        conditions = [*table.checks, *(index.where or "" for index in table.indexes)]
        formulas = [column.generated or "" for column in table.columns]
        queries = [w.statements[0].sql for w in self.version.workloads if w.is_query]
        watched = set(inputs(table, names_in("\n".join(conditions + formulas + queries)), Dialect.SQLITE))
        watched.update(*(stored_columns(table, index, Dialect.SQLITE) for index in table.indexes))
        watched.update(*(key.columns for key in table.foreign_keys))
        watched.update(*(key.parent_columns for _, key in self._plan.schema.references_to(table.name)))
        kinds = (Kind.TEXT, Kind.BLOB, Kind.JSON, Kind.TIME, Kind.REAL)
        plain = (c for c in table.columns if c.kind in kinds and not (c.generated or c.choices or c.key))
        return {column.name for column in plain} - watched


def _chunks(first: int, last: int, record: int, commit_size: int = 1) -> Iterator[tuple[int, int]]:
    """Ranges of rows that fit in memory. Each is whole commits, or lies within one."""
    size = max(1, min(_CHUNK_ROWS, _CHUNK_BYTES // record))
    span = max(size // commit_size, 1) * commit_size
    for outer in range(first, last, span):
        end = min(outer + span, last)
        yield from ((start, min(start + size, end)) for start in range(outer, end, size))


def _create(db: apsw.Connection, table: Table) -> None:
    for statement in (table.sql, *(index.sql for index in table.indexes if index.sql)):
        db.execute(statement)


def _create_missing_parents(db: apsw.Connection, tables: Sequence[str], later: Sequence[str]) -> None:
    """SQLite will not change a parent unless its own parents exist, so they are there, empty."""
    keys: dict[str, dict[tuple[str, int], list[str | None]]] = {}
    known = {name.lower() for name in tables}
    for table in (name for name in tables if name not in later):
        for number, _, parent, _, column, *_ in db.execute(f"PRAGMA foreign_key_list({quote(table)})"):
            if parent.lower() not in known:
                keys.setdefault(parent.lower(), {}).setdefault((table, number), []).append(column)
    for parent, targets in keys.items():
        columns: dict[str, None] = {}
        constraints = set()
        for target in targets.values():
            names = [quote(name.lower() if name else f"idlint key {n}") for n, name in enumerate(target)]
            columns |= dict.fromkeys(names)
            constraints.add(f"{'UNIQUE' if target[0] else 'PRIMARY KEY'} ({', '.join(names)})")
        db.execute(f"CREATE TABLE {quote(parent)} ({', '.join([*columns, *sorted(constraints)])})")
