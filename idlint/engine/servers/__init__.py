"""Scratch databases on MySQL, MariaDB and PostgreSQL servers, which leave nothing behind.

with scratch("local", Dialect.POSTGRES) as db:
    built = db.build(tables)
    db.load("event", ["id", "body"], rows)
"""

import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from idlint.engine.servers.address import Address, parse_url
from idlint.engine.servers.database import LOCAL_CACHE_KIB, RejectedError, Scratch, ServerError
from idlint.engine.servers.local import run_server
from idlint.engine.servers.mysql import MysqlScratch
from idlint.engine.servers.postgres import PostgresScratch
from idlint.engine.temporary import unwinding_on_signals
from idlint.model.engine import Dialect

__all__ = ["RejectedError", "Scratch", "ServerError", "scratch"]

LOCAL = "local"
PREFIX = "idlint_scratch_"

_ENGINES: dict[Dialect, type[Scratch]] = {Dialect.MYSQL: MysqlScratch, Dialect.POSTGRES: PostgresScratch}


def dialect_of(server: str) -> Dialect | None:
    """The dialect that a URL serves; None for `local`, which serves either."""
    return None if server == LOCAL else parse_url(server).dialect


def is_installed(dialect: Dialect) -> bool:
    """Whether `local` has binaries to start."""
    return sys.platform != "win32" and _ENGINES[dialect].find_launch(Path(), LOCAL_CACHE_KIB) is not None


@contextmanager
def local_server(dialect: Dialect, cache_kib: int = LOCAL_CACHE_KIB) -> Iterator[str]:
    """The URL of a throwaway server, for several scratch databases to share."""
    _ENGINES[dialect].require_driver()
    with run_server(_ENGINES[dialect], cache_kib) as url:
        yield url


@contextmanager
def scratch(server: str, dialect: Dialect, local_cache_kib: int = LOCAL_CACHE_KIB) -> Iterator[Scratch]:
    """A new, empty database on `server`, a URL or `local`. It is dropped however the block ends."""
    engine = _ENGINES[dialect]
    if (served := dialect_of(server)) not in (None, dialect):
        raise ServerError(f"this schema is for {engine.title}, but --server names a {served} server.")
    engine.require_driver()
    name = PREFIX + secrets.token_hex(8)
    with ExitStack() as stack:
        stack.enter_context(unwinding_on_signals())
        address = parse_url(
            stack.enter_context(run_server(engine, local_cache_kib)) if server == LOCAL else server
        )
        with closing(engine(address, None)) as admin, ExitStack() as cleanup:
            # Registered first: Ctrl-C may come after the server has acted and before it has answered.
            if server != LOCAL:
                cleanup.callback(_drop, engine, address, name)
            try:
                admin.execute(f"CREATE DATABASE {name} {engine.database_options}")
            except RejectedError as error:
                cleanup.pop_all()
                raise ServerError(
                    f"cannot create a scratch database ({PREFIX}*) at {address}: {error.reason}."
                ) from None
            stack.enter_context(cleanup.pop_all())
        yield stack.enter_context(closing(engine(address, name)))


def _drop(engine: type[Scratch], address: Address, name: str) -> None:
    """Drop through a new connection, since the old one may be broken or in mid-statement."""
    try:
        with closing(engine(address, None)) as admin:
            admin.drop_database(name)
    except ServerError as error:
        cause = f"refused to drop it ({error.reason})" if isinstance(error, RejectedError) else "was lost"
        raise ServerError(
            f"the scratch database is still there, because {engine.title} at {address} {cause}:"
            f" run DROP DATABASE {name}."
        ) from None
