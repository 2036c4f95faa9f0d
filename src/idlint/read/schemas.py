"""From the paths on a command line to schemas."""

from collections.abc import Sequence
from pathlib import Path

from idlint.engine.process import Worker
from idlint.model.layout import Layout, Runner
from idlint.model.schema import Dialect, Schema
from idlint.read.project import Project
from idlint.read.source import SchemaSource
from idlint.read.sqlite import reader


def read_schemas(
    project: Project, paths: Sequence[Path], *, dialect: Dialect | None, worker: Worker
) -> list[Schema]:
    names = [project.name(path) for path in paths]
    sources = [
        SchemaSource(name, Dialect.SQLITE, Layout(Runner.SCHEMA_FILE, (name,)), (path,))
        for name, path in zip(names, paths, strict=True)
    ]
    return [reader.read(source, worker) for source in sources]
