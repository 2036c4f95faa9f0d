"""What `compare` prints: for a terminal, as Markdown, and as JSON."""

import json
from collections.abc import Iterator

from idlint.measure.verdict import hurts_from
from idlint.model.comparison import Choice, Comparison, Entry
from idlint.report import figures, strategies
from idlint.report.chart import growth_chart, tree_table
from idlint.report.json import VERSION, FiguresJson, ProfileJson, convert
from idlint.report.lines import Line, Span, grid, paragraph, to_text
from idlint.report.markdown.markup import prose, table
from idlint.report.strategies import HEADINGS, Sheet
from idlint.report.visible import visible_lines

FORMATS = ("text", "json", "markdown", "html")
_LONGEST_BAR = 16


def render(comparison: Comparison, form: str = "text", *, verbose: bool = False, colour: bool = False) -> str:
    if form == "json":
        return json.dumps(document(comparison), indent=2) + "\n"
    if form == "markdown":
        return "\n\n".join(_markdown(comparison)) + "\n"
    if form == "html":
        from idlint.report.html.comparison import render_comparison

        return render_comparison(comparison)
    return to_text(_terminal(comparison, verbose), colour=colour)


def document(comparison: Comparison) -> dict[str, object]:
    def choice(chosen: Choice | None) -> object:
        return chosen and {"strategy": chosen.strategy.name, "reason": chosen.reason}

    return {
        "version": VERSION,
        "schema": comparison.schema,
        "table": comparison.table,
        "children": [{"table": name, "rows": rows} for name, rows in comparison.children],
        "engine": comparison.engine,
        "method": comparison.method,
        "rows": comparison.rows,
        "expected_rows": comparison.expected_rows,
        "profile": convert(ProfileJson, comparison.profile),
        "assumptions": comparison.assumptions,
        "strategies": [
            {
                "name": entry.strategy.name,
                "description": entry.strategy.description,
                "reveals": entry.reveals,
                "ddl": entry.ddl,
                "relative_cost": entry.relative_cost and round(entry.relative_cost, 3),
                "reason": entry.reason,
                "figures": convert(FiguresJson, entry.figures),
            }
            for entry in comparison.entries
        ],
        "recommended": {"exposed": choice(comparison.exposed), "internal": choice(comparison.internal)},
    }


def _terminal(comparison: Comparison, verbose: bool) -> Iterator[Line]:
    yield from paragraph([], strategies.title(comparison), "bold")
    yield from paragraph([], strategies.conditions(comparison), "dim")
    summary, *others = strategies.sheets(comparison)
    yield from _sheet(comparison, _with_bars(comparison, summary), numbers=range(2, 3))
    for sheet in others:
        yield from _sheet(comparison, sheet, numbers=range(1, len(sheet.rows[0])))
    yield []
    for short, meaning in map(HEADINGS.__getitem__, strategies.workloads(comparison)):
        yield [Span(f"  {short:<6}{meaning}", "dim")]
    if said := " ".join(strategies.remarks(comparison)):
        yield from ([], *paragraph([Span("  ")], said, "dim"))
    charted = [
        (entry.strategy.name, entry.figures) for entry in strategies.contrast(comparison) if entry.figures
    ]
    if chart := growth_chart(charted):
        yield from ([], *chart)
        (first, dearer), *rest = charted
        if rest and (rows := hurts_from(dearer, rest[0][1])):
            onset = f"{first} costs clearly more than {rest[0][0]} from {figures.row_count(rows)} rows on."
            yield from paragraph([Span("  ")], onset)
    for entry in comparison.entries if verbose else strategies.contrast(comparison)[:1]:
        yield from _details(entry, verbose)
    for label, advice in strategies.choices(comparison):
        yield from ([], *paragraph([Span(f"For {label}: ", "bold green")], advice, indent=2))


def _with_bars(comparison: Comparison, summary: Sheet) -> Sheet:
    headings, *rows = summary.rows
    costs = [round(entry.relative_cost or 0, 1) for entry in strategies.ranked(comparison)]
    bars = ("#" * round(cost / max(costs) * _LONGEST_BAR) for cost in costs)
    barred = ([*row[:-1], f"{row[-1]} {bar}"] for row, bar in zip(rows, bars, strict=True))
    return Sheet(summary.title, [headings, *barred])


def _sheet(comparison: Comparison, sheet: Sheet, numbers: range) -> Iterator[Line]:
    """The columns in `numbers` are set to the right. A recommended strategy is marked, in colour or not."""
    chosen = strategies.recommended(comparison)
    styles = ["bold", *("green" if row[0] in chosen else "" for row in sheet.rows[1:])]
    cells = [[Span(text, style) for text in row] for row, style in zip(sheet.rows, styles, strict=True)]
    yield from ([], [Span(f"  {sheet.title}", "dim")])
    for indent, name, *rest in grid(cells, right=numbers):
        yield [Span("> ", "green") if name.text.strip() in chosen else indent, name, *rest]


def _details(entry: Entry, verbose: bool) -> Iterator[Line]:
    if entry.figures is None:
        return
    yield from ([], *paragraph([Span("  ")], f"{entry.strategy.name}: {entry.strategy.description}", "dim"))
    yield from tree_table(entry.figures)
    if verbose:
        yield from ([], *([Span(f"    {line}")] for line in visible_lines(entry.ddl)))


def _markdown(comparison: Comparison) -> Iterator[str]:
    yield from (f"## {prose(strategies.title(comparison))}", prose(strategies.conditions(comparison)))
    for sheet in strategies.sheets(comparison):
        yield from (f"{sheet.title}:", table(sheet.rows[0], sheet.rows[1:]))
    legend = "; ".join(": ".join(HEADINGS[workload]) for workload in strategies.workloads(comparison))
    yield from map(prose, (f"{legend}.", *strategies.remarks(comparison)))
    yield from (f"**For {label}:** {prose(advice)}" for label, advice in strategies.choices(comparison))
