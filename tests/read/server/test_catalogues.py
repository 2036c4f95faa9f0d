"""idlint's model of a schema is what a real server makes of the same statements."""

from pathlib import Path

import pytest

from idlint.engine.servers import scratch
from idlint.model.engine import Dialect
from idlint.model.profile import Product
from tests.read.server.catalogues import model_shape, read_sql, run_sql, server_shape
from tests.servers import DIALECTS, server_url

CASES = [
    pytest.param(dialect, *case.split("\n", 1), id=f"{dialect}: {case.splitlines()[0]}")
    for dialect in DIALECTS
    for case in Path(__file__).with_name(f"{dialect}.sql").read_text("utf-8").split("-- case: ")[1:]
]


@pytest.mark.parametrize(("dialect", "title", "sql"), CASES)
def test_the_model_equals_the_catalogue(dialect, title, sql):
    schema = read_sql(sql, dialect)
    with scratch(server_url(dialect), dialect) as db:
        if "MariaDB" in title and db.target.product is not Product.MARIADB:
            pytest.skip("the server is not MariaDB")
        run_sql(db, sql)
        assert schema.unchecked == ()
        assert model_shape(schema) == server_shape(db)


@pytest.mark.parametrize(("dialect", "title", "sql"), CASES)
def test_tables_built_from_the_model_are_what_the_build_says(dialect, title, sql):
    schema = read_sql(sql, dialect)
    with scratch(server_url(dialect), dialect) as db:
        built = db.build(schema.tables)
        shape = server_shape(db)
    assert not [phrase for phrase in built.left_out if "refused" in phrase]
    assert [table.name for table in built.tables] == [table.name for table in schema.tables]
    indexes = {(table.name, index.name) for table in built.tables for index in table.indexes}
    assert indexes == {fact[1:3] for fact in shape if fact[0] == "index"}
    assert dialect is Dialect.MYSQL or sum(len(t.checks) for t in built.tables) == sum(
        f[0] == "check" for f in shape
    )
