"""The difference between two schemas, as a user's own migration leaves them."""

import pytest

from idlint.model.engine import Dialect
from idlint.model.schema import ForeignKey, Index
from idlint.rehearse.compare import Rename, compare
from tests.edit.schemas import read
from tests.read.server.catalogues import read_sql

LIBRARY = """
CREATE TABLE author (id INT PRIMARY KEY, bio VARCHAR(9), age INT CHECK (age > 0));
CREATE TABLE book (id INT PRIMARY KEY, author_id INT, FOREIGN KEY (author_id) REFERENCES author (id));
CREATE UNIQUE INDEX by_bio ON author (bio);
CREATE TABLE draft (body TEXT);
"""


def between(sql, migration, *renames, dialect=Dialect.SQLITE, **options):
    texts = (sql, sql + migration)
    schemas = (read(text) if dialect.engine.is_embedded else read_sql(text, dialect) for text in texts)
    return compare(*schemas, renames, **options)


def names(items):
    return [i.name if isinstance(i, Index) else i.parent if isinstance(i, ForeignKey) else i for i in items]


@pytest.mark.parametrize("dialect", Dialect)
def test_tables_and_columns_come_go_and_change(dialect):
    migration = """
    DROP TABLE draft; CREATE TABLE shelf (n INT);
    ALTER TABLE book ADD COLUMN title TEXT; ALTER TABLE author DROP COLUMN age;
    """
    difference = between(LIBRARY, migration, dialect=dialect)
    assert [[table.name for table in each] for each in (difference.added, difference.dropped)] == [
        ["shelf"],
        ["draft"],
    ]
    assert [(p.name, p.added, p.dropped) for p in difference.changed] == [
        ("author", (), ("age",)),
        ("book", ("title",), ()),
    ]
    assert names(difference.kept["author"].lost) == ["age > 0"]


@pytest.mark.parametrize("dialect", Dialect)
def test_nothing_is_lost_through_renames(dialect):
    migration = """
    ALTER TABLE author RENAME COLUMN bio TO about; ALTER TABLE author RENAME TO person;
    ALTER TABLE person RENAME COLUMN id TO no; ALTER TABLE person RENAME COLUMN age TO years;
    ALTER TABLE person RENAME TO writer;
    """
    renames = [Rename("author", "about", "bio"), Rename("author", "person"), Rename("person", "no", "id")]
    renames += [Rename("person", "years", "age"), Rename("person", "writer")]
    difference = between(LIBRARY, migration, *renames, dialect=dialect)
    assert (difference.renamed, difference.added, difference.dropped) == ({"writer": "author"}, (), ())
    assert difference.kept["author"].renamed == {"no": "id", "about": "bio", "years": "age"}
    assert not any(p.lost or p.gained or p.added or p.dropped or p.changed for p in difference.kept.values())


def test_a_rename_that_only_makes_way_for_a_copy_is_none():
    migration = "ALTER TABLE draft RENAME TO old; CREATE TABLE draft (body TEXT NOT NULL); DROP TABLE old;"
    (pair,) = between(LIBRARY, migration, Rename("draft", "old")).changed
    assert (pair.new.name, pair.changed, pair.renulled, pair.redefaulted) == (
        "draft",
        ("body",),
        ("body",),
        (),
    )


def test_columns_may_swap_their_names():
    steps = [("a", "x"), ("b", "a"), ("x", "b")]
    migration = "".join(f"ALTER TABLE t RENAME {old} TO {new};" for old, new in steps)
    renames = (Rename("t", new, old) for old, new in steps)
    (pair,) = between("CREATE TABLE t (a UNIQUE, b CHECK (b > 0));", migration, *renames).changed
    assert (pair.renamed, pair.lost, pair.gained) == ({"b": "a", "a": "b"}, (), ())


def test_a_rename_is_inferred_only_on_request_and_only_if_it_is_unambiguous():
    migration = "ALTER TABLE draft RENAME TO sketch; ALTER TABLE author RENAME bio TO about;"
    inferred, plain = between(LIBRARY, migration, infer=True), between(LIBRARY, migration)
    assert (inferred.renamed, inferred.kept["author"].renamed) == ({"sketch": "draft"}, {"about": "bio"})
    assert (plain.renamed, plain.kept["author"].dropped) == ({}, ("bio",))
    twins = between(LIBRARY, f"{migration} CREATE TABLE note (body TEXT);", infer=True)
    assert (twins.renamed, len(twins.added), len(twins.dropped)) == ({}, 2, 1)


@pytest.mark.parametrize(
    ("old", "new", "lost", "gained"),
    [
        ("(a, CHECK (a != 1))", '(A, CONSTRAINT c CHECK (("t"."a"<>1 /* no */)))', 0, 0),
        ("(a CHECK (CASE a WHEN 1 THEN 1 END))", '(a CHECK (CASE a WHEN 1 THEN 1 END), "end")', 0, 0),
        ("(a CHECK (a <> 'x'))", "(a CHECK (a <> 'X'))", 1, 1),
        ("(a, b, UNIQUE (a, b))", "(a, b); CREATE UNIQUE INDEX i ON t (b DESC, a)", 0, 0),
        ("(a, b, UNIQUE (a, b))", "(a UNIQUE, b)", 0, 1),
        ("(a UNIQUE)", "(a); CREATE INDEX i ON t (a)", 1, 0),
        ("(a UNIQUE)", "(a); CREATE UNIQUE INDEX i ON t (a) WHERE a > 0", 1, 0),
        ("(a UNIQUE COLLATE NOCASE)", "(a UNIQUE)", 1, 1),
        ("(a, b); CREATE INDEX i ON t (a)", "(a, b); CREATE INDEX j ON t (a, b)", 0, 1),
        ("(a, b); CREATE INDEX i ON t (a)", "(a, b); CREATE INDEX i ON t (b, a)", 1, 1),
        ("(a); CREATE INDEX i ON t (lower(a))", '(a); CREATE INDEX j ON t (LOWER( "a" ))', 0, 0),
        ("(a REFERENCES p)", "(a, CONSTRAINT k FOREIGN KEY (a) REFERENCES P (id))", 0, 0),
        ("(a REFERENCES p ON DELETE CASCADE)", "(a REFERENCES p)", 1, 1),
    ],
)
def test_constraints_are_compared_by_meaning(old, new, lost, gained):
    sql = f"CREATE TABLE p (id INTEGER PRIMARY KEY); CREATE TABLE t {old};"
    pair = between(sql, f"DROP TABLE t; CREATE TABLE t {new};").kept["t"]
    assert (len(pair.lost), len(pair.gained)) == (lost, gained)


def test_an_index_that_another_repeats_is_dropped_but_not_lost():
    sql = "CREATE TABLE t (a); CREATE INDEX i ON t (a); CREATE INDEX j ON t (a);"
    (pair,) = between(sql, "DROP INDEX j;").changed
    assert (names(pair.dropped_indexes), pair.lost) == (["j"], ())


def test_views_and_triggers_are_followed_through_renames():
    sql = f"""{LIBRARY}
    CREATE VIEW bios AS SELECT a.bio FROM author a; CREATE VIEW ids AS SELECT id FROM book;
    CREATE TRIGGER aged AFTER UPDATE OF bio ON author BEGIN SELECT new.bio; END;
    CREATE TRIGGER drafted AFTER INSERT ON draft BEGIN SELECT 1; END;
    """
    migration = """
    ALTER TABLE author RENAME bio TO about; ALTER TABLE author RENAME TO writer;
    DROP TABLE draft; CREATE TABLE draft (body TEXT); DROP VIEW ids; CREATE VIEW ids AS SELECT 1 FROM book;
    """
    difference = between(sql, migration, Rename("author", "about", "bio"), Rename("author", "writer"))
    assert [item.name for item in difference.lost] == ["ids", "drafted"]
    assert [item.name for item in difference.gained] == ["ids"]
