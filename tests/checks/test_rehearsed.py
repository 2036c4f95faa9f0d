"""What the rules make of a rehearsal, in a whole project."""

import json
import subprocess

import pytest

import idlint
from idlint import rules

START = "CREATE TABLE ticket (id INTEGER PRIMARY KEY, title TEXT);\n"
UNIQUE = "CREATE UNIQUE INDEX ticket_title ON ticket (title);\n"


def project(folder, change, others=""):
    text = f"-- migrations/001_start.sql --\n{START}-- migrations/002_change.sql --\n{change}{others}"
    return folder.project(text, select="migration-fails").findings


@pytest.mark.parametrize("name", ["migration-loses-rows", "migration-loses-values", "migration-fails"])
def test_the_bad_example_has_a_proof_and_a_repair_that_ends_it(folder, name):
    [finding] = folder.project(rules.document(name).bad, select=name).findings
    assert finding.severity == "error"
    assert finding.proof.result == finding.message
    folder.write(finding.repair.path, finding.repair.repaired)
    assert idlint.check(cwd=folder.root, bench=False, latest=1, select=name).findings == ()


@pytest.mark.parametrize(
    ("others", "severity"),
    [("", "error"), ('-- app.py --\ndb.execute("CREATE TABLE audit (what TEXT)")\n', "note")],
)
def test_a_table_that_the_application_may_create_is_not_called_missing(folder, others, severity):
    assert [f.severity for f in project(folder, "DELETE FROM audit;\n", others)] == [severity]


@pytest.mark.parametrize(
    ("others", "severity"), [("", "warning"), ("-- migrations/002_premigrate.go --\npackage m\n", "note")]
)
def test_code_that_runs_before_the_migration_may_mend_its_rows(folder, others, severity):
    [finding] = project(folder, UNIQUE, others)
    assert finding.severity == severity
    assert "GROUP BY title" in finding.rows_query


@pytest.mark.parametrize(
    ("seeds", "severity"), [("", "warning"), ("INSERT INTO tag SELECT id FROM ticket;", "error")]
)
def test_a_table_that_is_new_in_the_same_change_may_have_no_rows(folder, seeds, severity):
    folder.write("migrations/001_start.sql", START)
    for arguments in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(
            ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments],
            cwd=folder.root,
            check=True,
        )
    folder.write("migrations/002_tag.sql", f"CREATE TABLE tag (id INTEGER PRIMARY KEY);{seeds}")
    folder.write("migrations/003_name.sql", "ALTER TABLE tag ADD name TEXT NOT NULL;")
    [finding] = idlint.check(cwd=folder.root, bench=False, select="migration-fails").findings
    assert finding.severity == severity


PARENT = """CREATE TABLE shelf (id INTEGER PRIMARY KEY);
CREATE TABLE jar (id INTEGER PRIMARY KEY, shelf_id INTEGER REFERENCES shelf ON DELETE CASCADE);
"""
REBUILD = """PRAGMA foreign_keys = OFF;
CREATE TABLE next (id INTEGER PRIMARY KEY, label TEXT);
INSERT INTO next (id) SELECT id FROM shelf;
DROP TABLE shelf;
ALTER TABLE next RENAME TO shelf;
"""


@pytest.mark.parametrize(
    ("frame", "idiom"),
    [
        ("-- +goose Up\n{}", "-- +goose NO TRANSACTION\n"),
        ("-- migrate:up\n{}-- migrate:down\n", "-- migrate:up transaction:false\nPRAGMA"),
        ("-- +migrate Up\n{}", "-- +migrate Up notransaction\nPRAGMA"),
    ],
)
def test_a_cascade_is_repaired_in_the_runners_own_idiom(folder, frame, idiom):
    folder.write("idlint.toml", "foreign-keys = true\n")
    folder.write("migrations/001_start.sql", frame.format(PARENT))
    folder.write("migrations/002_label.sql", frame.format(REBUILD))
    options = {
        "cwd": folder.root,
        "bench": False,
        "latest": 1,
        "select": "migration-loses-rows,migration-fails",
    }
    [finding] = [each for each in idlint.check(**options).findings if each.severity == "error"]
    assert "The pragma on line 2 does nothing inside" in finding.help
    assert idiom in finding.repair.repaired
    folder.write(finding.repair.path, finding.repair.repaired)
    assert [each for each in idlint.check(**options).findings if each.severity == "error"] == []


@pytest.mark.parametrize(
    ("setting", "severities"), [("", ["warning", "note"]), ("foreign-keys = true", ["error"] * 2)]
)
def test_one_statement_is_one_warning_but_no_error_is_folded_away(folder, setting, severities):
    folder.write("idlint.toml", setting)
    start = f"{PARENT}CREATE TABLE tin (shelf_id INTEGER REFERENCES shelf ON DELETE CASCADE);\n"
    text = (
        f"-- migrations/001_start.sql --\n{start}-- migrations/002_label.sql --\nBEGIN;\n{REBUILD}COMMIT;\n"
    )
    findings = folder.project(text, select="migration-loses-rows").findings
    assert [finding.severity for finding in findings] == severities
    assert findings[0].message.endswith("likewise tin") == (not setting)


@pytest.mark.parametrize("cut", ["--> statement-breakpoint\n", "\n--> statement-breakpoint\n"])
def test_keeping_the_children_aside_only_adds_lines(folder, cut):
    entries = [
        {"tag": tag, "when": when, "breakpoints": True} for when, tag in enumerate(("0000_a", "0001_b"))
    ]
    folder.write("drizzle/meta/_journal.json", json.dumps({"dialect": "sqlite", "entries": entries}))
    folder.write("package.json", '{"dependencies": {"drizzle-orm": "0.45", "better-sqlite3": "12"}}')
    folder.write("drizzle/0000_a.sql", PARENT.strip().replace("\n", cut))
    folder.write("drizzle/0001_b.sql", f"{REBUILD}PRAGMA foreign_keys=ON;".replace("\n", cut))
    options = {
        "cwd": folder.root,
        "bench": False,
        "latest": 1,
        "select": "migration-loses-rows,migration-fails",
    }
    [finding] = idlint.check(**options).findings
    kept = iter(finding.repair.repaired.splitlines())
    assert all(line in kept for line in (folder.root / finding.repair.path).read_text().splitlines())
    folder.write(finding.repair.path, finding.repair.repaired)
    assert idlint.check(**options).findings == ()
