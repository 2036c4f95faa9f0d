"""SQL in an application's strings."""

import pytest

from idlint.evidence.source import scan
from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.model.location import Cause
from idlint.read.project import Project
from tests.read.workspace import names

NOTE = "CREATE TABLE note (id INTEGER PRIMARY KEY, body TEXT)"
TAG = "CREATE TABLE tag (id INTEGER PRIMARY KEY, note_id INTEGER REFERENCES note (id))"
ADD = "ALTER TABLE note ADD COLUMN title TEXT"
UNDO = "ALTER TABLE note DROP COLUMN title"
HEAD, REST = "CREATE TABLE ", " (id INTEGER PRIMARY KEY, body TEXT)"


def columns(schema, table="note"):
    return [column.name for column in schema.find_table(table).columns]


def tables(schemas):
    return {(schema.path, str(schema.dialect)): sorted(names(schema)) for schema in schemas}


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("db.py", f'T = "note"\ndb.execute(f"{HEAD}{{T}}{REST}")'),
        ("db.py", f'T = "note"\ndb.execute("{HEAD}%s{REST}" % T)'),
        ("db.py", f'class S:\n  T = "note"\n  def f(self): db.execute("{HEAD}{{t}}{REST}".format(t=self.T))'),
        (
            "db.py",
            'def f():\n  s = "CREATE TABLE note ("\n  s += "id INTEGER PRIMARY KEY,"\n  s += "body TEXT)"',
        ),
        (
            "db.js",
            'db.exec(["CREATE TABLE note (", "id INTEGER PRIMARY KEY,", "body TEXT", ")"].join("\\n"))',
        ),
        ("db.ts", f'const TABLES = {{ notes: "note" }};\ndb.exec(`{HEAD}${{TABLES.notes}}{REST}`)'),
        ("db.go", f'package a\nconst t = "note"\nfunc f() {{ db.Exec(fmt.Sprintf(`{HEAD}%s{REST}`, t)) }}'),
        ("db.rs", f'const T: &str = "note";\nfn f() {{ db.execute(&format!("{HEAD}{{T}}{REST}")); }}'),
        ("db.rs", f'const T: &str = "note";\nfn f() {{ db.execute(&format!(r#"{HEAD}{{}}{REST}"#, T)); }}'),
        ("Db.java", f'class Db {{ static final String T = "note"; String s = "{HEAD}" + T + "{REST}"; }}'),
        ("Db.java", f'class Db {{ String s = """\n  {NOTE}\n"""; }}'),
        (
            "Db.java",
            'class Db { void f() { b.append("CREATE TABLE note (").append("id INTEGER PRIMARY KEY,");\n'
            'b.append("body TEXT)"); } }',
        ),
        ("Db.kt", f'const val T = "note"\nval s = """\n  |{HEAD}$T\n  |{REST}""".trimMargin()'),
        ("Db.cs", f'class Db {{ const string T = "note"; string s = $@"{HEAD}{{T}}{REST}"; }}'),
        (
            "db.php",
            f"<?php class Db {{ const T = 'note'; function f() {{ q('{HEAD}' . self::T . '{REST}'); }} }}",
        ),
        ("db.php", f"<?php $db->exec(<<<'SQL'\n{NOTE}\nSQL);"),
        ("db.rb", f'T = "note"\ndb.execute <<~SQL\n  {HEAD}#{{T}}{REST}\nSQL\n'),
        ("Db.swift", f'let t = "note"\nlet s = """\n{HEAD}\\(t){REST}\n"""'),
        ("db.c", f'void f() {{ sqlite3_exec(db, "{HEAD}" "note{REST}", 0, 0, 0); }}'),
        ("db.cpp", f'void f() {{ db.exec(R"sql({NOTE})sql"); }}'),
        ("Db.scala", f'object Db {{ val s = """{NOTE}""" }}'),
        ("db.ex", f'defmodule Db do\n  def f(c), do: execute(c, "{NOTE}")\nend'),
        ("db.dart", f"const t = 'note';\nvoid f() {{ db.execute('''{HEAD}$t{REST}'''); }}"),
    ],
)
def test_a_table_is_read_from_the_strings_of_each_language(workspace, path, code):
    schema = workspace.write({path: code}).one()
    assert (schema.path, schema.layout.runner, schema.unchecked) == (path, Runner.SOURCE, ())
    assert columns(schema) == ["id", "body"]
    line = schema.tables[0].columns[1].location.line
    assert "body TEXT" in code.split("\n")[line - 1]


def test_a_constant_is_found_in_another_file_by_its_class(workspace):
    files = {
        "Names.java": 'class Notes { static String T = "note"; } class Tags { static String T = "tag"; }',
        "Db.java": f'class Db {{ String s = "{HEAD}" + Notes.T + "{REST}"; }}',
    }
    assert names(workspace.write(files).one()) == ["note"]


def test_a_parameter_is_not_taken_for_the_constant_that_it_hides(workspace):
    code = f't = "TEXT"\ndb.execute("{NOTE}")\ndef add(t):\n  db.execute(f"ALTER TABLE note ADD x {{t}}")'
    schema = workspace.write({"db.py": code}).one()
    assert [(each.location.line, each.cause) for each in schema.unchecked] == [(4, Cause.NOT_FOLLOWED)]
    assert not schema.tables[0].complete


def test_a_table_is_still_read_if_only_a_default_is_unknown(workspace):
    code = 'db.execute(f"""CREATE TABLE note (id INTEGER,\n  body TEXT DEFAULT {blank()})""")'
    schema = workspace.write({"db.py": code}).one()
    assert (columns(schema), schema.tables[0].complete) == (["id", "body"], False)
    assert [each.location.line for each in schema.unchecked] == [2]


def test_a_function_that_adds_to_any_table_leaves_those_that_it_may_be_given_in_doubt(workspace):
    code = (
        f'db.execute("{NOTE}; {TAG}")\ndef add(table, column):\n'
        '  db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")\n'
        'add("note", "title TEXT")\nadd("note", "due TEXT")'
    )
    schema = workspace.write({"db.py": code}).one()
    assert [table.complete for table in schema.tables] == [False, True]
    assert len(schema.unchecked) == 1


@pytest.mark.parametrize(
    "files",
    [
        {"db.py": f'def f():\n  """{NOTE}"""\n  # db.execute("{NOTE}")'},
        {"tests/db.py": f'db.execute("{NOTE}")', "db_test.go": f"package a\nvar s = `{NOTE}`"},
        {"db.rs": f'#[cfg(test)]\nmod tests {{ fn f() {{ db.execute("{NOTE}"); }} }}'},
        {"db.py": f'print("{NOTE}")\nEXAMPLE_SQL = "{TAG}"\nraise Error("create table note failed")'},
        {"db.py": f'import duckdb\ndb.execute("{NOTE}")'},
        {"db.py": f'db.execute("{NOTE} ENGINE = MergeTree ORDER BY id")'},
        {"db.py": 'def ddl(name, columns):\n  return f"CREATE TABLE {name} ({columns})"'},
        {"db.py": 'db.execute("CREATE TEMP TABLE t (a); CREATE TABLE schema_migrations (version TEXT)")'},
    ],
)
def test_sql_that_makes_no_table_of_the_applications_is_no_schema(workspace, files):
    assert workspace.write(files).read() == []


def test_a_cache_beside_sql_files_is_no_second_schema(workspace):
    code = 'db = sqlite3.connect(path)\ndb.execute("CREATE TABLE http_cache (url TEXT PRIMARY KEY)")'
    assert names(workspace.write({"schema.sql": NOTE, "db.py": code}).one()) == ["note"]


def test_code_that_fills_in_a_schema_of_sql_files_is_no_second_schema(workspace):
    sql = "".join(f"CREATE TABLE t{n} (id INTEGER PRIMARY KEY);" for n in range(6))
    code = "".join(f'db.execute("CREATE TABLE work{n} (id INTEGER REFERENCES t0)")\n' for n in range(4))
    assert workspace.write({"schema.sql": sql, "db.py": code}).one().path == "schema.sql"


def test_start_up_code_adds_to_the_schema_and_a_rebuild_does_not(workspace):
    code = f"""
def start(db):
    db.execute("CREATE INDEX by_title ON note (title)")
    db.execute("{NOTE}")
    if "title" not in columns(db):
        db.execute("{ADD}")
    db.execute("ALTER TABLE note ADD COLUMN body TEXT")
def compact(db):
    db.execute("CREATE TABLE note_new (id INTEGER PRIMARY KEY)")
    db.execute("DROP TABLE note")
    db.execute("ALTER TABLE note_new RENAME TO note")
"""
    schema = workspace.write({"db.py": code}).one()
    assert (names(schema), columns(schema), schema.unchecked) == (["note"], ["id", "body", "title"], ())
    assert "by_title" in [index.name for index in schema.tables[0].indexes]


def test_an_index_that_a_setting_decides_on_is_reported(workspace):
    code = f'db.execute("{NOTE}")\nif settings.fast:\n  db.execute("CREATE INDEX a ON note (body)")'
    schema = workspace.write({"db.py": code}).one()
    assert [each.location.line for each in schema.unchecked] == [3]
    assert not schema.tables[0].complete


@pytest.mark.parametrize(
    "code",
    [
        'SCHEMA = "{whole}"\ndef migrate_1_to_2(db):\n  db.execute("{add}")',
        'if version == 0:\n  db.execute("{whole}")\nelif version == 1:\n  db.execute("{add}")',
        'S = "{whole}"\nMIGRATIONS = ["{add}"]\nclass SqliteStore:\n  if version == 0: run(S)',
        'SCHEMA_V1 = "{note}"\nSCHEMA_V2 = "{whole}"',
        'MIGRATIONS = ["{whole}", "{add}"]\nIGNORED = "duplicate column"',
    ],
)
def test_a_full_schema_wins_over_the_upgrades_that_lead_to_it(workspace, code):
    whole = "CREATE TABLE IF NOT EXISTS note (id INTEGER PRIMARY KEY, title TEXT, body TEXT)"
    schema = workspace.write({"db.py": code.format(whole=whole, add=ADD, note=NOTE)}).one()
    assert (schema.layout.runner, schema.unchecked) == (Runner.SOURCE, ())
    assert columns(schema) == ["id", "title", "body"]


@pytest.mark.parametrize(("heading", "is_guess"), [("import sqlite3", False), ("", True)])
def test_the_driver_that_a_program_imports_settles_its_engine(workspace, heading, is_guess):
    schema = workspace.write({"db.py": f'{heading}\ndb.execute("{NOTE}")'}).one()
    assert (schema.dialect, schema.layout.guessed_dialect) == (Dialect.SQLITE, is_guess)


def test_keys_and_queries_are_found_in_the_file_that_holds_the_schema(workspace):
    code = """import uuid
db.execute("CREATE TABLE event (id TEXT PRIMARY KEY, body TEXT)")
db.execute("INSERT INTO event (id, body) VALUES (?, ?)", (str(uuid.uuid4()), body))
db.execute("SELECT body FROM event ORDER BY rowid")
"""
    schema = workspace.write({"db.py": code}).one()
    facts = scan(Project(workspace.root), [schema])
    assert len(facts.keys) == 1
    assert [mention.location.line for mention in facts.mentions["db.py", "event"]] == [4]


def test_databases_that_are_opened_apart_stay_apart(workspace):
    def store(table):
        return (
            f'package a\nfunc f() {{ db := sql.Open("sqlite3", name); db.Exec("CREATE TABLE {table} (a)") }}'
        )

    found = workspace.write({"a/users.go": store("users"), "a/posts.go": store("posts")}).read()
    assert tables(found) == {("a/posts.go", "sqlite"): ["posts"], ("a/users.go", "sqlite"): ["users"]}


def test_tables_that_are_made_in_several_files_stay_together(workspace):
    files = {
        "app/a.py": f'import psycopg\ndb.execute("{TAG}")',
        "app/b.py": f'import psycopg\ndb.execute("{NOTE}")',
        "app/c.py": 'import psycopg\ndb.execute("CREATE TABLE other (id bigint)")',
    }
    assert tables(workspace.write(files).read()) == {("app", "postgres"): ["note", "other", "tag"]}
    assert sorted(names(workspace.one("app/a.py"))) == ["note", "other", "tag"]


@pytest.mark.parametrize(
    "code",
    [
        'SQLITE_SCHEMA = "{lite}"\nPOSTGRES_SCHEMA = "{server}"\nMSSQL_SCHEMA = "CREATE TABLE x (a int)"',
        'SCHEMAS = {{"sqlite": "{lite}", "postgresql": "{server}"}}',
        'if engine == "postgres":\n  db.execute("{server}")\nelse:\n  db.execute("{lite}")',
        'A = "{lite}"\nB = "{server}"',
    ],
)
def test_variants_for_several_engines_are_told_apart(workspace, code):
    server = "CREATE TABLE note (id BIGSERIAL PRIMARY KEY, doc JSONB)"
    found = workspace.write({"db.py": code.format(lite=NOTE, server=server)}).read()
    assert {schema.dialect: columns(schema) for schema in found} == {
        Dialect.SQLITE: ["id", "body"],
        Dialect.POSTGRES: ["id", "doc"],
    }
    assert {name for schema in found for name in names(schema)} == {"note"}


def typeorm(name, up, down=""):
    return (
        f"export class {name} implements MigrationInterface {{\n  async up(queryRunner) {{ {up} }}\n"
        f"  async down(queryRunner) {{ {down} }}\n}}"
    )


def history(workspace, files):
    (schema,) = workspace.write(files).read(keep=lambda layout: layout.files)
    assert schema.layout.is_migrations
    return schema, [([s.text for s in r.up], [s.text for s in r.down]) for r in schema.history]


@pytest.mark.parametrize(
    ("files", "has_down"),
    [
        ({"db.py": f'MIGRATIONS = ["{NOTE}", "{ADD}"]'}, False),
        ({"db.py": f'MIGRATIONS = {{10: "{ADD}", 9: "{NOTE}"}}'}, False),
        ({"db.py": f'B = "{ADD}"\nA = "{NOTE}"\nMIGRATIONS = [A, B]'}, False),
        ({"db.py": f'SCHEMA = "{NOTE}"\nif version < 2:\n  db.execute("{ADD}")'}, False),
        ({"db.py": f'def upgrade_to_10(): run("{ADD}")\ndef upgrade_to_9(): run("{NOTE}")'}, False),
        ({"db.ts": f'const migrations = [{{ up: "{NOTE}" }}, {{ up: "{ADD}", down: "{UNDO}" }}]'}, True),
        (
            {"db.rs": f'fn f() {{ Migrations::new(vec![M::up("{NOTE}"), M::up("{ADD}").down("{UNDO}")]); }}'},
            True,
        ),
        (
            {
                "db.go": f"package a\nvar migrations = []func(){{ func() {{ x(`{NOTE}`) }}, b }}\n"
                f"func b() {{ x(`{ADD}`) }}"
            },
            False,
        ),
        ({"Db.kt": f'fun f() {{ when (version) {{\n 0 -> x("{NOTE}")\n 1 -> x("{ADD}")\n }} }}'}, False),
        (
            {
                "Db.swift": f'm.registerMigration("b") {{ x("{NOTE}") }}\n'
                f'm.registerMigration("a") {{ x("{ADD}") }}'
            },
            False,
        ),
        (
            {
                "migrations/9_a.go": f"package m\nfunc upA() {{ tx.Exec(`{NOTE}`) }}",
                "migrations/10_b.go": f"package m\nfunc upB() {{ x(`{ADD}`) }}\n"
                f"func downB() {{ x(`{UNDO}`) }}",
            },
            True,
        ),
        (
            {
                "migration/1700000000001-A.ts": typeorm("A1700000000001", f"q(`{NOTE}`)"),
                "migration/1700000000002-B.ts": typeorm("B1700000000002", f"q(`{ADD}`)", f"q(`{UNDO}`)"),
            },
            True,
        ),
    ],
)
def test_ordered_migrations_are_one_script_each(workspace, files, has_down):
    schema, steps = history(workspace, files)
    assert steps == [([NOTE], []), ([ADD], [UNDO] * has_down)]
    assert len(set(schema.layout.files)) == 2


def test_a_migration_keeps_its_data_statements_and_says_which_depend_on_the_program(workspace):
    copy = "UPDATE note SET title = body"
    step = f'def b(db):\n  run("{ADD}")\n  run("{copy}")\n  run("UPDATE note SET body = ?", x)'
    schema, steps = history(workspace, {"db.py": f'{step}\nMIGRATIONS = ["{NOTE}", b]'})
    assert steps[1][0][:2] == [ADD, copy]
    assert [(each.location.line, each.cause) for each in schema.history[1].problems] == [
        (4, Cause.NOT_FOLLOWED)
    ]


def test_a_builders_call_among_sql_is_reported(workspace):
    files = {
        "migration/1-A.ts": typeorm("A1", f"q(`{NOTE}`); q(`{TAG}`)"),
        "migration/2-B.ts": typeorm("B2", "queryRunner.addColumn('tag', column)"),
    }
    schema = workspace.write(files).one()
    assert schema.layout.runner is Runner.TYPEORM
    assert [table.complete for table in schema.tables] == [True, False]
    assert [str(each.location) for each in schema.unchecked] == ["migration/2-B.ts:2"]


def test_a_generated_migration_with_very_long_lines_is_read(workspace):
    wide = ", ".join(f"column_{n} TEXT" for n in range(400))
    files = {"migration/1-A.ts": typeorm("A1", f"q(`CREATE TABLE note ({wide})`)")}
    assert len(columns(workspace.write(files).one())) == 400


def test_source_that_does_not_parse_is_reported(workspace):
    code = f'db.execute("{NOTE}")\ndb.execute("""\n{TAG}\n'
    schema = workspace.write({"db.py": code}).one()
    assert [(each.location.line, each.cause) for each in schema.unchecked] == [(3, Cause.UNREADABLE)]


MAKER = f'def make(name):\n    db.execute(f"{HEAD}{{name}}{REST}")\ndb.execute("CREATE TABLE tag (a TEXT)")\n'


@pytest.mark.parametrize(
    ("own", "other", "is_known"),
    [
        ('make("note")', "", True),
        ('make(name="note")', 'from db import make\nmake("note_new")', True),
        ('make("note")', 'from db import make\nmake("draft")', False),
        ('make("note")\nmake(chosen())', "", False),
        ('make("note")\nlist(map(make, more))', "", False),
    ],
)
def test_a_tables_name_may_be_the_one_literal_that_its_function_is_given(workspace, own, other, is_known):
    schema = workspace.write({"db.py": MAKER + own, "upgrade.py": other}).one()
    assert ("note" in names(schema), bool(schema.unchecked)) == (is_known, not is_known)


@pytest.mark.parametrize(
    ("conforms", "ending", "expected"),
    [
        ("{", ".rawValue", ["id", "made_at"]),
        ("{", "", ["id", "made"]),
        (", CustomStringConvertible { var description: String { rawValue }", "", ["id", "made_at"]),
    ],
)
def test_columns_may_be_the_cases_of_a_swift_enum(workspace, conforms, ending, expected):
    code = f'enum Column: String{conforms}\n case id, made = "made_at"\n}}\n'
    code += f'db.execute("CREATE TABLE note (\\(Column.id{ending}) TEXT, \\(Column.made{ending}) REAL)")\n'
    assert columns(workspace.write({"Store.swift": code}).one()) == expected


REBUILD = """
if version < 2:
    try:
        db.execute(built_elsewhere())
        db.execute("ALTER TABLE note RENAME TO note_backup")
        db.execute("ALTER TABLE note_new RENAME TO note")
        db.execute("DROP TABLE note_backup")
    except Error:
        pass
"""


def test_a_rebuild_whose_new_table_is_made_out_of_sight_does_not_lose_the_table_in_silence(workspace):
    beside_schema = workspace.write({"db.py": f'db.execute("{NOTE}; {TAG}")\n{REBUILD}'}).one()
    assert (names(beside_schema), beside_schema.unchecked) == (["note", "tag"], ())
    files = {"db.py": "", "migrations/1_a.py": f'db.execute("{NOTE}; {TAG}")', "migrations/2_b.py": REBUILD}
    in_series = workspace.write(files).one()
    assert "note_new RENAME" in in_series.unchecked[0].location.text
