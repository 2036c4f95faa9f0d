"""What the application's own files say about a migration: which queries it affects."""

import re
from collections.abc import Iterator
from functools import cached_property

from idlint.errors import IdlintError
from idlint.model.difference import Difference
from idlint.model.location import Location
from idlint.model.prose import first_few
from idlint.model.schema import Kind, Schema
from idlint.read.project import Project
from idlint.read.text import read_text
from idlint.source.files import LARGEST_FILE
from idlint.source.languages import language_of

_CONFIGURATION = (".properties", ".toml", ".yaml", ".yml")
_MOST_PLACES = 12


class Application:
    def __init__(self, project: Project, schema: Schema) -> None:
        self._project, self._schema = project, schema

    def breaking_changes(self, difference: Difference) -> Iterator[tuple[str, str]]:
        """A sentence for each table whose queries must change, and one on where they seem to be."""
        for pair in difference.changed:
            name = rf"""["'`\[\\]*{re.escape(pair.name)}\b["'`\]\\]*"""
            any_query = rf"\b(?:from|join|into|update)\s+{name}"
            if pair.converted:
                columns = f"{pair.name}.{', '.join(pair.converted)}"
                what = (
                    f"{columns} becomes a uuid: bind a UUID or its text, never bytes, and cast it for LIKE."
                    if pair.new.column(pair.converted[0]).kind is Kind.UUID
                    else f"Bind and read {columns} as 16 bytes: text will match nothing."
                )
                yield what, self._places(any_query)
            if pair.dropped:
                yield (
                    f"No query may name {pair.name}.{', '.join(pair.dropped)} any more.",
                    self._places(any_query),
                )
            if pair.added:
                what = f"{pair.name} gains {', '.join(pair.added)}: change SELECT * and positional INSERTs."
                yield what, self._places(rf"\*\s+from\s+{name}|\binto\s+{name}\s+(?:values|select)\b")

    def _places(self, pattern: str) -> str:
        places = [
            str(Location(name, text.count("\n", 0, match.start()) + 1))
            for name, text in self._sources
            for match in re.finditer(pattern, text, re.IGNORECASE)
        ]
        places = list(dict.fromkeys(places))
        return f"See {first_few(places, _MOST_PLACES)}." if places else ""

    @cached_property
    def _sources(self) -> list[tuple[str, str]]:
        """Every source file but the schema's own."""
        own = set(self._schema.layout.files)
        return [
            (name, self._read(name))
            for name in self._project.files()
            if (language_of(name) or name.endswith(_CONFIGURATION))
            if name not in own and not name.startswith(f"{self._schema.path}/")
        ]

    def _read(self, name: str) -> str:
        """A file's text, or none if it is unreadable: it gives only hints, and the script is safe without."""
        path = self._project.path(name)
        try:
            return read_text(path) if path.stat().st_size <= LARGEST_FILE else ""
        except (IdlintError, OSError):
            return ""
