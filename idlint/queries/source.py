"""Queries in the strings of the application's source."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from idlint.model.layout import Runner
from idlint.model.location import HOLE
from idlint.model.query import QueryOrigin
from idlint.model.schema import Schema
from idlint.queries.found import FoundQuery, statements
from idlint.queries.text import VERBS
from idlint.source.definitions import Function, functions_at, owner_at, read_binding
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.languages import language_of
from idlint.source.names import pattern
from idlint.source.strings import String, is_docstring, is_joined, strings
from idlint.source.tree import File, Node
from idlint.source.values import StringValues

# Prose starts with one capital, so only these two spellings make it worth parsing a file.
_START = (
    r"""["'`\n][\s|\\]{0,200}+(?:(?:SELECT|select)\s++(?!\{\s)(?=[^;]{0,4000}?\b(?:FROM|from)\b)"""
    r"|(?:INSERT|insert|REPLACE|replace)\s++(?i:or|ignore|into)\b|(?:DELETE|delete)\s++(?i:from)\b"
    r"|(?:UPDATE|update)\s(?=[^;]{1,200}?\b(?:SET|set)\b)|(?:WITH|with)\s(?=[^;]{1,200}?\b(?:AS|as)\s*\())"
)
_MIGRATING = r"(?i)migrat|upgrade|downgrade"
_BUILDERS = r"(?i)\w*(?:builder|buffer)|(?:write|push|append)\w*|concat|add_?sql"
_KEEPS_SQL = rf"{_BUILDERS}|prep\w*|to_?\w+|into|from|new|trim\w*|strip|dedent|text|sql|s?printf|format"
_BATCHES = r"(?i)execute_?many|\w*batch(?:update|insert)|addbatch|execute_values|insert_?many|push_values"
_ITERATORS = r"(?i)(?:try_?)?for_?each\w*|each\w*|map|flat_?map|times"
_LOOPS = (
    r"(?:enhanced_|c_style_)?(?:for|foreach|while|loop|do)(?:_in|_each|_while)?(?:_statement|_expression)?"
)
_LITERAL = r"""(?:r?(?:"{3}.*?"{3}|'{3}.*?'{3}|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'))"""


def in_source(sources: Sources, schemas: Sequence[Schema]) -> Iterator[FoundQuery]:
    migrations = {path for s in schemas if s.layout.runner is Runner.TYPEORM for path in s.layout.files}
    values = StringValues(sources)
    for family, paths in sources.paths.items():
        language = language_of(paths[0])
        if not (language and language.is_program):
            continue
        for file in sources.holding_any(family, VERBS - {"WITH"}, ("from", "into", "set")):
            if file.path in migrations or pattern(_MIGRATING).search(file.path.rpartition("/")[2]):
                continue
            if not language.grammar:
                yield from _in_bare_text(file)
                continue
            for string in strings(file, _START):
                yield from _in_string(string, values)


def function_around(node: Node) -> Function | None:
    """The innermost function that has a name, since a closure is a part of that. Else the outermost."""
    functions = functions_at(node)
    return next((function for function in functions if function.name), functions[-1] if functions else None)


def is_migrating(node: Node) -> bool:
    """Whether code belongs to a migration, and so may be written for an earlier schema."""
    function = function_around(node)
    names = [owner_at(node), *(each.name for each in functions_at(node))]
    alters = function and "ALTER TABLE" in function.node.text.upper()
    return bool(alters or pattern(_MIGRATING).search(" ".join(names)))


def is_in_loop(node: Node) -> bool:
    """Whether it is in the body of a loop, or of a callback for each item, within its function."""
    function = function_around(node)
    around = takewhile(lambda outer: not function or outer is not function.node, node.ancestors())
    return any((body := _repeated_part(outer)) and body.holds(node.start) for outer in around)


def _repeated_part(node: Node) -> Node | None:
    if node.kind is Syntax.FUNCTION:
        return node if pattern(_ITERATORS).fullmatch(node.holder.name) else None
    if node.type.endswith(("_comprehension", "generator_expression")):
        return node.parts[0]
    is_loop = pattern(_LOOPS).fullmatch(node.type) and node.parts
    return (node.field("body") or node.parts[-1]) if is_loop else None


def _in_string(string: String, values: StringValues) -> Iterator[FoundQuery]:
    node = string.node
    if is_docstring(node) or is_migrating(node):
        return
    text, offsets = _filled(string, values)
    uses = _uses(node)
    sites = [node, *uses]
    function = next(filter(None, map(function_around, sites)), None)
    is_repeated = any(is_in_loop(site) or _is_batched(site) for site in sites)
    is_extended = _is_given_to_a_builder(node) or any(map(_is_extended, uses))
    for start, end, is_last in _spans(text):
        sql = text[start:end] + HOLE * (is_extended and is_last)
        yield FoundQuery(
            sql,
            node.file.locate(offsets[start], offsets[end - 1] + 1),
            QueryOrigin.ASSEMBLED if HOLE in sql else QueryOrigin.LITERAL,
            function.node.location if function else None,
            is_repeated,
        )


def _spans(text: str) -> Iterator[tuple[int, int, bool]]:
    """Where each query starts and ends, and whether no other statement follows it."""
    if text.partition(" ")[0].upper() in VERBS and not pattern(r";|--|/\*").search(text):
        # Most strings are one bare statement, and lexing each is a large part of the time.
        yield 0, len(text.rstrip()), True
        return
    pieces = list(statements(text))
    for tokens in (tokens for tokens in pieces if tokens[0].word in VERBS):
        yield tokens[0].start, tokens[-1].end, tokens is pieces[-1]


def _filled(string: String, values: StringValues) -> tuple[str, list[int]]:
    """A query is shown where it is written, so a constant's text takes the place of what stands before it."""
    if not (string.holes or pattern(r"[%{}|]").search(string.text)):
        return string.text, string.offsets
    filled, own = values.filled(string.node), {(string.node.file, at) for at in string.offsets}
    offsets = (place[1] if place in own else string.offsets[0] for place in filled.places)
    return filled.text, list(accumulate(offsets, max))


def _uses(node: Node) -> list[Node]:
    """The other mentions of the variable that gets this string, or the statement prepared from it."""
    holders = takewhile(
        lambda n: n.kind not in (Syntax.BLOCK, Syntax.FUNCTION, Syntax.CLASS), node.ancestors()
    )
    around = list(holders)
    binding = next((read_binding(n) for n in around if n.kind is Syntax.BINDING), None)
    if binding is None:
        return []
    calls = [n.name for n in around if n.kind is Syntax.CALL and n.start >= binding.node.start]
    # What any other call gives back is the query's result.
    if calls and not pattern(_KEEPS_SQL).fullmatch(calls[0]):
        return []
    left = binding.left.values[0] if binding.left.values else binding.left
    scope = node.within(Syntax.FUNCTION) or node.file.root
    name = left.label.text if left.label else ""
    found = node.file.mentions(name, scope.start if scope is node.file.root else binding.node.end, scope.end)
    return [use for use in found if not binding.node.holds(use.start)]


def _is_extended(use: Node) -> bool:
    """Whether more text is put after it, as in `sql += ...`, `sql + ...` and `sql.push_str(...)`."""
    after = use.file.text[use.end : use.end + 24]
    adds = re.match(r"\s*(?:\+=|\.=|<<|\.\s*(?:push|append|add|concat|Write))", after)
    is_operand = is_joined(use.holder) or use.within(Syntax.STRING) is not None
    is_formatted = use.holder.kind is Syntax.CALL and re.fullmatch(r"(?i)s?printf|format", use.holder.name)
    return bool(adds or is_operand or is_formatted or _is_given_to_a_builder(use))


def _is_given_to_a_builder(node: Node) -> bool:
    call = node.holder
    if call.kind is Syntax.COLLECTION:
        # Its items may be the lines of one statement.
        later = call.values[1:2] if call.values[:1] == [node] else []
        return any(re.match(r"(?i)\W*(?:where|and|order|(?:\w+ )?join)\b", item.text) for item in later)
    names = (link.name for link in call.chain[-2:]) if call.kind is Syntax.CALL else ()
    return any(pattern(_BUILDERS).fullmatch(name) for name in names)


def _is_batched(site: Node) -> bool:
    holder = site.holder
    return holder.kind in (Syntax.CALL, Syntax.MEMBER) and bool(pattern(_BATCHES).fullmatch(holder.name))


def _in_bare_text(file: File) -> Iterator[FoundQuery]:
    """The queries in a language that idlint cannot parse. Each counts as assembled, since it may be."""
    if not pattern(_START).search(file.text):
        return
    comment = r"//[^\n]*|/\*.*?\*/" + (r"|#[^\n]*" if file.family == "elixir" else "")
    for match in pattern(
        rf"{comment}|(?P<run>{_LITERAL}(?:\s*\+?\s*{_LITERAL})*)(?P<more>\s*(?:\+|<>|<<))?"
    ).finditer(file.text):
        literals = (literal.removeprefix("r") for literal in pattern(_LITERAL).findall(match["run"] or ""))
        text = "".join(each[3:-3] if each[:3] == each[0] * 3 else each[1:-1] for each in literals)
        text = re.sub(r"[$#]\{[^}]*\}|\$[A-Za-z_]\w*", HOLE, text.replace("\\n", "\n").replace('\\"', '"'))
        if pattern(_START).match(f"\n{text}"):
            yield FoundQuery(
                text + HOLE * bool(match["more"]), file.locate(*match.span("run")), QueryOrigin.ASSEMBLED
            )
