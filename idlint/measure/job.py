"""The work that an engine is given: versions of one table, and what to do to each. Nothing here runs SQL."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from idlint.engine.process import Worker
from idlint.engine.rows.plan import RowPlan
from idlint.measure.timing import Clock
from idlint.model.measurement import Cost, Figures, Method, Workload
from idlint.model.profile import Profile

#: Timed repeats of each workload. Fewer than LEAST_REPEATS show no spread, so they give no time at all.
REPEATS = 5
LEAST_REPEATS = 3


@dataclass(frozen=True, slots=True)
class Argument:
    """The value in a column of the row whose number is `row`, an expression of the operation's number."""

    table: str
    column: str
    row: str


@dataclass(frozen=True, slots=True)
class Step:
    """A statement in the schema's dialect, with a `?` for each argument."""

    sql: str
    arguments: tuple[Argument, ...] = ()


@dataclass(frozen=True, slots=True)
class Probe:
    """A workload on the filled table. One operation runs each step once, in one transaction."""

    workload: Workload
    steps: tuple[Step, ...]
    #: Operations in each repeat.
    operations: int
    #: Run before each operation, and not counted.
    setup: tuple[Step, ...] = ()
    #: If the engine refuses it, the specimen's other figures still stand.
    optional: bool = False


@dataclass(frozen=True, eq=False)
class Specimen:
    """One version of a table. `plan.schema` holds it and the tables that it needs, and nothing else."""

    plan: RowPlan
    table: str
    probes: tuple[Probe, ...] = ()
    #: Tables that get a row whenever `table` does.
    companions: tuple[str, ...] = ()
    #: Tables that count towards the size, besides `table` and its companions.
    children: tuple[str, ...] = ()
    #: False where the engine would refuse every row, because a foreign key points at no unique key.
    foreign_keys: bool = True

    @property
    def rows(self) -> int:
        return self.plan.count(self.table)

    @property
    def growing(self) -> tuple[str, ...]:
        return (self.table, *self.companions)


@dataclass(frozen=True)
class Job:
    """Specimens to fill alike and to time in turns. Bulk and one-row inserts are measured on every one."""

    specimens: tuple[Specimen, ...]
    profile: Profile
    #: The positions of the specimens whose rows are also added to a table that holds the first one's.
    mixed: frozenset[int] = frozenset()
    #: How many specimens may be filled at once. Probes always run one at a time.
    threads: int = 1


@dataclass
class Tally:
    """The counters of one workload, summed over its repeats."""

    operations: int = 0
    writes: int = 0
    reads: int = 0
    visits: int = 0
    #: None where the engine does not tell.
    wal_bytes: int | None = None
    times: list[float] = field(default_factory=list)
    is_disturbed: bool = False

    def add_repeat(self, operations: int, seconds: float, clock: Clock) -> None:
        self.operations += operations
        self.times.append(round(seconds * 1e6 / operations, 3))
        if len(self.times) == LEAST_REPEATS:
            self.is_disturbed = clock.is_contended()
        elif len(self.times) > LEAST_REPEATS:
            self.is_disturbed |= clock.are_erratic(self.times)

    def cost(self) -> Cost:
        # InnoDB's counts are differences that take in a gauge, and so can dip below zero.
        writes, reads, visits = (max(n, 0) / self.operations for n in (self.writes, self.reads, self.visits))
        wal = None if self.wal_bytes is None else self.wal_bytes / self.operations
        is_timed = len(self.times) >= LEAST_REPEATS and not self.is_disturbed
        return Cost(writes, reads, visits, wal, tuple(self.times) if is_timed else (), self.is_disturbed)


@dataclass(frozen=True)
class Result:
    """What was measured on one specimen."""

    #: With the costs of inserts only.
    figures: Figures
    costs: Mapping[Probe, Cost] = field(default_factory=dict)
    mixed: Figures | None = None

    def with_probes(self, probes: Sequence[Probe]) -> Figures:
        found = self.figures
        costs: dict[str, Cost] = {
            **found.costs,
            **{probe.workload: self.costs[probe] for probe in probes if probe in self.costs},
        }
        return Figures(found.bytes_per_row, costs, found.trees, found.growth, found.page_map)


class Engine(Protocol):
    #: e.g. `sqlite 3.55.0`.
    name: str

    def method(self, profile: Profile) -> Method: ...

    def run(
        self, job: Job, worker: Worker, folder: Path, on_step: Callable[[float], None]
    ) -> list[Result | str]:
        """For each specimen its result, or why it has none. `on_step` hears what share of the job is done."""


@dataclass(frozen=True, slots=True)
class Window:
    """The last rows of a table, which are inserted at the profile's real settings and counted."""

    start: int
    commit_size: int
    warm_rows: int
    bulk_repeats: int
    bulk_rows: int
    single_repeats: int
    single_rows: int


def window(rows: int, profile: Profile) -> Window:
    """Share out the end of the table, so that it has exactly `rows` rows when the inserts are done."""
    single_rows = max(min(rows // 500, 1000), min(rows // 20, 100), min(rows - 1, 1))
    single_repeats = min(REPEATS, rows - 1)
    left = rows - single_rows * single_repeats
    commit_size = min(profile.commit_size, left)
    # Pages split in waves, so a larger table is watched for longer.
    wanted = min(max(rows // 250, 1000), left)
    bulk_rows = max(wanted // commit_size, 1) * commit_size
    repeats = max(1, min(REPEATS, left * 2 // 3 // bulk_rows))
    left -= repeats * bulk_rows
    warming = min(2 * cache_pages(profile), rows // 10)
    warm_rows = min(max(-(-warming // commit_size), 1), left // commit_size) * commit_size
    return Window(left - warm_rows, commit_size, warm_rows, repeats, bulk_rows, single_repeats, single_rows)


def growth_stops(limit: int) -> list[int]:
    """1,000, 3,000, 10,000 and so on, up to the limit."""
    return [stop for power in range(3, 10) for stop in (10**power, 3 * 10**power) if stop <= limit]


def counted_at(stop: int, commit_size: int) -> int:
    """How many rows are counted at a stop of the growth curve, in whole commits."""
    return max(max(min(stop // 100, 5000), 1000) // commit_size, 1) * commit_size


def warming_operations(probe: Probe, rows: int, profile: Profile) -> int:
    """The uncounted first round. A short query is repeated until it has filled the cache."""
    if probe.operations < 100 or probe.setup:
        return probe.operations
    return max(probe.operations, min(2 * cache_pages(profile), rows))


def cache_pages(profile: Profile) -> int:
    return max(1, profile.cache_kib * 1024 // profile.page_size)
