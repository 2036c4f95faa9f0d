"""The database on which a script is rehearsed: a copy of the user's, or one with generated rows."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import apsw

from idlint.edit.model import with_column
from idlint.engine.database import open_readonly
from idlint.engine.rows import UnfillableError, fill_schema
from idlint.engine.worker import emit
from idlint.errors import RefusedError
from idlint.migrate.sqlite.difference import Difference
from idlint.migrate.sqlite.fit import new_keys
from idlint.migrate.sqlite.snapshot import full_text_indexes
from idlint.model.evidence import Key
from idlint.model.generators import GENERATORS
from idlint.model.schema import ObjectKind, Schema
from idlint.sql.names import quote

GENERATED_ROWS = 1000

_SEED = 1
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


def generate(db: apsw.Connection, difference: Difference, tables: list[str]) -> str | None:
    """Build the present schema, with rows in these tables, their parents, and their children if possible.

    Where no rows are found that pass the CHECKs, others are used, and the reason is returned.
    """
    db.pragma("max_page_count", GENERATED_PAGES)
    _build(db, difference.before)
    schema = _fitting(difference)
    family = [*tables, *(child for name in tables for child in difference.children(name))]
    unchecked = _fill(db, schema, family) and _fill(db, schema, tables)
    # The same values pass the same CHECKs again, but a conversion changes both.
    if unchecked and (difference.converted or _fill_unchecked(db, schema, family, tables)):
        raise RefusedError(f"No rows could be made to rehearse on: {unchecked}. Give real ones with --db.")
    for name, _ in full_text_indexes(difference):
        with suppress(apsw.SQLError):
            db.execute(f"INSERT INTO {quote(name)} ({quote(name)}) VALUES ('rebuild')")
    return unchecked


def _fill(db: apsw.Connection, schema: Schema, tables: list[str]) -> str | None:
    """The reason, if it fails."""
    try:
        fill_schema(db, schema, dict.fromkeys(tables), GENERATED_ROWS, _SEED)
    except UnfillableError as error:
        return str(error)
    return None


def _fill_unchecked(db: apsw.Connection, schema: Schema, family: list[str], tables: list[str]) -> str | None:
    schema = replace(schema, tables=tuple(replace(table, checks=()) for table in schema.tables))
    with checks_off(db):
        return _fill(db, schema, family) and _fill(db, schema, tables)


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
