"""GitHub's comment API on a loopback port, as its documentation describes it."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

TOKEN = "token-for-the-loopback-server"
BOT = "github-actions[bot]"
REPOSITORY = "example/shop"
NUMBER = 7


class Reply(NamedTuple):
    status: int
    body: Any
    headers: tuple[tuple[str, str], ...] = ()


class Request(NamedTuple):
    method: str
    path: str
    authorization: str | None


@dataclass
class Fault:
    """What to answer the next request of a method with, in place of its real answer."""

    method: str
    #: None hangs up.
    reply: Reply | None
    #: The request takes effect all the same, as it may behind a gateway that gave up.
    applied: bool = False
    is_graphql: bool = False


@dataclass
class GitHub:
    origin: str = ""
    #: `/api/v3` on Enterprise Server.
    prefix: str = ""
    login: str = BOT
    read_only: bool = False
    comments: list[dict[str, Any]] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    @property
    def url(self) -> str:
        return self.origin + self.prefix

    @property
    def own(self) -> list[str]:
        return [comment["body"] for comment in self.comments if comment["user"]["login"] == self.login]

    def count(self, method: str) -> int:
        return sum(r.method == method and not r.path.endswith("graphql") for r in self.requests)

    def add(self, body: str, author: str) -> dict[str, Any]:
        self.comments.append({"id": 1000 + len(self.comments), "body": body, "user": {"login": author}})
        return self.comments[-1]

    def answer(self, request: Request, payload: Any) -> Reply | None:
        self.requests.append(request)
        kind = request.method, request.path.endswith("graphql")
        fault = next((fault for fault in self.faults if (fault.method, fault.is_graphql) == kind), None)
        if fault is None:
            return self._route(request, payload)
        self.faults.remove(fault)
        if fault.applied:
            self._route(request, payload)
        return fault.reply

    def _route(self, request: Request, payload: Any) -> Reply:
        path, query = urlsplit(request.path)[2:4]
        issues = f"{self.prefix}/repos/{REPOSITORY}/issues"
        if request.authorization != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        if (request.method, path) == ("POST", "/api/graphql" if self.prefix else "/graphql"):
            return Reply(200, {"data": {"viewer": {"login": self.login}}})
        if (request.method, path) == ("GET", f"{issues}/{NUMBER}/comments"):
            return self._list(path, parse_qs(query))
        if self.read_only:
            return Reply(403, {"message": "Resource not accessible by integration"})
        if payload and len(payload["body"]) > 65536:
            return Reply(422, {"message": "Validation Failed"})
        if (request.method, path) == ("POST", f"{issues}/{NUMBER}/comments"):
            return Reply(201, self.add(payload["body"], self.login))
        if request.method == "PATCH" and (found := re.fullmatch(rf"{issues}/comments/(\d+)", path)):
            # With write access a token can edit anyone's comment, so only the client's care prevents it.
            for comment in (comment for comment in self.comments if comment["id"] == int(found[1])):
                comment["body"] = payload["body"]
                return Reply(200, comment)
        return Reply(404, {"message": "Not Found"})

    def _list(self, path: str, query: dict[str, list[str]]) -> Reply:
        size, page = min(100, int(query.get("per_page", [30])[0])), int(query.get("page", [1])[0])
        last = max(1, -(-len(self.comments) // size))
        pages = {"prev": page - 1, "next": page + 1, "last": last}
        links = ", ".join(
            f'<{self.origin}{path}?per_page={size}&page={number}>; rel="{relation}"'
            for relation, number in pages.items()
            if 1 <= number <= last and number != page
        )
        return Reply(200, self.comments[(page - 1) * size : page * size], (("Link", links),) if links else ())


@contextmanager
def serve() -> Iterator[GitHub]:
    github = GitHub()

    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, self.path, self.headers.get("Authorization"))
            if reply := github.answer(request, json.loads(content) if content else None):
                body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in (*reply.headers, ("Content-Length", str(len(body)))):
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PATCH = respond  # noqa: N815

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        github.origin = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield github
        finally:
            server.shutdown()
            thread.join()
