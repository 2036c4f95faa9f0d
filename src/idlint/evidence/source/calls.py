"""The part of a trace that goes through calls: into what a function returns, and out to its callers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from idlint.evidence.names import words
from idlint.evidence.source.code import Span, pattern
from idlint.evidence.source.expressions import Chain, Form, chain_at, entries, text_of
from idlint.evidence.source.imports import imports_of
from idlint.evidence.source.names import plain
from idlint.evidence.source.operators import is_constant
from idlint.evidence.source.origins import Origin, Wrapper, recognise
from idlint.evidence.source.outline import Function, tail
from idlint.evidence.source.way import DEFAULT, Way

if TYPE_CHECKING:
    from idlint.evidence.source.trace import Trace

# All are matched against plain names.
#: Methods that give their receiver's value in another form, or one of its elements.
_SAME_VALUE = (
    r"(?:to|as|into|tryinto)\w*|string|str|clone|cloned|copied|unwrap|expect|maperr|context|withcontext|ok|okor\w*"
    r"|(?:hex)?digest|finalize|sum|update|encode|decode|hex|simple|hyphenated|trim\w*|r?strip|lower|upper|bytes"
    r"|replace(?:all)?|gsub|slice|substr(?:ing)?|take|collect|iter|stream|filter|chunks|values|first|build|get"
    r"|getbytes|generate|next\w*|copy|dict|modeldump|deref|unix\w*|utc|orelsethrow|padstart"
)
#: Methods that give their receiver's value or their argument's.
_EITHER = r"unwrapor\w*|orelse(?:get)?|or|getorelse|ifempty|ifblank|map|flatmap|select|let|andthen|then"
#: Functions that give an argument's value in another form.
_PASSES = (
    r"str|string|some|ok|from|make|of|ofnullable|valueof|parse|fromstring|must|mustparse|set|ptr|toptr|array|list"
    r"|tuple|dict|asdict|listof|arrayof|aslist|mapof|assign|freeze|resolve|cast|bytes|uuid|tolower|toupper|strtolower"
    r"|bin2hex|hexlify|btoa|\w*encode\w*|tohex\w*|tobase\d+\w*|base\d+\w*|paramsfromiter|json|unsafemake"
    r"|all|int|floor|round|hex|formatint|itoa"
)
_ID_WORDS = frozenset(
    {
        "id",
        "uid",
        "uuid",
        "guid",
        "nanoid",
        "cuid",
        "ulid",
        "key",
        "token",
        "secret",
        "random",
        "rand",
        "code",
    }
    | {"identifier", "generate", "gen", "hash", "slug", "nonce"}
)
_SHAPE_PARAMETER = (
    r"(?i)\$?(?:[klns]|\w*(?:len|length|size|bytes|bits|count|num|prefix"
    r"|alphabet|chars|charset|characters|letters|runes))"
)
_RANDOM_WORDS = frozenset({"random", "rand", "generate", "gen", "new", "make", "create", "secure"})


class Calls:
    def __init__(self, trace: "Trace") -> None:
        self._trace = trace

    def result(self, steps: Chain, way: Way) -> Iterator[Origin]:
        """The value of a chain that ends in arguments or in a block."""
        trace, callee, arguments = self._trace, steps[:-1], steps[-1].span
        if callee[-1].form is not Form.NAME:
            yield from self._anonymous(steps, way)
        elif way.field and len(callee) > 1 and (setter := self._setter(callee[-1].name, arguments, way)):
            yield from trace.value(setter, way.taken())
        elif steps[-1].form is Form.BLOCK and not pattern(_EITHER).fullmatch(callee[-1].name):
            yield from self._record(callee, arguments, way)
        elif functions := trace.symbols.functions(callee, arguments) if self._may_be_own(callee) else []:
            yield from self.enter(
                functions, Span(arguments.file, steps[0].start, steps[-1].end), arguments, way
            )
        else:
            yield from self._foreign(steps, way)

    def enter(self, functions: list[Function], call: Span, arguments: Span, way: Way) -> Iterator[Origin]:
        for function in functions[:4]:
            if any(frame.function is function for frame in way.frames):
                continue
            inner = way.enter(function, arguments)
            makes_ids = not _ID_WORDS.isdisjoint((*words(function.name), words(function.owner)[-1]))
            if way.wants_whole and way.wrapper is None and (makes_ids or _is_named_for_ids(function)):
                inner = inner._replace(wrapper=Wrapper(function.name, call, function.signature, function))
            found = list(self._trace.values(function.results, inner))
            if function.parameters and not arguments.code.strip():
                # A function that hashes its arguments, if it has any, was given none.
                found = [o for o in found if o.generator not in ("hash", "uuid3", "uuid5")] or found
            if not found and way.wants_whole:
                found = list(self._assembled(function, inner))
            if not found and inner.wrapper and not way.wrapper and _is_named_as_generator(function):
                self._trace.unexplained.add(inner.wrapper)
            yield from found

    def argument(self, function: Function, position: int, way: Way) -> Iterator[Origin]:
        """What a parameter is given: by the call that was entered, else by every caller."""
        trace, parameter = self._trace, function.parameters[position]
        entered = next((n for n, frame in enumerate(way.frames) if frame.function is function), None)
        if entered is not None:
            frame = way.frames[entered]
            given, outer = [frame.arguments], way._replace(frames=way.frames[:entered], wrapper=frame.wrapper)
        else:
            is_open = way.may_fan_out and trace.is_new(function, position, way.path)
            calls = trace.symbols.callers(function) if is_open else []
            given, outer = [call.arguments for call in calls], way.fan_out()
        values = [_given(arguments, function, position) for arguments in given]
        for value, spread in (value for value in values if value):
            yield from trace.value(value, outer.take(parameter.name) if spread else outer)
        if parameter.default and (not values or None in values):
            yield from trace.value(parameter.default, way)

    def is_given_text(self, name: Span, way: Way) -> bool:
        """Whether a name is a parameter for which the calls that were entered pass a constant."""
        for frame in reversed(way.frames):
            names = [parameter.name for parameter in frame.function.parameters]
            given = name.text in names and _given(frame.arguments, frame.function, names.index(name.text))
            if not given:
                return False
            name = given[0]
            if is_constant(name):
                return True
        return False

    def _may_be_own(self, callee: Chain) -> bool:
        name = callee[-1].name
        is_static = (
            len(callee) == 1
            or callee[-2].name[:1].isupper()
            or callee[-2].name in imports_of(callee[0].span.file)
        )
        return (
            is_static
            or not pattern(f"{_SAME_VALUE}|{_EITHER}").fullmatch(plain(name))
            or name.startswith(("next", "generate", "Generate", "Next"))
        )

    def _anonymous(self, steps: Chain, way: Way) -> Iterator[Origin]:
        """`make()()`, `new T() { Id = x }` and `new[] { a, b }`."""
        if steps[-1].form is Form.BLOCK and (way.position is not None or _has(steps[-1].span, way)):
            yield from self._trace.literal(steps[-1].span, way)
        else:
            yield from self._trace.chain(steps[:-1], way)

    def _setter(self, method: str, arguments: Span, way: Way) -> Span | None:
        """The value in `.id(x)`, `.setId(x)`, `.withId(x)` or `.copy(id = x)`."""
        items = (
            entries(arguments)
            if arguments.file.code[arguments.start - 1] == "(" or way.field == DEFAULT
            else []
        )
        if len(items) == 1 and (
            way.wants(method) or way.wants(pattern(r"(?i)^(?:set|with)").sub("", method))
        ):
            return items[0].value
        if method in ("copy", "replace", "merge", "_replace"):
            return next((item.value for item in items if way.wants(item.key)), None)
        return None

    def _record(self, callee: Chain, inside: Span, way: Way) -> Iterator[Origin]:
        """`User { id: x }`, and Kotlin's `user.apply { id = x }`."""
        trace = self._trace
        if callee[-1].name in ("apply", "also", "tap"):
            assigned = [
                item.value for line in inside.split("[\n;]") for item in entries(line) if way.wants(item.key)
            ]
            yield from trace.values(assigned, way.taken()) if assigned else trace.through(callee, 1, way)
            return
        yield from trace.literal(inside, way)
        if way.field and not _has(inside, way):
            yield from trace.members.defaults(trace.members.named(callee), way)

    def _foreign(self, steps: Chain, way: Way) -> Iterator[Origin]:
        """A call of a constructor, of a variable, or of something outside the project."""
        trace, callee, arguments = self._trace, steps[:-1], steps[-1].span
        name = plain(callee[-1].name)
        is_method = len(callee) > 1 and not any(step.name[:1].isupper() for step in callee[-2:])
        is_method = is_method and way.field != DEFAULT
        if (
            way.field
            and (keyed := _keyed(arguments, way, callee[-1].name))
            and not (is_method and name not in _MAKES_ROW)
        ):
            yield from trace.value(keyed, way.taken())
        elif way.field and (types := trace.members.constructed(callee)):
            yield from trace.members.built(types, arguments, way)
        elif len(callee) > 1 and pattern(_EITHER).fullmatch(name):
            is_block = steps[-1].form is Form.BLOCK
            yield from trace.values(
                [tail(arguments).split(r"\s->\s")[-1]]
                if is_block and arguments.code.strip()
                else arguments.split(),
                way,
            )
            if "map" not in name and name not in ("select", "let", "andthen", "then"):
                yield from trace.through(steps, 2, way)
        elif _passes(callee, arguments, way):
            yield from trace.values([item.value for item in entries(arguments)][:3], way)
        elif len(callee) > 1 and (getter := _getter(callee[-1].name, arguments)):
            yield from trace.chain(callee[:-1], way.take(getter))
        elif len(callee) > 1 and (pattern(_SAME_VALUE).fullmatch(name) or _is_fluent(callee, way)):
            yield from trace.through(steps, 2, way)
        elif way.wants_whole:
            yield from self._unresolved(steps, way)

    def _unresolved(self, steps: Chain, way: Way) -> Iterator[Origin]:
        trace, callee = self._trace, steps[:-1]
        found = list(trace.imported(steps, way))
        if not found and (len(callee) == 1 or not steps[-1].span.code.strip()):
            found = list(trace.chain(callee, way))
        if not found and (origin := recognise(steps, by_name=True)):
            found = list(trace.arrive(origin, way))
        yield from found

    def _assembled(self, function: Function, way: Way) -> Iterator[Origin]:
        """A short function that builds its id piece by piece, from one source of randomness and no clock."""
        body, file = function.body, function.file
        if len(body.code) > 1200 or not _is_named_for_ids(function) or not self._trace.is_new(function):
            return
        if not all(pattern(_SHAPE_PARAMETER).fullmatch(p.name) for p in function.parameters):
            return
        heads = pattern(r"(?<![\w$.:>])[A-Za-z_][\w$]*+").finditer(file.code, body.start, body.end)
        chains = [chain_at(file, head.start()) for head in heads]
        found = [origin for chain in chains if len(chain) > 1 and (origin := recognise(chain))]
        clock = pattern(r"(?i)time|now|date|millis|counter|seq|v7|uuid7").search(
            f"{function.name} {body.code}"
        )
        if found and not clock and {origin.generator for origin in found} <= {"random", "secret"}:
            # Hand-written UUIDv4s set the version in a template or with a mask.
            is_uuid = pattern(r"xxxx-4xxx|\| ?0x40\b|10000000-1000-4000").search(body.text)
            yield replace(
                found[0], wrapper=way.wrapper, size=None, generator="uuid4" if is_uuid else found[0].generator
            )


_MAKES_ROW = frozenset({"create", "new", "build", "values", "construct", "of", "make"})


def _is_named_for_ids(function: Function) -> bool:
    """`generateId`, `random_string`, `uuid`, or `String` in a package called `random`."""
    own = {*words(function.name), *words(function.owner), function.file.folder.rpartition("/")[2]}
    if not own.isdisjoint(("random", "rand", "uuid", "guid", "nanoid", "uid")):
        return True
    return not (_RANDOM_WORDS.isdisjoint(own) or _ID_WORDS.isdisjoint(own))


def _is_named_as_generator(function: Function) -> bool:
    own = {*words(function.name), *words(function.owner)}
    return not (
        own.isdisjoint(("new", "next", "gen", "generate", "generator"))
        or own.isdisjoint(("id", "uid", "uuid", "guid"))
    )


def _given(arguments: Span, function: Function, position: int) -> tuple[Span, bool] | None:
    """A call's argument for a parameter, and whether it is a spread of keywords."""
    items, name = entries(arguments), plain(function.parameters[position].name)
    if named := [item for item in items if item.key and plain(item.key) == name]:
        return named[0].value, False
    if (
        position < len(items)
        and not items[position].key
        and not any(item.spread for item in items[: position + 1])
    ):
        return items[position].value, False
    return next(((item.value, True) for item in items if item.value.code.startswith("**")), None)


def _has(inside: Span, way: Way) -> bool:
    return any(way.wants(item.key or item.value.code) for item in entries(inside))


def _keyed(arguments: Span, way: Way, callee: str) -> Span | None:
    """The argument that is named for the wanted field: `id=x`, or `"id", x` in `Map.of`."""
    items = entries(arguments)
    named = [item.value for item in items if way.wants(item.key)]
    if callee == "of":
        named += [
            value.value
            for key, value in zip(items[::2], items[1::2], strict=False)
            if way.wants(text_of(key.value) or "")
        ]
    return named[0] if named else None


def _passes(callee: Chain, arguments: Span, way: Way) -> bool:
    """A conversion, or a type such as `UserId(x)` that wraps one value."""
    name, count = callee[-1].name, len(arguments.split())
    if not count:
        return False
    if pattern(_PASSES).fullmatch(plain(name)):
        is_method = len(callee) > 1 and callee[-2].form is not Form.NAME
        return not (is_method and name == "encode") and text_of(arguments.cut(0)) is None
    wraps = name == "new" and len(callee) > 1 and callee[-2].name[:1].isupper()
    is_id = words(callee[-2].name if wraps else name)[-1] in _ID_WORDS and not name.startswith(
        ("Get", "Find")
    )
    bare = len(callee) == 1 and name[:1].isupper() and arguments.file.language.family != "go"
    return count == 1 and way.wants_whole and (bare or (is_id and (wraps or name[:1].isupper())))


def _getter(method: str, arguments: Span) -> str:
    """`id` for `.getId()`, `.id()` and `.get("id")`."""
    if method == "get":
        return next((text_of(part) or "" for part in arguments.split()[:1]), "")
    if arguments.code.strip() or pattern(_SAME_VALUE).fullmatch(plain(method)):
        return ""
    name = pattern(r"^[gG]et_?").sub("", method)
    return name if name != method or words(name)[-1] in ("id", "uuid") else ""


def _is_fluent(callee: Chain, way: Way) -> bool:
    """A step of a builder or of a column's definition, which leaves the wanted field as it was."""
    builds = any("builder" in step.name.lower() or step.name == "Create" for step in callee[:-1])
    is_setter = callee[-1].name.startswith(("with", "With", "Set"))
    return bool(way.field) and callee[-2].form is Form.CALL and (way.field == DEFAULT or builds or is_setter)
