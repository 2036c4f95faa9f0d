"""Migrations for MySQL, MariaDB and PostgreSQL."""

import re
from collections.abc import Sequence
from dataclasses import replace

from idlint.edit import server as edit
from idlint.edit.server.limits import users_of
from idlint.errors import RefusedError
from idlint.migrate.migration import Change, Migration
from idlint.migrate.server.difference import Alteration, compare
from idlint.migrate.server.mysql import MysqlAuthor, updates_rows
from idlint.migrate.server.postgres import PostgresAuthor
from idlint.migrate.server.script import Author
from idlint.model.engine import Dialect
from idlint.model.profile import Target
from idlint.model.schema import ObjectKind, Schema

_MOST_LISTED = 6


def plan(schema: Schema, changes: Sequence[Change], *, target: Target, server: str | None) -> Migration:
    """The statements for these changes, rehearsed on `server` if one is given."""
    after, versions = schema, []
    for change in changes:
        versions.append(edit.least_version(after, change.table, change.edits, target))
        after = edit.apply(after, change.table, change.edits, target)
    up = compare(schema, after)
    if not up.tables:
        return Migration()
    _require_safe(schema, up)
    authors: dict[Dialect, type[MysqlAuthor | PostgresAuthor]] = {
        Dialect.MYSQL: MysqlAuthor,
        Dialect.POSTGRES: PostgresAuthor,
    }
    author = authors[schema.dialect](schema.layout.runner)
    script, irreversible = author.script(up), _why_irreversible(up)
    down = None if irreversible else compare(after, schema)
    migration = Migration(
        steps=script.steps,
        down=author.script(down).steps if down else None,
        irreversible=irreversible,
        outside_transaction=script.outside_transaction,
        needs=edit.spelling_for(target).label(max(versions)) if max(versions) else None,
        notes=script.notes,
    )
    if server is None:
        return _noted(migration, "To rehearse it, pass --server local, or --server and a server's URL.")
    return _rehearsed(migration, schema, up, down, author, server)


def _rehearsed(
    migration: Migration, schema: Schema, up: Alteration, down: Alteration | None, author: Author, server: str
) -> Migration:
    from idlint.engine.rows import UnfillableError
    from idlint.engine.servers import scratch
    from idlint.migrate.server.rehearsal import rehearse

    with scratch(server, schema.dialect) as db:
        try:
            rehearsal, left_out = rehearse(db, schema, up, down, author)
        except UnfillableError as error:
            return _noted(migration, f"It could not be rehearsed: {error}.")
    changed = {difference.old.name for difference in up.tables}
    left_out += tuple(f"the {item.kind} {item.name}" for item in schema.objects if item.table in changed)
    migration = replace(migration, rehearsal=rehearsal)
    if len(left_out) > _MOST_LISTED:
        left_out = (*left_out[: _MOST_LISTED - 1], f"and {len(left_out) - _MOST_LISTED + 1} more such parts")
    return _noted(migration, f"The rehearsal left out {'; '.join(left_out)}.") if left_out else migration


def _noted(migration: Migration, note: str) -> Migration:
    return replace(migration, notes=(*migration.notes, note))


def _require_safe(schema: Schema, up: Alteration) -> None:
    for difference in up.tables:
        table = difference.old
        if not table.complete and (difference.changes_columns or difference.dropped_indexes):
            raise RefusedError(
                f"{table.name} was read only in part, so its columns and keys cannot be changed safely."
            )
        for name in difference.converted:
            if user := next(users_of(schema, table, name), None):
                raise RefusedError(
                    f"{user} uses {table.name}.{name} as text: drop it first, and recreate it afterwards."
                )
        if schema.engine.converts_by_update and updates_rows(difference):
            for item in schema.objects:
                is_trigger = item.kind is ObjectKind.TRIGGER and item.table == table.name
                if is_trigger and re.search(r"(?i)\b(before|after)\s+update\b", item.sql):
                    raise RefusedError(
                        f"the trigger {item.name} would fire for every row of {table.name}: drop it first,"
                        " and recreate it afterwards."
                    )


def _why_irreversible(up: Alteration) -> str | None:
    for difference in up.tables:
        if difference.dropped:
            return f"the values of {difference.old.name}.{difference.dropped[0]} are gone"
        if difference.converted:
            return (
                f"the letter case and hyphens of {difference.old.name}.{difference.converted[0]} are not kept"
            )
    return None
