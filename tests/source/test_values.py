import pytest

from idlint.model.location import HOLE
from idlint.source.files import Sources
from idlint.source.strings import strings
from idlint.source.values import StringValues

ELSEWHERE = {
    "db/names.py": '_NOTE = "note"\nNOTE = "note"\n',
    "names.go": 'package a\nconst t = "note"\n',
    **{f"p{n}/names.go": 'package p\nconst t = "other"\nconst far = "other"\n' for n in range(9)},
    "q/names.go": 'package q\nconst lone = "other"\n',
}


@pytest.mark.parametrize(
    ("path", "code", "rest"),
    [
        ("a.py", 'q(f"SELECT {_NOTE}")', "note"),
        ("a.py", 'import db.names as N\nq("SELECT %(t)s" % {"t": N.NOTE})', "note"),
        ("a.py", 'def f(store):\n    q("SELECT {t}, ${}".format(1, t=store.NOTE))', "note, $1"),
        ("a.py", 'q(f"SELECT {Library.NOTE}")', "#"),
        ("a.py", 't = "note"\nt += more\nq(f"SELECT {t}")', "#"),
        ("a.py", "out.write(\"SELECT '{}'\")", "'{}'"),
        ("a.ts", 'const t = "note";\nconst f = t => q(`SELECT ${t}`);', "#"),
        ("a.go", 'package a\nfunc f() { fmt.Fprintf(&b, "SELECT %s, %s", t, lone) }', "note, #"),
        (
            "a.rs",
            'const T: &str = "note";\nfn f() { write!(b, "SELECT {T}, {}, {}", T, x); }',
            "note, note, #",
        ),
        ("A.java", 'class A { String t = "note", q = String.format(Locale.US, "SELECT %s", t); }', "note"),
    ],
)
def test_constants_are_filled_in_and_any_other_value_is_a_hole(tmp_path, path, code, rest):
    files = {**ELSEWHERE, path: code}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    sources = Sources(tmp_path, files)
    [string] = strings(sources.file(path), "SELECT")
    assert StringValues(sources).filled(string.node).text == f"SELECT {rest}".replace("#", HOLE)
