"""What running a migration can show to be wrong with it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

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
    #: SQLite cannot parse a statement.
    SYNTAX = auto()
    #: A table cannot be dropped, because rows refer to it.
    BLOCKED_DROP = auto()
    #: ADD COLUMN is refused, because its default is not a constant.
    MOVING_DEFAULT = auto()
    #: No fault of the migration: idlint could not run it to the end.
    NOT_REHEARSED = auto()
    #: No fault either: what it took on a copy of the user's database.
    COST = auto()

    @property
    def subject(self) -> Literal["rows", "values", "run"]:
        """What suffers."""
        if self in (HarmKind.CASCADE, HarmKind.UNCOPIED):
            return "rows"
        values = (HarmKind.CLEARED, HarmKind.OMITTED, HarmKind.SWAPPED, HarmKind.OWN_NAME, HarmKind.SEQUENCE)
        return "values" if self in values else "run"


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
    #: Real rows would show no more, or must not be tried.
    is_final: bool = False
    #: It fails for want of this table, which something besides the migrations may create.
    missing_table: str | None = None

    @property
    def identity(self) -> tuple[HarmKind, int, str, tuple[str, ...]]:
        """What is the same in any run that shows it."""
        return self.kind, self.position, self.table, self.columns


def not_rehearsed(position: int, reason: str, *, is_final: bool = False) -> Harm:
    message = f"this migration was not rehearsed: {reason}"
    return Harm(HarmKind.NOT_REHEARSED, Severity.NOTE, position, message, is_final=is_final)
