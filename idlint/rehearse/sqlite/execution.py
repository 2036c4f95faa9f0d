"""Sending statements to SQLite as a runner does. Runs in a Worker."""

import re
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import apsw

from idlint.engine.sqlite import keeping_limits
from idlint.engine.worker import emit
from idlint.rehearse.sqlite.stage import checks_off


@dataclass(frozen=True, slots=True)
class RunnerConnection:
    """The state of the connection on which a runner starts a migration."""

    foreign_keys: bool = True
    in_transaction: bool = True
    takes_quoted_strings: bool = True


@dataclass(frozen=True, slots=True)
class Execution:
    #: In the statements themselves.
    seconds: float
    #: The most disk in use beyond the database's own size, with the journal.
    extra_bytes: int
    error: apsw.Error | None = None
    #: Of the statement that failed. The position after the last is the runner's commit.
    position: int = 0


def execute(
    db: apsw.Connection,
    statements: Sequence[str],
    connection: RunnerConnection,
    *,
    unchecked: Collection[int] = (),
    after_each: Callable[[int], None] = lambda _: None,
) -> Execution:
    """Run the statements up to the first that fails. Those at the positions `unchecked` ignore CHECKs."""

    def on_disk() -> int:
        if not db.filename:
            return 0
        journals = (Path(db.filename + suffix) for suffix in ("-journal", "-wal"))
        pages: int = db.pragma("page_count") * db.pragma("page_size")
        return pages + sum(file.stat().st_size for file in journals if file.exists())

    db.pragma("wal_checkpoint", "TRUNCATE")
    db.pragma("foreign_keys", connection.foreign_keys)
    for setting in (apsw.SQLITE_DBCONFIG_DQS_DML, apsw.SQLITE_DBCONFIG_DQS_DDL):
        db.config(setting, int(connection.takes_quoted_strings))
    start = peak = on_disk()
    seconds, failure, position = 0.0, None, 0
    db.execute("BEGIN" * connection.in_transaction)
    with keeping_limits(db):
        for position, sql in enumerate([*statements, *["COMMIT"] * connection.in_transaction]):
            emit(None)
            # VACUUM needs a second file, which the sandbox forbids. It changes no row.
            is_idle = not db.in_transaction and re.match(r"(?i)VACUUM\b", sql)
            started = time.perf_counter()
            try:
                with checks_off(db, position in unchecked):
                    deque(db.execute("" if is_idle else sql, can_cache=False), maxlen=0)
            except (apsw.FullError, apsw.IOError, apsw.InterruptError):
                raise
            except apsw.Error as error:
                failure = error
                break
            seconds += time.perf_counter() - started
            peak = max(peak, on_disk())
            after_each(position)
    # A runner that hangs up leaves nothing of an open transaction.
    db.execute("ROLLBACK" * db.in_transaction)
    return Execution(seconds, peak - start, failure, position)
