"""Which tables with two references are links, whose pair must not repeat."""

import pytest

PARENTS = """
CREATE TABLE users (id INTEGER PRIMARY KEY);
CREATE TABLE teams (id INTEGER PRIMARY KEY);
CREATE TABLE roles (id INTEGER PRIMARY KEY);
"""
PAIR = "user_id INT NOT NULL REFERENCES users, team_id INT NOT NULL REFERENCES teams"


def flagged(folder, table):
    report = folder.check(f"{PARENTS}CREATE TABLE {table};", select="missing-uniqueness")
    return [(f.severity, len(f.columns)) for f in report.findings if f.severity != "note"]


@pytest.mark.parametrize(
    ("table", "severity"),
    [
        (f"users_teams ({PAIR})", "error"),
        (f"membership (id INTEGER PRIMARY KEY, {PAIR}, created_at INT)", "warning"),
        (f"team_members (id INTEGER PRIMARY KEY, {PAIR}, role TEXT, is_admin BOOLEAN)", "warning"),
        (f"team_members (id INTEGER PRIMARY KEY, {PAIR}, role_id INT REFERENCES roles)", "warning"),
        (f"team_members (id INTEGER PRIMARY KEY, {PAIR}, invited_by INT REFERENCES users)", "warning"),
        ("TeamUser (teamId INT NOT NULL, userId INT NOT NULL)", "warning"),
    ],
)
def test_a_link_is_found(folder, table, severity):
    assert flagged(folder, table) == [(severity, 2)]


@pytest.mark.parametrize(
    "table",
    [
        f"team_users ({PAIR}, PRIMARY KEY (team_id, user_id))",
        f"team_users ({PAIR}, season INT, UNIQUE (user_id, team_id, season))",
        f"team_users (id BINARY(20) PRIMARY KEY, {PAIR})",
        f"team_users (id TEXT PRIMARY KEY, -- idlint: key=uuid5\n{PAIR})",
        f"team_visits (id INTEGER PRIMARY KEY, {PAIR}, created_at INT)",
        f"team_users (id INTEGER PRIMARY KEY, {PAIR}, joined_at INT, left_at INT)",
        f"team_users (id INTEGER PRIMARY KEY, {PAIR}, deleted_at INT)",
        f"team_users (id INTEGER PRIMARY KEY, {PAIR}, position INT)",
        f"fee (id INTEGER PRIMARY KEY, {PAIR}, amount INT)",
        f"post (id INTEGER PRIMARY KEY, {PAIR}, title TEXT)",
    ],
)
def test_an_entity_an_event_or_a_keyed_link_is_left_alone(folder, table):
    assert flagged(folder, table) == []
