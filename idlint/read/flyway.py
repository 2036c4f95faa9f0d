"""Flyway and refinery search a folder and all its subfolders, and order what they find by version alone."""

import os
import re
from pathlib import Path

from idlint.read.dialects import named_in, other_engine
from idlint.read.project import Project
from idlint.read.versions import is_flyway_style, version_of

_LOCATION = r"(?i)(?:db[-_.]?|sql[-_.]?)?migrat(?:e|ions?)|flyway"


def nested_files(folder: Path) -> list[Path]:
    """The migrations in the subfolders, unless those hold separate series, as for several engines."""
    own = _migrations(folder, next((names for _, _, names in os.walk(folder)), []))
    if not (
        own
        or re.fullmatch(_LOCATION, folder.name)
        or (named_in(folder.name) and "migrat" in folder.parent.name)
    ):
        return []
    nested: list[Path] = []
    for above, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        nested += _migrations(Path(above), names) if Path(above) != folder else []
    places = {file: file.parent.relative_to(folder).as_posix() for file in nested}
    alike = [file for file, place in places.items() if not (named_in(place) or other_engine(place, ()))]
    if len(alike) < len(nested) and not own:
        return []
    homes = {(version_of(file.name), file.parent) for file in (*own, *alike) if file.name.startswith("V")}
    return alike if len(homes) == len({number for number, _ in homes}) else []


def location(project: Project, folder: Path) -> Path:
    """The outermost folder whose series takes in this one's files."""
    above = project.upwards(folder)[1:]
    holding = (top for top in reversed(above) if any(f.is_relative_to(folder) for f in nested_files(top)))
    return next(holding, folder)


def _migrations(folder: Path, names: list[str]) -> list[Path]:
    chosen = (name for name in sorted(names) if is_flyway_style(name) or name.startswith("R__"))
    return [folder / name for name in chosen if name.lower().endswith(".sql")]
