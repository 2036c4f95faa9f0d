"""Building the current and the proposed version of a table in a real engine, and judging the difference.

A `Request` gets a `MeasurementPlan`, which lists the runs that it needs. An engine fills the versions in each
`Run` and counts the pages of their workloads. `verdict` says which differences count.
"""

import time
from collections.abc import Sequence

from idlint.engine.sqlite import ENGINE
from idlint.measure.cache import Cache, digest, fingerprint
from idlint.measure.request import Request
from idlint.model.measurement import Outcome, Verdict
from idlint.model.progress import Progress, no_progress

__all__ = ["Request", "measure_all"]


def measure_all(
    requests: Sequence[Request],
    *,
    cache: bool = True,
    budget: float | None = None,
    server: str | None = None,
    progress: Progress = no_progress,
) -> list[Outcome]:
    """One outcome for each request. Give the worst first: what the budget does not reach is unmeasured."""
    started = time.monotonic()
    native = [request for request in requests if request.schema.engine.is_embedded]
    outcomes = dict(zip(native, _measure_native(native, cache, budget, progress), strict=True))
    if others := [request for request in requests if request not in outcomes]:
        from idlint.measure import server as servers

        left = None if budget is None else max(0.0, budget - (time.monotonic() - started))
        found = servers.measure_all(others, cache=cache, budget=left, server=server, progress=progress)
        outcomes.update(zip(others, found, strict=True))
    return [outcomes[request] for request in requests]


def _measure_native(
    requests: Sequence[Request], cache: bool, budget: float | None, progress: Progress
) -> list[Outcome]:
    """Whole outcomes are cached too, so an unchanged SQLite schema needs no planning."""
    store = Cache.open(enabled=cache and bool(requests))
    schemas = {id(request.schema): request.schema for request in requests}
    prints = {identity: fingerprint(schema) for identity, schema in schemas.items()}
    keys = [digest(ENGINE, prints[id(r.schema)], r.table, r.edits, r.criteria, r.profile) for r in requests]
    known = {key: store.get(key) for key in keys}
    if missing := {key: request for key, request in zip(keys, requests, strict=True) if not known[key]}:
        from idlint.measure.schedule import measure_on
        from idlint.measure.sqlite import SqliteEngine

        outcomes = measure_on(list(missing.values()), SqliteEngine(), store, budget, progress)
        for key, outcome in zip(missing, outcomes, strict=True):
            known[key] = outcome
            if outcome.verdict is not Verdict.UNMEASURED:
                store.put(key, outcome)
        store.prune()
    return [known[key] for key in keys]
