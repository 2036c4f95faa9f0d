"""What has to be measured to answer one request, and the answer that the figures give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from idlint import edit
from idlint.measure import verdict, workloads
from idlint.measure.certainty import can_stand, is_certain, is_cheap
from idlint.measure.job import Engine, Specimen
from idlint.measure.request import Request
from idlint.measure.specimens import assumptions, expected_rows, quick_rows, specimen
from idlint.measure.timing import DISTURBED
from idlint.model.edits import AddIndex, AddPublicId, BinaryUuid, IntegerKey, NotNull, TimeOrderKey, UseRowid
from idlint.model.measurement import Change, Child, Figures, Measurement, Outcome, unmeasured
from idlint.model.profile import QUICK_ROWS, Profile
from idlint.model.schema import ForeignKey, Table, fold

#: Bytes per row hardly change with the size, so a verdict on them alone needs no more rows than this.
FEW_ROWS = 10_000
MOST_CHILDREN = 3


@dataclass(frozen=True, eq=False)
class Trial:
    """Two versions of a table, to be measured side by side."""

    current: Specimen
    proposed: Specimen
    profile: Profile
    #: Also add the proposed rows to a table that holds the current ones.
    mixed: bool = False


@dataclass(frozen=True, slots=True)
class Reading:
    current: Figures
    proposed: Figures
    mixed: Figures | None = None


class Study:
    """Raises IdlintError when the edits cannot be made, or no rows can be."""

    def __init__(self, request: Request) -> None:
        self._request, self._profile = request, request.profile
        self._table = request.schema.table(request.table)
        self._criteria = verdict.criteria(request.edits)
        # NOT NULL changes no stored byte.
        stored = tuple(item for item in request.edits if not isinstance(item, NotNull))
        edited = edit.apply(request.schema, request.table, request.edits, request.profile.target)
        self._proposed = edited.schema if stored else request.schema
        self._mixed = bool(stored) and all(isinstance(item, TimeOrderKey) for item in stored)
        wanted = expected_rows(self._table, self._profile)
        largest = self._trial(self._table.name, wanted)
        self._expected = largest.current.rows
        self._capped = self._expected < wanted
        self._record = largest.current.plan.record_size(self._table.name)
        self._children = list(self._copying_children())
        self._sizes = self._stages()

    def trials(self) -> list[Trial]:
        """What to measure next: the table, then its children."""
        rows, name = self._sizes[0], self._table.name
        trials = [replace(self._trial(name, rows), mixed=self._mixed)]
        for child in self._children[:MOST_CHILDREN]:
            # Only the table itself is followed past the size of a quick run.
            theirs = expected_rows(child, self._profile)
            theirs = theirs if self._profile.full else min(theirs, QUICK_ROWS)
            along = name if self._grows_with(child) else None
            trials.append(self._trial(child.name, min(theirs, rows), along))
        return trials

    def conclude(
        self, trials: Sequence[Trial], readings: Sequence[Reading | str], engine: Engine
    ) -> Outcome | None:
        """The outcome, or None if these sizes cannot tell: then `trials` gives larger ones."""
        own = readings[0]
        assert isinstance(own, Reading)
        children = tuple(
            Child(trial.current.table, trial.current.rows, reading.current, reading.proposed)
            for trial, reading in zip(trials[1:], readings[1:], strict=True)
            if isinstance(reading, Reading)
        )
        differences = self._differences(own, children)
        changes = tuple(change for change in differences if verdict.counts(change))
        found = Measurement(
            engine=engine.name,
            method=engine.method(self._profile),
            rows=trials[0].current.rows,
            expected_rows=self._expected,
            profile=self._profile,
            current=own.current,
            proposed=own.proposed,
            changes=changes,
            mixed=own.mixed,
            children=children,
            assumptions=(*assumptions(trials[0].current), *self._notes(own, children)),
            hurts_from_rows=verdict.hurts_from(own.current, own.proposed),
        )
        self._sizes.pop(0)
        if not self._sizes or is_certain(found, differences):
            return Outcome(verdict.verdict(changes), found)
        # Settling a close call can take ten times as long, so that is left to --full.
        if can_stand(found, differences):
            return Outcome(verdict.verdict(changes), replace(found, is_close_call=True))
        if is_cheap(found, self._sizes[0]):
            return None
        return unmeasured(f"at {found.rows:,} rows the cache still hides any gain; --full settles it")

    def _stages(self) -> list[int]:
        """The sizes to try in turn, until one can tell."""
        if self._profile.full:
            return [self._expected]
        quick = quick_rows(self._request.schema, [self._table.name])
        sizes = [quick * 10**power * step for power in range(6) for step in (1, 3)]
        overflows = self._record > self._profile.page_size // 4
        unclusters = any(isinstance(item, UseRowid) for item in self._request.edits)
        if self._criteria == (verdict.SIZE,) or (overflows and unclusters):
            sizes.insert(0, min(FEW_ROWS, quick))
        return sorted({min(size, self._expected) for size in sizes})

    def _trial(self, table: str, rows: int, along: str | None = None) -> Trial:
        current = specimen(self._request.schema, table, rows, self._profile, along=along)
        proposed = specimen(self._proposed, table, current.rows, self._profile, along=along, like=current)
        if proposed.rows < current.rows:
            # A new unique key can leave room for fewer rows.
            return self._trial(table, proposed.rows, along)
        if table != self._table.name:
            return Trial(current, proposed, self._profile)
        return Trial(self._probed(current), self._probed(proposed), self._profile)

    def _probed(self, found: Specimen) -> Specimen:
        table, probes = found.plan.schema.table(found.table), []
        # Clients go on using the old key beside a new integer one, and switch to a new public id.
        named = [item.column for item in self._request.edits if isinstance(item, AddPublicId)]
        if any(isinstance(item, IntegerKey) for item in self._request.edits):
            named += self._table.primary_key[:1]
        if key := workloads.lookup_key(table, named[0] if named else None):
            probes.append(workloads.lookup(found.plan, table, key))
        if found.foreign_keys and (keys := self._newly_indexed(table)):
            probes.append(workloads.parent_delete(found.plan, keys))
        return replace(found, probes=tuple(probes))

    def _newly_indexed(self, table: Table) -> list[ForeignKey]:
        added = [
            item.columns for item in self._request.edits if isinstance(item, AddIndex) and not item.unique
        ]
        return [
            key
            for key in table.foreign_keys
            if any(
                set(map(fold, columns[: len(key.columns)])) == set(map(fold, key.columns))
                for columns in added
            )
        ]

    def _copying_children(self) -> Iterator[Table]:
        """The children that the edits change, largest first."""
        edits = self._request.edits
        shrunk = {item.column for item in edits if isinstance(item, BinaryUuid)}
        ordered = {item.column for item in edits if isinstance(item, TimeOrderKey)}
        found: dict[str, Table] = {}
        for child, key in self._request.schema.references_to(self._table.name):
            pairs = zip(key.columns, key.parent_columns, strict=False)
            leading = {index.columns[0] for index in child.indexes}
            reordered = any(theirs in ordered and ours in leading for ours, theirs in pairs)
            if shrunk.intersection(key.parent_columns) or (reordered and self._grows_with(child)):
                found[child.name] = child
        found.pop(self._table.name, None)
        yield from sorted(found.values(), key=lambda child: -expected_rows(child, self._profile))

    def _grows_with(self, child: Table) -> bool:
        """A far smaller parent is a standing population, any of whom may get the next child."""
        return self._expected * 10 > expected_rows(child, self._profile)

    def _differences(self, own: Reading, children: Sequence[Child]) -> list[Change]:
        """The table's own, or where those are too small to count, the sums over it and its children."""
        found = []
        for change in verdict.differences(own.current, own.proposed, self._criteria):
            total = replace(change, with_children=True)
            for child in children:
                weight = (
                    expected_rows(self._request.schema.table(child.table), self._profile) / self._expected
                )
                for part in verdict.differences(
                    child.current, child.proposed, [(change.workload, change.counter)]
                ):
                    total = replace(
                        total,
                        current=total.current + part.current * weight,
                        proposed=total.proposed + part.proposed * weight,
                    )
            decisive = verdict.counts(total) and not verdict.counts(change)
            found.append(total if decisive else change)
        return found

    def _notes(self, own: Reading, children: Sequence[Child]) -> Iterator[str]:
        if any(cost.is_disturbed for side in (own.current, own.proposed) for cost in side.costs.values()):
            yield DISTURBED
        if self._capped:
            yield f"its keys allow only {self._expected:,} rows"
        schema = self._request.schema
        if together := [child.table for child in children if self._grows_with(schema.table(child.table))]:
            yield f"rows of {', '.join(together)} arrive with their parents (assumed)"
        if len(children) < len(self._children):
            yield f"{len(children)} of {len(self._children)} child tables measured"
