"""The Python files to read for a named file or folder."""

import re
from pathlib import Path
from posixpath import commonpath

from idlint.read.project import Project
from idlint.source.paths import is_own_code


class PythonSearch:
    """A part of an application is read with the rest, since its tables share their database."""

    def __init__(self, project: Project, top: Path) -> None:
        #: It stands before a file's name in reports.
        self.prefix = ""
        self.top = "" if top == project.root else project.name(top)
        if self.top and not any(self.holds(path) for path in project.files()):
            # It lies outside the project, or git ignores it.
            folder = top if top.is_dir() else top.parent
            self.prefix = "" if folder == project.root else f"{project.name(folder)}/"
            self.top = "" if top.is_dir() else top.name
            project = Project(folder, None if top.is_dir() else sorted(p.name for p in folder.glob("*.py")))
        self.project = project
        own = project.sources.paths.get("python", [])
        named = [p for p in project.files() if p.endswith(".py") and self.holds(p)] if self.top else []
        is_passed_over = bool(self.top) and not any(map(self.holds, own))
        #: It is a test's or an example's, and is read only because it was named: so without the rest.
        self.is_aside = is_passed_over and not is_own_code(f"{self.top}/")
        self.paths = named if self.is_aside else [*own, *named] if is_passed_over else own

    def holds(self, path: str) -> bool:
        return path == self.top or not self.top or path.startswith(f"{self.top}/")

    def having(self, pattern: bytes, *words: bytes) -> list[str]:
        """The files that have one of some words, which is quick to tell, and match a pattern."""
        texts = ((path, self.project.sources.data(path)) for path in self.paths)
        return [path for path, text in texts if any(w in text for w in words) and re.search(pattern, text)]

    def shown(self, path: str) -> str:
        return (self.prefix + path).rstrip("/") or "."

    def shown_together(self, paths: list[str]) -> str:
        """The only file, or the folder of them all."""
        return self.shown(commonpath(paths))
