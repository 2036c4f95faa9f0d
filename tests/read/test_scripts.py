"""SQL that is found in source, or rendered from it, is replayed like a file and points back there."""

import pytest

from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.location import Cause, Location
from idlint.read import schemas
from idlint.read.scripts import SchemaSource, SqlText
from idlint.source.files import Sources
from idlint.source.strings import strings
from idlint.source.values import StringValues
from tests.read.workspace import names

DIALECTS = pytest.mark.parametrize("dialect", [Dialect.SQLITE, Dialect.POSTGRES])
CODE = {
    "store.py": '''import db
db.run("""CREATE TABLE note (
    id TEXT PRIMARY KEY, -- idlint: key=uuid4
    \\"order\\" INT, rank INT
)""")
db.run("CREATE INDEX by_rank "
       "ON note (rank)")
db.run("CREATE TABLE tag (a INT);\\nALTER TABLE tag ADD a INT")
db.run(f"ALTER TABLE note ADD {name} INT")
''',
    "store.go": """package store
var a = `CREATE TABLE note (
    id TEXT PRIMARY KEY, -- idlint: key=uuid4
    "order" INT, rank INT
)`
var b = "CREATE INDEX by_rank " +
    "ON note (rank)"
var c = "CREATE TABLE tag (a INT);\\nALTER TABLE tag ADD a INT"
var d = "ALTER TABLE note ADD " + name + " INT"
""",
}


@pytest.fixture
def read(workspace, monkeypatch):
    """Discovers, with one more reader, a schema of these scripts."""

    def read(scripts, dialect, **options):
        layout = Layout(Runner.SCHEMA_FILE, tuple(dict.fromkeys(script.name for script in scripts)))
        source = SchemaSource(scripts[0].name, dialect, layout, tuple(scripts))
        monkeypatch.setattr(schemas, "in_code", lambda *_: [source])
        (schema,) = workspace.read(**options)
        return schema

    return read


def in_strings(workspace, name, code):
    sources = Sources(workspace.write({name: code}).root, [name])
    found = (StringValues(sources).filled(s.node) for s in strings(sources.file(name), "CREATE|ALTER|INSERT"))
    return [SqlText(name, string.text, string.source_map) for string in found]


def cited(place):
    return str(place), place.text[place.column - 1 :][: place.length]


@DIALECTS
@pytest.mark.parametrize("name", CODE)
def test_sql_in_strings_points_at_its_place_in_the_program(workspace, read, name, dialect):
    schema = read(in_strings(workspace, name, CODE[name]), dialect, keep=lambda layout: layout.files)
    note = schema.table("note")
    assert (names(schema), [column.name for column in note.columns]) == (
        ["note", "tag"],
        ["id", "order", "rank"],
    )
    assert cited(note.location) == (f"{name}:2", "note")
    assert cited(note.column("rank").location) == (f"{name}:4", "rank")
    assert note.column("rank").location.text == CODE[name].split("\n")[3]
    assert str(note.find_index("by_rank").location) == f"{name}:6"
    assert [(each.text, each.columns, each.location.line) for each in note.annotations] == [
        ("key=uuid4", ("id",), 3)
    ]
    problems = sorted((str(each.location), each.cause) for each in schema.unchecked)
    assert (problems, note.complete) == (
        [(f"{name}:8", Cause.EXISTS), (f"{name}:9", Cause.NOT_FOLLOWED)],
        False,
    )
    places = [revision.up[0].location for revision in schema.history[:2]]
    assert [(place.line, place.end_line) for place in places] == [(2, 5), (6, 7)]
    assert CODE[name].split("\n")[6][: places[1].end_column - 1].endswith("(rank)")


@DIALECTS
@pytest.mark.parametrize(
    "code",
    [
        """run("CREATE TABLE t (a TEXT); UPDATE t SET a = 'hunter2'")""",
        """run("CREATE TABLE t (a TEXT)", "INSERT INTO t VALUES ('hunter2')")""",
        """run("CREATE TABLE t (a TEXT); INSERT INTO t VALUES"\n"('hunter2'); CREATE TABLE u (a TEXT)")""",
    ],
)
def test_an_excerpt_of_source_shows_no_row(workspace, read, code, dialect):
    schema = read(in_strings(workspace, "a.py", code), dialect)
    assert {table.location.text for table in schema.tables} == {""}


@pytest.mark.parametrize("dialect", Dialect)
def test_each_piece_of_rendered_ddl_points_at_what_defines_it(read, dialect):
    model = Location("models.py", 3, 7, 4, "class Note(Base):")
    key = Location("base.py", 9, 5, 2, "    id = Column(Integer)")
    title = Location("models.py", 4, 5, 5, "    title = Column(String(9))")
    unique = Location("models.py", 6, 5, 25, '    UniqueConstraint("title")')
    index = Location("models.py", 7, 5, 16, '    Index("missing")')
    pieces = [
        ("CREATE TABLE note (", model),
        ("id INT PRIMARY KEY, ", key),
        ("title VARCHAR(9), ", title),
        ("UNIQUE (title));", unique),
        ("CREATE INDEX i ON note (missing)", index),
    ]
    schema = read([SqlText.rendered("models.py", pieces)], dialect)
    note = schema.table("note")
    places = [each.location for each in (note, *note.columns, *note.indexes, *schema.unchecked)]
    assert [(p, p.text) for p in places] == [(p, p.text) for p in (model, key, title, key, unique, index)]
