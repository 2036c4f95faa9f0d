"""A child process for running strangers' SQL.

SQLite's progress handler cannot stop one slow function call or a view that explodes while it is compiled.
Only a process that can be killed does. `multiprocessing` is no use here: without fork it imports the
caller's main module again, which breaks scripts that use the Python API.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, Self, TypeVar, cast

from idlint.errors import IdlintError

_T = TypeVar("_T")

# Isolated, and given our own import path: no module in the checked project can shadow one of ours.
_BOOT = "import sys; sys.path[:] = sys.argv[2:]; from idlint.engine.worker import serve; serve(sys.argv[1])"

# glibc would hand each page cache back to the kernel, and fault the next one in again, 4 KiB at a time.
_KEPT_HEAP = {
    "arena_max": 1,
    "hugetlb": 1,
    "top_pad": 2**22,
    "mmap_threshold": 2**25,
    "trim_threshold": 2**28,
}

_standing_by: list["subprocess.Popen[bytes]"] = []


class WorkerLostError(IdlintError):
    """The child ran out of time or memory. The Worker can be used again."""


class Worker:
    """Calls module-level functions in a child process, one at a time. Use it in a `with`."""

    def __init__(self, *, keeps_heap: bool = False) -> None:
        """`keeps_heap` suits one that opens many large databases in turn."""
        self._start = partial(_start, keeps_heap=keeps_heap)
        is_ready = _standing_by and not keeps_heap
        self._process: subprocess.Popen[bytes] | None = _standing_by.pop() if is_ready else self._start()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(
        self,
        function: Callable[..., _T],
        *arguments: object,
        patience: float,
        on_event: Callable[[Any], None] | None = None,
    ) -> _T:
        """Return `function(*arguments)`, or raise what it raised.

        The child is killed when it stays silent for `patience` seconds. Each `worker.emit(event)` in it
        reaches `on_event`, and restarts that clock.
        """
        if self._closed:
            raise WorkerLostError("the run was stopped")
        process = self._process = self._process or self._start()
        finished, timed_out = threading.Event(), threading.Event()
        requests, replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        deadline = time.monotonic() + patience

        def watch() -> None:
            while not finished.wait(max(0.0, deadline - time.monotonic())):
                if time.monotonic() >= deadline:
                    timed_out.set()
                    process.kill()
                    return

        threading.Thread(target=watch, daemon=True).start()
        try:
            requests.write(pickle.dumps((function, arguments)))
            requests.flush()
            while (reply := pickle.load(replies))[0] == "event":
                deadline = time.monotonic() + patience
                if on_event:
                    on_event(reply[1])
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._stop()
            cause = f"it ran for more than {patience:g} s" if timed_out.is_set() else "it crashed the sandbox"
            raise WorkerLostError(cause) from None
        except BaseException:
            self._stop()
            raise
        finally:
            finished.set()
        tag, value = reply
        if tag == "raised":
            raise value
        return cast(_T, value)

    def close(self) -> None:
        """Kill the child for good. Safe from another thread, whose `call` then fails."""
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            _kill(process)


@contextmanager
def head_start(*modules: str) -> Iterator[None]:
    """Start the next Worker's process now. It imports these modules while the caller imports its own."""
    _standing_by.append(_start(modules))
    try:
        yield
    finally:
        while _standing_by:
            _kill(_standing_by.pop())


def release_memory() -> None:
    """Hand back what this process no longer uses, before its workers take theirs. Only glibc needs asking."""
    import ctypes

    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _start(modules: Sequence[str] = (), *, keeps_heap: bool = False) -> "subprocess.Popen[bytes]":
    paths = [path for path in sys.path if os.path.isabs(path)]  # noqa: PTH117
    python = [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}"]
    command = [*python, "-c", _BOOT, " ".join(modules), *paths]
    tunables = ":".join(f"glibc.malloc.{name}={value}" for name, value in _KEPT_HEAP.items())
    environment = {"GLIBC_TUNABLES": tunables, **os.environ} if keeps_heap else None
    # Its own session keeps Ctrl-C from it: the parent decides when it ends.
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, env=environment
    )


def _kill(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            cast(IO[bytes], pipe).close()
