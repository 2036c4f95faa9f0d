"""Edits that a server would refuse, or that would change what a table means."""

from collections.abc import Iterator
from itertools import pairwise

from idlint.edit.model import EditError, expressions, linked_columns
from idlint.model import edits as e
from idlint.model.edits import Edit
from idlint.model.engine import Dialect
from idlint.model.schema import Index, Kind, Schema, Table, fold
from idlint.model.server import ServerIndex, ServerTable
from idlint.read.server.mysql_keys import serves
from idlint.sql.names import names_in
from idlint.sql.references import references
from idlint.sql.render import split_name
from idlint.sql.tokens import tokenize


def require_sound(before: Schema, after: Schema, name: str, edit: Edit) -> None:
    old, new = before.table(name), after.table(name)
    if isinstance(edit, e.BinaryUuid):
        for owner, column in linked_columns(before, name, edit.column):
            _require_convertible(before.table(owner), column, before.dialect)
    if isinstance(edit, e.DropColumn | e.DropSurrogateKey):
        _require_unused(before, old, edit.column)
    for index in new.indexes:
        if index not in old.indexes:
            _require_buildable(new, index, before.dialect)
    for index in old.indexes:
        if index not in new.indexes:
            _require_droppable(after, new, index)


def users_of(schema: Schema, table: Table, column: str) -> Iterator[str]:
    """Each view and trigger that may use a column, as words for a message."""
    own_name = fold(split_name(table.name)[1])
    for item in schema.objects:
        if item.table == table.name or own_name in item.sql.lower():
            names = names_in(item.sql, schema.dialect)
            words = pairwise(token.word for token in tokenize(item.sql, schema.dialect))
            uses_all = any(
                word == "*" and before in ("SELECT", "DISTINCT", ".", ",") for before, word in words
            )
            if (item.table == table.name or own_name in names) and (fold(column) in names or uses_all):
                yield f"the {item.kind} {item.name}"


def _without_null_tests(text: str, dialect: Dialect) -> str:
    tokens = [token for token in tokenize(text, dialect) if token.word not in (")", "NOT")]
    words = [token.word for token in tokens]
    return " ".join(t.text for n, t in enumerate(tokens) if words[n + 1 : n + 3] != ["IS", "NULL"])


def _require_convertible(table: Table, name: str, dialect: Dialect) -> None:
    place = f"{table.name}.{name}"
    if table.partition_of or ServerTable.of(table).inherits or name in table.partitioned_by:
        raise EditError(f"{place} is inherited or decides a partition, so its type cannot change")
    for what, text in expressions(table):
        # A test for NULL means the same for any type, but MySQL's conversion replaces the column itself.
        if dialect.engine.converts_by_update and fold(name) in references(text, dialect):
            raise EditError(f"{what} of {table.name} uses {name}")
        if fold(name) in references(_without_null_tests(text, dialect), dialect):
            raise EditError(f"{what} of {table.name} treats {name} as text")
    collation = (table.column(name).collation or "").lower()
    for index in table.indexes:
        for part in (part for part in index.parts if part.column == name):
            if part.prefix or part.operator_class or part.collation not in (None, collation):
                raise EditError(f"the index {index.name} treats {place} as text")
            if index.method not in ("btree", "hash", "brin"):
                raise EditError(f"the {index.method} index {index.name} treats {place} as text")


def _require_unused(schema: Schema, table: Table, name: str) -> None:
    if table.partition_of or ServerTable.of(table).inherits or name in table.partitioned_by:
        raise EditError(f"{table.name}.{name} is inherited or decides a partition")
    users = [what for what, text in expressions(table) if fold(name) in references(text, schema.dialect)]
    if user := next(iter(users), None) or next(users_of(schema, table, name), None):
        raise EditError(f"{user} uses {table.name}.{name}")


def _require_buildable(table: Table, index: Index, dialect: Dialect) -> None:
    if index.unique and (missing := [name for name in table.partitioned_by if name not in index.columns]):
        raise EditError(
            f"every unique key of {table.name} must include {missing[0]}, by which it is partitioned"
        )
    for part in index.parts if dialect.engine.indexes_prefixes else ():
        column = table.find_column(part.column or "")
        is_long = column and column.kind in (Kind.TEXT, Kind.BLOB, Kind.JSON) and not column.length
        if column and is_long and not (column.choices or part.prefix):
            raise EditError(f"MySQL cannot index all of {table.name}.{column.name}, which is {column.type}")


def _require_droppable(schema: Schema, table: Table, index: Index) -> None:
    if parent := ServerIndex.of(index).parent:
        raise EditError(f"{index.name} belongs to {parent}, an index of {table.partition_of}")
    if ServerIndex.of(index).replica_identity:
        raise EditError(f"logical replication identifies the rows of {table.name} by {index.name}")
    if ServerIndex.of(index).cluster_on and not any(ServerIndex.of(i).cluster_on for i in table.indexes):
        raise EditError(f"CLUSTER sorts {table.name} by {index.name}")
    if not schema.engine.indexes_foreign_keys:
        return
    needed = [
        *((key.columns, "a foreign key") for key in table.foreign_keys),
        *((key.parent_columns, f"a foreign key of {t.name}") for t, key in schema.references_to(table.name)),
        *(((column.name,), "AUTO_INCREMENT") for column in table.columns if column.auto_increment),
    ]
    for columns, user in needed:
        if serves(index, columns) and not any(serves(other, columns) for other in table.indexes):
            raise EditError(f"{user} needs the index {index.name}")
