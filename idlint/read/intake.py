"""What every dialect's reader would otherwise do for itself before it looks at a statement."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from idlint.engine.worker import emit
from idlint.errors import IdlintError
from idlint.model.evidence import Annotation
from idlint.model.location import Location, Unchecked
from idlint.model.schema import Schema, fold
from idlint.read import limits
from idlint.read.annotations import take_file_wide
from idlint.read.statements import Statement
from idlint.read.text import BinaryFileError

_UNPACK = "unpack it, or for a pg_dump archive run `pg_restore --schema-only -f - FILE | idlint check -`"


class Intake:
    """Holds back includes, runaways, oversize DDL and file-wide annotations, to add them at the end."""

    def __init__(self, path: str, lost: Mapping[int, str]) -> None:
        """`lost` gives the statements, by number, that brought an earlier attempt down, and how."""
        self._path, self._lost = path, lost
        self._annotations: list[Annotation] = []
        self._unchecked: list[Unchecked] = []
        #: Words that may name a table about which a statement was held back.
        self._doubted: set[str] = set()
        self._number = 0
        self._seconds = 0.0

    def admit(self, statements: Iterable[Statement]) -> Iterator[Statement]:
        for statement in self._unless_archive(statements):
            self._number += 1
            emit(self._number)
            if statement.comments:
                statement, wide = take_file_wide(statement)
                self._annotations += wide
            if statement.includes:
                reason = f"the included file {statement.includes} is not followed; name it as another path"
                self.report(Unchecked(statement.locate(0), reason))
            if statement.copied is None:
                reason = "no \\. ends the rows of this COPY, so the rest of the file was not read"
                self.report(Unchecked(statement.location, reason))
            if cause := self._lost.get(self._number):
                self._hold_back(statement, f"this statement was stopped: {cause}")
            elif statement.truncated and not statement.holds_data:
                self._hold_back(
                    statement, f"this statement is longer than {limits.LONGEST_STATEMENT >> 20} MiB"
                )
            elif statement.text or statement.comments:
                started = time.monotonic()
                yield statement
                self._seconds += time.monotonic() - started
                if self._seconds > limits.REPLAY_SECONDS:
                    raise IdlintError(f"{self._path} takes more than {limits.REPLAY_SECONDS:g} s to replay.")

    def _unless_archive(self, statements: Iterable[Statement]) -> Iterator[Statement]:
        """A schema that is one binary file must not stop the check of the others. A binary migration does."""
        try:
            yield from statements
        except BinaryFileError as error:
            if not str(error).startswith(f"{self._path} "):
                raise
            self.report(Unchecked(Location(self._path), f"this file is not SQL text; {_UNPACK}"))

    def _hold_back(self, statement: Statement, reason: str) -> None:
        self.report(Unchecked(statement.location, reason))
        if not statement.holds_data:
            self._doubted.update(re.findall(r"\w+", fold(statement.text[:200])))

    def report(self, problem: Unchecked) -> None:
        # Far more than are listed, since many may later be folded into one; but not without end.
        if len(self._unchecked) < 100 * limits.MOST_UNCHECKED:
            self._unchecked.append(problem)

    def complete(self, schema: Schema) -> Schema:
        return replace(
            schema,
            tables=tuple(
                replace(t, complete=False) if fold(t.name.rpartition(".")[2]) in self._doubted else t
                for t in schema.tables
            ),
            unchecked=(*self._unchecked, *schema.unchecked),
            annotations=(*self._annotations, *schema.annotations),
        )


def require_few_tables(path: str, count: int) -> None:
    if count > limits.MOST_TABLES:
        raise IdlintError(f"{path} has more than {limits.MOST_TABLES:,} tables.")
