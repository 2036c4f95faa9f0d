"""Reading an earlier commit, which may lack a schema, keep it elsewhere, or be broken."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from idlint.advise.baseline import CheckedProject
from idlint.config import file as settings_file
from idlint.config.settings import SETTINGS_FILE
from idlint.errors import IdlintError
from idlint.model.finding import Finding
from idlint.model.schema import Schema
from idlint.pipeline.analysis import Analysis, analyse
from idlint.pipeline.options import Options
from idlint.read.project import Project
from idlint.read.schemas import NoSchemaError
from idlint.read.text import read_text


class Earlier:
    """The present schemas as an earlier commit has them, with any that they may have been moved from."""

    def __init__(self, now: Analysis, options: Options, copy: Project) -> None:
        self._now, self._options, self._copy = now, replace(options, review=False), copy
        self.schemas: list[Schema] = []
        self.findings: list[Finding] = []
        #: Why a present schema has nothing to be compared with, by its path.
        self.unread: dict[str, str] = {}

        discovery_error = None if options.paths else self._add(())
        self._add_by_path([schema for schema in self._missing() if self._paths(schema)])
        if options.paths and self._missing():
            discovery_error = self._add((), only_if_gone=True)
        for schema in self._missing():
            if not set(schema.layout.files) & set(now.project.files()) and not self._paths(schema):
                self.unread[schema.path] = "git does not track it"
            elif discovery_error and not self._paths(schema):
                self.unread[schema.path] = discovery_error
        for schema in self.schemas:
            if not schema.tables and any(schema.path == present.path for present in now.schemas):
                self.unread[schema.path] = _unreadable(schema.unchecked[0].reason)

    def _add_by_path(self, schemas: Sequence[Schema]) -> None:
        """Together if possible, as they are read now; but one broken schema must not spoil the rest."""
        if not schemas or (len(schemas) > 1 and not self._add([p for s in schemas for p in self._paths(s)])):
            return
        for schema in schemas:
            if error := self._add(self._paths(schema)):
                self.unread[schema.path] = error

    def _add(self, paths: Sequence[Path], *, only_if_gone: bool = False) -> str | None:
        """Returns why they could not be read."""
        try:
            version = version_of(analyse(replace(self._options, paths=tuple(paths)), self._copy))
        except NoSchemaError:
            return None
        except IdlintError as error:
            return _unreadable(str(error).replace(str(self._copy.root), "."))
        added = {
            schema.path
            for schema in version.schemas
            if not any(schema.path == known.path for known in self.schemas)
            and not (only_if_gone and all(self._now.project.path(n).exists() for n in schema.layout.files))
        }
        self.schemas += (schema for schema in version.schemas if schema.path in added)
        self.findings += (finding for finding in version.findings if finding.schema in added)
        return None

    def _missing(self) -> list[Schema]:
        found = {schema.path for schema in self.schemas}
        return [schema for schema in self._now.schemas if schema.path not in found]

    def _paths(self, schema: Schema) -> list[Path]:
        """Where the earlier commit has a present schema's files; nowhere if they are new."""
        files = [self._copy.path(name) for name in schema.layout.files if not Path(name).is_absolute()]
        present = [file for file in files if file.is_file()]
        return [self._copy.path(schema.path)] if present and schema.layout.is_migrations else present


def version_of(analysis: Analysis) -> CheckedProject:
    """Withdrawn findings are notes here, so that one is new when its table stops being small."""
    return CheckedProject(analysis.schemas, analysis.settled(analysis.findings))


def read_earlier(now: Analysis, options: Options, copy: Project) -> Earlier:
    """Under its own settings. If it has none, or is unreadable under them, the present ones are tried.

    So the change that adopts idlint, or mends its settings, does not make every old finding new.
    """
    attempts = []
    if now.settings.path is None or _has_settings(copy):
        attempts.append(Earlier(now, options, copy))
    if now.settings.path and (not attempts or attempts[0].unread):
        (copy.root / SETTINGS_FILE).unlink(missing_ok=True)
        borrowed = copy.path(now.settings.path)
        borrowed.unlink(missing_ok=True)
        shutil.copyfile(now.project.path(now.settings.path), borrowed)
        attempts.append(Earlier(now, options, copy))
        # The present settings may name a table that does not exist yet.
        if attempts[-1].unread:
            borrowed.unlink()
            attempts.append(Earlier(now, options, copy))
    return min(attempts, key=lambda attempt: len(attempt.unread))


def _has_settings(project: Project) -> bool:
    try:
        return settings_file.load(project.root, read_text).path is not None
    except IdlintError:
        return True


def _unreadable(cause: str) -> str:
    return f"its earlier version could not be read ({cause.rstrip('.')})"
