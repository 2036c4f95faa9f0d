"""Real git repositories for tests, untouched by the developer's own git settings."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.invalid",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.invalid",
}

#: A file's new text, or None to delete it.
Files = Mapping[str, str | None]


class Repo:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def create(cls, root: Path, files: Files | None = None) -> Self:
        root.mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "--quiet", "--initial-branch=main")
        if files:
            repo.commit(files)
        return repo

    def git(self, *arguments: str, stdin: bytes = b"") -> str:
        result = subprocess.run(
            ["git", *arguments],
            cwd=self.root,
            env=os.environ | GIT_ENVIRONMENT,
            input=stdin,
            capture_output=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode().strip()

    def write(self, files: Files) -> None:
        for name, text in files.items():
            path = self.root / name
            if text is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())

    def stage(self, files: Files) -> None:
        self.write(files)
        self.git("add", "--all")

    def commit(self, files: Files) -> str:
        self.stage(files)
        self.git("commit", "--quiet", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD")

    def shallow_clone(self, root: Path, ref: str, depth: int = 1) -> "Repo":
        """As actions/checkout makes one: a single ref, fetched into an empty repository, and detached."""
        clone = Repo.create(root)
        clone.git("remote", "add", "origin", self.root.as_uri())
        clone.git("fetch", "--quiet", f"--depth={depth}", "origin", ref)
        clone.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
        return clone

    def state(self) -> dict[str, object]:
        """All that a reader must leave alone: the work tree, the index and the refs."""
        files = [p for p in self.root.rglob("*") if p.is_file() and ".git" not in p.parts]
        kept = [*files, self.root / ".git/index", self.root / ".git/HEAD"]
        return {str(p): (p.read_bytes(), p.stat().st_mtime_ns) for p in kept} | {"": self.git("for-each-ref")}
