"""What real runs say of advice. A small cache lets a small table outgrow it."""

from dataclasses import replace

import pytest

from idlint.measure import Request, measure_all, plan, versions
from idlint.measure.budget import Budget
from idlint.measure.verdict import counts
from idlint.measure.workers import OutOfTimeError, WorkerPool
from idlint.model.edits import AddIndex, BinaryUuid, TimeOrderKey, UseRowid
from idlint.model.measurement import (
    INDEX_COSTS,
    KEY_COSTS,
    SIZE_ALONE,
    Change,
    Counter,
    Criteria,
    Method,
    Verdict,
    Workload,
)
from idlint.model.profile import Profile
from tests.measure.schemas import schema_of

SMALL = Profile(rows=10_000, cache_kib=100, commit_size=200)
ORDER, ROWID = (TimeOrderKey("id"),), (UseRowid(),)


@pytest.fixture(scope="module")
def schema():
    return schema_of("""
        CREATE TABLE event (id BLOB PRIMARY KEY, data BLOB) WITHOUT ROWID; -- idlint: key=uuid4
        -- idlint: rows=500
        CREATE TABLE few (id BLOB PRIMARY KEY, data BLOB) WITHOUT ROWID; -- idlint: key=uuid4
        CREATE TABLE wide (
          id BLOB PRIMARY KEY, -- idlint: key=uuid7
          data BLOB -- idlint: bytes=1100
        ) WITHOUT ROWID;
        CREATE TABLE doc (id TEXT PRIMARY KEY); -- idlint: key=uuid4
        CREATE TABLE page (id INTEGER PRIMARY KEY, doc_id TEXT NOT NULL REFERENCES doc);
        CREATE TABLE never (id BLOB PRIMARY KEY, n INT NOT NULL CHECK (n <> n)); -- idlint: key=uuid4
    """)


def measure(schema, table, edits, profile=SMALL, criteria=KEY_COSTS):
    return measure_all([Request(schema, table, edits, criteria, profile)], cache=False)[0]


@pytest.fixture(scope="module")
def ordered(schema):
    return measure(schema, "event", ORDER)


def writes(figures):
    return figures.costs[Workload.BULK_INSERT].page_writes_per_row


def test_a_time_ordered_key_is_confirmed_also_among_the_old_ids(ordered):
    found = ordered.measurement
    assert ordered.verdict is Verdict.CONFIRMED
    assert writes(found.current) > 10 * max(writes(found.proposed), writes(found.mixed))


def test_the_growth_curve_ends_at_the_measured_size_and_shows_where_the_cost_starts(ordered):
    found = ordered.measurement
    curve = {point.rows: point.bulk_insert.page_writes_per_row for point in found.current.growth}
    assert list(curve) == [1000, 3000, 10_000]
    assert curve[1000] < curve[3000] < curve[10_000] == writes(found.current)
    assert found.hurts_from_rows == 3000


def test_counters_repeat_exactly(schema, ordered):
    again = measure(schema, "event", ORDER).measurement
    assert again.changes == ordered.measurement.changes
    assert again.current.page_map == ordered.measurement.current.page_map


def test_a_random_index_takes_most_writes_of_a_rowid_table_and_lookups_pay(schema):
    outcome = measure(schema, "event", ROWID)
    table, index = outcome.measurement.proposed.trees
    assert outcome.verdict is Verdict.TRADE_OFF
    assert (table.holds_rows, index.columns) == (True, ("id",))
    assert index.write_share > 3 * table.write_share


def test_advice_for_a_tiny_table_is_refuted_at_its_own_size(schema):
    outcome = measure(schema, "few", ORDER, Profile())
    assert (outcome.verdict, outcome.measurement.rows) == (Verdict.REFUTED, 500)


def test_overflow_pages_are_counted_and_cured(schema):
    found = measure(schema, "wide", ROWID, replace(SMALL, rows=1000)).measurement
    assert [found.current.trees[0].overflow_pages, found.proposed.trees[0].overflow_pages] == [1000, 0]


def test_a_verdict_on_size_needs_few_rows_and_takes_in_the_children(schema):
    outcome = measure(schema, "doc", (BinaryUuid("id"),), Profile(), SIZE_ALONE)
    assert (outcome.verdict, outcome.measurement.rows) == (Verdict.CONFIRMED, plan.FEW_ROWS)
    [child] = outcome.measurement.children
    assert child.current.bytes_per_row > 1.5 * child.proposed.bytes_per_row


def test_an_index_on_a_foreign_key_is_judged_on_deleting_a_parent(schema):
    criteria = INDEX_COSTS | Criteria((Workload.PARENT_DELETE,))
    found = measure(schema, "page", (AddIndex("page_doc", ("doc_id",)),), criteria=criteria).measurement
    assert [change.workload for change in found.changes if change.is_gain] == [Workload.PARENT_DELETE]
    assert "1,000 rows in doc (assumed)" in found.assumptions


def test_a_table_that_cannot_be_filled_gets_a_reason_and_no_figure(schema):
    outcome = measure(schema, "never", ORDER)
    assert (outcome.verdict, outcome.measurement) == (Verdict.UNMEASURED, None)
    assert "CHECK (n <> n)" in outcome.reason


def test_a_quick_run_stops_when_it_can_tell_and_a_full_one_does_not(schema, monkeypatch):
    monkeypatch.setattr(versions, "QUICK_ROWS", 6000)
    quick, full = (measure(schema, "event", ORDER, replace(SMALL, full=f)).measurement for f in (False, True))
    assert [(m.method, m.rows) for m in (quick, full)] == [(Method.QUICK, 6000), (Method.FULL, 10_000)]


def test_a_run_that_fits_in_the_cache_goes_on_before_it_refutes(schema, monkeypatch):
    monkeypatch.setattr(versions, "QUICK_ROWS", 1000)
    outcome = measure(schema, "event", ORDER, replace(SMALL, commit_size=1000, cache_kib=300))
    assert outcome.verdict is Verdict.CONFIRMED
    assert outcome.measurement.rows > 1000


def test_a_close_call_is_flagged_and_a_full_run_settles_it(schema, monkeypatch):
    monkeypatch.setattr(versions, "QUICK_ROWS", 5000)
    monkeypatch.setattr(plan, "is_certain", lambda *_: False)
    found = (measure(schema, "event", ORDER, replace(SMALL, full=f)).measurement for f in (False, True))
    assert [(m.rows, m.is_close_call) for m in found] == [(5000, True), (10_000, False)]


def test_a_key_that_shows_no_gain_yet_is_followed_until_that_is_certain():
    # Its time field wraps, which costs little until the table has outgrown a few laps.
    schema = schema_of("CREATE TABLE t (id BLOB PRIMARY KEY, data BLOB) WITHOUT ROWID; -- idlint: key=uuid1")
    request = Request(schema, "t", ORDER, KEY_COSTS, Profile(rows=300_000), is_detailed=False)
    [outcome] = measure_all([request], cache=False)
    assert (outcome.verdict, outcome.measurement.rows) == (Verdict.CONFIRMED, 300_000)


def test_a_close_call_on_a_rebuild_is_followed_to_the_expected_size(schema, monkeypatch):
    monkeypatch.setattr(versions, "QUICK_ROWS", 5000)
    monkeypatch.setattr(plan, "is_certain", lambda *_: False)
    found = measure(schema, "event", ROWID).measurement
    assert (found.rows, found.is_close_call) == (10_000, False)


def test_a_close_call_stands_if_the_budget_ends_before_it_is_settled(schema, monkeypatch):
    monkeypatch.setattr(versions, "QUICK_ROWS", 5000)
    monkeypatch.setattr(plan, "is_certain", lambda *_: False)
    monkeypatch.setattr(plan, "is_worth_settling", lambda *_: True)
    run = WorkerPool.measure

    def only_the_first_size(pool, asked, on_step):
        if asked.versions[0].rows > 5000:
            raise OutOfTimeError
        return run(pool, asked, on_step)

    monkeypatch.setattr(WorkerPool, "measure", only_the_first_size)
    [outcome] = measure_all(
        [Request(schema, "event", ORDER, KEY_COSTS, SMALL)], cache=False, budget=Budget(60)
    )
    assert (outcome.verdict, outcome.measurement.rows) == (Verdict.CONFIRMED, 5000)
    assert outcome.measurement.is_close_call


def test_unrelated_tables_change_no_verdict_and_no_count(folder, monkeypatch):
    monkeypatch.setattr(versions, "QUICK_ROWS", 3000)
    # Close calls are where a run could choose how far to go.
    monkeypatch.setattr(plan, "is_certain", lambda *_: False)
    own = """
        CREATE TABLE doc (id BLOB NOT NULL PRIMARY KEY, n INT) WITHOUT ROWID; -- idlint: key=uuid4
        CREATE TABLE page (id INTEGER PRIMARY KEY, doc_id BLOB REFERENCES doc, a INT, b INT);
        CREATE INDEX page_a ON page (a);
        CREATE INDEX page_ab ON page (a, b);
    """
    others = "".join(
        f"CREATE TABLE t{n} (id BLOB NOT NULL PRIMARY KEY, n {kind}) WITHOUT ROWID; -- idlint: key=uuid4\n"
        for n, kind in enumerate(["INT", "TEXT"] * 4)
    )

    def advice(sql):
        report = folder.check(sql, bench=True, cache=False, rows=20_000, cache_size=50, commit_size=100)
        measured = (*(p for f in report.findings for p in f.proposals), *report.recommendations)
        return {
            (each.table, each.edits): (each.outcome.verdict, m and (m.rows, m.is_close_call, m.changes))
            for each in measured
            if each.table in ("doc", "page")
            for m in [each.outcome.measurement]
        }

    alone = advice(own)
    assert any(figures[1] for _, figures in alone.values() if figures), "none is a close call"
    assert advice(others + own) == alone


@pytest.mark.parametrize(
    ("counter", "before", "after", "expected"),
    [
        (Counter.WRITES, 1.25, 1.0, True),
        (Counter.WRITES, 1.2, 1.0, False),
        (Counter.READS, 0.09, 0.0, False),
        (Counter.READS, 0.0, 0.1, True),
        (None, 100, 80, True),
        (None, 0, 0, False),
    ],
)
def test_a_change_counts_from_a_quarter_and_a_tenth_of_a_page(counter, before, after, expected):
    assert counts(Change(counter and Workload.BULK_INSERT, counter, before, after)) is expected


def test_a_table_that_is_too_dear_to_take_out_of_the_cache_is_not_refuted(schema, monkeypatch):
    monkeypatch.setattr(versions, "QUICK_ROWS", 1000)
    monkeypatch.setattr(plan, "is_worth_settling", lambda *_: False)
    outcome = measure(schema, "event", ORDER, replace(SMALL, commit_size=1000, cache_kib=300))
    assert (outcome.verdict, outcome.measurement) == (Verdict.UNMEASURED, None)
    assert "--full" in outcome.reason
