"""The files that a reader is to look at."""

from pathlib import Path

from idlint.read.project import Project


def names_under(project: Project, top: Path) -> tuple[str, list[str]]:
    """A folder's name with its slash, and its files' names below that. A file stands for its own folder."""
    folder = top if top.is_dir() else top.parent
    prefix = "" if folder == project.root else project.name(folder) + "/"
    return prefix, list(project.files_under(folder))
