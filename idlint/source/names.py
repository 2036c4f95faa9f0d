"""Matching names across conventions: `user_groups`, `UserGroup` and `userGroups` are one thing."""

import re
from functools import cache, lru_cache


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use. In source code, `.` crosses lines."""
    return re.compile(source, re.DOTALL)


@lru_cache(maxsize=2**14)
def plain(name: str) -> str:
    """A name without its case, its underscores and its sigil."""
    return name.lower().replace("_", "").lstrip("$@:#")


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """The same for a name's singular and its plural. It need not be a word."""
    name = plain(name)
    for plural, singular in (("people", "person"), ("children", "child"), ("ies", "y"), ("ie", "y")):
        if name.endswith(plural):
            return name.removesuffix(plural) + singular
    return name.removesuffix("s").removesuffix("e").rstrip("s") or name


def spellings(name: str) -> set[str]:
    """The plain singulars and plurals that have this name's stem."""
    root = stem(name)
    forms = {root + ending for ending in ("", "s", "e", "es", "se", "ses", "ss", "sses")}
    forms |= {root[:-1] + "ie", root[:-1] + "ies", plain(name)}
    return {form for form in forms if stem(form) == root}
