"""The benchmark on a real server."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from idlint.engine.process import Worker
from idlint.engine.rows import UnfillableError
from idlint.engine.servers import RejectedError, Scratch
from idlint.measure.job import Job, Result
from idlint.measure.server.bench import Bench, build
from idlint.measure.server.innodb import InnodbMeter
from idlint.measure.server.limits import require_innodb, require_same_indexes
from idlint.measure.server.postgres import PostgresMeter
from idlint.model.engine import Dialect
from idlint.model.measurement import Method
from idlint.model.profile import Profile
from idlint.model.schema import Table

_METERS: dict[Dialect, type[InnodbMeter | PostgresMeter]] = {
    Dialect.MYSQL: InnodbMeter,
    Dialect.POSTGRES: PostgresMeter,
}


class ServerEngine:
    """A server has one cache, so specimens are measured one after another, each dropped before the next."""

    def __init__(self, db: Scratch) -> None:
        self.name = db.engine
        self.meter = _METERS[db.dialect](db)
        self._turn = threading.Lock()

    def method(self, profile: Profile) -> Method:
        return Method.FULL if profile.full else Method.QUICK

    def left_out(self, table: Table) -> Sequence[str]:
        """What this server's copy of the table lacks."""
        try:
            return build(self.meter.db, [table]).left_out
        except RejectedError:
            return ()
        finally:
            self.meter.db.drop(table.name)

    def run(
        self, job: Job, worker: Worker, folder: Path, on_step: Callable[[float], None]
    ) -> list[Result | str]:
        total = sum(each.plan.count(table.name) for each in job.specimens for table in each.plan.tables)
        done = 0

        def advance(rows: int) -> None:
            nonlocal done
            done += rows
            on_step(min(1.0, done / (1.1 * total)))

        results: list[Result | str] = []
        unbuilt: list[set[str]] = []
        # The first specimen's table can go on with only one other's rows.
        follower, mixed = min(job.mixed, default=None), None
        with self._turn:
            for position, specimen in enumerate(job.specimens):
                bench = Bench(specimen, job.profile, self.meter, worker, advance)
                try:
                    require_innodb(specimen)
                    unbuilt.append(bench.create())
                    require_same_indexes(unbuilt[0], unbuilt[-1], self.name)
                    result = bench.measure()
                    if position == 0 and follower is not None:
                        mixed = bench.go_on_with(job.specimens[follower].plan)
                    results.append(replace(result, mixed=mixed) if position == follower else result)
                except UnfillableError as error:
                    results.append(str(error))
                except RejectedError as error:
                    results.append(f"{self.name} refused the table or its generated rows: {error.reason}")
                bench.clear()
        return results
