"""GitLab's code quality report."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from idlint.model.finding import Report, Severity
from idlint.model.location import Location
from idlint.report.remarks import listed, remark
from idlint.report.visible import visible

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}


class _Issue(NamedTuple):
    check: str
    severity: Severity
    description: str
    location: Location
    #: What it is about. It holds no line and no figure, since GitLab compares two runs by it.
    subject: tuple[str | None, ...]


def render(report: Report, *, verbose: bool = False) -> str:
    seen: Counter[str] = Counter()
    issues = []
    for issue in _issues(report, verbose):
        # GitLab shows only one of the issues that have the same fingerprint.
        identity = json.dumps([issue.check, *issue.subject])
        seen[identity] += 1
        issues.append(
            {
                "description": issue.description,
                "check_name": issue.check,
                "fingerprint": hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest(),
                "severity": _SEVERITIES[issue.severity],
                "location": {"path": issue.location.path, "lines": {"begin": issue.location.line}},
            }
        )
    return json.dumps(issues, indent=2) + "\n"


def _issues(report: Report, verbose: bool) -> Iterator[_Issue]:
    for finding in listed(report, verbose=verbose):
        subject = (finding.schema, finding.table, finding.index, *finding.columns)
        yield _Issue(finding.rule, finding.severity, " ".join(remark(finding)), finding.location, subject)
    for item in (*report.unchecked, *report.skipped):
        description = f"Not checked: {visible(item.reason)}"
        yield _Issue(
            "unchecked", Severity.NOTE, description, item.location, (item.location.path, item.reason)
        )
