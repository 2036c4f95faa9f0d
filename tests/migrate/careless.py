"""Running scripts as careless people and tools do, and seeing what is then in the database."""

import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import apsw
import pytest

import idlint
from idlint.migrate import sqlite
from idlint.migrate.changes import TableEdits, apply_changes
from idlint.migrate.migration import Migration, render
from idlint.model.edits import Edit
from idlint.model.profile import Target
from idlint.model.review import Host
from idlint.model.schema import Schema
from idlint.rehearse.sqlite import Database
from idlint.sql.names import quote
from tests.edit.schemas import SQLITE, read

BY_HAND = Host.SQLITE
#: What is run before the script, and after it.
SETTINGS = {
    "keys off": (["PRAGMA foreign_keys = OFF"], []),
    "keys on": (["PRAGMA foreign_keys = ON"], []),
    "keys off, in a transaction": (["PRAGMA foreign_keys = OFF", "BEGIN"], ["COMMIT"]),
    "keys on, in a transaction": (["PRAGMA foreign_keys = ON", "BEGIN"], ["COMMIT"]),
}


def plan(
    schema: Schema | str,
    *edits: Edit,
    table: str = "t",
    host: Host = Host.SQLITE,
    database: Path | None = None,
    target: Target = SQLITE,
    is_wrapped: bool = False,
) -> Migration:
    applied = apply_changes(
        read(schema) if isinstance(schema, str) else schema, [TableEdits(table, edits)], target
    )
    real = Database(database, database.name) if database else None
    return sqlite.plan(applied, target=target, host=host, database=real, is_wrapped=is_wrapped)


def migrate(folder: Any, *proposals: str, path: str = "schema.sql", **options: Any) -> Migration:
    """The whole pipeline, unmeasured, in the `folder` fixture."""
    return idlint.plan_migration(path, proposals=proposals, cwd=folder.root, bench=False, **options)


def tool(found: str | Path | None, advice: str) -> str:
    """A missing tool is a skip, or a failure where IDLINT_REQUIRE_TOOLS is set."""
    if not (found and Path(found).exists()):
        (pytest.fail if os.environ.get("IDLINT_REQUIRE_TOOLS") else pytest.skip)(advice)
    return str(found)


def database(sql: str = "", path: Path | None = None) -> apsw.Connection:
    db = apsw.Connection(str(path) if path else ":memory:")
    db.execute(f"PRAGMA synchronous = OFF; {sql}").fetchall()
    return db


def copy_of(source: apsw.Connection) -> apsw.Connection:
    db = database()
    with db.backup("main", source, "main") as backup:
        backup.step()
    return db


def ddl_in(db: apsw.Connection) -> str:
    shadows = "SELECT name FROM pragma_table_list WHERE type = 'shadow'"
    query = f"SELECT sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' AND name NOT IN ({shadows})"
    return "".join(f"{sql};\n" for (sql,) in db.execute(query))


def run(
    db: apsw.Connection,
    statements: Iterable[str],
    setting: str = "keys on",
    before_each: Callable[[int], None] = lambda _: None,
) -> list[str]:
    """Go on after every error, hang up at the end, and return the errors."""
    opening, closing_ = SETTINGS[setting]
    errors = []
    for number, sql in enumerate([*opening, *statements, *closing_], -len(opening)):
        try:
            before_each(number)
            db.execute(sql).fetchall()
        except apsw.Error as error:
            errors.append(str(error))
    if db.in_transaction:
        db.execute("ROLLBACK")
    return errors


def up(migration: Migration) -> list[str]:
    return [step.sql for step in migration.steps]


def shell() -> str:
    return tool(shutil.which("sqlite3"), "the sqlite3 shell is not installed")


def run_in_shell(path: Path, migration: Migration, setting: str) -> str:
    opening, closing_ = ("".join(f"{sql};\n" for sql in part) for part in SETTINGS[setting])
    script = opening + render(migration.steps) + closing_
    command = [shell(), "-cmd", "PRAGMA synchronous = OFF", str(path)]
    return subprocess.run(command, input=script, capture_output=True, encoding="utf-8").stderr


def contents(db: apsw.Connection | Path) -> dict[Any, Any]:
    """Every definition and every row, with types."""
    if isinstance(db, Path):
        with closing(database(path=db)) as opened:
            return contents(opened)
    found: dict[Any, Any] = {
        (kind, name): sql for kind, name, sql in db.execute("SELECT type, name, sql FROM sqlite_schema")
    }
    tables = db.execute(
        "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"
    ).fetchall()
    for (name,) in tables:
        if name != "sqlite_schema":
            columns = db.execute("SELECT name FROM pragma_table_xinfo(?) WHERE name <> 'public id'", (name,))
            found[name] = rows(db, name, [column for (column,) in columns])
    return found


def rows(db: apsw.Connection, table: str, columns: Sequence[str]) -> Counter[str]:
    return Counter(map(repr, db.execute(f"SELECT {', '.join(map(quote, columns))} FROM {quote(table)}")))
