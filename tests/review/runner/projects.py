"""Two migrations in each runner's layout. The second is given."""

import json

FIRST = "CREATE TABLE plot (id INTEGER PRIMARY KEY, soil TEXT);\n"
NEXT = "ALTER TABLE plot ADD size INTEGER;\n"
BREAK = "--> statement-breakpoint\n"


def numbered(sql=NEXT):
    return {"migrations/1_a.sql": FIRST, "migrations/2_b.sql": sql}


def marked(up, down, sql, option):
    return {
        "migrations/1_a.sql": f"{up}\n{FIRST}{down}\n",
        "migrations/2_b.sql": f"{up}{option}\n{sql}{down}\n",
    }


def goose(sql=NEXT, option=""):
    return marked("-- +goose Up", "-- +goose Down", sql, option)


def dbmate(sql=NEXT, option=""):
    return marked("-- migrate:up", "-- migrate:down", sql, option)


def sql_migrate(sql=NEXT, option=""):
    return marked("-- +migrate Up", "-- +migrate Down", sql, option)


def golang_migrate(sql=NEXT, first=FIRST):
    return {"migrations/1_a.up.sql": first, "migrations/2_b.up.sql": sql}


def sqlx(sql=NEXT, version="0.8"):
    return numbered(sql) | {"Cargo.toml": f'[dependencies]\nsqlx = {{ version = "{version}" }}\n'}


def diesel(*dependencies):
    manifest = "\n".join(['[dependencies]\ndiesel = "2"', *dependencies])
    return {"migrations/1_a/up.sql": FIRST, "migrations/2_b/up.sql": NEXT, "Cargo.toml": manifest}


def flyway(sql=NEXT):
    return {"migrations/V1__a.sql": FIRST, "migrations/V2__b.sql": sql}


def atlas(sql=NEXT):
    return numbered(sql) | {"migrations/atlas.sum": ""}


def prisma(sql=NEXT):
    return {"migrations/1_a/migration.sql": FIRST, "migrations/2_b/migration.sql": sql}


def d1(sql=NEXT):
    return numbered(sql) | {"wrangler.toml": "[[d1_databases]]"}


def drizzle(*drivers, sql=NEXT):
    return numbered(sql) | {
        "migrations/meta/_journal.json": json.dumps({"entries": [{"tag": "1_a"}, {"tag": "2_b"}]}),
        "package.json": json.dumps({"dependencies": dict.fromkeys(drivers, "*")}, indent=1),
    }
