"""What every dialect's reader would otherwise do for itself before it looks at a statement."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from idlint.model.evidence import Annotation
from idlint.model.location import Unchecked
from idlint.model.schema import Schema, fold
from idlint.read.annotations import take_file_wide
from idlint.read.limits import LONGEST_STATEMENT, MOST_UNCHECKED
from idlint.read.statements import Statement


class Intake:
    """Holds back includes, oversize DDL and file-wide annotations, and later adds them to the schema."""

    def __init__(self) -> None:
        self._annotations: list[Annotation] = []
        self._unchecked: list[Unchecked] = []
        #: Words that may name a table about which a statement was held back.
        self._doubted: set[str] = set()

    def admit(self, statements: Iterable[Statement]) -> Iterator[Statement]:
        for statement in statements:
            if statement.comments:
                statement, wide = take_file_wide(statement)
                self._annotations += wide
            if statement.includes:
                reason = f"the included file {statement.includes} is not followed; name it as another path"
                self.report(Unchecked(statement.locate(0), reason))
            if statement.truncated and not statement.holds_data:
                reason = f"this statement is longer than {LONGEST_STATEMENT >> 20} MiB"
                self.report(Unchecked(statement.location, reason))
                self._doubted.update(re.findall(r"\w+", fold(statement.text[:200])))
            elif statement.text or statement.comments:
                yield statement

    def report(self, problem: Unchecked) -> None:
        # Far more than are listed, since many may later be folded into one; but not without end.
        if len(self._unchecked) < 100 * MOST_UNCHECKED:
            self._unchecked.append(problem)

    def complete(self, schema: Schema) -> Schema:
        return replace(
            schema,
            tables=tuple(
                replace(t, complete=False) if fold(t.name) in self._doubted else t for t in schema.tables
            ),
            unchecked=(*self._unchecked, *schema.unchecked),
            annotations=(*self._annotations, *schema.annotations),
        )
