"""Whether the short cuts hold: a quick run against --full, and --full against a plain slow load.

It rests on counters, so it uses every core. IDLINT_SCHEMAS adds pairs from real applications.
"""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.pairs import Pair, built_in, from_applications
from idlint.engine.process import Worker
from idlint.engine.worker import emit
from idlint.measure import verdict
from idlint.measure.cache import Cache
from idlint.measure.plan import MeasurementPlan
from idlint.measure.request import Request
from idlint.measure.run import TableVersion, Tally, cache_pages
from idlint.measure.schedule import measure_on
from idlint.measure.shape import Shape
from idlint.measure.sqlite import PATIENCE, SqliteEngine
from idlint.measure.sqlite.table import TableInSqlite
from idlint.measure.workers import cores
from idlint.model.measurement import Change, Counter, Figures, Outcome, Workload
from idlint.model.profile import Profile
from idlint.model.progress import no_progress
from idlint.report.figures import COUNTERS, WORKLOADS, count, row_count

TOLERANCE = 0.05
#: A page count below this is compared as if it were this: 5% of next to nothing is sampling noise.
LEAST_PAGES = 0.4

_COMPARED = (
    verdict.SIZE,
    (Workload.LOOKUP, Counter.READS),
    *(
        (workload, counter)
        for workload in (Workload.BULK_INSERT, Workload.SINGLE_INSERT)
        for counter in (Counter.WRITES, Counter.READS)
    ),
)
_AT_TEN_MILLION = ("clustered v4: to v7", "INT key: to the rowid")


@dataclass(frozen=True)
class _Trial:
    pair: Pair
    quick: Outcome
    full: Outcome
    #: The figure of either table in which --full is furthest from the slow load.
    furthest: Change | None

    @property
    def agrees(self) -> bool:
        return self.quick.verdict is self.full.verdict

    @property
    def is_close(self) -> bool:
        return self.furthest is not None and _gap(self.furthest) <= TOLERANCE


def run(full: bool) -> bool:
    pairs = [*built_in(), *from_applications()]
    if not full:
        return compare(pairs[::3], Profile(rows=300_000))
    met = [compare(pairs, Profile(cache_kib=cache)) for cache in (2000, 64_000)]
    largest = [pair for pair in pairs if pair.title in _AT_TEN_MILLION]
    return all([*met, compare(largest, Profile(rows=10_000_000))])


def compare(pairs: Sequence[Pair], profile: Profile) -> bool:
    print(f"{row_count(profile.rows)} rows expected, {profile.cache_kib:,} KiB cache:")
    by_table: dict[int, list[Pair]] = {}
    for pair in pairs:
        by_table.setdefault(id(pair.schema), []).append(pair)
    trials: list[_Trial] = []

    def rows() -> Iterator[Sequence[str]]:
        with ThreadPoolExecutor(cores()) as threads:
            for found in threads.map(partial(_try, profile, Cache(None), {}), by_table.values()):
                trials.extend(found)
                yield from map(_row, found)

    headings = ("Pair", "Quick", "`--full`", "Furthest figure", "`--full`", "Slow load", "Gap")
    print_table(headings, rows(), text_columns=4)
    agreeing, close = sum(t.agrees for t in trials), sum(t.is_close for t in trials)
    print(f"Same verdict: {agreeing} of {len(trials)}. Within {TOLERANCE:.0%}: {close} of {len(trials)}.\n")
    return agreeing == close == len(trials)


def _try(profile: Profile, cache: Cache, loads: dict[str, Figures], pairs: list[Pair]) -> list[_Trial]:
    """One cache serves both runs, since a quick run that goes on to the full size is the same run."""
    quick = [pair.request(profile) for pair in pairs]
    full = [replace(request, profile=replace(profile, full=True)) for request in quick]
    quickly, fully = (measure_on(asked, SqliteEngine(), cache, None, no_progress) for asked in (quick, full))
    return [
        _Trial(pair, first, second, _furthest(request, second, loads))
        for pair, request, first, second in zip(pairs, full, quickly, fully, strict=True)
    ]


def _furthest(request: Request, outcome: Outcome, loads: dict[str, Figures]) -> Change | None:
    if (found := outcome.measurement) is None:
        return None
    versions, differences = MeasurementPlan(request).runs()[0].versions, []
    for version, figures in zip(versions, (found.current, found.proposed), strict=True):
        shape = Shape(version)
        key = f"{shape.key} {shape.workloads()}"
        if key not in loads:
            with tempfile.TemporaryDirectory(prefix="idlint-") as folder, Worker() as worker:
                path = Path(folder) / "slow.db"
                loads[key] = worker.call(slow_load, version, request.profile, path, patience=PATIENCE)
        differences += verdict.differences(loads[key], figures, _COMPARED)
    return max(differences, key=_gap)


def slow_load(version: TableVersion, profile: Profile, path: Path) -> Figures:
    """Every row goes in as an application would send it, on one connection at the real settings."""
    commit, singles = profile.commit_size, version.rows // 200
    commits = (version.rows - singles) // commit
    tallies = {workload: Tally() for workload in (Workload.BULK_INSERT, Workload.SINGLE_INSERT)}
    with closing(TableInSqlite(version, path, profile, emit)) as bench:
        bench.prepare()
        bench.create()
        bench.open()
        counted = max(commits // 25, 1)
        bench.insert((commits - counted) * commit, commit)
        bench.insert(counted * commit, commit, tallies[Workload.BULK_INSERT])
        bench.insert(version.rows - bench.rows, 1, tallies[Workload.SINGLE_INSERT])
        for lookup in (workload for workload in version.workloads if workload.name is Workload.LOOKUP):
            warming = 4 * cache_pages(profile)
            bench.operate(lookup, 0, warming, None)
            bench.operate(lookup, warming, 20_000, tallies.setdefault(Workload.LOOKUP, Tally()))
        return Figures(bench.bytes_per_row(), {name: tally.cost() for name, tally in tallies.items()})


def _gap(change: Change) -> float:
    return abs(change.proposed - change.current) / max(change.current, LEAST_PAGES)


def _row(trial: _Trial) -> Sequence[str]:
    quick, full = (
        f"{outcome.verdict} at {row_count(outcome.measurement.rows)}" if outcome.measurement else "unmeasured"
        for outcome in (trial.quick, trial.full)
    )
    verdicts = (trial.pair.title, quick if trial.agrees else f"**{quick}**", full)
    if (change := trial.furthest) is None:
        return (*verdicts, trial.full.reason, "", "", "")
    figure = f"{WORKLOADS[change.workload]}, {COUNTERS[change.counter]}" if change.workload else "size"
    gap = f"{_gap(change):.1%}"
    return (
        *verdicts,
        figure,
        count(change.proposed),
        count(change.current),
        gap if trial.is_close else f"**{gap}**",
    )
