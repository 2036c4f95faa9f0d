"""A report as one file that needs no network and runs no script."""

from idlint.report.html.check import render
from idlint.report.html.comparison import render_comparison

__all__ = ["render", "render_comparison"]
