"""A creation time that the key already holds."""

from collections.abc import Iterator

from idlint.checks import proposals
from idlint.checks.rule import Rule, TableSubject
from idlint.model import names
from idlint.model.edits import DropColumn
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.generators import Order, Reveals
from idlint.model.measurement import SIZE_ALONE


def check(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    if len(table.primary_key) != 1:
        return
    name = table.primary_key[0]
    key = subject.key(name)
    holds_time = key.generator and key.generator.reveals is Reveals.TIME and key.order is Order.ORDERED
    if not holds_time or key.copies or key.confidence is Confidence.POSSIBLE:
        return
    for column in filter(names.is_creation_time, table.columns):
        if any(column.name in index.columns for index in table.indexes):
            continue
        advice = (
            f"Drop {column.name} and read the time from {name}, if every id was made when its row was."
            " Queries that use the column must change, and its values are gone."
        )
        yield subject.finding(
            f"{table.name}.{column.name} repeats the time in {name}",
            (column.name,),
            subject.propose(
                ProposalKind.DROP_TIMESTAMP,
                DropColumn(column.name),
                SIZE_ALONE,
                title="without it",
                advice=advice,
                detail=column.name,
                breaks=True,
            ),
            confidence=Confidence.LIKELY,
            label=f"{name} is a {proposals.cite(key)}",
            evidence=key.evidence,
        )


RULE = Rule("redundant-timestamp", Severity.NOTE, on_table=check, on_by_default=False)
