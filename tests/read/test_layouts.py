import json

import pytest

from idlint.model.layout import Runner
from tests.read.workspace import names, unchecked

ONE, TWO, THREE = "CREATE TABLE t (a);", "ALTER TABLE t ADD b;", "ALTER TABLE t ADD c;"
DOWN = "DROP TABLE t;"


def steps(*files, wrap="{}"):
    return {name: wrap.format(sql) for name, sql in zip(files, (ONE, TWO, THREE), strict=True)}


NUMBERED = steps("1_a.sql", "2_b.sql", "10_c.sql")
AS_TEXT = steps("10_a.sql", "1_b.sql", "9_c.sql")
CHECKPOINT = "-- atlas:checkpoint\n\n"
JOURNAL = json.dumps({"entries": [{"tag": tag} for tag in ("0002_a", "0000_b", "0001_c")]})
LAYOUTS = [
    (Runner.NUMBERED, NUMBERED | {"seed.sql": "DROP TABLE t;"}),
    (Runner.NUMBERED, steps("1.2.0.sql", "1.9.sql", "1.21.2.sql")),
    (Runner.NUMBERED, steps("1_up.sql", "2_scale_down.sql", "3_c.sql") | {"1_down.sql": DOWN}),
    (Runner.NUMBERED, steps("1/a.sql", "2/a.sql", "10/a.sql")),
    (Runner.NUMBERED, steps("init.sql", "1_b.sql", "2_c.sql")),
    (Runner.SQLX, NUMBERED | {"../Cargo.toml": 'sqlx = "0.8"'}),
    (Runner.D1, NUMBERED | {"../wrangler.toml": "[[d1_databases]]"}),
    (Runner.ATLAS, AS_TEXT | {"atlas.sum": ""}),
    (
        Runner.ATLAS,
        {"1_a.sql": CHECKPOINT + ONE, "2_b.sql": TWO, "atlas.sum": ""}
        | {"3_checkpoint.sql": f"{CHECKPOINT}CREATE TABLE t (a, b);", "4_c.sql": THREE},
    ),
    (Runner.GOLANG_MIGRATE, steps("1_a.up.sql", "2_b.up.sql", "10_c.up.sql") | {"atlas.sum": ""}),
    (Runner.GOOSE, steps(*NUMBERED, wrap="-- +goose Up\n{}") | {"atlas.sum": ""}),
    (Runner.DIESEL, steps("1_a/up.sql", "10_b/up.sql", "9_c/up.sql")),
    (Runner.PRISMA, steps("10_a/migration.sql", "1_b/migration.sql", "9_c/migration.sql")),
    (Runner.FLYWAY, steps("core/V1__a.sql", "billing/old/V2__b.sql", "core/V3__c.sql")),
    (Runner.FLYWAY, steps("V1__a.sql", "later/V2__b.sql", "views/R__c.sql")),
    (Runner.GOLANG_MIGRATE, steps("1_a.up.sql", "2_b.up..sql", "10_c.up.sql") | {"1_a.down.sql": DOWN}),
    (Runner.GOOSE, steps(*NUMBERED, wrap=f"-- +goose Up\n{{}}\n-- +goose Down\n{DOWN}")),
    (Runner.DBMATE, steps(*AS_TEXT, wrap=f"-- migrate:up\n{{}}\n-- migrate:down\n{DOWN}")),
    (Runner.SQL_MIGRATE, steps(*NUMBERED, wrap=f"-- +migrate Up\n{{}}\n-- +migrate Down\n{DOWN}")),
    (
        Runner.DIESEL,
        steps("2023-12-31-235959_a/up.sql", "20240101_b/up.sql", "2024-02-01-000000_c/up.sql")
        | {"20240101_b/down.sql": DOWN},
    ),
    (Runner.PRISMA, steps("0_a/migration.sql", "20240101120000_b/migration.sql", "20240102_c/migration.sql")),
    (Runner.DRIZZLE, steps(*(f"2024{n}_x/migration.sql" for n in "123")) | {"20241_x/snapshot.json": "{}"}),
    (
        Runner.DRIZZLE,
        steps("0002_a.sql", "0000_b.sql", "0001_c.sql")
        | {"0003_stray.sql": DOWN, "meta/_journal.json": JOURNAL},
    ),
    (Runner.FLYWAY, steps("V1__a.sql", "V1_2__b.sql", "V1_10__c.sql") | {"U1_2__b.sql": DOWN}),
    (
        Runner.FLYWAY,
        steps("B2__a.sql", "2024/V3__b.sql", "R__c.sql") | {"V1__old.sql": "CREATE TABLE o (a);"},
    ),
    (Runner.REFINERY, steps("V1__a.sql", "U2__b.sql", "U10__c.sql")),
]


@pytest.mark.parametrize(("runner", "files"), LAYOUTS)
def test_each_layout_applies_its_up_files_in_its_own_order(workspace, runner, files):
    (workspace.root / "migrations").mkdir()
    schema = workspace.write({f"migrations/{name}": text for name, text in files.items()}).one("migrations")
    assert (schema.path, schema.layout.runner, schema.unchecked) == ("migrations", runner, ())
    assert [column.name for column in schema.table("t").columns] == ["a", "b", "c"]
    assert workspace.one().layout == workspace.one(schema.layout.files[-1]).layout == schema.layout


def test_supabase_sorts_as_text(workspace):
    files = {f"supabase/migrations/{name}": sql.replace("a)", "a int)") for name, sql in AS_TEXT.items()}
    assert workspace.write(files).one().layout.files == tuple(files)


@pytest.mark.parametrize("folders", [("sqlite/V1", "mysql/V2"), ("shop/V1", "audit/V1")])
def test_flyway_subfolders_for_other_engines_or_with_the_same_versions_stay_apart(workspace, folders):
    files = {f"db/migration/{name}__a.sql": f"CREATE TABLE t{n} (a INT);" for n, name in enumerate(folders)}
    assert sorted(names(schema) for schema in workspace.write(files).read()) == [["t0"], ["t1"]]


def test_files_of_one_folder_are_judged_within_it_once(workspace):
    files = steps("m/1_a.up.sql", "m/2_b.up.sql", "m/3_c.up.sql") | {"m/3_c.down.sql": DOWN}
    assert workspace.write(files).one(*files, "m").path == "m"


def test_upgrade_scripts_give_way_to_the_full_schema_beside_them(workspace):
    workspace.write({"db/Schema.sql": "CREATE TABLE t (a, b, c);", "db/1. b.sql": TWO, "db/2. c.sql": THREE})
    assert [workspace.one(*paths).path for paths in ([], ["db"], ["db/1. b.sql"])] == ["db/Schema.sql"] * 3


def test_dated_dumps_are_not_migrations(workspace):
    workspace.write({"2024-01-01.sql": ONE, "2024-02-01.sql": ONE})
    assert workspace.one("2024-01-01.sql").layout.files == ("2024-01-01.sql",)


def test_one_folder_may_serve_several_dialects(workspace):
    ddl = "CREATE TABLE t (a INT);"
    workspace.write({"migrations/1_a.sqlite3.up.sql": ddl, "migrations/1_a.mysql.up.sql": ddl})
    schemas = workspace.write({"migrations/2_b.up.sql": "ALTER TABLE t ADD b INT;"}).read("migrations")
    assert [(s.dialect, len(s.table("t").columns)) for s in schemas] == [("mysql", 2), ("sqlite", 2)]


def test_migrations_in_code_are_reported_once_and_cast_doubt_on_their_tables(workspace):
    schema = workspace.write(
        {
            "migrations/1_base.go": "tx.Exec(`create table base (a); create table rebuilt (a)`)",
            "migrations/2_more.sql": "ALTER TABLE base ADD b; CREATE INDEX i ON base (b);"
            "CREATE TABLE t (a); CREATE TABLE u (a); DROP TABLE rebuilt; CREATE TABLE rebuilt (a);",
            "migrations/3_key.go": 'tx.Exec("CREATE UNIQUE INDEX k ON t (a)")',
            "migrations/4_rows.go": 'tx.Exec("UPDATE u SET a = 1")',
        }
    ).one("migrations")
    ((_, reason),) = unchecked(schema)
    assert reason.startswith("2 migrations in Go")
    assert "were left out" in reason
    assert {table.name: table.complete for table in schema.tables} == {"t": False, "u": True, "rebuilt": True}


def test_flyways_java_migrations_are_found_in_their_own_tree(workspace):
    schema = workspace.write(
        {
            "api/src/main/resources/db/migration/V1__a.sql": ONE,
            "api/src/main/java/db/migration/V2__B.java": 'run("ALTER TABLE t ADD b");',
            "web/src/main/java/db/migration/V3__C.java": 'run("ALTER TABLE t ADD c");',
        }
    ).one()
    assert unchecked(schema)[0][1].startswith("1 migration in Java")


def test_a_migration_that_links_out_of_the_project_is_reported_and_not_read(workspace):
    (workspace.root.parent / "outside.sql").write_text("CREATE TABLE outside (a);")
    workspace.write({"migrations/1_a.sql": ONE})
    (workspace.root / "migrations/2_b.sql").symlink_to(workspace.root.parent / "outside.sql")
    schema = workspace.one("migrations")
    assert (names(schema), unchecked(schema)) == (["t"], [(1, "this is a link out of the project")])


@pytest.mark.parametrize(("manifest", "runner"), [('sqlx = "0.8"', Runner.SQLX), ("", Runner.SCHEMA_FILE)])
def test_one_numbered_file_is_a_series_only_beside_a_runner(workspace, manifest, runner):
    workspace.write({"Cargo.toml": manifest, "db/0001_init.sql": "CREATE TABLE a (b);"})
    assert workspace.one().layout.runner is runner


@pytest.mark.parametrize(
    ("second", "tables"), [("CREATE TABLE b (x);", ["b"]), ("ALTER TABLE a RENAME TO c;", ["c"])]
)
def test_numbered_schemas_are_a_series_only_if_one_builds_on_another(workspace, second, tables):
    workspace.write({"schema1.sql": "CREATE TABLE a (x);", "schema2.sql": second})
    assert names(workspace.one("schema2.sql")) == tables


def test_a_suffix_after_sql_marks_one_dialects_files(workspace):
    files = {
        "delta/1_a.sql": "CREATE TABLE t (a INT);",
        "delta/1_a.sql.sqlite": "CREATE TABLE lite (a INT);",
        "delta/2_b.sql.postgres": "CREATE TABLE pg (a INT);",
    }
    schemas = workspace.write(files).read()
    assert [(s.dialect, sorted(s.table_names)) for s in schemas] == [
        ("postgres", ["pg", "t"]),
        ("sqlite", ["lite", "t"]),
    ]
    assert workspace.one(schemas[0].path).table_names == {"pg", "t"}


def test_the_latest_full_schema_is_followed_by_later_deltas_only(workspace):
    files = {
        "db/full_schemas/1/full.sql": "CREATE TABLE first (a INT);",
        "db/full_schemas/9/full.sql": "CREATE TABLE t (a INT, b INT); CREATE TABLE u (a INT);",
        "db/delta/9/01_b.sql": "ALTER TABLE t ADD b INT; CREATE TABLE passing (a INT);",
        "db/delta/10/02_c.sql": "ALTER TABLE t ADD c INT;",
        "db/delta/11/01_d.sql": "ALTER TABLE t RENAME c TO d;",
        "db/delta/12/01_key.py": "run('CREATE UNIQUE INDEX k ON u (a)')",
    }
    for paths in ((), ("db",), ("db/delta/10/02_c.sql",)):
        schema = workspace.write(files).one(*paths)
        assert [column.name for column in schema.table("t").columns] == ["a", "b", "d"]
        assert {table.name: table.complete for table in schema.tables} == {"t": True, "u": False}


@pytest.mark.parametrize(
    ("start", "path"), [("a INT", "db/migrations"), ("a INT, later INT", "db/schema.sql")]
)
def test_changes_beside_a_full_schema_apply_unless_it_has_them(workspace, start, path):
    files = {
        "db/schema.sql": f"CREATE TABLE t ({start});",
        "db/migrations/1_a.sql": "ALTER TABLE t ADD later INT;",
    }
    schema = workspace.write(files).one()
    assert (schema.path, len(schema.table("t").columns), schema.unchecked) == (path, 2, ())


@pytest.mark.parametrize(
    ("statement", "is_complete"), [("DROP TABLE old", True), ("ALTER TABLE %s ADD b", False)]
)
def test_a_tables_name_in_code_casts_doubt_only_where_ddl_may_take_it(workspace, statement, is_complete):
    code = f'copyRows(options{{destTable: "t"}})\ntx.Exec("{statement}")'
    files = {"migrations/1_a.sql": "CREATE TABLE t (a);", "migrations/2_b.go": code}
    assert workspace.write(files).one("migrations").table("t").complete is is_complete
