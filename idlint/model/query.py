"""The application's queries, and those that are measured before and after a change."""

from dataclasses import dataclass, field
from enum import Enum, auto

from idlint.model.location import Location


@dataclass(frozen=True, slots=True)
class ColumnValue:
    """A parameter that takes a column's value in one of the generated rows, chosen at random.

    A table's parameters come from the same row. Each further use of one column takes its value 100 rows
    later, so `at >= ? AND at < ?` is a short span of time.
    """

    table: str
    column: str
    #: This row, and not a random one. A negative number counts from the newest.
    row: int | None = None


@dataclass(frozen=True, slots=True)
class Query:
    #: Its key in `Figures.costs`. An application's query needs a name of its own, that no `Workload` has.
    name: str
    #: One SELECT in the schema's dialect, with a `?` for each parameter.
    sql: str
    #: Anything but a `ColumnValue` is a constant, such as a LIMIT.
    parameters: tuple[ColumnValue | str | bytes | float | None, ...] = ()
    #: It is left out of the repr, from which cache keys are made: moving a line moves no figure.
    location: Location | None = field(default=None, compare=False, repr=False)


class QueryOrigin(Enum):
    #: A whole literal in source, or a statement of a query file.
    LITERAL = auto()
    #: SQL in source that has parts which are put in at run time.
    ASSEMBLED = auto()
    #: A call of an ORM or a query builder. `sql` is made up from its table, filters and order.
    CALL = auto()
    LOG = auto()


@dataclass(frozen=True, slots=True)
class ApplicationQuery:
    """One SELECT, INSERT, UPDATE or DELETE that the application runs."""

    #: In the schema's dialect, with a `?` for each parameter, and for each value of a log.
    sql: str
    location: Location
    origin: QueryOrigin
    #: The schema's tables that it names, or reads through a view; first the one that it writes, if any.
    tables: tuple[str, ...]
    #: Where the function that runs it starts.
    function: Location | None = None
    #: It runs in a loop, or writes a batch of rows.
    is_repeated: bool = False
    #: The call looks a row up by these columns and inserts it if there is none, as `get_or_create` does.
    assumed_key: tuple[str, ...] = ()
    #: It may have more conditions than `sql` shows.
    is_partial: bool = False
