from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from idlint.checks.rule import MigrationSubject, Rule
from idlint.model.finding import Finding, Severity
from idlint.model.review import Standing
from idlint.model.schema import ForeignKey, Index, SchemaObject

if TYPE_CHECKING:
    from idlint.review.lost_objects import CarelessRebuild


def check(subject: MigrationSubject) -> Iterator[Finding]:
    from idlint.review.lost_objects import careless_rebuilds, is_grave, is_never_restored

    project, revision = subject.project, subject.migration.revision
    for rebuild in careless_rebuilds(project, revision):
        lost = rebuild.lost
        # On a server, an index is often built by the next migration, outside a transaction.
        if subject.migration.standing is not Standing.ASKED_FOR or not subject.schema.engine.is_embedded:
            lost = tuple(i for i in lost if is_never_restored(project, revision, subject.schema, rebuild, i))
        if lost:
            ordered = sorted(lost, key=lambda item: not is_grave(rebuild.pair, item))
            yield _finding(subject, replace(rebuild, lost=tuple(ordered)))


def _finding(subject: MigrationSubject, rebuild: "CarelessRebuild") -> Finding:
    from idlint.review.lost_objects import forgets_case, is_grave
    from idlint.review.restoring import restoring
    from idlint.review.undoing import described

    first, table = rebuild.lost[0], rebuild.pair.new.name
    *others, last = (
        f"the trigger {i.name}"
        if isinstance(i, SchemaObject)
        else "the COLLATE NOCASE of " * forgets_case(rebuild.pair, i) + described(i)
        for i in rebuild.lost
    )
    listed = f"{', '.join(others)} and {last}" if others else last
    is_old = subject.migration.standing is Standing.OLD
    present = subject.schema.find_table(table)
    columns = first.columns if isinstance(first, Index | ForeignKey) else ()
    place = rebuild.pair.old.location if isinstance(first, str) else first.location
    if is_old:
        remedy = "This migration has shipped, so restore what is lost in a new one."
    else:
        remedy = "If that is meant, say so with a DROP or a comment."
    finding = subject.finding(
        f"the rebuild of {table} loses {listed}{', which nothing restores' * is_old}",
        tuple(name for name in columns if present and present.find_column(name)),
        table=table,
        location=rebuild.dropping.location,
        severity=Severity.ERROR if is_grave(rebuild.pair, first) else Severity.WARNING,
        label="the old table goes here",
        hint=f"{'The first' if others else 'It'} was defined at {place}. {remedy}",
    )
    # A repair is shown only after a rehearsal, and a server's migration has none.
    if not (is_old or subject.schema.engine.is_embedded):
        return finding
    if is_old:
        return replace(finding, remedy=remedy)
    return replace(finding, repair=restoring(subject.project, subject.migration, rebuild, subject.worker))


RULE = Rule(
    "migration-loses-object",
    Severity.ERROR,
    on_migration=check,
    reviews_old=True,
    correctness=True,
)
