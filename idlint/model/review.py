"""A migration that is under review, and how it will be run."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from idlint.model.history import MigrationStatement, Revision
from idlint.model.location import Location, Unchecked
from idlint.model.schema import Schema


class Host(Enum):
    """What runs the database, and so which statements a script may use."""

    SQLITE = "SQLite"
    #: Its server rejects temporary tables and ANALYZE.
    LIBSQL = "libSQL"
    #: Cloudflare D1 rejects temporary tables and savepoints, and itself undoes a request that fails.
    D1 = "D1"


@dataclass(frozen=True, slots=True)
class RunnerSetup:
    """How the project applies one migration. None is what idlint could not establish."""

    #: What the runner sends to the engine, in order, cut where it cuts.
    statements: tuple[MigrationStatement, ...]
    #: Its name in prose, such as "Drizzle"; empty if the runner is unknown.
    title: str = ""
    in_transaction: bool | None = None
    foreign_keys: bool | None = None
    #: Why foreign keys are on, off or unknown, as a clause to follow "since", and the line that shows it.
    keys_reason: str = ""
    keys_location: Location | None = None
    #: The driver's SQLite takes a double-quoted name of no column for a string.
    takes_quoted_strings: bool = True
    #: The line that makes this runner start no transaction for a file, if it has one.
    no_transaction_marker: str | None = None
    #: Why the runner or its driver rejects the file before the engine can.
    refusal: Unchecked | None = None
    host: Host = Host.SQLITE
    #: The engine is libSQL or Turso, or no driver shows that it is not.
    may_be_fork: bool = True
    #: The file may COMMIT the runner's transaction, and BEGIN another.
    can_leave_transaction: bool = True


class Standing(Enum):
    """How a migration relates to what has shipped."""

    NEW = auto()
    #: It has shipped, and the change edits it.
    EDITED = auto()
    #: `--latest` asks for it, and it is judged as if it were the newest.
    ASKED_FOR = auto()
    #: It has shipped and cannot be changed, so only damage that lasts is reported.
    OLD = auto()


@dataclass(frozen=True, slots=True)
class ReviewedMigration:
    revision: Revision[Schema]
    standing: Standing
    setup: RunnerSetup
    #: The user's SQLite database, to try it on a copy of.
    database: Path | None = None
