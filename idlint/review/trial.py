"""Trying a migration on no rows, on ordinary rows, and on rows that look for trouble. Runs in a Worker."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from enum import Enum, auto
from functools import partial

import apsw

from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.sqlite import connect
from idlint.engine.stubs import merged
from idlint.engine.worker import emit
from idlint.model.finding import Severity
from idlint.model.history import Revision
from idlint.model.schema import Schema
from idlint.read.limits import REPLAY_PAGES, STATEMENT_STEPS
from idlint.rehearse.sqlite import stage
from idlint.rehearse.sqlite.execution import RunnerConnection
from idlint.rehearse.sqlite.snapshot import sequences
from idlint.rehearse.sqlite.troubles import (
    Trouble,
    TroubleKind,
    anticipating,
    disturb,
    fill_ordinary,
    troubles_for,
    with_json,
)
from idlint.review import refusals
from idlint.review.flow import RowFlow
from idlint.review.harms import Harm, HarmKind, not_rehearsed
from idlint.review.lost_rows import left_behind, lost_rows, unmatched_copies
from idlint.review.lost_values import fallen_sequences, lost_values, read_cells
from idlint.review.trace import RowTrace

#: How many causes of failure are looked for in each kind of trouble.
_MOST_CAUSES = 4
STOPPED = "it was stopped, because it took too long or too much memory"


def try_migration(
    revision: Revision[Schema], statements: Sequence[str], connections: Sequence[RunnerConnection]
) -> list[list[Harm]]:
    """What is wrong with the statements on each of these connections."""
    try:
        with ExitStack() as stack:
            trial = _Trial(revision, statements, connections, stack)
            return [list(trial.harms(connection)) for connection in connections]
    except (apsw.InterruptError, apsw.FullError, MemoryError):
        reason = STOPPED
    except (apsw.Error, ValueError) as error:
        reason = f"idlint could not imitate the database ({' '.join(str(error).split())[:200]})"
    return [[not_rehearsed(0, reason, is_final=True)] for _ in connections]


class _Checks(Enum):
    """The CHECK constraints that generated rows satisfy, best first."""

    OLD_AND_NEW = auto()
    OLD = auto()
    NONE = auto()


class _Trial:
    def __init__(
        self,
        revision: Revision[Schema],
        statements: Sequence[str],
        connections: Sequence[RunnerConnection],
        stack: ExitStack,
    ) -> None:
        self._revision, self._stack = revision, stack
        self._before, self._after = revision.before, revision.after
        self._flow = RowFlow(self._before, statements)
        self._used = self._flow.used_tables()
        sets_keys = any("foreign_keys" in step.action.names for step in self._flow.steps)
        may_cascade = sets_keys or any(connection.foreign_keys for connection in connections)
        self._tables = list(dict.fromkeys([*self._used, *self._flow.exposed_tables() * may_cascade]))
        self._empty = stack.enter_context(closing(self._connect()))
        stage.build(self._empty, self._before)
        self._filled: dict[_Checks, tuple[apsw.Connection, RowPlan] | None] = {}
        self._obstacle = ""

    def harms(self, connection: RunnerConnection) -> Iterator[Harm]:
        trace = self._run(self._empty, connection)
        if trace.execution.error:
            yield replace(refusals.on_empty_tables(trace, self._revision), is_final=True)
            return
        if not self._tables:
            return
        checks, filled = next(((c, f) for c in _Checks if (f := self._fill(c))), (_Checks.NONE, None))
        is_exempt = checks is _Checks.NONE
        if not filled:
            yield not_rehearsed(0, self._obstacle)
            return
        rows, plan = filled
        with closing(self._copy(rows)) as db:
            trace = RowTrace(db, self._flow, self._after, connection, self._tables, ignores_checks=is_exempt)
            if trace.execution.error:
                yield refusals.on_ordinary_rows(trace)
                return
            yield from lost_rows(trace)
            yield from unmatched_copies(trace)
            yield from lost_values(trace, db, {name: read_cells(rows, name) for name in self._tables})
            yield from fallen_sequences(trace, sequences(rows), sequences(db))
        if is_exempt:
            yield not_rehearsed(0, f"not on odd rows, at least, since {self._obstacle}")
            return
        # What an incomplete table admits is not known.
        known = [name for name in self._used if self._before.table(name).complete]
        troubles = list(troubles_for(plan, self._before, self._after, known))
        attempt = partial(self._attempt, rows, connection, left_behind(trace).keys())
        found = [
            harm for kind in TroubleKind for harm in _causes([t for t in troubles if t.kind is kind], attempt)
        ]
        found.sort(key=lambda harm: (harm.severity.rank, harm.query is None))
        yield from {harm.identity: harm for harm in reversed(found)}.values()
        if self._has_new_checks() and (unfitted := self._fill(_Checks.OLD)):
            trace = self._run(unfitted[0], connection)
            if harm := refusals.on_new_check(trace):
                yield harm

    def _attempt(
        self,
        rows: apsw.Connection,
        connection: RunnerConnection,
        known: Collection[str],
        troubles: Sequence[Trouble],
    ) -> Harm | None:
        """The first harm that these troubles bring about, in words that blame the first of them."""
        trace, trouble = self._run(rows, connection, troubles), troubles[0]
        error = str(trace.execution.error)
        # An extra row that repeats a key does so through its parents, and not for want of a child.
        is_clear = len(troubles) == 1 and trouble.rows and (trouble.columns or "UNIQUE" not in error)
        is_rare = trouble.kind is TroubleKind.RARE_NULL or self._moves_repeated_ids(trouble, trace)
        severity = Severity.NOTE if is_rare else Severity.WARNING
        which = (
            f"{trouble.rows}, which the old schema admits" if is_clear else "rows that the old schema admits"
        )
        query = trouble.query if is_clear else None
        if trace.execution.error:
            return refusals.failure(trace, f"on {which}", severity, query=query)
        for name, copy in left_behind(trace).items():
            if name not in known:
                # OR IGNORE and OR REPLACE are how people ask to be rid of repeats, and a join of orphans.
                merges = copy.action.words & {"IGNORE", "REPLACE", "CONFLICT"}
                is_null = trouble.kind in (TroubleKind.NULL, TroubleKind.RARE_NULL)
                is_meant = (merges and not is_null) or trouble.kind is TroubleKind.ORPHAN
                message = f"the copy of {name} leaves a row behind, given {which}"
                severity = Severity.NOTE if is_meant else severity
                return Harm(HarmKind.UNCOPIED, severity, copy.position, message, name, query=query)
        return None

    def _moves_repeated_ids(self, trouble: Trouble, trace: RowTrace) -> bool:
        """Whether repeated ids failed only on their way into another table. Real ids are not repeated."""
        if trouble.kind is not TroubleKind.REPEAT or not re.search(
            r"(?:_id|_ID|Id|uuid)$", trouble.columns[0]
        ):
            return False
        is_reference = any(
            trouble.columns[0] in key.columns for key in self._before.table(trouble.table).foreign_keys
        )
        is_moved = bool(trace.execution.error) and trace.title(trace.failed_step.target) != trouble.table
        return is_moved and not is_reference

    def _has_new_checks(self) -> bool:
        pairs = ((self._before.table(name), self._after.find_table(name)) for name in self._used)
        return any(new and set(new.checks) - set(old.checks) for old, new in pairs)

    def _fill(self, checks: _Checks) -> tuple[apsw.Connection, RowPlan] | None:
        if checks not in self._filled:
            db = self._stack.enter_context(closing(self._copy(self._empty)))
            schema = anticipating(self._before, self._after, self._used, checks=checks is _Checks.OLD_AND_NEW)
            schema = with_json(schema, self._flow.parsed_as_json())
            if checks is _Checks.NONE:
                schema = replace(schema, tables=tuple(replace(table, checks=()) for table in schema.tables))
            try:
                with stage.checks_off(db, checks is _Checks.NONE):
                    self._filled[checks] = db, fill_ordinary(db, schema, self._tables)
            except UnfillableError as error:
                self._filled[checks], self._obstacle = None, str(error)
        return self._filled[checks]

    def _run(
        self, rows: apsw.Connection, connection: RunnerConnection, troubles: Sequence[Trouble] = ()
    ) -> RowTrace:
        with closing(self._copy(rows)) as db:
            disturb(db, troubles)
            return RowTrace(db, self._flow, self._after, connection, self._tables)

    def _connect(self) -> apsw.Connection:
        db = connect(stubs=merged(self._before.stubs, self._after.stubs))
        db.set_progress_handler(lambda: True, STATEMENT_STEPS)
        return db

    def _copy(self, source: apsw.Connection) -> apsw.Connection:
        emit(None)
        db = self._connect()
        with db.backup("main", source, "main") as backup:
            backup.step()
        db.execute(
            f"PRAGMA max_page_count = {REPLAY_PAGES}; PRAGMA temp.max_page_count = {REPLAY_PAGES}"
        ).fetchall()
        return db


def _causes(troubles: list[Trouble], attempt: Callable[[Sequence[Trouble]], Harm | None]) -> Iterator[Harm]:
    """The harm that each kind of odd row does. All are tried at once, and the culprit found by halves."""
    for _ in range(_MOST_CAUSES):
        suspects = troubles
        if not (suspects and (harm := attempt(suspects))):
            return
        while len(suspects) > 1:
            halves = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
            narrowed = next(((half, found) for half in halves if (found := attempt(half))), None)
            if narrowed is None:
                break
            suspects, harm = narrowed
        yield harm
        troubles = [trouble for trouble in troubles if trouble not in suspects]
