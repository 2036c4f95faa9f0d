import pytest

FIRST = """-- idlint: rows=5
CREATE TABLE t (
  id TEXT PRIMARY KEY, -- idlint: key=uuid4
  body TEXT,           -- idlint: bytes=10
  old TEXT,            -- idlint: bytes=20
  UNIQUE (body, id)
);
CREATE INDEX by_body ON t (body); -- idlint: ignore redundant-index
"""


def migrated(workspace, second):
    schema = workspace.write({"migrations/1_a.sql": FIRST, "migrations/2_b.sql": second}).one("migrations")
    assert schema.unchecked == ()
    return schema


def annotations(table):
    return {(each.text, each.columns, each.index) for each in table.annotations}


def test_places_and_annotations_survive_renames(workspace):
    table = migrated(
        workspace,
        """ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME COLUMN body TO Text; ALTER TABLE u DROP old;
        ALTER TABLE u ADD COLUMN Extra BLOB; -- idlint: bytes=30""",
    ).table("u")
    assert [str(part.location) for part in (table, *table.columns, *table.indexes)] == [
        *(f"migrations/1_a.sql:{line}" for line in (2, 3, 4)),
        "migrations/2_b.sql:2",
        *(f"migrations/1_a.sql:{line}" for line in (3, 6, 8)),
    ]
    assert annotations(table) == {
        ("rows=5", (), None),
        ("key=uuid4", ("id",), None),
        ("bytes=10", ("Text",), None),
        ("bytes=30", ("Extra",), None),
        ("ignore redundant-index", (), "by_body"),
    }


@pytest.mark.parametrize(
    "rebuild",
    [
        "CREATE TABLE n {}; INSERT INTO n SELECT id, body FROM t; DROP TABLE t; ALTER TABLE n RENAME TO t;",
        "ALTER TABLE t RENAME TO o; CREATE TABLE t {}; INSERT INTO t SELECT id, body FROM o; DROP TABLE o;",
    ],
)
def test_a_rebuild_is_the_new_place_and_inherits_what_it_does_not_say(workspace, rebuild):
    definition = "(\n id BLOB PRIMARY KEY,\n body TEXT -- idlint: bytes=99\n)"
    table = migrated(workspace, rebuild.format(definition)).table("t")
    assert str(table.primary_index.location) == "migrations/2_b.sql:2"
    assert annotations(table) == {
        ("rows=5", (), None),
        ("key=uuid4", ("id",), None),
        ("bytes=99", ("body",), None),
    }


def test_a_statement_that_changes_nothing_moves_nothing(workspace):
    second = "CREATE TABLE IF NOT EXISTS t (z); CREATE INDEX IF NOT EXISTS by_body ON t (id);"
    table = migrated(workspace, second + "CREATE TEMP TABLE t (y); DROP TABLE t;").table("t")
    assert {part.location.path for part in (table, *table.indexes)} == {"migrations/1_a.sql"}


def test_a_comment_on_any_line_of_a_column_is_that_columns(workspace):
    table = workspace.sqlite("CREATE TABLE t (\n a,\n b TEXT\n  NOT NULL -- idlint: key=ulid\n)").table("t")
    assert annotations(table) == {("key=ulid", ("b",), None)}


def test_file_wide_and_stray_annotations_belong_to_the_schema(workspace):
    schema = workspace.sqlite(
        "-- idlint: ignore-file\nCREATE TABLE t (a);\n"
        "CREATE VIEW v AS SELECT 1; -- idlint: rows=1\n-- idlint: exposed"
    )
    assert [each.text for each in schema.annotations] == ["ignore-file", "rows=1", "exposed"]
    assert schema.table("t").annotations == ()
