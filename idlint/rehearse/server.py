"""Running statements on generated rows in a server's scratch database, and finding what they lose."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from idlint.engine.rows import UnfillableError
from idlint.engine.servers import RejectedError, Scratch, ServerError
from idlint.engine.servers.rows import server_rows
from idlint.model.difference import Difference, TableDifference
from idlint.model.schema import ForeignKey, Index, Origin, Schema, Storage, Table
from idlint.model.server import ServerTable
from idlint.rehearse.behaviour import Behaviour
from idlint.rehearse.losses import Contents, Loss, LossKind, Rehearsal
from idlint.rehearse.rows import Rows, fitting, plan_rows, rows_of
from idlint.sql.render import writer


def rehearse(
    db: Scratch, up: Difference, down: Difference | None, statements: Callable[[Difference], Sequence[str]]
) -> tuple[list[Rehearsal], tuple[str, ...]]:
    """Run the migration and, unless it loses something, the way back. Also returns what was left out.

    The user's own text must not reach the server, so `statements` writes them for a difference between
    vetted tables. No table or column may be renamed. Raises UnfillableError if no rows could be made.
    """
    before, after, rows, left_out = _set_up(db, up)
    up = _between(up, before, after)
    # MyISAM cannot roll a statement back.
    has_engines = db.dialect.engine.has_storage_engines
    untried = [pair.name for pair in up.changed if has_engines and pair.old.storage is Storage.HEAP]
    left_out += tuple(f"inserts, updates and deletes on {name}" for name in untried)
    tried = replace(up, kept={n: pair for n, pair in up.kept.items() if n not in untried})
    contents, keys = _contents(db, up), db.count_foreign_keys()
    behaviour = Behaviour(_Session(db), tried, rows)

    def run(difference: Difference) -> Rehearsal:
        started = time.perf_counter()
        losses = list(_execute(db, statements(difference)))
        seconds = time.perf_counter() - started
        if not losses:
            losses += (loss for n, now in _contents(db, up).items() for loss in contents[n].losses(n, now))
            losses += [Loss(LossKind.OBJECT_GONE, detail="foreign key")] * (db.count_foreign_keys() != keys)
        count = sum(own.count for own in contents.values())
        return Rehearsal(db.engine, None, count, seconds, losses=tuple(losses))

    done = run(up)
    losses = done.losses or tuple(behaviour.losses())
    done = replace(done, statements=len(behaviour.probes), untried=behaviour.untried, losses=losses)
    return [done, run(_between(down, after, before))] if down and not losses else [done], left_out


def _execute(db: Scratch, statements: Sequence[str]) -> Iterator[Loss]:
    for position, statement in enumerate(statements):
        try:
            db.execute(statement)
        except RejectedError as error:
            yield Loss(LossKind.FAILED, detail=error.reason, position=position)
            return


def _between(difference: Difference, before: Schema, after: Schema) -> Difference:
    """The same changes, between the vetted copies of the tables."""

    def namesakes(table: Table, indexes: Iterable[Index]) -> tuple[Index, ...]:
        return tuple(filter(None, (table.find_index(index.name) for index in indexes)))

    kept = {}
    for old, new in zip(before.tables, after.tables, strict=True):
        pair = difference.kept[old.name]
        added, dropped = namesakes(new, pair.added_indexes), namesakes(old, pair.dropped_indexes)
        kept[old.name] = replace(pair, old=old, new=new, added_indexes=added, dropped_indexes=dropped)
    return replace(difference, before=before, after=after, kept=kept)


class _Session:
    def __init__(self, db: Scratch) -> None:
        self._db, self.write = db, writer(db.dialect)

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


def _set_up(db: Scratch, up: Difference) -> tuple[Schema, Schema, dict[str, Rows], tuple[str, ...]]:
    """Build and fill the tables. Returns them as they stand and should end up, and what they lack."""
    schema = replace(up.before, objects=())
    tables = [_fillable(schema, table) for table in _involved(up)]
    try:
        bare = db.build(map(_without_automatic_indexes, tables), foreign_keys=False)
        pairs = zip(bare.tables, tables, strict=True)
        built = tuple(replace(vetted, foreign_keys=table.foreign_keys) for vetted, table in pairs)
        rows = _fill(db, fitting(replace(schema, tables=built), up))
    except RejectedError as error:
        raise UnfillableError(
            f"the server refused the tables or their generated rows ({error.reason})"
        ) from None
    linked = db.link(built)
    old, left_out = {}, (*bare.left_out, *linked.left_out)
    for table in linked.tables:
        # The CHECKs are not built, since the rows need not pass them. `Behaviour` evaluates them instead.
        vetted = db.vet(schema.table(table.name))
        left_out += tuple(phrase for phrase in vetted.left_out if phrase.startswith("a CHECK"))
        indexes = (*table.indexes, *_automatic_indexes(schema.table(table.name)))
        old[table.name] = replace(table, indexes=indexes, checks=vetted.table.checks)
    for table, key in (*up.keys_on_converted(), *up.keys_on_dropped_indexes()):
        if key not in old[table.name].foreign_keys:
            raise UnfillableError(f"the foreign key from {table.name} to {key.parent} could not be built")
    new = old | {pair.name: _vetted_result(db, pair, old[pair.name]) for pair in up.changed}
    before, after = (replace(schema, tables=tuple(each.values())) for each in (old, new))
    return before, after, rows, left_out


def _automatic_indexes(table: Table) -> list[Index]:
    return [index for index in table.indexes if index.origin is Origin.FOREIGN_KEY]


def _without_automatic_indexes(table: Table) -> Table:
    """InnoDB must make these itself: it drops its own index, but not a declared one, once another serves."""
    return replace(table, indexes=tuple(i for i in table.indexes if i not in _automatic_indexes(table)))


def _involved(up: Difference) -> list[Table]:
    """The changed tables, their children, and the ancestors of both."""
    schema, changed = up.before, [pair.name for pair in up.changed]
    names = list(dict.fromkeys([*changed, *up.children(changed)]))
    for name in names:
        parents = dict.fromkeys(key.parent for key in schema.table(name).foreign_keys)
        names += [parent for parent in parents if parent not in names and schema.find_table(parent)]
    return [schema.table(name) for name in names]


def _fillable(schema: Schema, table: Table) -> Table:
    """The table without what generated rows cannot satisfy: CHECKs, and references to generated columns."""

    def is_plain(key: ForeignKey) -> bool:
        parent = schema.find_table(key.parent)
        targets = [parent.find_column(name) for name in key.parent_columns] if parent else []
        return not any(column and column.generated for column in targets)

    keys = tuple(filter(is_plain, table.foreign_keys))
    return replace(ServerTable.of(table), checks=(), check_names=(), foreign_keys=keys)


def _fill(db: Scratch, schema: Schema) -> dict[str, Rows]:
    plan = plan_rows(schema, (table.name for table in schema.tables))
    rows = rows_of(plan, partial(server_rows, plan))
    for name, own in rows.items():
        db.load(name, list(plan.values(name)), (list(row.values()) for row in own.stored))
    return rows


def _vetted_result(db: Scratch, pair: TableDifference, built: Table) -> Table:
    old, new = (db.vet(replace(table, checks=())) for table in (pair.old, pair.new))
    if lacking := [phrase for phrase in new.left_out if phrase not in old.left_out]:
        raise ServerError(f"the migration cannot be rehearsed on {db.engine}, which lacks {lacking[0]}.")
    return replace(new.table, foreign_keys=built.foreign_keys, checks=built.checks)


def _contents(db: Scratch, up: Difference) -> dict[str, Contents]:
    """Every value that the migration must keep, with each UUID in one spelling."""
    write, contents = writer(db.dialect), {}
    for pair in up.changed:
        rows = db.query(f"SELECT {write.names(pair.kept)} FROM {write.table_name(pair.name)}")
        are_uuids = [name in pair.converted for name in pair.kept]
        spelt = (tuple(map(_spelt, row, are_uuids)) for row in rows)
        contents[pair.name] = Contents.of(len(rows), list(pair.kept), spelt)
    return contents


def _spelt(value: object, is_uuid: bool) -> str:
    if not is_uuid or value is None:
        return repr(value)
    return value.hex() if isinstance(value, bytes) else str(value).strip().replace("-", "").lower()
