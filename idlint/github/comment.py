"""One comment on a pull request, updated in place."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from idlint.github.api import Api, ApiError

#: GitHub refuses more than 65,536 characters. Counting bytes is safe whichever unit it means.
LARGEST_COMMENT = 65_000

_WORKFLOW_AUTHOR = "github-actions[bot]"

Posted = Literal["created", "updated", "unchanged", "none"]


def marker(identity: Sequence[str]) -> str:
    """A hidden first line, which tells this job's comment from another job's."""
    return f"<!-- idlint:{hashlib.sha256(json.dumps(list(identity)).encode()).hexdigest()[:16]} -->"


@dataclass(frozen=True, slots=True)
class StickyComment:
    api: Api
    #: `owner/name`.
    repository: str
    number: int
    marker: str

    @property
    def room(self) -> int:
        """The bytes left for the text."""
        return LARGEST_COMMENT - len(self.marker) - 1

    def post(self, text: str, *, create: bool = True) -> Posted:
        """Make the comment say this. Without `create`, a pull request that has none gets none."""
        # A POST that failed may have been stored all the same, so each attempt starts by looking.
        return self.api.retrying(lambda: self._post(f"{self.marker}\n{text}", create))

    def _post(self, body: str, create: bool) -> Posted:
        if existing := self._find():
            if existing["body"].strip() == body.strip():
                return "unchanged"
            try:
                self.api.send("PATCH", f"{self._issues}/comments/{existing['id']}", {"body": body})
            except ApiError as error:
                # 404: someone deleted it a moment ago.
                if error.status != 404:
                    raise
            else:
                return "updated"
        if not create:
            return "none"
        self.api.send("POST", f"{self._issues}/{self.number}/comments", {"body": body})
        return "created"

    def _find(self) -> Any:
        """This job's comment, by marker and author: anyone can paste a marker, and tools share an author."""
        comments = self.api.pages(f"{self._issues}/{self.number}/comments")
        marked = [comment for comment in comments if (comment.get("body") or "").startswith(self.marker)]
        if not marked:
            return None
        login = self.api.login() or _WORKFLOW_AUTHOR
        return next(
            (comment for comment in marked if (comment.get("user") or {}).get("login") == login), None
        )

    @property
    def _issues(self) -> str:
        return f"/repos/{self.repository}/issues"
