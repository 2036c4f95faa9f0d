"""What to read first: the most severe, then the most gain for the least effort."""

from collections.abc import Iterable
from dataclasses import replace
from math import log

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


def rank(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each table's findings together, the tables in the order of their first."""
    ordered = sorted(map(best_first, findings), key=_urgency)
    places: dict[tuple[str, str], int] = {}
    for finding in ordered:
        places.setdefault((finding.schema, finding.table), len(places))
    return tuple(sorted(ordered, key=lambda finding: places[finding.schema, finding.table]))


def _urgency(finding: Finding) -> tuple[object, ...]:
    best = finding.proposals[0] if finding.proposals else None
    return (
        finding.severity.rank,
        finding.confidence is Confidence.POSSIBLE,
        best is None or best.changes_code,
        not finding.correctness,
        best is not None and best.verdict is not Verdict.CONFIRMED,
        # Rounded, so that tables with much the same gain stay in the order of the file.
        -round(gain(best)) if best else 0,
        finding.location,
        finding.rule,
    )
