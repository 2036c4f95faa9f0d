"""Building the current and the proposed version of a table in a real engine, and judging the difference.

A `Request` gets a `MeasurementPlan`, which lists the runs that it needs. An engine fills the versions in each
`Run` and counts the pages of their workloads. `verdict` says which differences count.
"""

from collections.abc import Sequence

from idlint.engine.process import release_memory
from idlint.engine.sqlite import ENGINE
from idlint.measure.budget import Budget, without_server
from idlint.measure.cache import Cache, digest, fingerprint
from idlint.measure.request import Request
from idlint.model.measurement import Outcome, Verdict
from idlint.model.progress import Progress, no_progress

__all__ = ["Request", "measure_all"]


def measure_all(
    requests: Sequence[Request],
    *,
    cache: bool = True,
    budget: Budget | None = None,
    server: str | None = None,
    progress: Progress = no_progress,
) -> list[Outcome]:
    """One outcome for each request. Give the worst first: what the budget does not reach is unmeasured."""
    native = [request for request in requests if request.schema.engine.is_embedded]
    outcomes = dict(
        zip(native, _measure_native(native, cache, without_server(budget), progress), strict=True)
    )
    if others := [request for request in requests if request not in outcomes]:
        from idlint.measure import server as servers

        found = servers.measure_all(others, cache=cache, budget=budget, server=server, progress=progress)
        outcomes.update(zip(others, found, strict=True))
    return [outcomes[request] for request in requests]


def _measure_native(
    requests: Sequence[Request], cache: bool, budget: Budget | None, progress: Progress
) -> list[Outcome]:
    """Whole outcomes are cached too, so an unchanged SQLite schema needs no planning."""
    store = Cache.open(enabled=cache and bool(requests))
    schemas = {id(request.schema): request.schema for request in requests}
    prints = {identity: fingerprint(schema) for identity, schema in schemas.items()}
    keys, known = [], {}
    for r in requests:
        asked = digest(ENGINE, prints[id(r.schema)], r.table, r.edits, r.criteria, r.profile)
        keys.append(key := digest(asked, r.is_detailed))
        # An outcome in detail also answers a request for less.
        known[key] = store.get(digest(asked, True)) or store.get(key)
    if missing := {key: request for key, request in zip(keys, requests, strict=True) if not known[key]}:
        from idlint.measure.schedule import measure_on
        from idlint.measure.sqlite import SqliteEngine

        release_memory()
        outcomes = measure_on(list(missing.values()), SqliteEngine(), store, budget, progress)
        is_cut_short = budget is not None and not budget.left()
        for key, outcome in zip(missing, outcomes, strict=True):
            known[key] = outcome
            is_unsettled = is_cut_short and outcome.measurement and outcome.measurement.is_close_call
            if outcome.verdict is not Verdict.UNMEASURED and not is_unsettled:
                store.put(key, outcome)
        store.prune()
    return [known[key] for key in keys]
