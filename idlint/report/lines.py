"""Styled lines for a terminal of 80 columns."""

import re
import textwrap
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from idlint.report.visible import visible

WIDTH = 80
_WORD = re.compile("[^ ]+")


class Span(NamedTuple):
    text: str
    #: In rich's words, e.g. "bold red".
    style: str = ""


Line = list[Span]


def paragraph(
    lead: Line, text: str, style: str = "", indent: int | None = None, whole: Iterable[str] = ()
) -> list[Line]:
    """Wrapped text after a lead. No word is broken, nor any phrase in `whole`, so that it can be copied."""
    taken, text = sum(cell_len(span.text) for span in lead), visible(text)
    # rich's wrapping needs a Console and breaks long words, and textwrap counts characters. So textwrap
    # is given a placeholder for each word, which is as long as the word is wide.
    phrases = sorted((phrase for phrase in map(visible, whole) if phrase in text), key=len, reverse=True)
    unbroken = re.compile(f"(?:{'|'.join([*map(re.escape, phrases), '[^ ]'])})+")
    shape = unbroken.sub(lambda word: "x" * max(1, cell_len(word[0])), text)
    margins = " " * taken, " " * (taken if indent is None else indent)
    lines = textwrap.TextWrapper(WIDTH, *margins, break_long_words=False).wrap(shape)
    words = unbroken.finditer(text)
    first, *others = [_WORD.sub(lambda _: next(words)[0], line) for line in lines] or [""]
    return [[*lead, Span(first[taken:], style)], *([Span(line, style)] for line in others)]


def grid(cells: Sequence[Sequence[Span]], right: Container[int] = ()) -> list[Line]:
    """An indented table. The columns whose numbers are in `right` are aligned to the right."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    widths = [max(cell_len(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    gap = 3 if sum(widths) + 3 * (len(widths) - 1) <= WIDTH - 2 else 2
    columns = (Column(justify="right" if n in right else "left", overflow="fold") for n in range(len(widths)))
    table = Table.grid(*columns, padding=(0, gap))
    for row in cells:
        table.add_row(*(Text(visible(cell.text), cell.style) for cell in row))
    console = Console(width=WIDTH - 2, height=len(cells), legacy_windows=False)
    lines = console.render_lines(table, pad=False)
    return [[Span("  "), *(Span(part.text, str(part.style or "")) for part in line)] for line in lines]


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
