"""Where a file defines its functions and its types."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from idlint.evidence.source.code import File, Span, pattern
from idlint.evidence.source.expressions import expression_at, operand_start, word_before
from idlint.evidence.source.languages import GO, JAVASCRIPT, KOTLIN, PYTHON, RUBY, RUST

_CONTROL = frozenset(
    {"if", "for", "foreach", "while", "switch", "catch", "using", "lock", "try", "with", "when", "fixed"}
    | {"synchronized", "base", "this", "await", "super"}
)
_NOT_A_TYPE = frozenset({"", "return", "new", "await", "throw", "else", "yield", "assert"})
_TYPE = r" ++(?!class\b|struct\b)(?:\w+::)*+([A-Za-z]\w*+)"
_IMPL = r"impl\b[^{;]{0,200}?(\w++)\s*+(?=\{|where\b)"


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    span: Span
    #: The last name in its type: `User` for `&[User]` and for `List<User>`.
    type: str
    default: Span | None


@dataclass(frozen=True, eq=False)
class Type:
    name: Span
    #: From the name to the body: its bases, and a primary constructor.
    header: Span
    body: Span
    #: False for a Rust `impl`, which only adds methods.
    declares: bool

    @property
    def span(self) -> Span:
        """All of it, with its annotations."""
        return Span(self.name.file, annotated_start(self.name.file, self.name.start), self.body.end)

    @cached_property
    def constructor(self) -> "Function | None":
        """The parameters that Kotlin and records put after the name."""
        match = pattern(r"\s*+(?:[\w@]++\s++){0,3}?(?:constructor\s*+)?\(").match(self.header.code)
        if not match or self.name.file.language is PYTHON:
            return None
        inside = self.name.file.inside(self.header.start + match.end() - 1)
        return Function(self.name.text, inside, self.body, self.name.text)

    @cached_property
    def fields(self) -> tuple[Span, ...]:
        """The names that are declared or assigned at its top level."""
        declared = r"[\w$](?<![\w$.@].)\w*+(?=[ \t]*+[!?]?(?::(?!:)|=(?![=>])|;|\{))"
        flat = self.body.flat if self.declares else ""
        found = (self.body.cut(*match.span()) for match in pattern(declared).finditer(flat))
        return tuple(n for n in found if not pattern(r"[ \t]*+\{(?!\s*+get)").match(n.file.code, n.end))

    @cached_property
    def bases(self) -> tuple[str, ...]:
        """What it extends, implements, embeds or includes."""
        language = self.name.file.language
        header = self.header.code if language is PYTHON else self.header.flat
        mixed = (
            r"(?m)^[ \t]*+\*?(?:\w+\.)?([A-Za-z]\w*+)[ \t]*+(?:\x01\x03*+\x02)?[ \t]*+$"
            if language is GO
            else (r"\n[ \t]*+(?:use|include) ([\w\\:, ]++)")
        )
        listed = " ".join((header, *pattern(mixed).findall(self.body.flat)))
        return tuple(pattern(r"\b[A-Za-z]\w*+(?![.\\]|::)").findall(listed))


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    signature: Span
    #: Empty for an abstract method.
    body: Span
    owner: str = ""
    #: The body is one expression.
    short: bool = False
    #: What a Go method calls its own value.
    receiver: str = ""

    @property
    def file(self) -> File:
        return self.body.file

    def holds(self, offset: int) -> bool:
        return self.signature.start <= offset < max(self.body.end, self.signature.end)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """Without `self`."""
        found = [_parameter(part) for part in self.signature.split()]
        return tuple(found[1:] if found and found[0].name in ("self", "cls") else found)

    @cached_property
    def results(self) -> tuple[Span, ...]:
        """The expressions that it returns."""
        if self.short:
            return (self.body,)
        file, outline = self.file, outline_of(self.file)
        returned = [
            expression_at(file, at + len("return"), commas=file.language in (GO, PYTHON))
            for at in file.mentions("return", self.body.start, self.body.end)
            if outline.function_at(at) in (self, None)
        ]
        return (*returned, tail(self.body)) if file.language.tail_value else tuple(returned)


def tail(block: Span) -> Span:
    """The last expression of a block."""
    if block.file.language.semicolons:
        flat = block.flat
        ends = pattern(r";|\}(?=\s*+(?!else\b|as\b)[\w(])").finditer(flat)
        return block.cut(max((match.end() for match in ends), default=0))
    lines = block.split(r"\n(?!\s*+[.?])|;")
    return lines[-1] if lines else block


def annotated_start(file: File, offset: int) -> int:
    """The start of the line at an offset, or of the annotations above it."""
    start = file.line_start(offset)
    for _ in range(30):
        end = max(0, start - 2000) + len(file.before(start, 2000))
        above = file.line_start(operand_start(file, end))
        if above >= start or not pattern(r"[ \t]*+(?:@|#?\[)").match(file.code, above):
            break
        if file.code[end - 1] in ";,{" or (
            file.code[end - 1] not in ")]" and " " in file.code[above:end].strip()
        ):
            break
        start = above
    return start


def _parameter(part: Span) -> Parameter:
    language, flat = part.file.language, part.flat
    marks = pattern(r"(?:(?:@[\w.:]++(?:\(\x03*+\))?|#?\[\x03*+\](?=\s*\w))\s*+)*+").match(flat)
    start = marks.end() if marks else 0
    equals = pattern(r"=(?!>)" if language is not RUBY else "[=:]").search(flat, start)
    end = equals.start() if equals else len(flat)
    default = part.cut(equals.end()) if equals else None
    head = flat[start:end] if language.type_first or language is GO else flat[start:end].partition(":")[0]
    names = list(pattern(r"[\w$]+").finditer(head))
    if not names:
        return Parameter("", part, type_name(part.text[start + len(head) : end]), default)
    name = names[0 if language is GO else -1]
    written = (
        part.text[start : start + name.start()]
        if language.type_first
        else part.text[start + name.end() : end]
    )
    return Parameter(name.group(), part, type_name(written), default)


def type_name(written: str) -> str:
    names = pattern(r"\b[A-Z]\w*").findall(written.partition("{")[0][:200])
    return next((name for name in reversed(names) if name != "None"), "")


class Outline:
    def __init__(self, file: File) -> None:
        self._file = file

    @cached_property
    def types(self) -> list[Type]:
        file = self._file
        headings = [word + _TYPE for word in file.language.type_words] + [_IMPL] * (file.language is RUST)
        found = [
            self._type(Span(file, *match.span(1)), declares=heading is not _IMPL)
            for heading in headings
            for match in pattern(heading).finditer(file.code)
            if not pattern(r"[\w$.:]").match(file.code[match.start() - 1 : match.start()])
        ]
        return sorted(filter(None, found), key=lambda defined: defined.name.start)

    @cached_property
    def functions(self) -> list[Function]:
        found = self._bare_functions() if self._file.language.bare_methods else self._keyword_functions()
        return sorted(found, key=lambda function: function.signature.start)

    @cached_property
    def _starts(self) -> list[int]:
        return [function.signature.start for function in self.functions]

    @cached_property
    def _outer(self) -> list[int]:
        """For each function, the index of the one around it, or -1."""
        outer: list[int] = []
        for index, start in enumerate(self._starts):
            around = index - 1
            while around >= 0 and not self.functions[around].holds(start):
                around = outer[around]
            outer.append(around)
        return outer

    def functions_at(self, offset: int) -> list[Function]:
        """Those around an offset, innermost first."""
        index, found = bisect_right(self._starts, offset) - 1, []
        while index >= 0:
            if self.functions[index].holds(offset):
                found.append(self.functions[index])
            index = self._outer[index]
        return found

    def function_at(self, offset: int) -> Function | None:
        return next(iter(self.functions_at(offset)), None)

    def type_at(self, offset: int) -> Type | None:
        return next((t for t in reversed(self.types[:400]) if t.name.start <= offset < t.body.end), None)

    def owner_at(self, offset: int) -> str:
        """The type whose method holds an offset."""
        if found := self.type_at(offset):
            return found.name.text
        return next((function.owner for function in self.functions_at(offset) if function.owner), "")

    def _type(self, name: Span, *, declares: bool) -> Type | None:
        file = self._file
        flat = Span(file, name.end, min(len(file.code), name.end + 6000)).flat
        ending = r"\n" if file.language.indented else r"[{;]|\n\s*\n|\n(?=[a-z@])|\Z"
        match = pattern(ending).search(flat)
        if match is None:
            return None
        header = Span(file, name.end, name.end + match.start())
        if file.language.indented:
            return Type(name, header, self._indented(name.start, header.end), declares)
        body = file.inside(header.end) if match.group() == "{" else Span(file, header.end, header.end)
        return Type(name, header, body, declares)

    def _indented(self, line: int, start: int) -> Span:
        file = self._file
        head = file.code[file.line_start(line) : line]
        indent = min(len(head) - len(head.lstrip()), 80)
        end = pattern(rf"\n[ \t]{{0,{indent}}}+[^\s)\]}}]").search(file.code, start)
        return Span(file, start, end.start() if end else len(file.code))

    def _keyword_functions(self) -> Iterator[Function]:
        file, code = self._file, self._file.code
        for match in pattern(file.language.function + r"\s{0,200}+(?P<open>\()?").finditer(code):
            if code[match.start() - 1 : match.start()].isidentifier():
                continue
            if match["open"]:
                signature = file.inside(match.end() - 1)
                body, short = self._body(match.start(), signature.end + 1)
            elif file.language is RUBY:
                signature = Span(file, match.end("name"), match.end("name"))
                body, short = self._body(match.start(), signature.end)
            else:
                continue
            receiver = pattern(r"\w+").findall(match.groupdict().get("receiver") or "")
            owner = receiver[min(1, len(receiver) - 1)] if receiver else self._owner(match.start())
            yield Function(match["name"], signature, body, owner, short, receiver[0] if receiver else "")

    def _owner(self, offset: int) -> str:
        found = self.type_at(offset)
        return found.name.text if found else ""

    def _body(self, keyword: int, after: int) -> tuple[Span, bool]:
        file, language = self._file, self._file.language
        if language.indented:
            return self._indented(keyword, after), False
        if pattern(r" ?\{").match(file.code, after):
            return file.inside(file.code.index("{", after)), False
        flat = Span(file, after, min(len(file.code), after + 600)).flat
        stops = {GO: r"(?<!interface)(?<!struct)\{|[\n,]", KOTLIN: r"[{=\n]"}.get(language, r"[{;]")
        match = pattern(stops).search(flat)
        if match and match.group() == "{":
            return file.inside(after + match.start()), False
        if match and match.group() == "=" and language is not RUST:
            return expression_at(file, after + match.end()), True
        return Span(file, after, after), False

    def _bare_functions(self) -> Iterator[Function]:
        file = self._file
        follows = r"\)\s{0,80}+(?=[{:]|=>" + (r"|throws\b|;)" if file.language.type_first else ")")
        for match in pattern(follows).finditer(file.code):
            opener = file.partner(match.start())
            name = word_before(file, opener)
            if opener >= match.start() or name in _CONTROL:
                continue
            earlier = word_before(file, file.code.rfind(name, max(0, opener - 200), opener)) if name else ""
            abstract = file.code[match.end()] == ";"
            if earlier in ("new", "class", "record") or (abstract and earlier in _NOT_A_TYPE):
                continue
            if found := self._bare_body(match.end()):
                if name in ("", "async", "function", "return") and file.language is JAVASCRIPT:
                    name = self._assigned_name(opener)
                yield Function(name, file.inside(opener), found[0], self._owner(opener), found[1])

    def _bare_body(self, at: int) -> tuple[Span, bool] | None:
        """The body that starts here, after any return type, and whether it is one expression."""
        file = self._file
        if file.code[at] in ":t":
            flat = Span(file, at, min(len(file.code), at + 800)).flat
            match = pattern(r"[^;=)]*?(?:[\w\]>})\x02]\s*+(?=\{|=>))").match(flat)
            if not match or (
                file.language is JAVASCRIPT and "," in match.group() and "<" not in match.group()
            ):
                return None
            at += match.end()
        if file.code[at] == ";":
            return Span(file, at, at), False
        if block := pattern(r"(?:=>\s{0,200}+)?\{").match(file.code, at):
            return file.inside(block.end() - 1), False
        return expression_at(file, at + 2), True

    def _assigned_name(self, opener: int) -> str:
        """`make` in `const make = async (`, and in `make: function (`."""
        file = self._file
        line = file.code[max(file.line_start(opener), opener - 200) : opener]
        named = r"(?<![\w$])([\w$]++)\s*+(?::[^=:(]{1,80}+=|[=:])\s*+(?:async\s*+)?(?:function\s*+)?$"
        match = pattern(named).search(line)
        return match[1] if match else ""


def outline_of(file: File) -> Outline:
    return file.derived(Outline)
