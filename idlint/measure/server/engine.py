"""The benchmark on a real server."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from idlint.engine.process import Worker
from idlint.engine.rows import UnfillableError
from idlint.engine.servers import RejectedError, Scratch
from idlint.measure.run import Result, Run
from idlint.measure.server.innodb import InnodbMeter
from idlint.measure.server.postgres import PostgresMeter
from idlint.measure.server.review import ServerLikeEngine, require_innodb, require_same_indexes
from idlint.measure.server.table import TableOnServer, build
from idlint.model.engine import Dialect
from idlint.model.profile import Profile
from idlint.model.schema import Table

_METERS: dict[Dialect, type[InnodbMeter | PostgresMeter]] = {
    Dialect.MYSQL: InnodbMeter,
    Dialect.POSTGRES: PostgresMeter,
}


class ServerEngine(ServerLikeEngine):
    """A server has one cache, so versions are measured one after another, each dropped before the next."""

    def __init__(self, db: Scratch, profile: Profile, *, is_private: bool) -> None:
        self.name, self.is_private = db.engine, is_private
        self.meter = _METERS[db.dialect](db)
        self.profile = replace(profile, cache_kib=self.meter.cache_kib, page_size=self.meter.page_size)
        self._turn = threading.Lock()

    def measure(
        self, run: Run, worker: Worker, folder: Path, on_step: Callable[[float], None]
    ) -> list[Result | str]:
        total = sum(each.plan.count(table.name) for each in run.versions for table in each.plan.tables)
        done = 0

        def advance(rows: int) -> None:
            nonlocal done
            done += rows
            on_step(min(1.0, done / (1.1 * total)))

        results: list[Result | str] = []
        unbuilt: list[set[str]] = []
        # There is one copy of the first version, so only one other's rows can be inserted into it.
        follower, mixed = min(run.mixed, default=None), None
        with self._turn:
            for position, version in enumerate(run.versions):
                table = TableOnServer(version, run.profile, self.meter, worker, advance)
                try:
                    require_innodb(version)
                    unbuilt.append(table.create())
                    require_same_indexes(unbuilt[0], unbuilt[-1], self.name)
                    result = table.measure()
                    if position == 0 and follower is not None:
                        mixed = table.insert_rows_of(run.versions[follower].plan)
                    results.append(replace(result, mixed=mixed) if position == follower else result)
                except UnfillableError as error:
                    results.append(str(error))
                except RejectedError as error:
                    results.append(f"{self.name} refused the table or its generated rows: {error.reason}")
                table.clear()
        return results

    def _caveats(self, table: Table) -> list[str]:
        try:
            left_out = [f"{phrase} left out" for phrase in build(self.meter.db, [table]).left_out]
        except RejectedError:
            left_out = []
        self.meter.db.drop(table.name)
        timed = "by the wall clock" if self.meter.clock.spin else "in the server's processor time"
        return [*left_out, *self.meter.caveats, f"the tables timed one after the other, {timed}"]

    def _why_a_gain_may_hide(self, rows: int, *, cached: bool) -> str | None:
        remedy = "measure more rows, with --rows and --full" if self.is_private else "use --server local"
        return f"the server has {self._too_large(rows)}: {remedy}" if cached else None
