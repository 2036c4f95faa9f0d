"""Queries in the strings of the application's source."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from idlint.model.layout import Runner
from idlint.model.location import HOLE
from idlint.model.query import QueryOrigin
from idlint.model.schema import Schema
from idlint.queries.additions import BUILDERS, completed
from idlint.queries.found import FoundQuery, statements
from idlint.queries.text import VERBS
from idlint.source.definitions import Function, functions_at, functions_named, owner_at, read_binding
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.languages import language_of
from idlint.source.names import pattern
from idlint.source.strings import String, is_docstring, read_string, strings
from idlint.source.tree import File, Node
from idlint.source.values import StringValues

# Prose starts with one capital, so only these two spellings make it worth parsing a file.
_START = (
    r"""["'`\n][\s|\\]{0,200}+(?:(?:SELECT|select)\s++(?!\{\s)(?=[^;]{0,4000}?\b(?:FROM|from)\b)"""
    r"|(?:INSERT|insert|REPLACE|replace)\s++(?i:or|ignore|into)\b|(?:DELETE|delete)\s++(?i:from)\b"
    r"|(?:UPDATE|update)\s(?=[^;]{1,200}?\b(?:SET|set)\b)|(?:WITH|with)\s(?=[^;]{1,200}?\b(?:AS|as)\s*\())"
)
#: What follows a start that is written elsewhere, as in `ALL_USERS + " WHERE id = ?"`.
_REST = r"""["'`}]\s{0,200}+(?:WHERE|where|(?:INNER |LEFT )?JOIN)\s"""
_MIGRATING = r"(?i)migrat|upgrade|downgrade"
_MIGRATION_FILE = r"(?i)(?:migrat|upgrade|downgrade|/migrations?/)[^/]*$"
_KEEPS_SQL = rf"{BUILDERS}|prep\w*|to_?\w+|into|from|new|trim\w*|strip|dedent|text|sql|s?printf|format"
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
            if file.path in migrations or pattern(_MIGRATION_FILE).search(file.path):
                continue
            if not language.grammar:
                yield from _in_bare_text(file)
                continue
            for string in strings(file, f"{_START}|{_REST}"):
                yield from _in_string(string, values, sources)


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


def _in_string(string: String, values: StringValues, sources: Sources) -> Iterator[FoundQuery]:
    node = string.node
    if is_docstring(node) or is_migrating(node):
        return
    text, offsets = _filled(string, values)
    if text.startswith(HOLE) and 0 in string.holes and (head := _returned(string.holes[0], values, sources)):
        text, offsets = head + text[1:], offsets[:1] * len(head) + offsets[1:]
    uses = _uses(node)
    sites = [node, *uses]
    function = next(filter(None, map(function_around, sites)), None)
    is_repeated = any(is_in_loop(site) or _is_batched(site) for site in sites)
    for start, end, is_last in _spans(text):
        written, place = text[start:end], node.file.locate(offsets[start], offsets[end - 1] + 1)
        gap = " " * text[end : end + 1].isspace()
        texts = completed(written + gap, node, uses, values) if is_last else [written]
        # A look with an optional filter says nothing of the keys that its function assumes.
        owner = function.node.location if function and len(texts) == 1 else None
        for sql in map(str.rstrip, texts):
            origin = QueryOrigin.LITERAL if sql == written and HOLE not in sql else QueryOrigin.ASSEMBLED
            yield FoundQuery(sql, place, QueryOrigin.ASSEMBLED if texts[1:] else origin, owner, is_repeated)


def _returned(call: Node, values: StringValues, sources: Sources) -> str:
    """The text that a function of the same folder gives, as in `select_all("users") + " WHERE ..."`."""
    if call.kind is not Syntax.CALL or call.receiver or any(item.key for item in call.items):
        return ""
    files = (file for file in sources.holding(call.file.family, call.name) if file.folder == call.file.folder)
    found = [function for file in files for function in functions_named(file, call.name)]
    if len(found) != 1 or len(found[0].results) != 1:
        return ""
    given = dict(zip((parameter.name for parameter in found[0].parameters), call.values, strict=False))
    result = read_string(found[0].results[0])
    parts = {at: values.of(given.get(hole.text, hole)) for at, hole in result.holes.items()}
    return "".join(part.text if (part := parts.get(at)) else mark for at, mark in enumerate(result.text))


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
