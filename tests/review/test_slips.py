"""Slips that are easy to overlook in a SQLite migration, each beside a harmless one that resembles it."""

import pytest

RULES = "migration-loses-rows,migration-loses-values,migration-loses-object,migration-fails,broken-reference"
START = """CREATE TABLE bill (id INTEGER PRIMARY KEY, total TEXT, email TEXT NOT NULL COLLATE NOCASE);
CREATE UNIQUE INDEX bill_email ON bill (email);
"""
RETYPE = """ALTER TABLE bill RENAME COLUMN total TO was;
ALTER TABLE bill ADD COLUMN total INTEGER;
UPDATE bill SET total = {};
ALTER TABLE bill DROP COLUMN was;"""
BESIDE = """ALTER TABLE bill ADD COLUMN cents INTEGER;
UPDATE bill SET cents = {};
ALTER TABLE bill DROP COLUMN total;
ALTER TABLE bill RENAME COLUMN cents TO total;"""
ASIDE = """ALTER TABLE bill RENAME TO backup;
CREATE TABLE bill (id INTEGER PRIMARY KEY, total TEXT DEFAULT '', email TEXT NOT NULL COLLATE NOCASE);
CREATE UNIQUE INDEX IF NOT EXISTS {} ON bill (email);
INSERT INTO bill SELECT * FROM backup;"""


def rebuild(total="total", collation=" COLLATE NOCASE", added=", paid INT"):
    return f"""CREATE TABLE next (id INTEGER PRIMARY KEY, total TEXT, email TEXT NOT NULL{collation}{added});
INSERT INTO next (id, 'total', email) SELECT id, {total}, email FROM bill;
DROP TABLE bill;
ALTER TABLE next RENAME TO bill;
CREATE UNIQUE INDEX bill_email ON bill (email);"""


def review(folder, change):
    text = f"-- migrations/1_a.sql --\n{START}-- migrations/2_b.sql --\n{change}\n"
    return folder.project(text, select=RULES).findings


@pytest.mark.parametrize(
    ("change", "severity", "words"),
    [
        (RETYPE.format("CAST(total AS INTEGER)"), "error", "filled from itself"),
        (BESIDE.format("cents * 100"), "error", "filled from itself"),
        (ASIDE.format("bill_email"), "error", "loses the unique index bill_email"),
        (rebuild(collation=""), "warning", "loses the COLLATE NOCASE of the unique index bill_email"),
    ],
)
def test_a_slip_is_found(folder, change, severity, words):
    [finding] = review(folder, change)
    assert finding.severity == severity
    assert words in finding.message


def test_a_name_in_single_quotes_is_found_and_repaired(folder):
    [finding] = review(folder, rebuild(total="'total'"))
    assert "bill.total is filled with its own name" in finding.message
    assert review(folder, finding.repair.repaired) == ()


@pytest.mark.parametrize(
    "change",
    [
        RETYPE.format("unixepoch(was) WHERE total IS NULL"),
        BESIDE.format("unixepoch(total) WHERE cents IS NULL"),
        ASIDE.format("one_email"),
        rebuild(total="'unknown'"),
        rebuild(collation="", added=""),
        "-- Addresses are case-sensitive from now on.\n" + rebuild(collation=""),
    ],
)
def test_what_only_resembles_one_is_not(folder, change):
    assert review(folder, change) == ()
