"""Saying why SQLite refused a statement, without quoting a stored value, and reading on after it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import apsw

from idlint.model.engine import Dialect
from idlint.model.location import Unchecked
from idlint.read.splitter import Splitter
from idlint.read.statements import Statement
from idlint.read.templates import TAG

_DDL_LINE = (
    r"(?im)^[ \t]*((?:CREATE|ALTER|DROP)\s+(?:UNIQUE\s+|VIRTUAL\s+|TEMP\w*\s+)?"
    r"(?:TABLE|INDEX|VIEW|TRIGGER)\b)"
)


def is_syntax_error(error: Exception) -> bool:
    message = str(error)
    return message.endswith("syntax error") or message.startswith(
        ("unrecognized token", "incomplete input", "unknown table option")
    )


def is_runaway(error: Exception) -> bool:
    return isinstance(error, apsw.InterruptError | apsw.FullError | apsw.NoMemError | MemoryError)


def explain(statement: Statement, error: Exception) -> Unchecked:
    at = _offset(statement, error)
    if at is None:
        location = statement.location
    else:
        word = re.match(r"\w+|.?", statement.text[at : at + 100])
        location = statement.locate(at, len(word[0]) if word else 0)
    reason = _reason(statement, error, at, may_quote=bool(location.text))
    return Unchecked(location, reason)


def lacks_semicolon(statement: Statement, error: Exception) -> bool:
    """Whether all that is wrong is that the next statement began."""
    return _offset(statement, error) in _resumptions(statement)


def runs_on(statement: Statement) -> bool:
    return bool(_resumptions(statement))


def swallowed(statement: Statement) -> Iterator[Statement]:
    """The statements that ran into one for want of a semicolon, a parenthesis or a closing quote."""
    for start, end in pairwise([0, *_resumptions(statement), len(statement.text)]):
        for piece in Splitter([statement.text[start:end]], Dialect.SQLITE):
            base = start + piece.passage.offset
            if piece.end > piece.start and not piece.is_command:
                yield replace(statement.part(base + piece.start, base + piece.end), repeats=piece.repeats)


def _resumptions(statement: Statement) -> list[int]:
    return [match.start(1) for match in re.finditer(_DDL_LINE, statement.text) if match.start(1)]


def _offset(statement: Statement, error: Exception) -> int | None:
    offset = getattr(error, "error_offset", -1)
    return len(statement.text.encode()[:offset].decode(errors="ignore")) if offset >= 0 else None


def _reason(statement: Statement, error: Exception, at: int | None, *, may_quote: bool) -> str:
    if is_runaway(error):
        need = "too long" if isinstance(error, apsw.InterruptError) else "too much memory"
        return f"this statement was stopped: it took {need}"
    if isinstance(error, ValueError):
        return "this statement holds a NUL character or broken text"
    message = " ".join(str(error).split())
    if not is_syntax_error(error):
        return message[:300]
    if at is not None and (tag := re.match(TAG, statement.text[at : at + 400])) and may_quote:
        return f"the template tag {tag[0]} has no value that idlint can know"
    if at is not None and re.search(r"(?i)\bALTER\s+COLUMN\s", statement.text[:at][-200:]):
        return "SQLite has no such ALTER COLUMN; for libSQL, check the output of .schema"
    if lacks_semicolon(statement, error):
        return "syntax error: the statement before this one does not end"
    if re.match(r"""unrecognized token: "['"`\[]""", message):
        return "syntax error: this quote is never closed"
    if message.startswith("incomplete"):
        return "syntax error: the statement is unfinished"
    if message.startswith("unknown table option"):
        return message[:100]
    near = re.search(r'"([^\'\s]{1,60})"', message)
    return f'syntax error near "{near[1]}"' if near and may_quote else "syntax error"
