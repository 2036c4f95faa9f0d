"""The benchmark in native SQLite: fill fast, then probe at the real settings."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import gettempdir

from idlint.engine.process import Worker
from idlint.engine.sqlite import ENGINE
from idlint.errors import IdlintError
from idlint.measure.job import Job, Result
from idlint.measure.specimens import disk_bytes
from idlint.measure.sqlite.session import run_job
from idlint.model.measurement import Method
from idlint.model.profile import Profile

#: Seconds that a worker may spend on one statement.
PATIENCE = 60.0


class SqliteEngine:
    name = ENGINE

    def method(self, profile: Profile) -> Method:
        return Method.FULL if profile.full else Method.QUICK

    def run(
        self, job: Job, worker: Worker, folder: Path, on_step: Callable[[float], None]
    ) -> list[Result | str]:
        sizes = [disk_bytes(specimen, job.profile) for specimen in job.specimens]
        needed, free = sum(sizes) + sizes[0] * len(job.mixed), shutil.disk_usage(folder).free
        if needed > free:
            raise IdlintError(
                f"measuring {job.specimens[0].table} at {job.specimens[0].rows:,} rows needs about "
                f"{needed / 1e6:,.0f} MB, and {gettempdir()} has {free / 1e6:,.0f} MB free: "
                "set TMPDIR to a larger disk, or measure fewer rows."
            )
        return worker.call(run_job, job, folder, patience=PATIENCE, on_event=on_step)
