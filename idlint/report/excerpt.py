"""A line of the user's file with a caret under it, as a compiler shows it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from idlint.model.location import Location
from idlint.report.lines import WIDTH, Line, Span, paragraph
from idlint.report.visible import visible

_GUTTER = "blue"


def relative(path: str, root: Path, cwd: Path) -> str:
    """A path of the project as seen from the working directory, so that a terminal can open it."""
    if cwd != root and cwd.is_relative_to(root) and not path.startswith("<") and not Path(path).is_absolute():
        return Path(os.path.relpath(root / path, cwd)).as_posix()
    return path


def excerpt(
    location: Location, shown_as: str, label: str, style: str, paths: Sequence[str]
) -> Iterator[Line]:
    """`paths` are not to be wrapped if the label names them."""
    number = str(location.line)
    margin = " " * len(number)
    bar = Span(f"{margin} | ", _GUTTER)
    yield [Span(f"{margin}--> ", _GUTTER), Span(shown_as)]
    if not location.text:
        yield from paragraph([bar], label, style, whole=paths) if label else ()
        return
    before, marked, after = _window(location, WIDTH - len(bar.text))
    yield [bar]
    yield [Span(f"{number} | ", _GUTTER), Span(before + marked + after)]
    carets = " " * cell_len(before) + "^" * max(1, cell_len(marked))
    if len(bar.text) + len(carets) + 1 + cell_len(label) <= WIDTH:
        yield [bar, Span(f"{carets} {visible(label)}", style)]
    else:
        yield [bar, Span(carets, style)]
        first, *others = paragraph([bar], label, style, whole=paths)
        yield first
        yield from ([bar, Span(line[0].text.lstrip(), style)] for line in others)


def _window(location: Location, room: int) -> tuple[str, str, str]:
    """The text before, in and after the span, cut down to the room that there is."""
    start = location.column - 1
    pieces = (
        location.text[:start],
        location.text[start : start + location.length],
        location.text[start + location.length :],
    )
    before, marked, after = (visible(piece.replace("\t", "    ")) for piece in pieces)
    after = after.rstrip()
    if cell_len(before + marked + after) > room and len(marked) > room // 2 + 3:
        fits = max(room // 2, room - 3 - cell_len(before))
        marked, after = set_cell_size(marked, min(fits, cell_len(marked))).rstrip() + "...", ""
    if cell_len(before + marked + after) > room and cell_len(before + marked) > room - 20:
        before = "..." + before[-(room - 23 - len(marked)) :]
    if cell_len(before + marked + after) > room:
        after = after[: max(0, room - 3 - cell_len(before + marked))] + "..."
    return before, marked, after
