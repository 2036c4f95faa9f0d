"""A lexer that keeps offsets, so that the user's own text can be cited and edited."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from idlint.model.engine import Dialect


class TokenKind(StrEnum):
    WORD = "word"
    QUOTED = "quoted"
    STRING = "string"
    BLOB = "blob"
    NUMBER = "number"
    SYMBOL = "symbol"
    COMMENT = "comment"


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int
    end: int
    #: A bare word in upper case, or a symbol; else empty, so that no name or string passes for a keyword.
    word: str

    @property
    def name(self) -> str:
        """The text without its quotes."""
        if self.kind not in (TokenKind.QUOTED, TokenKind.STRING):
            return self.text
        mark = self.text[0]
        if mark == "[":
            return self.text[1:-1]
        if mark == "$":
            size = self.text.index("$", 1) + 1
            return self.text[size:-size]
        if mark in "eE":
            return self.text[2:-1].replace("''", "'")
        return self.text[1:-1].replace(mark * 2, mark)


def _enclosed(mark: str, *, backslashes: bool = False) -> str:
    """A quoted run. One that is never closed takes the rest of the text."""
    inside = rf"[^{mark}\\]++|\\.?" if backslashes else f"[^{mark}]++"
    return f"{mark}(?:{inside}|{mark}{mark})*+{mark}?"


def _lexer(*, comment: str, string: str, quoted: str) -> str:
    return (
        r"(?=[^ \t\r\n\f\v])(?:"
        rf"(?P<comment>{comment}|/\*.*?(?:\*/|\Z))"
        r"|(?P<blob>[xX]'[^']*')"
        rf"|(?P<string>{string})"
        rf"|(?P<quoted>{quoted})"
        r"|(?P<number>0[xX][0-9a-fA-F]+|(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
        r"|(?P<word>[^\x00-@\[-^`{-\x7f][^\x00-#%-/:-@\[-^`{-\x7f]*)"
        r"|(?P<symbol>\|\||::|->>?|<<|>>|<>|[<>=!]=|.))"
    )


_NON_BREAKING = "[\xa0\u2007\u202f]"
_LINE = r"[^\r\n]*"
_LEXERS = {
    Dialect.SQLITE: _lexer(
        comment=f"--{_LINE}",
        string=_enclosed("'"),
        quoted="|".join((_enclosed('"'), _enclosed("`"), r"\[[^\]]*\]?")),
    ),
    Dialect.MYSQL: _lexer(
        comment=rf"(?:--(?=\s|>|\Z)|#){_LINE}",
        string="|".join((_enclosed("'", backslashes=True), _enclosed('"', backslashes=True))),
        quoted=_enclosed("`"),
    ),
    Dialect.POSTGRES: _lexer(
        comment=f"--{_LINE}",
        string="|".join(
            (
                _enclosed("'"),
                "[eE]" + _enclosed("'", backslashes=True),
                r"(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|\Z)",
            )
        ),
        quoted=_enclosed('"'),
    ),
}
_KINDS = {kind.value: kind for kind in TokenKind}


@cache
def _compiled(dialect: Dialect) -> re.Pattern[str]:
    return re.compile(_LEXERS[dialect], re.DOTALL)


def scan(sql: str, dialect: Dialect = Dialect.SQLITE, *, comments: bool = True) -> Iterator[Token]:
    """Every token, lazily."""
    for match in _compiled(dialect).finditer(sql):
        group, text = match.lastgroup or "symbol", match[0]
        if comments or group != "comment":
            word = text.upper() if group in ("word", "symbol") and text.isascii() else ""
            # A third of the lexer's time would go to the Python frame of Token's own constructor.
            yield tuple.__new__(Token, (_KINDS[group], text, match.start(), match.end(), word))


def tokenize(sql: str, dialect: Dialect = Dialect.SQLITE) -> list[Token]:
    """Every token but the comments."""
    return list(scan(sql, dialect, comments=False))


def non_breaking_space(sql: str, dialect: Dialect = Dialect.SQLITE) -> int | None:
    """Where the first stands outside quotes and comments. Every engine takes it for a letter of a name."""
    if re.search(_NON_BREAKING, sql):
        for token in scan(sql, dialect):
            if token.kind is TokenKind.WORD and (found := re.search(_NON_BREAKING, token.text)):
                return token.start + found.start()
    return None


def blanked(sql: str, unwanted: Callable[[Token], bool]) -> str:
    """The text with spaces in place of some tokens, so that a pattern finds nothing inside those."""
    parts, done = [], 0
    for token in filter(unwanted, scan(sql)):
        parts += [sql[done : token.start], " " * len(token.text)]
        done = token.end
    return "".join(parts) + sql[done:]


def closing(tokens: Sequence[Token], opening: int) -> int:
    """The position of the parenthesis that closes `tokens[opening]`, or the last position if none does."""
    depth = 0
    for position in range(opening, len(tokens)):
        word = tokens[position].word
        depth += (word == "(") - (word == ")")
        if depth == 0:
            return position
    return len(tokens) - 1


def unenclosed(tokens: list[Token]) -> list[Token]:
    """Without the parentheses that stand around all of them."""
    while tokens and tokens[0].word == "(" and closing(tokens, 0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    return tokens


def outside_parentheses(tokens: Sequence[Token]) -> Iterator[int]:
    """The positions of the tokens that no parentheses hold, and of each outermost closing one."""
    depth = 0
    for position, token in enumerate(tokens):
        depth += (token.word == "(") - (token.word == ")")
        if depth == 0:
            yield position


def split_commas(tokens: Sequence[Token]) -> list[list[Token]]:
    """The items of a comma-separated list, leaving nested lists whole."""
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        if token.word == "," and depth == 0:
            items.append([])
            continue
        depth += (token.word in ("(", "[")) - (token.word in (")", "]"))
        items[-1].append(token)
    return [item for item in items if item]


def text_of(sql: str, tokens: Sequence[Token]) -> str:
    """The user's text from the first token to the last."""
    return sql[tokens[0].start : tokens[-1].end] if tokens else ""
