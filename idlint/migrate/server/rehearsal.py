"""Running a script on generated rows in a scratch database, and checking that it kept them."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from idlint.engine.rows import UnfillableError
from idlint.engine.servers import RejectedError, Scratch, ServerError
from idlint.engine.servers.rows import server_rows
from idlint.errors import RefusedError
from idlint.migrate.behaviour import Behaviour
from idlint.migrate.migration import Rehearsal
from idlint.migrate.probes import Rows, plan_rows, rows_of
from idlint.migrate.server.difference import Alteration, Difference
from idlint.migrate.server.script import Author
from idlint.model.evidence import Confidence, Key
from idlint.model.generators import GENERATORS
from idlint.model.schema import Column, ForeignKey, Index, Origin, Schema, Storage, Table
from idlint.model.server import ServerTable
from idlint.sql.render import writer

Contents = dict[str, Counter[tuple[str, ...]]]


def rehearse(
    db: Scratch, schema: Schema, up: Alteration, down: Alteration | None, author: Author
) -> tuple[Rehearsal, tuple[str, ...]]:
    """Also returns what the rehearsal left out. Raises UnfillableError if no rows could be made.

    The statements are written again from vetted tables, since the user's own text must not reach the server.
    """
    old, new, rows, left_out = _set_up(db, schema, up)
    up = up.upon(old, new)
    before, keys = _contents(db, up), db.count_foreign_keys()
    behaviour, omitted = _behaviour(db, schema, up, old, new, rows)
    outcomes = behaviour.observe(_Session(db), migrated=False)
    started = time.perf_counter()
    _run(db, author, up, "the migration")
    seconds = time.perf_counter() - started
    _require_kept(db, up, before, keys)
    behaviour.require_same(outcomes, behaviour.observe(_Session(db), migrated=True))
    if down:
        _run(db, author, down.upon(new, old), "the way back")
        _require_kept(db, up, before, keys)
    count = sum(kept.total() for kept in before.values())
    rehearsal = Rehearsal(
        db.engine, None, count, seconds, statements=len(behaviour.probes), untried=behaviour.untried(outcomes)
    )
    return rehearsal, (*left_out, *omitted)


def _behaviour(
    db: Scratch,
    schema: Schema,
    up: Alteration,
    old: dict[str, Table],
    new: dict[str, Table],
    rows: dict[str, Rows],
) -> tuple[Behaviour, list[str]]:
    """Also returns what it cannot try. CHECKs are evaluated on its rows, which need not all pass them."""
    vetted = {name: db.vet(schema.table(name)) for name in old}
    before, after = (
        replace(
            schema,
            tables=tuple(replace(t, checks=vetted[n].table.checks) for n, t in tables.items()),
            objects=(),
        )
        for tables in (old, new)
    )
    omitted = [phrase for each in vetted.values() for phrase in each.left_out if phrase.startswith("a CHECK")]
    changed = [difference.old.name for difference in up.tables]
    if db.dialect.engine.has_storage_engines:
        # MyISAM cannot roll a statement back.
        omitted += [f"inserts, updates and deletes on {n}" for n in changed if old[n].storage is Storage.HEAP]
        changed = [name for name in changed if old[name].storage is not Storage.HEAP]
    converted = {(difference.old.name, name) for difference in up.tables for name in difference.converted}
    return Behaviour(before, after, changed, converted, rows), omitted


class _Session:
    def __init__(self, db: Scratch) -> None:
        self._db, self._write = db, writer(db.dialect)

    def name(self, name: str) -> str:
        return self._write.name(name)

    def table_name(self, name: str) -> str:
        return self._write.table_name(name)

    def literal(self, value: Any) -> str:
        return self._write.literal(value)

    def read(self, query: str) -> list[tuple[Any, ...]] | None:
        try:
            rows = self._db.query(query)
        except RejectedError:
            return None
        return [tuple(v if v is None or isinstance(v, str | bytes) else repr(v) for v in row) for row in rows]

    @contextmanager
    def trying(self, statement: str) -> Iterator[str | None]:
        error = None
        self._db.execute("BEGIN")
        try:
            self._db.execute(statement)
            self._db.check_deferred()
        except RejectedError as rejected:
            error = rejected.reason
        yield error
        self._db.execute("ROLLBACK")


def _set_up(
    db: Scratch, schema: Schema, up: Alteration
) -> tuple[dict[str, Table], dict[str, Table], dict[str, Rows], tuple[str, ...]]:
    """Build and fill the tables. Returns them as they stand, and as they should end up."""
    tables = [_fillable(schema, table) for table in _involved(schema, up)]
    try:
        bare = db.build(map(_without_automatic_indexes, tables), foreign_keys=False)
        pairs = zip(bare.tables, tables, strict=True)
        built = [replace(vetted, foreign_keys=table.foreign_keys) for vetted, table in pairs]
        rows = _fill(db, replace(schema, tables=tuple(_ready_for(table, up) for table in built)))
    except RejectedError as error:
        raise UnfillableError(
            f"the server refused the tables or their generated rows ({error.reason})"
        ) from None
    linked = db.link(built)
    old = {
        table.name: replace(table, indexes=(*table.indexes, *_automatic_indexes(schema.table(table.name))))
        for table in linked.tables
    }
    for table, key in (*up.keys_on_converted(), *up.keys_on_dropped_indexes()):
        if key not in old[table.name].foreign_keys:
            raise UnfillableError(f"the foreign key from {table.name} to {key.parent} could not be built")
    new = old | {d.new.name: _vetted_result(db, d, old[d.old.name]) for d in up.tables}
    return old, new, rows, (*bare.left_out, *linked.left_out)


def _automatic_indexes(table: Table) -> list[Index]:
    return [index for index in table.indexes if index.origin is Origin.FOREIGN_KEY]


def _without_automatic_indexes(table: Table) -> Table:
    """InnoDB must make these itself: it drops its own index, but not a declared one, once another serves."""
    return replace(table, indexes=tuple(i for i in table.indexes if i not in _automatic_indexes(table)))


def _involved(schema: Schema, up: Alteration) -> list[Table]:
    """The changed tables, their children, and the ancestors of both."""
    changed = [difference.old.name for difference in up.tables]
    children = (child.name for name in changed for child, _ in schema.references_to(name))
    names = list(dict.fromkeys([*changed, *children]))
    for name in names:
        parents = dict.fromkeys(key.parent for key in schema.table(name).foreign_keys)
        names += [parent for parent in parents if parent not in names and schema.find_table(parent)]
    return [schema.table(name) for name in names]


def _fillable(schema: Schema, table: Table) -> Table:
    """Without what generated rows cannot be made to satisfy. No edit touches a column that a CHECK tests."""

    def is_plain(key: ForeignKey) -> bool:
        parent = schema.find_table(key.parent)
        targets = [parent.find_column(name) for name in key.parent_columns] if parent else []
        return not any(column and column.generated for column in targets)

    keys = tuple(filter(is_plain, table.foreign_keys))
    return replace(ServerTable.of(table), checks=(), check_names=(), foreign_keys=keys)


def _ready_for(table: Table, up: Alteration) -> Table:
    """The table as the row generator must see it, so that its rows pass the script's own checks."""
    difference = next((each for each in up.tables if each.old.name == table.name), None)
    if difference is None:
        return table

    def ready(column: Column) -> Column:
        is_uuid = column.key and column.key.generator and column.key.generator.is_uuid
        if column.name in difference.converted and not is_uuid:
            column = replace(column, key=Key(GENERATORS["uuid4"], Confidence.PROVEN), size=None)
        return replace(column, not_null=True) if column.name in difference.renulled else column

    keys = (i for i in difference.new_indexes if i.unique and not set(i.columns) & set(difference.added))
    return replace(table, columns=tuple(map(ready, table.columns)), indexes=(*table.indexes, *keys))


def _fill(db: Scratch, schema: Schema) -> dict[str, Rows]:
    plan = plan_rows(schema, (table.name for table in schema.tables))
    rows = rows_of(plan, partial(server_rows, plan))
    for name, own in rows.items():
        db.load(name, list(plan.values(name)), (list(row.values()) for row in own.stored))
    return rows


def _vetted_result(db: Scratch, difference: Difference, built: Table) -> Table:
    old, new = (db.vet(replace(table, checks=())) for table in (difference.old, difference.new))
    if lacking := [phrase for phrase in new.left_out if phrase not in old.left_out]:
        raise ServerError(f"the migration cannot be rehearsed on {db.engine}, which lacks {lacking[0]}.")
    return replace(new.table, foreign_keys=built.foreign_keys)


def _run(db: Scratch, author: Author, alteration: Alteration, what: str) -> None:
    script = author.script(alteration)
    wrapped = ["BEGIN", *(step.sql for step in script.steps), "COMMIT"]
    try:
        for statement in wrapped[1:-1] if script.outside_transaction else wrapped:
            db.execute(statement)
    except RejectedError as error:
        raise RefusedError(f"{what} failed in its rehearsal on {db.engine}: {error.reason}.") from None


def _contents(db: Scratch, up: Alteration) -> Contents:
    """Every value that the migration must keep, with each UUID in one spelling."""
    write, contents = writer(db.dialect), {}
    for difference in up.tables:
        kept = [column.name for column in difference.old.columns if column.name not in difference.dropped]
        rows = db.query(f"SELECT {write.names(kept)} FROM {write.table_name(difference.old.name)}")
        contents[difference.old.name] = Counter(
            tuple(
                _spelt(value, is_uuid=name in difference.converted)
                for name, value in zip(kept, row, strict=True)
            )
            for row in rows
        )
    return contents


def _spelt(value: object, *, is_uuid: bool) -> str:
    if not is_uuid or value is None:
        return repr(value)
    return value.hex() if isinstance(value, bytes) else str(value).strip().replace("-", "").lower()


def _require_kept(db: Scratch, up: Alteration, before: Contents, keys: int) -> None:
    after = _contents(db, up)
    if changed := next((name for name in before if before[name] != after[name]), None):
        raise RefusedError(f"the rehearsal on {db.engine} lost or changed rows of {changed}.")
    if db.count_foreign_keys() != keys:
        raise RefusedError(f"the rehearsal on {db.engine} lost a foreign key.")
