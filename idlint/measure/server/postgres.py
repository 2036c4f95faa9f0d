"""PostgreSQL's counters and sizes."""

from idlint.engine.servers import Scratch, ServerError
from idlint.measure.server.meter import Meter, Transactions, Usage
from idlint.model.measurement import Tree
from idlint.model.schema import Table
from idlint.sql.render import POSTGRES

# EXPLAIN counts for this session alone, and needs no privilege. It leaves out a statement's foreign-key
# checks, unless the statement runs inside a function.
_RUNNER = """
CREATE FUNCTION idlint_run(VARIADIC statements text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE statement text;
BEGIN FOREACH statement IN ARRAY statements LOOP EXECUTE statement; END LOOP; END $$
"""
_EXPLAIN = "EXPLAIN (ANALYZE, BUFFERS, WAL, TIMING OFF, FORMAT JSON) SELECT idlint_run(VARIADIC ARRAY[{}])"
_INDEXES = """
SELECT relname, pg_relation_size(indexrelid) FROM pg_index JOIN pg_class ON oid = indexrelid
WHERE indrelid = %s::regclass ORDER BY indexrelid
"""


class PostgresMeter(Meter):
    caveats = ("no page images in the WAL",)

    def __init__(self, db: Scratch) -> None:
        super().__init__(db)
        if db.target.older_than(13):
            raise ServerError(f"measuring needs PostgreSQL 13 or later, and {db.address} is {db.engine}.")
        self.page_size = int(db.value("SHOW block_size"))
        self.cache_kib = db.value("SELECT pg_size_bytes(current_setting('shared_buffers'))") // 1024
        db.execute(_RUNNER)

    def working_process(self, server: int) -> int:
        return int(self.db.value("SELECT pg_backend_pid()"))

    def spin(self, units: int) -> None:
        self.db.value(f"SELECT count(*) FROM (SELECT generate_series(1, {units:d})) AS numbers")

    def limit_statements(self, seconds: int) -> None:
        self.db.execute(f"SET statement_timeout = '{seconds:d}s'")

    def count(self, transactions: Transactions, usage: Usage) -> None:
        for call in [_EXPLAIN.format(", ".join(map(POSTGRES.string, each))) for each in transactions]:
            began = self.clock.now()
            plan = self.db.value(call)[0]["Plan"]
            usage.seconds += self.clock.now() - began
            usage.writes += plan["Shared Dirtied Blocks"]
            usage.reads += plan["Shared Read Blocks"]
            usage.visits += plan["Shared Read Blocks"] + plan["Shared Hit Blocks"]
            # A checkpoint falls in one table's run and not in the other's, so it would decide the comparison.
            is_spoilt = plan["WAL FPI"] or usage.wal_bytes is None
            usage.wal_bytes = None if is_spoilt else usage.wal_bytes + plan["WAL Bytes"]

    def trees(self, table: Table) -> list[Tree]:
        name = [POSTGRES.table_name(table.name)]
        heap = Tree(table.name, self.db.value("SELECT pg_table_size(%s::regclass)", name), holds_rows=True)
        columns = {index.name: index.columns for index in table.indexes}
        sizes = self.db.query(_INDEXES, name)
        return [heap, *(Tree(index, size, columns=columns.get(index, ())) for index, size in sizes)]

    def prepare_for_queries(self, table: Table) -> None:
        self.db.execute(f"VACUUM ANALYZE {POSTGRES.table_name(table.name)}")
