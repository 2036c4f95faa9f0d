"""The files that make one schema, chosen and ordered but not yet read."""

from dataclasses import dataclass
from pathlib import Path

from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner


@dataclass(frozen=True, slots=True)
class SchemaSource:
    path: str
    dialect: Dialect
    layout: Layout
    #: Where each of `layout.files` is on disk.
    files: tuple[Path, ...]
    #: Migrations that were left out because they are links out of the project.
    links: tuple[str, ...] = ()

    @property
    def is_database(self) -> bool:
        return self.layout.runner is Runner.DATABASE
