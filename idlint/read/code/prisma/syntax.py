"""Prisma's schema language, for which ast-grep has no grammar."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from idlint.model.location import Location
from idlint.source.tree import File

_TOKEN = r'(?s)//[^\n]*|/\*.*?\*/|("(?:[^"\\\n]|\\.)*"|@{0,2}-?\w[\w.-]*|\S)'
_KEYWORDS = ("model", "enum", "view", "type", "datasource", "generator")


class Term(NamedTuple):
    """An attribute, a function or a bare word, with any arguments. Strings and lists are Python's own."""

    name: str
    values: list[Any]
    options: dict[str, Any]
    location: Location
    #: Its offsets in the file.
    span: tuple[int, int]

    def given(self, key: str) -> Any:
        """The argument that comes first, unless it goes by its name."""
        return self.values[0] if self.values else self.options.get(key)


class PrismaField(NamedTuple):
    name: str
    #: For a setting, its value. An enum's label has none.
    type: Any
    #: `?`, `[]`, or nothing.
    arity: str
    attributes: dict[str, Term]
    location: Location


@dataclass
class PrismaBlock:
    keyword: str
    name: str
    location: Location
    #: The offsets of its name.
    span: tuple[int, int]
    fields: dict[str, PrismaField] = field(default_factory=dict)
    attributes: list[Term] = field(default_factory=list)

    def attribute(self, name: str) -> Term | None:
        return next((each for each in self.attributes if each.name == name), None)


class PrismaFile(NamedTuple):
    path: str
    blocks: list[PrismaBlock]
    #: Each line that does not parse, with its block.
    errors: list[tuple[Location, PrismaBlock | None]]

    @property
    def models(self) -> list[str]:
        return [block.name for block in self.blocks if block.keyword == "model"]


def parse(file: File) -> PrismaFile:
    return _PrismaParser(file).parse()


class _PrismaParser:
    def __init__(self, file: File) -> None:
        self._file, self._at = file, 0
        self._tokens = [match for match in re.finditer(_TOKEN, file.text) if match[1]]

    def parse(self) -> PrismaFile:
        found, block = PrismaFile(self._file.path, [], []), None
        while self._peek():
            start = self._at
            try:
                if self._peek() in _KEYWORDS and self._peek(2) == "{":
                    found.errors.extend([(block.location, block)] if block else ())
                    keyword, name = self._next(), self._word()
                    block = PrismaBlock(keyword, name, self._since(start), self._span(start + 1))
                    found.blocks.append(block)
                    self._next()
                elif block is None:
                    raise ValueError
                elif self._take("}"):
                    block = None
                else:
                    self._member(block)
            except (ValueError, IndexError, RecursionError):
                self._at = start + 1
                place = self._since(start)
                if block or not found.errors:
                    found.errors.append((place, block))
                while self._peek() and self._place(self._at, self._at).line == place.line:
                    self._at += 1
        found.errors.extend([(block.location, block)] if block else ())
        return found

    def _member(self, block: PrismaBlock) -> None:
        start = self._at
        if self._peek().startswith("@@"):
            block.attributes.append(self._term())
            return
        name, kind, arity, attributes = self._word(), None, "", {}
        if self._take("="):
            kind = self._value()
        elif block.keyword != "enum":
            kind = self._term()
            if kind.location.line != self._place(start, start).line:
                raise ValueError
            arity = "[]" if self._take("[") and self._take("]") else "?" * self._take("?")
        while re.match(r"@\w", self._peek()):
            attribute = self._term()
            attributes[attribute.name] = attribute
        block.fields[name] = PrismaField(name, kind, arity, attributes, self._since(start))

    def _value(self) -> Any:
        if self._peek().startswith('"'):
            return json.loads(self._next(), strict=False)
        if self._take("["):
            return self._arguments("]")[0]
        return self._arguments("}")[1] if self._take("{") else self._term()

    def _term(self) -> Term:
        start, name = self._at, self._next()
        if not re.match(r"@*-?\w", name):
            raise ValueError
        values, options = self._arguments(")") if self._take("(") else ([], {})
        return Term(name, values, options, self._since(start), self._span(start))

    def _arguments(self, closer: str) -> tuple[list[Any], dict[str, Any]]:
        values, options = [], {}
        while not self._take(closer):
            if self._peek(1) == ":":
                key, _ = self._word(), self._next()
                options[key] = self._value()
            else:
                values.append(self._value())
            if not self._take(",") and self._peek() != closer:
                raise ValueError
        return values, options

    def _word(self) -> str:
        if not re.match(r"\w", self._peek()):
            raise ValueError
        return self._next()

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead][1] if self._at + ahead < len(self._tokens) else ""

    def _next(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1][1]

    def _take(self, mark: str) -> bool:
        return self._peek() == mark and bool(self._next())

    def _since(self, start: int) -> Location:
        return self._place(start, self._at - 1)

    def _span(self, start: int) -> tuple[int, int]:
        return self._tokens[start].start(), self._tokens[self._at - 1].end()

    def _place(self, first: int, last: int) -> Location:
        return self._file.locate(self._tokens[first].start(), self._tokens[last].end())
