"""Figures from a run. Page counts repeat exactly; times are good only as ratios within one run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from idlint.model.edits import AddIndex
from idlint.model.profile import Profile
from idlint.model.query import Query


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    TRADE_OFF = "trade-off"
    REFUTED = "refuted"
    UNMEASURED = "unmeasured"


class Method(StrEnum):
    QUICK = "quick"
    FULL = "full"
    STAND_IN = "stand-in"


class Workload(StrEnum):
    """The workloads that idlint makes up itself. Any other name in a measurement is that of a query."""

    BULK_INSERT = "bulk_insert"
    SINGLE_INSERT = "single_insert"
    LOOKUP = "lookup"
    PARENT_DELETE = "parent_delete"
    LATEST_ROWS = "latest_rows"
    SCAN = "scan"
    JOIN_PAGE = "join_page"
    CHILDREN = "children"
    MIXED_CRUD = "mixed_crud"


@dataclass(frozen=True, slots=True)
class SupposedSize:
    """Sizes at which to measure a column whose real size is unknown."""

    column: str
    #: Its bytes in rows that overflow their pages. The verdict is for this size.
    above: int
    #: Its bytes in rows that do not.
    below: int


@dataclass(frozen=True, slots=True)
class Criteria:
    """What a change is judged on, besides the table's size."""

    workloads: tuple[Workload, ...] = ()
    #: Queries that it is meant to speed up.
    queries: tuple[Query, ...] = ()
    #: Queries that it must not slow down. A loss in one counts, and a gain does not.
    guards: tuple[Query, ...] = ()
    supposed: SupposedSize | None = None
    #: It spares the sorting of one parent's rows, so each parent needs as many as at the expected size.
    needs_full_parents: bool = False
    #: Other tables, each with an index that its queries need as well. Both versions have these.
    given: tuple[tuple[str, AddIndex], ...] = ()

    @property
    def is_size_alone(self) -> bool:
        """Only a smaller table can be a gain."""
        return not (self.workloads or self.queries)

    def __or__(self, other: "Criteria") -> "Criteria":
        queries = dict.fromkeys(self.queries + other.queries)
        return Criteria(
            tuple(workload for workload in Workload if workload in self.workloads + other.workloads),
            tuple(queries),
            tuple(query for query in dict.fromkeys(self.guards + other.guards) if query not in queries),
            self.supposed or other.supposed,
            self.needs_full_parents or other.needs_full_parents,
            tuple(dict.fromkeys(self.given + other.given)),
        )


#: For a shorter value or a dropped column; for an index; and for a new key, key order or storage.
SIZE_ALONE = Criteria()
INDEX_COSTS = Criteria((Workload.BULK_INSERT, Workload.SINGLE_INSERT))
KEY_COSTS = INDEX_COSTS | Criteria((Workload.LOOKUP,))


class Counter(StrEnum):
    """The values are the names of Cost's fields, and of the JSON keys."""

    WRITES = "page_writes_per_row"
    READS = "page_reads_per_row"
    VISITS = "page_visits_per_row"
    WAL_BYTES = "wal_bytes_per_row"


@dataclass(frozen=True, slots=True)
class Cost:
    """One workload's cost for each row or operation. What an engine does not count is None."""

    page_writes_per_row: float | None = None
    #: Cache misses.
    page_reads_per_row: float | None = None
    #: Cache hits and misses.
    page_visits_per_row: float | None = None
    wal_bytes_per_row: float | None = None
    #: Microseconds in each interleaved repeat. Repeat n of every variant ran back to back.
    times: tuple[float, ...] = ()
    #: It has no times, because other work on the machine distorted them.
    is_disturbed: bool = False

    def count(self, counter: Counter) -> float | None:
        value: float | None = getattr(self, counter.value)
        return value

    @property
    def us_per_row(self) -> float | None:
        ordered = sorted(self.times)
        return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2 if ordered else None


@dataclass(frozen=True, slots=True)
class Tree:
    """One B-tree: the table's own, or an index. What an engine does not tell is None."""

    name: str
    bytes: int
    #: Its share of the page writes of a bulk insert, from 0 to 1.
    write_share: float | None = None
    depth: int | None = None
    fan_out: float | None = None
    fill: float | None = None
    overflow_pages: int | None = None
    #: What it is ordered by; empty for a table in rowid order, or a heap.
    columns: tuple[str, ...] = ()
    #: It holds a table's rows, and is not just an index on them.
    holds_rows: bool = False

    @property
    def is_implicit(self) -> bool:
        """An index that SQLite named itself, which is easier to know by its columns."""
        return self.name.startswith("sqlite_autoindex_") and bool(self.columns)

    @property
    def label(self) -> str:
        return f"index on {', '.join(self.columns)}" if self.is_implicit else self.name


@dataclass(frozen=True, slots=True)
class GrowthPoint:
    """The bulk insert at one stop of the fill."""

    rows: int
    bytes_per_row: float
    bulk_insert: Cost


@dataclass(frozen=True, slots=True)
class PageMap:
    """The pages of the file that one bulk commit wrote."""

    pages: int
    written: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Figures:
    """Everything measured on one version of a table."""

    #: The table with its indexes. None on a stand-in, where size does not carry over.
    bytes_per_row: float | None
    #: By the name of the workload or query.
    costs: Mapping[str, Cost]
    trees: tuple[Tree, ...] = ()
    growth: tuple[GrowthPoint, ...] = ()
    page_map: PageMap | None = None
    #: Why a workload or query has no cost, by its name.
    left_out: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Child:
    """A table that copies the changed key, and so shares in the change."""

    table: str
    rows: int
    current: Figures
    proposed: Figures


@dataclass(frozen=True, slots=True)
class Change:
    """A difference that counts towards the verdict. With no workload, it is the size."""

    workload: str | None
    counter: Counter | None
    current: float
    proposed: float
    #: It counts only with the children's share added. The figures are then for a row and its children.
    with_children: bool = False

    @property
    def is_gain(self) -> bool:
        return self.proposed < self.current


@dataclass(frozen=True, slots=True)
class BelowLimit:
    """The same change, measured again with a column small enough that rows do not overflow."""

    column: str
    bytes: int
    rows: int
    changes: tuple[Change, ...]


@dataclass(frozen=True, slots=True)
class Measurement:
    #: e.g. `sqlite 3.55.0`.
    engine: str
    method: Method
    #: The size that was really measured, and the size that the table is expected to reach.
    rows: int
    expected_rows: int
    profile: Profile
    current: Figures
    proposed: Figures
    changes: tuple[Change, ...] = ()
    #: Time-ordered keys added to a table that still holds its random ones.
    mixed: Figures | None = None
    children: tuple[Child, ...] = ()
    #: Short phrases, e.g. "10,000 rows in tenant (assumed)".
    assumptions: tuple[str, ...] = ()
    #: The least measured size at which the current table's bulk insert counts as worse.
    hurts_from_rows: int | None = None
    #: The verdict could differ at the expected size, and only a full run can tell.
    is_close_call: bool = False
    #: Of a close call: it is only between `confirmed` and `trade-off`.
    has_certain_gain: bool = False
    below_limit: BelowLimit | None = None
    #: Every insert that the application was seen to make into the table is of one row, outside any loop.
    is_written_singly: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the benchmark says of a proposal. An unmeasured one has a reason and no figures."""

    verdict: Verdict
    measurement: Measurement | None = None
    reason: str | None = None
    #: False where no run was started, because none was asked for or there is no engine to run it on.
    was_tried: bool = True


def unmeasured(reason: str) -> Outcome:
    return Outcome(Verdict.UNMEASURED, reason=reason)


def untried(reason: str) -> Outcome:
    return Outcome(Verdict.UNMEASURED, reason=reason, was_tried=False)
