"""Each rule against its own examples, and the shared cases against their headers."""

import re

import pytest

from idlint import rules
from idlint.checks.registry import RULES
from idlint.model.finding import Severity
from tests.conftest import CASES
from tests.edit.schemas import read


def rules_of(report):
    return {finding.rule for finding in report.findings}


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("example", ["bad", "good"])
def test_the_bad_example_is_found_and_the_good_one_is_not(folder, name, example):
    report = folder.project(getattr(rules.document(name), example), select="all")
    assert (name in rules_of(report)) == (example == "bad")


@pytest.mark.parametrize("name", [name for name in RULES if not name.startswith(("migration-", "broken-"))])
def test_each_proposal_for_the_bad_example_is_measured_and_is_valid_sql(folder, name):
    report = folder.project(rules.document(name).bad, select=name, bench=True, rows=2000, cache_size=20)
    proposals = [proposal for finding in report.findings for proposal in finding.proposals]
    assert proposals
    for proposal in proposals:
        assert proposal.measurement.rows == 2000, proposal.outcome.reason
        assert read(proposal.ddl).table(proposal.table)
    assert all(finding.proof for finding in report.findings if name.endswith(("uniqueness", "primary-key")))


@pytest.mark.parametrize("path", sorted((CASES / "advice").glob("*.sql")), ids=lambda path: path.stem)
def test_a_case_gets_the_advice_that_its_header_states(folder, path):
    text = path.read_text(encoding="utf-8")
    report = folder.check(text, dialect=re.match(r"-- dialect: (\w+)", text)[1], select="all")
    claims = re.findall(r"(?m)^-- (expect|forbid|quiet|never-propose): (?:([a-z]+-[a-z-]+) )?(.+)$", text)
    assert claims
    for verb, subject, table in claims:
        assert report.schemas[0].table(table)
        found = [finding for finding in report.findings if finding.table == table]
        own = [finding for finding in found if finding.rule == subject]
        if verb == "expect":
            is_note_rule = RULES[subject].ceiling is Severity.NOTE
            assert any(is_note_rule or f.severity is not Severity.NOTE for f in own), (subject, table)
        elif verb == "forbid":
            assert own == []
        elif verb == "quiet":
            assert {finding.severity for finding in found} <= {Severity.NOTE}, table
        else:
            assert subject not in [p.kind for finding in found for p in finding.proposals], table


def event(comment, storage="WITHOUT ROWID"):
    return f"CREATE TABLE event (id BLOB NOT NULL PRIMARY KEY, data BLOB) {storage}; -- idlint: {comment}\n"


@pytest.mark.parametrize(
    ("sql", "dialect", "severity"),
    [
        (event("key=uuid4"), "sqlite", "error"),
        (event("key=uuid1"), "sqlite", "warning"),
        (event("key=hash"), "sqlite", "warning"),
        (event("rows=1M"), "sqlite", "warning"),
        (event("key=uuid4 rows=500"), "sqlite", "note"),
        (event("key=uuid4", "").replace("id BLOB", "id BINARY(16)"), "mysql", "warning"),
        (event("key=uuid4 rows=50M", "").replace("id BLOB", "id BINARY(16)"), "mysql", "error"),
    ],
)
def test_a_random_clustered_key_is_as_severe_as_the_evidence_allows(folder, sql, dialect, severity):
    [finding] = folder.check(sql, dialect=dialect, select="random-clustered-key").findings
    assert finding.severity == severity


@pytest.mark.parametrize(("size", "severities"), [(150, []), (400, ["warning"]), (1100, ["error"])])
def test_a_large_row_is_an_error_once_it_overflows(folder, size, severities):
    sql = f"CREATE TABLE t (id INT PRIMARY KEY,\nbody BLOB -- idlint: bytes={size}\n) WITHOUT ROWID;"
    assert [finding.severity for finding in folder.check(sql).findings] == severities


def test_the_inputs_own_page_size_moves_the_overflow_limit(folder):
    sql = "CREATE TABLE t (id INT PRIMARY KEY,\nbody BLOB -- idlint: bytes=1100\n) WITHOUT ROWID;"
    [finding] = folder.check(f"PRAGMA page_size = 16384;\n{sql}").findings
    assert finding.severity == "warning"


def test_a_child_that_copies_a_random_key_has_no_finding_of_its_own(folder):
    child = "CREATE TABLE detail (event_id BLOB NOT NULL PRIMARY KEY REFERENCES event) WITHOUT ROWID;"
    assert [finding.table for finding in folder.check(event("key=uuid4") + child).findings] == ["event"]


def test_unknown_keys_in_plain_indexes_share_one_note(folder):
    sql = "".join(f"CREATE TABLE t{n} (id TEXT NOT NULL PRIMARY KEY, body TEXT);" for n in range(8))
    [finding] = folder.check(sql).findings
    assert (finding.severity, finding.message[-10:]) == ("note", "and 3 more")


def test_a_proposals_id_grows_only_where_it_would_repeat(folder):
    sql = """
        CREATE TABLE p (id INTEGER PRIMARY KEY);
        CREATE TABLE one (id INTEGER PRIMARY KEY, a REFERENCES p, body TEXT);
        CREATE TABLE two (id INTEGER PRIMARY KEY, a REFERENCES p, b REFERENCES p, body TEXT);
    """
    ids = sorted(p.id for finding in folder.check(sql).findings for p in finding.proposals)
    assert ids == ["one:add-index", "two:add-index:a", "two:add-index:b"]


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE country (id CHAR(2) PRIMARY KEY) WITHOUT ROWID;",
        "CREATE TABLE country (id TEXT PRIMARY KEY CHECK (length(id) = 2)) WITHOUT ROWID;",
        "CREATE TABLE country (id TEXT PRIMARY KEY) WITHOUT ROWID; INSERT INTO country VALUES ('DE');",
    ],
)
def test_a_short_code_is_not_taken_for_a_generated_id(folder, sql):
    assert folder.check(sql).findings == ()
