"""The terminal: reports go to stdout, progress and errors to stderr."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from idlint.errors import IdlintError
from idlint.model.progress import Progress, no_progress
from idlint.report.visible import visible


def wants_colour(output: Path | None = None) -> bool:
    if output or os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or _is_terminal(sys.stdout)


def write(text: str, output: Path | None = None, *, exact: bool = False) -> None:
    """A report. One that a program will read is `exact`: UTF-8, whatever the terminal can show."""
    if output is None:
        _put(sys.stdout, text, "utf-8" if exact else None)
        return
    try:
        output.write_bytes(text.encode(errors="backslashreplace"))
    except OSError as error:
        raise IdlintError(f"cannot write {output}: {error.strerror}.") from None


def tell(message: str) -> None:
    """Some lines for the user, beside the report."""
    _put(sys.stderr, "".join(f"{visible(line)}\n" for line in message.split("\n")), None)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears with the first step, on a terminal only, and leaves no trace."""
    if not _is_terminal(sys.stderr):
        yield no_progress
        return
    with ExitStack() as stack:
        bars: list[Progress] = []

        def advance(done: int, total: int, what: str) -> None:
            if not bars:
                bars.append(stack.enter_context(_rich_bar()))
            bars[0](done, total, what)

        yield advance


@contextmanager
def _rich_bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda done, total, what: bar.update(
            task, completed=done, total=total, description=visible(what)[:40]
        )


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def _put(stream: TextIO | None, text: str, encoding: str | None) -> None:
    if stream is None:
        return
    try:
        stream.flush()
        stream.buffer.write(text.encode(encoding or stream.encoding or "utf-8", "backslashreplace"))
        stream.flush()
    except OSError as error:
        # Python flushes again when it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader that has seen enough, like `head`, changes nothing about the result.
        if not isinstance(error, BrokenPipeError) and stream is sys.stdout:
            raise IdlintError(f"cannot write the report: {error.strerror}.") from None
