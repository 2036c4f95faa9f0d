"""Places in the user's files."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

#: In text that is taken from a program, where the program puts a value in.
HOLE = "\u2588"


@dataclass(frozen=True, slots=True, order=True)
class Location:
    """A span of a file. `path` has forward slashes, and is relative to the project when inside it."""

    path: str
    line: int = 1
    column: int = 1
    #: Of its part on the first line.
    length: int = 0
    #: The first line itself, for excerpts; empty where it may hold stored values.
    text: str = field(default="", compare=False, repr=False)
    #: `end_line` and `end_column`, for a span of several lines.
    end: tuple[int, int] | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def end_line(self) -> int:
        return self.end[0] if self.end else self.line

    @property
    def end_column(self) -> int:
        """The column after its last character."""
        return self.end[1] if self.end else self.column + self.length

    def through(self, last: "Location") -> "Location":
        """This span, extended to the end of another if that ends later in the same file."""
        end = last.end_line, last.end_column
        if last.path != self.path or end <= (self.end_line, self.end_column):
            return self
        if last.end_line == self.line:
            return replace(self, length=last.end_column - self.column)
        return replace(self, length=max(self.length, len(self.text) + 1 - self.column), end=end)


class Anchor(NamedTuple):
    """The source of a text from one offset up to the next anchor."""

    offset: int
    location: Location
    #: The text stands there character for character, on one line. If not, all of it means the whole span.
    is_copy: bool = False


@dataclass(frozen=True, slots=True)
class SourceMap:
    """Where each part of a text that was extracted or rendered comes from, in any files."""

    #: In order, and the first at offset 0.
    anchors: tuple[Anchor, ...]

    def locate(self, start: int, end: int) -> Location:
        return self._at(start).through(self._at(max(start, end - 1)))

    def _at(self, offset: int) -> Location:
        start, place, is_copy = self.anchors[bisect_right(self.anchors, offset, key=lambda a: a.offset) - 1]
        return replace(place, column=place.column + offset - start, length=1, end=None) if is_copy else place


class Cause(StrEnum):
    """Why input was not applied."""

    #: idlint does not know a statement or clause. The real engine may take it.
    NOT_UNDERSTOOD = "not understood"
    #: SQLite itself could not parse it. Another engine, or a fork of SQLite, may.
    SYNTAX = "syntax"
    #: It names a table, column, index or constraint that does not exist.
    MISSING = "missing"
    #: It creates something that exists already.
    EXISTS = "exists"
    #: The engine, or its catalogue, refuses it for another reason.
    REJECTED = "rejected"
    #: It was stopped at one of idlint's limits.
    LIMIT = "limit"
    #: Its effect depends on what idlint does not follow: run-time values, rows, a condition or another file.
    NOT_FOLLOWED = "not followed"
    #: It is a program, or builds on one.
    IN_CODE = "in code"
    #: The file could not be opened, or is not text.
    UNREADABLE = "unreadable"

    @property
    def cannot_apply(self) -> bool:
        """The statement was understood, and fails on the schema as idlint has read it."""
        return self in (Cause.MISSING, Cause.EXISTS, Cause.REJECTED)


@dataclass(frozen=True, slots=True)
class Unchecked:
    """Input that idlint could not read, and why."""

    location: Location
    #: For people. Code asks `cause`.
    reason: str
    cause: Cause = Cause.NOT_UNDERSTOOD
