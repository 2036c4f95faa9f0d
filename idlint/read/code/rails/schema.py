"""The calls of a `schema.rb`, as tables."""

import json
import re
from dataclasses import replace
from typing import Any, NamedTuple

from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.read.code.description import Description, UnfollowedError, joined, statements
from idlint.read.code.rails.adapters import ADAPTERS, configured, own_types, written_for
from idlint.read.code.tables import ModelColumn, ModelKey, ModelReference, ModelTable, Sql, qualified
from idlint.read.project import Project
from idlint.read.scripts import SchemaSource
from idlint.source.grammar import Syntax
from idlint.source.strings import text_of
from idlint.source.tree import File, Node
from idlint.sql.names import identifier, literal

_CONSTANTS = {"true": True, "false": False, "nil": None}
_ACTIONS = {"cascade": "CASCADE", "nullify": "SET NULL", "restrict": "RESTRICT"}
#: Calls that change no table's columns, keys or indexes.
_HARMLESS = ("enable_extension", "create_function", "create_trigger", "create_aggregate", "create_sequence")
_SERIALS = {"integer": "serial", "bigint": "bigserial"}


class _RubyCall(NamedTuple):
    name: str
    values: list[Any]
    options: dict[str, Any]
    block: Node | None
    place: Location


def read_schema(project: Project, file: File, asked: Dialect | None) -> SchemaSource:
    known = written_for(file.path, file.text) or asked or configured(project, file.path)
    dialect = known or Dialect.SQLITE
    found = Description(Runner.RAILS, dialect, [file.path])
    reader = _SchemaFile(found, file, own_types(project, file.path, dialect))
    for call in filter(None, (word.call for word in file.mentions("define"))):
        blocks = [value for value in call.values if value.kind is Syntax.FUNCTION]
        for statement in (each for block in blocks for each in statements(block)):
            named = re.match(r"""\w+[ (]+["':]([\w.]+)""", statement.text)
            with found.following(statement.location, named[1].rpartition(".")[2] if named else ""):
                reader.apply(_call(statement))
    found.require_syntax(file)
    source = found.source()
    return replace(source, layout=replace(source.layout, guessed_dialect=known is None))


def _call(node: Node) -> _RubyCall:
    if node.kind not in (Syntax.CALL, Syntax.MEMBER):
        raise UnfollowedError("this Ruby is more than a call with plain values")
    blocks = [value for key, value, _ in node.items if not key and value.kind is Syntax.FUNCTION]
    values = [_value(value) for key, value, _ in node.items if not key and value not in blocks]
    options = {key: _value(value) for key, value, _ in node.items if key}
    place = node.file.locate(node.start, blocks[0].start - 1) if blocks else node.location
    return _RubyCall(node.name, values, options, next(iter(blocks), None), place)


def _value(node: Node) -> Any:
    if node.text in _CONSTANTS:
        return _CONSTANTS[node.text]
    if re.fullmatch(r"-?[\d_]+(?:\.\d+)?(?:e[-+]?\d+)?", node.text):
        return json.loads(node.text.replace("_", ""))
    if node.type == "lambda":
        return Sql(_value(statements(node.parts[-1])[-1]))
    if node.type in ("string_array", "symbol_array"):
        return [part.text for part in node.parts]
    if node.type == "hash":
        return {key: _value(value) for key, value, _ in node.items}
    if node.type == "array":
        return [_value(value) for value in node.values]
    if (text := text_of(node)) is None:
        raise UnfollowedError("a value here is known only at run time")
    return text


def _listed(value: Any) -> list[str]:
    return value if isinstance(value, list) else [value]


def _split(name: str) -> tuple[str, str]:
    """A name, and its schema."""
    schema, _, bare = name.rpartition(".")
    return bare, "" if schema == "public" else schema


class _SchemaFile:
    def __init__(self, found: Description, file: File, own: dict[str, str]) -> None:
        self._found, self._own = found, own
        self._dialect, self._engine, self._adapter = (
            found.dialect,
            found.dialect.engine,
            ADAPTERS[found.dialect],
        )
        self._tables: dict[tuple[str, str], ModelTable] = {}
        version = re.search(r"Schema\[(\d+)", file.text)
        #: Since Rails 7, a datetime has microseconds unless it says otherwise.
        self._has_microseconds = bool(version and int(version[1]) >= 7)

    def apply(self, call: _RubyCall) -> None:
        found, values, place = self._found, call.values, call.place
        match call.name:
            case "create_table":
                self._create(call)
            case "add_foreign_key" | "add_index" | "add_check_constraint" | "add_unique_constraint":
                self._add(
                    self._tables[_split(values[0])], call._replace(name=call.name[4:], values=values[1:])
                )
            case "create_schema":
                found.first.append((f"CREATE SCHEMA IF NOT EXISTS {self._name(values[0])}", place))
            case "create_enum":
                labels = ", ".join(map(literal, values[1]))
                found.first.append((f"CREATE TYPE {self._name(values[0])} AS ENUM ({labels})", place))
            case "create_virtual_table":
                using = f"{values[1]}({', '.join(values[2])})"
                found.last.append((f"CREATE VIRTUAL TABLE {self._name(values[0])} USING {using}", place))
            case "create_view":
                kind = "MATERIALIZED VIEW" if call.options.get("materialized") else "VIEW"
                query = call.options["sql_definition"].strip().rstrip(";")
                found.last.append((f"CREATE {kind} {self._name(values[0])} AS {query}", place))
                self._tables[_split(values[0])] = ModelTable(values[0], place)
            case "execute":
                found.last.append((values[0].strip().rstrip(";"), place))
            case name if name not in _HARMLESS:
                raise UnfollowedError(f"idlint does not know {name}")

    def _name(self, name: str) -> str:
        return qualified(*_split(name), self._dialect)

    def _create(self, call: _RubyCall) -> None:
        (name, schema), options = _split(call.values[0]), call.options
        table = self._tables[name, schema] = ModelTable(name, call.place, schema=schema)
        self._found.tables.append(table)
        if self._engine.has_storage_engines:
            words = {"charset": "DEFAULT CHARSET", "collation": "COLLATE"}
            table.options = joined(f"{word}={options[key]}" for key, word in words.items() if key in options)
        table.options = joined((table.options, options.get("options")))
        if options.get("id") is not False:
            self._primary_key(table, options, call.place)
        for statement in statements(call.block) if call.block else ():
            with self._found.following(statement.location, name):
                self._add(table, _call(statement))

    def _primary_key(self, table: ModelTable, options: dict[str, Any], place: Location) -> None:
        name, kind = options.get("primary_key", "id"), options.get("id", "primary_key")
        if isinstance(name, list):
            table.keys.append(ModelKey([*name], place, "PRIMARY KEY"))
            return
        own = {key: options[key] for key in ("default", "limit", "precision", "unsigned") if key in options}
        if isinstance(kind, dict):
            own, kind = own | kind, kind.get("type", "primary_key")
        counts = kind == "primary_key" or (kind in _SERIALS and "default" not in own)
        if counts and (kind == "primary_key" or self._engine.has_rowid):
            kind = self._adapter.key
        if self._engine.has_own_types and counts:
            kind = _SERIALS[kind]
        if self._engine.has_native_uuid and kind == "uuid":
            own.setdefault("default", Sql("gen_random_uuid()"))
        column = self._column(name, kind, own | {"null": False}, place)
        column.clauses = joined((column.clauses, self._adapter.counts if counts else "PRIMARY KEY"))
        table.columns.append(column)

    def _add(self, table: ModelTable, call: _RubyCall) -> None:
        values, options, place = call.values, call.options, call.place
        match call.name:
            case "index":
                table.keys.append(self._index(table, values[0], options, place))
            case "unique_constraint":
                nulls = "NULLS NOT DISTINCT" * bool(options.get("nulls_not_distinct"))
                kind, name = joined(("UNIQUE", nulls)), options.get("name", "")
                table.keys.append(ModelKey([*_listed(values[0])], place, kind, name))
            case "check_constraint":
                table.checks.append((values[0], place))
            case "exclusion_constraint":
                where = options.get("where") and f"WHERE ({options['where']})"
                rule = joined((f"EXCLUDE USING {options.get('using', 'btree')} ({values[0]})", where))
                self._found.last.append(
                    (f"ALTER TABLE {qualified(table.name, table.schema, self._dialect)} ADD {rule}", place)
                )
            case "foreign_key":
                table.references.append(self._reference(table, values[0], options, place))
            case "column":
                table.columns.append(self._column(values[0], values[1], options, place))
            case "references" | "belongs_to" | "timestamps" | "primary_key":
                raise UnfollowedError(f"Rails does not dump t.{call.name}; run `bin/rails db:schema:dump`")
            case kind:
                table.columns += [self._column(name, kind, options, place) for name in values]

    def _column(self, name: str, kind: str, options: dict[str, Any], place: Location) -> ModelColumn:
        if kind == "virtual":
            kind = options["type"]
        elif kind == "enum" and "enum_type" in options:
            kind = self._name(options["enum_type"])
        if kind == "datetime" and self._has_microseconds:
            options = {"precision": 6} | options
        if kind == "decimal" and re.fullmatch(r"-?[\d.]+", str(options.get("default"))):
            options = options | {"default": Sql(str(options["default"]))}
        stored = "STORED" if options.get("stored") else "VIRTUAL"
        clauses = (
            options.get("collation") and f"COLLATE {identifier(options['collation'], self._dialect)}",
            options.get("as") and f"GENERATED ALWAYS AS ({options['as']}) {stored}",
            options.get("default") is not None and f"DEFAULT {self._default(options)}",
            options.get("auto_increment") and "AUTO_INCREMENT",
        )
        declared = self._adapter.type(kind, options, self._own)
        return ModelColumn(name, declared, place, options.get("null") is False, joined(clauses))

    def _default(self, options: dict[str, Any]) -> str:
        value = options["default"]
        if isinstance(value, Sql):
            return f"({value.text})" if self._engine.is_embedded and value.text.endswith(")") else value.text
        if isinstance(value, bool):
            return str(int(value) if self._engine.is_loosely_typed else value).upper()
        if isinstance(value, list | dict):
            text = json.dumps(value, separators=(",", ":"))
            return literal(f"{{{text[1:-1]}}}" if options.get("array") else text)
        return literal(
            value.replace("\\", "\\\\")
            if self._engine.has_storage_engines and isinstance(value, str)
            else value
        )

    def _index(self, table: ModelTable, on: Any, options: dict[str, Any], place: Location) -> ModelKey:
        def term(name: str) -> Sql:
            length, opclass, order = (
                given.get(name) if isinstance(given, dict) else given
                for given in map(options.get, ("length", "opclass", "order"))
            )
            prefix = f"({length})" if length and self._engine.indexes_prefixes else ""
            return Sql(joined((identifier(name, self._dialect) + prefix, opclass, order and order.upper())))

        is_expression = isinstance(on, str) and re.search(r"\W", on)
        terms: list[str | Sql] = [Sql(on)] if is_expression else [*map(term, _listed(on))]
        kind = joined(("UNIQUE" if options.get("unique") else options.get("type", "").upper(), "INDEX"))
        name = options.get("name") or f"index_{table.name}_on_{'_and_'.join(_listed(on))}"
        included = [identifier(each, self._dialect) for each in _listed(options.get("include", []))]
        clauses = (
            included and f"INCLUDE ({', '.join(included)})",
            options.get("nulls_not_distinct") and "NULLS NOT DISTINCT",
        )
        using = options.get("using", "") if self._engine.has_own_types else ""
        return ModelKey(terms, place, kind, name, using, options.get("where", ""), joined(clauses))

    def _reference(
        self, table: ModelTable, parent: str, options: dict[str, Any], place: Location
    ) -> ModelReference:
        name, schema = _split(parent)
        actions = (
            f"ON {event.upper()} {_ACTIONS[options[f'on_{event}']]}"
            for event in ("delete", "update")
            if options.get(f"on_{event}")
        )
        when = options.get("deferrable")
        deferred = when and f"DEFERRABLE INITIALLY {'DEFERRED' if when == 'deferred' else 'IMMEDIATE'}"
        columns = _listed(options.get("column") or _column_for(table, name))
        targets = _listed(options.get("primary_key", "id"))
        clauses = joined((*actions, deferred))
        return ModelReference(columns, name, targets, place, clauses, options.get("name", ""), schema)


#: The plurals of Active Support that no ending gives away.
_SINGULARS = (
    (r"people$", "person"), (r"children$", "child"), (r"men$", "man"), (r"([ti])a$", r"\1um"),
    (r"([lr])ves$", r"\1f"), (r"ves$", "fe"), (r"([ml])ice$", r"\1ouse"), (r"ices$", "ex"), (r"ices$", "ix"),
    (r"ses$", "sis"), (r"zzes$", "z"), (r"ies$", "y"), (r"s$", ""), (r"es$", ""), (r"$", ""),
)  # fmt: skip


def _column_for(table: ModelTable, parent: str) -> str:
    """The column that Rails leaves unsaid: the parent's name in the singular, and `_id`."""
    names = {column.name for column in table.columns}
    # An application's `table_name_prefix` is no part of it.
    for plural in (parent, parent.partition("_")[2]):
        for ending, singular in _SINGULARS:
            if re.search(ending, plural) and (name := re.sub(ending, singular, plural) + "_id") in names:
                return name
    raise UnfollowedError(
        f"the column that refers to {parent} follows from the application's own inflections"
    )
