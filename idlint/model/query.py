"""A query that is measured before and after a change."""

from dataclasses import dataclass, field

from idlint.model.location import Location


@dataclass(frozen=True, slots=True)
class ColumnValue:
    """A parameter that takes a column's value in one of the generated rows, chosen at random.

    A table's parameters come from the same row. Each further use of one column takes its value 100 rows
    later, so `at >= ? AND at < ?` is a short span of time.
    """

    table: str
    column: str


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
