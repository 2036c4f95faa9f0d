"""The queries that an application would send under each strategy."""

from idlint.engine.rows.series import ROW
from idlint.measure import workloads
from idlint.measure.comparison.rekey import Keyed
from idlint.measure.run import BoundStatement, TableVersion, WorkloadPlan
from idlint.measure.workloads import any_row, arguments, column_values, equal, reading
from idlint.model.generators import Order
from idlint.model.measurement import Workload
from idlint.model.query import Query
from idlint.model.schema import Column, Kind, Storage
from idlint.sql.names import quote

LATEST_ROWS = 100
PAGE_ROWS = 50


class StrategyWorkloads:
    def __init__(self, version: TableVersion, keyed: Keyed) -> None:
        self._version, self._keyed, self._plan = version, keyed, version.plan
        self._dialect = self._plan.schema.dialect
        self._table = self._plan.schema.table(version.table)
        self._from = self._quoted(self._table.name)
        self._key = workloads.lookup_key(self._table)
        self._children = [
            (child, key)
            for name in version.children
            for child in [self._plan.schema.table(name)]
            for key in child.foreign_keys
            if key.parent == self._table.name
        ]

    def each(self) -> tuple[WorkloadPlan, ...]:
        """Each workload that this table can run."""
        by_id = self._lookup()
        lookup = reading(self._plan, by_id, workloads.LOOKUPS) if by_id else None
        found = (lookup, self._latest(), self._scan(), self._join(), self._of_one_parent(), self._crud(by_id))
        return tuple(filter(None, found))

    def _latest(self) -> WorkloadPlan | None:
        """The newest rows. A random clustered key does not tell which they are, so it needs a time column."""
        first = self._table.column(self._table.primary_key[0]) if self._table.primary_key else None
        clock = next((name for name, v in self._plan.values(self._table.name).items() if v.is_clock), None)
        if first and first.key and first.key.order is Order.ORDERED:
            order, indexed = self._quoted(first.name), True
        elif self._table.storage is Storage.ROWID and not self._table.rowid_alias:
            order, indexed = "rowid", True
        elif clock:
            order, indexed = self._quoted(clock), self._table.has_index_on(clock)
        else:
            return None
        sql = f"SELECT * FROM {self._from} ORDER BY {order} DESC LIMIT {LATEST_ROWS}"
        return reading(self._plan, Query(Workload.LATEST_ROWS, sql), 20 if indexed else 1)

    def _scan(self) -> WorkloadPlan | None:
        column = self._plain_column()
        total = f"count({self._quoted(column.name)})" if column else "count(*)"
        if column and column.kind in (Kind.INTEGER, Kind.REAL):
            total = f"avg({self._quoted(column.name)})"
        return reading(self._plan, Query(Workload.SCAN, f"SELECT {total} FROM {self._from}"), 1)

    def _join(self) -> WorkloadPlan | None:
        """A page in key order from a random place, joined to the children, or else to a parent."""
        if self._key is None or len(self._key.columns) != 1:
            return None
        if self._children:
            other, key = self._children[0]
            pairs = zip(key.parent_columns, key.columns, strict=True)
            indexed = other.has_index_on(key.columns[0])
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
        query = Query(Workload.JOIN_PAGE, sql, column_values(self._table.name, self._key.columns))
        return reading(self._plan, query, 40 if indexed else 1, draw=1)

    def _of_one_parent(self) -> WorkloadPlan | None:
        if not self._children:
            return None
        child, key = self._children[0]
        sql = f"SELECT * FROM {self._quoted(child.name)} WHERE {equal(key.columns, self._dialect)}"
        query = Query(Workload.CHILDREN, sql, column_values(self._table.name, key.parent_columns))
        return reading(self._plan, query, 300 if child.has_index_on(key.columns[0]) else 1, draw=2)

    def _crud(self, lookup: Query | None) -> WorkloadPlan | None:
        """One transaction: insert a row, read one and update one at random, and delete a childless one."""
        if self._key is None or lookup is None:
            return None
        name, rows = self._table.name, self._version.rows
        doomed, new = f"{rows}+2*{ROW}", f"{rows}+2*{ROW}+1"
        where = workloads.matching(self._key, self._dialect)
        statements = [workloads.insert(self._plan, table, new) for table in self._version.growing]
        statements.append(workloads.bind(self._plan, lookup, draw=3))
        if column := self._plain_column():
            values = arguments(name, [column.name], new)
            target = arguments(name, self._key.columns, any_row(self._plan, name, 4))
            sql = f"UPDATE {self._from} SET {self._quoted(column.name)} = ? WHERE {where}"
            statements.append(BoundStatement(sql, values + target))
        for table in map(self._plan.schema.table, reversed(self._version.growing)):
            columns = self._key.columns if table is self._table else table.primary_key
            sql = f"DELETE FROM {self._quoted(table.name)} WHERE {equal(columns, self._dialect)}"
            statements.append(BoundStatement(sql, arguments(table.name, columns, doomed)))
        setup = tuple(workloads.insert(self._plan, table, doomed) for table in self._version.growing)
        referring = self._plan.schema.references_to(name)
        indexed = all(c.has_index_on(key.columns[0]) for c, key in referring if c.name != self._keyed.mapping)
        return WorkloadPlan(
            Workload.MIXED_CRUD, tuple(statements), 100 if indexed else 1, setup, optional=True
        )

    def _lookup(self) -> Query | None:
        """By the id that clients hold."""
        public, mapping = self._keyed.public_id, self._keyed.mapping
        if public and mapping:
            key = self._quoted(self._table.primary_key[0])
            joined = f"{self._quoted(mapping)} m JOIN {self._from} t ON t.{key} = m.{key}"
            sql = f"SELECT t.* FROM {joined} WHERE m.{self._quoted(public)} = ?"
            return Query(Workload.LOOKUP, sql, column_values(mapping, [public]))
        index = workloads.lookup_key(self._table, public)
        return workloads.lookup(self._table, index, self._dialect) if index else None

    def _plain_column(self) -> Column | None:
        """A column that is in no index or key, and if possible a number."""
        taken = {name for index in self._table.indexes for name in index.columns}
        taken |= {name for key in self._table.foreign_keys for name in key.columns}
        plain = [c for c in self._table.columns if c.name not in taken and not c.generated and not c.key]
        return min(plain, key=lambda column: column.kind not in (Kind.INTEGER, Kind.REAL), default=None)

    def _quoted(self, name: str) -> str:
        return quote(name, self._dialect)
