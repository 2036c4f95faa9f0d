"""The few calls that the Action makes to GitHub. The token goes to the configured host and nowhere else."""

import json
import re
import time
from collections.abc import Callable, Iterator
from email.message import Message
from http.client import HTTPException, HTTPResponse
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPErrorProcessor, Request, build_opener

from idlint import __version__
from idlint.errors import IdlintError

_T = TypeVar("_T")

ATTEMPTS = 4
#: All the waiting that one run may do. A job's minutes cost more than a comment is worth.
PATIENCE_SECONDS = 180
_TIMEOUT_SECONDS = 30
_MOST_PAGES = 200
_MOST_REDIRECTS = 3


class ApiError(IdlintError):
    """GitHub refused, or could not be reached. With no status, there was no answer."""

    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait


class ForbiddenError(ApiError):
    """The token lacks the permission, as a fork's does."""


class _TransientError(ApiError):
    """A failure that waiting may cure. `wait` is None where GitHub does not say how long."""

    #: The wait is then this many seconds, and doubles with each attempt.
    first_wait = 1.0


class _SecondaryLimitError(_TransientError):
    first_wait = 60.0


class _AsAnswered(HTTPErrorProcessor):
    """Stops urllib following a redirect: it would send the token to any host, and make a POST a GET."""

    def http_response(self, request: Request, response: HTTPResponse) -> HTTPResponse:
        return response

    https_response = http_response


class Api:
    """A client that retries whole operations, not calls: a write that seemed to fail may have been stored."""

    def __init__(self, url: str, token: str, sleep: Callable[[float], None] = time.sleep) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ApiError("GITHUB_API_URL does not hold the address of GitHub's API")
        # http.client would quote a malformed header, token and all, in its exception.
        if not re.fullmatch(r"[!-~]+", token):
            raise ApiError("the token is empty or malformed")
        self._url, self._token, self._sleep = url.rstrip("/"), token, sleep
        self._opener = build_opener(_AsAnswered)
        self._waited = 0.0

    def retrying(self, operation: Callable[[], _T]) -> _T:
        attempt = 1
        while True:
            try:
                return operation()
            except _TransientError as error:
                wait = error.first_wait * 2 ** (attempt - 1) if error.wait is None else error.wait
                self._waited += wait
                if attempt == ATTEMPTS or self._waited > PATIENCE_SECONDS:
                    raise
            self._sleep(wait)
            attempt += 1

    def send(self, method: str, path: str, payload: object) -> Any:
        return self._request(method, self._url + path, payload)[0]

    def pages(self, path: str) -> Iterator[Any]:
        """Every item of a listing."""
        url = f"{self._url}{path}?per_page=100"
        for _ in range(_MOST_PAGES):
            items, following = self._request("GET", url)
            if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                raise ApiError("GitHub's answer was not a list")
            yield from items
            if following is None:
                return
            url = following
        raise ApiError(f"the listing has more than {_MOST_PAGES} pages")

    def login(self) -> str | None:
        """Whose token this is. REST's /user refuses an installation's token; GraphQL answers for all."""
        # Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
        url = self._url.removesuffix("/v3") + "/graphql"
        try:
            answer, _ = self._request("POST", url, {"query": "{viewer{login}}"})
            return str(answer["data"]["viewer"]["login"])
        except _TransientError:
            raise
        except (ApiError, KeyError, TypeError):
            return None

    def _request(self, method: str, url: str, payload: object = None) -> tuple[Any, str | None]:
        """The answer's JSON, and the address of its next page if it has one."""
        for _ in range(_MOST_REDIRECTS + 1):
            status, headers, content = self._exchange(method, url, payload)
            if status not in (301, 302, 307, 308):
                break
            url = urljoin(url, headers.get("Location", ""))
        try:
            body = json.loads(content)
        except ValueError:
            body = None
        # GraphQL reports its errors, a rate limit too, with the status 200.
        if status >= 300 or (isinstance(body, dict) and body.get("errors")):
            raise _failure(status, headers, _said(body).replace(self._token, "***")[:200])
        link = re.search(r'<([^>]*)>\s*;\s*rel="next"', headers.get("Link", ""))
        return body, urljoin(url, link[1]) if link else None

    def _exchange(self, method: str, url: str, payload: object) -> tuple[int, Message, bytes]:
        if urlsplit(url.lower())[:2] != urlsplit(self._url.lower())[:2]:
            raise ApiError("GitHub's answer pointed to another host, which does not get the token")
        request = Request(
            url,
            data=None if payload is None else json.dumps(payload).encode(),
            method=method,
            headers={
                "Accept": "application/vnd.github+json",
                "Authorization": f"Bearer {self._token}",
                "Content-Type": "application/json",
                "User-Agent": f"idlint/{__version__}",
            },
        )
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return response.status, response.headers, response.read()
        except (OSError, HTTPException) as error:
            raise _TransientError(f"GitHub did not answer ({getattr(error, 'reason', error)})") from None


def _said(body: Any) -> str:
    match body:
        case {"message": message} | {"errors": [{"message": message}, *_]}:
            return str(message)
    return ""


def _failure(status: int, headers: Message, said: str) -> ApiError:
    message = f"GitHub answered {status}" + (f" ({said})" if said else "")
    retry_after, reset = headers.get("Retry-After", ""), headers.get("X-RateLimit-Reset", "")
    if status < 500 and status not in (200, 403, 429):
        return ApiError(message, status)
    waits = [float(retry_after)] if retry_after.isdecimal() else []
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        waits.append(max(1.0, int(reset) - time.time() + 1))
    if waits or status >= 500:
        return _TransientError(message, status, max(waits, default=None))
    if status == 429 or "rate limit" in said.lower():
        return _SecondaryLimitError(message, status)
    # A locked conversation, or one that is full, is refused with 403 too.
    return (ForbiddenError if "not accessible" in said else ApiError)(message, status)
