"""The queries that an application would send under each strategy."""

from collections.abc import Sequence

from idlint.engine.rows.series import ROW
from idlint.measure import workloads
from idlint.measure.comparison.rekey import Keyed
from idlint.measure.job import Probe, Specimen, Step
from idlint.measure.workloads import any_row, arguments
from idlint.model.generators import Order
from idlint.model.measurement import Workload
from idlint.model.schema import Column, ForeignKey, Kind, Storage, Table
from idlint.sql.names import quote

LATEST_ROWS = 100
PAGE_ROWS = 50


def probes(specimen: Specimen, keyed: Keyed) -> tuple[Probe, ...]:
    """Each workload that this table can run. The one that changes rows comes last."""
    queries = _Queries(specimen, keyed)
    found = (
        queries.lookup(),
        queries.latest(),
        queries.scan(),
        queries.join(),
        queries.children(),
        queries.crud(),
    )
    return tuple(probe for probe in found if probe)


class _Queries:
    def __init__(self, specimen: Specimen, keyed: Keyed) -> None:
        self._specimen, self._keyed, self._plan = specimen, keyed, specimen.plan
        self._dialect = self._plan.schema.dialect
        self._table = self._plan.schema.table(specimen.table)
        self._from = self._quoted(self._table.name)
        self._key = workloads.lookup_key(self._table)
        self._children = [
            (child, key)
            for name in specimen.children
            for child in [self._plan.schema.table(name)]
            for key in child.foreign_keys
            if key.parent == self._table.name
        ]

    def lookup(self) -> Probe | None:
        """By the id that clients hold."""
        step = self._select(any_row(self._plan, self._table.name))
        return Probe(Workload.LOOKUP, (step,), workloads.LOOKUPS) if step else None

    def latest(self) -> Probe | None:
        """A random clustered key keeps no trace of arrival, so it needs a time column, indexed or not."""
        first = self._table.column(self._table.primary_key[0]) if self._table.primary_key else None
        clock = next(filter(self._is_clock, self._table.columns), None)
        if first and first.key and first.key.order is Order.ORDERED:
            order, indexed = self._quoted(first.name), True
        elif self._table.storage is Storage.ROWID and not self._table.rowid_alias:
            order, indexed = "rowid", True
        elif clock:
            order, indexed = self._quoted(clock.name), _leads_an_index(self._table, clock.name)
        else:
            return None
        sql = f"SELECT * FROM {self._from} ORDER BY {order} DESC LIMIT {LATEST_ROWS}"
        return Probe(Workload.LATEST_ROWS, (Step(sql),), 20 if indexed else 1)

    def scan(self) -> Probe | None:
        column = self._plain_column()
        total = f"count({self._quoted(column.name)})" if column else "count(*)"
        if column and column.kind in (Kind.INTEGER, Kind.REAL):
            total = f"avg({self._quoted(column.name)})"
        return Probe(Workload.SCAN, (Step(f"SELECT {total} FROM {self._from}"),), 1)

    def join(self) -> Probe | None:
        """A page in key order from a random place, joined to the children, or else to a parent."""
        if self._key is None or len(self._key.columns) != 1:
            return None
        if self._children:
            other, key = self._children[0]
            pairs, indexed = (
                zip(key.parent_columns, key.columns, strict=True),
                _leads_an_index(other, key.columns[0]),
            )
        elif self._table.foreign_keys:
            key = self._table.foreign_keys[0]
            other = self._plan.schema.table(key.parent)
            pairs, indexed = zip(key.columns, key.parent_columns, strict=True), True
        else:
            return None
        on = " AND ".join(f"t.{self._quoted(ours)} = o.{self._quoted(theirs)}" for ours, theirs in pairs)
        # An outer join keeps the planner, which has no statistics, from starting at the other table.
        order = f"t.{self._quoted(self._key.columns[0])}"
        sql = (
            f"SELECT * FROM {self._from} t LEFT JOIN {self._quoted(other.name)} o ON {on} "
            f"WHERE {order} >= ? ORDER BY {order} LIMIT {PAGE_ROWS}"
        )
        start = arguments(self._table.name, self._key.columns, any_row(self._plan, self._table.name, 1))
        return Probe(Workload.JOIN_PAGE, (Step(sql, start),), 40 if indexed else 1)

    def children(self) -> Probe | None:
        if not self._children:
            return None
        child, key = self._children[0]
        step = Step(
            f"SELECT * FROM {self._quoted(child.name)} WHERE {self._equal(key.columns)}",
            arguments(self._table.name, key.parent_columns, any_row(self._plan, self._table.name, 2)),
        )
        return Probe(Workload.CHILDREN, (step,), 300 if _leads_an_index(child, key.columns[0]) else 1)

    def crud(self) -> Probe | None:
        """One transaction: insert a row, read one and update one at random, and delete a childless one."""
        if self._key is None:
            return None
        name, rows = self._table.name, self._specimen.rows
        doomed, new = f"{rows}+2*{ROW}", f"{rows}+2*{ROW}+1"
        where = workloads.matching(self._key, self._dialect)
        steps = [workloads.insert(self._plan, table, new) for table in self._specimen.growing]
        steps += filter(None, [self._select(any_row(self._plan, name, 3))])
        if column := self._plain_column():
            values = arguments(name, [column.name], new)
            target = arguments(name, self._key.columns, any_row(self._plan, name, 4))
            steps.append(
                Step(f"UPDATE {self._from} SET {self._equal([column.name])} WHERE {where}", values + target)
            )
        for table in map(self._plan.schema.table, reversed(self._specimen.growing)):
            columns = self._key.columns if table is self._table else table.primary_key
            sql = f"DELETE FROM {self._quoted(table.name)} WHERE {self._equal(columns)}"
            steps.append(Step(sql, arguments(table.name, columns, doomed)))
        setup = tuple(workloads.insert(self._plan, table, doomed) for table in self._specimen.growing)
        indexed = all(_leads_an_index(child, key.columns[0]) for child, key in self._referring())
        return Probe(Workload.MIXED_CRUD, tuple(steps), 100 if indexed else 1, setup, optional=True)

    def _select(self, row: str) -> Step | None:
        public, mapping = self._keyed.public_id, self._keyed.mapping
        if public and mapping:
            key = self._quoted(self._table.primary_key[0])
            joined = f"{self._quoted(mapping)} m JOIN {self._from} t ON t.{key} = m.{key}"
            return Step(
                f"SELECT t.* FROM {joined} WHERE m.{self._equal([public])}", arguments(mapping, [public], row)
            )
        index = workloads.lookup_key(self._table, public)
        if index is None:
            return None
        sql = f"SELECT * FROM {self._from} WHERE {workloads.matching(index, self._dialect)}"
        return Step(sql, arguments(self._table.name, index.columns, row))

    def _referring(self) -> list[tuple[Table, ForeignKey]]:
        found = self._plan.schema.references_to(self._table.name)
        return [(child, key) for child, key in found if child.name != self._keyed.mapping]

    def _plain_column(self) -> Column | None:
        """One that no index, key or CHECK holds, a number if there is one."""
        taken = {name for index in self._table.indexes for name in index.columns}
        taken |= {name for key in self._table.foreign_keys for name in key.columns}
        plain = [c for c in self._table.columns if c.name not in taken and not c.generated and not c.key]
        return min(plain, key=lambda column: column.kind not in (Kind.INTEGER, Kind.REAL), default=None)

    def _is_clock(self, column: Column) -> bool:
        values = self._plan.values(self._table.name).get(column.name)
        return values is not None and values.is_clock

    def _equal(self, columns: Sequence[str]) -> str:
        return " AND ".join(f"{self._quoted(column)} = ?" for column in columns)

    def _quoted(self, name: str) -> str:
        return quote(name, self._dialect)


def _leads_an_index(table: Table, column: str) -> bool:
    return any(index.columns[0] == column and index.where is None for index in table.indexes)
