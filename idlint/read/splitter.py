"""Cuts streamed SQL into statements, without parsing them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from idlint.model.engine import Dialect
from idlint.read.cursor import Passage, TextCursor
from idlint.read.limits import LONGEST_STATEMENT, SAMPLE_ROWS
from idlint.read.syntax import SYNTAX, compiled

# Files that were joined keep their byte-order marks, and DOS ended a file with Ctrl-Z.
_SPACE = r"[\s\ufeff\x1a\x00]*+"
_REST_OF_LINE = r"[^\n]*+"
# The section markers of goose, sql-migrate, dbmate, tern and MyBatis.
_UP = r"--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:)up\b"
_DOWN = (
    r"--[ \t]*(?:(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:)down\b|-- create above / drop below|//[ \t]*@undo)"
)
_BREAK = r"-->[ \t]*statement-breakpoint|--[ \t]*\+(?:goose|migrate)[ \t]+StatementEnd"
_INSERT = r"(?:INSERT|REPLACE)\b[^;']{1,2000}?\bVALUES"
_END_OF_ROWS = r"\n\\\.[ \t]{0,100}(?=\n|\Z)"

Section = Literal["up", "down"]


@dataclass(frozen=True, slots=True)
class Piece:
    """A statement, with the comments above it and those that end its last line."""

    passage: Passage
    #: The statement's own span in the passage. Empty if there are only comments.
    start: int = 0
    end: int = 0
    is_command: bool = False
    #: How many more INSERTs like this one followed it, or rows if it is a COPY; and their characters.
    repeats: int = 0
    repeated_text: int = 0
    #: The first rows of a COPY; None if no line ends them.
    copied: tuple[str, ...] | None = ()


class Splitter:
    def __init__(self, chunks: Iterable[str], dialect: Dialect, section: Section | None = None) -> None:
        """Gives all of `section`; by default the up section, less long runs of INSERTs."""
        self._section, self._in_down = section, False
        self._cursor = TextCursor(chunks)
        self._syntax = SYNTAX[dialect]
        self._comment = compiled(rf"{self._syntax.line_comment}|/\*")
        self._set_delimiter(";")
        self._insert, self._inserts = "", 0

    def __iter__(self) -> Iterator[Piece]:
        return (piece for piece in self._pieces() if self._in_down == (self._section == "down"))

    def _pieces(self) -> Iterator[Piece]:
        cursor = self._cursor
        while True:
            cursor.skip(compiled(_SPACE))
            if cursor.at_end():
                yield Piece(cursor.take())
                return
            if cursor.length > LONGEST_STATEMENT // 8:
                yield Piece(cursor.take())
            elif self._at_next_section():
                yield Piece(cursor.take())
                if self._section == "down":
                    self._in_down = not self._in_down
                else:
                    cursor.seek(compiled(_UP))
                cursor.skip(compiled(_REST_OF_LINE))
                cursor.take()
            elif self._at_comment():
                self._skip_comment()
            elif cursor.peek(compiled(self._syntax.command)):
                yield self._command()
            else:
                yield self._statement()

    def _set_delimiter(self, delimiter: str) -> None:
        self._delimiter = delimiter
        self._code = compiled(self._syntax.code(delimiter))
        self._end = compiled(re.escape(delimiter))

    def _at_next_section(self) -> bool:
        return bool(self._cursor.peek(compiled(_UP if self._in_down else _DOWN)))

    def _at_comment(self) -> bool:
        peek = self._cursor.peek
        return bool(peek(self._comment)) and not peek(compiled(self._syntax.version_comment))

    def _skip_comment(self) -> None:
        cursor = self._cursor
        if not cursor.accept(compiled(r"/\*")):
            cursor.skip(compiled(_REST_OF_LINE))
            return
        marks, depth = compiled(r"\*/|/\*" if self._syntax.nested_comments else r"\*/"), 1
        while depth and (mark := cursor.seek(marks)):
            depth += 1 if mark[0] == "/*" else -1

    def _command(self) -> Piece:
        start = self._cursor.length
        self._cursor.skip(compiled(_REST_OF_LINE))
        passage = self._cursor.take()
        line = passage.text[start:].rstrip()
        if match := compiled(r"delimiter\s+(\S{1,32})").match(line):
            self._set_delimiter(match[1])
        if compiled(self._syntax.copy).match(line.removeprefix("\\")):
            self._skip_copied_rows()
        return Piece(passage, start, start + len(line), is_command=True)

    def _statement(self) -> Piece:
        cursor = self._cursor
        start = part = cursor.length
        compound = self._delimiter == ";" and cursor.peek(compiled(self._syntax.compound))
        depth = 0
        while True:
            end, ended = self._skip_to_delimiter()
            if not (compound and ended) or cursor.length > LONGEST_STATEMENT:
                break
            depth = self._syntax.depth_after(depth, cursor.recent(part, end - part))
            part = cursor.length
            if depth <= 0 or cursor.peek(compiled(self._syntax.after_body)):
                break
        if ended:
            self._skip_trailing_comments()
        passage = cursor.take()
        text = passage.text[start:end].rstrip()
        if compiled(self._syntax.copy).match(text):
            count, rows = self._skip_copied_rows()
            return Piece(passage, start, start + len(text), repeats=count, copied=rows)
        count, length = self._skip_like_inserts(text)
        return Piece(passage, start, start + len(text), repeats=count, repeated_text=length)

    def _skip_to_delimiter(self) -> tuple[int, bool]:
        """Where the code ends, and whether a delimiter ended it."""
        cursor = self._cursor
        end = cursor.length
        while True:
            cursor.skip(compiled(_SPACE))
            resumed = cursor.length
            if not cursor.peek(self._end):
                cursor.skip(self._code)
            end = cursor.length if cursor.length > resumed else end
            if cursor.accept(self._end):
                return end, True
            if cursor.at_end() or self._at_next_section() or cursor.peek(compiled(_BREAK)):
                return end, False
            if self._at_comment():
                self._skip_comment()
            elif self._syntax.command == r"\\" and cursor.peek(compiled(r"\\")):
                return end, False  # psql's \g and its kin send the statement.
            else:
                self._skip_token()
                end = cursor.length

    def _skip_token(self) -> None:
        """Pass a quote that crosses chunks, a version comment, or a character that only looked special."""
        cursor = self._cursor
        if cursor.peek(self._comment):
            self._skip_comment()
        elif not (opening := cursor.accept(compiled(self._syntax.opening))):
            cursor.step()
        elif opening.lastgroup == "tag":
            cursor.seek(re.compile(re.escape(opening[0])))
        else:
            cursor.skip(compiled(self._syntax.inside(opening)))
            cursor.step()

    def _skip_trailing_comments(self) -> None:
        cursor = self._cursor
        while cursor.accept(compiled(rf"[ \t]*(?={self._comment.pattern})")):
            if not self._at_comment() or self._at_next_section():
                return
            self._skip_comment()

    def _skip_copied_rows(self) -> tuple[int, tuple[str, ...] | None]:
        """How many there are, and the first of them; None if they run on to the end of the file."""
        ended = self._cursor.seek(compiled(_END_OF_ROWS))
        rows = self._cursor.take()
        return max(rows.lines - 1, 0), tuple(rows.text.split("\n", SAMPLE_ROWS + 1)[1:-1]) if ended else None

    def _skip_like_inserts(self, text: str) -> tuple[int, int]:
        """Once a table has had its sample, pass the INSERTs that follow: how many, and their length."""
        match = compiled(_INSERT).match(text)
        opening = match[0] if match else ""
        self._inserts = self._inserts + 1 if opening == self._insert else 1
        self._insert = opening
        if not opening or self._section or self._inserts < SAMPLE_ROWS:
            return 0, 0
        # Each must end its line, so that none which has an annotation is passed over.
        one = rf"(?:\s*+{re.escape(opening)}{self._code.pattern}{self._end.pattern}(?=\n))"
        count = 0
        for pattern, size in ((re.compile(one + "{64}", re.DOTALL), 64), (re.compile(one, re.DOTALL), 1)):
            while self._cursor.accept(pattern):
                count += size
        return count, self._cursor.take().length
