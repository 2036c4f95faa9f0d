"""Finding and parsing `idlint.toml`, or `[tool.idlint]` in `pyproject.toml`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from idlint.config.settings import SETTINGS_FILE, Settings
from idlint.errors import IdlintError

_PYPROJECT = "pyproject.toml"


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

    from idlint.config.validation import validate

    return validate(document, name, text)


def _parse(name: str, text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise IdlintError(f"{name} is not valid TOML: {error}") from None
