"""A random key in an index, beside rows that are appended."""

from collections.abc import Iterator

from idlint.checks import proposals
from idlint.checks.rule import Rule, Subject
from idlint.evidence import names
from idlint.model.evidence import Confidence, Key
from idlint.model.finding import Finding, Severity
from idlint.model.generators import Order
from idlint.model.schema import Column, Storage, Table

_NAMED_IN_NOTE = 5


def check(subject: Subject) -> Iterator[Finding]:
    table = subject.table
    for column in _indexed_keys(table):
        key = subject.key(column.name)
        if key.conflict:
            yield subject.finding(
                f"the evidence on whether {table.name}.{column.name} is random conflicts",
                (column.name,),
                column.location,
                severity=Severity.NOTE,
                confidence=Confidence.POSSIBLE,
                label=proposals.cite(key),
                hint=proposals.how_to_declare(table, column.name),
                evidence=key.evidence,
            )
        elif key.order in (Order.RANDOM, Order.WRAPPING) and key.confidence is not Confidence.POSSIBLE:
            how = "at random" if key.order is Order.RANDOM else "in an order that wraps around"
            yield subject.finding(
                f"the index on {table.name}.{column.name} is written {how}",
                (column.name,),
                column.location,
                proposals.time_ordered_key(subject, column.name),
                confidence=key.confidence,
                label=proposals.cite(key),
                evidence=key.evidence,
            )
    yield from _unknown_keys(subject)


def _indexed_keys(table: Table) -> Iterator[Column]:
    """The columns that lead a unique index, and that could be time-ordered."""
    if table.storage not in (Storage.ROWID, Storage.HEAP):
        return
    leaders = dict.fromkeys(
        index.parts[0].column for index in table.unique_indexes if index is not table.clustered_index
    )
    for column in (table.column(name) for name in leaders if name and name != table.rowid_alias):
        key = column.key or Key()
        if not (key.copies or key.stays_random or names.is_public_id(table, column)):
            yield column


def _unknown_key(table: Table) -> Column | None:
    for column in _indexed_keys(table):
        key = column.key or Key()
        is_unknown = not key.conflict and key.confidence is Confidence.POSSIBLE
        is_open = key.order in (Order.UNKNOWN, Order.RANDOM) and names.is_shaped_like_generated_id(column)
        if is_unknown and is_open and table.primary_key == (column.name,) and table.partition_of is None:
            return column
    return None


def _unknown_keys(subject: Subject) -> Iterator[Finding]:
    """One note for the whole schema, on the first table that it is about."""
    table, column = subject.table, _unknown_key(subject.table)
    if column is None or next(filter(_unknown_key, subject.schema.tables)) is not table:
        return
    unknown = [other.name for other in subject.schema.tables if _unknown_key(other)]
    more = f" and {len(unknown) - _NAMED_IN_NOTE} more" if len(unknown) > _NAMED_IN_NOTE else ""
    yield subject.finding(
        f"nothing shows how the key is generated in {', '.join(unknown[:_NAMED_IN_NOTE])}{more}",
        (column.name,),
        column.location,
        severity=Severity.NOTE,
        confidence=Confidence.POSSIBLE,
        label="if it is random, so are the writes to its index",
        hint=proposals.how_to_declare(table, column.name),
    )


RULE = Rule("random-index-key", Severity.WARNING, check)
