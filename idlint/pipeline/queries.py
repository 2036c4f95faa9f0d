"""Giving each schema the queries that the application runs on it."""

from collections.abc import Sequence

from idlint.config.settings import Settings
from idlint.model.schema import Schema
from idlint.pipeline.options import Options
from idlint.read.project import Project


def with_queries(
    project: Project, schemas: Sequence[Schema], options: Options, settings: Settings
) -> list[Schema]:
    return list(schemas)
