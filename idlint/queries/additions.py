"""What code adds to a query's text after the string that starts it, as in `sql += " AND paid"`."""

import re
from collections.abc import Sequence

from idlint.model.location import HOLE
from idlint.queries.calls.branches import Branch, branch_of, variants
from idlint.queries.calls.statement import UnreadCallError
from idlint.source.definitions import binding_of
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.strings import is_joined, read_string
from idlint.source.tree import Node
from idlint.source.values import StringValues

BUILDERS = r"(?i)\w*(?:builder|buffer)|(?:write|push|append)\w*|concat|add_?sql"
_ADDS = r"\s*(?:\+=|\.=|<<)"
_ONLY_READS = r"(?i)build\w*|to_?string|as_str|(?:into_)?sql"
_PAGING = r"(?is)\s*(?:LIMIT|OFFSET)\b.*"
_FILTERS = r"(?i)\bWHERE\b(?!\s*(?:1\s*=\s*1|1|TRUE)\s*(?:$|ORDER\b|GROUP\b|LIMIT\b))"
_MOST_ADDITIONS = 30


def completed(sql: str, start: Node, uses: Sequence[Node], values: StringValues) -> list[str]:
    """The texts that a string ends up as, given the uses of its variable. HOLE stands for what is not known.

    Each part that is only sometimes added makes a text of its own.
    """
    if not (_is_given_to_a_builder(start) or any(map(_is_extended, uses))):
        return [sql]
    try:
        # An insert is extended with more rows, and stays the same query.
        added = [] if sql[:6].upper() == "INSERT" else _additions(start, uses, values)
    except UnreadCallError:
        added = []
    if not 0 < len(added) <= _MOST_ADDITIONS:
        return [sql + HOLE]
    branches = [branch for branch, _ in added]
    limits = [place for place, (_, text) in enumerate(added) if pattern(_PAGING).fullmatch(text)]
    texts = []
    for taken, is_open, _ in variants(branches, limits):
        text = sql + "".join(added[place][1] for place in taken)
        # Callers may always give one of the optional filters.
        is_unfiltered = any(branches) and not pattern(_FILTERS).search(text)
        texts.append(sql + HOLE if is_open or is_unfiltered else text)
    return list(dict.fromkeys(texts)) or [sql + HOLE]


def _additions(start: Node, uses: Sequence[Node], values: StringValues) -> list[tuple[Branch | None, str]]:
    """Raises `UnreadCallError` if the text may change in a way that cannot be followed."""
    is_builder = _is_given_to_a_builder(start)
    is_chained = is_builder and start.holder.outermost is not start.holder
    if is_chained or start.holder.kind is Syntax.COLLECTION or not start.within(Syntax.FUNCTION):
        raise UnreadCallError
    added, done = [], 0
    for use in (use for use in uses if use.start >= done):
        binding = binding_of(use)
        is_fresh = binding and binding.right and not any(binding.right.search(rf"\b{re.escape(use.text)}\b"))
        if addition := _addition(use, values):
            text, done = addition
            added.append((branch_of(use, start), text))
        elif is_fresh and use.within(Syntax.BLOCK) is start.within(Syntax.BLOCK):
            break
        elif binding or _is_extended(use) or _may_be_changed(use, is_builder=is_builder):
            raise UnreadCallError
    return added


def _addition(use: Node, values: StringValues) -> tuple[str, int] | None:
    """The text that a use of the variable adds to it, and where the code that adds it ends."""

    def text_of(value: Node) -> str:
        found = values.of(value)
        return found.text if found else HOLE

    holder, binding = use.holder, binding_of(use)
    if pattern(_ADDS).match(use.file.text, use.end):
        is_plain = holder.kind is not Syntax.MEMBER and holder.holder.operator != "<<"
        return (text_of(holder.parts[-1].inner), holder.end) if is_plain else None
    if binding and binding.right and is_joined(binding.right):
        first = read_string(binding.right).holes.get(0)
        text = text_of(binding.right)
        return (text[1:], holder.end) if first and first.text == use.text and text[0] == HOLE else None
    receiver, *calls = use.outermost.chain
    if receiver is not use or not calls:
        return None
    pieces = []
    for call in calls:
        if call.name == "push_bind":
            pieces.append("?")
        elif call.name in ("push_str", "push", "append", "Append") and len(call.values) == 1:
            pieces.append(text_of(call.values[0]))
        else:
            return None
    return "".join(pieces), calls[-1].end


def _may_be_changed(use: Node, *, is_builder: bool) -> bool:
    """Whether other code gets a builder, or a string that it can write to."""
    if is_builder:
        return not any(pattern(_ONLY_READS).fullmatch(link.name) for link in use.outermost.chain[1:2])
    return use.file.text.endswith("&mut " if use.file.family == "rust" else "&", 0, use.start)


def _is_extended(use: Node) -> bool:
    """Whether more text is put after it, as in `sql += ...`, `sql + ...` and `sql.push_str(...)`."""
    adds = pattern(rf"{_ADDS}|\s*\.\s*(?:push|[aA]ppend|add|concat|Write)").match(use.file.text, use.end)
    is_operand = is_joined(use.holder) or use.within(Syntax.STRING) is not None
    is_formatted = use.holder.kind is Syntax.CALL and re.fullmatch(r"(?i)s?printf|format", use.holder.name)
    is_lent = _may_be_changed(use, is_builder=False)
    return bool(adds or is_operand or is_formatted or is_lent or _is_given_to_a_builder(use))


def _is_given_to_a_builder(node: Node) -> bool:
    call = node.holder
    if call.kind is Syntax.COLLECTION:
        # Its items may be the lines of one statement.
        later = call.values[1:2] if call.values[:1] == [node] else []
        return any(re.match(r"(?i)\W*(?:where|and|order|(?:\w+ )?join)\b", item.text) for item in later)
    names = (link.name for link in call.chain[-2:]) if call.kind is Syntax.CALL else ()
    return any(pattern(BUILDERS).fullmatch(name) for name in names)
