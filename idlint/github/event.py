"""What started the job: which pull request it is about, and which commit came before the change."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from idlint.errors import IdlintError
from idlint.read.git import MissingCommitError, Repository


@dataclass(frozen=True, slots=True)
class Event:
    name: str
    payload: Any

    @classmethod
    def from_environment(cls) -> Self:
        path = os.environ.get("GITHUB_EVENT_PATH")
        try:
            payload = json.loads(Path(path).read_bytes()) if path else {}
        except (OSError, ValueError) as error:
            raise IdlintError(f"cannot read the event in GITHUB_EVENT_PATH: {error}.") from None
        return cls(os.environ.get("GITHUB_EVENT_NAME", ""), payload)

    @property
    def pull_request(self) -> int | None:
        """The pull request's number; None for any other event, a merge group too."""
        number = self._get("pull_request", "number")
        return int(number) if number.isdecimal() else None

    def base(self, repository: Repository) -> str | None:
        """The commit to compare with; None if the event is not a change, or nothing came before it."""
        if self.pull_request:
            return self._pull_request_base(repository)
        if self.name == "merge_group":
            return repository.commit(self._get("merge_group", "base_sha"))
        return self._push_base(repository) if self.name == "push" else None

    def _pull_request_base(self, repository: Repository) -> str:
        head = repository.commit("HEAD")
        parents, proposed = repository.parents(head), self._get("pull_request", "head", "sha")
        # The payload's base.sha can be stale. The first parent of GitHub's test merge never is.
        is_test_merge = self.name == "pull_request" and head == os.environ.get("GITHUB_SHA") != proposed
        if len(parents) == 2 and (is_test_merge or parents[1] == proposed):
            return repository.commit(parents[0])
        if self.name == "pull_request_target" and head != proposed:
            raise IdlintError(
                "pull_request_target checked out the base branch, not the change; use the pull_request event."
            )
        return repository.fork_point(repository.commit(self._get("pull_request", "base", "sha")))

    def _push_base(self, repository: Repository) -> str | None:
        before, trunk = self._get("before"), self._get("repository", "default_branch")
        on_trunk = not trunk or self._get("ref") == f"refs/heads/{trunk}"
        # A new branch has only zeros before it, and a forced push may leave a commit that is gone.
        if before.strip("0"):
            try:
                return repository.commit(before)
            except MissingCommitError:
                if self.payload.get("forced") is not True:
                    raise
        return None if on_trunk else repository.fork_point(repository.commit(f"origin/{trunk}"))

    def _get(self, *keys: str) -> str:
        value = self.payload
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return "" if value is None else str(value)
