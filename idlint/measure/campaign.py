"""Running many studies at once, measuring each shape only once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial

from idlint.edit import EditError
from idlint.engine.process import WorkerLostError
from idlint.engine.rows import UnfillableError
from idlint.engine.temporary import unwinding_on_signals
from idlint.measure.cache import Cache, digest
from idlint.measure.job import Engine, Job, Result
from idlint.measure.laboratory import Laboratory, OutOfTimeError, cores
from idlint.measure.records import read_figures, write_figures
from idlint.measure.request import Request
from idlint.measure.shape import Shape
from idlint.measure.study import Reading, Study, Trial
from idlint.model.measurement import Outcome, unmeasured
from idlint.model.progress import Progress

#: Progress steps for one table.
_STEPS = 100


def conduct(
    requests: Sequence[Request], engine: Engine, cache: Cache, budget: float | None, progress: Progress
) -> list[Outcome]:
    """Take the tables in the order given, one to a core. A table's proposals share its current figures."""
    by_table: dict[tuple[int, str], list[Request]] = defaultdict(list)
    for request in requests:
        by_table[id(request.schema), request.table].append(request)
    groups = list(by_table.values())
    with (
        unwinding_on_signals(),
        Laboratory(engine, budget) as laboratory,
        ThreadPoolExecutor(cores()) as threads,
    ):
        campaign = _Campaign(engine, laboratory, cache, len(groups), progress)
        futures = [threads.submit(campaign.answer, group) for group in groups]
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
            laboratory.stop()
            raise
    late = unmeasured(f"the budget of {budget or 0:g} s ran out")
    return [outcomes.get(request, late) for request in requests]


class _Entry:
    """A trial, and its place in the cache."""

    def __init__(self, trial: Trial, engine: Engine) -> None:
        self.trial = trial
        self.current, self.proposed = Shape(trial.current), Shape(trial.proposed)
        settings = replace(trial.profile, rows=0, rows_declared=False, full=False)
        #: Trials that agree in this can share one filling of the current table.
        self.base = digest(engine.name, settings, self.current.key)
        probes = self.current.probes(trial.current.probes), self.proposed.probes(trial.proposed.probes)
        self.key = digest(self.base, self.proposed.key, probes, trial.mixed)
        # A reason for failing has names in it.
        self._failure_key = digest(self.key, [table.sql or table.name for table in trial.current.plan.tables])

    def load(self, cache: Cache) -> Reading | str | None:
        record = cache.get(self.key)
        if record is None:
            reason: str | None = cache.get(self._failure_key)
            return reason
        current, proposed, mixed = (item and read_figures(item) for item in record)
        return Reading(self.current.named(current), self.proposed.named(proposed), mixed)

    def save(self, cache: Cache, current: Result | str, proposed: Result | str) -> None:
        if isinstance(current, str) or isinstance(proposed, str):
            cache.put(self._failure_key, current if isinstance(current, str) else proposed)
            return
        figures = (
            self.current.anonymous(current.with_probes(self.trial.current.probes)),
            self.proposed.anonymous(proposed.with_probes(self.trial.proposed.probes)),
            proposed.mixed if self.trial.mixed else None,
        )
        cache.put(self.key, [item and write_figures(item) for item in figures])


class _Campaign:
    def __init__(
        self, engine: Engine, laboratory: Laboratory, cache: Cache, tables: int, progress: Progress
    ) -> None:
        self._engine, self._laboratory, self._cache = engine, laboratory, cache
        self._tables, self._progress = tables, progress
        self._lock = threading.Lock()
        self._shapes: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._steps: dict[Request, int] = {}
        self._finished = 0

    def answer(self, requests: Sequence[Request]) -> dict[Request, Outcome]:
        """The outcomes of one table's requests, without those that the budget did not reach."""
        outcomes: dict[Request, Outcome] = {}
        studies: dict[Request, Study] = {}
        for request in requests:
            try:
                studies[request] = Study(request)
            except (EditError, UnfillableError) as error:
                outcomes[request] = unmeasured(str(error))
        while studies:
            self._advance(studies, outcomes, lambda share: self._report(requests[0], share * 0.9))
        with self._lock:
            self._finished += 1
        self._report(requests[0], 1.0)
        return outcomes

    def _advance(
        self,
        studies: dict[Request, Study],
        outcomes: dict[Request, Outcome],
        on_step: Callable[[float], None],
    ) -> None:
        """Measure each study at its next size, and take out those that are done."""
        entries: dict[Request, list[_Entry]] = {}
        for request, study in list(studies.items()):
            try:
                entries[request] = [_Entry(trial, self._engine) for trial in study.trials()]
            except UnfillableError as error:
                outcomes[request] = unmeasured(str(error))
                del studies[request]
        readings = self._read([entry for group in entries.values() for entry in group], on_step)
        for request, group in entries.items():
            found = [readings[entry] for entry in group if entry in readings]
            if found and isinstance(found[0], str) and group[0] in readings:
                outcomes[request] = unmeasured(found[0])
            elif len(found) == len(group):
                outcome = studies[request].conclude([entry.trial for entry in group], found, self._engine)
                if outcome is None:
                    continue
                outcomes[request] = outcome
            del studies[request]

    def _read(
        self, entries: Sequence[_Entry], on_step: Callable[[float], None]
    ) -> dict[_Entry, Reading | str]:
        batches: dict[tuple[str, str], list[_Entry]] = defaultdict(list)
        for entry in entries:
            batches[entry.base, entry.trial.current.table].append(entry)
        readings: dict[_Entry, Reading | str] = {}
        for position, ((base, _), batch) in enumerate(batches.items()):
            with self._lock:
                shape_lock = self._shapes[base]
            # Whoever is measuring this shape under another name will leave the result in the cache.
            with shape_lock:
                try:
                    if missing := [entry for entry in batch if entry.load(self._cache) is None]:
                        self._measure(missing, partial(_scaled, on_step, position, len(batches)))
                except WorkerLostError as error:
                    readings |= dict.fromkeys(
                        batch, f"filling {batch[0].trial.current.table} was stopped: {error}"
                    )
                except OutOfTimeError:
                    pass
            readings |= {entry: found for entry in batch if (found := entry.load(self._cache)) is not None}
        return readings

    def _measure(self, entries: Sequence[_Entry], on_step: Callable[[float], None]) -> None:
        """One job, with each distinct specimen once and every probe that any trial asks of it."""
        specimens = {entries[0].current.key: entries[0].trial.current}
        for entry in entries:
            for shape, wanted in (
                (entry.current, entry.trial.current),
                (entry.proposed, entry.trial.proposed),
            ):
                known = specimens.setdefault(shape.key, wanted)
                specimens[shape.key] = replace(
                    known, probes=tuple(dict.fromkeys(known.probes + wanted.probes))
                )
        places = {key: place for place, key in enumerate(specimens)}
        job = Job(
            tuple(specimens.values()),
            entries[0].trial.profile,
            mixed=frozenset(places[entry.proposed.key] for entry in entries if entry.trial.mixed),
            threads=max(1, cores() // (self._tables - self._finished)),
        )
        results = self._laboratory.run(job, on_step)
        for entry in entries:
            entry.save(self._cache, results[0], results[places[entry.proposed.key]])

    def _report(self, request: Request, share: float) -> None:
        with self._lock:
            self._steps[request] = max(self._steps.get(request, 0), round(share * _STEPS))
            self._progress(sum(self._steps.values()), self._tables * _STEPS, request.table)


def _scaled(on_step: Callable[[float], None], position: int, parts: int, share: float) -> None:
    on_step((position + share) / parts)
