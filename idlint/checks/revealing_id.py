"""An id that clients see, and that tells them more than which row it is."""

from collections.abc import Iterator

from idlint.checks import proposals
from idlint.checks.rule import Rule, TableSubject
from idlint.model import names
from idlint.model.edits import AddPublicId
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.generators import Reveals
from idlint.model.measurement import KEY_COSTS
from idlint.model.schema import Table

_PUBLIC_ID = "public_id"
_TOLD = {Reveals.COUNT: "how many rows there are", Reveals.TIME: "when the row was made"}


def check(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    if _has_opaque_id(table):
        return
    for column in table.columns:
        key = subject.key(column.name)
        if not key.exposed or key.copies or not key.generator or key.generator.reveals not in _TOLD:
            continue
        advice = (
            f"Add a random {_PUBLIC_ID} and show that to clients. Every URL, payload and lookup that"
            f" uses {column.name} must change to it."
        )
        yield subject.finding(
            f"{table.name}.{column.name} tells clients {_TOLD[key.generator.reveals]}",
            (column.name,),
            subject.propose(
                ProposalKind.PUBLIC_ID,
                AddPublicId(_PUBLIC_ID),
                KEY_COSTS,
                title="public id",
                advice=advice,
                breaks=True,
            ),
            confidence=key.confidence,
            label=proposals.cite(key),
            evidence=key.evidence,
        )


def _has_opaque_id(table: Table) -> bool:
    """Whether the remedy is in place already."""
    column = table.find_column(_PUBLIC_ID)
    generator = column.key.generator if column and column.key else None
    return bool(column and names.is_public_id(table, column) and generator and generator.reveals not in _TOLD)


RULE = Rule("revealing-id", Severity.WARNING, on_table=check, correctness=True)
