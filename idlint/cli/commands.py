"""The commands. Each makes Options, calls the pipeline, and prints."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from idlint import __version__, report
from idlint.cli import console
from idlint.cli.flags import flags_of, spread
from idlint.errors import INTERRUPTED
from idlint.model.finding import Report
from idlint.pipeline.options import make_options

_OUTPUT = click.option(
    "--output", type=click.Path(path_type=Path), metavar="FILE", help="Write the report here, not to stdout."
)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # pre-commit adds its file names at the end, where a list would take them for its own.
        return super().parse_args(ctx, args if "--pre-commit" in args else spread(self, args))


class _Commands(click.Group):
    command_class = _Command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # click would exit with 1, which means findings.
            sys.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"max_content_width": 110})
@click.version_option(__version__, message="idlint %(version)s", help="Print the version.")
def idlint() -> None:
    """Show what a migration loses, find costly keys and missing indexes, and measure each fix."""


@idlint.command(params=flags_of("check"))
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--format", "format_name", default="text", metavar="NAME", help=f"{', '.join(report.FORMATS)}.")
@_OUTPUT
@click.option("--verbose", "-v", is_flag=True, help="Show every finding in full, notes too.")
def check(paths: tuple[str, ...], format_name: str, output: Path | None, verbose: bool, **flags: Any) -> None:
    """Check schemas and new migrations, and measure each fix.

    A PATH is a .sql file, a migration folder, a file of models, a SQLite database, or - for stdin. With none,
    every schema of the project is checked. A migration is new if the default branch lacks it.

    The exit code is 1 for a finding at or above --fail-on, and 2 if the check could not be made.
    """
    from idlint.pipeline.check import run
    from idlint.report import concise, text
    from idlint.report.view import ReportView

    report.require_format(format_name)
    shows_notes = verbose or flags["fail_on"] == "note" or format_name == "json"
    detail = {"concise": "none", "text": "all" if verbose else "first"}.get(format_name, "all")
    options = make_options(paths, **flags, measure_notes=shows_notes, detail=detail)
    with console.progress_bar(logs=bool(options.server)) as status:

        def show(found: Report) -> None:
            status.show(partial(text.preview, found, verbose=verbose, cwd=options.cwd))

        result = run(options, status, show if status.has_screen(output) else None)
    if format_name == "concise":
        console.write(concise.render(result, verbose=verbose, cwd=options.cwd), output)
    elif format_name == "text":
        is_silent = options.staged and not (result.findings or result.unchecked or verbose)
        shown = text.render(result, verbose=verbose, colour=console.wants_colour(output), cwd=options.cwd)
        console.write("" if is_silent else shown, output)
    else:
        console.write(report.render(result, format_name, verbose), output, exact=True)
    if output and result.exit_code == 1:
        # Otherwise a job would fail with an empty log.
        console.tell(f"idlint: {ReportView(result).tally}; the report is in {output}.")
    for item in () if result.schemas else result.skipped:
        console.tell(f"idlint: {item.location}: {item.reason}.")
    if result.strict and result.unchecked:
        console.tell(f"idlint: --strict, and {result.unchecked[0].location} was left unchecked.")
    sys.exit(result.exit_code)


@idlint.command(params=flags_of("migrate"))
@click.argument("path", required=False)
@click.option(
    "--proposal", multiple=True, metavar="ID", help="This proposal, and not the recommended ones. Repeatable."
)
@click.option("--write", is_flag=True, help="Add it to the migrations, or edit the schema file.")
def migrate(path: str | None, proposal: tuple[str, ...], write: bool, **flags: Any) -> None:
    """Print a rehearsed migration for the recommended advice.

    PATH is as for `idlint check`. It may be left out if the project has one schema.
    """
    from idlint.pipeline.migrate import run
    from idlint.report.migration import account

    options = make_options([path] if path else [], **flags)
    with console.progress_bar(logs=bool(options.server)) as progress:
        migration = run(options, proposal, write=write, progress=progress)
    console.write(migration.script, exact=True)
    for line in account(migration):
        console.tell(line)


@idlint.command(params=flags_of("compare"))
@click.argument("path", required=False)
@click.option("--table", metavar="NAME", help="The table to measure.")
@click.option("--strategy", multiple=True, metavar="NAME", help="Only this strategy. Repeatable.")
@click.option("--format", "format_name", default="text", metavar="NAME", help="text, json, markdown, html.")
@_OUTPUT
@click.option("--verbose", "-v", is_flag=True, help="Show each strategy's B-trees and DDL.")
def compare(
    path: str | None,
    table: str | None,
    strategy: tuple[str, ...],
    format_name: str,
    output: Path | None,
    verbose: bool,
    **flags: Any,
) -> None:
    """Measure one table under every key strategy.

    PATH is as for `idlint check`. With no path and no table, an example is measured.
    """
    from idlint.pipeline.compare import run
    from idlint.report import comparison

    report.require_format(format_name, comparison.FORMATS)
    options = make_options([path] if path else [], **flags)
    with console.progress_bar(logs=bool(options.server)) as progress:
        result = run(options, table, strategy, progress)
    shown = comparison.render(result, format_name, verbose=verbose, colour=console.wants_colour(output))
    console.write(shown, output, exact=format_name != "text")


@idlint.command(params=flags_of("init"))
@click.argument("paths", nargs=-1, metavar="[PATH]...")
def init(paths: tuple[str, ...], **flags: Any) -> None:
    """Write a first idlint.toml.

    It lists the schemas that were found, the keys that were inferred, and sizes to fill in.
    """
    from idlint.model.prose import plural
    from idlint.pipeline.init import run

    written = run(make_options(paths, **flags))
    found = f"{plural(written.tables, 'table')} in {plural(written.schemas, 'schema')}"
    console.tell(f"Wrote {written.path}, for {found}. Review it.")


@idlint.command()
@click.argument("rule", required=False)
def explain(rule: str | None) -> None:
    """Say what a rule finds, why it matters, and how to fix it. With no RULE, list them all."""
    from idlint.report import explanation

    colour = console.wants_colour()
    console.write(explanation.of_rule(rule, colour=colour) if rule else explanation.of_all(colour=colour))
