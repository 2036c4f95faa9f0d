import pytest

from idlint.model.schema import IndexPart, Kind, ObjectKind, Origin, Storage
from tests.read.workspace import names


@pytest.mark.parametrize(
    ("definition", "alias", "not_null"),
    [
        ("(id INTEGER PRIMARY KEY)", "id", True),
        ("(id INTEGER, PRIMARY KEY (id DESC))", "id", True),
        ("(id INTEGER PRIMARY KEY DESC)", None, False),
        ("(id INT PRIMARY KEY)", None, False),
        ("(id TEXT PRIMARY KEY) STRICT", None, True),
        ("(id INTEGER PRIMARY KEY) WITHOUT ROWID", None, True),
    ],
)
def test_sqlite_decides_what_is_the_rowid_and_what_may_be_null(workspace, definition, alias, not_null):
    table = workspace.sqlite(f"CREATE TABLE t {definition}").table("t")
    assert (table.primary_key, table.rowid_alias, table.column("id").not_null) == (("id",), alias, not_null)


def test_columns_are_described_in_full(workspace):
    table = workspace.sqlite("""CREATE TABLE t (
        id INTEGER PRIMARY KEY AUTOINCREMENT, code CHAR(36) COLLATE NoCase DEFAULT (lower('A')), u UUID,
        flag BOOLEAN CHECK (flag IN (0, 1)), at DATETIME, doc JSON, price DECIMAL(9, 2), raw BINARY(16),
        twice REAL AS (price * 2) STORED, bare, CHECK (price > 0))""").table("t")
    kinds = "INTEGER TEXT OTHER BOOLEAN TIME JSON NUMERIC BLOB REAL OTHER"
    assert [column.kind for column in table.columns] == [Kind[name] for name in kinds.split()]
    code = table.column("code")
    assert (code.type, code.length, code.collation, code.default) == ("CHAR(36)", 36, "nocase", "lower('A')")
    assert [column.name for column in table.columns if column.auto_increment] == ["id"]
    assert table.column("twice").generated == "price * 2"
    assert table.checks == ("flag IN (0, 1)", "price > 0")


def test_indexes_keep_their_order_collation_expression_and_condition(workspace):
    table = workspace.sqlite("""
        CREATE TABLE t (a TEXT COLLATE NOCASE UNIQUE, b, c, PRIMARY KEY (c, b DESC)) WITHOUT ROWID;
        CREATE UNIQUE INDEX i ON t (a COLLATE BINARY, lower(b) COLLATE RTRIM DESC) WHERE c > 0; -- note
    """).table("t")
    key, unique, index = table.indexes
    assert table.storage is Storage.WITHOUT_ROWID
    assert key.parts == (IndexPart("c"), IndexPart("b", descending=True))
    assert (unique.origin, unique.parts) == (Origin.CONSTRAINT, (IndexPart("a", collation="nocase"),))
    assert index.parts == (IndexPart("a"), IndexPart(None, "lower(b)", True, "rtrim"))
    assert index.where == "c > 0"
    assert index.sql.endswith("c > 0")


def test_foreign_keys_use_their_parents_spelling(workspace):
    schema = workspace.sqlite("""
        CREATE TABLE Child (a REFERENCES PARENT ON DELETE CASCADE, b, c REFERENCES gone,
            CONSTRAINT by_code FOREIGN KEY (B) REFERENCES parent (CODE));
        CREATE TABLE Parent (Id INTEGER PRIMARY KEY, Code UNIQUE);
        ALTER TABLE Child ADD d REFERENCES Child (a);
    """)
    found = [
        (k.columns, k.parent, k.parent_columns, k.implicit, k.on_delete, k.name, k.location.line)
        for k in schema.table("Child").foreign_keys
    ]
    assert found == [
        (("a",), "Parent", ("Id",), True, "CASCADE", None, 2),
        (("c",), "gone", (), True, "NO ACTION", None, 2),
        (("d",), "Child", ("a",), False, "NO ACTION", None, 5),
        (("b",), "Parent", ("Code",), False, "NO ACTION", "by_code", 3),
    ]


def test_only_ordinary_tables_are_tables(workspace):
    schema = workspace.sqlite("""
        CREATE TABLE t (a);
        CREATE TEMP TABLE scratch (a);
        CREATE VIEW v AS SELECT a FROM t;
        CREATE VIRTUAL TABLE search USING fts5(a, content=t);
        CREATE TABLE search_info (a);
        CREATE TRIGGER fill AFTER INSERT ON t BEGIN INSERT INTO search (a) VALUES (NEW.a); END;
        CREATE TABLE copy AS SELECT a FROM t;
        ANALYZE;
    """)
    assert names(schema) == ["t", "search_info", "copy"]
    assert [(each.kind, each.name, each.table, each.location.line) for each in schema.objects] == [
        (ObjectKind.VIEW, "v", "v", 4),
        (ObjectKind.VIRTUAL_TABLE, "search", "search", 5),
        (ObjectKind.TRIGGER, "fill", "t", 7),
    ]


def test_awkward_names_are_kept_and_located(workspace):
    table = workspace.sqlite('create table main."größe ""x""" ([a b] unique, `end`, \'c\')').tables[0]
    assert (table.name, [column.name for column in table.columns]) == ('größe "x"', ["a b", "end", "c"])
    places = [table.location, *(column.location for column in table.columns)]
    shown = [place.text[place.column - 1 :][: place.length] for place in places]
    assert shown == ['"größe ""x"""', "[a b]", "`end`", "'c'"]
