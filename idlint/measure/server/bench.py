"""One specimen in a scratch database, from empty tables to figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from idlint.engine.process import Worker
from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.servers import Built, RejectedError, Scratch
from idlint.measure import workloads
from idlint.measure.job import (
    REPEATS,
    Probe,
    Result,
    Specimen,
    Step,
    counted_at,
    growth_stops,
    warming_operations,
    window,
)
from idlint.measure.server.meter import Meter, Usage
from idlint.measure.server.statements import Template, transactions
from idlint.model.measurement import Cost, Figures, GrowthPoint, Tree, Workload
from idlint.model.profile import Profile
from idlint.model.schema import Origin, Table
from idlint.model.server import ServerTable

#: Values are made this many at a time.
_CHUNK_ROWS = 10_000
_CHUNK_BYTES = 4 * 2**20
#: Other sessions may send one statement for this many of the benchmark's operations.
_QUIET = 100


def build(db: Scratch, tables: Sequence[Table]) -> Built:
    """Without foreign keys. Defaults and CHECKs go too: every value is given, and neither moves a page."""

    def bare(table: Table) -> Table:
        # A tree is found by its index's name.
        indexes = tuple(
            index if index.name else replace(index, name=_index_name(table, position))
            for position, index in enumerate(table.indexes)
        )
        columns = tuple(replace(column, default=None) for column in table.columns)
        return replace(ServerTable.of(table), columns=columns, indexes=indexes, checks=(), check_names=())

    return db.build(map(bare, tables), foreign_keys=False)


def _index_name(table: Table, position: int) -> str:
    index = table.indexes[position]
    suffix = "pkey" if index.origin is Origin.PRIMARY_KEY else f"key{position}"
    return f"{table.name.rpartition('.')[2][:50]}_{suffix}"


class Bench:
    """Raises RejectedError or UnfillableError when the specimen cannot be measured."""

    def __init__(
        self,
        specimen: Specimen,
        profile: Profile,
        meter: Meter,
        worker: Worker,
        on_rows: Callable[[int], None],
    ) -> None:
        self._specimen, self._plan, self._profile = specimen, specimen.plan, profile
        self._meter, self._db, self._worker, self._on_rows = meter, meter.db, worker, on_rows
        self._window = window(specimen.rows, profile)
        self._built: dict[str, Table] = {}
        self._rows = 0
        self._usages: list[Usage] = []

    def create(self) -> set[str]:
        """Make the tables and fill all but those that grow. Returns the indexes that could not be built."""
        self._built = {table.name: table for table in build(self._db, self._plan.tables).tables}
        for name, table in self._built.items():
            if name not in self._specimen.growing:
                self._run(self._plan, [workloads.insert(self._plan, name)], 0, self._plan.count(name))
                self._meter.prepare_for_queries(table)
        self._link()
        own = self._specimen.table
        wanted = {index.name for index in self._plan.schema.table(own).indexes if index.name}
        return wanted - {index.name for index in self._built[own].indexes}

    def measure(self) -> Result:
        growth = self._grow()
        costs = self._inserts(self._plan)
        own = self._trees(self._specimen.growing)
        last = GrowthPoint(self._rows, self._per_row(own), costs[Workload.BULK_INSERT])
        trees = (*own, *self._trees(self._specimen.children))
        figures = Figures(self._per_row(trees), costs, trees, (*growth, last))
        if self._specimen.probes:
            for name in self._specimen.growing:
                self._meter.prepare_for_queries(self._built[name])
        probed = {probe: cost for probe in self._specimen.probes if (cost := self._probe(probe))}
        self._require_quiet()
        return Result(figures, probed)

    def go_on_with(self, plan: RowPlan) -> Figures | None:
        """The cost of another plan's inserts into this table; None if its rows do not fit among these."""
        try:
            costs = self._inserts(plan)
            self._require_quiet()
        except (RejectedError, UnfillableError):
            self._db.execute("ROLLBACK")
            return None
        return Figures(None, costs)

    def clear(self) -> None:
        self._db.execute("ROLLBACK")
        self._db.drop(*(table.name for table in self._plan.tables))

    def _link(self) -> None:
        """Only the measured tables refer to anything, so a spare parent row needs no parents of its own."""
        found = self._specimen
        referring = (found.table, *found.children) if found.foreign_keys else ()
        keys = {name: self._plan.schema.table(name).foreign_keys for name in referring}
        tables = [replace(table, foreign_keys=keys.get(name, ())) for name, table in self._built.items()]
        if left_out := self._db.link(tables, validate=False).left_out:
            raise UnfillableError(f"the server refused {left_out[0]}")

    def _grow(self) -> list[GrowthPoint]:
        """Fill up to the window, counting the last commits before each stop."""
        commit, points = self._window.commit_size, []
        for stop in growth_stops(self._window.start):
            counted = counted_at(stop, commit)
            if stop - counted >= self._rows:
                self._fill_to(stop - counted)
                self._insert(self._plan, counted, commit, usage := self._usage())
                points.append(
                    GrowthPoint(stop, self._per_row(self._trees(self._specimen.growing)), usage.cost())
                )
        self._fill_to(self._window.start)
        return points

    def _fill_to(self, rows: int) -> None:
        """Neither server writes its pages at a commit, so large commits build the same table, sooner."""
        self._insert(self._plan, rows - self._rows, None)

    def _inserts(self, plan: RowPlan) -> dict[str, Cost]:
        shares = self._window
        costs: dict[str, Cost] = {}
        self._insert(plan, shares.warm_rows, None)
        for workload, repeats, rows, commit_size in (
            (Workload.BULK_INSERT, shares.bulk_repeats, shares.bulk_rows, shares.commit_size),
            (Workload.SINGLE_INSERT, shares.single_repeats, shares.single_rows, 1),
        ):
            usage = self._usage()
            for _ in range(repeats):
                self._insert(plan, rows, commit_size, usage)
            if usage.operations:
                is_counted = workload is Workload.BULK_INSERT or self._meter.counts_one_row_commits
                cost = usage.cost()
                costs[workload] = (
                    cost if is_counted else Cost(times=cost.times, is_disturbed=cost.is_disturbed)
                )
        return costs

    def _insert(self, plan: RowPlan, count: int, commit_size: int | None, usage: Usage | None = None) -> None:
        steps = [workloads.insert(plan, name) for name in self._specimen.growing]
        self._run(plan, steps, self._rows, count, commit_size, usage)
        self._rows += count

    def _probe(self, probe: Probe) -> Cost | None:
        """The first round is not counted: it brings into the cache what this workload keeps there."""
        usage, warming = self._usage(), warming_operations(probe, self._rows, self._profile)
        done = 0
        try:
            for count in (warming, *[probe.operations] * REPEATS):
                if probe.setup:
                    self._run(self._plan, probe.setup, done, count)
                    usage.mark = None
                # Queries share a transaction, which spares PostgreSQL an EXPLAIN for each.
                commit_size = 1 if probe.setup else count
                self._run(self._plan, probe.steps, done, count, commit_size, usage if done else None)
                done += count
        except RejectedError:
            if not probe.optional:
                raise
            self._db.execute("ROLLBACK")
            return None
        return usage.cost()

    def _run(
        self,
        plan: RowPlan,
        steps: Sequence[Step],
        first: int,
        count: int,
        commit_size: int | None = None,
        usage: Usage | None = None,
    ) -> None:
        """Do `count` operations as one repeat. Making their statements is neither timed nor counted."""
        templates = [Template.of(step, plan) for step in steps]
        widest = max(plan.record_size(table.name) for table in plan.tables)
        chunk = max(1, min(_CHUNK_ROWS, _CHUNK_BYTES // widest))
        commit_size = commit_size or chunk
        chunk = max(chunk // commit_size, 1) * commit_size
        spent = usage.seconds if usage else 0.0
        for start in range(first, first + count, chunk):
            stop = min(start + chunk, first + count)
            batch = transactions(self._worker, templates, start, stop, commit_size)
            if usage:
                self._meter.count(batch, usage)
            else:
                self._meter.send(batch)
            self._on_rows(stop - start)
        if usage and count:
            usage.add_repeat(count, usage.seconds - spent, self._meter.clock)

    def _usage(self) -> Usage:
        self._usages.append(Usage())
        return self._usages[-1]

    def _require_quiet(self) -> None:
        if any(usage.intrusions * _QUIET > max(usage.operations, _QUIET) for usage in self._usages):
            raise UnfillableError(
                "other sessions were using the server, and InnoDB counts their pages too:"
                " use an idle server, or --server local"
            )

    def _trees(self, tables: Sequence[str]) -> list[Tree]:
        return [tree for name in tables for tree in self._meter.trees(self._built[name])]

    def _per_row(self, trees: Sequence[Tree]) -> float:
        return sum(tree.bytes for tree in trees) / self._rows
