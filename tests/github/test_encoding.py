"""The Action's program where Python's own encoding is a Windows code page."""

import os
import subprocess
import sys

import pytest

TABLE = 'CREATE TABLE "表" (id BLOB PRIMARY KEY DEFAULT (randomblob(16)), body TEXT) WITHOUT ROWID;\n'


@pytest.fixture(params=["true", ""], ids=["runner", "by hand"])
def run(folder, request):
    def run(**inputs):
        given = {"bench": "false", "comment": "false", "only_new": "false", "dialect": "sqlite", **inputs}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        environment |= {f"INPUT_{name.upper()}": value for name, value in given.items()}
        environment |= {
            "GITHUB_ACTIONS": request.param,
            "PYTHONIOENCODING": "cp1252",
            "RUNNER_TEMP": str(folder.root),
            "GITHUB_OUTPUT": str(folder.write("output", "")),
            "GITHUB_STEP_SUMMARY": str(folder.write("summary", "")),
        }
        command = [sys.executable, "-m", "idlint.github"]
        done = subprocess.run(command, cwd=folder.root, env=environment, capture_output=True, check=False)
        assert done.stderr == b""
        return done.returncode, done.stdout.decode().splitlines()

    return run


def test_a_name_outside_the_code_page_reaches_every_report(folder, run):
    folder.write("schema.sql", TABLE)
    code, log = run(sarif_file="表.sarif")
    assert code == 1
    assert any(line.startswith("::error ") and "表" in line for line in log)
    assert any(not line.startswith("::") and "表" in line for line in log)
    for pattern in ("summary", "output", "*/idlint.md"):
        [file] = folder.root.glob(pattern)
        assert "表" in file.read_text("utf-8")
    assert (folder.root / "表.sarif").is_file()


def test_so_does_it_an_error(run):
    code, log = run(paths="表.sql")
    assert code == 2
    assert "表.sql" in log[0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf_8_stops_no_write(folder, run):
    folder.write(os.fsdecode(b"caf\xe9/schema.sql"), TABLE)
    assert run(sarif_file="idlint.sarif")[0] == 1
    assert "表" in (folder.root / "summary").read_text("utf-8")
