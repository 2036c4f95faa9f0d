"""Putting figures and proofs on findings and recommendations, within one time budget."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from idlint.engine.process import Worker
from idlint.measure import Request, measure_all
from idlint.measure.budget import SERVER_SECONDS, Budget
from idlint.model.edits import Edit
from idlint.model.evidence import Estimate, Inserts, Source
from idlint.model.finding import Finding, Proposal, Recommendation, Severity
from idlint.model.measurement import BelowLimit, Criteria, Outcome, Verdict, unmeasured
from idlint.model.progress import Progress
from idlint.model.schema import Schema
from idlint.pipeline.analysis import Analysis
from idlint.pipeline.options import Options

#: A schema's path, a table, edits to it, and what they are judged on.
_Change = tuple[str, str, tuple[Edit, ...], Criteria]

_NOT_SHOWN = unmeasured("notes are measured with --verbose")


class Benchmark:
    def __init__(self, analysis: Analysis, options: Options, progress: Progress) -> None:
        self._analysis, self._options, self._progress = analysis, options, progress
        self._budget = None if options.full else Budget(SERVER_SECONDS, is_default=True)
        if options.budget is not None:
            self._budget = Budget(options.budget)
        self._outcomes: dict[_Change, Outcome] = {}
        #: The tables that are measured in detail even if the others are not, each with its schema's path.
        self._detailed: set[tuple[str, str]] = set()

    @property
    def has_run(self) -> bool:
        return any(outcome.measurement for outcome in self._outcomes.values())

    def findings(self, ranked: Sequence[Finding], likely: Iterable[Recommendation]) -> list[Finding]:
        """The same findings, with an outcome on each proposal and a proof where one can be had.

        In SQLite the `likely` recommendations are measured with them, since they can share the same fills.
        """
        wanted = [f for f in ranked if self._is_wanted(f)]
        wanted.sort(key=lambda finding: finding.severity.rank)
        changes = [_change(f, p) for f in wanted for p in f.proposals]
        if self._options.detail == "first":
            self._detailed = {change[:2] for change in changes[:1]}
        self._measure([*changes, *(_whole(r) for r in likely if self._repeats_exactly(r.schema))])
        measured = [
            replace(f, proposals=tuple(self._with_outcome(f, p) for p in f.proposals)) for f in ranked
        ]
        if not any(finding.claim for finding in wanted):
            return measured
        with Worker() as worker:
            return [self._proved(finding, worker) for finding in measured]

    def recommendations(self, recommended: Sequence[Recommendation]) -> tuple[Recommendation, ...]:
        """Each is measured as it is, since that is what its migration will do."""
        changes = [_whole(r) for r in recommended]
        self._measure(changes)
        return tuple(
            replace(r, outcome=self._outcome(change, [caveat for p in r.proposals for caveat in p.caveats]))
            for r, change in zip(recommended, changes, strict=True)
        )

    def in_detail(self, finding: Finding) -> Finding:
        """With all that explains its verdicts, measured now if another table was expected to come first."""
        changes = [_change(finding, p) for p in finding.proposals if p.measurement]
        changes = [c for c in changes if c[:2] not in self._detailed and self._repeats_exactly(c[0])]
        found = zip(changes, self._ask(changes, is_detailed=True), strict=True)
        again = {change: outcome.measurement for change, outcome in found if outcome.measurement}

        def explained(proposal: Proposal) -> Proposal:
            if (change := _change(finding, proposal)) not in again:
                return proposal
            self._outcomes[change] = replace(self._outcomes[change], measurement=again[change])
            return self._with_outcome(finding, proposal)

        return replace(finding, proposals=tuple(map(explained, finding.proposals)))

    def _is_wanted(self, finding: Finding) -> bool:
        return self._options.measure_notes or finding.severity is not Severity.NOTE

    def _repeats_exactly(self, path: str) -> bool:
        return self._analysis.schema(path).engine.is_embedded

    def _measure(self, changes: Sequence[_Change]) -> None:
        sides = (side for change in changes for side in (change, _below_limit(change)))
        new = [change for change in dict.fromkeys(sides) if change not in self._outcomes]
        outcomes = self._ask(new, is_detailed=self._options.detail == "all")
        self._outcomes.update(zip(new, outcomes, strict=True))

    def _ask(self, changes: Sequence[_Change], *, is_detailed: bool) -> list[Outcome]:
        analysis, options = self._analysis, self._options
        requests = [
            Request(
                _sized(analysis.schema(path), table, criteria),
                table,
                edits,
                criteria,
                analysis.profiles[path],
                is_detailed or (path, table) in self._detailed,
            )
            for path, table, edits, criteria in changes
        ]
        return measure_all(
            requests, cache=options.cache, budget=self._budget, server=options.server, progress=self._progress
        )

    def _outcome(self, change: _Change, notes: Sequence[str]) -> Outcome:
        outcome = self._outcomes.get(change, _NOT_SHOWN)
        if (found := outcome.measurement) is None:
            return outcome
        assumptions = (*dict.fromkeys(notes), *found.assumptions)
        path, table, _, criteria = change
        is_singly = self._analysis.schema(path).table(table).growth.inserts is Inserts.ONE_BY_ONE
        found = replace(found, assumptions=assumptions, is_written_singly=is_singly)
        if (size := criteria.supposed) and (below := self._outcomes[_below_limit(change)].measurement):
            found = replace(found, below_limit=BelowLimit(size.column, size.below, below.rows, below.changes))
        return replace(outcome, measurement=found)

    def _with_outcome(self, finding: Finding, proposal: Proposal) -> Proposal:
        joint = proposal.measured_with
        notes = (joint.note, *proposal.caveats) if joint else proposal.caveats
        outcome = self._outcome(_change(finding, proposal), notes)
        title = joint.title if joint and outcome.measurement else proposal.title
        if proposal.slows and not outcome.measurement:
            return proposal
        return _with_slowed(replace(proposal, title=title, outcome=outcome))

    def _proved(self, finding: Finding, worker: Worker) -> Finding:
        if finding.claim is None or not self._is_wanted(finding):
            return finding
        from idlint.measure.proof import prove

        return replace(finding, proof=prove(self._analysis.schema(finding.schema), finding.claim, worker))


def _with_slowed(proposal: Proposal) -> Proposal:
    """It names the queries that lose by it. A sort costs no pages, so the plan's word on that stands."""
    changes = proposal.measurement.changes if proposal.measurement else ()
    losses = {change.workload for change in changes if not change.is_gain}
    queries = (*proposal.criteria.guards, *proposal.criteria.queries)
    slowed = [query.location for query in queries if query.name in losses and query.location]
    if slowed and not proposal.slows:
        advice = (
            f"{proposal.advice} But it makes the query at {slowed[0]} slower, so this is not recommended."
        )
        return replace(proposal, advice=advice, slows=tuple(slowed))
    if proposal.slows and proposal.verdict is Verdict.CONFIRMED:
        return replace(proposal, outcome=replace(proposal.outcome, verdict=Verdict.TRADE_OFF))
    return proposal


def _sized(schema: Schema, name: str, criteria: Criteria) -> Schema:
    """The schema with the size that the criteria suppose, if any."""
    if (supposed := criteria.supposed) is None:
        return schema
    table, size = schema.table(name), Estimate(supposed.above, Source.NAME)
    columns = tuple(replace(c, size=size) if c.name == supposed.column else c for c in table.columns)
    return schema.with_table(replace(table, columns=columns))


def _below_limit(change: _Change) -> _Change:
    """The change at the smaller of its supposed sizes; itself if it supposes none."""
    path, table, edits, criteria = change
    smaller = criteria.supposed and replace(criteria.supposed, above=criteria.supposed.below)
    return path, table, edits, replace(criteria, supposed=smaller)


def _whole(recommendation: Recommendation) -> _Change:
    return recommendation.schema, recommendation.table, recommendation.edits, recommendation.criteria


def _change(finding: Finding, proposal: Proposal) -> _Change:
    return finding.schema, proposal.table, (proposal.measured_with or proposal).edits, proposal.criteria
