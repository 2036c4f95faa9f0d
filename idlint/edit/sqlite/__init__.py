"""Edits made in the user's own SQLite text, with the model kept in step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from idlint.edit.model import EditError, edit_model, expressions, in_order, linked_columns, with_column
from idlint.edit.sqlite import binary, defaults, dependents, splice, text
from idlint.edit.sqlite.keys import KeyClause, is_integer_key, key_clauses, with_implicit_indexes
from idlint.evidence.cuts import demands_version_4
from idlint.model import edits as e
from idlint.model.edits import Edit
from idlint.model.profile import Target
from idlint.model.schema import Column, Index, Kind, Origin, Schema, Table, fold
from idlint.sql.names import identifier, names_in
from idlint.sql.tokens import text_of


def apply(schema: Schema, name: str, edits: Sequence[Edit], target: Target) -> tuple[Schema, tuple[int, ...]]:
    """The edited schema, and the least version that takes it, where that is worth saying."""
    edited = schema
    for edit in in_order(edits):
        before, edited = edited, edit_model(edited, name, edit, _Spelling(target))
        edited = _edit_text(before, edited, name, edit)
    for old, new in edited.replaced_since(schema):
        if old.sql != new.sql:
            edited = edited.with_table(with_implicit_indexes(new, text.outline(new.sql)))
    converts = any(isinstance(edit, e.BinaryUuid) for edit in in_order(edits))
    was, now = schema.table(name).sql, edited.table(name).sql
    unhex = "unhex" in now and "unhex" in names_in(now) - names_in(was)
    return edited, defaults.UNHEX if converts or unhex else ()


@dataclass(frozen=True, slots=True)
class _Spelling:
    target: Target

    def integer_key(self, column: Column) -> Column:
        return replace(column, type="INTEGER")

    def public_id(self, column: Column) -> Column:
        return replace(column, type="BLOB", default="randomblob(16)")

    def binary_uuid(self, column: Column) -> Column:
        if self.target.older_than(*defaults.UNHEX):
            raise EditError("turning text into bytes needs unhex(), which came with SQLite 3.41")
        default = column.default and defaults.as_bytes(column.default)
        return replace(column, type="BLOB", kind=Kind.BLOB, length=None, default=default)

    def time_ordered(self, table: Table, column: Column) -> Column:
        for check in table.checks:
            if demands_version_4(check, column):
                raise EditError(f"a CHECK of {table.name} admits only UUIDv4 in {column.name}")
        # SQLite ignores the DEFAULT of a rowid alias.
        if not defaults.is_random(column.default) or column.name == table.rowid_alias:
            return column
        return replace(column, default=defaults.time_ordered(column, self.target))


def _edit_text(before: Schema, after: Schema, name: str, edit: Edit) -> Schema:
    """`after` has the edit in its model already. Give it the text to match."""
    old, new = before.table(name), after.table(name)
    match edit:
        case e.BinaryUuid():
            return _binary_uuid(before, after, linked_columns(before, name, edit.column))
        case e.IntegerKey():
            return _integer_key(before, after, old, edit.column)
        case e.UseRowid() if old.without_rowid:
            return after.with_table(_use_rowid(new))
        case e.AddIndex() if new is not old:
            return after.with_table(_add_index(before, new))
    sql = _new_sql(before, old, new, edit)
    return after if sql == new.sql else after.with_table(replace(new, sql=sql))


def _new_sql(schema: Schema, old: Table, new: Table, edit: Edit) -> str:
    match edit:
        case e.TimeOrderKey() if (default := new.column(edit.column).default) != old.column(
            edit.column
        ).default:
            return text.set_default(old.sql, edit.column, default or "NULL")
        case e.NotNull():
            return text.set_not_null(old.sql, edit.columns)
        case e.UseWithoutRowid():
            return _use_without_rowid(schema, old)
        case e.RowidAlias():
            return _rowid_alias(schema, old, edit.column)
        case e.AddPublicId():
            column = new.column(edit.column)
            return text.add_last_column(old.sql, text.definition(old.sql, column, "NOT NULL UNIQUE"))
        case e.DropColumn():
            return _drop_column(schema, old, edit.column)
        case e.DropSurrogateKey():
            return _drop_surrogate_key(schema, old, new, edit)
        case e.DropIndex():
            return _drop_indexes(schema, old, new)
    return old.sql


def _keys(table: Table, sql: str) -> list[KeyClause]:
    return key_clauses(table, text.outline(sql))


def _primary(table: Table, sql: str) -> KeyClause:
    key = next((key for key in _keys(table, sql) if key.is_primary), None)
    if key is None:
        raise EditError(f"{table.name} has no primary key")
    return key


def _use_rowid(table: Table) -> Table:
    """Drop WITHOUT ROWID. The key stays NOT NULL, and an INTEGER one becomes INT, which is no rowid alias."""
    sql = text.set_not_null(text.drop_without_rowid(table.sql), table.primary_key)
    if is_integer_key(table, _primary(table, sql)):
        column = table.column(table.primary_key[0])
        sql = text.set_type(sql, column.name, "INT")
        table = with_column(table, replace(column, type="INT"))
    return replace(table, sql=sql)


def _use_without_rowid(schema: Schema, table: Table) -> str:
    _primary(table, table.sql)
    if table.rowid_alias:
        raise EditError(f"SQLite would no longer fill in {table.name}.{table.rowid_alias}")
    dependents.require_rowid_unused(schema, table)
    return text.set_without_rowid(table.sql)


def _rowid_alias(schema: Schema, table: Table, name: str) -> str:
    column = table.column(name)
    if table.primary_key != (column.name,):
        raise EditError(f"{name} is not the primary key of {table.name}")
    if column.default and column.default.upper() != "NULL":
        raise EditError(f"SQLite would ignore the DEFAULT of {table.name}.{name}")
    if not table.rowid_alias:
        dependents.require_rowid_unused(schema, table)
    sql = text.set_not_null(text.drop_without_rowid(table.sql), [name] * table.without_rowid)
    return text.set_type(text.drop_direction(sql, _primary(table, sql)), name, "INTEGER")


def _integer_key(before: Schema, after: Schema, old: Table, name: str) -> Schema:
    if old.rowid_alias:
        dependents.require_rowid_unused(before, old)
    sql = text.set_not_null(text.drop_without_rowid(old.sql), old.primary_key)
    if old.primary_key:
        sql = text.demote_key(sql, _primary(old, sql))
    new = after.table(old.name)
    sql = text.add_first_column(sql, text.definition(old.sql, new.column(name), "PRIMARY KEY"))
    after = after.with_table(replace(new, sql=sql))
    for child in dict.fromkeys(child.name for child, key in before.references_to(old.name) if key.implicit):
        if not old.primary_key:
            raise EditError(f"{child} refers to the primary key of {old.name}, which has none")
        table = after.table(child)
        sql = text.spell_out_references(table.sql, old.name, old.primary_key)
        after = after.with_table(replace(table, sql=sql))
    return after


def _binary_uuid(before: Schema, after: Schema, columns: list[tuple[str, str]]) -> Schema:
    by_table: dict[str, list[str]] = {}
    for owner, name in columns:
        by_table.setdefault(owner, []).append(name)
    for owner, names in by_table.items():
        after = after.with_table(_convert(before.table(owner), after.table(owner), names))
    return after


def _convert(old: Table, new: Table, names: list[str]) -> Table:
    def rewrite(expression: str) -> str:
        return binary.rewrite(expression, set(map(fold, names)))

    sql = text.rewrite_checks(new.sql, rewrite)
    for expression in {sql for _, sql in expressions(old)} - set(old.checks):
        if rewrite(expression) != expression:
            raise EditError(f"an index or a generated column of {old.name} treats {names[0]} as text")
    for name in names:
        sql = text.set_type(sql, name, "BLOB")
        if (default := new.column(name).default) and default != old.column(name).default:
            sql = text.set_default(sql, name, default)
    return replace(new, sql=sql, checks=tuple(map(rewrite, new.checks)))


def _add_index(schema: Schema, table: Table) -> Table:
    index = table.indexes[-1]
    if schema.has_name(index.name):
        raise EditError(f"the name {index.name} is taken")
    columns = ", ".join(map(identifier, index.columns))
    unique = "UNIQUE " if index.unique else ""
    sql = f"CREATE {unique}INDEX {identifier(index.name)} ON {identifier(table.name)} ({columns})"
    return replace(table, indexes=(*table.indexes[:-1], replace(index, sql=sql)))


def _dropped(old: Table, new: Table) -> list[Index]:
    return [i for i in old.indexes if i.origin is not Origin.PRIMARY_KEY and i not in new.indexes]


def _drop_indexes(schema: Schema, old: Table, new: Table) -> str:
    sql = old.sql
    for index in _dropped(old, new):
        dependents.require_index_unused(schema, old, index, new)
        while index.origin is Origin.CONSTRAINT and (
            key := next((k for k in _keys(old, sql) if not k.is_primary and k.makes(index)), None)
        ):
            if key.on_conflict:
                raise EditError(f"UNIQUE ({', '.join(index.columns)}) has an ON CONFLICT clause to keep")
            sql = text.drop_key(sql, key)
    return sql


def _drop_column(schema: Schema, table: Table, name: str) -> str:
    if len(table.columns) == 1:
        raise EditError(f"{name} is the only column of {table.name}")
    dependents.require_column_unused(schema, table, name, besides=table.column(name).generated)
    if text.outline(table.sql).column(name).clause("CHECK"):
        raise EditError(f"{table.name}.{name} carries a CHECK")
    return text.drop_column(table.sql, name)


def _drop_surrogate_key(schema: Schema, old: Table, new: Table, edit: e.DropSurrogateKey) -> str:
    dependents.require_rowid_unused(schema, old)
    if any(old.column(name).generated for name in edit.key):
        raise EditError("a generated column cannot be part of a primary key")
    sql = old.sql
    clause = f"{splice.cased('PRIMARY KEY', sql)} ({text.spelt(sql, edit.key)})"
    # The pair's UNIQUE constraint lives on as the primary key, with its name and its ON CONFLICT.
    twins = [k for k in _keys(old, sql) if any(k.makes(i) and not i.sql for i in _dropped(old, new))]
    if twins:
        twin = next((key for key in twins if key.on_conflict), twins[0])
        name = twin.clause.tokens[:2] if twin.clause.name else ()
        clause = " ".join(filter(None, (text_of(sql, name), clause, text_of(sql, twin.on_conflict))))
    for key in reversed(twins):
        sql = text.drop_key(sql, key)
    for index in _dropped(old, new):
        dependents.require_index_unused(schema, old, index, new)
    while key_on_id := next((k for k in _keys(old, sql) if k.parts[0].column == old.primary_key[0]), None):
        sql = text.drop_key(sql, key_on_id)
    sql = _drop_column(schema, replace(old, sql=sql), edit.column)
    return text.set_without_rowid(text.add_constraint(text.set_not_null(sql, edit.key), clause))
