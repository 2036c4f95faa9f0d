"""The generated rows of a rehearsal, on any engine."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from idlint.engine.rows import RowPlan
from idlint.model.difference import Difference
from idlint.model.evidence import Key
from idlint.model.generators import GENERATORS
from idlint.model.schema import Schema

Row = Mapping[str, object]

#: Rows in each table of a rehearsal, and how many more are kept back for inserts.
_STORED_ROWS, _SPARE_ROWS = 100, 8


@dataclass(frozen=True, slots=True)
class Rows:
    """One table's generated rows."""

    stored: Sequence[Row]
    #: Rows that the table admits, and that are kept back for inserting. Nothing refers to them.
    spare: Sequence[Row]


def plan_rows(schema: Schema, tables: Iterable[str]) -> RowPlan:
    count = _STORED_ROWS + _SPARE_ROWS
    return RowPlan(schema, dict.fromkeys(tables, count), default=count, seed=1, spare=_SPARE_ROWS)


def rows_of(plan: RowPlan, values: Callable[[str], Iterable[Sequence[object]]]) -> dict[str, Rows]:
    """`values` gives a table's rows as the engine takes them."""
    found = {}
    for name in (table.name for table in plan.tables):
        rows = [dict(zip(plan.values(name), row, strict=False)) for row in values(name)]
        found[name] = Rows(rows[: plan.stored(name)], rows[plan.stored(name) :])
    return found


def fitting(schema: Schema, difference: Difference) -> Schema:
    """The old schema under the new constraints too, so that rows generated for it can be migrated."""
    for pair in difference.changed:
        table = schema.table(pair.name)
        columns = {column.name: column for column in table.columns}
        for name in map(pair.kept.__getitem__, pair.renulled):
            columns[name] = replace(columns[name], not_null=True)
        for column in (columns[pair.kept[name]] for name in pair.converted):
            size = column.size if column.size and column.size.value in (32, 36) else None
            key = replace(column.key or Key(), generator=GENERATORS["uuid4"])
            columns[column.name] = replace(column, key=key, size=size)
        keys = (
            replace(key, parts=tuple(replace(p, column=pair.kept[p.column or ""]) for p in key.parts))
            for key in pair.new_keys
        )
        table = replace(table, columns=tuple(columns.values()), indexes=(*table.indexes, *keys))
        schema = schema.with_table(table)
    return schema
