"""SARIF 2.1.0, with all that GitHub's code scanning requires of it."""

import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from idlint import __version__, rules
from idlint.checks.registry import RULES
from idlint.model.finding import Repair, Report
from idlint.model.location import Location
from idlint.report import patch
from idlint.report.advice import FindingAdvice
from idlint.report.view import ReportView
from idlint.report.visible import visible

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#: Code scanning's limits.
_LONGEST_DESCRIPTION = 1024
_MOST_RESULTS = 25_000


def render(report: Report, *, verbose: bool = False) -> str:
    findings = ReportView(report, verbose=verbose).findings
    notices: list[dict[str, object]] = [
        {"level": "warning", "message": _message(item.reason), "locations": [_location(item.location)]}
        for item in (*report.unchecked, *report.skipped)
    ]
    if len(findings) > _MOST_RESULTS:
        left_out = f"{len(findings) - _MOST_RESULTS:,} less severe findings are left out."
        notices.append({"level": "warning", "message": _message(left_out)})
    run = {
        "tool": {"driver": {"name": "idlint", "version": __version__, "rules": list(map(_rule, RULES))}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "results": list(map(_result, findings[:_MOST_RESULTS])),
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str) -> dict[str, object]:
    rule, document = RULES[name], rules.document(name)
    return {
        "id": name,
        "shortDescription": {"text": document.summary[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": f"{document.summary} {document.remedy}"[:_LONGEST_DESCRIPTION]},
        "help": {"text": document.body, "markdown": document.markdown},
        "defaultConfiguration": {"level": rule.ceiling, "enabled": rule.on_by_default},
        "properties": {"tags": ["correctness" if rule.correctness else "performance"]},
    }


def _result(advice: FindingAdvice) -> dict[str, object]:
    """A result, with no fingerprint: upload-sarif computes its own, and warns of any other."""
    finding = advice.finding
    elsewhere = {item.location: item.note for item in finding.evidence if item.location != finding.location}
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": _message(" ".join(advice.message)),
        "locations": [_location(finding.location)],
        "relatedLocations": [
            {"id": number, **_location(place), "message": _message(note)}
            for number, (place, note) in enumerate(elsewhere.items(), 1)
        ],
        "properties": {"schema": finding.schema, "table": finding.table, "confidence": finding.confidence},
        # To SARIF a lone CR ends no line, so a fix would land in the wrong place.
        **({"fixes": [_fix(finding.repair)]} if finding.repair and finding.repair.newline != "\r" else {}),
    }


def _fix(repair: Repair) -> dict[str, object]:
    replacements = []
    for hunk in patch.hunks(repair):
        # The region ends where the next line starts, or with a file that has no last line end.
        *whole, rest = "".join(hunk.removed).split("\n")
        region = {"startLine": hunk.above + 1, "startColumn": 1}
        region |= {"endLine": hunk.above + 1 + len(whole), "endColumn": len(rest) + 1}
        text = "".join(hunk.added).replace("\n", repair.newline)
        replacements.append({"deletedRegion": region, "insertedContent": {"text": text}})
    change = {"artifactLocation": _artifact(repair.path), "replacements": replacements}
    return {"description": _message(repair.advice), "artifactChanges": [change]}


def _message(text: str) -> dict[str, str]:
    """Even in SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder."""
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", visible(text)).replace("{", "{{").replace("}", "}}")}


def _location(place: Location) -> dict[str, object]:
    region = {
        "startLine": place.line,
        "endLine": place.end_line,
        "startColumn": place.column,
        "endColumn": place.end_column if place.end else place.column + max(1, place.length),
    }
    return {"physicalLocation": {"artifactLocation": _artifact(place.path), "region": region}}


def _artifact(name: str) -> dict[str, str]:
    path = Path(name)
    return {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(name))}
