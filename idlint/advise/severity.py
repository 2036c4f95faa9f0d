"""Withdrawing advice that would gain nothing, and demoting what is not worth a change today."""

from dataclasses import replace

from idlint.checks.registry import RULES
from idlint.checks.sizes import rough_bytes_per_row
from idlint.evidence.growth import known_rows
from idlint.model.evidence import Inserts, Trend
from idlint.model.finding import Finding, Proposal, ProposalKind, Severity
from idlint.model.measurement import Verdict, Workload
from idlint.model.names import stem, vocabulary, words
from idlint.model.profile import Profile
from idlint.model.prose import plural
from idlint.model.schema import Schema, Table
from idlint.queries.wanted import is_unsearched

#: From this many rows on, a table can repay a change that breaks its queries.
_LARGE = 100_000
_PEOPLE = vocabulary("user account member person admin")


def settle(finding: Finding, schema: Schema, profile: Profile) -> Finding:
    """The finding, as a note if the table is too small to matter or the benchmark refutes its advice."""
    table = schema.find_table(finding.table)
    if finding.correctness or table is None:
        return finding
    reason = _fits_in_cache(finding, table, profile) or _refuted(finding)
    if finding.severity is Severity.WARNING:
        reason = reason or _gains_only_in_bulk(finding) or _slows_a_query(finding)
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
    is_quiet = not (is_new or finding.grows)
    if is_quiet and (why := _seldom_scans(finding, table, schema) or _seldom_writes(finding, table)):
        return replace(finding, severity=Severity.NOTE, withdrawn=f"{why}; declare its `rows` if it is large")
    return finding


def _seldom_scans(finding: Finding, table: Table, schema: Schema) -> str | None:
    """Why a foreign key's index can wait: it would serve only a delete that is rare."""
    if not any(is_for_deletes(proposal) for proposal in finding.proposals):
        return None
    key = next((key for key in table.foreign_keys if key.columns == finding.columns), None)
    parent = schema.find_table(key.parent) if key else None
    if parent is None:
        return None
    column = finding.columns[0]
    if parent.growth.trend is Trend.FEW:
        rare = f"{parent.name} is a short list that seldom loses a row"
    elif "by" in words(column) and stem(parent.name)[-1] in _PEOPLE:
        rare = f"{column} only records who acted, and people are seldom deleted"
    else:
        return None
    if not is_unsearched(schema, table, column):
        return None
    return f"{rare}, and none of the queries that were found on {table.name} needs the index"


def _seldom_writes(finding: Finding, table: Table) -> str | None:
    """Why an index that only starts another can stay. It is smaller to search, which a copy is not."""
    is_drop = any(proposal.kind is ProposalKind.DROP_INDEX for proposal in finding.proposals)
    index = table.find_index(finding.index) if is_drop and finding.index else None
    if index is None or table.growth.inserts is not Inserts.ONE_BY_ONE:
        return None
    if any(other is not index and other.columns == index.columns for other in table.indexes):
        return None
    return (
        f"{index.name} is narrower than the index that it repeats, and costs little while rows are inserted"
        f" one at a time, as those of {table.name} seem to be"
    )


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
    return proposal.kind is ProposalKind.ADD_INDEX and not is_for_deletes(proposal)


def is_for_deletes(proposal: Proposal) -> bool:
    """Whether it is a new index whose only aim is a parent's delete."""
    criteria = proposal.criteria
    is_index = proposal.kind is ProposalKind.ADD_INDEX
    return is_index and Workload.PARENT_DELETE in criteria.workloads and not criteria.queries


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


def _gains_only_in_bulk(finding: Finding) -> str | None:
    measured = [proposal.measurement for proposal in finding.proposals]
    if not measured or not all(each and each.is_written_singly for each in measured):
        return None
    gains = {change.workload for each in filter(None, measured) for change in each.changes if change.is_gain}
    if gains != {Workload.BULK_INSERT}:
        return None
    return "only bulk inserts gain, and every insert that was found adds one row"


def _slows_a_query(finding: Finding) -> str | None:
    if finding.proposals and all(p.slows for p in finding.proposals):
        return f"its cure makes the query at {finding.proposals[0].slows[0]} slower"
    return None


def _refuted(finding: Finding) -> str | None:
    if finding.proposals and all(p.verdict is Verdict.REFUTED for p in finding.proposals):
        return "not worth it: the benchmark shows no gain"
    return None
