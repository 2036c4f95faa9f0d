"""The build files above a folder, which name the project's drivers and its migration runner."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from idlint.errors import IdlintError
from idlint.read.project import Project
from idlint.read.text import read_text

_MANIFESTS = (
    "wrangler.toml",
    "wrangler.json",
    "wrangler.jsonc",
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pyproject.toml",
    "requirements.txt",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
)


def manifests(project: Project, folder: Path) -> Iterator[tuple[str, str]]:
    """Each one's file name and lower-case text, nearest first, up to the project's root."""
    for above in (folder, *folder.parents):
        if not above.is_relative_to(project.root):
            return
        for name in _MANIFESTS:
            if text := read_beside(project, above / name):
                yield name, text.lower()


def read_beside(project: Project, path: Path) -> str:
    """A file that only gives hints: empty if it is missing, unreadable or a link out of the project."""
    with suppress(IdlintError, OSError):
        if path.is_file() and not project.leads_out(path):
            return read_text(path)
    return ""
