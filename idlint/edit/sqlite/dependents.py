"""What else in a schema depends on a table's columns, rowids or indexes. A possible use counts as a use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from idlint.edit.model import EditError, expressions
from idlint.model.difference import ROWID_NAMES
from idlint.model.evidence import MentionKind
from idlint.model.schema import Index, ObjectKind, Schema, SchemaObject, Table, fold
from idlint.sql.names import names_in
from idlint.sql.tokens import Token, tokenize


def dependents(schema: Schema, table: Table) -> Sequence[SchemaObject]:
    """The views, triggers and virtual tables that name the table."""
    return _by_name(_SameObjects(schema.objects)).get(fold(table.name), ())


@dataclass(frozen=True, slots=True)
class _SameObjects:
    """A cache key that costs nothing to compare. Edited copies of a schema share their tuple of objects."""

    objects: tuple[SchemaObject, ...]

    def __hash__(self) -> int:
        return id(self.objects)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameObjects) and other.objects is self.objects


@lru_cache(maxsize=4)
def _by_name(key: _SameObjects) -> dict[str, list[SchemaObject]]:
    found: dict[str, list[SchemaObject]] = {}
    for item in key.objects:
        is_virtual = item.kind is ObjectKind.VIRTUAL_TABLE
        for name in {fold(option(item, "content") or "")} if is_virtual else _words(item.sql):
            found.setdefault(name, []).append(item)
    return found


@lru_cache(maxsize=8192)
def _words(sql: str) -> frozenset[str]:
    return frozenset(fold(token.name) for token in tokenize(sql))


def option(virtual_table: SchemaObject, name: str) -> str | None:
    """The value of an argument such as FTS's `content='note'`."""
    tokens = tokenize(virtual_table.sql)
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return next(
        (value.name for key, sign, value in triples if (fold(key.text), sign.word) == (name, "=")), None
    )


def _rowid_user(schema: Schema, table: Table) -> str | None:
    """Something that reads the table's rowid as such, if anything may."""
    if mention := table.mention(MentionKind.ROWID):
        return f"the code at {mention.location}"
    names = {name for name in ROWID_NAMES if not table.find_column(name)}
    if any(names & names_in(expression) for _, expression in expressions(table)):
        return "one of its own expressions"
    for item in dependents(schema, table):
        if item.kind is ObjectKind.VIRTUAL_TABLE:
            uses = fold(option(item, "content_rowid") or "rowid") in names
        else:
            uses = bool((names | {"last_insert_rowid"}) & names_in(item.sql))
        if uses:
            return f"{item.kind} {item.name}"
    return None


def require_rowid_unused(schema: Schema, table: Table) -> None:
    if not table.without_rowid and (user := _rowid_user(schema, table)):
        raise EditError(f"{user} depends on the rowids of {table.name}")


def require_column_unused(schema: Schema, table: Table, column: str, *, besides: str | None = None) -> None:
    """`besides` is an expression that goes with the column."""
    if any(fold(column) in names_in(sql) for _, sql in expressions(table) if sql != besides):
        raise EditError(f"an expression in {table.name} uses {column}")
    for item in dependents(schema, table):
        if _may_mean(schema, table, column, tokenize(item.sql)):
            raise EditError(f"{item.kind} {item.name} uses {table.name}.{column}")


def require_index_unused(schema: Schema, table: Table, index: Index, remaining: Table) -> None:
    for item in (item for item in schema.objects if "INDEXED" in item.sql.upper()):
        tokens = tokenize(item.sql)
        for first, second, third in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if (first.word, second.word, fold(third.name)) == ("INDEXED", "BY", fold(index.name)):
                raise EditError(f"{item.kind} {item.name} is INDEXED BY {index.name}")
    others = [sorted(other.columns) for other in remaining.unique_indexes]
    for child, key in schema.references_to(table.name):
        wanted = sorted(key.parent_columns)
        if index.unique and wanted == sorted(index.columns) and wanted not in others:
            raise EditError(f"a foreign key of {child.name} needs {index.name}")


def _may_mean(schema: Schema, table: Table, column: str, tokens: list[Token]) -> bool:
    for position, token in enumerate(tokens):
        if fold(token.name) == fold(column):
            owner = schema.find_table(tokens[position - 2].name) if tokens[position - 1].word == "." else None
            if owner is None or owner.name == table.name:
                return True
    return False
