"""`idlint compare`, from the API and the command line."""

import json

import pytest

import idlint
from idlint.errors import IdlintError
from idlint.model.comparison import STRATEGIES
from idlint.model.generators import Reveals
from idlint.model.measurement import Workload
from idlint.report.comparison import HEADINGS, render

SCHEMA = """
CREATE TABLE account (
  id TEXT PRIMARY KEY CHECK (length(id) = 36), -- idlint: key=uuid4
  plan TEXT NOT NULL CHECK (plan IN ('free', 'paid')),
  referrer_id TEXT REFERENCES account
);
CREATE TABLE tag (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);
CREATE TABLE account_tag (
  account_id TEXT NOT NULL REFERENCES account, tag_id INTEGER NOT NULL REFERENCES tag,
  PRIMARY KEY (account_id, tag_id)
) WITHOUT ROWID;
CREATE TABLE "bare \x1b[31m" (note TEXT);
"""


@pytest.fixture(scope="module")
def example():
    return idlint.compare(rows=4000, cache_size=64, commit_size=200)


def test_the_example_runs_every_workload_under_every_strategy(example):
    assert [entry.strategy.name for entry in example.entries] == list(STRATEGIES)
    assert all(entry.figures.costs.keys() == HEADINGS.keys() for entry in example.entries)


def test_random_keys_write_more_and_text_keys_are_larger(example):
    v4, v7, text = (example.entry(name).figures for name in ("uuid4", "uuid7", "uuid7-text"))
    bulk = Workload.BULK_INSERT
    assert v4.costs[bulk].page_writes_per_row > 2 * v7.costs[bulk].page_writes_per_row
    assert text.bytes_per_row > 1.3 * v7.bytes_per_row


def test_an_exposed_id_gives_nothing_away_and_can_be_looked_up(example):
    assert example.internal.strategy.name == "integer"
    assert example.exposed.strategy.reveals is Reveals.NOTHING
    assert example.exposed.strategy.public_id != "unindexed"


def test_a_mask_changes_only_what_the_id_gives_away(example):
    plain, masked = example.entry("uuid7"), example.entry("uuid7-masked")
    assert plain.figures == masked.figures
    assert (plain.reveals, masked.reveals) == (Reveals.TIME, Reveals.NOTHING)


def test_the_terminal_report_fits_80_ascii_columns_and_ends_with_the_advice(example):
    text = render(example, verbose=True)
    assert text.isascii()
    assert max(map(len, text.splitlines())) <= 80
    assert "\n> integer " in text
    assert "uuid4 costs clearly more than integer from " in text
    assert text.split("\n\n")[-1].startswith("For internal ids: integer")


def test_markdown_has_a_row_for_each_strategy_in_each_table(example):
    text = render(example, "markdown")
    assert all(text.count(f"| {name} |") == 3 for name in STRATEGIES)


@pytest.mark.parametrize("table", ["account", "TAG", "account_tag", "bare \x1b[31m"])
def test_any_table_can_be_given_any_kind_of_key(folder, table):
    folder.write("schema.sql", SCHEMA)
    kinds = "current,integer+uuid4,uuid4-without-rowid,ulid,uuid7+uuid4-mapping"
    found = idlint.compare("schema.sql", table=table, strategies=[kinds], rows=300, cwd=folder.root)
    assert [entry.reason for entry in found.entries] == [None] * 5
    assert "\x1b" not in render(found, verbose=True)


def test_the_command_narrows_the_list_and_rekeys_the_children(folder):
    folder.write("schema.sql", SCHEMA)
    options = ("--table", "account", "--strategy", "integer", "--rows", 300, "--format", "json")
    found = json.loads(folder.run("compare", "schema.sql", *options).stdout)
    [strategy] = found["strategies"]
    assert "account_id INTEGER" in strategy["ddl"]
    assert found["children"] == [{"table": "account_tag", "rows": 300}]
    assert found["recommended"]["exposed"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say which table to compare with --table; choose from account, account_tag"),
        ({"table": "acount"}, "did you mean 'account'"),
        ({"table": "tag", "strategies": ["uuidv7"]}, "did you mean 'uuid7'"),
        ({"table": "tag", "server": "local"}, "--server is for MySQL and PostgreSQL"),
    ],
)
def test_a_mistake_gets_one_sentence(folder, options, message):
    folder.write("schema.sql", SCHEMA)
    with pytest.raises(IdlintError, match=message):
        idlint.compare("schema.sql", cwd=folder.root, **options)
