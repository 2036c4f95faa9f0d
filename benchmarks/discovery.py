"""The cost of finding and reading a schema that is kept in code, beside that of the source scan.

The repository is that of `source_scan`, but each table is created by a string in the file that inserts into
it, and there is no SQL file. The reading runs in a new process, so that its memory can be measured.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.process import watch
from benchmarks.source_scan import TABLES, scan_repository, write_repository

TIMES_THE_SCAN = 3
MEGABYTES = 300

_CREATES = {
    ".ts": 'export function create() {{\n  db.exec("{ddl}");\n}}\n',
    ".py": 'def create():\n    db.execute("{ddl}")\n',
    ".go": 'func Create() {{\n\tdb.Exec("{ddl}")\n}}\n',
}
# The replay runs in a child process, whose time and memory count too.
_READ = """
import pathlib, resource, sys, time
from idlint.engine.process import Worker
from idlint.read.project import Project
from idlint.read.schemas import read_schemas
started = time.process_time()
with Worker() as worker:
    schemas = read_schemas(Project(pathlib.Path(sys.argv[1])), [], dialect=None, worker=worker)
child = resource.getrusage(resource.RUSAGE_CHILDREN)
seconds = time.process_time() - started + child.ru_utime + child.ru_stime
pathlib.Path("result").write_text(f"{seconds} {sum(len(schema.tables) for schema in schemas)}")
"""


def _move_schema_into_code(root: Path) -> None:
    (root / "schema.sql").unlink()
    for path in root.rglob("*_store.*"):
        ddl = f"CREATE TABLE {path.parent.name} (id TEXT PRIMARY KEY, title TEXT)"
        with path.open("a", encoding="utf-8") as file:
            file.write(_CREATES[path.suffix].format(ddl=ddl))


def run(full: bool) -> bool:
    files = 5000 if full else 500
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        write_repository(root, files)
        ddl = (root / "schema.sql").read_bytes()
        _move_schema_into_code(root)
        megabytes = watch([sys.executable, "-c", _READ, root], root).megabytes
        seconds, tables = map(float, (root / "result").read_text(encoding="utf-8").split())
        (root / "schema.sql").write_bytes(ddl)
        scan_seconds, _ = scan_repository(root)
    ratio = seconds / scan_seconds
    print_table(
        ("Files", "Tables read", "Source scan", "Discovery and reading", "Ratio", "Peak memory"),
        [
            (
                f"{files:,}",
                f"{tables:.0f} of {TABLES}",
                f"{scan_seconds:.2f} s",
                f"{seconds:.2f} s",
                f"{ratio:.1f}",
                f"{megabytes:.0f} MB",
            )
        ],
    )
    print(
        f"Target: every table and, at 5,000 files (--full), at most {TIMES_THE_SCAN} times the scan's"
        f" CPU time, in under {MEGABYTES} MB."
    )
    return tables == TABLES and (not full or (ratio <= TIMES_THE_SCAN and megabytes < MEGABYTES))
