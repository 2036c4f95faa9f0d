"""`idlint compare`."""

from typing import Annotated

from typer import Argument, Option

from idlint.cli import console
from idlint.cli import options as flag
from idlint.report import require_format


def compare(
    path: Annotated[
        str | None,
        Argument(
            metavar="[PATH]",
            help="A .sql file, a migration folder or a SQLite database. With no path or table, an example.",
            show_default=False,
        ),
    ] = None,
    table: Annotated[str | None, Option("--table", metavar="NAME", help="The table to measure.")] = None,
    strategy: Annotated[
        list[str] | None, Option("--strategy", metavar="NAME", help="Only this strategy. May be repeated.")
    ] = None,
    format_name: Annotated[
        str, Option("--format", metavar="NAME", help="text, json, markdown, html.")
    ] = "text",
    output: flag.Output = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show each strategy's B-trees and DDL.")] = False,
    dialect: flag.DialectName = None,
    target: flag.Target = None,
    no_cache: flag.NoCache = False,
    rows: flag.Rows = None,
    full: flag.Full = False,
    cache_size: flag.CacheSize = None,
    page_size: flag.PageSize = None,
    commit_size: flag.CommitSize = None,
    db: flag.Db = None,
    server: flag.Server = None,
) -> None:
    """Measure one table under every key strategy."""
    from idlint.pipeline.compare import run
    from idlint.pipeline.options import make_options
    from idlint.report import comparison

    require_format(format_name, comparison.FORMATS)
    options = make_options(
        [path] if path else [],
        dialect=dialect,
        target=target,
        cache=not no_cache,
        rows=rows,
        full=full,
        cache_size=cache_size,
        page_size=page_size,
        commit_size=commit_size,
        db=db,
        server=server,
    )
    with console.progress_bar() as progress:
        result = run(options, table, strategy or (), progress)
    shown = comparison.render(result, format_name, verbose=verbose, colour=console.wants_colour(output))
    console.write(shown, output, exact=format_name != "text")
