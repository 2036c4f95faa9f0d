"""DEFAULT expressions that make ids: reading the form of a random one, and writing its time-ordered twin."""

import re
from dataclasses import dataclass
from itertools import pairwise

from idlint.edit.model import EditError
from idlint.model.profile import Target
from idlint.model.schema import Column, Kind
from idlint.sql.names import literal
from idlint.sql.tokens import Token, TokenKind, tokenize

#: The first SQLite with unhex().
UNHEX = (3, 41)

# Milliseconds since 1970; unixepoch('subsec') would need 3.42. 'now' holds still during a statement.
_NOW = "round((julianday('now') - 2440587.5) * 86400000)"
_RANDOM_FUNCTION = re.compile(r"RANDOM(BLOB)?|(GEN_RANDOM_|NEW_?)?[UG]UID(_GENERATE)?(_?V?4)?")
_CLOCKS = frozenset({"JULIANDAY", "UNIXEPOCH", "STRFTIME", "DATETIME", "DATE", "CURRENT_TIMESTAMP"})
_UUID = re.compile(r"[0-9a-f]{8}(-?)[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Form:
    binary: bool = False
    dashed: bool = False
    upper: bool = False
    #: A literal that starts every value, as SQL.
    prefix: str = ""
    #: The bytes that a value stands for.
    size: int = 16


def is_random(default: str | None) -> bool:
    tokens = tokenize(default or "")
    return not _CLOCKS & {t.word for t in tokens} and any(map(_RANDOM_FUNCTION.fullmatch, _calls(tokens)))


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
    return f"{form.prefix} || {expression}" if form.prefix else expression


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
    if len(tokens) == 1 or _prefix(tokens):
        raise EditError(f"DEFAULT {default} does not give a UUID")
    return f"unhex({default}, '-')"


def uuid_literal(token: Token) -> str | None:
    """The blob literal for a string that spells a UUID."""
    if token.kind is TokenKind.STRING and _UUID.fullmatch(token.name):
        return literal(bytes.fromhex(token.name.replace("-", "")))
    return None


def _calls(tokens: list[Token]) -> list[str]:
    return [token.word for token, after in pairwise(tokens) if after.word == "("]


def _prefix(tokens: list[Token]) -> str:
    return tokens[0].text if tokens[0].kind is TokenKind.STRING and tokens[1].word == "||" else ""


def _form(column: Column) -> _Form:
    tokens = tokenize(column.default or "")
    calls = [call for call in _calls(tokens) if call.isidentifier()]
    prefix = _prefix(tokens)
    strings = [t.name for t in tokens[bool(prefix) :] if t.kind is TokenKind.STRING]
    upper = calls[0] == "UPPER" or ("HEX" in calls and "LOWER" not in calls)
    if calls[0] in ("UNHEX", "UUID_BLOB"):
        return _Form(binary=True)
    if sum(string.count("-") for string in strings) == 4:
        return _Form(dashed=True, upper=upper, prefix=prefix)
    if calls == ["RANDOMBLOB"] and not prefix:
        return _Form(binary=True, size=_random_bytes(column, tokens))
    if set(calls) - {"LOWER", "UPPER"} == {"HEX", "RANDOMBLOB"} and not strings:
        return _Form(upper=upper, prefix=prefix, size=_random_bytes(column, tokens))
    if not {"RANDOM", "RANDOMBLOB"} & set(calls):
        # The application's own uuid().
        binary = column.kind is Kind.BLOB and "HEX" not in calls
        dashed = not binary and not {"REPLACE", "HEX"} & set(calls)
        return _Form(binary=binary, dashed=dashed, upper=upper, prefix=prefix)
    raise EditError(f"a UUIDv7 has no form that matches the DEFAULT of {column.name}")


def _random_bytes(column: Column, tokens: list[Token]) -> int:
    sizes = [tokens[n + 2].text for n, token in enumerate(tokens) if token.word == "RANDOMBLOB"]
    size = sum(int(size) for size in sizes if size.isdecimal())
    if size < 16:
        raise EditError(f"a UUIDv7 does not fit in the {size} random bytes of {column.name}")
    return size


def _portable_blob() -> str:
    """Before unhex(), the only way from a number to a byte is to pick it out of a blob of all 256."""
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
