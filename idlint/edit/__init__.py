"""Typed edits applied to a schema: the proposed DDL, and the model that goes with it. No engine runs here."""

from collections.abc import Sequence
from dataclasses import dataclass

from idlint.edit.model import EditError, changed_tables, label
from idlint.model.edits import Edit
from idlint.model.profile import Target
from idlint.model.schema import Schema

__all__ = ["EditError", "Edited", "apply"]


@dataclass(frozen=True, slots=True)
class Edited:
    schema: Schema
    #: The tables that changed, the named one first.
    tables: tuple[str, ...]
    #: Those tables' CREATE TABLE and CREATE INDEX statements, before and after.
    current_ddl: str
    ddl: str
    #: The least engine version, where it is worth saying; and the same in words, e.g. "SQLite 3.41".
    version: tuple[int, ...]
    needs: str | None


def apply(schema: Schema, table: str, edits: Sequence[Edit], target: Target) -> Edited:
    """Make the edits, in a sound order. Raises EditError if that cannot be done with the meaning kept."""
    if schema.engine.is_embedded:
        from idlint.edit import sqlite

        edited, version = sqlite.apply(schema, table, edits, target)
    else:
        from idlint.edit import server

        edited, version = server.apply(schema, table, edits, target)
    tables = changed_tables(schema, edited, table)
    needs = label(target, version) if version else None
    return Edited(edited, tables, ddl_of(schema, tables), ddl_of(edited, tables), version, needs)


def ddl_of(schema: Schema, tables: Sequence[str]) -> str:
    """The statements that make these tables and their indexes."""
    return "\n\n".join("\n".join(f"{sql};" for sql in _statements(schema, name)) for name in tables)


def _statements(schema: Schema, name: str) -> list[str]:
    table = schema.table(name)
    if schema.engine.is_embedded:
        from idlint.edit.sqlite.splice import terminable

        return [terminable(sql) for sql in (table.sql, *(index.sql for index in table.indexes)) if sql]
    from idlint.sql.render import create_table

    return create_table(table, schema.dialect)
