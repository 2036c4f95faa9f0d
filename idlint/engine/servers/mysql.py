"""MySQL and MariaDB, through PyMySQL."""

import os
import re
import signal
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from idlint.engine.servers.database import (
    CONNECT_SECONDS,
    STATEMENT_SECONDS,
    Launch,
    RejectedError,
    Scratch,
    ServerError,
)
from idlint.engine.servers.local import find_binary, is_root
from idlint.errors import did_you_mean
from idlint.model.engine import Dialect
from idlint.model.profile import Product, Target

BINARIES_VARIABLE = "IDLINT_MYSQL_BIN"

_OPTIONS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_cert", "ssl_verify_identity")
#: MariaDB refuses to start with a smaller buffer pool.
_LEAST_CACHE_MIB = 6
#: Server shutdown and connection killed; the client's own errors are 2000 to 2999.
_LOST = (0, 1053, 1927)


class MysqlScratch(Scratch):
    dialect = Dialect.MYSQL
    title = "MySQL"
    packages = f"install MariaDB or MySQL, or set {BINARIES_VARIABLE} to the folder that holds mysqld"
    driver = "pymysql"
    collations_query = "SELECT collation_name FROM information_schema.collations"
    database_options = "CHARACTER SET utf8mb4"

    @classmethod
    def find_launch(cls, folder: Path, cache_kib: int) -> Launch | None:
        server = find_binary(("mariadbd", "mysqld"), BINARIES_VARIABLE, ("/usr/sbin", "/usr/libexec"))
        if server is None:
            return None
        # --no-defaults must come first: it keeps the machine's own server and its files out of this.
        common = ["--no-defaults", f"--datadir={folder / 'data'}", *(["--user=root"] if is_root() else [])]
        base = server.parent.parent
        initialise: list[str | Path] = [server, *common, "--initialize-insecure"]
        if server.name == "mariadbd":
            scripts = (base / "bin" / "mariadb-install-db", base / "scripts" / "mariadb-install-db")
            script = next((path for path in scripts if path.exists()), None)
            if script is None:
                return None
            initialise = [script, *common, "--auth-root-authentication-method=normal", "--skip-test-db"]
        socket = folder / "socket"
        serve = [
            *common,
            f"--socket={socket}",
            f"--pid-file={folder / 'pid'}",
            f"--tmpdir={folder}",
            f"--secure-file-priv={folder}",
            f"--innodb-buffer-pool-size={max(cache_kib // 1024, _LEAST_CACHE_MIB)}M",
            # Nothing here has to survive a crash, and waiting for the disk would only blur the times.
            "--innodb-flush-log-at-trx-commit=2",
            "--innodb-flush-method=nosync",
            "--innodb-doublewrite=0",
            # By default the clock decides which pages stay cached, so counts would vary with the load.
            "--innodb-old-blocks-time=0",
            # InnoDB keeps this many pages free, and the default is more than the whole of a small cache.
            "--innodb-lru-scan-depth=100",
            "--skip-networking",
            "--skip-log-bin",
            "--loose-mysqlx=OFF",
            "--performance-schema=OFF",
        ]
        url = f"mysql://root@/?unix_socket={quote(str(socket))}"
        return Launch(initialise, [server, *serve], url, signal.SIGKILL)

    def drop_database(self, name: str) -> None:
        for (thread,) in self.query("SELECT id FROM information_schema.processlist WHERE db = %s", [name]):
            with suppress(RejectedError):  # It has ended by itself.
                self.execute(f"KILL {int(thread)}")
        self.execute(f"DROP DATABASE IF EXISTS {name}")

    def close(self) -> None:
        with suppress(self._connection.Error):
            self._connection.close()

    def _connect(self) -> None:
        import pymysql

        address = self.address
        if unknown := next((name for name in address.options if name not in _OPTIONS), None):
            raise ServerError(
                f"the --server URL has no option '{unknown}'; {did_you_mean(unknown, _OPTIONS)}"
            )
        options: dict[str, Any] = {
            name: value.lower() in ("1", "true") if name.startswith("ssl_verify") else value
            for name, value in address.options.items()
        }
        self._connection = pymysql.connect(
            host=address.host or None,
            port=address.port or 3306,
            user=address.user or None,
            password=(address.password or os.environ.get("MYSQL_PWD", "")).encode(),
            database=self.name,
            charset="utf8mb4",
            autocommit=True,
            connect_timeout=CONNECT_SECONDS,
            # The greeting is read under this limit too, and something else may be listening on that port.
            read_timeout=CONNECT_SECONDS,
            sql_mode="STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION",
            **options,
        )
        self._connection._read_timeout = STATEMENT_SECONDS  # type: ignore[attr-defined]
        version = self._query("SELECT VERSION()", None)[0][0]
        product = Product.MARIADB if "mariadb" in version.lower() else Product.MYSQL
        self.target = Target(product, tuple(map(int, re.findall(r"\d+", version)[:3])))

    def _query(self, sql: str, parameters: Sequence[Any] | None) -> list[tuple[Any, ...]]:
        cursor = self._connection.cursor()
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())

    def _load(self, into: str, width: int, rows: Iterable[Sequence[Any]]) -> None:
        statement = f"INSERT INTO {into.replace('%', '%%')} VALUES ({', '.join(['%s'] * width)})"
        # PyMySQL packs the rows into as few statements as fit in a packet.
        self._connection.cursor().executemany(statement, list(rows))

    def _without_key_checks(self, statement: str) -> None:
        self.execute("SET SESSION foreign_key_checks = 0")
        try:
            self.execute(statement)
        finally:
            self.execute("SET SESSION foreign_key_checks = 1")

    def _reason(self, error: BaseException) -> str:
        cause = getattr(error, "original_exception", None)
        message = getattr(cause, "strerror", None) or (error.args[-1] if error.args else "")
        return str(message).rstrip(".") or "the connection is closed"

    def _is_lost(self, error: Exception) -> bool:
        code = error.args[0] if error.args and isinstance(error.args[0], int) else 0
        return code in _LOST or 2000 <= code < 3000
