"""The input of one schema: its SQL scripts, chosen and ordered but not yet read."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.location import Anchor, Location, SourceMap, Unchecked


@dataclass(frozen=True, slots=True)
class SqlFile:
    """SQL on disk. It is streamed, so it may be of any size."""

    #: Its entry in `Layout.files`.
    name: str
    path: Path
    #: The script that undoes it, unless a section of its own does.
    down: "SqlScript | None" = None


@dataclass(frozen=True, slots=True)
class SqlText:
    """SQL that was found in, or rendered from, other files. All that is said about it points into those."""

    name: str
    text: str
    source_map: SourceMap
    down: "SqlScript | None" = None

    @classmethod
    def rendered(cls, name: str, pieces: Iterable[tuple[str, Location]]) -> "SqlText":
        """DDL from pieces, such as a column or a key, each with the place that defines it."""
        text, anchors = "", []
        for piece, location in pieces:
            anchors.append(Anchor(len(text), location))
            text += piece
        return cls(name, text, SourceMap(tuple(anchors)))


SqlScript = SqlFile | SqlText


@dataclass(frozen=True, slots=True)
class SchemaSource:
    path: str
    dialect: Dialect
    layout: Layout
    scripts: tuple[SqlScript, ...]
    #: What belongs to the schema, but could not be made into a script.
    unchecked: tuple[Unchecked, ...] = ()
    #: The tables that those parts belong to.
    incomplete: frozenset[str] = frozenset()
    #: The tables that a framework makes unasked, as Django does for a many-to-many field.
    implicit: frozenset[str] = frozenset()
    #: What was left out of its tables, and that no finding turns on.
    skipped: tuple[Unchecked, ...] = ()

    @property
    def files(self) -> list[Path]:
        return [script.path for script in self.scripts if isinstance(script, SqlFile)]

    @property
    def code_files(self) -> set[str]:
        """The files that its SQL was found in, or rendered from."""
        texts = (script for script in self.scripts if isinstance(script, SqlText))
        return {anchor.location.path for text in texts for anchor in text.source_map.anchors}

    @property
    def is_database(self) -> bool:
        return self.layout.runner is Runner.DATABASE
