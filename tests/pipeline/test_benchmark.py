"""A run measures what its report shows."""

import pytest

from idlint.measure import versions
from idlint.model.finding import Severity
from idlint.model.measurement import Verdict

SMALL = {"bench": True, "cache": False, "rows": 6000, "cache_size": 50, "commit_size": 100}
TABLES = ("first_event", "second_event", "third_event")
CODE = """
import uuid

def new_id():
    return uuid.uuid4().bytes
""" + "".join(
    f"""
def add_{table}(db, rows):
    for row in rows:
        db.execute("INSERT INTO {table} (id, n) VALUES (?, ?)", (new_id(), row))
"""
    for table in TABLES
)


def check(folder, more="", **options):
    folder.write("app.py", CODE)
    sql = "".join(f"CREATE TABLE {table} (id BLOB NOT NULL PRIMARY KEY, n INT);\n" for table in TABLES)
    report = folder.check(sql + more, select=["random-index-key"], **SMALL, **options)
    return {finding.table: finding for finding in report.findings}


def test_a_finding_that_another_stands_for_is_measured_only_with_the_notes(folder):
    brief, whole = check(folder, measure_notes=False, detail="first"), check(folder)
    assert (
        [brief[t].severity for t in TABLES]
        == [whole[t].severity for t in TABLES]
        == ["warning", "note", "note"]
    )
    assert [brief[t].proposals[0].verdict for t in TABLES] == ["confirmed", "unmeasured", "unmeasured"]
    assert {finding.proposals[0].verdict for finding in whole.values()} == {Verdict.CONFIRMED}
    assert "--verbose measures the other tables" in brief["first_event"].help
    assert "--verbose" not in whole["first_event"].help


def test_a_migration_measures_all_that_it_would_do(folder):
    found = check(folder, measure_notes=False, detail="fixes")
    assert {finding.proposals[0].verdict for finding in found.values()} == {Verdict.CONFIRMED}


@pytest.mark.parametrize("measure_notes", [False, True])
def test_a_warning_that_is_refuted_gives_way_to_the_next_of_its_cause(folder, measure_notes):
    # Beside so many indexes that are written at random, the key's own is too small a share to count.
    crowded = "".join(
        f"ALTER TABLE first_event ADD c{n} TEXT; CREATE INDEX i{n} ON first_event (c{n});" for n in range(9)
    )
    found = check(folder, crowded, measure_notes=measure_notes, detail="none")
    assert found["first_event"].proposals[0].verdict is Verdict.REFUTED
    assert [found[t].severity for t in TABLES] == [Severity.NOTE, Severity.WARNING, Severity.NOTE]
    assert found["second_event"].proposals[0].verdict is Verdict.CONFIRMED
    assert "first_event" not in found["second_event"].help


@pytest.mark.parametrize(("header", "severity"), [("for row in rows:", "warning"), ("if rows:", "note")])
def test_a_gain_in_bulk_alone_is_a_note_where_rows_are_inserted_one_by_one(
    folder, monkeypatch, header, severity
):
    folder.write("app.py", CODE.replace("for row in rows:", header))
    sql = "CREATE TABLE first_event (id BLOB NOT NULL PRIMARY KEY, n INT);"
    # The cache holds the table as it is measured, so a commit of one row reads no page.
    monkeypatch.setattr(versions, "QUICK_ROWS", 20_000)
    [finding] = folder.check(sql, bench=True, cache=False, cache_size=4000, commit_size=100).findings
    assert (finding.proposals[0].verdict, finding.severity) == (Verdict.CONFIRMED, severity)
