import pytest

from idlint.errors import IdlintError
from idlint.read import limits
from tests.read.workspace import names, unchecked

pytestmark = pytest.mark.usefixtures("new_sandboxes")

ENDLESS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
# One call that takes hours, which no progress handler interrupts.
SLOW_CALL = "instr(printf('%.*c', 40000000, 'a'), printf('%.*c', 20000000, 'a') || 'b')"


def between_tables(workspace, sql):
    schema = workspace.sqlite(f"CREATE TABLE a (x);\n{sql};\nCREATE TABLE z (x);")
    assert names(schema) == ["a", "z"]
    return schema


@pytest.mark.parametrize("sql", ["ATTACH '{}' AS other", "VACUUM INTO '{}'", "VACUUM main INTO '{}'"])
def test_no_file_is_written(workspace, sql):
    schema = between_tables(workspace, sql.format(workspace.root / "made.db"))
    assert unchecked(schema) == [(2, "this statement was not run: it opens a file")]
    assert [path.name for path in workspace.root.iterdir()] == ["schema.sql"]


@pytest.mark.parametrize(
    ("sql", "need"),
    [
        (f"INSERT INTO a {ENDLESS.format('max(i)')}", "too long"),
        (f"CREATE TABLE b AS {ENDLESS.format('max(i)')}", "too long"),
        (f"INSERT INTO a {ENDLESS.format('zeroblob(1000000)')}", "too much memory"),
        (f"CREATE TEMP TABLE b AS {ENDLESS.format('zeroblob(1000000)')}", "too much memory"),
    ],
)
def test_endless_work_is_stopped(workspace, sql, need):
    assert unchecked(between_tables(workspace, sql)) == [(2, f"this statement was stopped: it took {need}")]


def test_a_statement_that_cannot_be_interrupted_is_killed_and_left_out(workspace, monkeypatch):
    between_tables(workspace, "")  # The Worker has started before its patience is cut.
    monkeypatch.setattr(limits, "STATEMENT_SECONDS", 3)
    schema = between_tables(workspace, f"INSERT INTO a VALUES ({SLOW_CALL})")
    assert unchecked(schema) == [(2, "this statement was stopped: it ran for more than 3 s")]


def test_exploding_views_and_triggers_are_never_set_off(workspace):
    views = "".join(
        f"CREATE VIEW v{n + 1} AS SELECT * FROM v{n} UNION SELECT * FROM v{n};" for n in range(40)
    )
    trigger = "CREATE TRIGGER t AFTER INSERT ON a BEGIN INSERT INTO a VALUES (1), (2); END;"
    sql = f"CREATE VIEW v0 AS SELECT 1; {views} {trigger} SELECT * FROM v40; INSERT INTO a VALUES (0)"
    schema = between_tables(workspace, sql)
    assert (schema.unchecked, schema.table("a").sample.rows) == ((), ((0,),))


def test_the_schema_cannot_be_forged(workspace):
    sql = "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE TABLE a (forged)'"
    assert between_tables(workspace, sql).table("a").sql == "CREATE TABLE a (x)"


@pytest.mark.parametrize(
    "check", ["(" * 50_000 + "1" + ")" * 50_000, "1 + " * 5000 + "1"], ids=["parentheses", "terms"]
)
def test_deep_nesting_is_reported(workspace, check):
    assert len(between_tables(workspace, f"CREATE TABLE b (x CHECK ({check}))").unchecked) == 1


def test_an_oversize_statement_is_reported_and_its_table_doubted(workspace):
    schema = between_tables(workspace, f"ALTER TABLE a ADD y DEFAULT '{'x' * limits.LONGEST_STATEMENT}'")
    assert unchecked(schema) == [(2, "this statement is longer than 4 MiB")]
    assert [table.complete for table in schema.tables] == [False, True]


def test_a_flood_of_errors_is_cut_short(workspace):
    schema = between_tables(workspace, "nonsense;\n" * 500)
    assert len(schema.unchecked) == limits.MOST_UNCHECKED + 1
    assert "not listed" in schema.unchecked[-1].reason


def test_a_file_of_statements_that_must_be_killed_is_refused(workspace, monkeypatch):
    between_tables(workspace, "")
    monkeypatch.setattr(limits, "STATEMENT_SECONDS", 2)
    monkeypatch.setattr(limits, "MOST_RUNAWAYS", 0)
    with pytest.raises(IdlintError, match="too many statements that do not finish"):
        between_tables(workspace, f"INSERT INTO a VALUES ({SLOW_CALL})")
