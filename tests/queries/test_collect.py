"""Which SQL is taken for a query of the application, and what is known about it."""

import json

import pytest

import idlint
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.location import HOLE
from idlint.queries.text import normalised
from idlint.report import FORMATS

SCHEMA = "CREATE TABLE note (id INTEGER PRIMARY KEY, owner TEXT, body TEXT);"
FIND = "SELECT body FROM note WHERE owner = ?"


def queries_of(folder, files, **options):
    for name, text in files.items():
        folder.write(name, text)
    return folder.check(SCHEMA, **options).schemas[0].queries


def test_every_language_gives_its_query_with_constants_filled_in(folder):
    files = {
        "a.py": 'T = "note"\ndb.execute(f"SELECT body FROM {T} " "WHERE owner = %s", (o,))\n',
        "b.ts": 'const T = "note";\nconst f = () => db.prepare(`SELECT body FROM ${T} WHERE owner = @o`);',
        "c.go": 'package c\nfunc f() { db.Query(fmt.Sprintf("SELECT body FROM %s WHERE owner = $1", t)) }\n',
        "r.rs": 'const T: &str = "note";\nfn f() { q(&format!("SELECT body FROM {T} WHERE owner = ?1")); }',
        "E.java": 'class E { void f() { db.query("SELECT body FROM note " + "WHERE owner = :owner"); } }',
        "T.java": 'class T { String s = """\n  SELECT body\\s\n  FROM note WHERE owner = ?"""; }',
        "F.kt": 'fun f() = db.query("""SELECT body FROM note WHERE owner = :owner""")',
        "G.cs": 'class G { void F() { db.Query(@"SELECT body FROM note WHERE owner = @Owner"); } }',
        "h.php": "<?php function f($db) { $db->prepare('SELECT body FROM note WHERE owner = :o'); }",
        "i.rb": "def f\n  db.execute(<<~SQL)\n    SELECT body FROM note WHERE owner = ?\n  SQL\nend\n",
        "j.swift": 'func f() { db.run("SELECT body FROM note WHERE owner = ?") }',
        "k.dart": "// 'DELETE FROM note'\nf() => db.rawQuery('SELECT body FROM note ' 'WHERE owner = ?');",
        "db/note.sql": "-- name: Find :many\nSELECT body FROM note WHERE owner = sqlc.arg(owner);",
        "db/Note.sq": "find:\nSELECT body FROM note WHERE owner = :owner;",
    }
    found = queries_of(folder, {**files, "names.go": 'package c\nconst t = "note"\n'})
    assert {query.location.path: query.sql for query in found} == dict.fromkeys(files, FIND)
    assert [query.location.path for query in found if query.origin.name != "LITERAL"] == ["k.dart"]


def test_tests_scripts_migrations_prose_and_other_engines_give_none(folder):
    call = f'db.execute("{FIND}")'
    files = {
        **dict.fromkeys(("tests/a.py", "scripts/a.py", "migrations/a.py", "store/postgres.py"), call),
        "a.py": f'def upgrade_to_3(db):\n    {call}\ndef f():\n    """{FIND}"""\n    # {call}\n',
        "b.py": f'db.execute("CREATE TEMP TABLE note (owner, body)")\n{call}',
        "src/main/java/db/migrations/V2__Fill.java": f"class V2__Fill {{ void f() {{ {call}; }} }}",
        "c.py": f"import psycopg\n{call}",
        "server/app.py": call,
        "server/migrations/001_init.sql": SCHEMA,
    }
    assert queries_of(folder, files, dialect="sqlite") == ()


def test_a_query_goes_to_the_nearest_schema_that_has_its_tables(folder):
    for name in ("one", "two"):
        folder.write(f"{name}/schema.sql", f"{SCHEMA} CREATE TABLE {name} (a);")
    folder.write("one/app.py", f'db.execute("{FIND}")\ndb.execute("SELECT a FROM two")')
    report = idlint.check(cwd=folder.root, bench=False)
    assert [[query.tables for query in schema.queries] for schema in report.schemas] == [
        [("note",)],
        [("two",)],
    ]


def test_a_query_knows_its_function_and_whether_it_is_repeated_or_extended(folder):
    code = f"""
ADD = "INSERT INTO note (body) VALUES (?)"
def fill(db, rows):
    db.executemany(ADD, rows)
def clear(db):
    for row in db.execute("SELECT id FROM note"):
        db.execute("DELETE FROM note WHERE id = ?", row)
def search(db, more):
    sql = "{FIND}"
    sql += more
"""
    found = queries_of(folder, {"app.py": code})
    assert [(q.function.line, q.is_repeated, q.is_partial) for q in found] == [
        (3, True, False),
        (5, False, False),
        (5, True, False),
        (8, False, True),
    ]


@pytest.mark.parametrize(
    ("text", "sql", "is_partial"),
    [
        (
            "SELECT # FROM t WHERE a IN (#) ORDER BY # #",
            "SELECT * FROM t WHERE a IN ( ? ) ORDER BY NULL",
            False,
        ),
        ("SELECT a FROM t WHERE b = '#' AND #", "SELECT a FROM t WHERE b = ? AND ?", True),
        ("INSERT INTO t (a, b) VALUES #", "INSERT INTO t (a, b) VALUES (?, ?)", False),
        ("SELECT ':a', '%s' -- c\nFROM t WHERE a IN :b", "SELECT ':a', '%s' FROM t WHERE a IN (?)", False),
    ],
)
def test_what_is_put_in_at_run_time_is_filled_by_its_place(text, sql, is_partial):
    found = normalised(text.replace("#", HOLE), Dialect.SQLITE)
    assert (found.sql, found.is_partial) == (sql, is_partial)


LOGGED = [
    "SELECT body FROM note WHERE owner = 'hunter2' AND id != 424242",
    "SELECT body FROM note WHERE owner = 'hunter3' AND id != 424243",
    'SELECT * FROM note WHERE body = "hunter4" AND hunter5',
    "INSERT INTO note (body) VALUES ('a\nSELECT hunter6 FROM note; x''')",
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.log", "\n".join(map(json.dumps, LOGGED))),
        ("a.log", "\n".join(LOGGED)),
        ("a.sql", ";\n".join(LOGGED)),
    ],
    ids=["json", "bare", "sql"],
)
def test_a_log_gives_each_statement_once_and_none_of_its_values(folder, name, text):
    folder.write(name, text)
    report = folder.check(SCHEMA, queries=name)
    assert len(report.schemas[0].queries) == 3
    assert [(f.rule, f.columns, f.location.line) for f in report.findings] == [
        ("missing-index", ("owner",), 1)
    ]
    assert [item.location.line for item in report.skipped] == [3]
    shown = "".join(idlint.render(report, each, True) for each in FORMATS) + repr(report.findings)
    assert "hunter" not in shown
    assert "42424" not in shown


def test_a_log_still_uses_a_partial_index(folder):
    folder.write("a.log", "SELECT id FROM note WHERE body = 'draft' AND owner = 'ann'")
    index = "CREATE INDEX drafts ON note (owner) WHERE body = 'draft';"
    report = folder.check(SCHEMA + index, queries="a.log")
    assert (len(report.schemas[0].queries), report.findings) == (1, ())


def test_several_files_follow_one_flag(folder):
    folder.write("schema.sql", SCHEMA)
    folder.write("a.log", FIND)
    folder.write("b.log", "DELETE FROM note WHERE body = 'x'")
    findings = folder.json("schema.sql", "--queries", "a.log", "b.log", "--no-bench")["findings"]
    assert sorted(finding["path"] for finding in findings) == ["a.log", "b.log"]


@pytest.mark.parametrize(
    ("setting", "text", "complaint"),
    [
        ("a.log", "all tests passed", "a.log has no SELECT"),
        ("a.log", '"SELECT 1"\n{', "a.log:2: this line is not one JSON string"),
        ("b.log", "", "b.log"),
        ("../a.log", "", "outside the project"),
    ],
)
def test_a_file_that_cannot_give_queries_is_an_error(folder, setting, text, complaint):
    folder.write("a.log", text)
    folder.write("idlint.toml", f'queries = "{setting}"')
    with pytest.raises(IdlintError, match=complaint):
        folder.check(SCHEMA)


def test_a_log_with_colours_and_a_query_file_in_capitals_give_their_queries(folder):
    folder.write("test.log", "\x1b[34mSELECT * FROM t WHERE a = 1\x1b[0m\n")
    folder.write("Reports.SQL", "SELECT *\n\nFROM t\n\nWHERE b = ?;\n")
    [schema] = folder.check("CREATE TABLE t (a, b);", queries=["test.log", "Reports.SQL"]).schemas
    assert [(query.sql, query.origin.name) for query in schema.queries] == [
        ("SELECT * FROM t WHERE a = ?", "LOG"),
        ("SELECT * FROM t WHERE b = ?", "LITERAL"),
    ]


def test_a_pasted_space_in_a_query_file_is_named(folder):
    folder.write("reports.sql", "SELECT * FROM t;\nSELECT\xa0* FROM t;\n")
    with pytest.raises(idlint.IdlintError, match=r"reports\.sql:2: a non-breaking space"):
        folder.check("CREATE TABLE t (a);", queries=["reports.sql"])
