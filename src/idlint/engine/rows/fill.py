"""Putting a plan's rows into a SQLite database."""

from collections.abc import Iterable, Mapping

import apsw

from idlint.engine.rows.checks import satisfy_checks
from idlint.engine.rows.plan import RowPlan, UnfillableError
from idlint.engine.rows.series import select
from idlint.model.schema import Schema
from idlint.sql.names import quote

#: What SQLite raises when it refuses a row, as opposed to failing.
REFUSALS = (apsw.ConstraintError, apsw.MismatchError, apsw.SQLError, apsw.TooBigError)


def insert_rows(table: str, expressions: Mapping[str, str]) -> str:
    """The statement that inserts the rows numbered from ?1 up to ?2. No ON CONFLICT clause can drop one."""
    columns = ", ".join(map(quote, expressions))
    return f"INSERT OR FAIL INTO main.{quote(table)} ({columns}) {select(expressions.values())}"


def fill_schema(
    db: apsw.Connection, schema: Schema, tables: Iterable[str], rows: int, seed: int
) -> dict[str, int]:
    """Fill these empty tables and all their ancestors, and return how many rows each was given.

    Each gets `rows`, or as many as its constraints allow. Triggers fire, so that what they maintain is filled
    too, unless they refuse the rows or collide with them. Raises UnfillableError, leaving nothing behind.
    Call it outside a transaction.
    """
    plan = RowPlan(schema, {schema.table(name).name: rows for name in tables}, default=rows, seed=seed)
    satisfy_checks(plan)
    enforced = db.pragma("foreign_keys")
    db.pragma("foreign_keys", False)
    try:
        try:
            _fill(db, plan)
        except UnfillableError:
            triggers = db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, -1)
            db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
            try:
                _fill(db, plan)
            finally:
                db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, triggers)
    finally:
        db.pragma("foreign_keys", enforced)
    return {table.name: plan.count(table.name) for table in plan.tables}


def _fill(db: apsw.Connection, plan: RowPlan) -> None:
    with db:
        for table in reversed(plan.tables):
            try:
                db.execute(insert_rows(table.name, plan.expressions(table.name)), (0, plan.count(table.name)))
            except REFUSALS as error:
                raise UnfillableError(f"{table.name} refused the generated rows: {error}") from None
