"""The hooks, installed by the real pre-commit from a copy of this work tree, judging real commits."""

import os
import re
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
    def __init__(self, folder, hooks, hook, more=""):
        source, revision, home = hooks
        self.repo = Repo.create(folder / "project")
        self.environment = os.environ | GIT_ENVIRONMENT
        self.environment |= {"PRE_COMMIT_HOME": str(home), "IDLINT_CACHE_DIR": str(folder / "cache")}
        # Compiling every module of every dependency would be most of the installation's time. The first
        # commit compiles the few that are used.
        self.environment["PIP_COMPILE"] = "false"
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        config = f"repos:\n- repo: {source.as_posix()}\n  rev: '{revision}'\n  hooks:\n  - id: {hook}\n"
        self.repo.stage({".pre-commit-config.yaml": config + more})
        installed = self.pre_commit("install", "--install-hooks")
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

    def pre_commit(self, *arguments):
        return self.run(sys.executable, "-m", "pre_commit", *arguments)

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


def blamed(done):
    """The files in which a run reported a finding. It must have failed if, and only if, there are any."""
    files = sorted(set(re.findall(r"(migrations/\w+\.sql):\d", done.stdout.replace("\\", "/"))))
    assert done.returncode == bool(files), done.stdout
    return files


def test_all_files_and_named_files_are_judged_whole_and_a_plain_run_is_not(developer):
    developer.commit({FIRST: table("event", "uuid4"), SECOND: table("visit", "uuid4")}, "--no-verify")
    assert blamed(developer.pre_commit("run", "--all-files")) == [FIRST, SECOND]
    assert blamed(developer.pre_commit("run", "--files", SECOND)) == [SECOND]
    assert blamed(developer.pre_commit("run")) == []
    developer.repo.stage({"app.py": ""})
    assert blamed(developer.pre_commit("run")) == []
    assert blamed(developer.pre_commit("run", "--all-files")) == [FIRST, SECOND]


def test_old_findings_block_no_amend_no_unrelated_commit_and_no_merge(developer):
    git = developer.repo.git
    developer.commit({FIRST: table("event", "uuid4")}, "--no-verify")
    assert developer.commit({}, "--amend") == (True, "")
    git("switch", "--quiet", "--create", "topic")
    developer.commit({SECOND: table("visit", "uuid4")}, "--no-verify")
    git("switch", "--quiet", "main")
    assert developer.commit({"app.py": "", "--help": ""}) == (True, "")
    developer.pre_commit("install", "--hook-type", "pre-merge-commit")
    merged = developer.run("git", "merge", "--no-edit", "topic")
    assert blamed(merged) == []
    assert "Passed" in merged.stdout


def test_a_range_is_judged_from_where_it_forked_whatever_is_checked_out(developer):
    git = developer.repo.git
    developer.commit({FIRST: table("event", "uuid4")}, "--no-verify")
    git("switch", "--quiet", "--create", "topic")
    developer.commit({SECOND: table("visit", "uuid4")}, "--no-verify")
    git("switch", "--quiet", "main")
    developer.commit({FIRST: table("event", "uuid7")}, "--no-verify")
    assert blamed(developer.pre_commit("run", "--from-ref", "main", "--to-ref", "topic")) == [SECOND]


def test_a_push_is_blocked_by_its_own_findings_and_not_by_those_it_was_rebased_on(tmp_path, hooks):
    developer = Developer(tmp_path, hooks, "idlint-fast", "    stages: [pre-push]\n")
    repo = developer.repo
    repo.git("init", "--quiet", "--bare", str(tmp_path / "origin"))
    repo.git("remote", "add", "origin", str(tmp_path / "origin"))
    developer.commit({FIRST: GOOD}, "--no-verify")
    repo.git("branch", "topic")
    developer.commit({SECOND: table("event", "uuid4")}, "--no-verify")
    repo.git("push", "--quiet", "origin", "main", "topic")
    repo.git("switch", "--quiet", "topic")
    repo.git("rebase", "--quiet", "main")
    developer.commit({"migrations/0003_visit.sql": table("visit", "uuid4")}, "--no-verify")
    developer.pre_commit("install", "--hook-type", "pre-push")
    assert blamed(developer.run("git", "push", "origin", "topic")) == ["migrations/0003_visit.sql"]


def test_a_path_in_args_is_still_the_only_schema(tmp_path, hooks):
    developer = Developer(tmp_path, hooks, "idlint-fast", "    args: [db/schema.sql]\n")
    assert developer.commit({"db/schema.sql": GOOD, FIRST: table("event", "uuid4")}) == (True, "")
    assert developer.commit({SECOND: table("visit", "uuid4")}) == (True, "")
    assert not developer.commit({"db/schema.sql": GOOD + table("login", "uuid4")})[0]


def test_a_framework_that_is_not_read_is_named_for_whole_files_and_not_for_another_commit(folder):
    knex = "exports.up = (knex) => knex.schema.createTable('account', (t) => t.increments());\n"
    Repo.create(folder.root, {"migrations/001_start.js": knex}).stage({"server.js": "listen();"})
    staged = folder.run("check", "--pre-commit", "server.js")
    assert (staged.returncode, staged.stdout, staged.stderr) == (0, "", "")
    whole = folder.run("check", "--pre-commit", "migrations/001_start.js", "server.js")
    assert whole.returncode == 0
    assert "Knex" in whole.stderr
