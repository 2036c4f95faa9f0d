"""What a database holds, in enough detail to tell whether a migration lost anything. Runs in a Worker.

Nothing here trusts the script's own checks, or shares their SQL.
"""

import marshal
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat

import apsw

from idlint.edit.sqlite.dependents import dependents
from idlint.migrate.sqlite.difference import Difference, TablePair
from idlint.migrate.sqlite.drift import essence
from idlint.model.schema import ObjectKind, fold
from idlint.sql.names import quote

#: The engine's steps that one view may take to count its rows. A costlier view is only compiled.
_VIEW_STEPS = 5_000_000


@dataclass(frozen=True, slots=True)
class Snapshot:
    #: By type and name, in creation order.
    definitions: Mapping[tuple[str, str], str]
    counts: Mapping[str, int]
    #: Of the values, their types and the rowids.
    digests: Mapping[str, int]
    #: None where SQLite cannot check the table's foreign keys.
    orphans: Mapping[str, int | None]
    sequences: Mapping[str, int]
    #: The error of each view, trigger and FTS index that has one.
    errors: Mapping[str, str]
    view_rows: Mapping[str, int]


def take(db: apsw.Connection, difference: Difference, tables: list[str], *, migrated: bool) -> Snapshot:
    """`tables` are those that the script rewrites. Their children are read too; the rest are counted."""
    near = dict.fromkeys([*tables, *(child for name in tables for child in difference.children(name))])
    rows = db.execute("SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*'").fetchall()
    names = _names(db, "SELECT name FROM pragma_table_list WHERE type = 'table' AND schema = 'main'")
    counted = [name for name in names if not name.startswith("sqlite_")]
    has_sequences = "sqlite_sequence" in names
    known = dict(db.execute("SELECT lower(name), seq FROM sqlite_sequence")) if has_sequences else {}
    imitated = bool(difference.before.stubs.functions)
    return Snapshot(
        definitions={(str(kind), fold(str(name))): fold(essence(str(sql))) for kind, name, sql in rows},
        counts={fold(name): db.execute(f"SELECT count(*) FROM {quote(name)}").get for name in counted},
        digests={name: _digest(db, difference.pair(name), migrated, imitated) for name in near},
        orphans={name: _orphans(db, name) for name in near},
        sequences=known,
        errors=dict(_errors(db, difference)),
        view_rows=dict(_view_rows(db, difference)),
    )


def losses(before: Snapshot, after: Snapshot, difference: Difference) -> Iterator[str]:
    """Each way in which the migrated database is not what was promised."""
    yield from _schema_losses(before, after, difference)
    for name, count in before.counts.items():
        if after.counts.get(name) != count:
            yield f"{name} went from {count:,} rows to {after.counts.get(name, 0):,}"
    for name, digest in before.digests.items():
        if after.digests[name] != digest:
            yield f"a value, a type or a rowid in {name} changed"
        was, now = before.orphans[name], after.orphans[name]
        if was is not None and (now is None or now > was):
            yield f"a foreign key of {name} no longer holds"
        counts = any(column.auto_increment for column in difference.after.table(name).columns)
        if counts and after.sequences.get(fold(name), 0) < before.sequences.get(fold(name), 0):
            yield f"the AUTOINCREMENT sequence of {name} fell"
    yield from (
        f"{what} would fail: {error}" for what, error in after.errors.items() if what not in before.errors
    )
    for name, count in before.view_rows.items():
        if after.view_rows.get(name, count) != count:
            yield f"view {name} went from {count:,} rows to {after.view_rows[name]:,}"


def _schema_losses(before: Snapshot, after: Snapshot, difference: Difference) -> Iterator[str]:
    expected = dict(before.definitions)
    for pair in difference.changed:
        if pair.redefined:
            expected["table", fold(pair.name)] = fold(essence(pair.new.sql))
        for index in pair.dropped_indexes:
            expected.pop(("index", fold(index.name)), None)
        expected |= {("index", fold(i.name)): fold(essence(i.sql or "")) for i in pair.added_indexes}
    for kind, name in sorted(expected.keys() | after.definitions.keys()):
        if expected.get((kind, name)) != after.definitions.get((kind, name)):
            yield f"{kind} {name} is not as it should be"
    for table in difference.before.tables:
        own = {("trigger", fold(trigger.name)) for trigger in difference.triggers([table.name])}
        if [key for key in before.definitions if key in own] != [
            key for key in after.definitions if key in own
        ]:
            yield f"the triggers on {table.name} would fire in another order"


def _digest(db: apsw.Connection, pair: TablePair, migrated: bool, imitated: bool) -> int:
    """The same for the same rows in any order. Unlike `==`, it tells 3 from 3.0."""
    terms = [pair.kept_rowid] if pair.kept_rowid else []
    for column in pair.kept_columns:
        name = f"t.{quote(column.name)}"
        if column.name in pair.converted:
            as_text = f"iif(typeof({name}) = 'blob', lower(hex({name})), typeof({name}))"
            terms.append(as_text if migrated else f"ifnull(lower(replace({name}, '-', '')), 'null')")
        elif not (column.generated and imitated):
            terms.append(name)

    def total(terms: list[str]) -> int:
        rows = db.execute(f"SELECT {', '.join(terms)} FROM {quote(pair.name)} AS t")
        # Version 2 is the last in which equal values always give equal bytes.
        return sum(map(hash, map(marshal.dumps, rows, repeat(2))))

    try:
        return total(terms)
    except UnicodeDecodeError:
        return total([f"CAST(typeof({term}) || hex({term}) AS BLOB)" for term in terms])


def _names(db: apsw.Connection, query: str, *values: str) -> list[str]:
    return [name for (name,) in db.execute(query, values)]


def _orphans(db: apsw.Connection, table: str) -> int | None:
    try:
        count: int = db.execute("SELECT count(*) FROM pragma_foreign_key_check(?)", (table,)).get
    except apsw.SQLError:
        return None
    return count


def _errors(db: apsw.Connection, difference: Difference) -> Iterator[tuple[str, str]]:
    for what, sql in _probes(db, difference):
        try:
            db.execute(sql, can_cache=False).fetchall()
        except (apsw.SQLError, apsw.CorruptError) as error:
            yield what, str(error)


def _probes(db: apsw.Connection, difference: Difference) -> Iterator[tuple[str, str]]:
    """SQLite finds the faults of a view or a trigger only when it compiles a statement that uses it."""
    for name in _names(db, "SELECT name FROM sqlite_schema WHERE type = 'view'"):
        yield f"view {name}", f"EXPLAIN SELECT * FROM {quote(name)}"
    for name in _names(db, "SELECT DISTINCT tbl_name FROM sqlite_schema WHERE type = 'trigger'"):
        try:
            columns = _names(db, "SELECT name FROM pragma_table_info(?)", name)
        except apsw.SQLError:
            continue
        assignments = ", ".join(f"{quote(column)} = NULL" for column in columns)
        yield f"a trigger on INSERT INTO {name}", f"EXPLAIN INSERT INTO {quote(name)} DEFAULT VALUES"
        yield f"a trigger on UPDATE {name}", f"EXPLAIN UPDATE {quote(name)} SET {assignments}"
        yield f"a trigger on DELETE FROM {name}", f"EXPLAIN DELETE FROM {quote(name)}"
    for name, is_fts5 in full_text_indexes(difference):
        # With a rank of 1, FTS5 compares its index with the content table, as FTS4 always does.
        columns_and_values = (
            ", rank) VALUES ('integrity-check', 1)" if is_fts5 else ") VALUES ('integrity-check')"
        )
        yield f"full-text index {name}", f"INSERT INTO {quote(name)} ({quote(name)}{columns_and_values}"


def full_text_indexes(difference: Difference) -> Iterator[tuple[str, bool]]:
    """The FTS tables whose content is a changed table, and whether each is FTS5."""
    for pair in difference.changed:
        for item in dependents(difference.before, pair.old) if pair.redefined else ():
            if item.kind is ObjectKind.VIRTUAL_TABLE:
                yield item.name, "fts5" in fold(item.sql)


def _view_rows(db: apsw.Connection, difference: Difference) -> Iterator[tuple[str, int]]:
    changed = [pair.old for pair in difference.changed if pair.redefined]
    views = {
        o.name for table in changed for o in dependents(difference.before, table) if o.kind is ObjectKind.VIEW
    }
    for name in sorted(views):
        db.set_progress_handler(lambda: True, _VIEW_STEPS, id=_view_rows)
        try:
            yield name, db.execute(f"SELECT count(*) FROM {quote(name)}", can_cache=False).get
        except (apsw.InterruptError, apsw.SQLError):
            continue
        finally:
            db.set_progress_handler(None, id=_view_rows)
