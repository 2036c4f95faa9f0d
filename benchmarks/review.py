"""What reviewing one new migration adds to a check of a 50-table schema."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.process import IDLINT, typical, watch

TABLES, MOST_TIMES, MOST_MEGABYTES = 50, 2, 200

_GIT = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org")
_COLUMNS = "id INTEGER PRIMARY KEY, title TEXT NOT NULL, note TEXT, size INTEGER, created_at INTEGER NOT NULL"
# The first table is the ancestor of all the others, so its rebuild is the most that a migration can touch.
_MIGRATIONS = {
    "A new column": "ALTER TABLE t0 ADD COLUMN colour TEXT;",
    "A rebuild of the root table": f"""PRAGMA foreign_keys = OFF;
BEGIN;
CREATE TABLE t0_new ({_COLUMNS}, colour TEXT);
INSERT INTO t0_new (id, title, note, size, created_at) SELECT id, title, note, size, created_at FROM t0;
DROP TABLE t0;
ALTER TABLE t0_new RENAME TO t0;
COMMIT;
""",
}


def run(full: bool) -> bool:
    repeats, results = 7 if full else 1, []
    command = [*IDLINT, "check", "migrations", "--no-bench"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "migrations").mkdir()
        (folder / "migrations" / "001_start.sql").write_text(_schema(), encoding="utf-8")
        # The first migration has shipped, so only the second is reviewed.
        for arguments in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run([*_GIT, *arguments], cwd=folder, check=True)
        change = folder / "migrations" / "002_change.sql"
        for title, sql in _MIGRATIONS.items():
            runs = []
            for _ in range(repeats + 1):
                plain = watch(command, folder)
                change.write_text(sql, encoding="utf-8")
                runs.append((plain, watch(command, folder)))
                change.unlink()
            # The first pair only writes the bytecode.
            without, reviewed = map(typical, zip(*runs[1:], strict=True))
            results.append((title, without.seconds, reviewed.seconds, reviewed.megabytes))
    print(f"`check --no-bench` on {TABLES} tables, without and with a new migration. Median of {repeats}.")
    print_table(
        ("Migration", "Without", "With", "Ratio", "Memory"),
        ((t, f"{a:.2f} s", f"{b:.2f} s", f"{b / a:.1f}", f"{m:.0f} MB") for t, a, b, m in results),
    )
    print(f"Targets, judged with --full: at most {MOST_TIMES} times, in under {MOST_MEGABYTES} MB.")
    return not full or all(b <= MOST_TIMES * a and peak < MOST_MEGABYTES for _, a, b, peak in results)


def _schema() -> str:
    children = (
        f"CREATE TABLE t{n} ({_COLUMNS},"
        f" parent_id INTEGER NOT NULL REFERENCES t{(n - 1) // 4} ON DELETE CASCADE);"
        f"\nCREATE INDEX t{n}_parent ON t{n} (parent_id);\n"
        for n in range(1, TABLES)
    )
    return f"CREATE TABLE t0 ({_COLUMNS});\n{''.join(children)}"
