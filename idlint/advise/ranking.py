"""What to read first: faults of migrations, then the most severe, then the most gain for the least effort."""

from collections.abc import Iterable
from dataclasses import replace
from math import log
from typing import NamedTuple

from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, Proposal
from idlint.model.measurement import Verdict

_VERDICTS = (Verdict.CONFIRMED, Verdict.TRADE_OFF, Verdict.UNMEASURED, Verdict.REFUTED)
#: Keeps a count that falls to nothing from being an endless gain.
_FLOOR = 0.02


def gain(proposal: Proposal) -> float:
    """The sum of the logarithms of the ratios that count, losses being negative."""
    changes = proposal.measurement.changes if proposal.measurement else ()
    return sum(log((change.current + _FLOOR) / (change.proposed + _FLOOR)) for change in changes)


def best_first(finding: Finding) -> Finding:
    """A correctness finding's figures are only its price, so its proposals keep their order."""
    if finding.correctness:
        return finding
    ordered = sorted(
        finding.proposals,
        key=lambda p: (
            bool(p.obstacle),
            p.verdict is Verdict.REFUTED,
            p.changes_code,
            _VERDICTS.index(p.verdict),
            -gain(p),
        ),
    )
    return replace(finding, proposals=tuple(ordered))


class Topic(NamedTuple):
    """What a finding is listed under: its migration if a review found it, and else its table."""

    schema: str
    table: str = ""
    migration: str = ""


def topic_of(finding: Finding) -> Topic:
    if finding.migration:
        return Topic(finding.schema, migration=finding.migration)
    return Topic(finding.schema, finding.table)


def rank(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The findings of each topic together, the topics in the order of their first."""
    ordered = sorted(map(best_first, findings), key=_urgency)
    places: dict[Topic, int] = {}
    for finding in ordered:
        places.setdefault(topic_of(finding), len(places))
    return tuple(sorted(ordered, key=lambda finding: places[topic_of(finding)]))


def _urgency(finding: Finding) -> tuple[object, ...]:
    best = finding.proposals[0] if finding.proposals else None
    return (
        not finding.migration,
        finding.severity.rank,
        finding.confidence is Confidence.POSSIBLE,
        best is None or best.changes_code,
        not finding.correctness,
        not finding.grows,
        # What a query of the application waits for comes before what a made-up workload shows.
        not (best and best.criteria.queries),
        best is not None and best.verdict is not Verdict.CONFIRMED,
        # Rounded, so that tables with much the same gain stay in the order of the file.
        -round(gain(best)) if best else 0,
        finding.location,
        finding.rule,
    )
