"""Places in the user's files."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, order=True)
class Location:
    """A span on one line. `path` has forward slashes, and is relative to the project when inside it."""

    path: str
    line: int = 1
    column: int = 1
    length: int = 0
    #: The line itself, for excerpts; empty where it may hold stored values.
    text: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True, slots=True)
class Unchecked:
    """Input that idlint could not read, and why."""

    location: Location
    reason: str
