"""Whole reports, measured for real, for each rule in every format. UPDATE_SNAPSHOTS=1 writes them anew."""

import json
import os
import re
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import apsw
import pytest

import idlint
from idlint import rules
from idlint.model.measurement import Cost
from idlint.report import FORMATS
from tests.conftest import CASES
from tests.distribution import ROOT

SNAPSHOTS = Path(__file__).with_name("snapshots")
#: A small table under a small cache behaves as a large one does under the usual cache.
SMALL = {"rows": 20_000, "cache_size": 100}
INPUTS = {
    **{name: (rules.FOLDER / name / "bad.sql", {"select": name, **SMALL}) for name in rules.names()},
    "watch-list": (CASES / "published" / "watch-list.sql", SMALL),
    "library": (ROOT / "examples" / "library" / "schema.sql", SMALL),
    "many-tables": (CASES / "advice" / "keys-and-indexes.sql", {"bench": False}),
    "mysql": (CASES / "advice" / "mysql.sql", {"bench": False}),
    "postgres": (CASES / "advice" / "postgres.sql", {"bench": False}),
}


def without_times(value):
    """Every time is 10 microseconds, since only counts repeat."""
    if isinstance(value, Cost):
        return replace(value, times=(10.0,) * 5 if value.times else ())
    if is_dataclass(value):
        return replace(value, **{f.name: without_times(getattr(value, f.name)) for f in fields(value)})
    if type(value) is dict:
        return {key: without_times(item) for key, item in value.items()}
    return tuple(map(without_times, value)) if type(value) is tuple else value


def readable(text, format_name):
    """Without the drawings, the styles and the rules' manual, which have tests of their own."""
    if format_name == "html":
        text = re.sub(r"(?s)<(svg|style)\b.*?</\1>", r"<\1/>", text)
        return re.sub(r"(?=<(?:p|h\d|li|tr|pre|div|section|details|table|figure)\b)", "\n", text)
    if format_name == "sarif":
        results = "\n".join(map(json.dumps, json.loads(text)["runs"][0]["results"]))
        return re.sub(r'"ruleIndex": \d+, ', "", results)
    if format_name == "json":
        return re.sub(r"\n {8,}", " ", json.dumps(json.loads(text), indent=1))
    return text


@pytest.mark.parametrize("name", INPUTS)
def test_a_report_is_as_it_was(folder, name):
    path, options = INPUTS[name]
    report = folder.project(path.read_text("utf-8"), **{"bench": True, **options})
    assert report.findings
    report = replace(without_times(report), measured_seconds=report.measured_seconds and 1.0)
    verbose = all(finding.severity == "note" for finding in report.findings)
    for format_name in FORMATS:
        text = readable(idlint.render(report, format_name, verbose), format_name).rstrip("\n") + "\n"
        text = text.replace(apsw.sqlite_lib_version(), "3.x.x").replace(idlint.__version__, "0.x.x")
        snapshot = SNAPSHOTS / name / f"{format_name}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            snapshot.parent.mkdir(parents=True, exist_ok=True)
            snapshot.write_text(text, "utf-8", newline="\n")
        assert text == snapshot.read_text("utf-8")
