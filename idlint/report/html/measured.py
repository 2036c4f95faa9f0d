"""One table's measurements: the changes that count, the figures side by side, and the pictures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import htpy as h

from idlint.model.measurement import Change, Counter, Measurement, Workload
from idlint.report import figures
from idlint.report.html import pictures
from idlint.report.html.markup import chip, folded, prose, row, table
from idlint.report.html.pictures import ALTERNATIVES, NOW, Version
from idlint.report.visible import visible

_MOST_TILES = 4


class Column(NamedTuple):
    title: str
    #: The verdict; None for the price of a correctness fix, which no benchmark judges.
    verdict: str | None
    measurement: Measurement


def measured(columns: Sequence[Column], *, with_pictures: bool) -> Iterator[h.Node]:
    """The first column leads. Only figures from the same conditions share a table or a picture."""
    lead, runs = columns[0], dict[str, list[Column]]()
    for column in columns:
        runs.setdefault(figures.conditions(column.measurement), []).append(column)
    for conditions, alike in runs.items():
        yield h.h3["Measured", h.small[conditions.removeprefix("Measured ")]]
        if alike[0] is lead:
            yield _tiles(lead.measurement.changes)
        yield _figure_table(alike)
        if alike[0] is lead:
            yield h.p(".aside")[prose(" ".join(figures.explanations(lead.measurement)))]
            yield from _pictures(alike) if with_pictures else ()


def _tiles(changes: Sequence[Change]) -> h.Node:
    """The losses are never crowded out by the gains."""
    losses = [change for change in changes if not change.is_gain][: _MOST_TILES // 2]
    gains = [change for change in changes if change.is_gain][: _MOST_TILES - len(losses)]
    return h.ul(".tiles")[map(_tile, gains + losses)] if changes else None


def _tile(change: Change) -> h.Element:
    if change.workload and change.counter:
        amount = figures.compare_counts(change.current, change.proposed)
        what = f"{figures.COUNTERS[change.counter]}, {figures.WORKLOADS[change.workload]}"
    else:
        amount, what = figures.compare_counts(change.current, change.proposed, "smaller", "larger"), "size"
    what += ", with its children" if change.with_children else ""
    return h.li(class_="gain" if change.is_gain else "loss")[h.b[amount], what]


def _figure_table(columns: Sequence[Column]) -> h.Element:
    headings: Iterator[h.Node] = ([visible(c.title), " ", chip(c.verdict or "price")] for c in columns)
    rows = (
        row(
            line.label,
            [line.now, *(h.td(class_=cell.tone)[cell.text] for cell in line.cells)],
            "detail" if line.is_detail else None,
        )
        for line in figures.table_rows([column.measurement for column in columns])
    )
    return table(["per row", "now", *headings], rows)


def _pictures(columns: Sequence[Column]) -> Iterator[h.Node]:
    lead = columns[0].measurement
    versions = [Version("now", NOW, lead.current)]
    versions += (
        Version(c.title, hue, c.measurement.proposed) for c, hue in zip(columns, ALTERNATIVES, strict=False)
    )
    mixed = [Version(f"{columns[0].title}, old ids kept", ALTERNATIVES[0], lead.mixed)] if lead.mixed else []
    page = pictures.page_bytes(lead.engine, lead.method, lead.profile)
    yield pictures.page_maps([*versions[:2], *mixed, *versions[2:]])
    yield pictures.gallery(
        pictures.growth(versions, Counter.WRITES),
        pictures.growth(versions, Counter.READS),
        pictures.written(versions, (Workload.BULK_INSERT, Workload.SINGLE_INSERT), page),
        pictures.sizes(versions),
    )
    if trees := pictures.tree_table([version for version in versions if version.figures.bytes_per_row]):
        yield folded("Each B-tree", trees)
