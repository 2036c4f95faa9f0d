"""Weighing the evidence about one column."""

from collections.abc import Sequence

from idlint.model.evidence import Confidence, Evidence, Key, Source
from idlint.model.generators import Order

_RANK = {source: rank for rank, source in enumerate(Source)}
# Seed rows are often typed in by hand, so they say less than whatever makes the application's own.
_SEED_RANK = _RANK[Source.DDL] + 0.5
_MAKERS = (Source.CODE, Source.MODEL, Source.DDL)


def weigh(evidence: Sequence[Evidence], *, rows_are_seeds: bool) -> Key:
    """The strongest evidence decides, unless it disagrees with itself."""

    def rank(item: Evidence) -> tuple[bool, float]:
        is_seed = rows_are_seeds and item.source is Source.ROWS
        return item.confidence is Confidence.POSSIBLE, _SEED_RANK if is_seed else _RANK[item.source]

    ranked = tuple(sorted(evidence, key=rank))
    if not ranked:
        return Key()
    best = ranked[0]
    peers = [item for item in ranked if rank(item) == rank(best)]
    if len({item.generator.order for item in peers}) > 1 or _has_moved_on(best, ranked):
        return Key(evidence=ranked, conflict=True)
    return Key(best.generator, best.confidence, ranked)


def _has_moved_on(best: Evidence, ranked: Sequence[Evidence]) -> bool:
    """Whether the rows are random and the generator is ordered, as after a change of generator."""
    if best.source is not Source.ROWS or best.generator.order is not Order.RANDOM:
        return False
    maker = next((item for item in ranked if item.source in _MAKERS), None)
    return (
        maker is not None
        and maker.confidence is not Confidence.POSSIBLE
        and maker.generator.order is Order.ORDERED
        and maker.generator.name != "sequence"
    )
