"""The database of a rehearsal: a copy of the user's, or one with generated rows. Runs in a Worker."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import apsw

from idlint.engine.database import open_readonly
from idlint.engine.rows import UnfillableError
from idlint.engine.rows.fill import REFUSALS, fill
from idlint.engine.rows.series import select
from idlint.engine.worker import emit
from idlint.errors import RefusedError
from idlint.model.difference import Difference
from idlint.model.engine import Dialect
from idlint.model.schema import ObjectKind, Schema
from idlint.rehearse.behaviour import tables_to_probe
from idlint.rehearse.rows import Rows, plan_rows, rows_of
from idlint.rehearse.sqlite.snapshot import readers
from idlint.sql.names import quote
from idlint.sql.render import Writer

#: What a trigger or a DEFAULT may write while rows are generated: 256 MiB.
GENERATED_PAGES = 2**16
_PAGES_AT_A_TIME = 4096
_STEPS_BETWEEN_SIGNS = 200_000


def copy_database(db: apsw.Connection, path: Path, name: str, tables: Sequence[str]) -> None:
    """Raises RefusedError unless the database has these tables."""
    with closing(open_readonly(path, name)) as source:
        # One read transaction, so that another process's writes neither restart the copy nor tear it.
        source.execute("BEGIN; SELECT count(*) FROM sqlite_schema").fetchall()
        with db.backup("main", source, "main") as backup:
            while not backup.step(_PAGES_AT_A_TIME):
                emit(None)
    # A large table's index must not be sorted in memory.
    db.pragma("temp_store", "FILE")
    for table in tables:
        # A view in a table's place could be read for ever.
        kinds = "SELECT 1 FROM pragma_table_list(?) WHERE schema = 'main' AND type = 'table'"
        if not db.execute(kinds, (table,)).get:
            raise RefusedError(f"{name} has no table {table}; apply the earlier migrations to it first.")
    # Only real rows excuse a long statement. On generated rows, one is stopped.
    db.set_progress_handler(_show_progress, _STEPS_BETWEEN_SIGNS)


def _show_progress() -> bool:
    emit(None)
    return False


def generate(
    db: apsw.Connection, difference: Difference, schema: Schema, tables: Sequence[str]
) -> tuple[dict[str, Rows], str | None]:
    """Build the old schema, with rows that `schema` admits in these tables and, if possible, those nearby.

    Returns the rows, and why they are exempt from their CHECKs, if they are.
    """
    build(db, difference.before)
    family, unchecked = [*tables_to_probe(schema, tables), *difference.children(tables)], None
    try:
        rows = _fill(db, schema, family, tables)
    except UnfillableError as error:
        unchecked = str(error)
        refusal = RefusedError(f"No rows could be made to rehearse on: {error}. Give real ones with --db.")
        # Copied values pass the same CHECKs again, so these can be left out. A conversion changes both.
        if difference.converted:
            raise refusal from None
        try:
            with checks_off(db, True):
                bare = replace(schema, tables=tuple(replace(table, checks=()) for table in schema.tables))
                rows = _fill(db, bare, family, tables)
        except UnfillableError:
            raise refusal from None
    for item in readers(difference, ObjectKind.VIRTUAL_TABLE, migrated=False):
        with suppress(apsw.SQLError):
            db.execute(f"INSERT INTO {quote(item.name)} ({quote(item.name)}) VALUES ('rebuild')")
    return rows, unchecked


def _fill(
    db: apsw.Connection, schema: Schema, tables: Sequence[str], at_least: Sequence[str]
) -> dict[str, Rows]:
    try:
        fill(db, plan := plan_rows(schema, tables))
    except UnfillableError:
        fill(db, plan := plan_rows(schema, at_least))
    return rows_of(plan, lambda t: db.execute(select(plan.expressions(t).values()), (0, plan.count(t))))


@contextmanager
def checks_off(db: apsw.Connection, off: bool) -> Iterator[None]:
    db.execute("PRAGMA ignore_check_constraints = ON" * off)
    try:
        yield
    finally:
        db.execute("PRAGMA ignore_check_constraints = OFF" * off)


def build(db: apsw.Connection, schema: Schema) -> None:
    """Create a schema's tables and other objects, in a database that cannot grow without end."""
    db.pragma("max_page_count", GENERATED_PAGES)
    with db:
        for table in schema.tables:
            for sql in filter(None, (table.sql, *(index.sql for index in table.indexes))):
                db.execute(sql)
        for item in sorted(schema.objects, key=lambda item: item.kind is ObjectKind.TRIGGER):
            db.execute(item.sql)


class _SqliteWriter(Writer):
    dialect = Dialect.SQLITE


class SqliteSession:
    """The rehearsal's connection, for trying statements on with foreign keys on."""

    write: Writer = _SqliteWriter()

    def __init__(self, db: apsw.Connection, exempt: bool) -> None:
        """`exempt` rows are not held to their CHECKs."""
        self._db, self._exempt = db, exempt

    def read(self, query: str) -> list[Any] | None:
        try:
            return self._db.execute(query).fetchall()
        except (apsw.SQLError, UnicodeDecodeError):
            return None

    @contextmanager
    def trying(self, statement: str) -> Iterator[str | None]:
        emit(None)
        self._db.execute("PRAGMA foreign_keys = ON; BEGIN")
        try:
            with checks_off(self._db, self._exempt):
                self._db.execute(statement, can_cache=False).fetchall()
            is_dangling = self._db.status(apsw.SQLITE_DBSTATUS_DEFERRED_FKS)[0]
            error = "FOREIGN KEY constraint failed" if is_dangling else None
        except REFUSALS as refusal:
            error = str(refusal)
        yield error
        if self._db.in_transaction:
            self._db.execute("ROLLBACK")
