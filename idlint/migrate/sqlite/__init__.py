"""Migrations for SQLite."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

import apsw

from idlint.edit.sqlite import defaults
from idlint.engine.database import open_readonly
from idlint.errors import RefusedError
from idlint.migrate.changes import Applied, TableEdits
from idlint.migrate.migration import Migration, why_irreversible
from idlint.migrate.sqlite.rehearsal import rehearsed
from idlint.migrate.sqlite.script import Script
from idlint.migrate.sqlite.uses import require_safe_uses
from idlint.model.difference import Difference
from idlint.model.edits import TimeOrderKey
from idlint.model.evidence import Source
from idlint.model.profile import Target
from idlint.model.review import Host
from idlint.rehearse.compare import compare
from idlint.rehearse.sqlite import Database

_D1_COLUMNS, _D1_STATEMENT_BYTES = 100, 100_000
#: What lies behind SQLite's errors in a rebuild.
_CAUSES = {
    r"after rename: no such column": "On D1, a table that a view or another table's trigger names cannot be"
    " dropped safely while one of its CHECKs or partial indexes puts the table's name before a column.",
    r"trigger recursion|triggers nested too deep": "Rows that refer to each other by NOT NULL keys with ON"
    " DELETE CASCADE cannot be dropped for a rebuild where they form so long a chain.",
    r"foreign key mismatch|no such table: main\.": "With foreign keys on, a rebuilt table takes no row while"
    " one of its foreign keys has no table or no unique key to point at. Mend that first.",
}


def plan(
    applied: Applied, *, target: Target, host: Host, database: Database | None, is_wrapped: bool = False
) -> Migration:
    """The rehearsed script for the changes. Raises RefusedError if it cannot be shown to be safe."""
    difference = applied.difference
    notes = list(_trigger_notes(difference, applied.changes, target))
    if not difference.changed:
        return Migration(notes=tuple(notes))
    up = Script(difference, target, host, _analysed(None if host is Host.LIBSQL else database), is_wrapped)
    needs = "SQLite {}.{}".format(*up.needs)
    if target.older_than(*up.needs):
        raise RefusedError(f"This migration needs {needs}, which is newer than the project's target.")
    for pair in up.rebuilt:
        if not pair.old.complete:
            raise RefusedError(f"{pair.name} was read only in part, so a rebuild could lose the rest of it.")
    notes += [f"View {name} will show UUIDs as 16 bytes." for name in require_safe_uses(difference)]
    irreversible = why_irreversible(difference)
    back = None if irreversible else compare(difference.after, difference.before)
    down = Script(back, target, host, is_wrapped=is_wrapped) if back else None
    if host is Host.D1:
        _require_d1_limits(up)
    try:
        rehearsal = rehearsed([up, down] if down else [up], database)
    except RefusedError as error:
        if up.is_plain and database:
            # The checks of the full script name the cause, and give the query that lists the rows at fault.
            rehearsed([replace(up, is_wrapped=False)], database)
        for pattern, cause in _CAUSES.items():
            if up.rebuilt and re.search(pattern, str(error)):
                raise RefusedError(f"{str(error).rstrip('.')}. {cause}") from None
        raise
    return Migration(
        steps=up.steps,
        down=down.steps if down else None,
        irreversible=irreversible,
        needs=None if up.is_plain and not up.takeover else needs,
        notes=(*notes, *_notes(up)),
        rehearsal=rehearsal,
    )


def _require_d1_limits(script: Script) -> None:
    for pair in script.rebuilt:
        copied = sum(column.generated is None for column in pair.columns(pair.kept)) + bool(pair.kept_rowid)
        if (width := max(len(pair.new.columns), copied)) > _D1_COLUMNS:
            raise RefusedError(f"To rebuild {pair.name} takes {width} columns, and D1 allows {_D1_COLUMNS}.")
    if (size := max(len(step.sql.encode(errors="replace")) for step in script.steps)) > _D1_STATEMENT_BYTES:
        raise RefusedError(
            f"A statement would take {size:,} bytes, and D1 allows {_D1_STATEMENT_BYTES:,}. Migrate fewer"
            " tables at a time, with --proposal."
        )


def _analysed(database: Database | None) -> frozenset[str]:
    if database:
        with closing(open_readonly(database.path, database.name)) as db, suppress(apsw.SQLError):
            real = "SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_stat1' AND type = 'table'"
            rows = db.execute(f"SELECT DISTINCT tbl FROM sqlite_stat1 WHERE EXISTS ({real})")
            return frozenset(name for (name,) in rows)
    return frozenset()


def _trigger_notes(difference: Difference, changes: Sequence[TableEdits], target: Target) -> Iterator[str]:
    for change in changes:
        for edit in change.edits:
            if not isinstance(edit, TimeOrderKey):
                continue
            old = difference.before.table(change.table).column(edit.column)
            new = difference.after.table(change.table).find_column(edit.column)
            evidence = old.key.evidence if old.key else ()
            made = next((item for item in evidence if item.source is Source.DDL), None)
            if made and new and not defaults.is_random(old.default):
                yield (
                    f"{change.table}.{old.name} is made at {made.location}, which this script leaves alone."
                    f" There, use a UUIDv7: {defaults.uuid7(new, target)}"
                )


def _notes(script: Script) -> Iterator[str]:
    if script.host is not Host.SQLITE and not script.is_plain:
        yield f"It keeps to the statements that {script.host.value} allows."
    names = ", ".join(pair.name for pair in script.rebuilt)
    if not names:
        return
    yield f"It rebuilds {names}, and holds the write lock until it ends. Stop the application first."
    if not all(pair.redefined for pair in script.rebuilt):
        yield "Each table is rebuilt with all its descendants, which is safe with foreign keys on or off."
    if not script.analysed and script.host is not Host.LIBSQL:
        yield "If the database keeps statistics, run ANALYZE afterwards."
    if script.difference.before.stubs.functions or script.difference.before.stubs.collations:
        yield "Its connection needs the application's functions and collations. The rehearsal imitated them."
