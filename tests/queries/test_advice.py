"""The indexes that queries need, and the proposals that would slow them."""

import re

import pytest

import idlint
from idlint.measure import versions
from idlint.queries import planner

TABLES = """
CREATE TABLE depot (id INTEGER PRIMARY KEY, town TEXT);
CREATE TABLE parcel (
  id INTEGER PRIMARY KEY, depot_id INTEGER, code TEXT, grams INTEGER, status TEXT, paid BOOLEAN, sent_at TEXT
);
"""
SMALL = {"rows": 20_000, "cache_size": 100, "bench": True}


def checked(folder, queries, more="", tables=TABLES, **options):
    folder.write("queries.sql", "".join(f"-- name: Q{n} :many\n{sql};\n" for n, sql in enumerate(queries)))
    return folder.check(tables + more, **options)


def warnings(report):
    return sorted((f.rule, f.table, *f.columns) for f in report.findings if f.severity != "note")


def asked(folder, *arguments, **options):
    report = checked(folder, *arguments, **options)
    assert report.skipped == ()
    return [",".join(columns) for rule, _, *columns in warnings(report) if rule == "missing-index"]


@pytest.mark.parametrize(
    ("queries", "indexes"),
    [
        (["DELETE FROM parcel WHERE sent_at < datetime('now', '-1 day')"], ["sent_at"]),
        (["SELECT * FROM parcel WHERE sent_at > ? AND paid = 0"], ["sent_at"]),
        (["SELECT * FROM parcel WHERE ? > sent_at AND paid = 0"], []),
        (
            ["SELECT * FROM parcel WHERE status = 'status_pending' ORDER BY sent_at LIMIT 5"],
            ["status,sent_at"],
        ),
        (["SELECT max(grams) FROM parcel"], ["grams"]),
        (["SELECT * FROM parcel WHERE (sent_at, id) < (?, ?) ORDER BY sent_at DESC LIMIT 9"], ["sent_at"]),
        (["SELECT * FROM parcel WHERE status = 'pending'"], ["status"]),
        (["SELECT count(*) FROM parcel WHERE status = 'pending'"], []),
        (["SELECT count(*) FROM parcel WHERE sent_at < ?"], []),
        (["SELECT count(*) FROM parcel WHERE code = ?"], ["code"]),
        (["SELECT * FROM parcel WHERE code = ? OR depot_id = ?"], ["code", "depot_id"]),
        (["SELECT * FROM depot d JOIN parcel p ON p.depot_id = d.id WHERE d.id = ?"], ["depot_id"]),
        (["SELECT (SELECT count(*) FROM parcel WHERE depot_id = depot.id) FROM depot"], ["depot_id"]),
        (
            [
                "SELECT * FROM parcel WHERE depot_id = ?",
                "UPDATE parcel SET paid = 1 WHERE grams = ? AND depot_id = ?",
                "SELECT * FROM parcel WHERE depot_id = ? AND paid ORDER BY sent_at DESC, id DESC LIMIT ?",
            ],
            ["depot_id,sent_at"],
        ),
    ],
)
def test_queries_get_the_fewest_indexes_that_serve_them(folder, queries, indexes):
    assert asked(folder, queries) == indexes


def test_flags_full_reads_and_what_no_index_serves_get_no_warning(folder):
    endings = ["", "ORDER BY sent_at", "WHERE paid = ?", "WHERE status = ?", "WHERE code LIKE ?"]
    endings += [
        "WHERE id = ? AND code = ?",
        "WHERE grams > 0",
        "ORDER BY id DESC LIMIT 5",
        "WHERE code IS NULL",
    ]
    endings += ["JOIN depot ON depot.id = depot_id", "WHERE lower(code) = ? ORDER BY sent_at LIMIT 1"]
    assert asked(folder, [f"SELECT * FROM parcel {ending}" for ending in endings]) == []


def test_a_small_table_gets_no_warning(folder):
    assert asked(folder, ["SELECT * FROM parcel WHERE code = ?"], rows=300) == []


@pytest.mark.parametrize("dialect", ["sqlite", "postgres"])
@pytest.mark.parametrize(
    ("index", "condition", "indexes"),
    [
        ("(code) WHERE grams > 0", "code = ? AND grams > 0", []),
        ("(code) WHERE grams > 0", "code = ?", ["code"]),
        ("(lower(code))", "lower(code) = ? AND depot_id = ?", []),
        ("(lower(code))", "code = ?", ["code"]),
    ],
)
def test_partial_and_expression_indexes_count_as_they_do(folder, dialect, index, condition, indexes):
    more = f"CREATE INDEX special ON parcel {index};"
    assert asked(folder, [f"SELECT * FROM parcel WHERE {condition}"], more, dialect=dialect) == indexes


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "SELECT id::text FROM public.parcel WHERE depot_id = ANY($1::int[]) FOR UPDATE"),
        (
            "mysql",
            "SELECT `id` FROM parcel WHERE depot_id = ? AND grams != NOW() - INTERVAL 1 DAY FOR UPDATE",
        ),
    ],
)
def test_a_servers_own_syntax_is_planned(folder, dialect, sql):
    assert asked(folder, [sql], dialect=dialect) == ["depot_id"]


NEWEST = "SELECT * FROM parcel WHERE depot_id = ? ORDER BY {} DESC LIMIT 1"
NARROW = "CREATE INDEX narrow ON parcel (depot_id);"


@pytest.mark.parametrize(("orders", "is_kept"), [(["sent_at"], False), (["sent_at", "id"], True)])
def test_an_index_is_widened_unless_a_query_needs_it_as_it_is(folder, orders, is_kept):
    [advice] = checked(folder, map(NEWEST.format, orders), NARROW).recommendations
    assert "(depot_id, sent_at)" in advice.ddl
    assert ("narrow" in advice.ddl) == is_kept


def test_a_page_that_is_sometimes_of_one_state_needs_no_second_index(folder):
    page = NEWEST.format("sent_at")
    queries = [page, page.replace("ORDER", "AND status = 'pending' ORDER")]
    assert asked(folder, queries, NARROW) == ["depot_id,sent_at"]


def test_a_filter_on_a_view_leaves_little_to_sort_in_the_table_beside_it(folder):
    sql = "SELECT * FROM parcel JOIN towns t ON t.id = depot_id WHERE name > ? ORDER BY sent_at LIMIT 1"
    more = "CREATE VIEW towns AS SELECT id, town AS name FROM depot;"
    assert "sent_at" not in asked(folder, [sql], more)


def test_a_page_that_an_index_serves_needs_no_other_though_it_is_sorted_again(folder):
    page = "SELECT id FROM parcel WHERE depot_id = ? AND grams = 1 ORDER BY sent_at LIMIT ?"
    sql = f"SELECT * FROM parcel WHERE depot_id = ? AND id IN ({page}) ORDER BY sent_at"
    assert asked(folder, [sql], "CREATE INDEX pages ON parcel (depot_id, grams, sent_at);") == []


def test_a_read_is_cited_before_a_delete(folder):
    report = checked(folder, ["DELETE FROM parcel WHERE code = ?", "SELECT * FROM parcel WHERE code = ?"])
    assert [finding.location.line for finding in report.findings] == [4]


@pytest.mark.parametrize(("more", "keys"), [("", [("code",)]), (" AND id <> ?", [])])
def test_a_check_for_a_twin_shows_that_a_key_is_wider_than_one_function_takes_it_for(folder, more, keys):
    code = f"""
def add(db, code):
    if not db.execute("SELECT 1 FROM parcel WHERE code = ?", (code,)).fetchone():
        db.execute("INSERT INTO parcel (code) VALUES (?)", (code,))
def find(db, values):
    return db.execute("SELECT 1 FROM parcel WHERE code = ? AND depot_id = ?{more}", values)
"""
    folder.write("app.py", code)
    assert [f.columns for f in folder.check(TABLES).findings if f.rule == "missing-uniqueness"] == keys


def test_a_unique_key_that_null_escapes_is_proved(folder):
    sql = "CREATE TABLE seat (id INTEGER PRIMARY KEY, hall INT NOT NULL, place TEXT, UNIQUE (hall, place));"
    [note] = folder.check(sql, bench=True).findings
    assert note.proof.result == "accepted: 2 rows with NULL in place"
    # Their ids differ, and the rest is the same.
    assert len({tuple(statement.split(", ")[-2:]) for statement in note.proof.statements}) == 1


def test_an_index_that_serves_a_foreign_key_too_is_asked_for_once(folder):
    tables = TABLES.replace("depot_id INTEGER", "depot_id INTEGER REFERENCES depot")
    queries = [NEWEST.format("sent_at")]
    assert warnings(checked(folder, queries, tables=tables)) == [
        ("missing-index", "parcel", "depot_id", "sent_at")
    ]
    report = checked(folder, queries, tables=tables, ignore="missing-index")
    assert warnings(report) == [("unindexed-foreign-key", "parcel", "depot_id")]


def test_a_purge_is_measured_on_the_oldest_rows(folder):
    [advice] = checked(folder, ["DELETE FROM parcel WHERE sent_at < ?"], **SMALL).recommendations
    found = advice.outcome.measurement
    assert [change.workload for change in found.changes if change.is_gain] == ["queries.sql:2"]
    assert "100 rows within a range that has one bound (assumed)" in found.assumptions


@pytest.mark.parametrize("options", [{}, SMALL], ids=["planned", "measured"])
def test_a_proposal_that_slows_a_query_is_a_trade_off_and_not_recommended(folder, options):
    more = NARROW + "CREATE INDEX wide ON parcel (depot_id, grams);"
    report = checked(folder, [NEWEST.format("id")], more, **options)
    [proposal] = [p for finding in report.findings for p in finding.proposals]
    assert (proposal.kind, proposal.verdict, report.recommendations) == ("drop-index", "trade-off", ())
    assert "queries.sql:2" in proposal.advice


def test_two_drops_that_slow_a_query_only_together_are_not_both_recommended(folder):
    more = NARROW + NARROW.replace("narrow", "copy") + "CREATE INDEX wide ON parcel (depot_id, grams);"
    [advice] = checked(folder, [NEWEST.format("id")], more).recommendations
    assert len(advice.edits) == 1


def test_a_query_that_never_finishes_compiling_is_skipped(folder, monkeypatch):
    monkeypatch.setattr(planner, "PATIENCE", 3.0)
    steps = ", ".join(f"t{n + 1} AS (SELECT (SELECT 1 FROM t{n}), (SELECT 1 FROM t{n}))" for n in range(40))
    endless = f"WITH t0 AS (SELECT 1 FROM parcel), {steps} SELECT * FROM t40"
    report = checked(folder, [endless, "SELECT * FROM parcel WHERE code = ?"])
    assert [item.location.line for item in report.skipped] == [2]
    assert warnings(report) == [("missing-index", "parcel", "code")]


def test_a_wider_index_is_migrated(folder):
    checked(folder, [NEWEST.format("sent_at")], NARROW)
    script = idlint.plan_migration("schema.sql", cwd=folder.root, bench=False).script
    assert re.search(r"DROP INDEX.*narrow", script)
    assert re.search(r"CREATE INDEX.*\(depot_id, sent_at\)", script)


def test_an_order_within_a_parent_is_measured_with_the_rows_that_each_parent_will_have(folder, monkeypatch):
    monkeypatch.setattr(versions, "QUICK_ROWS", 20_000)
    latest = "SELECT * FROM parcel WHERE depot_id = ? ORDER BY grams DESC LIMIT 20"
    by_depot = "CREATE INDEX by_depot ON parcel (depot_id);"
    declared = TABLES.replace("depot_id INTEGER", "depot_id INTEGER REFERENCES depot")
    for tables in (TABLES, declared):
        [finding] = checked(folder, [latest], by_depot, tables, bench=True, cache_size=100).findings
        [proposal] = finding.proposals
        assert (finding.severity, proposal.measurement.rows) == ("warning", 20_000)
        assert any(c.is_gain and c.workload == "queries.sql:2" for c in proposal.measurement.changes)


def test_queries_on_one_line_or_in_files_of_one_name_are_each_measured(folder):
    line = (
        'db.execute("SELECT * FROM parcel WHERE code = ?"), db.execute("DELETE FROM parcel WHERE code = ?")\n'
    )
    folder.write("shop/views.py", line)
    folder.write("admin/views.py", 'db.execute("SELECT grams FROM parcel WHERE code = ?")\n')
    [finding] = folder.check(TABLES, **SMALL).findings
    gains = {change.workload for change in finding.proposals[0].measurement.changes if change.is_gain}
    assert gains == {"admin/views.py:1", "shop/views.py:1", "shop/views.py:1#2"}


def gains(finding):
    [proposal] = finding.proposals
    return [c.current / c.proposed for c in proposal.measurement.changes if c.workload == "queries.sql:2"]


def test_the_indexes_for_the_branches_of_an_or_are_measured_together(folder):
    report = checked(folder, ["SELECT * FROM parcel WHERE code = ? OR depot_id = ?"], **SMALL)
    assert warnings(report) == [("missing-index", "parcel", "code"), ("missing-index", "parcel", "depot_id")]
    for finding in report.findings:
        assert min(gains(finding)) > 5
        assert "since the query needs them all" in finding.proposals[0].measurement.assumptions[0]


def test_an_index_of_a_join_is_measured_beside_those_that_the_other_tables_need(folder):
    more = """
        CREATE TABLE scan (id INTEGER PRIMARY KEY, parcel_id INTEGER, town TEXT);
        CREATE TABLE photo (id INTEGER PRIMARY KEY, scan_id INTEGER, path TEXT);
    """
    chain = (
        "SELECT path FROM parcel JOIN scan ON parcel_id = parcel.id JOIN photo ON scan_id = scan.id"
        " WHERE code = ?"
    )
    report = checked(folder, [chain], more, **SMALL)
    found = {finding.table: finding for finding in report.findings if finding.severity == "warning"}
    assert sorted(found) == ["parcel", "photo", "scan"]
    assert all(min(gains(finding)) > 5 for finding in found.values())
    [proposal] = found["scan"].proposals
    assert "needs an index on parcel (code) and on photo (scan_id) as well" in proposal.advice
    assert "an index on parcel (code) already there" in proposal.measurement.assumptions


def test_a_query_through_a_view_is_unmeasured_for_that_reason(folder):
    view = "CREATE VIEW place AS SELECT * FROM depot;"
    query = "SELECT * FROM parcel LEFT JOIN place ON place.id = depot_id WHERE code = ?"
    [finding] = checked(folder, [query], view, **SMALL).findings
    assert finding.severity == "warning"
    assert "it reads the view place" in finding.proposals[0].outcome.reason
