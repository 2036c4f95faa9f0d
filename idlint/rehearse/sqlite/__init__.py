"""Running statements on a SQLite database in the sandbox, and finding what they lose."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import apsw

from idlint.engine.process import Worker
from idlint.engine.sqlite import ENGINE, connect
from idlint.engine.temporary import temporary_folder
from idlint.errors import IdlintError, RefusedError
from idlint.model.difference import Difference
from idlint.model.schema import Schema, fold
from idlint.rehearse.behaviour import Behaviour
from idlint.rehearse.losses import Loss, LossKind, Rehearsal
from idlint.rehearse.rows import Rows
from idlint.rehearse.sqlite import snapshot, stage
from idlint.rehearse.sqlite.execution import RunnerConnection, execute

#: Seconds for which the sandbox may show no progress.
REHEARSAL_PATIENCE = 20.0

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
    with scratch_file(rows if isinstance(rows, Database) else None) as path:
        return worker.call(_run, transitions, rows, path, patience=REHEARSAL_PATIENCE)


@contextmanager
def scratch_file(copied: Database | None) -> Iterator[Path]:
    """A path for a rehearsal's database, with room for a copy of the user's."""
    try:
        with temporary_folder() as folder:
            if copied and shutil.disk_usage(folder).free < copied.path.stat().st_size:
                advice = "set TMPDIR to a larger disk"
                raise IdlintError(f"The temporary folder has no room for a copy of {copied.name}; {advice}.")
            yield folder / "rehearsal.db"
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
    positions = range(len(transition.statements) if exempt else 0)
    done = execute(
        db,
        transition.statements,
        RunnerConnection(transition.foreign_keys, transition.in_transaction),
        unchecked=set(positions).difference(transition.guards),
    )
    losses = (Loss(LossKind.FAILED, detail=str(done.error), position=done.position),) if done.error else ()
    return Rehearsal(ENGINE, None, 0, done.seconds, done.extra_bytes, losses=losses)
