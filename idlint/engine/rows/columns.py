"""What a column holds, judged from its evidence, its type and its name."""

import re
from dataclasses import replace

from idlint.engine.rows.ids import EPOCH, counter, ids, is_binary, short_code
from idlint.engine.rows.series import ROW, Series, at, noise, scatter
from idlint.model.evidence import Source
from idlint.model.generators import GENERATORS, Order
from idlint.model.schema import Column, Kind, Table
from idlint.model.selectivity import is_category, is_flag
from idlint.sql.names import literal

#: Bytes in a value whose size is neither declared nor observed.
TEXT_BYTES = 20
LONG_TEXT_BYTES = 60
BLOB_BYTES = 40
#: How many things a column named like `user_id` refers to, where no foreign key says.
REFERENTS = 10_000

#: Longer values are padded by repetition, which keeps their expressions short.
_MOST_NOISE = 16_384
_ID_WORDS = frozenset({"id", "uuid", "guid", "uid", "ulid"})
_TIME_WORDS = frozenset(
    {"at", "time", "timestamp", "ts", "date", "created", "updated", "modified", "expires"}
)
_LONG_WORDS = frozenset(
    {"body", "content", "description", "text", "data", "payload", "message", "url", "path"}
)


def series(table: Table, column: Column, salt: int, *, in_key: bool, typed: bool) -> Series:
    """`in_key` says that the column is part of a unique key; `typed`, that the engine enforces types."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", column.name)] or [""]
    generator = column.key.generator if column.key else None
    if column.choices:
        return one_of([literal(choice) for choice in column.choices])
    if column.kind is Kind.BOOLEAN:
        return Series(f"({ROW}%2)", 0, distinct=2, pool=2)
    if column.kind is Kind.TIME:
        return _times(column)
    if generator and generator.order is not Order.NATURAL:
        return ids(column, generator, salt, typed=typed)
    if column.kind in (Kind.INTEGER, Kind.REAL, Kind.NUMERIC):
        return _numbers(table, column, words, typed)
    if column.kind is Kind.UUID or (words[-1] in _ID_WORDS and not generator):
        return _unknown_ids(column, words, salt, in_key, typed)
    if words[-1] in _TIME_WORDS and column.kind is not Kind.BLOB and not column.size and not column.length:
        return _times(column)
    return _strings(column, words, salt, in_key, typed)


def distinctive(values: Series, place: int, *, in_key: bool) -> Series:
    """For a few rows, values that a column at no other `place` has, so that a swap of two columns shows."""
    if values.pool == 2 and not in_key:
        return Series(f"({1 + place * 11 % 62}>>({ROW}%6)&1)", 0)
    # It starts above the ids that people give their seed rows.
    first = 1000 + 10 * place
    shifted = at(values.sql, f"{ROW}+{first}") if values.distinct > first + 10 else values.sql
    return replace(values, sql=shifted, pool=None)


def one_of(literals: list[str]) -> Series:
    cases = " ".join(f"WHEN {n} THEN {text}" for n, text in enumerate(literals))
    size = sum(len(text.strip("'")) for text in literals) // len(literals)
    return Series(f"CASE {ROW}%{len(literals)} {cases} END", size, len(literals), len(literals))


def text(size: int, salt: int) -> Series:
    """Strings of this length, in no order."""
    if size < 8:
        return short_code(size, salt) if size else Series("''", 0, distinct=1)
    padding = f"||printf('%.*c',{size - 8 - _MOST_NOISE},'x')" if size - 8 > _MOST_NOISE else ""
    filler = noise(salt, min(size - 8, _MOST_NOISE))
    return Series(f"(printf('%08x{filler}',{scatter(salt)}){padding})", size)


def as_blob(values: Series) -> Series:
    return replace(values, sql=f"CAST({values.sql} AS BLOB)")


def as_json(size: int, salt: int, opening: str = '{"v":"', closing: str = '"}') -> Series:
    inner = text(max(size - len(opening + closing), 1), salt)
    return replace(
        inner, sql=f"('{opening}'||{inner.sql}||'{closing}')", size=inner.size + len(opening + closing)
    )


def _times(column: Column) -> Series:
    declared = column.type.lower()
    if declared == "date":
        return Series(f"date({EPOCH}+{ROW}*86400,'unixepoch')", 10, distinct=2_900_000, pool=3650)
    if re.match(r"time(tz)?\b|interval", declared):
        return Series(f"time({ROW},'unixepoch')", 8, distinct=86_400, pool=86_400)
    if declared == "year":
        return Series(f"(1970+{ROW})", 2, distinct=180, pool=50)
    return Series(f"datetime({EPOCH}+{ROW},'unixepoch')", 19, is_clock=True)


def _numbers(table: Table, column: Column, words: list[str], typed: bool) -> Series:
    values = counter(column, typed=typed)
    if words[-1] in _TIME_WORDS and (not typed or (column.kind is Kind.INTEGER and values.distinct > EPOCH)):
        return Series(f"({EPOCH}+{ROW})", 4, is_clock=True)
    if column.kind is Kind.REAL:
        return Series(f"({ROW}+0.5)", 8, pool=1000)
    if words[-1] in _ID_WORDS:
        return replace(values, pool=None if len(words) == 1 else min(REFERENTS, values.distinct))
    if is_flag(table, column):
        return Series(ROW, 0, values.distinct, pool=2)
    # A DECIMAL(3, 2) holds nothing above 9.
    few = is_category(column) or (typed and column.kind is Kind.NUMERIC)
    return replace(values, size=1 if few else 2, pool=min(5 if few else 1000, values.distinct))


def _unknown_ids(column: Column, words: list[str], salt: int, in_key: bool, typed: bool) -> Series:
    values = ids(column, GENERATORS["uuid4"], salt, typed=typed)
    refers = len(words) > 1 and words[-1] == "id"
    return replace(
        values,
        pool=min(REFERENTS, values.distinct) if refers else None,
        assumption="UUIDv4 in {}" if in_key else "",
    )


def _strings(column: Column, words: list[str], salt: int, in_key: bool, typed: bool) -> Series:
    few = is_category(column)
    binary = is_binary(column)
    size = BLOB_BYTES if binary else TEXT_BYTES
    if few:
        size = 8
    elif column.kind is Kind.JSON or (words[-1] in _LONG_WORDS and not binary):
        size = LONG_TEXT_BYTES
    if column.length:
        size = column.length if re.match(r"(?i)(char|binary)\b", column.type) else min(size, column.length)
    # A seed row with a short value does not mean that a unique column has room for so few.
    is_cramped = (
        in_key and column.size and column.size.value < 8 and column.size.source is not Source.DECLARED
    )
    if column.size and not is_cramped:
        size = column.size.value
    is_json = (
        column.kind is Kind.JSON or "json" in words or (column.default or "").strip("()") in ("'{}'", "'[]'")
    )
    values = as_json(size, salt) if is_json and not (typed and column.length) else text(size, salt)
    values = as_blob(values) if binary else values
    pool = 5 if few else values.distinct if size < 8 else None
    return replace(
        values,
        pool=pool and min(pool, values.distinct),
        assumption="" if column.size and not is_cramped else f"{size} bytes in {{}}",
    )
