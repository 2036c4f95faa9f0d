"""The folder that is being checked, and the files that belong to it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from idlint.errors import IdlintError
from idlint.model.location import Unchecked
from idlint.read.git import Repository
from idlint.read.text import read_text
from idlint.source.files import Sources

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

STDIN = "<stdin>"

_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", ".venv", "__pycache__", "node_modules"})


class Project:
    def __init__(self, root: Path, files: Sequence[str] | None = None) -> None:
        """`files` are its sorted file names, where these are known already."""
        self.root, self._files = root.resolve(), files
        #: What the readers of its schemas passed over, and that leaves no table in doubt.
        self.skipped: list[Unchecked] = []

    def files(self) -> Sequence[str]:
        """The sorted names of the files that git tracks or would track. No link leads out of the project."""
        if self._files is None:
            listed = self._listed_by_git()
            names = self._walk() if listed is None else listed
            self._files = tuple(sorted(name for name in names if self._is_own_file(name)))
        return self._files

    def files_under(self, top: Path) -> Sequence[str]:
        """Relative to that folder. One that git ignores was named on purpose, so it is walked."""
        prefix = "" if top == self.root else self.name(top) + "/"
        inside = self.files() if top.is_relative_to(self.root) else ()
        return [name[len(prefix) :] for name in inside if name.startswith(prefix)] or Project(top).files()

    @cached_property
    def sources(self) -> Sources:
        """The application's source. Everything that reads it shares this, so a file is parsed once."""
        return Sources(self.root, self.files())

    def forget_sources(self) -> None:
        """Their syntax trees are most of a run's memory."""
        vars(self).pop("sources", None)

    def name(self, path: Path) -> str:
        """What reports call a path: relative to the root if it is inside, with forward slashes."""
        if str(path) == "-":
            return STDIN
        # A link keeps its own name where it can: that is the name which the user and git know.
        plain = Path(os.path.normpath(self.root / path))
        if not plain.is_relative_to(self.root):
            real = Path(os.path.realpath(plain.parent), plain.name)
            plain = real if real.is_relative_to(self.root) else plain
        return (plain.relative_to(self.root) if plain.is_relative_to(self.root) else plain).as_posix()

    def path(self, name: str) -> Path:
        return self.root / name

    def upwards(self, path: Path) -> list[Path]:
        """A path and the folders that hold it, nearest first, as far as the root."""
        return [each for each in (path, *path.parents) if each.is_relative_to(self.root)]

    def leads_out(self, path: Path) -> bool:
        """Whether a path in the project is, or passes through, a link to somewhere outside it."""
        inside = not Path(self.name(path)).is_absolute()
        return inside and not Path(os.path.realpath(path)).is_relative_to(self.root)

    def read_hints(self, path: Path) -> str:
        """A file that only gives hints: empty if it is missing, unreadable or a link out of the project."""
        with suppress(IdlintError, OSError):
            if path.is_file() and not self.leads_out(path):
                return read_text(path)
        return ""

    def _is_own_file(self, name: str) -> bool:
        # Strings, because Path objects cost more than the system calls in a project of 100,000 files.
        path = f"{self.root}{os.sep}{name}"
        return os.path.isfile(path) and not (os.path.islink(path) and self.leads_out(Path(path)))  # noqa: PTH113, PTH114

    def _listed_by_git(self) -> set[str] | None:
        try:
            names = Repository(self.root).files()
        except IdlintError:
            return None
        folders = {name.rpartition("/")[0] for name in names}
        outside = {folder for folder in folders if self.leads_out(self.root / folder)}
        return {name for name in names if name.rpartition("/")[0] not in outside}

    def _walk(self) -> Iterator[str]:
        pending: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
        while pending:
            prefix, rules = pending.pop()
            try:
                entries = {entry.name: entry for entry in os.scandir(self.root / prefix)}
            except OSError:
                continue
            if prefix and "pyvenv.cfg" in entries:
                continue
            if ".gitignore" in entries:
                rules = [(prefix, _ignore_rules(self.read_hints(self.root / prefix / ".gitignore"))), *rules]
            for entry in entries.values():
                is_folder = entry.is_dir(follow_symlinks=False)
                name = prefix + entry.name + ("/" if is_folder else "")
                if entry.name in _NEVER_ENTERED or _is_ignored(name, rules):
                    continue
                if is_folder:
                    pending.append((name, rules))
                else:
                    yield name


def find_project(cwd: Path) -> Project:
    """The nearest folder with a `.git`, else the working directory."""
    start = cwd.resolve()
    return Project(next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), start))


def _ignore_rules(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False
        return True

    # Git too passes over a pattern that it cannot read.
    return GitIgnoreSpec.from_lines(filter(is_valid, text.splitlines()))


def _is_ignored(name: str, rules: "list[tuple[str, GitIgnoreSpec]]") -> bool:
    """The nearest .gitignore that speaks of the name decides."""
    for prefix, spec in rules:
        if (ignored := spec.check_file(name[len(prefix) :]).include) is not None:
            return ignored
    return False
