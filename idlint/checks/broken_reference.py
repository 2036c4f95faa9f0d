import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from idlint.checks.rule import MigrationSubject, Rule, SchemaSubject
from idlint.model.finding import Finding, Severity
from idlint.model.history import Revision
from idlint.model.location import Cause, Location
from idlint.model.review import Standing
from idlint.model.schema import Schema, fold
from idlint.review.references import BrokenReference, ObjectCompiler, broken_keys
from idlint.review.unread import is_absent, is_qualified, namesake
from idlint.review.view_columns import broken_views, is_still_broken
from idlint.sql.opening import opening


def check_migration(subject: MigrationSubject) -> Iterator[Finding]:
    """The references that this migration breaks, each at the statement that does it."""
    revision, final = subject.migration.revision, subject.schema
    # After a statement that failed, what is missing is that statement's doing.
    if len(revision.after.unchecked) > len(revision.before.unchecked):
        return
    yield from _views_on_server(subject)
    is_as_newest = subject.migration.standing is Standing.ASKED_FOR
    for broken in _broken(subject, revision.after):
        if broken in _broken(subject, revision.before) or (broken, "reported") in subject.memo:
            continue
        lasts = broken in _broken(subject, final) and not any(
            u.cause is Cause.IN_CODE for u in final.unchecked
        )
        is_taken_away, place = _blame(revision, broken)
        # SQLite lets a foreign key name a table that a later migration creates.
        is_early = not (is_taken_away or broken.column) and fold(broken.target) in final.names
        if (
            (lasts or is_as_newest)
            and not is_early
            and _is_certain(subject, revision.after, broken, is_taken_away)
        ):
            subject.memo[broken, "reported"] = True
            yield _finding(
                subject, revision.after, broken, place, is_old=subject.migration.standing is Standing.OLD
            )


def _views_on_server(subject: MigrationSubject) -> Iterator[Finding]:
    revision, standing = subject.migration.revision, subject.migration.standing
    for view in broken_views(subject.project, revision):
        broken, is_old = view.reference, standing is Standing.OLD
        # A statement that has shipped was not refused.
        is_due = not is_old if view.is_refused else is_still_broken(subject.schema, broken)
        if is_due or standing is Standing.ASKED_FOR:
            place = broken.location if view.statement.holds(broken.location) else view.statement.location
            finding = _finding(subject, revision.after, broken, place, is_old=is_old)
            if view.is_refused and place != broken.location:
                refusal = f"so {revision.after.engine.title} refuses to drop it"
                finding = replace(
                    finding,
                    message=finding.message.replace("which does not exist", refusal),
                    label="fails here",
                    remedy="Drop the view first, and create it again without the column.",
                )
            yield finding


def check_schema(subject: SchemaSubject) -> Iterator[Finding]:
    """Those that no reviewed migration is to blame for."""
    schema = subject.schema
    for broken in _broken(subject, schema):
        if (broken, "reported") not in subject.memo and _is_certain(subject, schema, broken, False):
            yield _finding(subject, schema, broken, broken.location, is_old=False)


def without_refused(findings: Sequence[Finding]) -> list[Finding]:
    """One migration's findings, less each broken view or trigger for which SQLite refuses a statement.

    The refusal names it, and the schema in which it would be broken never comes about.
    """
    errors = (finding.message for finding in findings if finding.severity is Severity.ERROR)
    named = (re.search(r"error in ((?:view|trigger) .+?)(?: after [a-z ]+)?: ", text) for text in errors)
    refused = tuple(f"the {match[1]} names " for match in named if match)
    return [f for f in findings if not (f.rule == RULE.name and f.message.startswith(refused))]


def _broken(subject: MigrationSubject | SchemaSubject, state: Schema) -> list[BrokenReference]:
    if id(state) not in subject.memo:
        compiler = subject.memo.setdefault(ObjectCompiler, ObjectCompiler(subject.worker))
        subject.memo[id(state)] = list(dict.fromkeys([*broken_keys(state), *compiler.broken(state)]))
    return list(subject.memo[id(state)])


def _is_certain(
    subject: MigrationSubject | SchemaSubject, state: Schema, broken: BrokenReference, is_taken_away: bool
) -> bool:
    if state.layout.is_described:
        return False
    if (
        not state.engine.is_embedded
        and broken.target
        and is_qualified(subject.project, broken.target, broken.location)
    ):
        return False
    if is_taken_away:
        return True
    if broken.column:
        # A program may have added the column, and is then not always known to have touched the table.
        return not any(each.cause is Cause.IN_CODE for each in state.unchecked)
    # The reader does not follow a server's view when the view that it reads is renamed.
    if broken.name == broken.table and not state.engine.is_embedded and not namesake(state, broken.target):
        return False
    return is_absent(subject.project, state, broken.target, broken.location)


def _blame(revision: Revision[Schema], broken: BrokenReference) -> tuple[bool, Location]:
    """Whether the migration took the target away, and the statement at fault."""
    heads = [opening(statement.text, revision.after.dialect) for statement in revision.up]
    target, column = fold(broken.target).rpartition(".")[2], fold(broken.column)
    if column:
        had = {
            fold(old.name).rpartition(".")[2]
            for old in revision.before.tables
            if old.find_column(column)
            and (new := revision.after.find_table(old.name))
            and not new.find_column(column)
        }
        owners = had & {target} if target else had
        culprits = [
            head
            for head in heads
            if head.name in owners
            and (head.kind == "DROP TABLE" or head.new_name or column in (fold(t.name) for t in head.rest))
        ]
    else:
        # A rename takes references along to the new name, and they break when that is dropped.
        renames = [head for head in heads if head.new_name == target]
        removals = [
            h for h in heads if h.name == target and (h.kind in ("DROP TABLE", "DROP VIEW") or h.new_name)
        ]
        was_there = target in revision.before.names or any(
            h.kind == "CREATE TABLE" and h.name == target for h in heads
        )
        culprits = renames or (removals if was_there else [])
        if not revision.after.engine.is_embedded and not revision.before.find_table(broken.target):
            culprits = []
    if culprits:
        return True, revision.up[heads.index(culprits[0])].location
    is_here = any(statement.holds(broken.location) for statement in revision.up)
    return False, broken.location if is_here or not revision.up else revision.up[0].location


def _finding(
    subject: MigrationSubject | SchemaSubject,
    state: Schema,
    broken: BrokenReference,
    place: Location,
    *,
    is_old: bool,
) -> Finding:
    if broken.column:
        missing = (
            f"the column {broken.target}.{broken.column}" if broken.target else f"the column {broken.column}"
        )
    else:
        missing = f"the table {broken.target}"
    meant = None if broken.column else namesake(state, broken.target)
    hints = [f"It is defined at {broken.location}."] * (place != broken.location)
    hints += [f"It may mean {meant}."] * bool(meant)
    hints += ["This migration has shipped, so mend the reference in a new one."] * is_old
    is_inline = broken.columns and not re.search(r"(?i)foreign|constraint", broken.location.text)
    may_be_ignored = bool(is_inline and state.engine.may_ignore_inline_references)
    hints += ["MySQL before 9.0 ignores a REFERENCES on a column, but MariaDB does not."] * may_be_ignored
    present = subject.schema.find_table(broken.table)
    return subject.finding(
        f"{broken.subject} names {missing}, which does not exist",
        tuple(name for name in broken.columns if present and present.find_column(name)),
        table=broken.table,
        location=place,
        severity=Severity.WARNING if may_be_ignored else Severity.ERROR,
        label="names nothing" if place == broken.location else "breaks the reference",
        hint=" ".join(hints),
    )


RULE = Rule(
    "broken-reference",
    Severity.ERROR,
    on_migration=check_migration,
    on_schema=check_schema,
    reviews_old=True,
    correctness=True,
)
