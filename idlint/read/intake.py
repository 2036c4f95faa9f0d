"""Screens statements before any engine's replay sees them, and collects what could not be applied."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from idlint.engine.worker import emit
from idlint.errors import IdlintError
from idlint.model.evidence import Annotation
from idlint.model.location import HOLE, Cause, Unchecked
from idlint.model.schema import Schema, fold
from idlint.read import limits
from idlint.read.annotations import take_file_wide
from idlint.read.scripts import SchemaSource
from idlint.read.statements import Statement

#: Far more than are listed, since many may later be folded into one.
MOST_PROBLEMS = 100 * limits.MOST_UNCHECKED


class Intake:
    """Holds back includes, runaways, oversize DDL and file-wide annotations, to add them at the end."""

    def __init__(self, source: SchemaSource, lost: Mapping[int, str]) -> None:
        """`lost` gives the statements, by number, that brought an earlier attempt down, and how."""
        self._path, self._lost = source.path, lost
        self._annotations: list[Annotation] = []
        self._unchecked = list(source.unchecked)
        #: The history of the present migration is kept, and `recorded` has its problems.
        self.is_recording = False
        self.recorded: list[Unchecked] = []
        #: Words that may name a table about which a statement was held back.
        self._doubted = set(map(fold, source.incomplete))
        self._implicit = source.implicit
        self._number = 0
        self._seconds = 0.0

    def admit(self, statements: Iterable[Statement]) -> Iterator[Statement]:
        for statement in statements:
            self._number += 1
            emit(self._number)
            if statement.comments:
                statement, wide = take_file_wide(statement)
                self._annotations += wide
            if statement.includes:
                reason = f"the included file {statement.includes} is not followed; name it as another path"
                self.report(Unchecked(statement.locate(0), reason, Cause.NOT_FOLLOWED))
            if statement.copied is None:
                reason = "no \\. ends the rows of this COPY, so the rest of the file was not read"
                self.report(Unchecked(statement.location, reason))
            if how := self._lost.get(self._number):
                self._hold_back(statement, f"was stopped: {how}", Cause.LIMIT)
            elif statement.truncated and not statement.holds_data:
                self._hold_back(
                    statement, f"is longer than {limits.LONGEST_STATEMENT >> 20} MiB", Cause.LIMIT
                )
            elif statement.source_map and HOLE in statement.text:
                self._hold_back(statement, "is built at run time", Cause.NOT_FOLLOWED)
            elif statement.text or statement.comments:
                started = time.monotonic()
                yield statement
                self._seconds += time.monotonic() - started
                if self._seconds > limits.REPLAY_SECONDS:
                    raise IdlintError(f"{self._path} takes more than {limits.REPLAY_SECONDS:g} s to replay.")

    def _hold_back(self, statement: Statement, why: str, cause: Cause) -> None:
        problem = Unchecked(statement.location, f"this statement {why}", cause)
        if statement.holds_data and cause is Cause.NOT_FOLLOWED:
            self.record(problem)
            return
        self.report(problem)
        if not statement.holds_data:
            self._doubted.update(re.findall(r"\w+", fold(statement.text[:200])))

    def report(self, problem: Unchecked, *, is_certain: bool = True) -> None:
        """List a problem as unchecked, and record it."""
        if len(self._unchecked) < MOST_PROBLEMS:
            self._unchecked.append(problem)
        self.record(problem, is_certain=is_certain)

    def record(self, problem: Unchecked, *, is_certain: bool = True) -> None:
        """Add a problem to the history alone. It is not certain if what idlint missed may explain it."""
        if self.is_recording and len(self.recorded) < MOST_PROBLEMS:
            is_doubtful = problem.cause.cannot_apply and not is_certain
            self.recorded.append(replace(problem, cause=Cause.NOT_FOLLOWED) if is_doubtful else problem)

    def complete(self, schema: Schema) -> Schema:
        tables = (replace(t, is_implicit=True) if t.name in self._implicit else t for t in schema.tables)
        return replace(
            schema,
            tables=tuple(
                replace(t, complete=False) if fold(t.name.rpartition(".")[2]) in self._doubted else t
                for t in tables
            ),
            unchecked=(*self._unchecked, *schema.unchecked),
            annotations=(*self._annotations, *schema.annotations),
        )
