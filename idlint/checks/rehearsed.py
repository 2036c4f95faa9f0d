"""Findings from running a SQLite migration, for the rules that share that run."""

import re
from collections.abc import Iterator
from dataclasses import replace

from idlint.checks.rule import MigrationSubject
from idlint.engine.sqlite import ENGINE
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, Proof, Severity
from idlint.model.location import Cause
from idlint.model.review import Standing
from idlint.model.schema import fold
from idlint.read.versions import version_of
from idlint.review.flow import RowFlow
from idlint.review.harms import Harm, HarmKind, not_rehearsed
from idlint.review.mending import repair_for
from idlint.review.rehearsal import SeenHarm, rehearse_migration, with_real_rows
from idlint.review.syntax import excuse
from idlint.review.unread import is_absent
from idlint.source.languages import language_of
from idlint.sql.opening import opening

_FROM_FOREIGN_KEYS = (HarmKind.CASCADE, HarmKind.CLEARED, HarmKind.BLOCKED_DROP)
_SHOWN_AS_WRITTEN = ("CREATE", "ALTER", "DROP", "PRAGMA", "BEGIN", "COMMIT", "END", "VACUUM")
_LABELS = {"rows": "rows are lost here", "values": "values are lost here", "run": "fails here"}


def findings_about(subject: MigrationSubject, what: str) -> Iterator[Finding]:
    """`what` is the `subject` of the kinds of harm that the rule reports."""
    migration = subject.migration
    if migration.standing is Standing.OLD or not subject.schema.engine.is_embedded or migration.setup.refusal:
        return
    if SeenHarm not in subject.shared:
        generated = rehearse_migration(subject.worker, migration.revision, migration.setup)
        generated = [replace(each, harm=_in_its_project(subject, each.harm)) for each in generated]
        subject.shared[SeenHarm] = with_real_rows(subject.worker, migration, subject.schema, generated)
    seen: list[SeenHarm] = subject.shared[SeenHarm]
    seen = _folded(_allowing_for_new_tables(subject, seen))
    cost = next((each.harm.message for each in seen if each.harm.kind is HarmKind.COST), "")
    is_clean = all(each.harm.severity is Severity.NOTE for each in seen)
    for each in seen:
        if each.harm.kind.subject == what and (is_clean or each.harm.kind is not HarmKind.COST):
            yield _finding(subject, each, seen, "" if is_clean else cost)


def _folded(seen: list[SeenHarm]) -> list[SeenHarm]:
    """One warning for a statement that may harm many tables, which lists them. The others become notes."""
    found = []
    for each in seen:
        harm = each.harm
        if harm.severity is Severity.WARNING and harm.kind in _FROM_FOREIGN_KEYS:
            cause = harm.kind, harm.position, harm.severity
            first, *rest = (o.harm for o in seen if (o.harm.kind, o.harm.position, o.harm.severity) == cause)
            if harm is not first:
                harm = replace(harm, severity=Severity.NOTE)
            elif rest:
                names = ", ".join(".".join((other.table, *other.columns)) for other in rest)
                harm = replace(harm, message=f"{harm.message}; likewise {names}")
        found.append(replace(each, harm=harm))
    return found


def _allowing_for_new_tables(subject: MigrationSubject, seen: list[SeenHarm]) -> list[SeenHarm]:
    """A table that an earlier migration of the same change made has rows only on its developers' machines."""
    migration, empty = subject.migration, subject.memo.pop(RowFlow, set())
    if migration.standing is not Standing.NEW or migration.database:
        return seen
    if migration.revision is not subject.schema.history[-1]:
        flow = RowFlow(
            migration.revision.before, [statement.text for statement in migration.setup.statements]
        )
        subject.memo[RowFlow] = flow.left_empty(empty)
    found = []
    for each in seen:
        harm = each.harm
        if fold(harm.table) in empty and not harm.is_final:
            severity = Severity.WARNING if harm.severity is Severity.ERROR else Severity.NOTE
            message = f"{harm.message} (but {harm.table} is new in this change, so it may have no rows yet)"
            harm = replace(harm, severity=severity, message=message)
        found.append(replace(each, harm=harm))
    return found


def _in_its_project(subject: MigrationSubject, harm: Harm) -> Harm:
    """A failure is in doubt where the application's code may prepare the database for the migration."""
    project, revision = subject.project, subject.migration.revision
    statement = subject.migration.setup.statements[harm.position]
    if harm.kind is HarmKind.SYNTAX:
        if reason := excuse(project, subject.migration, statement):
            return not_rehearsed(harm.position, reason, is_final=True)
        # The reader says where in the statement, if that quotes no row.
        said = (
            p.reason for p in revision.problems if p.cause is Cause.SYNTAX and statement.holds(p.location)
        )
        return replace(harm, message=harm.message.replace("syntax error", next(said, "syntax error")))
    if harm.missing_table and not is_absent(project, revision.before, harm.missing_table, statement.location):
        reason = f"it uses {harm.missing_table}, which no migration that idlint read creates"
        return not_rehearsed(harm.position, reason, is_final=True)
    if harm.query and harm.severity is Severity.WARNING:
        path = project.path(revision.path)
        beside = (
            file.name for file in path.parent.glob("*") if version_of(file.name) == version_of(path.name)
        )
        programs = sorted(name for name in beside if (language := language_of(name)) and language.is_program)
        if version_of(path.name) and (
            hook := next((n for n in programs if re.search("(?i)pre|before", n)), None)
        ):
            return replace(harm, severity=Severity.NOTE, message=f"unless {hook} sees to it, {harm.message}")
    return harm


def _finding(subject: MigrationSubject, seen: SeenHarm, everything: list[SeenHarm], cost: str) -> Finding:
    harm, setup = seen.harm, subject.migration.setup
    statement = setup.statements[harm.position]
    is_fault = harm.kind not in (HarmKind.NOT_REHEARSED, HarmKind.COST)
    remarks = [_why_enforced(subject, seen) if harm.kind in _FROM_FOREIGN_KEYS else ""]
    if seen.condition and is_fault:
        since = f", since {setup.keys_reason}" if setup.foreign_keys is None and setup.keys_reason else ""
        remarks.append(f"idlint cannot tell how this is run{since}. Set `foreign-keys` and `transaction`.")
    remarks.append(f"{cost[:1].upper()}{cost[1:]}." if cost else "")
    finding = subject.finding(
        f"if {seen.condition}, {harm.message}" if seen.condition and is_fault else harm.message,
        harm.columns,
        table=harm.table,
        location=statement.location,
        severity=harm.severity,
        confidence=Confidence.POSSIBLE if seen.condition else Confidence.PROVEN,
        label=_LABELS[harm.kind.subject] if is_fault and harm.kind is not HarmKind.SEQUENCE else "",
        hint=" ".join(filter(None, remarks)),
    )
    if not is_fault:
        return finding
    # The tables that one statement empties are all saved by one repair.
    cause = HarmKind.CASCADE if harm.kind in _FROM_FOREIGN_KEYS else harm.identity
    if cause not in subject.shared:
        subject.shared[cause] = repair_for(
            subject.project, subject.worker, subject.migration, harm, everything
        )
    return replace(finding, proof=_proof(subject, seen), rows_query=harm.query, repair=subject.shared[cause])


def _why_enforced(subject: MigrationSubject, seen: SeenHarm) -> str:
    setup, remarks = subject.migration.setup, []
    if setup.foreign_keys and setup.keys_reason:
        place = f" ({setup.keys_location})" if setup.keys_location else ""
        remarks.append(f"Foreign keys are on, since {setup.keys_reason}{place}.")
    is_open, owner = seen.connection.in_transaction, f"{setup.title or 'the runner'}'s"
    for statement in setup.statements[: seen.harm.position]:
        head = opening(statement.text)
        if head.kind in ("BEGIN", "COMMIT", "END"):
            is_open, owner = head.kind == "BEGIN", "the file's own"
        elif head.pragma == "foreign_keys" and is_open:
            line = statement.location.line
            return " ".join([f"The pragma on line {line} does nothing inside {owner} transaction.", *remarks])
    return " ".join(remarks)


def _proof(subject: MigrationSubject, seen: SeenHarm) -> Proof:
    """How the connection was set up, and the statement at fault. One that may hold rows is only cited."""
    statement = subject.migration.setup.statements[seen.harm.position]
    is_ddl = opening(statement.text).verb in _SHOWN_AS_WRITTEN
    # A statement that does not end has swallowed the next, which may hold rows.
    is_shown = is_ddl and statement.location.text and seen.harm.kind is not HarmKind.SYNTAX
    line = statement.location.line
    statements = (
        f"PRAGMA foreign_keys = {'ON' if seen.connection.foreign_keys else 'OFF'}",
        *["BEGIN"] * seen.connection.in_transaction,
        *[f"/* the statements before line {line} */"] * bool(seen.harm.position),
        statement.text if is_shown else f"/* the statement on line {line} */",
    )
    return Proof(ENGINE, statements, seen.harm.message)
