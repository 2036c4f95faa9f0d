"""Turning away a database's URL where something else is wanted, without repeating its password."""

import os
import re
from pathlib import Path

from idlint.errors import IdlintError

_CONNECTION = (
    # A Path has already made one slash of the two.
    r"[a-z][a-z0-9+]+:[/\\]|\bjdbc:"
    # libpq's and ODBC's keywords, and a URL's query.
    r"|(?:password|passwd|pwd|token|secret|\b(?:host|dbname|user|uid|dsn|data source))\s*="
    # A URL without its scheme, which is also how Go's MySQL driver is given one. Not a proposal's id.
    r"|(?:^|[\s='\"/])[\w.%-]{2,}:(?![a-z]+-[a-z-]+:).*@(?!\{)"
)


def is_connection(text: str) -> bool:
    return re.search(_CONNECTION, text, re.IGNORECASE | re.DOTALL) is not None


def refuse_connection(value: object, what: str, folder: Path) -> None:
    """Raise if the value is a URL or a connection string, and not the odd name of something in `folder`."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    # What exists of a path is no secret: only the rest is looked at.
    rest, place = Path(text).parts, folder
    while rest and os.path.lexists(place := place / rest[0]):
        rest = rest[1:]
    if is_connection(text) and is_connection("/".join(rest) + "/"):
        raise connection_error(what)


def connection_error(what: str) -> IdlintError:
    return IdlintError(
        f"{what} looks like a URL or a connection string, and is not shown in case it holds a password."
        " idlint reads files: name a SQLite database by its path, or dump a server's schema with"
        " `pg_dump --schema-only` or `mysqldump --no-data`. To measure on a server, give its URL to --server."
    )
