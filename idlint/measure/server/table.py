"""One version of a table in a scratch database, from empty tables to figures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from idlint.engine.process import Worker
from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.servers.database import STATEMENT_SECONDS, Built, RejectedError, Scratch
from idlint.measure import workloads
from idlint.measure.run import REPEATS, BoundStatement, InsertSchedule, Result, TableVersion, WorkloadPlan
from idlint.measure.server.meter import Meter, Usage
from idlint.measure.server.statements import Template, transactions, vetted
from idlint.model.measurement import Cost, Figures, GrowthPoint, Tree, Workload
from idlint.model.profile import Profile
from idlint.model.schema import Origin, Table
from idlint.model.server import ServerTable

#: Values are made this many at a time.
_CHUNK_ROWS = 10_000
_CHUNK_BYTES = 4 * 2**20
#: Seconds that the worker may spend on one batch of values.
_PATIENCE = 60.0
#: Other sessions may send one statement for this many of the benchmark's operations.
_QUIET = 100
#: A query is stopped after this long, and a second more for each 100,000 rows.
QUERY_SECONDS = 10


def build(db: Scratch, tables: Sequence[Table]) -> Built:
    """Create tables with no foreign key, default or CHECK. Every value is given, so none is needed."""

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


class TableOnServer:
    """Raises RejectedError or UnfillableError when the version cannot be measured."""

    def __init__(
        self,
        version: TableVersion,
        profile: Profile,
        meter: Meter,
        worker: Worker,
        on_rows: Callable[[int], None],
    ) -> None:
        self._version, self._plan, self._profile = version, version.plan, profile
        self._meter, self._db, self._worker, self._on_rows = meter, meter.db, worker, on_rows
        self._schedule = InsertSchedule(version.rows, profile)
        self._built: dict[str, Table] = {}
        self._rows = 0
        self._usages: list[Usage] = []

    def create(self) -> set[str]:
        """Make the tables and fill all but those that grow. Returns the indexes that could not be built."""
        self._built = {table.name: table for table in build(self._db, self._plan.tables).tables}
        for name, table in self._built.items():
            if name not in self._version.growing:
                self._run([workloads.insert(self._plan, name)], 0, self._plan.count(name))
                self._meter.prepare_for_queries(table)
        self._link()
        own = self._version.table
        wanted = {index.name for index in self._plan.schema.table(own).indexes if index.name}
        return wanted - {index.name for index in self._built[own].indexes}

    def measure(self) -> Result:
        growth = self._grow()
        costs = self._inserts()
        own = self._trees(self._version.growing)
        last = GrowthPoint(self._rows, self._per_row(own), costs[Workload.BULK_INSERT])
        trees = (*own, *self._trees(self._version.children))
        figures = Figures(self._per_row(trees), costs, trees, (*growth, last))
        if self._version.workloads:
            for name in self._version.growing:
                self._meter.prepare_for_queries(self._built[name])
        readers_first = sorted(self._version.workloads, key=lambda workload: bool(workload.setup))
        others = {workload: self._operate(workload) for workload in readers_first}
        self._require_quiet()
        return Result(figures, others)

    def insert_rows_of(self, plan: RowPlan) -> Figures | None:
        """Go on with another plan's rows, and give their cost; None if they do not fit among these."""
        self._plan = plan
        try:
            costs = self._inserts()
            self._require_quiet()
        except (RejectedError, UnfillableError):
            self._db.execute("ROLLBACK")
            return None
        return Figures(None, costs)

    def clear(self) -> None:
        self._db.execute("ROLLBACK")
        self._db.drop(*(table.name for table in self._version.plan.tables))

    def _link(self) -> None:
        """Only the measured tables refer to anything, so a spare parent row needs no parents of its own."""
        found = self._version
        referring = (found.table, *found.children) if found.foreign_keys else ()
        keys = {name: self._plan.schema.table(name).foreign_keys for name in referring}
        tables = [replace(table, foreign_keys=keys.get(name, ())) for name, table in self._built.items()]
        if left_out := self._db.link(tables, validate=False).left_out:
            raise UnfillableError(f"the server refused {left_out[0]}")

    def _grow(self) -> list[GrowthPoint]:
        """Fill all but the last rows, and count a few commits at each stop of the growth curve."""
        commit, points = self._schedule.commit_size, []
        for stop, counted in self._schedule.growth_stops():
            self._insert(stop - counted - self._rows, None)
            self._insert(counted, commit, usage := self._usage())
            points.append(GrowthPoint(stop, self._per_row(self._trees(self._version.growing)), usage.cost()))
        # Neither server writes its pages at a commit, so large commits build the same table, sooner.
        self._insert(self._schedule.start - self._rows, None)
        return points

    def _inserts(self) -> dict[str, Cost]:
        usages: dict[str, Usage] = defaultdict(self._usage)
        self._insert(self._schedule.warm_rows, None)
        for workload, rows, commit_size in self._schedule.repeats:
            self._insert(rows, commit_size, usages[workload])
        costs = {name: usage.cost() for name, usage in usages.items() if usage.operations}
        if (single := costs.get(Workload.SINGLE_INSERT)) and not self._meter.counts_one_row_commits:
            costs[Workload.SINGLE_INSERT] = Cost(times=single.times, is_disturbed=single.is_disturbed)
        return costs

    def _insert(self, count: int, commit_size: int | None, usage: Usage | None = None) -> None:
        statements = [workloads.insert(self._plan, name) for name in self._version.growing]
        self._run(statements, self._rows, count, commit_size, usage)
        self._rows += count

    def _operate(self, workload: WorkloadPlan) -> Cost | str:
        """Its cost, or why it is left out. The first round only warms the cache, and is not counted."""
        usage, warming = self._usage(), workload.warming_operations(self._rows, self._profile)
        statements, done = workload.statements, 0
        try:
            if workload.is_query:
                statements = tuple(vetted(statement, self._plan.schema) for statement in statements)
                self._meter.limit_statements(QUERY_SECONDS + self._rows // 100_000)
            for count in (warming, *[workload.operations] * REPEATS):
                if workload.setup:
                    self._run(workload.setup, done, count)
                    usage.mark = None
                # Queries share a transaction, which spares PostgreSQL an EXPLAIN for each.
                commit_size = 1 if workload.setup else count
                self._run(statements, done, count, commit_size, usage if done else None)
                done += count
            cost: Cost | str = usage.cost()
        except (RejectedError, workloads.QueryError) as error:
            if not workload.optional:
                raise
            self._db.execute("ROLLBACK")
            cost = error.reason if isinstance(error, RejectedError) else str(error)
        if workload.is_query:
            self._meter.limit_statements(STATEMENT_SECONDS)
        return cost

    def _run(
        self,
        statements: Sequence[BoundStatement],
        first: int,
        count: int,
        commit_size: int | None = None,
        usage: Usage | None = None,
    ) -> None:
        """Do `count` operations as one repeat. Making their statements is neither timed nor counted."""
        templates = [Template.of(statement, self._plan) for statement in statements]
        widest = max(self._plan.record_size(table.name) for table in self._plan.tables)
        chunk = max(1, min(_CHUNK_ROWS, _CHUNK_BYTES // widest))
        commit_size = commit_size or chunk
        chunk = max(chunk // commit_size, 1) * commit_size
        spent = usage.seconds if usage else 0.0
        for start in range(first, first + count, chunk):
            stop = min(start + chunk, first + count)
            batch = self._worker.call(transactions, templates, start, stop, commit_size, patience=_PATIENCE)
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
