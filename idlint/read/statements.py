"""The statements of a SQL file, in any dialect, with their places and their annotations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from idlint.model.engine import Dialect
from idlint.model.location import Location
from idlint.read.splitter import Piece, Splitter
from idlint.read.syntax import compiled
from idlint.read.templates import render
from idlint.sql.tokens import Token, TokenKind, scan

#: A line longer than this was written by a program, and is no use as an excerpt.
_LONGEST_EXCERPT = 2000
_ANNOTATION = r"(?im)(?:^|--|#|/\*)[ \t*!-]{0,80}(idlint[ \t]*:)(.*?)(?:\*/|-->[ \t]*statement-breakpoint|$)"
_ROWS = r"\b(?:INSERT|REPLACE)\b.*\bVALUES\b"
_DEFINITION = (
    r"\Z|(?:CREATE|ALTER|DROP|RENAME|COMMENT|PRAGMA|ATTACH|VACUUM|USE|DO|CALL|PREPARE|EXECUTE)\b"
    r"|\S{1,40}\s+(?:UNIQUE\s+)?(?:TABLE|INDEX|VIEW|TRIGGER)\b"
)
_INCLUDE = r"(?i)(?:\.read|\\ir?|\\include(?:_relative)?|\\\.|source)\s+(\S.*?);?$"
_DATA_WORDS = frozenset(
    {"INSERT", "REPLACE", "UPDATE", "DELETE", "WITH", "SELECT", "VALUES", "COPY", "MERGE"}
)


@dataclass(frozen=True, slots=True)
class Comment:
    """What follows `idlint:` in a comment."""

    text: str
    location: Location
    #: Its own line if code stands before it there, else the next line with code; 0 if there is none.
    target_line: int


@dataclass(frozen=True, slots=True)
class Statement:
    """One statement. Its text is empty when it only carries comments that stand above no statement."""

    #: From the first token to the last, without the delimiter. Template tags and the marks of MySQL's
    #: version comments are replaced in place, so that offsets still match the file.
    text: str
    dialect: Dialect
    path: str
    #: The user's own text around the statement; where that begins in the file; where `text` begins in it.
    source: str
    line: int = 1
    column: int = 1
    offset: int = 0
    #: Its `idlint:` comments: those above it, inside it, and at the end of its last line.
    comments: tuple[Comment, ...] = ()
    #: It was lifted out of a DO block, where a condition or an exception handler may guard it.
    guarded: bool = False
    #: It is longer than the limit, and `text` is only its start.
    truncated: bool = False
    #: How many more INSERTs into the same table followed it, or rows if it is a COPY, and were passed over.
    repeats: int = 0
    #: The characters of those INSERTs, and of its own end if it is truncated.
    passed_over: int = 0
    #: The first rows of a COPY, as they are written; None if no line ends them.
    copied: tuple[str, ...] | None = ()
    #: The file that this client command (`.read`, `\i`, `source`) would run. `text` is then empty.
    includes: str | None = None

    def words(self, count: int) -> list[str]:
        """Its first tokens, as `Token.word` spells them, without reading the rest."""
        return [token.word for token in islice(self.tokens(), count)]

    def tokens(self) -> Iterator[Token]:
        return scan(self.text, self.dialect, comments=False)

    @property
    def holds_data(self) -> bool:
        first = re.match(r"\w*", self.text)
        return first is not None and first[0].upper() in _DATA_WORDS

    @property
    def _may_be_shown(self) -> bool:
        """What is not known to be DDL may be the tail of an INSERT that a stray quote cut in two."""
        return not self.holds_data and compiled(_DEFINITION).match(self.text) is not None

    @property
    def location(self) -> Location:
        """Its first line."""
        return self.locate(0, len(self.text))

    def locate(self, offset: int, length: int = 0) -> Location:
        """The place of a span of `text`, cut off at the end of its line.

        The excerpt shows no other statement, and is empty for a data statement: rows stay out of reports.
        """
        at = max(0, min(self.offset + offset, len(self.source)))
        start = self.source.rfind("\n", 0, at) + 1
        end = found if (found := self.source.find("\n", at)) >= 0 else len(self.source)
        indent = 0 if start else self.column - 1
        shown = indent + end - start <= _LONGEST_EXCERPT and self._may_be_shown
        shown = shown and not compiled(_ROWS).search(self.source, start, end)
        return Location(
            self.path,
            self.line + self.source.count("\n", 0, start),
            indent + at - start + 1,
            min(length, end - at),
            " " * indent + self.source[start:end] if shown else "",
        )

    def part(self, start: int, end: int) -> "Statement":
        """A span of this statement as a statement of its own, with the comments that apply to its lines."""
        first, last = self.locate(start).line, self.locate(end).line
        comments = tuple(comment for comment in self.comments if first <= comment.target_line <= last)
        return replace(self, text=self.text[start:end], offset=self.offset + start, comments=comments)


def split(sql: str, name: str, dialect: Dialect, *, line: int = 1) -> Iterator[Statement]:
    """The statements of text that is already in memory."""
    return split_chunks([sql], name, dialect, line=line)


def split_chunks(chunks: Iterable[str], name: str, dialect: Dialect, *, line: int = 1) -> Iterator[Statement]:
    """Stream a file's statements, leaving out down sections and client commands.

    A PostgreSQL DO block gives the DDL and the EXECUTE statements inside it, each marked as guarded.
    """
    rest = iter(chunks)
    head = list(islice(rest, 2))
    # People write templates, so they are short; and rendering one needs all of it.
    template = head[0] if len(head) == 1 and "{" in head[0] else None
    for piece in Splitter([render(template, dialect)] if template else chain(head, rest), dialect):
        statement = _statement(piece, name, dialect, template, line)
        if dialect is Dialect.POSTGRES and statement.text[:2].upper() == "DO":
            yield from _lift_from_block(statement)
        elif statement.text or statement.comments or statement.includes:
            yield statement


def _statement(piece: Piece, name: str, dialect: Dialect, template: str | None, line: int) -> Statement:
    passage = piece.passage
    source = template[passage.offset : passage.offset + len(passage.text)] if template else passage.text
    text, start = passage.text[piece.start : piece.end], piece.start
    include = re.match(_INCLUDE, text) if piece.is_command else None
    if piece.is_command:
        text = ""
    elif dialect is Dialect.MYSQL and not _is_rows(text) and ("/*!" in text or "/*M!" in text):
        opened = _open_version_comments(text)
        text, start = opened.strip(), start + len(opened) - len(opened.lstrip())
    statement = Statement(
        text,
        dialect,
        name,
        source,
        passage.line + line - 1,
        passage.column,
        start,
        truncated=passage.length > len(passage.text) and bool(text),
        repeats=piece.repeats,
        passed_over=piece.repeated_text + passage.length - len(passage.text),
        copied=piece.copied,
        includes=include[1].strip("'\"") if include else None,
    )
    # Among a dump's rows the word is data, and to look for comments there would take minutes.
    searched = passage.text[: piece.start + _LONGEST_EXCERPT] if _is_rows(text) else passage.text
    if "idlint" not in searched.lower():
        return statement
    return replace(statement, comments=tuple(_comments(statement, searched)))


def _is_rows(text: str) -> bool:
    return text[:7].upper() in ("INSERT ", "REPLACE")


def _open_version_comments(text: str) -> str:
    parts, done = [], 0
    for token in scan(text, Dialect.MYSQL):
        mark = re.match(r"/\*M?!(?!999999)\d*", token.text) if token.kind is TokenKind.COMMENT else None
        if mark and token.text.endswith("*/"):
            parts += [text[done : token.start], " " * mark.end(), token.text[mark.end() : -2], "  "]
            done = token.end
    return "".join(parts) + text[done:]


def _comments(statement: Statement, source: str) -> Iterator[Comment]:
    waiting: list[tuple[str, Location]] = []
    code_end: int | None = None
    for token in scan(source, statement.dialect):
        if token.kind is not TokenKind.COMMENT:
            line = statement.locate(token.start - statement.offset).line if waiting else 0
            yield from (Comment(text, location, line) for text, location in waiting)
            waiting, code_end = [], token.end
            continue
        for match in re.finditer(_ANNOTATION, token.text):
            start = token.start + match.start(1)
            location = statement.locate(start - statement.offset, len(match[1] + match[2].rstrip()))
            if code_end is not None and source.find("\n", code_end, start) < 0:
                yield Comment(match[2].strip(), location, location.line)
            else:
                waiting.append((match[2].strip(), location))
    yield from (Comment(text, location, 0) for text, location in waiting)


def _lift_from_block(block: Statement) -> Iterator[Statement]:
    tokens = list(islice(block.tokens(), 4))
    body = next((token for token in tokens if token.kind is TokenKind.STRING and token.text[0] == "$"), None)
    if tokens[0].word != "DO" or body is None:
        yield block
        return
    base = body.start + body.text.index("$", 1) + 1
    spans = [(base + start, base + end) for start, end in _ddl_spans(body.name)]
    if "idlint" in body.text.lower():
        inner = replace(block, offset=0)
        hidden = re.sub(r"[^\n]", " ", block.source[: block.offset + base]) + body.name
        block = replace(block, comments=(*block.comments, *_comments(inner, hidden)))
    parts = [replace(block.part(start, end), guarded=True) for start, end in spans]
    placed = {comment for part in parts for comment in part.comments}
    if left := tuple(comment for comment in block.comments if comment not in placed):
        yield replace(block, text="", comments=left)
    yield from parts


def _ddl_spans(body: str) -> Iterator[tuple[int, int]]:
    """Where PL/pgSQL has a statement that may change the schema."""
    start, before, end = None, ";", 0
    for token in scan(body, Dialect.POSTGRES):
        if token.kind is TokenKind.COMMENT:
            continue
        if start is not None and token.word == ";":
            yield start, end
            start = None
        elif start is None and before in (";", "BEGIN", "THEN", "ELSE", "LOOP"):
            start = token.start if token.word in ("CREATE", "ALTER", "DROP", "EXECUTE") else None
        before, end = token.word, token.end
