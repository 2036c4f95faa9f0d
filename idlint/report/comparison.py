"""What `compare` prints: for a terminal, as Markdown, and as JSON."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from idlint.measure.verdict import hurts_from
from idlint.model.comparison import Choice, Comparison, Entry
from idlint.model.measurement import Cost, Method, Workload
from idlint.report import figures
from idlint.report.chart import growth_chart, set_right, tree_table
from idlint.report.json import VERSION
from idlint.report.json import figures as figures_json
from idlint.report.json import profile as profile_json
from idlint.report.lines import Line, Span, grid, paragraph, to_text
from idlint.report.markdown.markup import prose, table
from idlint.report.visible import visible_lines

FORMATS = ("text", "json", "markdown", "html")
_LONGEST_BAR = 16

#: Each workload's column heading, and what that stands for.
HEADINGS = {
    Workload.BULK_INSERT: ("bulk", "a row of a bulk insert"),
    Workload.SINGLE_INSERT: ("one", "a one-row commit"),
    Workload.LOOKUP: ("find", "a lookup by the id that clients hold"),
    Workload.LATEST_ROWS: ("last", "the latest 100 rows"),
    Workload.SCAN: ("scan", "an aggregate over the table"),
    Workload.JOIN_PAGE: ("join", "a 50-row page of a join"),
    Workload.CHILDREN: ("kids", "the children of one row"),
    Workload.MIXED_CRUD: ("crud", "an insert, a read, an update and a delete"),
}


@dataclass(frozen=True, slots=True)
class Sheet:
    """A table of plain text, with a row for each strategy. The first row holds the headings."""

    title: str
    rows: list[list[str]]


def render(comparison: Comparison, form: str = "text", *, verbose: bool = False, colour: bool = False) -> str:
    if form == "json":
        return json.dumps(document(comparison), indent=2) + "\n"
    if form == "markdown":
        return "\n\n".join(_markdown(comparison)) + "\n"
    if form == "html":
        from idlint.report.html import render_comparison

        return render_comparison(comparison)
    return to_text(_terminal(comparison, verbose), colour=colour)


def sheets(comparison: Comparison) -> list[Sheet]:
    """The summary, the pages, and the times if the engine gave any. All list the cheapest strategy first."""
    summary = [["strategy", "id gives away", "size", "overall cost"]]
    for entry in _ranked(comparison):
        size = entry.figures and entry.figures.bytes_per_row
        total = figures.size(size * comparison.rows) if size else "-"
        summary.append(
            [entry.strategy.name, entry.reveals or "unknown", total, f"{entry.relative_cost:.1f}x"]
        )
    found = [
        Sheet("Pages and bytes over all the workloads, against the cheapest", summary),
        Sheet("Pages read and written, per operation", _by_workload(comparison, _pages)),
    ]
    if any(cost.times for e in comparison.entries if e.figures for cost in e.figures.costs.values()):
        found.append(
            Sheet("Microseconds per operation, the median of repeats", _by_workload(comparison, _time))
        )
    return found


def conditions(comparison: Comparison) -> str:
    rows = f"{figures.row_count(comparison.rows)} rows"
    if comparison.rows < comparison.expected_rows:
        rows += f" ({figures.row_count(comparison.expected_rows)} expected; see --full)"
    children = "".join(f", {figures.row_count(count)} in {name}" for name, count in comparison.children)
    stand_in = " as a stand-in for InnoDB" if comparison.method is Method.STAND_IN else ""
    cache = figures.size(comparison.profile.cache_kib * 1024).replace(".0 ", " ")
    assumed = f" Also: {'; '.join(comparison.assumptions)}." if comparison.assumptions else ""
    engine = figures.engine_name(comparison.engine) + stand_in
    return f"Measured at {rows}{children}, {engine}, {cache} cache.{assumed}"


def title(comparison: Comparison) -> str:
    return f"Key strategies for {comparison.table}, in {comparison.schema or 'the built-in example'}"


def choices(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """For each kind of id, a label and the advice."""
    for label, choice in (("exposed ids", comparison.exposed), ("internal ids", comparison.internal)):
        if choice:
            yield label, f"{choice.strategy.name} ({choice.strategy.description}). {choice.reason}"
        else:
            yield label, "none of the measured strategies suits them."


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
        "profile": profile_json(comparison.profile),
        "assumptions": comparison.assumptions,
        "strategies": [
            {
                "name": entry.strategy.name,
                "description": entry.strategy.description,
                "reveals": entry.reveals,
                "ddl": entry.ddl,
                "relative_cost": entry.relative_cost and round(entry.relative_cost, 3),
                "reason": entry.reason,
                "figures": entry.figures and figures_json(entry.figures),
            }
            for entry in comparison.entries
        ],
        "recommended": {"exposed": choice(comparison.exposed), "internal": choice(comparison.internal)},
    }


def _ranked(comparison: Comparison) -> list[Entry]:
    """Entries whose costs read the same keep their order, which is the simplest first."""
    measured = (entry for entry in comparison.entries if entry.figures)
    return sorted(measured, key=lambda entry: round(entry.relative_cost or 0, 1))


def _workloads(comparison: Comparison) -> list[Workload]:
    return [w for w in HEADINGS if any(e.figures and w in e.figures.costs for e in comparison.entries)]


def _by_workload(comparison: Comparison, cell: Callable[[Cost], str]) -> list[list[str]]:
    workloads = _workloads(comparison)
    rows = [["strategy", *(HEADINGS[workload][0] for workload in workloads)]]
    for entry in _ranked(comparison):
        if entry.figures:
            costs = (entry.figures.costs.get(workload) for workload in workloads)
            rows.append([entry.strategy.name, *(cell(cost) if cost else "-" for cost in costs)])
    return rows


def _pages(cost: Cost) -> str:
    return _short((cost.page_reads_per_row or 0) + (cost.page_writes_per_row or 0))


def _time(cost: Cost) -> str:
    """One digit, unless the repeats agree on a second."""
    if cost.us_per_row is None:
        return "-"
    steady = sorted(cost.times)[-2] <= 1.1 * sorted(cost.times)[1]
    return _short(cost.us_per_row, 2 if steady or f"{cost.us_per_row:e}"[0] in "12" else 1)


def _short(value: float, digits: int = 2) -> str:
    """At most four characters."""
    if value >= 995:
        unit, scale = ("M", 1e6) if value >= 995_000 else ("k", 1e3)
        return figures.significant(value / scale, digits) + unit
    return figures.significant(value, digits) if value >= 0.1 else f"{value:.2f}" if value >= 0.005 else "0"


def _legend(comparison: Comparison) -> str:
    return "; ".join(": ".join(HEADINGS[workload]) for workload in _workloads(comparison)) + "."


def remarks(comparison: Comparison) -> Iterator[str]:
    if any(entry.strategy.masked for entry in comparison.entries):
        yield "A masked key is stored as plain UUIDv7. The application's time for masking is not measured."
    for entry in comparison.entries:
        if entry.figures and entry.strategy.public_id == "unindexed":
            yield f"{entry.strategy.name} is a control: it is found by its counter, and never recommended."
        if entry.reason:
            yield f"{entry.strategy.name} is unmeasured: {entry.reason}."


def _terminal(comparison: Comparison, verbose: bool) -> Iterator[Line]:
    yield from paragraph([], title(comparison), "bold")
    yield from paragraph([], conditions(comparison), "dim")
    summary, *others = sheets(comparison)
    yield from _sheet(comparison, _with_bars(comparison, summary), numbers=range(2, 3))
    for sheet in others:
        yield from _sheet(comparison, sheet, numbers=range(1, len(sheet.rows[0])))
    yield []
    for short, meaning in map(HEADINGS.__getitem__, _workloads(comparison)):
        yield [Span(f"  {short:<6}{meaning}", "dim")]
    if said := " ".join(remarks(comparison)):
        yield from ([], *paragraph([Span("  ")], said, "dim"))
    charted = [(entry.strategy.name, entry.figures) for entry in contrast(comparison) if entry.figures]
    if chart := growth_chart(charted):
        yield from ([], *chart)
        (first, dearer), *rest = charted
        if rest and (rows := hurts_from(dearer, rest[0][1])):
            onset = f"{first} costs clearly more than {rest[0][0]} from {figures.row_count(rows)} rows on."
            yield from paragraph([Span("  ")], onset)
    for entry in comparison.entries if verbose else contrast(comparison)[:1]:
        yield from _details(entry, verbose)
    for label, advice in choices(comparison):
        yield from ([], *paragraph([Span(f"For {label}: ", "bold green")], advice, indent=2))


def _with_bars(comparison: Comparison, summary: Sheet) -> Sheet:
    headings, *rows = summary.rows
    costs = [round(entry.relative_cost or 0, 1) for entry in _ranked(comparison)]
    bars = ("#" * round(cost / max(costs) * _LONGEST_BAR) for cost in costs)
    barred = ([*row[:-1], f"{row[-1]} {bar}"] for row, bar in zip(rows, bars, strict=True))
    return Sheet(summary.title, [headings, *barred])


def _sheet(comparison: Comparison, sheet: Sheet, numbers: range) -> Iterator[Line]:
    """The columns in `numbers` are set to the right. A recommended strategy is marked, in colour or not."""
    chosen = {choice.strategy.name for choice in (comparison.exposed, comparison.internal) if choice}
    styles = ["bold", *("green" if row[0] in chosen else "" for row in sheet.rows[1:])]
    cells = [
        [Span(text, style) for text in row]
        for row, style in zip(set_right(sheet.rows, numbers), styles, strict=True)
    ]
    yield from ([], [Span(f"  {sheet.title}", "dim")])
    for row, line in zip(sheet.rows, grid(cells), strict=True):
        yield [Span("> ", "green"), *line[1:]] if row[0] in chosen else line


def contrast(comparison: Comparison) -> list[Entry]:
    """The table as it is, or else the plainest random key, beside the recommended ones."""
    names = ["current", "uuid4"]
    measured = {entry.strategy.name: entry for entry in comparison.entries if entry.figures}
    first = next((name for name in names if name in measured), next(iter(measured)))
    chosen = [choice.strategy.name for choice in (comparison.internal, comparison.exposed) if choice]
    return [measured[name] for name in dict.fromkeys([first, *chosen])]


def _details(entry: Entry, verbose: bool) -> Iterator[Line]:
    if entry.figures is None:
        return
    yield from ([], *paragraph([Span("  ")], f"{entry.strategy.name}: {entry.strategy.description}", "dim"))
    yield from tree_table(entry.figures)
    if verbose:
        yield from ([], *([Span(f"    {line}")] for line in visible_lines(entry.ddl)))


def _markdown(comparison: Comparison) -> Iterator[str]:
    yield from (f"## {prose(title(comparison))}", prose(conditions(comparison)))
    for sheet in sheets(comparison):
        yield from (f"{sheet.title}:", table(sheet.rows[0], sheet.rows[1:]))
    yield from map(prose, (_legend(comparison), *remarks(comparison)))
    yield from (f"**For {label}:** {prose(advice)}" for label, advice in choices(comparison))
