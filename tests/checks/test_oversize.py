"""WITHOUT ROWID rows that are likely to overflow."""

import re
from contextlib import closing
from dataclasses import replace

import apsw
import pytest

from idlint.model.measurement import Change, Counter, Workload
from idlint.report import figures

TILES = "CREATE TABLE tile (path TEXT PRIMARY KEY,\n{}\n) WITHOUT ROWID;"


@pytest.mark.parametrize(
    ("column", "is_large"),
    [
        ("payload BLOB", True),
        ("request_body TEXT", True),
        ("extra JSON", True),
        ("image BLOB", True),
        ("image TEXT", False),
        ("data BLOB", False),
        ("content_type TEXT", False),
        ("body_hash BLOB", False),
        ("payload INTEGER", False),
        ("body VARCHAR(200)", False),
        ("payload BLOB -- idlint: bytes=40", False),
    ],
)
def test_a_column_made_for_large_values_is_a_guess(folder, column, is_large):
    report = folder.check(TILES.format(column))
    assert [(f.severity, f.confidence) for f in report.findings] == [("warning", "possible")] * is_large
    assert report.recommendations == ()


@pytest.mark.parametrize("page", [1024, 4096, 16384])
def test_rows_overflow_from_the_size_that_is_named(folder, page):
    sql = f"PRAGMA page_size = {page};\n{TILES.format('payload BLOB')}"
    [finding] = folder.check(sql).findings
    limit = int(re.search(r"past ([\d,]+) bytes", finding.message)[1].replace(",", ""))

    def overflow_pages(payload):
        with closing(apsw.Connection(":memory:")) as db:
            db.execute(f"{sql} INSERT INTO tile VALUES ('a', zeroblob({payload}))")
            return db.execute("SELECT count(*) FROM dbstat WHERE pagetype = 'overflow'").get

    # The record's header takes four bytes, and its key one.
    assert [overflow_pages(limit - 5), overflow_pages(limit - 4)] == [0, 1]
    supposed = finding.proposals[0].criteria.supposed
    assert [overflow_pages(supposed.below), overflow_pages(supposed.above)] == [0, 1]


def test_it_is_measured_on_both_sides_and_the_headline_follows_the_writes(folder):
    report = folder.check(TILES.format("payload BLOB"), bench=True, rows=4000)
    [finding] = report.findings
    found = finding.proposals[0].measurement
    assert (finding.severity, report.recommendations) == ("warning", ())
    assert found.current.bytes_per_row > 2 * found.proposed.bytes_per_row
    assert all(c.current < 2 * c.proposed for c in found.below_limit.changes if c.workload is None)
    column = figures.FigureColumn("", "", found)
    assert "Below the overflow limit (500 bytes in payload" in figures.FigureTable("", [column]).notes[-1]

    bulk = Change(Workload.BULK_INSERT, Counter.WRITES, 40, 1)
    single = Change(Workload.SINGLE_INSERT, Counter.WRITES, 4, 2)
    assert [
        figures.main_gain(replace(found, changes=changes, is_written_singly=is_singly))
        for changes, is_singly in [((bulk, single), False), ((bulk, single), True), ((bulk,), True)]
    ] == [
        "bulk insert: 40x fewer page writes",
        "one-row commit: 2.0x fewer page writes",
        "one-row commit: no gain",
    ]
