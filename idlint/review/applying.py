"""Why a migration cannot be applied or undone, as far as that shows without rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from idlint.engine.process import Worker
from idlint.model.finding import Finding, Severity
from idlint.model.history import MigrationStatement, Revision
from idlint.model.location import Cause, Location, Unchecked
from idlint.model.review import ReviewedMigration
from idlint.model.schema import Schema, fold
from idlint.read.project import Project
from idlint.review.syntax import excuse, is_recent
from idlint.review.undoing import differences, is_refused_on_purpose, is_said_to_be_partial, undone
from idlint.review.unread import is_absent
from idlint.sql.names import names_in
from idlint.sql.opening import opening

_NOT_CREATED = r"no statement that idlint read creates (the index )?(.+)"
_MOST_DIFFERENCES = 4


class _Subject(Protocol):
    """What is needed of a rule's `MigrationSubject`."""

    @property
    def migration(self) -> ReviewedMigration: ...
    @property
    def project(self) -> Project: ...
    @property
    def worker(self) -> Worker: ...
    def finding(
        self,
        message: str,
        columns: tuple[str, ...],
        *,
        table: str,
        location: Location,
        severity: Severity,
        label: str,
    ) -> Finding: ...


def failures(subject: _Subject) -> Iterator[Finding]:
    """The runner's refusal; on a server, the first statement that cannot apply; and a faulty down."""
    revision, refusal = subject.migration.revision, subject.migration.setup.refusal
    if refusal:
        yield _failure(subject, "this migration cannot be applied", refusal, revision)
    # SQLite's migrations are run for real, with rows.
    elif not revision.before.engine.is_embedded and (
        problem := _certain_problem(subject, revision) or _needed_parent(revision)
    ):
        yield _failure(subject, "this migration cannot be applied", problem, revision)
    elif revision.down and not revision.problems:
        yield from _down_failures(subject, revision)
    before = revision.before
    if before.engine.is_embedded and not (revision.problems or before.layout.guessed_dialect):
        for statement in filter(is_recent, revision.up):
            problem = Unchecked(statement.location, "it cannot change a constraint in place")
            finding = _failure(subject, "this statement fails on SQLite before 3.53", problem, revision)
            remedy = "Rebuild the table, unless every installation has that version."
            yield replace(finding, severity=Severity.WARNING, remedy=remedy)


def _down_failures(subject: _Subject, revision: Revision[Schema]) -> Iterator[Finding]:
    if revision.after.unchecked or is_refused_on_purpose(revision):
        return
    down = undone(subject.project, revision, subject.worker)
    if down is None:
        return
    if problem := _certain_problem(subject, down):
        yield _failure(subject, "the down migration cannot be applied after its up", problem, down)
    elif not down.problems and (found := differences(revision.before, down.after)):
        listed = [each.text for each in found[:_MOST_DIFFERENCES]]
        listed += [f"and {len(found) - len(listed)} more"] * (len(found) > len(listed))
        is_serious = found[0].is_structure and not is_said_to_be_partial(subject.project, revision)
        yield subject.finding(
            f"the down migration does not bring back the schema before its up: {'; '.join(listed)}",
            (),
            table=found[0].table,
            location=revision.down[0].location,
            severity=Severity.WARNING if is_serious else Severity.NOTE,
            label="undoes only a part",
        )


def _certain_problem(subject: _Subject, revision: Revision[Schema]) -> Unchecked | None:
    """The first problem, unless something that idlint did not follow may explain it."""
    before, problem = revision.before, next(iter(revision.problems), None)
    if problem is None:
        return None
    statement = _statement_at(revision, problem)
    if problem.cause is Cause.SYNTAX and before.engine.is_embedded and statement:
        return None if excuse(subject.project, subject.migration, statement) else problem
    if not problem.cause.cannot_apply:
        return None
    # Engines name constraints differently, and refuse different things, but they agree on the columns.
    if before.layout.guessed_dialect and (problem.cause is Cause.REJECTED or "column" not in problem.reason):
        return None
    # What was left unread about one table says nothing against a statement on another.
    doubted = {fold(table.name) for table in before.tables if not table.complete}
    if any(not doubted & set(re.findall(r"[\w.]+", fold(each.reason))) for each in before.unchecked):
        return None
    if statement is None or {n.rpartition(".")[2] for n in doubted} & names_in(
        statement.text, before.dialect
    ):
        return None
    missing = re.search(_NOT_CREATED, problem.reason) or re.match(
        r"()no such table: (?:main\.)?(.+)", problem.reason
    )
    if problem.cause is not Cause.MISSING or missing is None:
        return problem
    if missing[1]:
        return None if before.unchecked or not before.tables else problem
    was_here = fold(missing[2]) in before.names
    return problem if was_here or is_absent(subject.project, before, missing[2], problem.location) else None


def _needed_parent(revision: Revision[Schema]) -> Unchecked | None:
    """A DROP TABLE that PostgreSQL refuses, as a foreign key refers to it. The reader drops that key."""
    before, after = revision.before, revision.after
    if before.unchecked or revision.problems or before.layout.guessed_dialect:
        return None
    earlier: set[str] = set()
    for statement in revision.up:
        head, names = opening(statement.text, before.dialect), names_in(statement.text, before.dialect)
        parent = before.find_table(head.name) if head.kind == "DROP TABLE" else None
        earlier |= names
        # Any statement about the child, and any that drops more than it names, may have removed the key.
        if earlier & {"do", "call", "execute"} or {"drop", "cascade"} <= names:
            return None
        for child, _ in before.references_to(parent.name) if parent else ():
            is_untouched = fold(child.name).rpartition(".")[2] not in earlier and not child.partition_of
            now = after.find_table(child.name)
            if is_untouched and now and len(now.foreign_keys) < len(child.foreign_keys):
                reason = f"a foreign key of {child.name} still refers to {head.name}"
                return Unchecked(statement.location, reason, Cause.REJECTED)
    return None


def _statement_at(revision: Revision[Schema], problem: Unchecked) -> MigrationStatement | None:
    return next((statement for statement in revision.up if statement.holds(problem.location)), None)


def _failure(subject: _Subject, what: str, problem: Unchecked, revision: Revision[Schema]) -> Finding:
    reason = re.sub(r"^a statement.*? was not applied: ", "", problem.reason)
    reason = re.sub(_NOT_CREATED, lambda name: f"{name[1] or ''}{name[2]} does not exist", reason)
    statement = _statement_at(revision, problem)
    name = opening(statement.text, revision.before.dialect).table if statement else ""
    table = revision.before.find_table(name) or revision.after.find_table(name)
    finding = subject.finding(
        f"{what}: {reason}",
        (),
        table=table.name if table else "",
        location=problem.location,
        severity=Severity.ERROR,
        label="fails here",
    )
    return replace(finding, remedy="Correct the statement, or add what it needs before it.")
