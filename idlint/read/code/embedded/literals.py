"""The SQL in a file's strings, with the constants that are put into it, and HOLE for any other value."""

import re
from collections.abc import Iterator
from itertools import count

from idlint.model.location import HOLE
from idlint.read.code.embedded.spliced import Spliced
from idlint.source.constants import constant
from idlint.source.definitions import read_binding
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.strings import is_joined, read_string, strings
from idlint.source.tree import File, Node

_NAME = rf"[\w{HOLE}.\"'`\[\]$%{{}}-]+"
_DDL = (
    r"(?:create|alter|drop)\s+(?:(?:or\s+replace|unique|virtual|temp\w*|unlogged|materialized|fulltext)\s+)*"
    r"(?:table|index|view|trigger|type|extension|sequence|function|domain|schema)\b"
)
_DATA = (
    r"insert\s+(?:into|or|ignore)\b|replace\s+into\b|delete\s+from\b|pragma\s|rename\s+table\b|comment\s+on\b"
)
_WORDS = rf"(?i)(?:\b|(?<=\\[nt]))(?:{_DDL}|{_DATA}|update\s|select\s|truncate\s)"
_OPENS_SQL = (
    rf"(?i)(?:\s|--[^\n]*+|/\*.*?\*/|{HOLE}\s*[;\n])*+(?:{_DDL}|{_DATA}|update\s+(?:or\s+\w+\s+)?{_NAME}\s+(?:\w+\s+){{0,2}}set\b"
    r"|select\s.*\bfrom\b|with\s.*\bas\s*\(|do\s+\$|(?:begin|start|savepoint|set|use)\b[^;]{0,80};|(?-i:TRUNCATE)\s)"
)
_PLACEHOLDER = (
    r"%(?:\((?P<key>\w+)\)|\[(?P<nth>\d+)\]|(?P<java>\d+)\$)?[sdvqw@]|\$?\{(?P<name>\w*)\}|%%|\{\{|\}\}"
)
_FORMATTERS = frozenset({"sprintf", "format", "formatted", "formatcp", "sqlite3_mprintf"})
#: Calls and members that give back their text, for all that SQL cares.
_UNCHANGED = (
    r"(?i)trim\w*|strip\w*|dedent|cleandoc|squish|freeze|to_?(?:string|owned|s)|into|as_str|rawvalue|text|raw"
)
_DEEPEST, _LONGEST = 6, 2**20


class Literals:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._values: dict[Node, Spliced | None] = {}
        #: Strings that are part of a longer one.
        self._absorbed: set[Node] = set()

    def of(self, file: File) -> list[tuple[Node, Spliced]]:
        found = []
        for string in strings(file, _WORDS):
            if string.node not in self._absorbed and not _is_docstring(string.node):
                earlier = set(self._absorbed)
                sql = self._whole(string.node)
                if pattern(_OPENS_SQL).match(sql.text):
                    found.append((string.node, sql))
                else:
                    self._absorbed = earlier
        return [(node, sql) for node, sql in found if node not in self._absorbed]

    def _whole(self, node: Node) -> Spliced:
        sql = self._formatted(node, 0)
        for later in _continuations(node):
            if _is_finished(sql.text, later):
                break
            value = self._value(later, 1) if later else None
            sql = Spliced.joined([sql.followed_by("\n" * _is_listed(node)), value]) if value else sql
            if later is None or value is None:
                return sql.followed_by(HOLE)
        # A template that is filled in elsewhere.
        marks = pattern(r"'[^']*'|--[^\n]*|(%(?:\(\w+\))?[sdv]\b|\$?\{\{?\s*[\w.]*\s*\}\}?)").finditer(
            sql.text
        )
        sql = sql.with_spans((*mark.span(), HOLE) for mark in marks if mark[1])
        # A table is the same in whichever schema it is put.
        qualifiers = re.finditer(rf'(?<=\s)(["`]?){HOLE}\1\.(?=[\w"`])', sql.text)
        return sql.with_spans((*mark.span(), "") for mark in qualifiers)

    def _formatted(self, node: Node, depth: int) -> Spliced:
        """A string with its own holes filled, and with those of the call that formats it."""
        string, file = read_string(node), node.file
        sql = Spliced(string.text, [(file, at) for at in string.offsets])
        sql = sql.with_spans(
            (at, at + 1, self._value(hole, depth + 1) or HOLE) for at, hole in string.holes.items()
        )
        if node.holder.name in ("trimMargin", "stripMargin"):
            sql = sql.with_spans((*m.span(), " ") for m in re.finditer(r"(?m)^[ \t]*\|", sql.text))
        given = _format_arguments(node)
        if given is None:
            return sql
        turn = count()

        def filled(mark: re.Match[str]) -> Spliced | str:
            if mark[0] in ("%%", "{{", "}}"):
                return mark[0][0]
            nth = mark["nth"] or mark["java"]
            key = str(int(nth) - 1) if nth else mark["key"] or mark["name"] or str(next(turn))
            at = sql.places[mark.start()][1] + 1
            # Rust takes a name from the scope around.
            value = given.get(key) or (file.span(at, at + len(key)) if file.family == "rust" else None)
            return (value and self._value(value, depth + 1)) or HOLE

        return sql.with_spans(
            (*mark.span(), filled(mark)) for mark in pattern(_PLACEHOLDER).finditer(sql.text)
        )

    def _value(self, node: Node, depth: int) -> Spliced | None:
        node = node.inner
        if node not in self._values:
            # A constant that is defined by itself has no value.
            self._values[node] = None
            value = self._evaluate(node, depth) if depth < _DEEPEST else None
            self._values[node] = value if value and len(value.text) < _LONGEST else None
        return self._values[node]

    def _evaluate(self, node: Node, depth: int) -> Spliced | None:
        if node.text.isdigit():
            return Spliced.copied(node.file, node.start, node.end)
        if node.kind is Syntax.STRING or is_joined(node):
            self._absorbed.add(node)
            return self._formatted(node, depth)
        if node.receiver and pattern(_UNCHANGED).fullmatch(node.name) and not node.values:
            return self._value(node.receiver, depth)
        if node.kind is Syntax.CALL:
            operands = (
                each for each in (node.receiver, *node.values[:1]) if each and each.kind is Syntax.STRING
            )
            is_plain = node.name.lower() in _FORMATTERS or pattern(_UNCHANGED).fullmatch(node.name)
            return next((self._value(each, depth) for each in operands if is_plain), None)
        value = constant(self._sources, node)
        return self._value(value, depth + 1) if value else None


def _is_docstring(node: Node) -> bool:
    statements = ("expression_statement", "block", "module")
    return node.file.family == "python" and node.parent is not None and node.parent.type in statements


def _format_arguments(node: Node) -> dict[str, Node] | None:
    """By position and by name, if the string is the template of a call or of `%`."""
    holder = node.holder
    if holder.kind is Syntax.OPERATION and holder.operator == "%" and holder.parts[0].inner is node:
        right = holder.parts[-1].inner
        if right.kind is not Syntax.COLLECTION:
            return {"0": right}
        items = right.items
    else:
        call = holder.holder if holder.kind is Syntax.MEMBER else holder
        if call.kind is not Syntax.CALL or call.name.lower() not in _FORMATTERS:
            return None
        if call.receiver is not node and call.values[:1] != [node]:
            return None
        items = call.items[call.receiver is not node :]
    return {item.key or str(number): item.value for number, item in enumerate(items)}


def _is_listed(node: Node) -> bool:
    return node.holder.kind is Syntax.COLLECTION or node.holder.name.lower() in ("join", "concat")


def _is_finished(sql: str, later: Node | None) -> bool:
    """Whether what follows is no part of this statement."""
    code = re.sub(r"'[^']*'|--[^\n]*", "", sql)
    if code.count("(") > code.count(")") or re.search(r"(?i)\b(?:table|exists|on|column|add)\s*$", code):
        return False
    goes_on = r"(?i)\s*(?:\(|on\s|where\s|without\s|strict\b|engine\b|add\s|not\s|default\s|references\s)"
    return not (later and later.kind is Syntax.STRING and re.match(goes_on, read_string(later).text))


def _continuations(node: Node) -> Iterator[Node | None]:
    """What is added after a string: by its list, by `append` or by `+=`. Then None."""
    holder = node.holder
    if _is_listed(node):
        yield from (value for value in holder.values if value.start >= node.end)
    elif holder.kind in (Syntax.BINDING, Syntax.CALL):
        whole = holder.outermost
        yield from (v for call in whole.calls if call.end > holder.end for v in _appended(call))
        binding = whole if whole.kind is Syntax.BINDING else whole.holder
        target = read_binding(binding).left if binding.kind is Syntax.BINDING else whole.chain[0]
        block = next((n for n in node.ancestors() if n.kind is Syntax.BLOCK), node.file.root)
        for statement in (part.inner for part in block.parts if part.start >= whole.end):
            if statement.kind is Syntax.BINDING and re.match(
                rf"{re.escape(target.text)}\s*[+.]=", statement.text
            ):
                yield read_binding(statement).right or statement.parts[-1].inner
            elif statement.chain[0].text == target.text and any(map(_appended, statement.calls)):
                yield from (value for call in statement.calls for value in _appended(call))
            else:
                break
    yield None


def _appended(call: Node) -> list[Node]:
    return call.values[:1] if call.name.lower() in ("append", "appendline", "push_str", "writestring") else []
