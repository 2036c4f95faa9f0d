import pytest

from idlint.config.settings import Settings
from idlint.model.engine import Dialect
from idlint.read.project import Project
from idlint.review.runner import ProjectRunner
from tests.read.workspace import reading_worker, workspace  # noqa: F401


@pytest.fixture
def setup_of(workspace):  # noqa: F811
    """How the last migration in the folder `migrations` is run."""

    def read(files, settings=None, dialect=Dialect.SQLITE):
        (schema,) = workspace.write(files).read(
            "migrations", dialect=dialect, keep=lambda own: own.files[-1:]
        )
        runner = ProjectRunner(Project(workspace.root), schema, settings or Settings())
        return runner.setup(schema.history[-1])

    return read
