"""Rows that can repeat, where the schema's shape or the application's code says that they should not."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.checks import indexes, proposals
from idlint.checks.assumed_keys import AssumedKey, Assumption, assumed_keys
from idlint.checks.links import as_link, is_confirmed_unique, is_event_log, keeps_history
from idlint.checks.nullable_keys import nullable_keys
from idlint.checks.proposals import listed
from idlint.checks.rule import Rule, TableSubject
from idlint.evidence import rows
from idlint.evidence.references import implied_parent
from idlint.model import names
from idlint.model.edits import AddIndex
from idlint.model.evidence import Confidence
from idlint.model.finding import Claim, Fault, Finding, Proposal, ProposalKind, Severity
from idlint.model.measurement import INDEX_COSTS
from idlint.model.schema import Column, Index, IndexPart, Origin, Storage, Table

#: When more of the real rows than this repeat, the application means them to.
_ACCIDENTAL_SHARE = 0.2
_SINGLETON = names.vocabulary("meta config configuration version info state")
_IF_MEANT = (
    "Only names and shape suggest that {} must not repeat, so `idlint migrate` adds this key only when it is"
    " asked to, with --proposal."
)
_IF_ALWAYS = (
    "Other code may mean {} to repeat, so `idlint migrate` adds this key only when it is asked to, with"
    " --proposal."
)
_LABELS = {
    Assumption.TARGET: "the statement cannot run without a unique key on its target",
    Assumption.LOOKS_FIRST: "two requests at once can both find no row, and both insert one",
    Assumption.NO_CONFLICT: "no unique key can conflict, so it adds a row each time",
    Assumption.TAKES_ONE: "this takes one row, and any of them if there are several",
}


def check(subject: TableSubject) -> Iterator[Finding]:
    if not subject.table.complete:
        return
    found = {frozenset(f.columns): f for f in (*_public_ids(subject), *_link(subject), *_targets(subject))}
    for finding in _assumed(subject):
        earlier = found.get(frozenset(finding.columns))
        if earlier is None or _sureness(finding) < _sureness(earlier):
            found[frozenset(finding.columns)] = finding
    # Any other finding names the key that an insert has been missing.
    if len(found) > 1:
        found.pop(frozenset(), None)
    yield from found.values() or _keyless(subject)
    yield from nullable_keys(subject)


def _sureness(finding: Finding) -> tuple[int, bool]:
    """Least for the finding that says most."""
    return finding.severity.rank, finding.confidence is Confidence.POSSIBLE


def _assumed(subject: TableSubject) -> Iterator[Finding]:
    for key in assumed_keys(subject.schema, subject.table):
        if key.assumption is Assumption.TARGET:
            finding = _upsert(subject, key.columns)
        else:
            finding = _unenforced(subject, key)
        if finding:
            yield replace(finding, location=key.query.location)


def _upsert(subject: TableSubject, target: tuple[str, ...]) -> Finding | None:
    table = subject.table
    keys = [index for index in table.indexes if index.unique]
    if any(set(index.columns) == set(target) for index in keys):
        return None
    message = f"an upsert conflicts on {listed(target)} of {table.name}, which is no unique key"
    # What could not be read may make the key.
    severity = Severity.WARNING if subject.schema.unchecked else Severity.ERROR
    finding = _finding(subject, message, target, severity, _LABELS[Assumption.TARGET], is_known=True)
    # A key that holds the target, or lies within it, was chosen on purpose: the statement is at fault.
    if near := next((index for index in keys if _is_nested(index, target)), None):
        remedy = f"Name the columns of the key at {near.location}: {listed(near.columns)}."
        claim = None if set(near.columns) < set(target) else finding.claim
        return replace(finding, proposals=(), help=remedy, remedy=remedy, claim=claim)
    return finding


def _unenforced(subject: TableSubject, key: AssumedKey) -> Finding | None:
    """The code shows what one function expects. The key is known only if the table's shape agrees."""
    table, columns, label = subject.table, key.columns, _LABELS[key.assumption]
    link = as_link(subject.schema, table)
    if key.assumption is Assumption.NO_CONFLICT and link and not columns:
        columns = link.pair
    if not columns:
        return subject.finding(
            f"an insert into {table.name} expects a conflict that cannot happen",
            (),
            location=key.query.location,
            severity=Severity.WARNING,
            confidence=Confidence.LIKELY,
            label=label,
            hint="Add a unique key on the columns that identify a row.",
            claim=Claim(
                Fault.REPEATS,
                table.name,
                tuple(c.name for c in table.columns if not _is_in_a_key(table, (c.name,))),
            ),
        )
    if any(
        index.unique and (_is_nested(index, columns) or "<expr>" in index.columns) for index in table.indexes
    ):
        return None
    if key.assumption is Assumption.TAKES_ONE and (is_event_log(table) or keeps_history(table)):
        return None
    is_known = link is not None and set(link.pair) == set(columns) and not link.may_be_event
    message = f"the code takes {listed(columns)} for a key of {table.name}, but it can repeat"
    return _finding(subject, message, columns, Severity.WARNING, label, is_known=is_known, doubt=_IF_ALWAYS)


def _is_nested(index: Index, columns: tuple[str, ...]) -> bool:
    return set(index.columns) <= set(columns) or set(columns) <= set(index.columns)


def _is_in_a_key(table: Table, columns: tuple[str, ...]) -> bool:
    """Whether a unique index has one of these columns, or an expression: then the choice is deliberate."""
    return any(
        index.unique and (set(index.columns) & set(columns) or "<expr>" in index.columns)
        for index in table.indexes
    )


def _link(subject: TableSubject) -> Iterator[Finding]:
    table, link = subject.table, as_link(subject.schema, subject.table)
    if link is None or _is_in_a_key(table, link.pair):
        return
    # The new index also serves the foreign key of the column that leads it.
    pair = link.pair
    if indexes.finds_rows_by(table, pair[:1]) and not indexes.finds_rows_by(table, pair[1:]):
        pair = pair[::-1]
    is_confirmed = is_confirmed_unique(subject.schema, table, pair)
    is_certain = link.is_bare and link.is_named and all(table.column(end).not_null for end in pair)
    in_doubt = Severity.NOTE if link.may_be_event and not is_confirmed else Severity.WARNING
    yield _finding(
        subject,
        f"{table.name} can hold the same {listed(link.pair)} twice",
        link.pair,
        Severity.ERROR if is_certain else in_doubt,
        f"{'a' if link.is_bare else 'it looks like a'} link table, with no unique key on the pair",
        key=pair,
        is_known=link.is_bare,
    )


def _names_the_row(subject: TableSubject, column: Column) -> bool:
    """`id`, or `price_id` in `prices`. `carrier_id` in `device_carriers` is a carrier's, and no row's."""
    table, prefix = subject.table, names.stem(column.name)[:-1]
    return (
        names.is_named_like_id(column)
        and prefix in ((), ("public",), names.stem(table.name))
        and not (keeps_history(table) or implied_parent(subject.schema, table, column))
    )


def _public_ids(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    for column in table.columns:
        key, own = subject.key(column.name), (column.name,)
        is_own = _names_the_row(subject, column)
        is_public = key.exposed or (is_own and names.is_public_id(table, column))
        if is_public and not key.copies and not _is_in_a_key(table, own):
            message = f"two rows of {table.name} can have the same {column.name}"
            label = "a public id, with no unique key"
            yield _finding(subject, message, own, Severity.WARNING, label, is_known=key.exposed and is_own)


def _targets(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    # InnoDB allows a reference to any indexed columns. SQLite fails each write to the child.
    is_broken = table.storage is not Storage.INNODB
    for child, key in subject.schema.references_to(table.name):
        target = key.parent_columns
        is_keyed = any(set(index.columns) == set(target) for index in table.unique_indexes)
        if not target or not all(map(table.find_column, target)) or is_keyed:
            continue
        message = f"{child.name} refers to {table.name}.{listed(target)}, which is not unique"
        label = f"the target of the foreign key at {key.location}"
        finding = _finding(subject, message, target, Severity.ERROR, label, is_known=is_broken)
        finding = replace(finding, confidence=Confidence.PROVEN) if is_broken else finding
        # A wider or a partial key says that these columns are meant to repeat: the reference is at fault.
        if wider := next((i for i in table.indexes if i.unique and set(target) <= set(i.columns)), None):
            obstacle = f"the key at {wider.location} lets {listed(target)} repeat"
            remedy = "Refer to the whole of a unique key."
            blocked = tuple(replace(proposal, obstacle=obstacle) for proposal in finding.proposals)
            finding = replace(finding, proposals=blocked, help=remedy, remedy=remedy)
        yield finding


def _keyless(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    # A template only lends its columns to other tables, and holds no rows.
    if any(index.unique for index in table.indexes) or names.stem(table.name)[0] == "template":
        return
    message = f"{table.name} has no primary or unique key"
    own_id = next((column for column in table.columns if _names_the_row(subject, column)), None)
    is_singleton = names.stem(table.name)[-1] in _SINGLETON
    if own_id and not (is_singleton or subject.key(own_id.name).copies):
        label = "two rows can have the same id"
        yield _finding(subject, message, (own_id.name,), Severity.WARNING, label, is_known=False)
        return
    # Logs, and tables of one row, go without a key on purpose.
    is_log = is_event_log(table) or any(map(names.is_time, table.columns))
    is_deliberate = is_log or is_singleton or len(table.columns) == 1
    yield subject.finding(
        message,
        (),
        location=table.location,
        severity=Severity.NOTE if is_deliberate or table.foreign_keys else Severity.WARNING,
        confidence=Confidence.LIKELY,
        label="a whole row can be stored twice",
        hint="Add a primary key on the columns that identify a row.",
        claim=_claim(subject, ()),
    )


def _claim(subject: TableSubject, columns: tuple[str, ...]) -> Claim:
    """What proves that these columns are not unique. With no columns, it is that a whole row can repeat."""
    table = subject.table
    for child, key in subject.schema.references_to(table.name):
        if key.parent_columns == columns:
            return Claim(Fault.REJECTS_ROWS, child.name, key.columns)
    return Claim(Fault.REPEATS, table.name, columns or tuple(column.name for column in table.columns))


def _finding(
    subject: TableSubject,
    message: str,
    columns: tuple[str, ...],
    severity: Severity,
    label: str,
    *,
    is_known: bool,
    key: tuple[str, ...] = (),
    doubt: str = _IF_MEANT,
) -> Finding:
    """`key` is the order of the columns in the new index. A finding that is not known is a guess."""
    table = subject.table
    repeats, examined = _repeats(table, columns)
    offered = list(_proposals(subject, key or columns))
    hint, confidence = "", Confidence.LIKELY
    if not (is_known or is_confirmed_unique(subject.schema, table, columns)):
        hint, confidence = doubt.format(listed(columns)), Confidence.POSSIBLE
    if repeats:
        obstacle = f"{repeats:,} of {examined:,} rows examined repeat an earlier {listed(columns)}"
        offered = [replace(proposal, obstacle=obstacle) for proposal in offered]
        hint = "Decide which of those rows to keep, and then add a unique index."
        if examined >= 20 and repeats > examined * _ACCIDENTAL_SHARE:
            severity, confidence = Severity.NOTE, Confidence.POSSIBLE
            hint = "So many rows repeat that perhaps they are meant to."
    finding = subject.finding(message, columns, *offered, severity=severity, confidence=confidence)
    return replace(finding, label=label, help=hint, claim=_claim(subject, columns))


def _repeats(table: Table, columns: tuple[str, ...]) -> tuple[int, int]:
    """How many real rows repeat, and how many were looked at."""
    for counted in table.repeats:
        if set(counted.columns) == set(columns):
            return counted.repeats, counted.examined
    return (rows.repeats(table.sample, columns), len(table.sample.rows)) if table.sample else (0, 0)


def _proposals(subject: TableSubject, columns: tuple[str, ...]) -> Iterator[Proposal]:
    table, edit = subject.table, proposals.new_index(subject, columns, unique=True)
    advice = (
        f"Add a unique index on {listed(columns)}. An insert that would repeat then fails, so code that"
        " may insert twice must handle the conflict."
    )
    unique = subject.propose(
        ProposalKind.ADD_UNIQUE,
        edit,
        INDEX_COSTS,
        title="unique key",
        advice=advice,
        detail=",".join(columns),
    )
    yield unique
    new = _as_index(subject, edit)
    for index in table.indexes:
        is_served = not index.unique and indexes.serves(new, index)
        if is_served and indexes.can_be_dropped(subject.schema, table, index):
            advice = f"Then drop the index {index.name}: the unique one does its work."
            drop = proposals.drop_index(
                subject, index, f"{advice} {indexes.lost_order(table, index, new)}".rstrip()
            )
            yield replace(drop, title="one index less", edits=(edit, *drop.edits), requires=(unique.id,))


def _as_index(subject: TableSubject, edit: AddIndex) -> Index:
    table, is_reported = subject.table, subject.schema.engine.reports_index_collations
    collations = (table.column(name).collation for name in edit.columns)
    parts = (
        IndexPart(name, collation=collation.lower() if collation and is_reported else None)
        for name, collation in zip(edit.columns, collations, strict=True)
    )
    return Index(edit.name, tuple(parts), Origin.STATEMENT, table.location, unique=True)


RULE = Rule("missing-uniqueness", Severity.ERROR, on_table=check, correctness=True)
