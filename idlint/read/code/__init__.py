"""Schemas that are kept in an application's code, which is read as text and never run."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector
from idlint.source.languages import language_of
from idlint.source.paths import is_own_code


def is_code_file(name: str) -> bool:
    """A program, or a framework's own description of a schema."""
    language = language_of(name)
    return language.family != "sql" if language else name.endswith((".json", ".sqm"))


def in_code(selector: Selector, top: Path) -> list[SchemaSource]:
    """What each module of `readers/` finds at a file or under a folder, with its `find(selector, top)`."""
    names = sorted(module.name for module in iter_modules([str(Path(__file__).with_name("readers"))]))
    readers = (import_module(f"{__name__}.readers.{name}") for name in names)
    found: list[SchemaSource] = [source for reader in readers for source in reader.find(selector, top)]
    if top.is_file():
        return found
    # Tests, examples and vendored code give a schema only where the path itself leads into them.
    prefix = "" if top == selector.project.root else selector.project.name(top) + "/"
    return [
        source
        for source in found
        if any(is_own_code(name.removeprefix(prefix)) for name in source.code_files or [source.path])
    ]
