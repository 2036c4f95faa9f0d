"""One job, from empty files to figures. This runs inside a Worker."""

import errno
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from tempfile import gettempdir

import apsw

from idlint.engine.rows.fill import REFUSALS
from idlint.engine.rows.plan import UnfillableError
from idlint.engine.worker import HEAP_LIMIT, emit
from idlint.errors import IdlintError
from idlint.measure.job import (
    REPEATS,
    Job,
    Probe,
    Result,
    Specimen,
    Tally,
    counted_at,
    growth_stops,
    warming_operations,
    window,
)
from idlint.measure.sqlite import anatomy
from idlint.measure.sqlite.bench import LARGE_FILL_KIB, Bench
from idlint.model.measurement import Cost, Figures, GrowthPoint, PageMap, Tree, Workload

#: With less than this free, a write that fails is the disk's fault.
_NEARLY_FULL = 64 * 2**20


def run_job(job: Job, folder: Path) -> list[Result | str]:
    caches = (len(job.specimens) + len(job.mixed)) * job.profile.cache_kib + job.threads * LARGE_FILL_KIB
    # Near its limit SQLite shrinks page caches, which would change the counts without a word.
    limit = apsw.hard_heap_limit(-1)
    if limit:
        apsw.hard_heap_limit(HEAP_LIMIT + caches * 1280)
        apsw.soft_heap_limit(0)
    session = _Session(job, folder)
    try:
        return session.run()
    finally:
        session.close()
        apsw.hard_heap_limit(limit)


@dataclass(eq=False)
class _Subject:
    """A bench, and what has been learnt on it so far."""

    bench: Bench
    failure: str | None = None
    tallies: dict[Workload | Probe, Tally] = field(default_factory=lambda: defaultdict(Tally))
    growth: list[GrowthPoint] = field(default_factory=list)
    page_map: PageMap | None = None
    trees: tuple[Tree, ...] = ()
    bytes_per_row: float = 0.0

    def figures(self) -> Figures:
        costs: dict[str, Cost] = {
            key: tally.cost()
            for key, tally in self.tallies.items()
            if isinstance(key, Workload) and tally.times
        }
        last = GrowthPoint(self.bench.rows, self.bytes_per_row, costs[Workload.BULK_INSERT])
        size = sum(tree.bytes for tree in self.trees) / self.bench.rows
        return Figures(size, costs, self.trees, (*self.growth, last), self.page_map)


class _Session:
    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self._folder, self._profile = job, folder, job.profile
        self._rows = job.specimens[0].rows
        self._window = window(self._rows, job.profile)
        self._lock = threading.Lock()
        self._rows_done = 0
        self._subjects = [self._subject(specimen, str(n)) for n, specimen in enumerate(job.specimens)]
        self._mixed: dict[int, _Subject] = {}

    def run(self) -> list[Result | str]:
        with ThreadPoolExecutor(self._job.threads) as threads:
            list(threads.map(lambda subject: self._each([subject], self._grow), self._subjects))
        for position in sorted(self._job.mixed):
            if not (self._subjects[0].failure or self._subjects[position].failure):
                self._mixed[position] = self._copy_of_first(position)
        self._insert([*self._subjects, *self._mixed.values()])
        for probes in self._rounds():
            self._probe(probes)
        return [self._result(position, subject) for position, subject in enumerate(self._subjects)]

    def close(self) -> None:
        for subject in (*self._subjects, *self._mixed.values()):
            subject.bench.close()

    def _subject(self, specimen: Specimen, name: str) -> _Subject:
        return _Subject(Bench(specimen, self._folder / f"{name}.db", self._profile, self._advance))

    def _grow(self, subject: _Subject) -> None:
        """Fill up to the window, stopping on the way to count a few commits."""
        bench, commit = subject.bench, self._window.commit_size
        bench.create()
        for stop in growth_stops(self._window.start):
            counted = counted_at(stop, commit)
            if stop - counted < bench.rows:
                continue
            warming = self._window.warm_rows * min(stop * 10, self._rows) // self._rows
            warm = min(max(warming // commit, 1), (stop - counted - bench.rows) // commit) * commit
            bench.fill_to(stop - counted - warm)
            bench.open()
            bench.insert(warm, commit)
            bench.insert(counted, commit, tally := Tally())
            subject.growth.append(GrowthPoint(stop, bench.bytes_per_row(), tally.cost()))
            bench.close()
        bench.fill_to(self._window.start)

    def _copy_of_first(self, position: int) -> _Subject:
        specimen = self._job.specimens[position]
        # The new rows would refer to new keys for old rows, which do not exist.
        circular = bool(specimen.plan.schema.references_to(specimen.table))
        copy = self._subject(
            replace(specimen, foreign_keys=specimen.foreign_keys and not circular), f"{position}m"
        )
        with self._guard(copy):
            shutil.copyfile(self._subjects[0].bench.path, copy.bench.path)
            copy.bench.rows = self._window.start
        return copy

    def _insert(self, subjects: Sequence[_Subject]) -> None:
        """Repeat n of every specimen runs back to back, so that the machine's mood hits them alike."""
        shares = self._window

        def repeat(workload: Workload, rows: int, commit_size: int) -> Callable[[_Subject], None]:
            return lambda subject: subject.bench.insert(rows, commit_size, subject.tallies[workload])

        self._each(subjects, self._warm)
        for _ in range(shares.bulk_repeats):
            self._each(subjects, repeat(Workload.BULK_INSERT, shares.bulk_rows, shares.commit_size))
        for _ in range(shares.single_repeats):
            self._each(subjects, repeat(Workload.SINGLE_INSERT, shares.single_rows, 1))
        self._each(self._subjects, self._dissect)
        self._each(subjects, lambda subject: subject.bench.close())

    def _warm(self, subject: _Subject) -> None:
        """The first commit also shows, by its frames in the log, which pages a commit writes."""
        bench, commit = subject.bench, self._window.commit_size
        bench.open()
        if not self._window.warm_rows:
            bench.extend_log()
            return
        bench.db.pragma("journal_mode", "wal")
        threshold = bench.db.pragma("wal_autocheckpoint")
        bench.db.pragma("wal_autocheckpoint", 0)
        bench.insert(commit, commit)
        written = anatomy.logged_pages(bench.path, self._profile.page_size)
        subject.page_map = PageMap(bench.db.pragma("page_count"), written)
        bench.db.pragma("wal_autocheckpoint", threshold)
        bench.db.execute("PRAGMA wal_checkpoint").fetchall()
        bench.db.pragma("journal_mode", self._profile.journal_mode)
        bench.extend_log()
        bench.insert(self._window.warm_rows - commit, commit)

    def _dissect(self, subject: _Subject) -> None:
        bench, specimen = subject.bench, subject.bench.specimen
        written = subject.page_map.written if subject.page_map else ()
        subject.bytes_per_row = bench.bytes_per_row()
        subject.trees = anatomy.trees(bench.db, (*specimen.growing, *specimen.children), written)
        self._advance(0)

    def _rounds(self) -> Iterator[dict[_Subject, Probe]]:
        """The probes of one workload run side by side. Workloads that change rows come last."""
        for workload in sorted(Workload, key=lambda w: w in (Workload.PARENT_DELETE, Workload.MIXED_CRUD)):
            waiting = [
                [p for p in specimen.probes if p.workload is workload] for specimen in self._job.specimens
            ]
            for probes in zip_longest(*waiting):
                yield {subject: probe for subject, probe in zip(self._subjects, probes, strict=True) if probe}

    def _probe(self, probes: dict[_Subject, Probe]) -> None:
        """Each probe gets a new connection, so that its counts do not depend on what ran before."""
        done = dict.fromkeys(probes, 0)

        def operate(subject: _Subject, *, counted: bool = True) -> None:
            probe, bench = probes[subject], subject.bench
            count = probe.operations if counted else warming_operations(probe, self._rows, self._profile)
            try:
                bench.probe(probe, done[subject], count, subject.tallies[probe] if counted else None)
            except REFUSALS:
                if not probe.optional:
                    raise
                del probes[subject]
                subject.tallies.pop(probe, None)
            done[subject] += count

        self._each(list(probes), lambda subject: subject.bench.open())
        self._each(
            [s for s, probe in probes.items() if probe.setup], lambda subject: subject.bench.extend_log()
        )
        self._each(list(probes), lambda subject: operate(subject, counted=False))
        for _ in range(REPEATS):
            self._each(list(probes), operate)
        self._each(list(done), lambda subject: subject.bench.close())

    def _result(self, position: int, subject: _Subject) -> Result | str:
        if subject.failure:
            return subject.failure
        costs = {probe: tally.cost() for probe, tally in subject.tallies.items() if isinstance(probe, Probe)}
        mixed = self._mixed.get(position)
        inserts = (
            Figures(None, mixed.figures().costs, page_map=mixed.page_map)
            if mixed and not mixed.failure
            else None
        )
        return Result(subject.figures(), costs, inserts)

    def _each(self, subjects: Sequence[_Subject], step: Callable[[_Subject], None]) -> None:
        for subject in subjects:
            if not subject.failure:
                with self._guard(subject):
                    step(subject)

    @contextmanager
    def _guard(self, subject: _Subject) -> Iterator[None]:
        """A specimen that fails drops out with its reason. A disk that fails ends the run."""
        try:
            yield
        except UnfillableError as error:
            subject.failure = str(error)
        except REFUSALS as error:
            subject.failure = f"SQLite refused the generated rows: {error}"
        except (MemoryError, apsw.NoMemError):
            subject.failure = "its rows need more memory than the benchmark may use"
        except (apsw.FullError, apsw.IOError, apsw.CantOpenError, OSError) as error:
            full = (
                shutil.disk_usage(self._folder).free < _NEARLY_FULL
                or getattr(error, "errno", 0) == errno.ENOSPC
            )
            if isinstance(error, apsw.FullError) and not full:
                subject.failure = "its rows take far more room than their values"
                return
            cause = "the disk is full" if full else f"a write failed ({error})"
            raise IdlintError(
                f"{cause} in {gettempdir()}, where the benchmark builds its tables: "
                "set TMPDIR to a larger disk, or measure fewer rows."
            ) from None

    def _advance(self, rows: int) -> None:
        with self._lock:
            self._rows_done += rows
            emit(min(1.0, self._rows_done / (1.2 * self._rows * len(self._subjects))))
