"""The shape of the JSON report. Keys may be added; none is removed or changes its meaning."""

from typing import NotRequired

# pydantic reads the standard library's TypedDict only from Python 3.12 on.
from typing_extensions import TypedDict

from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence, Source
from idlint.model.finding import ProposalKind, Severity
from idlint.model.generators import Order
from idlint.model.measurement import Method, Verdict


class Place(TypedDict):
    path: str
    line: int


class Unchecked(Place):
    reason: str


class Evidence(Place):
    note: str
    source: Source
    generator: str


class Cost(TypedDict, total=False):
    """For each row or operation. What the engine does not count is left out."""

    page_writes_per_row: float
    page_reads_per_row: float
    page_visits_per_row: float
    wal_bytes_per_row: float
    us_per_row: float


class Tree(TypedDict):
    name: str
    bytes: int
    write_share: float | None
    depth: int | None
    fan_out: float | None
    fill: float | None
    overflow_pages: int | None


class GrowthPoint(TypedDict):
    rows: int
    bytes_per_row: float | None
    bulk_insert: Cost


class Figures(TypedDict):
    bulk_insert: NotRequired[Cost]
    single_insert: NotRequired[Cost]
    lookup: NotRequired[Cost]
    parent_delete: NotRequired[Cost]
    bytes_per_row: float | None
    trees: list[Tree]
    growth: list[GrowthPoint]


class Child(TypedDict):
    table: str
    rows: int
    current: Figures
    proposed: Figures


class Profile(TypedDict):
    page_size: int
    cache_size: int
    commit_size: int
    journal_mode: str
    synchronous: str


class Measurement(TypedDict):
    engine: str
    method: Method
    rows: int
    expected_rows: int
    profile: Profile
    assumptions: list[str]
    hurts_from_rows: int | None
    close_call: bool
    current: Figures
    proposed: Figures
    mixed: Figures | None
    children: list[Child]


class Measured(TypedDict):
    """An unmeasured change has a reason, and no measurement."""

    ddl: str
    verdict: Verdict
    reason: str | None
    measurement: Measurement | None


class CodeChange(Place):
    current: str
    replacement: str
    note: str
    other_callers: list[Place]


class Proposal(Measured):
    id: str
    kind: ProposalKind
    advice: str
    changes_code: bool
    requires: list[str]
    needs: str | None
    obstacle: str | None
    code_changes: list[CodeChange]


class Recommended(Measured):
    proposals: list[str]


class Proof(TypedDict):
    engine: str
    statements: list[str]
    result: str


class Finding(Place):
    rule: str
    schema: str
    table: str
    columns: list[str]
    index: str | None
    column: int
    severity: Severity
    confidence: Confidence
    message: str
    help: str | None
    withdrawn: str | None
    also_in: list[str]
    evidence: list[Evidence]
    proof: Proof | None
    proposals: list[Proposal]


class Key(TypedDict):
    order: Order
    confidence: Confidence
    generator: str | None
    conflict: bool
    evidence: list[Evidence]


class Table(Place):
    name: str
    primary_key: list[str]
    unique: list[list[str]]
    without_rowid: bool
    rows: int | None
    key: Key | None
    recommended: Recommended | None


class Schema(TypedDict):
    path: str
    dialect: Dialect
    dialect_guessed: bool
    layout: str
    tables: list[Table]
    unchecked: list[Unchecked]


class Report(TypedDict):
    """The output of `idlint check --format json`."""

    version: int
    schemas: list[Schema]
    findings: list[Finding]
    known: int
    suppressed: int
    skipped: list[Unchecked]
