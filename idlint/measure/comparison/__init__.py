"""Measuring one table and its children under each key strategy."""

import time
from collections.abc import Sequence
from dataclasses import replace

from idlint.edit import EditError, ddl_of
from idlint.engine.process import WorkerLostError
from idlint.engine.rows import UnfillableError
from idlint.errors import IdlintError
from idlint.measure.cache import Cache, digest
from idlint.measure.comparison.choice import choose, with_relative_costs
from idlint.measure.comparison.queries import probes
from idlint.measure.comparison.rekey import Keyed, keyed_by, own_key
from idlint.measure.job import Engine, Job, Specimen
from idlint.measure.laboratory import Laboratory, cores
from idlint.measure.records import read_figures, write_figures
from idlint.measure.shape import Shape
from idlint.measure.specimens import assumptions, expected_rows, quick_rows, specimen
from idlint.measure.timing import DISTURBED
from idlint.model.comparison import CURRENT, Comparison, Entry, Strategy
from idlint.model.generators import Order, Reveals
from idlint.model.measurement import Figures
from idlint.model.profile import QUICK_ROWS, Profile
from idlint.model.progress import Progress, no_progress
from idlint.model.schema import Schema, Table

MOST_CHILDREN = 3
#: A quick run gives a child at most this many rows for each of its parent's.
_MOST_CHILD_ROWS = 3


def compare_strategies(
    schema: Schema,
    table: str,
    strategies: Sequence[Strategy],
    profile: Profile,
    engine: Engine,
    *,
    cache: bool = True,
    progress: Progress = no_progress,
) -> Comparison:
    """All strategies go into one job, so that their timed repeats take turns."""
    started = time.monotonic()
    subject = schema.table(table)
    expected = expected_rows(subject, profile)
    every_child = _children(schema, subject, profile)
    children = every_child[:MOST_CHILDREN]
    rows = expected if profile.full else min(expected, quick_rows(schema, [subject.name, *children]))
    counts = {name: _child_rows(schema.table(name), rows, expected, profile) for name in children}
    keyed: dict[Strategy, Keyed] = {}
    specimens: dict[Strategy, Specimen] = {}
    results: dict[Strategy, Figures | str] = {}
    for strategy in strategies:
        try:
            keyed[strategy] = keyed_by(schema, subject.name, strategy, profile.target)
            like = next(iter(specimens.values()), None)
            specimens[strategy] = _specimen(
                keyed[strategy], like.rows if like else rows, counts, profile, like
            )
        except (EditError, UnfillableError) as error:
            results[strategy] = str(error)
    results |= _measure(specimens, profile, engine, Cache.open(enabled=cache), progress)
    if all(isinstance(result, str) for result in results.values()):
        raise IdlintError(f"{subject.name} cannot be measured: {results[strategies[0]]}.")
    entries = with_relative_costs(
        [_entry(s, subject, keyed.get(s), children, results[s]) for s in strategies]
    )
    first = next(iter(specimens.values()))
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


def _children(schema: Schema, table: Table, profile: Profile) -> list[str]:
    """The tables that copy its key, largest first."""
    key = own_key(table)
    found = {
        child.name: child for child, ref in schema.references_to(table.name) if key in ref.parent_columns
    }
    found.pop(table.name, None)
    return sorted(found, key=lambda name: -expected_rows(found[name], profile))


def _child_rows(child: Table, rows: int, expected: int, profile: Profile) -> int:
    theirs = expected_rows(child, profile)
    return (
        theirs
        if profile.full
        else max(1, min(theirs * rows // expected, max(rows, QUICK_ROWS) * _MOST_CHILD_ROWS))
    )


def _specimen(
    keyed: Keyed, rows: int, children: dict[str, int], profile: Profile, like: Specimen | None
) -> Specimen:
    companions = (keyed.mapping,) if keyed.mapping else ()
    others = children | dict.fromkeys(companions, rows)
    found = specimen(keyed.schema, keyed.table, rows, profile, others=others, like=like)
    found = replace(found, companions=companions, children=tuple(children))
    return replace(found, probes=probes(found, keyed))


def _measure(
    specimens: dict[Strategy, Specimen], profile: Profile, engine: Engine, cache: Cache, progress: Progress
) -> dict[Strategy, Figures | str]:
    """Strategies that store and query alike, as a masked key and a plain one do, share one specimen."""
    if not specimens:
        return {}
    shapes = {strategy: Shape(found) for strategy, found in specimens.items()}
    keys = {s: digest(shapes[s].key, shapes[s].probes(found.probes)) for s, found in specimens.items()}
    distinct = {key: strategy for strategy, key in keys.items()}
    job_key = digest(engine.name, profile, list(distinct))
    records = cache.get(job_key)
    if records is None:
        job = Job(tuple(specimens[strategy] for strategy in distinct.values()), profile, threads=cores())
        table = job.specimens[0].table
        with Laboratory(engine) as laboratory:
            try:
                results = laboratory.run(job, lambda share: progress(round(share * 1000), 1000, table))
            except WorkerLostError as error:
                raise IdlintError(f"filling {table} was stopped: {error}.") from None
        records = {
            key: result
            if isinstance(result, str)
            else write_figures(shapes[strategy].anonymous(result.with_probes(specimens[strategy].probes)))
            for (key, strategy), result in zip(distinct.items(), results, strict=True)
        }
        if not any(isinstance(record, str) for record in records.values()):
            cache.put(job_key, records)
    return {
        strategy: records[key]
        if isinstance(records[key], str)
        else shapes[strategy].named(read_figures(records[key]))
        for strategy, key in keys.items()
    }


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
