"""Withdrawing advice that would gain nothing, and demoting what is not worth a change today."""

from dataclasses import replace

from idlint.checks.registry import RULES
from idlint.checks.sizes import rough_bytes_per_row
from idlint.evidence.growth import known_rows
from idlint.model.evidence import Trend
from idlint.model.finding import Finding, Proposal, ProposalKind, Severity
from idlint.model.measurement import Verdict, Workload
from idlint.model.profile import Profile
from idlint.model.prose import plural
from idlint.model.schema import Schema, Table

#: From this many rows on, a table can repay a change that breaks its queries.
_LARGE = 100_000


def settle(finding: Finding, schema: Schema, profile: Profile) -> Finding:
    """The finding, as a note if the table is too small to matter or the benchmark refutes its advice."""
    table = schema.find_table(finding.table)
    if finding.correctness or table is None:
        return finding
    reason = _fits_in_cache(finding, table, profile) or _refuted(finding)
    return replace(finding, severity=Severity.NOTE, withdrawn=reason) if reason else finding


def weigh(finding: Finding, schema: Schema, profile: Profile, *, is_new: bool) -> Finding:
    """A speed or size finding in the light of its table's growth. An error stays one: growth is a guess."""
    table = schema.find_table(finding.table)
    if finding.correctness or finding.migration or table is None:
        return finding
    growth = table.growth
    finding = replace(finding, grows=growth.trend is Trend.GROWS)
    if finding.severity is not Severity.WARNING:
        return finding
    if _stays_small(finding, growth.trend, is_new=is_new):
        reason = (
            f"{table.name} probably stays small, since {growth.reason}; declare its `rows` if it does not"
        )
        return replace(finding, severity=Severity.NOTE, withdrawn=reason)
    if RULES[finding.rule].breaks_queries and not is_new and (known_rows(table, profile) or 0) < _LARGE:
        remark = (
            f"The table is in use, and the change breaks its queries. It is a warning from {_LARGE:,} rows."
        )
        return replace(finding, severity=Severity.NOTE, help=f"{finding.help} {remark}".strip())
    if growth.location:
        return replace(finding, help=f"{finding.help} The table grows: {growth.reason}.".strip())
    return finding


def _stays_small(finding: Finding, trend: Trend, *, is_new: bool) -> bool:
    """An index is cheap and a scan is not, so advice to add one gives way only to stronger evidence."""
    if trend is Trend.EXPIRES:
        # Credentials are written at every sign-in, looked up at every request, and swept by their expiry.
        is_grave = RULES[finding.rule].ceiling is Severity.ERROR
        return not is_grave and not any(_serves_a_query(proposal) for proposal in finding.proposals)
    if trend is Trend.UNWRITTEN:
        # A new table often arrives before the code that writes it.
        return not is_new and all(p.kind is not ProposalKind.ADD_INDEX for p in finding.proposals)
    return trend is Trend.FEW


def _serves_a_query(proposal: Proposal) -> bool:
    """Any new index does, but for one whose only aim is a parent's delete."""
    criteria = proposal.criteria
    is_for_deletes = Workload.PARENT_DELETE in criteria.workloads and not criteria.queries
    return proposal.kind is ProposalKind.ADD_INDEX and not is_for_deletes


def _fits_in_cache(finding: Finding, table: Table, profile: Profile) -> str | None:
    rows = table.rows.value if table.rows else profile.rows if profile.rows_declared else None
    if rows is None:
        return None
    measured = (p.measurement.current.bytes_per_row for p in finding.proposals if p.measurement)
    supposed = sum(p.criteria.supposed.above for p in finding.proposals if p.criteria.supposed)
    size = rows * (next(filter(None, measured), None) or rough_bytes_per_row(table) + supposed)
    if size > profile.cache_kib * 1024:
        return None
    return f"not worth it: at {plural(rows, 'row')} the whole table fits in the cache"


def _refuted(finding: Finding) -> str | None:
    if finding.proposals and all(p.verdict is Verdict.REFUTED for p in finding.proposals):
        return "not worth it: the benchmark shows no gain"
    return None
