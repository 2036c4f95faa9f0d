import pytest

from idlint.model.location import HOLE
from idlint.source.languages import language_of
from idlint.source.strings import strings
from idlint.source.tree import File


def found(path, text):
    return list(strings(File(path, text, language_of(path)), "SELECT"))


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'q(f"SELECT \\"a\\" FROM {t}" " x")'),
        ("a.py", "q('''SELECT \"a\" FROM ''' + t + r\" x\")"),
        ("a.ts", 'const é = "😀"; q(`SELECT "a" FROM ${t} x`)'),
        ("a.go", 'package a\nvar q = `SELECT "a" FROM ` + t + " x"'),
        ("a.rs", 'fn f() { q!(r#"SELECT "a" FROM "# + t + " x"); }'),
        ("A.java", 'class A { String q = "SELECT \\"a\\" FROM " + t + " x"; }'),
        ("a.kt", 'val q = """SELECT "a" FROM ${t} x"""'),
        ("a.kt", 'val q = "SELECT \\"a\\" FROM $t x"'),
        ("a.cs", 'class A { string q = $@"SELECT ""a"" FROM {t} x"; }'),
        ("a.php", '<?php q("SELECT \\"a\\" FROM {$t} x");'),
        ("a.php", '<?php q(<<<SQL\nSELECT "a" FROM $t x\nSQL);'),
        ("a.rb", 'q(%Q{SELECT "a" FROM #{t} x})'),
        ("a.rb", 'q(<<~SQL, 1)\n  SELECT "a" FROM #{t} x\nSQL\n'),
        ("a.swift", 'let q = "SELECT \\"a\\" FROM \\(t) x"'),
    ],
)
def test_a_string_is_read_with_what_is_joined_to_it_and_put_into_it(path, code):
    [string] = found(path, code)
    assert string.text.strip() == f'SELECT "a" FROM {HOLE} x'
    assert [hole.text.lstrip("$") for hole in string.holes.values()] == ["t"]
    start = string.text.index("FROM")
    assert string.span(start, start + 4).text == "FROM"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.rb", '=begin\nq("SELECT 1")\n=end\n'),
        ("a.rs", '/* a /* b */ const Q: &str = "SELECT 1"; */'),
        ("a.rs", '#[cfg(test)]\nmod tests { const Q: &str = "SELECT 1"; }'),
        ("a.tsx", 'const a = <p>"SELECT 1"</p>;'),
        ("a.js", 'const a = /"SELECT 1"/;'),
    ],
)
def test_quotes_in_a_comment_a_test_or_markup_make_no_string(path, code):
    assert found(path, code) == []
