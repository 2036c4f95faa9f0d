"""Whether runs on a busy machine give the same verdicts and the same page counts."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.markdown import print_table
from idlint.measure.workers import cores

_SCHEMA = """
CREATE TABLE account (id INTEGER PRIMARY KEY);
CREATE TABLE event (
  id BLOB PRIMARY KEY, -- idlint: key=uuid4
  data BLOB            -- idlint: bytes=40
) WITHOUT ROWID;
CREATE TABLE note (id INTEGER PRIMARY KEY, account_id INTEGER NOT NULL REFERENCES account);
"""
# It ends when its input closes, so it cannot outlive this process.
_BUSY = """
import os, sys, threading
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0))).start()
while True: pass
"""
_EXACT = ("verdict", "rows", "bytes", "bytes_per_row", "depth", "fill")


def run(full: bool) -> bool:
    return repeat(20 if full else 3)


def repeat(times: int, *options: str) -> bool:
    runs: list[list[tuple[str, object]]] = []

    def rows(folder: str) -> Iterator[tuple[object, ...]]:
        for number in range(1, times + 1):
            figures = _check(folder, options)
            runs.append([(key, value) for key, value in figures if key in _EXACT or key.startswith("page_")])
            verdicts = ", ".join(str(value) for key, value in figures if key == "verdict")
            time = next(value for key, value in figures if key == "us_per_row")
            yield number, verdicts, len(runs[-1]), "yes" if runs[-1] == runs[0] else "**no**", f"{time:.0f}"

    print(f"`idlint check --no-cache`, beside {cores()} processes that never rest:")
    with tempfile.TemporaryDirectory() as folder, _busy_machine():
        Path(folder, "schema.sql").write_text(_SCHEMA, encoding="utf-8")
        headings = ("Run", "Verdicts", "Counted figures", "All as in run 1", "Bulk insert, us per row")
        print_table(headings, rows(folder), text_columns=2)
    return all(figures == runs[0] for figures in runs)


def _check(folder: str, options: tuple[str, ...]) -> list[tuple[str, object]]:
    """Every plain value in the report, with its key."""
    command = [
        sys.executable,
        "-m",
        "idlint",
        "check",
        "schema.sql",
        "--no-cache",
        "--fail-on=never",
        *options,
    ]
    report = subprocess.run(
        [*command, "--format=json"], cwd=folder, stdout=subprocess.PIPE, check=True
    ).stdout
    found: list[tuple[str, object]] = []
    json.loads(report, object_pairs_hook=lambda pairs: found.extend(p for p in pairs if p[1] is not None))
    return found


@contextmanager
def _busy_machine() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(cores()):
            stack.enter_context(subprocess.Popen([sys.executable, "-c", _BUSY], stdin=subprocess.PIPE))
        yield
