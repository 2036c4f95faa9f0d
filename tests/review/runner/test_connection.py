"""Whether the application's code turns foreign keys on for the connection that migrates."""

import pytest

from tests.review.runner import projects as p

GO_MOD = {"go.mod": "require github.com/mattn/go-sqlite3 v1.14.28\n"}
OPEN, UP = 'db, _ := sql.Open("sqlite3", path)', 'goose.Up(db, "migrations")'
KEYED = 'db, _ := sql.Open("sqlite3", path+"?_fk=1")'
ON, OFF = 'db.Exec("PRAGMA foreign_keys = ON")', 'db.Exec("PRAGMA foreign_keys = OFF")'


def go(*lines):
    return 'package store\nimport "github.com/pressly/goose/v3"\n' + "\n".join(lines) + "\n"


def func(head, *body):
    return "\n".join([f"func {head} {{", *body, "}"])


FLAGGED = func("connect(keys bool) *sql.DB", 'if keys { path += "?_fk=1" }', OPEN, "return db")
GO = {
    "nothing is set": (False, func("Start()", OPEN, UP)),
    "the URL": (True, func("Start()", KEYED, UP)),
    "a pragma before": (True, func("Start()", OPEN, ON, UP)),
    "a pragma after": (False, func("Start()", OPEN, UP, ON)),
    "a pragma in a comment": (False, func("Start()", OPEN, f"// {ON}", UP)),
    "off, and on again later": (False, func("Start()", KEYED, OFF, f"defer func() {{ {ON} }}()", UP)),
    "a pragma in a branch": (None, func("Start()", OPEN, f"if strict {{ {ON} }}", UP)),
    "a pragma as a test": (True, func("Start()", OPEN, f"if _, err := {ON}; err != nil {{ return }}", UP)),
    "a list of pragmas": (
        True,
        func(
            "Start()",
            OPEN,
            'pragmas := []string{"PRAGMA foreign_keys = ON"}',
            "for _, each := range pragmas { db.Exec(each) }",
            UP,
        ),
    ),
    "a function that opens": (
        True,
        func("connect() *sql.DB", KEYED, "return db"),
        func("upgrade(db *sql.DB)", UP),
        func("Start()", "conn := connect()", "upgrade(conn)"),
    ),
    "a function that configures": (True, func("tune(db *sql.DB)", ON), func("Start()", OPEN, "tune(db)", UP)),
    "configured afterwards": (
        False,
        func("upgrade(db *sql.DB)", UP),
        func("Start()", OPEN, "upgrade(db)", ON),
    ),
    "a constant": (True, 'const path = "a.db?_fk=1"', func("Start()", OPEN, UP)),
    "a connection of its own": (
        False,
        func("Open() *sql.DB", KEYED, "return db"),
        func("upgrade(path string)", OPEN, UP),
        func("Start()", "app := Open()", "upgrade(app.Path)"),
    ),
    "two in one function": (False, func("Start()", KEYED.replace("db,", "app,"), OPEN, UP)),
    "a flag decides": (None, FLAGGED, func("Start(strict bool)", "db := connect(strict)", UP)),
    "the flag is false": (False, FLAGGED, func("Start()", "db := connect(false)", UP)),
    "the flag is true": (True, FLAGGED, func("Start()", "db := connect(true)", UP)),
    "the flag is a constant": (
        False,
        FLAGGED,
        func("Serve()", "app := connect(true)"),
        func("Start()", "const keys = false", "db := connect(keys)", UP),
    ),
    "the flag is negated": (
        True,
        FLAGGED.replace("if ", "if !"),
        func("Start()", "db := connect(false)", UP),
    ),
    "the flag may change": (
        None,
        FLAGGED,
        func("Start()", "keys := false", "load(&keys)", "db := connect(keys)", UP),
    ),
    "the function changes the flag": (
        None,
        FLAGGED.replace("if ", "keys = keys || strict\nif "),
        func("Start()", "db := connect(false)", UP),
    ),
    "a false flag, and a pragma": (True, FLAGGED, func("Start()", "db := connect(false)", ON, UP)),
    "a false flag, in a branch": (
        None,
        FLAGGED,
        func("Start()", "db := connect(true)", "if old { db = connect(false) }", UP),
    ),
    "a false flag to a private method": (
        False,
        FLAGGED.replace("connect", "(s *Store) dial"),
        func("Start(app *App)", "db := app.data.dial(false)", UP),
    ),
    "two ways that differ": (None, func("Start()", KEYED, UP), func("Repair()", OPEN, UP)),
    "no link is seen": (None, func("Connect()", KEYED), func("Upgrade(db *sql.DB)", UP)),
    "another library opens it": (None, func("Start()", "db := kit.Database(path)", UP)),
    "another driver's option": (None, func("Start()", KEYED.replace("_fk=1", "_pragma=foreign_keys(1)"), UP)),
}


@pytest.mark.parametrize("name", GO)
def test_go(setup_of, name):
    expected, *parts = GO[name]
    assert setup_of(p.goose() | GO_MOD | {"store/db.go": go(*parts)}).foreign_keys is expected


def test_the_line_is_cited(setup_of):
    setup = setup_of(p.goose() | GO_MOD | {"store/db.go": go(func("Start()", OPEN, ON, UP))})
    assert (setup.keys_reason, str(setup.keys_location)) == ("the application turns them on", "store/db.go:5")


def test_a_command_does_not_use_the_applications_connection_nor_its_tests(setup_of):
    files = {"db.go": f"package db\n{func('Connect()', KEYED)}", "db_test.go": go(func("T()", KEYED, UP))}
    assert setup_of(p.goose() | GO_MOD | files).foreign_keys is False


MIGRATE = 'import { migrate } from "drizzle-orm/better-sqlite3/migrator";\n'
CLIENT = 'const sqlite = new Database("a.db");\n'
TURN_OFF, WRAP = 'sqlite.pragma("foreign_keys = OFF");\n', "export const db = drizzle(sqlite);\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/db.ts": f"{MIGRATE}{CLIENT}{WRAP}{TURN_OFF}migrate(db, {{}});"}, False),
        ({"src/db.ts": f"{MIGRATE}{CLIENT}{WRAP}migrate(db, {{}});\n{TURN_OFF}"}, True),
        (
            {
                "src/client.ts": CLIENT + TURN_OFF + WRAP,
                "scripts/migrate.ts": f'{MIGRATE}import {{ db }} from "../src/client";\nmigrate(db, {{}});',
            },
            False,
        ),
    ],
)
def test_typescript(setup_of, files, expected):
    assert setup_of(p.drizzle("better-sqlite3") | files).foreign_keys is expected


@pytest.mark.parametrize(("value", "expected"), [("false", False), ("true", True), ("strict", None)])
def test_an_option_of_sqlx(setup_of, value, expected):
    code = f"""async fn start() {{
        let options = SqliteConnectOptions::new().foreign_keys({value});
        let pool = SqlitePool::connect_with(options).await?;
        sqlx::migrate!().run(&pool).await?;
    }}"""
    assert setup_of(p.sqlx() | {"src/db.rs": code}).foreign_keys is expected


def test_spring_runs_flyway_on_the_applications_connections(setup_of):
    files = {
        "pom.xml": "<artifactId>spring-boot-starter</artifactId>",
        "src/main/java/Db.java": "class Db { void pool() { config.enforceForeignKeys(true); } }",
    }
    assert setup_of(p.flyway() | files).foreign_keys is True


PYTHON = """def start():
    db = sqlite3.connect("a.db")
    db.execute("PRAGMA foreign_keys = ON")
    for file in sorted(Path("migrations").iterdir()):
        db.executescript(file.read_text())
"""
NODE = """function start() {
  const db = new Database("a.db");
  for (const name of readdirSync("./migrations")) {
    db.transaction(() => db.exec(read(name)))();
  }
}"""


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"app/db.py": PYTHON}, (False, True)),
        ({"db.js": NODE, "package.json": '{"dependencies": {"better-sqlite3": "*"}}'}, (True, True)),
        ({"db.js": 'run("./migrations")'}, (None, None)),
    ],
)
def test_the_applications_own_loop(setup_of, files, expected):
    setup = setup_of(p.numbered() | files)
    assert (setup.in_transaction, setup.foreign_keys) == expected


IN_SOURCE = f"""const MIGRATIONS = [
  `{p.FIRST}`,
  `PRAGMA foreign_keys = OFF; {p.NEXT}`,
];
export function migrate() {{
  const db = new Database("a.db");
  for (const sql of MIGRATIONS.slice(db.pragma("user_version", {{ simple: true }}))) {{
    db.transaction(() => db.exec(sql))();
  }}
}}"""
TYPEORM = """import { MigrationInterface, QueryRunner } from "typeorm";
export class Step%d implements MigrationInterface {
  %s
  async up(queryRunner: QueryRunner) { await queryRunner.query(`%s`); }
}"""


def test_migrations_in_source_are_run_by_the_loop_that_uses_their_list(setup_of):
    files = {"migrations/db.ts": IN_SOURCE, "package.json": '{"dependencies": {"better-sqlite3": "*"}}'}
    setup = setup_of(files)
    assert (setup.in_transaction, setup.foreign_keys) == (True, True)


@pytest.mark.parametrize(("line", "expected"), [("", (True, False)), ("transaction = false;", (False, True))])
def test_typeorm_turns_them_off_only_for_its_own_transaction(setup_of, line, expected):
    first, second = 1700000000000, 1700000000001
    files = {
        f"migrations/{first}-Step.ts": TYPEORM % (first, "", p.FIRST),
        f"migrations/{second}-Step.ts": TYPEORM % (second, line, p.NEXT),
    }
    setup = setup_of(files)
    assert (setup.in_transaction, setup.foreign_keys) == expected


BEGINS, KEYS_OFF = "let tx = self.transaction()?;", 'self.execute_batch("PRAGMA foreign_keys = OFF")?;'
ASKS = 'let was_on: bool = self.ask("PRAGMA foreign_keys")?;'


@pytest.mark.parametrize(
    ("drivers", "is_off"),
    [
        ([KEYS_OFF + BEGINS], True),
        ([f"{ASKS} if was_on {{ {KEYS_OFF} }} {BEGINS}"], True),
        ([f"{ASKS} if !was_on {{ {KEYS_OFF} }} {BEGINS}"], False),
        ([f"if self.lenient {{ {KEYS_OFF} }} {BEGINS}"], False),
        ([BEGINS + KEYS_OFF], False),
        ([KEYS_OFF + BEGINS, BEGINS], False),
    ],
)
def test_a_copy_of_the_runner_counts_if_each_of_its_drivers_turns_them_off_in_time(setup_of, drivers, is_off):
    blocks = (f"impl Transaction for C{n} {{ fn execute(&self) {{ {d} }} }}" for n, d in enumerate(drivers))
    files = {
        "migrations/V1__a.sql": p.FIRST,
        "migrations/V2__b.sql": p.NEXT,
        "Cargo.toml": '[dependencies]\nrefinery = { path = "fork" }\nrusqlite = { features = ["bundled"] }',
        "fork/src/lib.rs": "\n".join(["pub trait Migrate {}", *blocks]),
        "src/main.rs": "fn start(conn: &mut C0) { runner().run(conn); }",
    }
    assert (setup_of(files).foreign_keys is False) is is_off
