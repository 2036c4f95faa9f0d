"""How a project's runner applies a migration."""

from idlint.config.settings import Settings
from idlint.model.history import Revision
from idlint.model.review import RunnerSetup
from idlint.model.schema import Schema
from idlint.read.project import Project


class ProjectRunner:
    """The runner of one schema's migrations."""

    def __init__(self, project: Project, schema: Schema, settings: Settings) -> None:
        self._project, self._schema, self._settings = project, schema, settings

    def setup(self, revision: Revision[Schema]) -> RunnerSetup:
        return RunnerSetup(revision.up)
