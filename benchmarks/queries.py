"""Collecting and planning 1,000 queries at most doubles the time of `check --no-bench`."""

import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.process import IDLINT, typical, watch

_TABLES, _MOST_RATIO = 100, 2
_TABLE = """
CREATE TABLE item{n} (
  id INTEGER PRIMARY KEY, owner_id INTEGER NOT NULL, code TEXT NOT NULL UNIQUE, title TEXT, created_at TEXT
);
CREATE INDEX item{n}_owner ON item{n} (owner_id);
"""
#: The last of them needs an index.
_QUERIES = (
    "INSERT INTO item{n} (owner_id, code, title) VALUES (?, ?, ?)",
    "UPDATE item{n} SET title = ? WHERE id = ?",
    "DELETE FROM item{n} WHERE id = ?",
    "SELECT * FROM item{n} WHERE id = ?",
    "SELECT id, title FROM item{n} WHERE code = ?",
    "SELECT count(*) FROM item{n} WHERE owner_id = ?",
    "SELECT * FROM item{n} WHERE owner_id = ? ORDER BY id DESC LIMIT 20",
    "SELECT a.title FROM item{n} a JOIN item0 b ON b.id = a.owner_id WHERE a.code = ?",
    "SELECT * FROM item{n}",
    "SELECT * FROM item{n} WHERE created_at >= ? AND created_at < ?",
)
_CHECK = (*IDLINT, "check", "--no-bench", "--fail-on", "never")


def run(full: bool) -> bool:
    seconds = []
    # The same program twice. In one, each string is written backwards, and so is no query.
    for step in (-1, 1):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "schema.sql").write_text("".join(_TABLE.format(n=n) for n in range(_TABLES)), "utf-8")
            for n in range(_TABLES):
                functions = (
                    f"def query{k}(db, *args):\n    return db.execute({sql.format(n=n)[::step]!r}, args)\n"
                    for k, sql in enumerate(_QUERIES)
                )
                (folder / f"item{n}.py").write_text("\n".join(functions), "utf-8")
            seconds.append(typical([watch(_CHECK, folder) for _ in range(7 if full else 3)]).seconds)
    without, with_queries = seconds
    ratio = with_queries / without
    print_table(
        ("Tables", "No queries", f"{_TABLES * len(_QUERIES):,} queries", "Ratio"),
        [(str(_TABLES), f"{without:.2f} s", f"{with_queries:.2f} s", f"{ratio:.1f} of {_MOST_RATIO}")],
    )
    return ratio <= _MOST_RATIO
