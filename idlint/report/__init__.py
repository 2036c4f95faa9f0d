"""A renderer for each format. Those that people read add markup to one `view.ReportView` of the Report."""

from importlib import import_module

from idlint.errors import IdlintError, did_you_mean
from idlint.model.finding import Report

FORMATS = ("text", "concise", "json", "markdown", "html", "sarif", "github", "gitlab")


def require_format(name: str, known: tuple[str, ...] = FORMATS) -> None:
    if name not in known:
        raise IdlintError(f"unknown format '{name}'; {did_you_mean(name, known)}")


def render(report: Report, format: str = "text", verbose: bool = False) -> str:  # noqa: A002
    """The report as `idlint check --format` prints it."""
    require_format(format)
    rendered: str = import_module(f"idlint.report.{format}").render(report, verbose=verbose)
    return rendered
