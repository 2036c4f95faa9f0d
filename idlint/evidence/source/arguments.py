"""The part of a trace that looks into brackets: a call's arguments, and the items of a list or a record."""

from idlint.evidence.source.operators import is_constant
from idlint.evidence.source.origins import Origin
from idlint.evidence.source.search import Search, Way
from idlint.source.definitions import CONSTRUCTORS, Function
from idlint.source.grammar import Syntax
from idlint.source.names import plain
from idlint.source.tree import Item, Node


def argument(search: Search, function: Function, position: int, way: Way) -> list[Origin]:
    """What a parameter is given: by the call that was entered, else by every caller."""
    parameter, since = function.parameters[position], len(search.open_ends)
    entered = next((n for n, frame in enumerate(way.frames) if frame.function == function), None)
    if entered is not None:
        frame = way.frames[entered]
        calls, outer = [frame.call], way._replace(frames=way.frames[:entered], wrapper=frame.wrapper)
    elif way.hops > 0 and not search.is_spent:
        calls, outer = search.callers(function), way.fan_out()
        # An ORM or a decoder calls a constructor, with the id of a row that exists.
        if not calls and function.name not in (function.owner, *CONSTRUCTORS):
            search.open_ends.append(parameter.left)
            if not way.path and search.symbols.is_entry(function):
                search.supply(parameter.left, "it is received from a caller", way)
    else:
        calls, outer = [], way
    given = [_given(call, function, position) for call in calls]
    ways = ((item.value, outer.take(parameter.name) if item.spread else outer) for item in given if item)
    found = [origin for value, onward in ways for origin in search.value(value, onward)]
    if parameter.right and (not given or None in given):
        found += search.note_fallback(search.value(parameter.right, way), since, parameter.left)
    return found


def is_given_text(name: Node, way: Way) -> bool:
    """Whether a name is a parameter for which the calls that were entered pass a constant."""
    for frame in reversed(way.frames):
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


def literal(search: Search, items: list[Item], way: Way) -> list[Origin]:
    """A record, a list or a tuple. A list stands for any of its elements."""
    if chosen := [item.value for item in items if way.wants(item.key)]:
        return search.value(chosen[-1], way.taken())
    for key, value, _ in items if way.field else ():
        # Diesel's `id.eq(x)`, and a struct that Go embeds.
        if value.name == "eq" and value.receiver and way.wants(value.receiver.name):
            return search.values(value.values, way.taken())
        is_embedded = key == value.name and value.type == "composite_literal"
        if key and is_embedded and (found := search.value(value, way)):
            return found
    values = [item.value for item in items[:20] if not item.key or way.position is not None]
    if way.position is None or all(map(is_list, values)):
        return search.values(values, way)
    if any(item.spread for item in items[: way.position]):
        return []
    return search.values((item.value for item in items[way.position : way.position + 1]), way.taken())
