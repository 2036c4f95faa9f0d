"""The flags that Options declares, as click takes them."""

from collections.abc import Sequence
from pathlib import Path

import click

from idlint.config.connections import is_connection, refuse_connection
from idlint.config.fields import Flag, Parsed, marked
from idlint.pipeline.options import Options


def flags_of(command: str) -> list[click.Parameter]:
    repeatable = {name for name, parsed in marked(Options, Parsed) if parsed.written is list}
    flags: list[click.Parameter] = []
    for name, flag in ((name, flag) for name, flag in marked(Options, Flag) if command in flag.commands):
        is_on = getattr(Options, name, None) is True
        names = [f"--{'no-' * is_on}{name.replace('_', '-')}", name]
        flags.append(
            click.Option(names, metavar=flag.metavar, multiple=name in repeatable, help=flag.help)
            if flag.metavar
            else click.Option(names, is_flag=True, default=is_on, flag_value=not is_on, help=flag.help)
        )
    return flags


def spread(command: click.Command, arguments: Sequence[str]) -> list[str]:
    """`--flag a b` as `--flag a --flag b`, for a flag that takes a list. click has no such flags."""
    several = {name for name, flag in marked(Options, Flag) if flag.takes_several}
    takes_a_list = {name for option in command.params if option.name in several for name in option.opts}
    spelt: list[str] = []
    flag = ""
    for place, argument in enumerate(arguments):
        if argument == "--":
            return [*spelt, *arguments[place:]]
        if argument.startswith("-"):
            flag = argument if argument in takes_a_list else ""
        elif flag and spelt[-1] != flag:
            spelt.append(flag)
        spelt.append(argument)
    return spelt


def screen(group: click.Group, arguments: Sequence[str]) -> None:
    """Refuse a URL anywhere but as the value of --server, since click's errors quote what they reject."""
    if not any(map(is_connection, arguments)):
        return
    command = group.commands.get(arguments[0])
    options = [p for p in (command.params if command else ()) if not getattr(p, "is_flag", True)]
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
