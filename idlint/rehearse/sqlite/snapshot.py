"""What a database holds, in enough detail to tell whether a migration lost anything. Runs in a Worker."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import apsw

from idlint.engine.worker import emit
from idlint.model.difference import Difference, TableDifference
from idlint.model.schema import ObjectKind, Schema, SchemaObject, fold
from idlint.rehearse.losses import Contents, Loss, LossKind
from idlint.sql.names import quote
from idlint.sql.tokens import tokenize

#: The engine's steps that one view may take to count its rows. A costlier view is only compiled.
_VIEW_STEPS = 5_000_000
_TABLES = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = ? AND name NOT GLOB 'sqlite_*'"
_OBJECTS = "SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*'"

#: The SQL of each object, by its type and its folded name, in creation order.
_Definitions = dict[tuple[str, str], str]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Tables go by their folded names."""

    definitions: _Definitions
    contents: Mapping[str, Contents]
    #: -1 where SQLite cannot check the table's foreign keys.
    orphans: Mapping[str, int]
    sequences: Mapping[str, int]
    #: The error of each view, trigger and full-text index that has one.
    errors: Mapping[Loss, str]
    view_rows: Mapping[str, int]


def take(
    db: apsw.Connection, difference: Difference, tables: Collection[str], *, rowids: bool, migrated: bool
) -> Snapshot:
    """The values of these tables and of their children are read. The other tables' rows are counted."""
    near = (difference.kept.get(name) for name in (*tables, *difference.children(tables)))
    pairs = {fold((pair.new if migrated else pair.old).name): pair for pair in near if pair}
    imitated = bool(difference.before.stubs.functions)
    terms = {name: _terms(pair, migrated, rowids, imitated) for name, pair in pairs.items()}
    names = map(fold, _names(db, _TABLES, "table"))
    return Snapshot(
        definitions=stored_definitions(db),
        contents={name: _contents(db, name, terms.get(name, {}), migrated) for name in names},
        orphans={name: _orphans(db, name) for name in pairs},
        sequences=sequences(db),
        errors=dict(_errors(db, difference, migrated)),
        view_rows=dict(_view_rows(db, difference, migrated)),
    )


def stored_definitions(db: apsw.Connection) -> _Definitions:
    objects = db.execute(f"{_OBJECTS} AND name NOT IN ({_TABLES})", ["shadow"])
    return {(str(kind), fold(str(name))): str(sql) for kind, name, sql in objects}


def sequences(db: apsw.Connection) -> dict[str, int]:
    """The highest id that each AUTOINCREMENT table has ever given."""
    query = "SELECT lower(name), CAST(ifnull(seq, 0) AS INTEGER) FROM sqlite_sequence"
    return dict(db.execute(query)) if db.table_exists("main", "sqlite_sequence") else {}


def losses(before: Snapshot, after: Snapshot, difference: Difference) -> Iterator[Loss]:
    """Each way in which the migrated database is not as the difference says."""
    yield from _schema_losses(before.definitions, after.definitions, difference)
    for old, contents in before.contents.items():
        table = difference.before.find_table(old)
        if table and table.name not in difference.kept:
            continue
        pair = difference.kept[table.name] if table else None
        name, new = (pair.name, fold(pair.new.name)) if pair else (old, old)
        yield from contents.losses(name, after.contents.get(new, Contents(0)))
        was, now = before.orphans.get(old, -1), after.orphans.get(new, -1)
        if was >= 0 and not 0 <= now <= was:
            yield Loss(LossKind.ORPHANS, name, before=was, after=now)
        was, now = before.sequences.get(old, 0), after.sequences.get(new, 0)
        if now < was and pair and any(column.auto_increment for column in pair.new.columns):
            yield Loss(LossKind.SEQUENCE, name, before=was, after=now)
    yield from (
        replace(what, detail=error) for what, error in after.errors.items() if what not in before.errors
    )
    for name, count in before.view_rows.items():
        if after.view_rows.get(name, count) != count:
            yield Loss(LossKind.VIEW_ROWS, name, before=count, after=after.view_rows[name])


def readers(difference: Difference, kind: ObjectKind, *, migrated: bool) -> Iterator[SchemaObject]:
    """The views, or the virtual tables, that name a redefined table."""
    names = {fold(t.name) for pair in difference.changed if pair.redefined for t in (pair.old, pair.new)}
    objects = (difference.after if migrated else difference.before).objects
    return (item for item in objects if item.kind is kind and names.intersection(words_of(item.sql)))


def words_of(sql: str) -> list[str]:
    return [fold(token.name) for token in tokenize(sql) if token.word != ";"]


def definitions_of(schema: Schema) -> _Definitions:
    found = {("table", fold(table.name)): table.sql for table in schema.tables}
    found |= {("index", fold(i.name)): i.sql for table in schema.tables for i in table.indexes if i.sql}
    return found | {
        (item.kind.removeprefix("virtual "), fold(item.name)): item.sql for item in schema.objects
    }


def _schema_losses(before: _Definitions, after: _Definitions, difference: Difference) -> Iterator[Loss]:
    # A real database may hold more than the schema shows. What the difference leaves alone must stay.
    old, new = definitions_of(difference.before), definitions_of(difference.after)
    expected = {key: sql for key, sql in before.items() if key in new or key not in old}
    expected |= {key: sql for key, sql in new.items() if old.get(key) != sql}
    for kind, name in sorted(expected.keys() | after.keys()):
        wanted, found = expected.get((kind, name), ""), after.get((kind, name), "")
        if wanted != found and words_of(wanted) != words_of(found):
            yield Loss(LossKind.OBJECT_DIFFERS if found else LossKind.OBJECT_GONE, subject=name, detail=kind)
    for table in difference.kept:
        own = {("trigger", fold(t.name)) for t in difference.triggers([table])} & before.keys() & after.keys()
        if [key for key in before if key in own] != [key for key in after if key in own]:
            yield Loss(LossKind.TRIGGER_ORDER, table)


def _terms(pair: TableDifference, migrated: bool, rowids: bool, imitated: bool) -> dict[str, str]:
    """For each kept column, SQL that must give the same values before and after."""
    terms = {"": pair.kept_rowid} if pair.kept_rowid and rowids else {}
    for new, old in pair.kept.items():
        name = f"t.{quote(new if migrated else old)}"
        if new in pair.converted:
            as_text = f"iif(typeof({name}) = 'blob', lower(hex({name})), typeof({name}))"
            terms[old] = as_text if migrated else f"ifnull(lower(replace({name}, '-', '')), 'null')"
        elif not (pair.new.column(new).generated and imitated):
            terms[old] = name
    return terms


def _contents(db: apsw.Connection, table: str, terms: dict[str, str], migrated: bool) -> Contents:
    count = db.execute(f"SELECT count(*) FROM {quote(table)}").get

    def read(template: str) -> Contents:
        listed = ", ".join(map(template.format, terms.values()))
        return Contents.of(count, list(terms), db.execute(f"SELECT {listed} FROM {quote(table)} AS t"))

    try:
        return read("{}") if terms else Contents(count)
    except UnicodeDecodeError:
        return read("CAST(typeof({0}) || hex({0}) AS BLOB)")
    except apsw.SQLError:
        if not migrated:
            raise
        # A column that should have been kept is gone, so the values differ.
        return Contents(count)


def _names(db: apsw.Connection, query: str, *values: str) -> list[str]:
    return [name for (name,) in db.execute(query, values)]


def _orphans(db: apsw.Connection, table: str) -> int:
    try:
        return int(db.execute("SELECT count(*) FROM pragma_foreign_key_check(?)", (table,)).get)
    except apsw.SQLError:
        return -1


def _errors(db: apsw.Connection, difference: Difference, migrated: bool) -> Iterator[tuple[Loss, str]]:
    for what, sql in _uses(db, difference, migrated):
        try:
            db.execute(sql, can_cache=False).fetchall()
        except (apsw.SQLError, apsw.CorruptError) as error:
            yield what, str(error)


def _uses(db: apsw.Connection, difference: Difference, migrated: bool) -> Iterator[tuple[Loss, str]]:
    """SQLite finds the faults of a view or a trigger only when it compiles a statement that uses it."""
    for name in _names(db, "SELECT name FROM sqlite_schema WHERE type = 'view'"):
        yield Loss(LossKind.VIEW_FAILS, name), f"EXPLAIN SELECT * FROM {quote(name)}"
    for name in _names(db, "SELECT DISTINCT tbl_name FROM sqlite_schema WHERE type = 'trigger'"):
        try:
            columns = _names(db, "SELECT name FROM pragma_table_info(?)", name)
        except apsw.SQLError:
            continue
        assignments = ", ".join(f"{quote(column)} = NULL" for column in columns)
        endings = {"INSERT INTO": "DEFAULT VALUES", "UPDATE": f"SET {assignments}", "DELETE FROM": ""}
        old = difference.renamed.get(name, name) if migrated else name
        for event, ending in endings.items():
            yield Loss(LossKind.TRIGGER_FAILS, old, event), f"EXPLAIN {event} {quote(name)} {ending}"
    for item in readers(difference, ObjectKind.VIRTUAL_TABLE, migrated=migrated):
        # With a rank of 1, FTS5 compares its index with the content table, as FTS4 always does.
        rank, one = (", rank", ", 1") if "fts5" in words_of(item.sql) else ("", "")
        check = f"INSERT INTO {quote(item.name)} ({quote(item.name)}{rank}) VALUES ('integrity-check'{one})"
        yield Loss(LossKind.FULL_TEXT_FAILS, item.name), check


def _view_rows(db: apsw.Connection, difference: Difference, migrated: bool) -> Iterator[tuple[str, int]]:
    for view in readers(difference, ObjectKind.VIEW, migrated=migrated):
        emit(None)
        db.set_progress_handler(lambda: True, _VIEW_STEPS, id=_view_rows)
        try:
            yield view.name, db.execute(f"SELECT count(*) FROM {quote(view.name)}", can_cache=False).get
        except (apsw.InterruptError, apsw.SQLError):
            continue
        finally:
            db.set_progress_handler(None, id=_view_rows)
