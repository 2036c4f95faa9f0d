"""Advice that agrees with the recommendation, lists of like findings, and paths that can be clicked."""

import re
from dataclasses import replace

import pytest

import idlint
from idlint.model.edits import AddIndex, DropColumn, DropIndex, UseRowid, UseWithoutRowid
from idlint.model.layout import Runner
from idlint.model.location import Location, Unchecked
from idlint.report import overlap
from tests.report.test_view import PAGES, RANDOM, words

PARENT = "CREATE TABLE post (id INTEGER PRIMARY KEY);\n"
CHILD = "CREATE TABLE {} (id INTEGER PRIMARY KEY, post_id INTEGER REFERENCES post ON DELETE CASCADE);\n"
LINK = """\
CREATE TABLE tag (id INTEGER PRIMARY KEY);
CREATE TABLE post_tag (
  post_id INTEGER NOT NULL REFERENCES post ON DELETE CASCADE,
  tag_id INTEGER NOT NULL REFERENCES tag ON DELETE CASCADE
);
CREATE INDEX by_tag ON post_tag (tag_id);
"""


def children(prefix, count):
    return PARENT + "".join(CHILD.format(f"{prefix}{n}") for n in range(count))


def test_an_index_that_the_recommended_key_makes_needless_is_not_advised(folder):
    report = folder.check(PARENT + LINK)
    assert [finding.rule for finding in report.findings] == ["missing-uniqueness", "unindexed-foreign-key"]
    for name in (*PAGES, "github", "gitlab"):
        said = words(report, name, verbose=True)
        assert "the fix for this table's missing-uniqueness settles this too" in said
        assert "Add an index on post_id" not in said


def test_an_index_is_not_both_dropped_and_widened(folder):
    folder.write("list.sql", "SELECT * FROM run WHERE job = ? ORDER BY started LIMIT 10;")
    sql = "CREATE TABLE run (id INTEGER PRIMARY KEY, job INT, state INT, started INT);\n"
    sql += "CREATE INDEX by_job ON run (job); CREATE INDEX by_state ON run (job, state);"
    report = folder.check(sql, queries=["list.sql"])
    assert {finding.rule for finding in report.findings} == {"missing-index", "redundant-index"}
    for name in PAGES:
        said = words(report, name)
        assert ("Widen the index by_job" in said, "Drop the index by_job" in said) == (True, False)
    folder.write("list.sql", "SELECT * FROM run WHERE job = ? ORDER BY started;")
    said = words(folder.check(sql, queries=["list.sql"]), "text", verbose=True)
    assert re.search("option: Widen the index by_job .* take the place of the fix for redundant-index", said)


def test_an_option_says_which_fix_it_would_replace(folder):
    sql = LINK.replace("post_tag (\n", "post_tag (\n  id INT NOT NULL PRIMARY KEY,\n")
    report = folder.check(PARENT + sql.replace("CASCADE\n)", "CASCADE, UNIQUE (post_id, tag_id)\n)"))
    assert "It would take the place of the fix for not-rowid-alias." in words(report, "text", verbose=True)


@pytest.mark.parametrize(
    ("one", "other", "clashes"),
    [
        (AddIndex("i", ("a",)), DropIndex("i"), True),
        (AddIndex("i", ("a",)), DropIndex("j"), False),
        (AddIndex("i", ("a", "b")), DropColumn("b"), True),
        (AddIndex("i", ("a",)), DropColumn("b"), False),
        (UseRowid(), UseWithoutRowid(), True),
    ],
)
def test_a_change_that_goes_against_a_fix_is_ruled_out(folder, one, other, clashes):
    proposal = folder.check(RANDOM).findings[0].proposals[0]
    a, b = replace(proposal, id="a", edits=(one,)), replace(proposal, id="b", edits=(other,))
    assert bool(overlap.ruled_out(a, [(b, "rule")])) == bool(overlap.ruled_out(b, [(a, "rule")])) == clashes


def test_a_list_gives_the_change_that_is_recommended_for_its_tables(folder):
    report = folder.check("".join(RANDOM.replace("event", f"t{n}") for n in range(9)))
    chosen = {f.table: f.proposals[1 if f.table >= "t3" else 0] for f in report.findings}
    recommended = tuple(replace(r, proposals=(chosen[r.table],)) for r in report.recommendations)
    text = words(replace(report, recommendations=recommended), "text")
    lists = re.findall(r"more tables\) (.+?) fix: As for (\w+), above", text)
    assert [(re.findall(r"t\d", tables), model) for tables, model in lists] == [
        (["t1", "t2"], "t0"),
        (["t4", "t5", "t6", "t7", "t8"], "t3"),
    ]


def test_two_databases_have_a_list_each(folder):
    for name in ("shop", "blog"):
        folder.write(f"{name}/schema.sql", children(name, 5))
    report = idlint.check("shop/schema.sql", "blog/schema.sql", cwd=folder.root, bench=False)
    for name, heading in (
        ("text", r"tables of (\w+)/schema.sql\)"),
        ("markdown", r"key in (\w+)/schema.sql"),
    ):
        _, *parts = re.split(heading, words(report, name))
        lists = {
            schema: set(re.findall(r"(shop|blog)\d", part))
            for schema, part in zip(parts[::2], parts[1::2], strict=True)
        }
        assert lists == {"shop": {"shop"}, "blog": {"blog"}}


def test_a_long_path_with_spaces_stays_on_one_line(folder):
    path = "a folder with a long name/" * 4 + "schema.sql"
    folder.write(path, children("t", 6) + "CREATE TABEL u (a);")
    text = idlint.render(idlint.check(path, cwd=folder.root, bench=False))
    assert all(f"{path}:{line}" in text for line in range(2, 9))
    assert text.count("schema.sql") == text.count(path)


def test_a_long_list_ends_with_names_and_one_reason_is_given_once(folder):
    text = words(folder.check(children("t", 13) + "CREATE TABEL u (a);\n" * 3), "text")
    assert "and 2 more: t11, t12" in text
    assert 'schema.sql:15: syntax error near "TABEL" (also lines 16, 17)' in text


@pytest.mark.parametrize("runner", [Runner.DJANGO, Runner.DRIZZLE, Runner.SCHEMA_FILE])
def test_write_is_suggested_only_where_it_writes(folder, runner):
    report = folder.check(children("t", 1))
    [schema] = report.schemas
    report = replace(report, schemas=(replace(schema, layout=replace(schema.layout, runner=runner)),))
    for name in PAGES:
        said, is_sql = words(report, name), runner is Runner.SCHEMA_FILE
        assert ("--write" in said, "what to change in the code" in said) == (is_sql, not is_sql)


def test_concise_has_a_line_for_each_finding_and_each_place_that_was_not_read(folder):
    report = folder.check(children("t", 1) + "CREATE TABEL u (a);")
    report = replace(report, skipped=(Unchecked(Location("a\nb.py"), "too large"),))
    assert "skipped" not in idlint.render(report, "concise")
    assert idlint.render(report, "concise", verbose=True).splitlines() == [
        "schema.sql:2:42: warning[unindexed-foreign-key] each delete from post scans t0 for post_id",
        'schema.sql:3:8: warning[unchecked] syntax error near "TABEL"',
        "a\\nb.py:1:1: note[skipped] too large",
    ]
