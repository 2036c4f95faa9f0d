"""A position in streamed text, in bounded memory."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from idlint.read.limits import LONGEST_STATEMENT

# How far a pattern may look ahead of the position, and behind it.
_AHEAD, _BEHIND = 256, 2


class Passage(NamedTuple):
    """Text that the cursor has passed, and where it began."""

    text: str
    offset: int
    line: int
    column: int
    #: Its whole length and its line ends, of which `text` may hold only the start.
    length: int
    lines: int


class TextCursor:
    """Moves forward only, and holds what it has passed until `take` is called."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._text = ""
        self._position = 0
        self._exhausted = False
        #: Where the passage goes on in `_text`; `_held` has its earlier parts.
        self._from = 0
        self._held: list[str] = []
        self._passed = 0
        self._line, self._column = 1, 1
        self._start = (0, 1, 1)

    @property
    def length(self) -> int:
        """How far the cursor has moved since the last `take`."""
        return self._passed + self._position - self._from

    def at_end(self) -> bool:
        self._look_ahead()
        return self._position >= len(self._text)

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self._look_ahead()
        return pattern.match(self._text, self._position)

    def accept(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past a match. One longer than a few hundred characters may be missed at a chunk's end."""
        if match := self.peek(pattern):
            self._position = match.end()
        return match

    def step(self, count: int = 1) -> None:
        self._position = min(self._position + count, len(self._text))

    def skip(self, run: re.Pattern[str]) -> None:
        """Move past a repetition of any length. The pattern must match the empty string."""
        while True:
            end = len(self._text) - (0 if self._exhausted else _AHEAD)
            if self._position < end and (match := run.match(self._text, self._position, end)):
                self._position = match.end()
            if self._exhausted or self._position < end - 1:
                return
            self._fill()

    def seek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past the next match of a short pattern, or else to the end."""
        while True:
            match = pattern.search(self._text, self._position)
            if self._exhausted or (match and match.end() < len(self._text)):
                self._position = match.end() if match else len(self._text)
                return match
            self._position = match.start() if match else max(self._position, len(self._text) - _AHEAD)
            self._fill()

    def recent(self, start: int, size: int) -> str:
        """Up to `size` characters of the passage, from `start` on."""
        if start >= self._passed:
            begin = self._from + start - self._passed
            return self._text[begin : min(begin + size, self._position)]
        return "".join([*self._held, self._text[self._from : self._position]])[start : start + size]

    def take(self) -> Passage:
        self._hold()
        offset, line, column = self._start
        text = "".join(self._held)[:LONGEST_STATEMENT]
        passage = Passage(text, offset, line, column, self._passed, self._line - line)
        self._start = (offset + self._passed, self._line, self._column)
        self._held, self._passed = [], 0
        return passage

    def _look_ahead(self) -> None:
        while not self._exhausted and len(self._text) - self._position < _AHEAD:
            self._fill()

    def _hold(self) -> None:
        part = self._text[self._from : self._position]
        if self._passed < LONGEST_STATEMENT:
            self._held.append(part)
        self._passed += len(part)
        self._from = self._position
        if lines := part.count("\n"):
            self._line += lines
            self._column = len(part) - part.rindex("\n")
        else:
            self._column += len(part)

    def _fill(self) -> None:
        chunk = next(self._chunks, None)
        if chunk is None:
            self._exhausted = True
            return
        self._hold()
        kept = min(self._position, _BEHIND)
        self._text = self._text[self._position - kept :] + chunk
        self._from = self._position = kept
