"""Running a script on generated rows in a scratch database, and checking that it kept them."""

import time
from collections import Counter
from dataclasses import replace

from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.servers import RejectedError, Scratch, ServerError
from idlint.engine.servers.rows import server_rows
from idlint.errors import RefusedError
from idlint.migrate.migration import Rehearsal
from idlint.migrate.server.difference import Alteration, Difference
from idlint.migrate.server.script import Author
from idlint.model.evidence import Confidence, Key
from idlint.model.generators import GENERATORS
from idlint.model.schema import Column, Dialect, ForeignKey, Index, Origin, Schema, Table
from idlint.model.server import ServerTable
from idlint.sql.render import writer

ROWS = 2000
_SEED = 1

Contents = dict[str, Counter[tuple[str, ...]]]


def rehearse(
    db: Scratch, schema: Schema, up: Alteration, down: Alteration | None, author: Author
) -> tuple[Rehearsal, tuple[str, ...]]:
    """Also returns what the rehearsal left out. Raises UnfillableError if no rows could be made.

    The statements are written again from vetted tables, since the user's own text must not reach the server.
    """
    old, new, left_out = _set_up(db, schema, up)
    up = up.upon(old, new)
    before, keys = _contents(db, up), _count_foreign_keys(db)
    started = time.perf_counter()
    _run(db, author, up, "the migration")
    seconds = time.perf_counter() - started
    _require_kept(db, up, before, keys)
    if down:
        _run(db, author, down.upon(new, old), "the way back")
        _require_kept(db, up, before, keys)
    rows = sum(rows.total() for rows in before.values())
    return Rehearsal(db.engine, None, rows, seconds), left_out


def _set_up(
    db: Scratch, schema: Schema, up: Alteration
) -> tuple[dict[str, Table], dict[str, Table], tuple[str, ...]]:
    """Build and fill the tables. Returns them as they stand, and as they should end up."""
    tables = [_fillable(schema, table) for table in _involved(schema, up)]
    checked = [table.name for table in tables if schema.table(table.name).checks]
    left_out = [f"the CHECKs of {', '.join(checked)}"] if checked else []
    try:
        bare = db.build(map(_without_automatic_indexes, tables), foreign_keys=False)
        pairs = zip(bare.tables, tables, strict=True)
        built = [replace(vetted, foreign_keys=table.foreign_keys) for vetted, table in pairs]
        _fill(db, replace(schema, tables=tuple(_ready_for(table, up) for table in built)))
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
    return old, new, (*left_out, *bare.left_out, *linked.left_out)


def _automatic_indexes(table: Table) -> list[Index]:
    return [index for index in table.indexes if index.origin is Origin.FOREIGN_KEY]


def _without_automatic_indexes(table: Table) -> Table:
    """InnoDB must make these itself: it drops its own index, but not a declared one, once another serves."""
    return replace(table, indexes=tuple(i for i in table.indexes if i not in _automatic_indexes(table)))


def _involved(schema: Schema, up: Alteration) -> list[Table]:
    """The changed tables, their children, and the ancestors of both."""
    changed = [difference.old.name for difference in up.tables]
    children = (t.name for t, _ in (*up.keys_on_converted(), *up.keys_on_dropped_indexes()))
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


def _fill(db: Scratch, schema: Schema) -> None:
    plan = RowPlan(schema, {table.name: ROWS for table in schema.tables}, default=ROWS, seed=_SEED)
    for table in plan.tables:
        db.load(table.name, list(plan.expressions(table.name)), server_rows(plan, table.name))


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


def _count_foreign_keys(db: Scratch) -> int:
    own = " WHERE constraint_schema = DATABASE()" if db.dialect is Dialect.MYSQL else ""
    return int(db.value(f"SELECT count(*) FROM information_schema.referential_constraints{own}"))


def _require_kept(db: Scratch, up: Alteration, before: Contents, keys: int) -> None:
    after = _contents(db, up)
    if changed := next((name for name in before if before[name] != after[name]), None):
        raise RefusedError(f"the rehearsal on {db.engine} lost or changed rows of {changed}.")
    if _count_foreign_keys(db) != keys:
        raise RefusedError(f"the rehearsal on {db.engine} lost a foreign key.")
