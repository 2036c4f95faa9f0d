"""Secondary indexes that each carry a copy of a wide clustered key."""

from collections.abc import Iterator

from idlint.checks import proposals, sizes
from idlint.checks.rule import Rule, TableSubject
from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.schema import Index, Table

#: Above a binary UUID, which is as narrow as a global id gets.
_WIDE = 24
_LEAST_INDEXES = 2


def repeated_bytes(table: Table, key: Index) -> list[int]:
    """For each index that clustering on `key` burdens, the key bytes that it carries besides its own."""
    carried = (
        sum(sizes.known_size(table.column(name)) or 0 for name in key.columns if name not in index.columns)
        for index in table.indexes
        if index is not key and index.method == "btree"
    )
    return [size for size in carried if size >= _WIDE]


def check(subject: TableSubject) -> Iterator[Finding]:
    table, key = subject.table, subject.table.clustered_index
    if key is None or len(repeated := repeated_bytes(table, key)) < _LEAST_INDEXES:
        return
    yield subject.finding(
        f"{len(repeated)} indexes of {table.name} each repeat its key of {max(repeated)} bytes",
        key.columns,
        *([proposals.use_rowid(subject)] if table.without_rowid else []),
        proposals.integer_key(subject),
        confidence=Confidence.LIKELY,
        label="every index entry points to its row by this key",
    )


RULE = Rule(
    "wide-clustered-key",
    Severity.WARNING,
    on_table=check,
    breaks_queries=True,
    dialects=(Dialect.SQLITE, Dialect.MYSQL),
    speculative=(ProposalKind.INTEGER_KEY,),
)
