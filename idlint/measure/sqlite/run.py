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
from idlint.measure.run import (
    REPEATS,
    InsertSchedule,
    Result,
    Run,
    TableVersion,
    Tally,
    WorkloadPlan,
)
from idlint.measure.sqlite import anatomy, indexes
from idlint.measure.sqlite.table import LARGE_FILL_KIB, TableInSqlite
from idlint.measure.workloads import QueryError
from idlint.model.measurement import Cost, Figures, GrowthPoint, PageMap, Tree, Workload
from idlint.model.profile import QUICK_ROWS

#: With less than this free, a write that fails is the disk's fault.
_NEARLY_FULL = 64 * 2**20
#: What the caches of the versions that take turns may hold between them. Two always take turns.
_TURNS_BYTES = 128 * 2**20
#: A search that visits a page for each so many rows is counted once. With one for each row it is not timed.
_HEAVY_ROWS_PER_PAGE = 50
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
    #: The pages that one bulk commit wrote, by their numbers in the file.
    written: tuple[int, ...] = ()
    trees: tuple[Tree, ...] = ()
    bytes_per_row: float = 0.0

    def figures(self) -> Figures:
        costs: dict[str, Cost] = {name: t.cost() for name, t in self.inserts.items() if t.operations}
        last = GrowthPoint(self.table.rows, self.bytes_per_row, costs[Workload.BULK_INSERT])
        size = sum(tree.bytes for tree in self.trees) / self.table.rows
        return Figures(size, costs, self.trees, (*self.growth, last), self.page_map)


class _SqliteRun:
    def __init__(self, run: Run, folder: Path) -> None:
        self._run, self._folder = run, folder
        # Waiting for the disk changes no count.
        self._profile = run.profile if run.is_detailed else replace(run.profile, synchronous="off")
        self._rows = run.versions[0].rows
        self._schedule = InsertSchedule(self._rows, run.profile)
        self._lock = threading.Lock()
        self._rows_done = 0
        self._versions = [self._new(version, str(n)) for n, version in enumerate(run.versions)]
        self._mixed: dict[int, _Version] = {}
        self._families = [[self._versions[n] for n in family] for family in indexes.families(run.versions)]

    def results(self) -> list[Result | str]:
        with ThreadPoolExecutor(self._run.threads) as threads:
            list(threads.map(self._grow, self._families))
        for position in sorted(self._run.mixed):
            if not (self._versions[0].failure or self._versions[position].failure):
                self._mixed[position] = self._copy_of_first(position)
        for versions in self._turns() if self._run.is_detailed else ():
            self._probe(versions)
        return [self._result(position, version) for position, version in enumerate(self._versions)]

    def close(self) -> None:
        for version in (*self._versions, *self._mixed.values()):
            version.table.close()

    def _new(self, version: TableVersion, name: str) -> _Version:
        path = self._folder / f"{name}.db"
        return _Version(
            TableInSqlite(version, path, self._profile, self._advance, timed=self._run.is_detailed)
        )

    def _grow(self, family: Sequence[_Version]) -> None:
        """Give each version all but its last rows. If a shared fill fails, each is filled alone."""
        self._each(family, lambda version: version.table.prepare())
        family = [version for version in family if not version.failure]
        if len(family) > 1:
            union = indexes.union([version.table.version for version in family])
            shared = self._new(union, f"{family[0].table.path.stem}s")
            self._each([shared], partial(self._fill, family))
            shared.table.discard()
            if not shared.failure:
                return
        self._each((v for v in family if not v.trees), lambda version: self._fill([version], version))

    def _fill(self, family: Sequence[_Version], source: _Version) -> None:
        """On the way, count a few commits at each stop of the growth curve."""
        filled, schedule, commit = source.table, self._schedule, self._schedule.commit_size
        filled.create()
        for version in family:
            version.growth.clear()
        last = 0
        for stop, counted in schedule.growth_stops() if self._run.is_detailed else ():
            warming = schedule.warm_rows * min(stop * 10, self._rows) // self._rows
            warm = min(max(warming // commit, 1), (stop - counted - last) // commit) * commit
            for version in list(self._hand_out(filled, family, stop - counted - warm, warm, stop)):
                version.table.open()
                version.table.insert(stop - counted - version.table.rows, commit)
                version.table.insert(counted, commit, tally := Tally())
                version.growth.append(GrowthPoint(stop, version.table.bytes_per_row(), tally.cost()))
                version.table.close()
            last = stop
        for version in self._hand_out(filled, family, schedule.start, schedule.warm_rows, self._rows):
            # With no times to compare, the versions need not take turns, and one cache is held at a time.
            if not self._run.is_detailed:
                self._probe([version])
                version.table.path.unlink()

    def _hand_out(
        self, filled: TableInSqlite, family: Sequence[_Version], rows: int, warm: int, end: int
    ) -> Iterator[_Version]:
        """Give each version so many rows, after which it is to insert `warm` more to warm its cache.

        One that the cache holds whole, up to `end` rows, needs no more than one commit of those.
        """
        filled.fill_to(rows)
        spared = max(0, warm - self._schedule.commit_size)
        cached = [v for v in family if spared and filled.will_be_cached(v.table.version, end)]
        ordered = sorted(family, key=cached.__contains__)
        for version in ordered:
            filled.fill_to(rows + spared * (version in cached))
            version.table.take(filled, is_last=version is ordered[-1] and end == self._rows)
            yield version

    def _copy_of_first(self, position: int) -> _Version:
        version = self._run.versions[position]
        # The new rows would refer to new keys for old rows, which do not exist.
        circular = bool(version.plan.schema.references_to(version.table))
        copy = self._new(replace(version, foreign_keys=version.foreign_keys and not circular), f"{position}m")
        with self._guard(copy):
            copy.table.copy(self._versions[0].table)
        return copy

    def _turns(self) -> Iterator[list[_Version]]:
        """The versions in order, as many at a time as there is memory for."""
        together: list[_Version] = []
        held = 0
        for version in (v for v in (*self._versions, *self._mixed.values()) if not v.failure):
            size = min(version.table.path.stat().st_size, self._profile.cache_kib * 1024)
            if len(together) > 1 and held + size > _TURNS_BYTES:
                yield together
                together, held = [], 0
            together.append(version)
            held += size
        yield together

    def _probe(self, versions: Sequence[_Version]) -> None:
        self._insert(versions)
        for workloads in _rounds([version for version in versions if version in self._versions]):
            self._operate(workloads)
        for version in versions:
            version.table.close()

    def _insert(self, versions: Sequence[_Version]) -> None:
        """The versions take turns at each repeat, so that a change in the machine's load slows them alike."""

        def repeat(workload: Workload, rows: int, commit_size: int, version: _Version) -> None:
            version.table.insert(rows, commit_size, version.inserts[workload])

        self._each(versions, self._warm)
        for scheduled in self._schedule.repeats:
            self._each(versions, partial(repeat, *scheduled))
        self._each((version for version in versions if version in self._versions), self._inspect_trees)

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
        version.written = anatomy.logged_pages(table.path, self._profile.page_size)
        version.page_map = table.page_map(version.written)
        table.db.pragma("wal_autocheckpoint", threshold)
        table.db.execute("PRAGMA wal_checkpoint").fetchall()
        table.db.pragma("journal_mode", self._profile.journal_mode)
        if self._profile.journal_mode != "wal":
            # Leaving WAL mode can empty the cache.
            table.preload()
        table.extend_log()
        table.insert(self._schedule.start + self._schedule.warm_rows - table.rows, commit)

    def _inspect_trees(self, version: _Version) -> None:
        table, built = version.table, version.table.version
        version.bytes_per_row = table.bytes_per_row()
        version.trees = anatomy.trees(table.db, (*built.growing, *built.children), version.written)
        self._advance(0)

    def _operate(self, workloads: dict[_Version, WorkloadPlan]) -> None:
        """Each workload starts afresh, so that its counts do not depend on what ran before."""
        done, tallies = dict.fromkeys(workloads, 0), {version: Tally() for version in workloads}
        firsts = {version: Tally() for version in workloads}

        def is_heavy(version: _Version, rows_per_page: int = _HEAVY_ROWS_PER_PAGE) -> bool:
            """A scan visits the same pages whatever its values and the cache, so one round counts it."""
            workload, first = workloads[version], firsts[version]
            is_search = workload.is_query or workload.name is Workload.PARENT_DELETE
            return is_search and first.visits * rows_per_page > max(self._rows, QUICK_ROWS) * first.operations

        def operate(version: _Version) -> None:
            workload, first = workloads[version], done[version]
            if is_heavy(version, 1 if self._run.is_detailed else _HEAVY_ROWS_PER_PAGE):
                return
            is_warm = first or version.table.is_cached
            count = workload.operations if is_warm else workload.warming_operations(self._rows, self._profile)
            try:
                version.table.operate(workload, first, count, (tallies if first else firsts)[version])
            except _QUERY_FAILURES as error:
                if not workload.optional:
                    raise
                version.costs[workloads.pop(version)] = str(error) or "it needs too much memory"
            done[version] += count

        def conclude(version: _Version) -> None:
            tally = tallies[version]
            if is_heavy(version):
                tally = replace(firsts[version], times=tally.times, is_disturbed=tally.is_disturbed)
            version.costs[workloads[version]] = tally.cost()

        self._each(workloads, lambda version: version.table.reopen())
        self._each((v for v, w in workloads.items() if w.setup), lambda version: version.table.extend_log())
        for _ in range(1 + REPEATS):
            self._each(workloads, operate)
        self._each(workloads, conclude)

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
            emit(min(1.0, self._rows_done / self._rows / (len(self._families) + 0.2 * len(self._versions))))


def _rounds(versions: Sequence[_Version]) -> Iterator[dict[_Version, WorkloadPlan]]:
    """Each workload runs on all the versions side by side. Those that change rows come last."""
    planned = [version.table.version.workloads for version in versions]
    changes_rows = {w.name: bool(w.setup) for own in planned for w in own}
    for name in sorted(changes_rows, key=changes_rows.__getitem__):
        for workloads in zip_longest(*([w for w in own if w.name == name] for own in planned)):
            yield {version: w for version, w in zip(versions, workloads, strict=True) if w}
