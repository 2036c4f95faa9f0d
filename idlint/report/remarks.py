"""Findings and their fixes as plain sentences, which each format marks up in its own way."""

import shlex
from collections.abc import Iterable
from itertools import groupby

from idlint.model.finding import Finding, Proposal, Report
from idlint.model.layout import Runner
from idlint.model.measurement import Outcome
from idlint.model.schema import Schema
from idlint.report.digest import TableAdvice, digest, plural, worth_showing
from idlint.report.figures import engine_name, headline
from idlint.report.visible import visible


def listed(report: Report, *, verbose: bool) -> list[Finding]:
    """The findings to show, the most severe first, since their readers keep only the first few."""
    hidden = set(map(id, digest(report, verbose=verbose).hidden))
    return sorted((f for f in report.findings if id(f) not in hidden), key=lambda f: f.severity.rank)


def listed_tables(report: Report, *, verbose: bool) -> list[TableAdvice]:
    """The same findings by table, in the report's own order."""
    hidden = set(map(id, digest(report, verbose=verbose).hidden))
    shown = (finding for finding in report.findings if id(finding) not in hidden)
    return [
        TableAdvice(*key, tuple(findings), report.recommended(*key))
        for key, findings in groupby(shown, key=lambda finding: (finding.schema, finding.table))
    ]


def left_out(report: Report, notes: int) -> str:
    """A sentence that counts the findings that are not shown; empty if there are none."""
    counts = {"earlier finding": report.known, "ignored finding": report.suppressed, "note": notes}
    said = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    return said and f"Not shown: {said}."


def guesses(schemas: Iterable[Schema]) -> list[str]:
    """A remark for each schema whose dialect nothing settles."""
    return [
        f"{engine_name(schema.dialect)} is a guess: nothing says which engine {visible(schema.path)} is for."
        " Give --dialect, or set `dialect` in idlint.toml."
        for schema in schemas
        if schema.layout.guessed_dialect
    ]


def chosen(advice: TableAdvice) -> tuple[Proposal, ...]:
    """What is recommended; failing that, the best option."""
    if advice.recommendation:
        return advice.recommendation.proposals
    return tuple(f.proposals[0] for f in advice.findings if worth_showing(f) and not f.withdrawn)[:1]


def chosen_outcome(advice: TableAdvice) -> Outcome | None:
    change = advice.recommendation or next(iter(chosen(advice)), None)
    return change.outcome if change else None


def asides(finding: Finding) -> str:
    """What there is to say of a finding besides its statement and its proposals."""
    withdrawn = finding.withdrawn and f"This is {finding.withdrawn}."
    siblings = f"Also in {', '.join(finding.also_in)}." if finding.also_in else ""
    return " ".join(filter(None, (withdrawn, obstacles(finding.proposals), finding.help, siblings)))


def instruction(proposal: Proposal) -> str:
    """What to do and what that needs; or else what stands in the way."""
    needs = f" It needs {proposal.needs}." if proposal.needs else ""
    return obstacles([proposal]) or proposal.advice + needs


def obstacles(proposals: Iterable[Proposal]) -> str:
    """A sentence for each thing that stands in the way of these proposals."""
    kinds = {p.obstacle.rstrip("."): p.kind for p in reversed(list(proposals)) if p.obstacle}
    return " ".join(f"No {kind} is advised: {reason}." for reason, kind in kinds.items())


def migrate_command(schema: Schema, proposals: Iterable[Proposal]) -> str:
    """It writes into the project, unless the schema is no file of the project's: then it prints."""
    runner, path = schema.layout.runner, f"./{schema.path}" if schema.path.startswith("-") else schema.path
    flags = [f"--proposal={proposal.id}" for proposal in proposals]
    write = [] if runner in (Runner.DATABASE, Runner.STDIN) else ["--write"]
    return shlex.join(["idlint", "migrate", "-" if runner is Runner.STDIN else path, *flags, *write])


def statement(finding: Finding) -> str:
    """What is wrong, and how that is known."""
    return finding.message + (f" ({finding.label})." if finding.label else ".")


def remark(finding: Finding) -> list[str]:
    """What is wrong, what to do, and what that gains. Each item is one line."""
    lines = [statement(finding)]
    if worth_showing(finding) and not finding.withdrawn:
        best = finding.proposals[0]
        lines.append(instruction(best))
        if best.measurement and not finding.correctness:
            engine = engine_name(best.measurement.engine)
            lines.append(f"Measured on {engine}, {best.verdict}: {headline(best.measurement)}.")
    return [visible(line) for line in (*lines, asides(finding)) if line]
