"""Under a runner that wraps a migration, an index change is its plain statements, and loses nothing."""

import pytest

import idlint
from idlint.errors import RefusedError
from idlint.model import edits as e
from idlint.model.finding import Severity
from idlint.model.review import Host
from tests.migrate.careless import SETTINGS, contents, database, migrate, plan, run, up
from tests.migrate.test_hosts import DRIZZLE
from tests.migrate.test_write import LAYOUTS, REBUILD, SCHEMA, SQLX, project

INDEXED = f"{SCHEMA}CREATE INDEX again ON t (id); CREATE INDEX twice ON kid (n);\n"
INDEXES = ("t:drop-index", "kid:drop-index", "kid:add-index")
PAIRS = "CREATE TABLE t (a, b); CREATE INDEX by_a ON t (a);"
PAIR = (e.AddIndex("pair", ("a", "b"), unique=True), e.DropIndex("by_a"))
REPEATS = "INSERT INTO t VALUES (1, 1), (1, 1);"
TWICE = "CREATE TABLE t (a UNIQUE, b); CREATE UNIQUE INDEX again ON t (a);"


def indexed(folder, files, schema=INDEXED):
    project(folder, {name: text.replace(SCHEMA, schema) for name, text in files.items()})


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"numbered"}))
def test_creations_come_before_drops_and_nothing_else_is_there(folder, layout):
    indexed(folder, LAYOUTS[layout][0])
    migration = migrate(folder, *INDEXES, path="migrations")
    assert up(migration) == [
        "CREATE INDEX [main].kid_t_id_idx ON kid (t_id)",
        "DROP INDEX [main].again",
        "DROP INDEX [main].twice",
    ]
    assert [step.sql.split()[0] for step in migration.down] == ["CREATE", "CREATE", "DROP"]
    assert migration.script.count("index hint") == 1


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({"schema.sql": SCHEMA}, "schema.sql"),
        ({"schema.sql": SCHEMA, "wrangler.toml": "[[d1_databases]]"}, "schema.sql"),
        (LAYOUTS["numbered"][0], "migrations"),
        (LAYOUTS["numbered"][0] | {"idlint.toml": "transaction = true"}, "migrations"),
        (SQLX | {"idlint.toml": "transaction = false"}, "migrations"),
        (LAYOUTS["golang-migrate"][0] | {"Makefile": "URL = sqlite3://a?x-no-tx-wrap=true"}, "migrations"),
        ({"migrations/1_a.up.sql": f"BEGIN;\n{SCHEMA}COMMIT;"}, "migrations"),
        ({"prisma/migrations/20240101000000_a/migration.sql": SCHEMA}, "prisma/migrations"),
    ],
)
def test_the_guards_stay_where_nothing_is_known_to_undo_a_failure(folder, files, path):
    indexed(folder, files)
    assert "'gate'" in migrate(folder, *INDEXES, path=path).script


@pytest.mark.parametrize(("config", "requests"), [('dialect: "sqlite"', 3), ('driver: "d1-http"', 1)])
def test_drizzle_gets_one_request_where_each_is_a_transaction(folder, config, requests):
    project(folder, DRIZZLE | {"drizzle/0000_a.sql": INDEXED, "drizzle.config.ts": config})
    migration = migrate(folder, *INDEXES, path="drizzle")
    assert (len(migration.steps), len(migration.script.split("--> statement-breakpoint"))) == (3, requests)


@pytest.mark.parametrize("host", Host)
@pytest.mark.parametrize(
    ("schema", "edits", "unfit"),
    [(PAIRS, PAIR, PAIRS + REPEATS), (TWICE, (e.DropIndex("again"),), TWICE.replace("a UNIQUE", "a"))],
    ids=["duplicates", "drift"],
)
def test_an_index_stays_if_the_unique_key_that_takes_over_is_missing(schema, edits, unfit, host):
    statements = up(plan(schema, *edits, host=host, is_wrapped=True))
    if host is Host.D1:
        assert statements == up(plan(schema, *edits, host=host))
        return
    assert len(statements) == len(edits) + 5
    for setting in SETTINGS:
        before = contents(db := database(unfit))
        assert "takes over is missing" in " ".join(run(db, statements, setting))
        assert contents(db) == before
        assert run(db := database(schema), statements, setting) == []
        assert ("index", edits[-1].name) not in contents(db)


def test_duplicates_in_the_real_database_are_refused_with_the_query_that_lists_them(tmp_path):
    database(PAIRS + REPEATS, path := tmp_path / "app.db").close()
    with pytest.raises(RefusedError, match="To list them: SELECT a, b"):
        plan(PAIRS, *PAIR, database=path, is_wrapped=True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("proposals", [INDEXES, (REBUILD, *INDEXES)], ids=["indexes", "rebuild"])
def test_what_idlint_writes_passes_its_own_review(folder, layout, proposals):
    # The second key of `u` makes the script check that the first is there.
    more = "CREATE TABLE u (n INTEGER PRIMARY KEY, a TEXT UNIQUE); CREATE UNIQUE INDEX u_a ON u (a);\n"
    indexed(folder, LAYOUTS[layout][0], INDEXED + more)
    written = migrate(folder, *proposals, "u:drop-index", path="migrations", write=True).written
    # Flyway's repeatable migration runs after the new one.
    report = idlint.check("migrations", cwd=folder.root, bench=False, latest=1)
    (schema,) = report.schemas
    assert (schema.history[0].path, schema.unchecked) == (written[0], ())
    has_down = layout in ("golang-migrate", "goose", "dbmate", "sql-migrate", "diesel")
    assert bool(schema.history[0].down) == has_down
    raised = (f for f in report.findings if f.severity is not Severity.NOTE)
    assert [f.message for f in raised if f.migration or f.location.path in written] == []
