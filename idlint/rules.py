"""The folders of `rules/`: the list of rules, and the one source for `explain`, the manual and SARIF."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

#: A wheel has the folders inside the package, and a checkout beside it.
_PACKAGED = Path(__file__).with_name("rules")
FOLDER = _PACKAGED if _PACKAGED.is_dir() else _PACKAGED.parent.with_name("rules")


@dataclass(frozen=True, slots=True)
class RuleDocument:
    name: str
    #: One sentence.
    summary: str
    #: Markdown, from the summary on.
    body: str
    #: The first paragraph of its "Fix" section, on one line. It fits any table.
    remedy: str
    bad: str
    good: str

    @property
    def markdown(self) -> str:
        return f"{self.body}\n\n## Bad\n\n```sql\n{self.bad}\n```\n\n## Good\n\n```sql\n{self.good}\n```\n"


@cache
def names() -> tuple[str, ...]:
    """An installation without the folder fails here: it would otherwise pass every schema."""
    return tuple(sorted(folder.name for folder in FOLDER.iterdir() if (folder / "rule.md").is_file()))


@cache
def document(name: str) -> RuleDocument:
    text, bad, good = (
        (FOLDER / name / file).read_text(encoding="utf-8").strip()
        for file in ("rule.md", "bad.sql", "good.sql")
    )
    body = text.split("\n\n", 1)[1]
    paragraphs = [re.sub(r"\s+", " ", paragraph) for paragraph in body.split("\n\n")]
    return RuleDocument(name, paragraphs[0], body, paragraphs[paragraphs.index("## Fix") + 1], bad, good)
