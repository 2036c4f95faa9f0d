"""The terminal: reports go to stdout, progress and errors to stderr."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from idlint.errors import IdlintError
from idlint.report.visible import visible

if TYPE_CHECKING:
    from idlint.cli.display import Display
    from idlint.report.lines import Line

#: Seconds between two lines of progress, where there is no terminal for a bar.
_LOG_SECONDS = 10.0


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


class Status:
    """A progress bar under a few lines of text, on a terminal only. It appears when it is first used."""

    def __init__(self, stack: ExitStack, *, logs: bool = False) -> None:
        """With `logs`, a long run that has no terminal writes a line now and then."""
        self._logs, self._logged = logs, time.monotonic()
        self._stack, self._is_on = stack, _is_terminal(sys.stderr)
        self._lock = threading.Lock()
        self._display: Display | None = None

    def __call__(self, done: int, total: int, what: str) -> None:
        if self._is_on:
            self._started().advance(done, total, visible(what)[:50])
        elif self._logs and time.monotonic() - self._logged >= _LOG_SECONDS:
            self._logged = time.monotonic()
            tell(f"idlint: {done / total:.0%} measured ({what})")

    def has_screen(self, output: Path | None) -> bool:
        """Whether the screen is idlint's alone. A pager at the end of a pipe draws on it too."""
        return self._is_on and (output is not None or _is_terminal(sys.stdout))

    def show(self, lines: "Callable[[int, int], Sequence[Line]]") -> None:
        """`lines` is given the width and the height that there is room for."""
        self._started().show(lines)

    def _started(self) -> "Display":
        with self._lock:
            if self._display is None:
                from idlint.cli.display import Display

                self._display = self._stack.enter_context(Display())
            return self._display


@contextmanager
def progress_bar(*, logs: bool = False) -> Iterator[Status]:
    """It leaves no trace on the screen."""
    with ExitStack() as stack:
        yield Status(stack, logs=logs)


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
