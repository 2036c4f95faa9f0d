"""Writes the pages under docs/ that are made from the code. A test fails when they are stale."""

import json
import re
from pathlib import Path

from pydantic import TypeAdapter

from idlint import rules
from idlint.checks.registry import RULES
from idlint.report import json_types
from idlint.report.explanation import facts

DOCS = Path(__file__).parent.parent / "docs"

_RULES_INTRODUCTION = """\
<!-- Made by scripts/generate_docs.py from rules/. -->

# Rules

`idlint explain RULE` prints any of these. [Findings](findings.md) says how severity and advice are decided.
"""


def pages() -> dict[Path, str]:
    return {DOCS / "rules.md": _rules(), DOCS / "report.schema.json": _report_schema()}


def _rules() -> str:
    ranked = sorted(RULES.values(), key=lambda rule: rule.ceiling.rank)
    index = ["| Rule | Finds | Applies |", "|---|---|---|"]
    sections = []
    for rule in ranked:
        document = rules.document(rule.name)
        index.append(f"| [{rule.name}](#{rule.name}) | {document.summary} | {facts(rule)} |")
        sections.append(f"## {rule.name}\n\n" + re.sub("(?m)^## ", "### ", document.markdown))
    return "\n".join([_RULES_INTRODUCTION, *index, "", *sections])


def _report_schema() -> str:
    schema = TypeAdapter(json_types.Report).json_schema()
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1) + "\n"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
