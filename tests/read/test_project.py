import subprocess
from pathlib import Path

import pytest

from idlint.read.project import Project, find_project

FILES = {
    ".gitignore": "build/\n*.tmp.sql\n!keep.tmp.sql\n",
    "a.sql": "",
    "a.tmp.sql": "",
    "keep.tmp.sql": "",
    "build/b.sql": "",
    "my app/.gitignore": "/local.sql\n",
    "my app/local.sql": "",
    "my app/db/local.sql": "",
    "my app/größe.sql": "",
}


@pytest.fixture(params=["git", "no git"])
def root(request, workspace):
    workspace.write(FILES)
    if request.param == "git":
        subprocess.run(["git", "init", "-q"], cwd=workspace.root, check=True)
    return workspace.root


def test_untracked_files_count_and_ignored_ones_do_not(root):
    listed = [name for name in Project(root).files() if name.endswith(".sql")]
    assert listed == ["a.sql", "keep.tmp.sql", "my app/db/local.sql", "my app/größe.sql"]


def test_no_link_leads_out_of_the_project(root):
    (root.parent / "secret.sql").touch()
    (root / "out.sql").symlink_to(root.parent / "secret.sql")
    (root / "up").symlink_to(root.parent)
    (root / "loop.sql").symlink_to("loop.sql")
    (root / "in.sql").symlink_to("a.sql")
    assert set(Project(root).files()) - set(FILES) == {"in.sql"}


def test_the_project_is_the_nearest_folder_with_git(workspace):
    root = workspace.write({".git/HEAD": "", "a/b/c.sql": ""}).root
    assert find_project(root / "a" / "b").root == root


def test_names_are_relative_inside_the_project_and_absolute_outside(workspace):
    project = Project(workspace.root)
    assert project.name(workspace.root / "a" / ".." / "b" / "c.sql") == "b/c.sql"
    assert project.name(workspace.root) == "."
    assert project.name(workspace.root.parent / "c.sql") == (workspace.root.parent / "c.sql").as_posix()
    assert project.name(Path("-")) == "<stdin>"
