"""Finding and parsing `idlint.toml`, or `[tool.idlint]` in `pyproject.toml`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from idlint.config.settings import PLACE, SETTINGS_FILE, ColumnSettings, Scope, Settings, TableSettings, spelt
from idlint.errors import IdlintError, did_you_mean
from idlint.model.location import Location

_PYPROJECT = "pyproject.toml"
_SECTIONS = {"schemas": Scope, "tables": TableSettings, "columns": ColumnSettings}


def load(root: Path, read_text: Callable[[Path], str]) -> Settings:
    """The project's settings. `idlint.toml` wins over `pyproject.toml`."""
    if (root / SETTINGS_FILE).is_file():
        name, text = SETTINGS_FILE, read_text(root / SETTINGS_FILE)
    elif (root / _PYPROJECT).is_file() and "idlint" in (text := read_text(root / _PYPROJECT)):
        name = _PYPROJECT
    else:
        return Settings()
    document = _parse(name, text)
    if name == _PYPROJECT or list(document) == ["tool"]:
        tools = document.get("tool")
        if not isinstance(tools, dict) or "idlint" not in tools:
            return Settings()
        document = tools["idlint"]
    return _validated(document, _Lines(name, text.splitlines()))


def _parse(name: str, text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        is_pasted = at and "\xa0" in text.split("\n")[int(at[1]) - 1]
        hint = "; the line holds a non-breaking space" if is_pasted else ""
        raise IdlintError(f"{name} is not valid TOML: {error}{hint}") from None


@dataclass(frozen=True, slots=True)
class _Lines:
    """tomllib keeps no positions, so a setting is found again by its names, in order."""

    path: str
    lines: list[str]

    def find(self, names: tuple[str, ...]) -> Location:
        number = next((n for n, line in enumerate(self.lines) if line.startswith("[tool.idlint")), 0)
        for name in names:
            pattern = re.compile(rf"""[^#]*?(?<![\w-]){re.escape(name)}["']?\s*[.=\]]""")
            number = next((n for n in range(number, len(self.lines)) if pattern.match(self.lines[n])), number)
        return Location(self.path, number + 1)

    def placed(self, section: object, names: tuple[str, ...] = ()) -> object:
        """The section, and each one inside it, with its line."""
        if not isinstance(section, dict):
            return section
        inner = {
            group: {name: self.placed(each, (*names, group, name)) for name, each in section[group].items()}
            for group in _SECTIONS
            if isinstance(section.get(group), dict)
        }
        is_scope_key = "key" in section and "tables" not in names[::2]
        return {**section, **inner, PLACE: self.find((*names, "key") if is_scope_key else names)}


def _validated(document: object, lines: _Lines) -> Settings:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Settings).validate_python(lines.placed(document))
    except ValidationError as error:
        raise IdlintError(_sentence(error.errors()[0], lines)) from None


def _sentence(error: Mapping[str, Any], lines: _Lines) -> str:
    names = tuple(part for part in error["loc"] if isinstance(part, str))
    place, cause = lines.find(names), error["msg"].removeprefix("Value error, ")
    if error["type"] in ("dataclass_type", "dict_type"):
        cause = "this must be a section."
    elif error["type"] == "unexpected_keyword_argument":
        names, unknown = names[:-1], names[-1]
        known = {spelt(f.name) for f in fields(_SECTIONS[names[-2]] if names else Settings)} - {PLACE}
        cause = f"unknown setting '{unknown}'; {did_you_mean(unknown, known)}"
    return f"{place}: {'.'.join(names)}: {cause}" if names else f"{place}: {cause}"
