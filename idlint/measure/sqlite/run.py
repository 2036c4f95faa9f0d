"""One run, from empty files to figures. This runs inside a Worker."""

import errno
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from tempfile import gettempdir

import apsw

from idlint.engine.rows.fill import REFUSALS
from idlint.engine.rows.plan import UnfillableError
from idlint.engine.worker import HEAP_LIMIT, emit
from idlint.errors import IdlintError
from idlint.measure.run import REPEATS, InsertSchedule, Result, Run, TableVersion, Tally, WorkloadPlan
from idlint.measure.sqlite import anatomy
from idlint.measure.sqlite.table import LARGE_FILL_KIB, TableInSqlite
from idlint.measure.workloads import QueryError
from idlint.model.measurement import Cost, Figures, GrowthPoint, PageMap, Tree, Workload

#: With less than this free, a write that fails is the disk's fault.
_NEARLY_FULL = 64 * 2**20
_QUERY_FAILURES = (*REFUSALS, QueryError, MemoryError, apsw.AuthError, apsw.BindingsError, apsw.NoMemError)


def measure_run(run: Run, folder: Path) -> list[Result | str]:
    caches = (len(run.versions) + len(run.mixed)) * run.profile.cache_kib + run.threads * LARGE_FILL_KIB
    # Near its limit SQLite shrinks page caches, which would change the counts without a word.
    limit = apsw.hard_heap_limit(-1)
    if limit:
        apsw.hard_heap_limit(HEAP_LIMIT + caches * 1280)
        apsw.soft_heap_limit(0)
    try:
        with closing(_SqliteRun(run, folder)) as started:
            return started.results()
    finally:
        apsw.hard_heap_limit(limit)


@dataclass(eq=False)
class _Version:
    """One version's database, and what has been measured on it so far."""

    table: TableInSqlite
    failure: str | None = None
    inserts: dict[Workload, Tally] = field(default_factory=lambda: defaultdict(Tally))
    costs: dict[WorkloadPlan, Cost | str] = field(default_factory=dict)
    growth: list[GrowthPoint] = field(default_factory=list)
    page_map: PageMap | None = None
    trees: tuple[Tree, ...] = ()
    bytes_per_row: float = 0.0

    def figures(self) -> Figures:
        costs: dict[str, Cost] = {name: tally.cost() for name, tally in self.inserts.items() if tally.times}
        last = GrowthPoint(self.table.rows, self.bytes_per_row, costs[Workload.BULK_INSERT])
        size = sum(tree.bytes for tree in self.trees) / self.table.rows
        return Figures(size, costs, self.trees, (*self.growth, last), self.page_map)


class _SqliteRun:
    def __init__(self, run: Run, folder: Path) -> None:
        self._run, self._folder, self._profile = run, folder, run.profile
        self._rows = run.versions[0].rows
        self._schedule = InsertSchedule(self._rows, run.profile)
        self._lock = threading.Lock()
        self._rows_done = 0
        self._versions = [self._new(version, str(n)) for n, version in enumerate(run.versions)]
        self._mixed: dict[int, _Version] = {}

    def results(self) -> list[Result | str]:
        with ThreadPoolExecutor(self._run.threads) as threads:
            list(threads.map(lambda version: self._each([version], self._grow), self._versions))
        for position in sorted(self._run.mixed):
            if not (self._versions[0].failure or self._versions[position].failure):
                self._mixed[position] = self._copy_of_first(position)
        self._insert([*self._versions, *self._mixed.values()])
        for workloads in self._rounds():
            self._operate(workloads)
        return [self._result(position, version) for position, version in enumerate(self._versions)]

    def close(self) -> None:
        for version in (*self._versions, *self._mixed.values()):
            version.table.close()

    def _new(self, version: TableVersion, name: str) -> _Version:
        return _Version(TableInSqlite(version, self._folder / f"{name}.db", self._profile, self._advance))

    def _grow(self, version: _Version) -> None:
        """Fill all but the last rows, and count a few commits at each stop of the growth curve."""
        table, commit = version.table, self._schedule.commit_size
        table.create()
        for stop, counted in self._schedule.growth_stops():
            warming = self._schedule.warm_rows * min(stop * 10, self._rows) // self._rows
            warm = min(max(warming // commit, 1), (stop - counted - table.rows) // commit) * commit
            table.fill_to(stop - counted - warm)
            table.open()
            table.insert(warm, commit)
            table.insert(counted, commit, tally := Tally())
            version.growth.append(GrowthPoint(stop, table.bytes_per_row(), tally.cost()))
            table.close()
        table.fill_to(self._schedule.start)

    def _copy_of_first(self, position: int) -> _Version:
        version = self._run.versions[position]
        # The new rows would refer to new keys for old rows, which do not exist.
        circular = bool(version.plan.schema.references_to(version.table))
        copy = self._new(replace(version, foreign_keys=version.foreign_keys and not circular), f"{position}m")
        with self._guard(copy):
            shutil.copyfile(self._versions[0].table.path, copy.table.path)
            copy.table.rows = self._schedule.start
        return copy

    def _insert(self, versions: Sequence[_Version]) -> None:
        """The versions take turns at each repeat, so that a change in the machine's load slows them alike."""

        def repeat(workload: Workload, rows: int, commit_size: int, version: _Version) -> None:
            version.table.insert(rows, commit_size, version.inserts[workload])

        self._each(versions, self._warm)
        for scheduled in self._schedule.repeats:
            self._each(versions, partial(repeat, *scheduled))
        self._each(self._versions, self._inspect_trees)
        self._each(versions, lambda version: version.table.close())

    def _warm(self, version: _Version) -> None:
        """The first commit also shows, by its frames in the log, which pages a commit writes."""
        table, commit = version.table, self._schedule.commit_size
        table.open()
        if not self._schedule.warm_rows:
            table.extend_log()
            return
        table.db.pragma("journal_mode", "wal")
        threshold = table.db.pragma("wal_autocheckpoint")
        table.db.pragma("wal_autocheckpoint", 0)
        table.insert(commit, commit)
        written = anatomy.logged_pages(table.path, self._profile.page_size)
        version.page_map = PageMap(table.db.pragma("page_count"), written)
        table.db.pragma("wal_autocheckpoint", threshold)
        table.db.execute("PRAGMA wal_checkpoint").fetchall()
        table.db.pragma("journal_mode", self._profile.journal_mode)
        table.extend_log()
        table.insert(self._schedule.warm_rows - commit, commit)

    def _inspect_trees(self, version: _Version) -> None:
        table, built = version.table, version.table.version
        written = version.page_map.written if version.page_map else ()
        version.bytes_per_row = table.bytes_per_row()
        version.trees = anatomy.trees(table.db, (*built.growing, *built.children), written)
        self._advance(0)

    def _rounds(self) -> Iterator[dict[_Version, WorkloadPlan]]:
        """Each workload runs on all the versions side by side. Those that change rows come last."""
        changes_rows = {w.name: bool(w.setup) for version in self._run.versions for w in version.workloads}
        for name in sorted(changes_rows, key=changes_rows.__getitem__):
            waiting = [[w for w in version.workloads if w.name == name] for version in self._run.versions]
            for workloads in zip_longest(*waiting):
                yield {version: w for version, w in zip(self._versions, workloads, strict=True) if w}

    def _operate(self, workloads: dict[_Version, WorkloadPlan]) -> None:
        """Each workload gets a new connection, so that its counts do not depend on what ran before."""
        done, tallies = dict.fromkeys(workloads, 0), {version: Tally() for version in workloads}

        def operate(version: _Version) -> None:
            workload, first = workloads[version], done[version]
            count = workload.operations if first else workload.warming_operations(self._rows, self._profile)
            try:
                version.table.operate(workload, first, count, tallies[version] if first else None)
            except _QUERY_FAILURES as error:
                if not workload.optional:
                    raise
                version.costs[workloads.pop(version)] = str(error) or "it needs too much memory"
            done[version] += count

        self._each(workloads, lambda version: version.table.open())
        self._each((v for v, w in workloads.items() if w.setup), lambda version: version.table.extend_log())
        for _ in range(1 + REPEATS):
            self._each(workloads, operate)
        self._each(workloads, lambda v: v.costs.update({workloads[v]: tallies[v].cost()}))
        self._each(done, lambda version: version.table.close())

    def _result(self, position: int, version: _Version) -> Result | str:
        mixed, inserts = self._mixed.get(position), None
        if mixed and not mixed.failure:
            inserts = Figures(None, mixed.figures().costs, page_map=mixed.page_map)
        return version.failure or Result(version.figures(), version.costs, inserts)

    def _each(self, versions: Iterable[_Version], step: Callable[[_Version], None]) -> None:
        for version in list(versions):
            if not version.failure:
                with self._guard(version):
                    step(version)

    @contextmanager
    def _guard(self, version: _Version) -> Iterator[None]:
        """A version that fails drops out with its reason. A disk that fails ends the run."""
        try:
            yield
        except UnfillableError as error:
            version.failure = str(error)
        except REFUSALS as error:
            version.failure = f"SQLite refused the generated rows: {error}"
        except (MemoryError, apsw.NoMemError):
            version.failure = "its rows need more memory than the benchmark may use"
        except (apsw.FullError, apsw.IOError, apsw.CantOpenError, OSError) as error:
            full = (
                shutil.disk_usage(self._folder).free < _NEARLY_FULL
                or getattr(error, "errno", 0) == errno.ENOSPC
            )
            if isinstance(error, apsw.FullError) and not full:
                version.failure = "its rows take far more room than their values"
                return
            cause = "the disk is full" if full else f"a write failed ({error})"
            raise IdlintError(
                f"{cause} in {gettempdir()}, where the benchmark builds its tables: "
                "set TMPDIR to a larger disk, or measure fewer rows."
            ) from None

    def _advance(self, rows: int) -> None:
        with self._lock:
            self._rows_done += rows
            emit(min(1.0, self._rows_done / (1.2 * self._rows * len(self._versions))))
