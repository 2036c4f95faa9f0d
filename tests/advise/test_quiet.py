"""A warning is something that its reader would act on, and one cause is one warning."""

import subprocess

import pytest

import idlint

TABLES = ("team", "project", "task", "label")
TEXT_UUID = "CREATE TABLE {} ({}\n  id TEXT PRIMARY KEY NOT NULL -- idlint: key=uuid7\n);\n"


def application(tables=TABLES, maker="new_id()", ending=""):
    sql = "".join(f"CREATE TABLE {name} (id TEXT PRIMARY KEY NOT NULL){ending};\n" for name in tables)
    code = "".join(
        f'def add_{name}(db):\n    db.execute("INSERT INTO {name} (id) VALUES (?)", ({maker},))\n'
        for name in tables
    )
    wrapper = "import uuid\ndef new_id():\n    return str(uuid.uuid4())\ndef token():\n    return new_id()\n"
    return f"-- schema.sql --\n{sql}-- app.py --\n{wrapper}{code}"


def shown(report):
    return [(f.rule, f.table) for f in report.findings if f.severity != "note"]


def commit(folder):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-qb", "main"], ["add", "."], [*identity, "commit", "-qm", "First"]):
        subprocess.run(["git", *command], cwd=folder.root, check=True)


def test_one_generator_is_one_warning_and_every_table_is_still_recommended(folder):
    report = folder.project(application())
    first, *others = (f for f in report.findings if f.rule == "random-index-key")
    assert shown(report) == [("random-index-key", "team")]
    assert "app.py:3, makes the key of each of team, project, task, label." in first.help
    changes = first.proposals[0].code_changes
    assert [change.location.line for change in changes] == [7, 9, 11, 13]
    assert {caller.line for change in changes for caller in change.other_callers} == {5}
    assert [f.folded_into for f in others] == ["team"] * 3
    assert {advice.table for advice in report.recommendations} == set(TABLES)
    assert idlint.plan_migration(cwd=folder.root, bench=False).code_changes == changes


@pytest.mark.parametrize(("count", "warnings", "lines"), [(3, 3, 1), (4, 1, 4)])
def test_separate_calls_are_one_warning_once_they_are_a_convention(folder, count, warnings, lines):
    report = folder.project(application(TABLES[:count], "str(uuid.uuid4())"))
    assert (len(shown(report)), len(report.findings[0].proposals[0].code_changes)) == (warnings, lines)


def test_an_error_is_neither_folded_nor_demoted(folder):
    report = folder.project(application(("team", "settings"), ending=" WITHOUT ROWID"))
    assert [f.severity for f in report.findings if f.rule == "random-clustered-key"] == ["error"] * 2


def test_ignoring_a_table_passes_the_warning_to_the_next(folder):
    folder.write("idlint.toml", '[tables.team]\nignore = ["random-index-key"]\n')
    assert shown(folder.project(application())) == [("random-index-key", "project")]


def test_a_new_table_is_warned_of_though_its_generator_is_old(folder):
    folder.project(application(TABLES[:3]))
    commit(folder)
    report = folder.project(application(), baseline="HEAD")
    assert sorted(shown(report)) == [("random-index-key", "label"), ("text-uuid", "label")]


def test_a_column_of_a_base_class_is_one_warning(folder):
    report = folder.project(
        """-- models.py --
from sqlalchemy import Column, ForeignKey, Integer, create_engine
from sqlalchemy.orm import DeclarativeBase
engine = create_engine("sqlite:///app.db")
class Base(DeclarativeBase): pass
class Shop(Base):
    __tablename__ = "shop"
    id = Column(Integer, primary_key=True)
class Owned(Base):
    __abstract__ = True
    id = Column(Integer, primary_key=True)
    shop_id = Column(Integer, ForeignKey("shop.id"))
class Shelf(Owned):
    __tablename__ = "shelf"
class Till(Owned):
    __tablename__ = "till"
"""
    )
    assert shown(report) == [("unindexed-foreign-key", "shelf")]
    assert "defines shop_id for each of shelf, till" in report.findings[0].help
    assert {advice.table for advice in report.recommendations} == {"shelf", "till"}


def test_advice_that_breaks_queries_is_a_warning_for_new_and_large_tables(folder):
    old = TEXT_UUID.format("plain", "") + TEXT_UUID.format("big", " -- idlint: rows=100000")
    folder.write("migrations/001_first.sql", old + TEXT_UUID.format("rebuilt", ""))
    commit(folder)
    new = "DROP TABLE rebuilt;\n" + TEXT_UUID.format("rebuilt", "") + TEXT_UUID.format("fresh", "")
    folder.write("migrations/002_second.sql", new)
    report = idlint.check(cwd=folder.root, bench=False)
    assert {f.table: f.severity for f in report.findings if f.rule == "text-uuid"} == {
        "plain": "note",
        "rebuilt": "note",
        "big": "warning",
        "fresh": "warning",
    }


def test_small_tables_get_notes_that_say_why_and_growing_ones_come_first(folder):
    sql = "CREATE TABLE person (id INTEGER PRIMARY KEY);\n" + "".join(
        f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, owner INTEGER REFERENCES person, expires_at);\n"
        for name in ("sessions", "pet", "events")
    )
    report = folder.check(sql)
    assert [table for _, table in shown(report)] == ["events", "pet"]
    assert "credentials that expire (expires_at)" in report.findings[-1].withdrawn
    folder.write("idlint.toml", "[tables.sessions]\nrows = 5000000\n")
    assert len(shown(folder.check(sql))) == 3


@pytest.mark.parametrize(("second", "warnings"), [("id", 0), ("version", 1)])
def test_an_id_that_only_groups_rows_is_not_suspected_of_being_random(folder, second, warnings):
    columns = f"chunk_id BLOB, {second} INT, PRIMARY KEY (chunk_id, {second})"
    sql = f"CREATE TABLE chunks ({columns}) WITHOUT ROWID;"
    assert len(shown(folder.check(sql))) == warnings


def test_shipped_tables_with_one_default_are_one_warning_and_a_new_one_has_its_own(folder):
    table = "CREATE TABLE {} (id uuid PRIMARY KEY DEFAULT gen_random_uuid());\n"
    folder.write("migrations/001_first.sql", "".join(map(table.format, TABLES)))
    commit(folder)
    folder.write("migrations/002_second.sql", table.format("fresh"))
    report = idlint.check(cwd=folder.root, bench=False, dialect="postgres")
    assert [name for _, name in shown(report)] == ["team", "fresh"]
    assert {advice.table for advice in report.recommendations} == {*TABLES, "fresh"}


def with_queries(sql, *queries):
    code = "".join(f'def run{n}(db):\n    db.execute("{query}")\n' for n, query in enumerate(queries))
    return f"-- schema.sql --\n{sql}\n-- app.py --\n{code}"


@pytest.mark.parametrize(
    ("table", "column", "parent", "query", "reason"),
    [
        ("pet", "added_by", "users", "SELECT added_by FROM pet WHERE id = ?", "only records who acted"),
        ("pet", "role_id", "roles", "SELECT * FROM pet WHERE id = ?", "roles is a short list"),
        ("pet", "user_id", "users", "SELECT * FROM pet WHERE id = ?", None),
        ("pet", "blocked_by", "tasks", "SELECT * FROM pet WHERE id = ?", None),
        ("pet", "added_by", "users", "SELECT * FROM pet WHERE id = ? AND added_by = ?", "only records"),
        ("pet", "added_by", "users", "SELECT * FROM pet WHERE id > ? AND added_by = ?", None),
        ("pet", "added_by", "users", "SELECT * FROM users WHERE id = ?", None),
        ("events", "added_by", "users", "SELECT * FROM events WHERE id = ?", None),
    ],
)
def test_an_index_for_a_rare_delete_alone_is_a_note(folder, table, column, parent, query, reason):
    sql = f"""CREATE TABLE {parent} (id INTEGER PRIMARY KEY);
        CREATE TABLE {table} (id INTEGER PRIMARY KEY, {column} INT REFERENCES {parent} ON DELETE CASCADE);"""
    report = folder.project(with_queries(sql, query))
    (finding,) = (f for f in report.findings if f.rule == "unindexed-foreign-key")
    assert [f.columns[0] for f in report.findings if f.severity == "warning"] == ([] if reason else [column])
    assert reason is None or reason in finding.withdrawn


@pytest.mark.parametrize(
    ("columns", "query", "severity"),
    [
        ("a", "INSERT INTO pet (a, b) VALUES (?, ?)", "note"),
        ("a, b", "INSERT INTO pet (a, b) VALUES (?, ?)", "warning"),
        ("a", "INSERT INTO pet (a, b) VALUES (?, ?), (?, ?)", "warning"),
        ("a", "SELECT b FROM pet WHERE a = ?", "warning"),
    ],
)
def test_a_narrower_index_can_stay_where_rows_come_one_at_a_time(folder, columns, query, severity):
    sql = f"CREATE TABLE pet (a INT, b INT, UNIQUE (a, b));\nCREATE INDEX spare ON pet ({columns});"
    report = folder.project(with_queries(sql, query))
    assert [f.severity for f in report.findings if f.rule == "redundant-index"] == [severity]


def test_an_index_that_a_rebuild_lost_is_one_warning(folder):
    columns = "(id INTEGER PRIMARY KEY, shop_id INT REFERENCES shop, spare_id INT REFERENCES shop)"
    folder.write(
        "migrations/001_first.sql",
        f"CREATE TABLE shop (id INTEGER PRIMARY KEY);\nCREATE TABLE till {columns};\n"
        "CREATE INDEX till_shop ON till (shop_id);",
    )
    folder.write(
        "migrations/002_second.sql",
        f"CREATE TABLE new_till {columns};\nINSERT INTO new_till SELECT * FROM till;\n"
        "DROP TABLE till;\nALTER TABLE new_till RENAME TO till;",
    )
    commit(folder)
    report = idlint.check(cwd=folder.root, bench=False)
    assert [(f.rule, f.columns) for f in report.findings if f.severity != "note"] == [
        ("migration-loses-object", ("shop_id",)),
        ("unindexed-foreign-key", ("spare_id",)),
    ]
    assert len(report.recommendations[0].proposals) == 2


def test_a_missing_unique_key_stands_for_the_index_that_it_would_bring(folder):
    project = with_queries(
        "CREATE TABLE pet (id INTEGER PRIMARY KEY, name TEXT NOT NULL);",
        "SELECT * FROM pet WHERE name = ? LIMIT 1",
    )
    assert shown(folder.project(project)) == [("missing-uniqueness", "pet")]
    folder.write("idlint.toml", '[tables.pet]\nignore = ["missing-uniqueness"]\n')
    assert shown(folder.project(project)) == [("missing-index", "pet")]


def test_why_a_table_grows_is_told_once(folder):
    sql = "CREATE TABLE pet (a INT, b INT);\n" + "".join(f"CREATE INDEX i{n} ON pet (a);" for n in range(3))
    report = folder.project(with_queries(sql, "INSERT INTO pet (a, b) VALUES (?, ?), (?, ?)"))
    assert ["The table grows" in f.help for f in report.findings if f.rule == "redundant-index"] == [
        True,
        False,
    ]
