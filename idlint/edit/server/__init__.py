"""Edits to MySQL, MariaDB and PostgreSQL tables. Only the model changes: their DDL is rendered from it."""

from collections.abc import Sequence
from dataclasses import replace

from idlint.edit.model import EditError, edit_model, in_order, linked_columns
from idlint.edit.server import limits
from idlint.edit.server.mysql import MysqlSpelling
from idlint.edit.server.postgres import PostgresSpelling
from idlint.edit.server.spelling import Version
from idlint.model import edits as e
from idlint.model.edits import Edit
from idlint.model.engine import Dialect
from idlint.model.profile import Target
from idlint.model.schema import Schema


def apply(schema: Schema, name: str, edits: Sequence[Edit], target: Target) -> tuple[Schema, Version]:
    """The edited schema, and the least version that takes it."""
    if target.product.dialect is not schema.dialect:
        raise EditError(f"a {schema.dialect} table cannot be changed for {target.product}")
    spelling = {Dialect.MYSQL: MysqlSpelling, Dialect.POSTGRES: PostgresSpelling}[schema.dialect](target)
    for edit in in_order(edits):
        if isinstance(edit, e.UseRowid | e.UseWithoutRowid | e.RowidAlias):
            raise EditError("only SQLite has rowids")
        edited = edit_model(schema, name, edit, spelling)
        if (settled := spelling.settle(schema, edited.table(name))) != edited.table(name):
            edited = edited.with_table(settled)
        limits.require_sound(schema, edited, name, edit)
        schema = _uncollate(edited, name, edit.column) if isinstance(edit, e.BinaryUuid) else edited
    return schema, spelling.least_version


def _uncollate(schema: Schema, name: str, column: str) -> Schema:
    """Bytes have no collation, in an index any more than in the table."""
    for owner, linked in linked_columns(schema, name, column):
        table = schema.table(owner)
        if not any(p.collation is not None for i in table.indexes for p in i.parts if p.column == linked):
            continue
        indexes = (
            replace(i, parts=tuple(replace(p, collation=None) if p.column == linked else p for p in i.parts))
            for i in table.indexes
        )
        schema = schema.with_table(replace(table, indexes=tuple(indexes)))
    return schema
