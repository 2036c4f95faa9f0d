"""Finds EF Core's model snapshots. Each is one database."""

from pathlib import Path

from idlint.read.code.description import files_at, in_dialect, whole_file
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    project = selector.project
    files = (whole_file(project, name) for name in files_at(project, top, "Snapshot.cs"))
    if not (snapshots := [file for file in files if "BuildModel(" in file.text]):
        return []
    from idlint.read.code.efcore.tables import read_snapshot

    return in_dialect([read_snapshot(file, selector.dialect) for file in snapshots], selector.dialect)
