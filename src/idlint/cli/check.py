"""`idlint check`."""

from typing import Annotated

from typer import Exit, Option

from idlint import report
from idlint.cli import console
from idlint.cli import options as flag


def check(
    paths: flag.Paths = None,
    format_name: Annotated[
        str, Option("--format", metavar="NAME", help=f"{', '.join(report.FORMATS)}.")
    ] = "text",
    output: flag.Output = None,
    verbose: flag.Verbose = False,
    strict: flag.Strict = False,
    dialect: flag.DialectName = None,
    target: flag.Target = None,
    select: flag.Select = None,
    ignore: flag.Ignore = None,
    fail_on: Annotated[
        str | None, Option("--fail-on", metavar="LEVEL", help="error (the default), warning, note or never.")
    ] = None,
    no_bench: flag.NoBench = False,
    no_cache: flag.NoCache = False,
    budget: flag.Budget = None,
    rows: flag.Rows = None,
    full: flag.Full = False,
    cache_size: flag.CacheSize = None,
    page_size: flag.PageSize = None,
    commit_size: flag.CommitSize = None,
    db: flag.Db = None,
    baseline: Annotated[
        str | None,
        Option("--baseline", metavar="GIT_REF", help="Only findings that this commit does not have."),
    ] = None,
    staged: Annotated[bool, Option("--staged", help="Only what the next commit introduces.")] = False,
    server: flag.Server = None,
) -> None:
    """Find faults in a schema, and measure each fix."""
    from idlint.pipeline.check import run
    from idlint.pipeline.options import make_options

    report.require_format(format_name)
    options = make_options(
        paths or (),
        dialect=dialect,
        target=target,
        select=select,
        ignore=ignore,
        fail_on=fail_on,
        strict=strict,
        bench=not no_bench,
        cache=not no_cache,
        budget=budget,
        rows=rows,
        full=full,
        cache_size=cache_size,
        page_size=page_size,
        commit_size=commit_size,
        db=db,
        baseline=baseline,
        staged=staged,
        server=server,
        measure_notes=verbose or fail_on == "note" or format_name == "json",
    )
    with console.progress_bar() as progress:
        result = run(options, progress)
    if format_name == "text":
        from idlint.report import text

        is_silent = staged and not (result.findings or result.unchecked or verbose)
        shown = text.render(result, verbose=verbose, colour=console.wants_colour(output), cwd=options.cwd)
        console.write("" if is_silent else shown, output)
    else:
        console.write(report.render(result, format_name, verbose), output, exact=True)
    if result.strict and result.unchecked:
        console.tell(f"idlint: --strict, and {result.unchecked[0].location} was left unchecked.")
    raise Exit(result.exit_code)
