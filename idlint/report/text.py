"""The terminal report."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len

from idlint.model.finding import Report, Severity
from idlint.model.location import Location
from idlint.model.measurement import Verdict
from idlint.model.prose import plural
from idlint.report.advice import FindingAdvice, TopicAdvice
from idlint.report.excerpt import excerpt, relative
from idlint.report.figures import HEADINGS, Tone
from idlint.report.lines import WIDTH, Line, Span, grid, paragraph, to_text
from idlint.report.option import Option, figure_tables, unmeasured
from idlint.report.remarks import Block, Listing, say
from idlint.report.view import Group, GroupLine, ReportView
from idlint.report.visible import visible

_SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
_VERDICT_STYLES: dict[str, str] = {Verdict.CONFIRMED: "green", Verdict.TRADE_OFF: "yellow"}
_TONE_STYLES = {Tone.GAIN: "green", Tone.LOSS: "red", Tone.PLAIN: ""}
_DIFF_STYLES = {"+": "green", "-": "red"}
#: Unless verbose: lines of a diff, call sites, unchecked statements, and tables with a line in one list.
_DIFF_LINES, _CALL_SITES, _UNCHECKED, _LISTED = 12, 2, 10, 10
#: Longer names are not aligned with the rest of their list.
_NAME_COLUMN = 50
#: A line of code is not broken inside one, since that would change its value.
_STRING = re.compile(r"'[^']*'|\"[^\"]*\"")


def render(report: Report, *, verbose: bool = False, colour: bool = False, cwd: Path | None = None) -> str:
    return to_text(_Page(report, cwd or report.root, verbose=verbose).lines(), colour=colour)


def preview(report: Report, width: int, height: int, *, verbose: bool, cwd: Path) -> list[Line]:
    """What to show while the findings are measured, in at most `height` lines. Empty if there are none."""
    view = ReportView(report, verbose=verbose)
    lines = [[Span(f"Found {view.tally}. Measuring may withdraw some.", "bold")]]
    shown = view.findings[: max(0, (height - 2) // 2)]
    for finding in (advice.finding for advice in shown):
        lines.append([*_label(finding.severity, finding.rule), Span(visible(finding.message))])
        path = relative(finding.location.path, report.root, cwd)
        # A path that the screen would cut is of no use.
        if cell_len(place := visible(f"  --> {path}:{finding.location.line}")) <= width:
            lines.append([Span(place, "dim")])
    if rest := len(view.findings) - len(shown):
        lines.append([Span(f"... and {rest:,} more", "dim")])
    return lines[: max(0, height)] if view.findings else []


def _label(severity: Severity, rule: str) -> Line:
    return [Span(f"{severity}[{rule}]", _SEVERITY_STYLES[severity]), Span(": ")]


def _paths(report: Report) -> set[str]:
    """The paths that a sentence of the report may name."""
    places = [item.location for item in (*report.unchecked, *report.skipped)]
    for finding in report.findings:
        places += [finding.location, *(item.location for item in finding.evidence)]
        for change in (change for proposal in finding.proposals for change in proposal.code_changes):
            places += [change.location, *change.other_callers]
    for schema in report.schemas:
        places += [table.model for table in schema.tables if table.model]
        places += [query.location for query in schema.queries]
    files = (path for schema in report.schemas for path in (schema.path, *schema.layout.files))
    return {*files, *(place.path for place in places)}


class _Page:
    def __init__(self, report: Report, cwd: Path, *, verbose: bool) -> None:
        self.report, self.cwd, self.verbose = report, cwd, verbose
        self.view = ReportView(report, verbose=verbose)
        #: A line would otherwise be broken at their spaces.
        self.spaced = [form for path in _paths(report) if " " in path for form in (path, self._path(path))]

    def lines(self) -> Iterator[Line]:
        view = self.view
        for migration in (topic for topic in view.featured if topic.is_migration):
            yield from self._migration(migration)
        for table in (topic for topic in view.featured if not topic.is_migration):
            shown = [advice for advice in table.findings if advice in view.in_full]
            for advice in shown:
                yield from (*self._finding(advice, table), [])
            if any(advice.is_fixed for advice in shown):
                yield from self._recommendation(table)
        for group in view.groups:
            yield from (*self._group(group), [])
        yield from self._unchecked()
        yield from paragraph([], view.totals, "bold")
        for sentence in filter(None, (view.assumptions, *view.caveats, *view.next_steps(self._path))):
            yield from paragraph([], sentence, "dim", whole=[*self.spaced, *re.findall("`.+?`", sentence)])

    def _heading(self, severity: Severity, rule: str, message: str) -> list[Line]:
        return paragraph(_label(severity, rule), message, "bold", 4, self.spaced)

    def _recommendation(self, table: TopicAdvice) -> Iterator[Line]:
        """What a table's fixes come to together, if that is more than has been said of each."""
        if not (table.summary and (lead := table.lead)):
            return
        if self.verbose:
            body = [*self._blocks(lead.diff(context=0)), *self._figures([lead])]
        else:
            body = [*self._blocks([*table.joint_diff, *lead.in_brief])]
        if body:
            yield from paragraph([Span("recommended", "bold green"), Span(": ")], table.summary, "bold", 4)
            yield from (*body, [])

    def _path(self, path: str) -> str:
        return relative(path, self.report.root, self.cwd)

    def _place(self, location: Location) -> str:
        return visible(f"{self._path(location.path)}:{location.line}")

    def _migration(self, migration: TopicAdvice) -> Iterator[Line]:
        """What one statement does is said for each table, above one excerpt and one repair."""
        for *others, last in migration.causes:
            for finding in (advice.finding for advice in others):
                yield from self._heading(finding.severity, finding.rule, finding.message)
            yield from (*self._finding(last, migration), [])

    def _finding(self, advice: FindingAdvice, table: TopicAdvice) -> Iterator[Line]:
        finding = advice.finding
        yield from self._heading(finding.severity, finding.rule, finding.message)
        where = f"{self._place(finding.location)}:{finding.location.column}"
        style = _SEVERITY_STYLES[finding.severity]
        yield from excerpt(finding.location, where, finding.label, style, self.spaced)
        said: list[Block] = []
        if advice in self.view.in_detail:
            if proof := advice.proof:
                yield from ([], *self._blocks(proof))
            yield from self._figures(advice.rivals)
        else:
            said += [*advice.in_brief, *unmeasured([advice.lead])]
        if lead := advice.lead:
            most, changed = None if self.verbose else _CALL_SITES, lead.diff(context=0)
            said += [*lead.with_flag, *changed, *lead.code_changes(most, most)]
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
                yield from paragraph([Span(f"  {block.word}: ", "bold")], text, "", 4, self.spaced)
            else:
                yield from paragraph([Span("    ")], text, "dim", whole=self.spaced)

    def _listing(self, listing: Listing) -> Iterator[Line]:
        """A long line of a diff goes on under its own mark, unless the listing is to be copied whole."""
        for line in listing.first(None if self.verbose else _DIFF_LINES):
            mark, code = (line[:1], line[1:]) if listing.language == "diff" else (" ", line)
            style = _DIFF_STYLES.get(mark, "")
            lead, code = [Span(f"    {mark} ", style)], code.strip()
            if listing.is_whole:
                yield [*lead, Span(visible(code), style)]
                continue
            first, *others = paragraph(lead, code, style, 8, _STRING.findall(code))
            yield first
            yield from ([Span(f"    {mark}{other[0].text[5:]}", style)] for other in others)

    def _group(self, group: Group) -> Iterator[Line]:
        lines, conditions = group.listing()
        count = plural(len(lines), "more " * group.is_more + group.noun)
        within = group.within and f" of {self._path(group.within)}"
        yield from self._heading(group.severity, group.rule, f"{group.summary} ({count}{within})")
        # One that has something of its own to say is never reduced to its name.
        listed = [line for n, line in enumerate(lines) if n < _LISTED or line.restraints or not line.table]
        widths = (cell_len(visible(line.subject)) for line in listed)
        column = max((width for width in widths if width <= _NAME_COLUMN), default=0)
        for line in listed:
            yield from self._group_line(line, column)
        if others := [line.table for line in lines[_LISTED:] if line.table and not line.restraints]:
            yield from paragraph([Span("  ")], f"and {len(others):,} more: {', '.join(others)}", indent=4)
        if conditions:
            yield from paragraph([Span("  ")], conditions, "dim")
        yield from self._blocks(group.remedy)

    def _group_line(self, line: GroupLine, column: int) -> Iterator[Line]:
        """The table and its place on one line, however long; then its gain, if that does not fit there."""
        name, place = visible(line.subject), self._place(line.location)
        first = [Span(f"  {name}{' ' * (column - cell_len(name))}  "), Span(place, "dim")]
        beside = [*first, Span(line.gain and f"  {visible(line.gain)}", "dim")]
        if not line.gain or sum(cell_len(span.text) for span in beside) <= WIDTH:
            yield beside
        else:
            yield from (first, *self._blocks([say("", line.gain)]))
        yield from self._blocks(say("", reason) for reason in line.restraints)

    def _unchecked(self) -> Iterator[Line]:
        items = [("unchecked", item) for item in (self.report if self.verbose else self.view).unchecked]
        items += [("skipped", item) for item in self.report.skipped if self.verbose]
        shown = items if self.verbose else items[:_UNCHECKED]
        for word, item in shown:
            lead = [Span(word, "bold yellow"), Span(": ")]
            yield from paragraph(lead, f"{self._place(item.location)}: {item.reason}", "", 4, self.spaced)
        if len(items) > len(shown):
            yield [Span(f"... and {len(items) - len(shown):,} more; see --verbose.", "dim")]
        if items:
            yield []
