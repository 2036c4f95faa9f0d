"""A run, as an engine is given it: versions of one table, and the workloads for each. No SQL is run here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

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
class BoundStatement:
    """A statement in the schema's dialect, with a `?` for each argument."""

    sql: str
    arguments: tuple[Argument, ...] = ()


@dataclass(frozen=True, slots=True)
class WorkloadPlan:
    """How to do a workload on the filled table. One operation is each statement once, in one transaction."""

    #: A `Workload`, or the name of a query.
    name: str
    statements: tuple[BoundStatement, ...]
    #: Operations in each repeat.
    operations: int
    #: Run before each operation, and not counted. Only a workload that changes rows has any.
    setup: tuple[BoundStatement, ...] = ()
    #: If the engine refuses it, it is left out, and the version's other figures still stand.
    optional: bool = False

    @property
    def is_query(self) -> bool:
        """Its SQL is the application's, so nothing is known of what it does or costs."""
        return not isinstance(self.name, Workload)

    def warming_operations(self, rows: int, profile: Profile) -> int:
        """Those of the uncounted first round. A cheap query is repeated until it has filled the cache."""
        if self.operations < 100 or self.setup:
            return self.operations
        return max(self.operations, min(2 * cache_pages(profile), rows))


@dataclass(frozen=True, eq=False)
class TableVersion:
    """One version of a table. `plan.schema` holds it and the tables that it needs, and nothing else."""

    plan: RowPlan
    table: str
    workloads: tuple[WorkloadPlan, ...] = ()
    #: Tables that get a row whenever `table` does.
    companions: tuple[str, ...] = ()
    #: Tables that count towards the size, besides `table` and its companions.
    children: tuple[str, ...] = ()
    #: Other tables that its queries read.
    joined: tuple[str, ...] = ()
    #: False where the engine would refuse every row, because a foreign key points at no unique key.
    foreign_keys: bool = True

    @property
    def rows(self) -> int:
        return self.plan.count(self.table)

    @property
    def growing(self) -> tuple[str, ...]:
        return (self.table, *self.companions)


@dataclass(frozen=True)
class Run:
    """Versions to fill alike and to time in turns. Bulk and one-row inserts are measured on every one."""

    versions: tuple[TableVersion, ...]
    profile: Profile
    #: The positions of the versions whose new rows are also inserted among the first version's old ones.
    mixed: frozenset[int] = frozenset()
    #: How many versions may be filled at once. Workloads always run one at a time.
    threads: int = 1
    #: False where no times are wanted, and only the last point of the growth curve. No count depends on it.
    is_detailed: bool = True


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
    """What was measured on one version."""

    #: With the costs of inserts only.
    figures: Figures
    #: Each other workload's cost, or why it was left out.
    costs: Mapping[WorkloadPlan, Cost | str] = field(default_factory=dict)
    mixed: Figures | None = None

    def with_workloads(self, workloads: Sequence[WorkloadPlan]) -> Figures:
        found = [(workload.name, self.costs.get(workload)) for workload in workloads]
        return replace(
            self.figures,
            costs={**self.figures.costs, **{name: cost for name, cost in found if isinstance(cost, Cost)}},
            left_out={name: reason for name, reason in found if isinstance(reason, str)},
        )


class MeasuringEngine(ABC):
    #: e.g. `sqlite 3.55.0`.
    name: str

    def method(self, profile: Profile) -> Method:
        return Method.FULL if profile.full else Method.QUICK

    @abstractmethod
    def measure(
        self, run: Run, worker: Worker, folder: Path, on_step: Callable[[float], None]
    ) -> list[Result | str]:
        """For each version its result, or why it has none. `on_step` hears what share of the run is done."""


class InsertSchedule:
    """Which of a table's rows are inserted at the profile's real settings, and counted.

    They are the last ones, and a few before each stop of the growth curve. The rest go in at full speed.
    """

    def __init__(self, rows: int, profile: Profile) -> None:
        single_rows = max(min(rows // 500, 1000), min(rows // 20, 100), min(rows - 1, 1))
        singles = [(Workload.SINGLE_INSERT, single_rows, 1)] * min(REPEATS, rows - 1)
        left = rows - single_rows * len(singles)
        self.commit_size = commit = min(profile.commit_size, left)
        # Pages split in waves, so a larger table is watched for longer.
        wanted = min(max(rows // 250, 1000), left)
        bulk_rows = max(wanted // commit, 1) * commit
        bulks = [(Workload.BULK_INSERT, bulk_rows, commit)] * max(1, min(REPEATS, left * 2 // 3 // bulk_rows))
        left -= len(bulks) * bulk_rows
        warming = min(2 * cache_pages(profile), rows // 10)
        #: Uncounted rows that warm the cache, and the rows in the table before them.
        self.warm_rows = min(max(-(-warming // commit), 1), left // commit) * commit
        self.start = left - self.warm_rows
        #: The workload, rows and commit size of each counted repeat. After them the table is full.
        self.repeats = [*bulks, *singles]

    def growth_stops(self) -> Iterator[tuple[int, int]]:
        """1,000, 3,000, 10,000 rows and so on, each with how many are counted there, in whole commits."""
        commit, filled = self.commit_size, 0
        for stop in (step * 10**power for power in range(3, 10) for step in (1, 3)):
            counted = max(max(min(stop // 100, 5000), 1000) // commit, 1) * commit
            if filled + counted <= stop <= self.start:
                yield stop, counted
                filled = stop


def cache_pages(profile: Profile) -> int:
    return max(1, profile.cache_kib * 1024 // profile.page_size)
