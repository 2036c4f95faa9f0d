"""The statements of a SQL file, in any dialect, with their places and their annotations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from idlint.engine.worker import emit
from idlint.model.engine import Dialect
from idlint.model.location import Anchor, Location, SourceMap
from idlint.read.scripts import SqlFile, SqlScript, SqlText
from idlint.read.splitter import Piece, Section, Splitter
from idlint.read.syntax import SYNTAX, compiled
from idlint.read.templates import render
from idlint.read.text import read_chunks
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
    #: For SQL that is not a file of its own: its script's map, and where `source` begins in the script.
    source_map: SourceMap | None = None
    source_offset: int = 0

    def tokens(self) -> Iterator[Token]:
        return scan(self.text, self.dialect, comments=False)

    @property
    def holds_data(self) -> bool:
        first = re.match(r"\w*", self.text)
        return first is not None and first[0].upper() in _DATA_WORDS

    def _excerpt(self, line: str) -> str:
        # What is not known to be DDL may be the tail of an INSERT that a stray quote cut in two.
        is_ddl = not self.holds_data and compiled(_DEFINITION).match(self.text)
        return line if is_ddl and not compiled(_ROWS).search(line) else ""

    @property
    def location(self) -> Location:
        return self.locate(0, len(self.text))

    def locate(self, offset: int, length: int = 0) -> Location:
        """The place of a span of `text`.

        The excerpt shows no other statement, and is empty for a data statement: rows stay out of reports.
        """
        at = max(0, min(self.offset + offset, len(self.source)))
        if self.source_map:
            place = self.source_map.locate(self.source_offset + at, self.source_offset + at + length)
            return replace(place, text=self._excerpt(place.text))
        start = self.source.rfind("\n", 0, at) + 1
        end = found if (found := self.source.find("\n", at)) >= 0 else len(self.source)
        indent, line = 0 if start else self.column - 1, self.line + self.source.count("\n", 0, start)
        is_short = indent + end - start <= _LONGEST_EXCERPT
        excerpt = self._excerpt(" " * indent + self.source[start:end]) if is_short else ""
        lines = self.source.count("\n", at, at + length)
        stop = (line + lines, at + length - self.source.rfind("\n", at, at + length)) if lines else None
        return Location(self.path, line, indent + at - start + 1, min(length, end - at), excerpt, stop)

    def place(self, first: Token, last: Token | None = None) -> Location:
        """The place of a token, or of those from one to another."""
        return self.locate(first.start, (last or first).end - first.start)

    def part(self, start: int, end: int) -> "Statement":
        """A span of this statement as a statement of its own, with the comments that apply to its lines."""
        first, last = self.locate(start).line, self.locate(end).line
        comments = tuple(comment for comment in self.comments if first <= comment.target_line <= last)
        return replace(self, text=self.text[start:end], offset=self.offset + start, comments=comments)


def split_script(script: SqlScript, dialect: Dialect, section: Section | None = None) -> Iterator[Statement]:
    if isinstance(script, SqlFile):
        return split_chunks(_reported_chunks(script), script.name, dialect, section)
    source_map = _hiding_rows(script, dialect, section)
    return split_chunks([script.text], script.name, dialect, section, source_map=source_map)


def _reported_chunks(file: SqlFile) -> Iterator[str]:
    """A long run of rows is passed over with no statement to report, so each chunk shows signs of life."""
    for chunk in read_chunks(file.path, file.name):
        emit(None)
        yield chunk


def _hiding_rows(script: SqlText, dialect: Dialect, section: Section | None) -> SourceMap:
    """The script's map, with no excerpt of a line of source that DDL may share with a data statement."""
    statements = split_chunks([script.text], script.name, dialect, section, source_map=script.source_map)
    data = [statement.location for statement in statements if statement.holds_data]
    hidden = {(place.path, line) for place in data for line in (place.line, place.end_line)}
    return SourceMap(
        tuple(
            Anchor(offset, replace(place, text="") if (place.path, place.line) in hidden else place, is_copy)
            for offset, place, is_copy in script.source_map.anchors
        )
    )


def split(sql: str, name: str, dialect: Dialect, *, line: int = 1) -> Iterator[Statement]:
    """The statements of text that is already in memory."""
    return split_chunks([sql], name, dialect, line=line)


def split_chunks(
    chunks: Iterable[str],
    name: str,
    dialect: Dialect,
    section: Section | None = None,
    *,
    line: int = 1,
    source_map: SourceMap | None = None,
) -> Iterator[Statement]:
    """Stream a section's statements as they are written, without client commands.

    With no section they are those that the replay needs, from the up section: long runs of INSERTs are passed
    over, and a PostgreSQL DO block gives the DDL and the EXECUTE statements inside it, marked as guarded.
    """
    rest = iter(chunks)
    head = list(islice(rest, 2))
    # People write templates, so they are short; and rendering one needs all of it.
    template = head[0] if len(head) == 1 and "{" in head[0] else None
    for piece in Splitter([render(template, dialect)] if template else chain(head, rest), dialect, section):
        statement = _statement(piece, name, dialect, template, line, source_map)
        if not section and compiled(SYNTAX[dialect].block).match(statement.text):
            yield from _lift_from_block(statement)
        elif statement.text or statement.comments or statement.includes:
            yield statement


def _statement(
    piece: Piece, name: str, dialect: Dialect, template: str | None, line: int, source_map: SourceMap | None
) -> Statement:
    passage = piece.passage
    source = template[passage.offset : passage.offset + len(passage.text)] if template else passage.text
    text, start = passage.text[piece.start : piece.end], piece.start
    include = re.match(_INCLUDE, text) if piece.is_command else None
    if piece.is_command:
        text = ""
    elif not _is_rows(text) and "/*" in text and compiled(SYNTAX[dialect].version_comment).search(text):
        opened = _open_version_comments(text, dialect)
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
        source_map=source_map,
        source_offset=passage.offset,
    )
    # Among a dump's rows the word is data, and to look for comments there would take minutes.
    searched = passage.text[: piece.start + _LONGEST_EXCERPT] if _is_rows(text) else passage.text
    if "idlint" not in searched.lower():
        return statement
    return replace(statement, comments=tuple(_comments(statement, searched)))


def _is_rows(text: str) -> bool:
    return text[:7].upper() in ("INSERT ", "REPLACE")


def _open_version_comments(text: str, dialect: Dialect) -> str:
    parts, done = [], 0
    for token in scan(text, dialect):
        mark = compiled(SYNTAX[dialect].version_comment).match(token.text)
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
    if body is None:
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
    for token in scan(body, Dialect.POSTGRES, comments=False):
        if start is not None and token.word == ";":
            yield start, end
            start = None
        elif start is None and before in (";", "BEGIN", "THEN", "ELSE", "LOOP"):
            start = token.start if token.word in ("CREATE", "ALTER", "DROP", "EXECUTE") else None
        before, end = token.word, token.end
