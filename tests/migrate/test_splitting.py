"""Scripts in clients that split at semicolons, start no transaction, and go on after a failed statement."""

from collections import Counter
from functools import cache

import pytest

from idlint.errors import RefusedError
from idlint.migrate.migration import render
from idlint.model import edits as e
from idlint.model.review import Host
from idlint.sql.tokens import tokenize
from tests.migrate.careless import contents, copy_of, database, plan, rows, run, up
from tests.migrate.test_failures import CYCLE, ROWS, SCHEMA

KEYS = ("keys on", "keys off")
KEPT = {"t": ("id", "code", "at", "body"), "kid": ("n", "t_id", "code"), "audit": ("what",)}
ITEM = """CREATE TABLE item (id INT PRIMARY KEY, name TEXT, CHECK (item.name <> ''));
CREATE TABLE tag (item_id INT REFERENCES item (id) ON DELETE CASCADE);
INSERT INTO item VALUES (1, 'a'), (2, 'b'); INSERT INTO tag VALUES (1), (1);"""
CLEARING = "CREATE TRIGGER t_gone AFTER DELETE ON t BEGIN SELECT old.id; DELETE FROM audit; END;"


def at_every_semicolon(script):
    return script.split(";")


def outside_quotes_and_comments(script):
    ends = [token.end for token in tokenize(script) if token.word == ";"]
    return [script[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@cache
def prepared(schema, host):
    original = database(f"PRAGMA page_size = 512; {schema}{ROWS}")
    if schema is CYCLE:
        original.execute("UPDATE t SET first = 1 + at % 10")
    return original, plan(schema, e.TimeOrderKey("id"), host=host)


def assert_rows_are_somewhere(original, db, context):
    for table, columns in KEPT.items():
        query = (
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND (name = ?1 OR name GLOB ?1 || '_old_*')"
        )
        copies = [rows(db, name, columns) for (name,) in db.execute(query, (table,)).fetchall()]
        assert rows(original, table, columns) in copies, (table, context)


@pytest.mark.parametrize("host", Host)
@pytest.mark.parametrize("setting", KEYS)
@pytest.mark.parametrize("split", [at_every_semicolon, outside_quotes_and_comments])
@pytest.mark.parametrize(
    "obstacle", ["INSERT INTO item VALUES ('x7', 'c')", "ALTER TABLE item ADD extra DEFAULT 1"]
)
def test_a_failed_check_changes_nothing(host, setting, split, obstacle):
    db = database(ITEM + obstacle)
    before = contents(db)
    assert run(db, split(render(plan(ITEM, e.RowidAlias("id"), table="item", host=host).steps)), setting)
    assert contents(db) == before


@pytest.mark.parametrize("schema", [SCHEMA, CYCLE], ids=["tree", "cycle"])
@pytest.mark.parametrize("setting", KEYS)
def test_with_no_transaction_any_one_statement_of_a_d1_script_may_fail(schema, setting):
    original, migration = prepared(schema, Host.D1)
    for position, step in enumerate(migration.steps):
        db, statements = copy_of(original), up(migration)
        statements[position] = "SELECT no_such_column"
        run(db, statements, setting)
        assert_rows_are_somewhere(original, db, step.sql)


def test_with_no_transaction_a_d1_script_completes_and_leaves_the_settings():
    original, migration = prepared(SCHEMA, Host.D1)
    db = copy_of(original)
    assert run(db, up(migration)) == []
    assert "julianday" in contents(db)["table", "t"]
    assert contents(db).keys() == contents(original).keys()
    assert not db.pragma("legacy_alter_table")
    assert_rows_are_somewhere(original, db, "done")


def test_with_no_transaction_the_disk_may_fill_at_any_page():
    original, migration = prepared(SCHEMA, Host.D1)
    outcomes = Counter()
    for spare in range(60):
        db = copy_of(original)
        db.pragma("max_page_count", db.pragma("page_count") + spare)
        outcomes[bool(run(db, up(migration)))] += 1
        assert_rows_are_somewhere(original, db, spare)
    assert len(outcomes) == 2


def test_a_table_that_cannot_be_dropped_safely_on_d1_is_refused():
    with pytest.raises(RefusedError, match="puts the table's name before a column"):
        plan(
            f"{ITEM} CREATE VIEW v AS SELECT name FROM item;", e.RowidAlias("id"), table="item", host=Host.D1
        )


def test_a_d1_script_that_was_cut_short_may_be_run_again():
    original, migration = prepared(SCHEMA, Host.D1)
    for stop in range(len(migration.steps)):
        db = copy_of(original)
        run(db, [*up(migration)[:stop], *up(migration)])
        assert_rows_are_somewhere(original, db, stop)


@pytest.mark.parametrize("host", Host)
@pytest.mark.parametrize(
    ("split", "schema"),
    [(at_every_semicolon, SCHEMA + CLEARING), (outside_quotes_and_comments, SCHEMA)],
    ids=["everywhere", "outside quotes"],
)
def test_a_client_that_cuts_triggers_apart_changes_nothing(host, split, schema):
    """Sent alone, a trigger's END commits, and its statements may run."""
    original, migration = prepared(schema, host)
    for setting in KEYS:
        db = copy_of(original)
        assert run(db, split(render(migration.steps)), setting)
        assert contents(db) == contents(original)
