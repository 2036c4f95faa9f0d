"""Expressions that are more than a chain: choices, closures and joined strings."""

import re
from typing import NamedTuple

from idlint.model.location import HOLE
from idlint.source.definitions import function_of
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.strings import is_joined, read_string, text_of
from idlint.source.tree import Node

_FORMATS = frozenset({"Sprintf", "sprintf", "format", "formatted", "Format"})
_SLOT = r"%[-\d.]*+[a-zA-Z@]|\{(\w*+)[^{}]{0,20}+\}"
#: `%.8s` and `{:.8}` keep that many characters.
PRECISION = r"%-?\d*\.\d{1,2}[sv]|:[<^>]?\d*\.\d{1,2}s?\}"


class Part(NamedTuple):
    """A value that is put into a string."""

    #: The constant text between the previous value and this one.
    before: str
    value: Node
    is_cut: bool


class Joined(NamedTuple):
    #: The length of the constant text.
    constant: int
    parts: list[Part]


def choices(node: Node) -> list[Node] | None:
    """The expressions of which this one yields one; None if it is not a choice, a block or a closure."""
    parts = [part.inner for part in node.parts]
    if node.kind is Syntax.FUNCTION:
        return function_of(node).results
    if node.kind is Syntax.BLOCK or node.type == "argument_list":
        return parts[-1:]
    if node.kind is Syntax.CHOICE:
        arms = [arm for part in parts for arm in (part.parts if part.type.endswith("_block") else [part])]
        if node.file.family == "python" or node.type.endswith("_modifier"):
            return arms[::2]
        # In `a ?: b` the condition is a value too.
        return arms[1:] if len(arms) > 2 or node.operator != "?" else arms
    if node.kind is Syntax.OPERATION and node.operator in ("??", "||", "?:", "or"):
        return parts
    return parts[:1] if node.kind is Syntax.OPERATION and node.operator in ("*", "/", "//") else None


def is_constant(node: Node) -> bool:
    """A string, or a name that is written as a constant's or as a prefix's."""
    return text_of(node) is not None or bool(re.fullmatch(r"(?i:[\w$]*prefix\w*)|[A-Z][A-Z_\d]+", node.name))


def joined(node: Node) -> Joined | None:
    """The parts of a concatenation, an interpolated string or a format call."""
    if node.kind is Syntax.STRING or is_joined(node):
        string, parts, at = read_string(node), [], 0
        for place, value in string.holes.items():
            is_cut = pattern(rf"(?:![rs])?(?:{PRECISION})").match(node.file.text, value.end)
            parts.append(Part(string.text[at:place], value, bool(is_cut)))
            at = place + 1
        return Joined(len(string.text) - len(parts), parts)
    if node.kind is Syntax.OPERATION and node.operator == "%":
        given = node.parts[-1].inner
        return _formatted(node.parts[0].inner, given.values if given.kind is Syntax.COLLECTION else [given])
    if node.kind is Syntax.CALL and node.name in _FORMATS and node.items:
        is_method = node.receiver and node.receiver.kind is Syntax.STRING
        template, *values = [node.receiver, *node.values] if node.receiver and is_method else node.values
        return _formatted(template, values)
    return None


def _formatted(template: Node, values: list[Node]) -> Joined | None:
    string = read_string(template)
    if template.kind is not Syntax.STRING or HOLE in string.text:
        return None
    rest, parts, at = iter(values), [], 0
    for slot in pattern(_SLOT).finditer(string.text):
        # Rust's `{name}` stands in the string itself.
        is_inline = slot[1] and slot[1].isidentifier() and template.file.family == "rust"
        if value := string.span(*slot.span(1)) if is_inline else next(rest, None):
            parts.append(Part(string.text[at : slot.start()], value, bool(re.search(PRECISION, slot[0]))))
        at = slot.end()
    return Joined(len(pattern(_SLOT).sub("", string.text)), parts)
