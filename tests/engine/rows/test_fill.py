"""Generated rows satisfy whatever a table demands. SQLite is the judge."""

from contextlib import closing
from itertools import pairwise

import pytest

from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.rows.fill import fill
from idlint.engine.rows.series import select
from idlint.engine.sqlite import connect
from idlint.model.generators import GENERATORS, Order
from idlint.sql.names import quote
from tests.measure.schemas import schema_of

SQL = """
CREATE TABLE p (id INTEGER PRIMARY KEY);
CREATE TABLE q (id TEXT PRIMARY KEY);
CREATE TABLE listed (id INTEGER PRIMARY KEY, state TEXT NOT NULL CHECK (state IN ('new', 'paid')));
CREATE TABLE bounded (age INT CHECK (age >= 0), n INT CHECK (n < 1000), CHECK (bounded.age < 200));
CREATE TABLE sized (id BLOB PRIMARY KEY CHECK (length(id) = 12), code TEXT UNIQUE CHECK (length(code) = 5));
CREATE TABLE patterned (email TEXT NOT NULL UNIQUE CHECK (email LIKE '%@%'), k TEXT CHECK (k GLOB 'k_*'));
CREATE TABLE documents (body TEXT NOT NULL CHECK (json_valid(body)), v AS (body ->> '$.v') STORED NOT NULL);
CREATE TABLE spans (starts INT NOT NULL, ends INT NOT NULL, CHECK (ends > starts));
CREATE TABLE either (a INT REFERENCES p, b TEXT REFERENCES q, CHECK ((a IS NULL) <> (b IS NULL)));
CREATE TABLE friends (a INT REFERENCES p, b INT REFERENCES p, PRIMARY KEY (a, b), CHECK (a < b));
CREATE TABLE packed (id INTEGER PRIMARY KEY, p_id INT NOT NULL REFERENCES p, CHECK (id >> 32 = p_id));
CREATE TABLE typed (id ANY PRIMARY KEY, a INT, b REAL, c TEXT, d BLOB) STRICT;
CREATE TABLE tree (id TEXT PRIMARY KEY, parent_id TEXT REFERENCES tree);
CREATE TABLE forest (
  q_id TEXT NOT NULL REFERENCES q, id TEXT NOT NULL, parent_id TEXT, PRIMARY KEY (q_id, id),
  FOREIGN KEY (q_id, parent_id) REFERENCES forest (q_id, id)
);
CREATE TABLE hen (id INTEGER PRIMARY KEY, egg_id INT NOT NULL REFERENCES egg);
CREATE TABLE egg (id INTEGER PRIMARY KEY, hen_id INT NOT NULL UNIQUE REFERENCES hen);
CREATE TABLE covers (a INT REFERENCES p, b TEXT REFERENCES q, cover BOOLEAN NOT NULL, PRIMARY KEY (a, b));
CREATE UNIQUE INDEX one_cover ON covers (a, cover) WHERE cover = 1;
CREATE TABLE folded (name TEXT NOT NULL);
CREATE UNIQUE INDEX folded_name ON folded (lower(name));
CREATE TABLE seeded (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);
INSERT INTO seeded (path) VALUES ('');
CREATE TABLE note (archived INT, email_verified INT, visibility TEXT, stage INT, active_users INT);
CREATE TABLE "odd ""name" ("select" TEXT PRIMARY KEY, "größe" INT);
"""
IMPOSSIBLE = """
CREATE TABLE never (n INT NOT NULL CHECK (n > 1 AND n < 1));
CREATE TABLE single (id INTEGER PRIMARY KEY CHECK (id = 1));
"""
ROWS = 1500


@pytest.fixture(scope="module")
def schema():
    return schema_of(SQL + IMPOSSIBLE)


@pytest.fixture
def db():
    with closing(connect()) as connection:
        connection.execute(SQL + IMPOSSIBLE + "DELETE FROM seeded;")
        yield connection


def filled(db, schema, table):
    fill(db, RowPlan(schema, {table: ROWS}, default=ROWS, seed=1))
    return db.execute(f"SELECT count(*) FROM {quote(table)}").get


TABLES = "listed bounded sized patterned documents spans either friends packed typed tree forest hen covers"


@pytest.mark.parametrize("table", [*TABLES.split(), "folded", "seeded", 'odd "name'])
def test_a_table_gets_all_its_rows_and_every_constraint_holds(schema, db, table):
    assert filled(db, schema, table) == ROWS
    assert db.pragma("integrity_check") == "ok"
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def test_a_column_that_advice_takes_for_a_flag_or_a_category_has_as_few_values(schema, db):
    filled(db, schema, "note")
    names = (column.name for column in schema.table("note").columns)
    *few, many = (db.execute(f"SELECT count(DISTINCT {name}) FROM note").get for name in names)
    assert few == [2, 2, 5, 5]
    assert many > 100


def test_a_table_with_room_for_one_row_gets_one(schema, db):
    assert filled(db, schema, "single") == 1


def test_a_check_that_nothing_passes_is_named(schema, db):
    with pytest.raises(UnfillableError, match=r"CHECK \(n > 1 AND n < 1\)"):
        filled(db, schema, "never")


def values(schema, table, column, rows, seed=1):
    plan = RowPlan(schema, {table: rows}, default=rows, seed=seed)
    with closing(connect()) as db:
        return db.execute(select([plan.expression(table, column)]), (0, rows)).get


def test_the_seed_alone_decides_the_rows(schema):
    first, again, other = (values(schema, "q", "id", 50, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_every_generator_makes_unique_ids_in_its_own_order():
    made = {name: g for name, g in GENERATORS.items() if g.order in (Order.RANDOM, Order.ORDERED)}
    tables = {f"{name}_{form}": (g, form) for name, g in made.items() for form in ("TEXT", "BLOB")}
    schema = schema_of(
        "".join(
            f'CREATE TABLE "{name}" (id {form} PRIMARY KEY); -- idlint: key={generator.name}\n'
            for name, (generator, form) in tables.items()
        )
    )
    for name, (generator, _) in tables.items():
        ids = values(schema, name, "id", 2000)
        rising = sum(a < b for a, b in pairwise(ids)) / 1999
        assert len(set(ids)) == 2000, name
        assert rising == (1 if generator.order is Order.ORDERED else pytest.approx(0.5, abs=0.05)), name
