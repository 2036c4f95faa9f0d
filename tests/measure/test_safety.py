"""Hostile tables, a full disk and Ctrl-C each end cleanly, and leave nothing behind."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from types import SimpleNamespace

import pytest

from idlint.errors import IdlintError
from idlint.measure import Request, measure_all, sqlite
from idlint.measure.budget import Budget
from idlint.model.edits import TimeOrderKey
from idlint.model.measurement import KEY_COSTS, Verdict
from idlint.model.profile import Profile
from tests.measure.schemas import schema_of

pytestmark = pytest.mark.usefixtures("new_sandboxes")

EVENT = "CREATE TABLE t (id BLOB PRIMARY KEY, n INT{}) WITHOUT ROWID; -- idlint: key=uuid4\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    path = tmp_path / "scratch"
    path.mkdir()
    monkeypatch.setenv("TMPDIR", str(path))
    monkeypatch.setattr(tempfile, "tempdir", str(path))
    yield path
    assert list(path.iterdir()) == []


def measure(sql, rows=2000, **options):
    request = Request(schema_of(sql), "t", (TimeOrderKey("id"),), KEY_COSTS, Profile(rows=rows, full=True))
    return measure_all([request], cache=False, **options)[0]


@pytest.mark.parametrize(
    "sql",
    [
        EVENT.format(", big AS (zeroblob(900000000)) STORED"),
        EVENT.format(
            " CHECK (instr(printf('%.*c', 4000000 + n, 'a'), printf('%.*c', 2000000, 'a') || 'b') = 0)"
        ),
    ],
    ids=["huge value", "slow function"],
)
def test_a_runaway_expression_is_unmeasured(sql, monkeypatch):
    monkeypatch.setattr(sqlite, "PATIENCE", 2.0)
    outcome = measure(sql)
    assert (outcome.verdict, outcome.measurement) == (Verdict.UNMEASURED, None)
    assert outcome.reason


def test_triggers_do_not_run():
    endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT max(x) FROM c"
    assert measure(
        EVENT.format("") + f"CREATE TRIGGER spin AFTER INSERT ON t BEGIN {endless}; END;"
    ).measurement


def test_the_budget_stops_a_run_that_is_under_way():
    assert "budget" in measure(EVENT.format(""), rows=10_000_000, budget=Budget(1)).reason


def test_a_disk_with_too_little_room_is_refused_before_the_fill(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5_000_000))
    with pytest.raises(IdlintError, match=r"at 1,000,000 rows needs about \d+ MB.* 5 MB free: set TMPDIR"):
        measure(EVENT.format(""), rows=1_000_000)


@posix
def test_a_write_that_fails_in_mid_fill_is_one_sentence(folder):
    import resource

    folder.write("schema.sql", EVENT.format(""))
    done = folder.run(
        "check",
        "schema.sql",
        "--no-cache",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, 2**19)),
    )
    assert done.returncode == 2
    assert "set TMPDIR" in " ".join(done.stderr.split())
    assert "Traceback" not in done.stderr


@posix
@pytest.mark.parametrize("command", ["check", "compare"])
def test_ctrl_c_ends_the_run_without_a_traceback(folder, scratch, command):
    folder.write("schema.sql", EVENT.format(""))
    arguments = [sys.executable, "-m", "idlint", command, "schema.sql", "--full", "--rows", "2000000"]
    with subprocess.Popen(
        arguments,
        cwd=folder.root,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(scratch.rglob("*.db")):
            time.sleep(0.05)
        os.kill(process.pid, signal.SIGINT)
        # Workers share this pipe, so it ends only when they have too.
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert "Traceback" not in errors
