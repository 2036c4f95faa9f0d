"""`check`: analyse, measure, and advise."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from idlint.advise.baseline import Baseline
from idlint.advise.causes import fold_causes
from idlint.advise.ranking import rank
from idlint.advise.recommend import recommend
from idlint.advise.severity import weigh
from idlint.advise.siblings import merge_siblings
from idlint.model.finding import Finding, Recommendation, Report, Severity
from idlint.model.progress import Progress, no_progress
from idlint.pipeline.analysis import Analysis, analyse
from idlint.pipeline.options import Options, StrPath, make_options


def check(*paths: StrPath, **options: Any) -> Report:
    """Check schemas, as `idlint check` does. With no path, those of the project around `cwd`.

    Raises IdlintError where the command would exit with 2.
    """
    return run(make_options(paths, **options))


def run(
    options: Options, progress: Progress = no_progress, on_found: Callable[[Report], None] | None = None
) -> Report:
    """If there is anything to measure, `on_found` is first given the findings as they stand."""
    analysis, baseline = _analyse(options)
    # After the baseline, so that a changed guess about a table's growth makes no old finding new.
    new_tables = baseline.new_tables if options.baseline is not None or options.staged else analysis.unshipped
    findings = [
        weigh(
            f,
            analysis.schema(f.schema),
            analysis.profiles[f.schema],
            is_new=(f.schema, f.table) in new_tables,
        )
        for f in analysis.settled(analysis.findings)
    ]
    findings = merge_siblings(findings, analysis.schemas)
    benchmark, started = None, time.monotonic()
    if options.bench and findings:
        found = rank(fold_causes(rank(findings), analysis.schemas, new_tables))
        if on_found:
            on_found(Report(analysis.project.root, analysis.schemas, found))
        from idlint.pipeline.benchmark import Benchmark

        benchmark = Benchmark(analysis, options, progress)
        likely = _recommended(found, analysis, baseline)
        findings = analysis.settled(benchmark.findings(rank(findings), likely))
    # After the benchmark, so that a warning which it refutes does not stand for others.
    findings = fold_causes(rank(findings), analysis.schemas, new_tables)
    recommendations = _recommended(rank(findings), analysis, baseline)
    if benchmark:
        recommendations = benchmark.recommendations(recommendations)
    fail_on = options.fail_on or analysis.settings.fail_on or Severity.ERROR
    report = Report(
        root=analysis.project.root,
        schemas=analysis.schemas,
        findings=rank(findings),
        recommendations=recommendations,
        profiles=analysis.profiles,
        skipped=analysis.skipped,
        known=baseline.known,
        suppressed=analysis.suppressed,
        new_tables=baseline.new_tables,
        fail_on=None if fail_on == "never" else Severity(fail_on),
        strict=options.strict,
    )
    if not (benchmark and benchmark.has_run):
        return report
    if options.detail == "first":
        from idlint.report.view import ReportView

        shown = {id(advice.finding) for advice in ReportView(report).in_detail}
        explained = (benchmark.in_detail(f) if id(f) in shown else f for f in report.findings)
        report = replace(report, findings=tuple(explained))
    return replace(report, measured_seconds=time.monotonic() - started)


def _analyse(options: Options) -> tuple[Analysis, Baseline]:
    if options.pre_commit:
        from idlint.pipeline.hook import analyse_for_pre_commit

        return analyse_for_pre_commit(options)
    if options.baseline is not None or options.staged:
        from idlint.pipeline.baseline import analyse_change

        return analyse_change(options)
    analysis = analyse(options)
    analysis.require_schema()
    return analysis, Baseline()


def _recommended(
    ranked: Sequence[Finding], analysis: Analysis, baseline: Baseline
) -> tuple[Recommendation, ...]:
    found = (
        recommend(
            analysis.schema(path),
            list(findings),
            analysis.profiles[path].target,
            is_new=(path, table) in baseline.new_tables,
        )
        for (path, table), findings in groupby(ranked, key=lambda finding: (finding.schema, finding.table))
    )
    return tuple(filter(None, found))
