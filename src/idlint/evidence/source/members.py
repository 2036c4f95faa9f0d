"""The part of a trace that asks what a type's field holds: its default, its hooks and its makers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from idlint.evidence.source.catalog import BASE_MARKS, find_maker
from idlint.evidence.source.code import Span, pattern
from idlint.evidence.source.expressions import Chain, Form, chain_at, entries, expression_at, word_before
from idlint.evidence.source.fields import (
    assignments,
    declaration_start,
    declarations,
    is_own_field,
    key_field,
    marks_on,
)
from idlint.evidence.source.languages import GO, PHP, RUBY, RUST
from idlint.evidence.source.names import plain
from idlint.evidence.source.origins import Origin
from idlint.evidence.source.outline import Function, Type, outline_of
from idlint.evidence.source.symbols import CONSTRUCTORS, SELF
from idlint.evidence.source.variables import assigned_name, later_uses, local_bindings
from idlint.evidence.source.way import DEFAULT, Way

if TYPE_CHECKING:
    from idlint.evidence.source.trace import Trace

_FACTORIES = frozenset(
    {"new", "create", "build", "builder", "newbuilder", "forcecreate", "make", "objects", "query"}
)
_BUILT = r"(?:\s?[({]|\s+\{|(?:\.|::)(?:new|create|build|newBuilder|forceCreate|objects\.create))"
_ID_METHOD = r"newUniqueId|generate_id"


class Members:
    def __init__(self, trace: "Trace") -> None:
        self._trace = trace

    def named(self, callee: Chain) -> list[Type]:
        """The project's type that these names spell."""
        file = callee[0].span.file
        if callee[-1].name in SELF:
            return self._trace.symbols.types(outline_of(file).owner_at(callee[0].start), file)
        names = [step.name for step in callee if step.name]
        return self._trace.symbols.types(".".join(names), file) if names else []

    def constructed(self, callee: Chain) -> list[Type]:
        """The type that a call such as `User(`, `User.new(` or `User::builder(` makes."""
        if any(step.form is not Form.NAME for step in callee):
            return []
        while len(callee) > 1 and plain(callee[-1].name) in _FACTORIES:
            callee = callee[:-1]
        return self.named(callee) if callee[-1].name[:1].isupper() or callee[-1].name in SELF else []

    def built(self, types: list[Type], arguments: Span, way: Way) -> Iterator[Origin]:
        """A field of the value that one constructor call makes."""
        trace, items = self._trace, entries(arguments)
        constructors = [f for t in types for f in self._constructors(t) if len(f.parameters) >= len(items)]
        if not constructors and items:
            # A dataclass, or a model that takes a record of its fields.
            found = list(
                trace.values((i.value for i in items if i.spread or (not i.key and len(items) == 1)), way)
            )
            yield from found
            if found or any(
                way.wants(i.key)
                for item in items[:1]
                if item.value.code[:1] in "{["
                for i in entries(item.value.cut(1, len(item.value.code) - 1))
            ):
                return
        exact = [f for f in constructors if len(f.parameters) == len(items)]
        chosen = (exact or constructors)[:1]
        for function in chosen:
            way = way.enter(function, arguments)
        yield from self.defaults(types, way, skip=[f for f in constructors if f not in chosen])

    def of(self, types: list[Type], way: Way) -> Iterator[Origin]:
        """A field of any value of a type."""
        if not (way.field and types and way.may_fan_out and self._trace.is_new(types[0], way.path)):
            return
        way = way.fan_out()
        yield from self.defaults(types, way)
        yield from self._active_models(types[0], way)
        found = list(self._constructions(types, way))
        yield from found if found or way.hops > 2 else self._set_elsewhere(types[0], way)

    def defaults(self, types: list[Type], way: Way, skip: list[Function] | None = None) -> Iterator[Origin]:
        """What a type gives a field by itself, or its bases do."""
        if (
            not types
            or way.depth > 24
            or not self._trace.is_new(types[0], way.path, way.frames[-1:], "defaults")
        ):
            return
        name, found = types[0].name.text, list[Origin]()
        for part in types:
            found += (replace(origin, default_of=name) for origin in self._declared(part, way))
            found += self._assigned(part, way, skip or [])
            found += (replace(origin, default_of=name) for origin in self._overridden(part, way))
        yield from found
        for base in () if found else dict.fromkeys(base for part in types for base in part.bases[:24]):
            yield from self._inherited(types[0], base, way._replace(depth=way.depth + 2))

    def _inherited(self, heir: Type, base: str, way: Way) -> Iterator[Origin]:
        file = heir.name.file
        if types := [t for t in self._trace.symbols.types(base, file) if t is not heir]:
            yield from self.defaults(types, way)
        elif (maker := find_maker(BASE_MARKS, base)) and plain(way.field) == key_field(heir):
            at = next(file.mentions(base, heir.name.end), heir.name.start)
            if "newUniqueId" not in heir.body.code:
                yield Origin(
                    maker, Span(file, at, at + len(base)), maker.generator, default_of=heir.name.text
                )

    def _overridden(self, part: Type, way: Way) -> Iterator[Origin]:
        """From the method by which a model tells its store how to make an id, as Laravel's `newUniqueId`."""
        if plain(way.field) == key_field(part) and pattern(_ID_METHOD).search(part.body.text):
            for method in outline_of(part.name.file).functions:
                is_own = part.body.holds(method.signature.start) and not method.parameters
                if is_own and pattern(_ID_METHOD).fullmatch(method.name):
                    yield from self._trace.values(method.results, way.taken())

    def _constructors(self, part: Type) -> list[Function]:
        names = {part.name.text, *CONSTRUCTORS}
        own = [
            f
            for f in outline_of(part.name.file).functions
            if f.name in names and part.body.holds(f.body.start)
        ]
        return [part.constructor, *own] if part.constructor else own

    def _declared(self, part: Type, way: Way) -> Iterator[Origin]:
        """From the field's own declaration: a mark, a default in an attribute, or an initial value."""
        trace = self._trace
        for position, parameter in enumerate(part.constructor.parameters if part.constructor else ()):
            if part.constructor and way.wants(parameter.name):
                marked = list(marks_on(parameter.span))
                given = trace.calls.argument(part.constructor, position, way.taken())
                yield from marked or given
                return
        for name in declarations(part, way.field):
            file = name.file
            rest = expression_at(file, name.end) if file.code[name.end] != "\n" else name
            accessors = pattern(r"\s*\{").match(file.code, name.end)
            whole = Span(file, declaration_start(part, name.start), max(rest.end, name.end))
            equals = pattern(r"=(?![=>])").search(Span(file, name.end, whole.end).flat)
            if marked := list(marks_on(whole)):
                yield from marked
            elif equals and not (accessors and equals.start() > 80):
                value = expression_at(file, name.end + equals.end())
                yield from list(trace.value(value, way.taken().take(DEFAULT))) or trace.value(
                    value, way.taken()
                )
            else:
                for default in pattern(r"\b(?:default|onCreate)\s*+[=:]").finditer(
                    file.code, whole.start, name.start
                ):
                    yield from trace.value(expression_at(file, default.end()), way.taken())
        yield from self._listed(part, way)

    def _listed(self, part: Type, way: Way) -> Iterator[Origin]:
        """Fields that are declared by a call: ent's `field.UUID("id")` and Rails's `attribute :id`."""
        file = part.name.file
        if file.language is RUBY:
            for match in pattern(r"(attribute|has_secure_token)\b(?: +:(\w+))?([^\n]*+)").finditer(
                file.code, part.body.start, part.body.end
            ):
                if way.wants(match[2] or "token"):
                    yield from marks_on(Span(file, *match.span()))
                    options = [
                        item.value for item in entries(Span(file, *match.span(3))) if item.key == "default"
                    ]
                    yield from self._trace.values(options, way.taken())
        elif file.language is GO and "Schema" in part.bases:
            for method in self._trace.symbols.methods(part):
                for at in (
                    method.file.mentions("field", method.body.start, method.body.end)
                    if method.name == "Fields"
                    else ()
                ):
                    steps = chain_at(method.file, at)
                    if len(steps) > 3 and way.wants(steps[2].span.text.partition(",")[0].strip('" ')):
                        yield from self._trace.chain(steps, way.taken().take(DEFAULT))

    def _assigned(self, part: Type, way: Way, skip: list[Function]) -> Iterator[Origin]:
        """From constructors and hooks, which assign to the field."""
        language = part.name.file.language
        if language is RUST:
            return
        bodies = (
            [(m.body, m.receiver) for m in self._trace.symbols.methods(part)]
            if language is GO
            else [(part.body, "")]
        )
        for body, receiver in bodies:
            file = body.file
            for match in assignments(body, plain(way.field), key_field(part)):
                name, method = way.field, outline_of(file).function_at(match.start())
                if method not in skip and is_own_field(part, match[1], match.start(), receiver):
                    is_setter = method is not None and plain(method.name) == "set" + plain(name)
                    found = (
                        () if is_setter else self._trace.value(expression_at(file, match.end()), way.taken())
                    )
                    yield from (
                        replace(o, default_of=part.name.text)
                        if body.holds(o.cited.start) and o.cited.file is file
                        else o
                        for o in found
                    )
            if receiver:
                for match in pattern(r"SetColumn\(\x01(\x03++)\x02,").finditer(
                    file.code, body.start, body.end
                ):
                    if way.wants(file.text[slice(*match.span(1))]):
                        yield from self._trace.value(expression_at(file, match.end()), way.taken())
        yield from self._mixed_in(part, way)

    def _mixed_in(self, part: Type, way: Way) -> Iterator[Origin]:
        """ent lists a schema's mixins in a method."""
        if part.name.file.language is GO and "Schema" in part.bases:
            for method in self._trace.symbols.methods(part):
                for name in (
                    pattern(r"\b([A-Z]\w*+)\{").findall(method.body.code) if method.name == "Mixin" else ()
                ):
                    yield from self.defaults(self._trace.symbols.types(name, method.file), way)

    def _constructions(self, types: list[Type], way: Way) -> Iterator[Origin]:
        trace, home, name = self._trace, types[0].name.file, types[0].name.text
        sites = [
            Span(p.name.file, at, at + 4)
            for p in types
            for at in p.name.file.mentions("Self", p.body.start, p.body.end)
        ]
        for site in chain(sites, trace.symbols.uses(name, home, _BUILT)):
            if trace.is_spent:
                return
            file = site.file
            steps = chain_at(file, site.start)
            declares = pattern(
                r"(?:class|struct|impl|for|record|interface|extends|implements|->|\))[ \t]*+\*?\Z"
            ).search(file.code, max(0, site.start - 20), site.start)
            if declares or len(steps) < 2 or not (site in sites or types[0] in self._meant(site)):
                continue
            end = next((n for n, step in enumerate(steps) if step.form is not Form.NAME), 0)
            is_builder = "builder" in plain(steps[end - 1].name)
            if not end or (site in sites and steps[1].form is not Form.BLOCK):
                continue
            whole = steps if is_builder or steps[-1].form is Form.BLOCK else steps[: end + 1]
            if (
                any(plain(way.field) in plain(step.span.text) for step in whole[1:])
                or file.language.family != "go"
            ):
                yield from trace.chain(whole, way)
            yield from self._set_later(site, way)

    def _active_models(self, model: Type, way: Way) -> Iterator[Origin]:
        """SeaORM derives an `ActiveModel` beside each `Model`, and rows are made as that."""
        file = model.name.file
        if file.language is RUST and model.name.text == "Model":
            module = file.path.rpartition("/")[2].removesuffix(".rs")
            own = [at for word in ("ActiveModel", "Self") for at in file.mentions(word)]
            sites = self._trace.symbols.uses(module, file, r"::ActiveModel \{")
            for steps in (*(chain_at(file, at) for at in own), *(chain_at(s.file, s.start) for s in sites)):
                for block in (step for step in steps[:3] if step.form is Form.BLOCK):
                    yield from self._trace.literal(block.span, way)

    def _set_elsewhere(self, owner: Type, way: Way) -> Iterator[Origin]:
        """`void create(User user) { user.setId(x)`: on any variable that is declared to be of the type."""
        name, field = owner.name.text, pattern(r"\W").sub("", plain(way.field))
        dot = "->" if owner.name.file.language is PHP else r"\."
        setter = pattern(rf"{dot}(?i:set_?{'_?'.join(field)}\(|{'_?'.join(field)} =(?!=))")
        for file in (
            () if self._trace.is_spent else self._trace.symbols.mentioning(name, owner.name.file, setter)
        ):
            for match in setter.finditer(file.code):
                variable = word_before(file, match.start())
                declared = local_bindings(file, variable, match.start() - len(variable)).type
                if declared == name and owner in self._trace.symbols.types(name, file):
                    yield from self._trace.value(expression_at(file, match.end()), way.taken())

    def _meant(self, site: Span) -> list[Type]:
        qualifier = pattern(r"(\w+)\.$").search(site.file.before(site.start, 60))
        return self._trace.symbols.types(f"{qualifier[1]}.{site.text}" if qualifier else site.text, site.file)

    def _set_later(self, site: Span, way: Way) -> Iterator[Origin]:
        """`user = new User(); user.setId(x)`."""
        variable = assigned_name(site)
        uses = list(later_uses(variable)) if variable else []
        for field, value, _ in local_bindings(site.file, uses[-1].text, uses[-1].end).fields if uses else ():
            if way.wants(field):
                yield from self._trace.value(value, way.taken())
