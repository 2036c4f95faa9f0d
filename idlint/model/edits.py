"""Typed changes to one table. The DDL shown, the table measured and the migration all come from these."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TimeOrderKey:
    """New values are time-ordered. A random DEFAULT becomes a UUIDv7 in the column's present form."""

    column: str


@dataclass(frozen=True, slots=True)
class IntegerKey:
    """A new integer primary key. The old key stays, unique and NOT NULL, and children still refer to it."""

    column: str


@dataclass(frozen=True, slots=True)
class UseRowid:
    """Drop WITHOUT ROWID, keeping the key's meaning."""


@dataclass(frozen=True, slots=True)
class UseWithoutRowid:
    """Store the rows in the primary key's B-tree."""


@dataclass(frozen=True, slots=True)
class AddIndex:
    name: str
    columns: tuple[str, ...]
    unique: bool = False


@dataclass(frozen=True, slots=True)
class DropIndex:
    name: str


@dataclass(frozen=True, slots=True)
class BinaryUuid:
    """Keep a text UUID as 16 bytes, here and in every column that refers to it, transitively."""

    column: str


@dataclass(frozen=True, slots=True)
class DropSurrogateKey:
    """Drop a link table's id and make `key` its primary key (WITHOUT ROWID in SQLite).

    Indexes that the new key makes needless go too: one on the same columns, or on a prefix of them.
    """

    column: str
    key: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RowidAlias:
    """Declare the key exactly INTEGER, so that it is the rowid."""

    column: str


@dataclass(frozen=True, slots=True)
class NotNull:
    columns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class AddPublicId:
    """A new column of unique random ids, to show to clients in place of the key."""

    column: str


@dataclass(frozen=True, slots=True)
class DropColumn:
    column: str


Edit = (
    TimeOrderKey
    | IntegerKey
    | UseRowid
    | UseWithoutRowid
    | AddIndex
    | DropIndex
    | BinaryUuid
    | DropSurrogateKey
    | RowidAlias
    | NotNull
    | AddPublicId
    | DropColumn
)
