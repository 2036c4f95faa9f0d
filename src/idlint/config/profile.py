"""The profile of one schema, from everything that can set it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from idlint.config import values
from idlint.config.settings import Assumptions, Settings
from idlint.model.profile import Product, Profile, Target
from idlint.model.schema import Dialect, Schema

# Each engine's own default page size and cache.
_DEFAULTS = {
    Dialect.SQLITE: Profile(),
    Dialect.MYSQL: Profile(Target(Product.MYSQL), page_size=16384, cache_kib=128 * 1024),
    Dialect.POSTGRES: Profile(Target(Product.POSTGRES), page_size=8192, cache_kib=128 * 1024),
}


def profile_for(
    schema: Schema, source_pragmas: Mapping[str, str], settings: Settings, flags: Assumptions, *, full: bool
) -> Profile:
    """Weakest first: defaults, the input's pragmas, the application's, the settings, the flags."""
    default = _DEFAULTS[schema.dialect]
    pragmas = {**schema.pragmas, **source_pragmas} if schema.dialect is Dialect.SQLITE else {}
    chosen = Assumptions()
    for layer in (*(scope.assumptions for scope in settings.scopes(schema.path)), flags):
        # One project-wide target cannot fit the schemas of every dialect.
        fits = layer.target is None or layer.target.product.dialect is schema.dialect
        chosen = chosen.overridden_by(layer if fits else replace(layer, target=None))
    given = _from_pragmas(pragmas, chosen.page_size).overridden_by(chosen).given()
    return replace(default, rows_declared="rows" in given, full=full, **given)  # type: ignore[arg-type]


def _from_pragmas(pragmas: Mapping[str, str], page_size: int | None) -> Assumptions:
    """SQLite ignores a pragma with a bad value, so this does too."""
    found = Assumptions()
    with suppress(KeyError, ValueError):
        found = replace(found, page_size=values.page_size(pragmas["page_size"]))
    with suppress(KeyError, ValueError):
        # Positive: pages. Negative: KiB.
        size = int(pragmas["cache_size"])
        page = page_size or found.page_size or Profile().page_size
        found = replace(found, cache_kib=(-size if size < 0 else size * page // 1024) or None)
    if (mode := pragmas.get("journal_mode", "").lower()) in values.JOURNAL_MODES:
        found = replace(found, journal_mode=mode)
    return found
