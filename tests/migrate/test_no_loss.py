"""Over random schemas, rows and edits, a script completes with nothing lost, or changes nothing."""

from collections import Counter
from random import Random

import apsw
import pytest

from idlint.errors import RefusedError
from idlint.migrate.changes import Applied, TableEdits, apply_changes
from idlint.migrate.refusal import BehaviourError
from idlint.migrate.sqlite.script import Script
from idlint.model.review import Host
from idlint.sql.names import quote
from tests.edit.schemas import SQLITE, RandomSchema, read
from tests.migrate.careless import SETTINGS, contents, copy_of, database, plan, rows, run


def scenario(seed: int) -> tuple[apsw.Connection, Applied] | None:
    random = RandomSchema(Random(seed))
    schema = read(random.ddl)
    table = schema.tables[1 + seed % (len(schema.tables) - 1)]
    try:
        applied = apply_changes(schema, [TableEdits(table.name, tuple(random.edits(table)))], SQLITE)
    except RefusedError:
        return None
    if not applied.difference.changed:
        return None
    return database(random.ddl + random.rows), applied


def assert_nothing_lost(old: apsw.Connection, new: apsw.Connection, applied: Applied) -> None:
    for was, now in zip(applied.difference.before.tables, applied.difference.after.tables, strict=True):
        names = [column.name for column in was.columns if now.find_column(column.name)]
        names += ["rowid"] if not (was.without_rowid or now.without_rowid or now.rowid_alias) else []
        expected = Counter(
            repr(
                tuple(
                    bytes.fromhex(value.replace("-", ""))
                    if value and (was.name, name) in applied.difference.converted
                    else value
                    for name, value in zip(names, row, strict=True)
                )
            )
            for row in old.execute(f"SELECT {', '.join(map(quote, names))} FROM {quote(was.name)}")
        )
        assert rows(new, now.name, names) == expected
        stored = "SELECT name FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? AND sql NOT NULL"
        assert set(new.execute(stored, (now.name,))) == {(index.name,) for index in now.indexes if index.sql}
        if any(column.auto_increment for column in now.columns):
            sequence = "SELECT seq FROM sqlite_sequence WHERE name = ?"
            assert new.execute(sequence, (now.name,)).get == old.execute(sequence, (now.name,)).get
    for query in (
        "SELECT sql FROM sqlite_schema WHERE type IN ('trigger', 'view') ORDER BY tbl_name, rowid",
        "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name",
        'SELECT "table", parent FROM pragma_foreign_key_check ORDER BY 1, 2',
        "PRAGMA integrity_check",
    ):
        assert new.execute(query).fetchall() == old.execute(query).fetchall()


@pytest.mark.parametrize("host", [Host.SQLITE, Host.LIBSQL])
def test_a_script_completes_or_changes_nothing(host) -> None:
    outcomes: Counter[str] = Counter()
    for seed in range(150):
        if not (made := scenario(seed)):
            continue
        original, applied = made
        script = Script(applied.difference, SQLITE, host)
        for setting in SETTINGS:
            db = copy_of(original)
            if errors := run(db, [step.sql for step in script.steps], setting):
                assert contents(db) == contents(original), (seed, setting)
                # Only the rows may stand in the way, and the first error says which.
                assert "To list them" in errors[0], (seed, errors)
            else:
                assert_nothing_lost(original, db, applied)
            outcomes["refused" if errors else "done"] += 1
    assert outcomes["done"] > 200
    assert outcomes["refused"] > 10


def unique_keys(table) -> set[tuple]:
    return {(index.parts, index.where) for index in table.indexes if index.unique}


def test_random_migrations_rehearse_clean_and_can_be_undone() -> None:
    undone = 0
    for seed in range(1000, 1030):
        if not (made := scenario(seed)):
            continue
        original, applied = made
        (change,) = applied.changes
        try:
            migration = plan(
                applied.difference.before, *change.edits, table=change.table, host=list(Host)[seed % 3]
            )
        except BehaviourError:
            old, new = (
                schema.table(change.table) for schema in (applied.difference.before, applied.difference.after)
            )
            assert unique_keys(old) - unique_keys(new), f"{seed}: only a lost unique key explains a refusal"
            continue
        except RefusedError as error:
            if list(Host)[seed % 3] is not Host.D1 or "puts the table's name before a column" not in str(
                error
            ):
                raise
            continue
        db = copy_of(original)
        if migration.down and not run(db, [step.sql for step in migration.steps]):
            assert run(db, [step.sql for step in migration.down]) == []
            assert contents(db) == contents(original), seed
            undone += 1
    assert undone >= 8
