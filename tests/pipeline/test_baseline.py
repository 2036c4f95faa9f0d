import os
import tempfile

import pytest

import idlint
from idlint.errors import IdlintError
from idlint.model.finding import Severity
from idlint.model.measurement import Verdict
from tests.repository import Repo


def bad(name="event", key="id", other="note"):
    columns = f"  {key} BLOB PRIMARY KEY, -- idlint: key=uuid4\n  {other} TEXT"
    return f"CREATE TABLE {name} (\n{columns}\n) WITHOUT ROWID;\n"


GOOD = "CREATE TABLE account (id INTEGER PRIMARY KEY, name TEXT, city TEXT);\n"
UNKNOWN = "CREATE TABLE event (id BLOB PRIMARY KEY, note TEXT) WITHOUT ROWID;\n"
SOURCE = """import uuid

def record(db, note):
    db.execute("INSERT INTO event (id, note) VALUES (?, ?)", (uuid.{}().bytes, note))
"""
FIRST, SECOND = "migrations/0001_start.sql", "migrations/0002_next.sql"


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project")


def check(repo, *paths, **options):
    return idlint.check(*paths, **{"cwd": repo.root, "bench": False, **options})


def tables(report):
    return sorted({f.table for f in report.findings if f.severity is not Severity.NOTE})


both_ways = pytest.mark.parametrize(
    "way", [{"baseline": "HEAD"}, {"staged": True}], ids=["baseline", "staged"]
)


@pytest.fixture
def way():
    return {"baseline": "HEAD"}


@pytest.fixture
def change(repo, way):
    """Commit one set of files, stage another, and check the difference."""

    def change(before, after, *paths):
        repo.commit(before)
        repo.stage(after)
        state = repo.state()
        report = check(repo, *paths, **way)
        assert repo.state() == state
        assert report.root == repo.root
        return report

    return change


@both_ways
def test_a_new_migration_brings_only_its_own_findings(change):
    report = change({FIRST: bad()}, {SECOND: bad("visit")})
    assert (tables(report), report.known) == (["visit"], 1)
    assert report.new_tables == {("migrations", "visit")}
    assert report.findings[0].location.path == SECOND


REBUILD = bad("event_new") + (
    "INSERT INTO event_new SELECT * FROM event; DROP TABLE event; ALTER TABLE event_new RENAME TO event;"
)
HARMLESS = {
    "moved lines": ({"schema.sql": bad()}, {"schema.sql": "\n\n" + GOOD + bad()}),
    "renamed file": ({"schema.sql": bad()}, {"schema.sql": None, "db/structure.sql": bad()}),
    "renamed folder": ({FIRST: bad()}, {FIRST: None, "db/migrations/0001_start.sql": bad()}),
    "file to migrations": ({"schema.sql": bad()}, {"schema.sql": None, FIRST: bad()}),
    "renamed table": ({"schema.sql": bad()}, {"schema.sql": bad("happening")}),
    "letter case": ({"schema.sql": bad()}, {"schema.sql": bad("EVENT", "ID")}),
    "renamed column": ({"schema.sql": bad()}, {"schema.sql": bad(key="event_id")}),
    "added column": ({FIRST: bad()}, {SECOND: "ALTER TABLE event ADD COLUMN place TEXT;"}),
    "rebuilt table": ({FIRST: bad()}, {SECOND: REBUILD}),
    "renamed by a migration": (
        {FIRST: bad()},
        {SECOND: "ALTER TABLE event RENAME TO t; ALTER TABLE t RENAME id TO k; ALTER TABLE t ADD n INT;"},
    ),
}


@pytest.mark.parametrize(("before", "after"), HARMLESS.values(), ids=HARMLESS)
def test_an_old_finding_does_not_come_back(change, before, after):
    report = change(before, after)
    assert (report.findings, report.known) == ((), 1)
    assert {table for _, table in report.new_tables} <= {"account"}


def test_a_copy_of_an_old_table_is_new(change):
    report = change({"a/schema.sql": bad()}, {"b/schema.sql": bad()})
    assert [finding.schema for finding in report.findings] == ["b/schema.sql"]


def test_a_different_table_in_place_of_an_old_one_is_new(change):
    assert tables(change({"schema.sql": bad()}, {"schema.sql": bad("visit", other="url")})) == ["visit"]


def test_schemas_that_move_together_keep_their_own_findings(change):
    fine = bad().replace("uuid4", "uuid7")
    before = {"old/a/schema.sql": bad(), "old/b/schema.sql": fine}
    report = change(before, dict.fromkeys(before) | {"new/a/schema.sql": bad(), "new/b/schema.sql": bad()})
    assert [finding.schema for finding in report.findings] == ["new/b/schema.sql"]


def test_an_index_is_known_by_its_shape(change):
    def schema(*names):
        indexes = "".join(f"CREATE INDEX {name} ON account (name);\n" for name in names)
        return {"schema.sql": GOOD + "CREATE INDEX wide ON account (name, city);\n" + indexes}

    assert change(schema("one"), schema("renamed")).findings == ()
    assert [f.index for f in change(schema("one"), schema("another", "one")).findings] == ["another"]


@pytest.mark.parametrize("before", [{}, {"app.py": SOURCE.format("uuid7")}], ids=["unknown", "ordered"])
@both_ways
def test_a_change_in_source_alone_that_turns_a_key_random_is_new(change, before):
    report = change({"schema.sql": UNKNOWN, **before}, {"app.py": SOURCE.format("uuid4")})
    assert [(f.rule, f.severity) for f in report.findings] == [("random-clustered-key", Severity.ERROR)]
    assert not report.new_tables


def test_the_base_is_judged_by_its_own_source(change):
    source = SOURCE.format("uuid4")
    report = change({"schema.sql": UNKNOWN, "app.py": source}, {"app.py": None, "store.py": "\n" + source})
    assert (report.findings, report.known) == ((), 1)


def test_a_path_that_the_base_lacks_is_all_new(change):
    report = change({"old.sql": bad()}, {"new.sql": bad("visit")}, "old.sql", "new.sql")
    assert (tables(report), report.skipped) == (["visit"], ())
    assert [table for _, table in report.new_tables] == ["visit"]


@both_ways
def test_a_path_that_was_renamed_keeps_its_old_findings(change):
    report = change({"old.sql": bad()}, {"old.sql": None, "db/new.sql": bad()}, "db/new.sql")
    assert (report.findings, report.new_tables) == ((), frozenset())


def test_a_broken_base_is_reported_and_spoils_only_its_own_schema(change):
    before = {"a/schema.sql": bad().replace("uuid4", "uuud4"), "b/schema.sql": bad("visit")}
    report = change(before, {"a/schema.sql": bad()})
    assert (tables(report), report.new_tables) == (["event"], frozenset())
    assert [skipped.location.path for skipped in report.skipped] == ["a/schema.sql"]


def test_mending_the_settings_brings_no_old_finding_back(change):
    report = change({"schema.sql": bad(), "idlint.toml": "rowz = 5"}, {"idlint.toml": "rows = 5_000_000"})
    assert (report.findings, report.known) == ((), 1)


@both_ways
def test_queries_and_seeds_are_no_schema(change):
    report = change({"README.md": ""}, {"queries.sql": "SELECT 1;", "seed.sql": "INSERT INTO t VALUES (1);"})
    assert (report.schemas, report.exit_code) == ((), 0)


@both_ways
def test_hostile_sql_at_the_base_reaches_no_file(change, tmp_path):
    target = (tmp_path / "written.db").as_posix()
    hostile = f"ATTACH '{target}' AS out; CREATE TABLE out.t (a); VACUUM INTO '{target}';\n"
    report = change({"schema.sql": hostile + bad()}, {"schema.sql": bad() + bad("visit")})
    assert tables(report) == ["visit"]
    assert not (tmp_path / "written.db").exists()


HOSTILE = {
    "endless query": "CREATE TABLE n AS WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x FROM c) "
    "SELECT count(*) FROM c;",
    "huge blob": "CREATE TABLE b AS SELECT randomblob(2000000000);",
    "terminal escape": 'CREATE TABLE "\x1b[2J" (;',
}


@pytest.mark.parametrize("hostile", HOSTILE.values(), ids=HOSTILE)
def test_a_runaway_statement_at_the_base_does_not_stop_the_check(change, hostile):
    report = change({"schema.sql": bad() + hostile}, {"schema.sql": bad() + bad("visit")})
    assert "visit" in tables(report)
    assert "\x1b" not in idlint.render(report, "markdown")


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_borrowed_settings_are_not_written_through_a_link_at_the_base(repo, tmp_path):
    (tmp_path / "outside.toml").write_text("# mine")
    (repo.root / "idlint.toml").symlink_to(tmp_path / "outside.toml")
    repo.commit({"schema.sql": bad()})
    (repo.root / "idlint.toml").unlink()
    repo.stage({"idlint.toml": "rows = 5_000_000"})
    assert check(repo, baseline="HEAD").known == 1
    assert (tmp_path / "outside.toml").read_text() == "# mine"


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@both_ways
def test_a_link_out_of_the_project_at_the_base_is_not_followed(change, repo, tmp_path):
    (tmp_path / "outside.sql").write_text(bad())
    (repo.root / "schema.sql").symlink_to(tmp_path / "outside.sql")
    assert tables(change({}, {"schema.sql": None, "db/schema.sql": bad()})) == ["event"]


@both_ways
def test_odd_names_match_between_the_versions(change):
    name = "-é db/$(x) [1].sql"
    report = change({name: bad()}, {name: bad() + bad("visit")}, "./" + name)
    assert (tables(report), report.findings[0].location.path) == (["visit"], name)


def test_the_first_commit_is_all_new(repo):
    repo.stage({"schema.sql": bad()})
    assert check(repo, staged=True).new_tables == {("schema.sql", "event")}


def test_only_what_is_staged_counts(repo):
    repo.commit({"schema.sql": GOOD})
    repo.stage({"schema.sql": GOOD + bad()})
    repo.write({"schema.sql": GOOD + bad("unstaged"), "other/schema.sql": bad("untracked")})
    assert tables(check(repo, staged=True)) == ["event"]
    assert tables(check(repo, "schema.sql", "other/schema.sql", staged=True)) == ["event"]
    assert tables(check(repo, baseline="HEAD")) == ["unstaged", "untracked"]


def test_a_merge_introduces_nothing_that_either_parent_has(repo):
    repo.commit({FIRST: GOOD})
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({SECOND: bad()})
    repo.git("switch", "--quiet", "main")
    repo.commit({"migrations/0003_visit.sql": bad("visit", other="url")})
    repo.git("merge", "--no-commit", "topic")
    report = check(repo, staged=True)
    assert (report.findings, report.known) == ((), 2)


def test_a_merge_breaks_only_the_queries_that_no_parent_had_broken(repo):
    schema = "CREATE TABLE kiln (id INTEGER PRIMARY KEY, degrees INTEGER);"
    repo.commit({"schema.sql": schema, "old.py": 'db.execute("SELECT degrees FROM kiln")'})
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({"schema.sql": schema.replace("degrees", "celsius")})
    repo.git("switch", "--quiet", "main")
    repo.commit({"new.py": 'db.execute("SELECT id, degrees FROM kiln")'})
    repo.git("merge", "--no-commit", "topic")
    assert [(f.rule, f.location.path) for f in check(repo, staged=True).findings] == [
        ("broken-query", "new.py")
    ]


def test_a_change_may_drop_the_last_table(change):
    report = change(
        {FIRST: bad() + "CREATE VIEW recent AS SELECT * FROM event;"}, {SECOND: "DROP TABLE event;"}
    )
    assert [f.rule for f in report.findings if f.severity is Severity.ERROR] == ["broken-reference"]


def test_a_commit_of_prose_and_pictures_reads_no_schema(repo):
    repo.commit({"schema.sql": bad()})
    repo.stage({"README.md": "Hello", "logo.png": ""})
    assert check(repo, staged=True).schemas == ()


def test_paths_start_from_the_working_directory(repo):
    repo.commit({"service/schema.sql": bad()})
    repo.write({"service/schema.sql": bad() + bad("visit")})
    assert tables(check(repo, "schema.sql", cwd=repo.root / "service", baseline="HEAD")) == ["visit"]


def test_only_new_findings_are_measured_and_no_copy_is_left(repo, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    repo.commit({FIRST: bad()})
    repo.stage({SECOND: bad("visit")})
    repo.write({"untracked.py": ""})
    report = check(repo, staged=True, bench=True, cache=False, rows=2000)
    assert {finding.table for finding in report.findings} == {"visit"}
    assert report.findings[0].proposals[0].verdict is not Verdict.UNMEASURED
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize(
    ("paths", "options", "cause"),
    [
        ((), {"baseline": "nowhere"}, "no commit called"),
        ((), {"baseline": "--all"}, "not a git ref"),
        (("-",), {"baseline": "HEAD"}, "no earlier version"),
        (("missing.sql",), {"staged": True}, "missing.sql"),
    ],
)
def test_what_cannot_be_compared_is_refused(repo, paths, options, cause):
    repo.commit({"schema.sql": GOOD})
    with pytest.raises(IdlintError, match=cause):
        check(repo, *paths, **options)
