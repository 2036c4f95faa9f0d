"""Scripts for Cloudflare D1 and libSQL, which forbid some of SQLite's statements."""

import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import idlint
from idlint.errors import RefusedError
from idlint.migrate.migration import render
from idlint.model import edits as e
from idlint.model.review import Host
from tests.migrate.careless import SETTINGS, contents, database, migrate, plan, run_in_shell, tool, up
from tests.migrate.test_failures import CYCLE, INDEXES, ROWS, SCHEMA
from tests.migrate.test_write import project

MODULES = Path(__file__).parents[2] / ".tools" / "hosts" / "node_modules"
WRANGLER = {"wrangler.toml": '[[d1_databases]]\nbinding = "DB"'}
ITEM = "CREATE TABLE item (id INT PRIMARY KEY, name TEXT);"
JOURNAL = '{"dialect": "sqlite", "entries": [{"tag": "0000_a", "when": 1, "breakpoints": true}]}'
DRIZZLE = {"drizzle/0000_a.sql": ITEM, "drizzle/meta/_journal.json": JOURNAL}
REBUILD = (e.TimeOrderKey("id"), *INDEXES)


def node(*arguments, **keywords):
    tool(MODULES, "Miniflare and libSQL are not installed: run scripts/install-runners")
    environment = os.environ | {"NODE_PATH": str(MODULES)}
    done = subprocess.run(["node", *arguments], capture_output=True, text=True, env=environment, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def for_drizzle(folder, steps):
    (folder / "meta").mkdir(parents=True)
    (folder / "meta" / "_journal.json").write_text(JOURNAL)
    (folder / "0000_a.sql").write_text(render(steps, "--> statement-breakpoint"))
    return str(folder)


def with_fault(steps, start, fault="SELECT no_such_column"):
    """The last statement that starts so fails."""
    place = max(n for n, step in enumerate(steps) if step.sql.startswith(start))
    return (*steps[:place], replace(steps[place], sql=fault), *steps[place + 1 :])


@pytest.mark.parametrize(
    ("files", "path", "host"),
    [
        (WRANGLER | {"migrations/0001_a.sql": ITEM}, "migrations", "D1"),
        (WRANGLER | {"db/schema.sql": ITEM}, "db/schema.sql", "D1"),
        (DRIZZLE | {"drizzle.config.ts": 'driver: "d1-http"'}, "drizzle", "D1"),
        (DRIZZLE | {"drizzle.config.ts": 'dialect: "turso"'}, "drizzle", "libSQL"),
        ({"Cargo.toml": 'libsql = "0.9"', "schema.sql": ITEM}, "schema.sql", "libSQL"),
        ({"Cargo.toml": 'libsqlite3-sys = "0.30"', "schema.sql": ITEM}, "schema.sql", None),
        ({"worker/wrangler.toml": "[[d1_databases]]", "app/schema.sql": ITEM}, "app/schema.sql", None),
        (WRANGLER | {"migrations/1_a.sql": f"-- +goose Up\n{ITEM}"}, "migrations", None),
    ],
)
def test_the_projects_settings_say_what_runs_the_database(folder, files, path, host):
    project(folder, files)
    migration = migrate(folder, "item:rowid-alias", path=path)
    assert re.findall(r"that (\w+) allows", " ".join(migration.notes)) == ([host] if host else [])
    assert ("CREATE TEMP" in migration.script) == (host is None)


@pytest.mark.parametrize("files", [WRANGLER, {"package.json": '"@libsql/client"'}])
def test_idlint_reads_the_migration_back(folder, files):
    project(folder, files | {"migrations/0001_a.sql": SCHEMA})
    migrate(folder, "t:time-ordered-key", path="migrations", write=True)
    (schema,) = idlint.check("migrations", cwd=folder.root, bench=False).schemas
    assert (sorted(schema.table_names), schema.unchecked) == (["audit", "kid", "t"], ())
    assert "julianday" in schema.table("t").sql
    assert len(schema.objects) == 3


def test_d1_completes_a_script_or_changes_nothing_under_wrangler_and_under_drizzle(tmp_path):
    long = "a_table_whose_name_would_not_fit_into_a_pattern"
    indexes = "".join(f"CREATE INDEX i{n} ON t (at, code, body) WHERE at > {n};" for n in range(6))
    cycle, crowded = f"{CYCLE}{ROWS}UPDATE t SET first = 1 + at % 10;", SCHEMA + indexes
    rebuild = plan(SCHEMA, *REBUILD, host=Host.D1)
    named = f"CREATE TABLE {long} (id TEXT PRIMARY KEY); INSERT INTO {long} VALUES ('a');"
    cases = [
        (SCHEMA + ROWS, rebuild.steps, None),
        (SCHEMA + ROWS, rebuild.steps + rebuild.down, None),
        (cycle, plan(CYCLE, *REBUILD, host=Host.D1).steps, None),
        (crowded + ROWS, plan(crowded, *INDEXES, host=Host.D1).steps, None),
        (named, plan(named, e.UseWithoutRowid(), table=long, host=Host.D1).steps, None),
        (f"{SCHEMA}{ROWS}CREATE INDEX mine ON t (body);", rebuild.steps, "not as planned"),
        (SCHEMA + ROWS, with_fault(rebuild.steps, "INSERT OR ABORT INTO t "), "no_such_column"),
    ]
    jobs = []
    for number, (start, steps, _) in enumerate(cases):
        jobs.append({"start": start, "runner": "wrangler", "script": render(steps)})
        jobs.append(
            {"start": start, "runner": "drizzle", "folder": for_drizzle(tmp_path / str(number), steps)}
        )
    results = json.loads(node(Path(__file__).with_name("d1.cjs"), input=json.dumps(jobs)))
    for number, result in enumerate(results):
        before, error, after, expected = *result.values(), cases[number // 2][2]
        assert expected in error if expected else error is None, (number, error)
        assert after["rows"] == before["rows"], number
        assert (after["definitions"] == before["definitions"]) == (bool(expected) or number // 2 == 1), number


def test_in_the_shell_any_one_statement_of_a_d1_script_may_fail(tmp_path):
    original = database(SCHEMA + ROWS)
    migration = plan(SCHEMA, *REBUILD, host=Host.D1)

    def outcome(steps, setting):
        path = tmp_path / "app.db"
        path.write_bytes(original.serialize("main"))
        errors = run_in_shell(path, replace(migration, steps=steps), setting)
        return errors, contents(path)

    before, (_, after) = contents(original), outcome(migration.steps, "keys on")
    assert (after["t"], after["kid"]) == (before["t"], before["kid"])
    assert after != before
    assert all(outcome(migration.steps, setting) == ("", after) for setting in SETTINGS)
    # The last statement only clears up. A SAVEPOINT touches no file, and so cannot cause a rollback.
    for place, step in enumerate(migration.steps[:-1]):
        faults = {"SELECT no_such_column": "keys on", "ROLLBACK": "keys off"}
        for fault, setting in list(faults.items())[: 1 if "SAVEPOINT" in step.sql else 2]:
            steps = (*migration.steps[:place], replace(step, sql=fault), *migration.steps[place + 1 :])
            _, found = outcome(steps, setting)
            found = {name: value for name, value in found.items() if "idlint_shell" not in str(name)}
            assert found in (before, after), (fault, step.sql)


def test_in_the_shell_a_failed_guard_of_a_d1_script_changes_nothing(tmp_path):
    database(f"{ITEM} INSERT INTO item VALUES (1, 'a'), ('x7', 'b')", path := tmp_path / "app.db").close()
    before = contents(path)
    migration = plan(ITEM, e.RowidAlias("id"), table="item", host=Host.D1)
    for setting in SETTINGS:
        assert "not an integer" in run_in_shell(path, migration, setting).splitlines()[0]
        assert contents(path) == before


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        (", ".join(f"c{n}" for n in range(99)), "takes 101 columns, and D1 allows 100"),
        (f"a DEFAULT '{'x' * 100_000}'", "bytes, and D1 allows 100,000"),
    ],
    ids=["columns", "bytes"],
)
def test_a_script_beyond_the_limits_of_d1_is_refused(columns, reason):
    with pytest.raises(RefusedError, match=reason):
        plan(f"CREATE TABLE t (id TEXT PRIMARY KEY, {columns});", e.NotNull(("id",)), host=Host.D1)


def test_a_script_for_libsql_does_without_what_its_server_rejects(tmp_path):
    database(f"{SCHEMA}{ROWS}ANALYZE", path := tmp_path / "app.db").close()
    before = contents(path)
    migration = plan(SCHEMA, *REBUILD, host=Host.LIBSQL, database=path)
    rejected = r"(?i)\btemp\b|^ANALYZE|^PRAGMA (?!defer_foreign_keys)"
    assert not [sql for sql in up(migration) if re.search(rejected, sql)]
    apply = """
    const db = require("drizzle-orm/libsql").drizzle("file:app.db");
    require("drizzle-orm/libsql/migrator").migrate(db, { migrationsFolder: "drizzle" });
    """
    for_drizzle(tmp_path / "drizzle", migration.steps)
    node("-e", apply, cwd=tmp_path)
    after = contents(path)
    assert "julianday" in after["table", "t"]
    assert (after["t"], after["kid"]) == (before["t"], before["kid"])
