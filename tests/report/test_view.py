"""Every format says the same of a report, whatever its findings are about."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

import idlint
from idlint.model.evidence import CodeChange
from idlint.model.location import Location, Unchecked
from idlint.model.measurement import Change, Cost, Counter, Outcome, Verdict, Workload
from idlint.report import FORMATS
from idlint.report.figures import by_importance, main_gain
from tests.conftest import Folder
from tests.distribution import ROOT
from tests.report.rendered import Rendered

SNAPSHOTS = Path(__file__).with_name("snapshots")
MEASURED = [
    path.parent.name for path in SNAPSHOTS.glob("*/text.txt") if "Measured at" in path.read_text("utf-8")
]
JSON_SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_bytes())
PAGES = ("text", "markdown", "html")
LINKS = """\
CREATE TABLE post (id INTEGER PRIMARY KEY);
CREATE TABLE tag (id INTEGER PRIMARY KEY);
CREATE TABLE post_tag (
  post_id INTEGER NOT NULL REFERENCES post ON DELETE CASCADE,
  tag_id INTEGER NOT NULL REFERENCES tag ON DELETE CASCADE
);
CREATE INDEX by_post ON post_tag (post_id);
CREATE INDEX by_tag ON post_tag (tag_id);
CREATE TABLE reply (id INTEGER PRIMARY KEY, post_id INTEGER NOT NULL REFERENCES post ON DELETE CASCADE);
"""
RANDOM = "CREATE TABLE event (id BLOB PRIMARY KEY DEFAULT (randomblob(16)), a INT) WITHOUT ROWID;"


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("links")).check(LINKS, bench=True, rows=5000, cache_size=20)


def words(report, format_name, verbose=False):
    """What a reader sees, on one line."""
    text = idlint.render(report, format_name, verbose)
    if format_name == "markdown":
        text = Rendered(text).text
    elif format_name == "html":
        text = html.unescape(re.sub(r"(?s)<style.*?</style>|<.*?>", "", text))
    return " ".join(text.replace("`", "").split())


def terminal_tables(text):
    for titles, verdicts, body in re.findall(r"(.+)\n  per row +now +(.+)\n((?:.+\n)+?  size .+)", text):
        # A cell may be empty, so the columns are cut where their headings start.
        starts = [found.start() for found in re.finditer(r"(?<=  )\S", titles)]
        cuts = list(zip(starts, [*starts[1:], None], strict=True))
        headings = zip(re.split("  +", titles.strip()), re.split("  +", verdicts), strict=True)
        rows = [
            [*re.split("  +", line[: starts[0]].strip()), *(line[a:b].strip() for a, b in cuts)]
            for line in body.splitlines()
        ]
        yield list(headings), rows


def html_tables(text):
    for table in re.findall(r'(?s)<th scope="col">per row.*?</table>', text):
        rows = re.findall(r'<th scope="row">(.*?)</tr>', table)
        headings = re.findall(r'<th scope="col">([^<]*) <span class="chip.*?">(.*?)<', table)
        yield headings, [re.split("</t[hd]><td.*?>", row.removesuffix("</td>")) for row in rows]


def markdown_tables(text):
    for heading, body in re.findall(r"\| per row \| now (.+)\n.+\n((?:\|.+\n)+)", text):
        rows = [re.sub(r"\*\*|&emsp;", "", line)[2:-2].split(" | ") for line in body.splitlines()]
        yield re.findall(r"\| (.+?) \((.+?)\)", heading), rows


def figures(tables):
    """By a column's title: its verdict, and each of its cells beside the figure for now."""
    found = {}
    for headings, rows in tables:
        for number, (title, verdict) in enumerate(headings):
            column, workload = found.setdefault(title, {}), None
            assert column.setdefault("verdict", verdict) == verdict
            for label, now, *cells in rows:
                workload = workload if label.startswith("page ") else label
                if cells[number]:
                    column[workload, label] = now, cells[number]
    return found


def agreed_verdicts(text, markdown, page):
    """The verdict on each column that all three formats have, once no two are seen to differ."""
    formats = [figures(terminal_tables(text)), figures(markdown_tables(markdown)), figures(html_tables(page))]
    for first, second in zip(formats, [*formats[1:], formats[0]], strict=True):
        for title in first.keys() & second.keys():
            shared = first[title].keys() & second[title].keys()
            assert shared >= {"verdict", ("bulk insert", "page writes"), ("size", "size")}
            assert {key: first[title][key] for key in shared} == {key: second[title][key] for key in shared}
    return {title: own["verdict"] for title, own in formats[0].items() if all(title in f for f in formats)}


@pytest.mark.parametrize("name", sorted(MEASURED))
def test_the_formats_agree_on_verdicts_and_figures(name):
    text, markdown, page, log = (
        (SNAPSHOTS / name / f"{f}.txt").read_text("utf-8") for f in (*PAGES, "github")
    )
    assert agreed_verdicts(text, markdown, page)
    verdicts = {column["verdict"] for column in figures(html_tables(page)).values()}
    assert set(re.findall(r"Measured on [^,]+, ([\w-]+):", log)) <= verdicts
    assert set(re.findall(r"(?m)^  measured: (its price|[\w-]+)", text)) <= verdicts
    leads = [word.capitalize() for word in re.findall(r"(?m)^  (fix|if so|option): ", text)]
    assert sorted(re.findall("%0A(Fix|If so|Option): ", log)) == sorted(leads)
    assert set(re.findall(r"\*\*(Fix|If so|Option):", markdown)) <= set(leads)


def test_a_correctness_fix_has_a_price_even_beside_other_findings():
    pages = [(SNAPSHOTS / "watch-list" / f"{name}.txt").read_text("utf-8") for name in PAGES]
    assert agreed_verdicts(*pages) == {"unique key": "its price"}
    assert "measured: confirmed on SQLite" in pages[0]


def test_only_the_first_finding_has_its_table_and_the_others_a_sentence_with_the_same_figures(links):
    text = idlint.render(links)
    assert text.count("per row  ") == 1
    assert idlint.render(links, verbose=True).count("per row  ") == 3
    column = figures(html_tables(idlint.render(links, "html")))["with an index"]
    gain, cost = column["parent delete", "page visits"][1], column["bulk insert", "page writes"][1]
    sentence = (
        f" at 5k rows (parent delete: {gain} page visits; but bulk insert: {cost} page writes,"
        f" {column['size', 'size'][1]})"
    )
    for name in ("text", "markdown"):
        assert re.search(rf"easured: trade-off on SQLite [\d.]+{re.escape(sentence)}", words(links, name))


def test_several_fixes_are_measured_together_and_each_is_given(links):
    verdicts = agreed_verdicts(*(idlint.render(links, name, verbose=True) for name in PAGES))
    assert verdicts == {"all together": "its price", "with an index": "trade-off"}
    for name in PAGES:
        assert "Then drop the index by_post" in words(links, name)


def test_the_lead_is_the_recommended_proposal_and_not_just_the_first(folder):
    report = folder.check(RANDOM)
    [finding] = report.findings
    report = replace(report, findings=(replace(finding, proposals=finding.proposals[::-1]),))
    for name in ("text", "markdown", "github", "gitlab", "sarif"):
        assert "ix: Make the DEFAULT of id a UUIDv7" in words(report, name)


def test_the_pages_close_with_the_same_facts(links):
    report = replace(links, known=2, suppressed=3, skipped=(Unchecked(Location("app.py"), "too large"),))
    facts = ["2 from before this change, 3 ignored", "1 place skipped", "SQLite is a guess", "Figures assume"]
    for name in PAGES:
        assert [fact for fact in facts if fact not in words(report, name)] == []


def test_changes_to_code_are_told_alike(folder):
    report = folder.check(RANDOM)
    [finding] = report.findings
    change = CodeChange(
        Location("app.py", 3, text="uuid4()"), "uuid7()", "needs a package", (Location("b.py"),)
    )
    proposal = replace(finding.proposals[0], code_changes=(change,))
    report = replace(report, findings=(replace(finding, proposals=(proposal,)),), recommendations=())
    for name in PAGES:
        said = words(report, name)
        assert re.search(r"In app.py:3: ?- ?uuid4\(\) \+ ?uuid7\(\) [Nn]ote: needs a package\.", said)
        assert "This leaves its other callers as they are: b.py:1." in said
    document = json.loads(idlint.render(report, "json"))
    jsonschema.validate(document, JSON_SCHEMA)
    [written] = document["findings"][0]["proposals"][0]["code_changes"]
    assert (written["current"], written["other_callers"]) == ("uuid4()", [{"path": "b.py", "line": 1}])


@pytest.mark.parametrize("table", ["", "dropped"])
@pytest.mark.parametrize("proposals", [0, 1])
@pytest.mark.parametrize("count", [1, 6], ids=["in full", "folded"])
def test_a_finding_needs_no_table_and_no_proposal(folder, table, proposals, count):
    report = folder.check(RANDOM)
    [finding] = report.findings
    finding = replace(
        finding, table=table, columns=(), message="it fails", proposals=finding.proposals[:proposals]
    )
    findings = tuple(replace(finding, location=Location("schema.sql", n + 1)) for n in range(count))
    report = replace(report, findings=findings, recommendations=())
    for name in FORMATS:
        said = words(report, name)
        assert "it fails" in said
        assert name in ("json", "concise") or ("Make the DEFAULT" in said) == bool(proposals)
        assert "idlint migrate" not in said or name == "sarif"
    heading = "Table `dropped`" if table else "Schema `schema.sql`"
    assert f"#### {heading}\n" in idlint.render(report, "markdown")
    if not table:
        assert all(f"schema.sql:{n + 1}" in words(report, "text") for n in range(count))


def with_query(report, name):
    """Six tables, each with a proposal that was measured on a query."""
    finding = next(f for f in report.findings if not f.correctness)
    proposal, old = finding.proposals[0], finding.proposals[0].measurement
    current, proposed = (
        replace(own, costs={**own.costs, name: Cost(page_visits_per_row=visits)})
        for own, visits in ((old.current, 400), (old.proposed, 4))
    )
    changes = (*old.changes, Change(name, Counter.VISITS, 400, 4))
    new = replace(old, current=current, proposed=proposed, changes=changes[::-1])
    finding = replace(finding, proposals=(replace(proposal, outcome=Outcome(Verdict.TRADE_OFF, new)),))
    return replace(
        report, findings=tuple(replace(finding, table=f"t{n}") for n in range(6)), recommendations=()
    )


@pytest.mark.parametrize(("name", "key"), [("ListPosts", "ListPosts"), ("growth", "growth (query)")])
def test_a_named_query_heads_its_rows_and_keeps_its_name_in_json(links, name, key):
    report = with_query(links, name)
    for page in PAGES:
        assert re.search(f"{name}\\s*page visits ?400 ?100x fewer", words(report, page))
    for page in (*PAGES, "gitlab", "sarif"):
        assert f"{name}: 100x fewer page visits" in words(report, page)
    document = json.loads(idlint.render(report, "json"))
    jsonschema.validate(document, JSON_SCHEMA)
    current = document["findings"][0]["proposals"][0]["measurement"]["current"]
    assert current[key] == {"page_visits_per_row": 400}


def test_a_query_s_name_stays_text(links):
    report = with_query(links, "<img src=x> | @someone \x1b[2J [red]")
    page = Rendered(idlint.render(report, "markdown"))
    assert "img" not in page.tags
    assert "@" not in page.outside_code
    assert "<img src=x" not in idlint.render(report, "html")
    for name in PAGES:
        assert "@someone \\x1b[2J [red]" in words(report, name)
    assert not [name for name in FORMATS if "\x1b" in idlint.render(report, name)]


def test_a_querys_gain_leads_and_bulk_inserts_come_last_where_there_are_none(links):
    measured = next(p.measurement for f in links.findings for p in f.proposals if p.measurement)
    workloads = [Workload.BULK_INSERT, Workload.SINGLE_INSERT, Workload.PARENT_DELETE, "app.py:9"]
    changes = tuple(Change(workload, Counter.VISITS, 40, 1) for workload in workloads)
    measured = replace(measured, changes=changes, is_written_singly=True)
    assert [change.workload for change in by_importance(measured)] == workloads[::-1]
    assert main_gain(measured) == "app.py:9: 40x fewer page visits"


DJANGO = """\
-- shop/models.py --
from django.db import models

class Order(models.Model):
    pass

class Tag(models.Model):
    pass

class OrderTag(models.Model):
    order = models.ForeignKey(Order, on_delete=models.CASCADE)
    tag = models.ForeignKey(Tag, on_delete=models.CASCADE)
"""


@pytest.mark.parametrize("name", PAGES)
def test_a_report_on_models_says_that_their_migrations_were_not_reviewed(folder, links, name):
    assert "Django migrations are not reviewed" in words(folder.project(DJANGO), name)
    assert "not reviewed" not in words(links, name)


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_a_new_table_that_has_a_model_is_changed_in_one_place(folder, name):
    report = folder.project(DJANGO)
    said = words(replace(report, new_tables=frozenset({(report.schemas[0].path, "shop_ordertag")})), name)
    assert "In the model: add models.UniqueConstraint" in said
    assert "its migration can be made again" in said
    assert "edit this statement" not in said
    assert "FOREIGN KEY" not in said
