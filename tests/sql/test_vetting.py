"""Nothing but quoted names, built-in types and harmless expressions may reach a server."""

import pytest

from idlint.model.profile import Product, Target
from idlint.sql.expressions import UnvettedError, vet_expression
from idlint.sql.render import create_table
from idlint.sql.vetting import vet_table
from tests.read.server.catalogues import read_sql

MYSQL, POSTGRES = Target(Product.MYSQL, (8, 4)), Target(Product.POSTGRES, (15,))


@pytest.mark.parametrize(
    ("target", "text"),
    [
        (POSTGRES, "gen_random_uuid()::text"),
        (POSTGRES, "a > 0 AND lower(a::text) IN ('x', 'it''s')"),
        (MYSQL, "(uuid_to_bin(uuid(), 1))"),
        (MYSQL, "LPAD(HEX(a), 12, '0')"),
    ],
)
def test_a_harmless_expression_passes_unchanged(target, text):
    assert vet_expression(text, target, ["a"]) == text


@pytest.mark.parametrize(
    ("target", "text"),
    [
        (POSTGRES, "pg_read_file('secret')"),
        (POSTGRES, '"pg_sleep"(9)'),
        (POSTGRES, "own.lower(a)"),
        (POSTGRES, "(SELECT 1)"),
        (POSTGRES, "1); DROP TABLE t; --"),
        (POSTGRES, "'t'::regclass"),
        (POSTGRES, "lpad('x', 999999999, 'x')"),
        (POSTGRES, "uuidv7()"),
        (POSTGRES, "(" * 100 + "1" + ")" * 100),
        (MYSQL, "LOAD_FILE('secret')"),
        (MYSQL, "@@datadir"),
        (MYSQL, r"'a\' , SLEEP(9) -- '"),
    ],
)
def test_anything_else_is_refused(target, text):
    with pytest.raises(UnvettedError):
        vet_expression(text, target, ["a"])


def test_a_version_comment_never_reaches_the_server():
    assert vet_expression("1 /*!50000 + SLEEP(9) */ + 2", MYSQL) == "1 + 2"


@pytest.mark.parametrize(
    ("target", "sql", "gone"),
    [
        (MYSQL, "CREATE TABLE t (a INT) ENGINE=FEDERATED CONNECTION='elsewhere'", "FEDERATED"),
        (MYSQL, "CREATE TABLE t (a TEXT DEFAULT (load_file('x')))", "load_file"),
        (POSTGRES, "CREATE TABLE t (a geography)", "geography"),
        (POSTGRES, "CREATE TABLE t (a int); CREATE INDEX i ON t USING bloom (a)", "bloom"),
        (POSTGRES, "CREATE TABLE t (a int); CREATE INDEX i ON t (a) WHERE own_test(a)", "own_test"),
    ],
)
def test_what_a_vetted_table_leaves_out_is_said(target, sql, gone):
    dialect = target.product.dialect
    vetted = vet_table(read_sql(sql, dialect).table("t"), target)
    assert gone not in "".join(create_table(vetted.table, dialect))
    assert [gone in phrase for phrase in vetted.left_out] == [True]
