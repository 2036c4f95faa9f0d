"""A proposal suits the engine and its version, or is refused with the reason."""

import pytest

from idlint import edit
from idlint.edit.model import EditError
from idlint.model import edits as e
from idlint.model.profile import Product, Target
from tests.read.server.catalogues import read_sql

MYSQL, MARIADB, POSTGRES = Product.MYSQL, Product.MARIADB, Product.POSTGRES
RANDOM = {MYSQL: "(UUID())", MARIADB: "(UUID())", POSTGRES: "gen_random_uuid()::text"}
ORDERED, BINARY = e.TimeOrderKey("id"), e.BinaryUuid("id")


def keyed(product):
    return read_sql(f"CREATE TABLE t (id CHAR(36) PRIMARY KEY DEFAULT {RANDOM[product]})", product.dialect)


@pytest.mark.parametrize(
    ("product", "version", "change", "written", "needs"),
    [
        (POSTGRES, (18,), ORDERED, "uuidv7()::text", "PostgreSQL 18"),
        (POSTGRES, (17,), ORDERED, "clock_timestamp()", "PostgreSQL 13"),
        (POSTGRES, None, ORDERED, "clock_timestamp()", "PostgreSQL 13"),
        (POSTGRES, (12,), ORDERED, "gen_random_uuid()", None),
        (POSTGRES, None, BINARY, "uuid gen_random_uuid()", None),
        (MARIADB, (11, 8), ORDERED, "UUID_v7()", "MariaDB 11.7"),
        (MARIADB, (10, 11), ORDERED, "RANDOM_BYTES", "MariaDB 10.10"),
        (MARIADB, (10, 6), ORDERED, "MD5", "MariaDB 10.2"),
        (MARIADB, (10, 11), BINARY, "BINARY(16) (UNHEX(", "MariaDB 10.3"),
        (MYSQL, None, BINARY, "BINARY(16) (UNHEX(", "MySQL 8.0.23"),
    ],
)
def test_an_edit_uses_what_the_version_has_and_says_what_it_needs(product, version, change, written, needs):
    schema, target = keyed(product), Target(product, version)
    edited = edit.apply(schema, "t", [change], target)
    column = edited.schema.table("t").column("id")
    assert written in f"{column.type} {column.default}"
    assert edited.needs == needs


def test_an_edit_that_the_version_cannot_take_is_refused():
    with pytest.raises(EditError, match=r"came with MySQL 8\.0\.13"):
        edit.apply(keyed(MYSQL), "t", [e.AddPublicId("public_id")], Target(MYSQL, (5, 7)))


@pytest.mark.parametrize(
    ("product", "definition", "change", "cause"),
    [
        (MYSQL, "(id CHAR(36) DEFAULT '')", BINARY, "is not a UUID"),
        (MYSQL, "(id CHAR(36), KEY k (id(8)))", BINARY, "the index k treats t.id as text"),
        (
            MYSQL,
            "(id BINARY(16) DEFAULT (uuid_to_bin(uuid())), a TEXT)",
            e.AddIndex("k", ("a",)),
            "cannot index",
        ),
        (MYSQL, "(id INT AUTO_INCREMENT, KEY k (id))", e.DropIndex("k"), "AUTO_INCREMENT needs"),
        (MYSQL, "(id INT)", e.UseRowid(), "only SQLite"),
        (POSTGRES, "(id text CHECK (length(id) = 36))", BINARY, "a CHECK of t treats id as text"),
        (POSTGRES, "(id text DEFAULT gen_random_uuid() || '.png')", BINARY, "is not a UUID"),
        (POSTGRES, "(id text DEFAULT left(gen_random_uuid()::text, 8))", BINARY, "only part"),
        (POSTGRES, "(id text DEFAULT own_id('cus'))", BINARY, "is not a UUID"),
        (MYSQL, "(id CHAR(40) DEFAULT (CONCAT('u', UUID())))", BINARY, "is not a UUID"),
        (MYSQL, "(id CHAR(36) CHECK (id IS NOT NULL))", BINARY, "a CHECK of t uses id"),
        (POSTGRES, "(a int UNIQUE); ALTER TABLE t CLUSTER ON t_a_key", e.DropIndex("t_a_key"), "CLUSTER"),
        (POSTGRES, "(id text) PARTITION BY HASH (id)", BINARY, "decides a partition"),
        (POSTGRES, "(a int, b int) PARTITION BY HASH (a)", e.AddIndex("k", ("b",), True), "must include a"),
        (POSTGRES, "(a int, b int); CREATE VIEW v AS SELECT b FROM t", e.DropColumn("b"), "the view v uses"),
    ],
)
def test_an_edit_that_the_server_would_refuse_is_not_made(product, definition, change, cause):
    with pytest.raises(EditError, match=cause):
        edit.apply(read_sql(f"CREATE TABLE t {definition}", product.dialect), "t", [change], Target(product))
