"""A look at the arguments before typer parses them, since its usage errors quote what they reject."""

from collections.abc import Sequence
from pathlib import Path

import typer

from idlint.config.connections import is_connection, refuse_connection


def screen(app: typer.Typer, arguments: Sequence[str]) -> None:
    """Refuse a URL or a connection string anywhere but as the value of --server."""
    if not any(map(is_connection, arguments)):
        return
    command = getattr(typer.main.get_command(app), "commands", {}).get(arguments[0])
    options = [
        option for option in (command.params if command else ()) if not getattr(option, "is_flag", True)
    ]
    with_value = {name for option in options for name in option.opts}
    rest = iter(arguments)
    for argument in rest:
        name, is_joined, value = argument.partition("=")
        if argument == "--":
            with_value.clear()
        if name not in with_value:
            refuse_connection(argument, "an argument", Path())
            continue
        value = value if is_joined else next(rest, "")
        if name != "--server":
            refuse_connection(value, f"the value of {name}", Path())
