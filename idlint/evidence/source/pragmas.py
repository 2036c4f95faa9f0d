"""The SQLite settings that an application plainly sets, in a statement, a connection string or an option."""

from collections.abc import Iterable, Iterator, Sequence

from idlint.model.schema import Schema
from idlint.source.files import Sources
from idlint.source.names import pattern
from idlint.source.nearness import nearness

_GLUE = r"[\"']?\s*+[=(,]\s*+[\"'&]{0,2}"
_PRAGMA = r"pragma\W{1,12}(?:main\.)?|pragma_update\([^,()]{0,20},\s*\""
_SETTINGS = {
    "page_size": rf"(?i)(?:{_PRAGMA})page_size{_GLUE}(\d{{3,5}})\b",
    "cache_size": rf"(?i)(?:{_PRAGMA}|[?&]_)cache_size{_GLUE}(-?\d{{1,9}})(?![\w.]|\s*[*/+])",
    "journal_mode": (
        rf"(?i)(?:journal_mode{_GLUE}|[?&]_journal=|JournalMode(?:::|\.))(wal|delete|truncate|persist|memory|off)\b"
    ),
}


def pragmas(sources: Sources, paths: Iterable[str], schemas: Sequence[Schema]) -> dict[str, dict[str, str]]:
    """By schema path. A setting that the nearest code gives two values is left out."""
    homes = [schema.path for schema in schemas if schema.engine.is_embedded]
    found: dict[tuple[str, str], list[tuple[int, str]]] = {}
    for path in paths if homes else ():
        for name, value in _set_in(sources, path):
            nearest = max(nearness(path, other) for other in (*homes, *sources.paths.get("sql", ())))
            for home in (home for home in homes if nearness(path, home) == nearest):
                found.setdefault((home, name), []).append((nearest, value))
    settled: dict[str, dict[str, str]] = {}
    for (home, name), own in found.items():
        if len(values := {value for near, value in own if near == max(own)[0]}) == 1:
            settled.setdefault(home, {})[name] = values.pop()
    return settled


def _set_in(sources: Sources, path: str) -> Iterator[tuple[str, str]]:
    data = sources.data(path).lower()
    for name, setting in _SETTINGS.items():
        if name.removesuffix("_mode").encode() not in data:
            continue
        file = sources.file(path)
        for match in pattern(setting).finditer(file.text):
            value = match[1].lower()
            is_valid = name != "page_size" or int(value) in {2**n for n in range(9, 17)}
            if is_valid and not file.is_comment(match.start()) and file.at(match.start()) is not file.root:
                yield name, value
