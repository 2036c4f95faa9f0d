"""A snapshot's entities as tables. Several may share one: a hierarchy, an owner and what it owns, a split."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.read.code.description import Description, UnfollowedError, joined, statements
from idlint.read.code.efcore.columns import column_of
from idlint.read.code.efcore.snapshot import Entity, Fluent, fluent, read_entities
from idlint.read.code.tables import ModelColumn, ModelKey, ModelReference, ModelTable, Sql
from idlint.read.dialects import named_in
from idlint.read.scripts import SchemaSource
from idlint.source.tree import File, Node
from idlint.sql.names import identifier

_PROVIDERS = {
    Dialect.POSTGRES: r"\bNpgsql",
    Dialect.MYSQL: r"\bMySql|\bMySQL:|\"(?:longtext|tinyint\(1\)|datetime\(6\))\"",
    Dialect.SQLITE: r"\bSqlite:|HasColumnType\(\"(?:INTEGER|TEXT)\"",
}
_OTHER_PROVIDERS = {
    "SQL Server": r"\bSqlServer(?::|\w+Extensions)|\"nvarchar\(|\"uniqueidentifier\"",
    "Oracle": r"\bOracle(?::|\w+Extensions)",
}
_ACTIONS = {"Cascade": "CASCADE", "SetNull": "SET NULL", "Restrict": "RESTRICT"}
_PROPERTIES = ("Property", "PrimitiveCollection")
_LONGEST_NAME = {Dialect.SQLITE: 10_000, Dialect.MYSQL: 64, Dialect.POSTGRES: 63}


def read_snapshot(file: File, asked: Dialect | None) -> SchemaSource:
    own = next((dialect for dialect, sign in _PROVIDERS.items() if re.search(sign, file.text)), None)
    known = own or asked or next(filter(None, map(named_in, reversed(file.path.split("/")))), None)
    found = Description(Runner.EF_CORE, known or Dialect.SQLITE, [file.path])
    for engine, sign in _OTHER_PROVIDERS.items() if own is None else ():
        if re.search(sign, file.text):
            return found.refuse(Location(file.path), engine)
    _EntityTables(found, *read_entities(file, found)).read()
    found.require_syntax(file)
    source = found.source()
    return replace(source, layout=replace(source.layout, guessed_dialect=known is None))


def _names(chain: Fluent, call: str) -> list[str]:
    """The properties that a call lists, one by one or as an array."""
    values = chain.calls[call]
    return values[0] if values and isinstance(values[0], list) else values


def _inside(chain: Fluent | None) -> list[Fluent]:
    """What the closure of a `ToTable` says."""
    blocks = [value for value in chain.values if isinstance(value, Node)] if chain else []
    return [fluent(statement) for block in blocks for statement in statements(block)]


class _EntityTables:
    def __init__(self, found: Description, model: Entity, entities: Sequence[Entity]) -> None:
        self._found, self._entities, self._engine = found, entities, found.dialect.engine
        self._named = {entity.name: entity for entity in reversed(entities)}
        self._schema = next(filter(None, (chain.given("HasDefaultSchema") for chain in model.chains)), "")
        self._tables: dict[tuple[str, str], ModelTable] = {}
        self._homes: dict[Entity, ModelTable] = {}
        #: What each entity calls the columns of its table.
        self._columns: dict[Entity, dict[str, str]] = {entity: {} for entity in entities}

    def read(self) -> None:
        # Whatever shares a table comes after the entity that the table is for.
        ordered = sorted(self._entities, key=lambda entity: len(list(self._principals(entity))))
        for entity in ordered:
            with self._found.following(entity.location):
                if table := self._table(entity):
                    self._homes[entity] = table
        for step in (self._add_columns, self._add_keys):
            for entity, table in self._homes.items():
                with self._found.following(entity.location, table.name):
                    step(entity, table)

    def _base(self, entity: Entity) -> Entity | None:
        chain = entity.first("HasBaseType")
        return self._named.get(chain.values[0]) if chain else None

    def _lineage(self, entity: Entity) -> list[Entity]:
        """It, and the types that it derives from."""
        found = [entity]
        while (base := self._base(found[-1])) and base not in found:
            found.append(base)
        return found

    def _key(self, entity: Entity) -> Fluent | None:
        return next(filter(None, (each.first("HasKey") for each in self._lineage(entity))), None)

    def _link(self, entity: Entity) -> tuple[Entity, Fluent] | None:
        """The entity whose table and key this one shares, and the relationship that says so."""
        key, own = entity.first("HasKey"), entity.first("ToTable")
        for chain in entity.all("HasOne") if key and own else ():
            other = self._named.get(chain.values[0])
            theirs = other and other is not entity and other.first("ToTable")
            is_shared = key and own and theirs and theirs.values[0] == own.values[0]
            if other and key and is_shared and self._foreign(chain) == _names(key, "HasKey"):
                return other, chain
        return None

    def _principals(self, entity: Entity) -> Iterator[Entity]:
        for _ in self._entities:
            link = self._link(entity)
            if not (above := entity.owner or self._base(entity) or (link and link[0])):
                return
            yield (entity := above)

    def _table(self, entity: Entity) -> ModelTable | None:
        mapped, above = entity.first("ToTable"), entity.owner or self._base(entity)
        if entity.first("ToJson") or (entity.owner and entity.owner not in self._homes):
            return None
        if not (mapped and isinstance(mapped.values[0], str | None)):
            return self._homes.get(above) if above else None
        if mapped.values[0] is None:
            return None
        name, schema = (
            mapped.values[0],
            next((v for v in mapped.values[1:] if isinstance(v, str)), self._schema),
        )
        schema = schema if self._engine.has_own_types and schema != "public" else ""
        if (name, schema) not in self._tables:
            self._tables[name, schema] = ModelTable(name, entity.location, schema=schema)
            self._found.tables.append(self._tables[name, schema])
            if schema:
                made = f"CREATE SCHEMA IF NOT EXISTS {identifier(schema, self._found.dialect)}"
                self._found.first.append((made, Location(entity.location.path)))
        return self._tables[name, schema]

    def _add_columns(self, entity: Entity, table: ModelTable) -> None:
        names, key = self._columns[entity], self._key(entity)
        keys = _names(key, "HasKey") if key else []
        base, link = self._base(entity), self._link(entity)
        host = next(
            (e for e in (base, entity.owner, link and link[0]) if e and self._homes.get(e) is table), None
        )
        properties = entity.all(*_PROPERTIES)
        if host and base:
            names |= self._columns[host]
        elif host:
            names |= dict(zip(keys, self._key_columns(host), strict=False))
        elif base:
            # A type's own table holds the key again, or with TPC all that the type inherits.
            is_whole = any(
                c.says("UseTpcMappingStrategy") for each in self._lineage(base) for c in each.chains
            )
            inherited = [chain for each in self._lineage(base)[::-1] for chain in each.all(*_PROPERTIES)]
            properties = [chain for chain in inherited if is_whole or chain.values[0] in keys] + properties
        renamed = {
            c.values[0]: c.given("HasColumnName")
            for c in _inside(entity.first("ToTable"))
            if c.name == "Property"
        }
        for chain in (chain for chain in properties if chain.values[0] not in names):
            with self._found.following(chain.location, table.name):
                own = chain.values[0]
                names[own] = renamed.get(own) or chain.given("HasColumnName") or self._prefix(entity) + own
                if all(column.name != names[own] for column in table.columns):
                    more = {
                        k: v
                        for c in entity.all(*_PROPERTIES)
                        if c.values[0] == own
                        for k, v in c.calls.items()
                    }
                    whole = chain._replace(calls=chain.calls | more)
                    column = column_of(
                        names[own], whole, self._found.dialect, counts=keys == [own] and not base
                    )
                    column.not_null = own in keys or (column.not_null and self._is_in_every_row(entity))
                    table.columns.append(column)
        for owned in (each for each in self._entities if each.owner is entity and each.declared):
            if (stored := owned.first("ToJson")) and owned.declared:
                kind = (
                    "TEXT"
                    if self._engine.is_loosely_typed
                    else "jsonb"
                    if self._engine.has_own_types
                    else "json"
                )
                table.columns.append(
                    ModelColumn(stored.given("ToJson") or _navigation(owned), kind, stored.location)
                )
        if any(not chain.name for chain in entity.chains):
            self._found.incomplete.add(table.name)
        for chain in entity.all("SplitToTable"):
            self._found.report(
                chain.location, "idlint does not follow an entity that is split over tables", table.name
            )

    def _prefix(self, entity: Entity) -> str:
        """An owned type's columns are named by the way to it, where it shares its owner's table."""
        owner = entity.owner
        is_shared = owner and self._homes.get(owner) is self._homes[entity]
        return f"{self._prefix(owner)}{_navigation(entity)}_" if owner and is_shared else ""

    def _is_in_every_row(self, entity: Entity) -> bool:
        table, link = self._homes[entity], self._link(entity)
        if (base := self._base(entity)) and self._homes.get(base) is table:
            return False
        host = entity.owner or (link and link[0])
        if not host or self._homes.get(host) is not table:
            return True
        way = link[1].given("WithOne") if link and not entity.owner else _navigation(entity)
        is_required = any(
            chain.values[0] == way and chain.says("IsRequired") for chain in host.all("Navigation")
        )
        return (is_required or bool(entity.first("IsRequired"))) and self._is_in_every_row(host)

    def _key_columns(self, entity: Entity) -> list[str]:
        key = self._key(entity)
        return self._stored(entity, _names(key, "HasKey")) if key else []

    def _stored(self, entity: Entity, properties: Sequence[str]) -> list[str]:
        if missing := [name for name in properties if name not in self._columns[entity]]:
            raise UnfollowedError(f"the property {missing[0]} has no column in this table")
        return [self._columns[entity][name] for name in properties]

    def _add_keys(self, entity: Entity, table: ModelTable) -> None:
        key = self._key(entity)
        has_key = any(k.kind == "PRIMARY KEY" for k in table.keys) or any(
            "PRIMARY KEY" in c.clauses for c in table.columns
        )
        if key and not has_key:
            name = key.given("HasName") or self._name("PK", table.name)
            table.keys.append(ModelKey([*self._key_columns(entity)], key.location, "PRIMARY KEY", name))
        checks = [
            c for c in (*entity.chains, *_inside(entity.first("ToTable"))) if c.name == "HasCheckConstraint"
        ]
        table.checks += [(chain.values[1], chain.location) for chain in checks]
        # A table for a concrete type has the indexes and foreign keys of all that it inherits.
        is_whole = any(c.says("UseTpcMappingStrategy") for each in self._lineage(entity) for c in each.chains)
        for each in self._lineage(entity) if is_whole else [entity]:
            for chain in each.all("HasAlternateKey", "HasIndex", "HasOne", "WithOwner"):
                with self._found.following(chain.location, table.name):
                    if chain.name in ("HasOne", "WithOwner"):
                        self._add_reference(entity, table, chain)
                    else:
                        self._add_index(entity, table, chain)

    def _add_index(self, entity: Entity, table: ModelTable, chain: Fluent) -> None:
        # A provider's settings for an index follow it, in statements of their own.
        alike = [other for other in entity.all(chain.name) if other.values == chain.values]
        if alike and alike[0] is not chain:
            return
        chain = chain._replace(calls={k: v for other in (chain, *alike) for k, v in other.calls.items()})
        columns, dialect = self._stored(entity, _names(chain, chain.name)), self._found.dialect
        is_index, is_named = (
            chain.name == "HasIndex",
            isinstance(chain.values[0], list) and len(chain.values) > 1,
        )
        name = chain.given("HasDatabaseName", "HasName") or (chain.values[1] if is_named else None)
        name = name or self._name("IX" if is_index else "AK", table.name, *columns)

        def setting(call: str, place: int) -> Any:
            given = _names(chain, call) if call in chain.calls else [None] * len(columns)
            return given[place] if place < len(given) else call == "IsDescending" and not given

        terms: list[str | Sql] = [
            Sql(
                joined(
                    (
                        identifier(column, dialect)
                        + (f"({n})" if (n := setting("HasPrefixLength", place)) else ""),
                        setting("HasOperators", place),
                        setting("IsDescending", place) and "DESC",
                    )
                )
            )
            for place, column in enumerate(columns)
        ]
        kind = joined((chain.says("IsUnique") and "UNIQUE", chain.says("IsFullText") and "FULLTEXT", "INDEX"))
        included = (
            self._stored(entity, _names(chain, "IncludeProperties"))
            if chain.says("IncludeProperties")
            else []
        )
        clauses = f"INCLUDE ({', '.join(identifier(each, dialect) for each in included)})" * bool(included)
        using, where = chain.given("HasMethod") or "", chain.given("HasFilter") or ""
        if all(key.name != name for key in table.keys):
            table.keys.append(
                ModelKey(
                    terms, chain.location, kind if is_index else "UNIQUE", name, using.lower(), where, clauses
                )
            )

    def _foreign(self, chain: Fluent, call: str = "HasForeignKey") -> list[str]:
        """One to one, the call first names the entity that has these properties."""
        return chain.calls.get(call, [])["WithOne" in chain.calls :]

    def _add_reference(self, entity: Entity, table: ModelTable, chain: Fluent) -> None:
        parent = entity.owner if chain.name == "WithOwner" else self._named[chain.values[0]]
        if parent is None or parent not in self._homes:
            return
        target, columns = self._homes[parent], self._stored(entity, self._foreign(chain))
        theirs = self._stored(parent, self._foreign(chain, "HasPrincipalKey")) or self._key_columns(parent)
        known = [(key.columns, key.parent) for key in table.references]
        # Entities in one row need no foreign key between them.
        if (target is table and columns == theirs) or (columns, target.name) in known:
            return
        action = "CASCADE" if chain.name == "WithOwner" else _ACTIONS.get(chain.given("OnDelete"))
        name = chain.given("HasConstraintName") or self._name("FK", table.name, target.name, *columns)
        clauses = f"ON DELETE {action}" if action else ""
        table.references.append(
            ModelReference(columns, target.name, theirs, chain.location, clauses, name, target.schema)
        )

    def _name(self, *words: str) -> str:
        """EF Core cuts a name that is too long, and numbers one that is then taken."""
        name, most = "_".join(words), _LONGEST_NAME[self._found.dialect]
        if len(name) <= most:
            return name
        tables = self._tables.values()
        taken = {k.name for t in tables for k in t.keys} | {k.name for t in tables for k in t.references}
        endings = (f"~{number or ''}" for number in range(len(taken) + 1))
        return next(cut for end in endings if (cut := name[: most - len(end)] + end) not in taken)


def _navigation(entity: Entity) -> str:
    assert entity.declared
    values = entity.declared.values
    if entity.declared.name.startswith("Owns"):
        return str(values[1])
    return next(value for value in values if isinstance(value, str))
