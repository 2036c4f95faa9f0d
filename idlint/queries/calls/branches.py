"""The conditions under which code adds to a statement, after the point at which it starts it."""

from collections.abc import Container, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from idlint.queries.calls.statement import UnreadCallError
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import Node

_BRANCHES = r"(?:\w+_)?(?:case|modifier)|when|then|else|match_arm|when_entry|if_statement"
_SWITCH = r"(?:switch|match|when|case)\b"


class Branch(NamedTuple):
    """Code that runs only sometimes."""

    body: Node
    #: The statement that it is one of several branches of, of which one may always be taken.
    choice: Node | None


class Variant(NamedTuple):
    """One way through the code that adds to a statement."""

    #: The positions of the additions that are made.
    taken: list[int]
    #: Others must be made too, and which of them is not known.
    is_open: bool
    #: Some of those that are made are optional.
    is_optional: bool


def branch_of(use: Node, start: Node) -> Branch | None:
    """None if `use` always follows `start`. Raises `UnreadCallError` in a loop, or under no plain test."""
    around = list(takewhile(lambda outer: not outer.holds(start.start), use.ancestors()))
    body = next((n for n in around if n.kind is Syntax.BLOCK or pattern(_BRANCHES).fullmatch(n.type)), None)
    if body is None:
        return None
    inside = list(takewhile(lambda outer: outer.kind is not Syntax.LOOP, around))
    tests = [n for n in inside if n.parts and pattern(rf"{_SWITCH}|if\b").match(n.text)]
    if inside != around and tests and pattern(_SWITCH).match(tests[-1].text) and tests[-1].holds(body.start):
        # A loop over the filters that are asked for, with a case for each: any may be the only one.
        return Branch(body, tests[-1])
    whole = around[-1]
    is_switch = pattern(_SWITCH).match(whole.text)
    is_test = pattern(r"(?:if|unless)\b").match(whole.text) or whole.type in (
        "if_modifier",
        "unless_modifier",
    )
    repeats = any(n.kind in (Syntax.LOOP, Syntax.FUNCTION) or n.type.startswith("while") for n in around)
    if repeats or not (is_switch or is_test):
        raise UnreadCallError
    return Branch(body, whole if is_switch or any(whole.search(r"\bel(?:se|s?if)\b")) else None)


def variants(added: Sequence[Branch | None], limits: Container[int]) -> Iterator[Variant]:
    """With each branch that adds to a statement, and with none unless one may always be taken.

    `limits` are the positions of the additions that only take a page, which go with any filter and order.
    """
    branches = list(dict.fromkeys(filter(None, added)))
    choices = {branch.choice for branch in branches if branch.choice}
    if len(choices) != 1:
        always = [place for place, branch in enumerate(added) if branch is None]
        yield Variant(always, is_open=bool(choices), is_optional=False)
    for taken in branches if len(choices) <= 1 else ():
        has_inner = any(other != taken and taken.body.holds(other.body.start) for other in branches)
        if choices and (has_inner or not taken.choice):
            continue
        places = [
            place
            for place, branch in enumerate(added)
            if branch is None or branch.body.holds(taken.body.start) or place in limits
        ]
        yield Variant(places, is_open=False, is_optional=True)
