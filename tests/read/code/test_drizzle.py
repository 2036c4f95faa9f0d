"""Drizzle's models, where no migrations are committed."""

import subprocess

import pytest

import idlint
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from tests.migrate.test_runners import MODULES, program
from tests.read.code.real_catalogue import counters, keys, references, shapes, types
from tests.read.workspace import names, unchecked

PROJECT = {
    "package.json": '{"dependencies": {"drizzle-orm": "0.45"}}',
    "drizzle.config.ts": """import { defineConfig } from "drizzle-kit";
export default defineConfig({
  dialect: "sqlite", schema: "./src/schema/*.ts", casing: "snake_case", dbCredentials: { url: "real.db" },
});
""",
    "src/shared.ts": """import { sql } from "drizzle-orm";
import { customType, integer, sqliteTableCreator, text } from "drizzle-orm/sqlite-core";

const PREFIX = "app";
export const createTable = sqliteTableCreator((name) => `${PREFIX}_${name}`);
export enum Role { Admin = "admin", Guest = "guest" }
export const stamps = {
  createdAt: integer({ mode: "timestamp" }).notNull().default(sql<number>`(unixepoch())`),
  updatedAt: integer().$onUpdate(() => Date.now()),
};
export function key(name = "id") {
  const column = text(name, { length: 36 });
  return column.primaryKey().$defaultFn(() => crypto.randomUUID());
}
export const bytes = customType<{ data: Buffer }>({ dataType() { return "blob"; } });
""",
    "src/schema/people.ts": """import { isNull, sql } from "drizzle-orm";
import * as db from "drizzle-orm/sqlite-core";
import { bytes, createTable, key, Role, stamps } from "../shared";

export const users = createTable("users", {
  id: key(),
  emailAddress: db.text().notNull().unique(),
  homeURL: db.text("Home"),
  role: db.text().$type<Role>().default(Role.Guest),
  bossId: db.text().references((): db.AnySQLiteColumn => users.id, { onDelete: "set null" }),
  "photoSHA256": bytes(),
  score: db.real().default(-1.5),
  isActive: db.integer({ mode: "boolean" }).default(true),
  options: db.text({ mode: "json" }).default({ a: ["b"] }),
  ...stamps,
}, (t) => [
  db.uniqueIndex("by_email").on(sql`lower(${t.emailAddress})`),
  db.index("leaders").on(t.role, t.createdAt).where(isNull(t.bossId)),
  db.check("sane", sql`${t.score} < 100`),
]);
const draft = db.sqliteTable("not_exported", { id: db.int() });
""",
    "src/schema/posts.ts": """import {
  foreignKey, index, int, primaryKey, sqliteTable as table, text, unique,
} from "drizzle-orm/sqlite-core";
import { stamps } from "../shared.js";
import { users as people } from "./people";

export const posts = table("posts", (c) => ({
  id: c.integer().primaryKey({ autoIncrement: true }),
  authorId: c.text().notNull().references(() => people.id, { onDelete: "cascade", onUpdate: "cascade" }),
  slug: c.text({ length: 80 }),
  ...stamps,
}), (t) => {
  return { slugs: unique().on(t.authorId, t.slug), recent: index("recent").on(t.createdAt) };
});
export const votes = table("votes", { userId: text().notNull(), postId: int().notNull() }, (t) => ({
  pk: primaryKey({ columns: [t.userId, t.postId] }),
}));
const notes = table("notes", { userId: text(), postId: int() }, (t) => [
  foreignKey({ columns: [t.userId, t.postId], foreignColumns: [votes.userId, votes.postId] })
    .onDelete("cascade"),
]);
export { notes };
""",
}
SQLITE = 'import { sqliteTable, text } from "drizzle-orm/sqlite-core";\n'


def test_drizzle_kit_builds_the_same_catalogue(workspace):
    kit = program("drizzle-kit")
    ours = workspace.write(PROJECT).one()
    (workspace.root / "node_modules").symlink_to(MODULES, target_is_directory=True)
    done = subprocess.run(
        [kit, "push"], cwd=workspace.root, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert "Changes applied" in done.stdout, done.stdout + done.stderr
    assert (ours.path, ours.unchecked, len(ours.tables)) == ("src/schema", (), 4)
    real = workspace.one("real.db")
    assert shapes(ours) == shapes(real)
    assert counters(ours) == counters(real) == {"posts"}


def test_a_column_stands_where_it_is_written_and_one_file_names_the_whole_schema(workspace):
    schema = workspace.write(PROJECT).one("src/schema/posts.ts")
    assert len(schema.tables) == 4
    assert str(schema.table("posts").column("created_at").location) == "src/shared.ts:8"


def test_a_key_is_traced_through_a_table_creator_and_advice_names_the_fields(workspace):
    report = idlint.check(cwd=workspace.write(PROJECT).root, bench=False)
    assert report.schemas[0].table("app_users").column("id").key.order == "random"
    (finding,) = (f for f in report.findings if (f.rule, f.table) == ("unindexed-foreign-key", "notes"))
    assert str(finding.location) == "src/schema/posts.ts:19"
    assert ".on(table.userId, table.postId)" in finding.proposals[0].advice


def test_postgresql_has_enums_schemas_and_index_methods(workspace):
    text = """import * as pg from "drizzle-orm/pg-core";
import { LEVELS } from "@/levels";
const audit = pg.pgSchema("audit");
export const level = pg.pgEnum("level", LEVELS);
export const users = pg.pgTable("users", {
  id: pg.uuid().primaryKey().defaultRandom(),
  level: level("lvl").notNull().default("low"),
  tags: pg.varchar({ length: 9 }).array().default([]),
  at: pg.timestamp({ precision: 3, withTimezone: true }).defaultNow(),
}, (t) => [pg.index().using("gin", t.tags), pg.index("late").on(t.at.desc().nullsLast())]).enableRLS();
export const log = audit.table("log", {
  n: pg.bigserial({ mode: "number" }).primaryKey(),
  userId: pg.uuid().unique().references(() => users.id),
});
"""
    schema = workspace.write(
        {"src/db.ts": text, "src/levels/index.ts": 'export const LEVELS = ["low", "high"] as const;'}
    ).one()
    users, log = schema.tables
    assert (schema.dialect, schema.unchecked, log.name) == (Dialect.POSTGRES, (), "audit.log")
    assert types(users) == {
        "id": "uuid!",
        "lvl": "level!",
        "tags": "varchar(9)[]",
        "at": "timestamp(3) with time zone",
    }
    assert users.column("lvl").choices == ("low", "high")
    assert users.find_index("users_tags_index").method == "gin"
    assert users.find_index("late").parts[0].descending
    assert keys(log) == {(("n",), True), (("userId",), True)}
    assert references(log) == {(("userId",), "users", "NO ACTION")}


def test_each_engine_and_each_package_is_a_database(workspace):
    table = 'export const a = sqliteTable("a", { b: text() });'
    other = (SQLITE + table).replace("sqlite", "mysql")
    package = PROJECT["package.json"]
    workspace.write({"one/a.ts": SQLITE + table, "one/b.ts": other, "one/package.json": package})
    workspace.write({"two/a.ts": SQLITE + table.replace('"a"', '"c"'), "two/package.json": package})
    assert {(s.path, s.dialect) for s in workspace.read()} == {
        ("one/a.ts", "sqlite"),
        ("one/b.ts", "mysql"),
        ("two/a.ts", "sqlite"),
    }
    assert [s.path for s in workspace.read("one", dialect=Dialect.MYSQL)] == ["one/b.ts"]


def test_a_config_reaches_a_workspace_package_and_a_stray_copy_is_left_out(workspace):
    table = SQLITE + 'export const a = sqliteTable("a", { b: text() });'
    files = {
        "app/drizzle.config.ts": 'export default { schema: "./server/db/index.ts" };',
        "app/server/db/index.ts": 'export * from "@shop/server/db";',
        "server/src/db/index.ts": 'export * from "./a"; export * from "./c";',
        "server/src/db/a.ts": table,
        "server/src/db/c.ts": table.replace('"a"', '"c"').replace("const a", "const c"),
        "server/generated-by-a-tool.ts": table,
    }
    workspace.write(
        files | dict.fromkeys(("app/package.json", "server/package.json"), PROJECT["package.json"])
    )
    schema = workspace.one()
    assert (schema.path, sorted(names(schema))) == ("server/src/db", ["a", "c"])


@pytest.mark.parametrize(
    "rest",
    [
        "...extra() })",
        "c: fromElsewhere() })",
        "c: text().default(process.env.C) })",
        "c: text(process.env.C) })",
        "}, (t) => [t.b].map(make))",
        "}, (t) => { const keys = []; keys.push(make(t.b)); return keys; })",
    ],
)
def test_what_is_known_only_at_run_time_is_reported_and_its_table_is_incomplete(workspace, rest):
    text = f'export const a = sqliteTable("a", {{ b: text(), {rest};\n'
    text += 'export const z = sqliteTable("z", { b: text() });'
    schema = workspace.write({"db.ts": SQLITE + text}).one()
    assert [line for line, _ in unchecked(schema)] == [2]
    assert [table.complete for table in schema.tables] == [False, True]


def test_definitions_that_never_end_and_broken_syntax_are_reported(workspace):
    text = """const again = () => again();
const loop = { ...loop };
export const a = sqliteTable("a", { b: text(), ...loop });
export const c = sqliteTable("c", { b: again() });
export const d = sqliteTable("d", { b: text( });
"""
    schema = workspace.write({"db.ts": SQLITE + text}).one()
    assert "a" in names(schema)
    assert {3, 5, 6} <= {line for line, _ in unchecked(schema)}
    assert not any(table.complete for table in schema.tables)
    with pytest.raises(IdlintError, match="not valid TypeScript"):
        workspace.write({"db.ts": SQLITE + 'export const a = sqliteTable("a", { b: text('}).read()
