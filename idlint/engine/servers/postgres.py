"""PostgreSQL, through psycopg."""

import shutil
import signal
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from idlint.engine.servers.database import CONNECT_SECONDS, STATEMENT_SECONDS, Launch, Scratch
from idlint.engine.servers.local import find_binary
from idlint.model.engine import Dialect
from idlint.model.profile import Product, Target
from idlint.model.schema import Table
from idlint.sql.render import POSTGRES, split_name

BINARIES_VARIABLE = "IDLINT_POSTGRES_BIN"
#: PostgreSQL refuses to start with fewer shared buffers.
_LEAST_CACHE_KIB = 128


class PostgresScratch(Scratch):
    dialect = Dialect.POSTGRES
    title = "PostgreSQL"
    packages = f"install PostgreSQL, or set {BINARIES_VARIABLE} to the folder that holds initdb"
    driver = "psycopg"
    collations_query = "SELECT collname FROM pg_collation"
    # template1 may hold the owner's own functions and event triggers.
    database_options = "TEMPLATE template0"
    not_valid = " NOT VALID"
    refuses_root = True

    def check_deferred(self) -> None:
        self.execute("SET CONSTRAINTS ALL IMMEDIATE")

    @classmethod
    def find_launch(cls, folder: Path, cache_kib: int) -> Launch | None:
        initdb = find_binary(("initdb",), BINARIES_VARIABLE, _usual_folders())
        if initdb is None or not (server := initdb.with_name("postgres")).exists():
            return None
        data = ["-D", str(folder / "data")]
        settings = {
            "listen_addresses": "",
            "port": 5432,
            "shared_buffers": f"{max(cache_kib, _LEAST_CACHE_KIB)}kB",
            "max_connections": 20,
            "fsync": "off",
            # What these three do depends on the clock, so counts would vary with the load.
            "autovacuum": "off",
            "bgwriter_lru_maxpages": 0,
            "full_page_writes": "off",
        }
        return Launch(
            [
                initdb,
                *data,
                "--auth=trust",
                "--username=idlint",
                "--no-sync",
                "--encoding=UTF8",
                "--locale=C",
            ],
            [server, *data, "-k", folder, *(f"--{name}={value}" for name, value in settings.items())],
            f"postgresql://idlint@:5432/postgres?host={quote(str(folder))}",
            signal.SIGQUIT,
        )

    def drop_database(self, name: str) -> None:
        self.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = %s AND usename = session_user",
            [name],
        )
        self.execute(f"DROP DATABASE IF EXISTS {name}")

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> None:
        import psycopg
        from psycopg.conninfo import make_conninfo

        address = self.address
        settings = {
            "host": address.host,
            "port": str(address.port or ""),
            "user": address.user,
            "password": address.password,
            "connect_timeout": str(CONNECT_SECONDS),
            "application_name": "idlint",
            **address.options,
            "dbname": self.name or address.database or "postgres",
            "client_encoding": "UTF8",
        }
        conninfo = make_conninfo("", **{name: value for name, value in settings.items() if value})
        self._connection = psycopg.connect(conninfo, autocommit=True)
        self._connection.execute(
            "SET standard_conforming_strings = on; SET search_path = public;"
            f" SET statement_timeout = '{STATEMENT_SECONDS}s'".encode()
        )
        self.target = Target(Product.POSTGRES, divmod(self._connection.info.server_version, 10_000))

    def _query(self, sql: str, parameters: Sequence[Any] | None) -> list[tuple[Any, ...]]:
        cursor = self._connection.execute(sql.encode(), parameters)
        return cursor.fetchall() if cursor.description else []

    def _load(self, into: str, width: int, rows: Iterable[Sequence[Any]]) -> None:
        with self._connection.cursor().copy(f"COPY {into} FROM STDIN".encode()) as copy:
            for row in rows:
                copy.write_row(row)

    def _prepare_for(self, table: Table) -> None:
        if schema := split_name(table.name)[0]:
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {POSTGRES.name(schema)}")

    def _reason(self, error: BaseException) -> str:
        primary = getattr(getattr(error, "diag", None), "message_primary", None)
        first_line = str(error).strip().partition("\n")[0]
        return str(primary or first_line.rpartition("failed: ")[2].removeprefix("FATAL:")).strip().rstrip(".")

    def _is_lost(self, error: Exception) -> bool:
        return self._connection.closed


def _usual_folders() -> Iterator[str]:
    """Debian keeps the server's programs off the PATH."""
    if pg_config := shutil.which("pg_config"):
        with suppress(OSError, subprocess.SubprocessError):
            yield subprocess.run(
                [pg_config, "--bindir"], capture_output=True, text=True, check=True, timeout=CONNECT_SECONDS
            ).stdout.strip()
    yield from sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
