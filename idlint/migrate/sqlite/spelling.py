"""Statements spelt so that only SQLite accepts them.

A script may be fed to psql or mysql by mistake, and those go on after errors with no transaction. Square
brackets are a syntax error there, and SQLite does not store a `[main].` with the definition.
"""

from itertools import pairwise

from idlint.edit.sqlite.splice import terminable
from idlint.sql.names import identifier
from idlint.sql.tokens import Token, tokenize

_BEFORE_TARGET = frozenset(
    {"INSERT", "REPLACE", "UPDATE", "DELETE", "INTO", "FROM", "OR", "ROLLBACK", "ABORT", "FAIL", "IGNORE"}
)
#: To a client that splits at every semicolon, this makes the next statement a syntax error.
_SPOILER = "/*;*/"


def in_main(name: str) -> str:
    return f"[main].{identifier(name)}"


def creation(sql: str) -> str:
    """A CREATE statement as SQLite stores it, with the name right after TABLE, INDEX or TRIGGER."""
    sql = terminable(sql)
    tokens = tokenize(sql)
    name = next(after for kind, after in pairwise(tokens) if kind.word in ("TABLE", "INDEX", "TRIGGER"))
    for end, first, target in reversed(_exposed(tokens)):
        if "]" not in target.name:
            sql = f"{sql[: target.start]}[{target.name}]{sql[target.end :]}"
        if _SPOILER not in sql[end.end : first.start]:
            sql = f"{sql[: first.start]}{_SPOILER} {sql[first.start :]}"
    return f"{sql[: name.start]}[main].{sql[name.start :]}"


def _exposed(tokens: list[Token]) -> list[tuple[Token, Token, Token]]:
    """A trigger's statements that use no NEW or OLD, which could run alone if a client cut it apart.

    Each is the semicolon before it, its first word, and its target.
    """
    found = []
    for start, end in pairwise(place for place, token in enumerate(tokens) if token.word == ";"):
        piece = tokens[start + 1 : end]
        uses_row = any(a.word in ("NEW", "OLD") and b.word == "." for a, b in pairwise(piece))
        if piece[0].word in _BEFORE_TARGET and not uses_row:
            target = next((token for token in piece if token.word not in _BEFORE_TARGET), piece[-1])
            found.append((tokens[start], piece[0], target))
    return found
