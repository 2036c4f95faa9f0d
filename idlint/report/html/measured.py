"""One table's measurements: the changes that count, the figures side by side, and the pictures."""

from collections.abc import Iterator, Sequence

import htpy as h

from idlint.model.measurement import Change, Counter, Workload
from idlint.report.figures import HEADINGS, FigureColumn, FigureTable, amount, by_importance, caption
from idlint.report.html import pictures
from idlint.report.html.markup import chip, folded, prose, row, table
from idlint.report.html.pictures import ALTERNATIVES, NOW, Design
from idlint.report.visible import visible

_MOST_TILES = 4


def measured(tables: Sequence[FigureTable], *, with_pictures: bool) -> Iterator[h.Node]:
    """Every table of figures. The first, which holds the leading option, has tiles and pictures too."""
    for number, figures in enumerate(tables):
        yield h.h3["Measured", h.small[figures.conditions.removeprefix("Measured ")]]
        yield _tiles(by_importance(figures.columns[0].measurement)) if number == 0 else None
        yield [_figure_table(figures), h.p(".aside")[prose(" ".join(figures.notes))]]
        yield _pictures(figures.columns) if number == 0 and with_pictures else None


def _tiles(changes: Sequence[Change]) -> h.Node:
    """The first few changes in large type. Half of the room is kept for losses."""
    losses = [change for change in changes if not change.is_gain][: _MOST_TILES // 2]
    gains = [change for change in changes if change.is_gain][: _MOST_TILES - len(losses)]
    tiles = [
        h.li(class_="gain" if change.is_gain else "loss")[h.b[amount(change)], visible(caption(change))]
        for change in gains + losses
    ]
    return h.ul(".tiles")[tiles] if tiles else None


def _figure_table(figures: FigureTable) -> h.Element:
    titles: Iterator[h.Node] = ([visible(c.title), " ", chip(c.verdict)] for c in figures.columns)
    rows = (
        row(
            visible(line.label),
            [line.now, *(h.td(class_=cell.tone)[cell.text] for cell in line.cells)],
            "detail" if line.is_detail else None,
        )
        for line in figures.rows()
    )
    return table([*HEADINGS, *titles], rows)


def _pictures(columns: Sequence[FigureColumn]) -> Iterator[h.Node]:
    lead = columns[0].measurement
    designs = [Design("now", NOW, lead.current)]
    designs += (
        Design(c.title, hue, c.measurement.proposed) for c, hue in zip(columns, ALTERNATIVES, strict=False)
    )
    mixed = [Design(f"{columns[0].title}, old ids kept", ALTERNATIVES[0], lead.mixed)] if lead.mixed else []
    page = pictures.page_bytes(lead.engine, lead.method, lead.profile)
    yield pictures.page_maps([*designs[:2], *mixed, *designs[2:]])
    yield pictures.gallery(
        pictures.growth(designs, Counter.WRITES),
        pictures.growth(designs, Counter.READS),
        pictures.written(designs, (Workload.BULK_INSERT, Workload.SINGLE_INSERT), page),
        pictures.sizes(designs),
    )
    if trees := pictures.tree_table([design for design in designs if design.figures.bytes_per_row]):
        yield folded("Each B-tree", trees)
