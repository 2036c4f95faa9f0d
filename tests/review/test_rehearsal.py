"""What running a migration finds, what it takes as meant, and how it mends a fault."""

from contextlib import closing

import apsw
import pytest

from idlint.engine.process import Worker
from idlint.read.project import Project
from idlint.review.mending import repair_for
from idlint.review.rehearsal import is_harmless, rehearse_migration, with_real_rows
from tests.review.rehearsing import KEYS_OFF, WRAPPED, migration, rebuild, summary

SHELF = "id INTEGER PRIMARY KEY, label TEXT, room TEXT, width INTEGER, depth INTEGER"
ALL = "id, label, room, width, depth"
START = f"""CREATE TABLE shelf ({SHELF});
CREATE TABLE jar (id INTEGER PRIMARY KEY, shelf_id INTEGER REFERENCES shelf ON DELETE CASCADE, fruit TEXT);
CREATE TABLE lid (jar_id INTEGER PRIMARY KEY REFERENCES jar ON DELETE CASCADE, colour TEXT NOT NULL);
"""
CASCADES = ["error CASCADE jar", "error CASCADE lid"]


def shelf(columns=SHELF, listed=ALL, selected=None, rest="", verb="INSERT"):
    names = f"({listed})" if listed else ""
    return rebuild("shelf", columns, f"{verb} $ {names} SELECT {selected or listed} FROM shelf {rest}")


@pytest.fixture(scope="module")
def worker():
    with Worker() as started:
        yield started


@pytest.fixture
def run(folder, worker):
    def rehearsed(change, start=START, setup=KEYS_OFF):
        reviewed = migration(folder, worker, start, change, **setup)
        return rehearse_migration(worker, reviewed.revision, reviewed.setup)

    return rehearsed


@pytest.mark.parametrize("foreign_keys", [True, False])
@pytest.mark.parametrize("in_transaction", [True, False])
def test_a_rebuild_cascades_only_where_its_pragma_cannot_work(run, foreign_keys, in_transaction):
    setup = {"foreign_keys": foreign_keys, "in_transaction": in_transaction}
    seen = run(f"PRAGMA foreign_keys = OFF;\n{shelf()}", setup=setup)
    assert summary(seen) == CASCADES * (foreign_keys and in_transaction)


def test_a_loss_that_depends_on_an_unknown_setting_is_a_warning_that_names_it(run):
    seen = run(shelf(), setup={})
    assert summary(seen) == ["warning CASCADE jar", "warning CASCADE lid"]
    assert seen[0].condition == "foreign keys are on"


@pytest.mark.parametrize(
    "frame",
    [
        "PRAGMA foreign_keys = OFF; {}",
        "PRAGMA foreign_keys = OFF; BEGIN; {} COMMIT; VACUUM;",
        "COMMIT; PRAGMA foreign_keys = OFF; BEGIN; {}",
    ],
)
def test_an_unknown_runner_is_taken_to_be_the_one_that_the_file_expects(run, frame):
    assert run(frame.format(shelf()), setup={}) == []


def acting(action):
    return START.replace("shelf ON DELETE CASCADE", f"shelf {action}")


TREE = "id INTEGER PRIMARY KEY, up INTEGER REFERENCES node ON DELETE CASCADE"
UNMET = "colour TEXT NOT NULL CHECK (hex(colour) = '7A' || '7A')"
RENAMED_FIRST = f"""ALTER TABLE shelf RENAME TO was; CREATE TABLE shelf ({SHELF});
INSERT INTO shelf SELECT * FROM was; DROP TABLE was;"""
PUT_BACK = (
    "CREATE TEMP TABLE kept AS SELECT * FROM shelf; DELETE FROM shelf; INSERT INTO shelf SELECT * FROM kept;"
)


@pytest.mark.parametrize(
    ("start", "change", "expected"),
    [
        (acting("ON DELETE SET NULL"), shelf(), ["error CLEARED jar shelf_id"]),
        (acting(""), shelf(), ["error BLOCKED_DROP shelf"]),
        (acting(""), f"PRAGMA defer_foreign_keys = ON; {shelf()}", ["error BLOCKED_DROP shelf"]),
        (
            f"CREATE TABLE node ({TREE});",
            rebuild("node", TREE, "INSERT $ SELECT * FROM node"),
            ["error CASCADE node"],
        ),
        (START, PUT_BACK, CASCADES),
        (START, RENAMED_FIRST, CASCADES),
        (START.replace("colour TEXT NOT NULL", UNMET), shelf(), ["note NOT_REHEARSED", *CASCADES]),
        (START, "DELETE FROM shelf;", []),
        (START, "DELETE FROM shelf WHERE id % 2;", []),
        (START, f"DROP TABLE shelf; CREATE TABLE shelf ({SHELF});", []),
        (START, f"DELETE FROM jar; {shelf()}", []),
        (START, f"{shelf()} DELETE FROM jar;", []),
        (START, "BEGIN; CREATE TABLE t (a); COMMIT;", ["error FAILS"]),
        (START, "VACUUM;", ["error FAILS"]),
    ],
)
def test_with_foreign_keys_on_in_a_transaction(run, start, change, expected):
    assert summary(run(change, start, WRAPPED)) == expected


SWAPPED = "id INTEGER PRIMARY KEY, label TEXT, room TEXT, depth INTEGER, width INTEGER"
STRICTER = SHELF.replace("room TEXT", "room TEXT NOT NULL")
UNIQUE_ROOM = SHELF.replace("room TEXT", "room TEXT UNIQUE")
FRUIT = "(SELECT fruit FROM jar WHERE shelf_id = shelf.id)"
ACCIDENTS = {
    "omitted": (shelf(listed="id, label, width, depth"), "error OMITTED shelf room"),
    "renumbered": (shelf(listed="label, room, width, depth"), "error OMITTED shelf id"),
    "by position": (shelf(SWAPPED, "", "*"), "error SWAPPED shelf depth width"),
    "crossed": (shelf(selected="id, room, label, width, depth"), "error SWAPPED shelf label room"),
    "own name": (shelf(f"{SHELF}, note TEXT", f'{ALL}, "note"'), "error OWN_NAME shelf note"),
    "misspelt": (shelf(selected='id, "lable", room, width, depth'), "error OWN_NAME shelf label"),
    "moving default": (
        "ALTER TABLE shelf ADD at TEXT DEFAULT CURRENT_TIMESTAMP;",
        "error MOVING_DEFAULT shelf",
    ),
    "partial key": (
        "CREATE UNIQUE INDEX i ON shelf (label) WHERE room IS NULL;",
        "warning FAILS shelf label",
    ),
    "no copy": (rebuild("shelf", SHELF, "SELECT 1"), "error UNCOPIED shelf"),
    "all ignored": (shelf(f"{SHELF}, n INT NOT NULL", verb="INSERT OR IGNORE"), "error UNCOPIED shelf"),
    "no column": ("UPDATE shelf SET lable = 1;", "error FAILS shelf"),
    "required": ("ALTER TABLE shelf ADD n INT NOT NULL;", "error FAILS shelf"),
    "never filled": (shelf(f"{SHELF}, n INT NOT NULL"), "error FAILS shelf n"),
    "one default": (
        "ALTER TABLE shelf ADD n DEFAULT 0; CREATE UNIQUE INDEX i ON shelf (n);",
        "warning FAILS shelf n",
    ),
    "swallowed": (
        shelf(UNIQUE_ROOM.replace("UNIQUE", "UNIQUE ON CONFLICT REPLACE")),
        "warning UNCOPIED shelf",
    ),
    "ignored null": (shelf(STRICTER, verb="INSERT OR IGNORE"), "warning UNCOPIED shelf"),
}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_is_found(run, name):
    change, expected = ACCIDENTS[name]
    assert summary(run(change)) == [expected]


@pytest.mark.parametrize(
    "change",
    [
        shelf(rest="WHERE width > depth"),
        shelf(STRICTER, selected="id, label, ifnull(room, ''), width, depth"),
        shelf(SHELF.replace("width INTEGER", "width TEXT")),
        shelf(selected="id, upper(label), NULL, width * 10, depth"),
        shelf(SHELF.replace("room", "place"), ALL.replace("room", "place"), ALL),
        shelf(f"{SHELF}, old_room TEXT", ALL.replace("room", "old_room"), ALL),
        shelf(f"{SHELF}, state TEXT", f"{ALL}, state", f'{ALL}, "open"'),
        shelf(listed="id, label, width, depth") + "UPDATE shelf SET room = 'hall';",
        "CREATE TABLE room AS SELECT id, room FROM shelf;" + shelf(listed="id, label, width, depth"),
        f"UPDATE shelf SET room = '' WHERE room IS NULL; {shelf(STRICTER)}",
        "DELETE FROM shelf WHERE id NOT IN (SELECT min(id) FROM shelf GROUP BY room);" + shelf(UNIQUE_ROOM),
        "ALTER TABLE shelf DROP COLUMN room; ALTER TABLE shelf ADD COLUMN room TEXT;",
        "UPDATE shelf SET width = depth, depth = width;",
        "UPDATE shelf SET room = json_extract(label, '$.room');",
        rebuild(
            "shelf", SHELF.replace("id INTEGER", "id TEXT"), "SELECT 'ids are now text, so start afresh'"
        ),
        "ALTER TABLE lid RENAME TO cap; INSERT INTO shelf (id) VALUES (1);",
    ],
)
def test_an_intention_is_not(run, change):
    assert run(change) == []


@pytest.mark.parametrize(
    "change",
    [
        shelf(STRICTER, selected="id, label, date(room), width, depth"),
        "UPDATE shelf SET room = json_extract(substr(label, 2), '$.room');",
        "UPDATE shelf SET room = slugify(label);",
        "INSERT INTO lid VALUES (1, (SELECT label FROM shelf WHERE id = 1));",
        "PRAGMA writable_schema = ON;",
    ],
)
def test_what_idlint_cannot_imitate_is_said_to_be_unrehearsed(run, change):
    assert summary(run(change)) == ["note NOT_REHEARSED"]


def test_nothing_that_builds_on_an_unread_statement_is_an_error(run):
    start = f"{START} ALTER TABLE shelf ADD COLUMN IF NOT EXISTS height INT;"
    assert summary(run("CREATE INDEX i ON shelf (height);", start)) == ["note NOT_REHEARSED"]


def test_a_driver_that_takes_no_quoted_strings_fails_instead(run):
    seen = run(ACCIDENTS["own name"][0], setup={**KEYS_OFF, "takes_quoted_strings": False})
    assert summary(seen) == ["error FAILS shelf"]


def test_a_fallen_sequence_is_a_note(run):
    columns = "id INTEGER PRIMARY KEY AUTOINCREMENT"
    seen = run(rebuild("t", columns, "INSERT $ SELECT * FROM t"), f"CREATE TABLE t ({columns});")
    assert summary(seen) == ["note SEQUENCE t"]


REAL_ROWS = """
INSERT INTO shelf VALUES (1, 'secret', 'hall', 1, 1), (2, 'SECRET', 'hall', 1, 1), (3, 'c', NULL, -1, 1);
INSERT INTO jar VALUES (1, 1, 'fig'), (2, 2, 'plum');
"""


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (shelf(STRICTER), [3]),
        ("CREATE UNIQUE INDEX i ON shelf (room, width);", ["hall"]),
        ("CREATE UNIQUE INDEX i ON shelf (lower(label));", ["secret"]),
        (shelf(f"{SHELF}, CHECK (width BETWEEN 0 AND 9)"), [3]),
        (shelf(f"{SHELF}, fruit NOT NULL", f"{ALL}, fruit", f"{ALL}, {FRUIT.replace('fruit', 'id')}"), [3]),
    ],
)
def test_a_failure_on_some_rows_comes_with_the_query_that_finds_them(run, change, found):
    [harm] = {seen.harm for seen in run(change)}
    assert harm.severity == "warning"
    with closing(apsw.Connection(":memory:")) as db:
        db.execute(START + REAL_ROWS)
        assert [row[0] for row in db.execute(harm.query)] == found
        with pytest.raises(apsw.ConstraintError):
            db.execute(change)


@pytest.mark.parametrize(
    ("change", "setup", "expected"),
    [
        (f"PRAGMA foreign_keys = OFF;\n{shelf()}", WRAPPED, "CREATE TABLE __kept_lid AS"),
        (shelf(), {**WRAPPED, "no_transaction_marker": "-- no-transaction"}, "-- no-transaction\nPRAGMA"),
        (f"BEGIN;\n{shelf()}COMMIT;", {**WRAPPED, "in_transaction": False}, "= OFF;\nBEGIN;"),
        (ACCIDENTS["omitted"][0], KEYS_OFF, "SELECT id, label, width, depth, room FROM"),
        (ACCIDENTS["by position"][0], KEYS_OFF, "(id, label, room, depth, width)"),
        (ACCIDENTS["crossed"][0], KEYS_OFF, f"SELECT {ALL} FROM"),
        (ACCIDENTS["own name"][0], KEYS_OFF, f"SELECT {ALL} FROM"),
        (ACCIDENTS["moving default"][0], KEYS_OFF, "UPDATE shelf SET at = CURRENT_TIMESTAMP;"),
    ],
)
def test_a_repaired_file_is_harmless_when_it_is_read_again(folder, worker, change, setup, expected):
    reviewed = migration(folder, worker, START, change, **setup)
    seen = rehearse_migration(worker, reviewed.revision, reviewed.setup)
    repaired = repair_for(Project(folder.root), worker, reviewed, seen[0].harm, seen).repaired
    assert expected in repaired
    unwrapped = {"in_transaction": False} if repaired.startswith("-- no-transaction") else {}
    again = migration(folder, worker, START, repaired, **setup | unwrapped)
    assert is_harmless(worker, again.revision, again.setup, [each.text for each in again.setup.statements])


@pytest.mark.parametrize("can_leave", [True, False])
def test_no_repair_is_given_that_would_fire_the_childrens_triggers(folder, worker, can_leave):
    start = f"{START} CREATE TRIGGER t AFTER INSERT ON jar BEGIN UPDATE lid SET colour = ''; END;"
    reviewed = migration(folder, worker, start, shelf(), **WRAPPED, can_leave_transaction=can_leave)
    seen = rehearse_migration(worker, reviewed.revision, reviewed.setup)
    repair = repair_for(Project(folder.root), worker, reviewed, seen[0].harm, seen)
    assert repair.repaired.startswith("COMMIT;") if can_leave else repair is None


@pytest.fixture
def on_database(folder, worker):
    def rehearsed(change, stored=START + REAL_ROWS, setup=KEYS_OFF):
        path = folder.root / "app.db"
        with closing(apsw.Connection(str(path))) as db:
            db.execute(stored)
        content = path.read_bytes()
        reviewed = migration(folder, worker, START, change, path, **setup)
        seen = rehearse_migration(worker, reviewed.revision, reviewed.setup)
        seen = with_real_rows(worker, reviewed, reviewed.revision.after, seen)
        assert path.read_bytes() == content
        return seen

    return rehearsed


def test_a_failure_on_the_real_rows_is_an_error(on_database):
    [seen] = on_database(shelf(STRICTER))
    assert (seen.harm.severity, seen.harm.query) == ("error", "SELECT * FROM shelf WHERE room IS NULL")


def test_the_real_rows_that_are_lost_are_counted(on_database):
    messages = [seen.harm.message for seen in on_database(shelf(), setup=WRAPPED)]
    assert messages[0].startswith("on a copy of app.db, 2 of 2 rows of jar are deleted")


def test_a_sound_migration_is_timed_on_the_copy(on_database):
    [seen] = on_database(shelf())
    assert "holds the write lock for" in seen.harm.message


def test_an_error_that_quotes_a_stored_value_is_left_out(on_database):
    change = "CREATE TABLE t AS SELECT json_extract('{}', label) FROM shelf WHERE id < 9;"
    [seen] = on_database(change)
    assert seen.harm.severity == "error"
    assert "secret" not in repr(seen).lower()


@pytest.mark.parametrize(
    "change", ["ALTER TABLE shelf ADD n INT;", shelf(f"{SHELF}, n"), "INSERT INTO shelf (id) VALUES (9);"]
)
def test_a_database_that_has_had_the_migration_raises_no_alarm(on_database, change):
    assert {seen.harm.severity for seen in on_database(change, START + REAL_ROWS + change)} <= {"note"}


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.mark.parametrize(
    "change",
    [
        f"SELECT count(*) FROM ({ENDLESS} SELECT i FROM n);",
        """PRAGMA max_page_count = 2000000000; CREATE TABLE big (b);
        INSERT INTO big SELECT zeroblob(25000000) FROM shelf;""",
    ],
)
def test_a_hostile_migration_is_stopped_and_never_reaches_the_copy(on_database, change):
    [seen] = on_database(change)
    assert "it was stopped" in seen.harm.message


def test_a_migration_opens_no_file(run, folder):
    path = folder.root / "stolen.db"
    run(f"VACUUM INTO '{path}'; ATTACH '{path}' AS other; CREATE TABLE other.t (a);", setup={})
    assert not path.exists()
