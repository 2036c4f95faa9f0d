"""Whether a line of an application is certain to run, given the branches that it is in."""

import re
from collections.abc import Iterator

from idlint.source.definitions import Function, binding_of, function_at
from idlint.source.grammar import Syntax
from idlint.source.tree import Node

BRANCH = (
    r"(?:if|unless)(?:_statement|_expression|_modifier)?|(?:expression|default|switch)_case|match_arm"
    r"|when_entry|switch_(?:section|rule)|(?:conditional|ternary)_expression|(?:catch|except)_clause"
)
_TRUTH = {"true": True, "True": True, "false": False, "False": False}


def is_conditional(node: Node, other: Node | None = None) -> bool:
    """Whether a node is in a branch that `other` is not in. The branch for SQLite counts as taken."""
    return any(_branches(node, other))


def is_run_by(node: Node, use: Node) -> bool | None:
    """Whether this use of the function around a node runs it. None unless constant arguments decide."""
    function, call = function_at(node), use.call
    outcomes = set[bool | None]()
    for outer, part in _branches(node):
        name, wanted = _flag(outer, part)
        given = _argument(function, call, name) if function and call and name else None
        outcomes.add(None if given is None else given == wanted)
    return False if False in outcomes else None if None in outcomes else True


def runs_if_keys_are_on(node: Node) -> bool:
    """Whether all that a node depends on is a variable that holds the answer to `PRAGMA foreign_keys`."""
    for outer, part in _branches(node):
        (name, wanted), function = _flag(outer, part), function_at(node)
        uses = node.file.mentions(name, function.node.start, outer.start) if function else ()
        values = [b.right for b in map(binding_of, uses) if b and function_at(b.node) is function]
        text = values[0].text if len(values) == 1 and values[0] else ""
        if not (wanted and re.search(r'(?i)"pragma foreign_keys;?"', text)) or re.search(
            r"!|== *(?:0|false)", text
        ):
            return False
    return True


def _branches(node: Node, other: Node | None = None) -> Iterator[tuple[Node, Node]]:
    """Each choice around a node in its function, with the part of it that holds the node."""
    for outer in node.ancestors():
        if outer.kind is Syntax.FUNCTION:
            break
        if not re.fullmatch(BRANCH, outer.type):
            continue
        part = next(child for child in outer.children if child.holds(node.start))
        is_test = part in (outer.field("condition"), outer.field("initializer"))
        is_shared = other and (outer if "case" in outer.type else part).holds(other.start)
        if not (is_test or is_shared or re.search(r"(?i)sqlite", outer.text.partition("\n")[0][:200])):
            yield outer, part


def _flag(outer: Node, part: Node) -> tuple[str, bool]:
    """The variable that alone decides an `if`, or nothing; and the value for which this part runs."""
    condition = outer.field("condition") if outer.type in ("if_statement", "if_expression") else None
    match = re.fullmatch(r"\(?\s*(!|not\b)?\s*(\w+)\s*\)?", condition.text) if condition else None
    is_then, is_else = part is outer.field("consequence"), part is outer.field("alternative")
    if not match or outer.field("initializer") or not (is_then or is_else) or part.type == "elif_clause":
        return "", False
    return match[2], is_then != bool(match[1])


def _argument(function: Function, call: Node, name: str) -> bool | None:
    """The constant that a call gives a parameter which the function only tests."""
    names, body = [parameter.name for parameter in function.parameters], function.body
    if name not in names or body is None or any(item.spread for item in call.items):
        return None
    for use in body.file.mentions(name, body.start, body.end):
        if not re.search(r"\bif\s*\(?\s*(?:!|not)?\s*\Z", use.file.text[max(use.start - 20, 0) : use.start]):
            return None
    in_order = [item.value for item in call.items if not item.key]
    given = call.keyed(name) or (in_order[names.index(name) :] if len(call.items) == len(names) else [])
    return _constant(given[0]) if given else None


def _constant(value: Node) -> bool | None:
    """A literal; or a local name that is given one, and that nothing but this use mentions."""
    caller = function_at(value)
    if value.text in _TRUTH or not (caller and caller.body):
        return _TRUTH.get(value.text)
    first, *rest = [*value.file.mentions(value.text, caller.node.start, caller.node.end), value]
    binding = binding_of(first) if rest == [value, value] and caller.body.holds(first.start) else None
    is_fixed = binding and function_at(first) is caller and not is_conditional(first, value)
    return _TRUTH.get(binding.right.text) if is_fixed and binding and binding.right else None
