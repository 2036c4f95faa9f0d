"""The index that would best serve one query's use of one table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from idlint.model.query import ApplicationQuery
from idlint.model.schema import Index, Kind, Schema, Table, fold
from idlint.model.selectivity import has_few_values, is_flag, is_waiting_state, rises
from idlint.queries.parsed import Filter, Predicate, TableUse, parse
from idlint.queries.planner import is_in_twin
from idlint.sql.names import names_in
from idlint.sql.tokens import tokenize

_MOST_EQUAL, _MOST_ORDERED = 3, 2
_RANGES = (Predicate.RANGE, Predicate.BETWEEN)


@dataclass(frozen=True, slots=True)
class TableSearch:
    table: str
    #: Columns with one value each, which an index can have in any order.
    equal: tuple[str, ...]
    #: Those that must follow them, for a range or an order.
    then: tuple[str, ...] = ()
    #: It stops after the first rows in the order of `then`.
    stops_early: bool = False
    #: Its columns alone may select much of the table.
    is_broad: bool = False
    #: It sums up the rows that are old or in some state, as a page of statistics does.
    is_tally: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return self.equal + self.then


def searches(query: ApplicationQuery, schema: Schema) -> list[TableSearch]:
    """Those that an index might speed up. A query that means to read everything has none."""
    parsed = parse(query, schema)
    uses = [(schema.table(use.table), use) for use in parsed.uses] if parsed else []
    uses = [
        (t, use)
        for t, use in uses
        if t.complete and not t.partition_of and not _may_be_served(t, query, schema)
    ]
    # PostgreSQL keeps NULLs at one end of an index, and SQLite's planner cannot tell which.
    can_order = schema.engine.is_embedded or "nulls" not in names_in(query.sql, schema.dialect)
    picked = [use for table, use in uses if any(_is_selective(table, each) for each in use.filters)]
    # Where a join starts from a few rows of one table, there is little to sort in the others.
    starts = [use for use in picked if use.joins]
    found: list[TableSearch] = []
    for table, use in uses:
        follows = bool(starts and use.joins) and use not in starts
        is_tally = use.is_summary and all(
            f.constants or f.is_below for f in (*use.filters, *use.alternatives)
        )
        own = _by_filters(table, use, can_order=can_order and not follows)
        found += (replace(search, is_tally=is_tally) for search in own)
    if picked or any(use.is_limited for _, use in uses):
        found += [
            TableSearch(t.name, (column,))
            for t, use in uses
            for column in use.joins
            if not t.has_index_on(column)
        ]
    return list(dict.fromkeys(found))


def may_search_by(query: ApplicationQuery, schema: Schema, table: Table, column: str) -> bool:
    """Whether a query that names a column could use an index on it. One that cannot be made out could."""
    parsed = parse(query, schema)
    uses = [use for use in parsed.uses if use.table == table.name] if parsed else []
    if not uses:
        return not (parsed and parsed.verb == "INSERT" and query.tables[0] == table.name)
    return any(
        use.has_other_conditions
        or column in (*use.joins, *(each.column for each in (*use.filters, *use.alternatives)))
        for use in uses
        if not _gives_unique_key(table, use)
    )


def _gives_unique_key(table: Table, use: TableUse) -> bool:
    return any(set(index.columns) <= set(use.columns(Predicate.EQUAL)) for index in table.unique_indexes)


def _by_filters(table: Table, use: TableUse, *, can_order: bool) -> Iterator[TableSearch]:
    if _gives_unique_key(table, use):
        return
    narrow = _columns(table, [f for f in use.filters if _is_selective(table, f)])
    lists = set(use.columns(Predicate.ONE_OF))
    order = (
        [c for c in use.order if c not in use.columns(Predicate.EQUAL)][:_MOST_ORDERED] if can_order else []
    )
    bounds = [f.column for f in use.filters if f.predicate in _RANGES and not f.constants]
    bounds += use.columns(Predicate.BETWEEN)
    ranges = [c for c in bounds if bounds.count(c) > 1 or rises(table.column(c)) or use.is_limited]
    kinds = [
        f
        for f in use.filters
        if f.predicate is Predicate.EQUAL and not is_flag(table, table.column(f.column))
    ]
    broad = _columns(table, [f for f in kinds if not f.constants])
    # A condition that no index serves could make it walk the whole order for a few rows.
    may_walk = not narrow and (use.has_other_conditions or use.alternatives or set(ranges) - set(order))
    if order and use.is_limited and lists.isdisjoint(narrow) and not may_walk:
        if not any(_is_ordered_for(index, use, narrow or broad, order) for index in table.indexes):
            yield TableSearch(table.name, narrow or broad, tuple(order), stops_early=True)
    elif narrow or ranges:
        then = ranges[:1] or (order if lists.isdisjoint(narrow) else [])
        is_broad = not narrow and bounds.count(ranges[0]) == 1 and _leaves_old_rows(use, ranges[0])
        yield TableSearch(table.name, narrow, tuple(c for c in then if c not in narrow), is_broad=is_broad)
    elif use.alternatives and all(_is_selective(table, branch) for branch in use.alternatives):
        yield from (TableSearch(table.name, (branch.column,)) for branch in use.alternatives)
    elif broad:
        yield TableSearch(table.name, broad, is_broad=True)


def _is_ordered_for(index: Index, use: TableUse, equal: Sequence[str], order: Sequence[str]) -> bool:
    """Whether an index gives a page in order already. An outer query may still sort that page."""
    given = use.columns(Predicate.EQUAL, Predicate.IS_NULL)
    lead = list(takewhile(lambda part: part.column in given, index.parts))
    rest = index.parts[len(lead) : len(lead) + len(order)]
    return (
        is_in_twin(index)
        and set(equal) <= {part.column for part in lead}
        and [part.column for part in rest] == list(order)
        and len({part.descending for part in rest}) == 1
        and all(part.collation in (None, "binary") for part in (*lead, *rest))
    )


def _leaves_old_rows(use: TableUse, column: str) -> bool:
    """In `made_at < ? AND done = 0` the rows that are done stay, so in time the range is the whole table."""
    picks = any(f.constants or f.predicate is Predicate.IS_NULL for f in use.filters if f.column != column)
    return picks and any(f.is_below for f in use.filters if f.column == column)


def _is_selective(table: Table, condition: Filter) -> bool:
    """Whether it picks a few rows, however many the table has."""
    column = table.column(condition.column)
    if condition.predicate not in (Predicate.EQUAL, Predicate.ONE_OF) or column.kind is Kind.JSON:
        return False
    if condition.constants:
        # A value that is written into a query is one of a few.
        return all(map(is_waiting_state, condition.constants)) and not is_flag(table, column)
    return not has_few_values(table, column)


def _columns(table: Table, filters: Sequence[Filter]) -> tuple[str, ...]:
    named = {each.column for each in filters}
    return tuple(column.name for column in table.columns if column.name in named)[:_MOST_EQUAL]


def _may_be_served(table: Table, query: ApplicationQuery, schema: Schema) -> bool:
    """Whether a server has an index that its twin lacks, and the query names all that it needs."""
    special = [] if schema.engine.is_embedded else [i for i in table.indexes if not is_in_twin(i)]
    if not special:
        return False
    tokens = tokenize(query.sql, schema.dialect)
    start = next((token.start for token in tokens if token.word in ("FROM", "WHERE")), 0)
    named, columns = names_in(query.sql[start:], schema.dialect), {fold(c.name) for c in table.columns}
    for index in special:
        leads = index.parts[:1] if index.method == "btree" else index.parts
        for part in leads:
            term = tokenize(part.expression or "", schema.dialect)
            calls = {
                fold(t.name) for t, after in pairwise(term) if after.word == "(" and t.text.isidentifier()
            }
            words = names_in(f"{part.expression or ''} {index.where or ''}", schema.dialect)
            if (words & columns) | calls | ({fold(part.column)} if part.column else set()) <= named:
                return True
    return False
