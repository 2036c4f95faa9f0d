"""Unique keys that do not hold for the rows that have NULL in them."""

from collections.abc import Iterator

from idlint.checks.proposals import listed
from idlint.checks.rule import TableSubject
from idlint.model.finding import Claim, Fault, Finding, Severity
from idlint.model.schema import Origin, fold
from idlint.model.server import ServerIndex
from idlint.sql.names import names_in


def nullable_keys(subject: TableSubject) -> Iterator[Finding]:
    """A key of one nullable column is left alone: that is an optional value, unique where it is given."""
    table = subject.table
    keys = [index for index in table.indexes if index.unique]
    terms = (
        text for index in keys for text in (index.where, *(part.expression for part in index.parts)) if text
    )
    handled = names_in(" ".join(terms), subject.schema.dialect)
    for index in table.unique_indexes:
        nullable = tuple(p.column for p in index.parts if p.column and not table.column(p.column).not_null)
        is_strict = isinstance(index, ServerIndex) and index.nulls_not_distinct
        is_implied = any(set(other.columns) < set(index.columns) for other in table.unique_indexes)
        if len(index.parts) < 2 or index.origin is Origin.PRIMARY_KEY or is_strict or is_implied:
            continue
        if nullable and handled.isdisjoint(map(fold, nullable)) and "<expr>" not in index.columns:
            yield subject.finding(
                f"the unique key on {listed(index.columns)} of {table.name} does not hold for NULL",
                nullable,
                location=index.location,
                severity=Severity.NOTE,
                label=f"rows with no {' or no '.join(nullable)} can repeat",
                hint="If they should not, declare the column NOT NULL, or add a unique index for those rows.",
                index=index.name,
                claim=Claim(Fault.ADMITS_NULL, table.name, nullable),
            )
