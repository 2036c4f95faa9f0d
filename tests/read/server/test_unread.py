"""What the server readers cannot follow is reported, and nothing brings them down."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.read import limits
from idlint.read.statements import split
from idlint.sql.render import create_table
from idlint.sql.tokens import tokenize
from tests.read.server.catalogues import read_sql
from tests.read.workspace import names, unchecked

MYSQL, POSTGRES = DIALECTS = Dialect.MYSQL, Dialect.POSTGRES
BASE = "CREATE TABLE t (a int, b int);\nCREATE TABLE other (a int);\n"


@pytest.mark.parametrize(
    ("dialect", "sql", "cause"),
    [
        (MYSQL, "ALTER TABLE t FROBNICATE a", "does not understand it at 'FROBNICATE'"),
        (MYSQL, "ALTER TABLE t DROP INDEX gone", "t has no index named gone"),
        (MYSQL, "ALTER TABLE t ADD KEY (c)", "t has no column c"),
        (
            MYSQL,
            "SET @s = CONCAT('ALTER TABLE t ADD ', @c); PREPARE s FROM @s; EXECUTE s",
            "built at run time",
        ),
        (MYSQL, "CREATE PROCEDURE p() ALTER TABLE t ADD c int; CALL p()", "it calls p()"),
        (POSTGRES, "ALTER TABLE t ADD CHECK (a > 0", "a parenthesis is never closed"),
        (POSTGRES, "ALTER TABLE t ADD c int 'secret'", "does not understand it at a string"),
        (POSTGRES, "DO $$ BEGIN EXECUTE 'ALTER TABLE t ADD ' || c; END $$", "built at run time"),
        (POSTGRES, "SELECT create_hypertable('t', 'a')", "it calls create_hypertable()"),
    ],
)
def test_an_unread_statement_is_reported_and_only_its_table_is_doubted(dialect, sql, cause):
    schema = read_sql(BASE + sql, dialect)
    ((line, reason),) = unchecked(schema)
    assert (line, cause in reason) == (3, True), reason
    assert [table.complete for table in schema.tables] == [False, True]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        (
            MYSQL,
            "SET @s = IF(@gone, 'ALTER TABLE t ADD UNIQUE u (a)', 'SELECT 1'); PREPARE s FROM @s; EXECUTE s;",
        ),
        (POSTGRES, "DO $$ BEGIN EXECUTE 'ALTER TABLE t ADD CONSTRAINT u UNIQUE (a)'; END $$;"),
    ],
)
def test_a_whole_statement_in_a_string_is_applied_once(dialect, sql):
    schema = read_sql(BASE + sql * 2, dialect)
    assert schema.unchecked == ()
    assert [(index.name, index.location.line) for index in schema.table("t").indexes] == [("u", 3)]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "hostile",
    [
        "CREATE TABLE t (a int CHECK " + "(" * 20_000 + "a" + ")" * 20_000 + ", b int frob)",
        "CREATE TABLE t (a int CHECK (a IN (" + "1," * limits.MOST_TOKENS + "1)))",
        "CREATE TABLE t AS SELECT " + "(" * 2000 + "1" + ")" * 2000,
    ],
    ids=["nesting", "tokens", "query"],
)
def test_hostile_ddl_is_reported_and_the_rest_is_read(dialect, hostile):
    schema = read_sql(f"{hostile};\nCREATE TABLE last (a int)", dialect)
    assert {line for line, _ in unchecked(schema)} == {1}
    assert [table.name for table in schema.tables if table.complete] == ["last"]


def test_a_statement_that_keeps_the_parser_busy_is_stopped(workspace, monkeypatch):
    workspace.write({"schema.sql": BASE}).read("schema.sql", dialect=MYSQL)
    monkeypatch.setattr(limits, "STATEMENT_SECONDS", 2)
    keys = ", ".join(["ADD FOREIGN KEY (a) REFERENCES t (b)"] * 15_000)
    (schema,) = workspace.write({"schema.sql": f"{BASE}ALTER TABLE t {keys}"}).read(
        "schema.sql", dialect=MYSQL
    )
    assert unchecked(schema) == [(3, "this statement was stopped: it ran for more than 2 s")]
    assert (names(schema), schema.table("t").complete) == (["t", "other"], False)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_too_many_tables_are_refused(dialect, monkeypatch):
    monkeypatch.setattr(limits, "MOST_TABLES", 1)
    with pytest.raises(IdlintError, match="has more than 1 tables"):
        read_sql(BASE, dialect)


def scripts(dialect):
    """Each case of the catalogue test, as the tokens of its statements."""
    cases = Path(__file__).with_name(f"{dialect}.sql").read_text("utf-8").split("-- case: ")[1:]
    return [
        [
            [token.text for token in tokenize(s.text, dialect)]
            for s in split(case.partition("\n")[2], "", dialect)
        ]
        for case in cases
    ]


SCRIPTS = {dialect: scripts(dialect) for dialect in DIALECTS}


def mutated(random, dialect):
    """A valid script in which some tokens are lost, repeated or swapped for others."""
    script = [list(words) for words in random.choice(SCRIPTS[dialect]) if words]
    for _ in range(random.randint(1, 6)):
        words, others = random.choice(script), random.choice(script)
        at, start = random.randint(0, len(words)), random.randint(0, len(others))
        words[at : at + random.choice((0, 1, 1, 2, 99))] = others[start : start + random.randint(0, 3)]
    if random.random() < 0.3:
        script.insert(random.randint(0, len(script)), random.choice(script))
    return ";\n".join(map(" ".join, script))


@pytest.mark.parametrize("dialect", DIALECTS)
@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(random=st.randoms(use_true_random=True))
def test_damaged_ddl_still_gives_a_consistent_model(dialect, random):
    require_consistent(read_sql(mutated(random, dialect), dialect))


def require_consistent(schema):
    for table in schema.tables:
        used = [part.column for index in table.indexes for part in index.parts if part.column]
        used += [name for key in table.foreign_keys for name in key.columns]
        assert all(table.find_column(name) for name in used)
        assert table.partition_of is None or schema.find_table(table.partition_of)
        assert create_table(table, schema.dialect)


@pytest.mark.parametrize(("end", "tables"), [("\\.  \n", ["t", "other", "last"]), ("", ["t", "other"])])
def test_a_copy_that_never_ends_is_reported(workspace, end, tables):
    sql = f"{BASE}COPY t FROM stdin;\n1\t2\n{end}CREATE TABLE last (a int);\n"
    schema = workspace.write({"dump.sql": sql}).one("dump.sql")
    assert names(schema) == tables
    assert [line for line, _ in unchecked(schema)] == ([] if end else [3])


@pytest.mark.parametrize("dialect", Dialect)
@pytest.mark.parametrize(
    "sql",
    [
        "CREATE~TABLE last (a int)",
        "CREATE TABLE last (a int NOT~NULL, b int~NOT NULL)",
        "CREATE TABLE last (~~a int)",
        "INSERT~INTO t VALUES (1)",
    ],
)
def test_a_non_breaking_space_is_named_as_the_cause(workspace, dialect, sql):
    workspace.write({"schema.sql": f"{BASE}{sql};".replace("~", "\xa0")})
    (schema,) = workspace.read("schema.sql", dialect=dialect)
    (entry,) = schema.unchecked
    assert (entry.location.line, entry.location.column) == (3, sql.index("~") + 1)
    assert "non-breaking space" in entry.reason


@pytest.mark.parametrize("dialect", Dialect)
def test_a_non_breaking_space_may_stand_in_a_string_or_a_comment(workspace, dialect):
    sql = "CREATE TABLE last (a varchar(9) DEFAULT '1\xa0kg' /* per\xa0bag */);"
    (schema,) = workspace.write({"schema.sql": sql}).read("schema.sql", dialect=dialect)
    assert (names(schema), schema.unchecked) == (["last"], ())
