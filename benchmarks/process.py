"""Timing a whole command, as a user would run it."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

IDLINT = (sys.executable, "-m", "idlint")


class Run(NamedTuple):
    seconds: float
    #: The most that the command and its children held at once.
    megabytes: float


def watch(command: Sequence[str | Path], folder: Path, *, codes: Collection[int] = (0,)) -> Run:
    """Run it in `folder`, which also gets idlint's cache. Any other exit code than `codes` is an error."""
    # An installed package has its bytecode, and a checkout must be let to write it.
    environment = os.environ | {"IDLINT_CACHE_DIR": str(folder / ".cache"), "PYTHONDONTWRITEBYTECODE": ""}
    sizes, ended = [0], threading.Event()
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)

        def sample() -> None:
            while not ended.wait(0.05):
                with suppress(psutil.Error):
                    family = (process, *process.children(recursive=True))
                    sizes.append(sum(member.memory_info().rss for member in family))

        sampler = threading.Thread(target=sample, daemon=True)
        sampler.start()
        code = process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        sampler.join()
        if code not in codes:
            output.seek(0)
            raise subprocess.SubprocessError(f"{command} exited with {code}: {output.read()[-500:]!r}")
    return Run(seconds, max(sizes) / 1e6)


def typical(runs: Sequence[Run]) -> Run:
    """The median time, and the greatest memory."""
    return Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))
