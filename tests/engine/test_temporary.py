"""Temporary folders go however a run ends, and nothing else goes with them."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from idlint.engine.temporary import clear_abandoned, temporary_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")

HOLD = """
from idlint.engine.temporary import temporary_folder
with temporary_folder() as folder:
    (folder / "rows").write_text("x")
    print(flush=True)
    input()
"""


@pytest.fixture
def tmp(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("tmp")
    monkeypatch.setenv("TMPDIR", str(path))
    return path


def holder(hang_up="SIG_DFL"):
    start = f"from signal import *; signal(SIGQUIT, SIG_DFL); signal(SIGHUP, {hang_up})"
    child = subprocess.Popen(
        [sys.executable, "-c", start + HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    child.stdout.readline()
    return child


def abandoned(tmp):
    with holder() as child:
        child.kill()
    [left] = tmp.iterdir()
    return left


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_leaves_nothing(tmp, name):
    with holder() as child:
        child.send_signal(number := getattr(signal, name))
        assert child.wait() == 128 + number
    assert not any(tmp.iterdir())


def test_a_run_under_nohup_outlives_its_terminal(tmp):
    with holder("SIG_IGN") as child:
        child.send_signal(signal.SIGHUP)
        child.communicate(b"\n")
    assert child.returncode == 0


def test_a_hang_up_in_mid_measurement_leaves_nothing(tmp, folder):
    folder.write("schema.sql", "CREATE TABLE t (id BLOB PRIMARY KEY) WITHOUT ROWID; -- idlint: key=uuid4")
    start = "from signal import *; signal(SIGHUP, SIG_DFL); from idlint.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", start, "check", "--full"], cwd=folder.root) as child:
        while child.poll() is None and not any(tmp.glob("*/*/*.db")):
            time.sleep(0.02)
        child.send_signal(signal.SIGHUP)
    assert (child.returncode, list(tmp.iterdir())) == (128 + signal.SIGHUP, [])


def test_the_next_check_clears_what_a_killed_run_left(tmp, folder):
    abandoned(tmp)
    folder.write("schema.sql", "CREATE TABLE t (id INTEGER PRIMARY KEY);")
    assert folder.run("check", "--no-bench").returncode == 0
    assert not any(tmp.iterdir())


def test_the_folders_of_live_runs_stay(tmp):
    with holder() as child, temporary_folder(tmp) as own:
        clear_abandoned(tmp)
        assert own.exists()
        assert len(list(tmp.glob("*/*/rows"))) == 1
        child.communicate(b"\n")


def test_what_only_looks_like_a_temporary_folder_stays(tmp, tmp_path):
    left = abandoned(tmp)
    shutil.copytree(left, tmp / "idlint-kept-copy")
    left.symlink_to(shutil.move(left, tmp_path))
    (tmp / "idlint-notes").mkdir()
    (tmp / "idlint-file").touch()
    clear_abandoned(tmp)
    assert len(list(tmp.iterdir())) == 4
    assert [(path / "t" / "rows").exists() for path in (left, tmp / "idlint-kept-copy")] == [True, True]


def test_another_users_folder_stays(tmp, monkeypatch):
    left = abandoned(tmp)
    monkeypatch.setattr(os, "geteuid", lambda: left.stat().st_uid + 1)
    clear_abandoned(tmp)
    assert left.exists()
