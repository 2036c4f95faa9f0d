"""Small projects in which the usual advice would do damage, each against the lines at its head.

A line names a rule or a kind of proposal, and a table. Each file of the project follows a line `-- path --`.
"""

import re
import shlex
import subprocess

import pytest

from tests.conftest import CASES
from tests.migrate.careless import shell

# How the project is checked, and what its migration must keep, which the tests of `migrate` look after.
NOT_CLAIMS = ("args", "measure", "same-on")


def holds(report, verb, rest):
    tables = {table["name"]: table for schema in report["schemas"] for table in schema["tables"]}
    if verb == "tables":
        return sorted(tables) == sorted(rest.split())
    subject, name = rest.split()
    findings = [finding for finding in report["findings"] if finding["table"] == name]
    severities = {finding["severity"] for finding in findings if finding["rule"] == subject}
    recommended = {each.split(":")[1] for each in (tables[name]["recommended"] or {}).get("proposals", ())}
    advised = {p["kind"] for finding in findings for p in finding["proposals"] if not p["obstacle"]}
    return {
        "error": "error" in severities,
        "expect": bool(severities - {"note"}),
        "forbid": severities <= {"note"},
        "recommend": subject in recommended,
        "never-recommend": subject not in recommended,
        "never-advise": subject not in advised,
    }[verb]


@pytest.mark.parametrize("path", sorted((CASES / "harm").glob("*.txt")), ids=lambda path: path.stem)
def test_a_project_gets_the_advice_that_its_head_states(folder, path):
    head, *parts = re.split(r"(?m)^-- (\S+) --\n", path.read_text(encoding="utf-8"))
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        if name.endswith(".db"):
            subprocess.run([shell(), folder.root / name], input=text, text=True, check=True)
        elif not name.startswith("@"):
            folder.write(name, text)
    lines = re.findall(r"(?m)^([a-z-]+): ?(.*)$", head)
    arguments = shlex.split(dict(lines).get("args", "")) + ["--no-bench"] * ("measure" not in dict(lines))
    report = folder.json(*arguments)
    claims = [(verb, rest) for verb, rest in lines if verb not in NOT_CLAIMS]
    assert claims
    assert [claim for claim in claims if not holds(report, *claim)] == []
