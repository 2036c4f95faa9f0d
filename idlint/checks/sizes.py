"""Sizes worked out from declared types and evidence, before anything is measured."""

from collections.abc import Iterable

from idlint.model import names
from idlint.model.schema import Column, Kind, Table

_FIXED = {Kind.INTEGER: 4, Kind.BOOLEAN: 1, Kind.REAL: 8, Kind.NUMERIC: 8, Kind.TIME: 8, Kind.UUID: 16}
#: For a text or blob of which nothing is known, where some figure is needed.
_USUAL = 24
#: A cell's pointer, its length and a rowid.
_CELL_OVERHEAD = 8


def known_size(column: Column) -> int | None:
    """A column's typical bytes; None if nothing tells. `VARCHAR(255)` is a limit, and does not."""
    if column.size:
        return column.size.value
    if column.kind in _FIXED:
        return _FIXED[column.kind]
    generator = column.key.generator if column.key else None
    is_fixed = column.type.upper().startswith(("CHAR(", "CHARACTER(", "BINARY("))
    if column.length and is_fixed and (generator or names.is_named_like_id(column)):
        return column.length
    if generator and generator.name not in ("natural", "timestamp"):
        size = generator.binary_size if column.kind is Kind.BLOB else generator.text_size
        return min(size, column.length or size)
    return None


def least_size(columns: Iterable[Column]) -> int:
    """A record's bytes, header included, counting nothing for what is unknown."""
    sizes = [known_size(column) or 0 for column in columns]
    return 1 + sum(size + 1 + (size > 57) + (size > 8185) for size in sizes)


def least_row_size(table: Table) -> int:
    # A generated column takes no space unless it is STORED, and the model does not say which it is.
    return least_size(column for column in table.columns if not column.generated)


def rough_bytes_per_row(table: Table) -> int:
    """The table with its indexes, in pages that are three quarters full."""

    def size(columns: Iterable[Column | None]) -> int:
        return _CELL_OVERHEAD + sum(1 + ((column and known_size(column)) or _USUAL) for column in columns)

    clustered = table.clustered_index
    carried = () if clustered is None or table.rowid_alias else clustered.columns
    total = size(table.columns)
    for index in table.indexes:
        if index is not clustered:
            total += size(map(table.find_column, dict.fromkeys((*index.columns, *carried))))
    return total * 4 // 3


def guideline(page_size: int) -> int:
    """SQLite's advice for WITHOUT ROWID: rows under a twentieth of a page."""
    return page_size // 20


def largest_local_record(page_size: int) -> int:
    """The largest record that a WITHOUT ROWID leaf keeps whole (file format, "Cell Payload Overflow")."""
    return (page_size - 12) * 64 // 255 - 23
