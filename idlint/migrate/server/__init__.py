"""Migrations for MySQL, MariaDB and PostgreSQL."""

from dataclasses import replace
from itertools import pairwise

from idlint.edit.model import label
from idlint.edit.server.limits import users_of
from idlint.errors import RefusedError
from idlint.migrate.changes import Applied
from idlint.migrate.migration import Migration, why_irreversible
from idlint.migrate.refusal import refusal
from idlint.migrate.server.mysql import MysqlAuthor, updates_rows
from idlint.migrate.server.postgres import PostgresAuthor
from idlint.migrate.server.script import Author
from idlint.model.difference import Difference
from idlint.model.engine import Dialect
from idlint.model.profile import Target
from idlint.rehearse.compare import compare
from idlint.rehearse.losses import Loss, LossKind
from idlint.sql.tokens import tokenize

_AUTHORS: dict[Dialect, type[Author]] = {Dialect.MYSQL: MysqlAuthor, Dialect.POSTGRES: PostgresAuthor}
_MOST_LISTED = 6


def plan(applied: Applied, *, target: Target, server: str | None, is_wrapped: bool = False) -> Migration:
    """The statements for these changes, rehearsed on `server` if one is given."""
    up = applied.difference
    if not up.changed:
        return Migration()
    _require_safe(up)
    author = _AUTHORS[up.before.dialect](up.before.layout.runner, is_wrapped=is_wrapped)
    irreversible = why_irreversible(up)
    down = None if irreversible else compare(up.after, up.before)
    migration = replace(
        author.script(up),
        down=author.script(down).steps if down else None,
        irreversible=irreversible,
        needs=label(target, applied.version) if applied.version else None,
    )
    if server is None:
        return _noted(migration, "To rehearse it, pass --server local, or --server and a server's URL.")
    return _rehearsed(migration, up, down, author, server)


def _rehearsed(
    migration: Migration, up: Difference, down: Difference | None, author: Author, server: str
) -> Migration:
    from idlint.engine.rows import UnfillableError
    from idlint.engine.servers import scratch
    from idlint.rehearse.server import rehearse

    def statements(difference: Difference) -> list[str]:
        script = author.script(difference)
        steps = [step.sql for step in script.steps]
        return steps if script.outside_transaction else ["BEGIN", *steps, "COMMIT"]

    with scratch(server, up.before.dialect) as db:
        try:
            done, left_out = rehearse(db, up, down, statements)
        except UnfillableError as error:
            return _noted(migration, f"It could not be rehearsed: {error}.")
    for what, rehearsal in zip(("the migration", "the way back"), done, strict=False):
        if rehearsal.losses:
            raise _refusal(what, rehearsal.engine, rehearsal.losses[0])
    changed = {pair.name for pair in up.changed}
    left_out += tuple(f"the {item.kind} {item.name}" for item in up.before.objects if item.table in changed)
    migration = replace(migration, rehearsal=done[0])
    if len(left_out) > _MOST_LISTED:
        left_out = (*left_out[: _MOST_LISTED - 1], f"and {len(left_out) - _MOST_LISTED + 1} more such parts")
    return _noted(migration, f"The rehearsal left out {'; '.join(left_out)}.") if left_out else migration


def _refusal(what: str, engine: str, loss: Loss) -> RefusedError:
    match loss.kind:
        case LossKind.FAILED:
            return RefusedError(f"{what} failed in its rehearsal on {engine}: {loss.detail}.")
        case LossKind.ROWS | LossKind.VALUES:
            return RefusedError(f"the rehearsal on {engine} lost or changed rows of {loss.table}.")
        case LossKind.OBJECT_GONE:
            return RefusedError(f"the rehearsal on {engine} lost a {loss.detail}.")
    return refusal(loss)


def _noted(migration: Migration, note: str) -> Migration:
    return replace(migration, notes=(*migration.notes, note))


def _require_safe(up: Difference) -> None:
    for pair in up.changed:
        if not pair.old.complete and (pair.changes_columns or pair.dropped_indexes):
            raise RefusedError(
                f"{pair.name} was read only in part, so its columns and keys cannot be changed safely."
            )
        for name in pair.converted:
            if user := next(users_of(up.before, pair.old, name), None):
                raise RefusedError(
                    f"{user} uses {pair.name}.{name} as text: drop it first, and recreate it afterwards."
                )
        for trigger in up.triggers([pair.name]) if up.before.engine.converts_by_update else ():
            words = set(pairwise(token.word for token in tokenize(trigger.sql, up.before.dialect)))
            if updates_rows(pair) and words & {("BEFORE", "UPDATE"), ("AFTER", "UPDATE")}:
                raise RefusedError(
                    f"the trigger {trigger.name} would fire for every row of {pair.name}: drop it first,"
                    " and recreate it afterwards."
                )
