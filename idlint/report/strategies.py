"""What `compare` says of the key strategies. Each format only adds markup."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from idlint.model.comparison import Comparison, Entry
from idlint.model.measurement import Cost, Workload
from idlint.report import figures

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


class Sheet(NamedTuple):
    """A table of plain text, with a row for each strategy. The first row holds the headings."""

    title: str
    rows: list[list[str]]


def sheets(comparison: Comparison) -> list[Sheet]:
    """The summary, the pages, and the times if the engine gave any. All list the cheapest strategy first."""
    summary = [["strategy", "id gives away", "size", "overall cost"]]
    for entry in ranked(comparison):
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
    children = "".join(f", {figures.row_count(count)} in {name}" for name, count in comparison.children)
    assumed = f" Also: {'; '.join(comparison.assumptions)}." if comparison.assumptions else ""
    return f"{figures.conditions(comparison, children)}.{assumed}"


def title(comparison: Comparison) -> str:
    return f"Key strategies for {comparison.table}, in {comparison.schema or 'the built-in example'}"


def choices(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """For each kind of id, a label and the advice."""
    for label, choice in (("exposed ids", comparison.exposed), ("internal ids", comparison.internal)):
        if choice:
            yield label, f"{choice.strategy.name} ({choice.strategy.description}). {choice.reason}"
        else:
            yield label, "none of the measured strategies suits them."


def recommended(comparison: Comparison) -> list[str]:
    """The names of the strategies that are recommended, for internal ids and then for exposed ones."""
    return list(dict.fromkeys(c.strategy.name for c in (comparison.internal, comparison.exposed) if c))


def contrast(comparison: Comparison) -> list[Entry]:
    """The table as it is, or else the plainest random key, and then the recommended strategies."""
    measured = {entry.strategy.name: entry for entry in comparison.entries if entry.figures}
    first = next(name for name in ("current", "uuid4", *measured) if name in measured)
    return [measured[name] for name in dict.fromkeys([first, *recommended(comparison)])]


def ranked(comparison: Comparison) -> list[Entry]:
    """The measured entries, cheapest first. Of those whose costs are printed alike, the simplest is first."""
    measured = (entry for entry in comparison.entries if entry.figures)
    return sorted(measured, key=lambda entry: round(entry.relative_cost or 0, 1))


def workloads(comparison: Comparison) -> list[Workload]:
    return [w for w in HEADINGS if any(e.figures and w in e.figures.costs for e in comparison.entries)]


def _by_workload(comparison: Comparison, cell: Callable[[Cost], str]) -> list[list[str]]:
    measured = workloads(comparison)
    rows = [["strategy", *(HEADINGS[workload][0] for workload in measured)]]
    for entry in ranked(comparison):
        if entry.figures:
            costs = (entry.figures.costs.get(workload) for workload in measured)
            rows.append([entry.strategy.name, *(cell(cost) if cost else "-" for cost in costs)])
    return rows


def _pages(cost: Cost) -> str:
    return _short((cost.page_reads_per_row or 0) + (cost.page_writes_per_row or 0))


def _time(cost: Cost) -> str:
    """The median time, with one digit unless the repeats agree on a second."""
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


def remarks(comparison: Comparison) -> Iterator[str]:
    if any(entry.strategy.masked for entry in comparison.entries):
        yield "A masked key is stored as plain UUIDv7. The application's time for masking is not measured."
    for entry in comparison.entries:
        if entry.figures and entry.strategy.public_id == "unindexed":
            yield f"{entry.strategy.name} is a control: it is found by its counter, and never recommended."
        if entry.reason:
            yield f"{entry.strategy.name} is unmeasured: {entry.reason}."
