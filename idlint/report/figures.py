"""Measurements in words: the cells of the before-and-after table, for every format that people read."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from math import floor, log10
from typing import TYPE_CHECKING, NamedTuple

from idlint.model.finding import Report
from idlint.model.measurement import (
    Change,
    Child,
    Cost,
    Counter,
    Figures,
    Measurement,
    Method,
    Tree,
    Workload,
)
from idlint.model.profile import Product

if TYPE_CHECKING:
    from idlint.model.comparison import Comparison

WORKLOADS: dict[str, str] = {
    Workload.BULK_INSERT: "bulk insert",
    Workload.SINGLE_INSERT: "one-row commit",
    Workload.LOOKUP: "lookup",
    Workload.PARENT_DELETE: "parent delete",
    Workload.LATEST_ROWS: "latest 100 rows",
    Workload.SCAN: "aggregate scan",
    Workload.JOIN_PAGE: "paginated join",
    Workload.CHILDREN: "children of a parent",
    Workload.MIXED_CRUD: "mixed CRUD",
}
COUNTERS = {
    Counter.WRITES: "page writes",
    Counter.READS: "page reads",
    Counter.VISITS: "page visits",
    Counter.WAL_BYTES: "WAL bytes",
}
#: Of the first two columns of a table of figures.
HEADINGS = ("per row", "now")
#: What stands in place of a verdict over the figures of a correctness fix.
PRICE = "its price"
_ENGINES = {"sqlite": "SQLite", "mysql": "MySQL", "mariadb": "MariaDB", "postgres": "PostgreSQL"}
_BULK_WRITES = (Workload.BULK_INSERT, Counter.WRITES)
#: Counts vary this much between seeds.
_SAME_COUNT = 1.05
#: Two identical tables differ this much in time, even in the same run.
_SAME_TIME = 1.25


class Tone(StrEnum):
    GAIN = "gain"
    LOSS = "loss"
    #: No difference, or one too small to count towards the verdict.
    PLAIN = "plain"


class Cell(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN


class Row(NamedTuple):
    label: str
    now: str
    #: One for each measurement.
    cells: tuple[Cell, ...]
    #: A page count, which belongs under the workload above it.
    is_detail: bool = False


class FigureColumn(NamedTuple):
    title: str
    verdict: str
    measurement: Measurement


class FigureTable(NamedTuple):
    """Proposals for one table, measured under the same conditions."""

    conditions: str
    columns: list[FigureColumn]

    @property
    def notes(self) -> list[str]:
        return list(_explanations(self.columns[0].measurement))

    def rows(self) -> Iterator[Row]:
        """The named queries, then idlint's own workloads, then the size. Page counts show if they differ."""
        measurements = [column.measurement for column in self.columns]
        queries = dict.fromkeys(
            name for m in measurements for name in m.current.costs if name not in WORKLOADS
        )
        first = (Workload.SINGLE_INSERT,) if measurements[0].is_written_singly else ()
        for workload in dict.fromkeys((*queries, *first, *WORKLOADS)):
            pairs = [(m.current.costs.get(workload), m.proposed.costs.get(workload)) for m in measurements]
            if now := next((current for current, proposed in pairs if current and proposed), None):
                times = tuple(compare_times(a, b) if a and b else Cell("") for a, b in pairs)
                yield Row(label(workload), duration(now.us_per_row) if now.us_per_row else "", times)
                yield from _counter_rows(measurements, workload, now)
        if total := next(
            (m.current.bytes_per_row * m.rows for m in measurements if m.current.bytes_per_row), 0
        ):
            yield Row("size", size(total), tuple(_cell(m, None, None) for m in measurements))


def label(workload: str) -> str:
    """A workload that idlint does not make up itself is a query, and goes by its own name."""
    return WORKLOADS.get(workload, workload)


def significant(value: float, digits: int = 2) -> str:
    """Rounded, and written out with no exponent."""
    if value <= 0:
        return "0"
    places = digits - 1 - floor(log10(float(f"{value:.{digits}g}")))
    return f"{round(value, places):,.{max(0, places)}f}"


def count(value: float) -> str:
    return significant(value, 3 if value >= 1 else 2)


def row_count(rows: int) -> str:
    for unit, size in (("M", 10**6), ("k", 10**3)):
        if rows >= size and rows % (size // 10) == 0:
            return f"{rows / size:,g}{unit}"
    return f"{rows:,}"


def size(total: float) -> str:
    unit, scale = next((u, s) for u, s in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3), ("B", 0)) if total >= s)
    return f"{significant(total / (scale or 1))} {unit}"


def duration(microseconds: float) -> str:
    unit, scale = next((u, s) for u, s in (("s", 1e6), ("ms", 1e3), ("us", 0)) if microseconds >= s)
    return f"{significant(microseconds / (scale or 1))} {unit}"


def engine_name(engine: str) -> str:
    product, _, rest = engine.partition(" ")
    return f"{_ENGINES.get(product, product)} {rest}".strip()


def conditions(run: "Measurement | Comparison", related: str = "") -> str:
    """At how many rows, on which engine, and with what cache. `related` tells of other tables' rows."""
    profile, rows = run.profile, f"{row_count(run.rows)} rows"
    if run.rows < run.expected_rows:
        how = "assumed" if run.expected_rows == profile.rows and not profile.rows_declared else "expected"
        rows += f" ({row_count(run.expected_rows)} {how}; see --full)"
    stand_in = " as a stand-in for InnoDB" if run.method is Method.STAND_IN else ""
    cache = size(profile.cache_kib * 1024).replace(".0 ", " ")
    return f"Measured at {rows}{related}, {engine_name(run.engine)}{stand_in}, {cache} cache"


def assumptions(report: Report) -> str:
    """The profile that the figures rest on, and how to change it. Empty if nothing was measured."""
    profiles = (p.measurement.profile for f in report.findings for p in f.proposals if p.measurement)
    stated = dict.fromkeys(
        f"{profile.page_size / 1024:g} KiB pages, commits of {profile.commit_size:,} rows"
        + (f", journal {profile.journal_mode}" if profile.target.product is Product.SQLITE else "")
        for profile in profiles
    )
    return (
        f"Figures assume {' or '.join(stated)}; see --rows, --cache-size and `idlint init`." if stated else ""
    )


def amount(change: Change) -> str:
    """`39x fewer`, `+25%` or `same`. A size is `smaller` or `larger`."""
    now, then = change.current, change.proposed
    less, more = ("fewer", "more") if change.counter else ("smaller", "larger")
    if max(now, then) <= min(now, then) * _SAME_COUNT or max(now, then) < 0.005:
        return "same"
    if min(now, then) == 0:
        return "none" if then == 0 else f"rises to {count(then)}"
    if max(now, then) < 2 * min(now, then):
        return f"{then / now - 1:+.0%}"
    return f"{significant(now / then)}x {less}" if then < now else f"{significant(then / now)}x {more}"


def compare_times(now: Cost, then: Cost) -> Cell:
    """The ratio of paired repeats, to the digits that they agree on; "same" if they differ in direction."""
    ratios = sorted(a / b for a, b in zip(now.times, then.times, strict=False) if a > 0 and b > 0)
    if len(ratios) < 3:
        return Cell("")
    if len(ratios) >= 5:
        ratios = ratios[1:-1]
    middle = ratios[len(ratios) // 2]
    if ratios[0] <= 1 <= ratios[-1] or 1 / _SAME_TIME < middle < _SAME_TIME:
        return Cell("same")
    factor = max(middle, 1 / middle)
    digits = 1 if factor >= 2 and ratios[-1] / ratios[0] > _SAME_TIME else 2
    text = f"{significant(factor, digits)}x"
    return Cell(f"{text} faster", Tone.GAIN) if middle > 1 else Cell(f"{text} slower", Tone.LOSS)


def _figure(figures: Figures, workload: str | None, counter: Counter | None) -> float | None:
    """A workload's count, or with no workload the size."""
    if workload is None or counter is None:
        return figures.bytes_per_row or None
    return figures.costs.get(workload, Cost()).count(counter)


def _change(run: Measurement | Child, workload: str | None, counter: Counter | None) -> Change | None:
    now, then = _figure(run.current, workload, counter), _figure(run.proposed, workload, counter)
    return None if now is None or then is None else Change(workload, counter, now, then)


def _cell(measurement: Measurement, workload: str | None, counter: Counter | None) -> Cell:
    if (change := _change(measurement, workload, counter)) is None:
        return Cell("")
    judged = next((c for c in measurement.changes if (c.workload, c.counter) == (workload, counter)), None)
    return Cell(amount(change), Tone.PLAIN if judged is None else Tone.GAIN if judged.is_gain else Tone.LOSS)


def _counter_rows(measurements: Sequence[Measurement], workload: str, now: Cost) -> Iterator[Row]:
    for counter, name in COUNTERS.items():
        cells, value = tuple(_cell(m, workload, counter) for m in measurements), now.count(counter)
        is_wanted = (workload, counter) == _BULK_WRITES or any(cell.tone is not Tone.PLAIN for cell in cells)
        if value is not None and is_wanted:
            yield Row(name, count(value), cells, is_detail=True)


def caption(change: Change) -> str:
    """What changed, to put under its amount: `page writes, bulk insert`."""
    what = (
        f"{COUNTERS[change.counter]}, {label(change.workload)}"
        if change.workload and change.counter
        else "size"
    )
    return what + ", with its children" * change.with_children


def describe(change: Change) -> str:
    """`bulk insert: 39x fewer page writes`."""
    said, shared = amount(change), " (with its children)" * change.with_children
    if change.workload is None or change.counter is None:
        return (f"{said} size" if said.endswith("%") else said) + shared
    return f"{label(change.workload)}: {said.replace('none', 'no')} {COUNTERS[change.counter]}{shared}"


def headline(measurement: Measurement) -> str:
    return f"{main_gain(measurement)} at {row_count(measurement.rows)} rows"


def by_importance(measurement: Measurement) -> list[Change]:
    """The changes: the application's queries, a parent's delete, and then the way that rows are written."""
    ranks: dict[str | None, int] = dict.fromkeys((None, *WORKLOADS), 3)
    ranks[Workload.PARENT_DELETE] = 1
    if measurement.is_written_singly:
        ranks |= {Workload.SINGLE_INSERT: 2, Workload.BULK_INSERT: 4}
    return sorted(measurement.changes, key=lambda change: ranks.get(change.workload, 0))


def main_gain(measurement: Measurement) -> str:
    """The gain that matters most. One in bulk inserts is none to an application that makes no such insert."""
    gain = next((change for change in by_importance(measurement) if change.is_gain), None)
    if gain and measurement.is_written_singly and gain.workload == Workload.BULK_INSERT:
        return f"{label(Workload.SINGLE_INSERT)}: no gain"
    return describe(gain) if gain else "no gain"


def _explanations(measurement: Measurement) -> Iterator[str]:
    """Sentences on where the cost lies, from what size on, who else shares in it, and what was assumed."""
    if measurement.is_written_singly and any(c.workload == Workload.BULK_INSERT for c in measurement.changes):
        yield "The inserts that were found are of one row each, so the bulk figures may not apply."
    trees = [tree for tree in measurement.current.trees if tree.write_share]
    writes_less = _cell(measurement, *_BULK_WRITES).tone is Tone.GAIN
    if writes_less and len(trees) > 1:
        worst = max(trees, key=lambda tree: tree.write_share or 0)
        yield f"{_subject(worst)} takes {worst.write_share:.0%} of the page writes now."
    for tree in measurement.current.trees:
        if tree.overflow_pages:
            yield f"{_subject(tree)} has {tree.overflow_pages:,} overflow pages now."
    if measurement.hurts_from_rows and writes_less:
        yield f"The cost shows from {row_count(measurement.hurts_from_rows)} rows on."
    mixed = _figure(measurement.mixed, *_BULK_WRITES) if measurement.mixed else None
    if mixed is not None:
        yield f"With the old ids still in the table: {count(mixed)} page writes per row."
    for child in measurement.children:
        changes = (_change(child, *_BULK_WRITES), _change(child, None, None))
        if effect := ", ".join(describe(c) for c in changes if c and amount(c) != "same"):
            yield f"{child.table} copies the key ({effect}, at {row_count(child.rows)} rows)."
    if measurement.is_close_call:
        yield "The verdict is a close call at this size; --full settles it."
    if measurement.assumptions:
        yield f"Measured with {'; '.join(measurement.assumptions)}."
    if below := measurement.below_limit:
        effect = "; ".join(map(describe, _first_of_each(below.changes))) or "no difference"
        supposed = f"{below.bytes:,} bytes in {below.column}, at {row_count(below.rows)} rows"
        yield f"Below the overflow limit ({supposed}): {effect}."


def _first_of_each(changes: Sequence[Change]) -> list[Change]:
    """One change for each workload, and the size."""
    firsts: dict[str | None, Change] = {}
    for change in changes:
        firsts.setdefault(change.workload, change)
    return list(firsts.values())


def _subject(tree: Tree) -> str:
    return f"The {tree.label}" if tree.is_implicit else tree.name


def tree_facts(tree: Tree) -> list[str]:
    """Its share of the writes, depth, fan-out, fill and overflow pages; `-` for what the engine omits."""
    facts = (tree.write_share, tree.depth, tree.fan_out, tree.fill, tree.overflow_pages)
    forms = (".0%", "d", ".0f", ".0%", ",d")
    return ["-" if value is None else format(value, form) for value, form in zip(facts, forms, strict=True)]
