"""InnoDB's counters and sizes, on MySQL and MariaDB."""

from idlint.engine.servers import RejectedError, Scratch, ServerError
from idlint.measure.server.meter import Meter, Transactions, Usage
from idlint.model.measurement import Tree
from idlint.model.profile import Product
from idlint.model.schema import Origin, Table
from idlint.sql.render import MYSQL

_WRITTEN, _DIRTY = "Innodb_pages_written", "Innodb_buffer_pool_pages_dirty"
_READ, _VISITED = "Innodb_pages_read", "Innodb_buffer_pool_read_requests"
_STATEMENTS = tuple(
    f"Com_{verb}" for verb in ("select", "insert", "insert_select", "replace", "update", "delete", "load")
)
# information_schema has only the space that is reserved, which grows a megabyte or more at a time.
# A small index is read whole. Some MariaDB releases then record one leaf, and the true count as the sample.
_LEAVES = (
    "SELECT index_name, CAST(max(IF(stat_name = 'n_leaf_pages', stat_value, sample_size)) AS SIGNED)"
    " FROM mysql.innodb_index_stats WHERE database_name = DATABASE() AND lower(table_name) = lower(%s)"
    " GROUP BY index_name"
)


class InnodbMeter(Meter):
    """InnoDB counts pages only for the whole server, so the statements of other sessions are counted too."""

    # Each commit takes the next of 128 rollback segments, whose pages swamp the one page of the table.
    counts_one_row_commits = False

    def __init__(self, db: Scratch) -> None:
        super().__init__(db)
        ((self.page_size, pool),) = db.query("SELECT @@innodb_page_size, @@innodb_buffer_pool_size")
        self.cache_kib = pool // 1024
        try:
            db.query(_LEAVES, [""])
        except RejectedError as error:
            raise ServerError(
                f"measuring sizes at {db.address} needs SELECT on mysql.innodb_index_stats: {error.reason}."
            ) from None

    def spin(self, units: int) -> None:
        self.db.execute(f"DO BENCHMARK({units:d}, RAND())")

    def limit_statements(self, seconds: int) -> None:
        is_mariadb = self.db.target.product is Product.MARIADB
        name, value = (
            ("max_statement_time", seconds) if is_mariadb else ("max_execution_time", seconds * 1000)
        )
        self.db.execute(f"SET SESSION {name} = {value:d}")

    def count(self, transactions: Transactions, usage: Usage) -> None:
        """Counting goes on between repeats, since InnoDB counts a batch of page writes only when it ends."""
        before, began = usage.mark or self._counters(), self.clock.now()
        self.send(transactions)
        usage.seconds += self.clock.now() - began
        usage.mark = self._counters()
        writes, reads, visits, intrusions = (a - b for a, b in zip(usage.mark, before, strict=True))
        usage.writes += writes
        usage.reads += reads
        usage.visits += visits
        usage.intrusions += intrusions
        usage.wal_bytes = None

    def trees(self, table: Table) -> list[Tree]:
        self.prepare_for_queries(table)
        leaves = dict(self.db.query(_LEAVES, [table.name]))
        if not leaves:
            raise RejectedError("it keeps no index statistics, as innodb_stats_persistent is off")
        clustered = table.clustered_index
        indexes = {"PRIMARY" if i.origin is Origin.PRIMARY_KEY else i.name: i for i in table.indexes}
        own = next((name for name, index in indexes.items() if index is clustered), "GEN_CLUST_INDEX")
        trees = [
            Tree(
                table.name if name == own else name,
                pages * self.page_size,
                columns=indexes[name].columns if name in indexes else (),
                holds_rows=name == own,
            )
            for name, pages in leaves.items()
        ]
        return sorted(trees, key=lambda tree: not tree.holds_rows)

    def prepare_for_queries(self, table: Table) -> None:
        self.db.query(f"ANALYZE TABLE {MYSQL.table_name(table.name)}")

    def _counters(self) -> tuple[int, int, int, int]:
        everyone = self._status("GLOBAL", (_WRITTEN, _DIRTY, _READ, _VISITED, *_STATEMENTS))
        others = sum(everyone[name] - own for name, own in self._status("SESSION", _STATEMENTS).items())
        return everyone[_WRITTEN] + everyone[_DIRTY], everyone[_READ], everyone[_VISITED], others

    def _status(self, scope: str, names: tuple[str, ...]) -> dict[str, int]:
        found = self.db.query(f"SHOW {scope} STATUS WHERE variable_name IN %s", [names])
        return {name: int(value) for name, value in found}
