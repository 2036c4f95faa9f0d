"""The profile of one schema, from everything that can set it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from idlint.config import values
from idlint.config.settings import Assumptions, Settings
from idlint.model.profile import Product, Profile, Target
from idlint.model.schema import Schema

_SETTABLE = ("target", "rows", "page_size", "cache_size", "commit_size", "journal_mode", "synchronous")


def profile_for(
    schema: Schema, source_pragmas: Mapping[str, str], settings: Settings, flags: Assumptions, *, full: bool
) -> Profile:
    """Weakest first: defaults, the input's pragmas, the application's, the settings, the flags."""
    chosen: dict[str, Any] = {}
    for layer in (*settings.scopes(schema), flags):
        given = {name: value for name in _SETTABLE if (value := getattr(layer, name, None)) is not None}
        # One project-wide target cannot fit the schemas of every dialect.
        if layer.target and layer.target.product.dialect is not schema.dialect:
            del given["target"]
        chosen |= given
    engine = schema.engine
    if engine.is_embedded:
        chosen = _from_pragmas({**schema.pragmas, **source_pragmas}, chosen.get("page_size")) | chosen
    chosen = {"target": Target(Product(schema.dialect)), "page_size": engine.page_size, **chosen}
    cache_kib = chosen.pop("cache_size", None)
    return Profile(
        **chosen,
        cache_kib=cache_kib or engine.cache_kib,
        cache_declared=cache_kib is not None,
        rows_declared="rows" in chosen,
        full=full,
    )


def _from_pragmas(pragmas: Mapping[str, str], page_size: int | None) -> dict[str, Any]:
    """SQLite ignores a pragma with a bad value, so this does too."""
    found: dict[str, Any] = {}
    with suppress(KeyError, ValueError):
        found["page_size"] = values.page_size(pragmas["page_size"])
    with suppress(KeyError, ValueError):
        # Positive: pages. Negative: KiB.
        size, page = int(pragmas["cache_size"]), page_size or found.get("page_size", Profile().page_size)
        found["cache_size"] = values.count(-size if size < 0 else size * page // 1024)
    if (mode := pragmas.get("journal_mode", "").lower()) in values.JOURNAL_MODES:
        found["journal_mode"] = mode
    return found
