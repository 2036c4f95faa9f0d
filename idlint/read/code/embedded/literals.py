"""The SQL in a file's strings, with the constants that are put into it, and HOLE for any other value."""

import re
from collections.abc import Iterator

from idlint.model.location import HOLE
from idlint.source.definitions import read_binding
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.spliced import Spliced
from idlint.source.strings import is_docstring, read_string, strings
from idlint.source.tree import File, Node
from idlint.source.values import StringValues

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


class Literals:
    def __init__(self, sources: Sources) -> None:
        self._values = StringValues(sources, follows_calls=True)

    def of(self, file: File) -> list[tuple[Node, Spliced]]:
        found = []
        for string in strings(file, _WORDS):
            if string.node not in self._values.absorbed and not is_docstring(string.node):
                earlier = set(self._values.absorbed)
                sql = self._whole(string.node)
                if pattern(_OPENS_SQL).match(sql.text):
                    found.append((string.node, sql))
                else:
                    self._values.absorbed = earlier
        return [(node, sql) for node, sql in found if node not in self._values.absorbed]

    def _whole(self, node: Node) -> Spliced:
        sql = self._values.filled(node)
        for later in _continuations(node):
            if _is_finished(sql.text, later):
                break
            value = self._values.of(later) if later else None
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
