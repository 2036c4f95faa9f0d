"""Rehearsing a script before it is shown, under the harshest conditions that it is meant for."""

from collections.abc import Sequence
from dataclasses import replace

from idlint.engine.process import Worker, WorkerLostError
from idlint.errors import RefusedError
from idlint.migrate.refusal import BehaviourError, refusal
from idlint.migrate.sqlite.frame import FAILURE
from idlint.migrate.sqlite.rebuild import COPY
from idlint.migrate.sqlite.script import Script
from idlint.model.schema import Schema
from idlint.rehearse.losses import LossKind, Rehearsal
from idlint.rehearse.rows import fitting
from idlint.rehearse.sqlite import Database, Transition, failure, rehearse

_SMALL_DATABASE = 8 * 2**20


def rehearsed(scripts: Sequence[Script], database: Database | None) -> Rehearsal:
    """Run the scripts in turn, and describe the first. Raises RefusedError if any fails or loses data."""
    transitions, up = list(map(_transition, scripts)), scripts[0].difference
    try:
        with Worker() as worker:
            # Writes are tried only on generated rows, so that no refusal can quote a stored value.
            try:
                generated = _lossless(worker, transitions, fitting(up.before, up))
            except RefusedError as error:
                if database is None or isinstance(error, BehaviourError):
                    raise
                return _lossless(worker, transitions, database)
            if database is None:
                return generated
            # On a large database the way back would double the wait.
            is_large = database.path.stat().st_size > _SMALL_DATABASE
            real = _lossless(worker, transitions[:1] if is_large else transitions, database)
            return replace(real, statements=generated.statements, untried=generated.untried)
    except WorkerLostError as error:
        raise RefusedError(f"The rehearsal was stopped: {error}.") from None


def _transition(script: Script) -> Transition:
    statements = [step.sql for step in script.steps]
    return Transition(
        script.difference,
        statements,
        tables=[pair.name for pair in (*script.rebuilt, *script.altered)],
        rewritten=[pair.name for pair in (*script.rebuilt, *(p for p in script.altered if p.dropped))],
        # The script's own checks are CHECK constraints.
        guards={position for position, sql in enumerate(statements) if not sql.startswith(COPY)},
    )


def _lossless(worker: Worker, transitions: Sequence[Transition], rows: Database | Schema) -> Rehearsal:
    done = rehearse(worker, transitions, rows)
    for loss in done[-1].losses:
        if loss.kind is LossKind.FAILED:
            raise failure(done[0].database, loss.detail.split(FAILURE, 1)[-1])
        raise refusal(loss)
    return done[0]
