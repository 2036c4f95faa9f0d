import shutil
import subprocess
import sys
from contextlib import closing, contextmanager

import apsw
import pytest

from idlint.engine.database import open_readonly
from idlint.errors import IdlintError

HOLDER = """
import sys, apsw
db = apsw.Connection(sys.argv[1])
db.execute(sys.argv[2]).fetchall()
print(flush=True)
sys.stdin.read()
"""
ROWS = "CREATE TABLE t (a); INSERT INTO t VALUES (7);"


@contextmanager
def held_open(path, sql):
    """Another process, as the user's application would be."""
    command = [sys.executable, "-c", HOLDER, str(path), sql]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield


def read_without_trace(path):
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with closing(open_readonly(path)) as db:
        value = db.execute("SELECT a FROM t").get
        with pytest.raises(apsw.ReadOnlyError):
            db.execute("DELETE FROM t")
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
    return value


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_closed_database_is_left_as_it_was(tmp_path, mode):
    path = tmp_path / "my #1 %20 größe.db"
    with closing(apsw.Connection(str(path))) as db:
        db.execute(f"PRAGMA journal_mode = {mode}; {ROWS}").fetchall()
    assert read_without_trace(path) == 7


def test_rows_still_in_a_live_log_are_seen(tmp_path):
    with held_open(tmp_path / "a.db", f"PRAGMA journal_mode = WAL; {ROWS}"):
        assert read_without_trace(tmp_path / "a.db") == 7


@pytest.mark.parametrize("suffixes", [("", "-wal"), ("", "-wal", "-shm")])
def test_rows_in_a_copied_log_are_seen(tmp_path, suffixes):
    (tmp_path / "copy").mkdir()
    with held_open(tmp_path / "a.db", f"PRAGMA journal_mode = WAL; {ROWS}"):
        for suffix in suffixes:
            shutil.copy(tmp_path / f"a.db{suffix}", tmp_path / "copy")
    assert read_without_trace(tmp_path / "copy" / "a.db") == 7


@pytest.mark.parametrize("lock", ["", "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"])
def test_a_locked_database_is_said_to_be(tmp_path, lock):
    with (
        held_open(tmp_path / "a.db", f"{lock} {ROWS} BEGIN EXCLUSIVE"),
        pytest.raises(IdlintError, match="locked"),
    ):
        open_readonly(tmp_path / "a.db")


def test_a_truncated_database_is_said_to_be_damaged(tmp_path):
    with closing(apsw.Connection(str(tmp_path / "a.db"))) as db:
        db.execute(ROWS)
    (tmp_path / "a.db").write_bytes((tmp_path / "a.db").read_bytes()[:3000])
    with pytest.raises(IdlintError, match="damaged"):
        open_readonly(tmp_path / "a.db")
