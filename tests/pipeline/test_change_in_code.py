"""`--staged` and `--baseline` where the schema, or what is asked of it, is in the application's code."""

import pytest

import idlint
from idlint.errors import IdlintError
from tests.repository import Repo

KNEX = "exports.up = (knex) => knex.schema.createTable('account', (t) => t.increments());\n"
MODEL = """from sqlalchemy import Column, ForeignKey, Integer, create_engine
from sqlalchemy.orm import declarative_base

Base = declarative_base()
engine = create_engine("sqlite:///app.db")

class Account(Base):
    __tablename__ = "account"
    id = Column(Integer, primary_key=True, index=True)
"""
SETUP = """import sqlite3

db = sqlite3.connect("app.db")
db.execute("CREATE TABLE account (id INTEGER PRIMARY KEY, name TEXT)")
db.execute("CREATE INDEX account_id ON account (id)")
"""


@pytest.fixture(params=[{"baseline": "HEAD"}, {"staged": True}], ids=["baseline", "staged"])
def change(tmp_path, request):
    def change(before, after):
        Repo.create(tmp_path, before).stage(after)
        return idlint.check(cwd=tmp_path, bench=False, **request.param)

    return change


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (MODEL, MODEL[MODEL.index("class") :].replace("Account", "Visit")),
        (SETUP, SETUP[SETUP.index("db.ex") :]),
    ],
    ids=["model", "strings"],
)
def test_a_table_that_is_added_in_code_brings_only_its_own_findings(change, before, added):
    report = change({"app/db.py": before}, {"app/db.py": before + added.replace("account", "visit")})
    assert ([(f.rule, f.table) for f in report.findings], report.known) == ([("redundant-index", "visit")], 1)


@pytest.mark.parametrize("name", ["server.js", "migrations/README.md"])
def test_a_framework_that_is_not_read_lets_an_unrelated_change_pass(change, name):
    assert change({"migrations/001_start.js": KNEX}, {name: "listen();"}).exit_code == 0


@pytest.mark.parametrize("name", ["migrations/001_start.js", "migrations/002_alter.js"])
def test_it_stops_a_change_to_its_own_tables(change, name):
    text = KNEX + "\n" if "start" in name else KNEX.replace("createTable", "alterTable")
    with pytest.raises(IdlintError, match="Knex"):
        change({"migrations/001_start.js": KNEX}, {name: text})


EVENT = "-- idlint: rows=5M\nCREATE TABLE event (id INTEGER PRIMARY KEY, actor TEXT, at INT, body TEXT);\n"
BY_ACTOR = "SELECT * FROM event WHERE actor = ?"
NEWEST = f"{BY_ACTOR} ORDER BY at DESC LIMIT 10"


def code(*queries):
    return {"app.py": "".join(f'def f{n}(db):\n    db.execute("{q}", (1,))\n' for n, q in enumerate(queries))}


def query_file(*queries):
    return {"queries.sql": "".join(f"{q};\n" for q in queries), "idlint.toml": 'queries = ["queries.sql"]'}


@pytest.mark.parametrize("written", [code, query_file])
def test_a_new_query_that_scans_is_new_and_the_old_one_is_not(change, written):
    after = written("SELECT * FROM event WHERE at = ?", BY_ACTOR)
    report = change({"schema.sql": EVENT, **written(BY_ACTOR)}, after)
    assert ([(f.rule, f.columns) for f in report.findings], report.known) == ([("missing-index", ("at",))], 1)


def test_deleting_a_query_does_not_make_the_narrower_index_new(change):
    report = change({"schema.sql": EVENT, **code(BY_ACTOR, NEWEST)}, code(BY_ACTOR))
    assert (report.findings, report.known) == ((), 1)


def test_a_query_that_needs_a_wider_index_is_new(change):
    report = change({"schema.sql": EVENT, **code(BY_ACTOR)}, code(BY_ACTOR, NEWEST))
    assert [f.columns for f in report.findings] == [("actor", "at")]


def test_only_the_query_that_this_change_breaks_is_reported(change):
    queries = code("SELECT gone FROM event WHERE id = ?", "SELECT body FROM event WHERE id = ?")
    report = change({"schema.sql": EVENT, **queries}, {"schema.sql": EVENT.replace("body", "text")})
    assert [(f.rule, f.columns) for f in report.findings] == [("broken-query", ("body",))]
