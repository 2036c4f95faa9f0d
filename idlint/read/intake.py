"""Screens statements before any engine's replay sees them, and collects what could not be applied."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from idlint.engine.worker import emit
from idlint.errors import IdlintError
from idlint.model.evidence import Annotation
from idlint.model.location import HOLE, Cause, Location, Unchecked
from idlint.model.schema import Schema, fold
from idlint.read import limits
from idlint.read.annotations import take_file_wide
from idlint.read.scripts import SchemaSource
from idlint.read.statements import Statement
from idlint.sql.tokens import non_breaking_space

#: Far more than are listed, since many may later be folded into one.
MOST_PROBLEMS = 100 * limits.MOST_UNCHECKED
_NON_BREAKING = "this is a non-breaking space, which SQL takes for part of a name; type an ordinary one"
#: Of a data statement. Its words come first, and its rows may be megabytes.
_SEARCHED = 2000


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
        #: Each statement that has a non-breaking space among its words, and the place of the first.
        self._pasted: list[tuple[Location, Location]] = []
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
            self._find_non_breaking_space(statement)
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

    def _find_non_breaking_space(self, statement: Statement) -> None:
        """SQL from a web page can look right. The engine may even take it: `NOT NULL` passes for a type."""
        text = statement.text[:_SEARCHED] if statement.holds_data else statement.text
        at = non_breaking_space(text, statement.dialect)
        if at is not None and len(self._pasted) <= limits.MOST_UNCHECKED:
            self._pasted.append((statement.location, statement.locate(at, 1)))
            if not statement.holds_data:
                self._doubted.update(re.findall(r"\w+", fold(text[:200]).partition("(")[0]))

    def _with_cause(self, problem: Unchecked) -> Unchecked:
        """Blames the non-breaking space, where the statement has one."""
        own = problem.location
        for whole, space in self._pasted:
            start, end = (whole.line, whole.column), (whole.end_line, whole.end_column)
            if own.path == whole.path and start <= (own.line, own.column) <= end:
                return replace(problem, location=space, reason=_NON_BREAKING)
        return problem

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
            problem = self._with_cause(problem)
            is_doubtful = problem.cause.cannot_apply and not is_certain
            self.recorded.append(replace(problem, cause=Cause.NOT_FOLLOWED) if is_doubtful else problem)

    def complete(self, schema: Schema) -> Schema:
        problems: list[Unchecked] = []
        # Several clauses may fail for one space, or none.
        spaces = {space: Unchecked(space, _NON_BREAKING) for _, space in self._pasted}
        for problem in map(self._with_cause, (*self._unchecked, *schema.unchecked)):
            if problem.reason != _NON_BREAKING or spaces.pop(problem.location, None) is not None:
                problems.append(problem)
        tables = (replace(t, is_implicit=True) if t.name in self._implicit else t for t in schema.tables)
        return replace(
            schema,
            tables=tuple(
                replace(t, complete=False) if fold(t.name.rpartition(".")[2]) in self._doubted else t
                for t in tables
            ),
            unchecked=(*problems, *spaces.values()),
            annotations=(*self._annotations, *schema.annotations),
        )
