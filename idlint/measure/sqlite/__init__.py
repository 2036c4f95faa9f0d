"""The benchmark in native SQLite: fill fast, then probe at the real settings."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import gettempdir

from idlint.engine.process import Worker
from idlint.engine.sqlite import ENGINE
from idlint.errors import IdlintError
from idlint.measure.run import MeasuringEngine, Result, Run
from idlint.measure.sqlite.indexes import families
from idlint.measure.sqlite.run import measure_run
from idlint.measure.versions import disk_bytes

#: Seconds that a worker may spend on one statement.
PATIENCE = 60.0


class SqliteEngine(MeasuringEngine):
    name = ENGINE

    def measure(
        self, run: Run, worker: Worker, folder: Path, on_step: Callable[[float], None]
    ) -> list[Result | str]:
        sizes = [disk_bytes(version, run.profile) for version in run.versions]
        # Versions that share a fill have one more file between them.
        shared = sum(max(sizes[n] for n in family) for family in families(run.versions) if len(family) > 1)
        needed, free = sum(sizes) + sizes[0] * len(run.mixed) + shared, shutil.disk_usage(folder).free
        if needed > free:
            raise IdlintError(
                f"measuring {run.versions[0].table} at {run.versions[0].rows:,} rows needs about "
                f"{needed / 1e6:,.0f} MB, and {gettempdir()} has {free / 1e6:,.0f} MB free: "
                "set TMPDIR to a larger disk, or measure fewer rows."
            )
        return worker.call(measure_run, run, folder, patience=PATIENCE, on_event=on_step)
