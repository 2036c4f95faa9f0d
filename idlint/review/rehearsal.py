"""Rehearsing a user's SQLite migration in every way in which its runner may apply it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from idlint.engine.process import Worker, WorkerLostError
from idlint.model.finding import Severity
from idlint.model.history import Revision
from idlint.model.location import Cause
from idlint.model.review import ReviewedMigration, RunnerSetup
from idlint.model.schema import Schema
from idlint.read.limits import REPLAY_SECONDS, STATEMENT_SECONDS
from idlint.rehearse.sqlite import REHEARSAL_PATIENCE, Database, scratch_file
from idlint.rehearse.sqlite.execution import RunnerConnection
from idlint.review.harms import Harm, HarmKind, not_rehearsed
from idlint.review.real_rows import not_run_on, try_on_copy
from idlint.review.trial import STOPPED, try_migration
from idlint.sql.opening import opening


@dataclass(frozen=True, slots=True)
class SeenHarm:
    harm: Harm
    #: The first connection on which it happened.
    connection: RunnerConnection
    #: What idlint could not establish and it depends on, as a clause that can follow "if"; else empty.
    condition: str = ""


def rehearse_migration(worker: Worker, revision: Revision[Schema], setup: RunnerSetup) -> list[SeenHarm]:
    return rehearse_statements(worker, revision, setup, [statement.text for statement in setup.statements])


def with_real_rows(
    worker: Worker, migration: ReviewedMigration, latest: Schema, seen: Sequence[SeenHarm]
) -> list[SeenHarm]:
    """What generated rows showed, and what a copy of the user's database does.

    Only a migration that came to an end on generated rows may be run on the copy, where nothing stops it.
    """
    statements = [statement.text for statement in migration.setup.statements]
    if not (migration.database and statements) or any(each.harm.is_final for each in seen):
        return list(seen)
    database = Database(migration.database, migration.database.name)
    connections = possible_connections(migration.setup, statements)
    # The history would be sent to the sandbox with it.
    arguments = migration.revision, replace(latest, history=()), statements, connections, database
    try:
        with scratch_file(database) as path:
            runs = worker.call(try_on_copy, *arguments, path, patience=REHEARSAL_PATIENCE)
    except WorkerLostError as error:
        runs = [[not_run_on(database, str(error))] for _ in connections]
    found = list(seen)
    for real in combined(connections, runs):
        place = real.harm.position, real.harm.table
        twin = next((each for each in found if (each.harm.position, each.harm.table) == place), None)
        if (
            twin
            and twin.harm.kind.subject == real.harm.kind.subject
            and real.harm.severity is not Severity.NOTE
        ):
            worst = min(twin.harm.severity, real.harm.severity, key=lambda severity: severity.rank)
            is_same = twin.harm.columns == real.harm.columns
            harm = replace(
                real.harm, kind=twin.harm.kind, severity=worst, query=twin.harm.query if is_same else None
            )
            found[found.index(twin)] = replace(real, harm=harm)
        else:
            found.append(real)
    return found


def is_harmless(
    worker: Worker, revision: Revision[Schema], setup: RunnerSetup, statements: Sequence[str]
) -> bool:
    """Whether these statements, in the place of the migration's own, complete and lose no row or value."""
    harms = [seen.harm for seen in rehearse_statements(worker, revision, setup, statements)]
    return all(harm.severity is Severity.NOTE and harm.kind is not HarmKind.NOT_REHEARSED for harm in harms)


def rehearse_statements(
    worker: Worker, revision: Revision[Schema], setup: RunnerSetup, statements: Sequence[str]
) -> list[SeenHarm]:
    """Run the statements on generated rows, in the schema before the migration."""
    if not statements:
        return []
    connections = possible_connections(setup, statements)
    if any(problem.cause is Cause.LIMIT for problem in revision.problems):
        return [
            SeenHarm(not_rehearsed(0, "it is beyond one of idlint's limits", is_final=True), connections[0])
        ]
    deadline = time.monotonic() + REPLAY_SECONDS

    def check_time(_: object) -> None:
        if time.monotonic() > deadline:
            raise WorkerLostError(STOPPED)

    try:
        runs = worker.call(
            try_migration, revision, statements, connections, patience=STATEMENT_SECONDS, on_event=check_time
        )
    except WorkerLostError:
        return [SeenHarm(not_rehearsed(0, STOPPED, is_final=True), connections[0])]
    return combined(connections, runs)


def possible_connections(setup: RunnerSetup, statements: Sequence[str]) -> list[RunnerConnection]:
    keys = (True, False) if setup.foreign_keys is None else (setup.foreign_keys,)
    wrapped = _expected(setup, statements) if setup.in_transaction is None else (setup.in_transaction,)
    return [RunnerConnection(*way, setup.takes_quoted_strings) for way in product(keys, wrapped)]


def _expected(setup: RunnerSetup, statements: Sequence[str]) -> tuple[bool, ...]:
    """Whether the runner may have a transaction open, going by the file's own BEGIN, COMMIT and pragmas."""
    heads = [opening(sql) for sql in statements]
    for head in heads:
        if head.kind in ("BEGIN", "VACUUM", "COMMIT", "END"):
            return (head.kind in ("COMMIT", "END"),)
    pragmas = {head.pragma for head in heads if head.pragma}
    sets_pragma = pragmas - {"defer_foreign_keys"}
    if not setup.title and pragmas and not sets_pragma:
        return (True,)
    return (False,) if sets_pragma and not setup.title else (True, False)


def combined(connections: Sequence[RunnerConnection], runs: Sequence[Sequence[Harm]]) -> list[SeenHarm]:
    """Each harm once. One that some connection is spared is at most a warning."""
    found = []
    for identity, harm in {h.identity: h for run in reversed(runs) for h in run}.items():
        pairs = list(zip(connections, runs, strict=True))
        harmed = [way for way, run in pairs if any(o.identity == identity or _hides(o, harm) for o in run)]
        clauses = []
        if len({way.foreign_keys for way in connections}) > len({way.foreign_keys for way in harmed}):
            clauses.append(f"foreign keys are {'on' if harmed[0].foreign_keys else 'off'}")
        if len({way.in_transaction for way in connections}) > len({way.in_transaction for way in harmed}):
            clauses.append(f"it runs {'inside' if harmed[0].in_transaction else 'outside'} a transaction")
        if len(harmed) < len(connections):
            harm = replace(harm, severity=max(harm.severity, Severity.WARNING, key=lambda s: s.rank))
            clauses = clauses or ["the connection is set up as in the proof"]
        found.append(SeenHarm(harm, harmed[0], " and ".join(clauses)))
    return sorted(found, key=lambda seen: seen.harm.position)


def _hides(failure: Harm, harm: Harm) -> bool:
    """Whether a later failure kept a run from trying the odd rows that a table's own constraint refuses."""
    is_own = harm.kind is HarmKind.FAILS and harm.query is not None and bool(harm.columns)
    return is_own and failure.kind is HarmKind.BLOCKED_DROP and failure.position > harm.position
