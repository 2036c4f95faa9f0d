"""Running a script in the sandbox, under the harshest conditions that it is meant for, before it is shown."""

import shutil
import time
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import apsw

from idlint.engine.process import Worker, WorkerLostError
from idlint.engine.sqlite import ENGINE, connect
from idlint.engine.temporary import temporary_folder
from idlint.engine.worker import emit
from idlint.errors import IdlintError, RefusedError
from idlint.migrate.behaviour import Behaviour, BehaviourError, Outcome
from idlint.migrate.migration import Rehearsal
from idlint.migrate.sqlite import snapshot, stage
from idlint.migrate.sqlite.frame import FAILURE
from idlint.migrate.sqlite.rebuild import COPY
from idlint.migrate.sqlite.script import Script
from idlint.model.schema import fold

#: Seconds for which the sandbox may show no progress.
REHEARSAL_PATIENCE = 20.0

_STEPS_BETWEEN_SIGNS = 200_000
_CACHE_KIB = 65536
_SMALL_DATABASE = 8 * 2**20


@dataclass(frozen=True, slots=True)
class Database:
    """A user's database file."""

    path: Path
    #: What messages call it.
    name: str


def rehearse(scripts: Sequence[Script], database: Database | None) -> Rehearsal:
    """Run the scripts in turn, and describe the first. Raises RefusedError if any fails or loses data."""
    try:
        with temporary_folder() as folder, Worker() as worker:
            _require_room(folder, database)

            def run(scripts: Sequence[Script], database: Database | None) -> Rehearsal:
                path = Path(folder, "copy.db" if database else "generated.db")
                return worker.call(_run, scripts, database, path, patience=REHEARSAL_PATIENCE)

            if database is None:
                return run(scripts, None)
            # Statements are tried on generated rows, so that no refusal can quote a stored value.
            try:
                generated = run(scripts, None)
            except BehaviourError:
                raise
            except RefusedError:
                return run(scripts, database)
            # On a large database the way back would double the wait.
            is_large = database.path.stat().st_size > _SMALL_DATABASE
            return replace(
                run(scripts[:1] if is_large else scripts, database),
                statements=generated.statements,
                untried=generated.untried,
            )
    except WorkerLostError as error:
        raise RefusedError(f"The rehearsal was stopped: {error}.") from None
    except OSError as error:
        raise IdlintError(f"The rehearsal has no temporary folder: {error.strerror or error}.") from None


def _require_room(folder: Path, database: Database | None) -> None:
    size = database.path.stat().st_size if database else 0
    if database and shutil.disk_usage(folder).free < size:
        raise IdlintError(
            f"The temporary folder has no room for a copy of {database.name}; set TMPDIR to a larger disk."
        )


def _run(scripts: Sequence[Script], database: Database | None, path: Path) -> Rehearsal:
    first = scripts[0]
    rows, unchecked = stage.Generated({}, None)
    try:
        with closing(connect(path, first.difference.before.stubs)) as db:
            db.pragma("synchronous", "OFF")
            if database:
                stage.copy_database(db, database.path, database.name)
                changed = _changed(first)
                children = [child for pair in first.rebuilt for child in first.difference.children(pair.name)]
                stage.require_tables(db, database.name, changed + children)
                # A large table's index must not be sorted in memory.
                db.pragma("temp_store", "FILE")
            else:
                rows, unchecked = stage.generate(db, first.difference, _changed(first))
            db.pragma("cache_size", -_CACHE_KIB)
            db.pragma("foreign_keys", True)
            difference = first.difference
            changed = [pair.name for pair in difference.changed]
            behaviour = Behaviour(difference.before, difference.after, changed, difference.converted, rows)
            before = _observe(db, behaviour, unchecked, migrated=False)
            rehearsal = _perform(db, first, database, path, unchecked)
            behaviour.require_same(before, _observe(db, behaviour, unchecked, migrated=True))
            for script in scripts[1:]:
                _perform(db, script, database, path, unchecked)
            return replace(rehearsal, statements=len(behaviour.probes), untried=behaviour.untried(before))
    except (apsw.Error, MemoryError, UnicodeDecodeError) as error:
        raise RefusedError(_explain(error, database)) from None


def _observe(
    db: apsw.Connection, behaviour: Behaviour, unchecked: str | None, *, migrated: bool
) -> list[list[Outcome]]:
    # These statements fire triggers, and one that never ends must not pass for progress.
    db.set_progress_handler(None)
    with stage.checks_off(db) if unchecked else nullcontext():
        outcomes = behaviour.observe(stage.SqliteSession(db), migrated=migrated)
    db.set_progress_handler(_show_progress, _STEPS_BETWEEN_SIGNS)
    return outcomes


def _show_progress() -> bool:
    emit(None)
    return False


def _changed(script: Script) -> list[str]:
    return [pair.name for pair in (*script.rebuilt, *script.altered)]


def _perform(
    db: apsw.Connection, script: Script, database: Database | None, path: Path, unchecked: str | None
) -> Rehearsal:
    rewritten = [pair.name for pair in (*script.rebuilt, *(p for p in script.altered if p.dropped_columns))]
    # Where the live schema is another, the script's own checks say so best.
    try:
        before = snapshot.take(db, script.difference, rewritten, migrated=False)
    except apsw.SQLError:
        _execute(db, script, path, unchecked=False)
        raise
    seconds, extra_bytes = _execute(db, script, path, unchecked=bool(unchecked))
    after = snapshot.take(db, script.difference, rewritten, migrated=True)
    if loss := next(snapshot.losses(before, after, script.difference), None):
        raise RefusedError(f"The rehearsal failed: {loss}.")
    rows = sum(before.counts[fold(name)] for name in _changed(script))
    return Rehearsal(ENGINE, database.name if database else None, rows, seconds, extra_bytes, unchecked)


def _execute(db: apsw.Connection, script: Script, path: Path, *, unchecked: bool) -> tuple[float, int]:
    """The seconds taken, and the most disk that the database and its journal took beyond their start."""

    def on_disk() -> int:
        journals = (path.with_name(path.name + suffix) for suffix in ("-journal", "-wal"))
        pages: int = db.pragma("page_count") * db.pragma("page_size")
        return pages + sum(file.stat().st_size for file in journals if file.exists())

    db.pragma("wal_checkpoint", "TRUNCATE")
    statements = ["BEGIN", *(step.sql for step in script.steps), "COMMIT"]
    start = peak = on_disk()
    started = time.perf_counter()
    for sql in statements:
        # The script's own guards are CHECKs too, and they stay on.
        with stage.checks_off(db) if unchecked and sql.startswith(COPY) else nullcontext():
            db.execute(sql, can_cache=False).fetchall()
        peak = max(peak, on_disk())
    return time.perf_counter() - started, peak - start


def _explain(error: Exception, database: Database | None) -> str:
    where = f"a copy of {database.name}" if database else "generated rows"
    cause = "it ran out of memory" if isinstance(error, MemoryError) else str(error).split(FAILURE, 1)[-1]
    if isinstance(error, apsw.FullError):
        cause = "the temporary folder is full" + (
            "" if database else ", or a trigger or DEFAULT writes too much"
        )
    return f"The rehearsal on {where} failed: {cause}"
