"""Schemas with their evidence, from SQL text."""

import tempfile
from pathlib import Path

from idlint.config.declarations import declarations_for
from idlint.config.settings import Settings
from idlint.engine.process import Worker
from idlint.evidence.gather import gather
from idlint.model.profile import Profile
from idlint.model.schema import Dialect, Schema
from idlint.read.project import Project
from idlint.read.schemas import read_schemas


def schema_of(sql: str, dialect: Dialect = Dialect.SQLITE) -> Schema:
    with tempfile.TemporaryDirectory() as folder, Worker() as worker:
        path = Path(folder).resolve() / "schema.sql"
        path.write_text(sql, encoding="utf-8")
        [schema] = read_schemas(Project(path.parent), [path], dialect=dialect, worker=worker)
    assert not schema.unchecked
    return gather(schema, Profile(), declarations_for(schema, Settings()), {}, {})
