"""Where a type declares its fields, and where it assigns to them."""

import re
from collections.abc import Iterator

from idlint.evidence.source.catalog import FIELD_MARKS
from idlint.evidence.source.code import Span, pattern
from idlint.evidence.source.languages import GO, PHP, RUBY
from idlint.evidence.source.names import plain
from idlint.evidence.source.origins import Origin
from idlint.evidence.source.outline import Type, annotated_start, outline_of
from idlint.evidence.source.symbols import SELF

_KEY_NAME = r"\{[^{}\n]{0,40}getKeyName\(\)\}"


def field_names(part: Type) -> set[str]:
    """The plain words at the top level of a type, among which are the names of its fields."""
    own = part.constructor.signature.flat if part.constructor else ""
    return {plain(word) for word in pattern(r"\w+").findall(f"{own} {part.body.flat}")}


def field_for(part: Type, column: str) -> str:
    """What a model calls a column: its own name, unless an annotation or a tag maps another to it."""
    if part.name.file.language is GO:
        tagged = pattern(r"\n\s*+(\w++) [^\n`]++`[^\n`]{0,200}?(?:column:|(?:db|bun):\")(\w++)").findall(
            part.body.text
        )
        return next((str(field) for field, name in tagged if name == column), column)
    names = [name.text for name in declarations(part, column)] if column in part.body.text else []
    return column if not names or plain(column) in map(plain, names) else names[0].lstrip("$")


def declarations(part: Type, column: str) -> Iterator[Span]:
    """The name of each field that is called like the column, or that is mapped to it."""
    outline = outline_of(part.name.file)
    for name in part.fields:
        is_meant = plain(name.text) == plain(column) or _is_mapped(name, column)
        if is_meant and outline.function_at(name.start) is None and outline.type_at(name.start) is part:
            yield name


def _is_mapped(field: Span, column: str) -> bool:
    """By `@Column(name = "x")`, `Column("x")` or `db_column="x"`."""
    text = field.file.text
    if column not in text[max(0, field.start - 400) : field.end + 200]:
        return False
    line = text[field.start : field.end + 200].partition("\n")[0]
    written = text[annotated_start(field.file, field.start) : field.start] + line
    mapped = pattern(r"(?:[cC]olumn(?:_name)?|name)\s*+[(=:]\s*+[\"'](\w++)[\"']").search(written)
    return mapped is not None and mapped[1] == column


def assignments(body: Span, field: str, primary_key: str) -> Iterator[re.Match[str]]:
    """Each `field =` and `owner.field =`, with the owner in group 1."""
    code = body.file.code
    target = pattern(rf"(?<![\w$.>])(?:([\w$]++)(?:\.|->)|@)?(\w++|{_KEY_NAME})\s*+(?:\|\||\?\?)?=$")
    ending = field[-2:] if field != primary_key else (field[-2:], ")}")
    for equals in pattern(r"=(?![=>~])").finditer(code, body.start, body.end):
        if code[max(0, equals.start() - 8) : equals.start()].rstrip(" |?").lower().endswith(ending):
            match = target.search(code, max(body.start, equals.start() - 120), equals.end())
            if match and (primary_key if match[2][0] == "{" else plain(match[2])) == field:
                yield match


def declaration_start(part: Type, name: int) -> int:
    return max(annotated_start(part.name.file, name), part.body.start)


def marks_on(declaration: Span) -> Iterator[Origin]:
    for maker in FIELD_MARKS:
        match = pattern(maker.pattern).search(declaration.text[:2000])
        if match and declaration.code[match.start()] == match.group()[0]:
            yield Origin(maker, declaration.cut(*match.span()), maker.generator)
            return


def key_field(part: Type) -> str:
    named = part.name.file.language is PHP and pattern(r"\$primaryKey\s*+=\s*+[\"'](\w+)").search(
        part.body.text
    )
    return plain(named[1]) if named else "id"


def is_own_field(part: Type, owner: str | None, at: int, receiver: str) -> bool:
    """Whether `owner.field =`, or a bare `field =`, sets a field of the type that it stands in."""
    if receiver or part.name.file.language is GO:
        return bool(owner) and owner == receiver
    file = part.name.file
    outline = outline_of(file)
    if outline.type_at(at) is not part:
        return False
    if owner:
        # Laravel hands the new model to a closure: static::creating(function ($model) { ... }).
        return owner in SELF or any(
            file.before(opener).endswith(("creating", "saving")) for opener in file.enclosing(at)
        )
    opener = next(file.enclosing(at), -1)
    starts_statement = file.before(at).endswith(("{", "}", ";", ")")) and (
        opener < 0 or file.code[opener] == "{"
    )
    method = outline.function_at(at)
    return (
        file.language.implicit_this
        and file.language is not RUBY
        and starts_statement
        and method is not None
        and not pattern(r"new\b[^;{]*$").search(file.before(opener))
    )
