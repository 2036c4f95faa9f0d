"""The end of a trace: a call of a known generator, and what was done to its value."""

import re
from dataclasses import dataclass, replace

from idlint.evidence.source.catalog import BY_NAME, MAKERS, Maker, find_maker
from idlint.evidence.source.code import OPEN, Span, pattern
from idlint.evidence.source.expressions import Chain, Form, Step, entries, text_of
from idlint.evidence.source.imports import imports_of, qualified
from idlint.evidence.source.names import plain
from idlint.evidence.source.outline import Function
from idlint.model.generators import GENERATORS, Order

_CUTS = frozenset({"slice", "substring", "substr", "take", "first"})
_WITHOUT_DASHES = frozenset({"hex", "simple", "assimple", "tosimple"})
_REMOVES = frozenset({"replace", "replaceall", "delete", "gsub", "tr"})
_AS_BYTES = frozenset({"bytes", "asbytes", "tobytearray", "getbytes"})


@dataclass(frozen=True, slots=True)
class Wrapper:
    """A function of the project's own that hands a generator's value on."""

    name: str
    #: The call of it that fills the key.
    call: Span
    #: Its name, where it is defined.
    home: Span
    function: Function | None = None


@dataclass(frozen=True, slots=True)
class Origin:
    maker: Maker
    #: The generator's call, or its bare name where it is passed as a function.
    site: Span
    #: A name in `GENERATORS`. It is not the maker's once the value has been cut short.
    generator: str
    size: int | None = None
    wrapper: Wrapper | None = None
    #: The type whose default or hook this is.
    default_of: str = ""
    #: Something unknown may come before it in the value, or the tie to the column is a guess.
    weak: bool = False

    @property
    def cited(self) -> Span:
        """The call that a reader should look at, and that advice would change."""
        return self.wrapper.call if self.wrapper else self.site

    @property
    def shown(self) -> str:
        """The call as written, unless its arguments are long or hold a string, which may be a salt."""
        text = " ".join(self.site.text.split())
        is_safe = text[0] == "@" or OPEN not in self.site.code
        return text if len(text) <= 60 and is_safe else text.partition("(")[0][:60] + "(...)"

    @property
    def length(self) -> int | None:
        """Its length as text."""
        is_fixed = self.generator not in ("random", "secret", "hash", "timestamp")
        return self.size or (GENERATORS[self.generator].text_size if is_fixed else None)


def recognise(steps: Chain, *, by_name: bool = False, head: str = "") -> Origin | None:
    """The known generator that a chain starts with. `head` is what its first name stands for, if known."""
    count = next((n for n, step in enumerate(steps) if step.form is not Form.NAME), len(steps))
    if not count:
        return None
    file = steps[0].span.file
    makers = BY_NAME if by_name else MAKERS.get(file.language.family, ())
    # Ruby calls a method with no brackets, so the generator's name may end before the chain's names do.
    for size in range(count, 1 if file.language.family == "ruby" and count > 1 else count - 1, -1):
        names = [step.name for step in steps[:size]]
        if maker := find_maker(makers, ".".join((head, *names[1:])) if head else qualified(file, names)):
            break
    else:
        return None
    if size == 1 and not head and _is_defined_here(steps[0]):
        return None
    call = steps[size] if size < len(steps) and steps[size].form is Form.CALL else None
    start = steps[0].start - (file.code[steps[0].start - 1 : steps[0].start] == "\\")
    origin = Origin(maker, Span(file, start, (call or steps[size - 1]).end), maker.generator)
    if call and maker.unit and (length := _last_number(call.span)):
        origin = replace(origin, size=length * maker.unit)
    return reshaped(origin, steps[size + bool(call) :])


def _is_defined_here(name: Step) -> bool:
    file = name.span.file
    defined = pattern(rf"(?:const|let|var|function|def|fn|func) {re.escape(name.name)}\b")
    return name.name not in imports_of(file) and bool(defined.search(file.code))


def reshaped(origin: Origin, steps: Chain) -> Origin | None:
    """The origin after these steps; None if they take the order away and leave no certain kind."""
    is_uuid = GENERATORS[origin.generator].is_uuid
    for step, following in zip(steps, (*steps[1:], None), strict=False):
        name = plain(step.name)
        arguments = following.span if following and following.form is Form.CALL else None
        if (step.form is Form.INDEX and pattern(r"\d.*[:.]|[:.].*\d").search(step.span.code[:40])) or (
            name in _CUTS and arguments
        ):
            return _cut(origin, arguments or step.span)
        if is_uuid and (name in _WITHOUT_DASHES or (arguments and _drops_dashes(step, arguments))):
            origin = replace(origin, size=32)
        elif is_uuid and name in _AS_BYTES:
            swapped = (
                origin.generator == "uuid7" and name == "tobytearray" and not (arguments and arguments.code)
            )
            origin = replace(
                origin,
                size=16,
                generator="uuid7-dotnet"
                if swapped and origin.site.file.language.family == "csharp"
                else origin.generator,
            )
    return origin


def _drops_dashes(step: Step, arguments: Span) -> bool:
    name, parts = plain(step.name), arguments.split()
    if name == "tostring":
        return len(parts) == 1 and text_of(parts[0]) in ("N", "n")
    return (
        name in _REMOVES and bool(parts) and "-" in parts[0].text and all(text_of(p) == "" for p in parts[1:])
    )


def _cut(origin: Origin, bounds: Span) -> Origin | None:
    generator = GENERATORS[origin.generator]
    prefix = pattern(r"(?:0?\s*(?:[:,]|\.\.\.?)\s*)(\d{1,4})").fullmatch(bounds.code.strip())
    size = int(prefix[1]) if prefix else None
    if generator.order is not Order.RANDOM:
        return (
            replace(origin, generator="timestamp", size=size)
            if prefix and generator.order is Order.ORDERED
            else None
        )
    kept = "hash" if generator.is_uuid else origin.generator
    return replace(origin, generator=kept if generator.stays_random else "random", size=size)


def _last_number(arguments: Span) -> int | None:
    given = entries(arguments)
    match = (
        pattern(r"(?:\{\s*length:\s*)?(\d{1,3})[\s,}]*").fullmatch(given[-1].value.code) if given else None
    )
    return int(match[1]) if match else None
