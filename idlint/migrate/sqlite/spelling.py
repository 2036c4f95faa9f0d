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


def in_main(name: str) -> str:
    return f"[main].{identifier(name)}"


def creation(sql: str) -> str:
    """A CREATE statement as SQLite stores it, with the name right after TABLE, INDEX or TRIGGER."""
    sql = terminable(sql)
    tokens = tokenize(sql)
    name = next(after for kind, after in pairwise(tokens) if kind.word in ("TABLE", "INDEX", "TRIGGER"))
    for target in reversed(_exposed_targets(tokens)):
        sql = f"{sql[: target.start]}[{target.name}]{sql[target.end :]}"
    return f"{sql[: name.start]}[main].{sql[name.start :]}"


def _exposed_targets(tokens: list[Token]) -> list[Token]:
    """The targets of a trigger's statements that use no NEW or OLD. Another shell could run those alone."""
    targets = []
    for start, end in pairwise(place for place, token in enumerate(tokens) if token.word == ";"):
        piece = tokens[start + 1 : end]
        uses_row = any(a.word in ("NEW", "OLD") and b.word == "." for a, b in pairwise(piece))
        if piece[0].word in _BEFORE_TARGET and not uses_row:
            targets.append(next((token for token in piece if token.word not in _BEFORE_TARGET), piece[-1]))
    return [target for target in targets if "]" not in target.name]
