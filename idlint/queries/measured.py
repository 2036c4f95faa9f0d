"""An application's query as the benchmark runs it. Importing this module imports sqlglot, which is slow."""

from sqlglot import exp
from sqlglot.errors import SqlglotError

from idlint.model.query import ApplicationQuery, ColumnValue, Query
from idlint.model.schema import Schema, Table, fold
from idlint.model.selectivity import is_waiting_state
from idlint.queries.parsed import Predicate, QueryScope, compared, is_below
from idlint.queries.syntax import as_read, numbered, tree_of
from idlint.sql.names import names_in

#: The rows that a LIMIT with a parameter asks for, and those on the far side of a range with one bound.
PAGE_ROWS = 20
RANGE_ROWS = 100

_VALUE = "value"


def as_measured(query: ApplicationQuery, schema: Schema) -> Query | None:
    """Its search as one SELECT, with values that the generated rows have. None if it cannot be made one."""
    tree = tree_of(query.sql, schema.dialect)
    if tree is None or (select := _search(tree.copy())) is None:
        return None
    for condition in list(select.find_all(exp.Predicate)):
        if scope := QueryScope.around(condition, schema):
            _bind(condition, scope, schema)
    for clause in select.find_all(exp.Limit, exp.Offset):
        if isinstance(clause.expression, exp.Placeholder):
            clause.expression.meta[_VALUE] = PAGE_ROWS if isinstance(clause, exp.Limit) else 0
    for lock in list(select.find_all(exp.Lock)):
        lock.pop()
    try:
        sql, marks = numbered(select, schema.dialect)
    except (SqlglotError, RecursionError, ValueError):
        return None
    values = tuple(mark.meta.get(_VALUE, "1") for mark in marks)
    return Query(_name(query, schema), sql, values, query.location)


def _name(query: ApplicationQuery, schema: Schema) -> str:
    """`views.py:16`, with as many folders as tell its file from others, and `#2` for a line's second."""
    path, line = query.location.path, query.location.line
    others = {each.location.path for each in schema.queries} - {path}
    parts = path.split("/")
    ends = ("/".join(parts[-count:]) for count in range(1, len(parts)))
    file = next((end for end in ends if not any(f"/{other}".endswith(f"/{end}") for other in others)), path)
    beside = (q.sql for q in schema.queries if q.location.line == line and q.location.path == path)
    earlier = list(dict.fromkeys((*beside, query.sql))).index(query.sql)
    return f"{file}:{line}" + f"#{earlier + 1}" * bool(earlier)


def _search(tree: exp.Expr) -> exp.Expr | None:
    for part in list(tree.find_all(exp.CTE)):
        if isinstance(part.this, exp.Insert | exp.Update | exp.Delete):
            part.set("this", as_read(part.this))
    if isinstance(tree, exp.Insert):
        return tree.expression.pop() if isinstance(tree.expression, exp.Query) else None
    if not isinstance(tree, exp.Update | exp.Delete):
        return tree if isinstance(tree, exp.Query) else None
    # It reads each row whole, as the change must.
    tree.set("returning", None)
    return as_read(tree)


def _bind(condition: exp.Expr, scope: QueryScope, schema: Schema) -> None:
    """No generated row has the application's constants, or a NULL, so the row's own values stand in."""
    if (found := compared(condition, scope)) is None:
        return
    (alias, column), predicate, values = found
    table = scope.sources[alias]
    assert table
    is_fixed = _selects_an_index(table, column, schema)
    if predicate is Predicate.IS_NULL:
        is_indexed = any(column in index.columns for index in table.indexes)
        if not (is_fixed or is_indexed or isinstance(condition.parent, exp.Not)):
            condition.replace(exp.true())
        return
    for value in (value for value in values if not value.find(exp.Column, exp.Select)):
        is_state = isinstance(value, exp.Literal) and is_waiting_state(value.name)
        if is_state or (is_fixed and not value.find(exp.Placeholder)):
            continue
        mark = exp.Placeholder()
        mark.meta[_VALUE] = ColumnValue(table.name, column, _edge(condition, value, scope))
        value.replace(mark)


def _selects_an_index(table: Table, column: str, schema: Schema) -> bool:
    return any(fold(column) in names_in(index.where or "", schema.dialect) for index in table.indexes)


def _edge(condition: exp.Expr, value: exp.Expr, scope: QueryScope) -> int | None:
    """A range with one bound and no LIMIT is taken to want the few oldest or newest rows."""
    select, ranges = condition.find_ancestor(exp.Select), (exp.GT, exp.GTE, exp.LT, exp.LTE)
    if not isinstance(condition, ranges) or select is None or select.args.get("limit"):
        return None
    columns = [found[0] for other in select.find_all(*ranges) if (found := compared(other, scope))]
    if (own := compared(condition, scope)) and columns.count(own[0]) > 1:
        return None
    return RANGE_ROWS if is_below(condition, value) else -RANGE_ROWS
