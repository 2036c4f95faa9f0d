"""Real MySQL or MariaDB and PostgreSQL servers, each started once for a test session.

Import the fixtures that a module needs, or `pytest_plugins = ["tests.servers"]` for all of them.
"""

import atexit
import os
import secrets
from contextlib import ExitStack
from functools import cache

import pytest

from idlint.engine.servers import is_installed, local_server, scratch
from idlint.model.engine import Dialect

DIALECTS = (Dialect.MYSQL, Dialect.POSTGRES)
_DRIVERS = {Dialect.MYSQL: "pymysql", Dialect.POSTGRES: "psycopg"}

# A fixture imported into several modules is several fixtures, so the servers are kept here.
_running = ExitStack()
atexit.register(_running.close)


@cache
def server_url(dialect):
    """The session's server. Without one the test is skipped, or fails if IDLINT_REQUIRE_SERVERS is set."""
    if not os.environ.get("IDLINT_REQUIRE_SERVERS"):
        pytest.importorskip(_DRIVERS[dialect])
        if not is_installed(dialect):
            pytest.skip(f"no {dialect} server is installed")
    return _running.enter_context(local_server(dialect))


def user_url(dialect, password, *, may_create=False):
    """The session's server as a new user, who may at most create scratch databases."""
    url, name = server_url(dialect), f"user_{secrets.token_hex(4)}"
    with scratch(url, dialect) as db:
        if dialect is Dialect.POSTGRES:
            db.execute(f"CREATE USER {name} PASSWORD '{password}' {'CREATEDB' * may_create}")
        else:
            db.execute(f"CREATE USER {name}@localhost IDENTIFIED BY '{password}'")
            if may_create:
                db.execute(rf"GRANT ALL ON `idlint\_scratch\_%`.* TO {name}@localhost")
    return f"{dialect}://{name}:{password}@{url.partition('@')[2]}"


@pytest.fixture
def mysql_url():
    return server_url(Dialect.MYSQL)


@pytest.fixture
def postgres_url():
    return server_url(Dialect.POSTGRES)


@pytest.fixture
def mysql():
    """An empty scratch database."""
    with scratch(server_url(Dialect.MYSQL), Dialect.MYSQL) as db:
        yield db


@pytest.fixture
def postgres():
    """An empty scratch database."""
    with scratch(server_url(Dialect.POSTGRES), Dialect.POSTGRES) as db:
        yield db
