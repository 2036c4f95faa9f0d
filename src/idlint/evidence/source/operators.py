"""Expressions that are more than a chain: choices, closures and joined strings."""

from typing import NamedTuple

from idlint.evidence.source.code import CLOSE, FILL, OPEN, Span, pattern
from idlint.evidence.source.expressions import Form, chain_of, entries, last_name, text_of
from idlint.evidence.source.outline import outline_of, tail

_CLOSURE = (
    r"(?:async\s*+)?(?:\(\x03*+\)(?:\s*+:[^=]{1,80}+)?|[\w$]++)\s*+=>|lambda\b[^:]{0,80}+:|(?:move\s++)?\|[^|]{0,80}+\|"
    r"|(?:\(\x03*+\)\s*+)?->|fn\s*+\(\x03*+\)\s*+=>|(?:proc|lambda)\s*+(?=\{)"
)
_FORMATS = frozenset({"Sprintf", "sprintf", "format", "Format"})


class Text(NamedTuple):
    """A string made of parts: the length of its constant text, and the expressions in it."""

    constant: int
    values: list[Span]


def choices(span: Span) -> list[Span] | None:
    """The expressions of which this one yields one; None if it is not a choice or a closure."""
    flat = span.flat
    closure = pattern(_CLOSURE).match(flat)
    if closure or pattern(r"(?:async\s+)?func(?:tion)?\b").match(flat):
        body = span.cut(closure.end()) if closure else span
        if closure and (not body.code.startswith("{") or span.file.language.tail_value):
            return [body]
        function = outline_of(span.file).function_at(span.end - 2)
        return list(function.results) if function and span.holds(function.body.start) else []
    if pattern(r"(?:if|match|when)\b").match(flat):
        return _branches(span, flat)
    if conditional := pattern(r"\sif\s.{1,300}?\selse\s").search(flat[:1000]):
        return [span.cut(0, conditional.start()), span.cut(conditional.end())]
    if ternary := pattern(r"\s\?\s(.{1,1000}?)\s:\s").search(flat[:2000]):
        return [span.cut(*ternary.span(1)), span.cut(ternary.end())]
    if scaled := pattern(r" ?[*/]{1,2} ?[\d_e]++$").search(flat, max(0, len(flat) - 20)):
        return [span.cut(0, scaled.start())]
    parts = span.split(r"\?\?|\|\||\?:|\sor\s")
    return parts if len(parts) > 1 else None


def _branches(span: Span, flat: str) -> list[Span]:
    blocks = [span.file.inside(span.start + match.start()) for match in pattern(r"\{").finditer(flat)]
    if not blocks:
        return [part for branch in span.split(r"\selse\s|^if\s*+\(\x03*+\)") for part in (branch,)]
    if flat.startswith("if"):
        return [tail(block) for block in blocks]
    arms = blocks[-1].split(r",|(?<=\})\s*\n" if span.file.language.semicolons else "\n")
    return [parts[-1] for arm in arms if len(parts := arm.split("=>|->")) > 1]


def is_constant(span: Span) -> bool:
    """A string, or a name that is written as a constant's or as a prefix's."""
    name = last_name(span) or span.text
    return text_of(span) is not None or bool(pattern(r"(?i:[\w$]*prefix\w*)|[A-Z][A-Z_\d]+").fullmatch(name))


def joined(span: Span) -> Text | None:
    """The parts of a concatenation, an interpolated string or a format call."""
    parts = span.split(r"\+|\s\.\s|\s%\s")
    if len(parts) > 1:
        texts = [joined(part) or Text(0, [part]) for part in parts]
        return Text(sum(text.constant for text in texts), [value for text in texts for value in text.values])
    if pattern(rf"[a-zA-Z$@]{{0,2}}{OPEN}{FILL}*+{CLOSE}").fullmatch(span.flat):
        inside = span.file.inside(span.start + span.code.index(OPEN))
        holes = [inside.cut(*hole.span()) for hole in pattern(rf"[^{FILL}]+").finditer(_own_fill(inside))]
        marks = 3 if span.file.language.family in ("javascript", "ruby") else 2
        return Text(max(0, len(inside.code) - sum(len(hole.code) + marks for hole in holes)), holes)
    return _formatted(span)


def _own_fill(inside: Span) -> str:
    """A string's code, with FILL only where its own text is, and not that of a string in a hole."""
    return pattern(rf"{OPEN}[^{CLOSE}]*+").sub(lambda match: "_" * len(match.group()), inside.code)


def _formatted(span: Span) -> Text | None:
    steps = chain_of(span)
    if len(steps) < 2 or steps[-1].form is not Form.CALL or last_name(span) not in _FORMATS:
        return None
    values = [entry.value for entry in entries(steps[-1].span)]
    template = (
        Span(span.file, steps[0].start, steps[0].end)
        if steps[0].form is Form.TEXT
        else next(iter(values), None)
    )
    if template is None or (text := text_of(template)) is None:
        return None
    rest, found = iter([value for value in values if value != template]), []
    slot = pattern(r"%[\d.]*+[a-zA-Z]|\{(\w*+)[^{}]{0,20}+\}")
    for match in slot.finditer(template.text):
        inline = match[1] and match[1].isidentifier() and span.file.language.family == "rust"
        if (
            value := Span(span.file, template.start + match.start(1), template.start + match.end(1))
            if inline
            else next(rest, None)
        ):
            found.append(value)
    return Text(len(slot.sub("", text)), found)
