"""`compare`'s page: the two recommendations, then the figures and pictures behind them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import log

import htpy as h

from idlint.model.comparison import Comparison, Entry
from idlint.model.generators import Reveals
from idlint.model.measurement import Counter, Workload
from idlint.report import comparison as words
from idlint.report import figures
from idlint.report.html import pictures
from idlint.report.html.markup import block, code, document, folded, prose, row, table
from idlint.report.html.pictures import ALTERNATIVES, FAINT, NOW, Version

#: A cell is at its darkest when it costs this many times its column's best.
_HOTTEST = 30
#: Added to both sides of that ratio, so that next to nothing does not look dear beside nothing.
_DAMPING = 0.1
_MULTIPLES = {"": 1, "k": 1e3, "M": 1e6}


def render_comparison(comparison: Comparison) -> str:
    colours = _colours(comparison)
    versions = [
        Version(entry.strategy.name, colours.get(entry.strategy.name, FAINT), entry.figures)
        for entry in comparison.entries
        if entry.figures
    ]
    page = pictures.page_bytes(comparison.engine, comparison.method, comparison.profile)
    content = [
        h.h1[prose(words.title(comparison))],
        h.p(".lead")[prose(words.conditions(comparison))],
        h.div(".choices")[_choices(comparison, colours)],
        _card(_overview(comparison, colours), [h.p(".aside")[prose(r)] for r in words.remarks(comparison)]),
        _card(
            pictures.gallery(
                pictures.growth(versions, Counter.WRITES),
                pictures.growth(versions, Counter.READS),
                pictures.written(versions, [Workload.BULK_INSERT], page),
                pictures.sizes(versions),
            )
        ),
        _card(pictures.page_maps(sorted(versions, key=lambda version: version.colour == FAINT))),
        (_card(_heat_table(sheet, colours)) for sheet in words.sheets(comparison)),
        _card(h.h4["Each strategy's B-trees and DDL"], [_details(e) for e in comparison.entries if e.ddl]),
    ]
    return document(words.title(comparison), content, None)


def _card(first: h.Node, *rest: h.Node) -> h.Node:
    return h.section(".card")[first, rest] if first else None


def _colours(comparison: Comparison) -> dict[str, str]:
    """Only the recommended strategies, and the one that they are set against, stand out."""
    chosen = [choice.strategy.name for choice in (comparison.internal, comparison.exposed) if choice]
    colours = dict(zip(dict.fromkeys(chosen), ALTERNATIVES, strict=False))
    return {entry.strategy.name: NOW for entry in words.contrast(comparison)} | colours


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


def _overview(comparison: Comparison, colours: Mapping[str, str]) -> h.Node:
    measured = [(e, e.figures, e.relative_cost) for e in comparison.entries if e.figures and e.relative_cost]
    dearest = max((cost for *_, cost in measured), default=1)
    rows = (
        row(
            code(entry.strategy.name),
            [
                entry.strategy.description,
                h.td(class_={"gain": entry.reveals is Reveals.NOTHING})[entry.reveals or "unknown"],
                figures.size(found.bytes_per_row * comparison.rows) if found.bytes_per_row else "",
                h.td[h.span(".meter", style=f"--share: {cost / dearest:.2f}")[f"{cost:.1f}x"]],
            ],
            colours.get(entry.strategy.name, FAINT),
        )
        for entry, found, cost in sorted(measured, key=lambda item: item[2])
    )
    return [
        h.h4["Every strategy, the cheapest first"],
        h.p(".aside")["Overall cost is in pages and bytes over all the workloads, against the cheapest."],
        table(["strategy", "key", "id gives away", "size", "overall cost"], rows, "words"),
    ]


def _heat_table(sheet: words.Sheet, colours: Mapping[str, str]) -> h.Node:
    """A sheet with a column for each workload; None for any other."""
    workloads = {short: workload for workload, (short, _) in words.HEADINGS.items()}
    (first, *shorts), *lines = sheet.rows
    if not shorts or not workloads.keys() >= {*shorts}:
        return None
    headings = (
        h.span(title=words.HEADINGS[workloads[s]][1])[figures.WORKLOADS[workloads[s]]] for s in shorts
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
        pictures.tree_table([Version(entry.strategy.name, FAINT, entry.figures)]) if entry.figures else None
    )
    return folded(
        [h.strong[entry.strategy.name], f": {entry.strategy.description}"], [trees, block(entry.ddl)]
    )
