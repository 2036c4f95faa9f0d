"""Whether the project's runner will undo the next migration if it fails."""

from dataclasses import replace
from pathlib import PurePosixPath

from idlint.config.settings import Settings
from idlint.model.difference import Difference
from idlint.model.history import Revision
from idlint.read.project import Project
from idlint.review.runner import ProjectRunner


def is_wrapped(project: Project, difference: Difference, settings: Settings) -> bool:
    """True only of a known runner: the application's own loop may go on after an error."""
    schema, layout = difference.before, difference.before.layout
    if not (layout.is_migrations and layout.files):
        return False
    # A file that comes after all the others, and does not opt out of the transaction.
    path = str(PurePosixPath(layout.files[-1]).with_name("idlint-next") / "up.sql")
    extended = replace(schema, layout=replace(layout, files=(*layout.files, path)))
    revision = Revision(path, schema, difference.after, up=(), down=(), problems=())
    setup = ProjectRunner(project, extended, settings).setup(revision)
    return bool(setup.title and setup.in_transaction)
