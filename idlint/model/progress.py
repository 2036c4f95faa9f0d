"""How long-running steps tell whoever is watching."""

from collections.abc import Callable

#: Called with the steps done, the steps in all, and what is under way.
Progress = Callable[[int, int, str], None]


def no_progress(done: int, total: int, what: str) -> None:
    """Nobody is watching."""
