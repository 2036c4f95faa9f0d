"""Changes that are judged on an application's own queries, in real runs."""

from functools import cache

import pytest

from idlint.measure import Request, measure_all
from idlint.measure.budget import Budget
from idlint.measure.sqlite import SqliteEngine
from idlint.measure.sqlite import run as sqlite
from idlint.measure.sqlite.table import TableInSqlite
from idlint.measure.versions import table_version
from idlint.model.edits import AddIndex, DropIndex
from idlint.model.engine import Dialect
from idlint.model.measurement import INDEX_COSTS, SIZE_ALONE, Counter, Criteria, Verdict
from idlint.model.profile import Profile
from idlint.model.query import ColumnValue, Query
from tests.measure.schemas import schema_of
from tests.measure.server.measuring import measure
from tests.servers import DIALECTS, server_url

SQL = """
    CREATE TABLE depot (id INTEGER PRIMARY KEY, city VARCHAR(30));
    CREATE INDEX depot_city ON depot (city);
    CREATE TABLE parcel (
      id INTEGER PRIMARY KEY, depot_id INTEGER NOT NULL REFERENCES depot (id),
      label VARCHAR(40) NOT NULL, sender VARCHAR(40) NOT NULL, sent_at TIMESTAMP NOT NULL,
      note TEXT -- idlint: bytes=200
    );
    CREATE INDEX parcel_sender ON parcel (sender);
    CREATE TABLE claim (id INTEGER PRIMARY KEY, parcel_id INTEGER NOT NULL REFERENCES parcel (id));
    CREATE INDEX claim_parcel ON claim (parcel_id);
"""
LABEL, SENT = ColumnValue("parcel", "label"), ColumnValue("PARCEL", "Sent_At")
BY_LABEL = Query("by label", "select * from parcel /* ? */ where label = ? limit ?;", (LABEL, 10))
BY_SENDER = Query("by sender", "SELECT * FROM parcel WHERE sender = ?", (ColumnValue("parcel", "sender"),))
ON_LABEL, ON_TIME = AddIndex("new", ("label",)), AddIndex("new", ("sent_at",))


@cache
def schema():
    return schema_of(SQL)


def judge(edit, *queries, guards=(), also=SIZE_ALONE, **options):
    request = Request(schema(), "parcel", (edit,), also | Criteria((), queries, guards), Profile(rows=3000))
    return measure_all([request], **options)[0]


def on_server(dialect, edit, *queries, guards=(), server=True):
    criteria, url = Criteria((), queries, guards), server_url(dialect) if server else None
    return measure(SQL, dialect, edit, on=criteria, table="parcel", rows=2000, server=url)


def changed(outcome):
    return [(change.workload, change.counter, change.is_gain) for change in outcome.measurement.changes]


def test_an_index_that_serves_a_query_is_confirmed_and_one_that_does_not_is_refuted():
    served = judge(ON_LABEL, BY_LABEL)
    assert (served.verdict, changed(served)) == (Verdict.CONFIRMED, [("by label", Counter.VISITS, True)])
    assert judge(ON_TIME, BY_LABEL).verdict is Verdict.REFUTED


def test_the_price_in_inserts_counts_where_the_criteria_say_so():
    assert judge(ON_LABEL, BY_LABEL, also=INDEX_COSTS).verdict is Verdict.TRADE_OFF


def test_two_values_of_one_column_are_a_short_range():
    span = Query("span", "SELECT note FROM parcel WHERE sent_at >= ? AND sent_at < ?", (SENT, SENT))
    found = judge(ON_TIME, span).measurement
    # More than the few pages of an empty search, and far fewer than a scan.
    assert 8 < found.proposed.costs["span"].page_visits_per_row < found.changes[0].current / 4


def test_a_guard_counts_when_it_loses_and_not_when_it_gains():
    assert ("by sender", Counter.VISITS, False) in changed(
        judge(DropIndex("parcel_sender"), guards=(BY_SENDER,))
    )
    unasked = judge(ON_LABEL, guards=(BY_LABEL,))
    assert (unasked.verdict, changed(unasked)) == (Verdict.REFUTED, [])
    assert "by label" in unasked.measurement.proposed.costs


def test_the_tables_that_a_query_joins_are_filled_and_have_their_indexes():
    sql = """
        SELECT * FROM depot d JOIN parcel p ON p.depot_id = d.id JOIN claim c ON c.parcel_id = p.id
        WHERE d.city = ?
    """
    outcome = judge(AddIndex("new", ("depot_id",)), Query("claims", sql, (ColumnValue("depot", "city"),)))
    assert outcome.verdict is Verdict.CONFIRMED
    assert {"300 rows in depot (assumed)", "3,000 rows in claim (assumed)"} <= set(
        outcome.measurement.assumptions
    )


FAILING = {
    "no such column: weight": Query("misspelt", "SELECT weight FROM parcel"),
    "there is no column parcel.weight": Query("unbound", "SELECT ?", (ColumnValue("parcel", "weight"),)),
    "it has 1 places for 0 parameters": Query("short", "SELECT * FROM parcel WHERE id = ?"),
    "it is not one plain SELECT": Query("writing", "WITH x AS (SELECT 1) DELETE FROM parcel"),
    "another workload has that name": Query("lookup", "SELECT 1"),
    "it does far more work than a scan of its tables": Query(
        "endless", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    ),
}


def test_a_query_that_fails_is_left_out_with_its_reason_and_the_rest_stand():
    outcome = judge(ON_LABEL, *FAILING.values(), BY_LABEL)
    assert changed(outcome) == [("by label", Counter.VISITS, True)]
    for reason, query in FAILING.items():
        assert f"the query {query.name} left out ({reason})" in outcome.measurement.assumptions


def test_advice_is_not_refuted_by_a_query_that_did_not_run():
    outcome = judge(ON_LABEL, FAILING["no such column: weight"])
    assert (outcome.verdict, outcome.measurement) == (Verdict.UNMEASURED, None)
    assert "no such column: weight" in outcome.reason


def test_a_querys_text_and_parameters_are_part_of_the_caches_key():
    judge(ON_LABEL, BY_LABEL)
    assert judge(ON_LABEL, BY_LABEL, budget=Budget(0)).verdict is Verdict.CONFIRMED
    for other in (Query("by label", BY_SENDER.sql, (LABEL,)), Query("by label", BY_LABEL.sql, (LABEL, 1))):
        assert "budget" in judge(ON_LABEL, other, budget=Budget(0)).reason


def test_criteria_add_up_and_a_query_that_is_judged_is_no_guard():
    both = Criteria(guards=(BY_LABEL, BY_SENDER)) | INDEX_COSTS | Criteria(queries=(BY_LABEL,))
    assert both == Criteria(INDEX_COSTS.workloads, (BY_LABEL,), (BY_SENDER,))


UNSENT = {
    "it uses harmless(), which is not sent": "SELECT harmless(label) FROM parcel",
    "it reads other.parcel, which is not one of": "SELECT * FROM other.parcel",
    "it reads pg_class, which is not one of": "WITH pg_class AS (SELECT * FROM pg_class) SELECT 1",
    "it has quoting or symbols that are not sent": r"SELECT * FROM parcel WHERE label = 'a\\b'",
    "it is not one plain SELECT": "SELECT 1; SELECT 2",
    "weight": "SELECT weight FROM parcel",
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_server_runs_the_queries_that_pass_vetting_and_leaves_out_the_rest(dialect):
    sql = "SELECT count(*) FROM parcel p JOIN claim c ON c.parcel_id = p.id WHERE p.id = ? AND label <> '--'"
    joined = Query("joined", sql, (ColumnValue("parcel", "id"),))
    unsent = (Query(f"q{n}", sql) for n, sql in enumerate(UNSENT.values()))
    outcome = on_server(dialect, ON_LABEL, BY_LABEL, guards=(*unsent, joined))
    assert [c for c in changed(outcome) if c[0]] == [("by label", Counter.VISITS, True)]
    assert outcome.measurement.current.costs["joined"].page_visits_per_row > 0
    notes = sorted(note for note in outcome.measurement.assumptions if note.startswith("the query "))
    assert [note for reason, note in zip(UNSENT, notes, strict=True) if reason not in note] == []


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_server_stops_a_query_that_takes_too_long_and_goes_on(dialect, monkeypatch):
    monkeypatch.setattr("idlint.measure.server.table.QUERY_SECONDS", 1)
    cubic = Query("cubic", "SELECT max(a.id + b.id + c.id) FROM parcel a, parcel b, parcel c")
    outcome = on_server(dialect, ON_TIME, BY_LABEL, guards=(cubic,))
    assert outcome.verdict is Verdict.REFUTED
    assert "time" in outcome.measurement.proposed.left_out["cubic"]


def test_fewer_visits_are_a_certain_gain_though_the_table_is_near_the_servers_cache(monkeypatch):
    monkeypatch.setattr("idlint.measure.versions.QUICK_ROWS", 50_000)
    dialect, criteria = Dialect.POSTGRES, INDEX_COSTS | Criteria(queries=(BY_LABEL,))
    quick = {"rows": 1_000_000, "full": False, "server": server_url(dialect)}
    found = measure(SQL, dialect, ON_LABEL, on=criteria, table="parcel", **quick).measurement
    assert (found.rows, found.is_close_call, found.has_certain_gain) == (50_000, True, True)


def test_the_stand_in_runs_no_query_and_says_so():
    asked = on_server(Dialect.MYSQL, ON_LABEL, BY_LABEL, server=False)
    assert (asked.was_tried, "--server" in asked.reason) == (False, True)
    guarded = measure(
        SQL, Dialect.MYSQL, ON_LABEL, on=INDEX_COSTS | Criteria(guards=(BY_LABEL,)), table="parcel"
    )
    assert "the query by label left out (it needs --server)" in guarded.measurement.assumptions


def test_the_parent_of_a_joined_table_is_as_small_as_any_parent():
    related = schema_of("""
        CREATE TABLE job (id INTEGER PRIMARY KEY);
        CREATE TABLE tool (id INTEGER PRIMARY KEY);
        CREATE TABLE use (job_id INTEGER REFERENCES job, tool_id INTEGER REFERENCES tool);
    """)
    plan = table_version(related, "job", 3000, Profile(rows=3000), joined=["tool", "use"]).plan
    assert [plan.count(name) for name in ("job", "use", "tool")] == [3000, 3000, 300]


def test_a_scan_counts_the_same_from_one_round_as_from_all(monkeypatch):
    monkeypatch.setattr(
        SqliteEngine, "measure", lambda _, run, _w, folder, _s: sqlite.measure_run(run, folder)
    )
    rounds, operate = [], TableInSqlite.operate
    monkeypatch.setattr(TableInSqlite, "operate", lambda *given: rounds.append(given[2]) or operate(*given))
    request = Request(schema(), "parcel", (ON_LABEL,), Criteria((), (BY_LABEL,)), Profile(rows=3000), False)
    [repeated] = measure_all([request], cache=False)
    monkeypatch.setattr(sqlite, "QUICK_ROWS", 3000)
    [once] = measure_all([request], cache=False)
    assert len(rounds) == (6 + 6) + (1 + 6)
    [few], [all_six] = (each.measurement.changes for each in (once, repeated))
    assert few.current == pytest.approx(all_six.current, rel=0.02)
