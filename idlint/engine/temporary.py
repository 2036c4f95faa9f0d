"""Temporary folders that go however a run ends.

A run removes its own, also after a signal. One that is killed outright cannot, so it holds a lock in each
folder, which the system releases when the process dies. A later run removes the folders whose lock is free.
"""

import os
import shutil
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

PREFIX = "idlint-"

_LOCK = "idlint.lock"
#: Short, because the path of a server's socket is limited.
_CONTENTS = "t"
_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]


@contextmanager
def temporary_folder(
    parent: Path | None = None, *, hidden: bool = False, owner: tuple[int, int] | None = None
) -> Iterator[Path]:
    """An empty folder that only this user can enter, or only `owner`, a user and a group. Raises OSError."""
    clear_abandoned(parent)
    with unwinding_on_signals():
        outer = Path(tempfile.mkdtemp(prefix="." * hidden + PREFIX, dir=parent)).absolute()
        try:
            with (outer / _LOCK).open("xb", buffering=0) as lock:
                # Only a signed folder is ever cleared, so it is signed once it is locked, or not at all.
                if _lock(lock.fileno(), wait=True):
                    lock.write(os.fsencode(outer.name))
                (outer / _CONTENTS).mkdir(0o700)
                if owner:
                    shutil.chown(outer / _CONTENTS, *owner)
                    outer.chmod(0o711)
                yield outer / _CONTENTS
        finally:
            _remove(outer)


def clear_abandoned(parent: Path | None = None) -> None:
    """Remove what this user's killed runs left in a folder, by default the system's temporary one."""
    with suppress(OSError):
        parent = parent or Path(tempfile.gettempdir())
        for name in os.listdir(parent):  # noqa: PTH208
            with suppress(OSError):
                if name.removeprefix(".").startswith(PREFIX) and _is_abandoned(parent / name):
                    _remove(parent / name)


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Make a cancelled job or a closed terminal raise SystemExit. By default they skip every `finally`.

    A signal that the program handles itself, or ignores as under `nohup`, is left alone.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    heard: list[int] = []

    def unwind(number: int, _frame: FrameType | None) -> None:
        # The terminal and the shell each send a hang-up, and the second must not cut the clean-up short.
        if not heard:
            heard.append(number)
            sys.exit(128 + number)

    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            if signal.getsignal(number) is unwind:
                signal.signal(number, signal.SIG_DFL)


def _is_abandoned(outer: Path) -> bool:
    found = outer.lstat()
    is_own = sys.platform == "win32" or found.st_uid == os.geteuid()
    if not (is_own and stat.S_ISDIR(found.st_mode) and stat.S_ISREG((outer / _LOCK).lstat().st_mode)):
        return False
    with (outer / _LOCK).open("r+b", buffering=0) as lock:
        return _lock(lock.fileno(), wait=False) and lock.read(256) == os.fsencode(outer.name)


def _lock(descriptor: int, *, wait: bool) -> bool:
    """False if another holds the lock, or the file system has no locks."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except OSError:
        return False
    return True


def _remove(outer: Path) -> None:
    """The lock goes last, so that a later run can finish a removal that failed or was cut short."""
    shutil.rmtree(outer / _CONTENTS, ignore_errors=True)
    if not (outer / _CONTENTS).exists():
        shutil.rmtree(outer, ignore_errors=True)
