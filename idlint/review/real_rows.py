"""Trying a migration on a copy of the user's database. Runs in a Worker. No stored value leaves it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import apsw

from idlint.engine.database import open_readonly
from idlint.engine.sqlite import connect
from idlint.engine.stubs import merged
from idlint.model.finding import Severity
from idlint.model.history import Revision
from idlint.model.schema import Schema, fold
from idlint.rehearse.sqlite import Database, stage
from idlint.rehearse.sqlite.execution import RunnerConnection
from idlint.rehearse.sqlite.snapshot import definitions_of, stored_definitions, words_of
from idlint.review.flow import RowFlow
from idlint.review.harms import Harm, HarmKind
from idlint.review.lost_rows import lost_rows, rows_left_behind
from idlint.review.refusals import on_real_rows
from idlint.review.trace import RowTrace

#: A copy may grow to this many times its size, and by the room that generated rows have.
_GROWTH = 10


def try_on_copy(
    revision: Revision[Schema],
    latest: Schema,
    statements: Sequence[str],
    connections: Sequence[RunnerConnection],
    database: Database,
    path: Path,
) -> list[list[Harm]]:
    """What happens on each of these connections. `latest` is the schema after all migrations."""
    flow = RowFlow(revision.before, statements)
    with closing(open_readonly(database.path, database.name)) as source:
        stored = {key: words_of(sql) for key, sql in stored_definitions(source).items()}
    before, after, last = (
        {key: words_of(sql) for key, sql in definitions_of(schema).items()}
        for schema in (revision.before, revision.after, latest)
    )
    changed = [key for key in before.keys() | after.keys() if before.get(key) != after.get(key)]
    needed = [*changed, *(("table", fold(name)) for name in flow.used_tables())]
    if any(stored.get(key) != before.get(key) for key in needed):
        is_applied = any(all(stored.get(key) == state.get(key) for key in needed) for state in (after, last))
        reason = "its tables are not as the earlier migrations leave them"
        return [[] if is_applied else [not_run_on(database, reason)] for _ in connections]
    return [_run(revision, flow, way, database, path, is_pending=bool(changed)) for way in connections]


def not_run_on(database: Database, reason: str) -> Harm:
    return Harm(
        HarmKind.NOT_REHEARSED, Severity.NOTE, 0, f"this migration was not run on {database.name}: {reason}"
    )


def _run(
    revision: Revision[Schema],
    flow: RowFlow,
    connection: RunnerConnection,
    database: Database,
    path: Path,
    *,
    is_pending: bool,
) -> list[Harm]:
    """The harm of one run on a copy. With `is_pending`, the database is known to lack the migration."""
    place = f"a copy of {database.name}"
    try:
        with closing(connect(path, merged(revision.before.stubs, revision.after.stubs))) as db:
            db.pragma("synchronous", "OFF")
            stage.copy_database(db, database.path, database.name, ())
            most = db.pragma("page_count") * _GROWTH + stage.GENERATED_PAGES
            db.execute(f"PRAGMA max_page_count = {most}; PRAGMA temp.max_page_count = {most}").fetchall()
            trace = RowTrace(
                db, flow, revision.after, connection, [*flow.used_tables(), *flow.exposed_tables()]
            )
    except (apsw.FullError, MemoryError):
        return [not_run_on(database, "it needed more disk or memory than the sandbox has")]
    except (apsw.Error, ValueError):
        return [not_run_on(database, "SQLite could not work on the copy")]
    finally:
        path.unlink(missing_ok=True)
    if trace.execution.error:
        if not is_pending:
            return [
                not_run_on(
                    database, "it fails there, but changes no table, so it may have been applied already"
                )
            ]
        if revision.after.stubs.functions:
            return [
                not_run_on(database, "it fails there, perhaps for want of the application's own functions")
            ]
        return [on_real_rows(trace, place)]
    done = trace.execution
    cost = f"this migration holds the write lock for {done.seconds:.2f} s"
    cost += f" and needs {done.extra_bytes / 1e6:,.1f} MB of extra disk"
    harms = [*lost_rows(trace), *rows_left_behind(trace), Harm(HarmKind.COST, Severity.NOTE, 0, cost)]
    return [replace(harm, message=f"on {place}, {harm.message}") for harm in harms]
