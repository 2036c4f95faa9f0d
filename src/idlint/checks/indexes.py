"""Which index can do the work of which."""

from collections.abc import Sequence

from idlint.model.schema import Index, IndexPart, Origin, Schema, Table, fold
from idlint.sql.tokens import tokenize


def _spelt(sql: str | None) -> tuple[str, ...]:
    """An expression, without regard to spacing, quotes or the case of names."""
    return tuple(t.text if t.text.startswith("'") else fold(t.name) for t in tokenize(sql or ""))


def _same_term(part: IndexPart, other: IndexPart) -> bool:
    return (
        (part.column, part.collation, part.operator_class)
        == (other.column, other.collation, other.operator_class)
        and _spelt(part.expression) == _spelt(other.expression)
        and (other.prefix is None or (part.prefix is not None and part.prefix <= other.prefix))
    )


def serves(wide: Index, narrow: Index) -> bool:
    """Whether `wide` can answer every search and ordering that `narrow` can."""
    if (wide.method, narrow.method) != ("btree", "btree") or len(narrow.parts) > len(wide.parts):
        return False
    pairs = list(zip(narrow.parts, wide.parts, strict=False))
    return (
        all(_same_term(part, other) for part, other in pairs)
        # A B-tree can be read backwards, but only as a whole.
        and len({part.descending == other.descending for part, other in pairs}) == 1
        and _spelt(wide.where) == _spelt(narrow.where)
        and set(narrow.include) <= {*wide.columns, *wide.include}
    )


def can_be_dropped(schema: Schema, index: Index) -> bool:
    """Whether DROP INDEX would work, and leave every view and trigger working."""
    if index.origin is not Origin.STATEMENT:
        return False
    name = fold(index.name)
    return not any(name in _spelt(item.sql) for item in schema.objects if name in fold(item.sql))


def finds_rows_by(table: Table, columns: Sequence[str]) -> bool:
    """Whether some index narrows down a search for equal values in these columns."""
    for index in table.indexes:
        lead = index.parts[0]
        if lead.column not in columns or index.method not in ("btree", "hash"):
            continue
        own_collation = fold(table.column(lead.column or "").collation or "binary")
        # Equality implies NOT NULL, so the planner can use that partial index.
        implied = [(), *((fold(column), "is", "not", "null") for column in columns)]
        where = tuple(word for word in _spelt(index.where) if word not in "()")
        if (lead.collation or own_collation) == own_collation and where in implied:
            return True
    return False
