"""`idlint migrate`, from choosing proposals to what it prints."""

import pytest

import idlint
from idlint.errors import IdlintError
from idlint.migrate.sqlite.drift import essence
from idlint.model.edits import Edit
from tests.migrate.careless import database, migrate
from tests.migrate.test_write import SCHEMA, project

EVERY_KIND = """
CREATE TABLE t (
  id TEXT PRIMARY KEY DEFAULT (lower(hex(randomblob(16)))),
  body TEXT -- idlint: bytes=1500
) WITHOUT ROWID;
CREATE INDEX t_id ON t (id);
CREATE TABLE shown (id INTEGER PRIMARY KEY); -- idlint: exposed
CREATE TABLE plain (id INT PRIMARY KEY, name TEXT);
CREATE TABLE link (
  id INTEGER PRIMARY KEY,
  plain_id INT NOT NULL REFERENCES plain,
  shown_id INT NOT NULL REFERENCES shown
);
CREATE TABLE pair (a INT REFERENCES plain, b INT REFERENCES shown, PRIMARY KEY (a, b));
CREATE TABLE dated (
  id BLOB NOT NULL PRIMARY KEY, -- idlint: key=uuid7
  created_at INTEGER NOT NULL DEFAULT (unixepoch())
) WITHOUT ROWID;
"""


def test_every_kind_of_proposal_has_a_script_that_gives_the_ddl_that_was_shown(folder):
    report = folder.check(EVERY_KIND, select=["all"])
    proposals = {p.kind: p for finding in report.findings for p in finding.proposals}
    assert {type(edit) for proposal in proposals.values() for edit in proposal.edits} == set(Edit.__args__)
    for proposal in proposals.values():
        db = database(EVERY_KIND + migrate(folder, proposal.id).script)
        made = db.execute(
            "SELECT sql FROM sqlite_schema WHERE tbl_name = ? AND sql NOT NULL", (proposal.table,)
        )
        assert all(essence(sql) in essence(proposal.ddl) for (sql,) in made), proposal.id


def test_the_script_goes_to_stdout_and_the_account_to_stderr(folder):
    folder.write("schema.sql", SCHEMA)
    done = folder.run("migrate", "schema.sql", "--no-bench")
    assert done.returncode == 0
    assert "Rehearsed on 200 generated rows" in done.stderr
    assert "of extra disk" in done.stderr
    assert "inserts, updates and deletes did the same before and after" in done.stderr
    assert "It needs SQLite 3.33 or later" in done.stdout
    assert "BLOB" not in done.stdout, "what breaks queries is taken only when asked for"
    assert database(SCHEMA + done.stdout).execute("SELECT name FROM pragma_index_list('kid')").get


def test_a_refusal_prints_no_script_and_exits_with_1(folder):
    folder.write("schema.sql", f"{SCHEMA}CREATE TABLE log (t_id TEXT);")
    done = folder.run("migrate", "schema.sql", "--proposal", "t:binary-uuid")
    assert (done.returncode, done.stdout) == (1, "")
    assert "log.t_id (schema.sql:3" in done.stderr


def test_every_undeclared_reference_is_named_until_the_settings_say_what_it_is(folder):
    folder.write("migrations/1_init.sql", f"{SCHEMA}CREATE TABLE log (t_id TEXT, other_t_id TEXT);")
    with pytest.raises(IdlintError, match=r"log\.t_id .* idlint\.toml\. The same goes for log\.other_t_id"):
        migrate(folder, "t:binary-uuid", path="migrations")
    settings = '[tables.log.columns]\nt_id.references = "t.id"\nother_t_id.references = "none"\n'
    folder.write("idlint.toml", settings)
    script = migrate(folder, "t:binary-uuid", path="migrations").script
    assert "CREATE TABLE [main].log (t_id BLOB, other_t_id TEXT);" in script


def test_a_schema_that_was_read_in_part_says_so(folder):
    folder.write("schema.sql", f"{SCHEMA}CREATE TABLE broken (;")
    assert "read only in part" in migrate(folder, "kid:add-index").to_do[-1]
    with pytest.raises(IdlintError, match="--strict"):
        migrate(folder, "kid:add-index", strict=True)


@pytest.mark.parametrize(
    ("files", "options", "is_guess"),
    [
        ({}, {}, True),
        ({"go.mod": "require (\n modernc.org/sqlite v1\n github.com/go-sql-driver/mysql v1\n)"}, {}, True),
        ({}, {"dialect": "sqlite"}, False),
        ({"idlint.toml": 'dialect = "sqlite"'}, {}, False),
        ({"go.mod": "require modernc.org/sqlite v1"}, {}, False),
        (
            {"schema.sql": "CREATE TABLE t (id bigint PRIMARY KEY, name varchar(9) COLLATE NOCASE);"},
            {},
            False,
        ),
    ],
)
def test_a_guessed_dialect_is_said_to_be_a_guess(folder, files, options, is_guess):
    project(folder, {"schema.sql": "CREATE TABLE t (id bigint PRIMARY KEY, name varchar(9));"} | files)
    migration = migrate(folder, "t:rowid-alias", **options)
    assert ("SQLite is a guess" in migration.script) == is_guess
    assert any("SQLite is a guess" in line for line in migration.to_do) == is_guess


def test_check_too_says_that_the_dialect_is_a_guess(folder):
    folder.write("schema.sql", "CREATE TABLE t (id bigint PRIMARY KEY, name varchar(9));")
    assert "SQLite is a guess" in folder.run("check", "--no-bench").stdout
    assert "guess" not in folder.run("check", "--no-bench", "--dialect=sqlite").stdout
    assert folder.json("--no-bench")["schemas"][0]["dialect_guessed"]


def test_a_misspelt_proposal_gets_the_nearest(folder):
    folder.write("schema.sql", SCHEMA)
    with pytest.raises(IdlintError, match="did you mean 'kid:add-index'"):
        migrate(folder, "kid:addindex")


def test_one_plain_index_is_one_statement(folder):
    folder.write("schema.sql", SCHEMA)
    lines = migrate(folder, "kid:add-index").script.splitlines()
    assert [line for line in lines if not line.startswith("--")] == [
        "CREATE INDEX [main].kid_t_id_idx ON kid (t_id);"
    ]


def test_an_id_made_in_code_needs_no_script_and_shows_the_call_site(folder):
    folder.write("schema.sql", "CREATE TABLE event (id TEXT PRIMARY KEY, note TEXT) WITHOUT ROWID;")
    insert = 'db.Exec("INSERT INTO event (id, note) VALUES (?, ?)", uuid.NewString(), note)'
    folder.write(
        "app.go", f'package app\nimport "github.com/google/uuid"\nfunc add(note string) {{\n{insert}\n}}\n'
    )
    migration = migrate(folder, write=True)
    assert (migration.steps, migration.written) == ((), ())
    assert "In app.go:4" in migration.script
    assert "uuid.NewV7()" in migration.script

    folder.write("schema.sql", (folder.root / "schema.sql").read_text() + "CREATE INDEX again ON event (id);")
    migration = migrate(folder, "event:time-ordered-key", "event:drop-index")
    assert "v7" not in migration.script.lower(), "beside a script, the change in code is said apart"
    assert all(words in " ".join(migration.to_do) for words in ("UUIDv7", "In app.go:4", "uuid.NewV7()"))


def test_a_conversion_says_which_queries_must_change(folder):
    folder.write("schema.sql", SCHEMA)
    folder.write("app.py", '\n\ndb.execute("SELECT n FROM kid WHERE t_id = ?", (key,))')
    migration = migrate(folder, "t:binary-uuid")
    assert "kid.t_id as 16 bytes" in migration.script
    assert "app.py" not in migration.script
    assert any("kid.t_id as 16 bytes" in line and "app.py:3" in line for line in migration.to_do)


def test_a_database_is_never_written_to(folder):
    database(SCHEMA, folder.root / "app.db").close()
    before = (folder.root / "app.db").read_bytes()
    assert migrate(folder, "t:use-rowid", path="app.db").rehearsal.database == "app.db"
    with pytest.raises(IdlintError, match="never writes to a database"):
        migrate(folder, "t:use-rowid", path="app.db", write=True)
    assert (folder.root / "app.db").read_bytes() == before


def test_a_name_cannot_break_out_of_a_comment_or_reach_the_terminal_from_one(folder):
    name = '"x\nDROP TABLE keep; --\x1b[2J"'
    schema = f"CREATE TABLE keep (a INTEGER PRIMARY KEY); CREATE TABLE {name} (id INT PRIMARY KEY);"
    (proposal,) = (p for f in folder.check(schema).findings for p in f.proposals if p.kind == "rowid-alias")
    script = idlint.plan_migration("schema.sql", proposals=[proposal.id], cwd=folder.root).script
    assert database(schema + script).execute("SELECT count(*) FROM keep").get == 0
    assert not any("\x1b" in line for line in script.splitlines() if line.startswith("--"))
