"""Tables that refer to themselves or to each other migrate, with foreign keys on or off."""

import pytest

from idlint.errors import RefusedError
from idlint.model import edits as e
from tests.migrate.careless import SETTINGS, contents, copy_of, database, plan, run, up

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})"
CLAUSES = [
    "",
    "ON DELETE CASCADE",
    "ON DELETE SET NULL",
    "ON DELETE RESTRICT",
    "DEFERRABLE INITIALLY DEFERRED",
    "ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED",
]


def assert_migrates(schema, rows):
    original = database(schema + rows)
    before, statements = contents(original), up(plan(schema, e.RowidAlias("id")))
    for setting in SETTINGS:
        db = copy_of(original)
        assert run(db, statements, setting) == []
        after = contents(db)
        assert "id INTEGER" in after.pop(("table", "t"))
        assert after.items() <= before.items()
        assert [name for name in before if name not in after] == [
            ("table", "t"),
            ("index", "sqlite_autoindex_t_1"),
        ]


@pytest.mark.parametrize("clause", CLAUSES)
@pytest.mark.parametrize("required", ["", "NOT NULL"])
def test_two_tables_may_refer_to_each_other(clause, required):
    schema = f"""
    CREATE TABLE t (id INT NOT NULL PRIMARY KEY, boss INT REFERENCES member {clause});
    CREATE TABLE member (id INTEGER PRIMARY KEY, t_id INT {required} REFERENCES t {clause});
    """
    rows = (
        f"{NUMBERS.format(9)} INSERT INTO t SELECT i, 10 - i FROM n; INSERT INTO member SELECT id, id FROM t;"
    )
    assert_migrates(schema, rows)


def test_each_of_two_tables_may_require_the_other():
    schema = """
    CREATE TABLE t (id INT NOT NULL PRIMARY KEY, boss INT NOT NULL REFERENCES member ON DELETE CASCADE);
    CREATE TABLE member (id INTEGER PRIMARY KEY, t_id INT NOT NULL REFERENCES t ON DELETE CASCADE);
    """
    assert_migrates(schema, "INSERT INTO t VALUES (1, 2); INSERT INTO member VALUES (2, 1);")


@pytest.mark.parametrize("clause", CLAUSES)
def test_a_chain_of_rows_may_be_longer_than_a_cascade_can_follow(clause):
    schema = f"CREATE TABLE t (id INT NOT NULL PRIMARY KEY, previous INT REFERENCES t {clause});"
    assert_migrates(schema, f"{NUMBERS.format(1500)} INSERT INTO t SELECT i, nullif(i - 1, 0) FROM n;")


def test_a_chain_that_cannot_be_unlinked_is_refused_for_that_reason(tmp_path):
    schema = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, up INT NOT NULL REFERENCES t ON DELETE CASCADE);"
    rows = f"{NUMBERS.format(1500)} INSERT INTO t SELECT i, max(i - 1, 1) FROM n;"
    database(schema + rows, path := tmp_path / "app.db").close()
    with pytest.raises(RefusedError, match="Rows that refer to each other"):
        plan(schema, e.RowidAlias("id"), database=path)


@pytest.mark.parametrize("target", ["t (code)", "gone (id)"])
def test_a_descendant_with_a_broken_foreign_key_is_refused_for_that_reason(target):
    schema = "CREATE TABLE t (id INT PRIMARY KEY, code);"
    schema += f"CREATE TABLE kid (a REFERENCES t, b REFERENCES {target});"
    with pytest.raises(RefusedError, match="no table or no unique key to point at"):
        plan(schema, e.RowidAlias("id"))


def test_the_work_grows_with_the_rows_and_not_with_their_square():
    schema = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, next INT REFERENCES t);"
    statements = up(plan(schema, e.RowidAlias("id")))

    def work(count):
        db = database(f"{schema}{NUMBERS.format(count)} INSERT INTO t SELECT i, {count} FROM n;")
        ticks = []
        db.set_progress_handler(lambda: bool(ticks.append(1)), 1000)
        assert run(db, statements) == []
        return len(ticks)

    assert work(4000) < 6 * work(1000)
