"""GitLab's code quality report."""

import hashlib
import json
from collections import Counter

from idlint.model.finding import Report, Severity
from idlint.model.location import Location
from idlint.report import patch
from idlint.report.markdown.markup import block
from idlint.report.view import ReportView
from idlint.report.visible import visible

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report, *, verbose: bool = False) -> str:
    seen: Counter[str] = Counter()
    issues: list[dict[str, object]] = []

    def add(check: str, severity: Severity, text: str, place: Location, *subject: str | None) -> None:
        # GitLab compares two runs by fingerprints, so they hold no line and no figure. It shows only one of
        # the issues that have the same fingerprint, so repeats are numbered.
        identity = json.dumps([check, *subject])
        seen[identity] += 1
        lines = {"begin": place.line} | ({"end": place.end_line} if place.end_line > place.line else {})
        issues.append(
            {
                "description": text,
                "check_name": check,
                "fingerprint": hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest(),
                "severity": _SEVERITIES[severity],
                "location": {"path": place.path, "lines": lines},
            }
        )

    for advice in ReportView(report, verbose=verbose).findings:
        finding = advice.finding
        subject = (finding.schema, finding.table, finding.index, *finding.columns)
        subject += (finding.migration,) if finding.migration else ()
        add(finding.rule, finding.severity, " ".join(advice.message), finding.location, *subject)
        if finding.repair:
            issues[-1]["content"] = {"body": block("\n".join(patch.listing(finding.repair).lines), "diff")}
    for item in (*report.unchecked, *report.skipped):
        text = f"Not checked: {visible(item.reason)}"
        add("unchecked", Severity.NOTE, text, item.location, item.location.path, item.reason)
    return json.dumps(issues, indent=2) + "\n"
