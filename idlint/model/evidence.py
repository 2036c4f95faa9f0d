"""What idlint knows about the values in a column, and how it knows."""

from dataclasses import dataclass
from enum import StrEnum

from idlint.model.generators import Generator, Order
from idlint.model.location import Location


class Confidence(StrEnum):
    PROVEN = "proven"
    LIKELY = "likely"
    POSSIBLE = "possible"


class Source(StrEnum):
    """Where a fact comes from, strongest first."""

    DECLARED = "declared"
    ROWS = "rows"
    PARENT = "parent"
    CODE = "code"
    MODEL = "model"
    DDL = "ddl"
    NAME = "name"


@dataclass(frozen=True, slots=True)
class CodeChange:
    """One line of the application, as it is and as it should be."""

    #: Its `text` is the line as it is now.
    location: Location
    replacement: str
    #: What else the line needs: an import, a package, a least version.
    note: str = ""
    #: Other callers of a shared wrapper, which must keep their present generator.
    other_callers: tuple[Location, ...] = ()


@dataclass(frozen=True, slots=True)
class Evidence:
    """One claim that a generator fills a column. `note` never holds a stored value."""

    source: Source
    generator: Generator
    location: Location
    note: str
    confidence: Confidence = Confidence.LIKELY
    #: The stored length, where this evidence shows it.
    size: int | None = None
    #: How to make this site time-ordered.
    change: CodeChange | None = None
    #: Other text stands before or after the generator's value.
    affixed: bool = False
    #: Where the generator is called, if `location` calls a function of the project's own that wraps it.
    wrapped: Location | None = None


class UseKind(StrEnum):
    """Something that is done with an id, and that rules out some changes to it."""

    #: A part of it is cut off and used. That part is unique only while the whole is random.
    CUT = "cut"
    #: Whoever holds it is let in.
    CREDENTIAL = "credential"
    #: Some rows get it from a caller or another system, or derive it, so it can be any string.
    SUPPLIED = "supplied"
    #: The line that makes it also makes another table's key, which must stay as it is.
    SHARED = "shared"


@dataclass(frozen=True, slots=True)
class KeyUse:
    kind: UseKind
    location: Location
    #: A clause that can follow "since", without the place: "its first 8 characters go into a slug".
    reason: str

    def __str__(self) -> str:
        return f"{self.reason} ({self.location})"


class MentionKind(StrEnum):
    #: `INDEXED BY`, `USE INDEX` and the like. The name is the index's.
    INDEX_HINT = "index hint"
    #: A query uses `rowid`, or the code asks for the last one inserted.
    ROWID = "rowid"


@dataclass(frozen=True, slots=True)
class Mention:
    """A place where the application's code depends on how a table is built."""

    kind: MentionKind
    names: tuple[str, ...]
    location: Location


@dataclass(frozen=True, slots=True)
class Key:
    """The conclusion drawn from all the evidence about one column."""

    generator: Generator | None = None
    confidence: Confidence = Confidence.POSSIBLE
    #: Strongest first.
    evidence: tuple[Evidence, ...] = ()
    #: Evidence of equal strength disagrees about the order, so `generator` is None.
    conflict: bool = False
    exposed: bool = False
    #: Why it must not become time-ordered, as a clause that can follow "since"; empty if it may.
    stays_random: str = ""
    #: The (table, column) that this one copies, by a declared foreign key.
    copies: tuple[str, str] | None = None
    uses: tuple[KeyUse, ...] = ()

    @property
    def order(self) -> Order:
        return self.generator.order if self.generator else Order.UNKNOWN


@dataclass(frozen=True, slots=True)
class Estimate:
    """A declared or observed count or size. An assumed one is never an Estimate."""

    value: int
    source: Source
    location: Location | None = None


class Trend(StrEnum):
    """What becomes of a table's row count as the application is used."""

    GROWS = "grows"
    UNKNOWN = "unknown"
    #: Its rows are credentials that last only for a time.
    EXPIRES = "expires"
    #: The application's inserts can be seen, and none is into this table.
    UNWRITTEN = "unwritten"
    #: Settings, and other short lists that an administrator keeps.
    FEW = "few"


class Inserts(StrEnum):
    """How the application adds a table's rows."""

    UNKNOWN = "unknown"
    ONE_BY_ONE = "one by one"
    #: At least one insert runs in a loop, or writes a batch.
    IN_BULK = "in bulk"


@dataclass(frozen=True, slots=True)
class Growth:
    """A guess, which may rank or demote a finding and never makes one."""

    trend: Trend = Trend.UNKNOWN
    #: A clause that can follow "since": "it is named like a log of events".
    reason: str = ""
    inserts: Inserts = Inserts.UNKNOWN
    #: The insert that shows that it grows, if one does.
    location: Location | None = None


@dataclass(frozen=True, slots=True)
class Large:
    """A sampled text or blob of which only the size was kept."""

    size: int


#: Sampled texts and blobs longer than this become `Large`.
LARGEST_KEPT_VALUE = 128

Value = int | float | str | bytes | Large | None


@dataclass(frozen=True, slots=True)
class Sample:
    """Some of a table's real rows. Stored values stay here: reports get conclusions only."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Value, ...], ...]
    location: Location
    #: The table's row count, from a dump or a database. Seed rows do not tell it.
    total: int | None = None
    #: False where rows come in key order, as in a clustered table or a dump of one.
    in_arrival_order: bool = True


@dataclass(frozen=True, slots=True)
class RepeatCount:
    """How many of the real rows that were examined repeat an earlier one in these columns."""

    columns: tuple[str, ...]
    repeats: int
    examined: int


@dataclass(frozen=True, slots=True)
class Annotation:
    """The text after `idlint:` in a comment, and what stands on the line that it applies to."""

    text: str
    location: Location
    #: The columns defined on that line, by their present names.
    columns: tuple[str, ...] = ()
    #: The index that the line defines, if it is a CREATE INDEX or an inline KEY.
    index: str | None = None
    #: The line is the first of its statement.
    opens_statement: bool = False
    #: The line that the comment applies to.
    target_line: int = 0
