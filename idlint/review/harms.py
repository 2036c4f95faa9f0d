"""What running a migration can show to be wrong with it."""

from dataclasses import dataclass
from enum import Enum, auto

from idlint.model.finding import Severity


class HarmKind(Enum):
    #: Rows go with a parent that is dropped and made again.
    CASCADE = auto()
    #: Rows are left behind by a rebuild.
    UNCOPIED = auto()
    #: A foreign key is cleared when its parent is dropped and made again.
    CLEARED = auto()
    OMITTED = auto()
    SWAPPED = auto()
    #: A double-quoted name of no column is stored as text.
    OWN_NAME = auto()
    SEQUENCE = auto()
    FAILS = auto()
    #: A table cannot be dropped, because rows refer to it.
    BLOCKED_DROP = auto()
    #: ADD COLUMN is refused, because its default is not a constant.
    MOVING_DEFAULT = auto()
    #: No fault of the migration: idlint could not run it to the end.
    NOT_REHEARSED = auto()
    #: No fault either: what it took on a copy of the user's database.
    COST = auto()


@dataclass(frozen=True, slots=True)
class Harm:
    kind: HarmKind
    severity: Severity
    #: Of the statement at fault.
    position: int
    #: One line. It holds no stored value.
    message: str
    table: str = ""
    columns: tuple[str, ...] = ()
    #: A SELECT that lists the real rows that it would happen to.
    query: str | None = None

    @property
    def identity(self) -> tuple[HarmKind, int, str, tuple[str, ...]]:
        """What is the same in any run that shows it."""
        return self.kind, self.position, self.table, self.columns


def not_rehearsed(position: int, reason: str) -> Harm:
    return Harm(
        HarmKind.NOT_REHEARSED, Severity.NOTE, position, f"this migration was not rehearsed: {reason}"
    )
