"""How a schema's queries would be run, as the schema is and with a change.

SQLite plans them all. A server's tables get a twin there, with the same columns and plain indexes.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from idlint.engine.process import Worker, WorkerLostError
from idlint.model.location import Unchecked
from idlint.model.query import ApplicationQuery, QueryOrigin
from idlint.model.schema import Index, ObjectKind, Schema, Storage, Table
from idlint.model.server import ServerIndex
from idlint.queries.explain import QueryPlan, TrialIndex, explain
from idlint.source.languages import language_of
from idlint.sql.names import quote

#: Seconds for compiling one statement.
PATIENCE = 10.0


class Effort(NamedTuple):
    """What makes a plan slow on large tables. Plans compare by their scans first."""

    scans: int
    sorts: int


class Planner:
    def __init__(self, schema: Schema, worker: Worker) -> None:
        self.schema, self.worker = schema, worker
        #: A server's statements that SQLite cannot take as they are, in its own words.
        self._translated: dict[str, str] = {}
        self._views: list[str] = []

    @cached_property
    def plans(self) -> Mapping[ApplicationQuery, QueryPlan]:
        """For each of the schema's queries, and its strays."""
        queries = [*self.schema.queries, *self.schema.stray_queries]
        found = dict(zip(queries, self.on(self.schema, queries), strict=True))
        foreign = [] if self.schema.engine.is_embedded else [q for q in queries if found[q].steps is None]
        if foreign := [
            query for query in foreign if query.tables and not found[query].error.startswith("it ran")
        ]:
            from idlint.queries.translation import in_sqlite, view_in_sqlite

            schema = self.schema
            self._translated = {q.sql: in_sqlite(q.sql, schema.dialect) or q.sql for q in foreign}
            views = (item for item in schema.objects if item.kind is ObjectKind.VIEW)
            self._views = list(filter(None, (view_in_sqlite(view, schema.dialect) for view in views)))
            found.update(zip(foreign, self.on(schema, foreign, schema.table_names), strict=True))
        return found

    @property
    def planned(self) -> list[ApplicationQuery]:
        """The schema's queries that compile."""
        return [query for query in self.schema.queries if self.plans[query].steps is not None]

    def skipped(self) -> Iterator[Unchecked]:
        """The queries that do not compile. A program's string that names no known table may be prose."""
        for query, plan in self.plans.items():
            language = language_of(query.location.path)
            if plan.steps is None and (query.tables or not (language and language.is_program)):
                # An error can quote a value.
                cause = (
                    "it does not compile, or does not end" if query.origin is QueryOrigin.LOG else plan.error
                )
                yield Unchecked(query.location, f"this query could not be planned: {cause}")

    def on(
        self, schema: Schema, queries: Sequence[ApplicationQuery], tables: Collection[str] | None = None
    ) -> list[QueryPlan]:
        """Their plans on another version of the schema. Naming the `tables` that they need saves time.

        Without `tables` a server's views are left out: their text does not follow a rename, as they do.
        """
        return self._explain(schema, tables, [(query, ()) for query in queries])

    def with_indexes(
        self, trials: Sequence[tuple[ApplicationQuery, tuple[TrialIndex, ...]]]
    ) -> list[QueryPlan]:
        return self._explain(self.schema, {table for query, _ in trials for table in query.tables}, trials)

    def effort(self, plan: QueryPlan) -> Effort:
        scans = sorts = 0
        for step in plan.steps or ():
            sorts += step == "USE TEMP B-TREE FOR ORDER BY"
            if step.startswith("SCAN "):
                # A partial index holds only rows that the query wants.
                is_narrow = step.partition(" INDEX ")[2] in self._partial_indexes
                scans += not (is_narrow or re.search(r"CONSTANT ROW|VIRTUAL TABLE|^SCAN \(", step))
            elif step.startswith("SEARCH "):
                # An automatic index is built by a scan, and a MIN or MAX with no index is called a search.
                scans += " USING AUTOMATIC " in step or " USING " not in step
        return Effort(scans, sorts)

    @cached_property
    def _partial_indexes(self) -> set[str]:
        return {index.name for table in self.schema.tables for index in table.indexes if index.where}

    def _explain(
        self,
        schema: Schema,
        tables: Collection[str] | None,
        trials: Sequence[tuple[ApplicationQuery, tuple[TrialIndex, ...]]],
    ) -> list[QueryPlan]:
        wanted = [(self._translated.get(query.sql, query.sql), indexes) for query, indexes in trials]
        jobs, plans = sorted(set(wanted), key=lambda job: job[::-1]), list[QueryPlan]()
        ddl = [*_ddl(schema, tables), *(self._views if tables else ())] if jobs else []
        while len(plans) < len(jobs):
            try:
                self.worker.call(
                    explain, ddl, schema.stubs, jobs[len(plans) :], patience=PATIENCE, on_event=plans.append
                )
            except WorkerLostError as error:
                plans.append(QueryPlan(None, str(error)))
        found = dict(zip(jobs, plans, strict=False))
        return [found[job] for job in wanted]


def is_in_twin(index: Index) -> bool:
    """Whether SQLite uses a server's index where the server does."""
    details = ServerIndex.of(index)
    is_plain = index.where is None and all(part.column for part in index.parts)
    return is_plain and index.method in ("btree", "hash") and not (details.hidden or details.invalid)


def _ddl(schema: Schema, tables: Collection[str] | None) -> Iterator[str]:
    chosen = schema.tables if tables is None else filter(None, map(schema.find_table, sorted(tables)))
    if not schema.engine.is_embedded:
        yield from (statement for table in chosen for statement in _twin(table))
        return
    for table in chosen:
        yield from filter(None, (table.sql, *(index.sql for index in table.indexes)))
    yield from (item.sql for item in schema.objects if item.kind is not ObjectKind.TRIGGER)


def _twin(table: Table) -> Iterator[str]:
    name = quote(table.name)
    yield f"CREATE TABLE {name} ({', '.join(quote(column.name) for column in table.columns)})"
    # Each entry of an InnoDB index ends with the row's key.
    key = table.primary_key if table.storage is Storage.INNODB else ()
    for place, index in enumerate(filter(is_in_twin, table.indexes)):
        terms = [quote(part.column or "") + " DESC" * part.descending for part in index.parts]
        terms += [quote(column) for column in key if column not in index.columns and not index.unique]
        label = quote(f"{table.name} {index.name or place}")
        yield f"CREATE {'UNIQUE ' * index.unique}INDEX {label} ON {name} ({', '.join(terms)})"
