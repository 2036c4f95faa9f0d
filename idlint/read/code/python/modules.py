"""A project's Python files: which one an import means, and its statements.

Python's own parser reads them, since the values of literals are needed. The shared syntax tree, which knows
newer versions of the language, shows what to blank out where that parser is too old.
"""

import ast
import re
import sys
import warnings
from contextlib import suppress
from functools import cached_property
from itertools import accumulate

from idlint.errors import IdlintError
from idlint.model.location import Cause, Location, Unchecked
from idlint.read.code.python.search import PythonSearch
from idlint.read.code.python.values import ExternalName, PyModule
from idlint.read.text import read_text
from idlint.source.files import LARGEST_FILE
from idlint.source.languages import language_of
from idlint.source.nearness import shared_parts
from idlint.source.tree import File

#: A project's own folder may be called `alembic`.
_NEVER_OWN = sys.stdlib_module_names | {"alembic", "django", "sqlalchemy", "sqlmodel"}
_VENDORED = r"(?:^|/)(?:site-packages|node_modules|\.?venv)/"


class PythonFiles:
    def __init__(self, search: PythonSearch) -> None:
        self.project, self.prefix = search.project, search.prefix
        self._modules: dict[str, PyModule] = {}
        #: Why each file that could not be read was not.
        self.unread: dict[str, Unchecked] = {}

    @cached_property
    def paths(self) -> dict[str, None]:
        names = (name for name in self.project.files() if name.endswith(".py"))
        return dict.fromkeys(name for name in names if not re.search(_VENDORED, name))

    @cached_property
    def _homes(self) -> dict[str, set[str]]:
        """For each name of a module or a package, the folders that have one."""
        found: dict[str, set[str]] = {}
        for path in self.paths:
            stem = path.removesuffix(".py")
            while stem:
                stem, _, name = stem.rpartition("/")
                found.setdefault(name, set()).add(stem)
        return found

    def text(self, path: str) -> str:
        return self.project.read_hints(self.project.path(path))

    def at(self, path: str) -> PyModule:
        return self.module(re.sub(r"(?:(?:^|/)__init__)?\.py$", "", path))

    def module(self, stem: str) -> PyModule:
        return self._modules.setdefault(stem, PyModule(stem))

    def path_of(self, module: PyModule) -> str:
        return next(
            (p for p in (inside(module.stem, "__init__.py"), f"{module.stem}.py") if p in self.paths), ""
        )

    def child(self, module: PyModule, name: str) -> PyModule | None:
        return self.module(inside(module.stem, name)) if module.stem in self._homes.get(name, ()) else None

    def top_level(self, name: str, importer: PyModule) -> PyModule | ExternalName:
        """What `import name` finds: the nearest of that name in a folder that could be on the path."""

        def rank(home: str) -> tuple[bool, int, int]:
            return (
                inside(home, "__init__.py") not in self.paths,
                shared_parts(home, importer.stem),
                -len(home),
            )

        homes = [
            home
            for home in (() if name in _NEVER_OWN else sorted(self._homes.get(name, ())))
            if inside(home, "__init__.py") not in self.paths or self._is_run_from(home, name, importer)
        ]
        home = max(homes, key=rank, default=None)
        return ExternalName(name) if home is None else self.module(inside(home, name))

    def _is_run_from(self, home: str, name: str, importer: PyModule) -> bool:
        """A folder may be on the path though it has an `__init__.py`."""
        is_above = importer.stem.startswith(inside(home, "")) and importer.stem != inside(home, name)
        return is_above or inside(home, f"{name}/models.py") in self.paths

    def statements(self, module: PyModule) -> list[ast.stmt]:
        if not (path := self.path_of(module)) or not (language := language_of(path)):
            return []
        name = self.prefix + path
        try:
            if self.project.path(path).stat().st_size > LARGEST_FILE:
                raise IdlintError("it is larger than 1 MB")
            text = re.sub(r"\r\n?", "\n", read_text(self.project.path(path)))
            module.file, lines = File(name, text, language), text.split("\n")
            module.lines = list(zip(accumulate((len(n) + 1 for n in lines), initial=0), lines, strict=False))
            module.tree = _parse(module.file)
            return module.tree.body
        except SyntaxError as error:
            reason = "this file does not parse as Python, so what it defines was not read"
            reason += "; the line holds a non-breaking space" * ("U+00A0" in error.msg)
            self.unread[path] = Unchecked(Location(name, error.lineno or 1), reason, Cause.NOT_UNDERSTOOD)
        except (IdlintError, OSError, ValueError, RecursionError, MemoryError) as error:
            reason = f"this file was not read: {str(error).rstrip('.') or 'it is nested too deeply'}"
            self.unread[path] = Unchecked(Location(name), reason, Cause.UNREADABLE)
        return []


def inside(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _parse(file: File) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        with suppress(SyntaxError):
            return ast.parse(file.text)
        return ast.parse(_without_new_syntax(file))


def _without_new_syntax(file: File) -> str:
    """The text, at the same offsets, with no type parameters and no strings that nest their quotes."""
    text = list(file.text)

    def put(start: int, end: int, head: str = "", tail: str = "") -> None:
        blank = re.sub(r".", " ", file.text[start:end])
        text[start:end] = head + blank[len(head) : len(blank) - len(tail)] + tail

    for node in file.root.walk(into=lambda node: node.type != "string"):
        above = node.parent.type if node.parent else ""
        if node.type == "type_parameter" and above.endswith("_definition"):
            put(node.start, node.end)
        elif node.type == "type_alias_statement" and (alias := re.match(r"type +(\w+)[^=\n]*=", node.text)):
            put(node.start, node.start + alias.end(), alias[1], "=")
        elif node.type == "except_clause" and (names := re.match(r"except +[\w.]+ *,[\w., ]+:", node.text)):
            put(node.start, node.start + names.end(), "except _", ":")
        elif node.type == "string" and re.match(r"(?i)r?[ft]", node.text) and not _parses(node.text):
            put(node.start, node.end, "(f'{_}'", ")")
    return "".join(text)


def _parses(text: str) -> bool:
    with suppress(SyntaxError):
        return bool(ast.parse(text))
    return False
