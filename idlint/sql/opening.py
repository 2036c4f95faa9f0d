"""What a statement does, and to what, from its first words."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from idlint.model.engine import Dialect
from idlint.model.schema import fold
from idlint.sql.tokens import Token, TokenKind, scan

WRITES = ("INSERT", "REPLACE", "UPDATE", "DELETE")
_NOUNS = ("TABLE", "INDEX", "VIEW", "TRIGGER")
_NAMES = (TokenKind.WORD, TokenKind.QUOTED, TokenKind.STRING)
#: What may stand before a name. SQLite takes the servers' own for names.
_FILLERS = ("NOT", "EXISTS", "INTO", "FROM", ".")
_SERVER_FILLERS = (*_FILLERS, "ONLY", "CONCURRENTLY", "IGNORE")


class Opening(NamedTuple):
    """A statement such as `DROP TABLE name` or `ALTER TABLE name RENAME column TO other`."""

    #: Its first word, with INSERT for REPLACE. For DDL its noun too, as in "CREATE INDEX".
    kind: str
    #: The name that follows, without a schema.
    subject: Token | None = None
    #: The tokens before the name, and those after it.
    lead: Sequence[Token] = ()
    rest: Sequence[Token] = ()
    #: Folded: the table that an index or a trigger is on, else the name.
    table: str = ""
    #: The name that it gives a table, folded; empty unless it renames one.
    new_name: str = ""

    @property
    def name(self) -> str:
        return _folded(self.subject)

    @property
    def verb(self) -> str:
        return self.kind.partition(" ")[0]

    @property
    def noun(self) -> str:
        """TABLE, INDEX, VIEW, TRIGGER or VIRTUAL, for DDL."""
        is_virtual = len(self.lead) > 1 and self.lead[1].word == "VIRTUAL"
        return "VIRTUAL" if is_virtual else self.kind.partition(" ")[2]

    @property
    def own_table(self) -> str | None:
        """The ordinary table that it makes, changes, drops, fills or indexes."""
        is_own = self.noun == "TABLE" or self.kind in ("INSERT", "CREATE INDEX")
        return self.table if is_own and self.subject else None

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
    return opening_of(list(islice(scan(sql, dialect, comments=False), 24)), dialect)


def opening_of(tokens: Sequence[Token], dialect: Dialect = Dialect.SQLITE) -> Opening:
    words = [*(token.word for token in tokens[:5]), "", ""]
    verb, noun = words[0], next((word for word in words if word in _NOUNS), None)
    if verb in (*WRITES, "PRAGMA"):
        kind, start = verb.replace("REPLACE", "INSERT"), 3 if words[1] == "OR" else 1
    elif verb in ("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE") and noun:
        kind, start = f"{verb} {noun}", words.index(noun) + 1
    else:
        return Opening(verb)
    at, subject = _name_from(tokens, start, dialect)
    rest, table, new_name = tokens[at + bool(subject) :], subject, None
    after = [token.word for token in rest]
    if kind.endswith(("INDEX", "TRIGGER")) and "ON" in after:
        table = _name_from(rest, after.index("ON") + 1, dialect)[1]
    elif kind == "ALTER TABLE" and after[:2] == ["RENAME", "TO"]:
        new_name = _name_from(rest, 2, dialect)[1]
    return Opening(kind, subject, tokens[:at], rest, _folded(table), _folded(new_name))


def _name_from(tokens: Sequence[Token], at: int, dialect: Dialect) -> tuple[int, Token | None]:
    """Where the next name stands, past IF [NOT] EXISTS and a schema; and that name, if it is one."""
    fillers = _FILLERS if dialect.engine.is_embedded else _SERVER_FILLERS
    while at < len(tokens) - 1:
        word, after = tokens[at].word, tokens[at + 1].word
        if not (word in fillers or after == "." or (word == "IF" and after in ("NOT", "EXISTS"))):
            break
        at += 1
    # PostgreSQL's indexes need no name.
    is_name = at < len(tokens) and tokens[at].kind in _NAMES and tokens[at].word != "ON"
    return at, tokens[at] if is_name else None


def _folded(name: Token | None) -> str:
    return fold(name.name) if name else ""
