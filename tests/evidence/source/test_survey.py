import subprocess
import sys
from pathlib import Path

import pytest

from idlint.evidence.source.catalog import BASE_MARKS, BY_NAME, FIELD_MARKS, MAKERS, PRISMA_DEFAULTS
from idlint.model.generators import GENERATORS
from idlint.read.project import Project
from idlint.source.files import LARGEST_FILE, Sources
from idlint.source.names import pattern

INSERT = '"INSERT INTO notes (id, title) VALUES (?, ?)"'
RANDOM = f"import uuid\ndb.execute({INSERT}, (uuid.uuid4(), 1))\n"


def test_the_report_cites_the_file_and_line(folder):
    folder.write("app/notes.py", RANDOM)
    folder.write("schema.sql", "CREATE TABLE notes (id TEXT PRIMARY KEY, title TEXT) WITHOUT ROWID;")
    key = folder.json("schema.sql", "--no-bench")["schemas"][0]["tables"][0]["key"]
    assert (key["order"], key["confidence"]) == ("random", "likely")
    assert (key["evidence"][0]["path"], key["evidence"][0]["line"]) == ("app/notes.py", 2)


def test_sites_that_disagree_are_a_conflict(app):
    key = app.key(f"=== a.py\n{RANDOM}=== b.py\n{RANDOM.replace('uuid4', 'uuid7')}")
    assert key.conflict
    assert key.generator is None
    assert {(e.location.path, e.generator.name) for e in key.evidence} == {
        ("a.py", "uuid4"),
        ("b.py", "uuid7"),
    }


def test_a_default_that_some_insert_still_uses_conflicts_with_code(app):
    files = """
        === schema.prisma
        model notes {
          id String @id @default(uuid())
        }
        === a.ts
        import { v7 } from "uuid";
        prisma.notes.create({ data: { id: v7(), title } });
        prisma.notes.create({ data: { title } });
    """
    assert app.key(files).conflict


def test_code_speaks_for_the_nearest_schema_that_has_the_table(app):
    sql = "CREATE TABLE notes (id TEXT PRIMARY KEY, title TEXT);"
    files = f"=== server/schema.sql\n{sql}\n=== server/a.py\n{RANDOM}"
    facts = app.scan(files, sql, ("client/schema.sql", "server/schema.sql"))
    assert list(facts.keys) == [("server/schema.sql", "notes", "id")]


@pytest.mark.parametrize(("columns", "generator"), [("title TEXT", "uuid4"), ("owner INT, blob TEXT", None)])
def test_an_unchecked_schema_takes_the_code_beside_it_unless_it_is_the_same_table(app, columns, generator):
    files = f"=== server/pg.sql\nCREATE TABLE notes (id UUID, {columns});\n=== server/a.py\n{RANDOM}"
    assert app.generator(files) == generator


def test_a_unique_column_gets_evidence_too(app):
    sql = "CREATE TABLE shop_order (id INTEGER PRIMARY KEY, code TEXT UNIQUE);"
    files = """
        === shop/models.py
        import uuid
        class Order(models.Model):
            code = models.UUIDField(default=uuid.uuid4, unique=True)
    """
    assert app.generator(files, sql, "shop_order", "code") == "uuid4"


def test_a_class_leaves_out_the_prefix_that_the_tables_share(app):
    sql = "".join(
        f"CREATE TABLE tbl_{name} (id TEXT PRIMARY KEY, title TEXT);" for name in ("note", "b", "c")
    )
    files = "=== Note.kt\ndata class Note(val title: String, val id: UUID = UUID.randomUUID())\n"
    assert app.generator(files, sql, "tbl_note") == "uuid4"


@pytest.mark.parametrize(
    ("path", "line", "found"),
    [
        ("db.py", 'db.execute("PRAGMA page_size = 8192")', {"page_size": "8192"}),
        ("db.ts", 'db.pragma("cache_size = -64000");', {"cache_size": "-64000"}),
        ("db.go", 'sql.Open("sqlite3", "file:a.db?_journal_mode=WAL")', {"journal_mode": "wal"}),
        ("db.rs", "options.journal_mode(SqliteJournalMode::Wal);", {"journal_mode": "wal"}),
        ("db.py", '# db.execute("PRAGMA page_size = 8192")', {}),
        ("db.py", 'db.execute(f"PRAGMA cache_size = {size}")', {}),
        ("db.py", 'db.execute("PRAGMA page_size = 5000")', {}),
        ("db.py", 'a("PRAGMA journal_mode=WAL") if x else a("PRAGMA journal_mode=OFF")', {}),
        ("api.py", "page_size = 1024", {}),
    ],
)
def test_only_a_pragma_that_is_plainly_set_is_taken(app, path, line, found):
    assert app.scan(f"=== {path}\n{line}\n").pragmas.get("schema.sql", {}) == found


def test_huge_and_binary_files_are_skipped_and_listed(app):
    app.folder.write("huge.py", RANDOM + "x = 1\n" * (LARGEST_FILE // 6))
    app.folder.write("binary.py", "\0" + RANDOM)
    facts = app.scan("")
    assert not facts.keys
    assert {s.location.path: s.reason.rpartition(": ")[2] for s in facts.skipped} == {
        "huge.py": "it is larger than 1 MB",
        "binary.py": "it is not text",
    }


def test_a_file_that_cannot_be_opened_is_listed(folder):
    path = folder.write("a.py", RANDOM)
    sources = Sources(folder.root, Project(folder.root).files())
    assert sources.paths == {"python": ["a.py"]}
    path.unlink()
    assert sources.data("a.py") == b""
    assert list(sources.unread) == ["a.py"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_files_keep_their_line_numbers(app, encoding):
    (app.folder.root / "a.py").write_bytes(RANDOM.replace("\n", "\r\n").encode(encoding))
    assert [str(item.location) for item in app.key("").evidence] == ["a.py:2"]


@pytest.mark.parametrize(
    "cases", sorted((Path(__file__).parent / "cases").glob("*.txt")), ids=lambda p: p.stem
)
def test_source_that_breaks_off_anywhere_is_still_read(app, cases):
    files = [part.split("#### ")[0].partition("\n") for part in cases.read_text("utf-8").split("=== ")[1:]]
    for n, (name, _, text) in enumerate(files):
        for cut in range(20 + n % 23, len(text), 23):
            app.folder.write(f"p{cut}x{n}/{name}", text[:cut])
    facts = app.scan("")
    assert facts.keys
    assert facts.skipped == ()


def test_a_project_without_source_does_not_load_the_scanner(folder):
    folder.write("schema.sql", "CREATE TABLE notes (id TEXT PRIMARY KEY);")
    code = "import idlint, sys; idlint.check('schema.sql', bench=False); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder.root, capture_output=True, text=True, check=True
    )
    loaded = {
        name.rpartition(".")[2] for name in done.stdout.split() if name.startswith("idlint.evidence.source.")
    }
    assert loaded <= {"facts"}
    assert "ast_grep_py" not in done.stdout


def test_every_line_of_the_catalog_compiles_and_names_a_generator():
    for makers in (*MAKERS.values(), BY_NAME, PRISMA_DEFAULTS, FIELD_MARKS, BASE_MARKS):
        for maker in makers:
            assert pattern(maker.pattern)
            assert maker.generator in GENERATORS


@pytest.mark.parametrize(
    ("value", "more", "expected"),
    [
        ("random.getrandbits(63)", "", "random"),
        ("secrets.randbits(63)", "", "secret"),
        ("row.id", "", None),
        ("random.getrandbits(63)", 'db.execute("INSERT INTO notes (title) VALUES (?)", (1,))', None),
    ],
)
def test_an_integer_key_is_random_if_every_insert_gives_it_and_one_draws_it(app, value, more, expected):
    code = f"=== a.py\nimport random, secrets\ndb.execute({INSERT}, ({value}, 1))\n{more}\n"
    assert app.generator(code, "CREATE TABLE notes (id INTEGER PRIMARY KEY, title TEXT);") == expected


@pytest.mark.parametrize(
    ("default", "given", "source"),
    [("", "id = UUID.randomUUID(), ", "code"), (" = UUID.randomUUID()", "", "model")],
)
def test_what_a_caller_passes_to_a_constructor_is_no_default(app, default, given, source):
    files = f"""
        === Note.kt
        @Entity(tableName = "notes")
        data class Note(val id: UUID{default}, val title: String)
        === Save.kt
        fun save() = dao.add(Note({given}title = "a"))
    """
    assert [(each.generator.name, each.source) for each in app.key(files).evidence] == [("uuid4", source)]


@pytest.mark.parametrize(("extended", "expected"), [("Store", "uuid4"), ("PreviewProvider", None)])
def test_a_row_that_is_made_for_a_preview_is_no_evidence(app, extended, expected):
    files = f"""
        === Note.swift
        struct Note {{ let id: String; let title: String; let body: String }}
        extension {extended} {{
            func make() -> Note {{ Note(id: UUID().uuidString, title: "", body: "") }}
        }}
    """
    assert app.generator(files) == expected
