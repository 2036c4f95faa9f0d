"""The statements of each workload, for any dialect."""

from collections.abc import Sequence

from idlint.engine.rows.plan import RowPlan
from idlint.engine.rows.series import ROW, choose
from idlint.measure.job import Argument, Probe, Step
from idlint.model.engine import Dialect
from idlint.model.measurement import Workload
from idlint.model.schema import ForeignKey, Index, Table
from idlint.sql.names import quote

LOOKUPS = 500


def insert(plan: RowPlan, table: str, row: str = ROW, verb: str = "INSERT") -> Step:
    dialect, columns = plan.schema.dialect, list(plan.values(table))
    names = ", ".join(quote(column, dialect) for column in columns)
    marks = ", ".join("?" for _ in columns)
    return Step(
        f"{verb} INTO {quote(table, dialect)} ({names}) VALUES ({marks})", arguments(table, columns, row)
    )


def lookup(plan: RowPlan, table: Table, key: Index) -> Probe:
    """Read one whole row, chosen at random, by a unique key."""
    dialect = plan.schema.dialect
    sql = f"SELECT * FROM {quote(table.name, dialect)} WHERE {matching(key, dialect)}"
    step = Step(sql, arguments(table.name, key.columns, any_row(plan, table.name)))
    return Probe(Workload.LOOKUP, (step,), LOOKUPS)


def parent_delete(plan: RowPlan, keys: Sequence[ForeignKey]) -> Probe:
    """Delete a childless row from each parent. What is left is the cost of looking for its children."""
    dialect = plan.schema.dialect
    # A table with no room for one more row gives up an old one.
    verb = "INSERT OR REPLACE" if dialect.engine.is_embedded else "INSERT"
    setup, steps = [], []
    for key in {key.parent: key for key in keys}.values():
        spare = f"{plan.count(key.parent)}+{ROW}"
        where = " AND ".join(f"{quote(column, dialect)} = ?" for column in key.parent_columns)
        setup.append(insert(plan, key.parent, spare, verb))
        sql = f"DELETE FROM {quote(key.parent, dialect)} WHERE {where}"
        steps.append(Step(sql, arguments(key.parent, key.parent_columns, spare)))
    return Probe(Workload.PARENT_DELETE, tuple(steps), 1, tuple(setup))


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


def any_row(plan: RowPlan, table: str, draw: int = 0) -> str:
    return choose(-plan.seed * 100 - draw - 1, plan.count(table))


def arguments(table: str, columns: Sequence[str], row: str) -> tuple[Argument, ...]:
    return tuple(Argument(table, column, row) for column in columns)
