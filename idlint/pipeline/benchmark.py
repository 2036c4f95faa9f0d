"""Putting figures and proofs on findings and recommendations, within one time budget."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from idlint.engine.process import Worker
from idlint.measure import Request, measure_all
from idlint.measure.budget import SERVER_SECONDS, Budget
from idlint.model.edits import Edit
from idlint.model.evidence import Estimate, Inserts, Source
from idlint.model.finding import Finding, Proposal, Recommendation, Report, Severity
from idlint.model.measurement import BelowLimit, Criteria, Outcome, Verdict, untried
from idlint.model.progress import Progress
from idlint.model.schema import Schema
from idlint.pipeline.analysis import Analysis
from idlint.pipeline.options import Options
from idlint.report.view import ReportView

#: A schema's path, a table, edits to it, and what they are judged on.
_Change = tuple[str, str, tuple[Edit, ...], Criteria]

_NOT_SHOWN = untried("notes are measured with --verbose")


class Benchmark:
    """It measures what a report shows, and no more."""

    def __init__(self, analysis: Analysis, options: Options, progress: Progress) -> None:
        self._analysis, self._options, self._progress = analysis, options, progress
        self._budget = None if options.full else Budget(SERVER_SECONDS, is_default=True)
        if options.budget is not None:
            self._budget = Budget(options.budget)
        self._started = time.monotonic()
        self._outcomes: dict[_Change, Outcome] = {}
        #: Those of them that were asked for in detail.
        self._detailed: set[_Change] = set()

    def measure_shown(self, report: Report) -> bool:
        """Measure what the report shows and has no figures for yet. False if that is nothing."""
        explained, advised = self._explained(report), set[tuple[str, str]]()
        if self._options.detail == "all":
            advised = {_table_of(finding) for finding in report.findings if self._is_listed(finding)}
        recommended = [r for r in report.recommendations if (r.schema, r.table) in advised]
        wanted: dict[_Change, bool] = {}
        for finding in sorted(report.findings, key=lambda finding: finding.severity.rank):
            is_advised = self._options.detail == "fixes" or _table_of(finding) in advised
            if self._is_listed(finding) or (finding.folded_into and is_advised):
                for change in (_change(finding, proposal) for proposal in finding.proposals):
                    wanted[change] = wanted.get(change) or id(finding) in explained
        is_open = any(change not in self._outcomes for change in wanted)
        # A recommendation can still change, but in SQLite it costs little beside the fills that it shares.
        for whole in (_whole(r) for r in recommended if self._repeats_exactly(r.schema) or not is_open):
            wanted.setdefault(whole, True)
        for change in list(wanted):
            wanted.setdefault(_below_limit(change), False)
        missing = {
            change: is_detailed
            for change, is_detailed in wanted.items()
            if change not in self._outcomes or (is_detailed and self._lacks_detail(change))
        }
        self._measure(missing)
        return bool(missing)

    def with_outcomes(self, findings: Sequence[Finding]) -> list[Finding]:
        return [replace(f, proposals=tuple(self._with_outcome(f, p) for p in f.proposals)) for f in findings]

    def completed(self, report: Report) -> Report:
        """With a proof where one can be had, and the outcome of each recommendation as a whole."""
        findings = _with_unmeasured_told(report.findings)
        if any(finding.claim and self._is_listed(finding) for finding in findings):
            with Worker() as worker:
                findings = [self._proved(finding, worker) for finding in findings]
        recommendations = (
            replace(r, outcome=self._outcome(_whole(r), [note for p in r.proposals for note in p.caveats]))
            for r in report.recommendations
        )
        has_run = any(outcome.measurement for outcome in self._outcomes.values())
        return replace(
            report,
            findings=tuple(findings),
            recommendations=tuple(recommendations),
            measured_seconds=time.monotonic() - self._started if has_run else None,
        )

    def _explained(self, report: Report) -> set[int]:
        """The ids of the findings whose verdicts the report explains."""
        if self._options.detail != "first":
            return set(map(id, report.findings)) if self._options.detail == "all" else set()
        view = ReportView(report)
        # Until there are figures, the view cannot tell which finding will be the first to have them.
        likely = [] if self._outcomes else [advice for advice in view.findings if advice.rivals][:1]
        return {id(advice.finding) for advice in (*view.in_detail, *likely)}

    def _is_listed(self, finding: Finding) -> bool:
        return self._options.measure_notes or finding.severity is not Severity.NOTE

    def _repeats_exactly(self, path: str) -> bool:
        return self._analysis.schema(path).engine.is_embedded

    def _lacks_detail(self, change: _Change) -> bool:
        """On a server, a second run could give another verdict."""
        is_measured = self._outcomes[change].measurement is not None
        return is_measured and change not in self._detailed and self._repeats_exactly(change[0])

    def _measure(self, changes: Mapping[_Change, bool]) -> None:
        """Each in detail or not."""
        analysis, options = self._analysis, self._options
        requests = [
            Request(
                _sized(analysis.schema(path), table, criteria),
                table,
                edits,
                criteria,
                analysis.profiles[path],
                is_detailed,
            )
            for (path, table, edits, criteria), is_detailed in changes.items()
        ]
        outcomes = measure_all(
            requests, cache=options.cache, budget=self._budget, server=options.server, progress=self._progress
        )
        for change, outcome in zip(changes, outcomes, strict=True):
            # The budget may run out before the detail of what has a verdict already.
            if outcome.measurement or change not in self._outcomes:
                self._outcomes[change] = outcome
        self._detailed.update(change for change, is_detailed in changes.items() if is_detailed)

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
        if finding.claim is None or not self._is_listed(finding):
            return finding
        from idlint.measure.proof import prove

        return replace(finding, proof=prove(self._analysis.schema(finding.schema), finding.claim, worker))


def _with_unmeasured_told(findings: Sequence[Finding]) -> list[Finding]:
    """A warning that stands for others says so if its figures do not."""
    causes = {
        (f.schema, f.folded_into, f.rule)
        for f in findings
        if f.folded_into != f.table and any(p.outcome is _NOT_SHOWN for p in f.proposals)
    }
    return [
        replace(f, help=f"{f.help} --verbose measures the other tables too.")
        if (*_table_of(f), f.rule) in causes and f.severity is Severity.WARNING
        else f
        for f in findings
    ]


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


def _table_of(finding: Finding) -> tuple[str, str]:
    return finding.schema, finding.table


def _whole(recommendation: Recommendation) -> _Change:
    return recommendation.schema, recommendation.table, recommendation.edits, recommendation.criteria


def _change(finding: Finding, proposal: Proposal) -> _Change:
    return finding.schema, proposal.table, (proposal.measured_with or proposal).edits, proposal.criteria
