"""Which engine a Python application runs on, by its settings, its URLs and its drivers."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from idlint.model.engine import Dialect
from idlint.read.code.python.modules import PythonFiles, folder_of, inside
from idlint.read.drivers import PYTHON_DRIVERS

_T = TypeVar("_T")
#: What Django and SQLAlchemy call each engine.
NAMES = {Dialect.SQLITE: "sqlite", Dialect.POSTGRES: "postgresql", Dialect.MYSQL: "mysql"}
_WORDS = {
    Dialect.SQLITE: r"sqlite3?|spatialite",
    Dialect.POSTGRES: r"postgres(?:ql)?|postgis",
    Dialect.MYSQL: r"mysql|mariadb",
}
_SETTING = r"""backends\.({0})(?:_psycopg2)?["']|\b({0})(?:\+\w+)?://|["']({0})\+\w+["']"""
_COMMENT = r'''(?ms)""".*?"""|^[ \t]*[#;][^\n]*'''
_MANIFEST = r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|requirements[^/]*(?:/[^/]*)?\.(?:txt|in))$"


class EngineChoice(NamedTuple):
    dialect: Dialect
    is_guess: bool = False


def for_engine(dialect: Dialect, choices: tuple[_T, _T, _T]) -> _T:
    """One of the choices for SQLite, PostgreSQL and MySQL, in that order."""
    return choices[list(NAMES).index(dialect)]


def type_for(dialect: Dialect, types: str) -> str:
    """`a|b|c` gives a type for each engine, in the same order, and `a` one for all."""
    first, second, third = (types.split("|") * 3)[:3]
    return for_engine(dialect, (first, second, third))


def choose_engine(files: PythonFiles, home: str, settings: Iterable[str]) -> EngineChoice:
    """For the application in a folder, from the files that may say how it connects."""
    named = {path: _engines_in(files.text(path)) for path in settings}
    every = [dialect for found in named.values() for dialect in found]
    drivers = _drivers(files, home)
    if len(set(every)) == 1:
        return EngineChoice(every[0], is_guess=bool(drivers) and every[0] not in drivers)
    if not every:
        return EngineChoice(drivers[0] if drivers else Dialect.SQLITE, is_guess=len(drivers) != 1)
    deployed = [d for path, found in named.items() if re.search(r"\bprod(?:uction)?\b", path) for d in found]
    choices = deployed or every
    # Where SQLite is a choice at all, it is the one that needs no settings.
    return EngineChoice(Dialect.SQLITE if Dialect.SQLITE in choices else choices[0], is_guess=True)


def _engines_in(text: str) -> list[Dialect]:
    # A database in memory is one for tests.
    text = re.sub(rf"""{_COMMENT}|sqlite(?:\+\w+)?://(?:/:memory:|["'](?!\s*\+))""", "", text)
    found = {d: re.search(_SETTING.format(words), text) for d, words in _WORDS.items()}
    return [dialect for _, dialect in sorted((m.start(), d) for d, m in found.items() if m)]


def _drivers(files: PythonFiles, home: str) -> list[Dialect]:
    manifests = (name for name in files.project.files() if re.search(_MANIFEST, name))
    above = (
        m
        for m in manifests
        if inside(home, "").startswith(inside(folder_of(m), "").replace("requirements/", ""))
    )
    text = re.sub(r"(?m)^\s*#.*", "", "\n".join(map(files.text, above))).lower()
    return [dialect for dialect, drivers in PYTHON_DRIVERS.items() if re.search(drivers, text)]
