"""What MySQL and PostgreSQL tables hold beyond the common model.

Advice must respect these details, and the DDL that is shown and the migrations that are written keep them.
"""

from dataclasses import dataclass, fields
from typing import Any, Self

from idlint.model.schema import Column, ForeignKey, Index, Table


class _Detailed:
    __slots__ = ()

    @classmethod
    def of(cls, item: Any) -> Self:
        """The item itself, or a plain one with every detail at its default."""
        if isinstance(item, cls):
            return item
        return cls(**{field.name: getattr(item, field.name) for field in fields(item)})


@dataclass(frozen=True, slots=True)
class ServerColumn(Column, _Detailed):
    #: The type under a PostgreSQL domain.
    base_type: str | None = None
    #: A generated column is STORED, not VIRTUAL.
    stored: bool = False
    #: ALWAYS or BY DEFAULT.
    identity: str | None = None
    #: MySQL's COMMENT, ON UPDATE and INVISIBLE, which a MODIFY must state again.
    attributes: tuple[str, ...] = ()

    @property
    def is_stamped(self) -> bool:
        """Every UPDATE of a row sets it to the present time."""
        return any(each.upper().startswith("ON") for each in self.attributes)


@dataclass(frozen=True, slots=True)
class ServerIndex(Index, _Detailed):
    #: NULLS NOT DISTINCT: a unique index that takes two NULLs for the same value.
    nulls_not_distinct: bool = False
    #: The positions, from 0, of the parts that are ASC NULLS FIRST or DESC NULLS LAST. The other parts have
    #: PostgreSQL's usual order, in which NULL is the greatest value.
    reversed_nulls: tuple[int, ...] = ()
    #: DEFERRABLE and INITIALLY DEFERRED.
    attributes: tuple[str, ...] = ()
    #: An EXCLUDE constraint's operator for each part.
    operators: tuple[str, ...] = ()
    #: On a partition: the index of the partitioned table to which this one belongs.
    parent: str | None = None
    #: Logical replication identifies rows by it.
    replica_identity: bool = False
    #: CLUSTER ON: PostgreSQL's CLUSTER command sorts the table by it.
    cluster_on: bool = False
    #: INVISIBLE (MySQL) or IGNORED (MariaDB), as written: it is kept up to date, but no query uses it.
    hidden: str | None = None
    #: Made with ON ONLY, and some partition has no index attached to it: no query uses it.
    invalid: bool = False


@dataclass(frozen=True, slots=True)
class ServerForeignKey(ForeignKey, _Detailed):
    #: The columns of `ON DELETE SET NULL (a, b)`.
    cleared: tuple[str, ...] = ()
    match_full: bool = False
    #: DEFERRABLE and INITIALLY DEFERRED.
    attributes: tuple[str, ...] = ()
    #: NOT VALID: rows from before the constraint may break it.
    validated: bool = True


@dataclass(frozen=True, slots=True)
class ServerTable(Table, _Detailed):
    #: MySQL's table options, where they are written.
    engine: str | None = None
    charset: str | None = None
    collation: str | None = None
    #: What follows PARTITION BY, e.g. `RANGE (day)`.
    partitioning: str | None = None
    inherits: tuple[str, ...] = ()
    #: The name of each of `checks`.
    check_names: tuple[str, ...] = ()
