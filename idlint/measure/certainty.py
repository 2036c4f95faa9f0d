"""Whether a run at fewer rows than expected can speak for the table's full size.

A verdict answers two questions: is there a gain, and is there a loss? Each answer must survive the drift that
its counters can still undergo as the table grows. This only decides whether to measure further: no figure is
ever extrapolated. `python -m benchmarks accuracy` tests the drifts.
"""

from collections.abc import Sequence
from math import log10

from idlint.measure.verdict import LEAST_RATIO, counts
from idlint.model.edits import AddIndex, DropIndex, Edit, NotNull, TimeOrderKey
from idlint.model.measurement import Change, Counter, Figures, Measurement, Workload
from idlint.model.profile import Product

#: How far a ratio can move while the table grows tenfold.
_SIZE_DRIFT = 1.01
_STRUCTURE_DRIFT = 1.03
_STEADY_DRIFT = 1.05
#: A ratio shrinks this much if it is large only because one version is still partly cached.
_LOOKUP_DRIFT = 1.5
_UNSTEADY_DRIFT = 1.9

#: A table that is smaller than this many caches reads fewer pages than a large one will.
_NEAR_CACHE = 2
#: How large a quick run lets a table grow to settle a verdict: any, and one that is costly to get wrong.
_CHEAP_BYTES = 80 * 10**6
_DEAR_BYTES = 500 * 10**6


def is_certain(found: Measurement, differences: Sequence[Change]) -> bool:
    """Whether the verdict would be the same at the table's expected size."""
    if _defers_writes(found) and _is_cached(found, found.current) and any(c.counter for c in differences):
        return False
    gain, loss = (_answer(found, differences, gain=gain) for gain in (True, False))
    # With no gain the advice is refuted, whatever the losses.
    return gain is False or (gain is True and loss is not None)


def can_stand(found: Measurement, differences: Sequence[Change]) -> bool:
    """Whether an uncertain verdict may be shown as a close call: not if the cache may hide every gain."""
    if not _is_cached(found, found.current) or not any(change.counter for change in differences):
        return True
    is_held_whole = _bytes(found.current, found.rows) <= found.profile.cache_kib * 1024
    return any(change.is_gain for change in found.changes) and not (_defers_writes(found) and is_held_whole)


def has_certain_gain(found: Measurement, differences: Sequence[Change]) -> bool:
    """Whether a larger table could at most add a loss, or take one away."""
    if _defers_writes(found) and _is_cached(found, found.current):
        # Of a table that a server's cache holds, only the visits to its pages are as they will be.
        differences = [change for change in differences if change.counter is Counter.VISITS]
    return _answer(found, differences, gain=True) is True


def is_worth_settling(
    found: Measurement, differences: Sequence[Change], edits: Sequence[Edit], rows: int
) -> bool:
    """Whether a quick run goes on to so many rows, for a verdict that is not certain."""
    size = _bytes(found.current, rows)
    if _defers_writes(found):
        # A server takes many times as long, so it is asked again only where it has told nothing.
        return size <= _CHEAP_BYTES and not can_stand(found, differences)
    rebuilds = not all(isinstance(edit, AddIndex | DropIndex | NotNull | TimeOrderKey) for edit in edits)
    orders_key = any(isinstance(edit, TimeOrderKey) for edit in edits)
    if rebuilds or (orders_key and not any(change.is_gain for change in found.changes)):
        return size <= _DEAR_BYTES
    return size <= _CHEAP_BYTES and not has_certain_gain(found, differences)


def _answer(found: Measurement, differences: Sequence[Change], *, gain: bool) -> bool | None:
    """Whether the full size has a change in this direction; None if this size cannot tell."""
    decades = min(log10(found.expected_rows / found.rows), 2 if found.rows < 100_000 else 1)
    leaning = [change for change in differences if change.is_gain == gain]
    if any(counts(change, _drift(found, change) ** decades) for change in leaning):
        return True
    if any(
        _may_come_to_count(change, min(_drift(found, change), _STEADY_DRIFT) ** decades) for change in leaning
    ):
        return None
    dearer, cheaper = (found.current, found.proposed) if gain else (found.proposed, found.current)
    hidden = _is_cached(found, dearer) or (gain and _hides_an_index(found, dearer))
    return None if hidden and _may_read_more(dearer, cheaper, differences, gain) else False


def _defers_writes(found: Measurement) -> bool:
    """A server writes a page when it leaves the cache, not at each commit, so a cached tree shows none."""
    return found.profile.target.product is not Product.SQLITE


def _hides_an_index(found: Measurement, figures: Figures) -> bool:
    """A server's small index can stay cached beside a table that has long outgrown the cache."""
    sizes = (tree.bytes / found.rows for tree in figures.trees)
    return _defers_writes(found) and any(_will_leave_cache(found, size) for size in sizes)


def _may_read_more(one: Figures, other: Figures, differences: Sequence[Change], gain: bool) -> bool:
    """Whether leaving the cache could cost `one` more reads than `other`."""
    judged = {change.workload for change in differences if change.counter is Counter.READS}
    if Workload.LOOKUP not in judged:
        # The two differ only in an index, which can only add to the cost of an insert.
        return bool(judged) and len(one.trees) >= len(other.trees)
    # A run in the cache never refutes advice, but it can rule out a loss for a table that is no larger.
    return gain or len(one.trees) > len(other.trees) or _bytes(one, 1) > 1.1 * _bytes(other, 1)


def _drift(found: Measurement, change: Change) -> float:
    if change.counter is None:
        return _SIZE_DRIFT
    if change.workload is Workload.LOOKUP:
        return _LOOKUP_DRIFT
    if change.counter is Counter.READS or change.workload is Workload.BULK_INSERT:
        return _STEADY_DRIFT if _is_steady(found.current) and _is_steady(found.proposed) else _UNSTEADY_DRIFT
    return _STRUCTURE_DRIFT


def _may_come_to_count(change: Change, drift: float) -> bool:
    """Whether it may count in a larger table. A few reads on one side alone can grow to many."""
    low, high = sorted((change.current, change.proposed))
    budding = change.counter is Counter.READS and high >= 0.015 and high >= 2 * LEAST_RATIO * low
    return budding or counts(change, 1 / drift)


def _is_steady(figures: Figures) -> bool:
    """Inserts already read most of the pages that they write, so the cache has little left to lose."""
    cost = figures.costs[Workload.BULK_INSERT]
    return (cost.page_reads_per_row or 0) >= 0.85 * (cost.page_writes_per_row or 0)


def _is_cached(found: Measurement, figures: Figures) -> bool:
    return _will_leave_cache(found, _bytes(figures, 1))


def _will_leave_cache(found: Measurement, bytes_per_row: float) -> bool:
    """It is in or near the cache now, and will not be at its expected size."""
    cache = found.profile.cache_kib * 1024
    return bytes_per_row * found.rows < _NEAR_CACHE * cache and bytes_per_row * found.expected_rows > cache


def _bytes(figures: Figures, rows: int) -> float:
    """A stand-in reports no size of its own, but its growth curve has one."""
    size = figures.bytes_per_row or (figures.growth[-1].bytes_per_row if figures.growth else 0)
    return size * rows
