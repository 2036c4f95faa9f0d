"""The README's chart, docs/growth.svg: what UUIDv4 and UUIDv7 cost as a table grows.

It shows page counts only, so every machine draws the same file. `--full` changes nothing.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import idlint
from benchmarks.markdown import print_table
from idlint.model.comparison import Comparison
from idlint.model.measurement import Counter
from idlint.report import figures
from idlint.report.html import charts
from idlint.report.html.pictures import ALTERNATIVES, NOW, Design, growth_curves

TARGET = Path(__file__).parent.parent / "docs/growth.svg"
ROWS = 1_000_000

_SCHEMA = "CREATE TABLE event (id BLOB PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;"
_LINES = {"uuid4-without-rowid": ("UUIDv4", NOW), "uuid7-without-rowid": ("UUIDv7", ALTERNATIVES[0])}
_SVG = "{http://www.w3.org/2000/svg}"
_WIDTH, _HEIGHT = 720, 380
#: The room around the plot, for the headings and for each line's name.
_LEFT, _TOP, _RIGHT, _BOTTOM = 20, 72, 76, 34

# It brings its own background, so it stays legible where a site's theme is not the system's.
_STYLE = """
svg { --card: #ffffff; --rule: #d8dee4; --ink: #1f2328; --soft: #59636e }
.now { --hue: #d2590a } .first { --hue: #0b7d6e }
@media (prefers-color-scheme: dark) {
  svg { --card: #0d1117; --rule: #30363d; --ink: #f0f6fc; --soft: #9198a1 }
  .now { --hue: #ff9147 } .first { --hue: #35c9b0 }
}
text { fill: var(--soft); font: 13px -apple-system, "Segoe UI", Helvetica, Arial, sans-serif }
path { fill: none }
.card { fill: var(--card); stroke: var(--rule) }
.heading { fill: var(--ink); font-size: 17px; font-weight: 600 }
.name { fill: var(--hue); font-size: 14px; font-weight: 600 }
.axis.x text, .middle { text-anchor: middle } .axis.y text { text-anchor: end }
.axis.y path { stroke: var(--rule) }
.series .line { stroke: var(--hue); stroke-width: 2.5; stroke-linejoin: round }
.dot { fill: var(--hue); stroke: var(--card) }
"""


def run(full: bool) -> bool:
    comparison = measure(ROWS)
    curves = curves_of(comparison)
    TARGET.write_text(draw(comparison), encoding="utf-8", newline="\n")
    print(f"Page writes per row of a bulk insert. {_conditions(comparison)}.")
    rows = ([figures.row_count(n), *(figures.count(c.values[n]) for c in curves)] for n in curves[0].values)
    print_table(["rows", *(curve.label for curve in curves)], rows)
    random, ordered = (curve.values[ROWS] for curve in curves)
    return ordered < random


def measure(rows: int) -> Comparison:
    with TemporaryDirectory() as folder:
        Path(folder, "schema.sql").write_text(_SCHEMA, encoding="utf-8")
        return idlint.compare("schema.sql", strategies=_LINES, cwd=folder, rows=rows, full=True, cache=False)


def curves_of(comparison: Comparison) -> list[charts.Curve]:
    versions = (Design(*line, comparison.entry(name).figures) for name, line in _LINES.items())
    return growth_curves(versions, Counter.WRITES)


def draw(comparison: Comparison) -> str:
    curves = curves_of(comparison)
    width, height = _WIDTH - _LEFT - _RIGHT, _HEIGHT - _TOP - _BOTTOM
    plot = ElementTree.fromstring(charts.curves(curves, "page writes per row", width=width, height=height))
    overlay = plot.find(".//*[@class='plot overlay']")
    for curve, series in zip(curves, overlay, strict=True):
        dot = series.findall(f".//{_SVG}circle")[-1]
        x, y = float(dot.get("cx")) + 12, float(dot.get("cy"))
        _add(series, "text", curve.label, "name", x=x, y=y - 12)
        _add(series, "text", figures.count(curve.values[comparison.rows]), x=x, y=y + 4)

    heading = "Page writes for each inserted row, as the table grows"
    root = ElementTree.Element(f"{_SVG}svg", viewBox=f"0 0 {_WIDTH} {_HEIGHT}", width=str(_WIDTH), role="img")
    _add(root, "title", heading)
    _add(root, "style", _STYLE)
    _add(root, "rect", None, "card", x=0.5, y=0.5, width=_WIDTH - 1, height=_HEIGHT - 1, rx=8)
    _add(root, "text", heading, "heading", x=_LEFT + 4, y=34)
    _add(root, "text", _conditions(comparison), x=_LEFT + 4, y=55)
    _add(root, "text", "rows in the table", "middle", x=_LEFT + width / 2, y=_HEIGHT - 16)
    ElementTree.SubElement(root, f"{_SVG}g", transform=f"translate({_LEFT} {_TOP})").extend(plot)
    ElementTree.register_namespace("", _SVG.strip("{}"))
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _conditions(comparison: Comparison) -> str:
    profile = comparison.profile
    return (
        f"{figures.engine_name(comparison.engine)}, a WITHOUT ROWID table, "
        f"commits of {profile.commit_size:,} rows, {profile.cache_kib:,} KiB of cache"
    )


def _add(parent: ElementTree.Element, tag: str, text: str | None, kind: str = "", **numbers: float) -> None:
    attributes = {name: f"{value:g}" for name, value in numbers.items()} | ({"class": kind} if kind else {})
    ElementTree.SubElement(parent, _SVG + tag, attributes).text = text
