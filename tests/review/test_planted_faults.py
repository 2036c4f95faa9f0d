"""Each kind of fault, planted in a correct rebuild of a random table, is found; and nothing else is."""

import re
from random import Random

import pytest

from idlint.engine.process import Worker
from idlint.errors import RefusedError
from idlint.migrate.changes import TableEdits, apply_changes
from idlint.migrate.migration import render
from idlint.review.rehearsal import is_harmless, rehearse_migration
from tests.edit.schemas import SQLITE, RandomSchema, read
from tests.migrate.careless import plan
from tests.review.rehearsing import migration, summary

TYPES = ["TEXT", "INTEGER", "REAL", "BLOB", "BOOLEAN", "DATETIME", "VARCHAR(12)", "NUMERIC", ""]
NAMES = ["title", "status", "size", "created_at", "is_open", "owner_id", "body", "order", "Mixed Case"]
KEYS = ["id INTEGER PRIMARY KEY", "id TEXT NOT NULL PRIMARY KEY", "id BLOB NOT NULL PRIMARY KEY"]
#: Each fault, and what must be said of it.
FAULTS = {
    None: None,
    "cascade": "error CASCADE child",
    "set null": "error CLEARED child item_id",
    "restrict": "error BLOCKED_DROP item",
    "no copy": "error UNCOPIED item",
    "omitted": "error OMITTED item {0}",
    "swapped": "error SWAPPED item {1} {0}",
    "own name": "error OWN_NAME item extra",
    "not null": "warning FAILS item {0}",
    "unique": "warning FAILS item {0}",
    "required": "error FAILS item extra",
    "misspelt": "error FAILS item",
}


@pytest.fixture(scope="module")
def worker():
    with Worker() as started:
        yield started


def planted(seed, fault):
    """A schema, a rebuild of its table `item` with the fault, and the names of that table's columns."""
    random = Random(seed)
    names = random.sample(NAMES, random.randint(2, 6))
    key, storage = random.choice(KEYS), random.choice(["", " WITHOUT ROWID"])
    columns = [f'"{name}" {random.choice(TYPES)}' for name in names]
    action = {"set null": "SET NULL", "restrict": "RESTRICT"}.get(fault, "CASCADE")
    start = f"""CREATE TABLE item ({key}, {", ".join(columns)}){storage};
CREATE TABLE child (id INTEGER PRIMARY KEY, item_id REFERENCES item (id) ON DELETE {action});"""
    columns[0] += {"not null": " NOT NULL", "unique": " UNIQUE"}.get(fault, "")
    copied = ["id", *(f'"{name}"' for name in names[fault == "omitted" :])]
    copied += {"own name": ['"extra"'], "misspelt": ["extar"]}.get(fault, [])
    random.shuffle(copied)
    copy = f"INSERT INTO next ({', '.join(copied)}) SELECT {', '.join(copied)} FROM item;"
    if fault == "swapped":
        columns[:2], copy = columns[1::-1], "INSERT INTO next SELECT *, NULL FROM item;"
    frame = ["PRAGMA foreign_keys = OFF;", "BEGIN;"]
    change = f"""{" ".join(frame[::-1] if fault in ("cascade", "set null", "restrict") else frame)}
CREATE TABLE next ({key}, {", ".join(columns)}, extra TEXT{" NOT NULL" * (fault == "required")}){storage};
{copy * (fault != "no copy")}
DROP TABLE item;
ALTER TABLE next RENAME TO item;
COMMIT;"""
    return start, change, names


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(folder, worker, fault):
    for seed in range(12):
        start, change, names = planted(seed, fault)
        reviewed = migration(folder, worker, start, change, foreign_keys=True, in_transaction=False)
        found = summary(rehearse_migration(worker, reviewed.revision, reviewed.setup))
        assert [harm.replace(" next", " item") for harm in found] == (
            [FAULTS[fault].format(*names)] if fault else []
        ), change


OBJECTS = {
    "index": "CREATE INDEX item_size ON item ({1});",
    "unique key": "CREATE UNIQUE INDEX item_key ON item ({0}, {1});",
    "trigger": "CREATE TRIGGER item_gone AFTER DELETE ON item BEGIN SELECT old.{0}; END;",
    "check": ", CHECK ({0} IS NOT {1})",
    "foreign key": ", FOREIGN KEY ({0}) REFERENCES owner (id)",
}


@pytest.mark.parametrize(("seed", "lost"), list(enumerate([None, *OBJECTS])))
def test_a_planted_loss_of_an_object_is_found(folder, seed, lost):
    start, change, names = planted(seed, None)
    texts = {kind: sql.format(*(f'"{name}"' for name in names)) for kind, sql in OBJECTS.items()}

    def with_objects(sql, kinds):
        clauses = "".join(texts[kind] for kind in kinds if texts[kind].startswith(","))
        statements = "".join(texts[kind] for kind in kinds if not texts[kind].startswith(","))
        return re.sub(r"(?=\)(?: WITHOUT ROWID)?;)", clauses, sql, count=1) + statements

    start = with_objects(start, OBJECTS) + "CREATE TABLE owner (id INTEGER PRIMARY KEY);"
    change = with_objects(change, [kind for kind in OBJECTS if kind != lost])
    report = folder.project(
        f"-- migrations/001_start.sql --\n{start}\n-- migrations/002_change.sql --\n{change}\n"
    )
    found = [(f.rule, f.table) for f in report.findings if f.migration and f.severity != "note"]
    assert found == [("migration-loses-object", "item")] * bool(lost), change


def test_idlints_own_scripts_have_no_fault(folder, worker):
    tried = 0
    for seed in range(12):
        random = RandomSchema(Random(seed))
        schema = read(random.ddl)
        table = schema.tables[1 + seed % (len(schema.tables) - 1)]
        edits = tuple(random.edits(table))
        try:
            if not apply_changes(schema, [TableEdits(table.name, edits)], SQLITE).difference.changed:
                continue
            script = render(plan(schema, *edits, table=table.name).steps)
        except RefusedError:
            continue
        reviewed = migration(folder, worker, random.ddl, script)
        seen = rehearse_migration(worker, reviewed.revision, reviewed.setup)
        assert [each.harm.message for each in seen if each.harm.severity != "note"] == [], script
        tried += is_harmless(
            worker, reviewed.revision, reviewed.setup, [s.text for s in reviewed.setup.statements]
        )
    assert tried >= 5
