"""INSERT statements in strings, and in the query files that sqlc and its kin compile."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from idlint.model.location import HOLE
from idlint.source.names import pattern
from idlint.source.strings import String, read_string, string_at
from idlint.source.tree import File, Node
from idlint.sql.tokens import Token, TokenKind, blanked, closing, split_commas, tokenize

_LONGEST = 12_000
_INSERT = r"(?:NSERT|nsert|EPLACE|eplace|GNORE|gnore)(?:\(.)?\s++(?i:into)[\s\\]"
_PLACEHOLDER = (
    r"\?\d{0,4}|\$\d{1,4}|%s|(?<![:\w])[:@$][A-Za-z_][\w.]*+|%\(\w++\)s|#\{[\w.]++|sqlc\.n?arg\(\W?\w++"
)


class Slot(NamedTuple):
    """What a statement gives one column."""

    sql: Node
    #: An expression of the program that is written into the statement.
    hole: Node | None = None
    position: int | None = None
    name: str = ""


class Insert(NamedTuple):
    #: The string, or the strings joined together, that hold it.
    node: Node
    #: Empty where the program puts the name in.
    table: str
    table_hole: Node | None
    #: Empty where they are not listed.
    columns: tuple[str, ...]
    #: Empty where the program builds the VALUES.
    slots: tuple[Slot, ...]
    #: How many values a call must bind for one row.
    arity: int


def inserts(file: File) -> Iterator[Insert]:
    found = (string_at(file, verb.end() - 2) for verb in islice(pattern(_INSERT).finditer(file.text), 500))
    for string in (
        _queries(file) if file.family == "sql" else map(read_string, dict.fromkeys(filter(None, found)))
    ):
        # A builder's `insert(...)` may supply the verb.
        heads = pattern(rf"{_INSERT}|^\s*+(?i:into)\s").finditer(string.text)
        yield from filter(None, (_parse(string, head.end()) for head in islice(heads, 50)))


def _queries(file: File) -> Iterator[String]:
    text = blanked(file.text, _is_comment)
    for found in pattern(rf"{_INSERT}[^;]*+").finditer(text):
        yield String(file.span(*found.span()), found[0], list(range(*found.span())), {})


def _is_comment(token: Token) -> bool:
    return token.kind is TokenKind.COMMENT


def _parse(string: String, start: int) -> Insert | None:
    sql = string.text[: start + _LONGEST]
    head = pattern(r"(?i)\s*+([^\s(]++)(?:\s++as\s++\w++)?\s*+(?:\(([^()]*+)\))?").match(sql, start)
    if not head or pattern(rf"[{HOLE}%{{]").search(head[2] or ""):
        return None
    names = pattern(r"\w+").findall(blanked(head[2] or "", _is_comment))
    is_computed = pattern(rf"[{HOLE}%{{]").search(head[1])
    table = "" if is_computed else next(reversed(pattern(r"[\w-]+").findall(head[1])), "")
    code = sql[:start] + blanked(
        sql[start:], lambda token: token.kind in (TokenKind.COMMENT, TokenKind.STRING)
    )
    marks = list(pattern(_PLACEHOLDER).finditer(code, start))
    anonymous = [mark.start() for mark in marks if mark[0] in ("?", "%s") and mark.start() >= head.end()]

    def hole(first: int, last: int) -> Node | None:
        return next((node for at, node in string.holes.items() if first <= at < last), None)

    slots = []
    for first, last in _values(sql, head.end()):
        mark = next((mark for mark in marks if first <= mark.start() < last), None)
        span = string.span(first, last)
        if mark is None:
            slots.append(Slot(span, hole(first, last)))
        elif mark.start() in anonymous or mark[0][1:].isdecimal():
            position = int(mark[0][1:]) - 1 if mark[0][1:].isdecimal() else anonymous.index(mark.start())
            slots.append(Slot(span, position=position))
        else:
            name = pattern(r"[\w.]+").findall(mark[0].removesuffix(")s"))[-1]
            slots.append(Slot(span, None, list(dict.fromkeys(m[0] for m in marks)).index(mark[0]), name))
    arity = max((slot.position + 1 for slot in slots if slot.position is not None), default=len(names))
    # A statement that is formatted takes its table from the first argument.
    is_formatted = head[1].strip('"`') in ("%s", "%v", "{}") and set("%{").isdisjoint(sql[: head.start(1)])
    table_hole = string.node.following if is_formatted else hole(*head.span(1))
    return Insert(string.node, table, table_hole, tuple(names), tuple(slots), arity)


def _values(sql: str, start: int) -> list[tuple[int, int]]:
    """Where each value of the first row stands."""
    tokens = tokenize(sql[start:].replace("#", " "))
    first = next(
        (n for n, token in enumerate(tokens[:6]) if token.word in ("VALUES", "VALUE", "SELECT")), None
    )
    if first is None or first + 1 >= len(tokens):
        return []
    row: list[Token] = tokens[first + 1 :]
    if [token.word for token in row[:3]] == ["*", "FROM", "UNNEST"]:
        row = row[3:]
    if row and row[0].word == "(":
        row = row[1 : closing(row, 0)]
    elif tokens[first].word == "SELECT":
        row = row[: next((n for n, token in enumerate(row) if token.word in ("FROM", "WHERE")), len(row))]
    else:
        return []
    return [
        (start + item[0].start - (item[0].word == "{"), start + item[-1].end) for item in split_commas(row)
    ]
