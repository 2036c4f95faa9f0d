from textwrap import dedent

import pytest

from idlint.engine.process import Worker
from idlint.evidence.gather import weigh
from idlint.evidence.source import scan
from idlint.read.project import Project
from idlint.read.schemas import read_schemas

NOTES = "CREATE TABLE notes (id TEXT PRIMARY KEY, title TEXT, body TEXT);"


@pytest.fixture(scope="module")
def worker():
    with Worker() as started:
        yield started


class Application:
    """A small project around a table called `notes`."""

    def __init__(self, folder, worker):
        self.folder, self._worker = folder, worker

    def scan(self, text, sql=NOTES, paths=("schema.sql",)):
        """`text` holds the files, each after a line `=== path`."""
        self.folder.write(paths[0], sql)
        for part in dedent(text).split("=== ")[1:]:
            name, _, content = part.partition("\n")
            self.folder.write(name, content)
        project = Project(self.folder.root)
        schemas = read_schemas(project, [project.path(p) for p in paths], dialect=None, worker=self._worker)
        return scan(project, schemas)

    def key(self, text, sql=NOTES, table="notes", column="id"):
        return weigh(self.scan(text, sql).keys.get(("schema.sql", table, column), ()), rows_are_seeds=True)

    def generator(self, text, *schema):
        """The generator that is claimed with confidence, if any."""
        key = self.key(text, *schema)
        return key.generator.name if key.generator and key.confidence != "possible" else None


@pytest.fixture
def app(folder, worker):
    return Application(folder, worker)
