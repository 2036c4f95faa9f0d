"""Saying why SQLite refused a statement, without quoting a stored value, and reading on after it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import apsw

from idlint.model.engine import Dialect
from idlint.model.location import Cause, Unchecked
from idlint.model.schema import fold
from idlint.read.splitter import Splitter
from idlint.read.statements import Statement
from idlint.read.templates import TAG

_DDL_LINE = (
    r"(?im)^[ \t]*((?:CREATE|ALTER|DROP)\s+(?:UNIQUE\s+|VIRTUAL\s+|TEMP\w*\s+)?"
    r"(?:TABLE|INDEX|VIEW|TRIGGER)\b)"
)
RUNAWAYS = apsw.InterruptError | apsw.FullError | apsw.NoMemError | MemoryError
# SQLite tells these apart only in its messages. The first pattern that is found decides.
_CAUSES = (
    (r"syntax error$|^(?:unrecognized token|incomplete input|unknown table option)", Cause.SYNTAX),
    (r"no such (?:table|column|index|view|trigger|constraint)|has no column named", Cause.MISSING),
    (r"already exists|there is already|duplicate column name|reserved for internal use", Cause.EXISTS),
    # The application has functions and modules of its own, and the replay fires no INSTEAD OF trigger.
    (
        r"(?:no such|unknown) (?:function|collation|module|tokenizer)|it is a view|not authorized",
        Cause.NOT_FOLLOWED,
    ),
)


def cause_of(error: Exception) -> Cause:
    if isinstance(error, RUNAWAYS | apsw.TooBigError):
        return Cause.LIMIT
    if not isinstance(error, apsw.SQLError):
        # A constraint fails for the rows that the replay has, and those are not the real ones.
        return Cause.NOT_UNDERSTOOD if isinstance(error, ValueError) else Cause.NOT_FOLLOWED
    return next((cause for pattern, cause in _CAUSES if re.search(pattern, str(error))), Cause.REJECTED)


def missing_table(error: Exception) -> str | None:
    match = re.match(r"no such table: (?:main\.)?(.*)", str(error))
    return fold(match[1]) if match else None


def explain(statement: Statement, error: Exception) -> Unchecked:
    at = _offset(statement, error)
    if at is None:
        location = statement.location
    else:
        word = re.match(r"\w+|.?", statement.text[at : at + 100])
        location = statement.locate(at, len(word[0]) if word else 0)
    if cause_of(error) is not Cause.SYNTAX:
        return Unchecked(location, _refusal(error), cause_of(error))
    if at is not None and (tag := re.match(TAG, statement.text[at : at + 400])):
        reason = f"the template tag {tag[0]} has no value that idlint can know"
        return Unchecked(location, reason if location.text else "syntax error", Cause.NOT_FOLLOWED)
    return Unchecked(location, _syntax_error(statement, error, may_quote=bool(location.text)), Cause.SYNTAX)


def lacks_semicolon(statement: Statement, error: Exception) -> bool:
    """Whether all that is wrong is that the next statement began."""
    return _offset(statement, error) in resumptions(statement)


def swallowed(statement: Statement) -> Iterator[Statement]:
    """The statements that ran into one for want of a semicolon, a parenthesis or a closing quote."""
    for start, end in pairwise([0, *resumptions(statement), len(statement.text)]):
        for piece in Splitter([statement.text[start:end]], Dialect.SQLITE):
            base = start + piece.passage.offset
            if piece.end > piece.start and not piece.is_command:
                yield replace(statement.part(base + piece.start, base + piece.end), repeats=piece.repeats)


def resumptions(statement: Statement) -> list[int]:
    """Where a later line of the text seems to begin a statement of its own."""
    return [match.start(1) for match in re.finditer(_DDL_LINE, statement.text) if match.start(1)]


def _offset(statement: Statement, error: Exception) -> int | None:
    offset = getattr(error, "error_offset", -1)
    return len(statement.text.encode()[:offset].decode(errors="ignore")) if offset >= 0 else None


def _refusal(error: Exception) -> str:
    if isinstance(error, RUNAWAYS):
        need = "too long" if isinstance(error, apsw.InterruptError) else "too much memory"
        return f"this statement was stopped: it took {need}"
    if isinstance(error, ValueError):
        return "this statement holds a NUL character or broken text"
    return " ".join(str(error).split())[:300]


def _syntax_error(statement: Statement, error: Exception, *, may_quote: bool) -> str:
    message = " ".join(str(error).split())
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
