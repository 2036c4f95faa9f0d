"""A scratch database or a throwaway server leaves nothing behind, and each failure is one sentence."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from idlint.engine.servers import RejectedError, ServerError, scratch
from idlint.engine.servers.address import parse_url
from idlint.engine.temporary import clear_abandoned
from idlint.model.engine import Dialect
from tests.servers import DIALECTS, server_url, user_url

pytestmark = pytest.mark.parametrize("dialect", DIALECTS)

_SLEEP = {Dialect.MYSQL: "SELECT SLEEP(60)", Dialect.POSTGRES: "SELECT pg_sleep(60)"}


def databases(dialect):
    listing = "SHOW DATABASES" if dialect is Dialect.MYSQL else "SELECT datname FROM pg_database"
    with scratch(server_url(dialect), dialect) as db:
        return {name for (name,) in db.query(listing)} - {db.name}


def failure(server, dialect):
    with pytest.raises(ServerError) as raised, scratch(server, dialect):
        pass
    message = str(raised.value)
    assert message.endswith(".")
    assert "\n" not in message
    return message


def test_each_scratch_database_is_new_and_goes_even_after_an_error(dialect):
    before, url = databases(dialect), server_url(dialect)
    with scratch(url, dialect) as first:
        first.execute("CREATE TABLE t (n INT)")
        assert databases(dialect) == before | {first.name}
        with pytest.raises(RejectedError), scratch(url, dialect) as second:
            second.query("SELECT * FROM t")
    assert databases(dialect) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_mid_statement_drops_the_database(dialect, number):
    before = databases(dialect)
    program = f"""
import signal
from idlint.engine.servers import scratch
from idlint.model.engine import Dialect
signal.signal(signal.SIGINT, signal.default_int_handler)
with scratch({server_url(dialect)!r}, Dialect({dialect.value!r})) as db:
    db.execute("CREATE TABLE t (n INT)")
    db.execute("BEGIN")
    db.execute("INSERT INTO t VALUES (1)")
    print(db.name, flush=True)
    db.execute({_SLEEP[dialect]!r})
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as child:
        name = child.stdout.readline().strip()
        assert name in databases(dialect)
        child.send_signal(number)
    assert child.returncode != 0
    assert databases(dialect) == before


def test_a_lost_connection_is_said_and_the_database_still_goes(dialect):
    before = databases(dialect)
    end = {
        Dialect.MYSQL: "KILL CONNECTION_ID()",
        Dialect.POSTGRES: "SELECT pg_terminate_backend(pg_backend_pid())",
    }

    def use(db):
        with closing(db):
            try:
                db.execute(end[dialect])
            except RejectedError:  # MySQL answers before it hangs up.
                db.execute("SELECT 1")

    with (
        pytest.raises(ServerError, match=r"^lost .* in mid-run: "),
        scratch(server_url(dialect), dialect) as db,
    ):
        use(db)
    assert databases(dialect) == before


def test_a_local_server_has_the_cache_asked_for_and_no_port_and_leaves_nothing(dialect):
    server_url(dialect)
    questions = {
        Dialect.MYSQL: "SELECT @@datadir, @@innodb_buffer_pool_size, @@skip_networking",
        Dialect.POSTGRES: "SELECT current_setting('data_directory'),"
        " pg_size_bytes(current_setting('shared_buffers')), current_setting('listen_addresses') = ''",
    }
    with scratch("local", dialect, 16 * 1024) as db:
        [(data, cache, is_offline)] = db.query(questions[dialect])
        folder = Path(data).parent
        record = folder / ("pid" if dialect is Dialect.MYSQL else "data/postmaster.pid")
        process = int(record.read_text().split()[0])
        assert (cache, is_offline, folder.stat().st_mode & 0o77) == (16 * 2**20, True, 0)
    assert not folder.exists()
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_a_local_server_stops_when_its_run_is_killed_and_the_next_run_clears_its_files(dialect):
    server_url(dialect)
    program = f"""
from idlint.engine.servers import local_server
from idlint.model.engine import Dialect
with local_server(Dialect({dialect.value!r})) as url:
    print(url, flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], text=True, **pipes) as child:
        options = parse_url(child.stdout.readline()).options
        path = Path(options.get("unix_socket") or f"{options['host']}/.s.PGSQL.5432")

        def listens():
            with socket.socket(socket.AF_UNIX) as client:
                return client.connect_ex(str(path)) == 0

        assert listens()
        child.kill()
    deadline = time.monotonic() + 60
    while listens():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    clear_abandoned(path.parents[2])
    assert not path.parents[1].exists()


def test_a_missing_privilege_is_said_without_the_password(dialect):
    before, password = databases(dialect), secrets.token_hex(8)
    message = failure(user_url(dialect, password), dialect)
    assert message.startswith("cannot create a scratch database (idlint_scratch_*)")
    assert "denied" in message
    assert password not in message
    assert databases(dialect) == before


def test_a_refused_connection_is_said_without_the_password(dialect, tmp_path):
    server_url(dialect)
    option = "unix_socket" if dialect is Dialect.MYSQL else "host"
    message = failure(f"{dialect}://ann:hunter2@/?{option}={tmp_path}/absent", dialect)
    assert message.startswith("cannot connect to ")
    assert "hunter2" not in message


def test_a_missing_driver_names_the_extra(dialect, monkeypatch):
    for driver in ("pymysql", "psycopg"):
        monkeypatch.setitem(sys.modules, driver, None)
    assert f"idlint[{dialect}]" in failure("local", dialect)


def test_a_missing_server_says_what_to_install(dialect, monkeypatch, tmp_path):
    server_url(dialect)
    variable = f"IDLINT_{dialect.upper()}_BIN"
    monkeypatch.setenv(variable, str(tmp_path))
    assert f"or set {variable}" in failure("local", dialect)


def test_a_url_for_the_other_engine_is_refused(dialect):
    [other] = set(DIALECTS) - {dialect}
    assert f"--server names a {other} server" in failure(server_url(other), dialect)
