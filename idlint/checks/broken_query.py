"""A query that compiled before a change, and no longer does."""

import re
from collections.abc import Iterator

from idlint.checks.rule import QuerySubject, Rule
from idlint.model.finding import Finding, Severity
from idlint.model.location import Cause
from idlint.model.query import ApplicationQuery, QueryOrigin
from idlint.model.schema import Schema, Table, fold
from idlint.queries.planner import Planner
from idlint.sql.names import names_in

#: SQLite's errors that a server would have too. The group is the name at fault.
_ABOUT_NAMES = (
    r"""(?:no such (?:table|column):|has no column named|ambiguous column name:) "?([^"]+?)"?(?: - |$)"""
)
_ABOUT_SQLITE = r"no such index|ON CONFLICT clause does not match|columns but \d+ values|no query solution"


def check(subject: QuerySubject) -> Iterator[Finding]:
    schema, query = subject.schema, subject.query
    error = subject.planner.plans[query].error
    if not (subject.earlier and _is_about_the_schema(query, error, schema)):
        return
    if not subject.memo:
        subject.memo["before"] = _last_compiled_on(subject.planner, subject.earlier)
    if (before := subject.memo["before"].get(query)) is None:
        return
    named = re.search(_ABOUT_NAMES, error)
    name = named[1].rpartition(".")[2] if named else ""
    tables = [
        t for t in before.tables if fold(t.name.rpartition(".")[2]) in names_in(query.sql, schema.dialect)
    ]
    tables = tables or list(filter(None, map(before.find_table, query.tables)))
    table = next((t for t in tables if _has_lost(t, name, schema)), tables[0] if tables else None)
    is_view_now = (
        error.startswith("no such table") and not schema.engine.is_embedded and fold(name) in schema.names
    )
    if is_view_now or not all(now.complete for t in tables if (now := schema.find_table(t.name))):
        return
    column = table.find_column(name) if table and not error.startswith("no such table") else None
    yield subject.finding(
        f"this query no longer compiles: {error.partition(' - ')[0]}",
        (column.name,) if column else (),
        table=table.name if table else "",
        location=query.location,
        label="it compiled before this change",
        hint=_advice(table, column.name, schema) if table and column else "",
    )


def _is_about_the_schema(query: ApplicationQuery, error: str, schema: Schema) -> bool:
    is_known = re.search(_ABOUT_NAMES, error) or (
        schema.engine.is_embedded and re.search(_ABOUT_SQLITE, error)
    )
    return query.origin is QueryOrigin.LITERAL and bool(is_known)


def _last_compiled_on(planner: Planner, earlier: tuple[Schema, ...]) -> dict[ApplicationQuery, Schema]:
    """For each query that fails now, the newest earlier schema on which it does not."""
    schema, found = planner.schema, dict[ApplicationQuery, Schema]()
    failing = [
        query for query, plan in planner.plans.items() if _is_about_the_schema(query, plan.error, schema)
    ]
    for before in reversed(earlier):
        # What was not read may be just what keeps the query working.
        if any(item.cause is Cause.IN_CODE or item not in before.unchecked for item in schema.unchecked):
            break
        plans = zip(failing, planner.on(before, failing), strict=True)
        found |= {query: before for query, plan in plans if not plan.error}
        failing = [query for query in failing if query not in found]
    return found


def _has_lost(table: Table, name: str, schema: Schema) -> bool:
    """Whether an earlier table is gone, or its column of this name is."""
    now = schema.find_table(table.name)
    return now is None or bool(table.find_column(name) and not now.find_column(name))


def _advice(table: Table, column: str, schema: Schema) -> str:
    now = schema.find_table(table.name)
    if now is None or now.find_column(column):
        return ""
    added = [each.name for each in now.columns if not table.find_column(each.name)]
    instead = f", and has gained {', '.join(added)}" if added else ""
    return f"{table.name} has lost {column}{instead}."


RULE = Rule("broken-query", Severity.ERROR, on_query=check, correctness=True)
