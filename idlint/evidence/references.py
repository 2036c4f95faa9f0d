"""Columns that refer to another table with no foreign key to say so."""

from functools import lru_cache

from idlint.model.names import ID_WORDS, stem, words
from idlint.model.schema import Column, Kind, Schema, Table

_STRINGS = {Kind.TEXT, Kind.BLOB, Kind.UUID}


def implied_parent(schema: Schema, table: Table, column: Column) -> tuple[str, str] | None:
    """The (table, column) that the user names for this column, else the one that its name points to."""
    if column.refers_to or column.standalone:
        return column.refers_to
    *prefix, last = words(column.name)
    if not prefix or last not in ID_WORDS or any(column.name in key.columns for key in table.foreign_keys):
        return None
    subject = stem("_".join(prefix))
    if subject == stem(table.name):
        return None
    by_stem = _by_stem(schema.table_names)
    # `parent_task_id` refers to `task`, unless there is a `parent_task`.
    for start in range(len(subject)):
        if (name := by_stem.get(subject[start:])) and (target := _target(schema.table(name), column)):
            return None if (name, target.name) == (table.name, column.name) else (name, target.name)
    return None


@lru_cache(maxsize=8)
def _by_stem(tables: frozenset[str]) -> dict[tuple[str, ...], str]:
    return {stem(name): name for name in sorted(tables, reverse=True)}


def _target(parent: Table, column: Column) -> Column | None:
    """The parent's unique column of that very name or ending, else its primary key, if the types agree."""
    keys = [index.parts[0].column for index in parent.unique_indexes if len(index.parts) == 1]
    names = (words(column.name), words(column.name)[-1:])
    named = [key for key in keys if key and words(key) in names]
    for name in (*named, *(parent.primary_key if len(parent.primary_key) == 1 else ())):
        kinds = {parent.column(name).kind, column.kind}
        if not (Kind.INTEGER in kinds and kinds & _STRINGS):
            return parent.column(name)
    return None
