"""References to what does not exist, and statements that cannot apply, on every engine."""

import pytest

START = """CREATE TABLE shelf (id INTEGER PRIMARY KEY, title TEXT);
CREATE TABLE book (id INTEGER PRIMARY KEY, shelf_id INTEGER, FOREIGN KEY (shelf_id) REFERENCES shelf (id));
CREATE TABLE log (line TEXT);
"""
VIEW = "CREATE VIEW recent AS SELECT line FROM log;\n"
TRIGGER = (
    "CREATE TRIGGER noted AFTER UPDATE OF title ON shelf BEGIN INSERT INTO log (line) VALUES (1); END;\n"
)


def loan(target):
    return f"CREATE TABLE loan (id INTEGER PRIMARY KEY, x INTEGER, FOREIGN KEY (x) REFERENCES {target});\n"


def review(folder, dialect, second, first="", more=""):
    text = f"-- migrations/1_a.up.sql --\n{START}{first}-- migrations/2_b.up.sql --\n{second}\n{more}"
    return folder.project(text, dialect=dialect, select="broken-reference,migration-fails").findings


@pytest.mark.parametrize(
    ("dialect", "first", "second", "table", "missing"),
    [
        ("sqlite", "", "DROP TABLE shelf;", "book", "table shelf"),
        ("mysql", "", "DROP TABLE shelf;", "book", "table shelf"),
        ("sqlite", VIEW, "DROP TABLE log;", "recent", "table log"),
        ("mysql", VIEW, "DROP TABLE log;", "recent", "table log"),
        ("sqlite", TRIGGER, "DROP TABLE log;", "shelf", "table log"),
        ("sqlite", TRIGGER, "DROP TABLE log;\nCREATE TABLE log (text TEXT);", "shelf", "column log.line"),
        ("sqlite", "", "CREATE VIEW v AS SELECT titel FROM shelf;", "v", "column titel"),
        ("postgres", "", loan("books (id)"), "loan", "table books"),
        ("postgres", "", loan("reader (id)"), "loan", "table reader"),
        ("sqlite", "", loan("book (isbn)"), "loan", "column book.isbn"),
    ],
)
def test_a_broken_reference_is_found_at_the_statement_at_fault(
    folder, dialect, first, second, table, missing
):
    [finding] = [f for f in review(folder, dialect, second, first) if f.rule == "broken-reference"]
    assert (finding.table, str(finding.location)) == (table, "migrations/2_b.up.sql:1")
    assert f"names the {missing}, which" in finding.message


@pytest.mark.parametrize(
    ("dialect", "first", "second", "more"),
    [
        ("postgres", "", loan("auth.users (id)"), ""),
        ("mysql", "", loan("other.books (id)"), ""),
        ("postgres", "CREATE EXTENSION postgis;\n", loan("spatial_ref_sys (srid)"), ""),
        ("postgres", "", loan("reader (id)"), "-- models.py --\n__tablename__ = 'reader'\n"),
        ("postgres", "\\i other.sql\n", loan("books (id)") + "ALTER TABLE reader ADD y int;", ""),
        (
            "postgres",
            "",
            "CREATE VIEW v AS WITH books AS (SELECT 1) SELECT extract(day FROM logs) FROM books;",
            "",
        ),
        ("postgres", "", "ALTER TABLE storage.objects ADD COLUMN x int;", ""),
        ("postgres", "", "FROBNICATE book;\nALTER TABLE book DROP COLUMN isbn;", ""),
        ("postgres", "", "DROP TABLE shelf CASCADE;", ""),
        ("postgres", "", "DROP TABLE shelf, book;", ""),
        ("sqlite", "", "CREATE VIEW v AS SELECT own(value) FROM own_series(1, 2);", ""),
    ],
)
def test_nothing_is_said_where_idlint_cannot_know(folder, dialect, first, second, more):
    assert review(folder, dialect, second, first, more) == ()


@pytest.mark.parametrize(("target", "count"), [("books", 1), ("book (isbn)", 1), ("reader", 0)])
def test_a_schema_file_may_be_a_part_so_only_what_is_certain_counts(folder, target, count):
    assert len(folder.check(START + loan(target), select="broken-reference").findings) == count


@pytest.mark.parametrize(
    ("dialect", "second", "reason"),
    [
        ("postgres", "CREATE INDEX ON book (titel);", "book has no column titel"),
        ("postgres", "DROP TABLE shelf;", "a foreign key of book still refers to shelf"),
        ("mysql", "ALTER TABLE shelf ADD title TEXT;\nDROP TABLE x;", "shelf already has a column title"),
        ("mysql", "ALTER TABLE books ADD isbn TEXT;", "books does not exist"),
    ],
)
def test_a_statement_that_a_server_refuses(folder, dialect, second, reason):
    [finding] = review(folder, dialect, second)
    assert finding.message == f"this migration cannot be applied: {reason}"


@pytest.mark.parametrize("dialect", ["sqlite", "mysql", "postgres"])
@pytest.mark.parametrize(
    ("down", "severities"),
    [
        ("ALTER TABLE book DROP COLUMN isbn;\nDROP TABLE tag;", []),
        ("", []),
        ("SELECT * FROM no_way_back;", []),
        ("DROP TABLE tag;", ["warning"]),
        ("-- The column cannot be dropped.\nDROP TABLE tag;", ["note"]),
        ("ALTER TABLE book DROP COLUMN issn;", ["error"]),
    ],
)
def test_a_down_migration_must_undo_its_up(folder, dialect, down, severities):
    up = "ALTER TABLE book ADD COLUMN isbn TEXT;\nCREATE TABLE tag (id INTEGER PRIMARY KEY);"
    found = review(folder, dialect, up, more=f"-- migrations/2_b.down.sql --\n{down}")
    assert [(f.severity, f.location.path) for f in found] == [
        (s, "migrations/2_b.down.sql") for s in severities
    ]


def test_a_reference_that_mysql_may_ignore_is_only_a_warning(folder):
    inline = "CREATE TABLE loan (id INT PRIMARY KEY, x INT REFERENCES books (id));"
    assert [finding.severity for finding in review(folder, "mysql", inline)] == ["warning"]
    assert [finding.severity for finding in review(folder, "mysql", loan("books (id)"))] == ["error"]


@pytest.mark.parametrize("user", [VIEW, TRIGGER.replace("VALUES (1)", "SELECT line FROM log")])
def test_a_drop_that_sqlite_refuses_for_a_view_or_a_trigger_is_one_error(folder, user):
    first, drop = f"ALTER TABLE log ADD day TEXT;\n{user}", "ALTER TABLE log DROP COLUMN line;"
    [finding] = review(folder, "sqlite", drop, first)
    assert (finding.rule, finding.severity) == ("migration-fails", "error")
    assert f"{user.split()[2]} after drop column" in finding.message


@pytest.mark.parametrize("paths", [(), ("migrations",)])
def test_the_migration_that_drops_the_last_table_is_reviewed(folder, paths):
    folder.write("migrations/1_a.sql", f"CREATE TABLE log (line TEXT);\n{VIEW}")
    folder.write("migrations/2_b.sql", "DROP TABLE log;")
    found = folder.json(*paths, "--latest", "1")["findings"]
    assert [(f["rule"], f["path"]) for f in found if f["severity"] == "error"] == [
        ("broken-reference", "migrations/2_b.sql")
    ]


@pytest.mark.parametrize("paths", [(), ("migrations",)])
@pytest.mark.parametrize(("view", "code"), [("", 0), (VIEW, 1)])
def test_a_shipped_history_that_ends_with_no_table_is_still_checked(folder, paths, view, code):
    folder.write("migrations/1_a.sql", f"CREATE TABLE log (line TEXT);\n{view}")
    folder.write("migrations/2_b.sql", "DROP TABLE log;")
    done = folder.run("check", *paths)
    assert (done.returncode, "broken-reference" in done.stdout) == (code, bool(view)), done.stderr


def test_a_history_that_never_had_a_table_is_no_schema(folder):
    folder.write("migrations/1_a.sql", "CREATE TABLE log (line TEXT);\nDROP TABLE log;")
    assert folder.run("check").returncode == 2
