import pytest

from idlint.errors import IdlintError
from idlint.read.git import Repository
from tests.repository import Repo


@pytest.fixture
def origin(tmp_path):
    repo = Repo.create(tmp_path / "origin")
    repo.commits = [repo.commit({"n": str(n)}) for n in range(3)]
    repo.git("tag", "--annotate", "--message=first", "v1", repo.commits[0])
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commits.append(repo.commit({"n": "3"}))
    return repo


@pytest.mark.parametrize(
    ("ref", "position"),
    [("HEAD^", 2), ("HEAD^1", 2), ("HEAD~2", 1), ("origin/main", 2), ("main", 2), ("main~1^", 0), ("v1", 0)],
)
def test_a_shallow_clone_fetches_the_commit_it_lacks_and_moves_no_ref(origin, tmp_path, ref, position):
    clone = origin.shallow_clone(tmp_path / "clone", origin.commits[3])
    before = clone.state()
    assert Repository(clone.root).commit(ref) == origin.commits[position]
    assert clone.state() == before


def test_fetching_never_shortens_the_history_that_a_clone_has(origin, tmp_path):
    clone = origin.shallow_clone(tmp_path / "clone", origin.commits[3], depth=3)
    assert Repository(clone.root).commit("origin/main") == origin.commits[2]
    assert clone.git("rev-list", "--count", "HEAD") == "3"


@pytest.mark.parametrize("ref", ["nowhere", "HEAD~9", "HEAD^2", "0" * 40, "*"])
def test_a_commit_that_cannot_be_fetched_says_how_to_get_it(origin, tmp_path, ref):
    clone = origin.shallow_clone(tmp_path / "clone", "topic")
    with pytest.raises(IdlintError, match="fetch-depth"):
        Repository(clone.root).commit(ref)


@pytest.mark.parametrize("ref", ["nowhere", "^main", "main..topic", "HEAD:n", "main\ntopic"])
def test_what_is_not_one_commit_is_refused(origin, ref):
    with pytest.raises(IdlintError, match="no commit called"):
        Repository(origin.root).commit(ref)


@pytest.mark.parametrize("ref", ["--upload-pack=touch ran", "--output=ran", "-h", "", "a\0b"])
def test_a_ref_is_never_taken_for_an_option(origin, tmp_path, ref):
    clone = origin.shallow_clone(tmp_path / "clone", "topic")
    with pytest.raises(IdlintError, match="is not a git ref"):
        Repository(clone.root).commit(ref)
    assert not list(tmp_path.rglob("ran"))


def test_the_next_commit_has_no_parent_at_first_and_two_in_a_merge(tmp_path):
    repo = Repo.create(tmp_path)
    assert Repository(repo.root).next_parents() == []
    repo.commit({"a": "1"})
    repo.git("switch", "--quiet", "--create", "topic")
    topic = repo.commit({"b": "1"})
    repo.git("switch", "--quiet", "main")
    main = repo.commit({"c": "1"})
    repo.git("merge", "--no-commit", "topic")
    assert Repository(repo.root).next_parents() == [main, topic]


def test_an_index_in_conflict_is_refused(origin):
    origin.git("switch", "--quiet", "main")
    origin.commit({"n": "other"})
    with pytest.raises(AssertionError):
        origin.git("merge", "topic")
    with pytest.raises(IdlintError, match="n has a merge conflict"):
        Repository(origin.root).index()


def test_a_folder_that_is_no_repository_is_refused(tmp_path):
    with pytest.raises(IdlintError, match="not in a git repository"):
        Repository(tmp_path)


def test_a_machine_without_git_is_told_so(origin, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(IdlintError, match="need git"):
        Repository(origin.root).index()
