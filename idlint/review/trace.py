"""One run of a migration, with the rows counted after each statement. Runs in a Worker."""

from collections.abc import Collection
from contextlib import suppress

import apsw

from idlint.model.schema import Schema, fold
from idlint.rehearse.sqlite.execution import RunnerConnection, execute
from idlint.review.flow import MigrationStep, RowFlow, TableLife
from idlint.sql.names import quote

_COUNTED_AFTER = ("INSERT", "DELETE", "DROP TABLE", "CREATE TABLE")


class RowTrace:
    def __init__(
        self,
        db: apsw.Connection,
        flow: RowFlow,
        after: Schema,
        connection: RunnerConnection,
        watched: Collection[str],
        *,
        ignores_checks: bool = False,
    ) -> None:
        """Run it. The rows of the `watched` old tables are counted, and those of tables that it makes."""
        self.flow, self.after, self._db = flow, after, db
        self._watched = set(map(fold, watched))
        self.initial = self._count(flow.old)
        #: The latest count of each table, also of one that has been dropped since.
        self.counts = dict(self.initial)
        #: Each statement that left a table with fewer rows, with that table and how many it had.
        self.falls: list[tuple[MigrationStep, TableLife, int]] = []
        #: The statements that dropped a table while foreign keys were on.
        self.enforced_drops: list[MigrationStep] = []
        #: The statement since which a deferred foreign key has been broken.
        self._dangling: int | None = None
        unchecked = range(len(flow.steps) if ignores_checks else 0)
        self.execution = execute(
            db, flow.statements, connection, unchecked=unchecked, after_each=self._observe
        )

    @property
    def failed_step(self) -> MigrationStep:
        """The statement to blame for the error, which for a deferred foreign key is not the COMMIT."""
        is_deferred = self._dangling is not None and "FOREIGN KEY" in str(self.execution.error)
        position = self._dangling if is_deferred else self.execution.position
        return self.flow.steps[min(position or 0, len(self.flow.steps) - 1)]

    def title(self, life: TableLife | None) -> str:
        """What the user calls a table: a stand-in goes by the name of the table that it replaces."""
        if life is None:
            return ""
        table = None if life.is_dropped else self.after.find_table(life.name)
        table = table or self.flow.before.find_table(life.origin or life.name)
        return table.name if table else life.name

    def _observe(self, position: int) -> None:
        if position == len(self.flow.steps):
            return
        step = self.flow.steps[position]
        if not self._db.status(apsw.SQLITE_DBSTATUS_DEFERRED_FKS)[0]:
            self._dangling = None
        elif self._dangling is None:
            self._dangling = position
        if step.action.verb == "DROP TABLE" and self._db.config(apsw.SQLITE_DBCONFIG_ENABLE_FKEY, -1):
            self.enforced_drops.append(step)
        if step.action.verb in _COUNTED_AFTER:
            only_adds = step.action.verb in ("INSERT", "CREATE TABLE") and "REPLACE" not in step.action.words
            tables = {n: life for n, life in step.tables.items() if life is step.target or not only_adds}
            for life, count in self._count(tables).items():
                if count < self.counts.get(life, 0):
                    self.falls.append((step, life, self.counts[life]))
                self.counts[life] = count

    def _count(self, tables: dict[str, TableLife]) -> dict[TableLife, int]:
        counts = {}
        for name, life in tables.items():
            if life.origin is None or life.origin in self._watched:
                # A virtual table may have no rows to give.
                with suppress(apsw.SQLError):
                    counts[life] = self._db.execute(f"SELECT count(*) FROM {quote(name)}").get
        return counts
