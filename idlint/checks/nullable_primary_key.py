"""A SQLite primary key that admits NULL."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.checks.proposals import listed
from idlint.checks.rule import Rule, TableSubject
from idlint.evidence.rows import values_of
from idlint.model.edits import NotNull
from idlint.model.engine import Dialect
from idlint.model.finding import Claim, Fault, Finding, ProposalKind, Severity
from idlint.model.measurement import SIZE_ALONE


def check(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    nullable = tuple(name for name in table.primary_key if not table.column(name).not_null)
    if not nullable:
        return
    advice = f"Declare {listed(nullable)} NOT NULL. The table is rebuilt; an insert with no key then fails."
    proposal = subject.propose(
        ProposalKind.NOT_NULL_KEY, NotNull(nullable), SIZE_ALONE, title="NOT NULL", advice=advice
    )
    if table.sample and any(None in values_of(table.sample, name) for name in nullable):
        proposal = replace(proposal, obstacle="some of the sampled rows have no key")
    yield subject.finding(
        f"the primary key of {table.name} admits NULL",
        nullable,
        proposal,
        label="in SQLite, PRIMARY KEY does not imply NOT NULL",
        hint="Give each row a key first." if proposal.obstacle else "",
        claim=Claim(Fault.ADMITS_NULL, table.name, nullable),
    )


RULE = Rule(
    "nullable-primary-key", Severity.NOTE, on_table=check, dialects=(Dialect.SQLITE,), correctness=True
)
