"""Pictures that compare designs of one table. Each is None if the engine did not count what it shows."""

from collections import Counter as Tally
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import htpy as h

from idlint.model.measurement import Cost, Counter, Figures, Method, Tree, Workload
from idlint.model.profile import Profile
from idlint.report.figures import COUNTERS, WORKLOADS, count, size, tree_facts
from idlint.report.html import charts, page_map
from idlint.report.html.markup import code, row, table
from idlint.report.visible import visible

#: The style sheet's colours: for what is there now, for its alternatives, and for those in the background.
NOW, ALTERNATIVES, FAINT = "now", ("first", "second", "third"), "faint"
_TREE_COLOURS = 8


class Design(NamedTuple):
    """The table as it is or as proposed, with the name and the colour that it has in every picture."""

    label: str
    colour: str
    figures: Figures


def gallery(*pictures: h.Node) -> h.Node:
    shown = [picture for picture in pictures if picture]
    return h.div(".gallery")[shown] if shown else None


def growth_curves(designs: Iterable[Design], counter: Counter) -> list[charts.Curve]:
    """A curve for each design that was measured at several sizes. Faint ones come first, to lie below."""
    found = []
    for label, colour, figures in sorted(designs, key=lambda design: design.colour != FAINT):
        points = ((point.rows, point.bulk_insert.count(counter)) for point in figures.growth)
        values = {rows: value for rows, value in points if value is not None}
        if len(values) > 1:
            found.append(charts.Curve(label, colour, values))
    return found if any(any(curve.values.values()) for curve in found) else []


def growth(designs: Sequence[Design], counter: Counter) -> h.Node:
    if not (curves := growth_curves(designs, counter)):
        return None
    names = [(curve.label, curve.colour) for curve in curves if curve.colour != FAINT]
    others = [("the others", FAINT)] if len(names) < len(curves) else []
    return _figure(
        f"{COUNTERS[counter].capitalize()} as the table grows",
        "Per row of a bulk insert, by table size. Each dot is measured.",
        charts.curves(curves, f"{COUNTERS[counter]} per row"),
        names + others,
    )


def page_bytes(engine: str, method: Method, profile: Profile) -> int | None:
    """The bytes in a counted page. None for a server or its stand-in, whose pages have another size."""
    return profile.page_size if engine.startswith("sqlite") and method is not Method.STAND_IN else None


def written(designs: Sequence[Design], workloads: Sequence[Workload], page: int | None) -> h.Node:
    """Bars of what each row writes: bytes of pages, else bytes of the log, else a count of pages."""
    costs = [cost for d in designs for w in workloads if (cost := d.figures.costs.get(w))]
    if page:
        counter, title, note = Counter.WRITES, "Bytes written", f"Page writes times {page / 1024:g} KiB."
    elif any(cost.wal_bytes_per_row for cost in costs):
        counter, title, note = Counter.WAL_BYTES, "Bytes written", "To the write-ahead log."
    else:
        counter, title, note = Counter.WRITES, "Pages written", "As the engine counts them."
    spell = count if title == "Pages written" else size
    drawn = {}
    for workload in workloads:
        amounts = ((d, d.figures.costs.get(workload, Cost()).count(counter)) for d in designs)
        bars = [
            charts.Bar(d.label, [charts.Segment(d.label, d.colour, amount * (page or 1))])
            for d, amount in amounts
            if amount is not None
        ]
        if any(bar.total for bar in bars):
            drawn[WORKLOADS[workload]] = charts.bars(bars, spell, f"{title}, {WORKLOADS[workload]}")
    if len(drawn) == 1:
        [(name, chart)] = drawn.items()
        return _figure(f"{title} per row of a {name}", note, chart)
    parts: list[h.Node] = [[h.h5[name], chart] for name, chart in drawn.items()]
    return _figure(f"{title} per row", note, parts) if parts else None


def sizes(designs: Sequence[Design]) -> h.Node:
    weighed = [(d, list(_named(d.figures.trees))) for d in designs if d.figures.bytes_per_row]
    totals: Tally[str] = Tally()
    for name, tree in (pair for _, trees in weighed for pair in trees):
        totals[name] += tree.bytes
    if not totals.total():
        return None
    largest = {name for name, _ in totals.most_common(_TREE_COLOURS)}
    colours = {name: f"tree-{n}" for n, name in enumerate(name for name in totals if name in largest)}
    bars = [
        charts.Bar(d.label, [charts.Segment(name, colours.get(name, FAINT), t.bytes) for name, t in trees])
        for d, trees in weighed
        if trees
    ]
    others = [("the others", FAINT)] if len(colours) < len(totals) else []
    return _figure(
        "Size by B-tree",
        "Each table's rows, and each index, at the end of the run.",
        charts.bars(bars, size, "Size"),
        [*colours.items(), *others],
    )


def page_maps(designs: Sequence[Design]) -> h.Node:
    mapped = [(design, found) for design in designs if (found := design.figures.page_map)]
    if not mapped:
        return None
    scale = page_map.pages_per_square(found for _, found in mapped)
    maps = (
        h.div(class_=design.colour)[
            h.p[
                h.strong(title=visible(design.label))[visible(design.label)],
                h.span[h.b[f"{len(found.written):,}"], f" of {found.pages:,} pages"],
            ],
            page_map.draw(found, scale),
        ]
        for design, found in mapped
    )
    unit = "one page" if scale == 1 else f"{scale:,} pages, and is stronger the more of them were written"
    return _figure(
        "The pages that one bulk commit writes",
        f"The database file from its first page to its last, with any related tables. A square is {unit}.",
        h.div(".maps")[maps],
    )


def tree_table(designs: Sequence[Design]) -> h.Node:
    rows = []
    for design in designs:
        if len(designs) > 1 and design.figures.trees:
            rows.append(h.tr(".part")[h.th(colspan=7, scope="rowgroup")[visible(design.label)]])
        rows += [
            row(code(name), [size(tree.bytes), *tree_facts(tree)])
            for name, tree in _named(design.figures.trees)
        ]
    headings = ("B-tree", "size", "share of writes", "depth", "fan-out", "fill", "overflow pages")
    return table(headings, rows) if rows else None


def _named(trees: Sequence[Tree]) -> Iterator[tuple[str, Tree]]:
    """Each tree with a name to show. An automatic index is named for its table and columns."""
    owner = ""
    for tree in trees:
        owner = tree.name if tree.holds_rows else owner
        yield f"{owner} ({', '.join(tree.columns)}) index" if tree.is_implicit else tree.name, tree


def _figure(title: str, note: str, content: h.Node, legend: Iterable[tuple[str, str]] = ()) -> h.Element:
    """It has a caption, a legend and a body even if one is empty, so that figures side by side line up."""
    return h.figure[
        h.figcaption[h.h4[title], h.p[note]],
        h.ul(".legend")[(h.li(class_=colour)[visible(label)] for label, colour in legend)],
        h.div[content],
    ]
