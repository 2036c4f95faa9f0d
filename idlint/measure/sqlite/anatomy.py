"""What a database's B-trees look like, and which of their pages a commit writes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import apsw

from idlint.model.measurement import Tree
from idlint.sql.names import quote

# https://sqlite.org/fileformat2.html#wal_file_format
_WAL_HEADER = 32
_FRAME_HEADER = 24

# In dbstat a page's path has four characters for each level below the root.
_SUMMARY = """
SELECT sum(pgsize), sum(unused), sum(pagetype = 'overflow'),
       max(iif(pagetype = 'leaf', length(path) / 4 + 1, 0)),
       avg(iif(pagetype = 'internal' AND path <> '/', ncell + 1, NULL)),
       max(iif(pagetype = 'internal' AND path = '/', ncell + 1, NULL)),
       sum(pageno IN (SELECT value FROM json_each(?2)))
FROM temp.idlint_pages WHERE name = ?1
"""


def logged_pages(database: Path, page_size: int) -> tuple[int, ...]:
    """The numbers of the pages in the write-ahead log. Closing this file drops no lock, as it holds none."""
    pages = set()
    with Path(f"{database}-wal").open("rb") as log:
        log.seek(_WAL_HEADER)
        while header := log.read(_FRAME_HEADER):
            pages.add(int.from_bytes(header[:4], "big"))
            log.seek(page_size, 1)
    return tuple(sorted(pages))


def trees(db: apsw.Connection, tables: Sequence[str], written: Sequence[int]) -> tuple[Tree, ...]:
    """Each table's own B-tree and then its indexes, with their shares of the `written` pages."""
    found, writes = [], []
    for table in tables:
        for name, columns in _orderings(db, table):
            summary: Any = db.execute(_SUMMARY, (name, json.dumps(written))).fetchall()[0]
            size, unused, overflow, depth, fan_out, root_fan_out, touched = summary
            writes.append(touched)
            # The root is rarely full, so it gives the fan-out only where it is the one interior page.
            fan_out, fill = fan_out or root_fan_out, 1 - unused / size
            found.append(Tree(name, size, None, depth, fan_out, fill, overflow, columns, name == table))
    shares = (touched / sum(writes) if any(writes) else None for touched in writes)
    return tuple(replace(tree, write_share=share) for tree, share in zip(found, shares, strict=True))


def _orderings(db: apsw.Connection, table: str) -> list[tuple[str, tuple[str, ...]]]:
    """The name of each B-tree, and the columns that order it."""
    query = (
        "SELECT name FROM main.sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND rootpage ORDER BY rowid"
    )
    names = [str(name) for (name,) in db.execute(query, (table,)).fetchall()]
    return [
        (name, tuple(column or "<expr>" for _, _, column in db.execute(f"PRAGMA index_info({quote(name)})")))
        for name in names
    ]
