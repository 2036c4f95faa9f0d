"""Putting a plan's rows into a SQLite database."""

from collections.abc import Mapping
from contextlib import ExitStack

import apsw

from idlint.engine.rows.checks import satisfy_checks
from idlint.engine.rows.plan import RowPlan, UnfillableError
from idlint.engine.rows.series import select
from idlint.sql.names import quote

#: What SQLite raises when it refuses a row, as opposed to failing.
REFUSALS = (apsw.ConstraintError, apsw.MismatchError, apsw.SQLError, apsw.TooBigError)


def insert_rows(table: str, expressions: Mapping[str, str]) -> str:
    """The statement that inserts the rows numbered from ?1 up to ?2. No ON CONFLICT clause can drop one."""
    columns = ", ".join(map(quote, expressions))
    return f"INSERT OR FAIL INTO main.{quote(table)} ({columns}) {select(expressions.values())}"


def fill(db: apsw.Connection, plan: RowPlan) -> None:
    """Fill a plan's empty tables, but for their spare rows. The plan is changed to satisfy their CHECKs.

    Triggers fire, so that what they maintain is filled too, unless they refuse the rows or collide with them.
    Raises UnfillableError, leaving nothing behind. Call it outside a transaction.
    """
    satisfy_checks(plan)
    with ExitStack() as restore:
        restore.callback(db.pragma, "foreign_keys", db.pragma("foreign_keys"))
        db.pragma("foreign_keys", False)
        try:
            _fill(db, plan)
        except UnfillableError:
            triggers = apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER
            restore.callback(db.config, triggers, db.config(triggers, -1))
            db.config(triggers, 0)
            _fill(db, plan)


def _fill(db: apsw.Connection, plan: RowPlan) -> None:
    with db:
        for table in reversed(plan.tables):
            try:
                db.execute(
                    insert_rows(table.name, plan.expressions(table.name)), (0, plan.stored(table.name))
                )
            except REFUSALS as error:
                raise UnfillableError(f"{table.name} refused the generated rows: {error}") from None
