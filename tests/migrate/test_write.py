"""What --write adds to each layout, and how it edits a plain schema file."""

import re
import shutil
from datetime import UTC, datetime

import pytest

import idlint
from idlint.errors import IdlintError, RefusedError
from idlint.migrate.numbering import next_name
from tests.conftest import CASES
from tests.migrate.careless import contents, database, migrate

SCHEMA = """\
CREATE TABLE t (id TEXT PRIMARY KEY DEFAULT (lower(hex(randomblob(16)))), name TEXT) WITHOUT ROWID;
CREATE TABLE kid (n INTEGER PRIMARY KEY, t_id TEXT REFERENCES t (id) ON DELETE CASCADE);
"""
ROWS = "INSERT INTO t (name) VALUES ('a'), ('b'); INSERT INTO kid (t_id) SELECT id FROM t;"
REBUILD = "t:time-ordered-key"
NAME = "time_ordered_key_t"
SQLX = {"Cargo.toml": '[dependencies]\nsqlx = "*"\n', "migrations/0001_init.sql": SCHEMA}

#: The files that are there; the files that are added, with how each starts.
LAYOUTS = {
    "numbered": (
        {"migrations/001_a.sql": SCHEMA, "migrations/002_b.sql": "CREATE INDEX n ON t (name);"},
        {f"003_{NAME}.sql": "-- t:"},
    ),
    "sqlx": (SQLX, {f"0002_{NAME}.sql": "-- t:"}),
    "golang-migrate": (
        {"migrations/000009_init.up.sql": SCHEMA, "migrations/000009_init.down.sql": "DROP TABLE t;"},
        {f"000010_{NAME}.up.sql": "-- t:", f"000010_{NAME}.down.sql": ""},
    ),
    "goose": (
        {"migrations/00001_init.sql": f"-- +goose Up\n{SCHEMA}", "migrations/00002_seed.go": "package db"},
        {f"00003_{NAME}.sql": "-- +goose Up\n"},
    ),
    "dbmate": (
        {"migrations/29990101000000_init.sql": f"-- migrate:up\n{SCHEMA}-- migrate:down\n"},
        {f"29990101000001_{NAME}.sql": "-- migrate:up\n"},
    ),
    "sql-migrate": (
        {"migrations/1-init.sql": f"-- +migrate Up\n{SCHEMA}"},
        {f"2-{NAME}.sql": "-- +migrate Up\n"},
    ),
    "diesel": (
        {"migrations/2999-01-01-000000_init/up.sql": SCHEMA},
        {
            f"2999-01-01-000001_{NAME}/up.sql": "-- t:",
            f"2999-01-01-000001_{NAME}/down.sql": "",
        },
    ),
    "flyway": (
        {"migrations/V1_9__init.sql": SCHEMA, "migrations/R__views.sql": "CREATE VIEW v AS SELECT 1;"},
        {f"V1_10__{NAME}.sql": "-- t:"},
    ),
    "refinery": (
        {"Cargo.toml": "[package]", "migrations/V1__init.sql": SCHEMA},
        {f"V2__{NAME}.sql": "-- t:"},
    ),
    "d1": (
        {"wrangler.toml": "[[d1_databases]]", "migrations/0000_init.sql": SCHEMA},
        {f"0001_{NAME}.sql": "-- t:"},
    ),
    "atlas": (
        {"migrations/atlas.sum": "h1:x", "migrations/1_init.sql": SCHEMA},
        {f"2_{NAME}.sql": "-- t:"},
    ),
}


def tree(folder):
    files = (path for path in folder.root.rglob("*") if path.is_file())
    return {path.relative_to(folder.root).as_posix(): path.read_bytes().decode() for path in files}


def project(folder, files):
    for name, text in files.items():
        folder.write(name, text)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_next_migration_is_added_in_the_runners_own_way(folder, layout):
    files, expected = LAYOUTS[layout]
    project(folder, files)
    migration = migrate(folder, REBUILD, path="migrations", write=True)
    now = tree(folder)
    assert {name: now[name] for name in files} == files
    assert set(now) - set(files) == set(migration.written) == {f"migrations/{name}" for name in expected}
    assert all(now[f"migrations/{name}"].startswith(start) for name, start in expected.items())

    up, *down = re.split(r"(?m)^-- (?:\+goose Down|migrate:down|\+migrate Down).*", now[migration.written[0]])
    down += [now[name] for name in migration.written if name.endswith("down.sql")]
    db = database(f"PRAGMA foreign_keys = ON; {SCHEMA}{files.get('migrations/002_b.sql', '')}{ROWS}")
    before = contents(db)
    db.execute(f"BEGIN; {up} COMMIT").fetchall()
    assert (contents(db)["t"], contents(db)["kid"]) == (before["t"], before["kid"])
    assert contents(db) != before
    for script in down:
        db.execute(script).fetchall()
        assert contents(db) == before

    report = idlint.check("migrations", cwd=folder.root, bench=False)
    assert not report.schemas[0].unchecked
    assert "random-clustered-key" not in {finding.rule for finding in report.findings}


@pytest.mark.parametrize(
    ("last", "others", "expected"),
    [
        ("9_a.sql", ["10_b.go"], "11_x"),
        ("20240101120000_a.sql", [], "20300203040506_x"),
        ("2024-01-01-120000_a", [], "2030-02-03-040506_x"),
        ("1700000000_a.sql", [], "1896321906_x"),
        ("1.2.9.sql", [], "1.2.10"),
        ("V20240101120000__a.sql", [], "V20300203040506__x"),
    ],
)
def test_a_name_follows_the_style_of_the_last(last, others, expected):
    assert next_name(last, others, "x", datetime(2030, 2, 3, 4, 5, 6, tzinfo=UTC)) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"9_a/up.sql": SCHEMA}, f"90_{NAME}/up.sql"),
        ({"09_a.sql": SCHEMA, "atlas.sum": ""}, f"10_{NAME}.sql"),
        ({"10_a.sql": SCHEMA, "2_b.sql": "SELECT 1;", "atlas.sum": ""}, f"3_{NAME}.sql"),
        ({"9_a.up.sql": SCHEMA, "atlas.sum": ""}, f"10_{NAME}.up.sql"),
        ({"core/V1__a.sql": SCHEMA, "more/deeper/V7__b.sql": "SELECT 1;"}, f"more/deeper/V8__{NAME}.sql"),
        ({"V1__a.sql": SCHEMA, "../src/db/V4__Fill.java": "class V4__Fill {}"}, f"V5__{NAME}.sql"),
        ({"V1__a.sql": SCHEMA, "B3__all.sql": SCHEMA}, f"V4__{NAME}.sql"),
    ],
)
def test_the_next_migration_is_the_last_in_the_runners_own_order(folder, files, expected):
    (folder.root / "migrations").mkdir()
    project(folder, {f"migrations/{name}": text for name, text in files.items()})
    assert migrate(folder, REBUILD, path="migrations", write=True).written[0] == f"migrations/{expected}"
    (schema,) = idlint.check("migrations", cwd=folder.root, bench=False).schemas
    assert schema.layout.files[-1] == f"migrations/{expected}"


def test_no_file_is_added_where_no_number_would_sort_last(folder):
    project(folder, files := {"migrations/9_a.sql": f"-- migrate:up\n{SCHEMA}"})
    with pytest.raises(
        RefusedError, match=f"dbmate orders migrations as text, so 10_{NAME} would run before"
    ):
        migrate(folder, REBUILD, path="migrations", write=True)
    assert tree(folder) == files


@pytest.mark.parametrize(
    ("layout", "url"),
    [("atlas", "file://migrations"), ("golang-migrate", "'file://migrations?format=golang-migrate'")],
)
def test_atlas_sum_must_be_made_again_whichever_runner_it_lies_beside(folder, layout, url):
    project(folder, LAYOUTS[layout][0] | {"migrations/atlas.sum": "h1:x"})
    assert (
        f"atlas migrate hash --dir {url}`" in migrate(folder, REBUILD, path="migrations", write=True).to_do[0]
    )


@pytest.mark.parametrize("case", sorted(path.name for path in (CASES / "released").iterdir()))
def test_migrations_that_the_first_release_wrote_are_read_whole(folder, case):
    shutil.copytree(CASES / "released" / case, folder.root, dirs_exist_ok=True)
    (schema,) = idlint.check(cwd=folder.root, bench=False).schemas
    assert (len(schema.layout.files), sorted(schema.table_names), schema.unchecked) == (2, ["kid", "t"], ())
    assert "julianday" in schema.table("t").sql
    assert [(key.parent, key.on_delete) for key in schema.table("kid").foreign_keys] == [("t", "CASCADE")]
    assert schema.table("kid").find_index("kid_t_id_idx")


def test_the_way_back_fails_where_there_is_none(folder):
    project(folder, LAYOUTS["golang-migrate"][0])
    _, down = migrate(folder, "t:binary-uuid", path="migrations", write=True).written
    with pytest.raises(Exception, match="this migration cannot be undone"):
        database(tree(folder)[down])


def test_nothing_is_left_if_one_file_cannot_be_written(folder, monkeypatch):
    project(folder, LAYOUTS["golang-migrate"][0] | {"migrations/taken.down.sql": "mine"})
    before = tree(folder)
    monkeypatch.setattr("idlint.migrate.folder.next_name", lambda *_, **__: "taken")
    with pytest.raises(IdlintError, match=r"migrations/taken\.down\.sql cannot be written"):
        migrate(folder, REBUILD, path="migrations", write=True)
    assert tree(folder) == before


def test_a_sibling_dialect_is_named_and_line_ends_are_followed(folder):
    crlf = f"-- +goose Up\n{SCHEMA}".replace("\n", "\r\n")
    other = "-- +goose Up\nCREATE TABLE t (id uuid PRIMARY KEY);"
    project(folder, {"migrations/sqlite/1_init.sql": crlf, "migrations/postgres/1_init.sql": other})
    migration = migrate(folder, "kid:add-index", path="migrations/sqlite", write=True)
    assert "migrations/postgres" in migration.to_do[-1]
    assert not re.search(r"(?<!\r)\n", tree(folder)[migration.written[0]])


def test_a_directive_in_the_schemas_own_text_is_not_handed_to_the_runner(folder):
    schema = SCHEMA.replace("name TEXT", "name TEXT DEFAULT '--> statement-breakpoint'")
    project(folder, {"migrations/1_init.sql": f"-- +goose Up\n{schema}"})
    with pytest.raises(RefusedError, match="which the runner would obey"):
        migrate(folder, REBUILD, path="migrations", write=True)


def test_prisma_gets_the_model_change_and_no_file(folder):
    files = {"prisma/migrations/20240101000000_init/migration.sql": SCHEMA}
    project(folder, files)
    migration = migrate(folder, "kid:add-index", path="prisma/migrations", write=True)
    assert tree(folder) == files
    assert 'add `@@index([t_id], map: "kid_t_id_idx")`' in migration.to_do[0]
    assert "prisma migrate dev --create-only" in migration.to_do[1]


def test_a_schema_file_is_edited_in_place_and_the_script_is_for_old_databases(folder):
    text = """-- Things.
create table if not exists t (
  id   text primary key default (lower(hex(randomblob(16)))), -- the key
  name text constraint named check (name <> '')
) without rowid;
create index if not exists t_id on t (id); -- needless

create table if not exists kid (n integer primary key, t_id text references t (id)); -- last
"""
    path = folder.write("schema.sql", text.replace("\n", "\r\n"))
    migration = migrate(folder, "t:use-rowid", "t:drop-index", "kid:add-index", write=True)
    expected = text.replace(" without rowid", "").replace("text primary", "text not null primary")
    expected = expected.replace("create index if not exists t_id on t (id); -- needless\n", "")
    expected += "CREATE INDEX IF NOT EXISTS kid_t_id_idx ON kid (t_id);\n"
    assert path.read_bytes().decode() == expected.replace("\n", "\r\n")
    assert contents(database(text + migration.script)) == contents(database(expected))


def test_a_table_that_was_altered_later_in_the_file_is_not_edited(folder):
    path = folder.write("schema.sql", text := f"{SCHEMA}ALTER TABLE t ADD COLUMN more;")
    with pytest.raises(RefusedError, match="No one statement defines table t"):
        migrate(folder, REBUILD, write=True)
    assert path.read_text() == text


def test_a_file_that_is_named_like_a_migration_is_never_edited(folder):
    path = folder.write("sql/001_init.sql", SCHEMA)
    with pytest.raises(RefusedError, match="is named like a migration"):
        migrate(folder, REBUILD, path="sql/001_init.sql", write=True)
    assert path.read_text() == SCHEMA


def test_nothing_is_written_that_the_files_own_rows_would_break(folder):
    path = folder.write(
        "schema.sql", text := (CASES / "migration" / "link-duplicates.sql").read_text("utf-8")
    )
    assert "cannot be applied yet" in migrate(folder, "t:add-unique").script
    with pytest.raises(RefusedError, match="t:add-unique cannot be applied yet"):
        migrate(folder, "t:add-unique", write=True)
    assert path.read_text("utf-8") == text
