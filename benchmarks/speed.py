"""idlint beside sqlfluff, squawk and syntaqlite, which this installs into .tools/peers.

Each tool does its own, different job on the same files. All times are of the whole process.
IDLINT_MIGRATIONS adds the first check of a real application: name its folder of SQLite migrations.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw

import idlint
from benchmarks.markdown import print_table
from benchmarks.process import IDLINT, Run, typical, watch
from idlint.measure.sqlite.table import LARGE_FILL_KIB, TableInSqlite
from idlint.measure.versions import table_version
from idlint.model.profile import Profile

_PEERS = Path(__file__).parent.parent / ".tools" / "peers"
_PACKAGES = ("sqlfluff==4.5.0", "squawk-cli==2.70.0", "syntaqlite==0.13.5")
_TYPES = ("TEXT", "INTEGER", "REAL", "TEXT NOT NULL", "INTEGER NOT NULL")
#: A linter's way of saying that it found something.
_FINDINGS = (0, 1)

_EVENT = "CREATE TABLE event (id BLOB PRIMARY KEY, data BLOB) WITHOUT ROWID"
_NATIVE_FILL = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
INSERT INTO event SELECT randomblob(16), randomblob(40) FROM n
"""


def run(full: bool) -> bool:
    peers, repeats = _install_peers(), 5 if full else 1
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = {f"{count} tables": _write_schema(folder / str(count), count) for count in (5, 50, 500)}
        inputs["1,000 migrations"] = _write_migrations(folder / "series" / "migrations")
        times = {title: _side_by_side(path, peers, repeats) for title, path in inputs.items()}
        print_table(
            ("Input", *times["5 tables"]),
            ((title, *(f"{run.seconds:.2f} s" for run in runs.values())) for title, runs in times.items()),
        )
        (plain, fluff, *_), (large, *_) = times["50 tables"].values(), times["500 tables"].values()
        check, project = [*IDLINT, "check", "schema.sql"], inputs["50 tables"].parent
        measured = watch(check, project)
        pairs = [(watch(check, project), watch([*check, "--no-bench"], project)) for _ in range(repeats)]
        cached, unmeasured = (typical(runs) for runs in zip(*pairs, strict=True))
        fills = [_fills(folder, 1_000_000 if full else 100_000) for _ in range(min(repeats, 3))]
        fill, native = (min(seconds) for seconds in zip(*fills, strict=True))
    targets = [
        _target("`--no-bench`, 50 tables", plain.seconds, "sqlfluff", fluff.seconds, 1 / 8),
        _target("`--no-bench`, 500 tables", large.seconds, "50 tables", plain.seconds, 10, large, 150),
        _target(
            "Measured, 50 distinct tables", measured.seconds, "sqlfluff", fluff.seconds, 15, measured, 500
        ),
        _target("The same, cached", cached.seconds, "`--no-bench`", unmeasured.seconds, 1.5),
        _target(f"The fill, {'1M' if full else '100k'} rows", fill, "SQLite's own", native, 1.5),
    ]
    if migrations := os.environ.get("IDLINT_MIGRATIONS"):
        targets.append(_first_check(Path(migrations).resolve(), peers, repeats))
    print_table(
        ("Case", "Against", "Time", "Ratio", "At most", "Memory"), (row for row, _ in targets), text_columns=2
    )
    return all(met for _, met in targets)


def _first_check(migrations: Path, peers: Path, repeats: int) -> tuple[tuple[str, ...], bool]:
    """The folder is checked in its place, where idlint finds the application's source. Nothing is written."""
    with tempfile.TemporaryDirectory() as name:
        lint: list[str | Path] = [peers / "sqlfluff", *_fluff_arguments(Path(name)), migrations]
        fluff = typical([watch(lint, Path(name), codes=_FINDINGS) for _ in range(min(repeats, 3))])
    first = watch([*IDLINT, "check", "--no-cache", "."], migrations, codes=_FINDINGS)
    return _target("First check of an application", first.seconds, "sqlfluff", fluff.seconds, 4, first, 500)


def _target(
    case: str, seconds: float, other: str, theirs: float, most: float, run: Run | None = None, limit: int = 0
) -> tuple[tuple[str, ...], bool]:
    memory = f"{run.megabytes:.0f} of {limit} MB" if run else ""
    row = (case, other, f"{seconds:.2f} s", f"{seconds / theirs:.3g}", f"{most:g}", memory)
    return row, seconds / theirs <= most and (run is None or run.megabytes < limit)


def _install_peers() -> Path:
    scripts = _PEERS / ("Scripts" if sys.platform == "win32" else "bin")
    if not scripts.exists():
        venv.create(_PEERS, with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", *_PACKAGES]
    subprocess.run([scripts / "python", *install], check=True)
    return scripts


def _side_by_side(schema: Path, peers: Path, repeats: int) -> dict[str, Run]:
    """The tools take turns. The first round only warms the caches, and sqlfluff's slow cases run once."""
    folder, path = schema.parent, schema.name
    files = sorted(str(file.relative_to(folder)) for file in schema.glob("*.sql")) or [path]
    fluff = [*_fluff_arguments(folder), path]
    commands: dict[str, list[str | Path]] = {
        "idlint `--no-bench`": [*IDLINT, "check", "--no-bench", path],
        "sqlfluff": [peers / "sqlfluff", *fluff],
        "squawk": [peers / "squawk", *files],
        "syntaqlite": [peers / "syntaqlite", "analyze", *files],
    }
    runs: dict[str, list[Run]] = {tool: [] for tool in commands}
    for _ in range(repeats + 1):
        for tool, command in commands.items():
            if not runs[tool] or runs[tool][0].seconds < 10:
                runs[tool].append(watch(command, folder, codes=_FINDINGS))
    return {tool: typical(found[1:] or found) for tool, found in runs.items()}


def _fluff_arguments(folder: Path) -> list[str | Path]:
    """By default sqlfluff passes over a file above 20 kB, and would do no work."""
    path = folder / "sqlfluff.cfg"
    path.write_text("[sqlfluff]\nlarge_file_skip_byte_limit = 0\nmax_parse_nodes = 0\n", encoding="utf-8")
    return ["lint", "--dialect", "sqlite", "--config", path]


def generated_tables(count: int) -> Iterator[tuple[str, str]]:
    """A table and its index, valid in SQLite and PostgreSQL. No two have the same shape.

    They have 8 columns on average, as the tables of real applications do.
    """
    chance, seen = random.Random(1), set()
    while len(seen) < count:
        types = tuple(chance.choices(_TYPES, k=chance.randint(3, 9)))
        if types not in seen:
            seen.add(types)
            name = f"t{len(seen)}"
            columns = "".join(f"    c{n} {kind},\n" for n, kind in enumerate(types))
            yield (
                f"CREATE TABLE {name} (\n    id TEXT NOT NULL PRIMARY KEY, -- idlint: key=uuid4\n"
                f"{columns}    created_at INTEGER NOT NULL\n);\n",
                f"CREATE INDEX {name}_created ON {name} (created_at);\n",
            )


def _write_schema(folder: Path, count: int) -> Path:
    folder.mkdir()
    path = folder / "schema.sql"
    path.write_text("\n".join(map("".join, generated_tables(count))), encoding="utf-8")
    return path


def _write_migrations(folder: Path) -> Path:
    """200 tables, each made by one migration, indexed by the next, and widened by three more."""
    folder.mkdir(parents=True)
    steps = [
        step
        for n, statements in enumerate(generated_tables(200), 1)
        for step in (*statements, *(f"ALTER TABLE t{n} ADD COLUMN extra{k} TEXT;\n" for k in range(3)))
    ]
    for number, step in enumerate(steps, 1):
        (folder / f"{number:04}_step.sql").write_text(step, encoding="utf-8")
    return folder


def _fills(folder: Path, rows: int) -> tuple[float, float]:
    """Seconds for idlint's fill, and for SQLite to make and insert such rows under the same settings."""
    (folder / "event.sql").write_text(f"{_EVENT}; -- idlint: key=uuid4\n", encoding="utf-8")
    [schema] = idlint.check("event.sql", cwd=folder, bench=False).schemas
    ours, theirs, profile = folder / "ours.db", folder / "theirs.db", Profile()
    started = time.perf_counter()
    bench = TableInSqlite(table_version(schema, "event", rows, profile), ours, profile, lambda _: None)
    bench.prepare()
    bench.create()
    bench.fill_to(rows)
    middle = time.perf_counter()
    with closing(apsw.Connection(str(theirs))) as db:
        settings = f"journal_mode = off; PRAGMA synchronous = off; PRAGMA cache_size = -{LARGE_FILL_KIB}"
        db.execute(f"PRAGMA {settings}; {_EVENT}; {_NATIVE_FILL}", (rows,)).fetchall()
    ended = time.perf_counter()
    ours.unlink()
    theirs.unlink()
    return middle - started, ended - middle
