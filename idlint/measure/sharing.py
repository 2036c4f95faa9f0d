"""Measuring nothing twice: runs come from the cache, and the others share the versions that are alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from idlint.measure.cache import Cache, digest
from idlint.measure.run import MeasuringEngine, Result, Run, TableVersion
from idlint.measure.shape import Shape
from idlint.measure.workers import WorkerPool
from idlint.model.measurement import Figures

#: Each version's figures, or why it has none. Those of `Run.mixed` follow, where they could be had.
RunFigures = tuple[Figures | str, ...]


class CachedRun:
    """A run, and its place in the cache."""

    def __init__(self, run: Run, engine: MeasuringEngine) -> None:
        self.run, self.shapes = run, [Shape(version) for version in run.versions]
        settings = replace(run.profile, rows=0, rows_declared=False, full=False)
        #: Runs that agree in this can share one filling of their first version.
        self.base = digest(engine.name, settings, self.shapes[0].key)
        shapes = [(shape.key, shape.workloads()) for shape in self.shapes]
        self._key = digest(self.base, shapes, sorted(run.mixed), run.is_detailed)
        # The reason for a failure has names in it, so it is not shared with tables that have others.
        self._failure_key = digest(self._key, [shape.names for shape in self.shapes])

    def load(self, cache: Cache) -> RunFigures | None:
        record = cache.get(self._key) or cache.get(self._failure_key)
        if record is None:
            return None
        named = (f if isinstance(f, str) else s.named(f) for s, f in zip(self.shapes, record, strict=False))
        return (*named, *record[len(self.shapes) :])

    def save(self, cache: Cache, results: Sequence[Result | str]) -> None:
        pairs = zip(self.run.versions, results, strict=True)
        figures = [r if isinstance(r, str) else r.with_workloads(version.workloads) for version, r in pairs]
        mixed = [r.mixed for n, r in enumerate(results) if n in self.run.mixed and isinstance(r, Result)]
        has_failed = any(isinstance(each, str) or each.left_out for each in figures)
        cache.put(self._failure_key if has_failed else self._key, (*figures, *filter(None, mixed)))


def fill_cache(
    wanted: Sequence[CachedRun],
    cache: Cache,
    workers: WorkerPool,
    threads: int,
    on_step: Callable[[float], None],
) -> None:
    """Measure those that the cache lacks, as one run that has each shape once. They have the same `base`."""
    missing = [each for each in wanted if each.load(cache) is None]
    if not missing:
        return
    shapes: dict[str, Shape] = {}
    versions: dict[str, TableVersion] = {}
    for shape in (shape for each in missing for shape in each.shapes):
        known = versions.get(shape.key) or shapes.setdefault(shape.key, shape).version
        workloads = dict.fromkeys(known.workloads + shape.version.workloads)
        versions[shape.key] = replace(known, workloads=tuple(workloads))
    mixed = frozenset(list(versions).index(each.shapes[n].key) for each in missing for n in each.run.mixed)
    is_detailed = any(each.run.is_detailed for each in missing)
    run = Run(tuple(versions.values()), missing[0].run.profile, mixed, threads, is_detailed)
    results = {
        key: r if isinstance(r, str) else replace(r, figures=shapes[key].anonymous(r.figures))
        for key, r in zip(versions, workers.measure(run, on_step), strict=True)
    }
    for each in missing:
        each.save(cache, [results[shape.key] for shape in each.shapes])
