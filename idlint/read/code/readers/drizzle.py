"""Finds Drizzle's schemas."""

from pathlib import Path

from idlint.read.code.description import files_at, in_dialect
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector

_ENDINGS = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs")


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    project = selector.project
    if not (wanted := files_at(project, top, _ENDINGS)):
        return []
    # A schema's other files, and its config, may lie anywhere in the project.
    whole = project.root if top.is_relative_to(project.root) else top if top.is_dir() else top.parent
    packages = [
        project.read_hints(project.path(n)) for n in files_at(project, whole, ("package.json", "deno.json"))
    ]
    if packages and not any("drizzle" in text for text in packages):
        return []
    names = sorted({*wanted, *files_at(project, whole, _ENDINGS)})
    if not any(b"drizzle-orm/" in project.sources.data(name) for name in names):
        return []
    from idlint.read.code.drizzle.databases import read_databases

    found = [each for each in read_databases(project, names) if not set(each.layout.files).isdisjoint(wanted)]
    return in_dialect(found, selector.dialect)
