"""Several tables' edits, made one after another, and the difference that they make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from idlint import edit
from idlint.edit.model import in_order, linked_columns
from idlint.errors import RefusedError
from idlint.evidence.references import implied_parent
from idlint.model.difference import Difference
from idlint.model.edits import BinaryUuid, DropColumn, DropSurrogateKey, Edit, IntegerKey
from idlint.model.profile import Target
from idlint.model.schema import Schema
from idlint.rehearse.compare import compare


@dataclass(frozen=True, slots=True)
class TableEdits:
    """All the edits of one table."""

    table: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class Applied:
    changes: tuple[TableEdits, ...]
    difference: Difference
    #: The least version of the engine that takes the edited tables; empty if any does.
    version: tuple[int, ...]


def apply_changes(schema: Schema, changes: Sequence[TableEdits], target: Target) -> Applied:
    """Raises RefusedError if the changes clash, or may break a reference that no foreign key declares."""
    after, versions = schema, []
    for change in changes:
        try:
            edited = edit.apply(after, change.table, change.edits, target)
        except edit.EditError as error:
            raise RefusedError(f"{change.table} cannot be changed in this way: {error}.") from None
        after = edited.schema
        versions.append(edited.version)
    converted = frozenset(
        column
        for change in changes
        for item in in_order(change.edits)
        if isinstance(item, BinaryUuid)
        for column in linked_columns(schema, change.table, item.column)
    )
    _require_declared_references(schema, converted | set(_rekeyed(schema, changes)), converted)
    return Applied(tuple(changes), compare(schema, after, converted=converted), max(versions, default=()))


def _rekeyed(schema: Schema, changes: Sequence[TableEdits]) -> Iterator[tuple[str, str]]:
    for change in changes:
        table = schema.table(change.table)
        for item in change.edits:
            if isinstance(item, IntegerKey):
                yield from ((table.name, name) for name in table.primary_key)
            elif isinstance(item, DropSurrogateKey | DropColumn):
                yield table.name, table.column(item.column).name


def _require_declared_references(
    schema: Schema, changed: frozenset[tuple[str, str]], converted: frozenset[tuple[str, str]]
) -> None:
    suspects = []
    for table in schema.tables if changed else ():
        for column in table.columns:
            parent = None if column.refers_to else implied_parent(schema, table, column)
            is_converted = (table.name, column.name) in converted
            if parent and (parent in changed or is_converted) and not (is_converted and parent in converted):
                suspects.append((table.name, column, ".".join(parent)))
    if not suspects:
        return
    (name, column, target), *others = suspects
    setting = (
        f'`references = "{target}"` or `"none"` under [tables.{name}.columns.{column.name}] in idlint.toml'
    )
    # A runner checksums the migrations that it has applied, so no comment can be added to one.
    how = (
        setting
        if schema.layout.is_migrations or schema.layout.is_code
        else f"`-- idlint: references={target}` on its line, or {setting}"
    )
    more = ", ".join(f"{table}.{other.name}" for table, other, _ in others)
    raise RefusedError(
        f"{name}.{column.name} ({column.location}) looks like a reference to {target}, but has no foreign"
        f" key. Say what it is: {how}." + (f" The same goes for {more}." if more else "")
    )
