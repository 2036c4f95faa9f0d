"""A child table that has to be scanned whenever a parent row is deleted."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.checks.indexes import finds_rows_by
from idlint.checks.proposals import listed, new_index
from idlint.checks.rule import Rule, TableSubject
from idlint.model.engine import Dialect
from idlint.model.finding import Finding, JointEdits, Proposal, ProposalKind, Severity
from idlint.model.measurement import INDEX_COSTS, Criteria, Workload
from idlint.model.names import stem, vocabulary, words
from idlint.model.schema import ForeignKey, Schema, Table, fold

_LOOKUP_TABLE = vocabulary("type kind status state role category country currency language locale unit level")
_CRITERIA = INDEX_COSTS | Criteria((Workload.PARENT_DELETE,))
_MOST_NAMED = 3


def check(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    keys = _unindexed_keys(subject.schema, table)
    # Where one key shows that the parent is deleted, its index gains little while the others are scanned.
    deleted = {key.parent for key in table.foreign_keys if key.acts_on_delete}
    for key in keys:
        is_minor = key.parent not in deleted and _is_seldom_deleted(key)
        yield subject.finding(
            f"each delete from {key.parent} scans {table.name} for {listed(key.columns)}",
            key.columns,
            _proposal(subject, key, [other for other in keys if fold(other.parent) == fold(key.parent)]),
            location=key.location,
            severity=Severity.NOTE if is_minor else Severity.WARNING,
            label="no index starts with it",
        )


def _proposal(subject: TableSubject, key: ForeignKey, to_parent: list[ForeignKey]) -> Proposal:
    """A delete scans once for each key in `to_parent`. One index alone gains little, so all are measured."""
    edits = {each: new_index(subject, each.columns, unique=False) for each in to_parent}
    advice, detail = f"Add an index on {listed(key.columns)}. No query changes.", ",".join(key.columns)
    proposal = subject.propose(
        ProposalKind.ADD_INDEX, edits[key], _CRITERIA, title="with an index", advice=advice, detail=detail
    )
    which = ", ".join(listed(each.columns) for each in to_parent)
    note = f"an index on each of {which}, since one delete from {key.parent} needs them all"
    joint = (
        JointEdits(tuple(edits.values()), f"with all {len(edits)} indexes", note) if len(edits) > 1 else None
    )
    return replace(proposal, measured_with=joint, caveats=tuple(_other_scans(subject, key.parent)))


def _other_scans(subject: TableSubject, parent: str) -> Iterator[str]:
    """The parent's other children are not measured: each has a finding of its own."""
    schema = subject.schema
    if parent not in subject.memo:
        children = schema.references_to(parent)
        subject.memo[parent] = {
            child.name for child, key in children if key in _unindexed_keys(schema, child)
        }
    scanned = subject.memo[parent]
    if others := len(scanned) - 1:
        is_few = others <= _MOST_NAMED
        which = ", ".join(sorted(scanned - {subject.table.name})) if is_few else f"{others} other tables"
        yield f"only this table's share of a delete from {parent}, which also scans {which}"


def _unindexed_keys(schema: Schema, table: Table) -> list[ForeignKey]:
    keys = {frozenset(key.columns): key for key in table.foreign_keys if table.complete}.values()
    return [key for key in keys if schema.find_table(key.parent) and not finds_rows_by(table, key.columns)]


def _is_seldom_deleted(key: ForeignKey) -> bool:
    """Whether the parent is a list of types, or the key names a user, as `created_by` does."""
    return stem(key.parent)[-1] in _LOOKUP_TABLE or "by" in words(key.columns[0])


# InnoDB indexes each foreign key by itself, and MySQL's other engines have none.
RULE = Rule(
    "unindexed-foreign-key", Severity.WARNING, on_table=check, dialects=(Dialect.SQLITE, Dialect.POSTGRES)
)
