"""Ids as each generator makes them: the right order, size and form.

Only the leading digits vary. They alone decide where an id lands, and they keep it unique.
"""

from idlint.engine.rows.series import ROW, Series, noise, permute, scatter
from idlint.model.generators import Generator, Order
from idlint.model.schema import Column, Kind

#: 2026-01-01, when the first row is made.
EPOCH = 1_767_225_600
#: How fast a wrapping key is taken to be made. Its cost depends on how many rows share one lap.
ROWS_PER_SECOND = 100

_MILLISECONDS = f"({EPOCH * 1000}+{ROW}*{1000 // ROWS_PER_SECOND})"
_TICKS = f"({ROW}*{10**7 // ROWS_PER_SECOND})"
_VERSIONS = {"uuid7-swapped": "7", "uuid7-dotnet": "7", "uuid1-swapped": "1"}
_UPPER_CASE = frozenset({"ulid", "tsid"})
_NARROW_INTEGERS = {"tinyint": 2**7 - 1, "smallint": 2**15 - 1, "int2": 2**15 - 1, "mediumint": 2**23 - 1}


def counter(column: Column, *, typed: bool) -> Series:
    """1, 2, 3 and so on. `typed` says that the engine enforces the width of the column's type."""
    narrow = _NARROW_INTEGERS.get(_base_type(column)) if typed else None
    return Series(f"({ROW}+1)", 3, narrow) if narrow else Series(f"({ROW}+1)", 3)


def ids(column: Column, generator: Generator, salt: int, *, typed: bool) -> Series:
    if column.kind in (Kind.INTEGER, Kind.REAL) or (column.kind is Kind.NUMERIC and not generator.is_uuid):
        return _integers(column, generator, salt, typed)
    if generator.name == "sequence":
        return counter(column, typed=typed)
    size = _size(column, generator)
    # SQLite lets a TEXT column hold the 16 raw bytes. A server's CHAR(16) does not.
    binary = is_binary(column) or (
        generator.is_uuid and size == 16 and not (typed and column.kind is Kind.TEXT)
    )
    if column.kind is Kind.UUID or (generator.is_uuid and size == 36):
        size, binary = 36, False
    digits = size * 2 if binary else size
    if digits < 12:
        return short_code(size, salt, generator.order, binary=binary)
    rate = f"{ROWS_PER_SECOND} new values of {{}} a second" if generator.order is Order.WRAPPING else ""
    text = _digits(generator, digits, salt, dashes=size == 36 and not binary)
    if binary:
        return Series(f"unhex({text})", size, assumption=rate)
    return Series(f"CAST({text} AS BLOB)" if column.kind is Kind.BLOB else text, size, assumption=rate)


def short_code(size: int, salt: int, order: Order = Order.RANDOM, *, binary: bool = False) -> Series:
    """Codes so short that their number matters, in letters or bytes."""
    base = 256 if binary else 26
    varying = min(size, 3 if binary else 6)
    distinct = base**varying
    # Leave a few values unused, so that a prime lies between the two counts.
    usable = distinct * 7 // 8
    number = ROW if order is Order.ORDERED else permute(salt, distinct, usable)
    if binary:
        return Series(
            f"unhex(printf('%0{varying * 2}x{noise(salt, (size - varying) * 2)}',{number}))", size, usable
        )
    letters = [f"97+{number}/{base**place}%{base}" for place in reversed(range(varying))]
    return Series(f"(char({','.join(letters)})||'{'x' * (size - varying)}')", size, usable)


def is_binary(column: Column) -> bool:
    """A BLOB, or a column of no type whose size is that of a raw id. A column typed `UUID` holds text."""
    if column.kind is Kind.BLOB:
        return True
    if column.kind is not Kind.OTHER:
        return False
    return column.size.value in (8, 12, 16) if column.size else column.type.upper() in ("", "ANY")


def _size(column: Column, generator: Generator) -> int:
    if column.size:
        return max(column.size.value, 1)
    usual = generator.binary_size if is_binary(column) else generator.text_size
    if column.length and (column.length < usual or _base_type(column) in ("char", "binary")):
        return column.length
    return usual


def _integers(column: Column, generator: Generator, salt: int, typed: bool) -> Series:
    wide = not typed or _base_type(column) in ("bigint", "int8", "bigserial")
    if generator.order in (Order.RANDOM, Order.WRAPPING):
        if wide and not (column.size and column.size.value <= 4):
            return Series(f"({scatter(salt)}*4294967296+{ROW})", 8)
        return Series(scatter(salt), 4)
    if generator.name == "timestamp":
        return Series(_MILLISECONDS, 6) if wide else Series(f"({EPOCH}+{ROW})", 4)
    if wide and generator.name not in ("sequence", "natural"):
        return Series(f"({_MILLISECONDS}<<22)", 8)
    return counter(column, typed=typed)


def _digits(generator: Generator, digits: int, salt: int, *, dashes: bool) -> str:
    """A printf that gives the id in hex."""
    dash = "-" if dashes and generator.is_uuid else ""
    rest = noise(salt, digits - 12 - 4 * len(dash))
    if generator.is_uuid and len(rest) == 20:
        version = _VERSIONS.get(generator.name, generator.name[-1])
        rest = dash.join(("", version + rest[1:4], "9" + rest[5:8], rest[8:]))
    form = f"%08x{dash}%04x{rest}"
    first, second = _leading_fields(generator, salt)
    text = f"printf('{form}',{first},{second})"
    return f"upper({text})" if generator.name in _UPPER_CASE else text


def _leading_fields(generator: Generator, salt: int) -> tuple[str, str]:
    """The first 32 bits and the next 16."""
    if generator.name == "uuid1":
        return f"{_TICKS}&4294967295", f"{_TICKS}>>32"
    if generator.name == "uuid7-dotnet":
        # Guid.ToByteArray() reverses the bytes of both fields.
        return _reversed_bytes(f"({_MILLISECONDS}>>16)", 4), _reversed_bytes(_MILLISECONDS, 2)
    if generator.order is Order.ORDERED:
        return f"{_MILLISECONDS}>>16", f"{_MILLISECONDS}&65535"
    return f"{scatter(salt)}*2", f"{ROW}*40503&65535"


def _reversed_bytes(number: str, width: int) -> str:
    return "|".join(f"(({number}>>{8 * place}&255)<<{8 * (width - 1 - place)})" for place in range(width))


def _base_type(column: Column) -> str:
    return column.type.lower().replace("(", " ").partition(" ")[0]
