"""Which tables grow, and how they are written."""

from dataclasses import replace

import pytest

from idlint.evidence.growth import with_growth
from idlint.model.location import Location
from idlint.model.profile import Profile
from idlint.model.query import ApplicationQuery, QueryOrigin


def query(sql, table, origin=QueryOrigin.LITERAL, **more):
    return ApplicationQuery(sql, Location("app.py", 7), origin, (table,), **more)


def insert(table, **more):
    return query(f"INSERT INTO {table} VALUES (?)", table, **more)


def growth(folder, sql, *queries):
    schema = replace(folder.check(sql).schemas[0], queries=queries)
    return {table.name: table.growth for table in with_growth(schema, Profile()).tables}


def test_names_keys_and_declarations_tell_the_trend(folder):
    found = growth(
        folder,
        """
        CREATE TABLE person (id INTEGER PRIMARY KEY);
        CREATE TABLE settings (name TEXT PRIMARY KEY, changed_by INTEGER REFERENCES person);
        CREATE TABLE person_settings (person_id INTEGER, name TEXT);
        CREATE TABLE tenant_settings (tenant_id INTEGER, name TEXT);
        CREATE TABLE reset_tokens (id INTEGER PRIMARY KEY, expires_at INTEGER);
        CREATE TABLE access_tokens (id INTEGER PRIMARY KEY);
        CREATE TABLE chat_sessions (id INTEGER PRIMARY KEY, expires_at INTEGER);
        CREATE TABLE messages (id INTEGER PRIMARY KEY);
        CREATE TABLE part (id INTEGER PRIMARY KEY, message_id INTEGER REFERENCES messages);
        CREATE TABLE piece (part_id INTEGER REFERENCES part);
        CREATE TABLE config ( -- idlint: rows=2000000
          name TEXT);
        CREATE TABLE audit_log ( -- idlint: rows=50
          message_id INTEGER REFERENCES messages);
        """,
    )
    assert {name: each.trend for name, each in found.items() if each.trend != "unknown"} == {
        "settings": "few",
        "reset_tokens": "expires",
        **dict.fromkeys(["messages", "part", "piece", "config"], "grows"),
    }


def test_a_loop_shows_growth_but_not_in_settings_or_in_a_log(folder):
    found = growth(
        folder,
        "".join(f"CREATE TABLE {name} (n);" for name in ("tile", "setting", "pet", "toy")),
        insert("tile"),
        insert("tile", is_repeated=True),
        insert("setting", is_repeated=True),
        insert("pet"),
        query("UPDATE pet SET n = ?", "pet", is_repeated=True),
        insert("toy", origin=QueryOrigin.LOG, is_repeated=True),
    )
    assert [(each.trend, each.inserts) for each in found.values()] == [
        ("grows", "in bulk"),
        ("few", "in bulk"),
        ("unknown", "one by one"),
        ("unknown", "unknown"),
    ]
    assert "app.py:7" in found["tile"].reason


@pytest.mark.parametrize(("written", "trend"), [(8, "unwritten"), (5, "unknown")])
def test_no_insert_counts_only_where_most_inserts_are_seen(folder, written, trend):
    names = [*(f"t{n}" for n in range(8)), "idle", "shown", "copy"]
    sql = "".join(f"CREATE TABLE {name} (n);" for name in names)
    sql += "CREATE TRIGGER keep AFTER INSERT ON t0 BEGIN INSERT INTO copy VALUES (1); END;"
    found = growth(folder, sql, *map(insert, names[:written]), query("SELECT n FROM shown", "shown"))
    assert [found[name].trend for name in names[8:]] == [trend, "unknown", "unknown"]


def test_a_list_that_belongs_only_to_short_lists_is_short(folder):
    found = growth(
        folder,
        """
        CREATE TABLE role (id INTEGER PRIMARY KEY);
        CREATE TABLE permission (id INTEGER PRIMARY KEY, role_id INT REFERENCES role);
        CREATE TABLE permission_option (permission_id INT REFERENCES permission);
        CREATE TABLE person (id INTEGER PRIMARY KEY, role_id INT REFERENCES role);
        CREATE TABLE person_role (person_id INT REFERENCES person, role_id INT REFERENCES role);
        CREATE TABLE tenant_role (tenant_id INT, role_id INT REFERENCES role);
        """,
        insert("permission", is_repeated=True),
    )
    short = [name for name, each in found.items() if each.trend == "few"]
    assert short == ["role", "permission", "permission_option"]


def test_a_model_that_no_other_file_names_is_written_by_nothing(folder):
    written = [f"t{n}" for n in range(6)]
    models = "".join(
        f'export const {name} = sqliteTable("{name}", {{ id: text().primaryKey() }});\n'
        for name in (*written, "idle", "handed")
    )
    inserts = "".join(f"  await db.insert({name}).values({{ id }});\n" for name in written)
    report = folder.project(
        f'-- schema.ts --\nimport {{ sqliteTable, text }} from "drizzle-orm/sqlite-core";\n{models}'
        f'-- app.ts --\nimport {{ {", ".join(written)}, handed }} from "./schema";\nlibrary(handed);\n'
        f"export async function add(id) {{\n{inserts}}}\n"
        '-- package.json --\n{"dependencies": {"drizzle-orm": "*"}}\n'
    )
    trends = [report.schemas[0].table(name).growth.trend for name in ("idle", "handed")]
    assert trends == ["unwritten", "unknown"]
