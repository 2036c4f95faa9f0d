"""The main job runs from an installed copy, away from the checkout."""

import shutil
import subprocess
import sys
import venv

import pytest

from tests.distribution import ROOT, copy_checkout
from tests.repository import Repo

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_measures_explains_and_draws(tmp_path, source):
    checkout = copy_checkout(tmp_path / "checkout")
    if source == "wheel":
        subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout], check=True)
        [requirement] = tmp_path.glob("*.whl")
    else:
        Repo.create(checkout).commit({})
        requirement = f"git+{checkout.as_uri()}"
    scripts = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    venv.create(scripts.parent)
    subprocess.run([*PIP, "--python", scripts / "python", "install", "--no-compile", requirement], check=True)
    shutil.copy(ROOT / "examples" / "events" / "schema.sql", tmp_path)

    def run(*arguments):
        command = [scripts / "idlint", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout

    assert "confirmed" in run("check", "schema.sql")
    assert "<svg" in run("check", "schema.sql", "--format", "html")
    assert "Good" in run("explain", "text-uuid")
    assert "For internal ids" in run("compare", "--strategy", "integer,uuid4", "--rows", "2000")
