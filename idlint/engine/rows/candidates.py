"""Values that might satisfy a CHECK, guessed from the literals that it holds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from idlint.engine.rows.columns import as_blob, as_json, one_of, text
from idlint.engine.rows.ids import EPOCH, ids, is_binary
from idlint.engine.rows.series import ROW, Series
from idlint.model.generators import GENERATORS
from idlint.model.location import Location
from idlint.model.schema import Column, Kind
from idlint.sql.names import literal
from idlint.sql.tokens import Token, TokenKind

NULL = Series("NULL", 0)

_LONGEST_GUESS = 2**20
_NOWHERE = Location("")
_NUMERIC = (Kind.INTEGER, Kind.REAL, Kind.NUMERIC, Kind.BOOLEAN)
_WILDCARD = r"\[\^?\]?[^\]]*\]|[%_*?]"


def constants(column: Column, tokens: Sequence[Token]) -> list[str]:
    """Single values: each literal, its neighbours, and the column's default."""
    found = [literal(token.name) for token in tokens if token.kind in (TokenKind.STRING, TokenKind.QUOTED)]
    found += [token.text for token in tokens if token.kind is TokenKind.BLOB]
    if column.kind in (*_NUMERIC, Kind.OTHER):
        numbers = numbers_in(tokens)
        nearby = [number + step for number in numbers for step in (1, -1)]
        found = [*map(repr, [*numbers, *nearby, 0, 1]), *found]
    if column.default and re.fullmatch(r"-?[\d.]+|'[^']*'", column.default):
        found.append(column.default)
    return list(dict.fromkeys(found))


def families(column: Column, own: Series, tokens: Sequence[Token], salt: int) -> Iterator[Series]:
    """Series of many values, those most like the column's own first."""
    numbers = numbers_in(tokens)
    if column.kind in (*_NUMERIC, Kind.OTHER):
        yield from _ranges(numbers, own)
    if column.kind in _NUMERIC:
        return
    for values in _strings(own, tokens, numbers, salt):
        values = replace(values, pool=own.pool and min(own.pool, values.distinct))
        yield as_blob(values) if is_binary(column) else values
        yield values if is_binary(column) else as_blob(values)


def all_of(literals: list[str]) -> Series:
    return one_of(literals) if len(literals) > 1 else Series(literals[0], len(literals[0]), 1, 1)


def numbers_in(tokens: Sequence[Token]) -> list[float]:
    numbers: list[float] = []
    for position, token in enumerate(tokens):
        if token.kind is TokenKind.NUMBER and len(token.text) < 20:
            digits = token.text.replace("_", "")
            hexadecimal = digits[:2].lower() == "0x"
            value = int(digits, 16) if hexadecimal else int(digits) if digits.isdigit() else float(digits)
            if abs(value) < 2**63:
                numbers.append(-value if position and tokens[position - 1].word == "-" else value)
    return list(dict.fromkeys(numbers))


def _ranges(numbers: list[float], own: Series) -> Iterator[Series]:
    for number in numbers:
        yield Series(f"({number + 1!r}+{ROW})", own.size, pool=own.pool)
        yield Series(f"({number - 1!r}-{ROW})", own.size, pool=own.pool)
        yield Series(f"({number!r}*({ROW}+1))", own.size, pool=own.pool) if number else own
    bounds = sorted({0, *numbers})[:12]
    spans = [(low, high) for low in bounds for high in bounds if high > low]
    for low, high in sorted(spans, key=lambda span: span[0] - span[1]):
        for first, size in ((low, int(high - low) + 1), (low + 1, int(high - low) - 1)):
            if size > 1:
                yield Series(f"({first!r}+{ROW})", own.size, size, min(size, own.pool or size))
        yield Series(f"({low!r}+({ROW}+1)*{(high - low) / 1001!r})", 8, 1000, 1000)


def _strings(own: Series, tokens: Sequence[Token], numbers: list[float], salt: int) -> Iterator[Series]:
    yield own
    yield replace(own, sql=f"upper({own.sql})")
    lengths = [int(n) + step for step in (0, 1, -1) for n in numbers if 0 < n < _LONGEST_GUESS]
    for length in dict.fromkeys(lengths):
        values = text(length, salt)
        yield values
        yield replace(values, sql=f"upper({values.sql})")
        if length < 19:
            yield Series(f"printf('%0{length}d',{ROW})", length, min(10**length, 2**31))
    yield as_json(own.size, salt)
    yield as_json(own.size, salt, '["', '"]')
    yield replace(own, sql=f"jsonb({as_json(own.size, salt).sql})")
    for token in tokens:
        if token.kind is TokenKind.STRING:
            yield from _matches(token.name, salt)
    yield Series(f"datetime({EPOCH}+{ROW},'unixepoch')", 19)
    yield Series(f"date({EPOCH}+{ROW}*86400,'unixepoch')", 10, 2_900_000)
    for name in ("uuid4", "uuid7"):
        yield ids(Column("id", "TEXT", Kind.TEXT, _NOWHERE), GENERATORS[name], salt, typed=False)


def _matches(pattern: str, salt: int) -> Iterator[Series]:
    """Strings that fit a LIKE or GLOB pattern, that hold the literal, or that follow a strftime format."""
    unique = text(8, salt).sql
    for many, single in (("%", "_"), ("*", "?")):
        pieces, open_ended, digits = [], False, 0
        for piece in re.split(f"({_WILDCARD})", pattern):
            if piece == many:
                pieces.append("''" if open_ended else unique)
                open_ended = True
            elif piece == single or (
                many == "*" and piece.startswith("[") and "0-9" in piece and "^" not in piece
            ):
                pieces.append(f"({ROW}/{10 ** min(digits, 18)}%10)")
                digits += 1
            elif many == "*" and len(piece) > 2 and piece.startswith("["):
                pieces.append("'~'" if piece[1] == "^" else literal(piece[1]))
            elif piece:
                pieces.append(literal(piece))
        if (open_ended or digits) and len(pieces) < 200:
            distinct = 2**30 if open_ended else min(10**digits, 2**30)
            yield Series(f"(''||{'||'.join(pieces)})", len(pattern) + 7 * open_ended, distinct)
    yield Series(f"({literal(pattern)}||{unique})", len(pattern) + 8)
    yield Series(f"({unique}||{literal(pattern)}||'example.org')", len(pattern) + 19)
    if "%Y" in pattern:
        yield Series(f"strftime({literal(pattern)},{EPOCH}+{ROW},'unixepoch')", len(pattern) + 2)
