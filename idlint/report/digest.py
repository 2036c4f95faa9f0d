"""What a person gets to read: the first few tables in full, and the same advice said once."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from idlint import rules
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, Recommendation, Report, Severity
from idlint.model.measurement import Verdict
from idlint.report.visible import visible_lines

_TABLES_IN_FULL = 3
#: Up to this many findings are all shown in full.
_FEW = 4

#: What like findings share: the rule, the severity, being in doubt, and any remedy of their own.
_Advice = tuple[str, Severity, bool, str]


@dataclass(frozen=True, slots=True)
class TableAdvice:
    schema: str
    table: str
    findings: tuple[Finding, ...]
    recommendation: Recommendation | None


@dataclass(frozen=True, slots=True)
class Group:
    """Findings that call for the same advice."""

    rule: str
    severity: Severity
    summary: str
    #: Empty when a finding that is shown in full has given it already.
    remedy: str
    findings: tuple[Finding, ...]

    @property
    def by_table(self) -> list[tuple[Finding, ...]]:
        return [tuple(own) for _, own in groupby(self.findings, key=lambda f: (f.schema, f.table))]


@dataclass(frozen=True, slots=True)
class Digest:
    tables: tuple[TableAdvice, ...]
    groups: tuple[Group, ...]
    #: Notes that are only counted.
    hidden: tuple[Finding, ...]


def digest(report: Report, *, verbose: bool = False) -> Digest:
    """Notes are listed when asked for, or when they fail the run."""
    lists_notes = verbose or report.fail_on is Severity.NOTE
    shown = [f for f in report.findings if lists_notes or f.severity is not Severity.NOTE]
    hidden = tuple(f for f in report.findings if not lists_notes and f.severity is Severity.NOTE)
    in_full, rest = (shown, []) if verbose or len(shown) <= _FEW else _split(shown)
    tables = tuple(
        TableAdvice(schema, table, tuple(findings), report.recommended(schema, table))
        for (schema, table), findings in groupby(in_full, key=lambda finding: (finding.schema, finding.table))
    )
    return Digest(tables, _groups(rest, {_advice(finding) for finding in in_full}), hidden)


def _advice(finding: Finding) -> _Advice:
    return finding.rule, finding.severity, finding.confidence is Confidence.POSSIBLE, finding.remedy


def _split(ranked: Iterable[Finding]) -> tuple[list[Finding], list[Finding]]:
    """In full: the first finding of each kind, as long as it is on one of the first few such tables."""
    in_full: list[Finding] = []
    rest: list[Finding] = []
    for finding in ranked:
        tables = {(f.schema, f.table) for f in (*in_full, finding)}
        is_news = _advice(finding) not in map(_advice, in_full)
        (in_full if is_news and len(tables) <= _TABLES_IN_FULL else rest).append(finding)
    return in_full, rest


def _groups(findings: Iterable[Finding], said: set[_Advice]) -> tuple[Group, ...]:
    alike: dict[_Advice, list[Finding]] = {}
    for finding in findings:
        alike.setdefault(_advice(finding), []).append(finding)
    groups = []
    for advice, members in alike.items():
        rule, severity, in_doubt, own_remedy = advice
        document = rules.document(rule)
        summary = document.summary.rstrip(".")
        summary = ("possibly, " if in_doubt else "") + summary[0].lower() + summary[1:]
        remedy = own_remedy or ("" if advice in said else document.remedy)
        groups.append(Group(rule, severity, summary, remedy, tuple(members)))
    return tuple(sorted(groups, key=lambda group: group.severity.rank))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(report: Report) -> str:
    """`1 error, 2 warnings in 6 tables`."""
    counts = [plural(count, severity) for severity in Severity if (count := report.count(severity))]
    tables = plural(sum(len(schema.tables) for schema in report.schemas), "table")
    schemas = f" of {len(report.schemas)} schemas" if len(report.schemas) > 1 else ""
    nothing = "no new findings" if report.known else "no findings"
    return f"{', '.join(counts) or nothing} in {tables}{schemas}"


def worth_showing(finding: Finding) -> bool:
    """Whether its first proposal's advice should be given."""
    if not finding.proposals or finding.proposals[0].obstacle:
        return False
    return finding.correctness or finding.proposals[0].verdict is not Verdict.REFUTED


def ddl_diff(current: str, proposed: str, context: int = 1) -> list[str]:
    """The changed lines with their neighbours, each led by `-`, `+` or a space; `...` marks a gap."""
    lines = list(
        difflib.unified_diff(visible_lines(current), visible_lines(proposed), n=context, lineterm="")
    )
    return [" ..." if line.startswith("@@") else line for line in lines[3:]]
