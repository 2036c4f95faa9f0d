"""The HTML pages of real runs, as Chromium shows them."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest

import idlint
from benchmarks import chart
from idlint.model.measurement import Cost, Figures, Method, PageMap, Workload
from idlint.report import comparison as comparison_report
from idlint.report.html import page_map
from tests.report.browser import look

HOSTILE = (
    "</title></style></svg><img src=/hit onerror=alert(1)><script src=/hit></script>&amp; \u8868\x1b\u202e"
)
SHOWN = HOSTILE.replace("\x1b", r"\x1b").replace("\u202e", r"\u202e")
SCHEMA = f"""\
CREATE TABLE "{HOSTILE}" (
  "<b>id" BLOB PRIMARY KEY DEFAULT (randomblob(16)), -- <iframe src=/hit>
  "{"long" * 60}" TEXT
) WITHOUT ROWID;
CREATE INDEX "<object data=/hit>" ON "{HOSTILE}" ("{"long" * 60}");
CREATE TABLE "<embed src=/hit>" (;
"""
SMALL = {"rows": 12_000, "cache_size": 100}
PICTURES = ["The pages that one bulk", "Page writes as", "Page reads as", "Bytes written", "Size by B-tree"]
VIEWS = [(name, *view) for name in ("check", "compare") for view in ((1200, "light"), (360, "dark"))]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("html")
    (root / "a&b.sql").write_text(SCHEMA, encoding="utf-8")
    report = idlint.check("a&b.sql", cwd=root, select="random-clustered-key", **SMALL)
    strategies = ["uuid4-without-rowid", "uuid7-without-rowid", "integer"]
    return report, idlint.compare("a&b.sql", strategies=strategies, cwd=root, **SMALL)


@pytest.fixture(scope="module")
def pages(runs):
    report, comparison = runs
    return {"check": idlint.render(report, "html"), "compare": comparison_report.render(comparison, "html")}


@pytest.fixture(scope="module")
def browsed(pages, tmp_path_factory):
    """The narrow views come without the page's policy, so that nothing but escaping protects them."""
    bare = {f"bare-{name}": re.sub("<meta http-equiv.*?>", "", page) for name, page in pages.items()}
    views = [(name if width > 400 else f"bare-{name}", width, scheme) for name, width, scheme in VIEWS]
    probe = Path(__file__).with_name("probe.js").read_text("utf-8")
    seen, requested = look(pages | bare, views, probe, tmp_path_factory.mktemp("chromium"))
    return dict(zip(VIEWS, seen.values(), strict=True)), requested - {*pages, *bare}


@pytest.fixture(params=VIEWS, ids=lambda view: f"{view[0]}-{view[2]}")
def view(request, browsed):
    return browsed[0][request.param]


def figure(view, title):
    return next(found for found in view["figures"] if found["title"].startswith(title))


def brightness(colour):
    return sum(map(int, re.findall("[0-9]+", colour)[:3])) / 765


def test_a_page_asks_for_nothing_beyond_itself(pages, browsed):
    assert browsed[1] == set()
    for page in pages.values():
        assert page.isascii()
        assert "default-src &#39;none&#39;" in page
        assert set(re.findall(r"https?://[^\"']*", page)) == {"http://www.w3.org/2000/svg"}


def test_users_text_stays_text(view):
    assert SHOWN in view["text"]
    assert "<object data=/hit>" in view["text"]
    assert not {"script", "iframe", "object", "embed", "a"} & {*view["tags"]}
    assert not [name for name in view["attributes"] if name.startswith("on")]


def test_every_picture_is_there_and_nothing_is_cut_off(view):
    assert view["overflow"] == 0
    for title in PICTURES:
        assert figure(view, title)["clipped"] == []


@pytest.mark.parametrize("name", ["check", "compare"])
def test_it_follows_the_reader_s_colours_unless_they_choose(browsed, name):
    light, dark = browsed[0][name, 1200, "light"], browsed[0][name, 360, "dark"]
    assert brightness(light["ink"]) < 0.2 < 0.8 < brightness(light["paper"])
    assert brightness(dark["paper"]) < 0.2 < 0.8 < brightness(dark["ink"])
    assert light["chosenPaper"] == dark["paper"]
    strokes = [stroke for view in (light, dark) for stroke in figure(view, "Page writes")["strokes"]]
    assert len(set(strokes)) == len(strokes) >= 6


def test_the_pictures_are_drawn_to_the_measured_figures(runs, browsed):
    view, measured = browsed[0]["check", 1200, "light"], runs[0].recommendations[0].outcome.measurement
    now, after = measured.current, measured.proposed

    dots = figure(view, "Page writes")["dots"]
    values = [point.bulk_insert.page_writes_per_row for point in now.growth]
    assert len(dots) == len(values) >= 3
    slopes = [
        (b[1] - a[1]) / (v - u) for (a, b), (u, v) in zip(pairwise(dots), pairwise(values), strict=True)
    ]
    assert slopes == pytest.approx([-abs(slopes[0])] * len(slopes), rel=0.02)

    widths = [width for _, width in figure(view, "Bytes written")["bars"]]
    writes = [version.costs[Workload.BULK_INSERT].page_writes_per_row for version in (now, after)]
    assert widths[1] / widths[0] == pytest.approx(writes[1] / writes[0], rel=0.05)

    assert figure(view, "The pages")["squares"][:2] == [
        len(now.page_map.written),
        len(after.page_map.written),
    ]


def test_one_written_page_shows_even_in_a_huge_file():
    found = PageMap(1_000_000, (1, 1_000_000))
    drawn = ElementTree.fromstring(str(page_map.draw(found, page_map.pages_per_square([found]))))
    assert {path.get("class"): path.get("d") for path in drawn}["shade-1"] == "M0 0.5h1M60 31.5h1"


@pytest.mark.parametrize(
    ("engine", "method", "cost", "titles"),
    [
        ("sqlite 3.55.0", Method.STAND_IN, Cost(1.0), ["Pages written"]),
        ("mariadb 10.11", Method.QUICK, Cost(1.0), ["Pages written"]),
        ("postgres 15", Method.QUICK, Cost(wal_bytes_per_row=900), ["Bytes written"]),
        ("postgres 15", Method.QUICK, Cost(), []),
    ],
)
def test_what_an_engine_does_not_count_is_not_drawn(runs, engine, method, cost, titles):
    sparse = Figures(None, {Workload.BULK_INSERT: cost})
    entries = tuple(replace(entry, figures=sparse) for entry in runs[1].entries)
    page = comparison_report.render(replace(runs[1], engine=engine, method=method, entries=entries), "html")
    assert re.findall(r"<figcaption><h4>(\w+ \w+)", page) == titles


def test_of_many_tables_only_those_shown_in_full_are_open_and_notes_are_only_counted(folder):
    tables = (
        f"CREATE TABLE t{n} (id BLOB PRIMARY KEY DEFAULT (randomblob(16))) WITHOUT ROWID;" for n in range(6)
    )
    report = folder.check("\n".join(tables) + "\nCREATE TABLE tag (name TEXT PRIMARY KEY, a BLOB, b BLOB);")
    page, verbose = idlint.render(report, "html"), idlint.render(report, "html", verbose=True)
    assert re.findall('<details class="card"( open)?>', page) == [" open"] + [""] * 5
    assert "Not shown: 1 note." in page
    assert "<figure" not in page
    assert verbose.count('<details class="card"') == 7


def test_the_command_writes_a_page_for_a_clean_schema_too(folder):
    folder.write("schema.sql", "CREATE TABLE fine (id INTEGER PRIMARY KEY);")
    done = folder.run("check", "schema.sql", "--format", "html", "--output", "report.html")
    assert (done.returncode, done.stdout) == (0, "")
    assert "<h1>no findings in 1 table</h1>" in (folder.root / "report.html").read_text("ascii")


def test_the_readme_s_chart_is_a_plain_picture_with_both_lines_named(runs):
    for text in (chart.draw(runs[1]), chart.TARGET.read_text("utf-8")):
        nodes = list(ElementTree.fromstring(text).iter())
        assert [node.text for node in nodes if node.get("class") == "name"] == ["UUIDv4", "UUIDv7"]
        assert not [node for node in nodes if node.tag.endswith(("script", "image", "foreignObject"))]
