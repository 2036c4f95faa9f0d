"""What a rule is, and what it is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence, Evidence, Key
from idlint.model.finding import Finding, Proposal, ProposalKind, Severity
from idlint.model.location import Location
from idlint.model.profile import Profile
from idlint.model.schema import Schema, Table


@dataclass(frozen=True, slots=True)
class Subject:
    """One table, under one rule."""

    rule: "Rule"
    schema: Schema
    profile: Profile
    table: Table

    def key(self, column: str) -> Key:
        return self.table.column(column).key or Key()

    def finding(
        self,
        message: str,
        columns: tuple[str, ...],
        location: Location,
        *proposals: Proposal,
        severity: Severity | None = None,
        confidence: Confidence = Confidence.PROVEN,
        label: str = "",
        hint: str = "",
        evidence: tuple[Evidence, ...] = (),
        index: str | None = None,
    ) -> Finding:
        """With no severity, it is as severe as the rule and the confidence allow."""
        limits = [self.rule.ceiling, severity or Severity.ERROR]
        if confidence is Confidence.POSSIBLE:
            limits.append(Severity.WARNING)
        return Finding(
            rule=self.rule.name,
            schema=self.schema.path,
            table=self.table.name,
            columns=columns,
            location=location,
            severity=max(limits, key=lambda limit: limit.rank),
            confidence=confidence,
            message=message,
            label=label,
            help=hint,
            proposals=proposals,
            evidence=evidence,
            index=index,
            correctness=self.rule.correctness,
        )


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    #: The most that one of its findings can be.
    ceiling: Severity
    check: Callable[[Subject], Iterator[Finding]]
    dialects: tuple[Dialect, ...] = tuple(Dialect)
    on_by_default: bool = True
    #: It is about right and wrong, not speed or size.
    correctness: bool = False
    #: Proposals that help some tables and harm others: recommended only once the benchmark confirms them.
    speculative: tuple[ProposalKind, ...] = ()
