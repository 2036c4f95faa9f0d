import pytest

from idlint.model.layout import Runner
from idlint.read.project import Project
from idlint.read.schemas import read_schemas

CODE = "src/main/sqldelight/app/Tables.sq"


def sql(*tables):
    return "".join(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {name}_text TEXT);\n" for name in tables)


def strings(*tables):
    return f'import sqlite3\nsqlite3.connect("a.db").executescript("""{sql(*tables)}""")\n'


def found(workspace, files, *paths):
    """Where each schema's first table is defined."""
    schemas = workspace.write(files).read(*paths)
    assert [each.reason for schema in schemas for each in schema.unchecked] == []
    return sorted(schema.tables[0].location.path for schema in schemas)


@pytest.mark.parametrize("file", ["db/schema.sql", "migrations/1_a.sql", "docs/schema.sql"])
def test_sql_beside_the_code_stays_the_schema(workspace, file):
    assert found(workspace, {file: sql("a", "b"), CODE: sql("a", "b"), "store.py": strings("a", "b")}) == [
        file
    ]


@pytest.mark.parametrize(
    ("file", "tables"), [("db/schema.sql", "a"), ("legacy/schema.sql", "abc"), ("examples/schema.sql", "z")]
)
def test_stale_retired_and_example_sql_loses_to_live_code(workspace, file, tables):
    assert found(workspace, {file: sql(*tables), CODE: sql(*"abc")}) == [CODE]


def test_retired_sql_loses_to_live_strings(workspace):
    assert found(workspace, {"legacy/schema.sql": sql("a", "b"), "db.py": strings("a", "b")}) == ["db.py"]


def test_a_second_service_keeps_its_strings(workspace):
    files = {
        "a/go.mod": "",
        "a/schema.sql": sql("users"),
        "b/pyproject.toml": "",
        "b/db.py": strings("users"),
    }
    assert found(workspace, files) == ["a/schema.sql", "b/db.py"]


@pytest.mark.parametrize("tables", ["x", "xy"])
def test_a_side_database_is_kept_apart(workspace, tables):
    files = {"schema.sql": sql("a", "b", "c"), "cache.py": strings(*tables)}
    assert found(workspace, files) == ["cache.py", "schema.sql"]


def test_a_table_of_the_same_name_and_other_columns_is_another_databases(workspace):
    files = {"schema.sql": "CREATE TABLE a (path TEXT, size INT);", CODE: sql("a")}
    assert found(workspace, files) == ["schema.sql", CODE]


def test_two_services_may_have_the_same_table(workspace):
    files = {"a/go.mod": "", "a/schema.sql": sql("users"), "b/build.gradle": "", f"b/{CODE}": sql("users")}
    assert found(workspace, files) == ["a/schema.sql", f"b/{CODE}"]


def test_a_runners_own_table_in_code_is_no_schema(workspace):
    assert found(workspace, {CODE: sql("a"), "run.py": strings("schema_migrations")}) == [CODE]


@pytest.mark.parametrize("folder", ["tests", "examples", "vendor"])
def test_tests_examples_and_vendored_code_give_a_schema_only_when_named(workspace, folder):
    files = {f"{folder}/store.py": strings("a")}
    assert found(workspace, files) == []
    assert found(workspace, files, f"{folder}/store.py") == found(workspace, files, folder) == list(files)


def test_what_is_named_is_read_though_it_would_lose(workspace):
    files = {"schema.sql": sql("a"), "store.py": strings("a")}
    assert found(workspace, files, "schema.sql", "store.py") == ["schema.sql", "store.py"]


def test_a_named_sql_file_or_migration_folder_starts_no_reader_of_code(workspace):
    project = Project(
        workspace.write({"a.sql": sql("a"), "migrations/1_b.sql": sql("b"), CODE: sql("c")}).root
    )
    paths = [project.path("a.sql"), project.path("migrations")]
    assert len(read_schemas(project, paths, dialect=None, worker=workspace.worker)) == 2
    assert "sources" not in vars(project)


def test_code_that_is_ahead_of_its_dump_is_reported(workspace):
    schema = workspace.write({"schema.sql": sql(*"abc"), CODE: sql(*"abcd")}).one()
    (entry,) = schema.unchecked
    assert (schema.layout.runner, entry.location.path) == (Runner.SCHEMA_FILE, CODE)
    assert "lacks d;" in entry.reason
