"""Rows vanish that no statement asked to delete."""

from collections.abc import Iterator

from idlint.checks.rule import MigrationSubject, Rule
from idlint.model.engine import Dialect
from idlint.model.finding import Finding, Severity


def check(subject: MigrationSubject) -> Iterator[Finding]:
    from idlint.checks.rehearsed import findings_about

    yield from findings_about(subject, "rows")


RULE = Rule(
    "migration-loses-rows", Severity.ERROR, on_migration=check, dialects=(Dialect.SQLITE,), correctness=True
)
