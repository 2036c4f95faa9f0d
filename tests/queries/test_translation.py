"""PostgreSQL's own syntax is planned on the twin, and still fails there when it names what is gone."""

from dataclasses import replace

import pytest

from idlint.engine.process import Worker
from idlint.queries.measured import as_measured
from idlint.queries.planner import Planner
from tests.conftest import Folder

SCHEMA = """
CREATE TABLE depot (id int PRIMARY KEY, town text);
CREATE TABLE parcel (id int PRIMARY KEY, depot_id int, code text, tags text[], sent_at timestamptz);
CREATE VIEW labelled (number, label) AS SELECT id, code::text FROM parcel;
"""
#: Each finds one parcel by its key, and names `code`.
QUERIES = (
    "WITH gone AS (DELETE FROM parcel WHERE id = $1 RETURNING code) SELECT * FROM gone",
    "WITH moved AS (UPDATE parcel SET code = DEFAULT WHERE id = $1 RETURNING id) SELECT id FROM moved",
    "WITH new AS (INSERT INTO parcel (code) VALUES ($1) RETURNING id) SELECT id FROM new",
    "INSERT INTO parcel (id, code) SELECT u.* FROM unnest($1::int[], $2::text[]) u ON CONFLICT DO NOTHING",
    "DELETE FROM parcel p USING unnest($1::int[], $2::text[]) AS u(a, b) WHERE p.id = u.a AND code = u.b",
    "UPDATE parcel SET code = v.code FROM (VALUES (1, 'a')) AS v(id, code) WHERE parcel.id = v.id",
    "SELECT code, sent_at AT TIME ZONE $1, tags[1:cardinality(tags)] FROM parcel WHERE id = ANY($2)",
    "SELECT array_agg(code ORDER BY code) FILTER (WHERE tags && $1) AS values FROM parcel WHERE id = $2",
    "SELECT ARRAY(SELECT code FROM parcel WHERE id = $1 AND code ILIKE $2)",
    "SELECT x.code FROM depot d LEFT JOIN LATERAL (SELECT p.code FROM parcel p WHERE id = d.id) x ON true",
    "SELECT town FROM depot UNION ALL (SELECT DISTINCT ON (code) code FROM parcel WHERE id = $1)",
)
THROUGH_A_VIEW = "SELECT label FROM labelled WHERE number = $1"


@pytest.fixture(scope="module")
def planner(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("twin"))
    folder.write("queries.sql", "".join(f"-- name: Q :many\n{sql};\n" for sql in (*QUERIES, THROUGH_A_VIEW)))
    with Worker() as worker:
        yield Planner(folder.check(SCHEMA, dialect="postgres").schemas[0], worker)


def test_each_query_is_planned_as_a_search(planner):
    assert len(planner.plans) == len(QUERIES) + 1
    for query, plan in planner.plans.items():
        assert not plan.error, query.sql
        assert any(step.startswith(("SEARCH parcel", "SEARCH p ")) for step in plan.steps), query.sql


def test_a_column_that_is_gone_is_still_missed(planner):
    parcel = planner.schema.table("parcel")
    without = replace(parcel, columns=tuple(column for column in parcel.columns if column.name != "code"))
    plans = planner.on(planner.schema.with_table(without), planner.planned[: len(QUERIES)])
    assert ["code" in plan.error for plan in plans] == [True] * len(QUERIES)


def test_a_with_that_writes_is_measured_as_a_read(planner):
    measured = [as_measured(query, planner.schema).sql for query in planner.schema.queries[:3]]
    assert [sql.partition("(")[2].partition(")")[0] for sql in measured] == [
        "SELECT code FROM parcel WHERE id = ?",
        "SELECT id FROM parcel WHERE id = ?",
        "SELECT id FROM parcel WHERE FALSE",
    ]
