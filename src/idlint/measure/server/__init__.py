"""Measuring MySQL and PostgreSQL tables."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from idlint.errors import IdlintError
from idlint.measure.job import Engine
from idlint.measure.request import Request
from idlint.model.measurement import Outcome, unmeasured
from idlint.model.progress import Progress
from idlint.model.schema import Schema


def measure_all(
    requests: Sequence[Request], *, cache: bool, budget: float | None, server: str | None, progress: Progress
) -> list[Outcome]:
    return [unmeasured("only SQLite tables can be measured") for _ in requests]


def engine_for(schema: Schema, server: str | None) -> AbstractContextManager[Engine]:
    """The engine on which `compare` measures this schema."""
    raise IdlintError(f"{schema.path} is a {schema.dialect} schema, and only SQLite tables can be measured.")
