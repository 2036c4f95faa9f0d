"""Withdrawing advice that would gain nothing."""

from dataclasses import replace

from idlint.checks.sizes import rough_bytes_per_row
from idlint.model.finding import Finding, Severity
from idlint.model.measurement import Verdict
from idlint.model.profile import Profile
from idlint.model.schema import Schema, Table


def settle(finding: Finding, schema: Schema, profile: Profile) -> Finding:
    """The finding, as a note if the table is too small to matter or the benchmark refutes its advice."""
    table = schema.find_table(finding.table)
    if finding.correctness or table is None:
        return finding
    reason = _fits_in_cache(finding, table, profile) or _refuted(finding)
    return replace(finding, severity=Severity.NOTE, withdrawn=reason) if reason else finding


def _fits_in_cache(finding: Finding, table: Table, profile: Profile) -> str | None:
    rows = table.rows.value if table.rows else profile.rows if profile.rows_declared else None
    if rows is None:
        return None
    measured = (p.measurement.current.bytes_per_row for p in finding.proposals if p.measurement)
    size = rows * (next(filter(None, measured), None) or rough_bytes_per_row(table))
    if size > profile.cache_kib * 1024:
        return None
    return f"not worth it: at {rows:,} row{'s' * (rows != 1)} the whole table fits in the cache"


def _refuted(finding: Finding) -> str | None:
    if finding.proposals and all(p.verdict is Verdict.REFUTED for p in finding.proposals):
        return "not worth it: the benchmark shows no gain"
    return None
