"""Measuring MySQL and PostgreSQL tables: on a real server, or InnoDB's on a stand-in."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from idlint.engine.servers import LOCAL, LOCAL_CACHE_KIB, dialect_of, scratch
from idlint.errors import IdlintError
from idlint.measure.cache import Cache
from idlint.measure.request import Request
from idlint.measure.schedule import measure_on
from idlint.measure.server.engine import ServerEngine
from idlint.measure.server.review import ServerLikeEngine
from idlint.measure.server.stand_in import StandIn
from idlint.model.engine import Dialect
from idlint.model.measurement import Outcome, untried
from idlint.model.profile import Profile
from idlint.model.progress import Progress
from idlint.model.schema import Schema

_STAND_INS = {Dialect.MYSQL: StandIn}
_NEEDS_POSTGRES = "PostgreSQL has no stand-in: measure it with --server local, or --server postgresql://..."
_NEEDS_INNODB = "only a real InnoDB can show {}: measure it with --server local, or --server URL"


def measure_all(
    requests: Sequence[Request], *, cache: bool, budget: float | None, server: str | None, progress: Progress
) -> list[Outcome]:
    """A URL serves one dialect, so a project's schemas in the other are measured with no server."""
    started = time.monotonic()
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
        with engine_for(group[0].schema, profile, server if _serves(server, dialect) else None) as engine:
            store = Cache.open(enabled=cache and engine.is_private)
            left = None if budget is None else max(0.0, budget - (time.monotonic() - started))
            settled = [replace(request, profile=engine.profile) for request in group]
            found = measure_on(settled, engine, store, left, progress)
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


def _serves(server: str | None, dialect: Dialect) -> bool:
    return server is not None and dialect_of(server) in (None, dialect)
