"""A git tree as files in a temporary folder, so that it is read exactly as a work tree is.

A tree comes from a stranger, and git's plumbing does not vet it: it may hold `..`, a `.git`, or a link
to anywhere. Nothing here writes outside the folder, or leaves a link that leads out of it.
"""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from idlint.engine.temporary import temporary_folder
from idlint.errors import IdlintError
from idlint.read.git import Repository, Tree
from idlint.read.project import Project

# A name that this file system cannot hold is in no work tree here either.
_IMPOSSIBLE_NAME = frozenset(
    {errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENOENT}
)
_LONGEST_LINK = 4096


@contextmanager
def snapshot(repository: Repository, tree: Tree, wanted: Callable[[str], bool]) -> Iterator[Project]:
    """A project that holds the wanted files of a tree, and of its submodules that are checked out."""
    with temporary_folder() as scratch:
        # It takes the project's name, which is evidence when the project is itself a migration folder.
        folder = scratch.resolve() / (repository.root.name or "project")
        try:
            folder.mkdir()
            _link(folder, _write(repository, tree, folder, wanted))
        except OSError as error:
            raise IdlintError(f"cannot copy files from git to {scratch}: {error.strerror}.") from None
        # Its files are those of the tree, even if a .gitignore excludes them.
        names = (name for name in tree if _stays_inside(name) and os.path.isfile(f"{folder}/{name}"))  # noqa: PTH113
        yield Project(folder, tuple(sorted(names)))


def _write(
    repository: Repository, tree: Tree, folder: Path, wanted: Callable[[str], bool]
) -> dict[Path, str]:
    """Write the files, and return the links, which must wait so that no write goes through one."""
    tree = {name: entry for name, entry in tree.items() if wanted(name) and _stays_inside(name)}
    files = {name: entry for name, entry in tree.items() if not entry.is_submodule}
    links: dict[Path, str] = {}
    for parent in {name.rpartition("/")[0] for name in files}:
        with _unless_impossible():
            (folder / parent).mkdir(parents=True, exist_ok=True)
    with repository.blobs(entry.object_id for entry in files.values()) as blobs:
        for (name, entry), chunks in zip(files.items(), blobs, strict=True):
            if entry.is_link:
                links[folder / name] = os.fsdecode(next(chunks, b"")[:_LONGEST_LINK])
            else:
                with _unless_impossible(), (folder / name).open("wb") as file:
                    file.writelines(chunks)
            for _ in chunks:
                pass
    for name, entry in tree.items():
        if entry.is_submodule and (inner := repository.submodule(name)) and inner.find(entry.object_id):
            links |= _write(inner, inner.tree(entry.object_id), folder / name, wanted)
    return links


def _link(folder: Path, links: dict[Path, str]) -> None:
    made = []
    for path, target in links.items():
        # Windows may refuse links; git then checks them out as plain files, which no reader follows.
        with suppress(OSError, ValueError):
            if not PurePath(target).anchor and path.parent.resolve() == path.parent:
                path.symlink_to(target)
                made.append(path)
    # Only now is it known where each one ends: links that look harmless alone can lead out together.
    for path in [path for path in made if not _ends_inside(path, folder)]:
        path.unlink()


def _ends_inside(link: Path, folder: Path) -> bool:
    try:
        return link.resolve(strict=True).is_relative_to(folder)
    except (OSError, RuntimeError):
        return False


def _stays_inside(name: str) -> bool:
    if os.name == "nt" and ("\\" in name or ":" in name):
        return False
    # Windows drops the dots and spaces that end a name.
    return all(part.rstrip(". ").lower() not in ("", ".git") for part in name.split("/"))


@contextmanager
def _unless_impossible() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _IMPOSSIBLE_NAME:
            raise
