"""The database on which a script is rehearsed: a copy of the user's, or one with generated rows."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from idlint.edit.model import with_column
from idlint.engine.database import open_readonly
from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.rows.fill import REFUSALS, fill
from idlint.engine.rows.series import select
from idlint.engine.worker import emit
from idlint.errors import RefusedError
from idlint.migrate.behaviour import tables_to_probe
from idlint.migrate.probes import Rows, plan_rows, rows_of
from idlint.migrate.sqlite.difference import Difference
from idlint.migrate.sqlite.fit import new_keys
from idlint.migrate.sqlite.snapshot import full_text_indexes
from idlint.model.evidence import Key
from idlint.model.generators import GENERATORS
from idlint.model.schema import ObjectKind, Schema
from idlint.sql.names import literal, quote

#: What a trigger or a DEFAULT may write while rows are generated: 256 MiB.
GENERATED_PAGES = 2**16
_PAGES_AT_A_TIME = 4096


def copy_database(db: apsw.Connection, path: Path, name: str) -> None:
    with closing(open_readonly(path, name)) as source:
        # One read transaction, so that another process's writes neither restart the copy nor tear it.
        source.execute("BEGIN; SELECT count(*) FROM sqlite_schema").fetchall()
        with db.backup("main", source, "main") as backup:
            while not backup.step(_PAGES_AT_A_TIME):
                emit(None)


def require_tables(db: apsw.Connection, name: str, tables: list[str]) -> None:
    """A view in a table's place could be read for ever."""
    for table in tables:
        kinds = "SELECT 1 FROM pragma_table_list(?) WHERE schema = 'main' AND type = 'table'"
        if not db.execute(kinds, (table,)).get:
            raise RefusedError(f"{name} has no table {table}; apply the earlier migrations to it first.")


class Generated(NamedTuple):
    rows: dict[str, Rows]
    #: Why the rows are exempt from their CHECKs, if they are.
    unchecked: str | None


def generate(db: apsw.Connection, difference: Difference, tables: list[str]) -> Generated:
    """Build the present schema, with rows in these tables, their parents and, if possible, neighbours."""
    db.pragma("max_page_count", GENERATED_PAGES)
    _build(db, difference.before)
    schema, unchecked = _fitting(difference), None
    children = (child for name in tables for child in difference.children(name))
    family = [*tables_to_probe(schema, tables), *children]
    try:
        plan = _fill(db, schema, family, tables)
    except UnfillableError as error:
        unchecked = str(error)
        refusal = RefusedError(f"No rows could be made to rehearse on: {error}. Give real ones with --db.")
        # The same values pass the same CHECKs again, but a conversion changes both.
        if difference.converted:
            raise refusal from None
        try:
            with checks_off(db):
                bare = replace(schema, tables=tuple(replace(table, checks=()) for table in schema.tables))
                plan = _fill(db, bare, family, tables)
        except UnfillableError:
            raise refusal from None
    for name, _ in full_text_indexes(difference):
        with suppress(apsw.SQLError):
            db.execute(f"INSERT INTO {quote(name)} ({quote(name)}) VALUES ('rebuild')")

    def values(table: str) -> list[Any]:
        return db.execute(select(plan.expressions(table).values()), (0, plan.count(table))).fetchall()

    return Generated(rows_of(plan, values), unchecked)


def _fill(
    db: apsw.Connection, schema: Schema, tables: list[str], at_least: list[str] | None = None
) -> RowPlan:
    plan = plan_rows(schema, tables)
    try:
        fill(db, plan)
    except UnfillableError:
        if at_least is None:
            raise
        return _fill(db, schema, at_least)
    return plan


@contextmanager
def checks_off(db: apsw.Connection) -> Iterator[None]:
    db.pragma("ignore_check_constraints", True)
    try:
        yield
    finally:
        db.pragma("ignore_check_constraints", False)


def _build(db: apsw.Connection, schema: Schema) -> None:
    with db:
        for table in schema.tables:
            for sql in filter(None, (table.sql, *(index.sql for index in table.indexes))):
                db.execute(sql)
        for item in sorted(schema.objects, key=lambda item: item.kind is ObjectKind.TRIGGER):
            db.execute(item.sql)


def _fitting(difference: Difference) -> Schema:
    """The present schema under the new constraints too: the rehearsal needs rows that can be migrated."""
    schema = difference.before
    for pair in difference.changed:
        table = replace(pair.old, indexes=(*pair.old.indexes, *new_keys(pair)))
        for new in pair.kept_columns:
            column = table.column(new.name)
            column = replace(column, not_null=column.not_null or new.not_null)
            if column.name in pair.converted:
                key = replace(column.key or Key(), generator=GENERATORS["uuid4"])
                column = replace(column, key=key)
            table = with_column(table, column)
        schema = schema.with_table(table)
    return schema


class SqliteSession:
    """The rehearsal's connection, for trying statements on."""

    name = table_name = staticmethod(quote)
    literal = staticmethod(literal)

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db

    def read(self, query: str) -> list[Any] | None:
        try:
            return self._db.execute(query).fetchall()
        except (apsw.SQLError, UnicodeDecodeError):
            return None

    @contextmanager
    def trying(self, statement: str) -> Iterator[str | None]:
        emit(None)
        self._db.execute("BEGIN")
        try:
            self._db.execute(statement, can_cache=False).fetchall()
            is_dangling = self._db.status(apsw.SQLITE_DBSTATUS_DEFERRED_FKS)[0]
            error = "FOREIGN KEY constraint failed" if is_dangling else None
        except REFUSALS as refusal:
            error = str(refusal)
        yield error
        if self._db.in_transaction:
            self._db.execute("ROLLBACK")
