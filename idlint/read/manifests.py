"""The build files above a folder, which name the project's drivers and its migration runner."""

import os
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
    "mix.exs",
)


def manifests(project: Project, folder: Path) -> Iterator[tuple[str, str]]:
    """Each one's file name and lower-case text, nearest first, up to the project's root."""
    for above in (folder, *folder.parents):
        if not above.is_relative_to(project.root):
            return
        for name in _MANIFESTS:
            if text := project.read_hints(above / name):
                yield name, text.lower()


def package_of(project: Project, name: str) -> Path:
    """The nearest folder that holds a path and a build file; else the project's root."""
    path = project.path(name)
    folders = (folder for folder in (path, *path.parents) if folder.is_relative_to(project.root))
    return next((f for f in folders if any(os.path.isfile(f / each) for each in _MANIFESTS)), project.root)  # noqa: PTH113


def are_related(project: Project, first: str, second: str) -> bool:
    """Whether two paths are in one package, or one's package holds the other's."""
    own, other = package_of(project, first), package_of(project, second)
    return own.is_relative_to(other) or other.is_relative_to(own)
