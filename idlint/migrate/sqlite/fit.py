"""Checks that the rows fit the new table. Each failure gives the query that lists the rows at fault."""

from collections.abc import Iterator

from idlint.migrate.sqlite.frame import Check
from idlint.model.difference import TableDifference
from idlint.model.schema import Index, IndexPart
from idlint.sql.names import identifier


def rows_fit(pair: TableDifference) -> Iterator[Check]:
    for column in pair.columns(pair.kept):
        old, name = pair.old.column(column.name), _column(pair, column.name)
        place = f"{pair.name}.{column.name}"
        if column.name == pair.new.rowid_alias != pair.old.rowid_alias:
            # A rowid alias would replace a NULL with a number of its own.
            fault = f"{place} holds a NULL or a value that is not an integer"
            yield _none(f"{place} holds integers", fault, _rows(pair, f"typeof({name}) <> 'integer'"))
        elif column.not_null and not old.not_null:
            yield _none(f"{place} has no NULL", f"{place} holds NULL", _rows(pair, f"{name} IS NULL"))
        if column.name in pair.converted:
            # unhex() gives NULL for bad digits and a short blob for short text, with no error.
            valid = f"typeof({name}) = 'text' AND length({name}) IN (32, 36)"
            valid += f" AND length(unhex({name}, '-')) IS 16"
            query = _rows(pair, f"{name} NOT NULL AND NOT ({valid})")
            yield _none(f"{place} holds UUIDs", f"{place} holds a value that is not a UUID", query)
    for index in pair.new_keys:
        columns = f"({', '.join(index.columns)})"
        fault = f"{pair.name} has rows that repeat {columns}"
        yield _none(f"{pair.name} {columns} is unique", fault, _duplicates(pair, index))


def _none(claim: str, fault: str, query: str) -> Check:
    return Check(claim, f"NOT EXISTS ({query})", f"{fault}. To list them: {query}")


def _rows(pair: TableDifference, condition: str) -> str:
    return f"SELECT * FROM {identifier(pair.name)} WHERE {condition}"


def _column(pair: TableDifference, name: str) -> str:
    """SQLite takes a quoted name that it cannot find for a string, unless the name is qualified."""
    return name if identifier(name) == name else f"{identifier(pair.name)}.{identifier(name)}"


def _duplicates(pair: TableDifference, index: Index) -> str:
    def term(part: IndexPart) -> str:
        name = _column(pair, part.column or "")
        return f"lower(replace({name}, '-', ''))" if part.column in pair.converted else name

    terms = ", ".join(map(term, index.parts))
    present = " AND ".join(f"{_column(pair, name)} NOT NULL" for name in index.columns)
    table = identifier(pair.name)
    return f"SELECT {terms}, count(*) FROM {table} WHERE {present} GROUP BY {terms} HAVING count(*) > 1"
