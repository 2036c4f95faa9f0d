"""Schemas with their evidence, from SQL text."""

from benchmarks import pairs
from idlint.model.engine import Dialect
from idlint.model.schema import Schema


def schema_of(sql: str, dialect: Dialect = Dialect.SQLITE) -> Schema:
    schema = pairs.schema_of(sql, dialect)
    assert not schema.unchecked
    return schema
