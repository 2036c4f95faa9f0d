"""Which differences count, and what they add up to. Only counters and sizes do: times do not repeat."""

from collections.abc import Iterable

from idlint.model.measurement import Change, Counter, Figures, Verdict, Workload

#: A change counts from this ratio on and, if it is in pages, from this many pages a row.
LEAST_RATIO = 1.25
LEAST_PAGES = 0.1
#: A query that a change is not meant for may visit fewer more pages than this, as in a deeper index.
LEAST_GUARD_PAGES = 10

#: A workload or query, and one of its counters. With neither, it is the size.
Criterion = tuple[str | None, Counter | None]

SIZE: Criterion = (None, None)
_INSERTS = (Counter.WRITES, Counter.READS, Counter.WAL_BYTES)
_COUNTERS: dict[str, tuple[Counter, ...]] = {
    Workload.BULK_INSERT: _INSERTS,
    Workload.SINGLE_INSERT: _INSERTS,
    Workload.LOOKUP: (Counter.READS,),
}


def judged_on(names: Iterable[str]) -> list[Criterion]:
    """The counters that decide for these workloads and queries, and the size."""
    # Whatever may scan is judged on visits: a scan of a cached table reads nothing, and is slow all the same.
    return [*((name, counter) for name in names for counter in _COUNTERS.get(name, (Counter.VISITS,))), SIZE]


def figure(figures: Figures, criterion: Criterion) -> float | None:
    workload, counter = criterion
    if workload is None or counter is None:
        return figures.bytes_per_row
    cost = figures.costs.get(workload)
    return cost.count(counter) if cost else None


def differences(current: Figures, proposed: Figures, judged: Iterable[Criterion]) -> list[Change]:
    """Every criterion that both sides have a figure for, however small the difference."""
    pairs = ((criterion, figure(current, criterion), figure(proposed, criterion)) for criterion in judged)
    return [
        Change(*criterion, old, new) for criterion, old, new in pairs if old is not None and new is not None
    ]


def counts(change: Change, margin: float = 1.0) -> bool:
    """Whether the difference is large enough. A margin above 1 asks for more, and one below 1 for less."""
    low, high = sorted((change.current, change.proposed))
    in_pages = change.counter not in (None, Counter.WAL_BYTES)
    return (
        high > low
        and high >= low * LEAST_RATIO * margin
        and (not in_pages or high - low >= LEAST_PAGES * margin)
    )


def verdict(changes: Iterable[Change]) -> Verdict:
    directions = {change.is_gain for change in changes}
    if True not in directions:
        return Verdict.REFUTED
    return Verdict.TRADE_OFF if False in directions else Verdict.CONFIRMED


def hurts_from(current: Figures, proposed: Figures) -> int | None:
    """The least size on the growth curve from which the current table's bulk insert is always worse."""
    start = None
    for old, new in zip(current.growth, proposed.growth, strict=False):
        pairs = (
            Change(Workload.BULK_INSERT, counter, before, after)
            for counter in (Counter.WRITES, Counter.READS)
            if (before := old.bulk_insert.count(counter)) is not None
            and (after := new.bulk_insert.count(counter)) is not None
        )
        start = (start or old.rows) if any(pair.is_gain and counts(pair) for pair in pairs) else None
    return start
