"""A statement in one spelling, whatever driver or template it was written for."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from idlint.model.engine import Dialect
from idlint.model.location import HOLE
from idlint.model.schema import fold
from idlint.sql.tokens import Token, TokenKind, closing, tokenize

VERBS = frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH"})

_CLAUSES = VERBS | {"FROM", "JOIN", "ON", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "SET", "VALUES"}
_BEFORE_A_TABLE = frozenset({"FROM", "JOIN", "INTO", "UPDATE"})
_BEFORE_A_VALUE = frozenset("= == != <> < <= > >= + - / || IN LIKE ILIKE MATCH BETWEEN LIMIT OFFSET".split())  # noqa: SIM905
_BEFORE_A_CONDITION = frozenset({"WHERE", "AND", "OR", "ON", "HAVING", "NOT"})
_BEFORE_A_COUNT = frozenset({"LIMIT", "OFFSET", "SELECT"})
_MARKS = frozenset({"?", ":", "@", "$", "#", "%", "{", "<", "SQLC"})
_VALUES = (TokenKind.STRING, TokenKind.BLOB, TokenKind.NUMBER)
_NAMES = (TokenKind.WORD, TokenKind.QUOTED)
_PARAMETER = re.compile(r"\?\d*|[:@$]\w+(?:\.\w+)*|%\(\w+\)s|sqlc\.\w+\([^)]*\)")
_FORMAT_FIELD = re.compile(r"%[sdvq]\b|[$#]?\{[^{}]*\}|<\w+>")


@dataclass(frozen=True, slots=True)
class QueryText:
    #: On one line, with no comments, and with a `?` for each parameter.
    sql: str
    #: What it reads and writes, as spelt. The one that it writes is first.
    relations: tuple[str, ...]
    writes: bool
    #: More than a value is put in at run time.
    is_assembled: bool
    #: What is put in could be a condition.
    is_partial: bool
    #: It inserts several rows.
    is_batch: bool


def normalised(text: str, dialect: Dialect, harmless: Set[str] | None = None) -> QueryText | None:
    """None if it is no query, or if a table's name is put in at run time.

    With `harmless`, the text is from a log: each value and quoted name that is not among those is replaced.
    """
    tokens = list(_with_parameters(text.replace(HOLE, f" {HOLE} "), dialect))
    if not tokens or tokens[0].word not in VERBS:
        return None
    reading = _Reading(tokens, harmless)
    for place in range(len(tokens)):
        if not reading.take(place):
            return None
    return reading.result()


def constants_in(sql: str, dialect: Dialect) -> set[str]:
    """The literals in some SQL, as they are written."""
    return {token.text for token in tokenize(sql, dialect) if token.kind in _VALUES}


def has_parameters(text: str) -> bool:
    return any(token.word in ("?", HOLE) for token in _with_parameters(text, Dialect.SQLITE))


def has_values(text: str) -> bool:
    """Whether it has a literal other than a count, as in `SELECT 1` and `LIMIT 10`."""
    return any(
        token.kind in _VALUES and (token.kind is not TokenKind.NUMBER or before.word not in _BEFORE_A_COUNT)
        for before, token in pairwise(tokenize(text))
    )


def _with_parameters(text: str, dialect: Dialect) -> Iterator[Token]:
    """The tokens, with one `?` for a parameter in any style, and one HOLE for a field of a format."""
    done = 0
    for token in tokenize(text, dialect):
        if token.start < done:
            continue
        mark = ""
        # PostgreSQL's `path[1:depth]` has no parameter.
        if token.word in _MARKS and not (token.word == ":" and text[token.start - 1 : token.start].isdigit()):
            match = _PARAMETER.match(text, token.start) or _FORMAT_FIELD.match(text, token.start)
            if match:
                mark, done = "?" if match.re is _PARAMETER else HOLE, match.end()
        elif HOLE in token.text:
            mark, done = "?" if token.kind is TokenKind.STRING else HOLE, token.end
        yield Token(TokenKind.SYMBOL, mark, token.start, done, mark) if mark else token


class _Reading:
    """One pass over a statement, which knows the clause that each token is in."""

    def __init__(self, tokens: Sequence[Token], harmless: Set[str] | None) -> None:
        self._tokens, self._harmless = tokens, harmless
        self._words = {place: token.word for place, token in enumerate(tokens)}
        self._pieces: list[str] = []
        #: One for each open parenthesis, and one for the statement.
        self._clauses = [""]
        self._read: list[str] = []
        self._written: list[str] = []
        self._local: set[str] = set()
        self._aliases: dict[str, str] = {}
        self._is_assembled = self._is_partial = self._is_batch = False

    def take(self, place: int) -> bool:
        token, before = self._tokens[place], self._word(place - 1)
        word, clause, text = token.word, self._clauses[-1], token.text
        if word == "(":
            self._is_batch |= clause == "VALUES" and (self._word(place - 2), before) == (")", ",")
            self._clauses.append("(")
        elif word == ")":
            self._clauses = self._clauses[:-1] or [""]
        elif word in _CLAUSES and before != ".":
            self._clauses[-1] = word
        elif self._starts_a_table(place, clause):
            if word == HOLE:
                return False
            self._note_table(place)
        elif word == HOLE:
            text = self._filling(place, clause)
        elif word == "AS" and self._word(place + 1) in ("(", "MATERIALIZED") and clause == "WITH":
            self._note_local(place)
        if self._harmless is not None:
            text = self._scrubbed(
                token,
                text,
                self._harmless,
                is_position=clause in ("ORDER", "GROUP") and before in ("BY", ","),
            )
        if text == "?" and before == "IN":
            text = "(?)"
        self._pieces.append(
            f" {text}" if text and place and token.start > self._tokens[place - 1].end else text
        )
        return True

    def result(self) -> QueryText:
        sql = "".join(self._pieces).rstrip("; ")
        if self._harmless is not None:
            # One statement, whatever the length of its lists.
            sql = re.sub(r"(?i)(\bIN ?\( ?\?)(?: ?, ?\?)+", r"\1", sql)
            sql = re.sub(r"(\([?, ]+\))(?: ?, ?\1)+", r"\1, \1", sql)
        names = (name for name in (*self._written, *self._read) if fold(name) not in self._local)
        return QueryText(
            sql,
            tuple(dict.fromkeys(names)),
            bool(self._written),
            self._is_assembled,
            self._is_partial,
            self._is_batch,
        )

    def _word(self, place: int) -> str:
        return self._words.get(place, "")

    def _starts_a_table(self, place: int, clause: str) -> bool:
        before, earlier = self._word(place - 1), self._word(place - 2)
        if before in _BEFORE_A_TABLE:
            return earlier not in ("DISTINCT", "KEY", "FOR", "DO") and self._word(place) != "OR"
        is_after_or = earlier == "OR" and self._word(place - 3) == "UPDATE"
        return is_after_or or (clause in ("FROM", "JOIN") and before == ",")

    def _note_table(self, place: int) -> None:
        tokens, before = self._tokens, self._word(place - 1)
        if tokens[place].kind not in _NAMES:
            return
        is_qualified = self._word(place + 1) == "." and place + 2 < len(tokens)
        name = tokens[place].name + (f".{tokens[place + 2].name}" if is_qualified else "")
        is_read = before in ("FROM", "JOIN", ",") and self._word(place - 2) != "DELETE"
        (self._read if is_read else self._written).append(name)

    def _note_local(self, place: int) -> None:
        """The name that a WITH gives to the subquery after this AS."""
        start = next(
            n
            for n in range(place, -1, -1)
            if self._word(n) in ("WITH", "RECURSIVE")
            or n == 0
            or (self._word(n - 1), self._word(n)) == (")", ",")
        )
        self._local.add(fold(self._tokens[start + 1].name))

    def _filling(self, place: int, clause: str) -> str:
        """What stands for a part that is put in at run time."""
        before, after = self._word(place - 1), self._word(place + 1)
        is_item = clause == "(" and before in ("(", ",") and after in (",", ")")
        is_upper_bound = (self._word(place - 3), before) == ("BETWEEN", "AND")
        if (
            before in _BEFORE_A_VALUE
            or is_upper_bound
            or (is_item and self._word(place - 2) not in _BEFORE_A_CONDITION)
        ):
            return "?"
        self._is_assembled = True
        if before == "VALUES":
            self._is_batch = True
            return f"({', '.join('?' * self._listed_before(place - 1))})"
        if clause == "SELECT":
            starts_item = before in ("SELECT", "DISTINCT", ",")
            return "" if not starts_item else "*" if after in ("FROM", ",") else "?"
        if clause in ("ORDER", "LIMIT"):
            return "NULL" if before in ("BY", ",") else ""
        self._is_partial = True
        return "?" if before in _BEFORE_A_CONDITION or before in ("(", "BY") else ""

    def _listed_before(self, place: int) -> int:
        """How many columns an INSERT names before its VALUES."""
        starts = (n for n in range(place) if self._word(n) == "(" and closing(self._tokens, n) == place - 1)
        return 1 + sum(token.word == "," for token in self._tokens[next(starts, place) : place])

    def _scrubbed(self, token: Token, text: str, harmless: Set[str], *, is_position: bool) -> str:
        if token.kind is TokenKind.QUOTED and fold(token.name) not in harmless:
            # An alias, or a string in double quotes.
            return self._aliases.setdefault(fold(token.name), f'"name{len(self._aliases)}"')
        is_kept = token.text in harmless or (is_position and token.kind is TokenKind.NUMBER)
        return "?" if token.kind in _VALUES and not is_kept else text
