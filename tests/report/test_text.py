import json
import re
from pathlib import Path

import jsonschema
from rich.cells import cell_len

import idlint
from idlint.report.lines import Span, grid, paragraph, to_text
from tests.conftest import CASES

SCHEMA = Path(__file__).parents[2] / "docs" / "report.schema.json"
TEXT_KEYED = "CREATE TABLE table_{0} (id TEXT PRIMARY KEY, body TEXT); -- idlint: key=uuid4\n"


def test_the_same_advice_on_forty_tables_is_said_once(folder):
    report = folder.check("".join(map(TEXT_KEYED.format, range(40))))
    text = idlint.render(report)
    assert text.count("Generate each new id") == 1
    assert all(f"table_{n}" in text for n in range(40))
    assert len(text.splitlines()) < 120
    assert "80 warnings, 40 notes in 40 tables" in text
    assert "note[" not in text
    assert idlint.render(report, verbose=True).count("note[") == 40


def test_a_measured_report_fits_80_columns_and_its_json_fits_the_published_schema(folder):
    sql = (CASES / "advice" / "keys-and-indexes.sql").read_text(encoding="utf-8")
    report = folder.check(sql, bench=True, rows=3000, cache_size=20, select="all")
    for verbose in (False, True):
        text = idlint.render(report, verbose=verbose)
        assert max(map(len, text.splitlines())) <= 80
        assert "Measured at 3k rows, SQLite 3." in text
    jsonschema.validate(json.loads(idlint.render(report, "json")), json.loads(SCHEMA.read_bytes()))


def test_an_unmeasured_proposal_has_a_reason_and_no_figures(folder):
    sql = (
        "CREATE TABLE t (id BLOB PRIMARY KEY, n NOT NULL CHECK (n <> n)) WITHOUT ROWID; -- idlint: key=uuid4"
    )
    report = folder.check(sql, bench=True)
    [finding] = json.loads(idlint.render(report, "json"))["findings"]
    assert {(p["verdict"], p["measurement"]) for p in finding["proposals"]} == {("unmeasured", None)}
    text = idlint.render(report)
    assert "unmeasured: " in text
    assert "Measured at" not in text


def test_advice_for_a_key_of_unknown_origin_is_conditional(folder):
    text = idlint.render(folder.check("CREATE TABLE t (id BLOB PRIMARY KEY) WITHOUT ROWID;"))
    assert text.startswith("warning[random-clustered-key]: if id is random")
    assert "if so: Generate" in text
    assert "key=uuid4" in text


def test_a_name_cannot_send_escapes_to_the_terminal(folder):
    name = "a\x1b[2J\x07\x9b\u202eb"
    sql = (
        f'CREATE TABLE "{name}" ("{name}" INT PRIMARY KEY, b); CREATE INDEX "i{name}" ON "{name}" ("{name}");'
    )
    text = idlint.render(folder.check(sql, bench=True, rows=2000, cache_size=10), verbose=True)
    assert "\\x1b[2J" in text
    assert all(character.isprintable() for character in text.replace("\n", ""))


def test_secrets_are_not_listed_under_the_advice_to_order_ids(folder):
    table = "CREATE TABLE {0}{1} (id BLOB PRIMARY KEY); -- idlint: key={0}\n".replace("BLOB", "BINARY(16)")
    sql = "".join(table.format(key, n) for key in ("uuid4", "secret") for n in range(5))
    _, *groups = idlint.render(folder.check(sql, dialect="mysql")).split("the order of a random key")
    assert [("secret3" in text, "uuid43" in text, "must stay as they are" in text) for text in groups] == [
        (False, True, False),
        (True, False, True),
    ]


def test_wide_characters_are_wrapped_and_aligned_by_their_cells():
    word = "\u8868" * 5
    wrapped = to_text(paragraph([Span("> ")], " ".join([word] * 20)), colour=False)
    assert [cell_len(line) for line in wrapped.splitlines()] == [78, 78, 67]
    table = grid([[Span(word), Span("1")], [Span("[b]a"), Span("200")]], right=[1])
    assert to_text(table, colour=False) == f"  {word}     1\n  [b]a         200\n"


def test_a_long_path_is_never_broken():
    path = "some-folder/" * 10 + "schema.sql:1"
    assert to_text(paragraph([], f"see {path} now"), colour=False) == f"see\n{path}\nnow\n"


def test_an_option_names_the_flag_that_migrates_it_and_a_fix_needs_none(folder):
    sql = """CREATE TABLE a (id CHAR(36) PRIMARY KEY NOT NULL); -- idlint: key=uuid7
    CREATE TABLE b (id INT PRIMARY KEY NOT NULL);"""
    [asked_for] = re.findall(r"--proposal=(\S+)\)", idlint.render(folder.check(sql), "text"))
    assert asked_for == "a:binary-uuid"
    assert "unhex" in idlint.plan_migration("schema.sql", proposals=[asked_for], cwd=folder.root).script


def test_a_long_line_of_a_diff_is_not_broken_inside_a_string(folder):
    value = f"'{'a few words ' * 5}'"
    report = folder.check(f"CREATE TABLE t (id INT PRIMARY KEY NOT NULL, said TEXT DEFAULT {value});")
    changed = [line for line in idlint.render(report, "text").splitlines() if re.match(" {4}[-+]", line)]
    assert sum(value in line for line in changed) == 2
