"""What a caller can ask for. The fields are the command line's flags."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict, Unpack

from idlint.config import values
from idlint.config.connections import refuse_connection
from idlint.config.settings import Assumptions
from idlint.errors import IdlintError
from idlint.model.finding import Severity
from idlint.model.schema import Dialect

StrPath = str | os.PathLike[str]

FAIL_LEVELS = (*Severity, "never")


class Keywords(TypedDict, total=False):
    """The keyword arguments of the Python API."""

    cwd: StrPath | None
    dialect: str | None
    select: str | Iterable[str] | None
    ignore: str | Iterable[str] | None
    fail_on: str | None
    strict: bool
    bench: bool
    cache: bool
    budget: float | None
    rows: int | str | None
    full: bool
    cache_size: int | str | None
    page_size: int | str | None
    commit_size: int | str | None
    target: str | None
    db: StrPath | None
    baseline: str | None
    staged: bool
    server: str | None
    measure_notes: bool


@dataclass(frozen=True, slots=True)
class Options:
    """None leaves a choice to the settings."""

    #: Absolute, but for `-`.
    paths: tuple[Path, ...] = ()
    cwd: Path = field(default_factory=Path.cwd)
    dialect: Dialect | None = None
    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()
    fail_on: str | None = None
    strict: bool = False
    bench: bool = True
    cache: bool = True
    budget: float | None = None
    assumptions: Assumptions = field(default_factory=Assumptions)
    full: bool = False
    db: Path | None = None
    baseline: str | None = None
    staged: bool = False
    #: It may hold a password.
    server: str | None = field(default=None, repr=False)
    #: False saves the time of measuring notes, for a report that will not show them.
    measure_notes: bool = True


def make_options(paths: Sequence[StrPath], **given: Unpack[Keywords]) -> Options:
    """Validated options. A bad value is an IdlintError that names it."""
    if unknown := given.keys() - Keywords.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    if given.get("baseline") is not None and given.get("staged"):
        raise IdlintError("--baseline and --staged each say what to compare with; give one of them.")
    if (budget := given.get("budget")) is not None and not budget >= 0:
        raise IdlintError("--budget is a number of seconds, and cannot be negative.")
    _refuse_connections(paths, given)
    try:
        return _options(paths, given)
    except ValueError as error:
        raise IdlintError(str(error)) from None


def _refuse_connections(paths: Sequence[StrPath], given: Keywords) -> None:
    refuse_connection(given.get("cwd"), "cwd", Path())
    named = [
        (f"the value of {name}", value) for name, value in given.items() if name not in ("server", "cwd")
    ]
    for what, value in (*(("a path", path) for path in paths), *named):
        refuse_connection(value, what, Path(given.get("cwd") or "."))


def _options(paths: Sequence[StrPath], given: Keywords) -> Options:
    cwd = Path(given.get("cwd") or ".").resolve()
    dialect, fail_on, db = given.get("dialect"), given.get("fail_on"), given.get("db")
    return Options(
        paths=tuple(Path("-") if str(path) == "-" else cwd / path for path in paths),
        cwd=cwd,
        dialect=values.dialect(dialect) if dialect else None,
        select=_rules(given.get("select")) or None,
        ignore=_rules(given.get("ignore")),
        fail_on=values.choice(fail_on, FAIL_LEVELS, "severity") if fail_on else None,
        strict=given.get("strict", False),
        bench=given.get("bench", True),
        cache=given.get("cache", True),
        budget=given.get("budget"),
        assumptions=_assumptions(given),
        full=given.get("full", False),
        db=cwd / db if db else None,
        baseline=given.get("baseline"),
        staged=given.get("staged", False),
        server=given.get("server"),
        measure_notes=given.get("measure_notes", True),
    )


def _rules(names: str | Iterable[str] | None) -> frozenset[str]:
    return values.rule_names([names] if isinstance(names, str) else names or ())


def _assumptions(given: Keywords) -> Assumptions:
    rows, cache, commit = given.get("rows"), given.get("cache_size"), given.get("commit_size")
    page, target = given.get("page_size"), given.get("target")
    return Assumptions(
        target=values.target(target) if target else None,
        rows=None if rows is None else values.count(rows),
        page_size=None if page is None else values.page_size(page),
        cache_kib=None if cache is None else values.count(cache),
        commit_size=None if commit is None else values.count(commit),
    )
