"""The conditions under which code adds to a statement, after the point at which it starts it."""

from itertools import takewhile
from typing import NamedTuple

from idlint.queries.calls.statement import UnreadCallError
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import Node

_BRANCHES = r"(?:\w+_)?(?:case|modifier)|when|then|else|match_arm|when_entry|if_statement"


class Branch(NamedTuple):
    """Code that runs only sometimes."""

    body: Node
    #: The statement that it is one of several branches of, of which one may always be taken.
    choice: Node | None


def branch_of(use: Node, start: Node) -> Branch | None:
    """None if `use` always follows `start`. Raises `UnreadCallError` in a loop, or under no plain test."""
    around = list(takewhile(lambda outer: not outer.holds(start.start), use.ancestors()))
    body = next((n for n in around if n.kind is Syntax.BLOCK or pattern(_BRANCHES).fullmatch(n.type)), None)
    if body is None:
        return None
    whole = around[-1]
    is_switch = pattern(r"(?:switch|match|when|case)\b").match(whole.text)
    is_test = pattern(r"(?:if|unless)\b").match(whole.text) or whole.type in (
        "if_modifier",
        "unless_modifier",
    )
    repeats = any(n.kind in (Syntax.LOOP, Syntax.FUNCTION) or n.type.startswith("while") for n in around)
    if repeats or not (is_switch or is_test):
        raise UnreadCallError
    return Branch(body, whole if is_switch or any(whole.search(r"\bel(?:se|s?if)\b")) else None)
