"""Where a table was measured, and what must therefore be said of its figures, or withheld."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from idlint.measure import verdict
from idlint.measure.request import Request
from idlint.measure.server.engine import ServerEngine
from idlint.measure.server.stand_in import StandIn
from idlint.model.comparison import Comparison
from idlint.model.edits import AddIndex, AddPublicId, Edit, NotNull
from idlint.model.measurement import Counter, Figures, Outcome, unmeasured, untried
from idlint.model.profile import Profile
from idlint.model.schema import Schema, Table

NO_SIZE = untried("only a real InnoDB can show its size: measure it with --server local, or --server URL")
_NO_GAIN = unmeasured(
    "the SQLite stand-in shows no gain in pages, and cannot show size: measure it with --server"
)


@dataclass(frozen=True)
class Venue:
    engine: ServerEngine | StandIn
    #: With the engine's real cache and page size.
    profile: Profile
    #: Only idlint uses the engine, and idlint chose its settings, so its figures can be kept.
    is_private: bool

    def reviewed(self, outcome: Outcome, request: Request) -> Outcome:
        """A run that could not have shown a gain does not refute the advice."""
        found = outcome.measurement
        if found is None:
            return outcome
        on_pages = verdict.criteria(request.edits) != (verdict.SIZE,)
        cached = on_pages and self._is_cached(found.current, found.rows)
        # While all is cached, a server's reads and writes are its own upkeep and not the table's.
        upkeep = (Counter.READS, Counter.WRITES) if cached else ()
        has_gain = any(change.is_gain and change.counter not in upkeep for change in found.changes)
        if not has_gain and not _only_adds(request.edits):
            if isinstance(self.engine, StandIn):
                return _NO_GAIN
            if cached:
                remedy = (
                    "measure more rows, with --rows and --full" if self.is_private else "use --server local"
                )
                return unmeasured(f"the server has {self._too_large(found.rows)}: {remedy}")
        notes = self._notes(request.schema.table(request.table), found.rows, cached=cached)
        children = tuple(
            replace(child, current=self._shown(child.current), proposed=self._shown(child.proposed))
            for child in found.children
        )
        found = replace(
            found,
            current=self._shown(found.current),
            proposed=self._shown(found.proposed),
            children=children,
            assumptions=(*found.assumptions, *notes),
        )
        return replace(outcome, measurement=found)

    def reviewed_comparison(self, found: Comparison, schema: Schema) -> Comparison:
        cached = all(self._is_cached(entry.figures, found.rows) for entry in found.entries if entry.figures)
        return replace(
            found,
            entries=tuple(replace(e, figures=e.figures and self._shown(e.figures)) for e in found.entries),
            assumptions=(
                *found.assumptions,
                *self._notes(schema.table(found.table), found.rows, cached=cached),
            ),
        )

    def _shown(self, figures: Figures) -> Figures:
        return replace(figures, trees=()) if isinstance(self.engine, StandIn) else figures

    def _is_cached(self, figures: Figures, rows: int) -> bool:
        return figures.growth[-1].bytes_per_row * rows <= self.profile.cache_kib * 1024

    def _too_large(self, rows: int) -> str:
        return (
            f"a {self.profile.cache_kib * 1024 / 1e6:,.0f} MB cache that holds all {rows:,} rows,"
            " too large to show the cost of page reads and writes"
        )

    def _notes(self, table: Table, rows: int, *, cached: bool) -> list[str]:
        notes = [self._too_large(rows)] if cached else []
        notes += [f"{phrase} left out" for phrase in self.engine.left_out(table)]
        if isinstance(self.engine, StandIn):
            return [*notes, "approximate page counts, and no time or size, which need --server"]
        meter = self.engine.meter
        timed = "by the wall clock" if meter.clock.spin else "in the server's processor time"
        return [*notes, *meter.caveats, f"the tables timed one after the other, {timed}"]


def _only_adds(edits: Sequence[Edit]) -> bool:
    """Such edits can save no space or page read, so their figures are simply their price."""
    return all(isinstance(edit, AddIndex | AddPublicId | NotNull) for edit in edits)
