"""One piece of advice for each table, which ends the findings that it answers."""

from contextlib import closing
from dataclasses import replace

import apsw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idlint import edit
from idlint.advise.ranking import rank
from idlint.advise.recommend import recommend
from idlint.checks.registry import RULES
from idlint.checks.run import check_schema
from idlint.config.declarations import declarations_for
from idlint.config.settings import Settings
from idlint.evidence.gather import gather
from idlint.evidence.source import SourceFacts
from idlint.model.edits import AddIndex
from idlint.model.finding import Severity
from idlint.model.location import Location
from idlint.model.measurement import Figures, Measurement, Method, Outcome, Verdict, unmeasured
from idlint.model.profile import Profile
from idlint.model.query import ApplicationQuery, QueryOrigin
from idlint.pipeline.queries import tried_on_queries
from idlint.queries.planner import Planner
from idlint.sql.names import quote
from tests.conftest import CASES
from tests.edit.schemas import SQLITE, RandomSchema, read, worker


def published(name):
    return (CASES / "published" / f"{name}.sql").read_text(encoding="utf-8")


def test_a_random_clustered_key_gets_a_confirmed_time_ordered_one(folder):
    report = folder.check(published("event-uuid4"), bench=True)
    [advice] = report.recommendations
    assert ([p.id for p in advice.proposals], advice.outcome.verdict) == (
        ["event:time-ordered-key"],
        "confirmed",
    )
    assert report.exit_code == 1


def test_advice_for_a_table_that_fits_in_the_cache_is_withdrawn(folder):
    report = folder.check(published("event-uuid4").replace("uuid4", "uuid4 rows=500"), bench=True)
    [finding] = report.findings
    assert (finding.severity, report.recommendations, report.exit_code) == ("note", (), 0)
    assert "not worth it" in finding.withdrawn


def test_a_link_table_gets_a_unique_pair_and_no_redundant_index_and_may_drop_its_id(folder):
    # Its flags make the pair a guess, until enough real rows bear it out.
    with closing(apsw.Connection(str(folder.root / "app.db"))) as db, db:
        db.execute("CREATE TABLE viewer_film (viewer_id, film_id)")
        pairs = ((bytes([n // 50]) * 16, bytes([n % 50]) * 16) for n in range(1000))
        db.executemany("INSERT INTO viewer_film VALUES (?, ?)", pairs)
    assert folder.check(published("watch-list")).recommendations == ()
    report = folder.check(published("watch-list"), bench=True, db="app.db")
    [advice] = report.recommendations
    assert [proposal.kind for proposal in advice.proposals] == ["add-unique", "drop-index"]
    assert advice.outcome.measurement.rows == 100_000
    indexes = [index.columns for index in read(advice.ddl).table("viewer_film").indexes]
    assert sorted(indexes) == [("film_id",), ("id",), ("viewer_id", "film_id")]
    [option] = [p for f in report.findings for p in f.proposals if p.kind == "drop-surrogate-key"]
    assert option.changes_code
    assert option.measurement.proposed.bytes_per_row <= 0.7 * option.measurement.current.bytes_per_row


@pytest.mark.parametrize(
    ("verdict", "doubt", "is_recommended"),
    [
        (Verdict.CONFIRMED, {"is_close_call": True}, True),
        (Verdict.TRADE_OFF, {}, True),
        (Verdict.TRADE_OFF, {"is_close_call": True}, False),
        (Verdict.TRADE_OFF, {"is_close_call": True, "has_certain_gain": True}, True),
        (Verdict.UNMEASURED, {}, False),
    ],
)
def test_what_the_benchmark_left_open_is_not_recommended(folder, verdict, doubt, is_recommended):
    report = folder.check(published("event-uuid4"))
    [finding] = report.findings
    figures = Figures(None, {})
    found = Measurement("", Method.QUICK, 1, 1, Profile(), figures, figures, **doubt)
    outcome = unmeasured("too close to call") if verdict is Verdict.UNMEASURED else Outcome(verdict, found)
    finding = replace(finding, proposals=(replace(finding.proposals[0], outcome=outcome),))
    assert len(report.recommendations) == 1
    assert bool(recommend(report.schemas[0], [finding], SQLITE, is_new=False)) == is_recommended


def test_advice_that_no_engine_was_there_to_measure_is_recommended(folder):
    sql = "CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid());"
    [advice] = folder.check(sql, dialect="postgres", bench=True).recommendations
    assert advice.outcome.verdict == "unmeasured"


def random_queries(schema, random):
    """Searches of each table for some of its columns, in the order of another."""
    for line, table in enumerate(schema.tables * 3):
        *equal, order = map(quote, random.choices([c.name for c in table.columns], k=random.randint(2, 3)))
        ending = random.choice(("", f"ORDER BY {order}", f"ORDER BY {order} LIMIT 1"))
        sql = f"SELECT * FROM {quote(table.name)} WHERE {' = ? AND '.join(equal)} = ? {ending}"
        yield ApplicationQuery(sql, Location("app.py", line + 1), QueryOrigin.LITERAL, (table.name,))


def findings_of(schema, random):
    """Whatever the benchmark might say, short of refuting."""

    def judged(proposal):
        verdict = random.choice((Verdict.CONFIRMED, Verdict.TRADE_OFF))
        return replace(proposal, outcome=Outcome(verdict))

    planner = Planner(schema, worker())
    found = tried_on_queries(check_schema(schema, Profile(), RULES, planner), planner, Profile())
    return rank(replace(f, proposals=tuple(map(judged, f.proposals))) for f in found)


def identity(finding):
    return finding.rule, finding.table, finding.columns, finding.index


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.randoms(use_true_random=True), st.booleans())
def test_advice_converges(random, is_new):
    schema = read(RandomSchema(random).ddl)
    schema = gather(schema, Profile(), declarations_for(schema, Settings()), SourceFacts())
    if random.random() < 0.25:
        schema = replace(schema, queries=tuple(random_queries(schema, random)))
    cured, added = set(), set()
    for _ in range(4 * len(schema.tables)):
        findings = [f for f in findings_of(schema, random) if f.severity is not Severity.NOTE]
        assert cured.isdisjoint(map(identity, findings))
        assert added.isdisjoint(f.index for f in findings if f.rule == "redundant-index")
        by_table = ([f for f in findings if f.table == table.name] for table in schema.tables)
        advice = next(
            filter(None, (recommend(schema, own, SQLITE, is_new=is_new) for own in by_table if own)), None
        )
        if advice is None:
            return
        taken = {proposal.id for proposal in advice.proposals}
        cured |= {identity(f) for f in findings if taken & {p.id for p in f.proposals}}
        added |= {item.name for item in advice.edits if isinstance(item, AddIndex)}
        schema = edit.apply(schema, advice.table, advice.edits, SQLITE).schema
    raise AssertionError("there is still advice after four rounds for each table")
