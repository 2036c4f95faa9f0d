"""Whatever goes wrong while a script runs, the database ends up migrated or as it was."""

import subprocess
import sys
from functools import cache

import apsw
import pytest

from idlint.migrate.migration import render
from idlint.model import edits as e
from idlint.model.review import Host
from tests.migrate.careless import (
    SETTINGS,
    contents,
    copy_of,
    database,
    plan,
    run,
    run_in_shell,
    shell,
    up,
)

SCHEMA = """
CREATE TABLE t (id TEXT PRIMARY KEY DEFAULT (lower(hex(randomblob(16)))), code TEXT, at INT, body TEXT);
CREATE UNIQUE INDEX t_code ON t (code);
CREATE INDEX t_at ON t (at);
CREATE TABLE kid (
  n INTEGER PRIMARY KEY AUTOINCREMENT,
  t_id TEXT REFERENCES t ON DELETE CASCADE,
  code TEXT REFERENCES t (code) ON DELETE SET NULL
);
CREATE TABLE audit (what);
CREATE TRIGGER kid_gone AFTER DELETE ON kid BEGIN INSERT INTO audit VALUES (old.n); END;
CREATE TRIGGER t_new AFTER INSERT ON t BEGIN INSERT INTO audit VALUES (new.code); END;
CREATE VIEW codes AS SELECT code FROM t;
"""
ROWS = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12)
INSERT INTO t (id, code, at, body)
SELECT printf('%032x', i * 7919 % 101), 'c' || i, i, printf('%.400c', 'x') FROM n;
INSERT INTO kid (t_id, code) SELECT id, code FROM t;
DELETE FROM kid WHERE n > 10;
"""
CYCLE = SCHEMA.replace("body TEXT", "body TEXT, first INT REFERENCES kid ON DELETE CASCADE")
INDEXES = (e.DropIndex("t_at"), e.AddIndex("one", ("at", "code"), unique=True), e.AddIndex("two", ("body",)))
PLANS = {
    "indexes": (SCHEMA, INDEXES, Host.SQLITE),
    "rebuild": (SCHEMA, (e.TimeOrderKey("id"), *INDEXES), Host.SQLITE),
    "descendants": (SCHEMA, (e.IntegerKey("pk"),), Host.SQLITE),
    "cycle": (CYCLE, (e.TimeOrderKey("id"),), Host.SQLITE),
    "bytes": (SCHEMA, (e.BinaryUuid("id"),), Host.SQLITE),
    "libSQL": (SCHEMA, (e.TimeOrderKey("id"), *INDEXES), Host.LIBSQL),
}
every_plan = pytest.mark.parametrize("name", PLANS)


@cache
def prepared(name):
    """The database, its migration, and its contents before and after."""
    schema, edits, host = PLANS[name]
    original = database(f"PRAGMA page_size = 512; {schema}{ROWS}")
    if schema is CYCLE:
        original.execute("UPDATE t SET first = 1 + at % 10")
    migration, db = plan(schema, *edits, host=host), copy_of(original)
    assert run(db, up(migration)) == []
    return original, migration, contents(original), contents(db)


def saved(db, path):
    path.write_bytes(db.serialize("main"))
    return path


@every_plan
@pytest.mark.parametrize("fault", ["SELECT no_such_column", "ROLLBACK"], ids=["error", "rollback"])
def test_any_one_statement_may_fail(name, fault):
    """SQLite rolls the whole transaction back after some errors, and after others only the statement."""
    original, migration, before, after = prepared(name)
    for position, step in enumerate(migration.steps):
        # A SAVEPOINT touches no file, and so cannot be what makes SQLite roll back.
        if fault == "ROLLBACK" and step.sql.startswith("SAVEPOINT"):
            continue
        statements = up(migration)
        statements[position] = fault
        for setting in SETTINGS if fault != "ROLLBACK" else ("keys off", "keys on, in a transaction"):
            db = copy_of(original)
            run(db, statements, setting)
            assert contents(db) in (before, after), (setting, step.sql)


@every_plan
def test_the_disk_may_fill_at_any_page(name):
    original, migration, before, after = prepared(name)
    outcomes = set()
    for spare in range(0, 60, 3):
        for setting in ("keys on", "keys off, in a transaction"):
            db = copy_of(original)
            db.pragma("max_page_count", db.pragma("page_count") + spare)
            errors = run(db, up(migration), setting)
            assert contents(db) == (before if errors else after), (spare, setting)
            outcomes.add(errors[0] if errors else "done")
    assert outcomes == {"database or disk is full", "done"}


_DIE = """
import apsw, os, sys
db = apsw.Connection(sys.argv[1])
db.execute("PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON")
db.execute(sys.stdin.read()).fetchall()
db.cache_flush()
os._exit(9)
"""


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_the_process_may_die_with_half_the_work_on_disk(tmp_path, journal):
    original, migration, before, _ = prepared("descendants")
    stops = [
        n for n, sql in enumerate(up(migration), 1) if sql.startswith(("INSERT OR", "DROP TABLE [main]"))
    ]
    for stop in stops:
        path = saved(original, tmp_path / f"{stop}.db")
        script = f"PRAGMA journal_mode = {journal};\n{render(migration.steps[:stop])}"
        assert subprocess.run([sys.executable, "-c", _DIE, path], input=script, text=True).returncode == 9
        assert next(tmp_path.glob(f"{stop}.db-[jw]*")).stat().st_size > 0
        assert contents(path) == before
    assert len(stops) >= 4


def test_another_writer_keeps_the_script_out(tmp_path):
    original, migration, before, _ = prepared("rebuild")
    path = saved(original, tmp_path / "app.db")
    for release_at in range(len(migration.steps)):
        other, db = database("BEGIN IMMEDIATE", path), database(path=path)
        errors = run(db, up(migration), "keys on", lambda n, at=release_at, o=other: n == at and o.close())
        other.close()
        db.close()
        assert (contents(path) == before) == bool(errors), release_at
        saved(original, path)


@every_plan
def test_a_second_run_changes_nothing_more(name):
    original, migration, _, after = prepared(name)
    db = copy_of(original)
    run(db, up(migration))
    assert "Plan again" in run(db, up(migration))[0]
    assert contents(db) == after


@pytest.mark.parametrize(
    ("drift", "cause"),
    [
        ("ALTER TABLE t ADD COLUMN extra DEFAULT 1", "t, its indexes or its triggers are not as planned"),
        ("ALTER TABLE t RENAME COLUMN body TO text", "t, its indexes or its triggers are not as planned"),
        ("CREATE INDEX mine ON t (body)", "t, its indexes or its triggers are not as planned"),
        ("DROP TRIGGER kid_gone", "kid, its indexes or its triggers are not as planned"),
        ("CREATE TABLE late (t_id REFERENCES t ON DELETE CASCADE)", "does not know refers to t"),
        ("CREATE VIEW late AS SELECT * FROM t", "does not know names t"),
    ],
)
def test_a_database_that_has_drifted_is_left_alone(drift, cause):
    original, migration, _, _ = prepared("descendants")
    db = copy_of(original)
    db.execute(drift)
    before = contents(db)
    assert cause in run(db, up(migration))[0]
    assert contents(db) == before


def test_layout_comments_and_quotes_are_no_drift():
    _, migration, _, _ = prepared("rebuild")
    db = database(SCHEMA.replace("t (id TEXT", '"t"( -- it\'s\n  [id] /* key; */ text') + ROWS)
    assert run(db, up(migration)) == []


def test_a_string_that_looks_like_a_comment_hides_no_new_column():
    schema = "CREATE TABLE t (id TEXT PRIMARY KEY, mark DEFAULT '--');"
    db = database(f"{schema} ALTER TABLE t ADD COLUMN extra; INSERT INTO t VALUES ('a', 1, 2)")
    assert "not as planned" in run(db, up(plan(schema, e.NotNull(("id",)))))[0]
    assert db.execute("SELECT extra FROM t").get == 2


def test_an_index_is_never_built_on_the_quoted_name_of_a_missing_column():
    migration = plan('CREATE TABLE t (a, "group");', e.AddIndex("i", ("group",)))
    db = database("CREATE TABLE t (a)")
    db.config(apsw.SQLITE_DBCONFIG_DQS_DDL, 1)
    assert "not as planned" in run(db, up(migration))[0]
    assert db.execute("SELECT name FROM sqlite_schema").get == "t"


def test_an_index_of_the_same_name_is_not_taken_for_the_new_one():
    original, migration, _, _ = prepared("indexes")
    db = copy_of(original)
    db.execute("CREATE INDEX two ON kid (code)")
    before = contents(db)
    assert "is there already" in run(db, up(migration))[0]
    assert contents(db) == before


@every_plan
@pytest.mark.parametrize("setting", SETTINGS)
def test_the_system_shell_completes_a_script_or_says_why_not(tmp_path, name, setting):
    original, migration, before, after = prepared(name)
    path = saved(original, tmp_path / "app.db")
    version = subprocess.check_output([shell(), "--version"], text=True).split(".")[1]
    errors = run_in_shell(path, migration, setting)
    if int(version) < int(migration.needs.split(".")[1]):
        assert f"this script needs {migration.needs} or later" in errors.splitlines()[0]
    else:
        assert errors == ""
    assert contents(path) == (before if errors else after)
