"""Results kept between runs.

An entry is one small file of JSON behind a checksum, written whole and then renamed, so runs can share a
folder. It is never a pickle: CI restores this folder from elsewhere. A cache that cannot be read or written
is treated as empty.
"""

import functools
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from idlint import __version__
from idlint.model import measurement, profile
from idlint.model.measurement import Figures, Outcome
from idlint.model.schema import Column, Schema, Table

#: Entries that no run has written for this long are removed.
KEPT_DAYS = 60

#: The answer to a request, or for each version in a run its figures or why it has none.
Record = Outcome | tuple[Figures | str, ...]

#: All that reading an entry may call.
_TYPES: dict[str, Callable[..., object]] = {"dict": dict} | {
    name: item
    for module in (measurement, profile)
    for name, item in vars(module).items()
    if isinstance(item, type) and item.__module__ == module.__name__
}


class Cache:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._memory: dict[str, Record] = {}

    @classmethod
    def open(cls, *, enabled: bool) -> Self:
        """The user's cache. A disabled one still remembers within the run."""
        return cls(cache_folder() if enabled else None)

    def get(self, key: str) -> Any:
        if key in self._memory or self._folder is None:
            return self._memory.get(key)
        try:
            check, _, text = (self._folder / f"{key}.json").read_bytes().partition(b"\n")
            return _restored(json.loads(text)) if check == _checksum(key, text) else None
        except (OSError, ValueError, TypeError, KeyError, RecursionError):
            return None

    def put(self, key: str, record: Record) -> None:
        self._memory[key] = record
        if self._folder is None:
            return
        text = json.dumps(_plain(record), separators=(",", ":")).encode()
        draft = self._folder / f"{key}.{os.getpid()}.{threading.get_ident()}.json"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(key, text) + b"\n" + text)
            draft.replace(self._folder / f"{key}.json")
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def prune(self) -> None:
        oldest = time.time() - KEPT_DAYS * 86_400
        with suppress(OSError):
            for path in self._folder.glob("[0-9a-f]" * 40 + "*.json") if self._folder else ():
                if path.stat().st_mtime < oldest:
                    path.unlink()


def cache_folder() -> Path | None:
    """None when the user has no home."""
    if chosen := os.environ.get("IDLINT_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    # With no home it raises, or in older releases leaves the ~ in place.
    with suppress(RuntimeError):
        if (folder := user_cache_path("idlint", appauthor=False, opinion=False)).is_absolute():
            return folder
    return None


def digest(*parts: object) -> str:
    """A cache key made from the repr of each part, and from idlint's own code."""
    return sha256(ascii((_code_version(), parts)).encode()).hexdigest()[:40]


def fingerprint(schema: Schema) -> str:
    """Everything in a schema that can move a figure. Positions and the wording of evidence cannot."""
    objects = [item.sql for item in schema.objects]
    return digest(schema.dialect, schema.stubs, objects, [_table(table) for table in schema.tables])


def _table(table: Table) -> object:
    return (
        (table.name, table.sql, table.storage, table.checks, table.rows and table.rows.value),
        [_column(column) for column in table.columns],
        [(i.name, i.sql, i.parts, i.unique, i.where, i.method, i.include) for i in table.indexes],
        [(k.columns, k.parent, k.parent_columns, k.on_delete) for k in table.foreign_keys],
    )


def _column(column: Column) -> object:
    generator = column.key and column.key.generator and column.key.generator.name
    declared = (column.name, column.type, column.not_null, column.default, column.generated, column.choices)
    return (*declared, generator, column.size and column.size.value)


@functools.cache
def _code_version() -> str:
    """A digest of every file in the package, since a list of the modules that matter would go stale."""
    package = Path(__file__).parent.parent
    code = sha256(f"{__version__} {sys.version_info[:2]}".encode())
    for folder, inner, names in os.walk(package):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for path in (Path(folder, name) for name in sorted(names)):
            with suppress(OSError):
                code.update(os.fsencode(path.relative_to(package)) + sha256(path.read_bytes()).digest())
    return code.hexdigest()


def _plain(value: object) -> object:
    """For JSON. An object is its type's name and the arguments that make it. pydantic is too slow to load."""
    if isinstance(value, Enum):
        return {type(value).__name__: [value.value]}
    if is_dataclass(value):
        return {type(value).__name__: [_plain(getattr(value, field.name)) for field in fields(value)]}
    if isinstance(value, Mapping):
        return {"dict": [_plain(tuple(value.items()))]}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _restored(value: object) -> object:
    if isinstance(value, dict):
        [(name, arguments)] = value.items()
        return _TYPES[name](*map(_restored, arguments))
    return tuple(map(_restored, value)) if isinstance(value, list) else value


def _checksum(key: str, text: bytes) -> bytes:
    return sha256(key.encode() + text).hexdigest()[:16].encode()
