"""The user's settings. The classes have the shape of the file, and pydantic fills them in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Annotated, Any, ClassVar

from idlint.config import values
from idlint.config.fields import Flag, Parsed
from idlint.model.engine import Dialect
from idlint.model.generators import Generator
from idlint.model.location import Location
from idlint.model.profile import Target
from idlint.model.schema import Schema

SETTINGS_FILE = "idlint.toml"
#: The name under which the loader gives each section its place. Nobody types it.
PLACE = "\0"

_NOWHERE = Location("")
_Count = Annotated[int | None, Parsed(values.count, None)]
_Names = Annotated[tuple[str, ...], Parsed(tuple, list)]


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


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """The parts of a Profile that a flag or a setting can give."""

    target: Annotated[
        Target | None, Parsed(values.target), Flag("ENGINE", "The engine to write for, e.g. 'postgres 18'.")
    ] = None
    rows: Annotated[_Count, Flag("N", "Expected rows in a table (default 1M).")] = None
    cache_size: Annotated[_Count, Flag("KIB", "The engine's page cache.")] = None
    page_size: Annotated[
        int | None, Parsed(values.page_size, None), Flag("BYTES", "The engine's page size.")
    ] = None
    commit_size: Annotated[_Count, Flag("ROWS", "Rows in a bulk commit (default 1000).")] = None


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What a flag or a setting can choose for a whole run."""

    dialect: Annotated[
        Dialect | None,
        Parsed(values.dialect),
        Flag(
            "NAME", "sqlite, mysql or postgres. Detected if absent.", ("check", "migrate", "compare", "init")
        ),
    ] = None
    select: Annotated[
        frozenset[str] | None,
        Parsed(values.rule_names, list),
        Flag("RULE,...", "Only these rules, or all.", ("check", "migrate")),
    ] = None
    fail_on: Annotated[
        str | None,
        Parsed(values.one_of(values.FAIL_LEVELS, "severity")),
        Flag("LEVEL", "error (the default), warning, note or never.", ("check",)),
    ] = None


def spelt(name: str) -> str:
    """A field's name in the file."""
    return PLACE if name == "location" else name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Section:
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "alias_generator": spelt}

    location: Annotated[Location, Parsed(lambda place: place, None)] = _NOWHERE
    key: Annotated[Generator | None, Parsed(values.generator)] = None
    exposed: Annotated[bool | None, Parsed(bool, bool)] = None
    ignore: Annotated[frozenset[str], Parsed(values.rule_names, list)] = frozenset()

    @cached_property
    def declared(self) -> Declared:
        # A scope's `rows` is an assumption about every table, and says nothing of any one.
        own = {f.name for f in fields(self)} - ({"rows"} if isinstance(self, Scope) else set())
        return Declared(**{f.name: getattr(self, f.name) for f in fields(Declared) if f.name in own})


@dataclass(frozen=True, kw_only=True)
class ColumnSettings(Section):
    bytes: _Count = None
    references: Annotated[str | None, Parsed(str)] = None


@dataclass(frozen=True, kw_only=True)
class TableSettings(Section):
    rows: _Count = None
    #: By name or glob.
    columns: Mapping[str, ColumnSettings] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Scope(Section, Assumptions):
    """Settings for the whole project, or for the schemas that a path or glob names."""

    journal_mode: Annotated[str | None, Parsed(values.one_of(values.JOURNAL_MODES, "journal mode"))] = None
    synchronous: Annotated[
        str | None, Parsed(values.one_of(values.SYNCHRONOUS_LEVELS, "synchronous level"))
    ] = None
    #: How migrations are run, where idlint cannot tell.
    foreign_keys: Annotated[bool | None, Parsed(bool, bool)] = None
    transaction: Annotated[bool | None, Parsed(bool, bool)] = None
    queries: _Names = ()
    #: By name or glob.
    tables: Mapping[str, TableSettings] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Settings(Scope, Choices):
    paths: _Names = ()
    ignore_files: _Names = ()
    schemas: Mapping[str, Scope] = field(default_factory=dict)

    @property
    def path(self) -> str | None:
        """The file that they came from, if there is one."""
        return self.location.path or None

    def scopes(self, schema: Schema) -> tuple[Scope, ...]:
        """Those that apply to a schema, weakest first."""
        return (self, *(scope for pattern, scope in self.schemas.items() if names_schema(pattern, schema)))


def names_schema(pattern: str, schema: Schema) -> bool:
    """Migrations that build on a schema file outside their folder also go by the name of that file."""
    first = schema.layout.files[0] if schema.layout.is_migrations and schema.layout.files else schema.path
    names = [schema.path] if first.startswith(schema.path) or schema.path == "." else [schema.path, first]
    return any(matches(name, pattern.rstrip("/")) for name in names)


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def matches(name: str, pattern: str) -> bool:
    """Whether a name is, or fits, a pattern. Only `*` and `?` are special, and case does not count."""
    from fnmatch import fnmatchcase

    return fnmatchcase(name.lower(), pattern.lower().replace("[", "[[]"))
