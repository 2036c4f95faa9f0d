"""The state of a trace: what is still to be taken from a value, and the calls that led here."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from idlint.evidence.source.origins import IdOrigin, Wrapper, reshaped
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.variables import Path
from idlint.source.definitions import Function
from idlint.source.names import pattern, plain
from idlint.source.tree import Node

#: In a path: the default of a column's definition, by any of the names that ORMs give it.
DEFAULT = "<default>"
_DEFAULTS = r"default(?:fn|factory|func|value)?|(?:insert|client)default|factory|oncreate"
_MOST_HOPS = 5


class CallFrame(NamedTuple):
    """A call that the trace has entered, so that a parameter means this call's argument."""

    function: Function
    call: Node
    #: The wrapper that had been entered before it.
    wrapper: Wrapper | None


class Goal(NamedTuple):
    """What a trace wants from an expression, and the calls through which it got there."""

    path: Path = ()
    frames: tuple[CallFrame, ...] = ()
    wrapper: Wrapper | None = None
    depth: int = 0
    #: How many more times the trace may fan out, to every caller of a function or every maker of a type.
    hops: int = _MOST_HOPS
    #: The id was written out on the way, and did not only ride along in a record that may lack it.
    is_explicit: bool = False
    #: The trace has turned to all the values of a type, of which some are never stored.
    is_general: bool = False

    @property
    def field(self) -> str:
        """The field that is wanted next, if it is a field."""
        return self.path[0] if self.path and isinstance(self.path[0], str) else ""

    @property
    def position(self) -> int | None:
        return self.path[0] if self.path and isinstance(self.path[0], int) else None

    @property
    def wants_whole(self) -> bool:
        """The value itself is wanted, or the first of Go's `value, err`."""
        return self.path in ((), (0,))

    def fan_out(self) -> "Goal":
        return self._replace(frames=(), wrapper=None, hops=self.hops - 1)

    def wants(self, name: str) -> bool:
        if self.field == DEFAULT:
            return bool(pattern(_DEFAULTS).fullmatch(plain(name)))
        return bool(name) and plain(name) == plain(self.field)

    def take(self, *path: str | int) -> "Goal":
        return self._replace(path=(*path, *self.path))

    def taken(self) -> "Goal":
        return self._replace(path=self.path[1:])

    def enter(self, function: Function, call: Node) -> "Goal":
        return self._replace(frames=(*self.frames, CallFrame(function, call, self.wrapper)))


class Search(ABC):
    """The state of one trace. The modules that follow each kind of expression recurse through `value`."""

    #: Whether it turns to all the values of a type, where it cannot find the one in hand.
    is_thorough = True

    def __init__(self, symbols: Symbols, steps: int) -> None:
        self.symbols, self.steps = symbols, steps
        #: Calls of the project's own generators, whose workings could not be made out.
        self.unexplained: set[Wrapper] = set()
        #: Where a value came from a caller that is not in sight, or from a library.
        self.open_ends: list[Node] = []
        #: Where the id is received or derived, and how.
        self.supplied: dict[Node, str] = {}
        self._seen: set[object] = set()

    @abstractmethod
    def value(self, node: Node, goal: Goal) -> list[IdOrigin]:
        """The generators of an expression's value, or of the part of it that the goal's path leads to."""

    def values(self, nodes: Iterable[Node], goal: Goal) -> list[IdOrigin]:
        return [origin for node in nodes for origin in self.value(node, goal)]

    def through(self, step: Node, given: Iterable[Node | None], goal: Goal) -> list[IdOrigin]:
        """The value of a step that only changes the form of what it is given."""
        found = self.values(filter(None, given), goal)
        return [changed for o in found if (changed := reshaped(o, step))] if goal.wants_whole else found

    def arrive(self, origin: IdOrigin | None, goal: Goal) -> list[IdOrigin]:
        return [replace(origin, wrapper=goal.wrapper)] if origin and goal.wants_whole else []

    def callers(self, function: Function) -> list[Node]:
        return self.symbols.callers(function)

    def supply(self, node: Node, how: str, goal: Goal) -> None:
        if goal.is_explicit and not goal.is_general and not self.is_spent:
            self.supplied.setdefault(node, how)

    def note_fallback(self, found: list[IdOrigin], since: int, site: Node) -> list[IdOrigin]:
        """Record an id that is generated on one branch and given on another, as in `props.id ?? v4()`."""
        if found and self.open_ends[since:]:
            self.supplied.setdefault(site, "it is generated only where none is given")
        return found

    @property
    def is_spent(self) -> bool:
        return len(self._seen) > self.steps or len(self.unexplained) > 3

    def is_new(self, *state: object) -> bool:
        if state in self._seen or self.is_spent:
            return False
        self._seen.add(state)
        return True
