"""A user's own SQLite database, opened so that it stays exactly as it was."""

import os
from contextlib import closing
from pathlib import Path

import apsw

from idlint.errors import IdlintError

MAGIC = b"SQLite format 3\0"

_FLAGS = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
_BUSY_MILLISECONDS = 1000
_UNLOCKED_VFS = "win32-none" if os.name == "nt" else "unix-none"


def open_readonly(path: Path, name: str | None = None) -> apsw.Connection:
    """A connection that has read the schema. Errors call the file `name`."""
    uri = readonly_uri(path, name)
    db = None
    try:
        db = apsw.Connection(uri, flags=_FLAGS)
        db.set_busy_timeout(_BUSY_MILLISECONDS)
        db.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
        db.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
        db.execute(opening_statements(uri)).fetchall()
    except (apsw.Error, UnicodeDecodeError) as error:
        if db is not None:
            db.close()
        raise IdlintError(f"{name or path} {_cause(error)}.") from None
    return db


def readonly_uri(path: Path, name: str | None = None) -> str:
    """The URI by which any driver opens the file. Run `opening_statements` first on that connection.

    Plain `mode=ro` is not enough in WAL mode: it makes -wal and -shm files, and cannot remove them.
    """
    in_wal_mode = _header(path, name or str(path))[18] == 2
    path = path.resolve()
    uri = f"{path.as_uri()}?mode=ro"
    has_log, has_index = (path.with_name(path.name + suffix).exists() for suffix in ("-wal", "-shm"))
    if not has_log:
        return f"{uri}&immutable=1" if in_wal_mode else uri
    shared = f"{uri}&readonly_shm=1"
    # A log without its index is a copy, or else its owner holds the file in exclusive mode.
    return shared if has_index or _is_locked(shared) else f"{uri}&vfs={_UNLOCKED_VFS}"


def opening_statements(uri: str) -> str:
    # In exclusive mode SQLite keeps the log's index in memory. On that VFS it locks nobody out.
    exclusive = "PRAGMA locking_mode = EXCLUSIVE; " if uri.endswith(_UNLOCKED_VFS) else ""
    return f"{exclusive}PRAGMA temp_store = MEMORY; SELECT count(*) FROM sqlite_schema"


def file_settings(path: Path) -> dict[str, str]:
    """The pragmas that a database keeps in its header."""
    header = _header(path, str(path))
    size = int.from_bytes(header[16:18])
    settings = {"page_size": str(65536 if size == 1 else size)}
    return settings | ({"journal_mode": "wal"} if header[18] == 2 else {})


def _is_locked(uri: str) -> bool:
    try:
        with closing(apsw.Connection(uri, flags=_FLAGS)) as db:
            db.execute("PRAGMA schema_version").fetchall()
    except apsw.Error as error:
        return isinstance(error, apsw.BusyError)
    return False


def _header(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            header = file.read(100)
    except FileNotFoundError:
        raise IdlintError(f"{name} does not exist.") from None
    except OSError as error:
        raise IdlintError(f"{name} cannot be read: {(error.strerror or str(error)).lower()}.") from None
    if not header:
        raise IdlintError(f"{name} is empty.")
    if not header.startswith(MAGIC):
        raise IdlintError(f"{name} is not a SQLite database, or is encrypted.")
    if len(header) < 100:
        raise IdlintError(f"{name} is a damaged database: it ends inside its header.")
    return header


def _cause(error: Exception) -> str:
    if isinstance(error, apsw.BusyError | apsw.LockedError):
        return "is locked by another process; try again, or check a copy"
    if isinstance(error, apsw.NotADBError):
        return "is not a SQLite database, or is encrypted"
    if isinstance(error, apsw.ReadOnlyError):
        return "has an unfinished transaction to recover; open it once with its own application"
    if isinstance(error, apsw.CorruptError):
        return f"is a damaged database: {error}"
    return f"cannot be opened: {error}"
