"""The terminal report."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from idlint.model.finding import Report, Severity
from idlint.model.location import Location
from idlint.model.measurement import Verdict
from idlint.report.advice import FindingAdvice, Option, TopicAdvice, figure_tables, unmeasured
from idlint.report.excerpt import excerpt, relative
from idlint.report.figures import HEADINGS, Tone
from idlint.report.lines import WIDTH, Line, Span, grid, paragraph, to_text
from idlint.report.remarks import Block, Listing, plural, say
from idlint.report.view import Group, ReportView
from idlint.report.visible import visible

_SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
_VERDICT_STYLES: dict[str, str] = {Verdict.CONFIRMED: "green", Verdict.TRADE_OFF: "yellow"}
_TONE_STYLES = {Tone.GAIN: "green", Tone.LOSS: "red", Tone.PLAIN: ""}
_DIFF_STYLES = {"+": "green", "-": "red"}
#: Unless verbose: lines of a diff, call sites, and unchecked statements.
_DIFF_LINES, _CALL_SITES, _UNCHECKED = 12, 2, 10


def render(report: Report, *, verbose: bool = False, colour: bool = False, cwd: Path | None = None) -> str:
    return to_text(_Page(report, cwd or report.root, verbose=verbose).lines(), colour=colour)


def _heading(severity: Severity, rule: str, message: str) -> list[Line]:
    return paragraph(
        [Span(f"{severity}[{rule}]", _SEVERITY_STYLES[severity]), Span(": ")], message, "bold", 4
    )


class _Page:
    def __init__(self, report: Report, cwd: Path, *, verbose: bool) -> None:
        self.report, self.cwd, self.verbose = report, cwd, verbose

    def lines(self) -> Iterator[Line]:
        view = ReportView(self.report, verbose=self.verbose)
        for migration in (topic for topic in view.featured if topic.is_migration):
            yield from self._migration(migration)
        for table in (topic for topic in view.featured if not topic.is_migration):
            shown = [advice for advice in table.findings if advice in view.in_full]
            for advice in shown:
                yield from (*self._finding(advice, table), [])
            if table.lead and table.summary and any(advice.is_fixed for advice in shown):
                yield from paragraph(
                    [Span("recommended", "bold green"), Span(": ")], table.summary, "bold", 4
                )
                yield from (*self._blocks(table.lead.diff(context=0)), *self._figures([table.lead]), [])
        for group in view.groups:
            yield from (*self._group(group), [])
        yield from self._unchecked()
        yield from paragraph([], view.totals, "bold")
        for sentence in filter(None, (view.assumptions, *view.guesses, *view.next_steps(self._path))):
            yield from paragraph([], sentence, "dim")

    def _path(self, path: str) -> str:
        return relative(path, self.report.root, self.cwd)

    def _place(self, location: Location) -> str:
        return visible(f"{self._path(location.path)}:{location.line}")

    def _migration(self, migration: TopicAdvice) -> Iterator[Line]:
        """What one statement does is said for each table, above one excerpt and one repair."""
        for *others, last in migration.causes:
            for finding in (advice.finding for advice in others):
                yield from _heading(finding.severity, finding.rule, finding.message)
            yield from (*self._finding(last, migration), [])

    def _finding(self, advice: FindingAdvice, table: TopicAdvice) -> Iterator[Line]:
        finding = advice.finding
        yield from _heading(finding.severity, finding.rule, finding.message)
        where = f"{self._place(finding.location)}:{finding.location.column}"
        yield from excerpt(finding.location, where, finding.label, _SEVERITY_STYLES[finding.severity])
        if proof := advice.proof:
            yield from ([], *self._blocks(proof))
        yield from self._figures(advice.rivals)
        said: list[Block] = []
        if lead := advice.lead:
            most, changed = None if self.verbose else _CALL_SITES, lead.diff(context=0)
            said += [*lead.instructions, *changed, *lead.code_changes(most, most)]
            said += [*(table.model if changed else ()), *advice.besides(verbose=self.verbose)]
        if said := [*said, *advice.asides, *advice.rows, *advice.repair]:
            yield from ([], *self._blocks(said))

    def _figures(self, options: Sequence[Option]) -> Iterator[Line]:
        corner, now = HEADINGS
        for table in figure_tables(options):
            titles = [Span(column.title, "bold") for column in table.columns]
            verdicts = [Span(c.verdict, _VERDICT_STYLES.get(c.verdict, "")) for c in table.columns]
            cells = [[Span(""), Span(""), *titles], [Span(corner, "dim"), Span(now, "bold"), *verdicts]]
            for row in table.rows():
                label = Span(f"  {row.label}" if row.is_detail else row.label)
                cells.append([label, Span(row.now), *(Span(c.text, _TONE_STYLES[c.tone]) for c in row.cells)])
            yield from ([], *paragraph([Span("  ")], table.conditions, "dim"), *grid(cells))
            if notes := " ".join(table.notes):
                yield from paragraph([Span("  ")], notes, "dim")
        if reasons := unmeasured(options):
            yield from ([], *self._blocks(reasons))

    def _blocks(self, blocks: Iterable[Block]) -> Iterator[Line]:
        for block in blocks:
            if isinstance(block, Listing):
                yield from self._listing(block)
                continue
            text = "".join(part if isinstance(part, str) else self._place(part) for part in block.parts)
            if block.word:
                yield from paragraph([Span(f"  {block.word}: ", "bold")], text, indent=4)
            else:
                yield from paragraph([Span("    ")], text, "dim")

    def _listing(self, listing: Listing) -> Iterator[Line]:
        """A long line of a diff goes on under its own mark."""
        for line in listing.first(None if self.verbose else _DIFF_LINES):
            mark, code = (line[:1], line[1:]) if listing.language == "diff" else (" ", line)
            style = _DIFF_STYLES.get(mark, "")
            first, *others = paragraph([Span(f"    {mark} ", style)], code.strip(), style, indent=8)
            yield first
            yield from ([Span(f"    {mark}{other[0].text[5:]}", style)] for other in others)

    def _group(self, group: Group) -> Iterator[Line]:
        lines, conditions = group.listing()
        count = plural(len(lines), group.noun if group.remedy else f"more {group.noun}")
        yield from _heading(group.severity, group.rule, f"{group.summary} ({count})")
        names = [visible(line.subject) for line in lines]
        room = WIDTH - 4 - max((cell_len(line.gain) for line in lines if line.gain), default=WIDTH // 2)
        column = max((cell_len(name) for name in names if cell_len(name) <= room), default=4)
        for name, line in zip(names, lines, strict=True):
            detail = Span(visible(line.gain) or self._short_place(line.location, WIDTH - 4 - column), "dim")
            if cell_len(name) <= column:
                yield [Span(f"  {set_cell_size(name, column)}  "), detail]
            else:
                yield from (*paragraph([Span("  ")], name, indent=4), [Span(" " * (column + 4)), detail])
            yield from self._blocks(say("", reason) for reason in line.restraints)
        if conditions:
            yield from paragraph([Span("  ")], conditions, "dim")
        if group.remedy:
            yield from self._blocks([say("help", group.remedy)])

    def _short_place(self, location: Location, room: int) -> str:
        """As much of the end of the path as fits."""
        full = self._place(location)
        return full if cell_len(full) <= room else "..." + full[3 - room :]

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
