"""Changing the statements in a migration's file, within its runner's conventions."""

import re
from collections.abc import Mapping, Sequence

from idlint.model.finding import Repair
from idlint.model.history import MigrationStatement
from idlint.model.layout import Runner
from idlint.model.review import ReviewedMigration
from idlint.read.project import Project
from idlint.read.text import text_format
from idlint.review.runner.conventions import CONVENTIONS

_BREAKPOINT = CONVENTIONS[Runner.DRIZZLE].separator
_LINE_END = re.compile(r"(?m)[ \t]*;[ \t]*(?:--.*)?$")

StatementChanges = Mapping[MigrationStatement, Sequence[str]]


class MigrationFile:
    """The text of a migration that is being repaired, with `\\n` for every line end."""

    def __init__(self, project: Project, migration: ReviewedMigration) -> None:
        revision, layout = migration.revision, migration.revision.before.layout
        self._name, self._path = revision.path, project.path(revision.path)
        self._text = "" if layout.is_code else project.read_hints(self._path)
        self._marks, self._marker = CONVENTIONS[layout.runner], migration.setup.no_transaction_marker
        self._cut = _BREAKPOINT if _BREAKPOINT in self._text else self._marks.separator

    def rewritten(
        self, replaced: StatementChanges, following: StatementChanges | None = None, *, unwraps: bool = False
    ) -> str | None:
        """The text with statements in place of some, and after some. `unwraps` opts out of the transaction.

        None unless each statement to change stands in the file as it is sent, which a template's does not.
        """
        text, following = self._text, following or {}
        starts = [0, *(match.end() for match in re.finditer("\n", text))]
        # From the end, so that the earlier statements keep their places.
        for statement in sorted(
            {*replaced, *following}, key=lambda s: (-s.location.line, -s.location.column)
        ):
            place = statement.location
            if place.path != self._name or place.line > len(starts):
                return None
            start = starts[place.line - 1] + place.column - 1
            end = start + len(statement.text)
            if text[start:end] != statement.text:
                return None
            own, later = replaced.get(statement, [statement.text]), following.get(statement, ())
            # A statement that is kept leaves its line as it is, with any breakpoint at the end.
            if statement.text in own and _LINE_END.match(text, end):
                stop = own.index(statement.text) + 1
                own, later = own[:stop], [*own[stop:], *later]
            if (longer := self._inserted(text, end, later)) is None:
                return None
            text = self._replaced(longer, start, end, own)
        return _with_marker(text, self._marker) if unwraps and self._marker else text

    def repair(self, repaired: str, advice: str) -> Repair:
        saved = text_format(self._path)
        # This fails for a file with several kinds of line end.
        is_exact = saved.encoding == "utf-8" and saved.encode(self._text) == self._path.read_bytes()
        is_patchable = is_exact and saved.newline != "\r"
        return Repair(self._name, self._text, repaired, advice, saved.newline, bool(saved.mark), is_patchable)

    def _replaced(self, text: str, start: int, end: int, statements: Sequence[str]) -> str:
        if not statements and (rest := re.compile(rf"\s*;\s*(?:{_BREAKPOINT}\s*)?").match(text, end)):
            end = rest.end()
        return text[:start] + (f";\n{self._cut}\n" if self._cut else ";\n").join(statements) + text[end:]

    def _inserted(self, text: str, after: int, statements: Sequence[str]) -> str | None:
        """Adds statements below the line that holds `after`. None if that line ends inside a statement."""
        if not statements:
            return text
        end = (text + "\n").index("\n", after)
        head, tail, marks, cut = text[:end], text[end:], self._marks, self._cut
        if not re.search(r";\s*(?:--.*)?$", text[after:end]):
            return None
        for sql in statements:
            if cut:
                head += f"\n{sql};{cut}" if head.endswith(cut) else f"\n{cut}\n{sql};"
            elif marks.begin and ";" in sql and head.rfind(marks.begin) <= head.rfind(marks.end):
                head += f"\n{marks.begin}\n{sql};\n{marks.end}"
            else:
                head += f"\n{sql};"
        # Drizzle would send what follows its last breakpoint, even if that is nothing.
        return (head if tail.strip() else head.removesuffix(cut)) + tail


def _with_marker(text: str, marker: str) -> str:
    """Adds a runner's marker: as an option on the line that opens the section, or else as the first line."""
    opener = re.search(rf"(?m)^{re.escape(marker.rpartition(' ')[0])}[ \t]*$", text)
    if opener and len(opener[0].strip()) > len("--"):
        return text[: opener.start()] + marker + text[opener.end() :]
    return f"{marker}\n{text}"
