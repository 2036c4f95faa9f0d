"""A schema in which one table is keyed by a given strategy, and its children follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from idlint import edit
from idlint.checks.proposals import unused_name
from idlint.edit.model import EditError, linked_columns, with_column
from idlint.model.comparison import Strategy
from idlint.model.edits import IntegerKey
from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence, Key
from idlint.model.generators import GENERATORS
from idlint.model.profile import Target
from idlint.model.schema import (
    Column,
    ForeignKey,
    Index,
    IndexPart,
    Kind,
    Origin,
    Schema,
    Storage,
    Table,
    fold,
)
from idlint.model.server import ServerTable
from idlint.sql.names import identifier, names_in
from idlint.sql.outline import Clause, ColumnOutline, outline_table
from idlint.sql.tokens import text_of


@dataclass(frozen=True)
class Keyed:
    schema: Schema
    table: str
    #: The column by which clients ask for a row, if it is not the primary key.
    public_id: str | None = None
    #: The table that leads from that column to the primary key.
    mapping: str | None = None


def own_key(table: Table) -> str | None:
    """The primary key, if it is one column and no copy of a parent's."""
    if len(table.primary_key) != 1 or any(table.primary_key[0] in key.columns for key in table.foreign_keys):
        return None
    return table.primary_key[0]


def keyed_by(schema: Schema, name: str, strategy: Strategy, target: Target) -> Keyed:
    """A table with no key of its own gets a new column for one, and keeps its old key as a unique one."""
    if strategy.generator is None:
        return Keyed(schema, name)
    in_sqlite = schema.engine.is_embedded
    if strategy.without_rowid and not in_sqlite and strategy.public_id != "mapping":
        raise EditError("WITHOUT ROWID is SQLite's alone")
    key = own_key(schema.table(name))
    if key is None:
        key = unused_name("id", {fold(column.name) for column in schema.table(name).columns})
        schema = edit.apply(schema, name, [IntegerKey(key)], target).schema
    before, linked = schema, linked_columns(schema, name, key)
    for owner, column in linked:
        table = schema.table(owner)
        retyped = _holding(table.column(column), strategy.generator, schema.dialect, as_text=strategy.as_text)
        schema = schema.with_table(_without_checks_on(with_column(table, retyped), column, schema.dialect))
    table, public = schema.table(name), None
    table = with_column(table, replace(table.column(key), not_null=True))
    if strategy.public_id:
        public = unused_name("public_id", {fold(column.name) for column in table.columns})
        table = _with_public_id(table, public, schema.dialect, indexed=strategy.public_id == "index")
    if in_sqlite:
        is_alias = table.column(key).kind is Kind.INTEGER
        storage = Storage.WITHOUT_ROWID if strategy.without_rowid else Storage.ROWID
        table = replace(table, storage=storage, rowid_alias=key if is_alias else None)
    schema = schema.with_table(table)
    for owner in dict.fromkeys(owner for owner, _ in linked) if in_sqlite else ():
        changed = [column for other, column in linked if other == owner]
        new = schema.table(owner)
        sql = _retyped_sql(before.table(owner).sql, new, changed, key if owner == name else None)
        schema = schema.with_table(replace(new, sql=sql))
    if public and strategy.public_id == "mapping":
        mapping = _mapping(schema, schema.table(name), key, public)
        return Keyed(replace(schema, tables=(*schema.tables, mapping)), name, public, mapping.name)
    return Keyed(schema, name, public if strategy.public_id == "index" else None)


def _holding(old: Column, generator: str, dialect: Dialect, *, as_text: bool = False) -> Column:
    chosen = GENERATORS[generator]
    integer, binary, text = dialect.engine.integer_type, dialect.engine.uuid_type, dialect.engine.text_type
    if chosen.binary_size <= 8:
        declared, kind, length = integer, Kind.INTEGER, None
    elif as_text:
        declared, kind, length = text.format(chosen.text_size), Kind.TEXT, chosen.text_size
    else:
        declared, kind, length = binary, Kind.UUID if dialect.engine.has_native_uuid else Kind.BLOB, 16
    key = Key(chosen, Confidence.PROVEN)
    return Column(old.name, declared, kind, old.location, length, not_null=old.not_null, key=key)


def _without_checks_on(table: Table, column: str, dialect: Dialect) -> Table:
    """Such CHECKs describe the form of the old key, which the new one lacks."""
    checks = tuple(check for check in table.checks if fold(column) not in names_in(check, dialect))
    return (
        replace(table, checks=checks, check_names=())
        if isinstance(table, ServerTable)
        else replace(table, checks=checks)
    )


def _with_public_id(table: Table, name: str, dialect: Dialect, *, indexed: bool) -> Table:
    column = _holding(Column(name, "", Kind.BLOB, table.location, not_null=True), "uuid4", dialect)
    index = Index("", (IndexPart(name),), Origin.CONSTRAINT, table.location, unique=True)
    return replace(table, columns=(*table.columns, column), indexes=(*table.indexes, *[index] * indexed))


def _mapping(schema: Schema, table: Table, key: str, public: str) -> Table:
    """The table from a public id to the key. In the model it refers to both, so that its rows match."""
    place = table.location
    mapping = Table(
        name=unused_name(f"{table.name}_ids", schema.names),
        columns=(table.column(public), table.column(key)),
        storage=table.storage,
        location=place,
        indexes=(Index("", (IndexPart(public),), Origin.PRIMARY_KEY, place, unique=True),),
        foreign_keys=(ForeignKey((public, key), table.name, (public, key), place),),
    )
    first, second = (f"{identifier(column.name)} {column.type} NOT NULL" for column in mapping.columns)
    sql = _statement(mapping, [f"{first} PRIMARY KEY", second])
    return replace(mapping, sql=sql) if schema.engine.is_embedded else mapping


def _retyped_sql(sql: str, table: Table, changed: Sequence[str], key: str | None) -> str:
    """SQLite's CREATE TABLE for the new model, in the user's own words for all that is not changed.

    `key` names its primary key, if that is the one being replaced.
    """
    outline = outline_table(sql)
    if outline is None:
        raise EditError(f"{table.name} has no column list to change")
    folded = set(map(fold, changed))

    def kept(clause: Clause) -> bool:
        if clause.keyword == "CHECK":
            return not names_in(text_of(sql, clause.group)) & folded
        return not (key and clause.keyword == "PRIMARY")

    def words(clause: Clause) -> str:
        return text_of(sql, [token for token in clause.tokens if token.word != "AUTOINCREMENT"])

    def definition(column: ColumnOutline) -> str:
        clauses = list(filter(kept, column.clauses))
        if fold(column.name) not in folded:
            return " ".join([text_of(sql, (column.tokens[0], *column.type)), *map(words, clauses)])
        is_key = key is not None and fold(column.name) == fold(key)
        dropped = ("DEFAULT", "COLLATE", "NOT", "NULL", "UNIQUE") if is_key else ("DEFAULT", "COLLATE")
        rest = [words(clause) for clause in clauses if clause.keyword not in dropped]
        head = [column.tokens[0].text, table.column(column.name).type]
        return " ".join([*head, *["NOT NULL PRIMARY KEY"] * is_key, *rest])

    unique = {index.columns for index in table.unique_indexes}
    added = [
        f"{identifier(column.name)} {column.type} NOT NULL" + " UNIQUE" * ((column.name,) in unique)
        for column in table.columns[len(outline.columns) :]
    ]
    return _statement(
        table, [*map(definition, outline.columns), *added, *map(words, filter(kept, outline.constraints))]
    )


def _statement(table: Table, items: Sequence[str]) -> str:
    options = ", ".join(["STRICT"] * table.strict + ["WITHOUT ROWID"] * table.without_rowid)
    body = ",\n".join(f"  {item}" for item in items)
    return f"CREATE TABLE {identifier(table.name)} (\n{body}\n) {options}".rstrip()
