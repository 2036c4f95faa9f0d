"""The build files above a folder, which name the project's drivers and its migration runner."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from idlint.read.project import Project

_BUILD_FILES = (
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
    "setup.py",
    "Package.swift",
    "pubspec.yaml",
)
_MANIFESTS = ("wrangler.toml", "wrangler.json", "wrangler.jsonc", *_BUILD_FILES)
#: The name of a file that lists a package's dependencies.
MANIFEST = "|".join((*map(re.escape, _BUILD_FILES), r"requirements.*\.txt", r".+\.csproj"))


def manifests(project: Project, folder: Path) -> Iterator[tuple[str, str]]:
    """Each one's file name and lower-case text, nearest first, up to the project's root."""
    for above in project.upwards(folder):
        for name in _MANIFESTS:
            if text := project.read_hints(above / name):
                yield name, text.lower()


def package_of(project: Project, name: str) -> Path:
    """The nearest folder that holds a path and a build file; else the project's root."""
    folders = project.upwards(project.path(name))
    return next((f for f in folders if any(os.path.isfile(f / each) for each in _MANIFESTS)), project.root)  # noqa: PTH113


def are_related(project: Project, first: str, second: str) -> bool:
    """Whether two paths are in one package, or one's package holds the other's."""
    return are_nested(package_of(project, first), package_of(project, second))


def are_nested(own: Path, other: Path) -> bool:
    return own.is_relative_to(other) or other.is_relative_to(own)
