import io
import os
import random
import sys
import threading
from contextlib import closing

import apsw
import pytest

from idlint.errors import IdlintError
from idlint.model.layout import Runner
from tests.read.workspace import names

SCHEMA = '-- café\nCREATE TABLE "größe" (\n  id TEXT PRIMARY KEY -- idlint: key=uuid4\n);\nCREATE TABLE b (x)'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_however_a_file_is_saved_its_schema_and_places_are_the_same(workspace, encoding, newline):
    assert workspace.sqlite(SCHEMA.replace("\n", newline).encode(encoding)) == workspace.sqlite(SCHEMA)


def test_several_files_make_one_schema_in_an_order_that_works(workspace):
    files = {"a.sql": "CREATE TABLE a (x); ALTER TABLE b ADD y;", "b.sql": "CREATE TABLE b (x);"}
    schema = workspace.write(files).one(*files)
    assert (schema.layout.files, schema.unchecked) == (("b.sql", "a.sql"), ())


@pytest.mark.parametrize("other", ["CREATE TABLE a (y);", "CREATE TABLE b (x INT) ENGINE=InnoDB;"])
def test_files_that_redefine_a_table_or_differ_in_dialect_stay_apart(workspace, other):
    files = {"a.sql": "CREATE TABLE a (x INT) STRICT;", "b.sql": other}
    assert [schema.path for schema in workspace.write(files).read(*files)] == ["a.sql", "b.sql"]


def test_stdin_is_read_in_any_encoding(workspace, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SCHEMA.encode("utf-16"))))
    schema = workspace.one("-")
    assert (schema.layout.runner, str(schema.table("b").location)) == (Runner.STDIN, "<stdin>:5")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(workspace):
    os.mkfifo(workspace.root / "pipe")
    threading.Thread(target=(workspace.root / "pipe").write_text, args=(SCHEMA, "utf-8"), daemon=True).start()
    assert names(workspace.one("pipe")) == ["größe", "b"]


def test_a_database_gives_its_schema_and_settings_and_no_rows(workspace):
    with closing(apsw.Connection(str(workspace.root / "app.data"))) as db:
        db.create_collation("own", lambda *_: 0)
        db.execute(f"""PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; {SCHEMA};
            CREATE VIRTUAL TABLE f USING fts5(x); CREATE INDEX i ON b (x COLLATE own);
            INSERT INTO b VALUES (1); ANALYZE; VACUUM""").fetchall()
    schema = workspace.one("app.data")
    assert (names(schema), schema.layout.runner, schema.unchecked) == (["größe", "b"], Runner.DATABASE, ())
    assert schema.pragmas == {"page_size": "8192", "journal_mode": "wal"}
    assert [each.text for each in schema.table("größe").annotations] == ["key=uuid4"]
    assert (schema.table("b").sample, schema.stubs.collations) == (None, ("own",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "input does not exist."),
        ("", "input is empty."),
        ("-- nothing yet\nSELECT 1;", "input defines no table."),
        (
            random.Random(1).randbytes(4096),
            "input is neither SQL text nor a SQLite database; is it encrypted",
        ),
        (b"SQLite format 3\0" + b"\xff" * 4096, "input is not a SQLite database, or is encrypted."),
        ("CREATE TABLE [dbo].[t] (a NVARCHAR(MAX));", "input seems to be for SQL Server"),
    ],
    ids=["missing", "empty", "no table", "encrypted", "damaged", "another engine"],
)
def test_bad_input_gets_one_sentence(workspace, content, message):
    workspace.write({} if content is None else {"input": content})
    with pytest.raises(IdlintError) as caught:
        workspace.read("input")
    assert str(caught.value).startswith(message)


def test_a_folder_with_no_schema_is_an_error_but_a_project_with_none_is_not(workspace):
    assert workspace.write({"src/main.py": ""}).read() == []
    with pytest.raises(IdlintError, match="no schema was found in src"):
        workspace.read("src")


def test_a_named_link_out_of_the_project_is_refused(workspace):
    (workspace.root.parent / "private").write_text("a password")
    (workspace.root / "schema.sql").symlink_to(workspace.root.parent / "private")
    with pytest.raises(IdlintError, match="is a link out of the project"):
        workspace.read("schema.sql")
