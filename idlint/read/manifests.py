"""The build files above a folder, which name the project's drivers and its migration runner."""

from collections.abc import Iterator
from pathlib import Path

from idlint.read.project import Project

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
            if text := project.read_hints(above / name):
                yield name, text.lower()
