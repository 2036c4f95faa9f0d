"""A server's URL, taken apart so that its password stays out of every message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from idlint.errors import IdlintError
from idlint.model.engine import Dialect

_SCHEMES = {
    "mysql": Dialect.MYSQL,
    "mariadb": Dialect.MYSQL,
    "postgres": Dialect.POSTGRES,
    "postgresql": Dialect.POSTGRES,
}
# The password runs to the last @, since people leave / and # in it unescaped.
_URL = (
    r"(?P<scheme>[a-z]+)(?:\+\w+)?://(?:(?P<user>[^:/?@]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[0-9a-f:.]+\]|[\w.%-]*)(?::(?P<port>[0-9]{1,5}))?(?:/(?P<database>[^?@]*))?(?:\?(?P<query>.*))?"
)


@dataclass(frozen=True, slots=True)
class Address:
    dialect: Dialect
    host: str
    port: int | None
    user: str
    database: str
    password: str = field(repr=False)
    options: Mapping[str, str] = field(repr=False)

    def __str__(self) -> str:
        place = self.options.get("unix_socket") or self.options.get("host") or self.host
        return f"{place}:{self.port}" if self.port else place

    def hide(self, message: str) -> str:
        """A driver's message as one line, without the password."""
        return " ".join((message.replace(self.password, "***") if self.password else message).split())


def parse_url(url: str) -> Address:
    match = re.fullmatch(_URL, url.strip(), re.IGNORECASE)
    if not match or match["scheme"].lower() not in _SCHEMES or int(match["port"] or 0) > 65535:
        raise IdlintError(
            "--server takes 'local', or a URL such as mysql://user:password@host:3306"
            " or postgresql://user:password@host:5432."
        )
    # In `host:5432/db?password=a@b`, the end of the password would pass for the host and be printed.
    if re.search(r"\?.*=", match["password"] or ""):
        raise IdlintError("the --server URL is ambiguous: write @ as %40 and ? as %3F inside its values.")
    options = dict(parse_qsl(match["query"] or ""))
    address = Address(
        dialect=_SCHEMES[match["scheme"].lower()],
        host=unquote(match["host"]).strip("[]"),
        port=int(match["port"]) if match["port"] else None,
        user=options.pop("user", unquote(match["user"] or "")),
        database=unquote(match["database"] or ""),
        password=options.pop("password", unquote(match["password"] or "")),
        options=options,
    )
    # After a wrong separator the password is part of another value, which a server's refusal would quote.
    others = (address.user, address.database, address.host, *options.values())
    if any(re.search(r"(?i)(?:password|passwd|pwd)\s*=", value) for value in others):
        raise IdlintError("the --server URL is malformed: put ? before its first option, and & between them.")
    if not (address.host or options.get("host") or options.get("unix_socket")):
        raise IdlintError("the --server URL names no host or socket.")
    return address
