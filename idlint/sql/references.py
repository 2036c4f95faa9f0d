"""The columns that a MySQL or PostgreSQL expression names."""

from collections.abc import Iterator

from idlint.model.engine import Dialect
from idlint.model.schema import Index, fold
from idlint.sql.names import identifier
from idlint.sql.tokens import Token, TokenKind, tokenize


def references(text: str | None, dialect: Dialect) -> set[str]:
    """Each name that may be a column, folded."""
    return {fold(token.name) for token in _names(text or "", dialect)}


def index_references(index: Index, dialect: Dialect) -> set[str]:
    """Every column on which an index depends, folded."""
    names = {fold(name) for name in (*index.columns, *index.include)}
    return names.union(*(references(t, dialect) for t in (index.where, *(p.expression for p in index.parts))))


def rename_reference(text: str, old: str, new: str, dialect: Dialect) -> str:
    for token in reversed(list(_names(text, dialect))):
        if fold(token.name) == fold(old):
            text = text[: token.start] + identifier(new, dialect) + text[token.end :]
    return text


def _names(text: str, dialect: Dialect) -> Iterator[Token]:
    tokens = tokenize(text, dialect)
    words = ["", *(token.word for token in tokens), ""]
    for before, token, after in zip(words, tokens, words[2:], strict=False):
        is_name = token.kind in (TokenKind.WORD, TokenKind.QUOTED)
        if is_name and before not in ("::", "AS", "COLLATE") and after not in ("(", "."):
            yield token
