"""Values that flags, settings and annotations spell in the same way. Each parser raises ValueError."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from idlint import rules
from idlint.config.fields import listed
from idlint.errors import did_you_mean
from idlint.model.engine import Dialect
from idlint.model.generators import GENERATORS, Generator
from idlint.model.profile import Product, Target

#: Stands for every rule.
ALL = "all"

JOURNAL_MODES = ("wal", "delete", "truncate", "persist", "memory", "off")
SYNCHRONOUS_LEVELS = ("off", "normal", "full", "extra")
FAIL_LEVELS = ("error", "warning", "note", "never")

_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
_LARGEST_COUNT = 10**12
_PRODUCT_SPELLINGS = {"postgresql": "postgres"}


def count(value: str | int) -> int:
    """A positive number, which may be written 1500, 1_500 or 1.5k."""
    match = re.fullmatch(r"([0-9][0-9_]{0,20}(?:\.[0-9]{1,9})?)([kmb]?)", str(value).lower())
    number = round(float(match[1].replace("_", "")) * _MULTIPLIERS[match[2]]) if match else 0
    if not 1 <= number <= _LARGEST_COUNT:
        raise ValueError(f"'{value}' is not a count; write a positive number such as 500, 20k or 1M.")
    return number


def latest(value: str | int) -> int:
    """How many migrations: a count, or `all`."""
    return _LARGEST_COUNT if str(value).lower() == ALL else count(value)


def paths(value: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    return tuple(os.fspath(path) for path in ([value] if isinstance(value, str | os.PathLike) else value))


def page_size(value: str | int) -> int:
    size = count(value)
    if size not in (2**power for power in range(9, 17)):
        raise ValueError(f"{value} is not a page size; it must be a power of two from 512 to 65536.")
    return size


def choice(value: str, known: Iterable[str], what: str) -> str:
    names = tuple(known)
    if value.lower() not in names:
        raise ValueError(f"unknown {what} '{value}'; {did_you_mean(value, names)}")
    return value.lower()


def one_of(known: Iterable[str], what: str) -> Callable[[str], str]:
    return lambda value: choice(value, known, what)


def seconds(value: float | str) -> float:
    with suppress(ValueError):
        if float(value) >= 0:
            return float(value)
    raise ValueError(f"the budget must be a number of seconds, and cannot be negative; '{value}' is not.")


def dialect(name: str) -> Dialect:
    spelt = _PRODUCT_SPELLINGS.get(name.lower(), name)
    return Dialect.MYSQL if spelt.lower() == Product.MARIADB else Dialect(choice(spelt, Dialect, "dialect"))


def generator(name: str) -> Generator:
    return GENERATORS[choice(name.lower().replace("uuidv", "uuid"), GENERATORS, "kind of key")]


def rule_names(names: str | Iterable[str]) -> frozenset[str]:
    """Rule names, each of which may itself be a comma-separated list. `all` gives every rule."""
    words = [word for name in listed(names) for word in name.replace(",", " ").split()]
    chosen = frozenset(choice(word, (*rules.names(), ALL), "rule") for word in words)
    return frozenset(rules.names()) if ALL in chosen else chosen


def target(text: str) -> Target:
    """An engine and perhaps its version: `postgres 18`, `mariadb-11.7`."""
    match = re.fullmatch(r"([a-z]+)[ @:-]*([0-9]{1,4}(?:\.[0-9]{1,4}){0,2})?", text.strip().lower())
    if not match:
        raise ValueError(f"'{text}' is not an engine and a version; write, for example, 'postgres 18'.")
    product = choice(_PRODUCT_SPELLINGS.get(match[1], match[1]), Product, "engine")
    return Target(Product(product), tuple(map(int, match[2].split("."))) if match[2] else None)
