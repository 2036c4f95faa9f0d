"""An index whose work another index, or the key, already does."""

from collections.abc import Iterator

from idlint.checks import proposals
from idlint.checks.indexes import can_be_dropped, enforces, lost_order, serves
from idlint.checks.proposals import listed
from idlint.checks.rule import Rule, TableSubject
from idlint.model.finding import Finding, Severity
from idlint.model.schema import Index, Origin, Storage, Table
from idlint.sql.names import names_in


def check(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    if not table.complete:
        return
    droppable = [index for index in table.indexes if can_be_dropped(subject.schema, table, index)]
    # Of two equal indexes the one that must stay does, else the stronger, else the older.
    ranked = sorted(table.indexes, key=lambda i: (-len(i.parts), i in droppable, not i.unique))
    kept: list[Index] = []
    for index in ranked:
        better = next((other for other in kept if _replaces(subject, other, index)), None)
        if better is None or index not in droppable:
            kept.append(index)
            continue
        advice = f"Drop the index {index.name}. Only a query that names it in an index hint must change."
        yield subject.finding(
            f"the index {index.name} repeats {_described(better)}",
            tuple(name for name in index.columns if table.find_column(name)),
            proposals.drop_index(subject, index, advice),
            location=index.location,
            label=f"both are on {listed(index.columns)}"
            if better.columns == index.columns
            else f"{listed(better.columns)} serves every search on {listed(index.columns)}",
            hint=lost_order(table, index, better),
            index=index.name,
        )


def _replaces(subject: TableSubject, other: Index, index: Index) -> bool:
    table = subject.table
    if index is table.clustered_index or other.origin is Origin.FOREIGN_KEY or not serves(other, index):
        return False
    return enforces(other, index) and not (index.unique and _is_the_one_in_force(subject, table, index))


def _is_the_one_in_force(subject: TableSubject, table: Table, index: Index) -> bool:
    """Whether a unique index matters even beside an equal key."""
    # It rejects the row that a key with ON CONFLICT would ignore or replace.
    if "conflict" in names_in(table.sql):
        return True
    # PostgreSQL ties a foreign key to one particular index.
    targets = (set(key.parent_columns) for _, key in subject.schema.references_to(table.name))
    return table.storage is Storage.HEAP and set(index.columns) in targets


def _described(index: Index) -> str:
    if index.origin is Origin.STATEMENT:
        return index.name
    return "the primary key" if index.origin is Origin.PRIMARY_KEY else "a unique key"


RULE = Rule("redundant-index", Severity.WARNING, on_table=check)
