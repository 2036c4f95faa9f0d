"""The JSON report. `docs/report.schema.json` is made from the types in `report.json_types`."""

import json
from typing import TYPE_CHECKING, cast

from idlint.model.evidence import Evidence, Key
from idlint.model.finding import Finding, Proposal, Recommendation, Report
from idlint.model.location import Unchecked
from idlint.model.measurement import Cost, Counter, Figures, Measurement, Tree
from idlint.model.profile import Profile
from idlint.model.schema import Origin, Schema, Table

if TYPE_CHECKING:
    from idlint.report import json_types as types

VERSION = 1


def render(report: Report, *, verbose: bool = False) -> str:
    return json.dumps(document(report), indent=2) + "\n"


def document(report: Report) -> "types.Report":
    return {
        "version": VERSION,
        "schemas": [_schema(schema, report) for schema in report.schemas],
        "findings": [_finding(finding) for finding in report.findings],
        "known": report.known,
        "suppressed": report.suppressed,
        "skipped": [_unchecked(item) for item in report.skipped],
    }


def _schema(schema: Schema, report: Report) -> "types.Schema":
    recommended = {r.table: r for r in report.recommendations if r.schema == schema.path}
    return {
        "path": schema.path,
        "dialect": schema.dialect,
        "dialect_guessed": schema.layout.guessed_dialect,
        "layout": schema.layout.runner,
        "tables": [_table(table, recommended.get(table.name)) for table in schema.tables],
        "unchecked": [_unchecked(item) for item in schema.unchecked],
    }


def _unchecked(item: Unchecked) -> "types.Unchecked":
    return {"path": item.location.path, "line": item.location.line, "reason": item.reason}


def _table(table: Table, recommendation: Recommendation | None) -> "types.Table":
    first = table.find_column(table.primary_key[0]) if table.primary_key else None
    return {
        "name": table.name,
        "path": table.location.path,
        "line": table.location.line,
        "primary_key": list(table.primary_key),
        "unique": [list(i.columns) for i in table.unique_indexes if i.origin is not Origin.PRIMARY_KEY],
        "without_rowid": table.without_rowid,
        "rows": table.rows.value if table.rows else (table.sample.total or None) if table.sample else None,
        "key": _key(first.key or Key()) if first else None,
        "recommended": _recommended(recommendation) if recommendation else None,
    }


def _key(key: Key) -> "types.Key":
    return {
        "order": key.order,
        "confidence": key.confidence,
        "generator": key.generator.name if key.generator else None,
        "conflict": key.conflict,
        "evidence": [_evidence(item) for item in key.evidence],
    }


def _evidence(item: Evidence) -> "types.Evidence":
    return {
        "path": item.location.path,
        "line": item.location.line,
        "note": f"{item.generator.label}: {item.note}",
        "source": item.source,
        "generator": item.generator.name,
    }


def _recommended(recommendation: Recommendation) -> "types.Recommended":
    outcome = recommendation.outcome
    return {
        "proposals": [proposal.id for proposal in recommendation.proposals],
        "ddl": recommendation.ddl,
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "measurement": _measurement(outcome.measurement) if outcome.measurement else None,
    }


def _finding(finding: Finding) -> "types.Finding":
    proof = finding.proof
    return {
        "rule": finding.rule,
        "schema": finding.schema,
        "table": finding.table,
        "columns": list(finding.columns),
        "index": finding.index,
        "path": finding.location.path,
        "line": finding.location.line,
        "column": finding.location.column,
        "severity": finding.severity,
        "confidence": finding.confidence,
        "message": finding.message,
        "help": finding.help or None,
        "withdrawn": finding.withdrawn,
        "also_in": list(finding.also_in),
        "evidence": [_evidence(item) for item in finding.evidence],
        "proof": {"engine": proof.engine, "statements": list(proof.statements), "result": proof.result}
        if proof
        else None,
        "proposals": [_proposal(proposal) for proposal in finding.proposals],
    }


def _proposal(proposal: Proposal) -> "types.Proposal":
    return {
        "id": proposal.id,
        "kind": proposal.kind,
        "advice": proposal.advice,
        "ddl": proposal.ddl,
        "changes_code": proposal.changes_code,
        "requires": list(proposal.requires),
        "needs": proposal.needs,
        "obstacle": proposal.obstacle,
        "code_changes": [
            {
                "path": change.location.path,
                "line": change.location.line,
                "current": change.location.text,
                "replacement": change.replacement,
                "note": change.note,
                "other_callers": [{"path": c.path, "line": c.line} for c in change.other_callers],
            }
            for change in proposal.code_changes
        ],
        "verdict": proposal.verdict,
        "reason": proposal.outcome.reason,
        "measurement": _measurement(proposal.measurement) if proposal.measurement else None,
    }


def _measurement(measurement: Measurement) -> "types.Measurement":
    return {
        "engine": measurement.engine,
        "method": measurement.method,
        "rows": measurement.rows,
        "expected_rows": measurement.expected_rows,
        "profile": profile(measurement.profile),
        "assumptions": list(measurement.assumptions),
        "hurts_from_rows": measurement.hurts_from_rows,
        "close_call": measurement.is_close_call,
        "current": figures(measurement.current),
        "proposed": figures(measurement.proposed),
        "mixed": figures(measurement.mixed) if measurement.mixed else None,
        "children": [
            {"table": c.table, "rows": c.rows, "current": figures(c.current), "proposed": figures(c.proposed)}
            for c in measurement.children
        ],
    }


def profile(assumed: Profile) -> "types.Profile":
    return {
        "page_size": assumed.page_size,
        "cache_size": assumed.cache_kib,
        "commit_size": assumed.commit_size,
        "journal_mode": assumed.journal_mode,
        "synchronous": assumed.synchronous,
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")


def figures(measured: Figures) -> "types.Figures":
    fixed: types.Figures = {
        "bytes_per_row": _rounded(measured.bytes_per_row),
        "trees": [_tree(tree) for tree in measured.trees],
        "growth": [
            {"rows": p.rows, "bytes_per_row": _rounded(p.bytes_per_row), "bulk_insert": _cost(p.bulk_insert)}
            for p in measured.growth
        ],
    }
    return cast(
        "types.Figures", {str(workload): _cost(cost) for workload, cost in measured.costs.items()} | fixed
    )


def _cost(cost: Cost) -> "types.Cost":
    values = {counter.value: cost.count(counter) for counter in Counter} | {"us_per_row": cost.us_per_row}
    return cast("types.Cost", {name: _rounded(value) for name, value in values.items() if value is not None})


def _tree(tree: Tree) -> "types.Tree":
    return {
        "name": tree.name,
        "bytes": tree.bytes,
        "write_share": _rounded(tree.write_share),
        "depth": tree.depth,
        "fan_out": _rounded(tree.fan_out),
        "fill": _rounded(tree.fill),
        "overflow_pages": tree.overflow_pages,
    }
