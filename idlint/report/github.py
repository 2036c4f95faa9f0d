"""Annotations, as GitHub's workflow commands."""

from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO

import github_action_utils as actions

from idlint.model.finding import Report, Severity
from idlint.model.location import Location
from idlint.read.project import STDIN
from idlint.report import patch
from idlint.report.advice import FindingAdvice
from idlint.report.view import ReportView
from idlint.report.visible import visible

#: The runner cuts a message at 4,096 characters.
_LONGEST_MESSAGE = 4000

_COMMANDS = {Severity.ERROR: actions.error, Severity.WARNING: actions.warning, Severity.NOTE: actions.notice}


def render(report: Report, *, verbose: bool = False) -> str:
    view = ReportView(report, verbose=verbose)
    with redirect_stdout(StringIO()) as output:
        for advice in view.findings:
            finding = advice.finding
            _annotate(_COMMANDS[finding.severity], finding.location, finding.rule, _with_repair(advice))
        for item in report.unchecked:
            _annotate(actions.warning, item.location, "not checked", [visible(item.reason)])
        # When only code changed, the schema's line is not in the diff, and this one is.
        for advice in view.findings:
            for place, lines in advice.code_messages():
                _annotate(actions.notice, place, advice.finding.rule, lines)
        for item in report.skipped:
            _annotate(actions.notice, item.location, "skipped", [visible(item.reason)])
        actions.echo(view.tally)
    return output.getvalue()


def _with_repair(advice: FindingAdvice) -> list[str]:
    """A diff that does not fit is left out, since a part of one would do harm."""
    repair = advice.finding.repair
    whole = [*advice.message, *(patch.listing(repair).lines if repair else ())]
    return whole if len(inert("\n".join(whole))) <= _LONGEST_MESSAGE else advice.message


def inert(text: str) -> str:
    """Text for a job's log. The runner's older syntax, `##[command]`, works anywhere in a line."""
    return text.replace("##[", "## [")


def _annotate(command: Callable[..., None], place: Location, title: str, lines: list[str]) -> None:
    message, title = inert("\n".join(lines))[:_LONGEST_MESSAGE], f"idlint: {title}"
    # A path with a control character in it cannot be printed as it is, and no other spelling finds the file.
    if place.path == STDIN or visible(place.path) != place.path:
        command(message, title=title)
    elif place.end_line > place.line:
        # GitHub takes columns only for a span of one line.
        command(message, title=title, file=place.path, line=place.line, end_line=place.end_line)
    elif place.length:
        last = place.column + place.length - 1
        command(message, title=title, file=place.path, line=place.line, col=place.column, end_column=last)
    else:
        command(message, title=title, file=place.path, line=place.line)
