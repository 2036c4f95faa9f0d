"""Scripts in the real clients, which go on after errors: each completes, or loses nothing."""

import os
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing, contextmanager, suppress

import pytest

from idlint.engine.servers import RejectedError, scratch
from idlint.migrate.changes import TableEdits
from idlint.migrate.migration import Step, render
from idlint.model import edits as e
from idlint.model.layout import Runner
from idlint.model.profile import Product, Target
from tests.migrate.server.test_scripts import (
    CHANGES,
    MYSQL,
    PAIR,
    POSTGRES,
    SHOP,
    A,
    B,
    as_uuid,
    planned,
    run,
)
from tests.read.server.catalogues import run_sql, server_shape
from tests.servers import server_url

#: MariaDB's UUID type rejects this one.
ODD = "ffffffff-ffff-ffff-7fff-ffffffffffff"
FAMILY = f"""
CREATE TABLE shop (
  id CHAR(36) PRIMARY KEY DEFAULT (UUID()), name VARCHAR(9), owner CHAR(36) COMMENT 'a; b',
  UNIQUE KEY by_owner (owner, name),
  CONSTRAINT owned FOREIGN KEY (owner) REFERENCES shop (id) ON DELETE SET NULL
);
CREATE TABLE sign (
  id CHAR(36) PRIMARY KEY, n INT,
  FOREIGN KEY (id) REFERENCES shop (id) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE bulb (
  n INT PRIMARY KEY, id CHAR(36), KEY by_n (n, id),
  CONSTRAINT lit FOREIGN KEY (id) REFERENCES sign (id) ON DELETE SET NULL ON UPDATE CASCADE
);
INSERT INTO shop VALUES ('{A}', 'a', NULL), ('{ODD}', 'b', '{A}');
INSERT INTO sign VALUES ('{ODD}', 1);
INSERT INTO bulb VALUES (1, '{ODD.upper()}'), (2, NULL);
"""
LINKS = """
CREATE TABLE link (a int NOT NULL, b int NOT NULL, c int);
CREATE INDEX by_a ON link (a);
CREATE INDEX by_c ON link (c);
INSERT INTO link VALUES (1, 1, 1), (1, 2, 1);
"""
UNIQUE = [TableEdits("link", (e.AddIndex("pair", ("a", "b"), unique=True), e.DropIndex("by_a")))]
WIDER = [TableEdits("link", (e.AddIndex("wide", ("c", "b")), e.DropIndex("by_c")))]
FAILURE = Step("DO no_such_function()")


@contextmanager
def database(dialect, sql):
    with scratch(server_url(dialect), dialect) as db:
        run_sql(db, sql)
        yield db


def client(db, script, *options):
    """Feed the script to psql or mariadb, which go on after errors."""
    if db.dialect is POSTGRES:
        names, place = ["psql"], ["-XAtq", "-h", db.address.options["host"], "-p", "5432", "-U", "idlint"]
        place += ["-f", "-"]
    else:
        names, place = ["mariadb", "mysql"], ["--no-defaults", "-fN", "-uroot", "--protocol=socket"]
        place += ["-S", db.address.options["unix_socket"]]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("IDLINT_REQUIRE_SERVERS") else pytest.skip)(f"{names[0]} is missing")
    command = [program, *place, *options, db.name]
    return subprocess.run(command, input=script, capture_output=True, text=True, timeout=120, check=False)


def indexes(db):
    """Each index of `link`, and whether it is valid."""
    query = "SELECT indexrelid::regclass::text, indisvalid FROM pg_index WHERE indrelid = 'link'::regclass"
    return dict(db.query(query))


@pytest.mark.parametrize("options", [(), ("-1",), ("-1", "-vON_ERROR_ROLLBACK=on"), ("-vON_ERROR_STOP=1",)])
@pytest.mark.parametrize("runner", [Runner.SCHEMA_FILE, Runner.PRISMA])
def test_duplicates_leave_the_indexes_as_they_were_and_a_second_run_completes(runner, options):
    script = render(planned(POSTGRES, UNIQUE, sql=LINKS, runner=runner).steps)
    with database(POSTGRES, f"{LINKS} INSERT INTO link VALUES (1, 1, 9)") as db:
        assert "link has duplicate rows" in client(db, script, *options).stderr
        assert indexes(db) == {"by_a": True, "by_c": True}
        db.execute("DELETE FROM link WHERE c = 9")
        assert client(db, script, *options).stderr == ""
        assert indexes(db) == {"pair": True, "by_c": True}


@pytest.mark.parametrize("runner", [Runner.SCHEMA_FILE, Runner.FLYWAY])
def test_a_build_that_fails_keeps_the_old_index_and_does_not_block_a_second_run(runner):
    sql = f"{LINKS} ALTER TABLE link ALTER b TYPE text;"
    script = render(planned(POSTGRES, WIDER, sql=sql, runner=runner).steps)
    too_long = "SELECT 2, string_agg(md5(n::text), ''), 9 FROM generate_series(1, 200) n"
    with database(POSTGRES, f"{sql} INSERT INTO link {too_long}") as db:
        assert "index row size" in client(db, script).stderr
        assert indexes(db)["by_c"]
        db.execute(f"INSERT INTO link {too_long}")
        db.execute("DELETE FROM link WHERE c = 9")
        assert client(db, script).stderr == ""
        assert indexes(db) == {"by_a": True, "wide": True}


def test_under_a_runner_that_wraps_it_an_index_change_is_plain_both_ways():
    options = {"runner": Runner.DBMATE, "is_wrapped": True, "server": server_url(POSTGRES)}
    migration = planned(POSTGRES, WIDER, sql=LINKS, **options)
    assert [step.sql for step in migration.steps] == [
        "SET LOCAL lock_timeout = '5s'",
        "CREATE INDEX wide ON link USING btree (c, b)",
        "DROP INDEX IF EXISTS by_c RESTRICT",
    ]
    assert len(migration.down) == 3
    with database(POSTGRES, LINKS) as db:
        for steps, index in ((migration.steps, "wide"), (migration.down, "by_c")):
            done = client(db, f"SET lock_timeout = '77s'; BEGIN; {render(steps)} COMMIT; SHOW lock_timeout")
            assert (done.stdout, done.stderr, indexes(db)) == ("77s\n", "", {"by_a": True, index: True})


def test_a_script_for_such_a_runner_keeps_the_old_index_in_psql_if_the_rows_reject_the_new():
    script = render(planned(POSTGRES, UNIQUE, sql=LINKS, runner=Runner.DBMATE, is_wrapped=True).steps)
    assert "RAISE" not in script
    with database(POSTGRES, f"{LINKS} INSERT INTO link VALUES (1, 1, 9)") as db:
        assert "could not create unique index" in client(db, script).stderr
        assert indexes(db) == {"by_a": True, "by_c": True}
        db.execute("DELETE FROM link WHERE c = 9")
        assert (client(db, script).stderr, indexes(db)) == ("", {"pair": True, "by_c": True})


@pytest.mark.parametrize("dialect", [MYSQL, POSTGRES])
@pytest.mark.parametrize("name", ["binary uuid", "dropped surrogate", "unique pair"])
def test_a_client_that_splits_at_every_semicolon_and_goes_on_loses_no_row_or_key(dialect, name):
    misfits = f"INSERT INTO shop (id) VALUES ('legacy-7'); INSERT INTO shop_tag VALUES (3, '{A}', 1, NULL)"
    with database(dialect, SHOP[dialect] + misfits) as db:
        start = db.query("SELECT * FROM shop"), db.query("SELECT * FROM shop_tag")
        shape = server_shape(db)
        for piece in render(planned(dialect, CHANGES[name]).steps).split(";")[:-1]:
            with suppress(RejectedError):
                db.execute(piece)
        assert (db.query("SELECT * FROM shop"), db.query("SELECT * FROM shop_tag")) == start
        assert shape <= server_shape(db)


def test_concurrently_in_a_transaction_changes_nothing():
    with database(POSTGRES, LINKS) as db:
        assert (
            "cannot run inside" in client(db, render(planned(POSTGRES, WIDER, sql=LINKS).steps), "-1").stderr
        )
        assert indexes(db) == {"by_a": True, "by_c": True}


@pytest.mark.parametrize(
    ("made", "is_kept"),
    [
        ("UNIQUE INDEX CONCURRENTLY pair ON link (a, b)", True),
        ("INDEX pair ON link (a, b)", False),
        ("UNIQUE INDEX pair ON link (b, a)", False),
        ("UNIQUE INDEX pair ON link (a, b) WHERE c > 0", False),
    ],
)
def test_an_index_that_was_built_by_hand_counts_only_if_it_is_the_planned_one(made, is_kept):
    with database(POSTGRES, f"{LINKS} CREATE {made}") as db:
        done = client(db, render(planned(POSTGRES, UNIQUE, sql=LINKS).steps))
        assert ("by_a" in indexes(db)) == ("not built as planned" in done.stderr) == (not is_kept)


@pytest.mark.parametrize("options", [(), ("-1",)])
def test_lock_timeout_is_left_as_it_was(options):
    script = render(planned(POSTGRES, UNIQUE, sql=LINKS).steps)
    with database(POSTGRES, LINKS) as db:
        done = client(db, f"SET lock_timeout = '77s'; {script} SHOW lock_timeout", *options)
    assert (done.stdout, done.stderr) == ("77s\n", "")


def family_state(db):
    """The values, with each UUID in one spelling, and the indexes. Each foreign key must be in force."""
    state = []
    for table, referring, other in (("shop", "owner", "name"), ("sign", "id", "n"), ("bulb", "id", "n")):
        present = [row[0] for row in db.query(f"SHOW COLUMNS FROM {table}")]
        # Between two statements, a column goes by its twin's name.
        own, key = (name if name in present else f"idlint_{name}" for name in ("id", referring))
        rows = db.query(f"SELECT {own}, {key} FROM {table}")
        orphan = f"'{B}'" if any(isinstance(row[0], str) for row in rows) else f"x'{as_uuid(B).hex}'"
        with pytest.raises(RejectedError, match="foreign key constraint fails"):
            db.execute(f"INSERT INTO {table} ({key}, {other}) VALUES ({orphan}, 3)")
        state.append(Counter(tuple(value and as_uuid(value) for value in row) for row in rows))
        state.append({row[1:4] for row in db.query(f"SHOW INDEX FROM {table}") if "idlint" not in row[2]})
    return state


def test_a_conversion_keeps_every_value_key_and_action_in_a_family_of_tables():
    with database(MYSQL, FAMILY) as db:
        start, keys = family_state(db), {fact for fact in server_shape(db) if fact[0] == "foreign key"}
        for step in planned(MYSQL, CHANGES["binary uuid"], sql=FAMILY).steps:
            db.execute(step.sql)
            assert not step.sql.startswith("ALTER") or family_state(db) == start
        assert keys <= server_shape(db)
        assert "idlint" not in repr(server_shape(db))
        assert db.query("SELECT * FROM sign") == [(as_uuid(ODD).bytes, 1)]


def test_a_conversion_loses_nothing_whichever_statement_fails_and_can_be_finished():
    steps = planned(MYSQL, CHANGES["binary uuid"], sql=FAMILY).steps
    settings = "SET sql_mode = '', foreign_key_checks = 0;"
    for position in (n for n, step in enumerate(steps) if step.sql.startswith("ALTER")):
        with database(MYSQL, FAMILY) as db:
            start = family_state(db)
            script = render((*steps[:position], FAILURE, *steps[position + 1 :]))
            done = client(db, f"{settings} {script} SELECT @@sql_mode, @@foreign_key_checks")
            assert (done.stdout, family_state(db)) == ("\t0\n", start), position
            client(db, render(steps[position:]))
            assert family_state(db) == start, position
            assert "idlint" not in repr(server_shape(db)), position
            assert db.query("SELECT * FROM sign") == [(as_uuid(ODD).bytes, 1)], position


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("binary uuid", "shop (id) VALUES ('legacy-7')"),
        ("binary uuid", "shop (id) VALUES ('abcd')"),
        ("binary uuid", f"shop (id) VALUES ('{A.replace('-', '')}')"),
        ("dropped surrogate", f"shop_tag VALUES (3, '{A}', NULL, NULL)"),
        ("unique pair", f"shop_tag VALUES (3, '{A}', 1, NULL)"),
    ],
)
def test_rows_that_do_not_fit_change_nothing_even_when_the_client_goes_on(name, row):
    with database(MYSQL, f"{SHOP[MYSQL]} INSERT INTO {row}") as db:
        start = server_shape(db)
        lax = "SET sql_mode = '', foreign_key_checks = 0;"
        assert "idlint: shop" in client(db, lax + render(planned(MYSQL, CHANGES[name]).steps)).stderr
        assert server_shape(db) == start


@pytest.mark.parametrize("name", ["binary uuid", "public id", "integer key", "dropped surrogate"])
def test_a_second_run_changes_nothing(name):
    script = render(planned(MYSQL, CHANGES[name]).steps)
    with database(MYSQL, SHOP[MYSQL]) as db:
        assert client(db, script).stderr == ""
        done = server_shape(db), db.query("SELECT * FROM shop"), db.query("SELECT * FROM shop_tag")
        client(db, f"SET sql_mode = ''; {script}")
        assert (server_shape(db), db.query("SELECT * FROM shop"), db.query("SELECT * FROM shop_tag")) == done


def test_writes_between_the_steps_of_a_conversion_are_kept_or_rejected():
    steps = planned(MYSQL, CHANGES["binary uuid"]).steps
    swap = next(n for n, step in enumerate(steps) if "CHANGE" in step.sql)
    new = A.replace("9", "1")
    with database(MYSQL, SHOP[MYSQL]) as db:
        run(db, steps[:swap])
        db.execute(f"INSERT INTO shop (id) VALUES ('{new}')")
        db.execute(f"INSERT INTO shop_tag (id, shop_id) VALUES (3, '{new}')")
        db.execute(f"DELETE FROM shop WHERE id = '{B}'")
        with pytest.raises(RejectedError, match="idlint_check"):
            db.execute(f"UPDATE shop_tag SET shop_id = '{A}'")
        run(db, steps[swap:])
        assert [str(as_uuid(key)) for (key,) in db.query("SELECT shop_id FROM shop_tag ORDER BY id")] == [
            A,
            new,
        ]


def test_an_index_that_the_schema_lacks_stops_a_conversion():
    with database(MYSQL, f"{SHOP[MYSQL]} CREATE UNIQUE INDEX extra ON shop (name, id)") as db:
        start = server_shape(db)
        with pytest.raises(RejectedError, match="does not show"):
            run(db, planned(MYSQL, CHANGES["binary uuid"]).steps)
        assert server_shape(db) == start


def test_a_script_for_a_newer_server_stops_before_any_change():
    with database(MYSQL, SHOP[MYSQL]) as db:
        if db.target.product is Product.MARIADB and db.target.version >= (11, 7):
            pytest.skip("this server has UUID_v7()")
        start = server_shape(db)
        with pytest.raises(RejectedError, match=r"(?i)uuid_v7"):
            run(db, planned(MYSQL, CHANGES["two tables"], target=Target(Product.MARIADB, (11, 8))).steps)
        assert server_shape(db) == start


def every_script(dialect):
    changes = [*CHANGES.values(), [TableEdits("shop_tag", (PAIR, e.AddIndex("by_note", ("note",))))]]
    plans = [planned(dialect, each, runner=r) for each in changes for r in (Runner.STDIN, Runner.NUMBERED)]
    plans += [planned(dialect, each, runner=Runner.SUPABASE, is_wrapped=True) for each in changes]
    return "".join(render(each.steps) + render(each.down or ()) for each in plans)


@pytest.mark.parametrize(("written_for", "fed_to"), [(MYSQL, POSTGRES), (POSTGRES, MYSQL)])
def test_the_other_server_runs_none_of_a_script(written_for, fed_to):
    with database(fed_to, SHOP[fed_to]) as db:
        start = server_shape(db), db.query("SELECT * FROM shop")
        script = every_script(written_for)
        # A script and its way back could hide each other's work.
        for statement in script.split(";\n")[:-1]:
            with pytest.raises(RejectedError):
                db.execute(statement)
        assert "ERROR" in client(db, script).stderr
        assert (server_shape(db), db.query("SELECT * FROM shop")) == start


@pytest.mark.parametrize("dialect", [MYSQL, POSTGRES])
def test_sqlite_runs_none_of_a_script(dialect):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(SHOP[POSTGRES].replace("gen_random_uuid()::text", "''"))
        # As the shell does: it sends what it has at each semicolon that ends a line.
        for statement in every_script(dialect).split(";\n")[:-1]:
            with pytest.raises(sqlite3.OperationalError):
                db.executescript(statement)
