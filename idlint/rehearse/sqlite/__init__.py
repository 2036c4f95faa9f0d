"""Running statements on a SQLite database in the sandbox, and finding what they lose."""

import shutil
import time
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import apsw

from idlint.engine.process import Worker
from idlint.engine.sqlite import ENGINE, connect
from idlint.engine.temporary import temporary_folder
from idlint.engine.worker import emit
from idlint.errors import IdlintError, RefusedError
from idlint.model.difference import Difference
from idlint.model.schema import Schema, fold
from idlint.rehearse.behaviour import Behaviour
from idlint.rehearse.losses import Loss, LossKind, Rehearsal
from idlint.rehearse.rows import Rows
from idlint.rehearse.sqlite import snapshot, stage

#: Seconds for which the sandbox may show no progress.
REHEARSAL_PATIENCE = 20.0

_STEPS_BETWEEN_SIGNS = 200_000
_CACHE_KIB = 65536


@dataclass(frozen=True, slots=True)
class Database:
    """A user's database file."""

    path: Path
    #: What messages call it.
    name: str


@dataclass(frozen=True, slots=True)
class Transition:
    """A migration's statements, how they are run, and what is expected of them."""

    #: The change of schema that is expected. Any other change is a loss.
    difference: Difference
    statements: Sequence[str]
    #: The old tables that need rows; and those of them whose values are compared, along with their
    #: children's. The rows of every other table are only counted.
    tables: Sequence[str]
    rewritten: Sequence[str]
    foreign_keys: bool = True
    in_transaction: bool = True
    keeps_rowids: bool = True
    #: Inserts, updates and deletes are expected to do the same afterwards. They are tried on generated rows.
    keeps_behaviour: bool = True
    #: The positions of the statements that run with CHECKs on, even where generated rows had to be exempted.
    guards: Collection[int] = ()


def rehearse(worker: Worker, transitions: Sequence[Transition], rows: Database | Schema) -> list[Rehearsal]:
    """Run the transitions in turn, up to the first that loses something.

    The rows are a copy of a database, or are generated to satisfy a schema: the old one, or a stricter.
    Raises RefusedError if the statements could not be tried, and WorkerLostError if one had to be stopped.
    """
    try:
        with temporary_folder() as folder:
            if isinstance(rows, Database) and shutil.disk_usage(folder).free < rows.path.stat().st_size:
                advice = "set TMPDIR to a larger disk"
                raise IdlintError(f"The temporary folder has no room for a copy of {rows.name}; {advice}.")
            return worker.call(_run, transitions, rows, folder / "rehearsal.db", patience=REHEARSAL_PATIENCE)
    except OSError as error:
        raise IdlintError(f"The rehearsal has no temporary folder: {error.strerror or error}.") from None


def failure(database: str | None, cause: str) -> RefusedError:
    where = f"a copy of {database}" if database else "generated rows"
    return RefusedError(f"The rehearsal on {where} failed: {cause}")


def _run(transitions: Sequence[Transition], source: Database | Schema, path: Path) -> list[Rehearsal]:
    first, name = transitions[0], source.name if isinstance(source, Database) else None
    rows: dict[str, Rows] = {}
    done, unchecked = [], None
    try:
        with closing(connect(path, first.difference.before.stubs)) as db:
            db.pragma("synchronous", "OFF")
            if isinstance(source, Database):
                needed = [*first.tables, *first.difference.children(first.rewritten)]
                stage.copy_database(db, source.path, source.name, needed)
                # Only real rows excuse a long statement. On generated rows, one is stopped.
                db.set_progress_handler(_show_progress, _STEPS_BETWEEN_SIGNS)
            else:
                rows, unchecked = stage.generate(db, first.difference, source, first.tables)
            db.pragma("cache_size", -_CACHE_KIB)
            for transition in transitions:
                done.append(_perform(db, transition, rows if transition.keeps_behaviour else {}, unchecked))
                if done[-1].losses:
                    break
                # The generated rows are known only as they were before the first transition.
                rows = {}
    except MemoryError:
        raise failure(name, "it ran out of memory") from None
    except apsw.FullError:
        other = "" if name else ", or a trigger or DEFAULT writes too much"
        raise failure(name, f"the temporary folder is full{other}") from None
    except (apsw.Error, UnicodeDecodeError) as error:
        raise failure(name, str(error)) from None
    return [replace(rehearsal, database=name) for rehearsal in done]


def _show_progress() -> bool:
    emit(None)
    return False


def _perform(
    db: apsw.Connection, transition: Transition, rows: dict[str, Rows], unchecked: str | None
) -> Rehearsal:
    difference, exempt = transition.difference, unchecked is not None
    take = partial(snapshot.take, db, difference, transition.rewritten, rowids=transition.keeps_rowids)
    behaviour = Behaviour(stage.SqliteSession(db, exempt), difference, rows)
    try:
        before = take(migrated=False)
    except apsw.SQLError:
        # The database has another schema. A statement's own error says best how it differs.
        if (done := _execute(db, transition, exempt)).losses:
            return done
        raise
    done = _execute(db, transition, exempt)
    losses = done.losses or tuple(snapshot.losses(before, take(migrated=True), difference))
    return replace(
        done,
        rows=sum(before.contents[fold(name)].count for name in transition.tables),
        unchecked=unchecked,
        statements=len(behaviour.probes),
        untried=behaviour.untried,
        losses=losses or tuple(behaviour.losses()),
    )


def _execute(db: apsw.Connection, transition: Transition, exempt: bool) -> Rehearsal:
    """Run the statements, and note the time, the most extra disk with the journal, and any failure."""

    def on_disk() -> int:
        journals = (Path(db.filename + suffix) for suffix in ("-journal", "-wal"))
        pages: int = db.pragma("page_count") * db.pragma("page_size")
        return pages + sum(file.stat().st_size for file in journals if file.exists())

    db.pragma("wal_checkpoint", "TRUNCATE")
    db.pragma("foreign_keys", transition.foreign_keys)
    start = peak = on_disk()
    started, losses = time.perf_counter(), []
    db.execute("BEGIN" * transition.in_transaction)
    for position, sql in enumerate([*transition.statements, *["COMMIT"] * transition.in_transaction]):
        emit(None)
        try:
            with stage.checks_off(db, exempt and position not in transition.guards):
                deque(db.execute(sql, can_cache=False), maxlen=0)
        except (apsw.FullError, apsw.IOError):
            raise
        except apsw.Error as error:
            losses.append(Loss(LossKind.FAILED, detail=str(error), position=position))
            break
        peak = max(peak, on_disk())
    # A runner that hangs up leaves nothing of an open transaction.
    db.execute("ROLLBACK" * db.in_transaction)
    return Rehearsal(ENGINE, None, 0, time.perf_counter() - started, peak - start, losses=tuple(losses))
