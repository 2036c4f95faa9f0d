import pickle
from dataclasses import replace

import pytest

import idlint

DDL = """
CREATE TABLE author (id INTEGER PRIMARY KEY, name TEXT);
CREATE INDEX by_name ON author (name);
CREATE TABLE book (id INTEGER PRIMARY KEY, author_id INTEGER REFERENCES author);
"""
WRITTEN_BY = (("book", "author_id"), ("author", "id"))


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "schema.sql").write_text(DDL, encoding="utf-8")
    return idlint.check("schema.sql", cwd=folder, bench=False).schemas[0]


def test_names_follow_a_replaced_table(schema):
    author = schema.table("author")
    key, index = author.indexes
    changed = schema.with_table(replace(author, indexes=(key, replace(index, name="By_Pen_Name"))))
    assert (changed.has_name("by_pen_name"), changed.has_name("by_name")) == (True, False)
    assert (schema.has_name("by_pen_name"), schema.has_name("BY_NAME")) == (False, True)
    assert changed.names == schema.names - {"by_name"} | {"by_pen_name"}


def test_a_name_stays_while_another_table_has_it(schema):
    author, book = schema.tables
    shared = schema.with_table(replace(book, indexes=author.indexes))
    assert shared.with_table(replace(author, indexes=())).has_name("by_name")


def test_references_follow_a_replaced_table(schema):
    book = schema.table("book")
    assert schema.references_at("author", "id") == schema.references_at("book", "author_id") == [WRITTEN_BY]
    cascading = replace(book, foreign_keys=(replace(book.foreign_keys[0], on_delete="CASCADE"),))
    assert schema.with_table(cascading).references_to("AUTHOR") == ((cascading, cascading.foreign_keys[0]),)
    loose = schema.with_table(replace(book, foreign_keys=()))
    assert (loose.references_to("author"), loose.references_at("author", "id")) == ((), ())


def test_replaced_tables_are_listed_in_the_schemas_order(schema):
    author, book = schema.tables
    new_author, new_book = replace(author, strict=True), replace(book, strict=True)
    halfway = schema.with_table(new_book)
    changed = halfway.with_table(new_author)
    assert changed.replaced_since(schema) == [(author, new_author), (book, new_book)]
    assert (
        changed.replaced_since(halfway) == replace(changed).replaced_since(halfway) == [(author, new_author)]
    )


def test_a_pickled_schema_leaves_its_lookups_behind(schema):
    changed = schema.with_table(replace(schema.table("book"), checks=("id > 0",)))
    assert len(pickle.dumps(changed)) == len(pickle.dumps(replace(changed)))
    assert pickle.loads(pickle.dumps(changed)).column_references == (WRITTEN_BY,)
