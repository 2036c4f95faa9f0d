"""What a statement does, and to what, from its first words."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from idlint.model.engine import Dialect
from idlint.model.schema import fold
from idlint.sql.tokens import Token, scan

WRITES = ("INSERT", "REPLACE", "UPDATE", "DELETE")
_NOUNS = ("TABLE", "INDEX", "VIEW", "TRIGGER")
_FILLERS = ("IF", "NOT", "EXISTS", "ONLY", "CONCURRENTLY", "IGNORE", "INTO", "FROM", ".")


class Opening(NamedTuple):
    """A statement such as `DROP TABLE name` or `ALTER TABLE name RENAME column TO other`."""

    #: Its first word, with INSERT for REPLACE. For DDL its noun too, as in "CREATE INDEX".
    kind: str
    #: Folded, and without a schema.
    name: str = ""
    #: The tokens before the name, and those after it.
    lead: Sequence[Token] = ()
    rest: Sequence[Token] = ()

    @property
    def verb(self) -> str:
        return self.kind.partition(" ")[0]

    @property
    def table(self) -> str:
        """The table that an index or a trigger is on; else the name."""
        words = [token.word for token in self.rest]
        if self.kind.endswith(("INDEX", "TRIGGER")) and "ON" in words:
            return _named("", self.rest, words.index("ON") + 1).name
        return self.name

    @property
    def new_name(self) -> str:
        """The name that it gives a table; empty unless it renames one."""
        is_rename = self.kind == "ALTER TABLE" and [token.word for token in self.rest[:2]] == ["RENAME", "TO"]
        return _named("", self.rest, 2).name if is_rename else ""

    @property
    def event(self) -> str:
        """What fires a trigger."""
        return next((token.word for token in self.rest if token.word in WRITES), "")

    @property
    def pragma(self) -> str:
        return self.name if self.kind == "PRAGMA" else ""

    @property
    def controls_transaction(self) -> bool:
        return self.kind in ("BEGIN", "COMMIT", "END", "ROLLBACK")


def opening(sql: str, dialect: Dialect = Dialect.SQLITE) -> Opening:
    """What a statement does. Only its first tokens are read, so that a long one costs no more."""
    return opening_of(list(islice(scan(sql, dialect, comments=False), 24)))


def opening_of(tokens: Sequence[Token]) -> Opening:
    words = [*(token.word for token in tokens[:5]), "", ""]
    verb, noun = words[0], next((word for word in words if word in _NOUNS), None)
    if verb in (*WRITES, "PRAGMA"):
        return _named(verb.replace("REPLACE", "INSERT"), tokens, 3 if words[1] == "OR" else 1)
    if verb in ("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE") and noun:
        return _named(f"{verb} {noun}", tokens, words.index(noun) + 1)
    return Opening(verb)


def _named(kind: str, tokens: Sequence[Token], at: int) -> Opening:
    while at < len(tokens) - 1 and (tokens[at].word in _FILLERS or tokens[at + 1].word == "."):
        at += 1
    return Opening(kind, fold(tokens[at].name) if at < len(tokens) else "", tokens[:at], tokens[at + 1 :])
