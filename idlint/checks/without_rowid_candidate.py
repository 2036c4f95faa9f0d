"""Small rows that are kept twice: in the table, and in the index of its key."""

from collections.abc import Iterator

from idlint.checks import sizes
from idlint.checks.proposals import listed
from idlint.checks.rule import Rule, TableSubject
from idlint.checks.wide_clustered_key import repeated_bytes
from idlint.model import names
from idlint.model.edits import UseWithoutRowid
from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.generators import Order
from idlint.model.measurement import KEY_COSTS
from idlint.model.schema import Column, Kind

_NARROW = 40


def check(subject: TableSubject) -> Iterator[Finding]:
    table, key = subject.table, subject.table.primary_index
    if key is None or table.clustered_index or not table.complete:
        return
    in_key = [table.column(name) for name in key.columns]
    others = [column for column in table.columns if column.name not in key.columns]
    is_small = all(sizes.known_size(column) is not None or names.is_time(column) for column in others)
    if (
        not is_small
        or (len(in_key) == 1 and in_key[0].kind is Kind.INTEGER)
        or _may_be_random(in_key[0])
        or sizes.least_size(in_key) > _NARROW
        or sizes.least_row_size(table) > sizes.guideline(subject.profile.page_size) // 2
        or repeated_bytes(table, key)
    ):
        return
    advice = (
        "Add WITHOUT ROWID. The table is rebuilt; code that uses rowid, last_insert_rowid() or the update"
        " hook on it must change."
    ) + ("" if all(column.not_null for column in in_key) else " An insert with a NULL key is then refused.")
    yield subject.finding(
        f"{table.name} keeps {listed(key.columns)} twice, and its rows are small",
        key.columns,
        subject.propose(
            ProposalKind.USE_WITHOUT_ROWID, UseWithoutRowid(), KEY_COSTS, title="WITHOUT ROWID", advice=advice
        ),
        confidence=Confidence.LIKELY,
        label="once in the table, once in the key's index",
    )


def _may_be_random(column: Column) -> bool:
    order = column.key.order if column.key else Order.UNKNOWN
    if order is Order.UNKNOWN:
        return names.is_shaped_like_generated_id(column) or bool(column.key and column.key.conflict)
    return order in (Order.RANDOM, Order.WRAPPING)


RULE = Rule("without-rowid-candidate", Severity.NOTE, on_table=check, dialects=(Dialect.SQLITE,))
