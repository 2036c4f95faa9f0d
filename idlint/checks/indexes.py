"""Which index can do the work of which."""

from collections.abc import Sequence
from dataclasses import replace

from idlint.model.edits import AddIndex
from idlint.model.evidence import MentionKind
from idlint.model.finding import Finding, Severity
from idlint.model.schema import Index, IndexPart, Origin, Schema, Storage, Table, fold
from idlint.model.server import ServerIndex
from idlint.sql.tokens import tokenize


def _spelt(sql: str | None) -> tuple[str, ...]:
    """An expression, without regard to spacing, quotes or the case of names."""
    return tuple(t.text if t.text.startswith("'") else fold(t.name) for t in tokenize(sql or ""))


def _same_term(part: IndexPart, other: IndexPart) -> bool:
    return (
        (part.column, part.collation, part.operator_class)
        == (other.column, other.collation, other.operator_class)
        and _spelt(part.expression) == _spelt(other.expression)
        and (other.prefix is None or (part.prefix is not None and part.prefix <= other.prefix))
    )


def _is_usable(index: Index) -> bool:
    details = ServerIndex.of(index)
    return not (details.hidden or details.invalid)


def serves(wide: Index, narrow: Index) -> bool:
    """Whether `wide` can answer every search and ordering that `narrow` can."""
    if (wide.method, narrow.method) != ("btree", "btree") or len(narrow.parts) > len(wide.parts):
        return False
    pairs = list(zip(narrow.parts, wide.parts, strict=False))
    reversed_nulls = {place for place in ServerIndex.of(wide).reversed_nulls if place < len(pairs)}
    return (
        _is_usable(wide)
        and all(_same_term(part, other) for part, other in pairs)
        # A B-tree can be read backwards, but only as a whole.
        and len({part.descending == other.descending for part, other in pairs}) == 1
        and reversed_nulls == set(ServerIndex.of(narrow).reversed_nulls)
        and _spelt(wide.where) == _spelt(narrow.where)
        and set(narrow.include) <= {*wide.columns, *wide.include}
    )


def enforces(wide: Index, narrow: Index) -> bool:
    """Whether `wide`, which serves `narrow`, also rejects every row that it does, and as soon."""
    kept, dropped = ServerIndex.of(wide), ServerIndex.of(narrow)
    return not narrow.unique or (
        wide.unique
        and [part.prefix for part in wide.parts] == [part.prefix for part in narrow.parts]
        and (kept.nulls_not_distinct or not dropped.nulls_not_distinct)
        # A deferrable key is checked later, and cannot be the target of ON CONFLICT.
        and not kept.attributes
    )


def can_be_dropped(schema: Schema, table: Table, index: Index) -> bool:
    """Whether DROP INDEX would work, and nothing in the schema or the code counts on this very index."""
    details = ServerIndex.of(index)
    if index.origin is not Origin.STATEMENT or details.replica_identity or details.cluster_on:
        return False
    name = fold(index.name)
    return not table.mention(MentionKind.INDEX_HINT, name) and not any(
        name in _spelt(item.sql) for item in schema.objects if name in fold(item.sql)
    )


def lost_order(table: Table, narrow: Index, wide: Index) -> str:
    """A sentence on the order that only `narrow` gives, if any: an entry ends with its row's key."""
    if table.storage is Storage.HEAP or narrow.unique:
        return ""
    key = table.clustered_index.columns if table.clustered_index else ()
    if not key and table.storage is Storage.ROWID:
        key = ("rowid",)
    own, other = (tuple(dict.fromkeys((*index.columns, *key))) for index in (narrow, wide))
    if other[: len(own)] == own:
        return ""
    search, order = ", ".join(narrow.columns), ", ".join(own[len(set(narrow.columns)) :])
    return (
        f"{narrow.name} also keeps the rows of one {search} in order of {order}. Without it, a query that"
        f" searches by {search} and orders by {order} has to sort: keep it if there is one."
    )


def finds_rows_by(table: Table, columns: Sequence[str]) -> bool:
    """Whether some index narrows down a search for equal values in these columns."""
    for index in table.indexes:
        lead = index.parts[0]
        if lead.column not in columns or index.method not in ("btree", "hash") or not _is_usable(index):
            continue
        own_collation = fold(table.column(lead.column or "").collation or "binary")
        # Equality implies NOT NULL, so the planner can use that partial index.
        implied = [(), *((fold(column), "is", "not", "null") for column in columns)]
        where = tuple(word for word in _spelt(index.where) if word not in "()")
        if (lead.collation or own_collation) == own_collation and where in implied:
            return True
    return False


def without_repeats(findings: Sequence[Finding]) -> list[Finding]:
    """A finding becomes a note if the index that a query needs would end it too."""
    wanted = [
        (proposal.table, item.columns)
        for finding in findings
        for proposal in finding.proposals
        for item in proposal.edits
        if finding.severity is not Severity.NOTE and proposal.criteria.queries and isinstance(item, AddIndex)
    ]

    def settled(finding: Finding) -> Finding:
        edits = [item for p in finding.proposals if not p.criteria.queries for item in p.edits]
        if len(edits) != 1 or not isinstance(own := edits[0], AddIndex) or own.unique:
            return finding
        for table, columns in wanted:
            if table == finding.table and set(columns[: len(own.columns)]) == set(own.columns):
                reason = f"the index on ({', '.join(columns)}) that a query needs does this too"
                return replace(finding, severity=Severity.NOTE, withdrawn=reason)
        return finding

    return list(map(settled, findings))
