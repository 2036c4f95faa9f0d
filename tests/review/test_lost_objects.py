"""What a rebuild forgets, and what it means to drop."""

import apsw
import pytest

START = """CREATE TABLE team (id INTEGER PRIMARY KEY);
CREATE TABLE member (
  id INTEGER PRIMARY KEY,
  email TEXT UNIQUE,
  age INTEGER CHECK (age > 0),
  team_id INTEGER REFERENCES team (id) ON DELETE CASCADE,
  name TEXT NOT NULL
);
CREATE INDEX member_age ON member (age);
CREATE TRIGGER named AFTER INSERT ON member BEGIN SELECT new.name; END;
"""
PARTS = {
    "unique": " UNIQUE",
    "check": " CHECK (age > 0)",
    "key": " REFERENCES team (id) ON DELETE CASCADE",
    "index": "CREATE INDEX member_age ON member (age);\n",
    "trigger": "CREATE TRIGGER named AFTER INSERT ON member BEGIN SELECT new.name; END;\n",
}
REBUILD = """{head}CREATE TABLE "new_member" (
  id INTEGER PRIMARY KEY,
  email TEXT{unique},
  age INTEGER{check},
  team_id INTEGER{key},
  name TEXT{name}
);
INSERT INTO new_member SELECT * FROM member;
DROP TABLE member;
ALTER TABLE new_member RENAME TO member;
{index}{trigger}"""


def findings(folder, first="1_start.sql", second="2_next.sql", **changes):
    rebuild = REBUILD.format(**{"head": "", "name": "", **PARTS, **changes})
    text = f"-- migrations/{first} --\n{START}-- migrations/{second} --\n{rebuild}"
    return folder.project(text, select="migration-loses-object").findings


@pytest.mark.parametrize("part", PARTS)
def test_a_loss_is_found_and_its_repair_restores_it(folder, part):
    [finding] = findings(folder, **{part: ""})
    assert (finding.table, finding.location.text) == ("member", "DROP TABLE member;")
    assert finding.severity == ("error" if part == "unique" else "warning")
    apsw.Connection(":memory:").execute(START + finding.repair.repaired).fetchall()
    folder.write(finding.repair.path, finding.repair.repaired)
    assert folder.project("-- README --\n", select="migration-loses-object").findings == ()


@pytest.mark.parametrize(
    "changes",
    [
        {"unique": "", "name": ", UNIQUE (email, team_id)"},
        {"unique": " COLLATE NOCASE UNIQUE"},
        {"unique": "", "name": " NOT NULL"},
        {"unique": "", "head": "-- The email is no longer unique.\n"},
        {"unique": "", "second": "2_allow_duplicate_emails.sql"},
        {"check": " CHECK (age >= 0)"},
        {"key": " REFERENCES team (id)"},
        {"key": "", "second": "2_remove_team_fk.sql"},
        {"index": "", "head": "DROP INDEX member_age;\n"},
        {"index": "CREATE INDEX by_team ON member (team_id, age);"},
        {"index": "-- CREATE UNIQUE INDEX later ON member (age, name);\n"},
        {"trigger": "", "head": "DROP TRIGGER IF EXISTS named;\n"},
        {"index": "", "first": "1_a/migration.sql", "second": "2_b/migration.sql"},
    ],
    ids=str,
)
def test_what_is_meant_is_not_reported(folder, changes):
    assert findings(folder, **changes) == ()


@pytest.mark.parametrize(
    "changes",
    [
        {"unique": "", "head": "-- Drop the NOT NULL constraint.\n"},
        {"key": "", "head": "-- Disable foreign keys, to drop the old table.\n"},
        {"index": "", "head": "-- Recreate the index that was removed.\n"},
        {"trigger": "", "first": "1_a/migration.sql", "second": "2_b/migration.sql"},
    ],
    ids=str,
)
def test_a_remark_about_something_else_and_what_no_model_holds_excuse_nothing(folder, changes):
    assert len(findings(folder, **changes)) == 1
