import os
import time
from pathlib import Path

import pytest

from idlint.engine.process import Worker, WorkerLostError
from idlint.engine.worker import emit
from idlint.errors import IdlintError
from idlint.read.text import read_text

pytestmark = pytest.mark.usefixtures("new_sandboxes")

PATIENT = 60


def test_calls_run_in_another_process_and_report_back():
    events = []
    with Worker() as worker:
        assert worker.call(os.getpid, patience=PATIENT) != os.getpid()
        worker.call(emit, "half way", patience=PATIENT, on_event=events.append)
        with pytest.raises(IdlintError, match="does not exist"):
            worker.call(read_text, Path("no such file"), patience=PATIENT)
    assert events == ["half way"]


@pytest.mark.parametrize(
    ("call", "patience", "cause"),
    [((time.sleep, 600), 0.2, "more than 0.2 s"), ((os._exit, 1), PATIENT, "crashed")],
)
def test_a_lost_worker_says_why_and_can_be_used_again(call, patience, cause):
    with Worker() as worker:
        with pytest.raises(WorkerLostError, match=cause):
            worker.call(*call, patience=patience)
        assert worker.call(abs, -1, patience=PATIENT) == 1


def test_a_module_in_the_checked_project_cannot_shadow_the_workers_own(tmp_path, monkeypatch):
    (tmp_path / "apsw.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    with Worker() as worker:
        assert worker.call(abs, -1, patience=PATIENT) == 1
