import pytest

from idlint.model.engine import Dialect
from idlint.sql.opening import opening


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("sqlite", 'CREATE TABLE IF NOT EXISTS main."Book" (a)', ("TABLE", "book", "book")),
        ("sqlite", "CREATE TABLE only (a)", ("TABLE", "only", "only")),
        ("sqlite", "INSERT OR IGNORE INTO ignore VALUES (1)", ("", "ignore", "ignore")),
        ("sqlite", "CREATE VIRTUAL TABLE search USING fts5(a)", ("VIRTUAL", "search", None)),
        ("sqlite", "CREATE UNIQUE INDEX i ON book (a)", ("INDEX", "i", "book")),
        ("sqlite", "DROP INDEX i", ("INDEX", "i", None)),
        ("postgres", "ALTER TABLE IF EXISTS ONLY public.book ADD a int", ("TABLE", "book", "book")),
        ("mysql", "INSERT IGNORE INTO book VALUES (1)", ("", "book", "book")),
    ],
)
def test_a_statement_names_its_subject_and_its_table(dialect, sql, expected):
    head = opening(sql, Dialect(dialect))
    assert (head.noun, head.name, head.own_table) == expected


def test_an_index_with_no_name_is_on_its_table():
    head = opening("CREATE INDEX CONCURRENTLY ON ONLY book (a)", Dialect.POSTGRES)
    assert (head.name, head.table) == ("", "book")
