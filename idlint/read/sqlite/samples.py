"""The rows that a script's own INSERTs left in a table."""

from typing import Any

import apsw

from idlint.model.evidence import Sample
from idlint.model.schema import Table
from idlint.read.limits import SAMPLE_ROWS
from idlint.read.samples import kept
from idlint.read.sqlite.places import TablePlaces
from idlint.read.statements import Statement
from idlint.sql.names import quote


def sample(db: apsw.Connection, table: Table, places: TablePlaces, *, is_dump: bool) -> Sample | None:
    if places.first_insert is None:
        return None
    columns = tuple(column.name for column in table.columns if column.generated is None)
    listed = ", ".join(map(quote, columns))
    query = f"SELECT {listed} FROM main.{quote(table.name)} NOT INDEXED LIMIT {SAMPLE_ROWS}"
    try:
        rows = tuple(tuple(map(kept, row)) for row in db.execute(query, can_cache=False))
    except (apsw.Error, UnicodeDecodeError):
        rows = ()
    if not rows and not is_dump:
        return None
    # A scan follows the key, which is also the order of arrival only if the key is a counter.
    in_order = not table.without_rowid and (
        table.rowid_alias is None or _counts_up([row[columns.index(table.rowid_alias)] for row in rows])
    )
    return Sample(columns, rows, places.first_insert, places.inserts if is_dump else None, in_order)


def first_rows(insert: Statement) -> str:
    """An INSERT that was too long to keep, cut off after a whole row; empty if it has none."""
    depth = rows = end = 0
    before = ""
    for token in insert.tokens():
        if depth == 0 and (before, token.word) == (")", ","):
            rows, end = rows + 1, token.start
            if rows == SAMPLE_ROWS:
                break
        depth += (token.word == "(") - (token.word == ")")
        before = token.word
    return insert.text[:end]


def _counts_up(rowids: list[Any]) -> bool:
    return bool(rowids) and bool(rowids[-1] - rowids[0] < 100 * len(rowids))
