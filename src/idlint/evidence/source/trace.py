"""Follows a value backwards, from where it is stored to the generator that made it.

A trace carries a path: the fields and positions still to be taken from the expression in hand. `row.id` is
`row` with the path `id`, and `{id: x}` with that path is `x`. So a generator counts only if its value is
what reaches the column. A list stands for any of its elements.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from idlint.evidence.source.calls import Calls
from idlint.evidence.source.code import FILL, Span, pattern
from idlint.evidence.source.expressions import Chain, Entry, Form, Step, chain_of, entries, text_of
from idlint.evidence.source.imports import imports_of
from idlint.evidence.source.members import Members
from idlint.evidence.source.operators import Text, choices, is_constant, joined
from idlint.evidence.source.origins import Origin, Wrapper, recognise, reshaped
from idlint.evidence.source.outline import outline_of, tail
from idlint.evidence.source.symbols import SELF, Symbols
from idlint.evidence.source.variables import Bindings, global_bindings, local_bindings
from idlint.evidence.source.way import Way

Origins = Iterator[Origin]

# Counted in expressions and not in seconds, so that every machine gives the same answer.
THOROUGH, BRIEF = 400, 80
_DEEPEST = 24
_SAME_VALUE = frozenset({"hex", "bytes", "await", "str", "string", "String", "to_s", "presence", "simple"})


class Trace:
    """One search. It visits no expression twice, so a new question needs a new Trace."""

    def __init__(self, symbols: Symbols, steps: int = THOROUGH) -> None:
        self.steps = steps
        #: Calls of the project's own generators, whose workings could not be made out.
        self.unexplained: set[Wrapper] = set()
        self.symbols = symbols
        self.members = Members(self)
        self.calls = Calls(self)
        self._seen: set[object] = set()

    @property
    def is_spent(self) -> bool:
        return len(self._seen) > self.steps or len(self.unexplained) > 3

    def is_new(self, *state: object) -> bool:
        if state in self._seen or self.is_spent:
            return False
        self._seen.add(state)
        return True

    def value(self, span: Span, way: Way) -> Origins:
        too_far = way.depth > _DEEPEST or len(way.path) > 4 or span.start >= span.end
        if too_far or not self.is_new(span, way.path, way.frames[-1:]):
            return
        way = way._replace(depth=way.depth + 1)
        if way.position is not None and len(parts := span.split()) > 1:
            yield from self.values(parts[way.position : way.position + 1], way.taken())
        elif (options := choices(span)) is not None:
            yield from self.values(options, way)
        elif way.wants_whole and (text := joined(span)):
            yield from self._text(text, way._replace(path=()))
        elif steps := chain_of(span):
            yield from self.chain(steps, way)

    def values(self, spans: Iterable[Span], way: Way) -> Origins:
        for span in spans:
            yield from self.value(span, way)

    def chain(self, steps: Chain, way: Way) -> Origins:
        last = steps[-1]
        if last.form is Form.NAME and len(steps) == 1:
            yield from self.variable(last.span, way)
        elif origin := recognise(steps):
            yield from self.arrive(origin, way)
        elif last.form is Form.NAME:
            yield from self._member(steps, way)
        elif last.form is Form.TEXT:
            return
        elif len(steps) == 1:
            yield from self.literal(last.span, way)
        elif last.form is Form.INDEX:
            yield from self._indexed(steps, way)
        else:
            yield from self.calls.result(steps, way)

    def imported(self, steps: Chain, way: Way) -> Origins:
        """A generator that is called by a name from one of the project's modules."""
        for head in self.symbols.passed_on(steps[0].name, steps[0].span.file):
            if origin := recognise(steps, head=head):
                yield from self.arrive(origin, way)
                return

    def arrive(self, origin: Origin, way: Way) -> Origins:
        if way.wants_whole:
            yield replace(origin, wrapper=way.wrapper)

    def through(self, steps: Chain, count: int, way: Way) -> Origins:
        """The value of a chain whose last `count` steps only change its form."""
        for origin in self.chain(steps[:-count], way) if count < len(steps) else ():
            if changed := reshaped(origin, steps[-count:]):
                yield changed

    def literal(self, inside: Span, way: Way) -> Origins:
        """What is in brackets: a record, a list, a tuple, a block or one expression."""
        file = inside.file
        if file.code[inside.start - 1] == "{" and file.language.tail_value and not way.path:
            yield from self.value(tail(inside), way)
            return
        items = entries(inside.split(r"\sfor\s")[0]) if inside.code.strip() else []
        chosen = [
            item.value
            for item in items
            if way.wants(item.key or (item.value.code if not item.spread else ""))
        ]
        if way.field and not chosen and (parts := _parts_with(items, way)):
            yield from (origin for part, rest in parts for origin in self.value(part, rest))
        elif chosen and (file.code[inside.start - 1] == "{" or any(item.key for item in items)):
            yield from self.value(chosen[-1], way.taken())
        elif way.position is not None:
            yield from self._item([item.value for item in items], way, file.code[inside.start - 1])
        else:
            is_record = file.code[inside.start - 1] == "{" and file.language.family != "go"
            yield from self.values(
                (
                    i.value
                    for i in items[:20]
                    if i.spread
                    or not (
                        i.key or (is_record and i.value.code[:1] != "{" and "new" not in i.value.code[:4])
                    )
                ),
                way,
            )

    def _item(self, items: list[Span], way: Way, bracket: str) -> Origins:
        position = way.position or 0
        if (len(items) == 1 and bracket == "(") or all(item.code[:1] in "([" for item in items):
            yield from self.values(items, way)
        elif not any(item.code.startswith(("...", "*")) for item in items[:position]):
            yield from self.values(items[position : position + 1], way.taken())

    def variable(self, name: Span, way: Way) -> Origins:
        file, word = name.file, name.text
        steps = (Step(Form.NAME, name, word),)
        outline = outline_of(file)
        function = outline.function_at(name.start)
        if word in SELF or (function and function.receiver == word):
            yield from self.members.of(self.symbols.types(outline.owner_at(name.start), file), way)
            return
        bound = local_bindings(file, word, name.start)
        yield from self._bound(bound, name, way)
        if bound.found:
            return
        if word in imports_of(file) and (origin := recognise(steps)):
            yield from self.arrive(origin, way)
        elif functions := self.symbols.functions(steps) if way.wants_whole else []:
            yield from self.calls.enter(functions, name, Span(file, name.end, name.end), way)
        elif file.language.implicit_this and (owner := outline.owner_at(name.start)):
            yield from self.members.of(self.symbols.types(owner, file), way.take(word))
        else:
            yield from list(self._global(name, way)) or self.imported(steps, way)

    def _bound(self, bound: Bindings, name: Span, way: Way) -> Origins:
        for field, value, always in bound.fields:
            if way.wants(field):
                yield from self.value(value, way.taken())
                if always:
                    return
        found = [o for value, path in bound.values for o in self._held(value, name, way.take(*path))]
        for added in bound.added:
            items = added.split()
            if way.position is not None and len(items) > 1:
                found += self._item(items, way, "[")
            elif way.position is None or added.code[:1] in "([":
                found += self.values(items, way)
        if bound.parameter:
            function, position, path = bound.parameter
            found += self.calls.argument(function, position, way.take(*path))
            given = (frame.arguments.code for frame in way.frames if frame.function is function)
            if bound.default and not found and not any(name.text in code for code in given):
                found += self.value(bound.default, way)
        yield from found
        if not found and way.field and bound.type:
            yield from self.members.of(self.symbols.types(bound.type, name.file), way)

    def _held(self, value: Span, name: Span, way: Way) -> Origins:
        """A variable's value. One that is called, as in `const newId = customAlphabet(...)`, is a wrapper."""
        file = name.file
        if way.wrapper is None and way.wants_whole and file.code[name.end : name.end + 1] == "(":
            call = Span(file, name.start, file.partner(name.end) + 1)
            way = way._replace(wrapper=Wrapper(name.text, call, value))
        return self.value(value, way)

    def _global(self, name: Span, way: Way) -> Origins:
        values = global_bindings(name.file, name.text).values
        if not values:
            word, files = self.symbols.exporters(name.text, name.file)
            values = next((found for file in files if (found := global_bindings(file, word).values)), [])
        for value, _ in values:
            yield from self._held(value, name, way._replace(frames=()))

    def _member(self, steps: Chain, way: Way) -> Origins:
        name, file = steps[-1].name, steps[-1].span.file
        if name in _SAME_VALUE or (name == "0" and way.wants_whole):
            yield from self.through(steps, 1, way)
            return
        is_static = steps[0].name in imports_of(file) or steps[0].name[:1].isupper()
        if way.wants_whole and is_static and (functions := self.symbols.functions(steps)):
            whole = Span(file, steps[0].start, steps[-1].end)
            yield from self.calls.enter(functions, whole, Span(file, whole.end, whole.end), way)
        elif len(steps) > 1:
            yield from self.chain(
                steps[:-1], way.take(int(name) if name.isdecimal() and len(name) < 3 else name)
            )

    def _indexed(self, steps: Chain, way: Way) -> Origins:
        inside = steps[-1].span.cut(0)
        if inside.file.code[inside.start - 2 : inside.start] == "![" or inside.file.before(
            steps[-1].start
        ).endswith("!"):
            yield from self.literal(steps[-1].span, way)
        elif key := text_of(inside):
            yield from self.chain(steps[:-1], way.take(key))
        else:
            yield from self.through(steps, 1, way)

    def _text(self, text: Text, way: Way) -> Origins:
        """The first part that varies decides the order. A constant prefix keeps the kind."""
        unknown, exact = False, len(text.values) == 1
        for value in text.values:
            # Rust's `{name}` stands in the string itself.
            if found := list(self.variable(value, way) if value.code[:1] == FILL else self.value(value, way)):
                for origin in found:
                    size = origin.length + text.constant if exact and origin.length else None
                    kind = origin.generator if exact else _AS_PART.get(origin.generator, origin.generator)
                    yield replace(origin, size=size, generator=kind, weak=origin.weak or unknown)
                return
            unknown = unknown or not (is_constant(value) or self.calls.is_given_text(value, way))


def _parts_with(items: list[Entry], way: Way) -> list[tuple[Span, Way]]:
    """Where else a record may keep a field: in Diesel's `id.eq(x)`, or in a struct that Go embeds."""
    parts = []
    for key, value, _ in items:
        if value.file.language.family == "go":
            if key and value.code.partition("{")[0].rpartition(".")[2].lstrip("&") == key:
                parts.append((value, way))
        elif (match := pattern(r"(?:\w++::)*+(\w++)\.eq\(").match(value.code)) and way.wants(match[1]):
            parts.append((value.file.inside(value.start + match.end() - 1).cut(0), way.taken()))
    return parts


# Joined to other values, a UUID is no longer one, and cannot be kept in 16 bytes.
_AS_PART = {"uuid4": "random", "uuid7": "timestamp", "uuid5": "hash"}
