"""A database file as rows of squares, with the pages that one commit wrote in colour."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from math import ceil

import htpy as h

from idlint.model.measurement import PageMap

_COLUMNS = 64
_MOST_SQUARES = _COLUMNS * 32
_SHADES = 4
_PATH = h.Element("path")


def pages_per_square(maps: Iterable[PageMap]) -> int:
    """One scale for all the maps, so that a larger file looks larger."""
    return max(1, ceil(max(found.pages for found in maps) / _MOST_SQUARES))


def draw(found: PageMap, scale: int) -> h.Element:
    """The more of a square's pages were written, the stronger its colour. A single one still shows."""
    written = Counter((page - 1) // scale for page in found.written)
    shades = [ceil(_SHADES * written[square] / scale) for square in range(ceil(found.pages / scale))]
    runs: dict[int, list[str]] = {}
    for shade, run in _runs(shades):
        runs.setdefault(shade, []).append(run)
    return h.svg(
        ".map",
        viewBox=f"0 0 {_COLUMNS} {ceil(len(shades) / _COLUMNS)}",
        role="img",
        aria_label=f"{len(found.written):,} of the file's {found.pages:,} pages were written",
    )[(_PATH(class_=f"shade-{shade}", d="".join(runs[shade])) for shade in sorted(runs))]


def _runs(shades: list[int]) -> Iterator[tuple[int, str]]:
    """Neighbours of one shade are one stroke, which the style sheet dashes into squares."""
    for (line, shade), run in groupby(range(len(shades)), key=lambda n: (n // _COLUMNS, shades[n])):
        first, *others = run
        yield shade, f"M{first % _COLUMNS} {line}.5h{len(others) + 1}"
