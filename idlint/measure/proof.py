"""Proving a correctness finding, by making SQLite accept the row that it should refuse."""

from contextlib import closing, suppress
from dataclasses import replace
from typing import cast

import apsw

from idlint.engine.process import Worker, WorkerLostError
from idlint.engine.rows.checks import satisfy_checks
from idlint.engine.rows.fill import REFUSALS, insert_rows
from idlint.engine.rows.plan import RowPlan, UnfillableError, stored_columns
from idlint.engine.rows.series import select
from idlint.engine.sqlite import ENGINE, connect
from idlint.measure.versions import excerpt
from idlint.model.engine import Dialect
from idlint.model.finding import Claim, Fault, Proof
from idlint.model.schema import ObjectKind, Schema, Table, fold
from idlint.sql.names import identifier, literal

_PATIENCE = 10.0
#: Rows in each parent: enough that two rows can differ in every column.
_PARENT_ROWS = 12

_Row = dict[str, str | bytes | float | None]


def prove(schema: Schema, claim: Claim, worker: Worker) -> Proof | None:
    """None if SQLite did not do what is claimed, if no rows could be made, or if the schema is a server's."""
    if not schema.engine.is_embedded or not schema.find_table(claim.table):
        return None
    subject = schema.table(claim.table).name
    part = excerpt(schema, [subject])
    # A trigger may be what guards the table, and it may use any other table or view.
    guarded = any(o.kind is ObjectKind.TRIGGER and fold(o.table) == fold(subject) for o in schema.objects)
    tables = schema.tables if guarded else part.tables
    statements = [sql for t in tables for sql in (t.sql, *(index.sql for index in t.indexes)) if sql]
    objects = [item.sql for item in schema.objects] if guarded else []
    short = replace(part, tables=tuple(map(_with_short_values, part.tables)))
    try:
        return worker.call(_attempt, short, statements, objects, subject, claim, patience=_PATIENCE)
    except WorkerLostError:
        return None


def _with_short_values(table: Table) -> Table:
    columns = (replace(c, size=None) if c.size and c.size.value > 64 else c for c in table.columns)
    return replace(table, columns=tuple(columns))


def _attempt(
    schema: Schema, statements: list[str], objects: list[str], name: str, claim: Claim
) -> Proof | None:
    with closing(connect(stubs=schema.stubs)) as db, suppress(UnfillableError, MemoryError, *REFUSALS):
        plan = RowPlan(schema, {name: 2}, default=_PARENT_ROWS, seed=1)
        satisfy_checks(plan)
        for statement in statements:
            db.execute(statement)
        for parent in plan.tables[1:]:
            db.execute(insert_rows(parent.name, plan.expressions(parent.name)), (0, plan.count(parent.name)))
        for statement in objects:
            # A virtual table that cannot be made matters only if the trigger uses it, and then that fails.
            with suppress(apsw.SQLError):
                db.execute(statement)
        db.pragma("foreign_keys", True)
        table, expressions = schema.table(name), plan.expressions(name)
        values = db.execute(select(expressions.values()), (0, 2)).fetchall()
        rows = [cast(_Row, dict(zip(expressions, row, strict=True))) for row in values]
        needed = _needed(table) | {table.column(c).name for c in claim.columns if table.find_column(c)}
        # The shortest statements that do it: columns with defaults are spelt out only if they must be.
        for columns in (needed, set(expressions)):
            shown = [{column: value for column, value in row.items() if column in columns} for row in rows]
            db.execute("SAVEPOINT attempt")
            with suppress(*REFUSALS):
                if proof := _show(db, table, shown, claim):
                    return proof
            if db.in_transaction:
                db.execute("ROLLBACK")
    return None


def _needed(table: Table) -> set[str]:
    keyed = set().union(*(stored_columns(table, index, Dialect.SQLITE) for index in table.unique_indexes))
    referring = {column for key in table.foreign_keys for column in key.columns}
    required = {column.name for column in table.columns if column.not_null and column.default is None}
    return keyed | referring | required


def _show(db: apsw.Connection, table: Table, rows: list[_Row], claim: Claim) -> Proof | None:
    first, second = rows
    if claim.fault is Fault.REJECTS_ROWS:
        return _show_rejection(db, _insert(table, first))
    columns = [table.column(column).name for column in claim.columns] or list(first)
    if claim.fault is Fault.ADMITS_NULL:
        first = first | dict.fromkeys(columns)
        # The two rows agree in each key that the NULLs let repeat.
        keys = (table.primary_key, *(index.columns for index in table.unique_indexes))
        keyed = (name for key in keys if set(key) & set(columns) for name in key)
        columns = list(dict.fromkeys((*keyed, *columns)))
    second = second | {column: first[column] for column in columns if column in first}
    statements = (_insert(table, first), _insert(table, second))
    for statement in statements:
        db.execute(statement)
    # ON CONFLICT IGNORE, or a trigger, may have dropped or changed a row without complaint.
    same = " AND ".join(f"{identifier(c)} IS {literal(first[c])}" for c in columns if c in first) or "0"
    if db.execute(f"SELECT count(*) FROM {identifier(table.name)} WHERE {same}").get != 2:
        return None
    names = ", ".join(claim.columns or columns)
    what = f"NULL in {names}" if claim.fault is Fault.ADMITS_NULL else f"the same {names}"
    return Proof(ENGINE, statements, f"accepted: 2 rows with {what}")


def _show_rejection(db: apsw.Connection, statement: str) -> Proof | None:
    try:
        db.execute(statement)
    except apsw.SQLError as error:
        if "foreign key mismatch" in str(error):
            return Proof(ENGINE, ("PRAGMA foreign_keys = ON;", statement), f"refused: {error}")
    return None


def _insert(table: Table, row: _Row) -> str:
    if not row:
        return f"INSERT INTO {identifier(table.name)} DEFAULT VALUES;"
    columns, values = ", ".join(map(identifier, row)), ", ".join(map(literal, row.values()))
    return f"INSERT INTO {identifier(table.name)} ({columns}) VALUES ({values});"
