"""The shape of the settings file. Importing this imports pydantic, so only projects with settings do."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from idlint.config import values
from idlint.config.settings import Assumptions, Declared, Scope, Settings, TableSettings
from idlint.errors import IdlintError, did_you_mean
from idlint.model.finding import Severity
from idlint.model.location import Location


def _checked_by(parse: Callable[[Any], object]) -> AfterValidator:
    def check(value: object) -> object:
        parse(value)
        return value

    return AfterValidator(check)


def _one_of(known: tuple[str, ...], what: str) -> AfterValidator:
    return AfterValidator(lambda value: values.choice(value, known, what))


_Count = Annotated[int, BeforeValidator(values.count)]
_Strings = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
_Rules = Annotated[_Strings, _checked_by(values.rule_names)]


class _Section(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True, alias_generator=lambda n: n.replace("_", "-"))

    key: Annotated[str, _checked_by(values.generator)] | None = None
    exposed: bool | None = None
    ignore: _Rules = []

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_names(cls, section: object) -> object:
        known = [name.replace("_", "-") for name in cls.model_fields]
        for name in section if isinstance(section, dict) else ():
            if name not in known:
                raise ValueError(f"unknown setting '{name}'; {did_you_mean(name, known)}")
        return section


class _Column(_Section):
    bytes: _Count | None = None
    references: str | None = None


class _Table(_Section):
    rows: _Count | None = None
    columns: dict[str, _Column] = {}


class _Scope(_Section):
    rows: _Count | None = None
    target: Annotated[str, _checked_by(values.target)] | None = None
    page_size: Annotated[int, BeforeValidator(values.page_size)] | None = None
    cache_size: _Count | None = None
    commit_size: _Count | None = None
    journal_mode: Annotated[str, _one_of(values.JOURNAL_MODES, "journal mode")] | None = None
    synchronous: Annotated[str, _one_of(values.SYNCHRONOUS_LEVELS, "synchronous level")] | None = None
    tables: dict[str, _Table] = {}


class _File(_Scope):
    paths: _Strings = []
    dialect: Annotated[str, _checked_by(values.dialect)] | None = None
    select: _Rules | None = None
    fail_on: Annotated[str, _one_of((*Severity, "never"), "severity")] | None = None
    ignore_files: _Strings = []
    schemas: dict[str, _Scope] = {}


def validate(document: object, name: str, text: str) -> Settings:
    """Settings from parsed TOML. `text` serves to find the line that each part stands on."""
    lines = _Lines(name, text.splitlines())
    try:
        file = _File.model_validate(document)
    except ValidationError as error:
        raise IdlintError(_sentence(error, lines)) from None
    return Settings(
        path=name,
        paths=tuple(file.paths),
        dialect=values.dialect(file.dialect) if file.dialect else None,
        select=None if file.select is None else values.rule_names(file.select),
        fail_on=file.fail_on,
        ignore_files=tuple(file.ignore_files),
        project=_scope(file, lines, ()),
        schemas={path: _scope(scope, lines, ("schemas", path)) for path, scope in file.schemas.items()},
    )


class _Lines:
    """tomllib keeps no positions, so a setting is found again by its names, in order."""

    def __init__(self, path: str, lines: list[str]) -> None:
        self.path, self.lines = path, lines

    def find(self, names: tuple[str, ...]) -> Location:
        number = next((n for n, line in enumerate(self.lines) if line.startswith("[tool.idlint")), 0)
        for name in names:
            pattern = re.compile(rf"""[^#]*?(?<![\w-]){re.escape(name)}["']?\s*[.=\]]""")
            number = next((n for n in range(number, len(self.lines)) if pattern.match(self.lines[n])), number)
        return Location(self.path, number + 1)


def _sentence(error: ValidationError, lines: _Lines) -> str:
    first = error.errors()[0]
    names = tuple(part for part in first["loc"] if isinstance(part, str))
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] in ("model_type", "dict_type"):
        cause = "this must be a section."
    unknown = re.match(r"unknown setting '(.*?)';", cause)
    place = lines.find((*names, unknown[1]) if unknown else names)
    return f"{place}: {'.'.join(names)}: {cause}" if names else f"{place}: {cause}"


def _declared(section: _Section, location: Location) -> Declared:
    return Declared(
        location,
        key=values.generator(section.key) if section.key else None,
        bytes=section.bytes if isinstance(section, _Column) else None,
        rows=section.rows if isinstance(section, _Table) else None,
        exposed=section.exposed,
        references=section.references if isinstance(section, _Column) else None,
        ignore=values.rule_names(section.ignore),
    )


def _table(table: _Table, lines: _Lines, names: tuple[str, ...]) -> TableSettings:
    columns = {name: _declared(c, lines.find((*names, "columns", name))) for name, c in table.columns.items()}
    return TableSettings(_declared(table, lines.find(names)), columns)


def _scope(scope: _Scope, lines: _Lines, names: tuple[str, ...]) -> Scope:
    return Scope(
        declared=_declared(scope, lines.find((*names, "key") if scope.key else names)),
        assumptions=Assumptions(
            target=values.target(scope.target) if scope.target else None,
            rows=scope.rows,
            page_size=scope.page_size,
            cache_kib=scope.cache_size,
            commit_size=scope.commit_size,
            journal_mode=scope.journal_mode,
            synchronous=scope.synchronous,
        ),
        tables={name: _table(table, lines, (*names, "tables", name)) for name, table in scope.tables.items()},
    )
