"""The fewest indexes that end the scans and sorts of a schema's queries."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from idlint.model.query import ApplicationQuery
from idlint.model.schema import Schema, Table, fold
from idlint.model.selectivity import has_few_values
from idlint.queries.explain import QueryPlan, TrialIndex
from idlint.queries.planner import Effort, Planner
from idlint.sql.names import names_in

if TYPE_CHECKING:
    from idlint.queries.searches import TableSearch

_MAY_SEARCH = re.compile(r"(?i)\b(?:WHERE|ON|LIMIT|FETCH|MIN|MAX)\b")


class Need(NamedTuple):
    """A query that an index would speed up."""

    query: ApplicationQuery
    search: "TableSearch"
    #: With no index it reads the whole table. Otherwise it only sorts what it finds.
    scans: bool

    @property
    def is_minor(self) -> bool:
        """It reads all the rows that it sorts, or much of the table; or it only gives a statistic."""
        return self.search.is_broad or self.search.is_tally or not (self.scans or self.search.stops_early)


@dataclass(slots=True)
class WantedIndex:
    table: str
    columns: tuple[str, ...]
    #: Those that gain most come first.
    needs: list[Need] = field(default_factory=list)

    @property
    def trial(self) -> TrialIndex:
        return TrialIndex(self.table, self.columns)


def wanted_indexes(planner: Planner) -> list[WantedIndex]:
    """The planner uses each of them, for each of its queries, when all of them are there."""
    by_table: dict[str, list[Need]] = defaultdict(list)
    for need in _needs(planner):
        by_table[need.search.table].append(need)
    wanted = [
        index for name, needs in by_table.items() for index in _fewest(planner.schema.table(name), needs)
    ]
    queries = list(dict.fromkeys(need.query for index in wanted for need in index.needs))
    trials = [(query, tuple(i.trial for i in wanted if i.table in query.tables)) for query in queries]
    plans = dict(zip(queries, planner.with_indexes(trials), strict=True))
    for index in wanted:
        served = (need for need in index.needs if _uses(plans[need.query], index.trial))
        index.needs = sorted(served, key=_urgency)
    return [index for index in wanted if index.needs]


def is_unsearched(schema: Schema, table: Table, column: str) -> bool:
    """Whether queries that search the table were found, and none could use an index on this column."""
    named = {query: names_in(query.sql, schema.dialect) for query in schema.queries_on(table.name)}
    searching = [query for query, names in named.items() if names & {"where", "join"}]
    if naming := [query for query in searching if fold(column) in named[query]]:
        from idlint.queries.searches import may_search_by

        return not any(may_search_by(query, schema, table, column) for query in naming)
    return bool(searching)


def _urgency(need: Need) -> tuple[object, ...]:
    """Least for the query to cite. A read is commonly run more often than a delete or an update."""
    query = need.query
    is_write = query.sql[:6].upper() in ("DELETE", "UPDATE")
    return need.is_minor, not need.scans, len(query.tables), is_write, query.location


def _uses(plan: QueryPlan, index: TrialIndex) -> bool:
    return any(f"INDEX {index.name}" in step for step in plan.steps or ())


def _needs(planner: Planner) -> Iterator[Need]:
    """Each slow query is planned with all the indexes that might serve it. Those that change nothing go."""
    efforts = {
        query: planner.effort(planner.plans[query]) for query in planner.planned if not query.is_partial
    }
    slow = [query for query, effort in efforts.items() if any(effort) and _MAY_SEARCH.search(query.sql)]
    if not slow:
        return
    from idlint.queries.searches import searches

    hoped = {query: found for query in slow if (found := searches(query, planner.schema))}
    plans = planner.with_indexes([(query, _trials(found)) for query, found in hoped.items()])
    for (query, found), plan in zip(hoped.items(), plans, strict=True):
        best = planner.effort(plan)
        if plan.steps is None or best >= efforts[query]:
            continue
        used = [search for search in found if _uses(plan, TrialIndex(search.table, search.columns))]
        for search in used[::-1]:
            others = [other for other in used if other is not search]
            without = _effort(planner, query, others) if others else efforts[query]
            if without <= best:
                used = others
            else:
                # A walk through an index that stops early is called a scan too.
                yield Need(query, search, without.scans > best.scans or not search.equal)


def _effort(planner: Planner, query: ApplicationQuery, found: Sequence["TableSearch"]) -> Effort:
    return planner.effort(planner.with_indexes([(query, _trials(found))])[0])


def _trials(found: Sequence["TableSearch"]) -> tuple[TrialIndex, ...]:
    return tuple(dict.fromkeys(TrialIndex(search.table, search.columns) for search in found))


def _fewest(table: Table, needs: Sequence[Need]) -> list[WantedIndex]:
    """Searches that need an order choose first. Any index that starts with one of its columns ends a scan."""
    counts = Counter(column for need in needs for column in need.search.equal)
    keyed = {column for key in table.foreign_keys for column in key.columns}

    def arranged(search: "TableSearch") -> tuple[str, ...]:
        """First come the columns of an index that could be widened, then those that serve most."""
        present = (i.columns for i in table.indexes if set(i.columns) <= set(search.equal) and not i.where)
        start = max(present, key=len, default=())
        rest = sorted((c for c in search.equal if c not in start), key=lambda c: (-counts[c], c not in keyed))
        return (*start, *rest, *search.then)

    wanted: list[WantedIndex] = []
    for need in sorted(needs, key=lambda n: (n.is_minor, not n.search.stops_early, len(n.search.columns))):
        search = need.search
        index = next((each for each in wanted if _fits(each.columns, search)), None)
        if index:
            index.columns += tuple(column for column in arranged(search) if column not in index.columns)
        elif need.scans and not search.stops_early:
            leads = search.equal or search.then[:1]
            index = next((each for each in wanted if each.columns[0] in leads), None)
        elif search.stops_early:
            index = next((each for each in wanted if _gives_order(table, each.columns, search)), None)
        if index is None:
            wanted.append(index := WantedIndex(table.name, arranged(search)))
        index.needs.append(need)
    for index in wanted:
        index.columns = _without_key(
            table, index.columns, [other.columns for other in wanted if other is not index]
        )
    return wanted


def _fits(columns: tuple[str, ...], search: "TableSearch") -> bool:
    """Whether an index serves a search in full, or would with more columns at its end."""
    count = len(search.equal)
    follows = all(own == wanted for own, wanted in zip(columns[count:], search.then, strict=False))
    return set(columns[:count]) <= set(search.equal) and follows


def _gives_order(table: Table, columns: tuple[str, ...], search: "TableSearch") -> bool:
    """Whether an index has a search's order, and all its columns but states, which the walk can skip."""
    lead = columns[: -len(search.then)]
    skipped = (table.column(name) for name in search.equal if name not in lead)
    is_ordered = bool(lead) and set(lead) <= set(search.equal) and columns[len(lead) :] == search.then
    return is_ordered and all(has_few_values(table, column) for column in skipped)


def _without_key(table: Table, columns: tuple[str, ...], others: list[tuple[str, ...]]) -> tuple[str, ...]:
    """An entry ends with its row's clustered key anyway. It stays where the rest would look like a copy."""
    key = table.clustered_index.columns if table.clustered_index else ()
    rest = columns[: -len(key)] if key and columns[-len(key) :] == key else ()
    starts = [other[: len(rest)] for other in (*others, *(index.columns for index in table.indexes))]
    return rest if rest and rest not in starts else columns
