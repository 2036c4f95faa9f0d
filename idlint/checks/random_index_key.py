"""A random key in an index, beside rows that are appended."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.checks import proposals
from idlint.checks.rule import Rule, TableSubject
from idlint.model import names
from idlint.model.evidence import Confidence, Key
from idlint.model.finding import Finding, Severity
from idlint.model.generators import Order
from idlint.model.prose import first_few
from idlint.model.schema import Column, Storage, Table

_NAMED_IN_NOTE = 5
_KEEP = "These keys must stay as they are."


def check(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    for column in _indexed_keys(table):
        key = subject.key(column.name)
        if key.conflict:
            yield subject.finding(
                f"the evidence on whether {table.name}.{column.name} is random conflicts",
                (column.name,),
                severity=Severity.NOTE,
                confidence=Confidence.POSSIBLE,
                label=proposals.cite(key),
                hint=proposals.how_to_declare(table, column.name),
                evidence=key.evidence,
            )
        elif key.order in (Order.RANDOM, Order.WRAPPING) and key.confidence is not Confidence.POSSIBLE:
            how = "at random" if key.order is Order.RANDOM else "in an order that wraps around"
            finding = subject.finding(
                f"the index on {table.name}.{column.name} is written {how}",
                (column.name,),
                confidence=key.confidence,
                label=proposals.cite(key),
                evidence=key.evidence,
            )
            if key.stays_random:
                yield replace(finding, severity=Severity.NOTE, help=proposals.why_it_stays(key), remedy=_KEEP)
            else:
                yield replace(finding, proposals=(proposals.time_ordered_key(subject, column.name),))
    yield from _unknown_keys(subject)


def _indexed_keys(table: Table) -> Iterator[Column]:
    """The columns that lead a unique index, and that a reader might think of making time-ordered."""
    if table.storage not in (Storage.ROWID, Storage.HEAP):
        return
    leaders = dict.fromkeys(
        index.parts[0].column for index in table.unique_indexes if index is not table.clustered_index
    )
    for column in (table.column(name) for name in leaders if name and name != table.rowid_alias):
        key = column.key or Key()
        is_plain_secret = key.stays_random and not key.uses
        if not (key.copies or is_plain_secret):
            yield column


def _unknown_key(table: Table) -> Column | None:
    for column in _indexed_keys(table):
        key = column.key or Key()
        is_unknown = not (key.conflict or key.stays_random) and key.confidence is Confidence.POSSIBLE
        is_open = key.order in (Order.UNKNOWN, Order.RANDOM) and names.is_shaped_like_generated_id(column)
        if is_unknown and is_open and table.primary_key == (column.name,) and table.partition_of is None:
            return column
    return None


def _unknown_keys(subject: TableSubject) -> Iterator[Finding]:
    """One note for the whole schema, on the first table that it is about."""
    table, column = subject.table, _unknown_key(subject.table)
    if column is None or next(filter(_unknown_key, subject.schema.tables)) is not table:
        return
    unknown = [other.name for other in subject.schema.tables if _unknown_key(other)]
    yield subject.finding(
        f"nothing shows how the key is generated in {first_few(unknown, _NAMED_IN_NOTE)}",
        (column.name,),
        severity=Severity.NOTE,
        confidence=Confidence.POSSIBLE,
        label="if it is random, so are the writes to its index",
        hint=proposals.how_to_declare(table, column.name),
    )


RULE = Rule("random-index-key", Severity.WARNING, on_table=check)
