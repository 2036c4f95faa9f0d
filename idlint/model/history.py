"""What one migration did to a schema."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from idlint.model.evidence import Annotation
from idlint.model.location import Location, Unchecked

# A Schema holds its revisions, so this module cannot import it.
_Schema = TypeVar("_Schema")


@dataclass(frozen=True, slots=True)
class MigrationStatement:
    #: Without its delimiter. Template tags are filled in, and MySQL's version comments are opened.
    text: str
    location: Location
    #: Its `idlint:` comments: those above it, inside it, and at the end of its last line.
    annotations: tuple[Annotation, ...] = ()

    def holds(self, place: Location) -> bool:
        own = self.location
        within = (own.line, own.column) <= (place.line, place.column) <= (own.end_line, own.end_column)
        return within and place.path == own.path


@dataclass(frozen=True, slots=True)
class Revision(Generic[_Schema]):
    """One migration, with the whole schema on each side of it."""

    path: str
    before: _Schema
    after: _Schema
    #: Every statement, in order: also pragmas, transaction control and data. Not the rows of a COPY.
    up: tuple[MigrationStatement, ...]
    #: Those of its down section or its down file. They were not applied.
    down: tuple[MigrationStatement, ...]
    #: Each failure while it was applied, including those that leave the schema none the worse. With
    #: `Cause.LIMIT` among them, `up` and `down` may be incomplete.
    problems: tuple[Unchecked, ...]
