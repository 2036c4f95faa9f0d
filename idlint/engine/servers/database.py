"""What idlint needs of a scratch database, whichever server holds it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from idlint.engine.servers.address import Address
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.profile import Target
from idlint.model.schema import ForeignKey, Table
from idlint.sql.render import writer
from idlint.sql.vetting import Vetted, vet_table

CONNECT_SECONDS = 10
#: No statement of idlint's takes this long, but a stranger's regular expression might.
STATEMENT_SECONDS = 1800
#: A throwaway server's cache: small, so that a table outgrows it in seconds.
LOCAL_CACHE_KIB = 10 * 1024


class ServerError(IdlintError):
    """The server cannot be started, reached or used."""


class RejectedError(ServerError):
    """The server refused one statement. The connection is still good."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the server refused a statement: {reason}.")
        #: In the server's words.
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Built:
    #: As they stand on the server.
    tables: tuple[Table, ...]
    #: A phrase for each part of the model that is not there.
    left_out: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Launch:
    """How to run a throwaway server in a folder of its own."""

    initialise: Sequence[str | Path]
    serve: Sequence[str | Path]
    url: str
    #: The signal that ends it at once, children and all.
    stop: int


class Scratch(ABC):
    """A connection, in autocommit mode, to a database that exists only for this run."""

    dialect: ClassVar[Dialect]
    #: The server's name in messages, and the packages that hold it.
    title: ClassVar[str]
    packages: ClassVar[str]
    #: The module of its DB-API driver.
    driver: ClassVar[str]
    #: A query for the names of its collations.
    collations_query: ClassVar[str]
    #: What follows the name in CREATE DATABASE.
    database_options: ClassVar[str]
    #: What follows a new foreign key that the present rows need not meet.
    not_valid: ClassVar[str] = ""
    #: A throwaway server must not run as root.
    refuses_root: ClassVar[bool] = False

    target: Target

    def __init__(self, address: Address, name: str | None) -> None:
        """Connect to the named database, or with no name to the server."""
        self.address = address
        self.name = name
        try:
            self._connect()
        except (import_module(self.driver).Error, OSError, UnicodeError, RuntimeError) as error:
            reason = address.hide(self._reason(error))
            raise ServerError(f"cannot connect to {self.title} at {address}: {reason}.") from None

    @classmethod
    def require_driver(cls) -> None:
        try:
            import_module(cls.driver)
        except ImportError:
            raise ServerError(f"{cls.title} needs its driver: pip install 'idlint[{cls.dialect}]'.") from None

    @property
    def engine(self) -> str:
        """E.g. `mariadb 10.11.19`."""
        return f"{self.target.product} {'.'.join(map(str, self.target.version or ()))}"

    def execute(self, sql: str, parameters: Sequence[Any] | None = None) -> None:
        """Run one statement. With parameters, `%s` marks each and `%%` is a percent sign."""
        self.query(sql, parameters)

    def query(self, sql: str, parameters: Sequence[Any] | None = None) -> list[tuple[Any, ...]]:
        with self._guarded():
            return self._query(sql, parameters)

    def value(self, sql: str, parameters: Sequence[Any] | None = None) -> Any:
        return self.query(sql, parameters)[0][0]

    def count_foreign_keys(self) -> int:
        own = f"'{self.name}' IN (constraint_schema, constraint_catalog)"
        return int(self.value(f"SELECT count(*) FROM information_schema.referential_constraints WHERE {own}"))

    def check_deferred(self) -> None:  # noqa: B027
        """Check now the constraints that wait for the end of the transaction, if the server has such."""

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Add rows in their order, by the server's fastest means. Wrap it in BEGIN for a single commit."""
        write = writer(self.dialect)
        with self._guarded():
            self._load(f"{write.table_name(table)} ({write.names(columns)})", len(columns), rows)

    def build(self, tables: Iterable[Table], *, foreign_keys: bool = True) -> Built:
        """Create tables from the model, vetted, with the foreign keys between them."""
        vetted = [self._create(table) for table in tables]
        bare = [replace(item.table, foreign_keys=()) for item in vetted]
        linked = self.link([item.table for item in vetted]) if foreign_keys else Built(tuple(bare), ())
        left_out = (*(phrase for item in vetted for phrase in item.left_out), *linked.left_out)
        return Built(linked.tables, tuple(dict.fromkeys(left_out)))

    def link(self, tables: Sequence[Table], *, validate: bool = True) -> Built:
        """Add the foreign keys between tables that were built without them.

        Without `validate`, they hold only for rows that come later, and no table is read or rebuilt.
        """
        add, suffix = (self.execute, "") if validate else (self._without_key_checks, self.not_valid)
        write, names = writer(self.dialect), {table.name for table in tables}
        linked, left_out = [], []
        for table in tables:
            kept: list[ForeignKey] = []
            for key in table.foreign_keys:
                what = f"the foreign key from {table.name} to {key.parent}"
                if key.parent not in names:
                    left_out.append(what)
                    continue
                try:
                    add(f"ALTER TABLE {write.table_name(table.name)} ADD {write.foreign_key(key)}{suffix}")
                    kept.append(key)
                except RejectedError as error:
                    left_out.append(f"{what} ({error.reason})")
            linked.append(replace(table, foreign_keys=tuple(kept)))
        return Built(tuple(linked), tuple(left_out))

    def drop(self, *tables: str) -> None:
        """Drop those that exist, whatever foreign keys join them."""
        names = ", ".join(map(writer(self.dialect).table_name, tables))
        self._without_key_checks(f"DROP TABLE IF EXISTS {names} CASCADE")

    def vet(self, table: Table, *, expressions: bool = True) -> Vetted:
        """The table as it may be sent to this server."""
        return vet_table(table, self.target, self._known_collations, expressions=expressions)

    @cached_property
    def _known_collations(self) -> Sequence[str]:
        return [name for (name,) in self.query(self.collations_query)]

    def _create(self, table: Table, *, expressions: bool = True) -> Vetted:
        vetted = self.vet(table, expressions=expressions)
        head, *indexes = writer(self.dialect).create_table(vetted.table, foreign_keys=False)
        created = False
        try:
            self._prepare_for(table)
            self.execute(head)
            created = True
            for statement in indexes:
                self.execute(statement)
        except RejectedError:
            if created:
                self.drop(table.name)
            if not expressions:
                raise
            # An expression may be harmless and still not suit this server, or a type that stands in.
            return self._create(table, expressions=False)
        return vetted

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise RejectedError("it is not valid Unicode") from None
        except import_module(self.driver).Error as error:
            reason = self.address.hide(self._reason(error))
            if self._is_lost(error):
                raise ServerError(f"lost {self.title} at {self.address} in mid-run: {reason}.") from None
            raise RejectedError(reason) from None

    def _without_key_checks(self, statement: str) -> None:
        self.execute(statement)

    def _prepare_for(self, table: Table) -> None:  # noqa: B027
        """Create whatever the table must live in."""

    @classmethod
    @abstractmethod
    def find_launch(cls, folder: Path, cache_kib: int) -> Launch | None:
        """None when the server is not installed."""

    @abstractmethod
    def drop_database(self, name: str) -> None:
        """Drop it if it exists, ending any statement that still runs in it."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _connect(self) -> None:
        """Connect, set `target`, and fix the session's own settings on which quoting depends."""

    @abstractmethod
    def _query(self, sql: str, parameters: Sequence[Any] | None) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def _load(self, into: str, width: int, rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def _reason(self, error: BaseException) -> str: ...

    @abstractmethod
    def _is_lost(self, error: Exception) -> bool: ...
