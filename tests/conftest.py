import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import idlint
from idlint.engine import process

CASES = Path(__file__).parent / "cases"


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    """No test reads or fills the developer's cache, or depends on their terminal settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IDLINT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("NO_COLOR", raising=False)
        patch.delenv("FORCE_COLOR", raising=False)
        yield


def _end_spare_sandboxes():
    while process._standing_by:
        process.Worker().close()


@pytest.fixture(autouse=True, scope="session")
def _spare_sandboxes():
    """Starting a sandbox takes longer than most checks, so one that ends idle serves the next."""

    def keep(worker, error, *_):
        if worker._process and error is None and len(process._standing_by) < 2:
            process._standing_by.append(worker._process)
            worker._process = None
        worker.close()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(process.Worker, "__exit__", keep)
        yield
    _end_spare_sandboxes()


@pytest.fixture
def new_sandboxes(monkeypatch):
    """For a test of how a sandbox starts or ends. A command always starts its own."""
    _end_spare_sandboxes()
    monkeypatch.setattr(process.Worker, "__exit__", lambda worker, *_: worker.close())


class Folder:
    """A project on disk, and the ways in which a user checks it."""

    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
        return path

    def check(self, sql, **options):
        """The Report for one schema file, unmeasured unless asked."""
        self.write("schema.sql", sql)
        return idlint.check("schema.sql", **{"cwd": self.root, "bench": False, **options})

    def project(self, text, **options):
        """The Report for files that each follow a line `-- path --`. Text with no such line is a schema."""
        _, *parts = re.split(r"(?m)^-- (\S+) --\n", text)
        if not parts:
            return self.check(text, **options)
        for name, content in zip(parts[::2], parts[1::2], strict=True):
            self.write(name, content)
        return idlint.check(**{"cwd": self.root, "bench": False, "latest": 1, **options})

    def run(self, *arguments, **keywords):
        command = [sys.executable, "-m", "idlint", *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, capture_output=True, encoding="utf-8", **keywords)

    def json(self, *arguments):
        return json.loads(self.run("check", *arguments, "--format", "json").stdout)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
