"""The commands, put together."""

from typing import Annotated

import typer

from idlint import __version__
from idlint.cli.check import check
from idlint.cli.compare import compare
from idlint.cli.console import write
from idlint.cli.explain import explain
from idlint.cli.init import init
from idlint.cli.migrate import migrate

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _print_version(wanted: bool) -> None:
    if wanted:
        write(f"idlint {__version__}\n")
        raise typer.Exit


@app.callback()
def _idlint(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find costly or unsafe keys in a schema, measure the fix, and write its migration."""


for command in (check, migrate, compare, init, explain):
    app.command()(command)
