"""What a rehearsal on a copy of a large database costs, beside a bare copy of the table that it rebuilds."""

import shutil
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import apsw

from benchmarks.markdown import print_table
from benchmarks.process import IDLINT, Run, watch

MOST_TIMES, MOST_MEGABYTES = 3, 300

_TABLE = """CREATE TABLE {} (
  id TEXT NOT NULL PRIMARY KEY DEFAULT (lower(hex(randomblob(16)))),
  account INTEGER NOT NULL,
  body TEXT,
  created_at INTEGER
)"""
_INDEX = "CREATE INDEX event_account ON event (account, created_at)"
_FILL = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
INSERT INTO event (account, body, created_at)
SELECT abs(random() % 5000), hex(randomblob(50)), 1700000000 + i FROM n
"""
# The least that any rebuild does: no check, no comparison, and no copy of the file.
_BARE = f"""
BEGIN;
{_TABLE.format("copy")};
INSERT INTO copy (id, account, body, created_at) SELECT id, account, body, created_at FROM event;
DROP TABLE event;
ALTER TABLE copy RENAME TO event;
{_INDEX};
COMMIT;
"""
_PROPOSALS = ("event:time-ordered-key", "event:binary-uuid")


def run(full: bool) -> bool:
    rows, repeats = (1_000_000, 3) if full else (50_000, 1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "schema.sql").write_text(f"{_TABLE.format('event')};\n{_INDEX};\n", encoding="utf-8")
        with closing(_open(folder / "app.db")) as db:
            db.execute(f"{_TABLE.format('event')}; {_FILL}; {_INDEX}", (rows,))
        size = (folder / "app.db").stat().st_size
        results = []
        for proposal in _PROPOSALS:
            runs = [(_bare_copy(folder), *_migrate(folder, proposal)) for _ in range(repeats)]
            bare, whole, memory = zip(*runs, strict=True)
            times = statistics.median(seconds / floor for floor, seconds, _ in runs)
            results.append((proposal, statistics.median(bare), statistics.median(whole), times, max(memory)))
    print(
        f"{rows:,} rows, {size / 1e6:.0f} MB, median of {repeats}. The bare copy creates the table anew,"
        " copies its rows, drops the old one and builds the index, with SQLite's default cache and no syncs."
        " Beside it is the whole `idlint migrate --db` command, and the memory of all its processes."
    )
    print_table(
        ("Proposal", "Bare copy", "idlint migrate", "Ratio", "Memory"),
        ((f"`{p}`", f"{b:.1f} s", f"{w:.1f} s", f"{t:.1f}", f"{m:.0f} MB") for p, b, w, t, m in results),
    )
    print(f"Targets, judged with --full: at most {MOST_TIMES} times, in under {MOST_MEGABYTES} MB.")
    return not full or all(times <= MOST_TIMES and peak < MOST_MEGABYTES for *_, times, peak in results)


def _open(path: Path) -> apsw.Connection:
    db = apsw.Connection(str(path))
    db.pragma("synchronous", "OFF")
    return db


def _bare_copy(folder: Path) -> float:
    path = Path(shutil.copy(folder / "app.db", folder / "bare.db"))
    with closing(_open(path)) as db:
        started = time.perf_counter()
        db.execute(_BARE)
        seconds = time.perf_counter() - started
    path.unlink()
    return seconds


def _migrate(folder: Path, proposal: str) -> Run:
    return watch([*IDLINT, "migrate", "schema.sql", "--db=app.db", "--proposal", proposal], folder)
