"""Which runs one request needs, and the outcome that their figures give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from idlint import edit
from idlint.measure import verdict, versions, workloads
from idlint.measure.certainty import can_stand, has_certain_gain, is_certain, is_worth_settling
from idlint.measure.request import Request
from idlint.measure.run import MeasuringEngine, Run, TableVersion, WorkloadPlan
from idlint.measure.sharing import RunFigures
from idlint.measure.timing import DISTURBED
from idlint.measure.versions import expected_rows, table_version
from idlint.model.edits import AddIndex, AddPublicId, BinaryUuid, IntegerKey, NotNull, TimeOrderKey, UseRowid
from idlint.model.measurement import Change, Child, Figures, Measurement, Outcome, Workload, unmeasured
from idlint.model.profile import QUICK_ROWS
from idlint.model.query import Query
from idlint.model.schema import ForeignKey, Table, fold

#: Bytes per row hardly change with the size, so a verdict on them alone needs no more rows than this.
FEW_ROWS = 10_000


class MeasurementPlan:
    """Raises IdlintError when the edits cannot be made, or no rows can be generated."""

    def __init__(self, request: Request) -> None:
        for name, index in request.criteria.given:
            schema = edit.apply(request.schema, name, (index,), request.profile.target).schema
            request = replace(request, schema=schema)
        self._request, self._profile, self._criteria = request, request.profile, request.criteria
        self._table = request.schema.table(request.table)
        self._queries: dict[str, Query] = {}
        #: Why a query is not measured, by its name.
        self._left_out: dict[str, str] = {}
        for query in (*self._criteria.queries, *self._criteria.guards):
            if query.name in tuple(Workload) or self._queries.setdefault(query.name, query) != query:
                self._left_out[query.name] = "another workload has that name"
            elif unbuilt := workloads.object_in(request.schema, query):
                self._left_out[query.name] = f"it reads the {unbuilt.kind} {unbuilt.name}, which is not built"
                del self._queries[query.name]
        read = {name for q in self._queries.values() for name in workloads.tables_in(request.schema, q)}
        self._joined = sorted(read - {self._table.name})
        # NOT NULL changes no stored byte.
        stored = tuple(item for item in request.edits if not isinstance(item, NotNull))
        edited = edit.apply(request.schema, request.table, request.edits, request.profile.target)
        self._proposed = edited.schema if stored else request.schema
        only_reorders = bool(stored) and all(isinstance(item, TimeOrderKey) for item in stored)
        self._mixed = only_reorders and request.is_detailed
        self._takes_children = request.is_detailed
        wanted = expected_rows(self._table, self._profile)
        largest = self._run(self._table.name, wanted).versions[0]
        self._expected = largest.rows
        self._capped = self._expected < wanted
        self._record = largest.plan.record_size(self._table.name)
        self._children = versions.largest_children(request.schema, self._table, self._profile, self._changes)
        self._sizes = self._stages()
        #: The outcome so far, if it can stand where the budget does not reach the next size.
        self.close_call: Outcome | None = None

    def runs(self) -> list[Run]:
        """What to measure next: the table, then its children. Each has a current and a proposed version."""
        rows, name = self._sizes[0], self._table.name
        runs = [replace(self._run(name, rows), mixed=frozenset([1] if self._mixed else []))]
        for child in self._children[: versions.MOST_CHILDREN] if self._takes_children else ():
            # Only the table itself is followed past the size of a quick run.
            theirs = expected_rows(child, self._profile)
            theirs = theirs if self._profile.full else min(theirs, QUICK_ROWS)
            along = name if self._grows_with(child) else None
            runs.append(self._run(child.name, min(theirs, rows), along))
        return runs

    def conclude(
        self, measured: Sequence[tuple[TableVersion, RunFigures]], engine: MeasuringEngine
    ) -> Outcome | None:
        """Takes each run's current version and figures. None if they cannot tell: ask `runs` again."""
        (version, own), *others = measured
        if reason := next((each for each in own if isinstance(each, str)), None):
            return unmeasured(reason)
        current, proposed, *mixed = (each for each in own if isinstance(each, Figures))
        children = tuple(
            Child(child.table, child.rows, now, then)
            for child, (now, then) in others
            if isinstance(now, Figures) and isinstance(then, Figures)
        )
        differences = self._differences(current, proposed, ())
        if self._children and not any(change.is_gain and verdict.counts(change) for change in differences):
            if not self._takes_children:
                self._takes_children = True
                return None
            differences = self._differences(current, proposed, children)
        changes = tuple(change for change in differences if verdict.counts(change))
        reasons = {**proposed.left_out, **current.left_out, **self._left_out}
        left_out = {name: f"the query {name} left out ({reason})" for name, reason in reasons.items()}
        # The gain may lie in the very query that is missing, so its absence refutes nothing.
        missing = [left_out[query.name] for query in self._criteria.queries if query.name in left_out]
        if missing and not any(change.is_gain for change in changes):
            return unmeasured(missing[0])
        notes = self._notes(current, proposed, children)
        found = Measurement(
            engine=engine.name,
            method=engine.method(self._profile),
            rows=version.rows,
            expected_rows=self._expected,
            profile=self._profile,
            current=current,
            proposed=proposed,
            changes=changes,
            mixed=mixed[0] if mixed else None,
            children=children,
            assumptions=(*versions.assumptions(version), *notes, *left_out.values()),
            hurts_from_rows=verdict.hurts_from(current, proposed) if self._request.is_detailed else None,
        )
        self._sizes.pop(0)
        if not self._sizes or is_certain(found, differences):
            return Outcome(verdict.verdict(changes), found)
        if can_stand(found, differences):
            found = replace(found, is_close_call=True, has_certain_gain=has_certain_gain(found, differences))
            self.close_call = Outcome(verdict.verdict(changes), found)
        else:
            self.close_call = None
        if is_worth_settling(found, differences, self._request.edits, self._sizes[0]):
            return None
        best = max((1 - each.proposed / each.current for each in differences if each.is_gain), default=0)
        seen = f"it saves at most {best:.0%}, and the cache may hide more"
        seen = seen if 0.05 <= best < 1 - 1 / verdict.LEAST_RATIO else "the cache still hides any gain"
        return self.close_call or unmeasured(f"at {found.rows:,} rows {seen}; --full settles it")

    def _stages(self) -> list[int]:
        """The sizes to try in turn, until one can tell."""
        if self._profile.full:
            return [self._expected]
        quick = versions.quick_rows(self._request.schema, [self._table.name])
        sizes = [quick * 10**power * step for power in range(6) for step in (1, 3)]
        overflows = self._record > self._profile.page_size // 4
        unclusters = any(isinstance(item, UseRowid) for item in self._request.edits)
        if self._criteria.is_size_alone or (overflows and unclusters):
            sizes.insert(0, min(FEW_ROWS, quick))
        return sorted({min(size, self._expected) for size in sizes})

    def _run(self, table: str, rows: int, along: str | None = None) -> Run:
        is_own = table == self._table.name
        joined = self._joined if is_own else ()
        share = min(1.0, rows / expected_rows(self._table, self._profile))
        share = share if is_own and self._criteria.needs_full_parents else 1.0
        version = partial(
            table_version, profile=self._profile, joined=joined, along=along, parent_share=share
        )
        current = version(self._request.schema, table, rows)
        proposed = version(self._proposed, table, current.rows, like=current)
        if proposed.rows < current.rows:
            # A new unique key can leave room for fewer rows.
            return self._run(table, proposed.rows, along)
        both = (replace(v, workloads=tuple(self._workloads(v))) if is_own else v for v in (current, proposed))
        return Run(tuple(both), self._profile, is_detailed=self._request.is_detailed)

    def _workloads(self, version: TableVersion) -> Iterator[WorkloadPlan]:
        plan, table = version.plan, version.plan.schema.table(version.table)
        # Clients go on using the old key beside a new integer one, and switch to a new public id.
        named = [item.column for item in self._request.edits if isinstance(item, AddPublicId)]
        if any(isinstance(item, IntegerKey) for item in self._request.edits):
            named += self._table.primary_key[:1]
        looks_up = self._request.is_detailed or Workload.LOOKUP in self._criteria.workloads
        if looks_up and (key := workloads.lookup_key(table, named[0] if named else None)):
            yield workloads.reading(
                plan, workloads.lookup(table, key, plan.schema.dialect), workloads.LOOKUPS
            )
        for query in self._queries.values():
            try:
                yield workloads.reading(plan, query, workloads.QUERY_OPERATIONS)
            except workloads.QueryError as error:
                self._left_out[query.name] = str(error)
        deletes_parents = Workload.PARENT_DELETE in self._criteria.workloads and version.foreign_keys
        if deletes_parents and (keys := self._newly_indexed(table)):
            yield workloads.parent_delete(plan, keys)

    def _newly_indexed(self, table: Table) -> list[ForeignKey]:
        """The foreign keys whose columns lead a new index."""
        added = [e.columns for e in self._request.edits if isinstance(e, AddIndex) and not e.unique]
        leads = [set(map(fold, columns[: n + 1])) for columns in added for n in range(len(columns))]
        return [key for key in table.foreign_keys if set(map(fold, key.columns)) in leads]

    def _changes(self, child: Table, key: ForeignKey) -> bool:
        """Whether the edits shrink a child's copy of the key, or reorder an index on that copy."""
        shrunk = {item.column for item in self._request.edits if isinstance(item, BinaryUuid)}
        ordered = {item.column for item in self._request.edits if isinstance(item, TimeOrderKey)}
        pairs = zip(key.columns, key.parent_columns, strict=False)
        leading = {index.columns[0] for index in child.indexes}
        reordered = any(theirs in ordered and ours in leading for ours, theirs in pairs)
        return not shrunk.isdisjoint(key.parent_columns) or (reordered and self._grows_with(child))

    def _grows_with(self, child: Table) -> bool:
        """Whether children arrive with their parents. Those of a far smaller parent go to any of its rows."""
        return self._expected * 10 > expected_rows(child, self._profile)

    def _differences(self, current: Figures, proposed: Figures, children: Sequence[Child]) -> list[Change]:
        """The table's own, or where those are too small to count, the sums over it and its children."""
        found = []
        judged = verdict.judged_on((*self._criteria.workloads, *self._queries))
        for change in verdict.differences(current, proposed, judged):
            is_guard = self._queries.get(change.workload or "") not in (None, *self._criteria.queries)
            if is_guard and change.proposed < change.current + verdict.LEAST_GUARD_PAGES:
                continue
            now, then, criterion = change.current, change.proposed, (change.workload, change.counter)
            for child in children:
                rows = expected_rows(self._request.schema.table(child.table), self._profile)
                for part in verdict.differences(child.current, child.proposed, [criterion]):
                    now += part.current * (rows / self._expected)
                    then += part.proposed * (rows / self._expected)
            total = Change(*criterion, now, then, with_children=True)
            decisive = verdict.counts(total) and not verdict.counts(change)
            found.append(total if decisive else change)
        return found

    def _notes(self, current: Figures, proposed: Figures, children: Sequence[Child]) -> Iterator[str]:
        if any(cost.is_disturbed for side in (current, proposed) for cost in side.costs.values()):
            yield DISTURBED
        if self._capped:
            yield f"its keys allow only {self._expected:,} rows"
        schema = self._request.schema
        if together := [child.table for child in children if self._grows_with(schema.table(child.table))]:
            yield f"rows of {', '.join(together)} arrive with their parents (assumed)"
        if len(children) < len(self._children):
            yield f"{len(children)} of {len(self._children)} child tables measured"
