"""GitLab's code quality report."""

import hashlib
import json
from collections import Counter

from idlint.model.finding import Report, Severity
from idlint.model.location import Location
from idlint.report.view import ReportView
from idlint.report.visible import visible

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report, *, verbose: bool = False) -> str:
    seen: Counter[str] = Counter()
    issues = []

    def add(check: str, severity: Severity, text: str, place: Location, *subject: str | None) -> None:
        # GitLab compares two runs by fingerprints, so they hold no line and no figure. It shows only one of
        # the issues that have the same fingerprint, so repeats are numbered.
        identity = json.dumps([check, *subject])
        seen[identity] += 1
        issues.append(
            {
                "description": text,
                "check_name": check,
                "fingerprint": hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest(),
                "severity": _SEVERITIES[severity],
                "location": {"path": place.path, "lines": {"begin": place.line}},
            }
        )

    for advice in ReportView(report, verbose=verbose).findings:
        finding = advice.finding
        subject = (finding.schema, finding.table, finding.index, *finding.columns)
        add(finding.rule, finding.severity, " ".join(advice.message), finding.location, *subject)
    for item in (*report.unchecked, *report.skipped):
        text = f"Not checked: {visible(item.reason)}"
        add("unchecked", Severity.NOTE, text, item.location, item.location.path, item.reason)
    return json.dumps(issues, indent=2) + "\n"
