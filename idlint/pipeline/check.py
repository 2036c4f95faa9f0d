"""`check`: analyse, measure, and advise."""

import time
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from idlint.advise.baseline import Baseline
from idlint.advise.ranking import rank
from idlint.advise.recommend import recommend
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


def run(options: Options, progress: Progress = no_progress) -> Report:
    analysis, baseline = _analyse(options)
    # Withdrawn findings are measured too, but they are notes, which a report may not show.
    findings = merge_siblings(analysis.settled(analysis.findings), analysis.schemas)
    seconds = None
    if options.bench and findings:
        from idlint.pipeline.benchmark import Benchmark

        started = time.monotonic()
        benchmark = Benchmark(analysis, options, progress)
        findings = analysis.settled(benchmark.findings(rank(findings)))
        recommendations = benchmark.recommendations(_recommended(rank(findings), analysis, baseline))
        seconds = time.monotonic() - started if benchmark.has_run else None
    else:
        recommendations = _recommended(rank(findings), analysis, baseline)
    fail_on = options.fail_on or analysis.settings.fail_on or Severity.ERROR
    return Report(
        root=analysis.project.root,
        schemas=analysis.schemas,
        findings=rank(findings),
        recommendations=recommendations,
        profiles=analysis.profiles,
        skipped=analysis.skipped,
        known=baseline.known,
        suppressed=analysis.suppressed,
        new_tables=baseline.new_tables,
        measured_seconds=seconds,
        fail_on=None if fail_on == "never" else Severity(fail_on),
        strict=options.strict,
    )


def _analyse(options: Options) -> tuple[Analysis, Baseline]:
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
