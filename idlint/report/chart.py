"""Pictures for any terminal, in ASCII: the growth curve, and the B-trees behind a cost."""

from collections.abc import Sequence

from idlint.model.measurement import Figures
from idlint.report.figures import count, row_count, size, tree_facts
from idlint.report.lines import WIDTH, Line, Span, grid
from idlint.report.visible import cut

_STYLES = ("yellow", "cyan", "magenta")
_LONGEST_BAR = 24
_LONGEST_NAME = 26


def growth_chart(series: Sequence[tuple[str, Figures]]) -> list[Line]:
    """Bulk page writes per row at each measured size, on one scale. Empty if there is no curve to draw."""
    curves = [
        (label, {point.rows: point.bulk_insert.page_writes_per_row or 0.0 for point in figures.growth})
        for label, figures in series[: len(_STYLES)]
    ]
    sizes = sorted({rows for _, curve in curves for rows in curve})
    top = max((value for _, curve in curves for value in curve.values()), default=0.0)
    if len(sizes) < 2 or not top:
        return []
    room = min(_LONGEST_BAR, (WIDTH - 10) // len(curves) - 10)
    cells = [[Span("rows"), *(Span(label, "bold") for label, _ in curves)]]
    for rows in sizes:
        bars = (
            Span(
                f"{count(curve[rows]):<6} {'#' * round(curve[rows] / top * room)}" if rows in curve else "",
                style,
            )
            for (_, curve), style in zip(curves, _STYLES, strict=False)
        )
        cells.append([Span(row_count(rows)), *bars])
    title = Span("  Page writes per row in a bulk insert, as the table grows", "dim")
    return [[title], *grid(cells, right=[0])]


def tree_table(figures: Figures) -> list[Line]:
    """Each B-tree's share of the size and of the writes, and its depth, fan-out and fill."""
    total = sum(tree.bytes for tree in figures.trees)
    if not total:
        return []
    headings = ("B-tree", "size", "writes", "depth", "fan-out", "fill", "overflow")
    cells = [[Span(text, "bold") for text in headings]]
    for tree in figures.trees:
        row = (
            cut(tree.label, _LONGEST_NAME),
            f"{size(tree.bytes)} {tree.bytes / total:4.0%}",
            *tree_facts(tree),
        )
        cells.append([Span(text) for text in row])
    return grid(cells, right=range(1, len(headings)))
