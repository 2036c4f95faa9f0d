"""Asking SQLite how it would run statements. This runs inside a Worker, and runs none of them."""

from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

import apsw

from idlint.engine import stubs
from idlint.engine.sqlite import connect
from idlint.engine.worker import emit
from idlint.model.schema import Stubs
from idlint.sql.names import quote
from idlint.sql.tokens import tokenize

_FAILURES = (apsw.Error, MemoryError, ValueError)


class QueryPlan(NamedTuple):
    #: The lines of EXPLAIN QUERY PLAN. None if it does not compile.
    steps: tuple[str, ...] | None
    #: Beside steps, this says that it compiles only where a name in double quotes can be a string.
    error: str = ""


class TrialIndex(NamedTuple):
    """An index that exists only while one statement is planned."""

    table: str
    columns: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"idlint {self.table} {self.columns}"


def explain(ddl: Sequence[str], known: Stubs, jobs: Sequence[tuple[str, tuple[TrialIndex, ...]]]) -> None:
    """Emits each statement's plan, so that the caller knows which one it was if one never ends."""
    with closing(connect(stubs=known)) as db:
        for statement in ddl:
            # A query that needs what cannot be made says so itself.
            with suppress(*_FAILURES):
                db.execute(statement, can_cache=False)
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        present: tuple[TrialIndex, ...] = ()
        for sql, wanted in jobs:
            with suppress(*_FAILURES):
                for index in (index for index in present if index not in wanted):
                    db.execute(f"DROP INDEX IF EXISTS {quote(index.name)}")
                for index in (index for index in wanted if index not in present):
                    columns = ", ".join(map(quote, index.columns))
                    db.execute(f"CREATE INDEX {quote(index.name)} ON {quote(index.table)} ({columns})")
            present = wanted
            plan = _plan(db, sql, quoted_strings=False)
            if plan.steps is None and '"' in sql:
                plan = QueryPlan(_plan(db, sql, quoted_strings=True).steps, plan.error)
            emit(plan)


def _plan(db: apsw.Connection, sql: str, *, quoted_strings: bool) -> QueryPlan:
    db.config(apsw.SQLITE_DBCONFIG_DQS_DML, quoted_strings)
    words = [token.word for token in tokenize(sql)] if "'" in sql or '"' in sql or ";" in sql else sql
    if ";" in words:
        return QueryPlan(None, "it is more than one statement")
    imitated = []
    while True:
        try:
            rows = db.execute(f"EXPLAIN QUERY PLAN {sql}", (None,) * words.count("?"), can_cache=False)
            return QueryPlan(tuple(str(row[3]) for row in rows))
        except _FAILURES as error:
            stub = stubs.missing(str(error), sql)
            if stub is None or stub in imitated:
                return QueryPlan(None, str(error) or "it needs too much memory")
            imitated.append(stub)
            stubs.register(db, stub)
