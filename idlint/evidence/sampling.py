"""Bounded reads of a user's database. This runs in a Worker, and only Python's own sqlite3 opens the file."""

import random
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

from sqlite_utils import Database

from idlint.engine.database import readonly_uri
from idlint.engine.worker import emit
from idlint.errors import IdlintError
from idlint.model.evidence import LARGEST_KEPT_VALUE, Large, RepeatCount, Sample, Value
from idlint.model.location import Location
from idlint.model.schema import Stubs, fold
from idlint.sql.names import quote

_WINDOW, _WINDOWS = 20, 10
#: Up to here rows are counted; past it they are estimated.
_COUNTED = 50_000
#: The most rows that are searched for repeats, tried in turn until one fits the time limit.
_SEARCHED = (250_000, 10_000, 200)
_SECONDS_PER_QUERY = 0.5

_DESCENTS = 128
_DEEPEST = 20
# Page types, from SQLite's file format.
_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13


def sample_tables(path: Path, name: str, tables: Sequence[str], stubs: Stubs) -> dict[str, Sample | str]:
    """For each of these tables that the database has: a sample, or why there is none."""
    wanted = {fold(table): table for table in tables}
    # Closing any handle on a file drops this process's locks on it, so this one outlives the connection.
    with path.open("rb") as file, _opened(path, name, stubs) as db:
        page_size = db.execute("PRAGMA page_size").fetchone()[0]
        roots = db.execute("SELECT name, rootpage FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        found: dict[str, Sample | str] = {}
        for table, root in roots.fetchall():
            if fold(table) in wanted:
                emit(table)
                try:
                    estimate = _estimate_rows(file, page_size, root)
                    found[wanted[fold(table)]] = _sample(db, table, Location(name), estimate)
                except (sqlite3.Error, UnicodeError) as error:
                    found[wanted[fold(table)]] = str(error)
        return found


def count_repeats(
    path: Path, name: str, keys: Sequence[tuple[str, tuple[str, ...]]], stubs: Stubs
) -> list[RepeatCount | None]:
    """For each (table, columns): how many rows repeat an earlier one. None if the database cannot say."""
    with _opened(path, name, stubs) as db:
        return [_repeats(db, table, columns) for table, columns in keys]


@contextmanager
def _opened(path: Path, name: str, stubs: Stubs) -> Iterator[Database]:
    try:
        with closing(sqlite3.connect(readonly_uri(path), uri=True, timeout=2)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.execute("PRAGMA temp_store = MEMORY")
            for collation in stubs.collations:
                connection.create_collation(collation, lambda left, right: (left > right) - (left < right))
            yield Database(connection, execute_plugins=False)
    except sqlite3.Error as error:
        raise IdlintError(f"cannot read rows from {name}: {error}.") from None


def _bounded(db: Database, sql: str, *values: Any) -> list[Any]:
    deadline = time.monotonic() + _SECONDS_PER_QUERY
    db.conn.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    try:
        return db.execute(sql, values).fetchall()
    finally:
        db.conn.set_progress_handler(None, 0)


def _sample(db: Database, table: str, location: Location, estimate: int | None) -> Sample:
    # These are the stored columns: a generated one may need a function that only the application has.
    columns = tuple(column.name for column in db.table(table).columns)
    terms = ", ".join(_term(column) for column in columns)
    select = f"SELECT {terms} FROM {quote(table)}"
    rowid = _rowid(db, table, columns)
    key, read = (rowid, _by_rowid) if rowid else (quote(db.table(table).pks[0]), _by_key)
    ends = f"SELECT (SELECT min({key}) FROM {quote(table)}), (SELECT max({key}) FROM {quote(table)})"
    ((low, high),) = _bounded(db, ends)
    rows = [] if low is None else read(db, select, key, low, high)
    values = tuple(tuple(map(_value, row[::2], row[1::2])) for row in rows)
    return Sample(columns, values, location, _total(db, table, estimate), in_arrival_order=rowid is not None)


def _term(column: str) -> str:
    """Two result columns: the value if it is short, and its length if not."""
    name = quote(column)
    text_size = f"length(CAST({name} AS BLOB))"
    size = f"CASE typeof({name}) WHEN 'text' THEN {text_size} WHEN 'blob' THEN length({name}) END"
    return f"CASE WHEN {size} > {LARGEST_KEPT_VALUE} THEN NULL ELSE {name} END, {size}"


def _value(value: Value, size: int | None) -> Value:
    return Large(size) if value is None and size else value


def _rowid(db: Database, table: str, columns: Sequence[str]) -> str | None:
    free = [name for name in ("rowid", "_rowid_", "oid") if name not in map(fold, columns)]
    with suppress(sqlite3.OperationalError, IndexError):
        db.execute(f"SELECT {free[0]} FROM {quote(table)} LIMIT 0")
        return free[0]
    return None


def _by_rowid(db: Database, select: str, rowid: str, first: Any, last: Any) -> list[Any]:
    """Runs of neighbours from all along the table, oldest first. The last run holds the newest rows."""
    bounds = [first - 1, *(first + (last - first) * n // _WINDOWS for n in range(1, _WINDOWS + 1))]
    window = f"{select} WHERE {rowid} BETWEEN ? AND ? ORDER BY {rowid} DESC LIMIT {_WINDOW}"
    spans = [(low + 1, high) for low, high in pairwise(bounds) if low < high]
    return [row for span in spans for row in reversed(_bounded(db, window, *span))]


def _by_key(db: Database, select: str, key: str, low: Value, high: Value) -> list[Any]:
    """Runs from all over the key's range, and from where keys that lead with today's time would be."""
    before = f"{select} WHERE {key} <= ? ORDER BY {key} DESC LIMIT {_WINDOW}"
    runs = [_bounded(db, before, mark) for mark in (*_marks(low, high), high)]
    return list(dict.fromkeys(row for run in runs for row in reversed(run)))


def _marks(low: Value, high: Value) -> list[Value]:
    if isinstance(low, int) and isinstance(high, int):
        return [low + (high - low) * n // _WINDOWS for n in range(1, _WINDOWS)]
    now = int(time.time() * 1000).to_bytes(6)
    if isinstance(high, bytes):
        return [now, *(bytes([lead]) for lead in range(16, 256, 20))]
    return [now.hex()[:8] + "~", *"13579AFMUacelt"]


def _total(db: Database, table: str, estimate: int | None) -> int | None:
    if estimate is None or estimate < _COUNTED:
        with suppress(sqlite3.OperationalError):
            return int(_bounded(db, f"SELECT count(*) FROM {quote(table)} WHERE 1")[0][0])
        # The file says few rows and the count says many: the rest are in the write-ahead log.
        return None
    return int(float(f"{estimate:.2g}"))


def _repeats(db: Database, table: str, columns: tuple[str, ...]) -> RepeatCount | None:
    emit(table)
    names = ", ".join(f"t.{quote(column)}" for column in columns)
    present = " AND ".join(f"t.{quote(column)} IS NOT NULL" for column in columns)
    for limit in _SEARCHED:
        rows = f"SELECT {names} FROM {quote(table)} t WHERE {present} LIMIT {limit}"
        groups = f"SELECT count(*) AS n FROM ({rows}) t GROUP BY {names}"
        with suppress(sqlite3.OperationalError):
            ((examined, distinct),) = _bounded(db, f"SELECT total(n), count(*) FROM ({groups})")
            return RepeatCount(columns, int(examined) - distinct, int(examined))
    return None


def _estimate_rows(file: BinaryIO, page_size: int, root: int) -> int | None:
    """A table's row count from a few pages of the file, where count(*) would read them all.

    It is Knuth's estimate of a tree's size: the mean, over random descents, of the product of the fan-outs.
    None if the pages make no sense, as when the tree's newest pages are still in the write-ahead log.
    """
    chance = random.Random(root)
    estimates = [_descend(file, page_size, root, chance) for _ in range(_DESCENTS)]
    return None if None in estimates else sum(filter(None, estimates)) // _DESCENTS


def _descend(file: BinaryIO, page_size: int, number: int, chance: random.Random) -> int | None:
    rows, siblings = 0, 1
    for _ in range(_DEEPEST):
        # Page 1 is the schema's.
        if number < 2:
            return None
        file.seek((number - 1) * page_size)
        page = file.read(page_size)
        kind, cells = page[:1], int.from_bytes(page[3:5])
        if kind and kind[0] in (_INDEX_LEAF, _TABLE_LEAF):
            return rows + siblings * cells
        if not kind or kind[0] not in (_INDEX_INTERIOR, _TABLE_INTERIOR):
            return None
        # A WITHOUT ROWID table keeps rows in its interior pages too.
        rows += siblings * cells * (kind[0] == _INDEX_INTERIOR)
        siblings *= cells + 1
        choice = chance.randint(0, cells)
        pointer = 8 if choice == cells else int.from_bytes(page[12 + 2 * choice : 14 + 2 * choice])
        number = int.from_bytes(page[pointer : pointer + 4])
    return None
