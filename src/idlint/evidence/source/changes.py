"""The line of the application that would make a key time-ordered."""

from idlint.evidence.names import words
from idlint.evidence.source.catalog import Fix
from idlint.evidence.source.code import Span, pattern
from idlint.evidence.source.origins import Origin, Wrapper
from idlint.evidence.source.symbols import Symbols
from idlint.model.evidence import CodeChange
from idlint.model.generators import GENERATORS, Order
from idlint.model.location import Location
from idlint.model.schema import Column, Kind

_UUID_TEXT = 36


def code_change(origin: Origin, column: Column, key_sites: set[Span], symbols: Symbols) -> CodeChange | None:
    """`key_sites` are all the places that fill this column: any other caller of a wrapper stays as it is."""
    generator, fix = GENERATORS[origin.generator], origin.maker.fix
    if fix is None or generator.stays_random or generator.order is Order.ORDERED:
        return None
    # The first characters of a UUIDv7 are its time, and would repeat.
    if origin.generator != origin.maker.generator and not origin.wrapper:
        return None
    notes = [fix.needs]
    if not generator.is_uuid and column.kind is Kind.TEXT and (column.length or _UUID_TEXT) < _UUID_TEXT:
        notes.append(f"the column, and any that refer to it, must first hold {_UUID_TEXT} characters")
    if origin.wrapper:
        return _beside_wrapper(origin, origin.wrapper, fix, notes, key_sites, symbols)
    is_called = (
        origin.site.code.endswith(")")
        or origin.site.file.language.family == "ruby"
        or origin.site.code[0] == "@"
    )
    return _replace(origin.site, fix.call if is_called else fix.function, notes)


def _beside_wrapper(
    origin: Origin, wrapper: Wrapper, fix: Fix, notes: list[str], key_sites: set[Span], symbols: Symbols
) -> CodeChange | None:
    """A wrapper often makes secrets too, so the key gets a function of its own."""
    name, call = _ordered_name(wrapper.name), wrapper.call
    head = call.flat.rpartition("(")[0] or call.flat
    named = list(pattern(r"[\w$]+").finditer(head))
    if not named:
        return None
    named_at = f"{wrapper.name} ({wrapper.home.location})"
    if origin.generator == origin.maker.generator:
        how = f"a copy of {named_at} that calls {fix.call} in place of {origin.shown}"
    else:
        how = f"beside {named_at}, returning the whole of {fix.call}"
    if not wrapper.function:
        how = f"beside {named_at}, returning {fix.call}"
    filled = {site.file for site in key_sites}
    others = [
        site.location
        for site in _callers(wrapper, symbols)
        if site.file not in filled
        or not any(own.file is site.file and own.holds(site.start) for own in key_sites)
    ]
    return _replace(
        call.cut(*named[-1].span()), name, [f"add {name}, {how}", *notes], tuple(sorted(set(others)))
    )


def _callers(wrapper: Wrapper, symbols: Symbols) -> list[Span]:
    if wrapper.function:
        return [call.callee[-1].span for call in symbols.callers(wrapper.function)]
    return symbols.calls_of_constant(wrapper.name, wrapper.home)


def _ordered_name(name: str) -> str:
    """`new_ordered_id` for `new_id`, and `NewOrderedID` for `NewID`."""
    snake = "_" in name.strip("_") or (name.islower() and words(name)[0] in ("new", "generate"))
    verb = pattern(r"_?(?i:new|generate|gen|create|make|get|next)(?![a-z])_?").match(name)
    head, rest = (verb.group(), name[verb.end() :]) if verb else ("", name)
    rest = pattern(r"(?i)random_?|_?v4").sub("", rest) or ("id" if snake else "Id")
    if snake:
        return f"{head.rstrip('_')}_ordered_{rest}".removeprefix("" if head else "_")
    return f"{head}{'Ordered' if head or name[0].isupper() else 'ordered'}{rest[0].upper()}{rest[1:]}"


def _replace(span: Span, text: str, notes: list[str], others: tuple[Location, ...] = ()) -> CodeChange | None:
    location = span.location
    if not text or not location.text or location.length != span.end - span.start:
        return None
    start = location.column - 1
    line = location.text[:start] + text + location.text[start + location.length :]
    return CodeChange(location, line, "; ".join(notes), others)
