"""The user's settings, once they have been validated."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Self

from idlint.model.generators import Generator
from idlint.model.location import Location
from idlint.model.profile import Target
from idlint.model.schema import Dialect

SETTINGS_FILE = "idlint.toml"


@dataclass(frozen=True, slots=True)
class Declared:
    """What one comment, or one section of the settings, says about a table or a column."""

    location: Location
    key: Generator | None = None
    bytes: int | None = None
    rows: int | None = None
    exposed: bool | None = None
    #: `table.column`, `table` or `none`.
    references: str | None = None
    ignore: frozenset[str] = frozenset()
    ignore_file: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Assumptions:
    """The parts of a Profile that someone has set. The fields have Profile's names."""

    target: Target | None = None
    rows: int | None = None
    page_size: int | None = None
    cache_kib: int | None = None
    commit_size: int | None = None
    journal_mode: str | None = None
    synchronous: str | None = None

    def given(self) -> dict[str, object]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}

    def overridden_by(self, other: Self) -> Self:
        return replace(self, **other.given())  # type: ignore[arg-type]


@dataclass(frozen=True, slots=True)
class TableSettings:
    declared: Declared
    #: By name or glob.
    columns: Mapping[str, Declared]


@dataclass(frozen=True, slots=True)
class Scope:
    """Settings for the whole project, or for the schemas that a path or glob names."""

    declared: Declared = Declared(Location(SETTINGS_FILE))
    assumptions: Assumptions = Assumptions()
    #: By name or glob.
    tables: Mapping[str, TableSettings] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Settings:
    #: The file that they came from; None if there is none.
    path: str | None = None
    paths: tuple[str, ...] = ()
    dialect: Dialect | None = None
    select: frozenset[str] | None = None
    fail_on: str | None = None
    ignore_files: tuple[str, ...] = ()
    project: Scope = Scope()
    schemas: Mapping[str, Scope] = field(default_factory=dict)

    def scopes(self, schema: str) -> tuple[Scope, ...]:
        """Those that apply to a schema, weakest first."""
        own = (scope for pattern, scope in self.schemas.items() if matches(schema, pattern.rstrip("/")))
        return (self.project, *own)


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def matches(name: str, pattern: str) -> bool:
    """Whether a name is, or fits, a pattern. Only `*` and `?` are special, and case does not count."""
    from fnmatch import fnmatchcase

    return fnmatchcase(name.lower(), pattern.lower().replace("[", "[[]"))
