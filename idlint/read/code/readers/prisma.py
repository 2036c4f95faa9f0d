"""Finds Prisma's schemas: a file, or a folder of files of which one names the database."""

from pathlib import Path

from idlint.read.code.description import files_at, whole_file
from idlint.read.code.prisma.syntax import PrismaFile, parse
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    project = selector.project
    if not (wanted := files_at(project, top, ".prisma")):
        return []
    from idlint.read.code.prisma.models import read_models

    # The file that names the database may lie above `top`.
    around = files_at(project, project.root if top.is_relative_to(project.root) else top.parent, ".prisma")
    files = {name: parse(whole_file(project, name)) for name in sorted({*wanted, *around})}
    homes = [name for name, file in files.items() if any(b.keyword == "datasource" for b in file.blocks)]
    groups = {home: [home] for home in homes}
    for name in (name for name in files if name not in homes):
        above = [home for home in homes if Path(name).is_relative_to(Path(home).parent)]
        deepest = max((len(Path(home).parts) for home in above), default=0)
        for home in [home for home in above if len(Path(home).parts) == deepest] or [""]:
            groups.setdefault(home or f"{Path(name).parent}/", []).append(name)
    return [
        read_models(project, [files[name] for name in _without_copies(names, files)], selector.dialect)
        for names in groups.values()
        if not set(names).isdisjoint(wanted)
        and any(files[name].models or files[name].errors for name in names)
    ]


def _without_copies(names: list[str], files: dict[str, PrismaFile]) -> list[str]:
    """A file that defines a model again is no part of the schema, but a template or an old version."""
    kept, models = [], set[str]()
    for name in names:
        if models.isdisjoint(files[name].models):
            kept.append(name)
            models.update(files[name].models)
    return kept
