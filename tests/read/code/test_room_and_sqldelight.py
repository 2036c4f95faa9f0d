import json

import pytest

from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from tests.read.workspace import names


def room(*tables):
    entities = [
        {
            "tableName": name,
            "createSql": "CREATE TABLE `${TABLE_NAME}` (`id` TEXT NOT NULL, `url` TEXT, PRIMARY KEY(`id`))",
            "fields": [{"columnName": "id"}, {"columnName": "url"}],
            "indices": [
                {"name": f"{name}_url", "createSql": f"CREATE INDEX {name}_url ON `${{TABLE_NAME}}` (url)"}
            ],
        }
        for name in tables
    ]
    views = [{"viewName": "v", "createSql": f"CREATE VIEW `${{VIEW_NAME}}` AS SELECT * FROM {tables[0]}"}]
    database = {"identityHash": "0", "entities": entities, "views": views}
    return json.dumps({"formatVersion": 1, "database": database}, indent=1)


def test_the_highest_version_of_each_room_database_is_read(workspace):
    files = {
        "app/schemas/com.example.demo.Main/9.json": room("old"),
        "app/schemas/com.example.demo.Main/10.json": room("feed", "item"),
        "app/schemas/com.example.demo.Other/1.json": room("log"),
        "locales/1.json": "{}",
    }
    main, other = workspace.write(files).read()
    assert (names(main), names(other), main.unchecked) == (["feed", "item"], ["log"], ())
    url = main.tables[1].columns[1].location
    assert '"columnName": "url"' in url.text
    assert url.line > main.tables[1].location.line
    assert "item_url" in [index.name for index in main.tables[1].indexes]
    assert names(workspace.one("app/schemas/com.example.demo.Main/9.json")) == ["old"]


def test_the_export_of_a_class_that_was_renamed_is_no_second_database(workspace):
    files = {
        "app/schemas/org.reader.OldDb/5.json": room("feed"),
        "app/schemas/org.reader.Logs/1.json": room("log"),
        "app/schemas/org.reader.NewDb/7.json": room("feed", "item"),
        "app/src/main/NewDb.kt": "abstract class NewDb : RoomDatabase() // was OldDb",
    }
    assert [names(schema) for schema in workspace.write(files).read()] == [["log"], ["feed", "item"]]
    assert len(workspace.write({"app/src/main/OldDb.kt": "abstract class OldDb"}).read()) == 3


def test_a_damaged_room_file_is_reported(workspace):
    with pytest.raises(IdlintError, match="not a schema as Room exports it"):
        workspace.write({"schemas/Main/1.json": room("feed")[:-20]}).read()


ROOT = "data/src/main/sqldelight"
NOTES = """import kotlin.collections.List;

CREATE TABLE note (
  id INTEGER NOT NULL PRIMARY KEY,
  tags TEXT AS List<String> NOT NULL DEFAULT 'AS Is',
  size INTEGER AS kotlin.Int GENERATED ALWAYS AS (length(tags))
);

empty:
DROP TABLE note;

upsert {
  UPDATE note SET tags = '}';
  DROP TABLE note;
}

CREATE VIRTUAL TABLE search USING fts5(id INTEGER NOT NULL UNINDEXED, body TEXT NOT NULL);
"""


def test_sqldelight_is_read_without_its_imports_types_and_queries(workspace):
    files = {
        f"{ROOT}/com/example/Indexes.sq": "CREATE INDEX by_tags ON note (tags);",
        f"{ROOT}/com/example/Notes.sq": NOTES,
        f"{ROOT}/migrations/1.sqm": "CREATE TABLE retired (id INTEGER);",
    }
    schema = workspace.write(files).one()
    assert (schema.path, schema.layout.runner, schema.unchecked) == (ROOT, Runner.SQLDELIGHT, ())
    (note,) = schema.tables
    assert (note.columns[1].default, note.columns[1].location.line) == ("'AS Is'", 5)
    assert note.columns[2].generated
    assert "by_tags" in [index.name for index in note.indexes]
    assert workspace.one(f"{ROOT}/com/example/Indexes.sq") == schema


def test_sqldelight_derives_a_schema_from_migrations_on_the_engine_of_its_build_file(workspace):
    files = {
        "data/build.gradle.kts": 'dialect("app.cash.sqldelight:postgresql-dialect:2.0.2")',
        f"{ROOT}/db/10.sqm": "ALTER TABLE note ADD COLUMN size INTEGER AS kotlin.Int;",
        f"{ROOT}/db/9.sqm": "CREATE TABLE note (id SERIAL PRIMARY KEY);",
        f"{ROOT}/db/Note.sq": "all:\nSELECT * FROM note;",
    }
    schema = workspace.write(files).one()
    assert (schema.dialect, schema.layout.is_migrations, schema.unchecked) == (Dialect.POSTGRES, True, ())
    assert [column.name for column in schema.tables[0].columns] == ["id", "size"]
