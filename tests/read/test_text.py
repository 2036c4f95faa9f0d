import codecs
import random

import pytest

from idlint.errors import IdlintError
from idlint.read.text import read_chunks, read_text, text_format

TEXT = "-- café, 5 €\nCREATE TABLE größe (a);\n"
SAVED = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (b"", "utf-16-le"),
    (b"", "utf-16-be"),
    (b"", "cp1252"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("mark", "encoding"), SAVED)
def test_a_file_reads_the_same_however_it_is_saved_and_can_be_saved_back(tmp_path, mark, encoding, newline):
    path, data = tmp_path / "a.sql", mark + TEXT.replace("\n", newline).encode(encoding)
    path.write_bytes(data)
    assert read_text(path) == "".join(read_chunks(path, size=3)) == TEXT
    assert text_format(path).encode(TEXT) == data


def test_a_latin_1_comment_does_not_spoil_the_utf_8_around_it(tmp_path):
    (tmp_path / "a.sql").write_bytes("-- café\n".encode("latin-1") + "größe".encode())
    assert read_text(tmp_path / "a.sql") == "-- café\ngröße"


def test_binary_and_missing_files_are_named_as_such(tmp_path):
    (tmp_path / "a.png").write_bytes(bytes(range(256)))
    with pytest.raises(IdlintError, match="picture is a binary file"):
        read_text(tmp_path / "a.png", "picture")
    with pytest.raises(IdlintError, match="gone does not exist"):
        read_text(tmp_path / "b", "gone")


def test_raw_bytes_in_a_dumps_rows_do_not_spoil_its_names(tmp_path):
    rows = b"INSERT INTO t VALUES (_binary '\x81\xff\x02\xc3\x9d\xfe');\n" * 5
    (tmp_path / "a.sql").write_bytes("CREATE TABLE größe (id BINARY(6));\n".encode() + rows)
    assert read_text(tmp_path / "a.sql").startswith("CREATE TABLE größe (")


def test_noise_that_starts_with_a_zero_is_not_taken_for_utf_16(tmp_path):
    (tmp_path / "a.db").write_bytes(b"\0" + random.Random(1).randbytes(4095))
    with pytest.raises(IdlintError, match="is a binary file"):
        read_text(tmp_path / "a.db")


DAMAGED = b"-- notes\n\0CREATE TABLE note (id INTEGER PRIMARY KEY);\n"


@pytest.mark.parametrize("name", ["schema.sql", "init.sql", "migrations/001_a.sql"])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_nul_near_the_start_of_a_schema_is_named_with_its_line(workspace, name, is_named):
    with pytest.raises(IdlintError, match=f"^{name}:2: this file has a NUL byte"):
        workspace.write({name: DAMAGED}).read(*[name] * is_named)


def test_a_file_with_a_nul_is_reported_beside_those_that_are_read(workspace):
    schema = workspace.write({"notes.sql": DAMAGED, "tags.sql": "CREATE TABLE tag (a);"}).one()
    assert [table.name for table in schema.tables] == ["tag"]
    assert [str(each.location) for each in schema.unchecked] == ["notes.sql:2"]
