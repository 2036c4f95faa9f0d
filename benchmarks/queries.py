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
_CURE = "CREATE INDEX item{n}_created ON item{n} (created_at);\n"
#: The last of them needs that index.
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
    """Once where indexes serve every query, and once where each table also gets a finding and a proposal."""
    rows = []
    for title, table in (("None", _TABLE + _CURE), (str(_TABLES), _TABLE)):
        with tempfile.TemporaryDirectory() as name:
            # The same program twice. In one, each string is written backwards, and so is no query.
            folders = [_write_project(Path(name) / str(step), table, step) for step in (-1, 1)]
            turns = [[watch(_CHECK, folder) for folder in folders] for _ in range(7 if full else 3)]
        rows.append((title, *(typical(runs).seconds for runs in zip(*turns, strict=True))))
    print_table(
        ("Need an index", "No queries", f"{_TABLES * len(_QUERIES):,} queries", "Ratio"),
        [
            (title, f"{bare:.2f} s", f"{whole:.2f} s", f"{whole / bare:.1f} of {_MOST_RATIO}")
            for title, bare, whole in rows
        ],
    )
    return all(whole <= _MOST_RATIO * bare for _, bare, whole in rows)


def _write_project(folder: Path, table: str, step: int) -> Path:
    folder.mkdir()
    (folder / "schema.sql").write_text("".join(table.format(n=n) for n in range(_TABLES)), "utf-8")
    for n in range(_TABLES):
        functions = (
            f"def query{k}(db, *args):\n    return db.execute({sql.format(n=n)[::step]!r}, args)\n"
            for k, sql in enumerate(_QUERIES)
        )
        (folder / f"item{n}.py").write_text("\n".join(functions), "utf-8")
    return folder
