"""A child table that has to be scanned whenever a parent row is deleted."""

from collections.abc import Iterator

from idlint.checks import proposals
from idlint.checks.indexes import finds_rows_by
from idlint.checks.proposals import listed
from idlint.checks.rule import Rule, Subject
from idlint.evidence.names import stem, vocabulary, words
from idlint.model.engine import Dialect
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.schema import ForeignKey, Schema, Table

_LOOKUP_TABLE = vocabulary("type kind status state role category country currency language locale unit level")
_NO_ACTION = ("NO ACTION", "RESTRICT")


def check(subject: Subject) -> Iterator[Finding]:
    table = subject.table
    keys = unindexed_keys(subject.schema, table)
    # Where one key shows that the parent is deleted, its index gains little while the others are scanned.
    deleted = {key.parent for key in table.foreign_keys if key.on_delete not in _NO_ACTION}
    for key in keys:
        yield subject.finding(
            f"each delete from {key.parent} scans {table.name} for {listed(key.columns)}",
            key.columns,
            key.location,
            proposals.propose(
                table,
                ProposalKind.ADD_INDEX,
                proposals.new_index(subject, key.columns, unique=False),
                title="with an index",
                advice=f"Add an index on {listed(key.columns)}. No query changes.",
                detail=",".join(key.columns),
            ),
            severity=Severity.NOTE
            if key.parent not in deleted and _is_seldom_deleted(key)
            else Severity.WARNING,
            label="no index starts with it",
        )


def unindexed_keys(schema: Schema, table: Table) -> list[ForeignKey]:
    keys = {frozenset(key.columns): key for key in table.foreign_keys if table.complete}.values()
    return [key for key in keys if schema.find_table(key.parent) and not finds_rows_by(table, key.columns)]


def _is_seldom_deleted(key: ForeignKey) -> bool:
    """A list of types, or the user in `created_by`."""
    return stem(key.parent)[-1] in _LOOKUP_TABLE or "by" in words(key.columns[0])


# InnoDB indexes each foreign key by itself, and MySQL's other engines have none.
RULE = Rule("unindexed-foreign-key", Severity.WARNING, check, dialects=(Dialect.SQLITE, Dialect.POSTGRES))
