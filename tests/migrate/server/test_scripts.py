"""Scripts are run on real servers, against the user's own DDL and rows."""

import time
import uuid
from dataclasses import replace

import pytest

from idlint import edit
from idlint.engine.servers import RejectedError, ServerError, scratch
from idlint.errors import RefusedError
from idlint.migrate.changes import TableEdits, apply_changes
from idlint.migrate.migration import Step
from idlint.migrate.server import plan
from idlint.migrate.server.postgres import PostgresAuthor
from idlint.model import edits as e
from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.profile import Product, Target
from tests.read.server.catalogues import model_shape, read_sql, run_sql, server_shape
from tests.servers import DIALECTS, server_url

MYSQL, POSTGRES = DIALECTS
ANY_VERSION = {MYSQL: Target(Product.MYSQL), POSTGRES: Target(Product.POSTGRES)}
A, B = "9b2f1c3e-7a44-4d0b-8c55-0123456789ab", "0d6e1f2a-3b4c-4d5e-9f60-ba9876543210"

_SHOP = """
CREATE TABLE shop (id CHAR(36) PRIMARY KEY DEFAULT {random}, name VARCHAR(40), made {stamp});
CREATE TABLE tag (id INT PRIMARY KEY, code INT NOT NULL, CONSTRAINT tag_code UNIQUE (code));
CREATE TABLE shop_tag (
  id INT PRIMARY KEY, shop_id CHAR(36), tag_id INT, note VARCHAR(20),
  CONSTRAINT to_shop FOREIGN KEY (shop_id) REFERENCES shop (id) ON DELETE CASCADE,
  CONSTRAINT to_tag FOREIGN KEY (tag_id) REFERENCES tag (id)
);
CREATE INDEX by_name ON shop (name);
INSERT INTO shop VALUES ('{a}', 'first', '2020-01-02 03:04:05'), ('{b}', 'second', '2020-01-02 03:04:05');
INSERT INTO tag VALUES (1, 10), (2, 20);
INSERT INTO shop_tag VALUES (1, '{a}', 1, 'x'), (2, '{b}', 1, NULL);
"""
SHOP = {
    MYSQL: _SHOP.format(random="(UUID())", stamp="DATETIME ON UPDATE CURRENT_TIMESTAMP", a=A, b=B),
    POSTGRES: _SHOP.format(random="gen_random_uuid()::text", stamp="timestamp", a=A, b=B),
}
PAIR = e.AddIndex("pair", ("shop_id", "tag_id"), unique=True)
CHANGES = {
    "time-ordered key": [TableEdits("shop", (e.TimeOrderKey("id"),))],
    "binary uuid": [TableEdits("shop", (e.BinaryUuid("id"),))],
    "binary and ordered": [TableEdits("shop", (e.TimeOrderKey("id"), e.BinaryUuid("id")))],
    "integer key": [TableEdits("shop", (e.IntegerKey("pk"),))],
    "public id": [TableEdits("shop", (e.AddPublicId("public_id"),))],
    "unique pair": [TableEdits("shop_tag", (PAIR,))],
    "added index": [TableEdits("shop_tag", (e.AddIndex("by_note", ("note",)),))],
    "dropped index": [TableEdits("shop", (e.DropIndex("by_name"),))],
    "dropped constraint": [TableEdits("tag", (e.DropIndex("tag_code"),))],
    "dropped surrogate": [TableEdits("shop_tag", (e.DropSurrogateKey("id", ("shop_id", "tag_id")),))],
    "dropped column": [TableEdits("shop", (e.DropColumn("made"),))],
    "two tables": [
        TableEdits("shop_tag", (PAIR,)),
        TableEdits("shop", (e.TimeOrderKey("id"), e.DropIndex("by_name"))),
    ],
}


@pytest.fixture(params=DIALECTS)
def db(request):
    with scratch(server_url(request.param), request.param) as db:
        run_sql(db, SHOP[db.dialect])
        yield db


def planned(dialect, changes, *, sql=None, target=None, server=None, runner=Runner.SCHEMA_FILE, **options):
    schema = replace(read_sql(sql or SHOP[dialect], dialect), layout=Layout(runner, ()))
    target = target or ANY_VERSION[dialect]
    return plan(apply_changes(schema, changes, target), target=target, server=server, **options)


def run(db, steps):
    try:
        for step in steps:
            db.execute(step.sql)
    finally:
        db.execute("ROLLBACK")


def as_uuid(value):
    return uuid.UUID(bytes=value) if isinstance(value, bytes) else uuid.UUID(str(value))


@pytest.mark.parametrize(
    ("name", "knows_version"),
    [*((name, True) for name in CHANGES), ("binary and ordered", False), ("public id", False)],
)
def test_a_script_makes_the_proposed_tables_and_keeps_the_rows(db, name, knows_version):
    target = db.target if knows_version else ANY_VERSION[db.dialect]
    migration, start = planned(db.dialect, CHANGES[name], target=target), server_shape(db)
    run(db, migration.steps)

    proposed = read_sql(SHOP[db.dialect], db.dialect)
    for change in CHANGES[name]:
        proposed = edit.apply(proposed, change.table, change.edits, target).schema
    assert server_shape(db) == model_shape(proposed)
    script = "".join(f"{step.sql};\n" for step in migration.steps)
    read_again = read_sql(SHOP[db.dialect] + script, db.dialect)
    assert (read_again.unchecked, model_shape(read_again)) == ((), model_shape(proposed))
    joined = db.query("SELECT s.id, name, note FROM shop s JOIN shop_tag ON shop_id = s.id ORDER BY name")
    assert [(str(as_uuid(key)), *rest) for key, *rest in joined] == [(A, "first", "x"), (B, "second", None)]
    if name != "dropped column":
        assert {made.year for (made,) in db.query("SELECT made FROM shop")} == {2020}
    assert (migration.down is None) == (migration.irreversible is not None)
    if migration.down:
        run(db, migration.down)
        assert server_shape(db) == start


@pytest.mark.parametrize("name", ["binary and ordered", "integer key", "dropped surrogate", "two tables"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_script_is_rehearsed_when_a_server_is_given(dialect, name):
    migration = planned(dialect, CHANGES[name], server=server_url(dialect))
    assert migration.rehearsal, migration.notes
    assert migration.rehearsal.rows >= 100
    assert migration.rehearsal.statements >= 10


@pytest.mark.parametrize("name", ["time-ordered key", "binary and ordered"])
@pytest.mark.parametrize("version", ["unknown", "the server's", "old"])
def test_the_new_default_makes_valid_uuid7(db, name, version):
    old = Target(db.target.product, (10, 6) if db.target.product is Product.MARIADB else (14,))
    target = {"unknown": None, "the server's": db.target, "old": old}[version]
    run(db, planned(db.dialect, CHANGES[name], target=target).steps)
    started = time.time()
    db.load("shop", ["name"], [("new",)] * 200)
    made = [as_uuid(key) for (key,) in db.query("SELECT id FROM shop WHERE name = 'new'")]
    assert len(set(made)) == 200
    assert {(key.version, key.variant) for key in made} == {(7, uuid.RFC_4122)}
    assert all(started - 1 < (key.int >> 80) / 1000 < time.time() + 1 for key in made)


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        (
            "unique pair",
            f"shop_tag VALUES (3, '{A}', 1, NULL)",
            "shop_tag has duplicate rows for shop_id and tag_id",
        ),
        ("dropped surrogate", f"shop_tag VALUES (3, '{A}', NULL, NULL)", "shop_tag.tag_id holds NULL"),
        ("binary uuid", "shop (id) VALUES ('legacy-7')", "shop.id holds a value that is not a UUID"),
        ("binary uuid", f"shop (id) VALUES ('{A.replace('-', '')}')", "shop has duplicate rows for id"),
    ],
)
def test_rows_that_do_not_fit_stop_the_script_before_any_change(db, name, rows, cause):
    db.execute(f"INSERT INTO {rows}")
    start = server_shape(db)
    with pytest.raises(RejectedError, match=cause):
        run(db, planned(db.dialect, CHANGES[name]).steps)
    assert server_shape(db) == start


def test_orphans_stop_mysql_before_it_drops_a_foreign_key_that_could_not_come_back():
    with scratch(server_url(MYSQL), MYSQL) as db:
        run_sql(
            db,
            f"{SHOP[MYSQL]} SET foreign_key_checks = 0; DELETE FROM shop LIMIT 1; SET foreign_key_checks = 1",
        )
        with pytest.raises(RejectedError, match="shop_tag has rows that refer to no row of shop"):
            run(db, planned(MYSQL, CHANGES["binary uuid"]).steps)


def test_a_rehearsal_notices_lost_rows(monkeypatch):
    monkeypatch.setattr(PostgresAuthor, "guards", lambda *_: [Step("DELETE FROM shop_tag WHERE id % 2 = 0")])
    with pytest.raises(RefusedError, match="lost or changed rows of shop_tag"):
        planned(POSTGRES, CHANGES["unique pair"], server=server_url(POSTGRES))


def test_a_rehearsal_says_what_it_left_out():
    sql = "CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n < 0), s text DEFAULT own_function())"
    migration = planned(
        POSTGRES, [TableEdits("t", (e.AddIndex("by_n", ("n",)),))], sql=sql, server=server_url(POSTGRES)
    )
    assert migration.notes[-1] == ("The rehearsal left out the default of t.s (it calls own_function()).")


def test_a_script_for_a_newer_server_is_not_passed_off_as_rehearsed():
    with scratch(server_url(POSTGRES), POSTGRES) as db:
        if db.target.version >= (18,):
            pytest.skip("this server has uuidv7()")
    with pytest.raises(ServerError, match="uuidv7"):
        planned(
            POSTGRES,
            CHANGES["time-ordered key"],
            target=Target(Product.POSTGRES, (18,)),
            server=server_url(POSTGRES),
        )


@pytest.mark.parametrize(
    ("runner", "name", "concurrently"),
    [
        (Runner.SCHEMA_FILE, "added index", True),
        (Runner.GOOSE, "added index", True),
        (Runner.GOOSE, "unique pair", False),
        (Runner.FLYWAY, "added index", False),
        (Runner.FLYWAY, "dropped index", False),
        (Runner.NUMBERED, "added index", False),
        (Runner.PRISMA, "added index", True),
        (Runner.PRISMA, "two tables", False),
        (Runner.SQLX, "dropped index", True),
        (Runner.SQLX, "unique pair", False),
        (Runner.DRIZZLE, "dropped index", False),
    ],
)
def test_concurrently_is_used_where_the_runner_allows_it(runner, name, concurrently):
    migration = planned(POSTGRES, CHANGES[name], runner=runner)
    assert any("CONCURRENTLY" in step.sql for step in migration.steps) == concurrently
    assert migration.outside_transaction == concurrently
    assert any("CONCURRENTLY" in step.sql for step in migration.down) == concurrently
    assert concurrently or len(migration.steps) == len(migration.down) == 1


def test_a_partitioned_table_is_not_indexed_concurrently():
    sql = "CREATE TABLE t (n int, m int) PARTITION BY HASH (n)"
    migration = planned(POSTGRES, [TableEdits("t", (e.AddIndex("by_m", ("m",)),))], sql=sql)
    (step,) = migration.steps
    assert "CREATE INDEX IF NOT EXISTS by_m ON t" in step.sql


@pytest.mark.parametrize(
    ("dialect", "more", "cause"),
    [
        (POSTGRES, "CREATE VIEW v AS SELECT shop_id FROM shop_tag", "the view v uses shop_tag.shop_id"),
        (MYSQL, "ALTER TABLE shop FROBNICATE", "shop was read only in part"),
    ],
)
def test_a_conversion_that_would_break_something_is_refused(dialect, more, cause):
    with pytest.raises(RefusedError, match=cause):
        planned(dialect, CHANGES["binary uuid"], sql=SHOP[dialect] + more)


def test_filling_a_new_column_is_refused_where_it_would_fire_a_trigger():
    sql = SHOP[MYSQL] + "CREATE TRIGGER audit AFTER UPDATE ON shop FOR EACH ROW SET @n = 1"
    with pytest.raises(RefusedError, match="the trigger audit would fire"):
        planned(MYSQL, CHANGES["public id"], sql=sql)


def test_what_was_declared_of_a_column_outlives_its_conversion():
    sql = "CREATE TABLE shop (\n  id CHAR(36) PRIMARY KEY -- idlint: key=uuid4\n);\n"
    script = "".join(f"{step.sql};\n" for step in planned(MYSQL, CHANGES["binary uuid"], sql=sql).steps)
    (declared,) = read_sql(sql, MYSQL).table("shop").annotations
    assert read_sql(sql + script, MYSQL).table("shop").annotations == (declared,)


@pytest.mark.parametrize("runner", [Runner.GOOSE, Runner.SQLX, Runner.FLYWAY])
def test_the_way_back_restores_an_index_with_its_null_order(runner):
    sql = "CREATE TABLE t (a int, b int); CREATE INDEX i ON t (a NULLS FIRST, b DESC NULLS LAST)"
    migration = planned(POSTGRES, [TableEdits("t", (e.DropIndex("i"),))], sql=sql, runner=runner)
    with scratch(server_url(POSTGRES), POSTGRES) as db:
        run_sql(db, sql)
        start = server_shape(db)
        run(db, (*migration.steps, *migration.down))
        assert server_shape(db) == start


@pytest.mark.parametrize("word", ["INVISIBLE", "IGNORED"])
def test_the_way_back_restores_a_hidden_index_in_words_that_either_server_takes(word):
    sql = f"CREATE TABLE t (a INT, KEY i (a) {word});"
    migration = planned(MYSQL, [TableEdits("t", (e.DropIndex("i"),))], sql=sql, server=server_url(MYSQL))
    assert migration.rehearsal, migration.notes
    script = "".join(f"{step.sql};\n" for step in (*migration.steps, *migration.down))
    assert read_sql(sql + script, MYSQL).table("t").find_index("i").hidden == word


def test_a_key_that_is_made_anew_keeps_its_role():
    sql = "CREATE TABLE shop (id text PRIMARY KEY); ALTER TABLE shop CLUSTER ON shop_pkey"
    with scratch(server_url(POSTGRES), POSTGRES) as db:
        run_sql(db, sql)
        run(db, planned(POSTGRES, CHANGES["integer key"], sql=sql).steps)
        assert ("cluster on", "shop", "shop_id_key") in server_shape(db)


def test_a_key_that_the_application_fills_needs_no_script():
    sql = "CREATE TABLE shop (id BINARY(16) PRIMARY KEY)"
    assert planned(Dialect.MYSQL, CHANGES["time-ordered key"], sql=sql).steps == ()
