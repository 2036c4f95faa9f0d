"""A source file with its comments blanked and its brackets paired, and spans of it.

`File.code` is as long as the text, so an offset means the same in both. A string becomes a pair of brackets,
OPEN and CLOSE, around FILL, with its interpolations left as code. Type arguments are blanked.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar, cast

from idlint.evidence.source.languages import RUST, Language
from idlint.model.location import Location

OPEN, CLOSE, FILL = "\x01", "\x02", "\x03"
_OPENER = {")": "(", "]": "[", "}": "{", CLOSE: OPEN}
_LONGEST_EXCERPT = 400
_T = TypeVar("_T")


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use. In source code, `.` crosses lines."""
    return re.compile(source, re.DOTALL)


class File:
    def __init__(self, path: str, text: str, language: Language) -> None:
        self.path = path
        self.text = text
        self.language = language
        self.folder = path.rpartition("/")[0]
        self._derived: dict[object, Any] = {}

    def derived(self, analyse: "Callable[[File], _T]") -> _T:
        """`analyse(self)`, worked out once."""
        if analyse not in self._derived:
            self._derived[analyse] = analyse(self)
        return cast(_T, self._derived[analyse])

    @cached_property
    def code(self) -> str:
        code = _mask(re.sub(f"[{OPEN}-{FILL}]", " ", self.text), self.language)
        for _ in range(3 if self.language.generics else 0):
            code, count = pattern(r"<(?<=[\w:]<)[\w\s,.?:&'\[\]|*+]{0,200}+>").subn(_blank, code)
            if not count:
                break
        return _without_test_modules(code) if self.language is RUST else code

    @cached_property
    def _brackets(self) -> tuple[dict[int, int], dict[int, int], list[int]]:
        """Each bracket's partner, each opener's parent, and the openers in order."""
        partners: dict[int, int] = {}
        parents: dict[int, int] = {}
        stack, code = [-1], self.code
        for match in pattern(r"[()\[\]{}\x01\x02]").finditer(code):
            at = match.start()
            opener = _OPENER.get(code[at])
            if opener is None:
                parents[at] = stack[-1]
                stack.append(at)
                continue
            # Text that was taken for code can leave a bracket open: close over it.
            for depth in (1, 2, 3):
                if depth < len(stack) and code[stack[-depth]] == opener:
                    partners[at], partners[stack[-depth]] = stack[-depth], at
                    del stack[-depth:]
                    break
        return partners, parents, list(parents)

    def partner(self, bracket: int) -> int:
        """The bracket that pairs with this one; itself if none does."""
        return self._brackets[0].get(bracket, bracket)

    def inside(self, opener: int) -> "Span":
        return Span(self, opener + 1, max(opener + 1, self.partner(opener)))

    def enclosing(self, offset: int) -> Iterator[int]:
        """The openers of the brackets around an offset, innermost first."""
        partners, parents, openers = self._brackets
        before = bisect_left(openers, offset) - 1
        opener = openers[before] if before >= 0 else -1
        for _ in range(64):
            if opener < 0:
                return
            if partners.get(opener, -1) >= offset:
                yield opener
            opener = parents[opener]

    def mentions(self, word: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Where a whole word stands in the code."""
        code = self.code
        at = code.find(word, start, end) if word else -1
        while at >= 0:
            after = at + len(word)
            if not _in_word(code[at - 1 : at]) and not _in_word(code[after : after + 1]):
                yield at
            at = code.find(word, after, end)

    def before(self, offset: int, size: int = 120) -> str:
        """The code that leads up to an offset, without the space at its end."""
        return self.code[max(0, offset - size) : offset].rstrip()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_start(self, offset: int) -> int:
        return self._line_starts[bisect_right(self._line_starts, offset) - 1]

    def locate(self, start: int, end: int) -> Location:
        number = bisect_right(self._line_starts, start)
        first = self._line_starts[number - 1]
        line = self.text[first : first + _LONGEST_EXCERPT + 1].partition("\n")[0]
        length = max(0, min(end, first + len(line)) - start)
        return Location(
            self.path, number, start - first + 1, length, line if len(line) <= _LONGEST_EXCERPT else ""
        )

    @property
    def whole(self) -> "Span":
        return Span(self, 0, len(self.text))


class Span(NamedTuple):
    file: File
    start: int
    end: int

    @property
    def code(self) -> str:
        return self.file.code[self.start : self.end]

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def location(self) -> Location:
        return self.file.locate(self.start, self.end)

    @property
    def flat(self) -> str:
        """The code with the inside of each bracket filled, so that a pattern sees the top level only."""
        code, at, pieces = self.file.code, self.start, []
        opener = pattern(r"[(\[{\x01]")
        while match := opener.search(code, at, self.end):
            close = min(max(self.file.partner(match.start()), match.end()), self.end)
            pieces += [code[at : match.end()], FILL * (close - match.end())]
            at = close
        return "".join(pieces) + code[at : self.end]

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end

    def cut(self, start: int, end: int | None = None) -> "Span":
        """A part, by offsets within this span, without the space around it."""
        first, last = self.start + start, self.end if end is None else self.start + end
        code = self.file.code[first:last]
        first += len(code) - len(code.lstrip())
        return Span(self.file, first, first + len(code.strip()))

    def split(self, separator: str = ",") -> list["Span"]:
        """The parts between the top-level matches of a pattern."""
        parts, at = [], 0
        for match in pattern(separator).finditer(self.flat):
            parts.append(self.cut(at, match.start()))
            at = match.end()
        return [part for part in (*parts, self.cut(at)) if part.start < part.end]


def _in_word(character: str) -> bool:
    return character.isalnum() or character in ("_", "$")


def _blank(match: re.Match[str]) -> str:
    return " " * len(match.group())


def _mask(text: str, language: Language, *, holes: bool = True) -> str:
    def replace(match: re.Match[str]) -> str:
        literal, start = match.group(), match.start()
        if len(literal) < 2 or literal.startswith(("//", "/*", "--")):
            return " " * len(literal)
        if literal[0] == "#" and language is not RUST:
            return " " * len(literal)
        opening = (text[start - 1 : start] or " ") + literal[0]
        if holes and language.hole and pattern(language.interpolates).match(opening):
            return OPEN + _keep_holes(literal, language)[1:-1] + CLOSE
        return OPEN + FILL * (len(literal) - 2) + CLOSE

    return pattern(language.literals).sub(replace, text)


def _keep_holes(literal: str, language: Language) -> str:
    pieces, at = [], 0
    for hole in pattern(language.hole).finditer(literal):
        start, end = hole.span(hole.lastindex or 0)
        pieces += [FILL * (start - at), _mask(literal[start:end], language, holes=False)]
        at = end
    return "".join(pieces) + FILL * (len(literal) - at)


def _without_test_modules(code: str) -> str:
    """Rust keeps its tests in the file that they test."""
    test = r"#\[(?:cfg\((?:any\(|all\()?test\b|(?:\w+::)?test\b)[^;{]{0,400}+\{"
    pieces, at = [], 0
    while match := pattern(test).search(code, at):
        depth, end = 1, len(code)
        for brace in pattern("[{}]").finditer(code, match.end()):
            depth += 1 if brace.group() == "{" else -1
            if depth == 0:
                end = brace.end()
                break
        pieces += [code[at : match.start()], " " * (end - match.start())]
        at = end
    return "".join(pieces) + code[at:]
