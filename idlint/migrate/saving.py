"""Changing several of the project's files: all of them or none, and one run at a time."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from idlint.engine.temporary import temporary_folder
from idlint.errors import IdlintError
from idlint.read.project import Project

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]


@contextmanager
def locked(folders: Iterable[Path]) -> Iterator[None]:
    """Wait until no other run holds these folders. The lock is on the folder itself, and leaves no file."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            for folder in sorted({folder.resolve() for folder in folders}):
                with suppress(OSError):
                    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                    stack.callback(os.close, descriptor)
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def save(project: Project, files: Mapping[Path, bytes], *, replacing: bool) -> None:
    """Replace these files, or create them. Each is written in full elsewhere before any takes its place."""
    for path in files:
        if project.leads_out(path):
            raise IdlintError(
                f"{project.name(path if replacing else path.parent)} is a link out of the project."
            )
        if replacing and not os.access(path, os.W_OK):
            raise IdlintError(f"{project.name(path)} is read-only.")
    with ExitStack() as stack:
        drafts: dict[Path, Path] = {}
        for path, content in files.items():
            with _explained(project, path):
                beside = next(folder for folder in path.resolve().parents if folder.exists())
                drafts[path] = stack.enter_context(temporary_folder(beside, hidden=True)) / "new"
                _draft(drafts[path], content, path if replacing else None)
        with _signals_held(_SIGNALS), ExitStack() as undo:
            # The first file is the one that a runner looks for, so it comes last.
            for path, draft in reversed(drafts.items()):
                with _explained(project, path):
                    _install(draft, path.resolve(), undo.callback, replacing=replacing)
            undo.pop_all()


def _draft(draft: Path, content: bytes, original: Path | None) -> None:
    with draft.open("xb") as file:
        file.write(content)
        file.flush()
        # Some file systems report a full disk only now.
        os.fsync(file.fileno())
    if original:
        shutil.copymode(original, draft)
        shutil.copy2(original, draft.with_name("old"))


def _install(
    draft: Path, path: Path, on_failure: Callable[[Callable[[], object]], object], *, replacing: bool
) -> None:
    if replacing:
        draft.replace(path)
        on_failure(partial(draft.with_name("old").replace, path))
        return
    if not path.parent.exists():
        path.parent.mkdir()
        on_failure(path.parent.rmdir)
    # A rename alone would replace a file that has appeared since.
    path.touch(exist_ok=False)
    on_failure(path.unlink)
    draft.replace(path)


@contextmanager
def _explained(project: Project, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise IdlintError(f"{project.name(path)} cannot be written: {cause}. No file was changed.") from None


@contextmanager
def _signals_held(numbers: Collection[signal.Signals]) -> Iterator[None]:
    """A signal takes effect only afterwards. Only the main thread can arrange that."""
    heard: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    held = [number for number in numbers if is_main and signal.getsignal(number) is not None]
    handlers = {number: signal.signal(number, lambda caught, _: heard.append(caught)) for number in held}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if heard:
            signal.raise_signal(heard[0])
