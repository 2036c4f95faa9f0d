"""The Action, this repository's workflow and the examples in the docs, before the tools that know them."""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest
import yaml

from tests.distribution import ROOT
from tests.repository import Repo

MANUAL = (ROOT / "docs/ci.md").read_text("utf-8")
#: Each example starts with a comment that names its file.
EXAMPLES = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL))
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run(tool, *arguments, cwd):
    path = shutil.which(tool, path=sysconfig.get_path("scripts")) or shutil.which(tool)
    if path is None:
        (pytest.fail if os.environ.get("IDLINT_REQUIRE_TOOLS") else pytest.skip)(f"{tool} is not installed")
    done = subprocess.run([path, *arguments], cwd=cwd, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def project(tmp_path):
    """The examples use the Action by a local path, so that actionlint checks their inputs against it."""
    repo = Repo.create(tmp_path)
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    shutil.copy(ROOT / "action.yml", tmp_path)
    repo.write(
        {name: text.replace("uses: OWNER/idlint@COMMIT", "uses: ./") for name, text in EXAMPLES.items()}
    )
    assert len(list(tmp_path.glob(".github/workflows/*.yml"))) == 3
    return tmp_path


def test_actionlint_is_clean(project):
    run("actionlint", cwd=project)


def test_zizmor_is_clean(project):
    for name, text in EXAMPLES.items():
        (project / name).write_text(text.replace("COMMIT", "a1" * 20))
    run("zizmor", "--offline", "--strict-collection", ".", cwd=project)


def test_shellcheck_is_clean_on_the_action_s_own_steps(tmp_path):
    scripts = {f"{step['id']}.sh": step["run"] for step in ACTION["runs"]["steps"] if "run" in step}
    Repo(tmp_path).write(scripts)
    run("shellcheck", "--shell=bash", *scripts, cwd=tmp_path)


@pytest.mark.parametrize(
    ("schema", "name"), [("github-actions", "action.yml"), ("gitlab-ci", ".gitlab-ci.yml")]
)
def test_it_fits_its_published_schema(project, schema, name):
    run("check-jsonschema", "--builtin-schema", schema, name, cwd=project)


def test_the_gitlab_example_gives_the_target_branch_a_report_to_compare_with(tmp_path):
    job = yaml.safe_load(EXAMPLES[".gitlab-ci.yml"])["idlint-base"]
    assert "$CI_DEFAULT_BRANCH" in job["rules"][0]["if"]
    run("sh", "-ec", "\n".join(job["script"]), cwd=tmp_path)
    assert (tmp_path / job["artifacts"]["reports"]["codequality"]).read_text() == "[]\n"


def test_the_pre_commit_example_is_valid(project):
    run("pre-commit", "validate-config", ".pre-commit-config.yaml", cwd=project)


def test_the_manual_lists_every_input_and_output():
    first_cells = re.findall(r"^\| (`.*?) \|", MANUAL, re.MULTILINE)
    listed = {name for cell in first_cells for name in re.findall("`(.*?)`", cell)}
    assert listed >= {*ACTION["inputs"], *ACTION["outputs"]}
