"""One table under every key strategy: what `compare` returns."""

from dataclasses import dataclass

from idlint.model.generators import GENERATORS, Reveals
from idlint.model.measurement import Figures, Method
from idlint.model.profile import Profile


@dataclass(frozen=True, slots=True)
class Strategy:
    """A way to key a table."""

    name: str
    description: str
    #: The generator of the primary key; None for the table as it is.
    generator: str | None
    as_text: bool = False
    without_rowid: bool = False
    #: Clients see a second, random id. It is found by an "index" or a "mapping" table, or is "unindexed".
    public_id: str | None = None
    #: Clients are shown the key only after a keyed, reversible mask. What is stored does not change.
    masked: bool = False

    @property
    def reveals(self) -> Reveals | None:
        """What the id that clients see tells them."""
        if self.masked or self.public_id:
            return Reveals.NOTHING
        return GENERATORS[self.generator].reveals if self.generator else None


CURRENT = Strategy("current", "the table as it is", None)

#: Simplest first: of two that cost the same, the earlier is recommended.
STRATEGIES: dict[str, Strategy] = {
    strategy.name: strategy
    for strategy in (
        Strategy("integer", "a counter", "sequence"),
        Strategy("snowflake", "a 64-bit integer that starts with the time", "snowflake"),
        Strategy("uuid4", "UUIDv4 in 16 bytes", "uuid4"),
        Strategy("uuid4-without-rowid", "UUIDv4 in 16 bytes, WITHOUT ROWID", "uuid4", without_rowid=True),
        Strategy("uuid4-text", "UUIDv4 in 36 characters", "uuid4", as_text=True),
        Strategy("uuid7", "UUIDv7 in 16 bytes", "uuid7"),
        Strategy("uuid7-without-rowid", "UUIDv7 in 16 bytes, WITHOUT ROWID", "uuid7", without_rowid=True),
        Strategy("uuid7-text", "UUIDv7 in 36 characters", "uuid7", as_text=True),
        Strategy("ulid", "a ULID in 26 characters", "ulid", as_text=True),
        Strategy("uuid7-masked", "UUIDv7, masked for clients", "uuid7", masked=True),
        Strategy(
            "uuid7-masked-without-rowid",
            "UUIDv7, masked for clients, WITHOUT ROWID",
            "uuid7",
            without_rowid=True,
            masked=True,
        ),
        Strategy(
            "integer+uuid4", "a counter, and a unique UUIDv4 for clients", "sequence", public_id="index"
        ),
        Strategy(
            "integer+uuid4-unindexed",
            "a counter, and a UUIDv4 that cannot be looked up: a control",
            "sequence",
            public_id="unindexed",
        ),
        Strategy(
            "snowflake+uuid4",
            "a snowflake id, and a unique UUIDv4 for clients",
            "snowflake",
            public_id="index",
        ),
        Strategy("uuid7+uuid4", "UUIDv7, and a unique UUIDv4 for clients", "uuid7", public_id="index"),
        Strategy(
            "uuid7+uuid4-without-rowid",
            "UUIDv7, and a unique UUIDv4 for clients, WITHOUT ROWID",
            "uuid7",
            without_rowid=True,
            public_id="index",
        ),
        Strategy(
            "uuid7+uuid4-mapping",
            "UUIDv7, WITHOUT ROWID, and a table that maps a UUIDv4 to it",
            "uuid7",
            without_rowid=True,
            public_id="mapping",
        ),
    )
}


@dataclass(frozen=True, slots=True)
class Entry:
    """One strategy's result. It has figures or a reason, never both."""

    strategy: Strategy
    #: None for a current key of which nothing is known.
    reveals: Reveals | None
    #: The table, its children and any mapping table under this strategy.
    ddl: str
    #: The size and the trees take in the children; the size is for each row of the table itself.
    figures: Figures | None = None
    reason: str | None = None
    #: Its pages and bytes against the cheapest entry's, as a geometric mean over the workloads.
    relative_cost: float | None = None


@dataclass(frozen=True, slots=True)
class Choice:
    """A recommended strategy."""

    strategy: Strategy
    #: Whole sentences.
    reason: str


@dataclass(frozen=True, slots=True)
class Comparison:
    #: The schema's path; None for the built-in example.
    schema: str | None
    table: str
    #: The child tables that were measured with it, and their rows.
    children: tuple[tuple[str, int], ...]
    engine: str
    method: Method
    rows: int
    expected_rows: int
    profile: Profile
    entries: tuple[Entry, ...]
    #: For ids that clients see, and for ids that they do not. None if no measured strategy qualifies.
    exposed: Choice | None
    internal: Choice | None
    assumptions: tuple[str, ...] = ()
    measured_seconds: float = 0.0

    def entry(self, name: str) -> Entry:
        return next(entry for entry in self.entries if entry.strategy.name == name)
