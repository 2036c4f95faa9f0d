"""How MySQL and MariaDB name keys, and the indexes that they add for foreign keys."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from idlint.model.schema import Index, IndexPart, Origin, Storage
from idlint.model.server import ServerForeignKey, ServerIndex
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.cursor import ExistsError
from idlint.read.server.draft import Draft
from idlint.read.server.keys import CheckConstraint, Constraint, Reference


def with_foreign_key_indexes(table: Draft, constraints: Sequence[Constraint]) -> list[Constraint]:
    """One statement's constraints, with an index after each foreign key that no other index serves.

    An index that was made in this way is dropped again as soon as another can do its job.
    """
    wanted: list[Constraint] = []
    for constraint in constraints:
        wanted.append(constraint)
        if isinstance(constraint, Reference):
            key = constraint.key
            parts = tuple(IndexPart(name) for name in key.columns)
            wanted.append(
                ServerIndex(key.name or constraint.index_name, parts, Origin.FOREIGN_KEY, key.location)
            )
    indexes = [*table.indexes, *(each for each in wanted if isinstance(each, ServerIndex))]
    needless = [
        index
        for position, index in enumerate(indexes)
        if index.origin is Origin.FOREIGN_KEY
        and any(_replaces(other, index, later=n > position) for n, other in enumerate(indexes))
    ]
    for index in [index for index in table.indexes if index in needless]:
        table.drop_index(index)
    return [each for each in wanted if not any(each is index for index in needless)]


def _replaces(other: ServerIndex, index: ServerIndex, *, later: bool) -> bool:
    is_rival = other.origin is Origin.FOREIGN_KEY and len(other.parts) == len(index.parts)
    return serves(other, index.columns) and (later or not is_rival)


def serves(index: Index, columns: Sequence[str]) -> bool:
    """Whether the index starts with these columns, whole."""
    leading = [p.column.lower() if p.column and not p.prefix else "" for p in index.parts[: len(columns)]]
    return index.method in ("btree", "hash") and leading == [name.lower() for name in columns]


def add_constraint(table: Draft, constraint: Constraint, catalogue: Catalogue) -> None:
    if isinstance(constraint, ServerIndex):
        table.add_index(replace(constraint, name=_index_name(table, constraint)))
    elif isinstance(constraint, CheckConstraint):
        table.checks.append(constraint)
    # Other engines accept a foreign key and forget it.
    elif isinstance(constraint, Reference) and table.storage is Storage.INNODB:
        name = constraint.key.name or f"{table.name}_ibfk_{_last_number(table) + 1}"
        if any(table.key(key.name or "") == table.key(name) for key in table.foreign_keys):
            raise ExistsError(f"{table.name} already has a foreign key {name}")
        key = replace(constraint.key, name=name, columns=table.spell(constraint.key.columns))
        table.foreign_keys.append(catalogue.resolve(key, constraint.parent))


def _index_name(table: Draft, index: ServerIndex) -> str:
    if index.origin is Origin.PRIMARY_KEY:
        return "PRIMARY"
    if index.name:
        return index.name
    first = index.parts[0].column
    stem = table.column(first).name if first else "functional_index"
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if not table.find_index(name) and name.upper() != "PRIMARY")


def _last_number(table: Draft) -> int:
    numbers = (
        re.fullmatch(rf"{re.escape(table.name)}_ibfk_(\d{{1,9}})", k.name or "") for k in table.foreign_keys
    )
    return max((int(match[1]) for match in numbers if match), default=0)


def find_foreign_key(table: Draft, name: str) -> ServerForeignKey | None:
    named = next((key for key in table.foreign_keys if table.key(key.name or "") == table.key(name)), None)
    index = table.find_index(name)
    if named or index is None or index.origin is not Origin.FOREIGN_KEY:
        return named
    # In `FOREIGN KEY name (...)`, MySQL names only the index, but MariaDB the constraint too.
    return next((key for key in table.foreign_keys if key.columns == index.columns), None)


def find_check(table: Draft, name: str) -> CheckConstraint | None:
    """MySQL numbers unnamed CHECKs as t_chk_1, and MariaDB as CONSTRAINT_1."""
    unnamed = [check for check in table.checks if not check.name]
    numbered = re.fullmatch(r"(?i)(?:.*_chk|constraint)_(\d{1,9})", name)
    named = next((check for check in table.checks if table.key(check.name) == table.key(name)), None)
    if named is None and numbered and unnamed:
        return unnamed[min(int(numbered[1]), len(unnamed)) - 1]
    return named


def has_constraint(table: Draft, constraint: Constraint) -> bool:
    if isinstance(constraint, Reference):
        return bool(find_foreign_key(table, constraint.key.name or constraint.index_name))
    if isinstance(constraint, ServerIndex):
        name = (
            "PRIMARY" if constraint.origin is Origin.PRIMARY_KEY else constraint.name or constraint.columns[0]
        )
        return bool(table.find_index(name))
    return constraint in table.checks


def rename_foreign_keys(table: Draft, old: str) -> None:
    """Names that were made from the table's name follow it."""
    for position, key in enumerate(table.foreign_keys):
        if key.name and key.name.startswith(f"{old}_ibfk_"):
            table.foreign_keys[position] = replace(key, name=table.name + key.name[len(old) :])


def prune_indexes(table: Draft) -> None:
    """Take dropped columns out of each index, and drop an index that has none left."""
    for index in list(table.indexes):
        parts = tuple(_whole(table, p) for p in index.parts if not p.column or table.has_column(p.column))
        if not parts:
            table.drop_index(index)
        elif parts != index.parts:
            table.swap_index(index, replace(index, parts=parts, sql=None))


def _whole(table: Draft, part: IndexPart) -> IndexPart:
    """The part, without its prefix if that covers the whole column."""
    if part.column is None:
        return part
    column = table.column(part.column)
    is_whole = part.prefix and column.length and part.prefix >= column.length
    return replace(part, column=column.name, prefix=None if is_whole else part.prefix)
