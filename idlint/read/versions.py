"""What a migration's name says: its place in the order, and whether it goes up or down."""

import re
from collections.abc import Collection

from idlint.model.layout import Runner

# `3_x`, `V1_2__x`, `1.21.2`, `2024-01-31-x`, `upgrade-v3`. A later part must be all digits: `4_2fa` is 4.
_VERSION = (
    r"(?i)(?:[VUBM]|(?:migrat[a-z]*|upgrade|update|patch|schema|version|db|rev)[-_. ]?v?)?"
    r"(?P<number>\d{1,30}(?:[-_.]\d{1,30}(?![^\W_]))*)"
)
_DOWN = r"(?i)(?:^|\.)(?:down|undo|rollback|revert)(?=\.)"
_LOOSE_DOWN = r"(?i)[-_](?:down|undo|rollback|revert)(?=\.sql$)"
_DIRECTION = r"(?i)(?:^migration|(?:^|[-_.])(?:up|do|down|undo|rollback|revert))(?=\.)"


def version_of(name: str) -> tuple[int, ...]:
    """The numbers that a name starts with; empty if it has none."""
    match = re.match(_VERSION, name)
    return tuple(map(int, re.findall(r"\d+", match["number"]))) if match else ()


def step_name(path: str) -> str:
    """The name that holds a migration's version: its file's, or that of a folder of its own."""
    folder, _, name = path.rpartition("/")
    parent = folder.rpartition("/")[2]
    return parent if not version_of(name) and version_of(parent) else name


def text_order(runner: Runner | None, name: str) -> str | None:
    """What this runner sorts a file or a migration's folder by, if it sorts as text: 10 before 9."""
    if runner is Runner.DIESEL:
        return name.partition("_")[0].replace("-", "")
    return name if runner in (Runner.DBMATE, Runner.ATLAS, Runner.SUPABASE, Runner.PRISMA) else None


def is_flyway_style(name: str) -> bool:
    return re.match(r"[VUB]\d[\d._]*__", name) is not None


def is_down(name: str, neighbours: Collection[str]) -> bool:
    """`7_scale_down.sql` goes down only if it has a twin that goes up."""
    if re.search(_DOWN, name):
        return True
    if match := re.search(_LOOSE_DOWN, name):
        stem = name[: match.start()]
        return any(f"{stem}{end}.sql" in neighbours for end in ("", "_up", "-up"))
    return False


def undoing(up: str, neighbours: Collection[str], runner: Runner) -> str | None:
    """The name of the file beside a migration that undoes it."""
    if runner is Runner.FLYWAY and up.startswith("V"):
        return next((n for n in sorted(neighbours) if n[0] == "U" and version_of(n) == version_of(up)), None)
    twins = (n for n in sorted(neighbours) if re.sub(_DIRECTION, "", n) == re.sub(_DIRECTION, "", up))
    return next((name for name in twins if is_down(name, neighbours)), None)


def numbers_in(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,30}", name)]
