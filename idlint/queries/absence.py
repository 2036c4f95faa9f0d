"""Code that looks for a row, and inserts it only if there is none."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from idlint.model.location import Location
from idlint.model.query import ApplicationQuery
from idlint.model.schema import Schema
from idlint.source.definitions import read_binding
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import File, Node

if TYPE_CHECKING:
    from idlint.queries.parsed import ParsedQuery

_NOTHING = r"(?:None|null|nil|undefined|NULL|0|false|False)\b"
#: In a condition, each of these turns "it was found" into its opposite.
_NEGATIONS = (
    rf"!(?=[\w($@])|^not\b|(?<![!<>=])={{2,3}}\s*{_NOTHING}|\bis\s+None\b|<\s*1\b|\bErr\w*(?:NoRows|NotFound)"
    r"|\.(?:is_none|is_empty|isEmpty|is_err|nil\?|blank\?|empty\?|none\?|zero\?)|\blet\s+(?:None|Err)\b|\bempty\("
)
#: A count that is compared with a limit, or a field of the row, says more than that it was found.
_OTHER_TESTS = rf"(?:[<>]=?|[!=]==?)\s*+(?!{_NOTHING}|1\b|(?:\w+\.)?Err)"
_EXITS = r"\b(?:return|throw|raise|continue|next|bail)\b"
_FINDS_NOTHING = r"except\b[^:]*(?:DoesNotExist|NoResultFound)"


def with_assumed_keys(schema: Schema, sources: Sources) -> Schema:
    """Each insert that follows such a look gets the columns that were looked at."""
    by_function: dict[object, list[ApplicationQuery]] = defaultdict(list)
    for query in schema.queries:
        if query.function and len(query.tables) == 1:
            by_function[query.function, query.tables].append(query)
    keys = {
        insert: key
        for queries in by_function.values()
        for insert in queries
        if _verb(insert) == "INSERT" and not insert.assumed_key
        for look in queries
        if _verb(look) == "SELECT" and look.location < insert.location and not look.is_partial
        if _guards(look, insert, sources) and (key := _looked_up(look, insert, schema))
    }
    queries = (
        replace(query, assumed_key=keys[query]) if query in keys else query for query in schema.queries
    )
    return replace(schema, queries=tuple(queries)) if keys else schema


def _verb(query: ApplicationQuery) -> str:
    return query.sql[:6].upper()


def _looked_up(look: ApplicationQuery, insert: ApplicationQuery, schema: Schema) -> tuple[str, ...]:
    from idlint.queries.parsed import parse

    read, written = parse(look, schema), parse(insert, schema)
    if not (read and written) or re.search(r"(?i)\b(?:max|min|sum)\s*\(", look.sql):
        return ()
    key = sought_key(read)
    return key if not written.written_columns or set(key) <= set(written.written_columns) else ()


def sought_key(read: "ParsedQuery") -> tuple[str, ...]:
    """The columns that a read of one table compares with parameters, if it asks for nothing else."""
    from idlint.queries.parsed import Predicate

    if len(read.uses) != 1:
        return ()
    use = read.uses[0]
    is_plain = all(each.predicate is Predicate.EQUAL and not each.constants for each in use.filters)
    has_more = use.alternatives or use.has_other_conditions or use.order
    return use.columns(Predicate.EQUAL) if is_plain and not has_more else ()


def _guards(look: ApplicationQuery, insert: ApplicationQuery, sources: Sources) -> bool:
    """Whether the insert runs only when the look finds nothing."""
    if look.function is None or not look.location.path == insert.location.path == look.function.path:
        return False
    file = sources.file(look.location.path)
    first, second = _node(file, look.location), _node(file, insert.location)
    if not first.within(Syntax.FUNCTION):
        return False
    for outer in takewhile(lambda outer: not outer.holds(first.start), second.ancestors()):
        if pattern(_FINDS_NOTHING).match(outer.text) and outer.parent and outer.parent.holds(first.start):
            return True
    common = next(outer for outer in second.ancestors() if outer.holds(first.start))
    if common.kind is Syntax.OPERATION and common.operator in ("||", "or", "??", "?:"):
        return True
    keywords = (
        at for word in ("if", "unless") for at in file.mentions(word, common.start, second.start + 400)
    )
    choices = (at.parent for at in keywords if at.is_token and at.parent and at.parent.start <= second.start)
    return any(_decides(choice, first, second) for choice in choices if choice.end > first.start)


def _node(file: File, place: Location) -> Node:
    before = file.text.split("\n", place.line - 1)[:-1]
    return file.at(sum(len(line) + 1 for line in before) + place.column - 1)


def _decides(choice: Node, look: Node, insert: Node) -> bool:
    condition = choice.field("condition") or next(iter(choice.parts), choice)
    branch = choice.field("consequence", "body") or condition.following or choice
    text = condition.inner.text
    if condition.holds(look.start):
        # The query's own arguments say nothing about its result.
        given = next(
            (n for n in (look.outermost, *look.ancestors()) if n.kind is Syntax.CALL), look
        ).outermost
        for call in given.calls:
            for value in call.values:
                text = text.replace(value.text, "")
        terms = [text]
    else:
        names = set(_results(look, condition)) if look.start < condition.start else set()
        terms = [term.strip() for term in re.split(r"&&|\|\||\band\b|\bor\b", text)]
        terms = [term for term in terms if names.intersection(re.findall(r"\w+", term))][-1:]
    if not terms or re.search(_OTHER_TESTS, terms[0]) or _reads_a_field(terms[0]):
        return False
    # Go's `err == nil` says that the row was found.
    term = re.sub(r"\berr != nil", "!err", re.sub(r"\berr == nil|!= (?=(?:\w+\.)?Err)", _go_test, terms[0]))
    is_absent = (len(re.findall(_NEGATIONS, term)) + choice.type.startswith("unless")) % 2 == 1
    if branch.holds(insert.start):
        return is_absent
    exits = bool(re.search(_EXITS, branch.text)) and bool(choice.holder.holds(insert.start))
    return not is_absent and (choice.holds(insert.start) or exits)


def _go_test(match: re.Match[str]) -> str:
    return "err" if match[0].startswith("err") else "!"


def _reads_a_field(term: str) -> bool:
    """`row.is_locked` tests the row that was found. `rows.length` and `row.id` only test that it was."""
    field = re.fullmatch(r"(?:!|not )?[\w$@]+\??\.(\w+)", term)
    return bool(field) and not re.fullmatch(
        r"(?i)length|size|count|id|rowcount|exists", field[1] if field else ""
    )


def _results(look: Node, until: Node) -> Iterator[str]:
    """The variables that hold what the look found, or something made from that, at a later point."""
    statement = next((n for n in look.ancestors() if n.parent and n.parent.kind is Syntax.BLOCK), look)
    block = statement.parent or statement
    names = set(re.findall(r"&(\w+)", statement.text))
    # A cursor holds the rows of the statement that it has run.
    names.update(re.findall(r"^(?:await )?(\w+)\.execute\(", statement.text))
    between = (part for part in block.parts if part.end > statement.start and part.start < until.start)
    nodes = (node for part in between for node in (part, *part.walk()) if node.end <= until.start)
    for binding in (read_binding(node) for node in nodes if node.kind is Syntax.BINDING):
        if binding.right:
            bound, used = (set(re.findall(r"\w+", side.text)) for side in (binding.left, binding.right))
            is_result = binding.node.holds(look.start) or bool(used & names - {"err"})
            names = names | bound if is_result else names - bound
    yield from names
