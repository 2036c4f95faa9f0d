"""Real runners apply what idlint writes. `scripts/install-runners` installs them."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.migrate.careless import contents, database, migrate, tool
from tests.migrate.test_write import REBUILD, ROWS, SCHEMA

MODULES = Path(__file__).parents[2] / ".tools" / "runners" / "node_modules"

_MODEL = """
import { sql } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const t = sqliteTable("t", {
  id: text().primaryKey().default(sql`(lower(hex(randomblob(16))))`),
  name: text(),
});
export const kid = sqliteTable("kid", {
  n: integer().primaryKey(),
  t_id: text().references(() => t.id, { onDelete: "cascade" }),
}, (table) => []);
"""
# better-sqlite3 turns foreign keys on, and Drizzle runs everything in one transaction.
_APPLY = """
const { drizzle } = require("drizzle-orm/better-sqlite3");
require("drizzle-orm/better-sqlite3/migrator").migrate(drizzle("app.db"), { migrationsFolder: "drizzle" });
"""


def program(name):
    return tool(MODULES / ".bin" / name, f"{name} is not installed: run scripts/install-runners")


def call(folder, *command, succeeds=True):
    done = subprocess.run(command, cwd=folder.root, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def execute(folder, sql):
    with closing(database(path=folder.root / "app.db")) as db:
        return db.execute(sql).get


def state(folder):
    found = contents(folder.root / "app.db")
    return {key: value for key, value in found.items() if "migrations" not in str(key)}


def assert_rebuilt_with_rows_intact(folder, before):
    after = state(folder)
    assert "julianday" in after["table", "t"]
    assert (after["t"], after["kid"]) == (before["t"], before["kid"])
    assert after["kid"].total() == 2


@pytest.fixture
def dbmate(folder):
    def run(command, **keywords):
        url = "sqlite:app.db?_foreign_keys=on"
        return call(folder, program("dbmate"), "--url", url, "--no-dump-schema", command, **keywords)

    folder.write("db/migrations/20240101000000_init.sql", f"-- migrate:up\n{SCHEMA}-- migrate:down\n")
    run("up")
    execute(folder, ROWS)
    return run


@pytest.mark.parametrize("proposals", [[REBUILD, "kid:add-index"], ["kid:add-index"]])
def test_dbmate_applies_a_migration_and_rolls_it_back(folder, dbmate, proposals):
    before = state(folder)
    migrate(folder, *proposals, path="db/migrations", write=True)
    dbmate("up")
    assert ("index", "kid_t_id_idx") in state(folder)
    if REBUILD in proposals:
        assert_rebuilt_with_rows_intact(folder, before)
    dbmate("rollback")
    assert state(folder) == before


def test_dbmate_shows_why_the_rows_do_not_fit_and_records_nothing(folder, dbmate):
    execute(folder, "INSERT INTO t VALUES ('system', 'no uuid')")
    before = state(folder)
    migrate(folder, "t:binary-uuid", path="db/migrations", write=True)
    assert "t.id holds a value that is not a UUID" in dbmate("up", succeeds=False)
    assert state(folder) == before
    execute(folder, "DELETE FROM t WHERE id = 'system'")
    dbmate("up")
    assert execute(folder, "SELECT length(t_id) FROM kid JOIN t ON id = t_id") == [16, 16]


@pytest.mark.parametrize("drops", [(), ("link:drop-index",)])
def test_dbmate_undoes_plain_statements_on_duplicates_and_completes_without(folder, dbmate, drops):
    link = """CREATE TABLE link (kid_n INT NOT NULL REFERENCES kid, t_id TEXT NOT NULL REFERENCES t);
    CREATE INDEX by_kid ON link (kid_n); CREATE INDEX again ON link (kid_n);"""
    folder.write("db/migrations/20240102000000_link.sql", f"-- migrate:up\n{link}\n-- migrate:down\n")
    dbmate("up")
    execute(folder, "INSERT INTO link SELECT n, t_id FROM kid;" * 2)
    before = state(folder)
    migration = migrate(folder, "kid:add-index", "link:add-unique", *drops, path="db/migrations", write=True)
    assert [step.sql.split()[0] for step in migration.steps[:2]] == ["CREATE", "CREATE"]
    assert "UNIQUE constraint failed: link." in dbmate("up", succeeds=False)
    assert state(folder) == before
    execute(folder, "DELETE FROM link WHERE rowid > 2")
    before = state(folder)
    dbmate("up")
    listed = """SELECT sum("unique"), count(*) FROM pragma_index_list('link')"""
    assert execute(folder, listed) == (1, 3 - len(drops))
    assert ("index", "kid_t_id_idx") in state(folder)
    dbmate("rollback")
    assert state(folder) == before


def test_dbmate_runs_files_in_the_order_in_which_idlint_reads_and_names_them(folder, dbmate):
    wrap = "-- migrate:up\nALTER TABLE t ADD {};\n-- migrate:down\n".format
    folder.write("db/migrations/4_second.sql", wrap("second"))
    folder.write("db/migrations/30_first.sql", wrap("first"))
    assert (
        migrate(folder, REBUILD, path="db/migrations", write=True).written[0].startswith("db/migrations/5_")
    )
    dbmate("up")
    assert execute(folder, "SELECT name FROM pragma_table_info('t')") == ["id", "name", "first", "second"]
    assert "julianday" in state(folder)["table", "t"]


def test_drizzle_applies_the_script_and_its_snapshot_stays_in_step(folder):
    kit = program("drizzle-kit")
    generate = (kit, "generate", "--dialect=sqlite", "--schema=model.ts", "--out=drizzle")
    (folder.root / "node_modules").symlink_to(MODULES, target_is_directory=True)
    folder.write("model.ts", _MODEL)
    call(folder, *generate, "--name=init")
    call(folder, "node", "-e", _APPLY)
    execute(folder, ROWS)
    before = state(folder)

    migration = migrate(folder, REBUILD, "kid:add-index", path="drizzle", write=True)
    default = migration.to_do[0].partition("give id `")[2].removesuffix("`.")
    index = migration.to_do[1].partition(": add `")[2].removesuffix("`.")
    model = _MODEL.replace(".default(sql`(lower(hex(randomblob(16))))`)", default)
    folder.write("model.ts", model.replace("[]", f"[{index}]"))
    call(folder, *generate, "--name=next")
    (folder.root / "drizzle" / "0001_next.sql").write_text(migration.script, encoding="utf-8")
    call(folder, "node", "-e", _APPLY)

    assert_rebuilt_with_rows_intact(folder, before)
    assert ("index", "kid_t_id_idx") in state(folder)
    assert "No schema changes" in call(folder, *generate)
