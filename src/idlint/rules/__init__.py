"""One folder for each rule: rule.md, bad.sql and good.sql. The folders are the list of rules."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def names() -> tuple[str, ...]:
    return tuple(sorted(document.parent.name for document in FOLDER.glob("*/rule.md")))
