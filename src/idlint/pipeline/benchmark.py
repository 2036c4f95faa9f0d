"""Putting figures and proofs on findings and recommendations, within one time budget."""

import time
from collections.abc import Sequence
from dataclasses import replace

from idlint.engine.process import Worker
from idlint.measure import Request, measure_all
from idlint.measure.proof import AdmitsNull, ChildRejected, Repeats, prove
from idlint.model.edits import Edit
from idlint.model.finding import Finding, Recommendation, Severity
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
        self._measure([(f.schema, f.table, p.edits) for f in wanted for p in f.proposals])
        measured = [self._with_outcomes(finding) for finding in ranked]
        if not any(finding.correctness for finding in wanted):
            return measured
        with Worker() as worker:
            return [self._proved(f, worker) if f.correctness and self._is_wanted(f) else f for f in measured]

    def recommendations(self, recommended: Sequence[Recommendation]) -> tuple[Recommendation, ...]:
        self._measure([(r.schema, r.table, r.edits) for r in recommended])
        return tuple(replace(r, outcome=self._outcomes[r.schema, r.table, r.edits]) for r in recommended)

    def _is_wanted(self, finding: Finding) -> bool:
        return self._options.measure_notes or finding.severity is not Severity.NOTE

    def _measure(self, changes: Sequence[_Change]) -> None:
        new = [change for change in dict.fromkeys(changes) if change not in self._outcomes]
        if not new:
            return
        analysis, options = self._analysis, self._options
        spent = time.monotonic() - self._started
        outcomes = measure_all(
            [
                Request(analysis.schema(path), table, edits, analysis.profiles[path])
                for path, table, edits in new
            ],
            cache=options.cache,
            budget=None if options.budget is None else max(0.0, options.budget - spent),
            server=options.server,
            progress=self._progress,
        )
        self._outcomes.update(zip(new, outcomes, strict=True))

    def _with_outcomes(self, finding: Finding) -> Finding:
        proposals = (
            replace(p, outcome=self._outcomes.get((finding.schema, finding.table, p.edits), _NOT_SHOWN))
            for p in finding.proposals
        )
        return replace(finding, proposals=tuple(proposals))

    def _proved(self, finding: Finding, worker: Worker) -> Finding:
        schema = self._analysis.schema(finding.schema)
        claim = _claim(finding, schema)
        return replace(finding, proof=prove(schema, finding.table, claim, worker)) if claim else finding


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
