"""SQLite connections on which a stranger's SQL may run. Open them inside a `Worker`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

from idlint.engine.stubs import register
from idlint.model.schema import Stubs

ENGINE = f"sqlite {apsw.sqlite_lib_version()}"

#: The longest text or blob, and the longest statement.
LONGEST_VALUE = 64 * 2**20

_DENIED_FUNCTIONS = frozenset({"load_extension", "fts3_tokenizer"})
# These name a directory, lift a limit or let the schema be forged.
_DENIED_PRAGMAS = frozenset(
    {"data_store_directory", "hard_heap_limit", "temp_store_directory", "writable_schema"}
)
# These set how much memory and disk a connection uses. idlint sets them itself, so they are not denied.
_RESOURCE_PRAGMAS = frozenset(
    {"max_page_count", "page_size", "cache_size", "default_cache_size", "cache_spill", "mmap_size"}
    | {"temp_store", "soft_heap_limit", "threads", "journal_size_limit", "wal_autocheckpoint"}
)
_NO_STUBS = Stubs()


def connect(path: Path | None = None, stubs: Stubs = _NO_STUBS) -> apsw.Connection:
    """A database, in memory unless a path is given, from which no other file can be reached."""
    db = apsw.Connection(str(path) if path else ":memory:")
    db.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
    # ATTACH and VACUUM INTO both write files, even from memory. Both need a free slot.
    db.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
    db.limit(apsw.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
    db.limit(apsw.SQLITE_LIMIT_SQL_LENGTH, LONGEST_VALUE)
    db.execute("PRAGMA temp_store = MEMORY")
    db.authorizer = _authorize
    register(db, stubs)
    return db


@contextmanager
def keeping_limits(db: apsw.Connection) -> Iterator[None]:
    """Meanwhile, a pragma that would change the connection's limits does nothing."""

    def authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
        is_limit = action == apsw.SQLITE_PRAGMA and (first or "").lower() in _RESOURCE_PRAGMAS
        return apsw.SQLITE_IGNORE if is_limit and second is not None else _authorize(action, first, second)

    db.authorizer = authorize
    try:
        yield
    finally:
        db.authorizer = _authorize


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    denied = (
        action == apsw.SQLITE_ATTACH
        or (action == apsw.SQLITE_FUNCTION and (second or "").lower() in _DENIED_FUNCTIONS)
        or (action == apsw.SQLITE_PRAGMA and (first or "").lower() in _DENIED_PRAGMAS)
    )
    return apsw.SQLITE_DENY if denied else apsw.SQLITE_OK
