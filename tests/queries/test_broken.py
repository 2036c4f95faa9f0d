"""A query is broken only by a change, and only if it is whole."""

import subprocess

import pytest

import idlint

INIT = "CREATE TABLE kiln (id INTEGER PRIMARY KEY, degrees INTEGER); CREATE TABLE other (id INTEGER);"
RENAME = "ALTER TABLE kiln RENAME COLUMN degrees TO celsius;"


def broken(report):
    return [
        (f.severity, f.table, f.columns, f.location.path) for f in report.findings if f.rule == "broken-query"
    ]


def after(folder, change, code, init=INIT, **options):
    files = f"-- migrations/1_a.sql --\n{init}\n-- migrations/2_b.sql --\n{change}\n-- app.py --\n{code}\n"
    return broken(folder.project(files, **options))


@pytest.mark.parametrize(
    ("change", "sql", "columns", "dialect"),
    [
        (RENAME, 'SELECT "degrees", own_function(id) FROM kiln', ("degrees",), "sqlite"),
        (RENAME, "INSERT INTO kiln (degrees) VALUES (?)", ("degrees",), "mysql"),
        (RENAME, "SELECT k.degrees::text FROM other, kiln k WHERE k.id = $1", ("degrees",), "postgres"),
        ("DROP TABLE kiln;", "DELETE FROM kiln", (), "sqlite"),
    ],
)
def test_a_migration_that_takes_what_a_query_uses_is_an_error(folder, change, sql, columns, dialect):
    assert after(folder, change, f"db.execute({sql!r})", dialect=dialect) == [
        ("error", "kiln", columns, "app.py")
    ]


def test_a_query_that_is_assembled_or_never_compiled_is_no_error(folder):
    code = """
db.execute(f"SELECT degrees FROM kiln WHERE {condition}")
db.execute("SELECT kelvin FROM kiln")
db.execute("SELECT degrees FROM archive.kiln")
db.execute("SELECT TOP 1 degrees FROM kiln")
"""
    assert after(folder, RENAME, code) == []


@pytest.mark.parametrize("dialect", ["sqlite", "postgres"])
def test_a_view_may_take_a_tables_place(folder, dialect):
    change = "ALTER TABLE kiln RENAME TO oven; CREATE VIEW kiln AS SELECT * FROM oven;"
    assert after(folder, change, 'db.execute("SELECT degrees FROM kiln")', dialect=dialect) == []


def test_a_table_may_move_to_a_database_that_is_not_being_checked(folder):
    folder.write("migrations/cache/1_a.sql", INIT)
    folder.write("migrations/cache/2_b.sql", "DROP TABLE kiln;")
    folder.write("migrations/kilns/1_a.sql", INIT)
    folder.write("app.py", 'db.execute("SELECT degrees FROM kiln")')
    assert broken(idlint.check("migrations/cache", cwd=folder.root, bench=False, latest=1)) == []


def test_a_change_that_was_read_in_part_breaks_nothing(folder):
    change = f"{RENAME} ALTER TABLE kiln BRING BACK degrees;"
    assert after(folder, change, 'db.execute("SELECT degrees FROM kiln")', dialect="postgres") == []


def test_an_old_statement_that_was_not_read_hides_nothing(folder):
    init = f"{INIT} ALTER TABLE other BRING BACK degrees;"
    assert after(folder, RENAME, 'db.execute("SELECT degrees FROM kiln")', init, dialect="postgres")


def test_a_schema_file_is_compared_with_the_baseline(folder):
    folder.write("schema.sql", INIT)
    folder.write("app.py", 'db.execute("SELECT degrees FROM kiln")')
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], cwd=folder.root, check=True)
    renamed = INIT.replace("degrees", "celsius")
    assert broken(folder.check(renamed, baseline="HEAD")) == [("error", "kiln", ("degrees",), "app.py")]
    assert broken(folder.check(renamed)) == []
