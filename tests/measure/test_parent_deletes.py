"""Indexes that serve one parent delete."""

from idlint.model.finding import Severity
from idlint.model.measurement import Verdict, Workload

ACCOUNT = "CREATE TABLE account (id INTEGER PRIMARY KEY);"
ROLES = ("buyer", "seller", "broker", "insurer", "carrier", "bank")


def child(name, *columns):
    keys = ", ".join(f"{column} INTEGER REFERENCES account ON DELETE CASCADE" for column in columns)
    return f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {keys}, cents INTEGER);"


def check(folder, sql):
    return folder.check(sql, bench=True, rows=10_000, cache_size=20, select="unindexed-foreign-key")


def visits(figures):
    return figures.costs[Workload.PARENT_DELETE].page_visits_per_row


def test_six_keys_to_one_parent_are_measured_together_and_say_so(folder):
    report = check(folder, ACCOUNT + child("deal", *(f"{role}_id" for role in ROLES)))
    [recommended] = report.recommendations
    assert len(recommended.edits) == len(report.findings) == 6
    for [proposal] in (finding.proposals for finding in report.findings):
        found = proposal.measurement
        assert (len(proposal.edits), proposal.title) == (1, "with all 6 indexes")
        assert visits(found.current) > 5 * visits(found.proposed)
        assert found.changes == recommended.outcome.measurement.changes
        assert all(f"{role}_id" in found.assumptions[0] for role in ROLES)


def test_keys_in_six_tables_are_all_recommended_and_say_what_their_figures_leave_out(folder):
    report = check(folder, ACCOUNT + "".join(child(role, "account_id") for role in ROLES))
    assert {r.table for r in report.recommendations} == set(ROLES)
    for [proposal] in (finding.proposals for finding in report.findings):
        assert proposal.verdict is not Verdict.REFUTED
        assert proposal.measurement.assumptions[0].endswith("from account, which also scans 5 other tables")


def test_the_scans_of_a_parent_that_refers_to_itself_do_not_hide_the_gain(folder):
    sql = """
        -- idlint: rows=10000
        CREATE TABLE account (
          id INTEGER PRIMARY KEY, boss_id INTEGER REFERENCES account,
          about TEXT -- idlint: bytes=200
        );
        CREATE INDEX account_boss ON account (boss_id);
    """
    [finding] = check(folder, sql + child("deal", "buyer_id")).findings
    found = finding.proposals[0].measurement
    assert visits(found.current) > 2 * visits(found.proposed)


def test_created_by_matters_once_another_key_shows_that_its_parent_is_deleted(folder):
    table = "CREATE TABLE doc (owner_id REFERENCES account {}, created_by REFERENCES account);"
    for action, severity in (("", Severity.NOTE), ("ON DELETE CASCADE", Severity.WARNING)):
        findings = folder.check(ACCOUNT + table.format(action), select="unindexed-foreign-key").findings
        assert [f.severity for f in findings if f.columns == ("created_by",)] == [severity]
