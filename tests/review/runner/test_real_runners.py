"""What idlint predicts is what real runners do. `scripts/install-runners` installs them."""

import json
import os
import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest

import idlint
from tests.migrate.careless import tool

TOOLS = Path(__file__).parents[3] / ".tools"
START = [
    "CREATE TABLE garden (id INTEGER PRIMARY KEY, soil TEXT NOT NULL DEFAULT 'clay')",
    "CREATE TABLE planting (id INTEGER PRIMARY KEY, garden INTEGER REFERENCES garden (id) ON DELETE CASCADE)",
    "CREATE INDEX planting_garden ON planting (garden)",
]
ROWS = "INSERT INTO garden VALUES (1, 'sand'); INSERT INTO planting VALUES (1, 1), (2, 1), (3, 1)"
REBUILD = [
    "CREATE TABLE next (id INTEGER PRIMARY KEY, soil TEXT NOT NULL DEFAULT 'loam')",
    "INSERT INTO next (id, soil) SELECT id, soil FROM garden",
    "DROP TABLE garden",
    "ALTER TABLE next RENAME TO garden",
]
GUARDED = ["PRAGMA foreign_keys = OFF", *REBUILD, "PRAGMA foreign_keys = ON"]
_MIGRATE = """
const { drizzle } = require("drizzle-orm/%s");
require("drizzle-orm/%s/migrator").migrate(drizzle("%s"), { migrationsFolder: "migrations" });
"""


class Runner:
    """A project whose first migration has been applied, and that has rows."""

    def __init__(self, folder):
        self.folder, self.database = folder, folder.root / "app.db"
        self.add(1, START)
        assert self.apply() == ""
        self.query(ROWS)

    def apply(self):
        """The runner's output, if it fails."""
        command, modules = self.command()
        environment = os.environ | {"NODE_PATH": str(modules), "CHECKPOINT_DISABLE": "1"}
        done = subprocess.run(command, cwd=self.folder.root, env=environment, capture_output=True, text=True)
        return done.stdout + done.stderr if done.returncode else ""

    def query(self, sql):
        with closing(apsw.Connection(str(self.database))) as db:
            return db.execute(sql).get

    def review(self):
        report = idlint.check("migrations", cwd=self.folder.root, bench=False, latest=1, dialect="sqlite")
        return [finding for finding in report.findings if finding.migration]

    def modules(self, name):
        return Path(tool(TOOLS / name / "node_modules", "no runners: run scripts/install-runners"))


class Drizzle(Runner):
    package, entry, url, tools = "better-sqlite3", "better-sqlite3", "app.db", "runners"

    def add(self, number, statements):
        entries = [{"tag": f"{n}_step", "when": n, "breakpoints": True} for n in range(1, number + 1)]
        self.folder.write("package.json", json.dumps({"dependencies": {self.package: "*"}}))
        self.folder.write("migrations/meta/_journal.json", json.dumps({"entries": entries}))
        self.folder.write(
            f"migrations/{number}_step.sql", ";\n--> statement-breakpoint\n".join(statements) + ";"
        )

    def command(self):
        return ["node", "-e", _MIGRATE % (self.entry, self.entry, self.url)], self.modules(self.tools)


class DrizzleOnLibsql(Drizzle):
    package, entry, url, tools = "@libsql/client", "libsql", "file:app.db", "hosts"


class Dbmate(Runner):
    options = ""

    def add(self, number, statements):
        self.folder.write(".env", f"DATABASE_URL=sqlite:app.db{self.options}\n")
        up = "".join(f"{sql};\n" for sql in statements)
        self.folder.write(f"migrations/{number}_step.sql", f"-- migrate:up\n{up}\n-- migrate:down\n")

    def command(self):
        modules, url = self.modules("runners"), f"sqlite:app.db{self.options}"
        return [modules / ".bin" / "dbmate", "-u", url, "-d", "migrations", "--no-dump-schema", "up"], modules


class DbmateWithKeys(Dbmate):
    options = "?_foreign_keys=on"


class Prisma(Runner):
    def add(self, number, statements):
        self.folder.write(
            "schema.prisma", 'datasource db {\n  provider = "sqlite"\n  url = "file:app.db"\n}\n'
        )
        self.folder.write(f"migrations/{number}_step/migration.sql", "".join(f"{s};\n" for s in statements))

    def command(self):
        if not (TOOLS / "prisma" / "installed").exists():
            pytest.skip("Prisma's engine is not installed: scripts/install-runners tries to")
        modules = self.modules("prisma")
        return [modules / ".bin" / "prisma", "migrate", "deploy"], modules


def assert_rebuilt_with_no_loss(runner):
    assert runner.review() == []
    assert runner.apply() == ""
    assert runner.query("SELECT count(*) FROM planting JOIN garden g ON g.id = garden AND soil = 'sand'") == 3
    assert "loam" in runner.query("SELECT sql FROM sqlite_schema WHERE name = 'garden'")


@pytest.mark.parametrize(
    ("kind", "statements"), [(Drizzle, GUARDED), (DbmateWithKeys, GUARDED), (Prisma, REBUILD)]
)
def test_rows_are_lost_as_predicted_and_the_repair_keeps_them(folder, kind, statements):
    runner = kind(folder)
    before = runner.database.read_bytes()
    runner.add(2, statements)
    [finding] = runner.review()
    assert (finding.rule, finding.severity, finding.table) == ("migration-loses-rows", "error", "planting")
    assert runner.apply() == ""
    assert runner.query("SELECT count(*) FROM planting") == 0

    runner.database.write_bytes(before)
    folder.write(finding.repair.path, finding.repair.repaired)
    assert_rebuilt_with_no_loss(runner)


@pytest.mark.parametrize("kind", [DrizzleOnLibsql, Dbmate, Prisma])
def test_the_same_statements_lose_nothing_elsewhere_as_predicted(folder, kind):
    runner = kind(folder)
    runner.add(2, GUARDED)
    assert_rebuilt_with_no_loss(runner)


@pytest.mark.parametrize(("kind", "error"), [(Drizzle, "more than one statement"), (DrizzleOnLibsql, "")])
def test_a_statement_with_no_breakpoint_before_it_is_not_run_as_predicted(folder, kind, error):
    runner = kind(folder)
    runner.add(2, ["ALTER TABLE garden ADD a TEXT;\nALTER TABLE garden ADD b TEXT"])
    assert [(f.rule, f.severity, f.location.line) for f in runner.review()] == [
        ("migration-fails", "error", 2)
    ]
    output = runner.apply()
    assert error in output if error else output == ""
    assert runner.query("SELECT count(*) FROM pragma_table_info('garden') WHERE name = 'b'") == 0
