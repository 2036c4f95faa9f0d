"""An order in which each table is made before anything needs it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from typing import TypeVar

_T = TypeVar("_T")


def needed_first(items: Iterable[tuple[_T, Set[str], Set[str]]]) -> Iterator[_T]:
    """Items in their order, but with one put off while a table that it needs is still to be made.

    Each comes with the tables that it makes, and those that it needs. In a circle, the first goes first.
    """
    waiting = [(item, makes, needs - makes) for item, makes, needs in items]
    to_come = Counter(name for _, makes, _ in waiting for name in makes)
    while waiting:
        ready = (n for n, (_, _, needs) in enumerate(waiting) if not any(to_come[name] for name in needs))
        item, makes, _ = waiting.pop(next(ready, 0))
        to_come.subtract(makes)
        yield item
