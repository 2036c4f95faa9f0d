"""`compare`'s page: the two recommendations, then the figures and pictures behind them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import log

import htpy as h

from idlint.model.comparison import Comparison, Entry
from idlint.model.generators import Reveals
from idlint.model.measurement import Counter, Workload
from idlint.report import figures, strategies
from idlint.report.html import pictures
from idlint.report.html.markup import block, code, document, folded, prose, row, table
from idlint.report.html.pictures import ALTERNATIVES, FAINT, NOW, Design

#: A cell is at its darkest when it costs this many times its column's best.
_HOTTEST = 30
#: Added to both sides of that ratio, so that next to nothing does not look dear beside nothing.
_DAMPING = 0.1
_MULTIPLES = {"": 1, "k": 1e3, "M": 1e6}


def render_comparison(comparison: Comparison) -> str:
    colours = _colours(comparison)
    designs = [
        Design(entry.strategy.name, colours.get(entry.strategy.name, FAINT), entry.figures)
        for entry in comparison.entries
        if entry.figures
    ]
    page = pictures.page_bytes(comparison.engine, comparison.method, comparison.profile)
    summary, *by_workload = strategies.sheets(comparison)
    remarks = [h.p(".aside")[prose(remark)] for remark in strategies.remarks(comparison)]
    content = [
        h.h1[prose(strategies.title(comparison))],
        h.p(".lead")[prose(strategies.conditions(comparison))],
        h.div(".choices")[_choices(comparison, colours)],
        _card(_overview(comparison, summary, colours), remarks),
        _card(
            pictures.gallery(
                pictures.growth(designs, Counter.WRITES),
                pictures.growth(designs, Counter.READS),
                pictures.written(designs, [Workload.BULK_INSERT], page),
                pictures.sizes(designs),
            )
        ),
        _card(pictures.page_maps(sorted(designs, key=lambda design: design.colour == FAINT))),
        (_card(_heat_table(sheet, colours)) for sheet in by_workload),
        _card(h.h4["Each strategy's B-trees and DDL"], [_details(e) for e in comparison.entries if e.ddl]),
    ]
    return document(strategies.title(comparison), content)


def _card(first: h.Node, *rest: h.Node) -> h.Node:
    return h.section(".card")[first, rest] if first else None


def _colours(comparison: Comparison) -> dict[str, str]:
    """Only the recommended strategies, and the one that they are set against, stand out."""
    colours = dict(zip(strategies.recommended(comparison), ALTERNATIVES, strict=False))
    return {entry.strategy.name: NOW for entry in strategies.contrast(comparison)} | colours


def _choices(comparison: Comparison, colours: Mapping[str, str]) -> Iterator[h.Element]:
    for whose, choice in (("clients see", comparison.exposed), ("stay internal", comparison.internal)):
        heading = h.p(".aside")[f"For ids that {whose}"]
        if choice is None:
            yield h.section(".card.faint")[heading, h.p["None of the measured strategies suits them."]]
        else:
            strategy = choice.strategy
            yield h.section(class_=["card", colours[strategy.name]])[
                heading, h.h2[strategy.name], h.p[h.strong[strategy.description]], h.p[prose(choice.reason)]
            ]


def _overview(comparison: Comparison, summary: strategies.Sheet, colours: Mapping[str, str]) -> h.Node:
    ranked, ((first, *headings), *lines) = strategies.ranked(comparison), summary.rows
    dearest = max((entry.relative_cost or 1 for entry in ranked), default=1)
    rows = (
        row(
            code(name),
            [
                entry.strategy.description,
                h.td(class_={"gain": entry.reveals is Reveals.NOTHING})[reveals],
                size,
                h.td[h.span(".meter", style=f"--share: {(entry.relative_cost or 0) / dearest:.2f}")[cost]],
            ],
            colours.get(name, FAINT),
        )
        for entry, (name, reveals, size, cost) in zip(ranked, lines, strict=True)
    )
    return [
        h.h4["Every strategy, the cheapest first"],
        h.p(".aside")["Overall cost is in pages and bytes over all the workloads, against the cheapest."],
        table([first, "key", *headings], rows, "words"),
    ]


def _heat_table(sheet: strategies.Sheet, colours: Mapping[str, str]) -> h.Node:
    """A sheet that has a column for each workload, with its dearer cells shaded."""
    workloads = {short: workload for workload, (short, _) in strategies.HEADINGS.items()}
    (first, *shorts), *lines = sheet.rows
    headings = (
        h.span(title=strategies.HEADINGS[workloads[s]][1])[figures.WORKLOADS[workloads[s]]] for s in shorts
    )
    names, *columns = zip(*lines, strict=True)
    rows = (
        row(code(name), cells, colours.get(name))
        for name, *cells in zip(names, *map(_shaded, columns), strict=True)
    )
    return [
        h.h4[sheet.title],
        h.p(".aside")["The stronger the colour, the further from the best in its column."],
        table([first, *headings], rows, "numbers even"),
    ]


def _shaded(column: Sequence[str]) -> Iterator[h.Element]:
    """By the figures as they are printed, so that a colour never claims more than the digits do."""
    numbers = (re.fullmatch(r"([0-9.]+)([kM]?)", text.replace(",", "")) for text in column)
    values = [float(found[1]) * _MULTIPLES[found[2]] + _DAMPING if found else None for found in numbers]
    best = min(filter(None, values), default=1)
    for text, value in zip(column, values, strict=True):
        heat = min(1, log((value or best) / best, _HOTTEST))
        yield h.td(".heat", style=f"--heat: {heat:.2f}")[text]


def _details(entry: Entry) -> h.Element:
    trees = (
        pictures.tree_table([Design(entry.strategy.name, FAINT, entry.figures)]) if entry.figures else None
    )
    return folded(
        [h.strong[entry.strategy.name], f": {entry.strategy.description}"], [trees, block(entry.ddl)]
    )
