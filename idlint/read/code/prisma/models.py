"""Prisma's models as tables, with the join tables and the names that Prisma makes up."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.model.location import Cause, Location
from idlint.read.code.description import Description, UnfollowedError, joined
from idlint.read.code.prisma.syntax import PrismaBlock, PrismaField, PrismaFile, Term
from idlint.read.code.tables import ModelColumn, ModelKey, ModelReference, ModelTable, Sql, qualified
from idlint.read.dialects import named_in
from idlint.read.manifests import manifests
from idlint.read.project import Project
from idlint.read.scripts import SchemaSource
from idlint.sql.names import identifier, literal
from idlint.sql.types import SERIAL_FOR


class _Connector(NamedTuple):
    #: In the order of `_SCALARS`.
    types: str
    longest_name: int
    now: str = "CURRENT_TIMESTAMP"


_SCALARS = ("String", "Boolean", "Int", "BigInt", "Float", "Decimal", "DateTime", "Json", "Bytes")
_CONNECTORS = {
    Dialect.SQLITE: _Connector("TEXT|BOOLEAN|INTEGER|BIGINT|REAL|DECIMAL|DATETIME|JSONB|BLOB", 10_000),
    Dialect.MYSQL: _Connector(
        "VARCHAR(191)|BOOLEAN|INTEGER|BIGINT|DOUBLE|DECIMAL(65,30)|DATETIME(3)|JSON|LONGBLOB",
        64,
        "CURRENT_TIMESTAMP{}",
    ),
    Dialect.POSTGRES: _Connector(
        "TEXT|BOOLEAN|INTEGER|BIGINT|DOUBLE PRECISION|DECIMAL(65,30)|TIMESTAMP(3)|JSONB|BYTEA", 63
    ),
}
_NATIVE = {"DoublePrecision": "DOUBLE PRECISION"}
#: Defaults that the client supplies, so that the database has none.
_IN_CLIENT = ("uuid", "cuid", "ulid", "nanoid", "autoincrement")


def read_models(project: Project, files: Sequence[PrismaFile], asked: Dialect | None) -> SchemaSource:
    blocks = [block for file in files for block in file.blocks]
    datasource = next((block for block in blocks if block.keyword == "datasource"), None)
    settings = {name: each.type for name, each in datasource.fields.items()} if datasource else {}
    provider = settings["provider"] if isinstance(settings.get("provider"), str) else ""
    own = named_in(provider)
    found = Description(Runner.PRISMA_MODELS, asked or own or Dialect.SQLITE, [file.path for file in files])
    if datasource and provider and not (own or asked):
        return found.refuse(datasource.location, provider)
    # Since Prisma 6, a join table's pair is its primary key in PostgreSQL.
    texts = (text for _, text in manifests(project, project.path(files[0].path).parent))
    is_old = any(re.search(r'"(?:@prisma/client|prisma)": *"\D{0,2}[2-5]\.', text) for text in texts)
    reader = _PrismaModels(found, blocks, settings, has_native_types=own in (None, found.dialect))
    reader.read(keyed_joins=found.dialect.engine.has_own_types and not is_old)
    for place, block in (error for file in files for error in file.errors):
        found.report(place, "this is not valid Prisma", _stored(block) if block else "", Cause.SYNTAX)
    source = found.source()
    return replace(source, layout=replace(source.layout, guessed_dialect=not (own or asked)))


def _stored(item: PrismaBlock | PrismaField) -> str:
    """Its name in the database."""
    mapped = item.attribute("@@map") if isinstance(item, PrismaBlock) else item.attributes.get("@map")
    return str(mapped.given("name")) if mapped else item.name


def _relation_name(field: PrismaField) -> str:
    relation = field.attributes.get("@relation")
    return (relation and relation.given("name")) or ""


class _PrismaModels:
    def __init__(
        self,
        found: Description,
        blocks: Sequence[PrismaBlock],
        settings: Mapping[str, Any],
        *,
        has_native_types: bool,
    ) -> None:
        self._found, self._dialect, self._engine = found, found.dialect, found.dialect.engine
        self._connector, self._has_native_types = _CONNECTORS[found.dialect], has_native_types
        self._types = dict(zip(_SCALARS, self._connector.types.split("|"), strict=True))
        self._blocks = {b.name: b for b in blocks if b.keyword in ("model", "enum", "view")}
        self._has_foreign_keys = "prisma" not in map(settings.get, ("relationMode", "referentialIntegrity"))

    def read(self, *, keyed_joins: bool) -> None:
        for block in self._blocks.values():
            with self._found.following(block.location, _stored(block)):
                if schema := self._schema(block):
                    made = f"CREATE SCHEMA IF NOT EXISTS {identifier(schema, self._dialect)}"
                    self._found.first.append((made, Location(self._found.files[0])))
                if block.keyword == "model":
                    self._model(block, keyed_joins=keyed_joins)
                elif block.keyword == "enum" and self._engine.has_own_types:
                    made = f"CREATE TYPE {self._enum(block)} AS ENUM ({self._labels(block)})"
                    self._found.first.append((made, block.location))

    def _schema(self, block: PrismaBlock) -> str:
        given = block.attribute("@@schema")
        return given.values[0] if given and given.values[0] != "public" and self._engine.has_own_types else ""

    def _model(self, model: PrismaBlock, *, keyed_joins: bool) -> None:
        table = ModelTable(_stored(model), model.location, schema=self._schema(model))
        self._found.tables.append(table)
        for field in model.fields.values():
            with self._found.following(field.location, table.name):
                other = self._blocks.get(field.type.name)
                if other is None or other.keyword == "enum":
                    table.columns.append(self._column(field, other))
                    for key in filter(None, map(field.attributes.get, ("@id", "@unique"))):
                        self._key(table, model, key, [key._replace(name=field.name)], field.location)
                elif other.keyword == "model" and field.arity == "[]":
                    self._join_table(model, field, other, is_keyed=keyed_joins)
                elif other.keyword == "model" and self._has_foreign_keys:
                    self._reference(table, model, field, other)
        for key in model.attributes:
            if key.name in ("@@id", "@@unique", "@@index", "@@fulltext"):
                with self._found.following(key.location, table.name):
                    fields = key.given("fields")
                    self._key(
                        table, model, key, fields if isinstance(fields, list) else [fields], key.location
                    )

    def _column(self, field: PrismaField, enum: PrismaBlock | None) -> ModelColumn:
        kind, default = self._type(field, enum), field.attributes.get("@default")
        value, clause = default.given("value") if default else None, ""
        if isinstance(value, Term) and not enum and value.name in _IN_CLIENT:
            if value.name == "autoincrement" and self._engine.has_own_types:
                kind = SERIAL_FOR[kind]
            elif value.name == "autoincrement" and not self._engine.has_rowid:
                clause = "AUTO_INCREMENT"
        elif value is not None and (sql := self._default(value, kind, enum)):
            clause = f"DEFAULT {sql}"
        return ModelColumn(
            _stored(field), kind + "[]" * (field.arity == "[]"), field.location, not field.arity, clause
        )

    def _type(self, field: PrismaField, enum: PrismaBlock | None) -> str:
        native = next((term for name, term in field.attributes.items() if "." in name), None)
        if enum:
            return self._enum(enum)
        if field.type.name == "Unsupported":
            return str(field.type.values[0])
        if field.type.name not in self._types:
            raise UnfollowedError(f"the type {field.type.name} is defined in none of the schema's files")
        if not (native and self._has_native_types):
            return self._types[field.type.name]
        name, sizes = native.name.partition(".")[2], ",".join(size.name for size in native.values)
        bare = name.removeprefix("Unsigned")
        return joined(
            (_NATIVE.get(bare, bare.upper()) + (sizes and f"({sizes})"), "UNSIGNED" * (bare != name))
        )

    def _enum(self, enum: PrismaBlock) -> str:
        if self._engine.has_own_types:
            return qualified(_stored(enum), self._schema(enum), self._dialect)
        return "TEXT" if self._engine.is_loosely_typed else f"ENUM({self._labels(enum)})"

    def _labels(self, enum: PrismaBlock) -> str:
        return ", ".join(literal(_stored(label)) for label in enum.fields.values())

    def _default(self, value: Any, kind: str, enum: PrismaBlock | None) -> str:
        if isinstance(value, list):
            return f"ARRAY[{', '.join(self._default(each, kind, enum) for each in value)}]::{kind}[]"
        if isinstance(value, str):
            return literal(value)
        if enum and value.name in enum.fields:
            return literal(_stored(enum.fields[value.name]))
        if value.name == "dbgenerated":
            sql = str(value.values[0]) if value.values else ""
            return f"({sql})" if self._engine.is_embedded and sql.endswith(")") and sql[0] != "(" else sql
        if value.name == "now":
            return self._connector.now.format("".join(re.findall(r"\(\d\)", kind)))
        json.loads(value.name)  # Only a number or a truth value is left.
        return str(value.name)

    def _key(
        self, table: ModelTable, model: PrismaBlock, key: Term, fields: list[Term], place: Location
    ) -> None:
        names = [_stored(model.fields[field.name]) for field in fields]
        terms: list[str | Sql] = [
            self._index_term(name, field.options) for name, field in zip(names, fields, strict=True)
        ]
        kind = key.name.lstrip("@")
        if kind == "id" and self._engine.has_rowid and len(names) == 1:
            column = next(column for column in table.columns if column.name == names[0])
            column.clauses = joined(
                ("PRIMARY KEY", "AUTOINCREMENT" * (column.type == "INTEGER"), column.clauses)
            )
        elif kind == "id":
            name = key.options.get("map") or self._named(table.name, [], "_pkey")
            table.keys.append(
                ModelKey(terms, place, "PRIMARY KEY", name if self._engine.has_own_types else "")
            )
        else:
            # On an index, `name` is the older word for `map`. On a unique key it is only the client's.
            name = key.options.get("map") or (kind == "index" and key.options.get("name"))
            name = name or self._named(table.name, names, "_key" if kind == "unique" else "_idx")
            method, where = key.options.get("type"), key.options.get("where")
            if where and not (isinstance(where, Term) and where.name == "raw"):
                raise UnfollowedError("idlint reads the condition of an index only as raw(...)")
            made = "INDEX" if kind == "index" else f"{kind.upper()} INDEX"
            using = method.name.lower() if method and self._engine.has_own_types else ""
            table.keys.append(ModelKey(terms, place, made, name, using, where.values[0] if where else ""))

    def _index_term(self, name: str, options: Mapping[str, Term]) -> Sql:
        length, ops, order = map(options.get, ("length", "ops", "sort"))
        prefix = f"({length.name})" if length and self._engine.indexes_prefixes else ""
        operators = ops and (
            ops.values[0] if ops.values else re.sub(r"\B(?=[A-Z][a-z]{2})", "_", ops.name).lower()
        )
        return Sql(
            joined((identifier(name, self._dialect) + prefix, operators, order and order.name.upper()))
        )

    def _named(self, table: str, columns: Sequence[str], suffix: str) -> str:
        return "_".join((table, *columns))[: self._connector.longest_name - len(suffix)] + suffix

    def _reference(
        self, table: ModelTable, model: PrismaBlock, field: PrismaField, parent: PrismaBlock
    ) -> None:
        relation = field.attributes.get("@relation")
        if not relation or "fields" not in relation.options:
            return
        options = relation.options
        own, theirs = (
            [block.fields[term.name] for term in (given if isinstance(given, list) else [given])]
            for block, given in ((model, options["fields"]), (parent, options["references"]))
        )
        usual = {"Delete": "SetNull" if all(each.arity for each in own) else "Restrict", "Update": "Cascade"}
        actions = {
            event: options[f"on{event}"].name if f"on{event}" in options else action
            for event, action in usual.items()
        }
        clauses = joined(
            f"ON {event} {re.sub(r'(?<=.)(?=[A-Z])', ' ', action)}" for event, action in actions.items()
        ).upper()
        columns = [*map(_stored, own)]
        name = options.get("map") or self._named(table.name, columns, "_fkey")
        table.references.append(
            ModelReference(
                columns,
                _stored(parent),
                [*map(_stored, theirs)],
                field.location,
                clauses,
                name,
                self._schema(parent),
            )
        )

    def _join_table(
        self, model: PrismaBlock, field: PrismaField, other: PrismaBlock, *, is_keyed: bool
    ) -> None:
        """Lists on both sides make a table, once: from the side that sorts first, which is its column A."""
        relation, place = _relation_name(field), field.location
        backs = (f for f in other.fields.values() if f is not field and f.type.name == model.name)
        back = next((each for each in backs if _relation_name(each) == relation), None)
        if not back or back.arity != "[]" or (other.name, back.name) < (model.name, field.name):
            return
        name = f"_{relation or f'{model.name}To{other.name}'}"[: self._connector.longest_name]
        table = ModelTable(name, place, schema=self._schema(model))
        for column, side in (("A", model), ("B", other)):
            compound = side.attribute("@@id")
            key = side.fields[compound.given("fields")[0].name] if compound else None
            key = key or next(each for each in side.fields.values() if "@id" in each.attributes)
            table.columns.append(
                ModelColumn(column, self._type(key, self._blocks.get(key.type.name)), place, not_null=True)
            )
            if self._has_foreign_keys:
                actions, label = (
                    "ON DELETE CASCADE ON UPDATE CASCADE",
                    self._named(name, [], f"_{column}_fkey"),
                )
                table.references.append(
                    ModelReference(
                        [column], _stored(side), [_stored(key)], place, actions, label, self._schema(side)
                    )
                )
        kind, suffix = ("PRIMARY KEY", "_AB_pkey") if is_keyed else ("UNIQUE INDEX", "_AB_unique")
        table.keys.append(ModelKey(["A", "B"], place, kind, self._named(name, [], suffix)))
        table.keys.append(ModelKey(["B"], place, "INDEX", self._named(name, [], "_B_index")))
        self._found.tables.append(table)
