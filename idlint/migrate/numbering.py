"""The name of the next migration, in the style of those that are there."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from idlint.errors import IdlintError, RefusedError
from idlint.model.layout import Runner
from idlint.read.versions import is_flyway_style, text_order

_VERSIONED = re.compile(
    r"(?P<prefix>[A-Za-z]?)"
    r"(?P<version>\d{4}-\d\d-\d\d-\d{6}(?:-\d{4})?|\d+(?:[._]\d+)*(?=__)|\d+(?:\.\d+)*)"
    r"(?P<separator>__|[-_]|)"
)
_CLOCKS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 18: "%Y%m%d%H%M%S0000"}


def next_name(
    last: str,
    others: Iterable[str],
    title: str,
    now: datetime | None = None,
    runner: Runner = Runner.NUMBERED,
) -> str:
    """A name, with no extension, that sorts after `last` and after every other versioned name."""
    style = _VERSIONED.match(last)
    if style is None:
        raise IdlintError(f"{last} starts with no version, so the next migration cannot be named.")
    # Migrations written in code share the numbers.
    versions = [match["version"] for name in (last, *others) if (match := _VERSIONED.match(name))]
    # The last may be a baseline, or one of refinery's unordered migrations.
    prefix = "V" if is_flyway_style(last) else style["prefix"]
    ending = style["separator"] + title if style["separator"] else ""
    now = now or datetime.now(UTC)
    usual = _after(max(versions, key=_order), now)
    if (end := text_order(runner, last)) is None:
        return prefix + usual + ending
    taken = set(map(_order, versions))
    for version in (usual, _after(style["version"], now), style["version"] + "0"):
        name = prefix + version + ending
        if _order(version) not in taken and (text_order(runner, name) or "") > end:
            return name
    raise RefusedError(
        f"{runner} orders migrations as text, so {usual}{ending} would run before {last}, as would any other"
        " number. Pad the versions with zeros, in the runner's own table too, or run this without --write."
    )


def _order(version: str) -> tuple[int, ...]:
    if "-" in version:
        return (int(version.replace("-", "").ljust(18, "0")),)
    return tuple(map(int, re.split(r"[._]", version)))


def _after(version: str, now: datetime) -> str:
    digits = version.replace("-", "")
    if not digits.isdecimal():
        head, tail = re.split(r"(?<=[._])(?=\d+$)", version)
        return f"{head}{int(tail) + 1:0{len(tail)}}"
    clock = 0
    if len(digits) in _CLOCKS and digits.startswith("20"):
        clock = int(now.strftime(_CLOCKS[len(digits)]))
    elif len(digits) in (10, 13) and digits.startswith("1"):
        clock = int(now.timestamp() * 10 ** (len(digits) - 10))
    fresh = iter(f"{max(int(digits) + 1, clock):0{len(digits)}}")
    return "".join(c if c == "-" else next(fresh) for c in version) + "".join(fresh)
