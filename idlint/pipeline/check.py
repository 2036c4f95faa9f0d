"""`check`: analyse, measure, and advise."""

from collections.abc import Callable, Sequence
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
    # Folding follows this order, so the warning that stands for others is the same whichever are measured.
    ranked = rank(merge_siblings(findings, analysis.schemas))
    fail_on = options.fail_on or analysis.settings.fail_on or Severity.ERROR

    def report_of(found: Sequence[Finding]) -> Report:
        folded = rank(fold_causes(found, analysis.schemas, new_tables))
        return Report(
            root=analysis.project.root,
            schemas=analysis.schemas,
            findings=folded,
            recommendations=_recommended(folded, analysis, baseline),
            profiles=analysis.profiles,
            skipped=analysis.skipped,
            known=baseline.known,
            suppressed=analysis.suppressed,
            new_tables=baseline.new_tables,
            fail_on=None if fail_on == "never" else Severity(fail_on),
            strict=options.strict,
        )

    report = report_of(ranked)
    if not (options.bench and ranked):
        return report
    if on_found:
        on_found(report)
    from idlint.pipeline.benchmark import Benchmark

    analysis.project.forget_sources()
    benchmark = Benchmark(analysis, options, progress)
    # Figures change what is shown: a warning that is refuted gives way to one that it stood for.
    while benchmark.measure_shown(report):
        report = report_of(analysis.settled(benchmark.with_outcomes(ranked)))
    return benchmark.completed(report)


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
