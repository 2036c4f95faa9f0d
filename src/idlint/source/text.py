"""A source file's text, and places in it."""

import re
from bisect import bisect_right
from functools import cached_property

from idlint.model.location import Location
from idlint.source.languages import Language

_LONGEST_EXCERPT = 400


class Text:
    def __init__(self, path: str, text: str, language: Language) -> None:
        self.path, self.text, self.language = path, text, language
        self.folder, self.family = path.rpartition("/")[0], language.family

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def locate(self, start: int, end: int) -> Location:
        number = bisect_right(self._line_starts, start)
        first = self._line_starts[number - 1]
        line = self.text[first : first + _LONGEST_EXCERPT + 1].partition("\n")[0]
        length = max(0, min(end, first + len(line)) - start)
        return Location(
            self.path, number, start - first + 1, length, line if len(line) <= _LONGEST_EXCERPT else ""
        )
