"""Measuring many tables at once, one to a core, within a budget."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

from idlint.edit import EditError
from idlint.engine.process import WorkerLostError
from idlint.engine.rows import UnfillableError
from idlint.engine.temporary import unwinding_on_signals
from idlint.measure.budget import Budget
from idlint.measure.cache import Cache
from idlint.measure.plan import MeasurementPlan
from idlint.measure.request import Request
from idlint.measure.run import MeasuringEngine
from idlint.measure.sharing import CachedRun, RunFigures, fill_cache
from idlint.measure.workers import OutOfTimeError, WorkerPool, cores
from idlint.model.measurement import Outcome, unmeasured
from idlint.model.progress import Progress

#: Progress steps for one table.
_STEPS = 100


def measure_on(
    requests: Sequence[Request],
    engine: MeasuringEngine,
    cache: Cache,
    budget: Budget | None,
    progress: Progress,
) -> list[Outcome]:
    """One table to a core, in the order given if there is a budget. Its proposals share its fills."""
    by_table: dict[tuple[int, str], list[Request]] = defaultdict(list)
    for request in requests:
        by_table[id(request.schema), request.table].append(request)
    groups = list(by_table.values())
    if budget is None:
        # All will be reached, and a long one that started last would leave the other cores idle.
        groups.sort(key=_effort, reverse=True)
    with (
        unwinding_on_signals(),
        WorkerPool(engine, budget.left() if budget else None) as workers,
        ThreadPoolExecutor(cores()) as threads,
    ):
        scheduler = _Scheduler(workers, cache, len(groups), progress)
        futures = [threads.submit(scheduler.answer, group) for group in groups]
        try:
            # A wait with no timeout cannot be interrupted on Windows.
            while (waited := wait(futures, 0.2, "FIRST_EXCEPTION")).not_done:
                for future in waited.done:
                    future.result()
            outcomes = {
                request: outcome for future in futures for request, outcome in future.result().items()
            }
        except BaseException:
            threads.shutdown(wait=False, cancel_futures=True)
            workers.stop()
            raise
    if budget:
        outcomes = dict.fromkeys(requests, unmeasured(budget.reason)) | outcomes
    return [outcomes[request] for request in requests]


def _effort(requests: Sequence[Request]) -> int:
    """Roughly how many B-trees one table's requests fill and probe."""
    trees = 1 + len(requests[0].schema.table(requests[0].table).indexes)
    return trees * (1 + sum(3 if request.is_detailed else 1 for request in requests))


class _Scheduler:
    def __init__(self, workers: WorkerPool, cache: Cache, tables: int, progress: Progress) -> None:
        self._engine, self._workers, self._cache = workers.engine, workers, cache
        self._tables, self._progress = tables, progress
        self._lock = threading.Lock()
        self._shapes: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._steps: dict[Request, int] = {}
        self._finished = 0

    def answer(self, requests: Sequence[Request]) -> dict[Request, Outcome]:
        """The outcomes of one table's requests, without those that the budget did not reach."""
        outcomes: dict[Request, Outcome] = {}
        plans: dict[Request, MeasurementPlan] = {}
        waiting = requests
        # Each round measures the requests that are still open at their next size.
        while waiting:
            runs: dict[Request, list[CachedRun]] = {}
            for request in waiting:
                try:
                    plan = plans[request] = plans.get(request) or MeasurementPlan(request)
                    runs[request] = [CachedRun(run, self._engine) for run in plan.runs()]
                except (EditError, UnfillableError) as error:
                    outcomes[request] = unmeasured(str(error))
            wanted = [each for own in runs.values() for each in own]
            figures = self._measure(wanted, requests[0])
            reached = [request for request, own in runs.items() if figures.keys() >= set(own)]
            for request in reached:
                measured = [(each.run.versions[0], figures[each]) for each in runs[request]]
                if outcome := plans[request].conclude(measured, self._engine):
                    outcomes[request] = outcome
            waiting = [request for request in reached if request not in outcomes]
        outcomes = {r: plan.close_call for r, plan in plans.items() if plan.close_call} | outcomes
        with self._lock:
            self._finished += 1
        self._report(requests[0], 1.0, requests[0].table)
        return outcomes

    def _measure(self, wanted: Sequence[CachedRun], request: Request) -> dict[CachedRun, RunFigures]:
        def report(position: int, share: float) -> None:
            # It names the size, since a table that goes on to a larger one no longer moves the bar.
            version = list(batches.values())[position][0].run.versions[0]
            what = f"{version.table}, {share:.0%} of {version.rows:,} rows"
            self._report(request, (position + share) / len(batches) * 0.9, what)

        batches: dict[tuple[str, str], list[CachedRun]] = defaultdict(list)
        for each in wanted:
            batches[each.base, each.run.versions[0].table].append(each)
        figures: dict[CachedRun, RunFigures] = {}
        for position, ((base, table), batch) in enumerate(batches.items()):
            with self._lock:
                shape_lock = self._shapes[base]
            # Whoever is measuring this shape under another name will leave the result in the cache.
            with shape_lock, suppress(OutOfTimeError):
                threads = max(1, cores() // (self._tables - self._finished))
                try:
                    fill_cache(batch, self._cache, self._workers, threads, partial(report, position))
                except WorkerLostError as error:
                    figures |= dict.fromkeys(batch, (f"filling {table} was stopped: {error}",) * 2)
            figures |= {each: found for each in batch if (found := each.load(self._cache))}
        return figures

    def _report(self, request: Request, share: float, what: str) -> None:
        with self._lock:
            self._steps[request] = max(self._steps.get(request, 0), round(share * _STEPS))
            self._progress(sum(self._steps.values()), self._tables * _STEPS, what)
