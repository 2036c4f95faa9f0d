"""Which migrations a run reviews, in real repositories."""

import pytest

import idlint
from idlint.pipeline.analysis import analyse
from idlint.pipeline.options import make_options
from tests.repository import Repo

START = """CREATE TABLE member (id INTEGER PRIMARY KEY, email TEXT NOT NULL, name TEXT NOT NULL);
CREATE UNIQUE INDEX member_email ON member (email);
"""
LOSING = """CREATE TABLE member_new (id INTEGER PRIMARY KEY, email TEXT NOT NULL, name TEXT);
INSERT INTO member_new SELECT * FROM member;
DROP TABLE member;
ALTER TABLE member_new RENAME TO member;
"""
MISSPELT = "UPDATE member SET nmae = 'x';\n"
RULES = "migration-loses-object,migration-fails,migration-order,broken-reference"
SQLX = {"Cargo.toml": '[dependencies]\nsqlx = "0.8"\n'}
ONE, TWO, THREE = (f"migrations/{name}.sql" for name in ("1_start", "2_next", "3_last"))


def add(column):
    return f"ALTER TABLE member ADD COLUMN {column} TEXT;\n"


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project", {ONE: START, **SQLX})


def check(root, **options):
    return idlint.check(cwd=root, bench=False, select=RULES, **options)


def found(repo, **options):
    return [(f.rule, f.severity.value, f.location.path) for f in check(repo.root, **options).findings]


def kept(root, **options):
    return [revision.path for revision in analyse(make_options([], cwd=root, **options)).schemas[0].history]


def test_a_migration_is_reviewed_until_the_default_branch_has_it(repo, tmp_path):
    repo.git("switch", "--quiet", "--create", "topic")
    repo.write({TWO: MISSPELT})
    assert found(repo) == [("migration-fails", "error", TWO)]
    repo.commit({})
    repo.git("switch", "--quiet", "--detach")
    assert kept(repo.root) == [TWO]
    # A clone of one commit has no default branch to compare with.
    assert kept(repo.shallow_clone(tmp_path / "clone", "topic").root) == []
    repo.git("branch", "--force", "main")
    assert found(repo) == []


def test_the_remote_names_the_default_branch(repo):
    repo.commit({TWO: add("city")})
    repo.git("update-ref", "refs/remotes/origin/live", "HEAD~1")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live")
    assert kept(repo.root) == [TWO]


def test_without_git_only_rebuilds_are_kept_and_without_a_commit_the_newest_too(folder):
    for name, text in {ONE: START, TWO: LOSING, THREE: add("city")}.items():
        folder.write(name, text)
    assert kept(folder.root) == [TWO]
    Repo.create(folder.root)
    assert kept(folder.root) == [TWO, THREE]
    assert kept(folder.root, latest=1) == [THREE]
    assert kept(folder.root, review=False) == []


def test_an_old_loss_counts_until_it_is_restored(repo):
    repo.commit({TWO: LOSING})
    [finding] = check(repo.root).findings
    assert "nothing restores" in finding.message
    assert (finding.severity, finding.repair) == ("error", None)
    assert found(repo, baseline="HEAD") == []
    repo.commit({THREE: "CREATE UNIQUE INDEX one_email ON member (email);"})
    assert found(repo) == []
    assert ("migration-loses-object", "error", TWO) in found(repo, latest="all")


@pytest.mark.parametrize("way", [{}, {"baseline": "main"}, {"staged": True}], ids=str)
def test_an_edit_to_a_shipped_file_is_reviewed_and_never_counts_as_known(repo, way):
    repo.commit({TWO: LOSING})
    repo.stage({TWO: LOSING + add("city")})
    assert {rule for rule, *_ in found(repo, **way)} == {"migration-order", "migration-loses-object"}


def test_a_file_that_only_this_branch_has_may_be_edited(repo):
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({TWO: add("city")})
    repo.stage({TWO: MISSPELT})
    assert found(repo, staged=True) == [("migration-fails", "error", TWO)]


def test_a_moved_folder_and_other_line_ends_are_no_change(repo):
    repo.commit({TWO: MISSPELT})
    repo.write({ONE: None, TWO: None, f"db/{ONE}": START, f"db/{TWO}": MISSPELT.replace("\n", "\r\n")})
    assert kept(repo.root) == []


def test_a_shipped_file_may_be_renumbered_only_to_part_it_from_its_twin(repo):
    repo.commit({TWO: add("city"), "migrations/2_twin.sql": add("phone")})
    repo.write({"migrations/2_twin.sql": None, THREE: add("phone")})
    assert found(repo) == []
    repo.commit({})
    repo.write({THREE: None, "migrations/4_last.sql": add("phone")})
    assert found(repo) == [("migration-order", "error", "migrations/4_last.sql")]


def test_a_version_that_the_base_branch_has_taken_since(repo):
    repo.commit({TWO: add("city")})
    repo.git("switch", "--quiet", "--create", "topic", "HEAD~1")
    repo.write({"migrations/2_mine.sql": add("phone")})
    [finding] = check(repo.root).findings
    assert "same version as 2_next.sql on the base branch" in finding.message


@pytest.mark.parametrize(
    ("name", "head", "extra", "severities"),
    [
        ("{}_a.sql", "", SQLX, ["warning"]),
        ("{}_a.up.sql", "", {}, ["error"]),
        ("{}_a.sql", "-- +goose Up\n", {}, ["error"]),
        ("{}_a.sql", "-- +goose Up\n", {"Makefile": "goose -allow-missing up"}, []),
        ("V{}__a.sql", "", {}, ["error"]),
    ],
)
def test_a_late_file_is_as_severe_as_its_runner_makes_it(tmp_path, name, head, extra, severities):
    one, two, three = (f"migrations/{name.format(n)}" for n in (1, 2, 3))
    repo = Repo.create(tmp_path / "late", {one: head + START, three: head + add("city"), **extra})
    repo.write({two: head + add("phone")})
    assert [severity for _, severity, _ in found(repo)] == severities


def test_with_no_checksum_only_an_edit_to_statements_matters_and_a_new_down_is_tried(tmp_path):
    one, two = "migrations/1_a.up.sql", "migrations/2_b.up.sql"
    repo = Repo.create(tmp_path / "edits", {one: START, two: add("city")})
    repo.write({two: "-- Where they live.\n" + add("city").lower()})
    assert found(repo) == []
    repo.write({two: add("town")})
    assert found(repo) == [("migration-order", "warning", two)]
    repo.write({two: add("city"), "migrations/2_b.down.sql": "ALTER TABLE member DROP COLUMN town;"})
    assert found(repo) == [("migration-fails", "error", "migrations/2_b.down.sql")]


def test_drizzle_skips_an_entry_that_is_dated_before_a_shipped_one(tmp_path):
    def journal(*times):
        entries = ", ".join(f'{{"tag": "000{n}_a", "when": {when}}}' for n, when in enumerate(times))
        return {"drizzle/meta/_journal.json": f'{{"entries": [{entries}]}}'}

    repo = Repo.create(tmp_path / "orm", {"drizzle/0000_a.sql": START.split("\n")[0], **journal(50)})
    repo.write({"drizzle/0001_a.sql": add("city"), **journal(50, 40)})
    assert found(repo) == [("migration-order", "error", "drizzle/0001_a.sql")]
    repo.write(journal(50, 60))
    assert found(repo) == []


@pytest.mark.parametrize(
    "files",
    [
        {TWO: "-- idlint: ignore migration-fails\n" + MISSPELT},
        {TWO: MISSPELT + "-- idlint: ignore-file migration-fails\n"},
        {TWO: "DROP TABLE nothing;", "idlint.toml": 'ignore = ["migration-fails"]'},
        {TWO: LOSING.replace("member;\nALTER", "member; -- idlint: ignore migration-loses-object\nALTER")},
        {
            TWO: LOSING,
            THREE: "DROP TABLE member; CREATE TABLE other (id INTEGER PRIMARY KEY);",
            "idlint.toml": '[tables.member]\nignore = ["migration-loses-object"]',
        },
    ],
)
def test_a_finding_is_suppressed_like_any_other(repo, files):
    repo.write(files)
    report = check(repo.root, latest="all")
    assert (report.findings, report.suppressed) == ((), 1)


def test_a_failure_that_is_a_finding_is_not_unchecked_too(repo):
    repo.write({TWO: "CREATE INDEX member_name ON member (nmae);"})
    report = check(repo.root)
    assert (len(report.findings), report.unchecked) == (1, ())
    repo.commit({})
    report = check(repo.root)
    assert (report.findings, len(report.unchecked)) == ((), 1)


def steps(*statements):
    listed = "".join(f'    """{sql}""",\n' for sql in statements)
    return {
        "app/db.py": f"""import sqlite3

MIGRATIONS = [
{listed}]

def migrate(db):
    version = db.execute("PRAGMA user_version").fetchone()[0]
    for number, sql in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(sql)
        db.execute(f"PRAGMA user_version = {{number}}")
"""
    }


def test_of_the_steps_in_a_source_file_only_the_new_ones_are_reviewed(tmp_path):
    shipped = (START, MISSPELT, add("city"))
    repo = Repo.create(tmp_path / "source", steps(*shipped))
    repo.write(steps(*shipped, LOSING.replace("name TEXT)", "name TEXT, city TEXT)")))
    assert found(repo, baseline="HEAD") == [("migration-loses-object", "error", "app/db.py")]
    repo.write(steps(START, MISSPELT, add("phone"), add("city")))
    assert found(repo, baseline="HEAD") == [("migration-order", "warning", "app/db.py")]
