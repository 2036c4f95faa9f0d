"""A migration cannot be applied."""

from collections.abc import Iterator

from idlint.checks.rule import MigrationSubject, Rule
from idlint.model.finding import Finding, Severity


def check(subject: MigrationSubject) -> Iterator[Finding]:
    from idlint.checks.rehearsed import findings_about
    from idlint.review.applying import failures

    yield from failures(subject)
    yield from findings_about(subject, "run")


RULE = Rule("migration-fails", Severity.ERROR, on_migration=check, correctness=True)
