"""Measuring one table and its children under each key strategy."""

import time
from collections.abc import Sequence
from dataclasses import replace

from idlint.edit import EditError, ddl_of
from idlint.engine.process import WorkerLostError
from idlint.engine.rows import UnfillableError
from idlint.errors import IdlintError
from idlint.measure.cache import Cache
from idlint.measure.comparison.choice import choose, with_relative_costs
from idlint.measure.comparison.queries import StrategyWorkloads
from idlint.measure.comparison.rekey import Keyed, keyed_by, own_key
from idlint.measure.run import MeasuringEngine, Run, TableVersion
from idlint.measure.sharing import CachedRun, RunFigures, fill_cache
from idlint.measure.timing import DISTURBED
from idlint.measure.versions import (
    MOST_CHILDREN,
    assumptions,
    expected_rows,
    largest_children,
    quick_rows,
    table_version,
)
from idlint.measure.workers import WorkerPool, cores
from idlint.model.comparison import CURRENT, Comparison, Entry, Strategy
from idlint.model.generators import Order, Reveals
from idlint.model.measurement import Figures
from idlint.model.profile import QUICK_ROWS, Profile
from idlint.model.progress import Progress, no_progress
from idlint.model.schema import Schema, Table

#: A quick run gives a child at most this many rows for each of its parent's.
_MOST_CHILD_ROWS = 3


def compare_strategies(
    schema: Schema,
    table: str,
    strategies: Sequence[Strategy],
    profile: Profile,
    engine: MeasuringEngine,
    *,
    cache: bool = True,
    progress: Progress = no_progress,
) -> Comparison:
    """All strategies go into one run, so that their timed repeats take turns."""
    started = time.monotonic()
    subject = schema.table(table)
    expected = expected_rows(subject, profile)
    every_child = largest_children(
        schema, subject, profile, lambda _, key: own_key(subject) in key.parent_columns
    )
    children = [child.name for child in every_child[:MOST_CHILDREN]]
    rows = expected if profile.full else min(expected, quick_rows(schema, [subject.name, *children]))
    counts = {name: _child_rows(schema.table(name), rows, expected, profile) for name in children}
    keyed: dict[Strategy, Keyed] = {}
    versions: dict[Strategy, TableVersion] = {}
    results: dict[Strategy, Figures | str] = {}
    for strategy in strategies:
        try:
            keyed[strategy] = keyed_by(schema, subject.name, strategy, profile.target)
            like = next(iter(versions.values()), None)
            versions[strategy] = _version(keyed[strategy], like.rows if like else rows, counts, profile, like)
        except (EditError, UnfillableError) as error:
            results[strategy] = str(error)
    if versions:
        run = Run(tuple(versions.values()), profile)
        results.update(zip(versions, _measure(run, engine, Cache.open(enabled=cache), progress), strict=True))
    if all(isinstance(result, str) for result in results.values()):
        raise IdlintError(f"{subject.name} cannot be measured: {results[strategies[0]]}.")
    entries = with_relative_costs(
        [_entry(s, subject, keyed.get(s), children, results[s]) for s in strategies]
    )
    first = next(iter(versions.values()))
    notes = list(assumptions(first))
    sizes = [
        entry.figures.bytes_per_row for entry in entries if entry.figures and entry.figures.bytes_per_row
    ]
    if first.rows == rows and any(size * rows < profile.cache_kib * 1024 < size * expected for size in sizes):
        notes.append(
            "some strategies still fit in the cache at this size, which hides reads that --full shows"
        )
    if any(cost.is_disturbed for e in entries if e.figures for cost in e.figures.costs.values()):
        notes.append(DISTURBED)
    if children:
        notes.append("children spread evenly over their parents (assumed)")
    if len(every_child) > len(children):
        notes.append(f"{len(children)} of {len(every_child)} child tables measured")
    return Comparison(
        schema=schema.path,
        table=subject.name,
        children=tuple((name, first.plan.count(name)) for name in children),
        engine=engine.name,
        method=engine.method(profile),
        rows=first.rows,
        expected_rows=expected if first.rows == rows else first.rows,
        profile=profile,
        entries=entries,
        exposed=choose(entries, exposed=True),
        internal=choose(entries, exposed=False),
        assumptions=tuple(notes),
        measured_seconds=time.monotonic() - started,
    )


def _child_rows(child: Table, rows: int, expected: int, profile: Profile) -> int:
    theirs = expected_rows(child, profile)
    most = max(rows, QUICK_ROWS) * _MOST_CHILD_ROWS
    return theirs if profile.full else max(1, min(theirs * rows // expected, most))


def _version(
    keyed: Keyed, rows: int, children: dict[str, int], profile: Profile, like: TableVersion | None
) -> TableVersion:
    companions = (keyed.mapping,) if keyed.mapping else ()
    others = children | dict.fromkeys(companions, rows)
    found = table_version(keyed.schema, keyed.table, rows, profile, others=others, like=like)
    found = replace(found, companions=companions, children=tuple(children))
    return replace(found, workloads=StrategyWorkloads(found, keyed).each())


def _measure(run: Run, engine: MeasuringEngine, cache: Cache, progress: Progress) -> RunFigures:
    """Strategies that store alike, as a masked key and a plain one do, are measured once."""
    wanted, table = CachedRun(run, engine), run.versions[0].table
    with WorkerPool(engine) as workers:
        try:
            fill_cache(
                [wanted], cache, workers, cores(), lambda done: progress(round(done * 1000), 1000, table)
            )
        except WorkerLostError as error:
            raise IdlintError(f"filling {table} was stopped: {error}.") from None
    return wanted.load(cache) or ()


def _entry(
    strategy: Strategy, table: Table, keyed: Keyed | None, children: list[str], result: Figures | str
) -> Entry:
    reveals = _revealed_now(table) if strategy is CURRENT else strategy.reveals
    ddl = ddl_of(keyed.schema, [keyed.table, *filter(None, [keyed.mapping]), *children]) if keyed else ""
    if isinstance(result, str):
        return Entry(strategy, reveals, ddl, reason=result)
    return Entry(strategy, reveals, ddl, result)


def _revealed_now(table: Table) -> Reveals | None:
    name = own_key(table)
    key = table.column(name).key if name else None
    return key.generator.reveals if key and key.generator and key.order is not Order.NATURAL else None
