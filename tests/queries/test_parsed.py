"""What a query asks of each table."""

import pytest

from idlint.model.location import Location
from idlint.model.query import ApplicationQuery, ColumnValue, QueryOrigin
from idlint.queries.measured import as_measured
from idlint.queries.parsed import OnConflict, Predicate, parse
from tests.edit.schemas import read

DDL = "CREATE TABLE a (id INTEGER PRIMARY KEY, Owner, at, doc); CREATE TABLE b (a_id, tag);"


def query(sql):
    return ApplicationQuery(sql, Location("x/app.py", 7), QueryOrigin.LITERAL, ("a",))


def test_filters_joins_and_order_go_to_their_tables():
    sql = "SELECT * FROM a x JOIN b ON b.a_id = x.id WHERE owner = ? AND ? < at AND tag LIKE ? ORDER BY at"
    a, b = parse(query(f"{sql} LIMIT 5"), read(DDL)).uses
    assert (a.columns(Predicate.EQUAL), a.columns(Predicate.RANGE)) == (("Owner",), ("at",))
    assert (a.joins, a.order, a.is_limited, a.has_other_conditions) == (("id",), ("at",), True, False)
    assert (b.joins, b.filters, b.order, b.has_other_conditions) == (("a_id",), (), (), True)


@pytest.mark.parametrize(
    ("verb", "ending", "action", "target"),
    [
        ("INSERT", "", None, ()),
        ("INSERT OR IGNORE", "", OnConflict.IGNORE, ()),
        ("REPLACE", "", OnConflict.REPLACE, ()),
        ("INSERT", "ON CONFLICT (owner) DO UPDATE SET at = 1", OnConflict.UPDATE, ("Owner",)),
        ("INSERT", "ON CONFLICT (lower(owner)) DO NOTHING", OnConflict.IGNORE, ()),
    ],
)
def test_an_insert_says_what_it_does_on_a_conflict(verb, ending, action, target):
    parsed = parse(query(f"{verb} INTO a (owner) VALUES (?) {ending}"), read(DDL))
    assert (parsed.written_columns, parsed.on_conflict, parsed.conflict_target) == (
        ("Owner",),
        action,
        target,
    )


def test_a_change_is_measured_as_its_search_with_its_expressions_intact():
    sql = "UPDATE a SET doc = ? WHERE at < datetime('now') AND owner = ? AND json_extract(doc, '$.k') = 1"
    found = as_measured(query(sql), read(DDL))
    assert found.sql == "SELECT * FROM a WHERE at < ? AND owner = ? AND json_extract(doc, '$.k') = 1"
    assert (found.name, found.parameters) == (
        "app.py:7",
        (ColumnValue("a", "at", 100), ColumnValue("a", "Owner")),
    )
