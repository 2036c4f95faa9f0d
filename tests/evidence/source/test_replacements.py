"""The line that idlint shows is applied, with the imports that its note names, and run.

`scripts/install-generators` installs the libraries. Each case is a file whose `run` inserts one row.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.migrate.careless import tool

LIBRARIES = Path(__file__).parents[3] / ".tools" / "generators"
INSERT = '"INSERT INTO notes (id) VALUES (?)"'
DASHED = r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
HEX = DASHED.replace("}-", "}")
ROWS = 50


@pytest.fixture(autouse=True)
def _installed():
    tool(LIBRARIES / "installed", "the id libraries are not installed: run scripts/install-generators")


def rewritten(app, name, source, column):
    """The source with its change, and the statements that the note asks for."""
    key = app.key(f"=== {name}\n{source}", f"CREATE TABLE notes (id {column} PRIMARY KEY);")
    (app.folder.root / name).unlink()
    [change] = [item.change for item in key.evidence] or [None]
    assert change, source
    lines = source.split("\n")
    lines[change.location.line - 1] = change.replacement
    return "\n".join(lines), re.findall("`(.*?)`", change.note), change.note


def assert_ordered(command, folder, cases, **env):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    ids = done.stdout.split()
    assert len(ids) == ROWS * len(cases)
    for n, (*case, form) in enumerate(cases):
        made = ids[n * ROWS : (n + 1) * ROWS]
        assert made == sorted(set(made)), case
        assert all(re.fullmatch(form, value) for value in made), (case, made[0])


PYTHON = [
    ("import uuid", "str(uuid.uuid4())", "CHAR(36)", DASHED),
    ("import uuid as u", "u.uuid4().hex", "CHAR(32)", HEX),
    ("import uuid", "uuid.uuid4().bytes", "BLOB", HEX),
    ("import uuid", "uuid.uuid4().hex.upper()", "CHAR(32)", HEX.upper()),
    ("from uuid import uuid4", "f'n_{uuid4()}'", "TEXT", f"n_{DASHED}"),
    ("from uuid import uuid4\nuuid7 = None", "str(uuid4())", "TEXT", DASHED),
    ("import uuid_utils as uuid", "str(uuid.uuid4())", "TEXT", DASHED),
    ("from uuid_utils.compat import uuid4", "uuid4().hex", "TEXT", HEX),
    ("import fastuuid", "str(fastuuid.uuid4())", "TEXT", DASHED),
    ("import shortuuid", "shortuuid.uuid()", "CHAR(32)", HEX),
    ("from nanoid import generate\nuuid = 1", "generate()", "VARCHAR(36)", DASHED),
    ("from nanoid import generate", "'n_' + generate(size=12)", "VARCHAR(36)", f"n_{HEX}"),
    ("from cuid2 import cuid_wrapper", "cuid_wrapper()()", "TEXT", HEX),
]
PYTHON_MAIN = f"""
import importlib, sys, uuid, uuid6
if sys.version_info < (3, 14):
    uuid.uuid7 = uuid6.uuid7
class db:
    def execute(sql, values):
        print(values[0].hex() if isinstance(values[0], bytes) else values[0] + "")
for n in range({len(PYTHON)}):
    for _ in range({ROWS}):
        importlib.import_module(f"case{{n}}").run(db)
"""


def test_python_replacements_make_ordered_ids_of_the_same_form(app, tmp_path_factory):
    out = tmp_path_factory.mktemp("python")
    for n, (heading, value, column, _) in enumerate(PYTHON):
        source = f"{heading}\ndef run(db):\n    db.execute({INSERT}, [{value}])\n"
        changed, imports, _ = rewritten(app, "a.py", source, column)
        (out / f"case{n}.py").write_text("\n".join((*imports, changed)))
    (out / "main.py").write_text(PYTHON_MAIN)
    assert_ordered([sys.executable, "main.py"], out, PYTHON, PYTHONPATH=str(LIBRARIES / "python"))


NANOID = 'import { nanoid, customAlphabet } from "nanoid";'
ALPHABET = 'customAlphabet("0123456789abcdefghij", 12)'
JAVASCRIPT = [
    ("", "crypto.randomUUID()", "CHAR(36)", DASHED),
    ("", 'crypto.randomUUID().replaceAll("-", "").toUpperCase()', "CHAR(32)", HEX.upper()),
    ('import * as ids from "uuid";', "ids.v4()", "TEXT", DASHED),
    ('import { v4, v7 as next } from "uuid";', "v4()", "TEXT", DASHED),
    ('import { v4 as uuidv7 } from "uuid";', "uuidv7()", "TEXT", DASHED),
    ('const { v4 } = require("uuid");', "v4()", "TEXT", DASHED),
    (NANOID, "nanoid()", "CHAR(32)", HEX),
    (NANOID, "`n_${nanoid()}`", "VARCHAR(38)", f"n_{DASHED}"),
    (NANOID, f"{ALPHABET}()", "TEXT", HEX),
    (NANOID, "$defaultFn(nanoid)", "TEXT", DASHED),
    (NANOID, "$defaultFn(() => nanoid(10))", "TEXT", DASHED),
    (NANOID, f"$defaultFn({ALPHABET})", "TEXT", HEX),
    ('import { createId } from "@paralleldrive/cuid2";', "$defaultFn(createId)", "TEXT", HEX),
    ('import { init } from "@paralleldrive/cuid2";', "$defaultFn(init({ length: 10 }))", "TEXT", HEX),
]
JAVASCRIPT_MAIN = f"""
globalThis.db = {{ run: (sql, id) => console.log(id.valueOf()) }};
globalThis.text = () => ({{ $defaultFn: (make) => make }});
globalThis.sqliteTable = (name, columns) => console.log(columns.id());
for (const name of process.argv.slice(2)) {{
  await import(name);
  for (let n = 0; n < {ROWS}; n++) globalThis.run();
}}
"""


def test_javascript_replacements_make_ordered_ids_of_the_same_form(app, tmp_path_factory):
    out, names = tmp_path_factory.mktemp("javascript"), []
    (out / "node_modules").symlink_to(LIBRARIES / "node_modules", target_is_directory=True)
    for n, (heading, value, column, _) in enumerate(JAVASCRIPT):
        model = f'const notes = sqliteTable("notes", {{ id: text("id").{value} }})'
        body = model if value.startswith("$") else f"db.run({INSERT}, {value})"
        source = f"{heading}\nglobalThis.run = () => {{\n  {body};\n}};\n"
        changed, imports, _ = rewritten(app, "a.js", source, column)
        names.append(f"./case{n}.{'cjs' if 'require' in heading else 'mjs'}")
        (out / names[-1]).write_text("\n".join((*imports, changed)))
    (out / "main.mjs").write_text(JAVASCRIPT_MAIN)
    assert_ordered(
        [tool(shutil.which("node"), "Node.js is not installed"), "main.mjs", *names], out, JAVASCRIPT
    )


GOOGLE, SATORI = '"github.com/google/uuid"', 'uuid "github.com/satori/go.uuid"'
GOFRS, PBORMAN = '"github.com/gofrs/uuid/v5"', '"github.com/pborman/uuid"'
GO_NANOID = 'gonanoid "github.com/matoous/go-nanoid/v2"'
GO = {
    "go": [
        (GOOGLE, "var id uuid.UUID = uuid.New()", "TEXT", DASHED),
        (f"guuid {GOOGLE}", "var id string = guuid.NewString()", "TEXT", DASHED),
        (GOOGLE, "id, _ := uuid.NewRandom()", "TEXT", DASHED),
        (GOFRS, "id, _ := uuid.NewV4()", "TEXT", DASHED),
        (f"gofrs {GOFRS}", "id := gofrs.Must(gofrs.NewV4())", "TEXT", DASHED),
        (SATORI, "var id uuid.UUID = uuid.NewV4()", "TEXT", DASHED),
        (SATORI, "id := uuid.NewV4().String()", "TEXT", DASHED),
        (PBORMAN, "var id uuid.UUID = uuid.NewRandom()", "TEXT", DASHED),
        (PBORMAN, "var id string = uuid.New()", "TEXT", DASHED),
        ('"uuid"', "var id uuid.UUID = uuid.New()", "TEXT", DASHED),
        ('std "uuid"', "id := std.NewV4().String()", "TEXT", DASHED),
        (GO_NANOID, "uuid := 1; _ = uuid; id := gonanoid.Must()", "TEXT", DASHED),
        (GO_NANOID, "id := gonanoid.Must(12)", "CHAR(32)", HEX),
    ],
    "go-satori": [
        (SATORI, "id, _ := uuid.NewV4()", "TEXT", DASHED),
        (SATORI, "id := uuid.Must(uuid.NewV4())", "TEXT", DASHED),
    ],
}
GO_MAIN = f"""package main
import "fmt"
type DB struct{{}}
func (DB) Exec(sql string, id any) {{ fmt.Println(id) }}
func main() {{
    for _, run := range []func(DB){{%s}} {{
        for range {ROWS} {{ run(DB{{}}) }}
    }}
}}
"""


@pytest.mark.parametrize("module", GO)
def test_go_replacements_compile_and_make_ordered_ids_of_the_same_type(app, tmp_path_factory, module):
    out, cases = tmp_path_factory.mktemp("go"), GO[module]
    shutil.copytree(LIBRARIES / module, out, dirs_exist_ok=True)
    for n, (imported, line, column, _) in enumerate(cases):
        source = (
            f"package main\nimport {imported}\nfunc run{n}(db DB) {{\n\t{line}\n\tdb.Exec({INSERT}, id)\n}}\n"
        )
        changed, imports, note = rewritten(app, "a.go", source, column)
        package, old, rest = changed.split("\n", 2)
        kept = () if "remove the import" in note else (old,)
        (out / f"case{n}.go").write_text("\n".join((package, *kept, *imports, rest)))
    (out / "main.go").write_text(GO_MAIN % ", ".join(f"run{n}" for n in range(len(cases))))
    assert_ordered(
        [tool(shutil.which("go"), "Go is not installed"), "run", "."], out, cases, GOTOOLCHAIN="auto"
    )
