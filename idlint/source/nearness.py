"""How near two files of a project are to each other."""

from collections.abc import Iterable
from itertools import takewhile
from operator import eq


def nearness(path: str, other: str) -> int:
    """How many folders two paths share."""
    return shared_start(path.split("/")[:-1], other.split("/"))


def shared_parts(path: str, other: str) -> int:
    """The same, where either may be a folder itself."""
    return shared_start(path.split("/"), other.split("/"))


def shared_start(ours: Iterable[str], theirs: Iterable[str]) -> int:
    """How many parts two sequences have in common before the first that differs."""
    return sum(takewhile(bool, map(eq, ours, theirs)))
