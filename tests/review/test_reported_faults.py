"""Faults of the kinds that public bug reports describe, and their correct twins, as a user meets them."""

import pytest

from tests.review.rehearsing import rebuild

RULES = "migration-loses-rows,migration-loses-values,migration-loses-object,migration-fails,broken-reference"
SQLX = {"Cargo.toml": '[dependencies]\nsqlx = { version = "0.8", features = ["sqlite"] }\n'}
HIVE = "id INTEGER PRIMARY KEY, name TEXT NOT NULL, site TEXT"
START = f"CREATE TABLE keeper (id INTEGER PRIMARY KEY);\nCREATE TABLE hive ({HIVE});\n"
WIDER, ALL = f"{HIVE}, notes TEXT", "INSERT $ (id, name, site) SELECT id, name, site FROM hive"
REBUILD = rebuild("hive", WIDER, ALL)
LEAVING = (
    f"COMMIT;\nPRAGMA foreign_keys = OFF;\nBEGIN;\n{REBUILD}COMMIT;\nPRAGMA foreign_keys = ON;\nBEGIN;\n"
)
TRIGGER = (
    "CREATE TRIGGER named AFTER INSERT ON hive BEGIN UPDATE hive SET site = 'x' WHERE id = new.id; END;\n"
)
VIEW = "CREATE VIEW sites AS SELECT id, site FROM hive;\n"
TREE = "id INTEGER PRIMARY KEY, up INTEGER REFERENCES {} (id) ON DELETE CASCADE"
STRICTER = "id INTEGER PRIMARY KEY, name TEXT NOT NULL, site TEXT NOT NULL"
JOINED = "INSERT $ (id, name, site, notes) SELECT h.id, h.name, h.site, f.label FROM hive h {} frame f ON {}"


def frames(action):
    columns = f"id INTEGER PRIMARY KEY, hive_id INTEGER REFERENCES hive (id) {action}, label TEXT"
    return f"{START}CREATE TABLE frame ({columns});\n"


def found(folder, files, **options):
    """Each error and warning, such as `error fails hive`."""
    for name, text in files.items():
        folder.write(name, text)
    report = folder.project("-- README --\n", select=RULES, **options)
    return sorted(
        f"{f.severity} {f.rule.removeprefix('migration-')} {f.table}".strip()
        for f in report.findings
        if f.severity != "note"
    )


def steps(start, change):
    return {"migrations/20240101000000_start.sql": start, "migrations/20240202000000_change.sql": change}


CELLS = (
    "CREATE TABLE cell (id INTEGER PRIMARY KEY, frame_id INTEGER REFERENCES frame (id) ON DELETE CASCADE);"
)
ON_SQLITE = {
    "SET NULL": (frames("ON DELETE SET NULL"), REBUILD, "error loses-values frame"),
    "SET NULL, with keys off": (frames("ON DELETE SET NULL"), LEAVING),
    "RESTRICT": (frames("ON DELETE RESTRICT"), REBUILD, "error fails hive"),
    "RESTRICT, with keys off": (frames("ON DELETE RESTRICT"), LEAVING),
    "grandchildren": (
        frames("ON DELETE CASCADE") + CELLS,
        REBUILD,
        "error loses-rows cell",
        "error loses-rows frame",
    ),
    "deferring does not stop a cascade": (
        frames("ON DELETE CASCADE"),
        f"PRAGMA defer_foreign_keys = ON;\n{REBUILD}",
        "error loses-rows frame",
    ),
    "a self-reference to the old table": (
        f"CREATE TABLE node ({TREE.format('node')});",
        rebuild("node", f"{TREE.format('node')}, n TEXT", "INSERT $ (id, up) SELECT id, up FROM node"),
        "error loses-rows node",
    ),
    "a self-reference to the new table": (
        f"CREATE TABLE node ({TREE.format('node')});",
        rebuild("node", f"{TREE.format('node_new')}, n TEXT", "INSERT $ (id, up) SELECT id, up FROM node"),
    ),
    "NOT NULL with no default": (START, "ALTER TABLE hive ADD queen TEXT NOT NULL;", "error fails hive"),
    "NOT NULL with a default": (START, "ALTER TABLE hive ADD queen TEXT NOT NULL DEFAULT '';"),
    "a required column that the copy omits": (
        START,
        rebuild("hive", f"{HIVE}, queen TEXT NOT NULL", ALL),
        "error fails hive",
    ),
    "a UNIQUE column added": (START, "ALTER TABLE hive ADD tag TEXT UNIQUE;", "error fails hive"),
    "a quoted column that is missing": (
        START,
        rebuild("hive", WIDER, 'INSERT $ SELECT "id", "name", "site", "notes" FROM hive'),
        "error loses-values hive",
    ),
    "OR IGNORE over NULLs": (
        START,
        rebuild("hive", STRICTER, "INSERT OR IGNORE $ SELECT * FROM hive"),
        "warning loses-rows hive",
    ),
    "NULLs filled in": (
        START,
        rebuild("hive", STRICTER, "INSERT OR IGNORE $ SELECT id, name, coalesce(site, '') FROM hive"),
    ),
    "ON CONFLICT REPLACE": (
        START,
        rebuild("hive", f"{HIVE}, UNIQUE (name) ON CONFLICT REPLACE", ALL),
        "warning loses-rows hive",
    ),
    "repeats removed first": (
        START,
        "DELETE FROM hive WHERE id NOT IN (SELECT min(id) FROM hive GROUP BY name);\n"
        "CREATE UNIQUE INDEX one_name ON hive (name);",
    ),
    "a lost trigger": (START + TRIGGER, REBUILD, "warning loses-object hive"),
    "a trigger made again": (START + TRIGGER, REBUILD + TRIGGER),
    "a lost foreign key": (
        frames(""),
        rebuild(
            "frame",
            "id INTEGER PRIMARY KEY, hive_id INTEGER, label TEXT, n INT",
            "INSERT $ SELECT *, 0 FROM frame",
        ),
        "warning loses-object frame",
    ),
    "an index made before the old one goes": (
        f"{START}CREATE UNIQUE INDEX one_name ON hive (name);",
        rebuild("hive", WIDER, f"{ALL};\nCREATE UNIQUE INDEX IF NOT EXISTS one_name ON hive_new (name)"),
        "error loses-object hive",
    ),
    "a view on a dropped column": (
        START + VIEW,
        "ALTER TABLE hive DROP COLUMN site;",
        "error fails hive",
    ),
    "the view dropped first": (START + VIEW, "DROP VIEW sites;\nALTER TABLE hive DROP COLUMN site;"),
    "a rebuild under a view": (START + VIEW, REBUILD, "error fails hive"),
    "a view on a dropped table": (START + VIEW, "DROP TABLE hive;", "error broken-reference sites"),
    "an indexed column dropped": (
        f"{START}CREATE INDEX by_site ON hive (site);",
        "ALTER TABLE hive DROP COLUMN site;",
        "error fails hive",
    ),
    "an inner join": (
        frames("UNIQUE"),
        LEAVING.replace(REBUILD, rebuild("hive", WIDER, JOINED.format("JOIN", "f.hive_id = h.id"))),
        "warning loses-rows hive",
    ),
    "an outer join": (
        frames("UNIQUE"),
        LEAVING.replace(REBUILD, rebuild("hive", WIDER, JOINED.format("LEFT JOIN", "f.hive_id = h.id"))),
    ),
    "a join on the wrong columns": (
        frames("UNIQUE"),
        LEAVING.replace(REBUILD, rebuild("hive", WIDER, JOINED.format("JOIN", "f.label = h.id"))),
        "warning loses-rows hive",
    ),
    "a copy from the new table itself": (
        START,
        rebuild("hive", WIDER, ALL.replace("FROM hive", "FROM hive_new")),
        "error loses-rows hive",
    ),
    "a split": (
        START,
        "CREATE TABLE place (hive_id INTEGER PRIMARY KEY, site TEXT NOT NULL);\n"
        "INSERT INTO place SELECT id, site FROM hive WHERE site IS NOT NULL;\nALTER TABLE hive DROP site;",
    ),
    "a conversion": (
        "CREATE TABLE visit (id INTEGER PRIMARY KEY, at TEXT NOT NULL);",
        rebuild(
            "visit",
            "id INTEGER PRIMARY KEY, at INTEGER NOT NULL",
            "INSERT $ SELECT id, unixepoch(at) FROM visit",
        ),
    ),
    "children kept aside": (
        frames("ON DELETE CASCADE NOT NULL"),
        f"CREATE TEMP TABLE kept AS SELECT * FROM frame;\n{REBUILD}"
        "INSERT INTO frame SELECT * FROM kept;\nDROP TABLE kept;",
    ),
    "children kept aside, but not theirs": (
        frames("ON DELETE CASCADE NOT NULL") + CELLS,
        f"CREATE TEMP TABLE kept AS SELECT * FROM frame;\n{REBUILD}"
        "INSERT INTO frame SELECT * FROM kept;\nDROP TABLE kept;",
        "error loses-rows cell",
    ),
    "children put back beside those that had no parent": (
        frames("ON DELETE CASCADE"),
        f"CREATE TEMP TABLE kept AS SELECT * FROM frame;\n{REBUILD}INSERT INTO frame SELECT * FROM kept;",
        "warning fails frame",
    ),
    "a transaction in a transaction": (START, "BEGIN;\nALTER TABLE hive ADD n INT;\nCOMMIT;", "error fails"),
    "a missing comma": (START, "CREATE TABLE a (x INT NOT NULL y INT);", "error fails a"),
    "a misspelt keyword": (START, "ALTER TABEL hive ADD n INT;", "error fails"),
    "a missing semicolon": (
        START,
        "ALTER TABLE hive ADD n INT\nALTER TABLE hive ADD m INT;",
        "error fails hive",
    ),
    "PostgreSQL's ALTER COLUMN": (START, "ALTER TABLE hive ALTER COLUMN site TYPE INT;", "error fails hive"),
    "libSQL's ALTER COLUMN": (START, "ALTER TABLE hive ALTER COLUMN site TO site INT;", "error fails hive"),
    "an ALTER COLUMN that SQLite has lately gained": (
        START,
        "ALTER TABLE hive ALTER COLUMN name DROP NOT NULL;",
        "warning fails hive",
    ),
    "a syntax error among rows": (START, "INSERT INTO hive VALUES (1, 'a' 'b');", "error fails hive"),
    "a template": (START, "ALTER TABLE hive ADD n INT DEFAULT {{ .Limit }} {{ .More }};"),
    "a template of another kind": (START, "ALTER TABLE hive ADD n INT DEFAULT %(limit)s;"),
    "a command of the shell": (START, ".headers on\nALTER TABLE hive ADD n INT;"),
    "a clause that depends on the build": (START, "DELETE FROM hive ORDER BY id LIMIT 1;"),
}


@pytest.mark.parametrize("name", ON_SQLITE)
def test_on_sqlite_with_keys_on_and_a_transaction(folder, name):
    start, change, *expected = ON_SQLITE[name]
    assert found(folder, SQLX | steps(start, change)) == expected


TURSO = {"package.json": '{"dependencies": {"@libsql/client": "0.15"}}'}


@pytest.mark.parametrize(
    ("files", "change", "expected"),
    [
        (TURSO, "ALTER TABLE hive ALTER COLUMN site TO site INT;", []),
        (TURSO, "CREATE TABLE a (x INT) RANDOM ROWID;", []),
        (TURSO, "CREATE TABLE a (x INT NOT NULL y INT);", ["error fails a"]),
        ({}, "CREATE TABLE a (x INT NOT NULL y INT);", []),
    ],
)
def test_syntax_is_excused_only_by_a_fork_that_has_it_or_by_a_guessed_engine(folder, files, change, expected):
    assert found(folder, files | steps(START, change)) == expected


def test_a_syntax_error_is_placed_in_words_and_quotes_no_row(folder):
    found(folder, SQLX | steps(START, "CREATE TABLE a (x INT NOT NULL y INT);"))
    assert 'syntax error near "y"' in folder.project("-- README --\n", select=RULES).findings[0].message
    found(folder, steps(START, "ALTER TABLE hive ADD n INT\nINSERT INTO hive VALUES (1, 'secret', 'b', 2);"))
    output = folder.run("check", "--no-bench", "--latest", "1", "--format", "json")
    assert output.returncode == 1
    assert "secret" not in output.stdout


def test_a_down_migration_with_a_syntax_error(folder):
    files = {
        name.replace(".sql", ".up.sql"): sql
        for name, sql in steps(START, "ALTER TABLE hive ADD n INT;").items()
    }
    files["migrations/20240202000000_change.down.sql"] = "ALTER TABLE hive DROP COLUMN IF EXISTS n;"
    assert found(folder, SQLX | files) == ["error fails hive"]


def test_a_failure_on_odd_rows_is_not_blamed_on_a_setting_that_only_hid_it(folder):
    found(folder, steps(frames(""), rebuild("hive", STRICTER, ALL)))
    messages = sorted(f.message[:46] for f in folder.project("-- README --\n", select=RULES).findings)
    assert messages == [
        "if foreign keys are on, this statement fails i",
        "this statement fails on a row of hive whose si",
    ]


def test_a_fallen_sequence_is_a_note(folder):
    counted = HIVE.replace("KEY", "KEY AUTOINCREMENT")
    assert not found(folder, SQLX | steps(f"CREATE TABLE hive ({counted});", rebuild("hive", counted, ALL)))
    [note] = folder.project("-- README --\n", select=RULES).findings
    assert "the sequence of hive falls back" in note.message


GOOSE, DBMATE = "-- +goose Up\n{}", "-- migrate:up\n{}\n-- migrate:down\n"
PRAGMA = f"PRAGMA foreign_keys = OFF;\n{REBUILD}"
KEYED = {".env": "DATABASE_URL=sqlite:a.db?_fk=1\nGOOSE_DBSTRING=a.db?_pragma=foreign_keys(1)\n"}


@pytest.mark.parametrize(
    ("line", "form", "way_out"),
    [(1, GOOSE, "-- +goose NO TRANSACTION\n-- +goose Up"), (0, DBMATE, "-- migrate:up transaction:false")],
)
def test_a_pragma_works_only_outside_the_runners_transaction(folder, line, form, way_out):
    files = steps(form.format(frames("ON DELETE CASCADE")), form.format(PRAGMA))
    assert not found(folder, files)
    files[".env"] = KEYED[".env"].splitlines()[line]
    assert found(folder, files) == ["error loses-rows frame"]
    unwrapped = way_out + form[form.index("\n") :]
    assert not found(
        folder, files | steps(form.format(frames("ON DELETE CASCADE")), unwrapped.format(PRAGMA))
    )


ON_SERVERS = {
    "a missing column": ("CREATE INDEX i ON hive (sight);", "error fails hive"),
    "a column added twice": ("ALTER TABLE hive ADD COLUMN site INT;", "error fails hive"),
    "a table made twice": ("CREATE TABLE frame (id INT);", "error fails frame"),
    "a table made if it is missing": ("CREATE TABLE IF NOT EXISTS frame (id INT);",),
    "a column used after its rename": (
        "ALTER TABLE hive RENAME COLUMN site TO place;\nCREATE INDEX i ON hive (site);",
        "error fails hive",
    ),
    "a column used under its new name": (
        "ALTER TABLE hive RENAME COLUMN site TO place;\nCREATE INDEX i ON hive (place);",
    ),
    "a misspelt parent": (
        "CREATE TABLE cell (f INT, FOREIGN KEY (f) REFERENCES frames (id));",
        "error broken-reference cell",
    ),
    "a child dropped before its parent": ("DROP TABLE frame;\nDROP TABLE hive;",),
}
SERVER_START = (
    "CREATE TABLE keeper (id INT PRIMARY KEY);\n"
    "CREATE TABLE hive (id INT PRIMARY KEY, site INT);\n"
    "CREATE TABLE frame (id INT PRIMARY KEY, hive_id INT, FOREIGN KEY (hive_id) REFERENCES hive (id));"
)


@pytest.mark.parametrize("dialect", ["mysql", "postgres"])
@pytest.mark.parametrize("name", ON_SERVERS)
def test_on_a_server(folder, dialect, name):
    change, *expected = ON_SERVERS[name]
    files = {n.replace("/", f"/{dialect}/"): sql for n, sql in steps(SERVER_START, change).items()}
    assert found(folder, files) == expected


@pytest.mark.parametrize(
    ("dialect", "expected"), [("mysql", "error broken-reference frame"), ("postgres", "error fails hive")]
)
def test_a_parent_dropped_before_its_child(folder, dialect, expected):
    files = {
        n.replace("/", f"/{dialect}/"): sql for n, sql in steps(SERVER_START, "DROP TABLE hive;").items()
    }
    assert found(folder, files) == [expected]
