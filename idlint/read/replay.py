"""Applying a schema's scripts in order, on any engine, and keeping the history of those that are wanted."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from idlint.engine.worker import emit
from idlint.errors import IdlintError
from idlint.model.history import MigrationStatement, Revision
from idlint.model.location import Cause, Location, Unchecked
from idlint.model.schema import Schema
from idlint.read import limits
from idlint.read.annotations import annotate
from idlint.read.intake import Intake
from idlint.read.scripts import SchemaSource, SqlScript
from idlint.read.statements import Statement, split_script
from idlint.read.text import BinaryFileError, DamagedTextError

_UNPACK = "unpack it, or for a pg_dump archive run `pg_restore --schema-only -f - FILE | idlint check -`"


class Replay(ABC):
    def __init__(self, source: SchemaSource, intake: Intake) -> None:
        self.source, self.intake = source, intake

    @abstractmethod
    def apply(self, statements: Iterable[Statement]) -> None:
        """Apply the statements of one script."""

    @abstractmethod
    def schema(self) -> Schema:
        """The schema so far. Asking for it changes nothing."""

    def read(self, kept: Collection[str] = ()) -> Schema:
        history: list[Revision[Schema]] = []
        state = None
        for script in self.source.scripts:
            if script.name in kept:
                history.append(self._revision(script, state or self.state()))
            else:
                self._apply_script(script)
            state = history[-1].after if script.name in kept else None
        return replace(state or self.state(), history=tuple(history))

    def require_few_tables(self, count: int) -> None:
        if count > limits.MOST_TABLES:
            raise IdlintError(f"{self.source.path} has more than {limits.MOST_TABLES:,} tables.")

    def state(self) -> Schema:
        emit(None)
        return self.intake.complete(self.schema())

    def _apply_script(self, script: SqlScript) -> None:
        try:
            self.apply(self.intake.admit(split_script(script, self.source.dialect)))
        except DamagedTextError as error:
            if self.source.layout.is_migrations:
                raise
            self.intake.report(Unchecked(Location(script.name, error.line), error.reason, Cause.UNREADABLE))
        except BinaryFileError:
            # A schema that is one binary file must not stop the check of the others. A binary migration does.
            if script.name != self.source.path:
                raise
            reason = f"this file is not SQL text; {_UNPACK}"
            self.intake.report(Unchecked(Location(script.name), reason, Cause.UNREADABLE))

    def _revision(self, script: SqlScript, before: Schema) -> Revision[Schema]:
        dialect = self.source.dialect
        problems = self.intake.recorded = []
        self.intake.is_recording = True
        self._apply_script(script)
        is_text = not any(each.cause is Cause.UNREADABLE for each in problems)
        up = tuple(self._written(split_script(script, dialect, "up") if is_text else ()))
        undoing = split_script(script.down or script, dialect, "up" if script.down else "down")
        down = tuple(self._written(undoing if is_text else ()))
        self.intake.is_recording = False
        after = self.state()
        # States share the tables that did not change, or a long history would hold each many times.
        tables = (old if (old := before.find_table(t.name)) and old == t else t for t in after.tables)
        return Revision(script.name, before, replace(after, tables=tuple(tables)), up, down, tuple(problems))

    def _written(self, statements: Iterable[Statement]) -> Iterator[MigrationStatement]:
        room = limits.KEPT_TEXT
        for statement in (each for each in statements if each.text):
            emit(None)
            room -= len(statement.text)
            if statement.truncated or room < 0:
                reason = "from here on, this migration is too long to keep"
                self.intake.record(Unchecked(statement.location, reason, Cause.LIMIT))
                return
            yield MigrationStatement(statement.text, statement.location, annotate(statement))
