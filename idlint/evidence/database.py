"""Real rows as evidence: `--db`, or a database given as the path."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from idlint.engine.process import Worker, WorkerLostError
from idlint.errors import IdlintError
from idlint.model.evidence import RepeatCount, Sample
from idlint.model.location import Cause, Location, Unchecked
from idlint.model.schema import Schema, Stubs

_PATIENCE = 30


@dataclass(frozen=True, slots=True)
class RealRows:
    path: Path
    #: What reports call it.
    name: str
    worker: Worker

    def sampled(self, schema: Schema) -> Schema:
        """The schema with a sample for each table that the database has."""
        tables = [table.name for table in schema.tables]
        try:
            found = self.worker.call(_sample, self.path, self.name, tables, schema.stubs, patience=_PATIENCE)
        except WorkerLostError as error:
            raise IdlintError(f"cannot read rows from {self.name}: {error}.") from None
        samples = {name: sample for name, sample in found.items() if isinstance(sample, Sample)}
        unread = (
            Unchecked(Location(self.name), f"the rows of {name} could not be read: {why}", Cause.UNREADABLE)
            for name, why in found.items()
            if isinstance(why, str)
        )
        return replace(
            schema,
            tables=tuple(replace(t, sample=samples.get(t.name, t.sample)) for t in schema.tables),
            unchecked=(*schema.unchecked, *unread),
        )

    def covers(self, schema: Schema) -> int:
        """How many of a sampled schema's tables have rows from here."""
        return sum(t.sample is not None and t.sample.location == Location(self.name) for t in schema.tables)

    def with_repeats(self, schema: Schema, keys: Sequence[tuple[str, tuple[str, ...]]]) -> Schema:
        """The schema, knowing how often each (table, columns) repeats in the real rows."""
        counts = self.worker.call(_count, self.path, self.name, keys, schema.stubs, patience=_PATIENCE)
        found = [(table, count) for (table, _), count in zip(keys, counts, strict=True) if count]
        tables = (replace(t, repeats=tuple(c for name, c in found if name == t.name)) for t in schema.tables)
        return replace(schema, tables=tuple(tables))


# These two run in the worker, so that only it pays for importing sqlite-utils.


def _sample(path: Path, name: str, tables: Sequence[str], stubs: Stubs) -> dict[str, Sample | str]:
    from idlint.engine.database import open_readonly
    from idlint.evidence.sampling import sample_tables

    # It names the cause if the file is missing, encrypted or locked.
    open_readonly(path).close()
    return sample_tables(path, name, tables, stubs)


def _count(
    path: Path, name: str, keys: Sequence[tuple[str, tuple[str, ...]]], stubs: Stubs
) -> list[RepeatCount | None]:
    from idlint.evidence.sampling import count_repeats

    return count_repeats(path, name, keys, stubs)
