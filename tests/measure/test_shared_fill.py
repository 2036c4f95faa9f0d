"""No short cut changes a count: not a shared fill, nor a cache that is left unwarmed, nor less detail."""

from dataclasses import replace

import pytest

from idlint.measure import Request, measure_all
from idlint.measure.sqlite import SqliteEngine, run
from idlint.measure.sqlite.table import TableInSqlite
from idlint.model.edits import AddIndex, BinaryUuid, DropIndex, TimeOrderKey
from idlint.model.measurement import INDEX_COSTS, KEY_COSTS, SIZE_ALONE, Verdict
from idlint.model.profile import Profile
from tests.measure.schemas import schema_of

SMALL = Profile(rows=6000, cache_kib=100, commit_size=100)
ORDER = (TimeOrderKey("id"),)
BY_A, BY_B, DROP = AddIndex("by_a", ("a",)), AddIndex("by_b", ("b",)), DropIndex("by_c")
TABLES = """
    CREATE TABLE doc (id TEXT PRIMARY KEY, a TEXT, b TEXT, c TEXT); -- idlint: key=uuid4
    CREATE INDEX by_c ON doc (c);
    CREATE TABLE page (id INTEGER PRIMARY KEY, doc_id TEXT NOT NULL REFERENCES doc);
    CREATE INDEX page_doc ON page (doc_id);
    CREATE TABLE wide (
      id TEXT PRIMARY KEY, -- idlint: key=uuid4
      body TEXT -- idlint: bytes=400
    );
    CREATE TABLE link (id INTEGER PRIMARY KEY, wide_id TEXT NOT NULL REFERENCES wide);
    CREATE INDEX link_wide ON link (wide_id);
"""


@pytest.fixture(scope="module")
def schema():
    return schema_of(TABLES)


@pytest.fixture
def fills(monkeypatch):
    """The table of each file that was filled. Runs are made in this process, so that they can be seen."""
    tables, create = [], TableInSqlite.create
    monkeypatch.setattr(
        TableInSqlite, "create", lambda self: tables.append(self.version.table) or create(self)
    )
    monkeypatch.setattr(
        SqliteEngine, "measure", lambda _, asked, _w, folder, _s: run.measure_run(asked, folder)
    )
    return tables


def measure(schema, *changes, table="doc", on=INDEX_COSTS, profile=SMALL, is_detailed=True):
    return measure_all(
        [Request(schema, table, edits, on, profile, is_detailed) for edits in changes], cache=False
    )


def counted(figures):
    costs = {name: replace(cost, times=()) for name, cost in figures.costs.items()}
    return figures.bytes_per_row, costs, figures.growth[-1].rows


def test_versions_that_differ_in_indexes_are_filled_once_and_count_as_if_filled_alone(
    schema, fills, monkeypatch
):
    changes = [(BY_A,), (BY_B, BY_A), (DROP,)]
    shared = measure(schema, *changes)
    assert fills == ["doc"]
    monkeypatch.setattr(run.indexes, "families", lambda versions: [[n] for n in range(len(versions))])
    alone = measure(schema, *changes)
    assert len(fills) == 5
    for one, other in zip(shared, alone, strict=True):
        for side in ("current", "proposed"):
            ours, theirs = getattr(one.measurement, side), getattr(other.measurement, side)
            assert counted(ours) == counted(theirs)
            assert (ours.trees, ours.growth[:-1]) == (theirs.trees, theirs.growth[:-1])
            assert ours.page_map.pages == theirs.page_map.pages == max(ours.page_map.written)


def test_two_indexes_of_one_name_are_each_measured_as_they_are(schema):
    outcomes = measure(schema, (BY_A,), (AddIndex("by_a", ("a", "b")),))
    assert [o.measurement.proposed.trees[-1].columns for o in outcomes] == [("a",), ("a", "b")]


@pytest.mark.parametrize("journal_mode", ["wal", "delete"])
def test_a_table_that_the_cache_holds_counts_the_same_without_warming(
    schema, fills, monkeypatch, journal_mode
):
    profile = replace(SMALL, cache_kib=8000, journal_mode=journal_mode)
    [quick] = measure(schema, (DROP,), profile=profile)
    monkeypatch.setattr(TableInSqlite, "_fits", lambda *_: False)
    [warmed] = measure(schema, (DROP,), profile=profile)
    ours, theirs = quick.measurement.current, warmed.measurement.current
    assert {cost.page_reads_per_row for cost in ours.costs.values()} == {0}
    assert quick.measurement.changes == warmed.measurement.changes
    assert ours.growth[:-1] == theirs.growth[:-1]


def test_less_detail_spares_the_children_of_a_table_that_gains_and_changes_no_count(schema, fills):
    [brief] = measure(schema, ORDER, on=KEY_COSTS, is_detailed=False)
    assert fills == ["doc", "doc"]
    [detailed] = measure(schema, ORDER, on=KEY_COSTS)
    less, more = brief.measurement, detailed.measurement
    assert (brief.verdict, less.changes) == (Verdict.CONFIRMED, more.changes)
    assert (counted(less.current), counted(less.proposed)) == (counted(more.current), counted(more.proposed))
    assert (less.children, less.mixed, less.hurts_from_rows) == ((), None, None)
    assert all((more.children, more.mixed, more.hurts_from_rows))


@pytest.mark.parametrize(
    "settings",
    [{"synchronous": "full"}, {"synchronous": "normal", "journal_mode": "delete"}, {"cache_kib": 8000}],
    ids=str,
)
def test_versions_that_are_not_timed_count_the_same_and_show_no_time(schema, settings):
    profile = replace(SMALL, rows=3000, **settings)
    brief, timed = (
        measure(schema, (BY_A,), (DROP,), profile=profile, is_detailed=each) for each in (False, True)
    )
    for less, more in zip(brief, timed, strict=True):
        for side in ("current", "proposed"):
            ours, theirs = getattr(less.measurement, side), getattr(more.measurement, side)
            assert ours.bytes_per_row == theirs.bytes_per_row
            assert ours.costs == {
                n: replace(theirs.costs[n], times=(), is_disturbed=False) for n in ours.costs
            }


@pytest.mark.parametrize("is_detailed", [False, True])
def test_children_decide_for_a_table_that_gains_too_little_by_itself(schema, is_detailed):
    larger = schema_of(TABLES.replace("CREATE TABLE link", "-- idlint: rows=60000\nCREATE TABLE link"))
    [outcome] = measure(larger, (BinaryUuid("id"),), table="wide", on=SIZE_ALONE, is_detailed=is_detailed)
    assert outcome.verdict is Verdict.CONFIRMED
    assert [change.with_children for change in outcome.measurement.changes] == [True]


def test_the_first_finding_is_explained_even_if_measuring_put_it_first(folder):
    sql = """
        CREATE TABLE slight (id BLOB NOT NULL PRIMARY KEY, at TEXT, a TEXT, b TEXT); -- idlint: key=uuid4
        CREATE INDEX slight_a ON slight (a);
        CREATE INDEX slight_b ON slight (b);
        CREATE TABLE grave (id BLOB NOT NULL PRIMARY KEY, at TEXT, a TEXT); -- idlint: key=uuid4
    """
    options = {"cache": False, "rows": 20_000, "cache_size": 50, "commit_size": 100}
    assert folder.check(sql, bench=False, **options).findings[0].table == "slight"
    first = folder.check(sql, bench=True, detail="first", **options).findings[0]
    assert first.table == "grave"
    assert first.proposals[0].measurement.hurts_from_rows
