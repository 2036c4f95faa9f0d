"""The terminal report."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from idlint.model.evidence import CodeChange, Confidence
from idlint.model.finding import NOT_RUN, Finding, Proposal, Recommendation, Report, Severity
from idlint.model.location import Location
from idlint.model.measurement import Outcome, Verdict
from idlint.report import figures
from idlint.report.digest import Group, TableAdvice, ddl_diff, digest, plural, tally, worth_showing
from idlint.report.excerpt import excerpt, place
from idlint.report.lines import (
    SEVERITY_STYLES,
    WIDTH,
    Line,
    Span,
    figure_cells,
    grid,
    paragraph,
    to_text,
    width,
)
from idlint.report.remarks import guesses, instruction, obstacles
from idlint.report.visible import visible, visible_lines

_VERDICT_STYLES = {Verdict.CONFIRMED: "green", Verdict.TRADE_OFF: "yellow"}
_DIFF_STYLES = {"+": "green", "-": "red"}
#: Unless verbose: lines of a diff, call sites, and unchecked statements.
_DIFF_LINES, _CALL_SITES, _UNCHECKED = 12, 2, 10


def render(report: Report, *, verbose: bool = False, colour: bool = False, cwd: Path | None = None) -> str:
    return to_text(_Page(report, cwd or report.root, verbose=verbose).lines(), colour=colour)


def _remark(word: str, text: str) -> list[Line]:
    return paragraph([Span(f"  {word}: ", "bold")], text, indent=4)


def _heading(severity: Severity, rule: str, message: str) -> list[Line]:
    return paragraph([Span(f"{severity}[{rule}]", SEVERITY_STYLES[severity]), Span(": ")], message, "bold", 4)


class _Page:
    def __init__(self, report: Report, cwd: Path, *, verbose: bool) -> None:
        self.report, self.cwd, self.verbose = report, cwd, verbose

    def lines(self) -> Iterator[Line]:
        chosen = digest(self.report, verbose=self.verbose)
        for table in chosen.tables:
            yield from self._table(table)
        for group in chosen.groups:
            yield from self._group(group)
        yield from self._unchecked()
        yield from self._summary(has_shown=bool(chosen.tables), has_more=bool(chosen.hidden or chosen.groups))

    def _place(self, location: Location, *, column: bool = False) -> str:
        return place(location, self.report.root, self.cwd, column=column)

    def _table(self, advice: TableAdvice) -> Iterator[Line]:
        for finding in advice.findings:
            yield from self._finding(finding)
            yield []
        recommendation = advice.recommendation
        shown = {proposal.id for finding in advice.findings for proposal in finding.proposals}
        if (
            recommendation
            and len(recommendation.proposals) > 1
            and shown & {p.id for p in recommendation.proposals}
        ):
            yield from self._recommendation(recommendation)
            yield []

    def _finding(self, finding: Finding) -> Iterator[Line]:
        yield from _heading(finding.severity, finding.rule, finding.message)
        where = self._place(finding.location, column=True)
        yield from excerpt(finding.location, where, finding.label, SEVERITY_STYLES[finding.severity])
        if finding.proof:
            yield []
            yield from _remark(
                "proof", f"{figures.engine_name(finding.proof.engine)}: {finding.proof.result}"
            )
            yield from self._code(
                [f" {line}" for sql in finding.proof.statements for line in visible_lines(sql)]
            )
        options = [proposal for proposal in finding.proposals if not proposal.requires]
        yield from self._figures([(p.title, p.outcome) for p in options], is_price=finding.correctness)
        yield []
        if finding.withdrawn:
            yield from _remark("withdrawn", f"{finding.withdrawn}.")
        elif worth_showing(finding):
            yield from self._advice(finding, [p for p in options if not p.obstacle])
        if withheld := obstacles(finding.proposals):
            yield from _remark("obstacle", withheld)
        if finding.help:
            yield from _remark("help", finding.help)
        if finding.also_in:
            yield from _remark("also in", ", ".join(finding.also_in))

    def _figures(self, options: Sequence[tuple[str, Outcome]], *, is_price: bool = False) -> Iterator[Line]:
        measured = [(title, o.verdict, o.measurement) for title, o in options if o.measurement]
        for heading in dict.fromkeys(figures.conditions(item[2]) for item in measured):
            run = (item for item in measured if figures.conditions(item[2]) == heading)
            titles, verdicts, measurements = zip(*run, strict=True)
            under = [
                Span("its price" if is_price else v, _VERDICT_STYLES.get(v, "") * (not is_price))
                for v in verdicts
            ]
            yield []
            yield from paragraph([Span("  ")], heading, "dim")
            yield from grid(
                [
                    [Span(""), Span(""), *(Span(title, "bold") for title in titles)],
                    [Span("per row", "dim"), Span("now", "bold"), *under],
                    *figure_cells(figures.table_rows(measurements)),
                ]
            )
        if measured and (sentences := " ".join(figures.explanations(measured[0][2]))):
            yield from paragraph([Span("  ")], sentences, "dim")
        for reason in dict.fromkeys(o.reason for _, o in options if o.reason and o != NOT_RUN):
            yield []
            yield from _remark("unmeasured", reason)

    def _advice(self, finding: Finding, options: Sequence[Proposal]) -> Iterator[Line]:
        best, *others = options
        word = "if so" if finding.confidence is Confidence.POSSIBLE else "help"
        yield from _remark("option" if best.changes_code else word, instruction(best))
        yield from self._code(ddl_diff(best.current_ddl, best.ddl, context=0))
        yield from self._call_sites(best.code_changes)
        model = self.report.schema(finding.schema).table(finding.table).model
        if model and best.ddl != best.current_ddl:
            yield from _remark("model", f"make the change at {self._place(model)}, which owns this table.")
        for other in others:
            if other.verdict is Verdict.CONFIRMED or (self.verbose and other.verdict is not Verdict.REFUTED):
                yield from _remark("or", instruction(other))

    def _call_sites(self, changes: Sequence[CodeChange]) -> Iterator[Line]:
        shown = changes if self.verbose else changes[:_CALL_SITES]
        for change in shown:
            yield [Span("    " + self._place(change.location), "dim")]
            yield from self._code(
                [f"- {visible(change.location.text.strip())}", f"+ {visible(change.replacement.strip())}"]
            )
        notes = list(dict.fromkeys(f"Note: {change.note}." for change in shown if change.note))
        if len(changes) > len(shown):
            notes.append(f"And {plural(len(changes) - len(shown), 'more call site')}.")
        callers = list(dict.fromkeys(self._place(c) for change in shown for c in change.other_callers))
        if callers:
            which = f": {', '.join(callers)}" if self.verbose else ""
            notes.append(f"The wrapper has {plural(len(callers), 'other caller')} to leave alone{which}.")
        if notes:
            yield from paragraph([Span("    ")], " ".join(notes), "dim")

    def _code(self, lines: Sequence[str]) -> Iterator[Line]:
        """Lines of a diff. A long one goes on under its own mark."""
        shown = lines if self.verbose else lines[:_DIFF_LINES]
        for line in shown:
            mark, style = line[:1], _DIFF_STYLES.get(line[:1], "")
            first, *others = paragraph([Span(f"    {mark} ", style)], line[1:].strip(), style, indent=8)
            yield first
            yield from ([Span(f"    {mark}{other[0].text[5:]}", style)] for other in others)
        if len(lines) > len(shown):
            yield [Span(f"      ... {plural(len(lines) - len(shown), 'more line')}", "dim")]

    def _recommendation(self, recommendation: Recommendation) -> Iterator[Line]:
        kinds = " + ".join(dict.fromkeys(proposal.kind for proposal in recommendation.proposals))
        yield from paragraph(
            [Span("recommended", "bold green"), Span(": ")],
            f"{recommendation.table}, with {kinds}",
            "bold",
            4,
        )
        yield from self._code(ddl_diff(recommendation.current_ddl, recommendation.ddl, context=0))
        findings = (
            f
            for f in self.report.findings
            if (f.schema, f.table) == (recommendation.schema, recommendation.table)
        )
        is_price = recommendation.outcome.verdict is not Verdict.CONFIRMED and any(
            f.correctness for f in findings if f.severity is not Severity.NOTE
        )
        yield from self._figures([("all together", recommendation.outcome)], is_price=is_price)

    def _group(self, group: Group) -> Iterator[Line]:
        tables = group.by_table
        count = plural(len(tables), "table" if group.remedy else "more table")
        yield from _heading(group.severity, group.rule, f"{group.summary} ({count})")
        names = [visible(_subjects(findings)) for findings in tables]
        runs = [f.proposals[0].measurement if f.proposals and not f.correctness else None for f, *_ in tables]
        shared = {figures.conditions(run) for run in runs if run}
        describe = figures.main_gain if len(shared) == 1 else figures.headline
        gains = [describe(run) if run else "" for run in runs]
        room = WIDTH - 4 - max((len(gain) for gain in gains if gain), default=WIDTH // 2)
        column = max((width(name) for name in names if width(name) <= room), default=4)
        for name, gain, (first, *others) in zip(names, gains, tables, strict=True):
            detail = Span(gain or self._short_place(first.location, WIDTH - 4 - column), "dim")
            if width(name) <= column:
                yield [Span(f"  {name}{' ' * (column - width(name))}  "), detail]
            else:
                yield from paragraph([Span("  ")], name, indent=4)
                yield [Span(" " * (column + 4)), detail]
            for reason in dict.fromkeys(filter(None, map(_restraint, (first, *others)))):
                yield from paragraph([Span("    ")], reason, "dim")
        if len(shared) == 1:
            yield from paragraph([Span("  ")], shared.pop(), "dim")
        if group.remedy:
            yield from _remark("help", group.remedy)
        yield []

    def _short_place(self, location: Location, room: int) -> str:
        """As much of the end of the path as fits."""
        full = self._place(location)
        return full if width(full) <= room else "..." + full[3 - room :]

    def _unchecked(self) -> Iterator[Line]:
        items = [("unchecked", item) for item in self.report.unchecked]
        items += [("skipped", item) for item in self.report.skipped if self.verbose]
        shown = items if self.verbose else items[:_UNCHECKED]
        for word, item in shown:
            lead = [Span(word, "bold yellow"), Span(": ")]
            yield from paragraph(lead, f"{self._place(item.location)}: {item.reason}", indent=4)
        if len(items) > len(shown):
            yield [Span(f"... and {len(items) - len(shown):,} more; see --verbose.", "dim")]
        if items:
            yield []

    def _summary(self, *, has_shown: bool, has_more: bool) -> Iterator[Line]:
        report = self.report
        extras = (
            (report.known, f"{report.known:,} already in the baseline"),
            (report.suppressed, f"{report.suppressed:,} ignored"),
            (report.unchecked, f"{plural(len(report.unchecked), 'place')} left unchecked"),
            (report.measured_seconds is not None, f"measured in {report.measured_seconds or 0:.1f} s"),
        )
        yield from paragraph(
            [], ", ".join([tally(report), *(text for holds, text in extras if holds)]), "bold"
        )
        steps = [stated] if has_shown and (stated := figures.assumptions(report)) else []
        steps += guesses(report.schemas)
        steps += ["--verbose shows every finding in full."] if has_more else []
        paths = dict.fromkeys(
            r.schema for r in report.recommendations if r.ddl != r.current_ddl and not r.is_new
        )
        if len(paths) == 1 and not (path := next(iter(paths))).startswith("<"):
            shown = self._place(Location(path)).rpartition(":")[0]
            steps.append(f"`idlint migrate {shlex.quote(shown)}` writes the migration.")
        for step in steps:
            yield from paragraph([], step, "dim")


def _restraint(finding: Finding) -> str:
    """Why the usual fix is withheld, which a list must still say."""
    return (obstacles(finding.proposals) or finding.help) if finding.remedy else ""


def _subjects(findings: Sequence[Finding]) -> str:
    """`table (column, index)`."""
    parts = [finding.index or "+".join(finding.columns) for finding in findings]
    return findings[0].table + (f" ({', '.join(parts)})" if any(parts) else "")
