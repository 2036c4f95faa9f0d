"""Statements that idlint did not write go in, and their losses come out."""

from dataclasses import replace

import pytest

from idlint.engine.process import Worker, WorkerLostError
from idlint.rehearse.compare import Rename, compare
from idlint.rehearse.losses import Contents, Loss, LossKind
from idlint.rehearse.sqlite import Database, Transition, rehearse
from tests.edit.schemas import read
from tests.migrate.careless import database

GARDEN = "CREATE TABLE garden (id INTEGER PRIMARY KEY AUTOINCREMENT, soil TEXT, owner TEXT)"
SCHEMA = f"""{GARDEN};
CREATE TABLE planting (id INTEGER PRIMARY KEY, garden_id INT NOT NULL REFERENCES garden ON DELETE CASCADE);
CREATE TABLE note (body TEXT);
CREATE INDEX note_body ON note (body);
"""


@pytest.fixture(scope="module")
def worker():
    with Worker() as started:
        yield started


def rebuild(values="id, soil, owner"):
    return [
        "PRAGMA foreign_keys = OFF",
        GARDEN.replace("garden", "next"),
        f"INSERT INTO next SELECT {values} FROM garden",
        "DROP TABLE garden",
        "ALTER TABLE next RENAME TO garden",
    ]


def transition(statements, *renames, schema=SCHEMA, expected=None, **options):
    """Unless another is expected, the schema that the statements leave on empty tables."""
    before = read(schema)
    after = read(expected or schema + "".join(f"{sql};\n" for sql in statements))
    tables = [table.name for table in before.tables]
    return Transition(compare(before, after, renames), statements, tables, tables, **options)


def losses(worker, *arguments, rows=None, **options):
    planned = transition(*arguments, **options)
    (done,) = rehearse(worker, [planned], rows or planned.difference.before)
    return list(done.losses)


@pytest.mark.parametrize("foreign_keys", [True, False])
@pytest.mark.parametrize("in_transaction", [True, False])
def test_a_drop_cascades_only_where_the_pragma_cannot_work(worker, foreign_keys, in_transaction):
    found = losses(worker, rebuild(), foreign_keys=foreign_keys, in_transaction=in_transaction)
    assert found == [Loss(LossKind.ROWS, "planting", before=100, after=0)] * (foreign_keys and in_transaction)


def test_swapped_values_are_traced_to_their_columns(worker):
    found = losses(worker, rebuild("id, owner, soil"), foreign_keys=False)
    assert found == [Loss(LossKind.VALUES, "garden", name, before=100, after=0) for name in ("soil", "owner")]


def test_what_the_difference_expects_is_no_loss(worker):
    statements = [
        "DROP TABLE note",
        "ALTER TABLE garden RENAME TO plot",
        "ALTER TABLE plot RENAME soil TO earth",
    ]
    statements += ["ALTER TABLE plot DROP COLUMN owner", "CREATE TABLE tool (name)"]
    assert losses(worker, statements, Rename("garden", "plot"), Rename("plot", "earth", "soil")) == []


def test_what_it_does_not_expect_is_one(worker):
    found = losses(worker, ["DROP INDEX note_body", "ALTER TABLE garden DROP COLUMN soil"], expected=SCHEMA)
    assert found == [
        Loss(LossKind.OBJECT_GONE, subject="note_body", detail="index"),
        Loss(LossKind.OBJECT_DIFFERS, subject="garden", detail="table"),
        Loss(LossKind.VALUES, "garden"),
    ]


def test_the_caller_says_whether_rowids_and_behaviour_must_stay(worker):
    moves = ["UPDATE note SET rowid = rowid + 1000"]
    assert losses(worker, moves) == [Loss(LossKind.ROWIDS, "note", before=100, after=0)]
    assert losses(worker, moves, keeps_rowids=False) == []
    schema = SCHEMA + "CREATE UNIQUE INDEX one ON note (body);"
    found = losses(worker, ["DROP INDEX one"], schema=schema)[0]
    assert (found.kind, found.table) == (LossKind.WRITE_ACCEPTED, "note")
    assert losses(worker, ["DROP INDEX one"], schema=schema, keeps_behaviour=False) == []


def test_a_failure_has_its_position_and_ends_the_rehearsal(worker):
    planned = transition(["SELECT 1", "UPDATE note SET boddy = 1", "DELETE FROM note"], expected=SCHEMA)
    (done,) = rehearse(worker, [planned, replace(planned, statements=[])], planned.difference.before)
    assert done.losses == (Loss(LossKind.FAILED, detail="no such column: boddy", position=1),)


def test_a_view_that_no_longer_compiles_is_a_loss(worker):
    (found,) = losses(worker, ["DROP TABLE note"], schema=SCHEMA + "CREATE VIEW v AS SELECT * FROM note;")
    assert found == Loss(LossKind.VIEW_FAILS, "v", detail="no such table: main.note")


def test_a_copy_shows_how_many_real_rows_are_lost(worker, tmp_path):
    rows = "INSERT INTO garden (id) VALUES (1), (2), (9); INSERT INTO planting VALUES (1, 1), (2, 2);"
    database(f"{SCHEMA}{rows} DELETE FROM garden WHERE id = 9", path := tmp_path / "app.db").close()
    statements = ["DELETE FROM garden WHERE id = 2", "UPDATE sqlite_sequence SET seq = 1"]
    assert losses(worker, statements, expected=SCHEMA, foreign_keys=False, rows=Database(path, "app.db")) == [
        Loss(LossKind.ROWS, "garden", before=2, after=1),
        Loss(LossKind.SEQUENCE, "garden", before=9, after=1),
        Loss(LossKind.ORPHANS, "planting", before=0, after=1),
    ]


def test_a_statement_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr("idlint.rehearse.sqlite.REHEARSAL_PATIENCE", 1.0)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    with Worker() as worker, pytest.raises(WorkerLostError, match="ran for more than"):
        losses(worker, [endless], expected=SCHEMA)


def test_in_a_large_table_a_changed_value_is_found_but_not_traced():
    def contents(last):
        return Contents.of(20_000, ["n"], [*((n,) for n in range(19_999)), (last,)])

    assert list(contents(3).losses("t", contents(3))) == []
    assert list(contents(3).losses("t", contents(3.0))) == [Loss(LossKind.VALUES, "t")]
