"""The statements of each workload, for any dialect."""

from collections.abc import Sequence
from itertools import pairwise

from idlint.engine.rows.plan import RowPlan
from idlint.engine.rows.series import ROW, choose
from idlint.measure.run import Argument, BoundStatement, WorkloadPlan
from idlint.model.engine import Dialect
from idlint.model.measurement import Workload
from idlint.model.query import ColumnValue, Query
from idlint.model.schema import ForeignKey, Index, ObjectKind, Schema, SchemaObject, Table, fold
from idlint.sql.names import literal, names_in, quote
from idlint.sql.render import writer
from idlint.sql.tokens import tokenize

#: Operations in each repeat. An application's query may scan, so it gets few; and it gets as many on every
#: version, so that all are asked for the same values.
LOOKUPS = 500
QUERY_OPERATIONS = 2

#: The distance between the rows from which one column's parameters come.
_ROWS_APART = 100
#: A statement that starts as a query, and has one of these, may write.
_WRITING = frozenset({"INTO", "UPDATE", "DELETE", ";"})


class QueryError(Exception):
    """A query cannot be measured. The message is a clause that says why."""


def tables_in(schema: Schema, query: Query) -> list[str]:
    """The tables that a query names, and those from which its parameters come."""
    names = names_in(query.sql, schema.dialect)
    names |= {fold(value.table) for value in query.parameters if isinstance(value, ColumnValue)}
    return [t.name for t in schema.tables if names & {fold(t.name), fold(t.name.rpartition(".")[2])}]


def object_in(schema: Schema, query: Query) -> SchemaObject | None:
    """A view or a virtual table that a query reads."""
    words = pairwise(tokenize(query.sql, schema.dialect)) if schema.objects else ()
    read = {fold(name.name) for before, name in words if before.word in ("FROM", "JOIN")}
    return next(
        (o for o in schema.objects if o.kind is not ObjectKind.TRIGGER and fold(o.name) in read), None
    )


def reading(plan: RowPlan, query: Query, operations: int, draw: int = 0) -> WorkloadPlan:
    """The workload that sends this query. Raises QueryError."""
    optional = not isinstance(query.name, Workload)
    return WorkloadPlan(query.name, (bind(plan, query, draw),), operations, optional=optional)


def bind(plan: RowPlan, query: Query, draw: int) -> BoundStatement:
    """With its constants written in, and the rest taken from random rows. Each `draw` picks other rows."""
    dialect = plan.schema.dialect
    tokens = tokenize(query.sql, dialect)
    tokens = tokens[:-1] if tokens and tokens[-1].word == ";" else tokens
    if not tokens or tokens[0].word not in ("SELECT", "WITH") or any(t.word in _WRITING for t in tokens):
        raise QueryError("it is not one plain SELECT")
    marks = [token for token in tokens if token.word == "?"]
    if len(marks) != len(query.parameters):
        raise QueryError(f"it has {len(marks)} places for {len(query.parameters)} parameters")
    sql, write = (
        query.sql[: tokens[-1].end],
        literal if dialect.engine.is_embedded else writer(dialect).literal,
    )
    for mark, value in reversed(list(zip(marks, query.parameters, strict=True))):
        if not isinstance(value, ColumnValue):
            sql = f"{sql[: mark.start]} {write(value)} {sql[mark.end :]}"
    values = [value for value in query.parameters if isinstance(value, ColumnValue)]
    bound = (_argument(plan, value, draw, values[:n].count(value)) for n, value in enumerate(values))
    return BoundStatement(sql, tuple(bound))


def _argument(plan: RowPlan, value: ColumnValue, draw: int, earlier_uses: int) -> Argument:
    table = plan.schema.find_table(value.table)
    if table is None or (column := table.find_column(value.column)) is None:
        raise QueryError(f"there is no column {value.table}.{value.column}")
    if value.row is not None:
        return Argument(table.name, column.name, str(value.row % plan.count(table.name)))
    row = any_row(plan, table.name, draw)
    later = f"({row}+{earlier_uses * _ROWS_APART})%{plan.count(table.name)}"
    return Argument(table.name, column.name, later if earlier_uses else row)


def insert(plan: RowPlan, table: str, row: str = ROW, verb: str = "INSERT") -> BoundStatement:
    dialect, columns = plan.schema.dialect, list(plan.values(table))
    names = ", ".join(quote(column, dialect) for column in columns)
    marks = ", ".join("?" for _ in columns)
    return BoundStatement(
        f"{verb} INTO {quote(table, dialect)} ({names}) VALUES ({marks})", arguments(table, columns, row)
    )


def lookup(table: Table, key: Index, dialect: Dialect) -> Query:
    """Read one whole row by a unique key."""
    sql = f"SELECT * FROM {quote(table.name, dialect)} WHERE {matching(key, dialect)}"
    return Query(Workload.LOOKUP, sql, column_values(table.name, key.columns))


def parent_delete(plan: RowPlan, keys: Sequence[ForeignKey]) -> WorkloadPlan:
    """Delete a childless row from each parent. Its cost is that of looking for the row's children."""
    dialect = plan.schema.dialect
    # A table with no room for one more row gives up an old one.
    verb = "INSERT OR REPLACE" if dialect.engine.is_embedded else "INSERT"
    setup, deletes = [], []
    for key in {key.parent: key for key in keys}.values():
        spare = f"{plan.count(key.parent)}+{ROW}"
        setup.append(insert(plan, key.parent, spare, verb))
        sql = f"DELETE FROM {quote(key.parent, dialect)} WHERE {equal(key.parent_columns, dialect)}"
        deletes.append(BoundStatement(sql, arguments(key.parent, key.parent_columns, spare)))
    return WorkloadPlan(Workload.PARENT_DELETE, tuple(deletes), 1, tuple(setup))


def lookup_key(table: Table, column: str | None = None) -> Index | None:
    """The unique key on this column, else the primary key, else any of whole columns."""
    keys = [key for key in table.unique_indexes if all(part.column and not part.prefix for part in key.parts)]
    return next((key for key in keys if key.columns == (column,)), keys[0] if keys else None)


def matching(key: Index, dialect: Dialect) -> str:
    """A condition that the index can serve, which it cannot under another collation."""
    terms = []
    for part in key.parts:
        collated = dialect.engine.reports_index_collations and part.collation
        suffix = f" COLLATE {quote(part.collation or '')}" if collated else ""
        terms.append(f"{quote(part.column or '', dialect)} = ?{suffix}")
    return " AND ".join(terms)


def equal(columns: Sequence[str], dialect: Dialect) -> str:
    return " AND ".join(f"{quote(column, dialect)} = ?" for column in columns)


def column_values(table: str, columns: Sequence[str]) -> tuple[ColumnValue, ...]:
    return tuple(ColumnValue(table, column) for column in columns)


def any_row(plan: RowPlan, table: str, draw: int) -> str:
    return choose(-plan.seed * 100 - draw - 1, plan.count(table))


def arguments(table: str, columns: Sequence[str], row: str) -> tuple[Argument, ...]:
    return tuple(Argument(table, column, row) for column in columns)
