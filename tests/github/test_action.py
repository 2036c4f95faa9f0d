"""The steps of action.yml, run in shallow clones against the loopback server."""

import json
import os
import re
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest

from tests.distribution import copy_checkout
from tests.github.runner import Result, Runner, self_hosted
from tests.github.server import NUMBER, REPOSITORY, TOKEN, Fault, GitHub, Reply, serve
from tests.report.rendered import Rendered
from tests.repository import GIT_ENVIRONMENT, Files, Repo

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the local runner is a Linux one")

FIRST, SECOND = "migrations/0001_start.sql", "migrations/0002_next.sql"
GOOD = "CREATE TABLE account (id INTEGER PRIMARY KEY, name TEXT);\n"


def bad(name="event"):
    return (
        f"CREATE TABLE {name} (\n  id BLOB PRIMARY KEY, -- idlint: key=uuid4\n  note TEXT\n) WITHOUT ROWID;\n"
    )


@dataclass
class Hub:
    """A repository on the server, with a main branch, a topic branch, and jobs that check them out."""

    folder: Path
    action: Path
    github: GitHub
    done: dict[str, dict[str, str]]
    jobs: count = field(default_factory=count)

    def __post_init__(self):
        self.origin = Repo.create(self.folder / "origin")
        self.start({FIRST: GOOD + bad("old")})

    def start(self, files: Files) -> None:
        self.base = self.origin.commit(files)

    def propose(self, files: Files) -> str:
        self.origin.git(
            "switch", "--quiet", *([] if self.origin.git("branch", "--list", "topic") else ["-c"]), "topic"
        )
        head = self.origin.commit(files)
        self.origin.git("switch", "--quiet", "main")
        return head

    def pull_request(self, files: Files, **inputs: str) -> Result:
        head = self.propose(files)
        self.origin.git("switch", "--quiet", "--force-create", "merge", "main")
        self.origin.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
        self.origin.git("switch", "--quiet", "main")
        return self.job("pull_request", self.payload(head), "merge", **inputs)

    def payload(self, head: str) -> dict:
        return {"pull_request": {"number": NUMBER, "head": {"sha": head}, "base": {"sha": self.base}}}

    def job(self, event: str, payload: dict, ref: str, *, reachable: bool = True, **inputs: str) -> Result:
        """Unless a test asks for the benchmark, there is none."""
        folder = self.folder / f"job {next(self.jobs)}"
        self.clone = self.origin.shallow_clone(folder / "workspace", ref)
        if not reachable:
            self.clone.git("remote", "set-url", "origin", str(folder / "nowhere"))
        (folder / "temp").mkdir()
        (folder / "event.json").write_text(json.dumps(payload))
        environment = GIT_ENVIRONMENT | {
            "GITHUB_API_URL": self.github.url,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_JOB": "idlint",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_SERVER_URL": self.github.origin,
            "GITHUB_SHA": self.clone.git("rev-parse", "HEAD"),
            "GITHUB_WORKFLOW": "idlint",
            "no_proxy": "127.0.0.1",
        }
        self.runner = Runner(
            self.action, self.clone.root, folder / "temp", self.folder / "caches", environment
        )
        given = {name.replace("_", "-"): value for name, value in {"bench": "false", **inputs}.items()}
        result = self.runner.run(
            {name: value for name, value in given.items() if value is not None}, self.done
        )
        assert TOKEN not in result.log + result.summary
        assert "Traceback" not in result.log, result.log
        return result


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """Every step, with no inputs. Later tests reuse what it installed."""
    folder = tmp_path_factory.mktemp("action")
    with serve() as github:
        hub = Hub(folder, copy_checkout(folder / "the action"), github, {})
        result = hub.pull_request({SECOND: "-- idlint: rows=110k\n" + bad()}, bench=None)
    assert "check" in hub.runner.steps, result.log
    return hub, result


@pytest.fixture
def hub(first_run, tmp_path, github):
    installed, _ = first_run
    return Hub(tmp_path, installed.action, github, {"install": installed.runner.steps["install"]})


def counts(result):
    return result.exit_code, result.outputs["errors"], result.outputs["known"]


def test_with_no_inputs_it_measures_the_new_finding_at_full_size_and_comments(first_run):
    hub, result = first_run
    assert counts(result) == (1, "1", "1")
    [finding] = json.loads(Path(result.outputs["json-file"]).read_text())["findings"]
    measurement = finding["proposals"][0]["measurement"]
    assert (finding["table"], measurement["method"], measurement["rows"]) == ("event", "full", 110_000)
    [comment] = hub.github.own
    assert "110k rows" in comment
    assert "needs no migration" in comment
    assert Path(result.outputs["markdown-file"]).read_text("utf-8").strip() == result.summary.strip()
    [annotation] = result.commands("error")
    assert annotation.properties.items() >= {"file": SECOND, "line": "3", "col": "3"}.items()


def test_it_leaves_the_job_and_the_checkout_alone(first_run):
    hub, result = first_run
    assert result.exported == ""
    assert hub.clone.git("status", "--porcelain", "--ignored") == ""
    assert Path(hub.runner.steps["install"]["python"]).is_relative_to(hub.runner.temp)


def test_the_check_gets_python_s_library_path_too(hub, first_run, tmp_path):
    install, libraries = hub.done["install"], first_run[0].runner.temp / "tool/lib"
    hub.done = {"install": install | {"python": self_hosted(install["python"], tmp_path / "py", libraries)}}
    assert counts(hub.pull_request({SECOND: bad()})) == (1, "1", "1")


def test_a_framework_that_is_not_read_fails_only_the_pull_request_that_touches_it(hub, github):
    knex = "exports.up = (knex) => knex.schema.createTable('account', (t) => t.increments());\n"
    hub.start({FIRST: None, "migrations/001_start.js": knex})
    result = hub.pull_request({"server.js": "listen();"})
    assert (result.exit_code, github.comments) == (0, [])
    assert "Knex" in result.summary
    result = hub.pull_request({"migrations/002_next.js": knex.replace("account", "visit")})
    assert result.exit_code == 2
    assert "Knex" in result.commands("error")[0].message


def test_measurements_are_kept_between_runs_even_when_the_job_fails(hub):
    def measured(result):
        report = json.loads(Path(result.outputs["json-file"]).read_text())
        return report["findings"][0]["proposals"][0]["measurement"]["current"]["bulk_insert"]["us_per_row"]

    first, second = (
        hub.pull_request({SECOND: bad()}, bench="true", rows="30k", fail_on="note") for _ in "12"
    )
    assert first.exit_code == 1
    # No two runs take exactly the same time.
    assert measured(first) == measured(second)
    assert len(list((hub.folder / "caches").iterdir())) == 1


def test_one_comment_is_created_updated_and_resolved(hub, github):
    github.prefix = "/api/v3"
    assert counts(hub.pull_request({SECOND: GOOD.replace("account", "fine")})) == (0, "0", "1")
    assert github.comments == []
    hub.pull_request({SECOND: bad().replace("KEY, -- idlint: key=uuid4", "KEY DEFAULT (randomblob(16)),")})
    assert "1 error" in github.own[0]
    assert "edit this statement" in github.own[0]
    hub.pull_request({SECOND: bad() + bad("visit")})
    assert "2 errors" in github.own[0]
    assert counts(hub.pull_request({SECOND: bad().replace("uuid4", "uuid7")})) == (0, "0", "1")
    [comment] = github.own
    assert "resolved" in comment
    assert (github.count("POST"), github.count("PATCH")) == (1, 2)


def test_a_migration_that_loses_rows_fails_with_its_repair_in_the_comment(hub, github):
    child = "CREATE TABLE login (id INTEGER PRIMARY KEY REFERENCES account (id) ON DELETE CASCADE);\n"
    hub.start(
        {
            FIRST: GOOD + child,
            "Cargo.toml": '[dependencies]\nsqlx = "0.8"\n',
            "idlint.toml": 'dialect = "sqlite"',
        }
    )
    rebuild = "CREATE TABLE new (id INTEGER PRIMARY KEY, name TEXT DEFAULT '');\n"
    rebuild += (
        "INSERT INTO new SELECT * FROM account;\nDROP TABLE account;\nALTER TABLE new RENAME TO account;\n"
    )
    result = hub.pull_request({SECOND: rebuild})
    assert counts(result) == (1, "1", "0")
    [annotation] = result.commands("error")
    assert annotation.properties.items() >= {"file": SECOND, "line": "3"}.items()
    [comment] = github.own
    assert all(part in comment for part in (f"Migration `{SECOND}`", "rows of login", "```diff"))
    assert "idlint migrate" not in comment


def test_it_finds_its_comment_behind_250_others_and_leaves_a_pasted_marker_alone(hub, github):
    hub.pull_request({SECOND: bad()})
    ours = github.comments.pop()
    pasted = github.add(ours["body"], "visitor")
    for number in range(249):
        github.add(f"comment {number}", "visitor")
    github.add(ours["body"], github.login)
    hub.pull_request({SECOND: bad() + bad("visit")})
    [comment] = github.own
    assert "2 errors" in comment
    assert pasted["body"] == ours["body"]


@pytest.mark.parametrize(("fail_on", "exit_code"), [("error", 1), ("never", 0)])
def test_with_a_read_only_token_the_findings_alone_decide(hub, github, fail_on, exit_code):
    github.read_only = True
    result = hub.pull_request({SECOND: bad()}, fail_on=fail_on)
    assert (result.exit_code, github.count("POST")) == (exit_code, 1)
    assert "read-only" in result.commands("warning")[0].message
    assert "random-clustered-key" in result.summary


def test_it_outlasts_a_rate_limit_and_a_bad_gateway(hub, github):
    github.faults = [
        Fault("GET", Reply(429, {}, (("Retry-After", "0"),))),
        Fault("POST", Reply(502, b"Bad Gateway"), applied=True),
    ]
    result = hub.pull_request({SECOND: bad()})
    assert (github.faults, len(github.own), result.commands("warning")) == ([], 1, [])


def test_an_oversized_report_is_cut_for_the_comment_and_whole_in_the_summary(hub, github):
    names = [f"{'表' * 200}_{number}" for number in range(60)]
    result = hub.pull_request({SECOND: "".join(map(bad, names))})
    [comment] = github.own
    assert len(comment.encode()) <= 65_000 < len(result.summary.encode())
    assert "60 errors" in comment
    assert "job summary" in comment
    assert all(name in result.summary for name in names)


def test_a_table_that_has_shipped_gets_a_rehearsed_migration(hub, github):
    hub.pull_request({SECOND: "CREATE INDEX a ON account (name);\nCREATE INDEX b ON account (name);\n"})
    [comment] = github.own
    assert "edit this statement" not in comment
    assert re.search(r"<details>.*rehearsed.*DROP INDEX", comment, re.DOTALL | re.IGNORECASE)


def test_names_and_inputs_stay_text(hub, github):
    name = "x\n::set-output name=a::b ##[error]c </details><img src=x> @someone [a](https://example.com) ```"
    path = "::warning::$(touch ran) `touch ran`,%0A ##[error].sql"
    shadow = "open('ran', 'w')"
    files = {path: bad(f'"{name}"') + "CREATE ##[error]x", "json.py": shadow, "idlint/__init__.py": shadow}
    result = hub.pull_request(files, paths=path)
    obeyed = [
        c for c in result.commands("error", "warning", "set-output") if c.properties.get("file") != path
    ]
    assert (obeyed, len(result.commands("error"))) == ([], 1)
    assert not list(hub.folder.rglob("ran"))
    for page in map(Rendered, (github.own[0], result.summary)):
        assert "img" not in page.tags
        assert all(url.startswith(github.origin) for url in re.findall('href="(.*?)"', page.html))
        assert "@someone" in page.text
        assert "@" not in page.outside_code


def test_the_base_is_the_merge_s_parent_though_the_payload_is_stale(hub):
    hub.propose({SECOND: bad()})
    hub.origin.commit({"migrations/0003_other.sql": bad("merged_meanwhile")})
    assert counts(hub.pull_request({})) == (1, "1", "2")


def test_a_checkout_of_the_head_is_compared_with_the_base_branch(hub):
    hub.propose({SECOND: bad()})
    assert counts(hub.job("pull_request", hub.payload(hub.propose({})), "topic")) == (1, "1", "1")


@pytest.mark.parametrize("event", ["push", "new branch", "forced push", "merge_group"])
def test_pushes_and_merge_groups_are_compared_but_get_no_comment(hub, github, event):
    hub.propose({SECOND: bad()})
    hub.propose({})
    before = {"new branch": "0" * 40, "forced push": "1" * 40}.get(event, hub.base)
    payload = {
        "before": before,
        "forced": event == "forced push",
        "ref": "refs/heads/topic",
        "repository": {"default_branch": "main"},
    }
    if event == "merge_group":
        result = hub.job(event, {event: {"base_sha": before}}, "topic")
    else:
        result = hub.job("push", payload, "topic")
    assert (counts(result), github.requests) == ((1, "1", "1"), [])


def test_an_event_that_is_no_change_reports_everything(hub):
    assert counts(hub.job("schedule", {}, "main")) == (1, "1", "0")


def test_every_finding_can_go_to_sarif_from_a_working_directory(hub, github):
    inputs = {"working_directory": "service", "paths": "\na b.sql\n", "sarif_file": "out/idlint.sarif"}
    hub.start({"service/a b.sql": bad()})
    result = hub.pull_request({}, only_new="false", comment="false", dialect="sqlite", **inputs)
    assert result.outputs["sarif-file"] == str(hub.clone.root / "service/out/idlint.sarif")
    [found] = json.loads(Path(result.outputs["sarif-file"]).read_text())["runs"][0]["results"]
    assert found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "service/a%20b.sql"
    assert github.requests == []


def test_a_project_with_no_schema_passes_with_a_warning(hub, github):
    hub.start({FIRST: None})
    result = hub.pull_request({"queries.sql": "SELECT 1;"})
    assert (result.exit_code, github.comments) == (0, [])
    assert "no schema" in result.commands("warning")[0].message


@pytest.mark.parametrize(
    ("event", "given", "cause"),
    [
        ("pull_request", {"fail_on": "eror"}, "did you mean 'error'"),
        ("pull_request", {"budget": "nan"}, "budget"),
        ("pull_request", {"comment": "yes"}, "comment"),
        ("pull_request", {"paths": "missing.sql"}, "missing.sql"),
        ("pull_request", {"sarif_file": "migrations"}, "cannot write"),
        ("pull_request", {"reachable": False}, "fetch-depth"),
        ("pull_request_target", {}, "use the pull_request event"),
    ],
)
def test_a_run_that_cannot_judge_fails_in_one_sentence_and_resolves_nothing(hub, github, event, given, cause):
    payload = hub.payload(hub.propose({}))
    result = hub.job(event, payload, "main" if event == "pull_request_target" else "topic", **given)
    [error] = result.commands("error")
    assert (result.exit_code, github.requests) == (2, [])
    assert cause in error.message
