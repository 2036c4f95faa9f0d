"""What a rule is, and what it is given.

A rule has a hook for each kind of thing that it looks at. A new kind is a subclass of `Subject`, a field of
`Rule`, and a loop in `run.py`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from idlint.engine.process import Worker
from idlint.model.edits import Edit
from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence, Evidence, Key
from idlint.model.finding import Claim, Finding, Proposal, ProposalKind, Severity
from idlint.model.location import Location
from idlint.model.measurement import Criteria
from idlint.model.profile import Profile
from idlint.model.query import ApplicationQuery
from idlint.model.review import ReviewedMigration
from idlint.model.schema import Schema, Table
from idlint.model.shipped import Shipped
from idlint.queries.planner import Planner
from idlint.read.project import Project


@dataclass(frozen=True, slots=True)
class Subject:
    """What every hook is given."""

    rule: "Rule"
    schema: Schema
    profile: Profile
    #: What the rule has worked out about this schema, kept from one call to the next.
    memo: dict[Any, Any]

    @property
    def table_name(self) -> str:
        """The table that a finding is about, unless it names another."""
        return ""

    def finding(
        self,
        message: str,
        columns: tuple[str, ...],
        *proposals: Proposal,
        table: str = "",
        location: Location | None = None,
        severity: Severity | None = None,
        confidence: Confidence = Confidence.PROVEN,
        label: str = "",
        hint: str = "",
        evidence: tuple[Evidence, ...] = (),
        index: str | None = None,
        claim: Claim | None = None,
    ) -> Finding:
        """By default it points at its first column, and is as severe as the rule and the confidence allow."""
        table = table or self.table_name
        limits = [self.rule.ceiling, severity or Severity.ERROR]
        if confidence is Confidence.POSSIBLE:
            limits.append(Severity.WARNING)
        return Finding(
            rule=self.rule.name,
            schema=self.schema.path,
            table=table,
            columns=columns,
            location=location or self.schema.table(table).column(columns[0]).location,
            severity=max(limits, key=lambda limit: limit.rank),
            confidence=confidence,
            message=message,
            label=label,
            help=hint,
            proposals=proposals,
            evidence=evidence,
            index=index,
            correctness=self.rule.correctness,
            claim=claim,
        )


@dataclass(frozen=True, slots=True)
class TableSubject(Subject):
    """One table of the schema, as it is after all migrations."""

    table: Table
    #: None where the application's queries are not looked at.
    planner: Planner | None = None

    @property
    def table_name(self) -> str:
        return self.table.name

    def key(self, column: str) -> Key:
        return self.table.column(column).key or Key()

    def propose(
        self,
        kind: ProposalKind,
        edit: Edit,
        criteria: Criteria,
        *,
        title: str,
        advice: str,
        detail: str = "",
        breaks: bool = False,
    ) -> Proposal:
        """`detail` tells it from the table's other proposals of its kind. `breaks`: existing queries fail."""
        long_id = f"{self.table.name}:{kind}:{detail}".rstrip(":")
        return Proposal(long_id, kind, self.table.name, (edit,), title, advice, breaks, criteria=criteria)


@dataclass(frozen=True, slots=True)
class MigrationSubject(Subject):
    """One migration. `schema` is still the schema after all of them."""

    migration: ReviewedMigration
    #: The sandbox, in which its statements may be run.
    worker: Worker
    #: What any rule has worked out about this migration, so that it is run only once.
    shared: dict[Any, Any]
    project: Project


@dataclass(frozen=True, slots=True)
class SchemaSubject(Subject):
    """The schema as a whole, with its files."""

    #: The migrations that are reviewed, in order.
    migrations: Sequence[ReviewedMigration]
    shipped: Shipped
    project: Project
    worker: Worker


@dataclass(frozen=True, slots=True)
class QuerySubject(Subject):
    """One of `schema.queries`, or of its strays, which have no `tables`."""

    query: ApplicationQuery
    planner: Planner
    #: The schema as it was before each change that is under review, oldest first.
    earlier: tuple[Schema, ...]


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    #: The most that one of its findings can be.
    ceiling: Severity
    on_table: Callable[[TableSubject], Iterator[Finding]] | None = None
    on_migration: Callable[[MigrationSubject], Iterator[Finding]] | None = None
    on_query: Callable[[QuerySubject], Iterator[Finding]] | None = None
    on_schema: Callable[[SchemaSubject], Iterator[Finding]] | None = None
    #: `on_migration` is called for shipped migrations too, to find the damage that lasts.
    reviews_old: bool = False
    dialects: tuple[Dialect, ...] = tuple(Dialect)
    on_by_default: bool = True
    #: It is about right and wrong, not speed or size.
    correctness: bool = False
    #: Its cure breaks queries, so it is a warning only for a table that is new or large.
    breaks_queries: bool = False
    #: Proposals that help some tables and harm others: recommended only once the benchmark confirms them.
    speculative: tuple[ProposalKind, ...] = ()
