"""One line for each finding, as editors and grep take it."""

from pathlib import Path

from idlint.model.finding import Report, Severity
from idlint.report.excerpt import relative
from idlint.report.view import ReportView
from idlint.report.visible import visible


def render(report: Report, *, verbose: bool = False, cwd: Path | None = None) -> str:
    findings = (advice.finding for advice in ReportView(report, verbose=verbose).findings)
    entries = [(f.location, f.severity, f.rule, f.message) for f in findings]
    entries += [(item.location, Severity.WARNING, "unchecked", item.reason) for item in report.unchecked]
    entries += [(item.location, Severity.NOTE, "skipped", item.reason) for item in report.skipped if verbose]
    lines = (
        f"{relative(at.path, report.root, cwd or report.root)}:{at.line}:{at.column}: {level}[{name}] {text}"
        for at, level, name, text in entries
    )
    return "".join(f"{visible(line)}\n" for line in lines)
