"""`idlint explain`."""

from typing import Annotated

from typer import Argument

from idlint.cli import console


def explain(
    rule: Annotated[str | None, Argument(metavar="[RULE]", help="With none, list them all.")] = None,
) -> None:
    """Say what a rule finds, why it matters, and how to fix it."""
    from idlint.report import explanation

    colour = console.wants_colour()
    console.write(explanation.of_rule(rule, colour=colour) if rule else explanation.of_all(colour=colour))
