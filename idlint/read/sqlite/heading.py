"""What a SQLite statement does and to what, from its first few tokens."""

from dataclasses import dataclass
from itertools import islice

from idlint.read.statements import Statement
from idlint.sql.tokens import Token, TokenKind

_KINDS = ("TABLE", "INDEX", "VIEW", "TRIGGER")
_NAMES = (TokenKind.WORD, TokenKind.QUOTED, TokenKind.STRING)


@dataclass(frozen=True, slots=True)
class Heading:
    #: The first word; INSERT for REPLACE too.
    verb: str
    #: TABLE, INDEX, VIEW, TRIGGER or VIRTUAL, for DDL.
    kind: str = ""
    subject: Token | None = None
    #: The table that the statement makes, changes, fills or indexes.
    table: str | None = None
    #: The next few tokens after the subject.
    rest: tuple[Token, ...] = ()

    @property
    def name(self) -> str:
        return self.subject.name if self.subject else ""


def heading(statement: Statement) -> Heading:
    tokens = list(islice(statement.tokens(), 16))
    words = [token.word for token in tokens]
    verb = "INSERT" if words[:1] == ["REPLACE"] else "".join(words[:1])
    if verb == "INSERT" and "INTO" in words[:4]:
        subject, rest = _subject(tokens[words.index("INTO") + 1 :])
        return Heading(verb, "", subject, subject.name if subject else None, rest)
    if verb in ("PRAGMA", "UPDATE", "DELETE"):
        subject, rest = _subject(tokens[1 + (words[1:2] == ["FROM"]) + 2 * (words[1:2] == ["OR"]) :])
        return Heading(verb, "", subject, None, rest)
    at = next((n for n, word in enumerate(words[:4]) if word in _KINDS), None)
    if verb not in ("CREATE", "ALTER", "DROP") or at is None:
        return Heading(verb)
    kind = "VIRTUAL" if words[at - 1] == "VIRTUAL" else words[at]
    subject, rest = _subject(tokens[at + 1 :])
    table = subject if kind == "TABLE" else None
    if kind == "INDEX":
        on = next((n for n in range(at, len(words)) if words[n] == "ON"), len(words))
        table = _subject(tokens[on + 1 :])[0]
    return Heading(verb, kind, subject, table.name if table else None, rest)


def _subject(tokens: list[Token]) -> tuple[Token | None, tuple[Token, ...]]:
    """The name that comes next, past IF [NOT] EXISTS and a schema's name, and what follows it."""
    words = [token.word for token in tokens]
    at = words.index("EXISTS") + 1 if words[:1] == ["IF"] and "EXISTS" in words[:3] else 0
    at += 2 if words[at + 1 : at + 2] == ["."] else 0
    if at < len(tokens) and tokens[at].kind in _NAMES:
        return tokens[at], tuple(tokens[at + 1 :])
    return None, ()
