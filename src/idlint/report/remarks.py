"""A finding as a few plain sentences, for the formats that pin one message to one line."""

from idlint.model.finding import Finding, Report
from idlint.report.digest import digest, worth_showing
from idlint.report.figures import engine_name, headline
from idlint.report.visible import visible


def listed(report: Report, *, verbose: bool) -> list[Finding]:
    """The findings to show, the most severe first, since their readers keep only the first few."""
    hidden = set(map(id, digest(report, verbose=verbose).hidden))
    return sorted((f for f in report.findings if id(f) not in hidden), key=lambda f: f.severity.rank)


def statement(finding: Finding) -> str:
    """What is wrong, and how that is known."""
    return finding.message + (f" ({finding.label})." if finding.label else ".")


def remark(finding: Finding) -> list[str]:
    """What is wrong, what to do, and what that gains. Each item is one line."""
    lines = [statement(finding)]
    if finding.withdrawn:
        lines.append(f"This is {finding.withdrawn}.")
    elif worth_showing(finding):
        best = finding.proposals[0]
        lines.append(best.advice)
        if best.obstacle:
            lines.append(f"Not yet possible: {best.obstacle.rstrip('.')}.")
        if best.measurement and not finding.correctness:
            engine = engine_name(best.measurement.engine)
            lines.append(f"Measured on {engine}, {best.verdict}: {headline(best.measurement)}.")
    if finding.help:
        lines.append(finding.help)
    if finding.also_in:
        lines.append(f"Also in {', '.join(finding.also_in)}.")
    return [visible(line) for line in lines]
