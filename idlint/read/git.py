"""What git holds: the files of a commit or of the index, read with plumbing and never checked out."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

from idlint.errors import IdlintError

FETCH_SECONDS = 120

# A repository's own settings can name a file monitor, which git would run.
_GIT = ("git", "-c", "core.fsmonitor=false")
_LINK, _SUBMODULE = "120000", "160000"
_OBJECT_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"
_USUAL_DEFAULT_BRANCHES = frozenset({"main", "master", "trunk", "develop"})
# A hook is told where the outer repository is. A submodule must not be.
_OUTER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class MissingCommitError(IdlintError):
    """The clone lacks a commit, and could not fetch it."""


class TreeEntry(NamedTuple):
    mode: str
    object_id: str

    @property
    def is_link(self) -> bool:
        return self.mode == _LINK

    @property
    def is_submodule(self) -> bool:
        return self.mode == _SUBMODULE


#: Every file, by its name from the repository's root.
Tree = dict[str, TreeEntry]


def differing(one: Tree, other: Tree) -> set[str]:
    """The files that were added, edited or deleted between two trees."""
    return {name for name, _ in one.items() ^ other.items()}


class Repository:
    def __init__(self, root: Path, *, is_submodule: bool = False) -> None:
        if not (root / ".git").exists():
            raise IdlintError(
                f"{root} is not in a git repository, so there is no earlier version to compare."
            )
        self.root = root
        dropped = _OUTER_REPOSITORY if is_submodule else ()
        self._environment = {name: value for name, value in os.environ.items() if name not in dropped}
        self._environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}

    def find(self, ref: str) -> str | None:
        """The commit that a ref names, if this clone has it."""
        if not ref or ref.startswith("-") or "\0" in ref:
            raise IdlintError(f"{ref!r} is not a git ref.")
        found = self._ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        # rev-parse also answers for `^main`, with a caret.
        return found if found and re.fullmatch(_OBJECT_ID, found) else None

    def commit(self, ref: str) -> str:
        """The commit that a ref names. A shallow clone fetches it if need be."""
        if found := self.find(ref):
            return found
        if self._read("rev-parse", "--is-shallow-repository").strip() != b"true":
            raise MissingCommitError(f"git knows no commit called {ref!r}.")
        if found := self._beyond_the_clone(ref):
            return found
        raise MissingCommitError(
            f"this shallow clone lacks {ref!r} and could not fetch it; clone with more history (fetch-depth)."
        )

    def parents(self, commit: str) -> list[str]:
        """As the commit itself lists them: at the edge of a shallow clone, rev-parse sees none."""
        header = self._read("cat-file", "commit", commit).partition(b"\n\n")[0]
        return [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]

    def fork_point(self, commit: str, tip: str = "HEAD") -> str:
        """Where the tip left a commit's history; the commit itself if the clone is too shallow to tell."""
        return self._ask("merge-base", commit, tip) or commit

    def next_parents(self) -> list[str]:
        """The parents that the next commit will have: none for the first, several during a merge."""
        head = self.find("HEAD")
        merging = self.root / os.fsdecode(self._read("rev-parse", "--git-path", "MERGE_HEAD").rstrip(b"\r\n"))
        others = merging.read_text("ascii").split() if merging.is_file() else self._being_merged()
        return [head, *others] if head else []

    def _being_merged(self) -> list[str]:
        """`git merge` runs its hook before it writes MERGE_HEAD, but has named each head in a variable."""
        named = (re.fullmatch(f"(?i)GITHEAD_({_OBJECT_ID})", name) for name in self._environment)
        return [commit for match in named if match and (commit := self.find(match[1]))]

    def default_branch(self) -> list[str]:
        """Its tip here and on each remote, since either may be behind. Empty if the clone lacks it."""
        form = "--format=%(objectname) %(refname) %(symref)"
        lines = (self._ask("for-each-ref", form, "refs/heads", "refs/remotes") or "").splitlines()
        refs = [(line + "  ").split(" ")[:3] for line in lines]
        declared = {_branch(target) for _, name, target in refs if target and name.endswith("/HEAD")}
        names = declared or _USUAL_DEFAULT_BRANCHES
        return list(dict.fromkeys(commit for commit, name, _ in refs if _branch(name) in names))

    def tree(self, commit: str) -> Tree:
        listing = _records(self._read("ls-tree", "-r", "-z", "--full-tree", commit))
        return {name: TreeEntry(mode, object_id) for (mode, _, object_id), name in listing}

    def index(self) -> Tree:
        """What the next commit will hold."""
        tree = {}
        for (mode, object_id, stage), name in _records(self._read("ls-files", "--stage", "-z")):
            if stage != "0":
                raise IdlintError(f"{name} has a merge conflict, so the next commit is not known yet.")
            tree[name] = TreeEntry(mode, object_id)
        return tree

    def unstaged(self) -> list[str]:
        """The files in which the work tree may differ from the index, untracked ones too."""
        return self.files("--modified")

    def files(self, tracked: str = "--cached") -> list[str]:
        """The tracked files that this option of ls-files selects, and those that git would track."""
        listing = self._read("ls-files", tracked, "--others", "--exclude-standard", "-z")
        return [os.fsdecode(name) for name in listing.split(b"\0") if name]

    def submodule(self, name: str) -> "Repository | None":
        """None unless it is checked out, inside this repository."""
        folder = (self.root / name).resolve()
        is_inside = self.root.resolve() in folder.parents
        return Repository(folder, is_submodule=True) if is_inside and (folder / ".git").exists() else None

    @contextmanager
    def blobs(self, object_ids: Iterable[str]) -> Iterator[Iterator[Iterator[bytes]]]:
        """Each blob's content, in chunks, in the order asked. Read one to its end before the next."""
        from tempfile import TemporaryFile

        wanted = list(object_ids)
        # From a file, git need not wait for us, nor we for a pipe to drain.
        with TemporaryFile() as requests:
            requests.write("".join(f"{object_id}\n" for object_id in wanted).encode())
            requests.seek(0)
            with subprocess.Popen(
                [*_GIT, "cat-file", "--batch", "--buffer"],
                cwd=self.root,
                env=self._environment,
                stdin=requests,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as process:
                try:
                    yield (_content(cast(IO[bytes], process.stdout), object_id) for object_id in wanted)
                finally:
                    process.kill()

    def _beyond_the_clone(self, ref: str) -> str | None:
        """Follow a ref such as `origin/main~2`, fetching one commit at a time and moving no ref."""
        parts = re.fullmatch(r"([^~^]+)((?:[~^][0-9]{0,3})*)", ref)
        if parts is None:
            return None
        commit = self.find(parts[1]) or self._fetch_named(parts[1])
        for mark, digits in re.findall(r"([~^])([0-9]*)", parts[2]):
            number = int(digits or 1)
            for nth in [1] * number if mark == "~" else [number] * (number > 0):
                parents = self.parents(commit) if commit else []
                commit = self._fetch(parents[nth - 1], self._remote()) if nth <= len(parents) else None
        return commit

    def _fetch_named(self, name: str) -> str | None:
        if re.fullmatch(_OBJECT_ID, name):
            return self._fetch(name, self._remote())
        first, _, rest = name.partition("/")
        remote = self._remote(first)
        branch = rest if remote == first and rest else name
        wanted = [f"refs/heads/{branch}", f"refs/tags/{branch}^{{}}", f"refs/tags/{branch}"]
        listing = self._ask("ls-remote", "--", remote, *wanted, timeout=FETCH_SECONDS) or ""
        offered = {ref: commit for commit, _, ref in (line.partition("\t") for line in listing.splitlines())}
        return next((self._fetch(offered[ref], remote) for ref in wanted if ref in offered), None)

    def _remote(self, preferred: str = "origin") -> str:
        remotes = (self._ask("remote") or "").split()
        return next((name for name in (preferred, "origin", *remotes) if name in remotes), "origin")

    def _fetch(self, commit: str, remote: str) -> str | None:
        # To fetch a commit that is here already, at depth 1, would cut off the history behind it.
        if not self.find(commit):
            flags = ("--depth=1", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
            self._ask("fetch", "--quiet", "--no-auto-gc", *flags, "--", remote, commit, timeout=FETCH_SECONDS)
        return self.find(commit)

    def _ask(self, *arguments: str, timeout: float | None = None) -> str | None:
        """git's answer, or None if it has none."""
        try:
            result = self._run(arguments, timeout)
        except subprocess.TimeoutExpired:
            return None
        return os.fsdecode(result.stdout).strip() if result.returncode == 0 else None

    def _read(self, *arguments: str) -> bytes:
        result = self._run(arguments, None)
        if result.returncode:
            said = result.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise IdlintError(f"git could not read the repository: {said.removeprefix('fatal: ')}")
        return result.stdout

    def _run(self, arguments: tuple[str, ...], timeout: float | None) -> "subprocess.CompletedProcess[bytes]":
        try:
            return subprocess.run(
                [*_GIT, *arguments],
                cwd=self.root,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
                check=False,
            )
        except OSError as error:
            raise IdlintError(
                f"--baseline and --staged need git, which did not start: {error.strerror}."
            ) from None


def _branch(ref: str) -> str:
    return re.sub(r"^refs/(?:heads|remotes/[^/]+)/", "", ref)


def _records(listing: bytes) -> Iterator[tuple[list[str], str]]:
    for record in listing.split(b"\0")[:-1]:
        fields, _, name = record.partition(b"\t")
        yield fields.decode().split(), os.fsdecode(name)


def _content(stream: IO[bytes], object_id: str) -> Iterator[bytes]:
    header = stream.readline().split()
    if len(header) != 3:
        raise IdlintError(f"git could not read the object {object_id}; the clone is partial or damaged.")
    left = int(header[2])
    while left:
        chunk = stream.read(min(left, 2**20))
        if not chunk:
            raise IdlintError(f"git stopped in the middle of the object {object_id}.")
        left -= len(chunk)
        yield chunk
    stream.read(1)
