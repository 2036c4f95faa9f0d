"""Migrations for SQLite."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

import apsw

from idlint.edit.sqlite import defaults
from idlint.engine.database import open_readonly
from idlint.errors import RefusedError
from idlint.migrate.changes import Applied
from idlint.migrate.migration import Change, Migration
from idlint.migrate.sqlite.difference import Difference
from idlint.migrate.sqlite.rehearsal import Database, rehearse
from idlint.migrate.sqlite.script import Connection, Script
from idlint.migrate.sqlite.uses import require_safe_uses
from idlint.model.edits import TimeOrderKey
from idlint.model.evidence import Source
from idlint.model.profile import Target

__all__ = ["Connection", "Database", "plan"]


def plan(applied: Applied, *, target: Target, connection: Connection, database: Database | None) -> Migration:
    """The rehearsed script for the changes. Raises RefusedError if it cannot be shown to be safe."""
    difference = Difference(applied.before, applied.after, applied.converted)
    notes = list(_trigger_notes(difference, applied.changes, target))
    if not difference.changed:
        return Migration(notes=tuple(notes))
    up = Script(difference, target, connection, _analysed(database))
    needs = "SQLite {}.{}".format(*up.needs)
    if target.older_than(*up.needs):
        raise RefusedError(f"This migration needs {needs}, which is newer than the project's target.")
    for pair in up.rebuilt:
        if not pair.old.complete:
            raise RefusedError(f"{pair.name} was read only in part, so a rebuild could lose the rest of it.")
    notes += [f"View {name} will show UUIDs as 16 bytes." for name in require_safe_uses(difference)]
    irreversible = _irreversible(difference)
    down = None if irreversible else Script(Difference(applied.after, applied.before), target, connection)
    rehearsal = rehearse([up, down] if down else [up], database)
    return Migration(
        steps=up.steps,
        down=down.steps if down else None,
        irreversible=irreversible,
        outside_transaction=up.switches_keys,
        needs=needs,
        notes=(*notes, *_notes(up)),
        rehearsal=rehearsal,
    )


def _irreversible(difference: Difference) -> str | None:
    for pair in difference.changed:
        if pair.converted:
            return f"the bytes in {pair.name} do not tell the case or the dashes that each UUID had"
        if pair.dropped_columns:
            return f"the values of {pair.name}.{pair.dropped_columns[0].name} are gone"
    return None


def _analysed(database: Database | None) -> frozenset[str]:
    if database:
        with closing(open_readonly(database.path, database.name)) as db, suppress(apsw.SQLError):
            real = "SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_stat1' AND type = 'table'"
            rows = db.execute(f"SELECT DISTINCT tbl FROM sqlite_stat1 WHERE EXISTS ({real})")
            return frozenset(name for (name,) in rows)
    return frozenset()


def _trigger_notes(difference: Difference, changes: Sequence[Change], target: Target) -> Iterator[str]:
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
    names = ", ".join(pair.name for pair in script.rebuilt)
    if not names:
        return
    yield f"It rebuilds {names}, and holds the write lock until it ends. Stop the application first."
    if script.switches_keys:
        state = "on" if script.connection.wants_keys else "off, as is SQLite's default"
        yield f"Run it outside any transaction. Its connection is left with foreign keys {state}."
    elif any(script.difference.children(pair.name) for pair in script.rebuilt):
        yield "Foreign keys may be on while it runs, so each table is rebuilt with all its descendants."
    if script.connection.d1:
        yield "It is written for D1, which undoes a migration that fails. Anywhere else it is not atomic."
    if not script.analysed:
        yield "If the database keeps statistics, run ANALYZE afterwards."
    if script.difference.before.stubs.functions or script.difference.before.stubs.collations:
        yield "Its connection needs the application's functions and collations. The rehearsal imitated them."
