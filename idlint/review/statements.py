"""What a migration's statements do to tables, from their first words."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from idlint.model.engine import Dialect
from idlint.model.history import MigrationStatement
from idlint.model.schema import fold
from idlint.sql.tokens import Token, scan

_NOUNS = ("TABLE", "INDEX", "VIEW", "TRIGGER", "INTO", "UPDATE", "FROM")
_FILLERS = ("IF", "NOT", "EXISTS", "ONLY", "CONCURRENTLY")


class Opening(NamedTuple):
    """A statement such as `DROP TABLE name` or `ALTER TABLE name RENAME column TO other`."""

    statement: MigrationStatement
    #: Its verb and noun, such as "CREATE INDEX" or "INSERT INTO".
    kind: str
    #: Folded, and without a schema.
    name: str
    #: The next few tokens after the name.
    rest: Sequence[Token]

    @property
    def new_name(self) -> str | None:
        """Where it renames a table."""
        is_rename = self.kind == "ALTER TABLE" and [token.word for token in self.rest[:2]] == ["RENAME", "TO"]
        return fold(self.rest[-1].name) if is_rename else None


def openings(statements: Sequence[MigrationStatement], dialect: Dialect) -> Iterator[Opening]:
    return (Opening(statement, *_head(statement.text, dialect)) for statement in statements)


def table_of(sql: str, dialect: Dialect) -> str:
    """The folded name of the table that a statement is about; empty or another's if it is about none."""
    kind, name, rest = _head(sql, dialect)
    words = [token.word for token in rest]
    if kind.endswith(("INDEX", "TRIGGER")) and "ON" in words:
        return _named(rest[words.index("ON") + 1 :])[0]
    return name


def _head(sql: str, dialect: Dialect) -> tuple[str, str, Sequence[Token]]:
    tokens = list(islice(scan(sql, dialect, comments=False), 24))
    noun = next((n for n, token in enumerate(tokens[:5]) if token.word in _NOUNS), None)
    if noun is None:
        return "", "", ()
    return f"{tokens[0].word} {tokens[noun].word}", *_named(tokens[noun + 1 :])


def _named(tokens: Sequence[Token]) -> tuple[str, Sequence[Token]]:
    while tokens and (tokens[0].word in (*_FILLERS, ".") or [t.word for t in tokens[1:2]] == ["."]):
        tokens = tokens[1:]
    return (fold(tokens[0].name), tokens[1:]) if tokens else ("", ())
