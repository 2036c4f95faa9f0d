"""A project on disk for the reader's tests."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pytest

from idlint.engine.process import Worker
from idlint.model.engine import Dialect
from idlint.model.schema import Schema
from idlint.read.project import Project
from idlint.read.schemas import read_schemas


class Workspace:
    def __init__(self, root: Path, worker: Worker) -> None:
        self.root, self.worker = root.resolve(), worker

    def write(self, files: Mapping[str, str | bytes]) -> "Workspace":
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def read(self, *names: str, dialect: Dialect | None = None, **options) -> list[Schema]:
        paths = [Path(name) if name == "-" else self.root / name for name in names]
        return read_schemas(Project(self.root), paths, dialect=dialect, worker=self.worker, **options)

    def one(self, *names: str) -> Schema:
        (schema,) = self.read(*names)
        return schema

    def sqlite(self, sql: str | bytes) -> Schema:
        (schema,) = self.write({"schema.sql": sql}).read("schema.sql", dialect=Dialect.SQLITE)
        return schema


def names(schema: Schema) -> list[str]:
    return [table.name for table in schema.tables]


def unchecked(schema: Schema) -> list[tuple[int, str]]:
    return [(each.location.line, each.reason) for each in schema.unchecked]


@pytest.fixture(scope="module")
def reading_worker() -> Iterator[Worker]:
    with Worker() as worker:
        yield worker


@pytest.fixture
def workspace(tmp_path: Path, reading_worker: Worker) -> Workspace:
    (tmp_path / "project").mkdir()
    return Workspace(tmp_path / "project", reading_worker)
