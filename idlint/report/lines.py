"""Styled lines for a terminal of 80 columns."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from idlint.model.finding import Severity
from idlint.report.figures import Row, Tone
from idlint.report.visible import visible

WIDTH = 80

SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
TONE_STYLES = {Tone.GAIN: "green", Tone.LOSS: "red", Tone.PLAIN: ""}


class Span(NamedTuple):
    text: str
    #: In rich's words, e.g. "bold red".
    style: str = ""


Line = list[Span]


def width(text: str) -> int:
    """The terminal cells that the text takes."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def paragraph(lead: Line, text: str, style: str = "", indent: int | None = None) -> list[Line]:
    """Wrapped text after a lead. A path or a name is never broken, so that it can be copied."""
    taken = sum(width(span.text) for span in lead)
    margin = " " * (taken if indent is None else indent)
    text = visible(text)
    first, *others = textwrap.wrap(
        text,
        max(WIDTH // 2, WIDTH - (width(text) - len(text))),
        initial_indent=" " * taken,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    ) or [""]
    return [[*lead, Span(first[taken:], style)], *([Span(line, style)] for line in others)]


def grid(cells: Sequence[Sequence[Span]], indent: int = 2) -> list[Line]:
    """Rows of cells, in columns as wide as their contents."""
    widths = [max(width(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    gap = 3 if indent + sum(widths) + 3 * (len(widths) - 1) <= WIDTH else 2
    return [
        [
            Span(" " * indent),
            *(
                Span(c.text + " " * (w - width(c.text) + gap), c.style)
                for c, w in zip(row, widths, strict=True)
            ),
        ]
        for row in cells
    ]


def figure_cells(rows: Iterable[Row]) -> list[list[Span]]:
    return [
        [Span(f"  {row.label}" if row.is_detail else row.label), Span(row.now)]
        + [Span(cell.text, TONE_STYLES[cell.tone]) for cell in row.cells]
        for row in rows
    ]


def to_text(lines: Iterable[Line], *, colour: bool) -> str:
    if not colour:
        return "".join("".join(span.text for span in line).rstrip() + "\n" for line in lines)
    from rich.color import ColorSystem
    from rich.style import Style

    def painted(span: Span) -> str:
        words = span.text.rstrip()
        return (
            Style.parse(span.style or "none").render(words, color_system=ColorSystem.STANDARD)
            + span.text[len(words) :]
        )

    return "".join("".join(map(painted, line)).rstrip() + "\n" for line in lines)
