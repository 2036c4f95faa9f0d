"""Which strategy to recommend. Like a verdict, it rests on counters and sizes, never on times."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean

from idlint.measure.verdict import LEAST_PAGES
from idlint.model.comparison import Choice, Entry
from idlint.model.generators import Reveals
from idlint.model.measurement import Figures, Workload

#: Strategies this close cost the same, and the simpler one wins.
_TIE = 1.05
#: No workload counts as worse than this: one that needs a full scan would get an index in practice.
_WORST = 10


def with_relative_costs(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """Every workload that all entries ran weighs the same, and so does the size."""
    measured = [entry.figures for entry in entries if entry.figures]
    shared = [workload for workload in Workload if all(workload in figures.costs for figures in measured)]
    floors = [min(column) for column in zip(*(_prices(figures, shared) for figures in measured), strict=True)]

    def overall(figures: Figures) -> float:
        ratios = (price / floor for price, floor in zip(_prices(figures, shared), floors, strict=True))
        return geometric_mean(min(ratio, _WORST) for ratio in ratios)

    costs = [overall(entry.figures) if entry.figures else None for entry in entries]
    least = min(cost for cost in costs if cost)
    return tuple(
        replace(e, relative_cost=cost and cost / least) for e, cost in zip(entries, costs, strict=True)
    )


def choose(entries: Sequence[Entry], *, exposed: bool) -> Choice | None:
    """An exposed id must give nothing away, and a row must be found by it."""
    eligible = [
        entry
        for entry in entries
        if entry.relative_cost
        and entry.strategy.public_id != "unindexed"
        and (entry.reveals is Reveals.NOTHING if exposed else not entry.strategy.masked)
    ]
    best = _cheapest(eligible)
    if best is None:
        return None
    among = " whose ids give nothing away" if exposed else ""
    sentences = [f"No strategy{among} is clearly cheaper."]
    if best.strategy.masked:
        sentences.append("The application must mask each id with a secret key, and unmask it on the way in.")
        if plain := _cheapest([entry for entry in eligible if not entry.strategy.masked]):
            ratio = (plain.relative_cost or 1) / (best.relative_cost or 1)
            sentences.append(f"With no mask, {plain.strategy.name} is next, at {ratio:.1f} times the cost.")
    elif best.reveals not in (Reveals.NOTHING, None):
        sentences.append(f"Its ids give away {best.reveals}, so keep them from clients.")
    return Choice(best.strategy, " ".join(sentences))


def _cheapest(entries: Sequence[Entry]) -> Entry | None:
    least = min((entry.relative_cost or 0 for entry in entries), default=0)
    return next((entry for entry in entries if (entry.relative_cost or 0) <= least * _TIE), None)


def _prices(figures: Figures, workloads: Sequence[Workload]) -> list[float]:
    """Differences below a tenth of a page do not count in a verdict, so they are damped here."""
    costs = (figures.costs[workload] for workload in workloads)
    pages = [LEAST_PAGES + (cost.page_reads_per_row or 0) + (cost.page_writes_per_row or 0) for cost in costs]
    return [*pages, figures.bytes_per_row or 1]
