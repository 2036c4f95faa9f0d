"""Large inputs are sampled and not read whole: a database as evidence, and a dump full of INSERTs.

With IDLINT_DUMP set to a real schema dump, it also times an unmeasured check of that.
"""

import os
import tempfile
from contextlib import closing
from pathlib import Path

import apsw

from benchmarks.markdown import print_table
from benchmarks.process import IDLINT, typical, watch

_SCHEMA = """
CREATE TABLE document (id BLOB PRIMARY KEY, body BLOB) WITHOUT ROWID;
CREATE TABLE tag (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE document_tag (document_id BLOB NOT NULL REFERENCES document, tag_id INT NOT NULL REFERENCES tag);
"""
_FILL = """
PRAGMA journal_mode = off; PRAGMA synchronous = off; PRAGMA cache_size = -200000;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :rows)
INSERT INTO document SELECT unhex(printf('%016x', i) || hex(randomblob(8))), zeroblob(900) FROM n;
INSERT INTO tag SELECT NULL, hex(id) FROM document LIMIT 1000;
INSERT INTO document_tag SELECT id, 1 + abs(random() % 1000) FROM document;
"""
_BYTES_PER_ROW = 1060
_CHECK = (*IDLINT, "check", "--no-bench", "--fail-on", "never")


def run(full: bool) -> bool:
    scale = 1 if full else 0.02
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "schema.sql").write_text(_SCHEMA, encoding="utf-8")
        database = _write_database(folder / "app.db", int(5e9 * scale))
        dump = _write_dump(folder / "dump.sql", int(1e9 * scale))
        # A title, the input, idlint's arguments, and the targets in seconds and megabytes.
        cases = [
            ("`--db`", database, ["schema.sql", "--db", database], 5, 200),
            ("A dump of INSERTs", dump, [dump], None, 200),
        ]
        if real := os.environ.get("IDLINT_DUMP"):
            copy = folder / "structure.sql"
            copy.write_bytes(Path(real).read_bytes())
            cases.append(("A real schema dump", copy, [copy], 2, 200))
        rows, met = [], True
        for title, path, arguments, seconds, megabytes in cases:
            taken = typical([watch([*_CHECK, *arguments], folder) for _ in range(3)])
            met &= taken.seconds <= (seconds or taken.seconds) and taken.megabytes <= megabytes
            time = f"{taken.seconds:.1f} s" + (f" of {seconds}" if seconds else "")
            size = f"{path.stat().st_size / 1e6:,.1f} MB"
            rows.append((title, size, time, f"{taken.megabytes:.0f} of {megabytes} MB"))
    print_table(("Input", "Size", "`check --no-bench`", "Memory"), rows)
    return met


def _write_database(path: Path, size: int) -> Path:
    with closing(apsw.Connection(str(path))) as db:
        db.execute(_SCHEMA + _FILL, {"rows": size // _BYTES_PER_ROW}).fetchall()
    return path


def _write_dump(path: Path, size: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write(_SCHEMA)
        while file.tell() < size:
            ids = (os.urandom(16).hex() for _ in range(10_000))
            file.writelines(f"INSERT INTO document VALUES(X'{key}','{key * 3}');\n" for key in ids)
    return path
