import os
import tempfile

import pytest

from idlint.errors import IdlintError
from idlint.read.git import Repository, TreeEntry
from idlint.read.snapshot import snapshot
from tests.repository import Repo

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such names or links")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return Repo.create(tmp_path / "repo")


def blob(repo, text, mode="100644"):
    return TreeEntry(mode, repo.git("hash-object", "-w", "--stdin", stdin=text.encode()))


def link(repo, target):
    return blob(repo, str(target), "120000")


def contents(repo, tree, wanted=lambda name: True):
    with snapshot(Repository(repo.root), tree, wanted) as project:
        folder = project.root
        paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def test_a_commit_is_copied_without_touching_the_work_tree_and_leaves_nothing_behind(repo, tmp_path):
    files = {"db/schema.sql": "old", "empty.sql": "", "big.sql": "x" * 3_000_000}
    commit = repo.commit(files | {"logo.png": "unwanted"})
    repo.stage({"db/schema.sql": "new"})
    before = repo.state()
    assert contents(repo, Repository(repo.root).tree(commit), lambda name: name.endswith(".sql")) == files
    assert repo.state() == before
    assert not list((tmp_path / "scratch").iterdir())


@posix
def test_odd_file_names_are_kept(repo):
    files = dict.fromkeys(
        ["a b.sql", "-rf.sql", "new\nline.sql", 'q"\t\\.sql', "é/表.sql", "*.sql", "$(x)"], "1"
    )
    assert contents(repo, Repository(repo.root).tree(repo.commit(files))) == files


def test_a_forged_tree_writes_nothing_outside_the_folder(repo, tmp_path):
    names = [
        "../../out.sql",
        "a/../../../out.sql",
        str(tmp_path / "out.sql"),
        ".git/config",
        ".GIT/x",
        "x" * 999,
    ]
    tree = dict.fromkeys([*names, "kept.sql"], blob(repo, "1"))
    assert contents(repo, tree) == {"kept.sql": "1"}
    assert not list(tmp_path.rglob("out.sql"))


@posix
def test_only_links_that_end_inside_the_project_are_kept(repo, tmp_path):
    secret = tmp_path / "scratch/secret.sql"
    secret.write_text("secret")
    tree = {
        "db/schema.sql": blob(repo, "1"),
        "inside.sql": link(repo, "db/schema.sql"),
        "absolute.sql": link(repo, secret),
        "relative.sql": link(repo, "../../secret.sql"),
        "loop.sql": link(repo, "loop.sql"),
        "dangling.sql": link(repo, "nowhere"),
        "up": link(repo, ".."),
        "chained.sql": link(repo, "up/../secret.sql"),
    }
    assert contents(repo, tree) == {"db/schema.sql": "1", "inside.sql": "1"}


@posix
def test_nothing_is_written_through_a_link(repo, tmp_path):
    tree = {"db": link(repo, "../.."), "db/out.sql": blob(repo, "1"), "db/also": link(repo, "out.sql")}
    assert contents(repo, tree) == {"db/out.sql": "1", "db/also": "1"}
    assert not list((tmp_path / "scratch").iterdir())


def test_a_submodule_is_copied_as_of_the_commit(repo):
    inner = Repo.create(repo.root / "db", {"schema.sql": "old"})
    commit = repo.commit({})
    inner.commit({"schema.sql": "new"})
    assert contents(repo, Repository(repo.root).tree(commit)) == {"db/schema.sql": "old"}


def test_a_missing_object_is_one_clear_error(repo):
    with pytest.raises(IdlintError, match="partial or damaged"):
        contents(repo, {"schema.sql": TreeEntry("100644", "1" * 40)})


def test_a_tracked_file_counts_even_if_it_is_ignored(repo):
    tree = {".gitignore": blob(repo, "*.sql"), "schema.sql": blob(repo, "1"), "../x": blob(repo, "1")}
    with snapshot(Repository(repo.root), tree, lambda name: True) as project:
        assert project.files() == (".gitignore", "schema.sql")
