"""A query whose text is put together in several steps."""

import pytest

from idlint.model.location import HOLE
from idlint.queries.source import in_source
from idlint.source.files import Sources

BASE = "SELECT * FROM note WHERE owner = ?"
MORE, PAGE = " AND body = ?", " ORDER BY id LIMIT ?"
UNKNOWN = BASE + HOLE


def found(folder, name, code):
    for word, text in {"BASE": BASE, "MORE": MORE, "PAGE": PAGE}.items():
        code = code.replace(word, f'"{text}"')
    folder.write(name, code + "\n")
    return list(in_source(Sources(folder.root, [name]), ()))


def in_python(folder, body):
    code = f"def f(db, x, more):\n{body}\ndb.execute(q)".replace("\n", "\n    ")
    return [query.text for query in found(folder, "a.py", code)]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.py", "def f(x):\n    q = BASE\n    if x:\n        q += MORE\n    q = q + PAGE\n    run(q)"),
        ("a.go", "package a\nfunc f(x bool) {\nq := BASE\nif x {\nq += MORE\n}\nq += PAGE\nrun(q)\n}"),
        ("a.ts", "function f(x) { let q = BASE; if (x) q += MORE; q += PAGE; run(q); }"),
        ("a.php", "<?php function f($x) { $q = BASE; if ($x) { $q .= MORE; } $q .= PAGE; run($q); }"),
        ("a.rb", "def f(x)\n  q = BASE\n  q << MORE if x\n  q << PAGE\n  run(q)\nend"),
        ("a.rs", "fn f() { let mut q = String::from(BASE); if x { q.push_str(MORE); } q += PAGE; run(&q); }"),
        (
            "b.rs",
            'fn f() { let mut q = QueryBuilder::new(BASE); if x { q.push(" AND body = ").push_bind(x); }'
            " q.push(PAGE); q.build().fetch_all(db); }",
        ),
        (
            "A.java",
            "class A { void f() { var q = new StringBuilder(BASE); if (x) { q.append(MORE); }"
            " q.append(PAGE); run(q.toString()); } }",
        ),
    ],
)
def test_each_optional_part_makes_a_query_that_cannot_count_as_literal(folder, name, code):
    queries = found(folder, name, code)
    assert [query.text for query in queries] == [BASE + PAGE, BASE + MORE + PAGE]
    assert {(query.origin.name, query.function) for query in queries} == {("ASSEMBLED", None)}


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ("q = BASE\nif x:\n    q += MORE\nelse:\n    q += PAGE", [BASE + MORE, BASE + PAGE]),
        ("q = BASE\nif x:\n    q += more", [BASE, UNKNOWN]),
        ("q = BASE\nq += MORE\ndb.execute(q)\nq = more\nq += PAGE", [BASE + MORE]),
        ("q = BASE\nfor each in x:\n    q += MORE", [UNKNOWN]),
        ("q = BASE\nq += MORE\nq = narrowed(q)", [UNKNOWN]),
        ("q = BASE\nq += MORE\ndb.execute(q + more)", [UNKNOWN]),
        (
            'q = "SELECT * FROM note WHERE 1 = 1"\nif x:\n    q += MORE\nq += PAGE',
            [f"SELECT * FROM note WHERE 1 = 1{end}" for end in (HOLE, MORE + PAGE)],
        ),
    ],
)
def test_what_cannot_be_followed_leaves_the_query_open(folder, body, texts):
    assert in_python(folder, body) == texts


@pytest.mark.parametrize(
    "code",
    [
        "fn f() { let mut q = String::from(BASE); narrow(&mut q); q += PAGE; run(&q); }",
        "fn f() { let mut q = QueryBuilder::new(BASE); q.separated(x); q.push(PAGE); q.build(); }",
    ],
)
def test_a_text_that_other_code_can_change_stays_open(folder, code):
    assert [query.text for query in found(folder, "a.rs", code)] == [UNKNOWN]


@pytest.mark.parametrize(
    ("start", "use"),
    [
        ('const all = "SELECT * FROM note"', "all"),
        ('func all(table string) string { return "SELECT * FROM " + table }', 'all("note")'),
    ],
)
def test_a_query_can_start_with_a_constant_or_a_call(folder, start, use):
    queries = found(folder, "a.go", f'package a\n{start}\nfunc f() {{ run({use} + " WHERE owner = ?") }}')
    assert [query.text for query in queries if query.location.line == 3] == [BASE]


def test_an_extended_query_asks_for_an_index_and_its_optional_filter_is_no_key(folder):
    report = folder.project(
        """-- schema.sql --
CREATE TABLE note (id INTEGER PRIMARY KEY, name TEXT, shelf INTEGER);
-- app.py --
def find(db, shelf):
    q = "SELECT * FROM note WHERE name = ?"
    if shelf:
        q += " AND shelf = ?"
    q += " LIMIT 1"
    db.execute(q)
"""
    )
    assert [(f.rule, f.columns) for f in report.findings] == [("missing-index", ("name", "shelf"))]
