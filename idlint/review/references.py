"""The foreign keys, views and triggers of a schema that name a table or a column which it lacks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

import apsw

from idlint.engine.process import Worker, WorkerLostError
from idlint.engine.sqlite import connect
from idlint.engine.worker import emit
from idlint.model.location import Location
from idlint.model.schema import ObjectKind, Schema, SchemaObject, Stubs, Table, fold
from idlint.read.limits import STATEMENT_SECONDS
from idlint.sql.names import names_in, quote
from idlint.sql.opening import opening
from idlint.sql.tokens import TokenKind, tokenize


@dataclass(frozen=True, slots=True)
class BrokenReference:
    #: The child, the table that a trigger is on, or the view.
    table: str
    #: What refers, in words.
    subject: str = field(compare=False)
    #: The table that is missing or that lacks `column`. Empty where SQLite does not say whose column it is.
    target: str
    column: str
    location: Location = field(compare=False)
    #: A foreign key's own columns; or the name of the view or trigger.
    columns: tuple[str, ...] = ()
    name: str = ""


def broken_keys(schema: Schema) -> Iterator[BrokenReference]:
    for table in (table for table in schema.tables if table.complete and not table.partition_of):
        for key in table.foreign_keys:
            parent = schema.find_table(key.parent)
            if parent and parent.complete:
                missing = [name for name in key.parent_columns if not parent.find_column(name)]
            else:
                missing = [] if fold(key.parent) in schema.names else [""]
            subject = f"the foreign key on {table.name} ({', '.join(key.columns)})"
            for column in missing[:1]:
                yield BrokenReference(table.name, subject, key.parent, column, key.location, key.columns)


class ObjectCompiler:
    """Finds broken views and triggers. Most states of a history share theirs, and are compiled once."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._errors: dict[tuple[str, ...], dict[int, str]] = {}

    def broken(self, schema: Schema) -> Iterator[BrokenReference]:
        if all(item.kind is ObjectKind.VIRTUAL_TABLE for item in schema.objects):
            return
        if not schema.engine.is_embedded:
            yield from _broken_on_server(schema)
            return
        uses = [names_in(item.sql) | _strings(item.sql) for item in schema.objects]
        used = set().union(*uses)
        tables = [table for table in schema.tables if fold(table.name) in used]
        key = (*(table.sql for table in tables), *(item.sql for item in schema.objects))
        if key not in self._errors:
            self._errors[key] = {}
            # One that is too costly to compile is not known to be broken.
            with suppress(WorkerLostError):
                self._errors[key] = self._worker.call(
                    _compile,
                    [t.sql for t in tables],
                    schema.objects,
                    schema.stubs,
                    patience=STATEMENT_SECONDS,
                )
        for place, error in self._errors[key].items():
            if found := _explained(schema, schema.objects[place], uses[place], tables, error):
                yield found


def _strings(sql: str) -> set[str]:
    """A statement's strings, folded, since SQLite takes one for a name wherever it expects a name."""
    return {fold(token.name) for token in tokenize(sql) if token.kind is TokenKind.STRING}


def reference_of(item: SchemaObject, target: str, column: str = "") -> BrokenReference:
    return BrokenReference(
        item.table, f"the {item.kind} {item.name}", target, column, item.location, name=item.name
    )


def _explained(
    schema: Schema, item: SchemaObject, uses: set[str], tables: Sequence[Table], error: str
) -> BrokenReference | None:
    """The missing table or column that an error names. None if another view is the one that names it."""
    if table := re.fullmatch(r"no such table: (?:main\.)?([^.]+)", error):
        # A table-valued function may be the application's own.
        is_call = re.search(rf"(?i)\b(?:from|join|,)\s*{re.escape(table[1])}\s*\(", item.sql)
        is_missing = fold(table[1]) in uses - schema.names and not is_call
        return reference_of(item, table[1]) if is_missing else None
    column = re.fullmatch(r"no such column: (?:.*\.)?()(.+)|table (.+) has no column named (.+)", error)
    if column is None:
        return None
    owner, name = (column[3], column[4]) if column[3] else ("", column[2])
    doubted = {fold(table.name) for table in tables if not table.complete}
    if schema.stubs.modules:
        doubted |= {fold(each.name) for each in schema.objects if each.kind is ObjectKind.VIRTUAL_TABLE}
    return reference_of(item, owner, name) if fold(name) in uses and not uses & doubted else None


def _compile(tables: Sequence[str], objects: Sequence[SchemaObject], stubs: Stubs) -> dict[int, str]:
    """In a Worker: SQLite's error for each view or trigger that has one, by its position."""
    errors = {}
    with closing(connect(stubs=stubs)) as db:
        for sql in (*tables, *(item.sql for item in objects if item.kind is not ObjectKind.TRIGGER)):
            emit(None)
            with suppress(apsw.Error, ValueError):
                db.execute(sql)
        for place, item in enumerate(objects):
            emit(None)
            try:
                _compile_use(db, item)
            except (apsw.Error, ValueError, MemoryError) as error:
                errors[place] = str(error)
    return errors


def _compile_use(db: apsw.Connection, item: SchemaObject) -> None:
    table = quote(item.table)
    if item.kind is ObjectKind.VIEW:
        db.execute(f"EXPLAIN SELECT * FROM {table}", can_cache=False).close()
    if item.kind is not ObjectKind.TRIGGER:
        return
    columns = [quote(str(row[1])) for row in db.execute(f"PRAGMA table_info({table})")]
    uses = {
        "INSERT": f"INSERT INTO {table} DEFAULT VALUES",
        "UPDATE": f"UPDATE {table} SET {', '.join(f'{name} = NULL' for name in columns)}",
        "DELETE": f"DELETE FROM {table}",
    }
    event = opening(item.sql).event
    # Each by itself, or one broken trigger would be blamed on every other that fires it.
    db.execute(item.sql)
    try:
        db.execute(f"EXPLAIN {uses[event]}", can_cache=False).close()
    finally:
        db.execute(f"DROP TRIGGER {quote(item.name)}")


def _broken_on_server(schema: Schema) -> Iterator[BrokenReference]:
    known = {name.rpartition(".")[2] for name in schema.names}
    for item in schema.objects:
        names = _relations(item, schema) if item.kind is ObjectKind.VIEW else [item.table]
        missing = (name for name in names if name and fold(name).rpartition(".")[2] not in known)
        yield from (reference_of(item, name) for name in dict.fromkeys(missing))


def _relations(view: SchemaObject, schema: Schema) -> Iterator[str]:
    """The unqualified names that certainly stand for a table or a view in its query."""
    tokens = tokenize(view.sql, schema.dialect)
    words = [*(token.word for token in tokens), "", ""]
    # A common table expression is named before AS or its list of columns.
    local = {
        fold(t.name)
        for n, t in enumerate(tokens)
        if words[n + 1] == "(" or (words[n + 1] == "AS" and words[n + 2] in ("(", "NOT", "MATERIALIZED"))
    }
    # FROM also stands in calls such as EXTRACT and TRIM.
    in_query = [False]
    for n, token in enumerate(tokens):
        if token.word == "(":
            in_query.append(False)
        elif token.word == ")" and len(in_query) > 1:
            in_query.pop()
        in_query[-1] |= token.word == "SELECT"
        follows = words[n - 1] == "JOIN" or (
            words[n - 1] == "FROM" and in_query[-1] and words[n - 2] != "DISTINCT"
        )
        is_name = token.kind in (TokenKind.WORD, TokenKind.QUOTED) and token.word not in (
            "LATERAL",
            "ONLY",
            "ROWS",
        )
        if follows and is_name and words[n + 1] != "." and fold(token.name) not in local:
            yield token.name
