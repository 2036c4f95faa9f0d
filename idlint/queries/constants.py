"""Filling in the parts of a string that are constants of the program."""

import re

from idlint.model.location import HOLE
from idlint.source.definitions import binding_of, functions_at
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.strings import String, is_joined, read_string
from idlint.source.tree import File, Node, kept

_FORMATTERS = r"(?i)s?printf|fprintf|format(?:ted|cp|doc|_args)?|write(?:ln)?"
_FIELD = r"%%|\{\{|\}\}|%(?:\[(?P<nth>\d)\])?[sdvq]|\{(?P<key>\w*)\}"
_DEEPEST = 4


def filled(string: String, sources: Sources, depth: int = 0) -> tuple[str, list[int]]:
    """Its text, with HOLE for each part that is no constant; and where each character stands in the file."""
    text, offsets = string.text, list(string.offsets)
    parts: list[tuple[int, int, Node | str]] = [(at, at + 1, node) for at, node in string.holes.items()]
    for start, end, part in sorted([*parts, *_fields(string)], key=lambda part: -part[0]):
        value = part if isinstance(part, str) else _value(part, sources, depth)
        text = text[:start] + value + text[end:]
        offsets[start:end] = [offsets[start]] * len(value)
    return text, offsets


def _fields(string: String) -> list[tuple[int, int, Node | str]]:
    """The fields of a format, each with its argument."""
    node, holder = string.node, string.node.holder
    call = holder.holder if holder.kind is Syntax.MEMBER else holder
    if holder.kind is Syntax.OPERATION and holder.operator == "%":
        operand = holder.parts[-1].inner
        listed, named = operand.values if operand.kind is Syntax.COLLECTION else [operand], {}
    elif call.kind is Syntax.CALL and pattern(_FORMATTERS).fullmatch(call.name):
        later = [item for item in call.items if item.value.start >= node.end]
        listed, named = (
            [item.value for item in later if not item.key],
            {item.key: item.value for item in later},
        )
    else:
        return []
    found: list[tuple[int, int, Node | str]] = []
    following = iter(listed)
    for field in pattern(_FIELD).finditer(string.text):
        key, argument = field["key"], None
        if field[0] in ("%%", "{{", "}}"):
            found.append((*field.span(), field[0][0]))
            continue
        if field["nth"] or (key and key.isdigit()):
            place = int(key) if key else int(field["nth"]) - 1
            argument = listed[place] if 0 <= place < len(listed) else None
        elif key:
            # Rust's `{NAME}` takes a name that is in scope.
            at = string.offsets[field.start() + 1]
            argument = named.get(key) or node.file.span(at, at + len(key))
        else:
            argument = next(following, None)
        found.append((*field.span(), argument or HOLE))
    return found


def _value(node: Node, sources: Sources, depth: int) -> str:
    value = node.inner
    if value.kind in (Syntax.NAME, Syntax.MEMBER) and value.name:
        value = _constant(value, sources) or value
    if depth < _DEEPEST and (value.kind is Syntax.STRING or is_joined(value)):
        return filled(read_string(value), sources, depth + 1)[0]
    return HOLE


def _constant(use: Node, sources: Sources) -> Node | None:
    """The one value that a name is given: in its function, in its file, or for a constant in another file."""
    file, name = use.file, use.name
    functions = functions_at(use)
    if use.kind is Syntax.NAME and any(p.name == name for function in functions for p in function.parameters):
        return None
    is_shared = name.isupper() or (file.family == "go" and use.kind is Syntax.NAME)
    if use.kind is Syntax.MEMBER and not is_shared:
        return None
    given = _given(file, name)
    values = [value for scope, value in given if any(scope is function.node for function in functions)]
    values = values or [value for scope, value in given if scope is None]
    if not values and is_shared:
        others = (f for f in sources.holding(file.family, name) if name.isupper() or f.folder == file.folder)
        values = [value for other in others for scope, value in _given(other, name) if scope is None]
    return values[0] if len(values) == 1 else None


@kept
def _given(file: File, name: str) -> list[tuple[Node | None, Node | None]]:
    """Each assignment to a name, as its function and its value. One that adds to the name has no value."""
    if not re.search(rf"{re.escape(name)}\b[^=\n,(]{{0,40}}=", file.text):
        return []
    bindings = filter(None, map(binding_of, file.mentions(name)))
    return [
        (each.node.within(Syntax.FUNCTION), each.right if each.node.after("=", ":=") else None)
        for each in bindings
    ]
