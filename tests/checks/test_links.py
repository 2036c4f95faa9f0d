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


def advice(folder, table):
    sql = f"{PARENTS}CREATE TABLE {table};"
    report = folder.check(sql, select="missing-uniqueness,needless-surrogate-key")
    known = [f.rule for f in report.findings if f.proposals and f.confidence != "possible"]
    return known, [p.kind for each in report.recommendations for p in each.proposals]


@pytest.mark.parametrize(
    "table",
    [
        f"team_users (id INTEGER PRIMARY KEY, {PAIR})",
        f"squad (id INTEGER PRIMARY KEY, {PAIR})",
        "squad (id INTEGER PRIMARY KEY, a INT NOT NULL REFERENCES users,\n"
        "b INT NOT NULL -- idlint: references=teams.id\n)",
    ],
)
def test_a_bare_link_is_known(folder, table):
    assert advice(folder, table) == (["missing-uniqueness", "needless-surrogate-key"], ["add-unique"])


@pytest.mark.parametrize(
    "table",
    [
        *(
            f"team_users (id INTEGER PRIMARY KEY, {PAIR}, {beside}); CREATE INDEX i ON team_users (user_id)"
            for beside in ("role TEXT", "is_active BOOLEAN", "created_at INT", "role_id INT REFERENCES roles")
        ),
        "team_users (id INTEGER PRIMARY KEY, user_id INT NOT NULL, team_id INT NOT NULL)",
        f"duel (id INTEGER PRIMARY KEY, {PAIR}); CREATE TABLE turn (d PRIMARY KEY REFERENCES duel)",
        "prices (price_id INT NOT NULL, cents INT)",
        "device (id INTEGER PRIMARY KEY, uuid TEXT NOT NULL)",
    ],
)
def test_a_guess_is_said_but_neither_it_nor_what_follows_from_it_is_recommended(folder, table):
    assert advice(folder, table) == ([], [])
    assert [severity for severity, _ in flagged(folder, table)] == ["warning"]


@pytest.mark.parametrize(
    "table",
    [
        f"user_logins (id INTEGER PRIMARY KEY, {PAIR}, created_at INT)",
        f"appearances (id INTEGER PRIMARY KEY, {PAIR}, created_at INT)",
        f"visited_teams (id INTEGER PRIMARY KEY, {PAIR}, created_at INT)",
        f"team_users (id INTEGER PRIMARY KEY, {PAIR}, returned BOOLEAN)",
    ],
)
def test_what_may_be_an_event_gets_no_warning(folder, table):
    assert (flagged(folder, table), advice(folder, table)) == ([], ([], []))


def test_a_flag_on_a_table_named_for_the_pair_is_its_state(folder):
    table = f"team_users (id INTEGER PRIMARY KEY, {PAIR}, is_completed BOOLEAN)"
    assert len(flagged(folder, table)) == 1
    assert advice(folder, table)[0] == []


@pytest.mark.parametrize(
    "table",
    [
        "device_carriers (device_id TEXT, carrier_id TEXT, plan TEXT)",
        "device_carriers (id INTEGER PRIMARY KEY, carrier_uuid TEXT, plan TEXT)",
        "prices (price_id INT, valid_from TEXT, cents INT)",
        "page (slug, n, PRIMARY KEY (slug, n)); CREATE TABLE c (s PRIMARY KEY REFERENCES page (slug))",
    ],
)
def test_a_column_that_is_meant_to_repeat_is_offered_no_unique_key(folder, table):
    report = folder.check(f"CREATE TABLE {table};", select="missing-uniqueness")
    assert [p for finding in report.findings for p in finding.proposals if not p.obstacle] == []


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (f"users_teams (id INTEGER PRIMARY KEY, {PAIR}, goal_count INT DEFAULT 0)", [("warning", 2)]),
        (f"users_teams ({PAIR}, team_index INT)", [("warning", 2)]),
        (f"following (id INTEGER PRIMARY KEY, {PAIR}, state TEXT, team_handle TEXT)", [("warning", 2)]),
        (f"users_teams ({PAIR}, team_index INT NOT NULL)", []),
        (f"games (id INTEGER PRIMARY KEY, {PAIR}, goal_count INT DEFAULT 0)", []),
    ],
)
def test_what_only_describes_the_pair_does_not_excuse_it(folder, table, expected):
    assert flagged(folder, table) == expected
