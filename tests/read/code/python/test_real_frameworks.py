"""Each framework builds a database from the project in a file beside this one, and idlint reads the same."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from idlint.model.engine import Dialect
from idlint.model.schema import Origin
from tests.distribution import ROOT
from tests.servers import postgres, postgres_url

__all__ = ["postgres", "postgres_url"]

FRAMEWORKS = ROOT / ".tools" / "python-frameworks"
#: They are in no repository, so idlint has neither them nor the foreign keys to them.
LIBRARY_TABLES = r"auth_|django_|alembic_version"
TABLE_COUNTS = {"django": 13, "sqlalchemy": 5, "sqlmodel": 3, "alembic": 3}

pytestmark = [
    pytest.mark.skipif(
        not (FRAMEWORKS / "installed").exists() and not os.environ.get("IDLINT_REQUIRE_TOOLS"),
        reason="run scripts/install-python-frameworks",
    ),
    pytest.mark.parametrize("framework", TABLE_COUNTS),
]


def build(workspace, framework, url):
    _, *parts = re.split(
        r"(?m)^-- (\S+) --\n", Path(__file__).with_name(f"{framework}.txt").read_text("utf-8")
    )
    workspace.write(dict(zip(parts[::2], parts[1::2], strict=True)))
    environment = os.environ | {"PYTHONPATH": str(FRAMEWORKS)}
    done = subprocess.run(
        [sys.executable, "build", url], cwd=workspace.root, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def is_own(name):
    return not re.match(LIBRARY_TABLES, name)


def plain(sql):
    return sql and re.sub(r"""[\s"()]""", "", sql).lower()


def catalogue(schema):
    found = set()
    for table in (table for table in schema.tables if is_own(table.name)):
        found.add((table.name, table.storage, table.rowid_alias))
        for c in table.columns:
            found.add((table.name, c.name, plain(c.type), c.not_null, plain(c.default), c.auto_increment))
        for index in table.indexes:
            name = index.name if index.origin is Origin.STATEMENT else ""
            parts = tuple((part.column or plain(part.expression), part.descending) for part in index.parts)
            found.add((table.name, index.origin, name, parts, index.unique, plain(index.where)))
        for key in (key for key in table.foreign_keys if is_own(key.parent)):
            found.add((table.name, key.columns, key.parent, key.parent_columns, key.on_delete))
    return found


def test_sqlite_has_the_catalogue_that_idlint_reads(workspace, tmp_path, framework):
    database = tmp_path / "built.db"
    build(workspace, framework, f"sqlite:///{database}")
    (read,) = workspace.read()
    assert read.unchecked == ()
    assert [table.complete for table in read.tables] == [True] * TABLE_COUNTS[framework]
    assert catalogue(read) == catalogue(workspace.one(str(database)))


COLUMNS = """
SELECT c.relname, attname, attnotnull,
       attidentity <> '' OR coalesce(pg_get_expr(adbin, adrelid), '') ~ '^nextval',
       format_type(atttypid, atttypmod)
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
LEFT JOIN pg_attrdef ON (adrelid, adnum) = (c.oid, attnum)
WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND attnum > 0 AND NOT attisdropped"""
INDEXES = """
SELECT t.relname, i.relname, indisunique, indisprimary, indpred IS NOT NULL, amname,
       array(SELECT coalesce(attname::text, '<expr>') FROM unnest(indkey) WITH ORDINALITY k (number, place)
             LEFT JOIN pg_attribute ON (attrelid, attnum) = (t.oid, number)
             WHERE place <= indnkeyatts ORDER BY place)
FROM pg_index JOIN pg_class t ON t.oid = indrelid JOIN pg_class i ON i.oid = indexrelid
JOIN pg_am a ON a.oid = i.relam
WHERE t.relnamespace = 'public'::regnamespace"""
REFERENCES = """
SELECT t.relname, conname, p.relname, pg_get_constraintdef(c.oid)
FROM pg_constraint c JOIN pg_class t ON t.oid = conrelid JOIN pg_class p ON p.oid = confrelid"""


def definition(key):
    columns, targets = ",".join(key.columns), ",".join(key.parent_columns)
    action = "" if key.on_delete == "NO ACTION" else f"ON DELETE {key.on_delete}"
    return plain(f"FOREIGN KEY {columns} REFERENCES {key.parent} {targets} {action}")


def test_postgres_has_the_catalogue_that_idlint_reads(workspace, postgres, postgres_url, framework):
    def rows(sql):
        return [row for row in postgres.query(sql) if is_own(row[0])]

    def spelt(type_):
        type_ = {"float": "float8", "serial": "integer"}.get(type_.lower(), type_)
        return postgres.query(f"SELECT pg_typeof(NULL::{type_})::text")[0][0]

    name = postgres.query("SELECT current_database()")[0][0]
    build(
        workspace,
        framework,
        urlsplit(postgres_url)._replace(scheme="postgresql+psycopg", path=f"/{name}").geturl(),
    )
    (read,) = workspace.read(dialect=Dialect.POSTGRES)
    assert read.unchecked == ()
    assert len(read.tables) == TABLE_COUNTS[framework]
    assert {
        (t.name, c.name, c.not_null, c.auto_increment, spelt(c.type)) for t in read.tables for c in t.columns
    } == {(*row[:4], spelt(row[4])) for row in rows(COLUMNS)}
    assert {
        (t.name, i.name, i.unique, i is t.primary_index, bool(i.where), i.method, i.columns)
        for t in read.tables
        for i in t.indexes
    } == {(*row[:6], tuple(row[6])) for row in rows(INDEXES)}
    assert {(t.name, k.name, k.parent, definition(k)) for t in read.tables for k in t.foreign_keys} == {
        (*row[:3], plain(row[3]).partition("deferrable")[0]) for row in rows(REFERENCES) if is_own(row[2])
    }
