"""Worker processes, a scratch folder and a deadline, shared by the threads that measure."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from idlint.engine.process import Worker, WorkerLostError
from idlint.engine.temporary import temporary_folder
from idlint.errors import IdlintError
from idlint.measure.run import MeasuringEngine, Result, Run

#: Each worker may hold a large page cache, so a big machine's cores are not all taken.
MOST_WORKERS = 8


class OutOfTimeError(Exception):
    """The budget ran out, or the run was stopped."""


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MOST_WORKERS)


class WorkerPool:
    """Nothing is started until a run needs it, and nothing outlives the `with`."""

    def __init__(self, engine: MeasuringEngine, budget: float | None = None) -> None:
        self.engine = engine
        self._deadline = None if budget is None else time.monotonic() + budget
        self._lock = threading.Lock()
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._stopped = False
        self._timer = threading.Timer(min(budget or 0.0, threading.TIMEOUT_MAX), self.stop)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        if self._deadline is not None:
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self.stop()

    def measure(self, run: Run, on_step: Callable[[float], None]) -> list[Result | str]:
        """Raises WorkerLostError when the table's own SQL hangs or kills the worker."""
        worker = self._idle_worker()
        with ExitStack() as stack:
            stack.callback(self._idle.append, worker)
            try:
                folder = stack.enter_context(temporary_folder())
            except OSError as error:
                remedy = "set TMPDIR, or use --no-bench"
                raise IdlintError(
                    f"cannot make a folder for the benchmark ({error.strerror}): {remedy}."
                ) from None
            try:
                return self.engine.measure(run, worker, folder, on_step)
            except WorkerLostError:
                if self._stopped:
                    raise OutOfTimeError from None
                raise

    def stop(self) -> None:
        """End every run now. Safe from any thread."""
        with self._lock:
            self._stopped = True
            for worker in self._workers:
                worker.close()

    def _idle_worker(self) -> Worker:
        with self._lock:
            if self._stopped or (self._deadline is not None and time.monotonic() >= self._deadline):
                raise OutOfTimeError
            if self._idle:
                return self._idle.pop()
            self._workers.append(Worker(keeps_heap=True))
            return self._workers[-1]
