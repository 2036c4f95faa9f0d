"""The part of a trace that looks into brackets: a call's arguments, and the items of a list or a record."""

from idlint.evidence.source.operators import is_constant
from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.search import Goal, Search
from idlint.source.definitions import CONSTRUCTORS, Function
from idlint.source.grammar import Syntax
from idlint.source.names import plain
from idlint.source.tree import Item, Node


def argument(search: Search, function: Function, position: int, goal: Goal) -> list[IdOrigin]:
    """What a parameter is given: by the call that was entered, else by every caller."""
    parameter, since = function.parameters[position], len(search.open_ends)
    entered = next((n for n, frame in enumerate(goal.frames) if frame.function == function), None)
    if entered is not None:
        frame = goal.frames[entered]
        calls, outer = [frame.call], goal._replace(frames=goal.frames[:entered], wrapper=frame.wrapper)
    elif goal.hops > 0 and not search.is_spent:
        calls, outer = search.callers(function), goal.fan_out()
        # An ORM or a decoder calls a constructor, with the id of a row that exists.
        if not calls and function.name not in (function.owner, *CONSTRUCTORS):
            search.open_ends.append(parameter.left)
            if not goal.path and search.symbols.is_entry(function):
                search.supply(parameter.left, "it is received from a caller", goal)
    else:
        calls, outer = [], goal
    given = [_given(call, function, position) for call in calls]
    goals = ((item.value, outer.take(parameter.name) if item.spread else outer) for item in given if item)
    found = [origin for value, onward in goals for origin in search.value(value, onward)]
    if parameter.right and (not given or None in given):
        found += search.note_fallback(search.value(parameter.right, goal), since, parameter.left)
    return found


def is_given_text(name: Node, goal: Goal) -> bool:
    """Whether a name is a parameter for which the calls that were entered pass a constant."""
    for frame in reversed(goal.frames):
        names = [parameter.name for parameter in frame.function.parameters]
        if not (given := name.text in names and _given(frame.call, frame.function, names.index(name.text))):
            return False
        if is_constant(name := given.value):
            return True
    return False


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


def literal(search: Search, items: list[Item], goal: Goal) -> list[IdOrigin]:
    """A record, a list or a tuple. A list stands for any of its elements."""
    if chosen := [item.value for item in items if goal.wants(item.key)]:
        return search.value(chosen[-1], goal.taken())
    for key, value, _ in items if goal.field else ():
        # Diesel's `id.eq(x)`, and a struct that Go embeds.
        if value.name == "eq" and value.receiver and goal.wants(value.receiver.name):
            return search.values(value.values, goal.taken())
        is_embedded = key == value.name and value.type == "composite_literal"
        if key and is_embedded and (found := search.value(value, goal)):
            return found
    values = [item.value for item in items[:20] if not item.key or goal.position is not None]
    if goal.position is None or all(map(is_list, values)):
        return search.values(values, goal)
    if any(item.spread for item in items[: goal.position]):
        return []
    return search.values((item.value for item in items[goal.position : goal.position + 1]), goal.taken())
