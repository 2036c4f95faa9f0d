"""Measuring MySQL and PostgreSQL tables."""

from collections.abc import Sequence

from idlint.measure.request import Request
from idlint.model.measurement import Outcome, unmeasured
from idlint.model.progress import Progress


def measure_all(
    requests: Sequence[Request], *, cache: bool, budget: float | None, server: str | None, progress: Progress
) -> list[Outcome]:
    return [unmeasured("only SQLite tables can be measured") for _ in requests]
