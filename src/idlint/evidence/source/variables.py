"""What a function puts into a variable before a given point."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from idlint.evidence.source.code import File, Span, pattern
from idlint.evidence.source.expressions import chain_start, expression_at, operand_start, word_before
from idlint.evidence.source.languages import GO
from idlint.evidence.source.outline import Function, outline_of, type_name

#: The fields and positions to take from a value, outermost first.
Path = tuple[str | int, ...]

_FARTHEST = 30_000
_ASSIGN = r"\s*+(?::=|\|\|=|\?\?=|=(?![=>~]))"
_DOT = r"(?:\.|->)"
_DECLARES = frozenset({"let", "const", "var", "val", "mut", "final"})
_EACH = r"(?i)(?:(?:flat_?|filter_?)?map|(?:for_?)?each|select|let|also|push_values|and_then)"
_FILLS = r"(?i)read(?:full)?|(?:try_)?fill(?:_bytes)?|getrandom(?:values)?|(?:next|get)bytes"


@dataclass(slots=True)
class Bindings:
    #: Whole values, each with the part of it that the variable takes.
    values: list[tuple[Span, Path]] = field(default_factory=list)
    #: What is put into its fields, last first, and whether that always happens.
    fields: list[tuple[str, Span, bool]] = field(default_factory=list)
    #: The arguments of each call that adds to it, as a list.
    added: list[Span] = field(default_factory=list)
    #: The function and position of the parameter that it is, or is taken from.
    parameter: tuple[Function, int, Path] | None = None
    #: The `x` of a parameter `{ name = x }`.
    default: Span | None = None
    type: str = ""
    #: Its declaration was reached.
    closed: bool = False

    @property
    def found(self) -> bool:
        return self.closed or bool(self.values)


def local_bindings(file: File, name: str, at: int) -> Bindings:
    """Read backwards from a use, to the assignment that always precedes it."""
    functions = outline_of(file).functions_at(at)
    start = max(functions[-1].signature.start if functions else 0, at - _FARTHEST)
    found = Bindings()
    for mention in reversed(list(file.mentions(name, start, at))[-60:]):
        _Mention(Span(file, mention, mention + len(name)), at, found).read()
        if found.closed:
            break
    return found


def global_bindings(file: File, name: str) -> Bindings:
    """What the file assigns to a name outside its functions."""
    found, outline = Bindings(), outline_of(file)
    for mention in islice(file.mentions(name), 200):
        match = pattern(rf"(?:\s*+:[^=;\n]{{1,100}}| [\w.*]++)?{_ASSIGN}").match(
            file.code, mention + len(name)
        )
        if match and not file.before(mention).endswith(".") and not outline.function_at(mention):
            opener = next(file.enclosing(mention), None)
            if opener is None or file.language.implicit_this or word_before(file, opener) in _DECLARES:
                found.values.append((expression_at(file, match.end()), ()))
    return found


def assigned_name(value: Span) -> Span | None:
    """The variable or field to which the expression that starts here is assigned."""
    file = value.file
    start = max(0, value.start - 200)
    target = (
        r"(?<![\w$])([\w$]++)(?:\s*+,\s*+\w++)?(?:\s*+:[^=;\n()]{1,100}+|[ \t]++string)?\s*+:?="
        r"\s*+(?:(?:await|new)\s++|&)?$"
    )
    match = pattern(target).search(file.code, start, value.start)
    return Span(file, *match.span(1)) if match else None


def later_uses(name: Span) -> Iterator[Span]:
    """Each use of a variable from its assignment to the next one; all of them, for a constant or a field."""
    file, word = name.file, name.code
    function = outline_of(file).function_at(name.start)
    local = function is not None and not file.before(name.start).endswith((".", "->"))
    start, end = (name.end, function.body.end) if function and local else (0, len(file.code))
    block = next(file.enclosing(name.start), None)
    for at in file.mentions(word, start, end):
        if not pattern(rf"(?:\s*+,\s*+\w++)?(?:\s*+:[^=;\n(),]{{1,100}}+)?{_ASSIGN}").match(
            file.code, at + len(word)
        ):
            yield Span(file, at, at + len(word))
        elif local and next(file.enclosing(at), None) == block:
            value = expression_at(file, file.code.index("=", at) + 1)
            # `query = query.bind(x)` goes on with the same statement.
            if next(file.mentions(word, value.start, value.end), None) is None:
                return


class _Mention:
    """One earlier appearance of a variable's name."""

    def __init__(self, name: Span, use: int, found: Bindings) -> None:
        self._name, self._file, self._use, self._found = name, name.file, use, found
        self._opener = next(name.file.enclosing(name.start), -1)
        self._before = name.file.before(name.start, 200)

    def read(self) -> None:
        if self._before.endswith(("->", "::")) or (self._before.endswith(".") and self._before[-3:] != "..."):
            return
        function = outline_of(self._file).function_at(self._name.start)
        if function and function.signature.holds(self._name.start):
            if function.holds(self._use):
                self._parameter(function)
        elif not (function and function.name and not function.holds(self._use)):
            for reading in (self._loop, self._destructured, self._assigned, self._changed, self._closure):
                if reading():
                    return

    def _after(self, what: str) -> int:
        """The end of a pattern that follows the name, or 0."""
        match = pattern(what).match(self._file.code, self._name.end)
        return match.end() if match else 0

    @property
    def _bracket(self) -> str:
        return self._file.code[self._opener] if self._opener >= 0 else ""

    @property
    def _dominates(self) -> bool:
        """Whether the use lies in the block of this mention."""
        file, start = self._file, self._name.start
        if not file.language.indented:
            block = next((o for o in file.enclosing(start) if file.code[o] == "{"), None)
            return block is None or file.inside(block).holds(self._use)
        line = file.code[file.line_start(start) : start]
        indent = min(len(line) - len(line.lstrip()), 80)
        outdent = pattern(rf"\n[ \t]{{0,{max(indent - 1, 0)}}}+\S")
        return not indent or not outdent.search(file.code, start, self._use + 1)

    def _bind(self, value: Span, path: Path = (), *, declares: bool = False) -> bool:
        dominates = self._dominates
        if not value.holds(self._use) and (dominates or not declares):
            self._found.values.append((value, path))
            self._found.closed = dominates and not pattern(r"\s*+[|?]").match(self._file.code, self._name.end)
        return True

    def _parameter(self, function: Function) -> None:
        for position, parameter in enumerate(function.parameters):
            if not parameter.span.holds(self._name.start):
                continue
            path: Path = ()
            if not parameter.name and self._bracket == "{" and parameter.span.code.startswith("{"):
                if self._opener != parameter.span.start:
                    return
                path = (self._key(),)
                if end := self._after(_ASSIGN):
                    self._found.default = expression_at(self._file, end)
            elif parameter.name != self._name.code:
                return
            self._found.closed, self._found.type = True, parameter.type
            self._found.parameter = function, position, path
            if not function.name:
                self._element(function.signature.start - 1)

    def _key(self) -> str:
        """The field that `{ name }` or `{ key: name }` takes."""
        colon = self._file.code.rfind(":", 0, self._name.start) if self._before.endswith(":") else 0
        return word_before(self._file, colon) if colon else self._name.code

    def _loop(self) -> bool:
        file = self._file
        if pattern(r"\bfor(?:each)?\b[\s(]*+(?:[\w&]++[\s,]++){0,2}&?$").search(self._before + " ") and (
            end := self._after(r"\s++(?:in|of)\s|\s*+:(?!=)|\s*+:= range\s")
        ):
            source = expression_at(file, end)
            return self._bind(source.cut(0, len(source.flat.partition(" {")[0].rstrip(":"))), declares=True)
        if word_before(file, self._name.start) == "as" and word_before(file, self._opener) == "foreach":
            return self._bind(file.inside(self._opener).split(r"\sas\s")[0], declares=True)
        return False

    def _destructured(self) -> bool:
        file = self._file
        match = self._bracket and pattern(r"\s*+(?::[^=;\n{]{1,80}+)?=(?![=>])|\s++(?:in|of)\s").match(
            file.code, file.partner(self._opener) + 1
        )
        if (
            not match
            or self._after(r"\s*+:")
            or (self._bracket == "[" and file.code[self._opener - 1] not in " \t\n")
        ):
            return False
        inside = file.inside(self._opener)
        parts = inside.split()
        path: Path = ()
        if self._bracket == "{" and not self._before.endswith("..."):
            path = (self._key(),)
        elif self._bracket != "{" and len(parts) > 1:
            path = (sum(part.end < self._name.start for part in parts),)
        value = expression_at(file, match.end())
        if word_before(file, operand_start(file, self._opener)) == "let" or "=" not in match.group():
            value = value.cut(0, len(value.flat.partition(" {")[0].removesuffix(" else")))
        self._opener = next(file.enclosing(self._opener), -1)
        self._name = Span(file, inside.start - 1, inside.end + 1)
        return self._bind(value, path, declares=True)

    def _assigned(self) -> bool:
        file, language = self._file, self._file.language
        earlier = word_before(file, self._name.start) if self._before[-1:].isalnum() else ""
        same_line = "\n" not in file.code[self._name.start - 200 + len(self._before) : self._name.start]
        declares = earlier in _DECLARES or (
            language.type_first and same_line and earlier not in ("", "return", "else", "in", "out")
        )
        if self._bracket in ("(", "[") and not declares:
            return False
        typed = (
            (r"(?: [\w.*\[\]]++)?" if language is GO else r"(?:\s*+:[^=;\n]{1,100}+)?") if declares else ""
        )
        others = r"(?:[ \t]*+,[ \t]*+\w++){0,5}+" if language is GO or language.indented else ""
        end = self._after(others + (typed or r"(?::[ \w.|\[\]]{1,80}+)?" * language.indented) + _ASSIGN)
        if declares:
            written = file.text[self._name.end : end or self._after(r"[^\n;]{0,100}")]
            self._found.type = self._found.type or type_name(earlier if language.type_first else written)
        if not end:
            self._found.closed = declares and self._dominates
            return declares
        line = file.code[max(file.line_start(self._name.start), self._name.start - 200) : self._name.start]
        several = bool(others) and (line.rstrip().endswith(",") or bool(self._after(r"[ \t]*+,")))
        value = expression_at(file, end, commas=several)
        if language is GO and (grown := pattern(r"append\(\w+,").match(value.code)):
            self._found.added.append(value.cut(grown.end(), len(value.code) - 1))
            return True
        short = file.code[end - 2] == ":"
        return self._bind(value, (line.count(","),) if several else (), declares=declares or short)

    def _changed(self) -> bool:
        file, found = self._file, self._found
        target = rf"(?:(?:\[\w*+\])?{_DOT}(\w++)|\[(?:\x01(\x03++)\x02|:(\w++))\]){_ASSIGN}"
        if match := pattern(target).match(file.code, self._name.end):
            name = file.text[slice(*match.span(match.lastindex or 0))]
            value = expression_at(file, match.end())
            if not value.holds(self._use):
                found.fields.append((name, value, self._dominates and match.group()[-2] not in "|?"))
        elif match := pattern(rf"{_DOT}(?:[sS]et_?(\w++)|push|append|[aA]dd)\(").match(
            file.code, self._name.end
        ):
            arguments = file.inside(match.end() - 1).cut(0)
            if match[1]:
                found.fields.append((match[1], arguments, self._dominates))
            else:
                found.added.append(arguments)
        elif end := self._after(r"\[\]\s*+=(?!=)"):
            found.added.append(expression_at(file, end))
        elif self._bracket == "(" and pattern(_FILLS).fullmatch(word := word_before(file, self._opener)):
            call = Span(file, chain_start(file, self._opener - len(word)), file.partner(self._opener) + 1)
            return self._bind(file.inside(self._opener).split()[0] if word == "ReadFull" else call)
        else:
            return False
        return True

    def _closure(self) -> bool:
        """`x => ...`, `{ x -> ... }` and `|x| ...`."""
        bars = self._after(r"(?:,\s*+\w++)*+\|(?!\|)") and pattern(
            r"(?:[({,]|do|move)\s*+\|[\w\s,&]*+$"
        ).search(self._before)
        arrow = self._after(r"\s*+=>|\s++->") and self._before.endswith(("(", "{", ",", "async"))
        if not (bars or arrow):
            return False
        if self._opener < 0 or self._file.inside(self._opener).holds(self._use):
            self._found.closed = True
            self._element(self._name.start)
        return True

    def _element(self, closure: int) -> None:
        """A closure's parameter is an element of the list that `map` or `each` was called on."""
        file = self._file
        opener = next(file.enclosing(closure), -1)
        method = word_before(file, opener) if opener >= 0 else ""
        if pattern(_EACH).fullmatch(method):
            name = file.code.rfind(method, 0, opener)
            receiver = Span(file, chain_start(file, name), name).code.rstrip().rstrip(".?")
            start = chain_start(file, name)
            self._found.values.append((Span(file, start, start + len(receiver)).cut(0), ()))
