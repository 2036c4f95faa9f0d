import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from idlint.engine.sqlite import connect
from idlint.errors import IdlintError
from idlint.model.evidence import Large
from idlint.model.schema import Stubs
from idlint.read.limits import SAMPLE_ROWS
from tests.read.workspace import names, unchecked

EXTENDED = """
CREATE TABLE t (id BLOB PRIMARY KEY DEFAULT (new_id()) CHECK (is_id(id)), name TEXT COLLATE icu);
CREATE VIRTUAL TABLE near USING vec0(embedding float[3], +label text, chunk_size=8);
CREATE VIRTUAL TABLE words USING fts5(name, tokenize='jieba 1');
CREATE VIRTUAL TABLE old_words USING fts4(name, tokenize=icu zh_CN);
CREATE TRIGGER fill AFTER INSERT ON t BEGIN
  INSERT INTO near (embedding, label) VALUES (embed(NEW.name), CAST(NEW.name AS VARCHAR(9)));
  INSERT INTO words (name) VALUES (lower(NEW.name));
  INSERT INTO old_words (docid, name) VALUES (1, NEW.name);
END;
ALTER TABLE t RENAME TO u;
"""


def test_what_the_application_registers_is_stubbed_and_can_be_stubbed_again(workspace):
    schema = workspace.sqlite(EXTENDED)
    assert (names(schema), schema.unchecked) == (["u"], ())
    assert schema.stubs == Stubs(("is_id", "new_id", "embed"), ("icu",), ("vec0", "fts4"), ("jieba",))
    with closing(connect(stubs=schema.stubs)) as db:
        db.execute(EXTENDED + "INSERT INTO u (name) VALUES ('two words')")
        assert db.execute("SELECT count(*) FROM words('two')").get == 1
        assert db.execute("SELECT * FROM near").fetchall() == []


def test_transactions_and_failing_data_do_not_matter(workspace):
    schema = workspace.sqlite("""
        COMMIT; DROP TABLE absent; BEGIN; CREATE TABLE t (a NOT NULL); BEGIN;
        INSERT OR ROLLBACK INTO t VALUES (NULL); UPDATE t SET a = unknown(a); DELETE FROM absent;
        INSERT INTO t VALUES (1), (1); DELETE FROM t WHERE is_copy(a);
        CREATE UNIQUE INDEX i ON t (a);
    """)
    assert (schema.unchecked, schema.table("t").indexes[0].name) == ((), "i")


def test_a_rebuild_under_a_view_reads_as_it_did_on_older_sqlite(workspace):
    schema = workspace.sqlite("""
        CREATE TABLE t (a); CREATE VIEW v AS SELECT a FROM t;
        CREATE TABLE n (a, b); DROP TABLE t; ALTER TABLE n RENAME TO t;
    """)
    assert (names(schema), schema.unchecked) == (["t"], ())


@pytest.mark.parametrize(
    ("pragmas", "parent"),
    [
        ("", "q"),
        ("PRAGMA legacy_alter_table = ON;", "p"),
        ("PRAGMA legacy_alter_table = ON; PRAGMA foreign_keys = ON;", "q"),
    ],
)
def test_pragmas_that_change_how_a_rename_applies_are_honoured(workspace, pragmas, parent):
    sql = "CREATE TABLE p (a PRIMARY KEY); CREATE TABLE c (a REFERENCES p); ALTER TABLE p RENAME TO q;"
    assert workspace.sqlite(pragmas + sql).table("c").foreign_keys[0].parent == parent


def test_storage_pragmas_are_recorded_and_others_have_no_effect(workspace):
    schema = workspace.sqlite("""
        PRAGMA main.page_size = 8192; pragma CACHE_SIZE(-64000); PRAGMA journal_mode = 'WAL';
        PRAGMA synchronous; PRAGMA query_only = 1; CREATE TABLE t (a);
    """)
    assert schema.pragmas == {"page_size": "8192", "cache_size": "-64000", "journal_mode": "wal"}


@pytest.mark.parametrize(
    ("broken", "tables", "problem"),
    [
        ("CREATE TABLE b (é,\n, y);\nCREATE INDEX i ON b (y);", "az", (3, 'syntax error near ","')),
        ("CRATE TABLE b (x);", "az", (2, 'syntax error near "CRATE"')),
        ("CREATE TABLE b (x)", "abz", (3, "syntax error: the statement before this one does not end")),
        ("PRAGMA foreign_keys = ON", "az", (3, "syntax error: the statement before this one does not end")),
        ("CREATE TABLE b (x DEFAULT 'open);", "az", (2, "syntax error: this quote is never closed")),
        ("CREATE TABLE b (x, x);", "az", (2, "duplicate column name: x")),
        ("CREATE TABLE b (x ${t});", "az", (2, "the template tag ${t} has no value that idlint can know")),
        (".read b.sql", "az", (2, "the included file b.sql is not followed; name it as another path")),
    ],
)
def test_one_bad_statement_is_reported_once_and_the_rest_is_read(workspace, broken, tables, problem):
    schema = workspace.sqlite(f"CREATE TABLE a (x);\n{broken}\nCREATE TABLE z (x);")
    assert (names(schema), unchecked(schema)) == (list(tables), [problem])


def test_a_table_with_an_unread_statement_is_incomplete(workspace):
    schema = workspace.sqlite("CREATE TABLE a (x); CREATE TABLE b (x); CREATE UNIQUE INDEX i ON b (x,);")
    assert [table.complete for table in schema.tables] == [True, False]


@pytest.mark.parametrize(
    "rows",
    [
        "INSERT INTO t VALUES ('hunter2' 'hunter2');",
        "INSERT INTO t VALUES (hunter2 hunter2);",
        "INSERT INTO t VALUES ('it's; hunter2 hunter2');",
        "INSERT INTO t VALUES (1);\n('hunter2');",
        "CREATE TABLE u (a) INSERT INTO t VALUES ('hunter2');",
        "CREATE TABLE u (a)\nINSERT INTO t VALUES ('hunter2');",
    ],
)
def test_no_report_of_an_error_quotes_a_row(workspace, rows):
    schema = workspace.sqlite(f"CREATE TABLE t (a); {rows}")
    assert schema.unchecked
    shown = [
        schema.table("t").location.text,
        *(each.reason + each.location.text for each in schema.unchecked),
    ]
    assert "hunter2" not in "".join(shown)


def test_seed_rows_are_sampled_but_tell_no_total(workspace):
    schema = workspace.sqlite("""CREATE TABLE t (id INTEGER PRIMARY KEY, body, twice AS (id * 2));
        CREATE TABLE empty (a);
        INSERT INTO t (body) VALUES ('short'), (zeroblob(500));""")
    sample = schema.table("t").sample
    assert (sample.columns, sample.rows) == (("id", "body"), ((1, "short"), (2, Large(500))))
    assert (sample.total, sample.in_arrival_order, sample.location.line) == (None, True, 3)
    assert schema.table("empty").sample is None


def test_a_dump_is_sampled_and_counted(workspace):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript("""
            CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, body);
            CREATE TABLE k (id TEXT PRIMARY KEY) WITHOUT ROWID;
            WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 3000)
            INSERT INTO t (body) SELECT 'a;' || char(10) || i FROM n;
            INSERT INTO k VALUES ('b'), ('a');
        """)
        schema = workspace.sqlite("\n".join(db.iterdump()))
    many, keyed = schema.table("t").sample, schema.table("k").sample
    assert (schema.unchecked, len(many.rows), many.total) == ((), SAMPLE_ROWS, 3000)
    assert (keyed.total, keyed.in_arrival_order) == (2, False)


def test_an_insert_too_long_to_hold_still_gives_a_sample(workspace):
    rows = ",".join(f"({n},'{'x' * 100}')" for n in range(45_000))
    schema = workspace.sqlite(f"CREATE TABLE t (a, b); INSERT INTO t VALUES {rows}; CREATE TABLE u (a);")
    assert (names(schema), len(schema.table("t").sample.rows)) == (["t", "u"], SAMPLE_ROWS)


VIRTUAL = [
    "CREATE VIRTUAL TABLE f USING fts5(a)\n/* f(a) */;\n",
    "PRAGMA writable_schema=ON;\nINSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)"
    "VALUES('table','f','f',0,'CREATE VIRTUAL TABLE f USING fts5(a, tokenize=''porter'')');\n",
]
SHADOWS = """CREATE TABLE IF NOT EXISTS 'f_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO f_data VALUES(1,X'');
CREATE TABLE 'f_config'(k PRIMARY KEY, v) WITHOUT ROWID;
"""


@pytest.mark.parametrize("virtual", VIRTUAL)
@pytest.mark.parametrize("vacuumed", [False, True])
def test_the_shells_output_for_a_virtual_table_is_understood(workspace, virtual, vacuumed):
    body = SHADOWS + virtual if vacuumed else virtual + SHADOWS
    schema = workspace.sqlite(
        f".mode list\nCREATE TABLE t (a);\n{body}CREATE TABLE sqlite_stat1(tbl,idx,stat);"
    )
    assert (names(schema), [each.name for each in schema.objects], schema.unchecked) == (["t"], ["f"], ())


WORDS = (
    "CREATE TABLE t|CREATE TABLE u (a, b UNIQUE|CREATE UNIQUE INDEX i ON base|ALTER TABLE base|ALTER TABLE u|"
    "DROP TABLE u|INSERT INTO base|RENAME|TO|ADD|DROP|COLUMN|CONSTRAINT|PRIMARY KEY|REFERENCES base|"
    "CHECK (a)|(a)|(|)|,|;|;|;|a|c|'|\"|\n|\x00|COLLATE x|DEFAULT|AS|NOT NULL|VALUES (1, 2)|PRAGMA|"
    "-- idlint: x\n|{{ a }}"
)


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=25))
def test_no_run_of_words_loses_the_table_before_it(workspace, words):
    schema = workspace.sqlite(
        f"{'-' * 300}\nCREATE TABLE kept (a); CREATE TABLE base (a, b); {' '.join(words)}"
    )
    assert names(schema)[0] == "kept"


def test_with_nothing_readable_the_first_cause_is_the_error(workspace):
    with pytest.raises(IdlintError, match=r'^schema\.sql:2: syntax error near "\)"\.$'):
        workspace.sqlite("CREATE TABLE t (\na,);\nCREATE TABLE u (,);")


def test_libsqls_alter_column_replaces_a_definition_and_keeps_the_rest(workspace):
    schema = workspace.sqlite(
        "CREATE TABLE p (id INTEGER PRIMARY KEY); CREATE TABLE t (a DEFAULT 1, b UNIQUE, c AS (b));"
        "CREATE INDEX i ON t (a); CREATE TRIGGER g AFTER DELETE ON t BEGIN SELECT 1; END;"
        "INSERT INTO t VALUES (5, 6);\nALTER TABLE t ALTER COLUMN a TO a INT NOT NULL REFERENCES p;"
    )
    table, column = schema.table("t"), schema.table("t").column("a")
    assert (column.type, column.not_null, column.default, column.location.line) == ("INT", True, None, 2)
    assert ([key.parent for key in table.foreign_keys], table.sample.rows) == (["p"], ((5, 6),))
    assert (len(table.indexes), [each.name for each in schema.objects], schema.unchecked) == (2, ["g"], ())


@pytest.mark.parametrize("change", ["gone TO gone INT", "a TO a INT UNIQUE", "a TO a INT DEFAULT"])
def test_an_alter_column_that_cannot_be_followed_is_reported_and_changes_nothing(workspace, change):
    schema = workspace.sqlite(f"CREATE TABLE t (a TEXT);\nALTER TABLE t ALTER COLUMN {change};")
    assert [line for line, _ in unchecked(schema)] == [2]
    assert (schema.table("t").column("a").type, schema.table("t").complete) == ("TEXT", False)


def test_libsqls_own_tables_are_not_the_applications(workspace):
    schema = workspace.sqlite(
        "CREATE TABLE doc (v F32_BLOB(3)); CREATE INDEX near ON doc (libsql_vector_idx(v));"
        "CREATE TABLE libsql_vector_meta_shadow (name TEXT PRIMARY KEY, metadata BLOB) WITHOUT ROWID;"
        "CREATE TABLE near_shadow (index_key INTEGER, data BLOB, PRIMARY KEY (index_key));"
        "CREATE INDEX near_shadow_idx ON near_shadow (index_key); CREATE TABLE box_shadow (css TEXT);"
    )
    assert ([table.name for table in schema.tables], schema.unchecked) == (["doc", "box_shadow"], ())
