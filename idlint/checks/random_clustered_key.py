"""Rows stored in the order of a random key."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.checks import proposals
from idlint.checks.rule import Rule, TableSubject
from idlint.model import names
from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence, Key, Source
from idlint.model.finding import Finding, Proposal, ProposalKind, Severity
from idlint.model.generators import Order
from idlint.model.schema import Index, Storage

_KEEP_RANDOM = (
    "These keys must stay as they are. The rows can be stored under another key, with this one in a unique"
    " index."
)


def check(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    if (index := table.clustered_index) is None or (name := _deciding_column(subject, index)) is None:
        return
    key = subject.key(name)
    leads = name == index.columns[0]
    is_known = key.order in (Order.RANDOM, Order.WRAPPING) and key.confidence is not Confidence.POSSIBLE
    if is_known:
        how = "random key order" if key.order is Order.RANDOM else "the order of a key that wraps around"
        within = "" if leads else f" within each {index.columns[0]}"
        message, hint = f"{table.name} is stored in {how}{within}", ""
    elif leads and _may_be_random(subject, index, key):
        message = f"if {name} is random, like UUIDv4, {table.name} is stored in random key order"
        hint = proposals.how_to_declare(table, name)
    else:
        return
    if key.stays_random:
        hint = f"{proposals.why_it_stays(key)} {hint}".strip()
    finding = subject.finding(
        message,
        (name,),
        *_proposals(subject, name, key),
        severity=_severity(subject, key, leads=leads) if is_known else _severity_in_doubt(key),
        confidence=key.confidence if is_known else Confidence.POSSIBLE,
        label=proposals.cite(key),
        hint=hint,
        evidence=key.evidence,
    )
    yield replace(finding, remedy=_KEEP_RANDOM) if key.stays_random else finding


def _deciding_column(subject: TableSubject, index: Index) -> str | None:
    """The leading column; or the next, under a parent whose row count tells the number of append points."""
    first, *others = index.columns
    copied = subject.key(first).copies
    if copied is None:
        return first
    has_count = subject.schema.table(copied[0]).rows is not None
    return others[0] if others and has_count and subject.key(others[0]).copies is None else None


def _may_be_random(subject: TableSubject, index: Index, key: Key) -> bool:
    if key.conflict or key.order is Order.RANDOM:
        return True
    column = subject.table.column(index.columns[0])
    # `tenant_id`, at the head of a longer key, is someone else's id. So is any id that comes before `id`.
    has_own_id = any(name.lower() == "id" for name in index.columns[1:])
    is_own = len(index.parts) == 1 or (names.is_own_id(subject.table, column) and not has_own_id)
    return key.order is Order.UNKNOWN and is_own and names.is_shaped_like_generated_id(column)


def _severity(subject: TableSubject, key: Key, *, leads: bool) -> Severity:
    table = subject.table
    # InnoDB clusters every table, so a random key there is nobody's choice, and often harmless.
    size_is_known = table.rows is not None or subject.profile.rows_declared
    is_sure_to_hurt = (
        leads and key.order is Order.RANDOM and (size_is_known or table.storage is not Storage.INNODB)
    )
    return Severity.ERROR if is_sure_to_hurt and not key.stays_random else Severity.WARNING


def _severity_in_doubt(key: Key) -> Severity:
    only_old_rows = key.conflict and key.evidence[0].source is Source.ROWS
    return Severity.NOTE if only_old_rows or (key.stays_random and key.generator) else Severity.WARNING


def _proposals(subject: TableSubject, name: str, key: Key) -> Iterator[Proposal]:
    table = subject.table
    if not key.stays_random:
        yield proposals.time_ordered_key(subject, name)
    if table.without_rowid:
        yield proposals.use_rowid(subject)
    if not table.rowid_alias:
        yield proposals.integer_key(subject)


RULE = Rule(
    "random-clustered-key",
    Severity.ERROR,
    on_table=check,
    dialects=(Dialect.SQLITE, Dialect.MYSQL),
    # Both leave an index that is written at random.
    speculative=(ProposalKind.USE_ROWID, ProposalKind.INTEGER_KEY),
)
