"""A child table that has to be scanned whenever a parent row is deleted."""

from collections.abc import Iterator

from idlint.checks import proposals
from idlint.checks.indexes import finds_rows_by
from idlint.checks.proposals import listed
from idlint.checks.rule import Rule, Subject
from idlint.evidence.names import stem, vocabulary, words
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.schema import Dialect, ForeignKey

_LOOKUP_TABLE = vocabulary("type kind status state role category country currency language locale unit level")


def check(subject: Subject) -> Iterator[Finding]:
    table = subject.table
    if not table.complete:
        return
    for key in {frozenset(key.columns): key for key in table.foreign_keys}.values():
        if subject.schema.find_table(key.parent) is None or finds_rows_by(table, key.columns):
            continue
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
            severity=Severity.NOTE if _is_seldom_deleted(key) else Severity.WARNING,
            label="no index starts with it",
        )


def _is_seldom_deleted(key: ForeignKey) -> bool:
    """A list of types, or the user in `created_by`, with no ON DELETE action to show that deletes happen."""
    is_reference_data = stem(key.parent)[-1] in _LOOKUP_TABLE or "by" in words(key.columns[0])
    return is_reference_data and key.on_delete in ("NO ACTION", "RESTRICT")


# InnoDB indexes each foreign key by itself, and MySQL's other engines have none.
RULE = Rule("unindexed-foreign-key", Severity.WARNING, check, dialects=(Dialect.SQLITE, Dialect.POSTGRES))
