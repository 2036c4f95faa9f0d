"""The JSON report. Keys may be added; none is removed or changes its meaning.

The classes here give its shape, and both the report and `docs/report.schema.json` are made from them. A key
takes the model's attribute of the same name, unless `Annotated` gives a function that reads it.
"""

import json
from collections.abc import Callable
from functools import cache
from operator import attrgetter as at
from types import UnionType
from typing import Annotated, Any, get_args, get_origin

# pydantic reads the standard library's TypedDict only from Python 3.12 on.
from typing_extensions import TypedDict, is_typeddict

from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence, Key, Source
from idlint.model.finding import ProposalKind, Report, Severity
from idlint.model.generators import Order
from idlint.model.measurement import Method, Verdict
from idlint.model.schema import Origin, Table
from idlint.report import patch

VERSION = 1

_Path = Annotated[str, at("location.path")]
_Line = Annotated[int, at("location.line")]


def _unique(table: Table) -> list[tuple[str, ...]]:
    return [index.columns for index in table.unique_indexes if index.origin is not Origin.PRIMARY_KEY]


def _rows(table: Table) -> int | None:
    return table.rows.value if table.rows else (table.sample.total or None) if table.sample else None


def _key(table: Table) -> Key | None:
    first = table.find_column(table.primary_key[0]) if table.primary_key else None
    return (first.key or Key()) if first else None


class PlaceJson(TypedDict):
    path: str
    line: int


class UncheckedJson(TypedDict):
    path: _Path
    line: _Line
    reason: str


class EvidenceJson(TypedDict):
    path: _Path
    line: _Line
    note: Annotated[str, lambda item: f"{item.generator.label}: {item.note}"]
    source: Source
    generator: Annotated[str, at("generator.name")]


class CostJson(TypedDict, total=False):
    """For each row or operation. What the engine does not count is left out."""

    page_writes_per_row: float
    page_reads_per_row: float
    page_visits_per_row: float
    wal_bytes_per_row: float
    us_per_row: float


class TreeJson(TypedDict):
    name: str
    bytes: int
    write_share: float | None
    depth: int | None
    fan_out: float | None
    fill: float | None
    overflow_pages: int | None


class GrowthPointJson(TypedDict):
    rows: int
    bytes_per_row: float | None
    bulk_insert: CostJson


class FiguresJson(TypedDict):
    """Each workload or query that was measured has its cost here too, under its name."""

    bytes_per_row: float | None
    trees: list[TreeJson]
    growth: list[GrowthPointJson]


class ChildJson(TypedDict):
    table: str
    rows: int
    current: FiguresJson
    proposed: FiguresJson


class ProfileJson(TypedDict):
    page_size: int
    cache_size: Annotated[int, at("cache_kib")]
    commit_size: int
    journal_mode: str
    synchronous: str


class MeasurementJson(TypedDict):
    engine: str
    method: Method
    rows: int
    expected_rows: int
    profile: ProfileJson
    assumptions: list[str]
    hurts_from_rows: int | None
    close_call: Annotated[bool, at("is_close_call")]
    current: FiguresJson
    proposed: FiguresJson
    mixed: FiguresJson | None
    children: list[ChildJson]


class CodeChangeJson(TypedDict):
    path: _Path
    line: _Line
    current: Annotated[str, at("location.text")]
    replacement: str
    note: str
    other_callers: list[PlaceJson]


class ProposalJson(TypedDict):
    id: str
    kind: ProposalKind
    advice: str
    ddl: str
    changes_code: bool
    requires: list[str]
    needs: str | None
    obstacle: str | None
    code_changes: list[CodeChangeJson]
    verdict: Verdict
    reason: Annotated[str | None, at("outcome.reason")]
    measurement: MeasurementJson | None


class RecommendedJson(TypedDict):
    proposals: Annotated[list[str], lambda whole: [proposal.id for proposal in whole.proposals]]
    ddl: str
    verdict: Annotated[Verdict, at("outcome.verdict")]
    reason: Annotated[str | None, at("outcome.reason")]
    measurement: Annotated[MeasurementJson | None, at("outcome.measurement")]


class ProofJson(TypedDict):
    engine: str
    statements: list[str]
    result: str


class RepairJson(TypedDict):
    """`diff` is a unified diff with no context, for `patch -p1` or `git apply --unidiff-zero`.

    It is null unless the file is UTF-8 with LF or CRLF throughout.
    """

    path: str
    advice: str
    diff: Annotated[str | None, patch.unified]


class FindingJson(TypedDict):
    rule: str
    schema: str
    table: str
    columns: list[str]
    index: str | None
    path: _Path
    line: _Line
    column: Annotated[int, at("location.column")]
    end_line: Annotated[int, at("location.end_line")]
    end_column: Annotated[int, at("location.end_column")]
    severity: Severity
    confidence: Confidence
    message: str
    help: Annotated[str | None, lambda finding: finding.help or None]
    withdrawn: str | None
    also_in: list[str]
    evidence: list[EvidenceJson]
    proof: ProofJson | None
    migration: str | None
    rows_query: str | None
    repair: RepairJson | None
    proposals: list[ProposalJson]


class KeyJson(TypedDict):
    order: Order
    confidence: Confidence
    generator: Annotated[str | None, lambda key: key.generator and key.generator.name]
    conflict: bool
    evidence: list[EvidenceJson]


class TableJson(TypedDict):
    name: str
    path: _Path
    line: _Line
    primary_key: list[str]
    unique: Annotated[list[list[str]], _unique]
    without_rowid: bool
    rows: Annotated[int | None, _rows]
    key: Annotated[KeyJson | None, _key]
    #: A table does not know its recommendation, so `render` fills this in.
    recommended: Annotated[RecommendedJson | None, lambda _: None]


class SchemaJson(TypedDict):
    path: str
    dialect: Dialect
    dialect_guessed: Annotated[bool, at("layout.guessed_dialect")]
    layout: Annotated[str, at("layout.runner")]
    tables: list[TableJson]
    unchecked: list[UncheckedJson]


class ReportJson(TypedDict):
    """The output of `idlint check --format json`."""

    version: Annotated[int, lambda _: VERSION]
    schemas: list[SchemaJson]
    findings: list[FindingJson]
    known: int
    suppressed: int
    skipped: list[UncheckedJson]


def render(report: Report, *, verbose: bool = False) -> str:
    document = convert(ReportJson, report)
    recommended = {(r.schema, r.table): r for r in report.recommendations}
    for schema in document["schemas"]:
        for table in schema["tables"]:
            table["recommended"] = convert(RecommendedJson, recommended.get((schema["path"], table["name"])))
    return json.dumps(document, indent=2) + "\n"


def convert(shape: Any, value: Any) -> Any:
    """A value of the model, in one of the shapes above. A float keeps four digits."""
    if value is None or shape in (str, int, bool):
        return value
    if get_origin(shape) is UnionType:
        return convert(get_args(shape)[0], value)
    if get_origin(shape) is list:
        return [convert(get_args(shape)[0], item) for item in value]
    if not is_typeddict(shape):
        return float(f"{value:.4g}") if shape is float else value
    found = {key: convert(kind, read(value)) for key, kind, read in _keys(shape)}
    if shape is FiguresJson:
        # A query may have the name of a fixed key, such as "growth".
        costs = {f"{name} (query)" if name in found else name: cost for name, cost in value.costs.items()}
        return {name: convert(CostJson, cost) for name, cost in costs.items()} | found
    return found if shape.__total__ else {key: item for key, item in found.items() if item is not None}


@cache
def _keys(shape: Any) -> list[tuple[str, Any, Callable[[Any], Any]]]:
    """Each key of a shape, its type, and the function that reads it from the model."""
    return [
        (key, *get_args(hint)) if get_origin(hint) is Annotated else (key, hint, at(key))
        for key, hint in shape.__annotations__.items()
    ]
