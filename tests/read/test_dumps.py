"""Discovery finds what pg_dump, mariadb-dump and sqlite3 wrote, with its sequences, views and routines."""

import gzip
import re
from pathlib import Path

import pytest

from idlint.errors import IdlintError
from tests.read.workspace import names

DUMPS = {path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).with_name("dumps").iterdir())}
PG = DUMPS["pg_dump"]
CACHE = {"client/cache.sql": "CREATE TABLE cache (id INTEGER PRIMARY KEY AUTOINCREMENT);"}


def tables(workspace, files):
    schemas = workspace.write(files | CACHE).read()
    assert not any(schema.unchecked for schema in schemas)
    return {name for schema in schemas for name in names(schema)}


@pytest.mark.parametrize("dump", DUMPS)
@pytest.mark.parametrize("name", ["db/shop.sql", "db/schema.dump", "db/schema_and_seed.sql", "client/v2.sql"])
def test_a_dump_is_found_beside_another_schema(workspace, dump, name):
    assert {"bottle", "crate", "cache"} <= tables(workspace, {name: DUMPS[dump]})


def test_sequences_and_views_are_not_missing_tables_even_without_the_header(workspace):
    sql = "CREATE TABLE t (id bigserial);" + "".join(
        f"CREATE SEQUENCE s{n}; CREATE VIEW v{n} AS SELECT 1;"
        f"ALTER TABLE s{n} OWNER TO a; ALTER TABLE v{n} OWNER TO a;"
        for n in range(2)
    )
    assert "t" in tables(workspace, {"db/shop.sql": sql})


def test_tables_are_found_behind_many_functions(workspace):
    function = f"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$ /* {'x' * 9000} */ SELECT 1 $$;\n"
    sql = re.sub(r"(?m)^(?=CREATE TABLE)", function * 40, PG, count=1)
    assert "bottle" in tables(workspace, {"db/shop.sql": sql})


def test_a_dump_is_not_for_the_engine_that_its_folder_is_named_like(workspace):
    assert "bottle" in tables(workspace, {"services/oracle/shop.sql": PG})


def test_dated_dumps_of_two_databases_are_both_found_though_they_share_a_table(workspace):
    other = PG.replace("bottle", "lead").replace("crate", "firm").replace("log", "note")
    other = other.replace("pg_catanote", "pg_catalog")
    assert {"bottle", "lead"} <= tables(workspace, {"db/shop_2024.sql": PG, "db/crm_2025.sql": other})


def test_a_schema_that_also_alters_a_platforms_table_is_found(workspace):
    sql = "CREATE TABLE profile (id bigserial); ALTER TABLE auth.users ENABLE ROW LEVEL SECURITY;"
    assert "db/schema.sql" in [s.path for s in workspace.write({"db/schema.sql": sql} | CACHE).read()]


def test_an_archive_is_named_as_unread_and_hides_nothing_else(workspace):
    cache, archive = workspace.write({"db/schema.sql.gz": gzip.compress(PG.encode())} | CACHE).read()
    assert (names(cache), archive.path) == (["cache"], "db/schema.sql.gz")
    assert "unpack it" in archive.unchecked[0].reason


def test_an_archive_beside_its_schema_is_no_news(workspace):
    assert "bottle" in tables(workspace, {"db/schema.sql": PG, "db/dump.sql.gz": gzip.compress(PG.encode())})


@pytest.mark.parametrize("paths", [(), ("schema.dump",)])
def test_a_pg_dump_archive_gets_the_command_that_reads_it(workspace, paths):
    with pytest.raises(IdlintError, match="pg_restore --schema-only"):
        workspace.write({"schema.dump": b"PGDMP\1\16\0\4\10\1\1\0\0\0"}).read(*paths)
