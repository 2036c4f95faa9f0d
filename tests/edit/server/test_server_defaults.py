"""Only the generator call in a DEFAULT changes, and only where all of its value reaches the column."""

import re
import time

import pytest

from idlint import edit
from idlint.edit.model import EditError
from idlint.engine.servers import scratch
from idlint.evidence.expressions import made_by
from idlint.model import edits as e
from idlint.model.generators import Order
from idlint.model.profile import Product, Target
from idlint.sql.tokens import tokenize
from tests.read.server.catalogues import read_sql
from tests.servers import DIALECTS, server_url

MYSQL, POSTGRES = DIALECTS
LOWER, UPPER = "[0-9a-f]", "[0-9A-F]"
DASHED = "x{8}-x{4}-7x{3}-x{4}-x{12}"
BARE = "x{12}7x{19}"


def ordered(dialect, type_, default, target=None):
    schema = read_sql(f"CREATE TABLE t (id {type_} DEFAULT {default})", dialect)
    changed = edit.apply(schema, "t", [e.TimeOrderKey("id")], target or Target(Product(dialect.value)))
    return changed.schema.table("t").column("id").default


@pytest.mark.parametrize(
    ("dialect", "type_", "default", "form"),
    [
        (POSTGRES, "uuid", "pg_catalog.gen_random_uuid()", DASHED),
        (POSTGRES, "text", "gen_random_uuid()", DASHED),
        (POSTGRES, "text", "('cus_'::text || (gen_random_uuid())::text)", f"cus_{DASHED}"),
        (POSTGRES, "text", "'a/' || gen_random_uuid() || '.png'", rf"a/{DASHED}\.png"),
        (POSTGRES, "text", "concat('it''s', gen_random_uuid())", f"it's{DASHED}"),
        (POSTGRES, "char(36)", "upper(CAST(gen_random_uuid() AS varchar(36)))", DASHED.replace("x", UPPER)),
        (POSTGRES, "varchar(34)", "'u_' || replace(gen_random_uuid()::text, '-'::text, '')", f"u_{BARE}"),
        (POSTGRES, "text", "replace(gen_random_uuid()::text, '-', '_')", DASHED.replace("-", "_")),
        (POSTGRES, "bytea", "uuid_send(gen_random_uuid())", BARE),
        (POSTGRES, "text", "encode(uuid_send(gen_random_uuid()), 'hex')", BARE),
        (MYSQL, "CHAR(40)", "(CONCAT(_utf8mb4'cus_', UUID()))", f"cus_{DASHED}"),
        (MYSQL, "CHAR(40)", "concat(uuid(), '.png')", rf"{DASHED}\.png"),
        (MYSQL, "CHAR(32)", "(UPPER(REPLACE(UUID(), '-', '')))", BARE.replace("x", UPPER)),
        (MYSQL, "CHAR(32)", "(HEX(RANDOM_BYTES(16)))", BARE.replace("x", UPPER)),
        (MYSQL, "BINARY(16)", "(UNHEX(REPLACE(UUID(), '-', '')))", BARE),
        (MYSQL, "BINARY(16)", "(UUID_TO_BIN(UUID()))", BARE),
    ],
)
def test_a_default_keeps_its_form_and_comes_in_order(dialect, type_, default, form):
    with scratch(server_url(dialect), dialect) as db:
        new = ordered(dialect, type_, default, db.target)
        db.execute(f"CREATE TABLE t (n INT, id {type_} DEFAULT {new})")
        for n in range(5):
            db.execute(f"INSERT INTO t (n) VALUES ({n})")
            time.sleep(0.002)
        rows = db.query("SELECT n, id FROM t ORDER BY id")
    assert [n for n, _ in rows] == [0, 1, 2, 3, 4]
    for _, value in rows:
        assert re.fullmatch(form.replace("x", LOWER), value.hex() if isinstance(value, bytes) else str(value))
    assert made_by(tokenize(new, dialect), None).generator.order is Order.ORDERED


@pytest.mark.parametrize(
    ("dialect", "type_", "default", "cause"),
    [
        (POSTGRES, "text", "substr(gen_random_uuid()::text, 1, 8)", "only part"),
        (POSTGRES, "text", "'r_' || \"left\"(gen_random_uuid()::text, 8)", "only part"),
        (POSTGRES, "text", "split_part(gen_random_uuid()::text, '-', 1)", "only part"),
        (POSTGRES, "text", "substring(gen_random_uuid()::text FROM 25)", "only part"),
        (POSTGRES, "text", "gen_random_uuid()::varchar(32)", "only part"),
        (POSTGRES, "text", "('a' || gen_random_uuid())::character varying(36)", "only part"),
        (POSTGRES, "text", "gen_random_uuid()::char", "only part"),
        (POSTGRES, "text", "md5(gen_random_uuid()::text)", r"md5\(\)"),
        (POSTGRES, "text", "reverse(gen_random_uuid()::text)", r"reverse\(\)"),
        (POSTGRES, "text", "encode(gen_random_bytes(16), 'base64')", r"encode\(\)"),
        (POSTGRES, "text", "encode(gen_random_bytes(32), 'hex')", r"gen_random_bytes\(\)"),
        (POSTGRES, "text", "replace(gen_random_uuid()::text, 'a', '')", r"replace\(\)"),
        (POSTGRES, "text", "gen_random_uuid()::text || gen_random_uuid()::text", "another value"),
        (POSTGRES, "text", "nanoid()", "not known"),
        (MYSQL, "CHAR(8)", "(UUID())", "only part"),
        (MYSQL, "CHAR(36)", "(CONCAT('a', UUID()))", "only part"),
        (MYSQL, "CHAR(36)", "(LEFT(UUID(), 13))", "only part"),
        (MYSQL, "CHAR(36)", "(CAST(UUID() AS CHAR(13)))", "only part"),
        (MYSQL, "CHAR(24)", "(TO_BASE64(UUID_TO_BIN(UUID())))", r"TO_BASE64\(\)"),
        (MYSQL, "BINARY(16)", "(UUID_TO_BIN(UUID_v4(), 1))", "swapped"),
    ],
)
def test_a_default_that_cuts_or_mixes_the_id_is_left_alone(dialect, type_, default, cause):
    with pytest.raises(EditError, match=cause):
        ordered(dialect, type_, default)


@pytest.mark.parametrize(("dialect", "call"), [(POSTGRES, "gen_random_uuid()::text"), (MYSQL, "(UUID())")])
def test_a_default_that_was_put_in_order_can_still_become_bytes(dialect, call):
    schema = read_sql(f"CREATE TABLE t (id CHAR(36) DEFAULT {ordered(dialect, 'CHAR(36)', call)})", dialect)
    converted = edit.apply(schema, "t", [e.BinaryUuid("id")], Target(Product(dialect.value)))
    assert converted.schema.table("t").column("id").type in ("uuid", "BINARY(16)")
