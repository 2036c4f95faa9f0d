"""The line of the application that would make a key time-ordered. Where no line is sure to work, none."""

import re
from string import Template
from typing import NamedTuple

from idlint.evidence.source.fixes import IMPORTS, Fix, Import
from idlint.evidence.source.origins import IdOrigin, Wrapper
from idlint.evidence.source.symbols import Symbols
from idlint.model.evidence import CodeChange
from idlint.model.generators import GENERATORS, Order
from idlint.model.location import Location
from idlint.model.names import words
from idlint.model.schema import Column, Kind
from idlint.source.imports import imports_of
from idlint.source.tree import File, Node, kept

_DASHED, _HEX = 36, 32
#: The room to leave for a prefix or suffix whose length is not known.
_UNKNOWN_AFFIX = 28
_ARGUMENTS = r"\((?:[^()]|\([^()]*\))*+\)"


class _Code(NamedTuple):
    """What takes the place of a span."""

    span: Node
    text: str
    notes: list[str]


def code_change(
    origin: IdOrigin, column: Column, key_sites: set[Node], symbols: Symbols
) -> CodeChange | None:
    """`key_sites` are all the places that fill this column: any other caller of a wrapper stays as it is."""
    generator = GENERATORS[origin.generator]
    # The first characters of a UUIDv7 are its time: alone they repeat, and moved they give no order.
    if generator.stays_random or generator.order is Order.ORDERED or not origin.intact:
        return None
    # .NET's drivers store a Guid's first bytes in reverse.
    is_reversed = origin.site.file.family == "csharp" and column.kind is Kind.BLOB and not origin.size
    if is_reversed or origin.generator != origin.maker.generator:
        return None
    fix = _fitting(origin, column)
    code = _rewritten(origin, fix) if fix else None
    if code and origin.wrapper:
        return _beside_wrapper(origin, origin.wrapper, code, key_sites, symbols)
    return _replace(code) if code else None


def _fitting(origin: IdOrigin, column: Column) -> Fix | None:
    """A UUID is replaced in its own form. Other text becomes a UUID with or without dashes, if one fits."""
    fix = origin.maker.fix
    if fix is None or GENERATORS[origin.generator].is_uuid:
        return fix
    alphabet = re.search(r"[\"']([^\"']{2,})[\"']", origin.site.text)
    if column.kind not in (Kind.TEXT, Kind.OTHER) or (
        alphabet and set("0123456789abcdef") - set(alphabet[1])
    ):
        return None
    own = _own_length(origin)
    affix = origin.size - own if origin.size and own else _UNKNOWN_AFFIX * _is_joined(origin.site)
    room = column.length - affix if column.length else _DASHED
    has_dashes = origin.generator == "nanoid" and re.fullmatch(r"(?:\w+\W+)?\d*", _arguments(origin.site))
    if room >= _DASHED and ((has_dashes and not origin.maker.factory) or not fix.hex):
        return fix
    return fix.hex if room >= _HEX and affix >= 0 else None


def _own_length(origin: IdOrigin) -> int | None:
    """The length of the generator's value, without what is joined to it."""
    if given := origin.maker.unit and re.search(r"(?<![\w\"'])(\d+)[\s,}]*$", _arguments(origin.site)):
        return int(given[1]) * origin.maker.unit
    return None if origin.generator == "random" else GENERATORS[origin.generator].text_size


def _is_joined(site: Node) -> bool:
    before, after = _around(site)
    return bool(
        re.search(r"(?:[+%{]|<<|(?:[fF]ormat!?|printf|oncat)\(.*)\s*$", before) or re.match(r"\s*\+", after)
    )


def _arguments(site: Node) -> str:
    return site.text.partition("(")[2][:-1].strip()


def _around(span: Node) -> tuple[str, str]:
    """The rest of a span's line, before it and after it."""
    text = span.file.text
    before = text[max(0, span.start - 400) : span.start].rpartition("\n")[2]
    return before, text[span.end : span.end + 400].partition("\n")[0]


def _rewritten(origin: IdOrigin, fix: Fix) -> _Code | None:
    """The replacement: a call where the generator is called, and a function where it is passed."""
    site, maker = origin.site, origin.maker
    file, family = site.file, site.file.family
    before, after = _around(site)
    is_call = site.text.endswith(")") and not maker.factory
    if maker.factory:
        is_call = site.holder.receiver is site and not site.holder.name
        site = site.holder if is_call else site
    elif _arguments(site) and not (maker.unit or family == "prisma" or site.text[0] == "@"):
        # They may ask for bytes, or for an id that is derived from a name.
        return None
    if family == "ruby" and re.match(r" +(?!(?:if|unless|end|or|and|then|else)\b)[\w:\"']", after):
        return None
    template = fix.call if is_call else fix.function
    if origin.wrapper and not origin.wrapper.function:
        template = fix.call
    elif is_call and fix.pair and _takes_pair(site):
        template = fix.pair
    elif not is_call and template != fix.call:
        template = _as_function(template, before, file)
    return None if fix.unless and re.search(fix.unless, file.code) else _filled(template, site, fix)


def _as_function(template: str, before: str, file: File) -> str:
    is_shared = re.fullmatch(r"(?:\s*(?:export )?(?:const|let|var|val) )?[\w$]+(?:\s*:.*)?\s*=\s*", before)
    # Django cannot write a lambda into a migration.
    if is_shared or (
        template.startswith("lambda") and re.search(r"\b(?:django|models\.\w+Field)\b", file.code)
    ):
        return ""
    is_loose = template.startswith(("lambda", "()", "||")) and before.rstrip()[-1:] not in "(,:=["
    return f"({template})" if is_loose else template


def _takes_pair(call: Node) -> bool:
    """Whether Go code takes a value and an error from this call."""
    before, after = _around(call)
    if re.match(r"\s*[.,]", after):
        return False
    if re.search(r"\breturn\s+$", before):
        signature = call.file.text[: call.start].rpartition("func")[2].partition("{")[0]
        return bool(re.search(r"error\)\s*$", signature))
    return bool(re.search(r"(?:,\s*[\w.]+\s*:?=|Must\()\s*$", before))


def _filled(template: str, site: Node, fix: Fix) -> _Code | None:
    """A template with the names that this file has, or can import, for what it calls."""
    head = site.text.partition("(")[0]
    names, statements = {"same": re.sub(r"\w*\s*$", "", head)}, []
    for wanted in Template(template).get_identifiers():
        if wanted in IMPORTS:
            names[wanted], statement = _imported(IMPORTS[wanted], site)
            statements += [f"`{statement}`"] if statement else []
        if not names[wanted]:
            return None
    text = Template(template).substitute(names)
    needs = " and ".join(filter(None, (*statements, fix.needs)))
    notes = [f"needs {needs}"] if needs else []
    package = head.partition(".")[0]
    if site.file.family == "go" and not _has_name(text, package):
        notes.append(f"remove the import of {package} once nothing uses it")
    return _Code(site, text, notes) if text else None


def _imported(wanted: Import, site: Node) -> tuple[str, str]:
    """What to call it at this site, and the statement to add for that. No name if every one is taken."""
    file = site.file
    usable = [
        (alias, path)
        for alias, path in imports_of(file).items()
        if f"{wanted.path}.".startswith(f"{path}.")
        and (_has_name(site.text, alias) or _is_in_reach(file, alias))
    ]
    if usable:
        alias, path = min(usable, key=lambda known: not _has_name(site.text, known[0]))
        return alias + wanted.path.removeprefix(path), ""
    is_required = file.path.endswith(".cjs") or (
        ("require(" in file.code or "module.exports" in file.code)
        and not re.search(r"(?m)^\s*(?:import|export)\b", file.code)
    )
    for name, statement in wanted.statements:
        if name not in imports_of(file) and not (statement and _has_name(_without_imports(file), name)):
            required = re.sub(
                r"import \{ (\w+) as (.*) from (.*)", r"const { \1: \2 = require(\3)", statement
            )
            return name, required if is_required else statement
    return "", ""


@kept
def _without_imports(file: File) -> str:
    return re.sub(r"(?m)^[ \t]*(?:import|from|use)\b.*|^.*\brequire\(.*", "", file.code)


@kept
def _is_in_reach(file: File, alias: str) -> bool:
    """No variable has the import's name, and the import is not inside some other function."""
    name = rf"(?<![\w$.@])(?<!as ){re.escape(alias)}"
    is_inner = re.search(rf"(?m)^[ \t]+(?:import|from|.*require\().*\b{re.escape(alias)}\b", file.code)
    return not is_inner and not re.search(rf"{name}(?:\s*(?::?=|[,)]|:\s)| [\w*\[])", _without_imports(file))


def _has_name(code: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w$.]){re.escape(name)}(?![\w$])", code))


def _beside_wrapper(
    origin: IdOrigin, wrapper: Wrapper, code: _Code, key_sites: set[Node], symbols: Symbols
) -> CodeChange | None:
    """A change that calls a new function in place of the wrapper, which may make secrets too."""
    call, home = wrapper.call, wrapper.home
    named = re.search(r"([\w$]+)(?:(?:::)?<.*>)?\s*$", re.sub(rf"{_ARGUMENTS}$", "", call.text))
    name = _ordered_name(wrapper.name)
    if any(_has_name(file.code, name) for file in (call.file, home.file)):
        name += "_v7" if "_" in name else "V7"
    if not named:
        return None
    span = call.file.span(call.start + named.start(1), call.start + named.end(1))
    named_at = f"{wrapper.name} ({home.location})"
    if wrapper.function:
        callers = [other.label or other for other in symbols.callers(wrapper.function)]
        shown = origin.shown + code.span.file.text[origin.site.end : code.span.end]
        text, how = name, f"a copy of {named_at} with {code.text} in place of {shown}"
    else:
        callers = symbols.calls_of_constant(wrapper.name, home)
        span = call.file.span(span.start, call.end)
        text, how = f"{name}()", f"beside {named_at}, returning {code.text}"
    if call.file is not home.file and not named.start(1) and named[1] in imports_of(call.file):
        how += ", and import it here"
    # The old function stays, and still uses its import.
    notes = [f"add {name}, {how}", *(note for note in code.notes if note.startswith("needs"))]
    others = {
        site.location
        for site in callers
        if not any(own.file is site.file and own.start <= site.start < own.end for own in key_sites)
    }
    return _replace(_Code(span, text, notes), tuple(sorted(others)))


def _ordered_name(name: str) -> str:
    """`new_ordered_id` for `new_id`, and `NewOrderedID` for `NewID`."""
    snake = "_" in name.strip("_") or (name.islower() and words(name)[0] in ("new", "generate"))
    verb = re.match(r"_?(?i:new|generate|gen|create|make|get|next)(?![a-z])_?", name)
    head, rest = (verb.group(), name[verb.end() :]) if verb else ("", name)
    rest = re.sub(r"(?i)random_?|_?v4", "", rest) or ("id" if snake else "Id")
    if snake:
        return f"{head.rstrip('_')}_ordered_{rest}".removeprefix("" if head else "_")
    return f"{head}{'Ordered' if head or name[0].isupper() else 'ordered'}{rest[0].upper()}{rest[1:]}"


def _replace(code: _Code, others: tuple[Location, ...] = ()) -> CodeChange | None:
    location = code.span.location
    if not location.text or location.length != len(code.span.text):
        return None
    start = location.column - 1
    line = location.text[:start] + code.text + location.text[start + location.length :]
    return CodeChange(location, line, "; ".join(code.notes), others)
