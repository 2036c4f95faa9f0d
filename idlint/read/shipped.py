"""Comparing a project's migration files with those of the commits that a change is judged against."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from idlint.model.shipped import Shipped, ShippedFile
from idlint.read.git import Repository, Tree, TreeEntry
from idlint.read.layouts import is_sql
from idlint.read.project import Project
from idlint.read.text import explained
from idlint.read.versions import is_down, step_name, version_of

_LONGEST_TEXT = 4 * 2**20
#: git holds these in place of the file's content, so the two cannot be compared.
_FILTERED = (b"version https://git-lfs", b"\0GITCRYPT")


class BaseCommits:
    """The commits that a change is judged against."""

    def __init__(self, repository: Repository, commits: Sequence[str], tip: str = "HEAD") -> None:
        """`tip` is the change's last commit."""
        self._repository, self._commits, self._tip = repository, list(dict.fromkeys(commits)), tip
        self._listed: dict[str, Tree] = {}

    def tree(self, commit: str) -> Tree:
        if commit not in self._listed:
            self._listed[commit] = self._repository.tree(commit)
        return self._listed[commit]

    @cached_property
    def _forks(self) -> list[Tree]:
        """Where this branch left each of them. What they have changed since is no part of this change."""
        return [self.tree(self._repository.fork_point(commit, self._tip)) for commit in self._commits]

    @cached_property
    def _trees(self) -> list[Tree]:
        return [*map(self.tree, self._commits), *self._forks]

    def _is_released(self, name: str) -> bool:
        """Whether the default branch has a file, as far as this clone knows."""
        return not self._default or any(name in self.tree(commit) for commit in self._default)

    @cached_property
    def _default(self) -> list[str]:
        return self._repository.default_branch()

    def compare(self, project: Project, names: Sequence[str]) -> Shipped:
        """Those of these files that the commits have, under any name and in any folder."""
        tracked = set(project.files())
        files: dict[str, ShippedFile] = {}
        for name in names:
            entries = [tree[name] for tree in self._trees if name in tree]
            # git says nothing of a file that is ignored, in a submodule or behind a link.
            if name not in tracked or any(entry.is_link for entry in entries):
                files[name] = ShippedFile(name)
            elif entries:
                files[name] = self._compared(project, name, name, entries)
        if added := [name for name in names if name not in files]:
            gone = {n: e for tree in self._forks for n, e in tree.items() if n not in tracked}
            files |= self._followed(project, added, gone)
        series = set(map(_series, names))
        gained = {n for tree in self._trees for n in tree if n not in tracked and is_sql(n)} if added else ()
        unmerged = (
            name
            for name in gained
            if _series(name) in series
            and version_of(step_name(name))
            and not is_down(PurePosixPath(name).name, ())
            and not any(name in tree for tree in self._forks)
        )
        return Shipped(files, tuple(sorted(unmerged)))

    def _followed(self, project: Project, added: Sequence[str], gone: Tree) -> Mapping[str, ShippedFile]:
        """The added files that were only moved, or renamed."""
        suffixes = {PurePosixPath(name).suffix for name in added}
        gone = {n: e for n, e in gone.items() if PurePosixPath(n).suffix in suffixes and not e.is_submodule}
        formers: dict[str, str] = {}
        for name in added if gone else ():
            object_id = _object_id(project, name, next(iter(gone.values())))
            alike = (n for n, e in gone.items() if e.object_id == object_id and n not in formers.values())
            near = (n for n in alike if _tail(n) == _tail(name) or _series(n) == _series(name))
            if former := max(near, key=lambda n: _tail(n) == _tail(name), default=None):
                formers[name] = former
        # One that is edited too is known by its version, in its own folder or one that others came from.
        moves = {(_series(name), _series(former)) for name, former in formers.items()}
        for name in (name for name in added if name not in formers):
            for former in gone.keys() - formers.values():
                is_near = _series(name) == _series(former) or (_series(name), _series(former)) in moves
                if is_near and _identity(name) == _identity(former):
                    formers[name] = former
        return {name: self._compared(project, name, old, [gone[old]]) for name, old in formers.items()}

    def _compared(self, project: Project, name: str, old: str, entries: Sequence[TreeEntry]) -> ShippedFile:
        then = ShippedFile(str(PurePosixPath(_series(name), _tail(old))), self._is_released(old))
        if _object_id(project, name, entries[0]) in (entry.object_id for entry in entries):
            return then
        with explained(name), project.path(name).open("rb") as file:
            present, _ = _digest(iter(lambda: file.read(2**20), b""))
        with self._repository.blobs(entry.object_id for entry in entries) as blobs:
            earlier = [_digest(chunks) for chunks in blobs]
        if any(digest == present or start.startswith(_FILTERED) for digest, start in earlier):
            return then
        text = earlier[0][1]
        kept = text.decode("utf-8-sig", "replace") if len(text) < _LONGEST_TEXT else None
        return replace(then, is_edited=True, text=kept)


def _object_id(project: Project, name: str, like: TreeEntry) -> str:
    """The id that git would give the file's bytes, in the repository's kind of hash."""
    path, kind = project.path(name), "sha1" if len(like.object_id) == 40 else "sha256"
    with explained(name), path.open("rb") as file:
        start = hashlib.new(kind, b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
        return hashlib.file_digest(file, lambda: start).hexdigest()


def _digest(chunks: Iterable[bytes]) -> tuple[bytes, bytes]:
    """A text's digest and its start, without the carriage returns that a checkout may add."""
    digest, start = hashlib.sha256(), b""
    for chunk in chunks:
        digest.update(plain := chunk.replace(b"\r", b""))
        start += plain[: _LONGEST_TEXT - len(start)]
    return digest.digest(), start


def _series(name: str) -> str:
    """The folder of all the migrations, where each may have a folder of its own."""
    path = PurePosixPath(name)
    return str(path.parent if step_name(name) == path.name else path.parent.parent)


def _tail(name: str) -> str:
    return str(PurePosixPath(name).relative_to(_series(name)))


def _identity(name: str) -> object:
    step, own = step_name(name), PurePosixPath(name).name
    return version_of(step) or step, is_down(own, ()), re.split(r"\d", own)[0]
