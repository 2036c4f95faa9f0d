"""Choosing the migrations that a run reviews."""

from collections.abc import Sequence

from idlint.config.settings import Settings
from idlint.model.layout import Layout
from idlint.model.review import ReviewedMigration, Standing
from idlint.model.schema import Schema
from idlint.pipeline.options import Options
from idlint.read.project import Project
from idlint.review.runner import ProjectRunner


class MigrationChoice:
    def __init__(self, project: Project, options: Options) -> None:
        self._project, self._options = project, options

    def files(self, layout: Layout) -> Sequence[str]:
        latest = self._options.latest
        return layout.files[-latest:] if latest and layout.is_migrations else ()

    def reviewed(self, schema: Schema, settings: Settings) -> list[ReviewedMigration]:
        runner = ProjectRunner(self._project, schema, settings)
        return [
            ReviewedMigration(revision, Standing.ASKED_FOR, runner.setup(revision), self._options.db)
            for revision in schema.history
        ]
