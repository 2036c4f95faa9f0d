"""Pictures for any terminal, in ASCII: the growth curve, and the B-trees behind a cost."""

from collections.abc import Sequence

from idlint.model.measurement import Figures, Tree
from idlint.report.figures import count, row_count, size
from idlint.report.lines import WIDTH, Line, Span, grid
from idlint.report.visible import visible

_STYLES = ("yellow", "cyan", "magenta")
_LONGEST_BAR = 24
_LONGEST_NAME = 26


def growth_chart(series: Sequence[tuple[str, Figures]], indent: int = 2) -> list[Line]:
    """Bulk page writes per row at each measured size, on one scale. Empty if there is no curve to draw."""
    curves = [
        (label, {point.rows: point.bulk_insert.page_writes_per_row or 0.0 for point in figures.growth})
        for label, figures in series[: len(_STYLES)]
    ]
    sizes = sorted({rows for _, curve in curves for rows in curve})
    top = max((value for _, curve in curves for value in curve.values()), default=0.0)
    if len(sizes) < 2 or not top:
        return []
    room = min(_LONGEST_BAR, (WIDTH - indent - 8) // len(curves) - 10)
    cells = [[Span("rows"), *(Span(visible(label), "bold") for label, _ in curves)]]
    for rows in sizes:
        bars = (
            Span(
                f"{count(curve[rows]):<6} {'#' * round(curve[rows] / top * room)}" if rows in curve else "",
                style,
            )
            for (_, curve), style in zip(curves, _STYLES, strict=False)
        )
        cells.append([Span(row_count(rows).rjust(4)), *bars])
    title = Span(" " * indent + "Page writes per row in a bulk insert, as the table grows", "dim")
    return [[title], *grid(cells, indent)]


def tree_table(figures: Figures, indent: int = 2) -> list[Line]:
    """Each B-tree's share of the size and of the writes, and its build."""
    total = sum(tree.bytes for tree in figures.trees)
    if not total:
        return []
    headings = ("B-tree", "size", "writes", "depth", "fan-out", "fill", "overflow")
    rows = [
        (
            _name(tree),
            f"{size(tree.bytes)} {tree.bytes / total:4.0%}",
            _shown(tree.write_share, ".0%"),
            _shown(tree.depth, "d"),
            _shown(tree.fan_out, ".0f"),
            _shown(tree.fill, ".0%"),
            _shown(tree.overflow_pages, ",d"),
        )
        for tree in figures.trees
    ]
    first, *others = set_right([headings, *rows], range(1, len(headings)))
    return grid([[Span(text, "bold") for text in first], *([*map(Span, row)] for row in others)], indent)


def set_right(rows: Sequence[Sequence[str]], numbers: range) -> list[list[str]]:
    """The same cells, with those in the columns `numbers` padded so that their digits line up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [[text.rjust(widths[n]) if n in numbers else text for n, text in enumerate(row)] for row in rows]


def _name(tree: Tree) -> str:
    name = visible(tree.label)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
