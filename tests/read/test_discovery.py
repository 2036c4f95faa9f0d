import pytest

from idlint.model.engine import Dialect
from tests.read.workspace import names

USERS = "CREATE TABLE users (id INT PRIMARY KEY);"
POSTS = "CREATE TABLE posts (id INT PRIMARY KEY);"


def found(workspace, files, *paths, dialect=None):
    return [schema.path for schema in workspace.write(files).read(*paths, dialect=dialect)]


@pytest.mark.parametrize(
    ("name", "sql"),
    [
        ("tests/schema.sql", POSTS),
        ("app/src/integTest/resources/schema.sql", POSTS),
        ("pkg/testdata/migrations/1_a.sql", POSTS),
        ("vendor/lib/schema.sql", POSTS),
        ("examples/blog/schema.sql", POSTS),
        ("ignored/schema.sql", POSTS),
        ("db/seed.sql", POSTS),
        ("db/queries/users.sql", "SELECT * FROM users; -- CREATE TABLE x (a)"),
        ("db/schema_v1.sql", USERS),
        ("db/schema.old.sql", USERS),
        ("db/upgrade/v3.sql", USERS),
        ("db/clickhouse/events.sql", POSTS),
        ("warehouse/events.sql", "CREATE TABLE events (a UInt8) ENGINE = MergeTree ORDER BY a;"),
    ],
)
def test_what_only_looks_like_a_schema_is_passed_over(workspace, name, sql):
    files = {".gitignore": "ignored/", "db/schema.sql": USERS, name: sql}
    assert workspace.write(files).one().layout.files == ("db/schema.sql",)


def test_each_database_of_a_repository_is_its_own_schema(workspace):
    files = {"a/migrations/1_a.sql": USERS, "b/migrations/1_a.sql": USERS, "c/schema.sql": USERS}
    assert found(workspace, files) == ["a/migrations", "b/migrations", "c/schema.sql"]


def test_a_dump_of_the_migrations_is_not_a_second_schema(workspace):
    assert found(workspace, {"db/migrations/1_a.sql": USERS, "db/schema.sql": USERS}) == ["db/migrations"]


def test_of_versioned_schemas_the_latest_counts(workspace):
    assert found(workspace, {"sql/v9/schema.sql": USERS, "sql/v10/schema.sql": USERS}) == [
        "sql/v10/schema.sql"
    ]


def test_a_file_for_each_table_makes_one_schema(workspace):
    files = {"db/indexes.sql": "CREATE INDEX i ON users (id);", "db/posts.sql": POSTS, "db/users.sql": USERS}
    schema = workspace.write(files).one()
    assert (schema.path, names(schema), schema.unchecked) == ("db", ["posts", "users"], ())
    assert schema.table("users").find_index("i")


def test_sibling_folders_know_of_each_other(workspace):
    files = {f"migrations/{name}/1_a.sql": USERS for name in ("sqlite", "postgresql")}
    assert [(s.dialect, s.layout.siblings) for s in workspace.write(files).read()] == [
        ("postgres", ("migrations/sqlite",)),
        ("sqlite", ("migrations/postgresql",)),
    ]
    assert found(workspace, files, dialect=Dialect.SQLITE) == ["migrations/sqlite"]


def test_a_named_folder_is_searched_even_among_tests_or_ignored(workspace):
    files = {".gitignore": "tests/", "tests/app/db/schema.sql": USERS}
    assert found(workspace, files) == []
    assert found(workspace, files, "tests/app") == ["tests/app/db/schema.sql"]


def test_examples_count_where_there_is_nothing_else(workspace):
    assert found(workspace, {"examples/schema.sql": USERS}) == ["examples/schema.sql"]


def test_an_unreadable_schema_does_not_hide_the_others(workspace):
    broken, whole = workspace.write({"a/schema.sql": "CREATE TABLE t (a,);", "b/schema.sql": USERS}).read()
    assert (names(broken), len(broken.unchecked), names(whole)) == ([], 1, ["users"])


def test_upgrades_in_version_folders_give_way_to_the_latest_schema(workspace):
    workspace.write(
        {
            "store/migration/LATEST.sql": "CREATE TABLE a (b); CREATE TABLE c (d);",
            "store/migration/0.9/00__tag.sql": "CREATE TABLE tag (name);",
            "store/migration/0.10/00__more.sql": "ALTER TABLE a ADD b; DROP TABLE tag;",
        }
    )
    assert [schema.path for schema in workspace.read()] == ["store/migration/LATEST.sql"]


def test_an_installers_tables_are_no_schema(workspace):
    sql = "CREATE TABLE `Move` (`Key` CHAR(72) NOT NULL, `Name` CHAR(255) LOCALIZABLE PRIMARY KEY `Key`)"
    assert workspace.write({"setup/tables.sql": sql}).read() == []


def test_upgrades_that_lead_to_a_schema_are_no_second_one(workspace):
    files = {
        "sql/schema/10-users.sql": USERS,
        "sql/schema/20-posts.sql": POSTS,
        "sql/migrations/2-drop.sql": "ALTER TABLE users DROP COLUMN old;",
        "sql/migrations/3-rebuild.sql": "CREATE TABLE p (id INT); DROP TABLE posts;"
        "ALTER TABLE p RENAME TO posts;",
    }
    assert found(workspace, files) == ["sql/schema"]


def test_a_named_folder_is_read_whatever_its_files_are_called(workspace):
    files = {"db/test-schema.sql": USERS}
    assert (found(workspace, files), found(workspace, files, "db")) == ([], ["db/test-schema.sql"])


def test_indexes_on_a_materialized_view_are_no_changes_to_missing_tables(workspace):
    files = {
        "steps/1_a.sql": f"{USERS} CREATE MATERIALIZED VIEW m AS SELECT id::text FROM users;",
        "steps/2_b.sql": "CREATE UNIQUE INDEX k ON m (id); CREATE INDEX ON m (id);ALTER INDEX k RENAME TO j;",
        "steps/3_c.sql": "DROP INDEX j, m_id_idx; ALTER MATERIALIZED VIEW m SET SCHEMA r;"
        "CREATE INDEX ON r.m (id);",
    }
    schema = workspace.write(files).one()
    assert (len(schema.layout.files), schema.unchecked) == (3, ())
