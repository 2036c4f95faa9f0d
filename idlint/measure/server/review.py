"""What a server and its stand-in share: what they refuse to measure, and what their figures must say."""

from abc import abstractmethod
from dataclasses import replace

from idlint.engine.rows import UnfillableError
from idlint.measure.request import Request
from idlint.measure.run import MeasuringEngine, TableVersion
from idlint.model.comparison import Comparison
from idlint.model.edits import AddIndex, AddPublicId, NotNull
from idlint.model.measurement import Counter, Figures, Outcome, unmeasured
from idlint.model.profile import Profile
from idlint.model.schema import Schema, Storage, Table


class ServerLikeEngine(MeasuringEngine):
    #: With the engine's real cache and page size.
    profile: Profile
    #: Only idlint uses the engine, and idlint chose its settings, so its figures can be cached.
    is_private = True

    def reviewed(self, outcome: Outcome, request: Request) -> Outcome:
        """With the engine's caveats; or unmeasured, if this run could not have shown a gain."""
        found = outcome.measurement
        if found is None:
            return outcome
        cached = not request.criteria.is_size_alone and self._is_cached(found.current, found.rows)
        # While all is cached, a server's reads and writes are its own upkeep and not the table's.
        upkeep = (Counter.READS, Counter.WRITES) if cached else ()
        has_gain = any(change.is_gain and change.counter not in upkeep for change in found.changes)
        # Such edits can save no space or page read, so their figures are simply their price.
        only_adds = all(isinstance(edit, AddIndex | AddPublicId | NotNull) for edit in request.edits)
        if not (has_gain or only_adds) and (reason := self._why_a_gain_may_hide(found.rows, cached=cached)):
            return unmeasured(reason)
        notes = [self._too_large(found.rows)] if cached else []
        children = tuple(
            replace(child, current=self._shown(child.current), proposed=self._shown(child.proposed))
            for child in found.children
        )
        found = replace(
            found,
            current=self._shown(found.current),
            proposed=self._shown(found.proposed),
            children=children,
            assumptions=(*found.assumptions, *notes, *self._caveats(request.schema.table(request.table))),
        )
        return replace(outcome, measurement=found)

    def reviewed_comparison(self, found: Comparison, schema: Schema) -> Comparison:
        cached = all(self._is_cached(entry.figures, found.rows) for entry in found.entries if entry.figures)
        notes = [self._too_large(found.rows)] if cached else []
        return replace(
            found,
            entries=tuple(replace(e, figures=e.figures and self._shown(e.figures)) for e in found.entries),
            assumptions=(*found.assumptions, *notes, *self._caveats(schema.table(found.table))),
        )

    @abstractmethod
    def _caveats(self, table: Table) -> list[str]:
        """Phrases on what this engine's copy of the table lacks, and what its figures leave out."""

    @abstractmethod
    def _why_a_gain_may_hide(self, rows: int, *, cached: bool) -> str | None: ...

    def _shown(self, figures: Figures) -> Figures:
        return figures

    def _is_cached(self, figures: Figures, rows: int) -> bool:
        return figures.growth[-1].bytes_per_row * rows <= self.profile.cache_kib * 1024

    def _too_large(self, rows: int) -> str:
        return (
            f"a {self.profile.cache_kib * 1024 / 1e6:,.0f} MB cache that holds all {rows:,} rows,"
            " too large to show the cost of page reads and writes"
        )


def require_innodb(version: TableVersion) -> None:
    schema = version.plan.schema
    if schema.engine.has_storage_engines and schema.table(version.table).storage is not Storage.INNODB:
        raise UnfillableError(f"{version.table} is not an InnoDB table, and only InnoDB counts its pages")


def require_same_indexes(unbuilt_now: set[str], unbuilt_then: set[str], builder: str) -> None:
    """Dropping an index that was never built would seem to gain nothing."""
    if changed := unbuilt_now ^ unbuilt_then:
        raise UnfillableError(f"the index {min(changed)} cannot be built on {builder}")
