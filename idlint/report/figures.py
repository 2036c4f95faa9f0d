"""Measurements in words: the cells of the before-and-after table, for every format that people read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import floor, log10

from idlint.model.finding import Report
from idlint.model.measurement import Change, Cost, Counter, Figures, Measurement, Method, Tree, Workload
from idlint.model.profile import Product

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
_ENGINES = {"sqlite": "SQLite", "mysql": "MySQL", "mariadb": "MariaDB", "postgres": "PostgreSQL"}
#: Counts vary this much between seeds.
_SAME_COUNT = 1.05
#: Two identical tables differ this much in time, even in the same run.
_SAME_TIME = 1.25


class Tone(StrEnum):
    GAIN = "gain"
    LOSS = "loss"
    #: No difference, or one too small to count towards the verdict.
    PLAIN = "plain"


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    now: str
    #: One for each measurement.
    cells: tuple[Cell, ...]
    #: A page count, which belongs under the workload above it.
    is_detail: bool = False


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


def conditions(measurement: Measurement) -> str:
    """On which engine, at how many rows, and under which profile."""
    profile, rows = measurement.profile, f"{row_count(measurement.rows)} rows"
    if measurement.rows < measurement.expected_rows:
        is_assumed = measurement.expected_rows == profile.rows and not profile.rows_declared
        how = "assumed" if is_assumed else "expected"
        rows += f" ({row_count(measurement.expected_rows)} {how}; see --full)"
    stand_in = " as a stand-in for InnoDB" if measurement.method is Method.STAND_IN else ""
    cache = size(profile.cache_kib * 1024).replace(".0 ", " ")
    return f"Measured at {rows}, {engine_name(measurement.engine)}{stand_in}, {cache} cache"


def assumptions(report: Report) -> str | None:
    """The profile that the figures rest on, and how to change it. None if nothing was measured."""
    profiles = (p.measurement.profile for f in report.findings for p in f.proposals if p.measurement)
    stated = dict.fromkeys(
        f"{profile.page_size / 1024:g} KiB pages, commits of {profile.commit_size:,} rows"
        + (f", journal {profile.journal_mode}" if profile.target.product is Product.SQLITE else "")
        for profile in profiles
    )
    if not stated:
        return None
    return f"Figures assume {' or '.join(stated)}; see --rows, --cache-size and `idlint init`."


def _factor(ratio: float) -> str:
    return f"{significant(ratio)}x"


def compare_counts(now: float, then: float, less: str = "fewer", more: str = "more") -> str:
    if max(now, then) <= min(now, then) * _SAME_COUNT or max(now, then) < 0.005:
        return "same"
    if min(now, then) == 0:
        return "none" if then == 0 else f"rises to {count(then)}"
    if max(now, then) < 2 * min(now, then):
        return f"{then / now - 1:+.0%}"
    return f"{_factor(now / then)} {less}" if then < now else f"{_factor(then / now)} {more}"


def compare_times(now: Cost, then: Cost) -> Cell:
    """From paired repeats. It reads "same" unless they agree, and has only the digits that they agree on."""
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


def _tone(measurement: Measurement, workload: str | None, counter: Counter | None) -> Tone:
    change = next((c for c in measurement.changes if (c.workload, c.counter) == (workload, counter)), None)
    return Tone.PLAIN if change is None else Tone.GAIN if change.is_gain else Tone.LOSS


def table_rows(measurements: Sequence[Measurement]) -> list[Row]:
    """Measurements of one table at one size, side by side. A page count is shown where it differs."""
    rows = []
    for workload, label in WORKLOADS.items():
        pairs = [(m.current.costs.get(workload), m.proposed.costs.get(workload)) for m in measurements]
        now = next((current for current, proposed in pairs if current and proposed), None)
        if now is None:
            continue
        times = tuple(compare_times(a, b) if a and b else Cell("") for a, b in pairs)
        rows.append(Row(label, duration(now.us_per_row) if now.us_per_row else "", times))
        rows += _counter_rows(measurements, workload, now)
    sizes = [(m.current.bytes_per_row, m.proposed.bytes_per_row) for m in measurements]
    if total := next((now * m.rows for (now, _), m in zip(sizes, measurements, strict=True) if now), None):
        cells = (
            Cell(compare_counts(a, b, "smaller", "larger"), _tone(m, None, None)) if a and b else Cell("")
            for (a, b), m in zip(sizes, measurements, strict=True)
        )
        rows.append(Row("size", size(total), tuple(cells)))
    return rows


def _counted(figures: Figures, workload: str, counter: Counter) -> float | None:
    cost = figures.costs.get(workload)
    return cost.count(counter) if cost else None


def _counter_rows(measurements: Sequence[Measurement], workload: str, now: Cost) -> Iterator[Row]:
    for counter, label in COUNTERS.items():
        cells = []
        for m in measurements:
            a, b = _counted(m.current, workload, counter), _counted(m.proposed, workload, counter)
            cells.append(
                Cell("")
                if a is None or b is None
                else Cell(compare_counts(a, b), _tone(m, workload, counter))
            )
        is_headline = (workload, counter) == (Workload.BULK_INSERT, Counter.WRITES)
        value = now.count(counter)
        if value is not None and (is_headline or any(cell.tone is not Tone.PLAIN for cell in cells)):
            yield Row(label, count(value), tuple(cells), is_detail=True)


def describe(change: Change) -> str:
    """`39x fewer page writes per bulk insert`."""
    if change.workload is None or change.counter is None:
        amount = compare_counts(change.current, change.proposed, "smaller", "larger")
        return f"{amount} size" if amount.endswith("%") else amount
    amount = compare_counts(change.current, change.proposed).replace("none", "no")
    return f"{WORKLOADS[change.workload]}: {amount} {COUNTERS[change.counter]}"


def headline(measurement: Measurement) -> str:
    return f"{main_gain(measurement)} at {row_count(measurement.rows)} rows"


def main_gain(measurement: Measurement) -> str:
    """The change that matters most, for a list with one line for each table."""
    gains = [change for change in measurement.changes if change.is_gain]
    main = next((c for c in gains if c.workload is Workload.PARENT_DELETE), None) or next(iter(gains), None)
    return describe(main) if main else "no gain"


def explanations(measurement: Measurement) -> Iterator[str]:
    """Sentences on where the cost lies, from what size on, who else shares in it, and what was assumed."""
    trees = [tree for tree in measurement.current.trees if tree.write_share]
    writes_less = _tone(measurement, Workload.BULK_INSERT, Counter.WRITES) is Tone.GAIN
    if writes_less and len(trees) > 1:
        worst = max(trees, key=lambda tree: tree.write_share or 0)
        yield f"{_subject(worst)} takes {worst.write_share:.0%} of the page writes now."
    for tree in measurement.current.trees:
        if tree.overflow_pages:
            yield f"{_subject(tree)} has {tree.overflow_pages:,} overflow pages now."
    if measurement.hurts_from_rows and writes_less:
        yield f"The cost shows from {row_count(measurement.hurts_from_rows)} rows on."
    mixed = _counted(measurement.mixed, Workload.BULK_INSERT, Counter.WRITES) if measurement.mixed else None
    if mixed is not None:
        yield f"With the old ids still in the table: {count(mixed)} page writes per row."
    for child in measurement.children:
        if effect := _child_effect(child.current, child.proposed):
            yield f"{child.table} copies the key ({effect}, at {row_count(child.rows)} rows)."
    if measurement.is_close_call:
        yield "The verdict is a close call at this size; --full settles it."
    if measurement.assumptions:
        yield f"Measured with {'; '.join(measurement.assumptions)}."


def _subject(tree: Tree) -> str:
    return f"The {tree.label}" if tree.is_implicit else tree.name


def _child_effect(now: Figures, then: Figures) -> str:
    writes = [_counted(figures, Workload.BULK_INSERT, Counter.WRITES) for figures in (now, then)]
    pairs: tuple[tuple[Workload | None, Counter | None, float | None, float | None], ...] = (
        (Workload.BULK_INSERT, Counter.WRITES, writes[0], writes[1]),
        (None, None, now.bytes_per_row, then.bytes_per_row),
    )
    changes = (Change(workload, counter, a, b) for workload, counter, a, b in pairs if a and b)
    return ", ".join(describe(c) for c in changes if compare_counts(c.current, c.proposed) != "same")
