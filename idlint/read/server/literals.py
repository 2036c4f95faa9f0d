"""The values in a VALUES list or a COPY block. Patterns find them: a dump has too many to make tokens of."""

import re
from collections.abc import Iterator
from functools import cache

from idlint.model.engine import Dialect
from idlint.model.evidence import Large, Value
from idlint.model.schema import Column, Kind
from idlint.read.samples import kept
from idlint.read.syntax import SYNTAX, compiled
from idlint.read.text import undecoded

_DEEPEST_CALL = 4
_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a"}
_LITERAL = (
    r"(?:0x|x')(?P<hex>[0-9a-f]*+)'?|(?P<number>[-+]?\d{1,20})|(?P<null>null)"
    r"|(?:_\w+\s*|(?P<escapes>e))?'(?P<string>.*)'(?:::[\w .]++)?"
)


def rows_in(text: str, start: int, dialect: Dialect) -> Iterator[str]:
    """The text inside each row's parentheses, with the closing one."""
    row = compiled(rf"(?:[\s,]|--[^\n]*+)*+\(({_run(dialect, ',')}\))")
    while match := row.match(text, start):
        yield match[1]
        start = match.end()


def cells_in(row: str, dialect: Dialect) -> list[str]:
    return compiled(rf"({_run(dialect, '')})[,)]").findall(row)


@cache
def _run(dialect: Dialect, also: str, depth: int = _DEEPEST_CALL) -> str:
    """A pattern for SQL that has no open quote or parenthesis, and no comma unless `also` is one."""
    nested = rf"|\({_run(dialect, ',', depth - 1)}\)" if depth else ""
    return rf"""(?:[^'"`(){"" if also else ","}]++|{SYNTAX[dialect].quoted}{nested})*+"""


def is_sampled(column: Column) -> bool:
    """Keys, and columns whose size varies. The text of a date or a float does not show its stored size."""
    return column.kind in (Kind.INTEGER, Kind.TEXT, Kind.BLOB, Kind.UUID, Kind.JSON) and not column.choices


def literal_value(text: str, column: Column, dialect: Dialect) -> Value:
    """Raises ValueError for anything but a literal that suits the column."""
    match = compiled(_LITERAL).fullmatch(text.strip())
    # A quote that is neither doubled nor escaped shows an expression, such as 'a' || 'b'.
    if match is None or "'" in re.sub(r"(?s)\\.|''", "", match["string"] or ""):
        raise ValueError(column.name)
    if match["null"]:
        return None
    if match["hex"] is not None:
        return kept(bytes.fromhex(match["hex"]))
    value = match["number"] or match["string"].replace("''", "'")
    if not SYNTAX[dialect].has_backslash_escapes:
        return _typed(_unescaped(value) if match["escapes"] else value, column)
    if column.kind is not Kind.BLOB:
        return _typed(_unescaped(value), column)
    # mysqldump writes bytes as they are, and decoding them as text cannot always be undone.
    raw = undecoded(_unescaped(value))
    return kept(raw) if value.isascii() or len(raw) == column.length else Large(column.length or len(raw))


def copied_value(text: str, column: Column) -> Value:
    return None if text == r"\N" else _typed(_unescaped(text), column)


def _unescaped(text: str) -> str:
    return (
        re.sub(r"(?s)\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text) if "\\" in text else text
    )


def _typed(text: str, column: Column) -> Value:
    if column.kind is Kind.INTEGER:
        return int(text)
    if column.kind is Kind.UUID:
        return bytes.fromhex(text.replace("-", ""))
    if column.kind is Kind.BLOB:
        return kept(bytes.fromhex(text[2:]) if text.startswith("\\x") else text.encode(errors="replace"))
    return kept(text)
