"""Each runner's transaction, its driver's defaults, and what it refuses."""

import pytest

from idlint.config.settings import Scope, Settings
from idlint.model.engine import Dialect
from tests.review.runner import projects as p
from tests.review.runner.projects import BREAK, NEXT

OFF = "PRAGMA foreign_keys = OFF;\n"
OTHER = "CREATE TABLE seed (id INTEGER PRIMARY KEY);\n"
TRIGGER = "CREATE TRIGGER t AFTER INSERT ON plot BEGIN\n  SELECT 1; -- one\nEND;\n"
MIXED = {"flyway.conf": "flyway.mixed=true"}
BUNDLED = 'libsqlite3-sys = { version = "0.30", features = ["bundled"] }'
OVER_HTTP = {"drizzle.config.ts": 'export default { driver: "d1-http" }'}
MIGRATOR = 'import { migrate } from "drizzle-orm/better-sqlite3/migrator";\nmigrate(db, {});'

WAYS = {
    "goose": (p.goose(), True, False),
    "goose, opted out": (p.goose(option="\n-- +goose NO TRANSACTION"), False, False),
    "dbmate": (p.dbmate(), True, False),
    "dbmate, opted out": (p.dbmate(option=" transaction:false"), False, False),
    "dbmate, only down opted out": (p.dbmate(NEXT + "-- migrate:down transaction:false\n"), True, False),
    "dbmate's URL": (p.dbmate() | {".env": "DATABASE_URL=sqlite:a.db?_foreign_keys=on"}, True, True),
    "a URL in a comment": (p.dbmate() | {".env": "# DATABASE_URL=sqlite:a.db?_fk=1"}, True, False),
    "another's URL": (p.dbmate() | {".env": "CACHE=file:a.db?_fk=1"}, True, None),
    "an option that goose's driver ignores": (p.goose() | {".env": "GOOSE_DBSTRING=a?_fk=1"}, True, None),
    "sql-migrate": (p.sql_migrate() | {"dbconfig.yml": "datasource: a.db?_fk=true"}, True, True),
    "sql-migrate, opted out": (p.sql_migrate(option=" notransaction"), False, False),
    "golang-migrate": (p.golang_migrate(), True, False),
    "its URL": (
        p.golang_migrate() | {"Makefile": "\tmigrate -database sqlite3://a?x-no-tx-wrap=true&_fk=1 up"},
        False,
        True,
    ),
    "its URL is elsewhere": (p.golang_migrate(first=f"BEGIN;\n{p.FIRST}COMMIT;"), None, False),
    "sqlx": (p.sqlx(), True, True),
    "sqlx 0.8 ignores its marker": (p.sqlx(f"-- no-transaction\n{NEXT}"), True, True),
    "sqlx 0.9 obeys it": (p.sqlx(f"-- no-transaction\n{NEXT}", "0.9.0"), False, True),
    "Diesel": (p.diesel(), True, False),
    "Diesel, bundled": (p.diesel(BUNDLED), True, True),
    "Diesel, bundled by a feature": (p.diesel('[features]\nall = ["libsqlite3-sys/bundled"]'), True, None),
    "Diesel, opted out": (
        p.diesel() | {"migrations/2_b/metadata.toml": "run_in_transaction = false"},
        False,
        False,
    ),
    "refinery": (p.flyway() | {"Cargo.toml": 'rusqlite = { features = ["bundled"] }'}, True, True),
    "Flyway": (p.flyway(), True, False),
    "Flyway and the pragma": (p.flyway(OFF + NEXT) | MIXED, False, False),
    "Flyway's own file": (
        p.flyway() | {"migrations/V2__b.sql.conf": "executeInTransaction=false"},
        False,
        False,
    ),
    "Flyway, told to wrap the pragma": (
        p.flyway(OFF + NEXT) | {"migrations/V2__b.sql.conf": "executeInTransaction=true"},
        True,
        False,
    ),
    "Flyway's URL": (p.flyway() | {"flyway.conf": "flyway.url=jdbc:sqlite:a?foreign_keys=on"}, True, True),
    "Atlas": (p.atlas() | {"atlas.hcl": 'url = "sqlite://a?_fk=1"'}, True, False),
    "Atlas, opted out": (
        p.atlas(f"-- atlas:txmode none\n\n{NEXT}") | {"atlas.hcl": 'url = "sqlite://a?_fk=1"'},
        False,
        True,
    ),
    "Atlas, with no blank line": (p.atlas(f"-- atlas:txmode none\n{NEXT}"), True, False),
    "Prisma": (p.prisma(), False, True),
    "D1": (p.d1(), True, True),
    "Drizzle": (p.drizzle(), True, None),
    "Drizzle on better-sqlite3": (p.drizzle("better-sqlite3"), True, True),
    "Drizzle on libSQL": (p.drizzle("@libsql/client"), True, False),
    "drizzle-kit prefers libSQL": (p.drizzle("better-sqlite3", "@libsql/client"), True, False),
    "the code's migrator": (p.drizzle("@libsql/client") | {"scripts/migrate.ts": MIGRATOR}, True, True),
    "Drizzle over HTTP": (p.drizzle("@libsql/client") | OVER_HTTP, True, True),
    "no runner": (p.numbered(), None, None),
}


@pytest.mark.parametrize("name", WAYS)
def test_the_transaction_and_the_foreign_keys(setup_of, name):
    files, *expected = WAYS[name]
    setup = setup_of(files)
    assert [setup.in_transaction, setup.foreign_keys] == expected
    assert setup.refusal is None


def test_the_driver_is_cited_and_decides_about_double_quotes(setup_of):
    setup = setup_of(p.drizzle("better-sqlite3"))
    assert (setup.keys_reason, str(setup.keys_location)) == ("better-sqlite3 turns them on", "package.json:3")
    assert not setup.takes_quoted_strings
    assert setup_of(OVER_HTTP).takes_quoted_strings


def test_a_connection_string_is_cited_with_no_excerpt(setup_of):
    place = setup_of(p.dbmate() | {".env": "\nDATABASE_URL=sqlite:a?_auth_pass=x&_fk=1"}).keys_location
    assert (str(place), place.text) == (".env:2", "")


def test_the_settings_overrule_everything_and_a_schemas_own_win(setup_of):
    settings = Settings(
        foreign_keys=True, transaction=False, schemas={"migrations": Scope(foreign_keys=False)}
    )
    setup = setup_of(p.drizzle("better-sqlite3"), settings)
    assert (setup.in_transaction, setup.foreign_keys) == (False, False)


@pytest.mark.parametrize(
    ("files", "marker"),
    [
        (p.goose(), "-- +goose NO TRANSACTION"),
        (p.dbmate(), "-- migrate:up transaction:false"),
        (p.sqlx(version="0.9"), "-- no-transaction"),
        (p.sqlx(), None),
        (p.golang_migrate(), None),
    ],
)
def test_a_marker_is_offered_only_where_it_is_obeyed(setup_of, files, marker):
    assert setup_of(files).no_transaction_marker == marker


@pytest.mark.parametrize(
    ("files", "line", "reason"),
    [
        (p.goose(NEXT + TRIGGER), 3, "goose cuts this statement at the semicolon on line 4"),
        (p.sql_migrate(TRIGGER), 2, "`-- +migrate StatementBegin`"),
        (p.goose("INSERT INTO plot (soil) VALUES ('a;\nb');\n"), 2, "goose cuts"),
        (p.goose("ALTER TABLE plot ADD a\n"), 2, "lacks a semicolon"),
        (p.goose(f"-- +goose StatementBegin\n{NEXT}"), 3, "lacks `-- +goose StatementEnd`"),
        (p.goose() | {"migrations/2_b.sql": NEXT}, 1, "no line `-- +goose Up`"),
        (p.dbmate() | {"migrations/2_b.sql": f"-- migrate:up\n{NEXT}"}, 1, "no line `-- migrate:down`"),
        (p.drizzle("better-sqlite3", sql=NEXT + OTHER), 2, "better-sqlite3 will not run this statement"),
        (p.drizzle("@libsql/client", sql=NEXT + OTHER), 2, "@libsql/client will not run this statement"),
        (p.drizzle("better-sqlite3", sql=NEXT + BREAK), 2, "has no statement"),
        (p.drizzle("@libsql/client", sql=f"{NEXT}{BREAK}COMMIT;"), 3, "ends its transaction"),
        (p.d1(f"BEGIN;\n{NEXT}COMMIT;"), 1, "D1 does not allow statements that control a transaction"),
        (p.d1(f"{NEXT}create temp table x (a);"), 2, "temporary objects"),
        (p.d1("PRAGMA user_version = 2;"), 1, "this pragma"),
        (p.flyway(NEXT + OFF), 2, "unless `mixed`"),
    ],
)
def test_what_a_runner_refuses(setup_of, files, line, reason):
    refusal = setup_of(files).refusal
    assert reason in refusal.reason
    assert refusal.location.line == line


@pytest.mark.parametrize(
    "files",
    [
        p.goose(f"-- +goose StatementBegin\n{TRIGGER}-- +goose StatementEnd\n"),
        p.goose("-- +goose StatementBegin\nALTER TABLE plot ADD a\n-- +goose StatementEnd\n"),
        p.goose("CREATE TRIGGER t AFTER INSERT ON plot BEGIN SELECT 1; END;\n"),
        p.goose("CREATE TABLE seed (\n  id -- an id;\n);\n"),
        p.dbmate(TRIGGER),
        p.drizzle("better-sqlite3", sql=f"{NEXT.strip()}{BREAK}{TRIGGER}-- the end\n"),
        p.drizzle("better-sqlite3", sql=NEXT + OTHER) | OVER_HTTP,
        p.d1(f"BEGIN TRANSACTION;\n{OFF}{TRIGGER}COMMIT;"),
        p.flyway(OFF),
    ],
)
def test_what_it_takes(setup_of, files):
    assert setup_of(files).refusal is None


def test_goose_cuts_a_function_on_postgresql_too(setup_of):
    function = "CREATE FUNCTION f() RETURNS int AS $$\nBEGIN\n  RETURN 1;\nEND $$ LANGUAGE plpgsql;\n"
    setup = setup_of(p.goose(function), dialect=Dialect.POSTGRES)
    assert "line 4" in setup.refusal.reason
    assert (setup.in_transaction, setup.foreign_keys) == (True, None)
