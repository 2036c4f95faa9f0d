"""The cost of searching an application's source for its key generators.

The repository is made here: TypeScript, Python and Go in equal parts, with 60 tables. Each table has a
store and a service that calls it. Every file names a table and calls a generator, so none can be passed
over unread.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.markdown import print_table
from idlint.engine.process import Worker
from idlint.evidence.source import scan
from idlint.read.project import Project
from idlint.read.schemas import read_schemas

TABLES = 60
SECONDS_FOR_5000_FILES = 2.0
REPEATS = 3

# By suffix: a file's heading, a function of no interest, the insert, and its caller.
_LANGUAGES = {
    "ts": (
        'import { randomUUID } from "node:crypto";\n',
        "export function handle{n}(request: Request, {table}: Map<string, string>) {{\n"
        "  // Answers from the cache where it can.\n"
        "  const trace = randomUUID();\n"
        "  return render(`/{table}/${{request.params.id}}`, {{ trace, rows: {table}.get(trace) }});\n}}\n",
        "export function store{Table}(id: string, title: string) {{\n"
        '  db.prepare("INSERT INTO {table} (id, title) VALUES (?, ?)").run(id, title);\n}}\n',
        'import {{ store{Table} }} from "./{table}_store";\n'
        "export const add = (title: string) => store{Table}(randomUUID(), title);\n",
    ),
    "py": (
        "import uuid\n",
        "def handle_{n}(request, {table}):\n"
        '    """Answers from the cache where it can."""\n'
        "    trace = uuid.uuid4()\n"
        '    return render(f"/{table}/{{request.id}}", trace=trace, rows={table}.get(trace))\n\n',
        "def store_{table}(id, title):\n"
        '    db.execute("INSERT INTO {table} (id, title) VALUES (?, ?)", (id, title))\n',
        "from .{table}_store import store_{table}\ndef add(title):\n    store_{table}(uuid.uuid4(), title)\n",
    ),
    "go": (
        'package app\nimport "github.com/google/uuid"\n',
        "// Handle{n} answers from the cache where it can.\n"
        "func Handle{n}(request *Request, {table} map[string]string) error {{\n"
        "\ttrace := uuid.NewString()\n"
        '\treturn render("/{table}/"+request.ID, trace, {table}[trace])\n}}\n',
        "func Store{Table}(id string, title string) {{\n"
        '\tdb.Exec("INSERT INTO {table} (id, title) VALUES (?, ?)", id, title)\n}}\n',
        "func Add{Table}(title string) {{\n\tStore{Table}(uuid.NewString(), title)\n}}\n",
    ),
}

# Run in a new process, so that the imports count.
_WITHOUT_SOURCE = """
import pathlib, sys, time, types
from idlint.read.project import Project
import idlint.model.evidence, idlint.model.schema
schema = types.SimpleNamespace(layout=types.SimpleNamespace(files=["schema.sql"]))
started = time.process_time()
from idlint.evidence.source import scan
scan(Project(pathlib.Path(sys.argv[1])), [schema])
print(time.process_time() - started)
"""


def write_repository(root: Path, files: int) -> None:
    tables = [f"item{n}s" for n in range(TABLES)]
    ddl = "".join(f"CREATE TABLE {table} (id TEXT PRIMARY KEY, title TEXT);\n" for table in tables)
    (root / "schema.sql").write_text(ddl, encoding="utf-8")
    for n in range(files):
        suffix = list(_LANGUAGES)[n % len(_LANGUAGES)]
        heading, filler, insert, caller = _LANGUAGES[suffix]
        table = tables[n % TABLES]
        name, own = {0: (f"{table}_store", insert), 1: (f"{table}_service", caller)}.get(
            n // TABLES, (f"view{n}", "")
        )
        body = "".join(filler.format(n=n * 100 + k, table=table) for k in range(25))
        path = root / suffix / table / f"{name}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(heading + own.format(table=table, Table=table.title()) + body, encoding="utf-8")


def scan_repository(root: Path) -> tuple[float, int]:
    """The least CPU time of a few scans, each listing the files anew, and the keys that were found."""
    with Worker() as worker:
        schemas = read_schemas(Project(root), [root / "schema.sql"], dialect=None, worker=worker)
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        facts = scan(Project(root), schemas)
        times.append(time.process_time() - started)
    return min(times), len(facts.keys)


def run(full: bool) -> bool:
    files = 5000 if full else 500
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "schema.sql").touch()
        command = [sys.executable, "-c", _WITHOUT_SOURCE, str(root)]
        bare = float(subprocess.run(command, capture_output=True, check=True).stdout)
        write_repository(root, files)
        size = sum(path.stat().st_size for path in root.rglob("*.*"))
        seconds, found = scan_repository(root)
    print_table(
        ("Project", "Keys found", "CPU time"),
        [
            ("no source files, imports included", "", f"{bare * 1000:.0f} ms"),
            (f"{files:,} files, {size / 1e6:.0f} MB", f"{found} of {TABLES}", f"{seconds:.2f} s"),
        ],
    )
    print(f"Target: every key, and at most {SECONDS_FOR_5000_FILES:.0f} s at 5,000 files (--full).")
    return found == TABLES and (not full or seconds <= SECONDS_FOR_5000_FILES)
