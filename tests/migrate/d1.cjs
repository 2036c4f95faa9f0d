// Runs jobs on Miniflare's D1, each on a database of its own. Reads a JSON list from stdin, and prints for each
// job the error, if any, and every definition and row before and after.
const { Miniflare } = require("miniflare");
const { unstable_splitSqlQuery: split } = require("wrangler");
const { drizzle } = require("drizzle-orm/sqlite-proxy");
const { migrate } = require("drizzle-orm/sqlite-proxy/migrator");

const batch = (db, sql) => db.batch(split(sql).map((statement) => db.prepare(statement)));

const runners = {
  // As `wrangler d1 migrations apply` and `wrangler d1 execute` do.
  wrangler: (db, job) => batch(db, job.script),
  // As drizzle-kit's d1-http does: one request for each piece, and no transaction.
  drizzle: (db, job) =>
    migrate(
      drizzle(async (sql, values) => ({ rows: await db.prepare(sql).bind(...values).raw() })),
      async (pieces) => {
        for (const sql of pieces) await db.prepare(sql).run();
      },
      { migrationsFolder: job.folder },
    ),
};

async function contents(db) {
  const own = "name NOT GLOB '_cf_*' AND tbl_name NOT GLOB '__drizzle*'";
  const objects = await db.prepare(`SELECT name, type, sql FROM sqlite_master WHERE ${own}`).raw();
  const found = { definitions: Object.fromEntries(objects.map(([name, , sql]) => [name, sql])), rows: {} };
  for (const [name, type] of objects) {
    if (type === "table") found.rows[name] = await db.prepare(`SELECT * FROM "${name}"`).raw();
  }
  return found;
}

async function main(jobs) {
  const d1Databases = jobs.map((_, number) => `DB${number}`);
  const miniflare = new Miniflare({ modules: true, script: "export default {}", d1Databases, cf: false });
  const results = [];
  try {
    for (const [number, job] of jobs.entries()) {
      const db = await miniflare.getD1Database(d1Databases[number]);
      await batch(db, job.start);
      const before = await contents(db);
      const error = await runners[job.runner](db, job).then(() => null, (thrown) => thrown.message);
      results.push({ before, error, after: await contents(db) });
    }
  } finally {
    await miniflare.dispose();
  }
  console.log(JSON.stringify(results));
}

main(JSON.parse(require("fs").readFileSync(0, "utf8")));
