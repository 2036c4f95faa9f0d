"""The files that make one schema, chosen and ordered but not yet read."""

from dataclasses import dataclass
from pathlib import Path

from idlint.model.layout import Layout
from idlint.model.schema import Dialect


@dataclass(frozen=True, slots=True)
class SchemaSource:
    path: str
    dialect: Dialect
    layout: Layout
    #: Where each of `layout.files` is on disk.
    files: tuple[Path, ...]
    is_database: bool = False
