"""The state of a trace, and its ways into brackets: a call's arguments, and a list's or a record's items."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from idlint.evidence.source.hints import is_of_type
from idlint.evidence.source.origins import IdOrigin, Wrapper, reshaped
from idlint.evidence.source.steps import is_constant
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.variables import Path
from idlint.source.definitions import CONSTRUCTORS, Function
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.tree import Item, Node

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

    def is_given_text(self, name: Node) -> bool:
        """Whether a name is a parameter for which the calls that were entered pass a constant."""
        for frame in reversed(self.frames):
            names = [parameter.name for parameter in frame.function.parameters]
            given = name.text in names and _given(frame.call, frame.function, names.index(name.text))
            if not given:
                return False
            if is_constant(name := given.value):
                return True
        return False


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
        self._known: dict[object, list[IdOrigin]] = {}

    @abstractmethod
    def value(self, node: Node, goal: Goal) -> list[IdOrigin]:
        """The generators of an expression's value, or of the part of it that the goal's path leads to."""

    def values(self, nodes: Iterable[Node], goal: Goal) -> list[IdOrigin]:
        return [origin for node in nodes for origin in self.value(node, goal)]

    def through(self, step: Node, given: Iterable[Node | None], goal: Goal) -> list[IdOrigin]:
        """The value of a step that only changes the form of what it is given."""
        found = self.values(filter(None, given), goal)
        return [changed for o in found if (changed := reshaped(o, step))] if goal.wants_whole else found

    def argument(self, function: Function, position: int, goal: Goal) -> list[IdOrigin]:
        """What a parameter is given: by the call that was entered, else by every caller."""
        parameter, since = function.parameters[position], len(self.open_ends)
        entered = next((n for n, frame in enumerate(goal.frames) if frame.function == function), None)
        if entered is not None:
            frame = goal.frames[entered]
            calls, outer = [frame.call], goal._replace(frames=goal.frames[:entered], wrapper=frame.wrapper)
        elif goal.hops > 0 and not self.is_spent:
            calls, outer = self.callers(function) or self._typed_callers(function, position), goal.fan_out()
            # An ORM or a decoder calls a constructor, with the id of a row that exists.
            if not calls and function.name not in (function.owner, *CONSTRUCTORS):
                self.open_ends.append(parameter.left)
                if not goal.path and self.symbols.is_entry(function):
                    self.supply(parameter.left, "it is received from a caller", goal)
        else:
            calls, outer = [], goal
        given = [_given(call, function, position) for call in calls]
        goals = ((item.value, outer.take(parameter.name) if item.spread else outer) for item in given if item)
        found = [origin for value, onward in goals for origin in self.value(value, onward)]
        if parameter.right and (not given or None in given):
            found += self.note_fallback(self.value(parameter.right, goal), since, parameter.left)
        return found

    def literal(self, items: list[Item], goal: Goal) -> list[IdOrigin]:
        """A record, a list or a tuple. A list stands for any of its elements."""
        if chosen := [item.value for item in items if goal.wants(item.key)]:
            return self.value(chosen[-1], goal.taken())
        for key, value, _ in items if goal.field else ():
            # Diesel's `id.eq(x)`, and a struct that Go embeds.
            if value.name == "eq" and value.receiver and goal.wants(value.receiver.name):
                return self.values(value.values, goal.taken())
            is_embedded = key == value.name and value.type == "composite_literal"
            if key and is_embedded and (found := self.value(value, goal)):
                return found
        values = [item.value for item in items[:20] if not item.key or goal.position is not None]
        if goal.position is None or all(map(is_list, values)):
            return self.values(values, goal)
        if any(item.spread for item in items[: goal.position]):
            return []
        return self.values((item.value for item in items[goal.position : goal.position + 1]), goal.taken())

    def arrive(self, origin: IdOrigin | None, goal: Goal) -> list[IdOrigin]:
        return [replace(origin, wrapper=goal.wrapper)] if origin and goal.wants_whole else []

    def callers(self, function: Function) -> list[Node]:
        return self.symbols.callers(function)

    def _typed_callers(self, function: Function, position: int) -> list[Node]:
        """Behind an interface, `repo.add(x)` is known only by the type of what it is given."""
        wanted = function.parameters[position].type
        calls = self.symbols.untied_calls(function, wanted) if self.is_thorough else []
        return [
            c for c in calls if (item := _given(c, function, position)) and is_of_type(item.value, wanted)
        ]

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


def _given(call: Node, function: Function, position: int) -> Item | None:
    items, parameter = call.items, function.parameters[position]
    # Swift's parameter may have a second name, for its callers.
    names = {plain(parameter.name), plain(parameter.node.text.split()[0])}
    if named := next((item for item in items if item.key and plain(item.key) in names), None):
        return named
    if position < len(items) and not items[position].key and not any(i.spread for i in items[: position + 1]):
        return items[position]
    return next((item for item in items if item.spread and call.file.family in ("python", "ruby")), None)


def is_list(node: Node) -> bool:
    return node.kind is Syntax.COLLECTION or (node.type == "composite_literal" and not node.name)
