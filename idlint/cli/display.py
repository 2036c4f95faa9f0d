"""The lines that a terminal shows while idlint works, and that are erased when it is done."""

from collections.abc import Callable, Sequence
from typing import Self

from rich import progress
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from idlint.report.lines import Line

#: The bar, a gap above it and the cursor's line. What has scrolled off the screen cannot be erased.
_RESERVED_LINES = 3


class Display:
    def __init__(self) -> None:
        console = Console(stderr=True)
        self._bar = progress.Progress(
            progress.BarColumn(24),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=console,
        )
        self._task = self._bar.add_task("", visible=False)
        self._live = Live(self._bar, console=console, transient=True)

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def advance(self, done: int, total: int, what: str) -> None:
        self._bar.update(self._task, completed=done, total=total, description=what, visible=True)

    def show(self, lines: Callable[[int, int], Sequence[Line]]) -> None:
        width, height = self._live.console.size
        if shown := lines(width, height - _RESERVED_LINES):
            texts = (Text.assemble(*line, no_wrap=True, overflow="ellipsis") for line in (*shown, []))
            self._live.update(Group(*texts, self._bar), refresh=True)
