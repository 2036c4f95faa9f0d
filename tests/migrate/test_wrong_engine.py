"""A script for SQLite changes nothing in psql or mariadb, which go on after errors."""

import shutil
import subprocess

import pytest

from idlint.engine.servers import scratch
from idlint.migrate.migration import render
from idlint.model import edits as e
from idlint.model.engine import Dialect
from idlint.model.review import Host
from tests.migrate.careless import database, plan, run, tool, up
from tests.servers import DIALECTS, server_url

SCHEMA = """
CREATE TABLE t (id bigint PRIMARY KEY, name varchar(9), spare int,
  up bigint REFERENCES t (id) ON DELETE CASCADE);
CREATE INDEX t_name ON t (name);
CREATE TABLE kid (n integer PRIMARY KEY, t_id bigint REFERENCES t (id) ON DELETE CASCADE);
CREATE TABLE cached (n integer);
"""
ROWS = """
INSERT INTO t VALUES (1, 'a', 1, NULL), (2, 'b', 2, 1);
INSERT INTO kid VALUES (1, 1); INSERT INTO cached VALUES (1);
"""
TRIGGER = """
CREATE TRIGGER t_new AFTER INSERT ON t BEGIN
  DELETE FROM cached WHERE n < 0;
  UPDATE cached SET n = n + new.id;
  UPDATE cached SET n = n + 1;
  INSERT INTO cached VALUES (7);
  DELETE FROM "kid";
END;
"""
EDITS = [
    (e.RowidAlias("id"),),
    (e.AddIndex("added", ("spare",)),),
    (e.DropIndex("t_name"), e.DropColumn("spare"), e.AddIndex("added", ("name",), unique=True)),
]
CATALOGUE = {
    Dialect.POSTGRES: "SELECT attrelid::regclass::text, attname FROM pg_attribute JOIN pg_class c"
    " ON c.oid = attrelid WHERE c.relnamespace = current_schema()::regnamespace ORDER BY 1, 2;",
    Dialect.MYSQL: "SHOW TABLES; SHOW CREATE TABLE t; SHOW CREATE TABLE kid; SHOW TRIGGERS;",
}


def client(db, script):
    if db.dialect is Dialect.POSTGRES:
        name, options = "psql", ["-XAtq", "-h", db.address.options["host"], "-p5432", "-Uidlint", "-f-"]
    else:
        name = "mariadb" if shutil.which("mariadb") else "mysql"
        options = ["--no-defaults", "--force", "-uroot", "--protocol=socket", "-S"]
        options.append(db.address.options["unix_socket"])
    command = [tool(shutil.which(name), f"{name} is not installed"), *options, db.name]
    return subprocess.run(command, input=script, capture_output=True, text=True)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_server_is_left_as_it_was(dialect):
    look = f"{CATALOGUE[dialect]} SELECT * FROM t; SELECT * FROM kid; SELECT * FROM cached;"
    with scratch(server_url(dialect), dialect) as db:
        before = client(db, SCHEMA + ROWS + look)
        assert not before.stderr
        assert "t_name" in before.stdout
        for host in Host:
            for edits in EDITS:
                assert "ERROR" in client(db, render(plan(SCHEMA + TRIGGER, *edits, host=host).steps)).stderr
                assert client(db, look).stdout == before.stdout, (host, edits)
            for edits in (EDITS[2][:1], EDITS[2][::2]):
                client(db, render(plan(SCHEMA, *edits, host=host, is_wrapped=True).steps))
                assert client(db, look).stdout == before.stdout, (host, edits)


def test_a_trigger_that_was_quoted_for_that_does_as_before():
    migrated, original = database(SCHEMA + ROWS + TRIGGER), database(SCHEMA + ROWS + TRIGGER)
    assert run(migrated, up(plan(SCHEMA + TRIGGER, *EDITS[0]))) == []
    probe = "INSERT INTO t (id) VALUES (3); SELECT * FROM cached; SELECT count(*) FROM kid"
    assert migrated.execute(probe).get == original.execute(probe).get == [5, 7, 0]
