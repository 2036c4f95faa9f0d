"""Measuring MySQL and PostgreSQL tables: on a real server, or InnoDB's on a stand-in."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from idlint.engine.servers import LOCAL, LOCAL_CACHE_KIB, dialect_of, scratch
from idlint.errors import IdlintError
from idlint.measure import verdict
from idlint.measure.cache import Cache
from idlint.measure.campaign import conduct
from idlint.measure.request import Request
from idlint.measure.server.engine import ServerEngine
from idlint.measure.server.stand_in import StandIn
from idlint.measure.server.venue import NO_SIZE, Venue
from idlint.model.engine import Dialect
from idlint.model.measurement import Outcome, untried
from idlint.model.profile import Profile
from idlint.model.progress import Progress
from idlint.model.schema import Schema

_STAND_INS = {Dialect.MYSQL: StandIn}
_NEEDS_POSTGRES = "PostgreSQL has no stand-in: measure it with --server local, or --server postgresql://..."


def measure_all(
    requests: Sequence[Request], *, cache: bool, budget: float | None, server: str | None, progress: Progress
) -> list[Outcome]:
    """A URL serves one dialect. A project's schemas in the other are treated as if there were no server."""
    started = time.monotonic()
    outcomes: dict[Request, Outcome] = {}
    groups: dict[tuple[Dialect, Profile], list[Request]] = defaultdict(list)
    for request in requests:
        dialect = request.schema.dialect
        if _serves(server, dialect):
            groups[dialect, request.profile].append(request)
        elif dialect not in _STAND_INS:
            outcomes[request] = untried(_NEEDS_POSTGRES)
        elif verdict.criteria(request.edits) == (verdict.SIZE,):
            outcomes[request] = NO_SIZE
        else:
            groups[dialect, request.profile].append(request)
    for (dialect, profile), group in groups.items():
        with engine_for(group[0].schema, profile, server if _serves(server, dialect) else None) as venue:
            store = Cache.open(enabled=cache and venue.is_private)
            left = None if budget is None else max(0.0, budget - (time.monotonic() - started))
            settled = [replace(request, profile=venue.profile) for request in group]
            found = conduct(settled, venue.engine, store, left, progress)
            outcomes |= {r: venue.reviewed(outcome, r) for r, outcome in zip(group, found, strict=True)}
            store.prune()
    return [outcomes[request] for request in requests]


@contextmanager
def engine_for(schema: Schema, profile: Profile, server: str | None) -> Iterator[Venue]:
    """The engine on which this schema is measured. Nothing of it outlives the block."""
    # A server's default cache is shared by all its tables, and one table would take minutes to outgrow it.
    cache_kib = profile.cache_kib if profile.cache_declared else LOCAL_CACHE_KIB
    if server is not None:
        with scratch(server, schema.dialect, cache_kib) as db:
            engine = ServerEngine(db)
            actual = replace(profile, cache_kib=engine.meter.cache_kib, page_size=engine.meter.page_size)
            yield Venue(engine, actual, is_private=server == LOCAL)
    elif stand_in := _STAND_INS.get(schema.dialect):
        yield Venue(stand_in(), replace(profile, cache_kib=cache_kib), is_private=True)
    else:
        raise IdlintError(f"{_NEEDS_POSTGRES}.")


def _serves(server: str | None, dialect: Dialect) -> bool:
    return server is not None and dialect_of(server) in (None, dialect)
