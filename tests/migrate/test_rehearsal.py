"""A rehearsal finds what a script loses, leaves the user's database alone, and survives hostile SQL."""

from dataclasses import replace

import pytest

from idlint.errors import RefusedError
from idlint.migrate.changes import TableEdits, apply_changes
from idlint.migrate.migration import Step
from idlint.migrate.sqlite.rehearsal import rehearsed
from idlint.migrate.sqlite.script import Script
from idlint.model import edits as e
from idlint.model.location import Location
from idlint.model.schema import ObjectKind, SchemaObject
from idlint.rehearse.compare import compare
from idlint.rehearse.sqlite import Database
from tests.edit.schemas import SQLITE, read
from tests.migrate.careless import BY_HAND, database, plan

SCHEMA = """
CREATE TABLE t (id TEXT PRIMARY KEY, body TEXT, score);
CREATE INDEX t_score ON t (score);
CREATE TABLE kid (n INTEGER PRIMARY KEY AUTOINCREMENT, t_id TEXT REFERENCES t);
CREATE TABLE far (x);
CREATE TRIGGER one AFTER DELETE ON t BEGIN SELECT 1; END;
CREATE TRIGGER two AFTER DELETE ON t BEGIN SELECT 2; END;
CREATE VIRTUAL TABLE words USING fts5(body, content='t');
"""
ROWS = """
INSERT INTO t VALUES ('a', 'apple', 3), ('b', CAST(x'ff' AS TEXT), 4);
INSERT INTO kid VALUES (7, 'a'), (9, 'a'); DELETE FROM kid WHERE n = 9;
INSERT INTO far VALUES (1);
INSERT INTO words (words) VALUES ('rebuild');
"""
NOT_NULL = e.NotNull(("id",))
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


def saved(tmp_path, sql):
    database(sql, tmp_path / "app.db").close()
    return tmp_path / "app.db"


@pytest.fixture(scope="module")
def applied():
    return apply_changes(read(SCHEMA), [TableEdits("t", (NOT_NULL,))], SQLITE)


@pytest.mark.parametrize(
    ("sabotage", "loss"),
    [
        ("DELETE FROM far", "far went from 1 rows to 0"),
        ("UPDATE t SET score = 3.0 WHERE score = 3", "a value, a type or a rowid in t changed"),
        ("UPDATE t SET rowid = rowid + 10", "a value, a type or a rowid in t changed"),
        ("UPDATE kid SET t_id = NULL", "a value, a type or a rowid in kid changed"),
        ("UPDATE sqlite_sequence SET seq = 7", "the AUTOINCREMENT sequence of kid fell"),
        ("DROP INDEX t_score", "index t_score is not as it should be"),
        ("DROP TRIGGER one; CREATE TRIGGER one AFTER DELETE ON t BEGIN SELECT 1; END", "another order"),
        ("INSERT INTO words (words) VALUES ('delete-all')", "full-text index words would fail"),
        ("ATTACH 'other.db' AS other", "not authorized"),
        ("VACUUM INTO 'other.db'", "failed"),
    ],
)
def test_a_script_that_loses_something_is_refused(tmp_path, monkeypatch, applied, sabotage, loss):
    monkeypatch.chdir(tmp_path)
    script = Script(applied.difference, SQLITE, BY_HAND)
    vars(script)["steps"] = (*script.steps, Step(sabotage))
    with pytest.raises(RefusedError, match=loss):
        rehearsed([script], Database(saved(tmp_path, SCHEMA + ROWS), "app.db"))
    assert [path.name for path in tmp_path.iterdir()] == ["app.db"]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_real_rows_are_rehearsed_on_a_copy(tmp_path, journal):
    path = saved(tmp_path, f"PRAGMA journal_mode = {journal}; {SCHEMA}{ROWS}")
    before = path.read_bytes()
    done = plan(SCHEMA, NOT_NULL, database=path).rehearsal
    assert (done.database, done.rows) == ("app.db", 3)
    assert done.extra_bytes > 0
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_real_rows_that_do_not_fit_are_a_refusal(tmp_path):
    path = saved(tmp_path, f"{SCHEMA}{ROWS} INSERT INTO t (id) VALUES (NULL)")
    with pytest.raises(
        RefusedError, match=r"a copy of app\.db failed: t\.id holds NULL\. To list them: SELECT"
    ):
        plan(SCHEMA, NOT_NULL, database=path)


@pytest.mark.parametrize(
    ("dependent", "fault"),
    [
        ("CREATE VIEW v (a, b) AS SELECT * FROM t", "view v would fail"),
        ("CREATE TRIGGER g AFTER DELETE ON t BEGIN INSERT INTO t VALUES (1, 2); END", "a trigger on DELETE"),
    ],
)
def test_what_a_new_column_would_break_is_a_refusal(dependent, fault):
    with pytest.raises(RefusedError, match=fault):
        plan(f"CREATE TABLE t (id TEXT PRIMARY KEY, x); {dependent};", e.IntegerKey("pk"))


def test_rows_that_cannot_pass_a_check_are_exempt_from_it_and_the_rehearsal_says_so():
    schema = "CREATE TABLE t (id TEXT PRIMARY KEY, x INT NOT NULL CHECK (x * 7919 % 1000003 = 17));"
    done = plan(schema, NOT_NULL).rehearsal
    assert done.rows == 100
    assert "CHECK" in done.unchecked
    with pytest.raises(RefusedError, match="Give real ones with --db"):
        plan(schema, e.BinaryUuid("id"))


def test_a_trigger_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr("idlint.rehearse.sqlite.REHEARSAL_PATIENCE", 1.0)
    schema = f"{SCHEMA} CREATE TRIGGER spin AFTER INSERT ON t BEGIN SELECT count(*) FROM ({ENDLESS}); END;"
    with pytest.raises(RefusedError, match="The rehearsal was stopped"):
        plan(schema, NOT_NULL)


def test_a_view_that_never_ends_is_only_compiled():
    assert plan(f"{SCHEMA} CREATE VIEW spin AS SELECT * FROM t, ({ENDLESS});", NOT_NULL).rehearsal.rows


def test_a_trigger_cannot_fill_the_disk():
    flood = "INSERT INTO far SELECT zeroblob(1000000) FROM"
    schema = f"{SCHEMA} CREATE TRIGGER flood AFTER INSERT ON t BEGIN {flood} ({ENDLESS}); END;"
    with pytest.raises(RefusedError, match="full"):
        plan(schema, NOT_NULL)


def test_a_view_in_the_place_of_a_table_is_not_read(tmp_path):
    path = saved(tmp_path, f"CREATE VIEW t (id) AS {ENDLESS}")
    with pytest.raises(RefusedError, match=r"app\.db has no table t"):
        plan("CREATE TABLE t (id TEXT PRIMARY KEY);", NOT_NULL, database=path)


def test_a_statement_that_reaches_for_a_file_gets_none(tmp_path, applied):
    escape = SchemaObject(
        ObjectKind.VIEW, "v", table="v", sql=f"ATTACH '{tmp_path}/x.db' AS x", location=Location("")
    )
    with pytest.raises(RefusedError, match="not authorized"):
        plan(replace(applied.difference.before, objects=(escape,)), NOT_NULL)
    assert not list(tmp_path.iterdir())


HEX = "DEFAULT (lower(hex(randomblob(16))))"
OWNER = "CREATE TABLE owner (id INTEGER PRIMARY KEY);"


@pytest.mark.parametrize(
    ("schema", "edit", "difference"),
    [
        (
            f"CREATE TABLE t (id TEXT PRIMARY KEY {HEX}, short AS (substr(id, 1, 8)) UNIQUE)",
            e.TimeOrderKey("id"),
            "through its DEFAULTs does: it works now, and would fail",
        ),
        (
            f"CREATE TABLE t (id TEXT PRIMARY KEY {HEX}, x); CREATE TABLE shard (name);"
            " CREATE TRIGGER g AFTER INSERT ON t BEGIN INSERT INTO shard VALUES (substr(new.id, 1, 2)); END",
            e.TimeOrderKey("id"),
            "now the rows differ in shard.name, and afterwards not",
        ),
        (
            f"{OWNER} CREATE TABLE t (id INT PRIMARY KEY NOT NULL REFERENCES owner, x)",
            e.RowidAlias("id"),
            "with NULL for id does: it fails now",
        ),
        (
            "CREATE TABLE t (id TEXT PRIMARY KEY, x); CREATE TRIGGER g AFTER INSERT ON t WHEN new.id IS NULL"
            " BEGIN UPDATE t SET id = hex(randomblob(16)) WHERE rowid = new.rowid; END",
            NOT_NULL,
            "with NULL for id does: it works now",
        ),
        (
            f"{OWNER} CREATE TABLE t (id TEXT, owner_id INT REFERENCES owner ON DELETE SET NULL,"
            " PRIMARY KEY (id, owner_id))",
            e.NotNull(("id", "owner_id")),
            "deleting a row of owner that t refers to does: it works now",
        ),
        (
            "CREATE TABLE t (id TEXT PRIMARY KEY, x TEXT UNIQUE);"
            " CREATE UNIQUE INDEX i ON t (x COLLATE NOCASE)",
            e.DropIndex("i"),
            "repeats x in another case does: it fails now",
        ),
        (
            f"{OWNER} CREATE TABLE t (a INT REFERENCES owner, b TEXT);"
            " CREATE TABLE visit (n INTEGER PRIMARY KEY, x);"
            " CREATE TRIGGER g AFTER DELETE ON visit BEGIN INSERT INTO t VALUES (1, 'gone'); END",
            e.AddIndex("pair", ("a", "b"), unique=True),
            "deleting all of visit does: it works now",
        ),
    ],
)
def test_a_change_in_what_a_statement_does_is_a_refusal(tmp_path, schema, edit, difference):
    for real in (None, saved(tmp_path, schema)):
        with pytest.raises(RefusedError, match=difference):
            plan(schema, edit, database=real)


@pytest.mark.parametrize(
    ("schema", "edit"),
    [
        ("CREATE TABLE t (id TEXT PRIMARY KEY, x)", NOT_NULL),
        ("CREATE TABLE t (id INT PRIMARY KEY NOT NULL, x)", e.RowidAlias("id")),
        ("CREATE TABLE t (a INT DEFAULT 1, b INT DEFAULT 2)", e.AddIndex("pair", ("a", "b"), unique=True)),
        (f"CREATE TABLE t (id TEXT PRIMARY KEY {HEX})", e.TimeOrderKey("id")),
        (
            "CREATE TABLE t (id TEXT PRIMARY KEY NOT NULL DEFAULT (uuid4()), x, y AS (substr(id, 25)))",
            e.TimeOrderKey("id"),
        ),
        (
            f"CREATE TABLE t (id TEXT PRIMARY KEY {HEX}, die INT DEFAULT (abs(random()) % 6),"
            " made TEXT DEFAULT (strftime('%H:%M:%f', 'now')), tail AS (substr(id, 25)))",
            e.TimeOrderKey("id"),
        ),
    ],
)
def test_the_change_that_a_proposal_is_for_is_no_refusal(schema, edit):
    assert plan(schema, edit).rehearsal.statements >= 5


def test_a_default_that_loses_its_form_is_a_refusal():
    before = read(f"CREATE TABLE t (id TEXT PRIMARY KEY {HEX}, x)")
    for default, what in [("hex(randomblob(16))", "case"), ("lower(hex(randomblob(18)))", "length")]:
        after = read(f"CREATE TABLE t (id TEXT PRIMARY KEY DEFAULT ({default}), x)")
        with pytest.raises(RefusedError, match=f"another {what}"):
            rehearsed([Script(compare(before, after), SQLITE, BY_HAND)], None)
