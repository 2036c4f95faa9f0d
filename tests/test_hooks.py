"""The hooks, installed by the real pre-commit from a copy of this work tree, judging real commits."""

import os
import subprocess
import sys

import pytest

from tests.distribution import copy_checkout
from tests.repository import GIT_ENVIRONMENT, Repo

FIRST, SECOND = "migrations/0001_start.sql", "migrations/0002_next.sql"
GOOD = "CREATE TABLE account (id INTEGER PRIMARY KEY, name TEXT);\n"


def table(name, key):
    return (
        f"CREATE TABLE {name} (\n  id BLOB PRIMARY KEY, -- idlint: key={key}\n  note TEXT\n) WITHOUT ROWID;\n"
    )


@pytest.fixture(scope="session")
def hooks(tmp_path_factory):
    repo = Repo.create(copy_checkout(tmp_path_factory.mktemp("hooks")))
    return repo.root, repo.commit({}), tmp_path_factory.mktemp("pre-commit")


class Developer:
    def __init__(self, folder, hooks, hook):
        source, revision, home = hooks
        self.repo = Repo.create(folder / "project")
        self.environment = os.environ | GIT_ENVIRONMENT
        self.environment |= {"PRE_COMMIT_HOME": str(home), "IDLINT_CACHE_DIR": str(folder / "cache")}
        # Compiling every module of every dependency would be most of the installation's time. The first
        # commit compiles the few that are used.
        self.environment["PIP_COMPILE"] = "false"
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        config = f"repos:\n- repo: {source.as_posix()}\n  rev: '{revision}'\n  hooks:\n  - id: {hook}\n"
        self.repo.stage({".pre-commit-config.yaml": config})
        installed = self.run(sys.executable, "-m", "pre_commit", "install", "--install-hooks")
        assert installed.returncode == 0, installed.stdout

    def run(self, *command):
        return subprocess.run(
            command,
            cwd=self.repo.root,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )

    def commit(self, files, *flags):
        """Whether the commit was made, and what idlint said, without pre-commit's own lines."""
        self.repo.stage(files)
        done = self.run("git", "commit", "--quiet", "--message=change", *flags)
        lines = done.stdout.splitlines()
        said = [line for line in lines if line and not line.startswith(("- ", "[")) and "....." not in line]
        return done.returncode == 0, "\n".join(said)


@pytest.fixture
def developer(tmp_path, hooks):
    return Developer(tmp_path, hooks, "idlint-fast")


def test_a_bad_table_is_blocked_with_figures_in_the_first_commit_and_its_fix_passes(tmp_path, hooks):
    developer = Developer(tmp_path, hooks, "idlint")
    committed, said = developer.commit({FIRST: "-- idlint: rows=50k\n" + table("event", "uuid4")})
    assert not committed
    assert "error[random-clustered-key]" in said
    assert "confirmed" in said
    assert developer.commit({FIRST: table("event", "uuid7")}) == (True, "")
    assert developer.repo.git("rev-list", "--count", "HEAD") == "1"


def test_an_old_finding_does_not_block_but_a_new_one_does(developer):
    developer.commit({FIRST: table("event", "uuid4")}, "--no-verify")
    assert developer.commit({SECOND: GOOD}) == (True, "")
    # `commit --all` stages into an index of its own.
    developer.repo.write({SECOND: GOOD + table("visit", "uuid4")})
    done = developer.run("git", "commit", "--all", "--message=change")
    assert done.returncode == 1
    assert "visit is" in done.stdout
    assert "event is" not in done.stdout
    assert "confirmed" not in done.stdout


def test_a_migration_that_loses_a_unique_key_is_blocked_with_its_repair(developer):
    assert developer.commit({FIRST: f"{GOOD}CREATE UNIQUE INDEX one ON account (name);\n"}) == (True, "")
    rebuild = GOOD.replace("account", "new") + "INSERT INTO new SELECT * FROM account;\n"
    committed, said = developer.commit(
        {SECOND: f"{rebuild}DROP TABLE account;\nALTER TABLE new RENAME TO account;\n"}
    )
    assert not committed
    assert said.startswith("error[migration-loses-object]")
    assert "+ CREATE UNIQUE INDEX one" in said


def test_a_warning_is_shown_once_for_a_whole_folder_and_does_not_block(developer):
    files = {f"migrations/{n:04}_add.sql": f"ALTER TABLE account ADD c{n} TEXT;" for n in range(3, 40)}
    twice = "CREATE INDEX a ON account (name);\nCREATE INDEX b ON account (name);\n"
    committed, said = developer.commit({FIRST: GOOD, SECOND: twice, **files})
    assert committed
    assert said.count("warning[redundant-index]") == 1


def test_queries_and_seeds_pass_in_silence_with_or_without_a_schema(developer):
    queries = {"queries/list.sql": "SELECT * FROM account WHERE id = ?;"}
    assert developer.commit(queries) == (True, "")
    assert developer.commit({FIRST: GOOD}) == (True, "")
    assert developer.commit({"seeds/accounts.sql": "INSERT INTO account VALUES (1, 'a');"}) == (True, "")
