"""The schema before and after each chosen migration, its statements, and what went wrong in it."""

from contextlib import closing
from dataclasses import replace

import pytest

from idlint.engine.sqlite import connect
from idlint.model.engine import Dialect
from idlint.model.location import Cause
from idlint.model.schema import ObjectKind
from idlint.read import limits
from tests.read.workspace import names

SQLITE, MYSQL, POSTGRES = Dialect
FIRST = "CREATE TABLE t (a int PRIMARY KEY, b int);\nCREATE INDEX i ON t (b);\nCREATE TABLE u (a int);"


def history(workspace, files, dialect=SQLITE, keep=lambda layout: layout.files[-1:]):
    workspace.write({f"migrations/{name}": sql for name, sql in files.items()})
    (schema,) = workspace.read("migrations", dialect=dialect, keep=keep)
    (plain,) = workspace.read("migrations", dialect=dialect)
    assert (plain.history, replace(schema, history=())) == ((), plain)
    return schema.history


def second(workspace, sql, dialect=SQLITE):
    (revision,) = history(workspace, {"1_a.sql": FIRST, "2_b.sql": sql}, dialect)
    return revision


def texts(statements):
    return [statement.text for statement in statements]


@pytest.mark.parametrize("dialect", Dialect)
def test_a_chosen_migration_has_the_schema_on_each_side_and_all_its_statements(workspace, dialect):
    up = ["BEGIN", "ALTER TABLE t\n  ADD c int", "UPDATE t SET c = b WHERE a = 1", "DROP TABLE u", "COMMIT"]
    files = {"1_a.sql": FIRST, "2_b.sql": ";\n".join(up), "3_c.sql": "ALTER TABLE t RENAME TO v;"}
    (revision,) = history(workspace, files, dialect, keep=lambda layout: layout.files[1:2])
    assert (revision.path, texts(revision.up), revision.problems) == ("migrations/2_b.sql", up, ())
    assert (names(revision.before), names(revision.after)) == (["t", "u"], ["t"])
    assert [len(each.table("t").columns) for each in (revision.before, revision.after)] == [2, 3]
    place = revision.up[1].location
    assert (place.line, place.column, place.end_line, place.end_column) == (2, 1, 3, 12)


@pytest.mark.parametrize("dialect", Dialect)
def test_a_whole_history_starts_empty_and_shares_what_did_not_change(workspace, dialect):
    files = {"1_a.sql": FIRST, "2_b.sql": "ALTER TABLE u ADD b int;"}
    first, last = history(workspace, files, dialect, keep=lambda layout: layout.files)
    assert (first.before.tables, first.after) == ((), last.before)
    assert last.after.table("t") is first.after.table("t")


@pytest.mark.parametrize("dialect", Dialect)
@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("DROP TABLE gone", Cause.MISSING),
        ("DROP VIEW gone", Cause.MISSING),
        ("DROP TRIGGER gone", Cause.MISSING),
        ("ALTER TABLE gone DROP COLUMN a", Cause.MISSING),
        ("ALTER TABLE t DROP COLUMN gone", Cause.MISSING),
        ("CREATE INDEX j ON t (gone)", Cause.MISSING),
        ("INSERT INTO t (a, gone) VALUES (1, 2)", Cause.MISSING),
        ("INSERT INTO gone VALUES (1)", Cause.MISSING),
        ("UPDATE t SET b = 1, gone = 2", Cause.MISSING),
        ("DELETE FROM t WHERE b = 1 AND gone IS NULL", Cause.MISSING),
        ("CREATE TABLE t (a int)", Cause.EXISTS),
        ("ALTER TABLE t ADD b int", Cause.EXISTS),
        ("ALTER TABLE u RENAME TO t", Cause.EXISTS),
        ("CREATE TABLE v (a int, FOREIGN KEY (a) REFERENCES t (a, b))", Cause.REJECTED),
        ("DROP TABLE IF EXISTS gone", None),
        ("UPDATE t SET b = (SELECT max(a) FROM u) WHERE a IN (1, 2) OR NULL IS NULL", None),
    ],
)
def test_a_statement_that_cannot_apply_has_the_same_cause_on_every_engine(workspace, dialect, sql, cause):
    problems = second(workspace, f"\n{sql};", dialect).problems
    assert [(each.location.line, each.cause) for each in problems] == [(2, cause)] * bool(cause)


@pytest.mark.parametrize(
    ("dialect", "sql", "causes"),
    [
        (SQLITE, "CREATE TABLE v (,); CREATE INDEX j ON v (a)", [Cause.SYNTAX, Cause.NOT_FOLLOWED]),
        (SQLITE, "ALTER TABLE t ADD c (; UPDATE t SET c = 1", [Cause.SYNTAX, Cause.NOT_FOLLOWED]),
        (SQLITE, "ALTER TABLE t ALTER COLUMN b TO b TEXT", [Cause.NOT_UNDERSTOOD]),
        (SQLITE, "CREATE TABLE v (a ${type})", [Cause.NOT_FOLLOWED]),
        (SQLITE, "UPDATE t SET b = own_function(b)", [Cause.NOT_FOLLOWED]),
        (SQLITE, "INSERT INTO t VALUES (1, 1), (1, 1)", [Cause.NOT_FOLLOWED]),
        (SQLITE, ".read other.sql", [Cause.NOT_FOLLOWED]),
        (MYSQL, "ALTER TABLE t FROB c; CREATE INDEX j ON t (c)", [Cause.NOT_UNDERSTOOD, Cause.NOT_FOLLOWED]),
        (MYSQL, "DELETE x FROM t x JOIN u ON u.a = x.a", []),
        (POSTGRES, "DO $$ BEGIN EXECUTE 'ALTER TABLE t ADD ' || c; END $$", [Cause.NOT_FOLLOWED]),
        (POSTGRES, "DO $$ BEGIN IF f() THEN ALTER TABLE old ADD a int; END IF; END $$", [Cause.NOT_FOLLOWED]),
        (POSTGRES, "DELETE FROM t WHERE ctid IN (SELECT 1); UPDATE pg_index SET indisvalid = true", []),
    ],
)
def test_what_idlint_cannot_tell_is_not_called_a_failure(workspace, dialect, sql, causes):
    assert [each.cause for each in second(workspace, sql, dialect).problems] == causes


def test_after_a_migration_in_code_no_statement_is_known_to_fail(workspace):
    code = 'package m\nvar q = "CREATE TABLE made (a)"'
    files = {"1_a.sql": f"{FIRST} DROP TABLE gone;", "2_b.go": code, "3_c.sql": "ALTER TABLE made ADD b;"}
    first, last = history(workspace, files, keep=lambda layout: layout.files)
    assert [each.cause for each in (*first.problems, *last.problems)] == [Cause.MISSING, Cause.IN_CODE]
    assert (first.after.unchecked, [each.cause for each in last.before.unchecked]) == ((), [Cause.IN_CODE])


def test_statements_that_the_replay_passes_over_or_takes_apart_are_kept_as_written(workspace):
    rows = [f"INSERT INTO t VALUES ({n}, 0)" for n in range(limits.SAMPLE_ROWS + 200)]
    up = ["PRAGMA foreign_keys = OFF", *rows, "INSERT INTO t (gone) VALUES (1)", "SELECT gone FROM t"]
    revision = second(workspace, ";\n".join(up) + f";\n{' ' * 300}")
    assert (texts(revision.up), [each.cause for each in revision.problems]) == (up, [Cause.MISSING] * 2)
    block = "DO $$ BEGIN DROP TABLE u; END $$"
    assert texts(second(workspace, block, POSTGRES).up) == [block]


def test_a_migration_too_long_to_keep_says_so(workspace):
    revision = second(workspace, f"DROP TABLE u;\nSELECT '{'x' * limits.LONGEST_STATEMENT}';")
    assert (texts(revision.up), [each.cause for each in revision.problems]) == (
        ["DROP TABLE u"],
        [Cause.LIMIT],
    )


def test_sqlites_schema_can_be_made_again_from_the_state_before(workspace):
    sql = f"""{FIRST} CREATE TABLE w (a DEFAULT (new_id()), b COLLATE own CHECK (is_ok(b)));
        CREATE VIRTUAL TABLE f USING fts5(a); CREATE VIRTUAL TABLE near USING vec0(a float[3]);
        CREATE VIEW v AS SELECT shout(a) FROM t; ALTER TABLE u ADD c;
        CREATE TRIGGER g AFTER INSERT ON t BEGIN INSERT INTO f VALUES (NEW.a); END;"""
    later = "CREATE TABLE x (a CHECK (shout(a))); DROP VIEW v;"
    (revision,) = history(workspace, {"1_a.sql": sql, "2_b.sql": later})
    before, listing = revision.before, "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert (revision.problems, {each.kind for each in before.objects}) == ((), set(ObjectKind))
    indexes = [index for table in before.tables for index in table.indexes if index.sql]
    with closing(connect(stubs=before.stubs)) as made, closing(connect(stubs=before.stubs)) as real:
        for each in (*before.tables, *indexes, *before.objects):
            made.execute(each.sql)
        real.execute(sql)
        assert made.execute(listing).fetchall() == real.execute(listing).fetchall()
        made.execute("INSERT INTO w (b) SELECT * FROM v")


@pytest.mark.parametrize(
    "files",
    [
        {"1_a.sql": "-- +goose Up\n{up};\n-- +goose Down\n{down};"},
        {"1_a.sql": "-- migrate:down\n{down}\n-- migrate:up\n{up}"},
        {"1_a.up.sql": "{up}", "1_a.down.sql": "{down}", "0_b.down.sql": "SELECT 1"},
        {"1_a.sql": "{up}", "1_a_down.sql": "{down}"},
        {"1_a/up.sql": "{up}", "1_a/down.sql": "{down}"},
        {"1_a/migration.sql": "{up}", "1_a/down.sql": "{down}"},
        {"V1__a.sql": "{up}", "U1__undo.sql": "{down}"},
    ],
)
def test_down_statements_come_from_a_section_or_a_file_and_are_not_applied(workspace, files):
    up, down = "CREATE TABLE t (a)", "DROP TABLE t"
    (revision,) = history(workspace, {name: sql.format(up=up, down=down) for name, sql in files.items()})
    assert (texts(revision.up), texts(revision.down), names(revision.after)) == ([up], [down], ["t"])


def test_a_down_file_that_is_a_link_out_of_the_project_is_not_read(workspace):
    (workspace.root.parent / "private").write_text("a password")
    workspace.write({"migrations/1_a.up.sql": FIRST})
    (workspace.root / "migrations/1_a.down.sql").symlink_to(workspace.root.parent / "private")
    (schema,) = workspace.read("migrations", keep=lambda layout: layout.files)
    assert (schema.history[0].down, [each.cause for each in schema.unchecked]) == ((), [Cause.UNREADABLE])
