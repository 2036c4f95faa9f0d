"""Writes the pages under docs/ that are made from the code. A test fails when they are stale."""

import json
import re
from pathlib import Path

from pydantic import TypeAdapter

from idlint import rules
from idlint.checks.registry import RULES
from idlint.model.measurement import Workload
from idlint.report.explanation import facts
from idlint.report.json import ReportJson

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
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **TypeAdapter(ReportJson).json_schema(),
    }
    figures, cost = schema["$defs"]["FiguresJson"], {"$ref": "#/$defs/CostJson"}
    figures["properties"] |= dict.fromkeys(Workload, cost)
    figures["additionalProperties"] = cost
    # The suffix only tells the classes from the model's, and is no part of the published names.
    return re.sub(r'(?<=\w)Json(?=")', "", json.dumps(schema, indent=1)) + "\n"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
