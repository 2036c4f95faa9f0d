"""Measuring MySQL and PostgreSQL tables: on a real server, or InnoDB's on a stand-in."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from idlint.engine.process import Worker, WorkerLostError
from idlint.engine.rows import UnfillableError
from idlint.engine.servers import LOCAL, RejectedError, Scratch, dialect_of, scratch
from idlint.engine.servers.database import LOCAL_CACHE_KIB
from idlint.errors import IdlintError
from idlint.measure.budget import Budget, without_server
from idlint.measure.cache import Cache
from idlint.measure.request import Request
from idlint.measure.run import Result, Run
from idlint.measure.schedule import measure_on
from idlint.measure.server.innodb import InnodbMeter
from idlint.measure.server.postgres import PostgresMeter
from idlint.measure.server.review import ServerLikeEngine, require_innodb, require_same_indexes
from idlint.measure.server.stand_in import StandIn
from idlint.measure.server.table import TableOnServer, build
from idlint.model.engine import Dialect
from idlint.model.measurement import Outcome, untried
from idlint.model.profile import Profile
from idlint.model.progress import Progress
from idlint.model.schema import Schema, Table

_METERS: dict[Dialect, type[InnodbMeter | PostgresMeter]] = {
    Dialect.MYSQL: InnodbMeter,
    Dialect.POSTGRES: PostgresMeter,
}
_STAND_INS = {Dialect.MYSQL: StandIn}
_NEEDS_POSTGRES = "PostgreSQL has no stand-in: measure it with --server local, or --server postgresql://..."
_NEEDS_INNODB = "only a real InnoDB can show {}: measure it with --server local, or --server URL"


def measure_all(
    requests: Sequence[Request], *, cache: bool, budget: Budget | None, server: str | None, progress: Progress
) -> list[Outcome]:
    """A URL serves one dialect, so a project's schemas in the other are measured with no server."""
    outcomes: dict[Request, Outcome] = {}
    groups: dict[tuple[Dialect, Profile], list[Request]] = defaultdict(list)
    for request in requests:
        dialect = request.schema.dialect
        has_server = _serves(server, dialect)
        if not has_server and dialect not in _STAND_INS:
            outcomes[request] = untried(_NEEDS_POSTGRES)
        elif not has_server and (request.criteria.queries or request.criteria.is_size_alone):
            what = "the cost of its queries" if request.criteria.queries else "its size"
            outcomes[request] = untried(_NEEDS_INNODB.format(what))
        else:
            groups[dialect, request.profile].append(request)
    for (dialect, profile), group in groups.items():
        used = server if _serves(server, dialect) else None
        with engine_for(group[0].schema, profile, used) as engine:
            store = Cache.open(enabled=cache and engine.is_private)
            settled = [replace(request, profile=engine.profile) for request in group]
            found = measure_on(settled, engine, store, budget if used else without_server(budget), progress)
            outcomes |= {r: engine.reviewed(outcome, r) for r, outcome in zip(group, found, strict=True)}
            store.prune()
    return [outcomes[request] for request in requests]


@contextmanager
def engine_for(schema: Schema, profile: Profile, server: str | None) -> Iterator[ServerLikeEngine]:
    """The engine on which this schema is measured. Nothing of it outlives the block."""
    # A server's default cache is shared by all its tables, and one table would take minutes to outgrow it.
    cache_kib = profile.cache_kib if profile.cache_declared else LOCAL_CACHE_KIB
    if server is not None:
        with scratch(server, schema.dialect, cache_kib) as db:
            yield ServerEngine(db, profile, is_private=server == LOCAL)
    elif stand_in := _STAND_INS.get(schema.dialect):
        yield stand_in(replace(profile, cache_kib=cache_kib))
    else:
        raise IdlintError(f"{_NEEDS_POSTGRES}.")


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
                except WorkerLostError:
                    # The next run may need the same names.
                    table.clear()
                    raise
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


def _serves(server: str | None, dialect: Dialect) -> bool:
    return server is not None and dialect_of(server) in (None, dialect)
