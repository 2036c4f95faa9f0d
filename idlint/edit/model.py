"""What each edit does to the model, in any dialect. A `Spelling` supplies the types and defaults."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from idlint.errors import RefusedError
from idlint.model import edits as e
from idlint.model.edits import Edit
from idlint.model.engine import Engine
from idlint.model.evidence import Confidence, Key, MentionKind
from idlint.model.generators import GENERATORS, Generator
from idlint.model.profile import Product, Target
from idlint.model.schema import Column, Index, IndexPart, Kind, Origin, Schema, Storage, Table, fold
from idlint.model.server import ServerIndex


class EditError(RefusedError):
    """An edit that cannot be made with the table's meaning kept."""


class Spelling(Protocol):
    """How one engine declares things. Each method gives a column its type and default, and nothing else."""

    def integer_key(self, column: Column) -> Column: ...

    def public_id(self, column: Column) -> Column: ...

    def binary_uuid(self, column: Column) -> Column: ...

    def time_ordered(self, table: Table, column: Column) -> Column: ...


# Indexes go before the columns that they hold, a UUID takes its last form before it gets a new default, and
# new indexes come once the key is known.
_ORDER: tuple[type[Edit], ...] = (
    e.DropIndex,
    e.BinaryUuid,
    e.TimeOrderKey,
    e.DropSurrogateKey,
    e.IntegerKey,
    e.NotNull,
    e.UseRowid,
    e.RowidAlias,
    e.UseWithoutRowid,
    e.AddPublicId,
    e.DropColumn,
    e.AddIndex,
)
# What replaces a random id of the same stored size, where that is not a UUID's.
_ORDERED_KIN = {8: "snowflake", 12: "objectid", 20: "ksuid", 24: "objectid", 26: "ulid", 27: "ksuid"}


def label(target: Target, version: tuple[int, ...]) -> str:
    """A version of the target's product in words, e.g. "MariaDB 10.11"."""
    title = "MariaDB" if target.product is Product.MARIADB else target.product.dialect.engine.title
    return f"{title} {'.'.join(map(str, version))}"


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """Each edit once, in the order in which they can be made."""
    ordered = sorted(dict.fromkeys(edits), key=lambda edit: _ORDER.index(type(edit)))
    kinds = {type(edit) for edit in ordered}
    if kinds & {e.UseRowid, e.IntegerKey, e.RowidAlias} and e.UseWithoutRowid in kinds:
        raise EditError("a table cannot both keep a rowid and be WITHOUT ROWID")
    if kinds >= {e.DropSurrogateKey, e.IntegerKey}:
        raise EditError("a table cannot both drop its surrogate key and gain one")
    # What is about to be dropped needs no other change.
    dropped = {fold(edit.column) for edit in ordered if isinstance(edit, e.DropSurrogateKey | e.DropColumn)}
    moot = e.TimeOrderKey | e.BinaryUuid | e.RowidAlias
    return [edit for edit in ordered if not (isinstance(edit, moot) and fold(edit.column) in dropped)]


def edit_model(schema: Schema, name: str, edit: Edit, spelling: Spelling) -> Schema:
    """The schema after one edit. `Table.sql` and the names of implicit indexes are the caller's to mend."""
    table = schema.table(name)
    match edit:
        case e.TimeOrderKey():
            return _time_order(schema, table, _column(table, edit.column), spelling)
        case e.BinaryUuid():
            return _binary_uuid(schema, table, _column(table, edit.column), spelling)
        case e.IntegerKey():
            schema = _spell_out_references(schema, table)
            return schema.with_table(_integer_key(schema.table(name), edit.column, spelling, schema.engine))
        case e.AddPublicId():
            return schema.with_table(_public_id(table, edit.column, spelling))
        case e.DropSurrogateKey() | e.DropColumn():
            _require_unreferenced(schema, table, _column(table, edit.column))
    edited = _edit_table(table, edit, schema.engine)
    for index in table.indexes:
        if (hint := table.mention(MentionKind.INDEX_HINT, index.name)) and not edited.find_index(index.name):
            raise EditError(f"the query at {hint.location} names {index.name}")
    return schema.with_table(edited)


def with_column(table: Table, column: Column) -> Table:
    return replace(table, columns=tuple(column if old.name == column.name else old for old in table.columns))


def changed_tables(before: Schema, after: Schema, first: str) -> tuple[str, ...]:
    """The named table, then any other whose definition or whose keys' evidence changed."""
    name = before.table(first).name
    pairs = after.replaced_since(before)
    return (name, *(new.name for old, new in pairs if new.name != name and _differ(old, new)))


def linked_columns(schema: Schema, table: str, column: str) -> list[tuple[str, str]]:
    """Every (table, column) joined to this one by references, in either direction; itself first."""
    start = schema.table(table)
    found = [(start.name, start.column(column).name)]
    seen = set(found)
    for current in found:
        for end in (end for reference in schema.references_at(*current) for end in reference):
            if end not in seen:
                seen.add(end)
                found.append(end)
    return found


def expressions(table: Table) -> Iterator[tuple[str, str]]:
    """Each CHECK, generated column, and index expression or condition: words for a message, and its SQL."""
    yield from (("a CHECK", check) for check in table.checks)
    yield from ((f"the column {c.name}", c.generated) for c in table.columns if c.generated)
    for index in table.indexes:
        texts = (index.where, *(part.expression for part in index.parts))
        yield from ((f"the index {index.name}", text) for text in texts if text)


def served_by(index: Index, key: Sequence[str]) -> bool:
    """Whether a primary key on these columns makes the index needless."""
    plain = all(p.column and not (p.descending or p.prefix or p.operator_class) for p in index.parts)
    details = ServerIndex.of(index)
    has_duty = details.reversed_nulls or details.cluster_on or details.replica_identity or details.attributes
    if not plain or index.where or index.method != "btree" or index.include or has_duty:
        return False
    if index.columns == tuple(key[: len(index.parts)]):
        return not index.unique or len(index.parts) == len(key)
    return index.origin is Origin.CONSTRAINT and sorted(index.columns) == sorted(key)


def _differ(old: Table, new: Table) -> bool:
    untouched = {id(was) for was, now in zip(old.columns, new.columns, strict=False) if was is now}

    def definition(table: Table) -> object:
        columns = [replace(c, key=None, size=None) for c in table.columns if id(c) not in untouched]
        return columns, table.indexes, table.foreign_keys, table.checks, table.sql

    return definition(old) != definition(new)


def _column(table: Table, name: str) -> Column:
    if (column := table.find_column(name)) is None:
        raise EditError(f"{table.name} has no column {name}")
    return column


def _parts(table: Table, names: Iterable[str], engine: Engine) -> tuple[IndexPart, ...]:
    columns = (_column(table, name) for name in names)
    return tuple(
        IndexPart(c.name, collation=c.collation if engine.reports_index_collations else None) for c in columns
    )


def _edit_table(table: Table, edit: Edit, engine: Engine) -> Table:
    match edit:
        case e.UseRowid() if table.without_rowid:
            return replace(table, storage=Storage.ROWID)
        case e.UseWithoutRowid():
            return replace(_not_null(table, table.primary_key), storage=Storage.WITHOUT_ROWID)
        case e.RowidAlias():
            column = replace(_column(table, edit.column), type="INTEGER", kind=Kind.INTEGER, length=None)
            table = with_column(table, replace(column, not_null=True))
            return replace(table, storage=Storage.ROWID, rowid_alias=column.name)
        case e.NotNull():
            return _not_null(table, edit.columns)
        case e.AddIndex():
            return _add_index(table, edit, engine)
        case e.DropIndex():
            return _drop_index(table, edit.name)
        case e.DropSurrogateKey():
            return _drop_surrogate_key(table, edit, engine)
        case e.DropColumn():
            return _drop_column(table, edit.column)
    return table


def _not_null(table: Table, names: Iterable[str]) -> Table:
    for name in names:
        table = with_column(table, replace(_column(table, name), not_null=True))
    return table


def _add_index(table: Table, edit: e.AddIndex, engine: Engine) -> Table:
    index = Index(
        edit.name, _parts(table, edit.columns, engine), Origin.STATEMENT, table.location, edit.unique
    )
    # Another edit of the same set may have made it needless.
    if served_by(index, table.primary_key):
        return table
    return replace(table, indexes=(*table.indexes, index))


def _drop_index(table: Table, name: str) -> Table:
    index = table.find_index(name)
    if index is None:
        raise EditError(f"{table.name} has no index {name}")
    if index.origin is Origin.PRIMARY_KEY:
        raise EditError(f"{name} is the primary key of {table.name}")
    return replace(table, indexes=tuple(other for other in table.indexes if other is not index))


def _drop_column(table: Table, name: str) -> Table:
    column = _column(table, name)
    for index in table.indexes:
        if column.name in (*index.columns, *index.include):
            raise EditError(f"{table.name}.{column.name} is part of {index.name or 'the primary key'}")
    if any(column.name in key.columns for key in table.foreign_keys):
        raise EditError(f"{table.name}.{column.name} is a foreign key")
    return replace(table, columns=tuple(other for other in table.columns if other is not column))


def _drop_surrogate_key(table: Table, edit: e.DropSurrogateKey, engine: Engine) -> Table:
    old = table.primary_index
    if old is None or old.columns != (_column(table, edit.column).name,):
        raise EditError(f"{edit.column} is not the primary key of {table.name}")
    key = replace(old, parts=_parts(table, edit.key, engine))

    def needless(index: Index) -> bool:
        alike = not engine.reports_index_collations or set(index.parts) <= set(key.parts)
        return index is old or (alike and served_by(index, key.columns))

    table = replace(
        _not_null(table, edit.key),
        indexes=(key, *(index for index in table.indexes if not needless(index))),
        storage=Storage.WITHOUT_ROWID if table.storage is Storage.ROWID else table.storage,
        rowid_alias=None,
    )
    return _drop_column(table, edit.column)


def _require_unreferenced(schema: Schema, table: Table, column: Column) -> None:
    for child, parent in schema.references_at(table.name, column.name):
        if parent == (table.name, column.name):
            raise EditError(f"{'.'.join(child)} refers to {table.name}.{column.name}")


def _new_column(table: Table, name: str, kind: Kind, key: Key) -> Column:
    if table.find_column(name):
        raise EditError(f"{table.name} already has a column {name}")
    return Column(name, "", kind, table.location, not_null=True, key=key)


def _spell_out_references(schema: Schema, parent: Table) -> Schema:
    """Name the columns in each bare `REFERENCES parent`, which would otherwise follow a new primary key."""
    for name in dict.fromkeys(child.name for child, key in schema.references_to(parent.name) if key.implicit):
        child = schema.table(name)
        keys = (
            replace(key, implicit=False) if key.parent == parent.name else key for key in child.foreign_keys
        )
        schema = schema.with_table(replace(child, foreign_keys=tuple(keys)))
    return schema


def _integer_key(table: Table, name: str, spelling: Spelling, engine: Engine) -> Table:
    counter = Key(GENERATORS["sequence"], Confidence.PROVEN)
    column = spelling.integer_key(_new_column(table, name, Kind.INTEGER, counter))
    old = table.primary_index
    if any(other.auto_increment for other in table.columns):
        raise EditError(f"{table.name} already has a counter")
    key = Index(old.name if old else "", (IndexPart(name),), Origin.PRIMARY_KEY, table.location, unique=True)
    demoted = [replace(old, name="", origin=Origin.CONSTRAINT)] if old else []
    table = _not_null(table, table.primary_key)
    return replace(
        table,
        columns=(column, *table.columns),
        indexes=(key, *demoted, *(index for index in table.indexes if index is not old)),
        storage=Storage.ROWID if engine.has_rowid else table.storage,
        rowid_alias=name if engine.has_rowid else None,
    )


def _public_id(table: Table, name: str, spelling: Spelling) -> Table:
    """Add a column of unique random ids. Clients are then shown it, and no longer the key."""
    shown = Key(GENERATORS["random"], Confidence.PROVEN, exposed=True, stays_random="clients see it")
    column = spelling.public_id(_new_column(table, name, Kind.BLOB, shown))
    for old in map(table.column, table.primary_key):
        if old.key:
            table = with_column(table, replace(old, key=replace(old.key, exposed=False)))
    index = Index("", (IndexPart(name),), Origin.CONSTRAINT, table.location, unique=True)
    return replace(table, columns=(*table.columns, column), indexes=(*table.indexes, index))


def _time_order(schema: Schema, table: Table, column: Column, spelling: Spelling) -> Schema:
    ordered = spelling.time_ordered(table, column)
    generator = _ordered_kin(column)
    linked = linked_columns(schema, table.name, column.name)
    schema = schema.with_table(with_column(table, ordered))
    for owner, name in linked:
        other = schema.find_table(owner)
        copy = other.find_column(name) if other else None
        if other and copy and (copy is ordered or (copy.key and copy.key.copies)):
            key = replace(copy.key or Key(), generator=generator, conflict=False)
            schema = schema.with_table(with_column(other, replace(copy, key=key)))
    return schema


def _ordered_kin(column: Column) -> Generator:
    """A time-ordered id that takes the same room as the present one."""
    if column.kind is Kind.INTEGER:
        return GENERATORS["snowflake"]
    present = column.key.generator if column.key else None
    size = column.size.value if column.size else None
    if size is None and present:
        size = present.binary_size if column.kind in (Kind.BLOB, Kind.UUID) else present.text_size
    if size is None or size in (16, 32, 36) or (present and present.is_uuid):
        return GENERATORS["uuid7"]
    kin = GENERATORS[_ORDERED_KIN.get(size, "timestamp")]
    return kin if column.size else replace(kin, binary_size=size, text_size=size)


def _binary_uuid(schema: Schema, table: Table, column: Column, spelling: Spelling) -> Schema:
    for owner, name in linked_columns(schema, table.name, column.name):
        other = schema.find_table(owner)
        old = other.find_column(name) if other else None
        if other is None or old is None:
            raise EditError(f"{table.name}.{column.name} is joined to {owner}.{name}, which the schema lacks")
        if old.generated or old.name == other.rowid_alias:
            raise EditError(f"{owner}.{name} cannot be made to hold 16 bytes")
        size = replace(old.size, value=16) if old.size else None
        schema = schema.with_table(with_column(other, replace(spelling.binary_uuid(old), size=size)))
    return schema
