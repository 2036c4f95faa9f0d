"""Putting figures and proofs on findings and recommendations, within one time budget."""

import time
from collections.abc import Sequence
from dataclasses import replace

from idlint.engine.process import Worker
from idlint.measure import Request, measure_all
from idlint.measure.parent_deletes import explained, together
from idlint.measure.proof import AdmitsNull, ChildRejected, Repeats, prove
from idlint.model.edits import Edit
from idlint.model.finding import Finding, Proposal, Recommendation, Severity
from idlint.model.measurement import Outcome, unmeasured
from idlint.model.progress import Progress
from idlint.model.schema import Schema
from idlint.pipeline.analysis import Analysis
from idlint.pipeline.options import Options

#: A schema's path, a table, and edits to it.
_Change = tuple[str, str, tuple[Edit, ...]]

_NOT_SHOWN = unmeasured("notes are measured with --verbose")


class Benchmark:
    def __init__(self, analysis: Analysis, options: Options, progress: Progress) -> None:
        self._analysis, self._options, self._progress = analysis, options, progress
        self._started = time.monotonic()
        self._outcomes: dict[_Change, Outcome] = {}

    @property
    def has_run(self) -> bool:
        return any(outcome.measurement for outcome in self._outcomes.values())

    def findings(self, ranked: Sequence[Finding]) -> list[Finding]:
        """The same findings, with an outcome on each proposal and a proof where one can be had."""
        wanted = [f for f in ranked if self._is_wanted(f)]
        wanted.sort(key=lambda finding: finding.severity.rank)
        self._measure([together(self._request(f, p.edits)) for f in wanted for p in f.proposals])
        measured = [
            replace(f, proposals=tuple(self._with_outcome(f, p) for p in f.proposals)) for f in ranked
        ]
        if not any(finding.correctness for finding in wanted):
            return measured
        with Worker() as worker:
            return [self._proved(f, worker) if f.correctness and self._is_wanted(f) else f for f in measured]

    def recommendations(self, recommended: Sequence[Recommendation]) -> tuple[Recommendation, ...]:
        """Each is measured as it is, since that is what its migration will do."""
        requests = [self._request(r, r.edits) for r in recommended]
        self._measure(requests)
        return tuple(
            replace(r, outcome=self._outcome(q, q)) for r, q in zip(recommended, requests, strict=True)
        )

    def _is_wanted(self, finding: Finding) -> bool:
        return self._options.measure_notes or finding.severity is not Severity.NOTE

    def _request(self, about: Finding | Recommendation, edits: tuple[Edit, ...]) -> Request:
        analysis = self._analysis
        return Request(analysis.schema(about.schema), about.table, edits, analysis.profiles[about.schema])

    def _measure(self, requests: Sequence[Request]) -> None:
        new = {_change(request): request for request in requests if _change(request) not in self._outcomes}
        if not new:
            return
        options, spent = self._options, time.monotonic() - self._started
        outcomes = measure_all(
            list(new.values()),
            cache=options.cache,
            budget=None if options.budget is None else max(0.0, options.budget - spent),
            server=options.server,
            progress=self._progress,
        )
        self._outcomes.update(zip(new, outcomes, strict=True))

    def _outcome(self, asked: Request, measured: Request) -> Outcome:
        return explained(self._outcomes.get(_change(measured), _NOT_SHOWN), asked, measured)

    def _with_outcome(self, finding: Finding, proposal: Proposal) -> Proposal:
        asked = self._request(finding, proposal.edits)
        measured = together(asked)
        outcome = self._outcome(asked, measured)
        # The title heads the column of figures.
        if outcome.measurement and len(measured.edits) > len(asked.edits):
            proposal = replace(proposal, title=f"with all {len(measured.edits)} indexes")
        return replace(proposal, outcome=outcome)

    def _proved(self, finding: Finding, worker: Worker) -> Finding:
        schema = self._analysis.schema(finding.schema)
        claim = _claim(finding, schema)
        return replace(finding, proof=prove(schema, finding.table, claim, worker)) if claim else finding


def _change(request: Request) -> _Change:
    return request.schema.path, request.table, request.edits


def _claim(finding: Finding, schema: Schema) -> Repeats | AdmitsNull | ChildRejected | None:
    """What the engine must be made to do, to show that the finding is true."""
    if finding.rule == "nullable-primary-key":
        return AdmitsNull(finding.columns)
    if finding.rule != "missing-uniqueness":
        return None
    for child, key in schema.references_to(finding.table):
        if key.parent_columns == finding.columns:
            return ChildRejected(child.name, key.columns)
    return Repeats(finding.columns or tuple(column.name for column in schema.table(finding.table).columns))
