"""Turns files and folders into the sources of schemas: what belongs together, and in which dialect."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.location import Cause, Location, Unchecked
from idlint.read import dialects
from idlint.read.layouts import (
    UP_TO_DATE,
    FileSeries,
    dialect_suffix,
    full_and_deltas,
    is_step,
    may_be_part,
    series_in,
)
from idlint.read.needs import needed_first
from idlint.read.project import Project
from idlint.read.scripts import SchemaSource, SqlFile
from idlint.read.survey import Survey, Surveyor, survey

LINK_OUT = "this is a link out of the project"


@dataclass(slots=True)
class _Group:
    dialect: Dialect | None = None
    files: list[Path] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)


class Selector:
    def __init__(self, project: Project, dialect: Dialect | None) -> None:
        self.project, self.dialect = project, dialect
        self.surveyor = Surveyor()
        #: DDL that was found on the way, and belongs to no schema.
        self.skipped: list[Unchecked] = []
        self._has_parts = cache(full_and_deltas)
        self._folders: dict[Path, list[SchemaSource]] = {}

    def folder(self, folder: Path) -> list[SchemaSource]:
        """The schema that a folder is by its layout. There are several only if it serves several dialects."""
        if folder not in self._folders:
            self._folders[folder] = [
                self._source(series.files[0] if series.runner is Runner.SCHEMA_FILE else folder, series)
                for series in series_in(self.project, folder, self.surveyor)
            ]
        return self._folders[folder]

    def around(self, file: Path) -> list[SchemaSource]:
        """The schemas of the migration folder that a file lies in."""
        for part in filter(may_be_part, file.parents[:2]):
            if part != self.project.root and part in (self._has_parts(part.parent) or ()):
                return self.folder(part.parent)
        if file.parent != self.project.root and is_step(file) and (outer := self.folder(file.parent.parent)):
            # A folder such as `v2` may just as well hold a series of its own.
            is_in_outer = any(file.parent == other.parent for source in outer for other in source.files)
            is_upgrade = any(
                re.search(UP_TO_DATE, other.name) for source in outer for other in source.files[:1]
            )
            if is_in_outer or (is_upgrade and not outer[0].layout.is_migrations):
                return outer
        return self.folder(file.parent)

    def plain(self, files: Sequence[Path]) -> list[SchemaSource]:
        """Files make one schema unless they define the same tables or differ in dialect."""
        groups: list[_Group] = []
        for file in sorted(files, key=lambda file: not self.surveyor(file).creates):
            found = self.surveyor(file)
            dialect = self.dialect or dialects.evident(self.project.name(file), [found])
            fitting = [
                group
                for group in groups
                if group.tables.isdisjoint(found.creates) and len({dialect, group.dialect} - {None}) < 2
            ]
            if not fitting:
                groups.append(_Group())
            group = max(fitting or groups[-1:], key=lambda group: len(group.tables & found.needs))
            group.dialect = group.dialect or dialect
            group.files.append(file)
            group.tables |= found.creates
        return [self._from_files(self._needed_first(group.files), alone=len(groups) == 1) for group in groups]

    def stream(self, copy: Path, name: str) -> SchemaSource:
        """The schema in the copy of standard input or of a pipe."""
        dialect = self.dialect or dialects.detect(self.project, self.project.root, "", [self.surveyor(copy)])
        return SchemaSource(name, dialect, Layout(Runner.STDIN, (name,)), (SqlFile(name, copy),))

    def surveys(self, source: SchemaSource) -> list[Survey]:
        return [self.surveyor(s.path) if isinstance(s, SqlFile) else survey(s.text) for s in source.scripts]

    def other_engine(self, source: SchemaSource) -> str | None:
        surveys = self.surveys(source)
        # A dump says what wrote it, whatever its folder is called and its rows mention.
        return None if any(each.is_dump for each in surveys) else dialects.other_engine(source.path, surveys)

    def _needed_first(self, files: list[Path]) -> list[Path]:
        """The files in their order, but with one that changes a table put off until that table is made."""
        surveys = zip(files, map(self.surveyor, files), strict=True)
        return list(needed_first((file, found.creates, found.needs) for file, found in surveys))

    def _from_files(self, files: Sequence[Path], *, alone: bool) -> SchemaSource:
        """Several files go by the name of their folder, unless other schemas may lie there too."""
        in_one_folder = alone and len(files) > 1 and len({file.parent for file in files}) == 1
        return self._source(
            files[0].parent if in_one_folder else files[0], FileSeries(Runner.SCHEMA_FILE, tuple(files))
        )

    def _source(self, path: Path, series: FileSeries) -> SchemaSource:
        project = self.project
        name = project.name(path) + (f"/{series.tag}" if series.tag else "")
        dialect = (
            dialects.named_in(series.tag or "")
            or self.dialect
            or next(filter(None, (dialects.named_in(dialect_suffix(f.name)) for f in series.files)), None)
            or dialects.detect(project, path, name, map(self.surveyor, series.files))
        )
        layout = Layout(series.runner, tuple(map(project.name, series.files)), tuple(self._siblings(path)))
        scripts = tuple(map(SqlFile, layout.files, series.files))
        links = (Unchecked(Location(project.name(link)), LINK_OUT, Cause.UNREADABLE) for link in series.links)
        return SchemaSource(name, dialect, layout, scripts, tuple(links))

    def _siblings(self, path: Path) -> Iterator[str]:
        """The paths that differ from this one only in the dialect that they name."""
        for part in (path, *path.parents):
            if part == self.project.root:
                return
            if not (own := dialects.named_in(part.name)):
                continue
            with suppress(OSError):
                for name in sorted(os.listdir(part.parent)):  # noqa: PTH208
                    is_kin = dialects.without_dialect(name) == dialects.without_dialect(part.name)
                    twin = part.parent / name / path.relative_to(part)
                    if is_kin and dialects.named_in(name) not in (None, own) and twin.exists():
                        yield self.project.name(twin)
            return
