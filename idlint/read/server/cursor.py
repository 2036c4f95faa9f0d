"""Walking the tokens of one statement, keeping the user's text and its positions."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

from idlint.model.engine import Dialect
from idlint.model.location import Cause, Location
from idlint.model.schema import fold
from idlint.read.statements import Statement
from idlint.sql.names import clip
from idlint.sql.tokens import Token, TokenKind, closing, split_commas, text_of

_CONSTRAINTS = ("PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK")


class UnreadError(Exception):
    """A statement or clause that was not applied. The message says why."""

    def __init__(self, message: str, cause: Cause = Cause.NOT_UNDERSTOOD) -> None:
        super().__init__(message)
        self.cause = cause


class MissingError(UnreadError):
    def __init__(self, message: str) -> None:
        super().__init__(message, Cause.MISSING)


class ExistsError(UnreadError):
    def __init__(self, message: str) -> None:
        super().__init__(message, Cause.EXISTS)


def name_of(token: Token, dialect: Dialect) -> str:
    """The name as the engine stores it."""
    if not dialect.engine.lowers_names:
        return token.name
    return clip(fold(token.text) if token.kind is TokenKind.WORD else token.name)


@cache
def _by_first_word(phrases: tuple[str, ...]) -> dict[str, list[tuple[str, list[str]]]]:
    found: dict[str, list[tuple[str, list[str]]]] = {}
    for phrase in phrases:
        first, *rest = phrase.split()
        found.setdefault(first, []).append((phrase, rest))
    return found


class Cursor:
    """Phrases are keywords in upper case, parted by spaces: `cursor.take("IF NOT EXISTS")`."""

    #: The kinds of token that may be a name.
    name_kinds: tuple[TokenKind, ...] = (TokenKind.WORD, TokenKind.QUOTED)
    #: The engine's own openings of a table's constraint, and of a column's clause.
    own_constraints: tuple[str, ...] = ()
    own_clauses: tuple[str, ...] = ()
    #: A UNIQUE key is a constraint, which may be deferred, and not just an index.
    keys_are_constraints = False
    has_operator_classes = False

    def __init__(self, statement: Statement, tokens: Sequence[Token], position: int) -> None:
        self.statement = statement
        self.dialect = statement.dialect
        self.tokens = tokens
        self.position = position

    @property
    def done(self) -> bool:
        return self.position >= len(self.tokens)

    @property
    def token(self) -> Token:
        if self.done:
            raise UnreadError("it ends too soon")
        return self.tokens[self.position]

    @property
    def span(self) -> Location:
        """The place of all its tokens."""
        if not self.tokens:
            return self.statement.location
        return self.statement.place(self.tokens[0], self.tokens[-1])

    def word(self, ahead: int = 0) -> str:
        position = self.position + ahead
        return self.tokens[position].word if 0 <= position < len(self.tokens) else ""

    def at(self, *phrases: str) -> str | None:
        """The first of these phrases that comes next."""
        for phrase, rest in _by_first_word(phrases).get(self.word(), ()):
            if not rest or all(self.word(ahead) == word for ahead, word in enumerate(rest, 1)):
                return phrase
        return None

    def take(self, *phrases: str) -> str | None:
        if phrase := self.at(*phrases):
            self.position += phrase.count(" ") + 1
        return phrase

    def expect(self, *phrases: str) -> str:
        if phrase := self.take(*phrases):
            return phrase
        raise self.unexpected()

    def expect_end(self) -> None:
        if not self.done:
            raise self.unexpected()

    def unexpected(self) -> UnreadError:
        # A string may be a password or a stored value.
        shown = "a string" if self.token.kind is TokenKind.STRING else f"'{self.token.text[:40]}'"
        return UnreadError(f"idlint does not understand it at {shown}")

    def skip(self) -> Token:
        """Pass one token, or a whole group in parentheses."""
        token = self.token
        self.position = 1 + (closing(self.tokens, self.position) if token.word == "(" else self.position)
        return token

    def skip_to(self, words: Collection[str] = ()) -> str:
        """Pass everything before one of these words, or the end, and return its text."""
        start = self.position
        while not self.done and self.word() not in words:
            self.skip()
        return self.text_since(start)

    def text_since(self, start: int) -> str:
        return text_of(self.statement.text, self.tokens[start : self.position])

    def name(self) -> str:
        token = self.token
        if token.kind not in self.name_kinds or not token.name:
            raise self.unexpected()
        self.position += 1
        if token.kind is TokenKind.NUMBER:
            if self.done or self.token.kind is not TokenKind.WORD or self.token.start != token.end:
                raise self.unexpected()
            return token.text + self.skip().text
        return name_of(token, self.dialect)

    def path(self) -> list[str]:
        """The parts of a dotted name."""
        parts = [self.name()]
        while self.take("."):
            parts.append(self.name())
        return parts

    def at_constraint(self) -> bool:
        """Whether an item of a table's definition is anything but a column."""
        return bool(self.at("CONSTRAINT", *_CONSTRAINTS, *self.own_constraints))

    def constraint_name(self) -> str:
        if not self.take("CONSTRAINT"):
            return ""
        self.take("IF NOT EXISTS")
        return "" if self.at(*_CONSTRAINTS) else self.name()

    def group(self) -> "Cursor":
        """What stands in the next parentheses."""
        if self.word() != "(":
            raise self.unexpected()
        start = self.position
        self.skip()
        inside = self.tokens[start + 1 : self.position - 1]
        words = [token.word for token in inside]
        if self.word(-1) != ")" or words.count("(") != words.count(")"):
            raise UnreadError("a parenthesis is never closed")
        return cursor_over(self.statement, inside)

    def items(self) -> list["Cursor"]:
        """The rest, parted at its commas."""
        rest, self.position = self.tokens[self.position :], len(self.tokens)
        return [cursor_over(self.statement, item) for item in split_commas(rest)]

    def names(self) -> tuple[str, ...]:
        """The names in a list such as `(a, b)`."""
        names = []
        for item in self.group().items():
            names.append(item.name())
            item.expect_end()
        return tuple(names)


class _MysqlCursor(Cursor):
    # It takes "name" under ANSI_QUOTES, and a name that starts with digits.
    name_kinds = (*Cursor.name_kinds, TokenKind.STRING, TokenKind.NUMBER)
    own_constraints = ("KEY", "INDEX", "FULLTEXT", "SPATIAL", "VECTOR KEY", "VECTOR INDEX", "PERIOD FOR")
    own_clauses = (
        *("KEY", "AUTO_INCREMENT", "COMMENT", "ON UPDATE", "INVISIBLE", "VISIBLE", "FIRST", "AFTER", "SRID"),
        *("COLUMN_FORMAT", "STORAGE", "WITH SYSTEM", "WITHOUT SYSTEM"),
    )


class _PostgresCursor(Cursor):
    own_constraints = ("EXCLUDE USING", "EXCLUDE (", "NOT NULL")
    keys_are_constraints = has_operator_classes = True


_CURSORS = {Dialect.MYSQL: _MysqlCursor, Dialect.POSTGRES: _PostgresCursor}


def cursor_over(statement: Statement, tokens: Iterable[Token] = (), position: int = 0) -> Cursor:
    """A cursor with the grammar of the statement's engine."""
    return _CURSORS[statement.dialect](statement, list(tokens), position)
