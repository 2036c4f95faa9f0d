"""Choosing the migrations that a run reviews."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePosixPath

from idlint.config.settings import Settings
from idlint.errors import IdlintError
from idlint.model.finding import Finding, Severity
from idlint.model.history import Revision
from idlint.model.layout import Layout
from idlint.model.location import Cause
from idlint.model.review import ReviewedMigration, RunnerSetup, Standing
from idlint.model.schema import Schema
from idlint.model.shipped import Shipped
from idlint.pipeline.options import Options
from idlint.read.git import Repository
from idlint.read.project import Project
from idlint.read.shipped import BaseCommits
from idlint.read.versions import undoing, version_of
from idlint.review.files import file_of, may_do_lasting_damage


@dataclass(slots=True)
class _Chosen:
    #: By entry of the layout's files.
    standings: dict[str, Standing] = field(default_factory=dict)
    shipped: Shipped = field(default_factory=Shipped)
    #: Shipped migrations of which the change touches only the file that undoes them.
    only_down: set[str] = field(default_factory=set)


class MigrationChoice:
    def __init__(self, project: Project, options: Options, base: BaseCommits | None) -> None:
        """`base` is what `--baseline` or `--staged` compares with."""
        self._project, self._options, self._base = project, options, base
        self._chosen: dict[tuple[str, ...], _Chosen] = {}

    def files(self, layout: Layout) -> Collection[str]:
        """The migrations whose history the reader must keep."""
        return self._of(layout).standings

    def shipped(self, schema: Schema) -> Shipped:
        return self._of(schema.layout).shipped

    def reviewed(self, schema: Schema, settings: Settings) -> list[ReviewedMigration]:
        if not schema.history:
            return []

        from idlint.review.runner import ProjectRunner

        chosen, runner = self._of(schema.layout), ProjectRunner(self._project, schema, settings)
        found = []
        for revision in schema.history:
            standing = chosen.standings[revision.path]
            if standing is Standing.EDITED and schema.layout.is_code:
                standing = self._of_step(revision, chosen.shipped)
            if standing is not Standing.OLD:
                found.append(ReviewedMigration(revision, standing, runner.setup(revision), self._options.db))
            elif self._is_plain_run:
                found.append(ReviewedMigration(revision, standing, RunnerSetup(revision.up)))
        return found

    def is_news(self, schema: Schema, finding: Finding) -> bool:
        """False for a fault of a shipped migration that was reviewed only for its new down file."""
        path = finding.location.path
        return path != finding.migration or path not in self._of(schema.layout).only_down

    @property
    def _is_plain_run(self) -> bool:
        return not (self._base or self._options.latest)

    def _of(self, layout: Layout) -> _Chosen:
        if not (self._options.review and layout.is_migrations):
            return _Chosen()
        if layout.files not in self._chosen:
            self._chosen[layout.files] = self._choose(layout)
        return self._chosen[layout.files]

    def _choose(self, layout: Layout) -> _Chosen:
        chosen = self._changed(layout, self._base) if self._base else _Chosen()
        if latest := self._options.latest:
            chosen.standings |= dict.fromkeys(_last(layout, latest), Standing.ASKED_FOR)
            chosen.only_down -= set(_last(layout, latest))
        elif self._is_plain_run:
            # Without git, or where it cannot read the repository, all is taken to have shipped.
            with suppress(IdlintError):
                base = self._default_base
                # With no commit, a new project looks like an old one that has just been imported.
                chosen = self._changed(layout, base) if base else _Chosen({_last(layout, 1)[0]: Standing.NEW})
            old = may_do_lasting_damage(self._project, layout)
            chosen.standings = dict.fromkeys(old, Standing.OLD) | chosen.standings
        return chosen

    @cached_property
    def _default_base(self) -> BaseCommits | None:
        repository = Repository(self._project.root)
        commits = repository.default_branch() or repository.next_parents()
        return BaseCommits(repository, commits) if commits else None

    def _changed(self, layout: Layout, base: BaseCommits) -> _Chosen:
        files = {name: file_of(self._project, name) for name in layout.files}
        downs = dict(self._down_files(layout))
        known = base.compare(self._project, list(dict.fromkeys([*files.values(), *downs.values()])))
        # An earlier commit of the same branch is no database's past, so its files may still be changed.
        released = {name: file for name, file in known.files.items() if file.is_released}
        chosen = _Chosen(shipped=replace(known, files=released))

        def is_changed(file: str) -> bool:
            return file not in known.files or known.files[file].is_edited

        for name, file in files.items():
            if is_changed(file):
                chosen.standings[name] = Standing.EDITED if file in released else Standing.NEW
            elif name in downs and is_changed(downs[name]):
                chosen.standings[name] = Standing.EDITED
                chosen.only_down.add(name)
        return chosen

    def _down_files(self, layout: Layout) -> Iterator[tuple[str, str]]:
        names = () if layout.is_code else layout.files
        for folder, paths in groupby(map(PurePosixPath, names), key=lambda path: path.parent):
            # Pairing each file with every other would be slow in a long history.
            by_version = defaultdict(list)
            for file in filter(Path.is_file, self._project.path(str(folder)).iterdir()):
                by_version[version_of(file.name)].append(file.name)
            for path in paths:
                if down := undoing(path.name, by_version[version_of(path.name)], layout.runner):
                    yield str(path), str(folder / down)

    def _of_step(self, revision: Revision[Schema], shipped: Shipped) -> Standing:
        """A source file may hold many steps. One has shipped if the file then had its lines of SQL."""
        for place in (statement.location for statement in revision.up):
            then = shipped.files.get(place.path)
            if then and then.text is not None:
                lines = self._project.read_hints(self._project.path(place.path)).split("\n")
                if _words("".join(lines[place.line - 1 : place.end_line])) not in _words(then.text):
                    return Standing.NEW
        return Standing.OLD


def _words(code: str) -> str:
    return re.sub(r"\W+", "", code)


def without_reported(schema: Schema, findings: Sequence[Finding]) -> Schema:
    """The schema without the unchecked entries for statements whose failure is a finding."""
    places = [f.location for f in findings if f.migration and f.severity is Severity.ERROR]
    failed = [s for revision in schema.history for s in revision.up if any(map(s.holds, places))]
    unchecked = (
        each
        for each in schema.unchecked
        if not (each.cause.cannot_apply or each.cause is Cause.SYNTAX)
        or not any(statement.holds(each.location) for statement in failed)
    )
    return replace(schema, unchecked=tuple(unchecked)) if failed else schema


def _last(layout: Layout, count: int) -> Sequence[str]:
    """Flyway's repeatable files run after all versions, however old they are, so they are counted first."""
    return sorted(layout.files, key=lambda name: not name.rpartition("/")[2].startswith("R__"))[-count:]
