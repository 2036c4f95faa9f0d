"""A finding about no table, or about one that is gone, passes through every step."""

from dataclasses import replace

import pytest

from idlint.advise.baseline import Baseline, CheckedProject, introduced
from idlint.checks.rule import Rule, Subject
from idlint.model.finding import Claim, Fault, Severity
from idlint.model.location import Location
from idlint.pipeline import check
from idlint.pipeline.analysis import analyse
from idlint.pipeline.options import make_options

pytestmark = pytest.mark.parametrize("table", ["", "gone"])


@pytest.fixture
def analysis(folder):
    folder.write("schema.sql", "CREATE TABLE t (id INTEGER PRIMARY KEY);")
    return analyse(make_options(["schema.sql"], cwd=folder.root))


def finding(analysis, table, message):
    [schema] = analysis.schemas
    subject = Subject(Rule("any", Severity.ERROR), schema, analysis.profiles[schema.path], {})
    claim = Claim(Fault.REPEATS, table, ())
    return subject.finding(message, (), table=table, location=Location("schema.sql"), claim=claim)


def test_it_is_reported_and_fails_the_run(folder, analysis, table, monkeypatch):
    found = (finding(analysis, table, "it fails"),)
    monkeypatch.setattr(check, "_analyse", lambda _: (replace(analysis, findings=found), Baseline()))
    report = check.check(cwd=folder.root)
    assert (report.findings, report.recommendations, report.exit_code) == (found, (), 1)


def test_a_baseline_knows_it_by_its_message(analysis, table):
    old, new = (finding(analysis, table, message) for message in ("one fails", "another fails"))
    left, baseline = introduced(
        CheckedProject(analysis.schemas, [new, old]), [CheckedProject(analysis.schemas, [old])]
    )
    assert (left, baseline.known) == ((new,), 1)
