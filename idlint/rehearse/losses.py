"""What a rehearsal finds, on any engine."""

import marshal
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import repeat

#: The most rows for which a change is traced to its column. In a larger table, only the table is named.
_TRACED_ROWS = 10_000
#: The last version of marshal in which equal values give equal bytes. Unlike `==`, it tells 3 from 3.0.
_STABLE = 2


class LossKind(Enum):
    """Each comment says which fields of a `Loss` the kind fills in, and with what."""

    #: The statement at `position` raised the error `detail`. The position after the last is the commit.
    FAILED = auto()
    #: `table` had `before` rows, and has `after`, which may be more.
    ROWS = auto()
    #: Of `before` values in the column `subject`, `after` are left. With no subject, the column is unknown.
    VALUES = auto()
    ROWIDS = auto()
    #: The AUTOINCREMENT sequence of `table` fell from `before` to `after`.
    SEQUENCE = auto()
    #: Rows of `table` with no parent went from `before` to `after`; or -1, if a key can no longer be checked.
    ORPHANS = auto()
    #: The table, index, view, trigger or foreign key (`detail`) `subject` is gone; or is not as expected.
    OBJECT_GONE = auto()
    OBJECT_DIFFERS = auto()
    TRIGGER_ORDER = auto()
    #: The view or full-text index `table`, or a trigger on the event `subject`, raises the error `detail`.
    VIEW_FAILS = auto()
    FULL_TEXT_FAILS = auto()
    TRIGGER_FAILS = auto()
    #: The view `table` gave `before` rows, and gives `after`.
    VIEW_ROWS = auto()
    #: The write `subject` on `table` newly raises the error `detail`, or no longer does.
    WRITE_REJECTED = auto()
    WRITE_ACCEPTED = auto()
    #: That write no longer has the effect `detail`, or newly has it.
    EFFECT_LOST = auto()
    EFFECT_GAINED = auto()
    #: The values that it takes from a DEFAULT differ in `detail`: their length, their case, and so on.
    DEFAULT_FORM = auto()


@dataclass(frozen=True, slots=True)
class Loss:
    """One way in which the database is not as expected after a migration. Tables go by their old names."""

    kind: LossKind
    table: str = ""
    subject: str = ""
    detail: str = ""
    before: int = 0
    after: int = 0
    position: int | None = None


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """What happened when a migration's statements were run."""

    #: e.g. `sqlite 3.55.0`.
    engine: str
    #: The user's database, of which a copy was used; None for generated rows.
    database: str | None
    #: The rows of the changed tables.
    rows: int
    seconds: float
    #: The most disk that was in use beyond the database's own size; None where the engine does not tell.
    extra_bytes: int | None = None
    #: Why the tables' CHECK constraints were off while rows were generated and copied, if they were.
    unchecked: str | None = None
    #: How many inserts, updates and deletes were tried before and after, on generated rows.
    statements: int = 0
    #: The changed tables into which no generated row could be inserted, before or after.
    untried: tuple[str, ...] = ()
    losses: tuple[Loss, ...] = ()


@dataclass(frozen=True, slots=True)
class Contents:
    """A table's rows as hashes, which are the same for the same rows in any order."""

    count: int
    digest: int = 0
    #: The hashes of each column's values. The rowid's name here is empty.
    columns: Mapping[str, Counter[int]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, count: int, names: Sequence[str], rows: Iterable[tuple[bytes | str | None, ...]]
    ) -> "Contents":
        columns: dict[str, Counter[int]] = {name: Counter() for name in names if count <= _TRACED_ROWS}
        rows, digest = iter(rows), 0
        for row in rows if columns else ():
            digest += hash(marshal.dumps(row, _STABLE))
            for hashes, value in zip(columns.values(), row, strict=True):
                hashes[hash(marshal.dumps(value, _STABLE))] += 1
        return cls(count, digest + sum(map(hash, map(marshal.dumps, rows, repeat(_STABLE)))), columns)

    def losses(self, table: str, after: "Contents") -> Iterator[Loss]:
        """Values that went with their rows are not counted again."""
        both = min(self.count, after.count)
        left = {n: (own & after.columns[n]).total() for n, own in self.columns.items() if n in after.columns}
        changed = [name for name in left if left[name] < both]
        if self.count != after.count:
            yield Loss(LossKind.ROWS, table, before=self.count, after=after.count)
        elif self.digest != after.digest and not changed:
            yield Loss(LossKind.VALUES, table)
        for name in changed:
            yield Loss(LossKind.VALUES if name else LossKind.ROWIDS, table, name, "", both, left[name])
