"""A query of the application that scans or sorts a table."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from idlint import edit
from idlint.checks.indexes import can_be_dropped, finds_rows_by, serves
from idlint.checks.proposals import listed, new_index
from idlint.checks.rule import Rule, TableSubject
from idlint.model.edits import AddIndex, DropIndex
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, JointEdits, Proposal, ProposalKind, Severity
from idlint.model.measurement import INDEX_COSTS, Criteria, Workload
from idlint.model.prose import first_few
from idlint.model.query import ApplicationQuery, ColumnValue
from idlint.model.schema import Index
from idlint.queries.planner import Planner
from idlint.queries.wanted import WantedIndex, wanted_indexes

_MOST_MEASURED, _MOST_NAMED = 3, 3


def check(subject: TableSubject) -> Iterator[Finding]:
    if (planner := subject.planner) is None:
        return
    if not subject.memo:
        subject.memo.update({table.name: [] for table in subject.schema.tables})
        for wanted in wanted_indexes(planner):
            subject.memo[wanted.table].append(wanted)
    proposed = [(wanted, _proposal(subject, wanted, planner)) for wanted in subject.memo[subject.table.name]]
    for wanted, proposal in proposed:
        first = wanted.needs[0]
        yield subject.finding(
            _message(wanted),
            wanted.columns,
            replace(proposal, measured_with=_joint(wanted, proposed)),
            location=first.query.location,
            severity=Severity.NOTE if first.is_minor else Severity.WARNING,
            confidence=Confidence.LIKELY,
            label=f"no index starts with {listed(wanted.columns)}",
            hint=_others(wanted),
        )


def _message(wanted: WantedIndex) -> str:
    _, search, scans = wanted.needs[0]
    order = listed(search.then)
    if not scans:
        return (
            f"a query finds rows of {wanted.table} by {listed(search.equal)}, and sorts them all by {order}"
        )
    if search.stops_early and not search.equal:
        return f"a query reads all of {wanted.table} for its first rows by {order}"
    return f"a query scans {wanted.table} for {listed(search.equal or search.then)}"


def _others(wanted: WantedIndex) -> str:
    places = list(dict.fromkeys(str(need.query.location) for need in wanted.needs))[1:]
    return f"The same index serves {first_few(places, _MOST_NAMED)}." if places else ""


def _is_needed_with(wanted: WantedIndex, other: WantedIndex) -> bool:
    """Whether the query that is cited for one index would still scan without the other."""
    first = wanted.needs[0]
    return any(n.query == first.query and n.scans and n.is_minor <= first.is_minor for n in other.needs)


def _elsewhere(subject: TableSubject, wanted: WantedIndex) -> Iterator[tuple[str, AddIndex]]:
    """The indexes that its query needs on other tables. While one is missing, a join may use none."""
    for name in (name for name in wanted.needs[0].query.tables if name != wanted.table):
        for other in (each for each in subject.memo.get(name, ()) if _is_needed_with(wanted, each)):
            added = new_index(replace(subject, table=subject.schema.table(name)), other.columns, unique=False)
            with suppress(edit.EditError):
                edit.apply(subject.schema, name, (added,), subject.profile.target)
                yield name, added


def _joint(wanted: WantedIndex, proposed: Sequence[tuple[WantedIndex, Proposal]]) -> JointEdits | None:
    """`a = ? OR b = ?` scans until both columns have an index, so neither gains anything alone."""
    needed = [(other, proposal) for other, proposal in proposed if _is_needed_with(wanted, other)]
    if not wanted.needs[0].scans or len(needed) < 2:
        return None
    edits = dict.fromkeys(each for _, proposal in needed for each in proposal.edits)
    which = ", ".join(listed(other.columns) for other, _ in needed)
    note = f"an index on each of {which}, since the query needs them all"
    return JointEdits(tuple(edits), f"with all {len(needed)} indexes", note)


def _proposal(subject: TableSubject, wanted: WantedIndex, planner: Planner) -> Proposal:
    from idlint.queries.measured import RANGE_ROWS, as_measured

    table, columns = subject.table, wanted.columns
    needs = [need for need in wanted.needs if need.is_minor == wanted.needs[0].is_minor]
    distinct: dict[str, ApplicationQuery] = {}
    for need in needs:
        distinct.setdefault(need.query.sql, need.query)
    chosen = list(distinct.values())[:_MOST_MEASURED]
    queries = tuple(filter(None, (as_measured(query, subject.schema) for query in chosen)))
    keys = (key.columns for key in table.foreign_keys if set(key.columns) == set(columns[: len(key.columns)]))
    serves_key = any(not finds_rows_by(table, key) for key in keys)
    workloads = (Workload.PARENT_DELETE,) * serves_key
    given = tuple(_elsewhere(subject, wanted))
    criteria = INDEX_COSTS | Criteria(workloads, queries, needs_full_parents=not needs[0].scans, given=given)
    added = new_index(subject, columns, unique=False)
    narrow = _widened(subject, added, planner)
    advice = (
        f"Widen the index {narrow.name} to {listed(columns)}."
        if narrow
        else f"Add an index on {listed(columns)}."
    )
    advice += " It serves the foreign key too." * serves_key + " No query changes."
    others = [f"{name} ({', '.join(index.columns)})" for name, index in given]
    advice += f" The query needs an index on {' and on '.join(others)} as well." * bool(others)
    title = "wider index" if narrow else "with an index"
    proposal = subject.propose(
        ProposalKind.ADD_INDEX, added, criteria, title=title, advice=advice, detail=",".join(columns)
    )
    values = (value for query in queries for value in query.parameters if isinstance(value, ColumnValue))
    caveats = (f"{RANGE_ROWS} rows within a range that has one bound (assumed)",) * any(v.row for v in values)
    caveats += tuple(f"an index on {other} already there" for other in others)
    return replace(proposal, edits=(added, DropIndex(narrow.name)) if narrow else (added,), caveats=caveats)


def _widened(subject: TableSubject, added: AddIndex, planner: Planner) -> Index | None:
    """An index that the new one can replace, with no query the worse for it."""
    schema, table, target = subject.schema, subject.table, subject.profile.target
    spare = [i for i in table.indexes if not i.unique and i.columns == added.columns[: len(i.columns)]]
    # MySQL does not let go of a foreign key's index, even for the moment before the wider one is made.
    held = {key.columns[0] for key in table.foreign_keys} if schema.engine.indexes_foreign_keys else set()
    for narrow in (i for i in spare if can_be_dropped(schema, table, i) and i.columns[0] not in held):
        try:
            after = edit.apply(schema, table.name, (added, DropIndex(narrow.name)), target).schema
        except edit.EditError:
            continue
        wide = after.table(table.name).find_index(added.name)
        queries = [query for query in schema.queries_on(table.name) if planner.plans[query].steps is not None]
        plans = zip(queries, planner.on(after, queries, {n for q in queries for n in q.tables}), strict=True)
        if (
            wide
            and serves(wide, narrow)
            and all(planner.effort(p) <= planner.effort(planner.plans[q]) for q, p in plans)
        ):
            return narrow
    return None


RULE = Rule("missing-index", Severity.WARNING, on_table=check)
