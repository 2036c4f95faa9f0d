"""DEFAULT expressions that make ids: reading the form of a random one, and writing its time-ordered twin."""

import re
from dataclasses import dataclass
from itertools import pairwise

from idlint.edit.model import EditError
from idlint.edit.sqlite.patterns import LOWER_DIGIT, UPPER_DIGIT, UUID_FUNCTION, pattern_of
from idlint.evidence.expressions import is_affixed, made_by
from idlint.model.generators import GENERATORS, Order
from idlint.model.profile import Target
from idlint.model.schema import Column, Kind
from idlint.sql.names import literal
from idlint.sql.tokens import Token, TokenKind, tokenize

#: The first SQLite with unhex().
UNHEX = (3, 41)

# Milliseconds since 1970; unixepoch('subsec') would need 3.42. 'now' holds still during a statement.
_NOW = "round((julianday('now') - 2440587.5) * 86400000)"
_UUID4 = GENERATORS["uuid4"]
_RANDOM = f"[{LOWER_DIGIT}{UPPER_DIGIT}]"
_FIXED = f"[^{LOWER_DIGIT}{UPPER_DIGIT}]*"
# A hand-made UUID has its version and variant written out among the random digits.
_DIGIT = f"[0-9a-fA-F{LOWER_DIGIT}{UPPER_DIGIT}]"
_TEXT_ID = re.compile(
    rf"({_FIXED})({_RANDOM}{{8}}(?:-{_DIGIT}{{4}}){{3}}-{_RANDOM}{{12}}"
    rf"|{_RANDOM}{{12}}{_DIGIT}{{8}}{_RANDOM}{{12}}|(?:{_RANDOM}{{2}})+)({_FIXED})"
)
_UUID = re.compile(r"[0-9a-f]{8}(-?)[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Form:
    binary: bool = False
    dashed: bool = False
    upper: bool = False
    #: The text that starts and ends every value.
    prefix: str = ""
    suffix: str = ""
    #: The bytes that a value stands for.
    size: int = 16


def is_random(default: str | None) -> bool:
    tokens = tokenize(default or "")
    if made := made_by(tokens, _UUID4):
        return made.generator.order is not Order.ORDERED
    return any(map(UUID_FUNCTION.fullmatch, _calls(tokens)))


def time_ordered(column: Column, target: Target) -> str:
    """A UUIDv7 in the form that the column's random DEFAULT gives."""
    return _uuid7(_form(column), target)


def uuid7(column: Column, target: Target) -> str:
    """A UUIDv7 in the form that the column's type and size suggest."""
    dashed = column.kind is not Kind.BLOB and (column.size is None or column.size.value != 32)
    return _uuid7(_Form(binary=column.kind is Kind.BLOB, dashed=dashed), target)


def _uuid7(form: _Form, target: Target) -> str:
    if form.binary and target.older_than(*UNHEX):
        expression = _portable_blob()
    else:
        dash = "-" if form.dashed else ""
        pattern = dash.join(("%08x", "%04x", "7%03x", "%04x", "%012x"))
        arguments = f"{_NOW} >> 16, {_NOW} & 0xffff" if dash else _NOW
        pattern = pattern if dash else pattern.replace("%08x%04x", "%012x")
        expression = (
            f"printf('{pattern.replace('x', 'X') if form.upper else pattern}', {arguments}, "
            "random() & 0xfff, random() & 0x3fff | 0x8000, random() & 0xffffffffffff)"
        )
        expression = f"unhex({expression})" if form.binary else expression
    if form.size > 16:
        more = f"randomblob({form.size - 16})"
        if form.binary:
            return f"CAST({expression} || {more} AS BLOB)"
        expression += f" || hex({more})" if form.upper else f" || lower(hex({more}))"
    pieces = (form.prefix and literal(form.prefix), expression, form.suffix and literal(form.suffix))
    return " || ".join(filter(None, pieces))


def as_bytes(default: str) -> str:
    """A text UUID's DEFAULT, made to give the same UUID as 16 bytes."""
    tokens = tokenize(default)
    words = "".join(token.word or token.text for token in tokens)
    if words in ("LOWER(HEX(RANDOMBLOB(16)))", "HEX(RANDOMBLOB(16))"):
        return "randomblob(16)"
    if words in ("NULL", "RANDOMBLOB(16)") or tokens[0].word == "UNHEX" or tokens[0].kind is TokenKind.BLOB:
        return default
    if len(tokens) == 1 and (blob := uuid_literal(tokens[0])):
        return blob
    if len(tokens) == 1 or is_affixed(tokens, _UUID4):
        raise EditError(f"DEFAULT {default} does not give a UUID")
    return f"unhex({default}, '-')"


def uuid_literal(token: Token) -> str | None:
    """The blob literal for a string that spells a UUID."""
    if token.kind is TokenKind.STRING and _UUID.fullmatch(token.name):
        return literal(bytes.fromhex(token.name.replace("-", "")))
    return None


def _calls(tokens: list[Token]) -> list[str]:
    return [token.word for token, after in pairwise(tokens) if after.word == "("]


def _form(column: Column) -> _Form:
    """The form of the values that the column's DEFAULT gives, if a UUIDv7 can take it."""
    found = pattern_of(tokenize(column.default or ""), uuid_is_bytes=column.kind is Kind.BLOB)
    match = _TEXT_ID.fullmatch(found) if isinstance(found, str) else None
    if isinstance(found, int):
        form = _Form(binary=True, size=found)
    elif match and not {LOWER_DIGIT, UPPER_DIGIT} <= set(match[2]):
        prefix, body, suffix = match.groups()
        form = _Form(False, "-" in body, UPPER_DIGIT in body, prefix, suffix, len(body.replace("-", "")) // 2)
    else:
        raise EditError(f"a UUIDv7 has no form that matches the DEFAULT of {column.name}")
    if form.size < 16:
        raise EditError(f"a UUIDv7 does not fit in the {form.size} random bytes of {column.name}")
    return form


def _portable_blob() -> str:
    """A UUIDv7 as a blob, without unhex(): each byte of the time is picked out of a blob of all 256."""
    every_byte = literal(bytes(range(256)))
    pieces = [
        # The first byte stays below 128, and so is its own UTF-8, for four thousand years.
        f"char({_NOW} >> 40)",
        *(f"substr({every_byte}, ({_NOW} >> {shift} & 255) + 1, 1)" for shift in (32, 24, 16, 8, 0)),
        "char(random() & 0xf | 0x70)",
        "randomblob(1)",
        # The variant's bits are those of a UTF-8 continuation byte.
        "substr(CAST(char(random() & 0x3f | 0x80) AS BLOB), 2)",
        "randomblob(7)",
    ]
    return f"CAST({' || '.join(pieces)} AS BLOB)"
