"""String literals, with those that are joined to them, and a map from their text back to the file."""

from collections.abc import Iterator
from typing import NamedTuple

from idlint.model.location import HOLE, Location
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import File, Node

_OPENING = r"""<<<[^\n]*+|%[qQ]?[^\w\s]|[a-zA-Z$@]{0,3}#*+(?:"{3,}+(?=.)|'{3}(?=.)|["'`])|:"""
_HOLE_MARK = r"(?:\$?\{|\\#*\(|\$)$"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "s": " ", "\n": ""}


class String(NamedTuple):
    #: The literal, or the whole of the expression that joins several.
    node: Node
    #: Without quotes and escapes, and with HOLE for each value that is put in.
    text: str
    #: Where each character of the text stands in the file.
    offsets: list[int]
    #: The values that are put in, by their place in the text.
    holes: dict[int, Node]

    def span(self, start: int, end: int) -> Node:
        """The source of `text[start:end]`."""
        return self.node.file.span(self.offsets[start], self.offsets[end - 1] + 1)

    def locate(self, start: int, end: int) -> Location:
        return self.span(start, end).location


def strings(file: File, wanted: str) -> Iterator[String]:
    """Each string in which a match of a pattern starts. A file with no match is not parsed."""
    seen = set()
    for match in pattern(wanted).finditer(file.text):
        if (node := string_at(file, match.start())) and node not in seen:
            seen.add(node)
            yield read_string(node)


def string_at(file: File, offset: int) -> Node | None:
    """The literal that holds an offset, with all that is joined to it."""
    start = file.at(offset)
    kinds = (n for n in (start, *start.ancestors()) if n.kind is Syntax.STRING or n.type == "heredoc_body")
    node = next(kinds, None)
    if node and node.type == "heredoc_body" and file.family == "php":
        node = node.parent
    elif node and node.type == "heredoc_body":
        # Ruby's stands below the line on which it is used.
        marks = (file.at(at.start()) for at in file.span(max(0, node.start - 400), node.start).search("<<"))
        node = next((mark for mark in marks if mark.type == "heredoc_beginning"), None)
    while node and is_joined(node.holder):
        node = node.holder
    return node


def is_joined(node: Node) -> bool:
    return node.kind is Syntax.OPERATION and (node.operator in ("+", ".") or "string" in node.type)


def is_docstring(node: Node) -> bool:
    statements = ("expression_statement", "block", "module")
    return node.file.family == "python" and node.parent is not None and node.parent.type in statements


def text_of(node: Node) -> str | None:
    """The value of a literal, or of a Ruby symbol, into which nothing is put."""
    found = read_string(node) if node.kind is Syntax.STRING else None
    return found.text if found and not found.holes else None


def read_string(node: Node) -> String:
    """Any expression can be read: one that is no string is a single hole."""
    text, offsets, holes = list[str](), list[int](), dict[int, Node]()
    pending = [node]
    while pending:
        part = pending.pop().inner
        if is_joined(part):
            pending += part.parts[::-1]
            continue
        for piece, at in _pieces(part) if part.kind is Syntax.STRING else [(part, part.start)]:
            if isinstance(piece, Node):
                holes[len(offsets)] = piece
            text.append(HOLE if isinstance(piece, Node) else piece)
            offsets += range(at, at + len(text[-1]))
    return String(node, "".join(text), offsets, holes)


def _pieces(literal: Node) -> Iterator[tuple[str | Node, int]]:
    file, text = literal.file, literal.file.text
    opening = pattern(_OPENING).match(text, literal.start, literal.end)
    mark = opening.group() if opening else ""
    start, end = literal.start + len(mark), literal.end - len(mark.lstrip("rRbBfFuU$@:%qQ"))
    if literal.type == "heredoc_beginning":
        body = file.at(text.find("\n", literal.end) + 1)
        literal = next((n for n in (body, *body.ancestors()) if n.type == "heredoc_body"), literal)
        start = literal.start
    if content := next((part for part in literal.parts if part.type == "raw_string_content"), None):
        start, end = content.start, content.end
    if "doc" in literal.type:
        end = text.rfind("\n", start, literal.end)
    is_raw = "raw" in literal.type or bool(pattern("[rR@]").search(mark))
    # Java's text blocks keep a space at a line's end as `\s`.
    letters = "ntrs" if file.family == "jvm" else "ntr"
    escape = pattern('"(")' if "@" in mark else "(?!)" if is_raw else rf"\\([{letters}\n\\\"'`$])")
    for hole in (*_holes(literal), None):
        stop = _hole_start(hole) if hole else end
        for match in escape.finditer(text, start, stop):
            yield text[start : match.start()] + _ESCAPES.get(match[1], match[1]), start
            start = match.end()
        yield text[start:stop], start
        if hole:
            yield hole.inner, hole.start
            start = hole.end + text.endswith(("{", "("), stop, hole.start)


def _holes(literal: Node) -> list[Node]:
    values = (Syntax.WRAPPER, Syntax.NAME, Syntax.MEMBER, Syntax.CALL, Syntax.INDEX)
    nested = literal.walk(into=lambda node: node.type in ("heredoc_body", "raw_str_interpolation"))
    return [node for node in nested if node.kind in values]


def _hole_start(hole: Node) -> int:
    """Kotlin, Swift and PHP leave the marks around a hole outside its node."""
    mark = next(hole.file.span(max(0, hole.start - 3), hole.start).search(_HOLE_MARK), None)
    is_outside = hole.file.family in ("jvm", "swift", "php")
    return mark.start() if mark and is_outside else hole.start
