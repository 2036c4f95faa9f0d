"""The report as GitHub's Markdown: the pull request comment and the job summary."""

from idlint.model.finding import Report
from idlint.report.markdown.page import Page


def render(report: Report, *, verbose: bool = False) -> str:
    return Page(report, verbose=verbose).whole()
