"""One fill for the versions of a table that differ only in plain indexes.

A B-tree grows the same way whatever grows beside it. So the table is filled once, with the indexes of all
those versions, and each takes a copy of the file whose schema lists only its own. CREATE INDEX after the fill
would pack an index tighter than one that grew, and DROP INDEX would leave free pages for inserts to use.
"""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import replace

import apsw

from idlint.measure.run import TableVersion
from idlint.model.schema import Index, Table

_EXPLICIT = "FROM main.sqlite_schema WHERE type = 'index' AND tbl_name = ? COLLATE NOCASE AND sql NOT NULL"


def families(versions: Sequence[TableVersion]) -> list[list[int]]:
    """The positions of the versions, with those together that can share a fill."""
    found: dict[Hashable, list[int]] = {}
    for position, version in enumerate(versions):
        found.setdefault(_without_plain_indexes(version), []).append(position)
    return list(found.values())


def _without_plain_indexes(version: TableVersion) -> Hashable:
    plan = version.plan
    tables = (
        (
            (table.sql, plan.count(table.name), *plan.expressions(table.name).items()),
            tuple(i.sql for i in table.indexes if not (table.name == version.table and _is_plain(i, table))),
        )
        for table in plan.tables
    )
    return version.growing, *tables


def union(versions: Sequence[TableVersion]) -> TableVersion:
    """The first version, with the indexes and the workloads of them all."""
    first, plan = versions[0], copy(versions[0].plan)
    explicit = {index.sql: index for each in versions for index in _table(each).indexes if index.sql}
    indexes = (*(index for index in _table(first).indexes if not index.sql), *explicit.values())
    plan.schema = plan.schema.with_table(replace(_table(first), indexes=indexes))
    return replace(first, plan=plan, workloads=tuple(w for each in versions for w in each.workloads))


def pages_beyond(db: apsw.Connection, filled: TableVersion, version: TableVersion) -> list[int]:
    """In a database that holds `filled`, the pages of the indexes that `version` lacks, in order."""
    own, query = _statements(version), "SELECT pageno FROM dbstat('main') WHERE name = ?"
    others = [entry[1] for sql, entry in _entries(db, filled).items() if sql not in own]
    return sorted(page for name in others for (page,) in db.execute(query, (name,)))


def keep_only(db: apsw.Connection, filled: TableVersion, version: TableVersion) -> None:
    """List only the version's indexes, in its order, which is the order in which an insert visits them."""
    entries = _entries(db, filled)
    # No SQL of the user's runs while the sandbox's guards are down.
    db.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 0)
    db.config(apsw.SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1)
    db.execute(f"DELETE {_EXPLICIT}", (version.table,))
    for sql in _statements(version):
        db.execute("INSERT INTO main.sqlite_schema VALUES (?, ?, ?, ?, ?)", entries[sql])
    db.config(apsw.SQLITE_DBCONFIG_WRITABLE_SCHEMA, 0)
    db.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)


def _entries(db: apsw.Connection, version: TableVersion) -> "dict[str, apsw.SQLiteValues]":
    """Each index's row in sqlite_schema, by the statement that made it."""
    rows = db.execute(f"SELECT * {_EXPLICIT} ORDER BY rowid", (version.table,))
    return dict(zip(_statements(version), rows, strict=True))


def _statements(version: TableVersion) -> list[str]:
    return [index.sql for index in _table(version).indexes if index.sql]


def _table(version: TableVersion) -> Table:
    return version.plan.schema.table(version.table)


def _is_plain(index: Index, table: Table) -> bool:
    """It can refuse no row, and computes nothing."""
    columns = (table.find_column(part.column or "") for part in index.parts)
    return (
        bool(index.sql) and not (index.unique or index.where) and all(c and not c.generated for c in columns)
    )
