"""A report as one file that needs no network and runs no script."""

from idlint.report.html.check import render as render
