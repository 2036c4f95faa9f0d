import pytest

from idlint.model.edits import AddIndex, BinaryUuid, DropIndex, TimeOrderKey
from idlint.model.engine import Dialect
from idlint.model.measurement import INDEX_COSTS, KEY_COSTS, SIZE_ALONE, Method, Verdict, Workload
from tests.measure.server.measuring import bulk, keyed, measure

MYSQL = Dialect.MYSQL
ORDERED = TimeOrderKey("id")


def test_the_stand_in_reports_pages_and_neither_size_nor_time():
    outcome = measure(
        keyed("BINARY(16)", 200), MYSQL, ORDERED, rows=20_000, cache_kib=1024, cache_declared=True
    )
    found = outcome.measurement
    assert (outcome.verdict, found.method) == (Verdict.CONFIRMED, Method.STAND_IN)
    assert (found.profile.cache_kib, found.profile.page_size) == (1024, 16384)
    assert bulk(found.current).page_writes_per_row > 10 * bulk(found.proposed).page_writes_per_row
    for figures in (found.current, found.proposed):
        assert (figures.bytes_per_row, figures.trees, figures.page_map) == (None, (), None)
        assert set(figures.costs) == {Workload.BULK_INSERT, Workload.LOOKUP}
        assert not any(cost.times for cost in figures.costs.values())


def test_it_takes_mysqls_own_kinds_of_column_and_index():
    sql = """
        CREATE TABLE owner (id INT PRIMARY KEY, code CHAR(8), UNIQUE KEY name (code));
        CREATE TABLE t (
          owner_id INT NOT NULL, state ENUM('a', 'it''s'), title VARCHAR(200) COLLATE utf8mb4_bin,
          doc JSON, twice INT AS (owner_id * 2), CHECK (title REGEXP '^x'),
          KEY name (title(5) DESC), FULLTEXT KEY words (title), FOREIGN KEY (owner_id) REFERENCES owner (id)
        );
    """
    found = measure(
        sql, MYSQL, AddIndex("once", ("owner_id", "title"), unique=True), on=INDEX_COSTS
    ).measurement
    assert found.profile.cache_kib == 10 * 1024
    assert {"the generated column t.twice left out", "the index words left out"} <= set(found.assumptions)


@pytest.mark.parametrize(
    ("sql", "edit", "reason"),
    [
        (keyed("CHAR(36)"), BinaryUuid("id"), "only a real InnoDB can show its size"),
        (keyed("BINARY(16)"), ORDERED, "shows no gain in pages, and cannot show size"),
        (keyed("BINARY(16)", 5000), ORDERED, "too wide for the SQLite stand-in"),
        (
            keyed("BINARY(16)", more=", FULLTEXT KEY words (data)"),
            DropIndex("words"),
            "words cannot be built",
        ),
    ],
)
def test_what_it_cannot_show_is_unmeasured_and_never_refuted(sql, edit, reason):
    outcome = measure(sql, MYSQL, edit, on=SIZE_ALONE if isinstance(edit, BinaryUuid) else KEY_COSTS)
    assert (outcome.verdict, outcome.measurement) == (Verdict.UNMEASURED, None)
    assert reason in outcome.reason
    assert "--server" in outcome.reason


def test_it_does_not_stand_in_for_myisam():
    outcome = measure("CREATE TABLE t (a INT, KEY a (a), KEY b (a)) ENGINE=MyISAM;", MYSQL, DropIndex("b"))
    assert "not an InnoDB table" in outcome.reason


def test_postgresql_is_unmeasured_and_says_how_to_measure_it():
    outcome = measure(keyed("uuid"), Dialect.POSTGRES, ORDERED)
    assert (outcome.verdict, outcome.measurement) == (Verdict.UNMEASURED, None)
    assert "--server local" in outcome.reason
