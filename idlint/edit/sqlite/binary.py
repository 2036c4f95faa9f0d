"""Expressions that were written for a text UUID, made to hold for its 16 bytes."""

from collections.abc import Collection, Sequence

from idlint.edit.model import EditError
from idlint.edit.sqlite import splice
from idlint.edit.sqlite.defaults import uuid_literal
from idlint.model.schema import fold
from idlint.sql.tokens import Token, TokenKind, tokenize

_EQUALITY = frozenset({"=", "==", "!=", "<>"})
_COMPARISON = _EQUALITY | {"<", ">", "<=", ">=", "IS"}
_NULL_TESTS = (["IS", "NULL"], ["IS", "NOT", "NULL"], ["NOT", "NULL"], ["ISNULL"], ["NOTNULL"])
# What may stand beside a comparison without binding tighter than it does.
_EDGES = frozenset({"(", ")", "AND", "OR", "NOT", "CASE", "WHEN", "THEN", "ELSE", "END"})


def rewrite(expression: str, columns: Collection[str]) -> str:
    """The same test on the converted columns, whose names are given folded."""
    tokens = tokenize(expression)
    for position in reversed(range(len(tokens))):
        if _is_one_of(tokens, position, columns) and (change := _change(tokens, position, columns)):
            expression = splice.replace(expression, [change[0]], change[1])
    return expression


def _change(tokens: Sequence[Token], position: int, columns: Collection[str]) -> tuple[Token, str] | None:
    """The literal that has to change for the column at this position, if one has to."""
    start = position - 2 if position >= 2 and tokens[position - 1].word == "." else position
    before = [token.word for token in tokens[max(0, start - 2) : start]]
    after = [token.word for token in tokens[position + 1 : position + 4]]
    if len(after) == 3 and after[0] == ")" and after[1] in _EQUALITY:
        value = tokens[position + 3]
        if before == ["LENGTH", "("] and value.text in ("16", "32", "36"):
            return value, "16"
        if before == ["TYPEOF", "("] and value.text in ("'text'", "'blob'"):
            return value, "'blob'"
    if any(after[: len(test)] == test for test in _NULL_TESTS):
        return None
    if len(after) >= 2 and after[0] in _COMPARISON and (not before or before[-1] in _EDGES):
        other = position + (4 if after[2:] == ["."] else 2)
        if _ends(tokens, other) and (
            _is_one_of(tokens, other, columns) or tokens[other].kind is TokenKind.BLOB
        ):
            return None
        if _ends(tokens, other) and (blob := uuid_literal(tokens[other])):
            return tokens[other], blob
        if _ends(tokens, other) and tokens[other].text == "''":
            return tokens[other], "x''"
    if len(before) == 2 and before[1] in _COMPARISON and _is_one_of(tokens, start - 2, columns):
        return None
    shown = " ".join(token.text for token in tokens)
    raise EditError(f"the expression `{shown}` treats {tokens[position].name} as text")


def _ends(tokens: Sequence[Token], position: int) -> bool:
    return position + 1 >= len(tokens) or tokens[position + 1].word in _EDGES


def _is_one_of(tokens: Sequence[Token], position: int, columns: Collection[str]) -> bool:
    if position >= len(tokens) or tokens[position].kind not in (TokenKind.WORD, TokenKind.QUOTED):
        return False
    qualifies = position + 1 < len(tokens) and tokens[position + 1].word in (".", "(")
    return not qualifies and fold(tokens[position].name) in columns
