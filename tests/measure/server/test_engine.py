"""Proposals on real servers, each with a 10 MiB cache."""

import pytest

import idlint
from idlint.engine.servers import ServerError, scratch
from idlint.measure.budget import Budget
from idlint.measure.server.innodb import InnodbMeter
from idlint.model.edits import AddIndex, BinaryUuid, DropIndex, TimeOrderKey
from idlint.model.engine import Dialect
from idlint.model.measurement import INDEX_COSTS, SIZE_ALONE, Counter, Criteria, Method, Verdict, Workload
from tests.measure.server.measuring import bulk, keyed, measure
from tests.servers import DIALECTS, server_url, user_url

MYSQL, POSTGRES = Dialect.MYSQL, Dialect.POSTGRES
ORDERED = TimeOrderKey("id")


def on_server(sql, dialect, *edits, **options):
    return measure(sql, dialect, *edits, server=server_url(dialect), **options)


def test_a_random_key_costs_innodb_page_writes_and_space():
    outcome = on_server(keyed("BINARY(16)", 800), MYSQL, ORDERED, rows=15_000, cache_kib=1)
    found = outcome.measurement
    assert (outcome.verdict, found.method, found.rows) == (Verdict.CONFIRMED, Method.FULL, 15_000)
    assert found.engine.split()[0] in ("mariadb", "mysql")
    assert (found.profile.cache_kib, found.profile.page_size) == (10 * 1024, 16384)
    random = bulk(found.current).page_writes_per_row
    assert random > 3 * max(bulk(found.proposed).page_writes_per_row, bulk(found.mixed).page_writes_per_row)
    assert 1.25 < found.current.bytes_per_row / found.proposed.bytes_per_row < 1.8
    assert [(tree.name, tree.columns, tree.holds_rows) for tree in found.current.trees] == [
        ("t", ("id",), True)
    ]
    assert [point.rows for point in found.current.growth][-2:] == [3000, 15_000]


def test_postgresql_tells_each_index_from_the_heap_and_counts_its_wal():
    found = on_server(
        keyed("text", 10) + "CREATE INDEX copy ON t (id);",
        POSTGRES,
        DropIndex("copy"),
        on=INDEX_COSTS,
        rows=1000,
    ).measurement
    heap, random, copy = found.current.trees
    assert (heap.holds_rows, random.columns, copy.name) == (True, ("id",), "copy")
    assert [tree.bytes for tree in found.proposed.trees] == [heap.bytes, random.bytes]
    assert bulk(found.current).wal_bytes_per_row > bulk(found.proposed).wal_bytes_per_row + 36


def test_postgresql_counts_the_scan_that_a_parents_delete_sets_off():
    sql = """
        CREATE SCHEMA "a{b}";
        CREATE TABLE "a{b}".parent (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "who?" text);
        CREATE TABLE t (id serial PRIMARY KEY, parent_id bigint REFERENCES "a{b}".parent, note text);
    """
    deletes = INDEX_COSTS | Criteria((Workload.PARENT_DELETE,))
    outcome = on_server(sql, POSTGRES, AddIndex("by_parent", ("parent_id",)), on=deletes, rows=5000)
    [gain] = [change for change in outcome.measurement.changes if change.is_gain]
    assert (gain.workload, gain.counter) == (Workload.PARENT_DELETE, Counter.VISITS)
    assert gain.current > 3 * gain.proposed


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_text_uuid_is_measured_with_its_children(dialect):
    sql = keyed("CHAR(36)", 10).replace("uuid4", "uuid7")
    sql += "CREATE TABLE c (t_id CHAR(36), FOREIGN KEY (t_id) REFERENCES t (id));"
    outcome = on_server(sql, dialect, BinaryUuid("id"), on=SIZE_ALONE, rows=3000)
    [child] = outcome.measurement.children
    assert outcome.verdict is Verdict.CONFIRMED
    assert child.proposed.bytes_per_row < child.current.bytes_per_row


@pytest.mark.parametrize(
    ("dialect", "columns"),
    [
        (
            MYSQL,
            "a TINYINT, b DECIMAL(4,2), c DATE, d TIMESTAMP NULL, e ENUM('x','it''s'), f JSON, g BIT(1),"
            " h BLOB, i DOUBLE, `j%s{` CHAR(2), k INT AS (a + 1) STORED, l BOOLEAN DEFAULT (mine()),"
            " token_id CHAR(16) UNIQUE",
        ),
        (
            POSTGRES,
            "a smallint, b numeric(4,2), c date, d timestamptz, e inet, f jsonb, g text[], h bytea, i mood,"
            ' "j%s{" char(2), k int GENERATED ALWAYS AS (a + 1) STORED, l boolean DEFAULT mine(),'
            " token_id char(16) UNIQUE, path text[] UNIQUE",
        ),
    ],
)
def test_any_column_is_filled_and_no_function_of_the_input_is_sent(dialect, columns):
    sql = f"CREATE TABLE t (n INT, {columns}, CHECK (mine(n)));"
    outcome = on_server(sql, dialect, AddIndex("once", ("n",), unique=True), on=INDEX_COSTS, rows=300)
    assert outcome.reason is None
    assert outcome.measurement.proposed.bytes_per_row > outcome.measurement.current.bytes_per_row


@pytest.mark.parametrize(("dialect", "form"), [(MYSQL, "BINARY(16)"), (POSTGRES, "uuid")])
def test_a_run_inside_the_cache_refutes_nothing_and_says_why(dialect, form):
    outcome = on_server(keyed(form), dialect, ORDERED, rows=50)
    assert outcome.verdict is Verdict.UNMEASURED
    assert "10 MB cache that holds all 50 rows, too large to show" in outcome.reason


def test_an_index_that_cannot_be_built_is_not_refuted():
    sql = "CREATE TABLE t (a text); CREATE INDEX odd ON t (mine(a));"
    assert (
        "the index odd cannot be built"
        in on_server(sql, POSTGRES, DropIndex("odd"), on=INDEX_COSTS, rows=50).reason
    )


def test_other_sessions_work_is_not_passed_off_as_the_tables(monkeypatch):
    send = InnodbMeter.send
    with scratch(server_url(MYSQL), MYSQL) as other:

        def send_in_company(meter, transactions):
            other.execute("SELECT 1")
            send(meter, transactions)

        monkeypatch.setattr(InnodbMeter, "send", send_in_company)
        outcome = on_server(keyed("CHAR(36)"), MYSQL, BinaryUuid("id"), on=SIZE_ALONE, rows=300)
    assert "other sessions were using the server" in outcome.reason


def test_postgresql_needs_only_the_right_to_create_a_database():
    url = user_url(POSTGRES, "hunter2", may_create=True)
    assert (
        measure(keyed("text"), POSTGRES, BinaryUuid("id"), on=SIZE_ALONE, server=url).verdict
        is Verdict.CONFIRMED
    )


def test_innodb_names_the_one_further_privilege_that_it_needs():
    url = user_url(MYSQL, "hunter2", may_create=True)
    with pytest.raises(ServerError, match=r"needs SELECT on mysql\.innodb_index_stats"):
        measure(keyed("CHAR(36)"), MYSQL, BinaryUuid("id"), on=SIZE_ALONE, server=url)
    with scratch(server_url(MYSQL), MYSQL) as db:
        db.execute(f"GRANT SELECT ON mysql.innodb_index_stats TO {url.split('/')[2].split(':')[0]}@localhost")
    assert measure(keyed("CHAR(36)"), MYSQL, BinaryUuid("id"), on=SIZE_ALONE, server=url).measurement


def test_a_run_on_a_server_is_bounded_by_default_and_says_how_to_lift_that(folder, monkeypatch):
    monkeypatch.setattr("idlint.pipeline.benchmark.SERVER_SECONDS", 0.5)
    sql = keyed("binary(16)") + keyed("char(36)").replace("TABLE t", "TABLE u")
    report = folder.check(sql, dialect="mysql", bench=True, cache=False, server=server_url("mysql"))
    assert {p.outcome.reason for f in report.findings if f.table == "t" for p in f.proposals} == {
        "a run on a server stops after 0.5 s; --budget SECONDS gives it longer"
    }


def test_a_spent_budget_leaves_the_proposal_unmeasured():
    assert "budget" in on_server(keyed("uuid"), POSTGRES, ORDERED, budget=Budget(0)).reason


@pytest.mark.parametrize("dialect", DIALECTS)
def test_compare_runs_every_workload_on_the_server(dialect):
    strategies = ["integer", "uuid7+uuid4-mapping"]
    found = idlint.compare(strategies=strategies, rows=500, server=server_url(dialect))
    assert found.profile.cache_kib == 10 * 1024
    assert any("too large to show" in note for note in found.assumptions)
    for entry in found.entries:
        assert set(entry.figures.costs) == set(Workload) - {Workload.PARENT_DELETE}, entry.reason


def test_the_reports_name_the_server_and_its_cache(folder):
    folder.write("schema.sql", keyed("text", 10))
    arguments = ("schema.sql", "--dialect", "postgres", "--rows", 2000, "--verbose", "--select", "text-uuid")
    arguments += ("--server", user_url(POSTGRES, "hunter2", may_create=True))
    [finding] = folder.json(*arguments)["findings"]
    measured = finding["proposals"][0]["measurement"]
    assert measured["engine"].startswith("postgres ")
    assert measured["current"]["bulk_insert"]["wal_bytes_per_row"] > 0
    result = folder.run("check", *arguments)
    assert f"PostgreSQL {measured['engine'].split()[1]}, 10 MB cache" in " ".join(result.stdout.split())
    assert "hunter2" not in result.stdout + result.stderr


def test_a_small_innodb_index_is_no_smaller_than_its_values():
    found = on_server(
        keyed("CHAR(36)", 10) + "CREATE INDEX copy ON t (id);",
        MYSQL,
        DropIndex("copy"),
        on=INDEX_COSTS,
        rows=3000,
    ).measurement
    assert [36 * 3000 < tree.bytes < 200 * 3000 for tree in found.current.trees] == [True, True]
