"""A dump's rows are sampled and counted, and never parsed whole."""

import uuid
from itertools import chain

import pytest

from idlint.model.engine import Dialect
from idlint.model.evidence import Large
from idlint.read.limits import SAMPLE_ROWS
from idlint.read.statements import split_chunks
from tests.read.server.catalogues import read_sql, read_statements

MYSQL, POSTGRES = Dialect.MYSQL, Dialect.POSTGRES
KEY = uuid.UUID("9b2f1c3e-7a44-4d0b-8c55-0123456789ab")
DUMPING = "--\n-- Dumping data for table `t`\n--\nLOCK TABLES `t` WRITE;\n"


def sample(sql, dialect):
    schema = read_sql(sql, dialect)
    assert schema.unchecked == ()
    return schema.table("t").sample


@pytest.mark.parametrize(
    ("dialect", "declared", "written", "value"),
    [
        (MYSQL, "TEXT", r"'it\'s, ''so'' (a\nb)'", "it's, 'so' (a\nb)"),
        (MYSQL, "TEXT", "_utf8mb4'a'", "a"),
        (MYSQL, "TEXT", f"'{'x' * 500}'", Large(500)),
        (MYSQL, "BIGINT", "-7", -7),
        (MYSQL, "BIGINT", "NULL", None),
        (MYSQL, "BINARY(16)", f"0x{KEY.hex}", KEY.bytes),
        (MYSQL, "BINARY(3)", "_binary 'a\\0\u20ac'", b"a\0\x80"),
        (MYSQL, "UUID", f"'{KEY}'", KEY.bytes),
        (POSTGRES, "uuid", f"'{KEY}'::uuid", KEY.bytes),
        (POSTGRES, "bytea", r"'\x00ff'", b"\0\xff"),
        (POSTGRES, "text", r"'a\n'", "a\\n"),
        (POSTGRES, "text", r"E'a\n'", "a\n"),
    ],
)
def test_literals_become_the_values_that_the_server_would_store(dialect, declared, written, value):
    found = sample(f"CREATE TABLE t (v {declared}, n INT); INSERT INTO t VALUES ({written}, 1)", dialect)
    assert found.rows == ((value, 1),)


@pytest.mark.parametrize("computed", ["concat('a', lower('B'))", "'a' || 'b'", "DEFAULT"])
def test_a_column_with_a_computed_value_is_left_out(computed):
    sql = f"CREATE TABLE t (a text, n int, b text); INSERT INTO t (a, n) VALUES ('x', 1), ({computed}, 2)"
    found = sample(sql, POSTGRES)
    assert (found.columns, found.rows, found.total) == (("n",), ((1,), (2,)), None)


@pytest.mark.parametrize(
    "later", ["UPDATE t SET n = 2", "DELETE FROM t", "DROP TABLE t; CREATE TABLE t (n int)"]
)
def test_rows_that_a_later_statement_changes_are_no_evidence(later):
    assert sample(f"CREATE TABLE t (n int); INSERT INTO t VALUES (1), (1); {later}", POSTGRES) is None


def test_copy_is_sampled_and_counted_exactly():
    rows = "".join(f"{KEY}\ta\\tb\t\\N\t2020-01-01\n" for _ in range(5000))
    sql = "CREATE TABLE t (id uuid, s text, n int, d date);\n"
    sql += f"COPY public.t (id, s, n, d) FROM stdin;\n{rows}\\.\n"
    found = sample(sql, POSTGRES)
    assert (found.total, len(found.rows), found.in_arrival_order) == (5000, SAMPLE_ROWS, True)
    assert (found.columns, found.rows[-1]) == (("id", "s", "n"), (KEY.bytes, "a\tb", None))


def test_a_dump_with_one_row_a_statement_is_counted_exactly():
    rows = "".join(f"INSERT INTO `t` VALUES ({n},'),(');\n" for n in range(5000))
    found = sample(f"CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, s TEXT);\n{DUMPING}{rows}", MYSQL)
    assert (found.total, len(found.rows), found.in_arrival_order) == (5000, SAMPLE_ROWS, True)


@pytest.mark.parametrize("between", [";\nINSERT INTO `t` VALUES ", ","], ids=["many statements", "one"])
def test_a_long_dump_is_counted_by_its_length_and_the_ddl_after_it_is_read(between):
    batch = ",".join([f"('{KEY}','{'x' * 400}')"] * 1000)
    head = f"CREATE TABLE t (id CHAR(36) PRIMARY KEY, s TEXT);\n{DUMPING}INSERT INTO `t` VALUES {batch}"
    chunks = chain([head], [between + batch] * 29, [";\nCREATE TABLE last (n INT);"])
    dumped, last = read_statements(split_chunks(chunks, "a.sql", MYSQL), MYSQL).tables
    assert dumped.sample.total == pytest.approx(30_000, rel=0.001)
    assert (dumped.sample.in_arrival_order, last.name) == (False, "last")


def test_a_dumps_rows_tell_the_key_and_never_reach_the_report(folder):
    keys = [uuid.UUID(int=n * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128, version=4) for n in range(100)]
    rows = ",".join(f"('{key}')" for key in sorted(keys))
    folder.write(
        "dump.sql",
        f"CREATE TABLE t (id CHAR(36) PRIMARY KEY) ENGINE=InnoDB;\n{DUMPING}INSERT INTO t VALUES {rows};",
    )
    report = folder.json("dump.sql", "--no-bench")
    key = report["schemas"][0]["tables"][0]["key"]
    assert (key["order"], key["confidence"]) == ("random", "proven")
    assert not any(str(key) in str(report) for key in keys)
