"""A plan's seeded rows, as values that a server accepts."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from hashlib import shake_128
from typing import Any

from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.rows.columns import TEXT_BYTES
from idlint.engine.rows.series import select
from idlint.engine.sqlite import connect
from idlint.model.engine import Dialect
from idlint.model.schema import Column, Kind
from idlint.sql.render import writer
from idlint.sql.types import parse_type

# For types that the generator knows nothing of: a value made from the row's number.
_LITERALS: dict[str, Callable[[int], object]] = {
    **dict.fromkeys(("inet", "cidr", "inet4"), lambda n: f"10.{n >> 16 & 255}.{n >> 8 & 255}.{n & 255}"),
    **dict.fromkeys(("int4range", "int8range", "numrange"), lambda n: f"[{n},{n + 1})"),
    **dict.fromkeys(("tsrange", "tstzrange", "daterange"), lambda n: "empty"),
    **dict.fromkeys(("tsvector", "tsquery"), lambda n: f"word{n}"),
    "inet6": lambda n: f"fd00::{n >> 16 & 0xFFFF:x}:{n & 0xFFFF:x}",
    "macaddr": lambda n: f"{n:012x}",
    "interval": lambda n: f"{n} seconds",
    "xml": lambda n: f"<v>{n}</v>",
}


def server_rows(plan: RowPlan, table: str) -> Iterator[list[Any]]:
    """The table's rows, with a value for each of `plan.expressions(table)`.

    The plan must have no foreign key to a generated column: its formula would run outside the sandbox.
    """
    expressions = plan.expressions(table)
    columns = map(plan.schema.table(table).column, expressions)
    return converted(select(expressions.values()), columns, plan.schema.dialect, 0, plan.count(table))


def converted(
    query: str, columns: Iterable[Column], dialect: Dialect, start: int, stop: int
) -> Iterator[list[Any]]:
    """The rows of a `select`, numbered from `start` up to `stop`, as these columns accept them."""
    converters = [_converter(column, dialect) for column in columns]
    with closing(connect()) as db:
        for number, row in enumerate(db.execute(query, (start, stop)), start):
            # A query for no column gives the row's number.
            pairs = zip(converters, row, strict=False)
            yield [None if value is None else convert(value, number) for convert, value in pairs]


def _converter(column: Column, dialect: Dialect) -> Callable[[Any, int], object]:
    """A function from a generated value and its row's number to a value that the column's type accepts."""
    parsed = parse_type(column.type, dialect)
    if parsed.array and parse_type(parsed.name, dialect).kind is Kind.TEXT:
        # From the value, not the number: a list of names may be a key, which its children repeat.
        length = min(parsed.length or TEXT_BYTES, TEXT_BYTES)
        return lambda value, number: f"{{{shake_128(repr(value).encode()).hexdigest(length)[:length]}}}"
    if parsed.array:
        return lambda value, number: "{}"
    if literal := _LITERALS.get(parsed.name):
        return lambda value, number: literal(number)
    if parsed.name == "bit":
        return lambda value, number: writer(dialect).bits(number, max(parsed.numbers, default=1))
    if parsed.kind is Kind.OTHER and parsed.built_in:
        if column.not_null:
            raise UnfillableError(f"idlint cannot make values of type {column.type} for {column.name}")
        return lambda value, number: None
    if parsed.kind is Kind.UUID:
        return lambda value, number: value.hex() if isinstance(value, bytes) else value
    return lambda value, number: value
