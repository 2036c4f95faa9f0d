"""Tables, indexes and keys, in the same shape for every dialect."""

from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

from idlint.model.engine import Dialect, Engine
from idlint.model.evidence import Annotation, Estimate, Growth, Key, Mention, MentionKind, RepeatCount, Sample
from idlint.model.history import Revision
from idlint.model.layout import Layout
from idlint.model.location import Location, Unchecked
from idlint.model.query import ApplicationQuery

_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
#: The actions of a foreign key that leave the child as it is.
_PASSIVE = ("NO ACTION", "RESTRICT")


def fold(name: str) -> str:
    """A name as SQLite compares it: only ASCII letters lose their case."""
    return name.lower() if name.isascii() else name.translate(_ASCII_LOWER)


class Storage(StrEnum):
    """How a table keeps its rows."""

    ROWID = "rowid"
    WITHOUT_ROWID = "without rowid"
    INNODB = "innodb"
    #: PostgreSQL, and MySQL's MyISAM and its kin.
    HEAP = "heap"


class Kind(StrEnum):
    """The family of a declared type."""

    INTEGER = "integer"
    REAL = "real"
    NUMERIC = "numeric"
    BOOLEAN = "boolean"
    TEXT = "text"
    BLOB = "blob"
    #: A server's native 16-byte type. SQLite has none.
    UUID = "uuid"
    TIME = "time"
    JSON = "json"
    #: No type, ANY, or one that idlint does not know.
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    #: As declared, e.g. `CHAR(36)`.
    type: str
    kind: Kind
    location: Location
    #: The 36 of `CHAR(36)`.
    length: int | None = None
    #: Declared, or implied by the engine, as in a WITHOUT ROWID or server primary key.
    not_null: bool = False
    #: SQL text.
    default: str | None = None
    generated: str | None = None
    collation: str | None = None
    #: AUTOINCREMENT, AUTO_INCREMENT, serial or identity.
    auto_increment: bool = False
    #: The labels of an enum type.
    choices: tuple[str, ...] = ()
    #: Set from evidence, on the columns of unique keys and foreign keys and on those named like ids.
    key: Key | None = None
    #: Typical stored bytes.
    size: Estimate | None = None
    #: The (table, column) that the user says this refers to, with no foreign key.
    refers_to: tuple[str, str] | None = None
    #: The user says that it refers to nothing, whatever its name suggests.
    standalone: bool = False
    #: Set from evidence: what the model that owns the table's DDL calls it.
    model_field: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class IndexPart:
    """One term of an index: a column, or else an expression."""

    column: str | None
    expression: str | None = None
    descending: bool = False
    #: The collation in force, in lower case; None for the engine's default.
    collation: str | None = None
    #: MySQL's `name(10)`.
    prefix: int | None = None
    operator_class: str | None = None


class Origin(StrEnum):
    """What made an index."""

    PRIMARY_KEY = "primary key"
    #: A UNIQUE or EXCLUDE constraint, which DROP INDEX cannot remove.
    CONSTRAINT = "constraint"
    #: CREATE INDEX, or any of MySQL's secondary keys.
    STATEMENT = "statement"
    #: InnoDB's own index for a foreign key.
    FOREIGN_KEY = "foreign key"


@dataclass(frozen=True, slots=True)
class Index:
    """Any key or index. A rowid alias is one too, with an empty name, though it has no B-tree of its own."""

    name: str
    parts: tuple[IndexPart, ...]
    origin: Origin
    location: Location
    unique: bool = False
    where: str | None = None
    #: btree, hash, gin, fulltext and so on.
    method: str = "btree"
    include: tuple[str, ...] = ()
    #: The CREATE INDEX statement without its semicolon, where there is one.
    sql: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(part.column or "<expr>" for part in self.parts)


@dataclass(frozen=True, slots=True)
class ForeignKey:
    """Names are spelt as their own tables spell them."""

    columns: tuple[str, ...]
    parent: str
    #: The parent's primary key if none are written; empty if that is unknown too.
    parent_columns: tuple[str, ...]
    location: Location
    #: Written as `REFERENCES parent`, with no columns.
    implicit: bool = False
    on_delete: str = "NO ACTION"
    on_update: str = "NO ACTION"
    name: str | None = None

    @property
    def acts_on_delete(self) -> bool:
        """Whether deleting a parent row deletes or changes its children."""
        return self.on_delete not in _PASSIVE

    @property
    def acts_on_update(self) -> bool:
        return self.on_update not in _PASSIVE


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    storage: Storage
    location: Location
    #: The primary key comes first.
    indexes: tuple[Index, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    #: The expression of each CHECK.
    checks: tuple[str, ...] = ()
    #: SQLite: the statement as `sqlite_schema` keeps it. Empty for the servers, whose DDL is rendered.
    sql: str = ""
    strict: bool = False
    #: The INTEGER PRIMARY KEY column that is the rowid itself.
    rowid_alias: str | None = None
    partition_of: str | None = None
    #: The columns of the partition key, which every unique key must include.
    partitioned_by: tuple[str, ...] = ()
    #: False when a statement about this table stayed unread: claim nothing about what it lacks.
    complete: bool = True
    #: A framework makes it unasked, and gives no way to change it.
    is_implicit: bool = False
    annotations: tuple[Annotation, ...] = ()
    sample: Sample | None = field(default=None, repr=False)
    #: Set from evidence.
    rows: Estimate | None = None
    #: Set from evidence.
    growth: Growth = field(default=Growth(), compare=False, repr=False)
    #: Set from evidence: the ORM model that owns this table's DDL.
    model: Location | None = None
    #: Set from evidence.
    mentions: tuple[Mention, ...] = ()
    #: Set from a real database, for the columns that should perhaps be unique.
    repeats: tuple[RepeatCount, ...] = ()

    def column(self, name: str) -> Column:
        found = self.find_column(name)
        if found is None:
            raise KeyError(f"{self.name}.{name}")
        return found

    def find_column(self, name: str) -> Column | None:
        return _named(self.columns, name)

    def find_index(self, name: str) -> Index | None:
        return _named(self.indexes, name)

    def has_index_on(self, column: str) -> bool:
        """Whether an index of all its rows starts with this column."""
        return any(index.columns[0] == column and index.where is None for index in self.indexes)

    def mention(self, kind: MentionKind, name: str | None = None) -> Mention | None:
        """The first place of this kind in the application's code; with `name`, the first that gives it."""
        own = (mention for mention in self.mentions if mention.kind is kind)
        return next((m for m in own if name is None or fold(name) in map(fold, m.names)), None)

    @property
    def primary_index(self) -> Index | None:
        return next((index for index in self.indexes if index.origin is Origin.PRIMARY_KEY), None)

    @property
    def primary_key(self) -> tuple[str, ...]:
        return index.columns if (index := self.primary_index) else ()

    @property
    def unique_indexes(self) -> tuple[Index, ...]:
        """The keys that hold for every row, the primary key among them."""
        return tuple(index for index in self.indexes if index.unique and index.where is None)

    @property
    def without_rowid(self) -> bool:
        return self.storage is Storage.WITHOUT_ROWID

    @property
    def clustered_index(self) -> Index | None:
        """The declared key in whose order the rows are stored; None for a heap or a hidden counter."""
        if self.without_rowid or self.rowid_alias:
            return self.primary_index
        if self.storage is not Storage.INNODB:
            return None
        # With no primary key, InnoDB takes the first unique index of whole, NOT NULL columns.
        eligible = (
            index
            for index in self.unique_indexes
            if all(p.column and not p.prefix and self.column(p.column).not_null for p in index.parts)
        )
        return self.primary_index or next(eligible, None)


class ObjectKind(StrEnum):
    VIEW = "view"
    TRIGGER = "trigger"
    VIRTUAL_TABLE = "virtual table"


@dataclass(frozen=True, slots=True)
class SchemaObject:
    """Something that is not linted, but that advice and migrations must respect."""

    kind: ObjectKind
    name: str
    #: The table or view that a trigger is on; else the object's own name.
    table: str
    sql: str
    location: Location


@dataclass(frozen=True, slots=True)
class Stubs:
    """What the application registers on its SQLite connections, and idlint has to imitate."""

    functions: tuple[str, ...] = ()
    collations: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    tokenizers: tuple[str, ...] = ()


#: A table and one of its columns.
_ColumnPath = tuple[str, str]
#: A referring column and its target.
_Reference = tuple[_ColumnPath, _ColumnPath]


class _ReferenceGraph:
    """What refers to what. It gives names and places, so it holds for as long as no reference is changed."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables

    @cached_property
    def references(self) -> tuple[_Reference, ...]:
        return tuple(reference for table in self._tables for reference in _references_of(table))

    @cached_property
    def by_column(self) -> dict[_ColumnPath, list[_Reference]]:
        found: dict[_ColumnPath, list[_Reference]] = {}
        for reference in self.references:
            for end in set(reference):
                found.setdefault(end, []).append(reference)
        return found

    @cached_property
    def by_parent(self) -> dict[str, list[tuple[int, int]]]:
        """The place of each referring table, and of the foreign key in it."""
        found: dict[str, list[tuple[int, int]]] = {}
        for place, table in enumerate(self._tables):
            for number, key in enumerate(table.foreign_keys):
                found.setdefault(fold(key.parent), []).append((place, number))
        return found


def _references_of(table: Table) -> Iterator[_Reference]:
    for key in table.foreign_keys:
        for own, theirs in zip(key.columns, key.parent_columns, strict=False):
            yield (table.name, own), (key.parent, theirs)
    yield from (((table.name, c.name), c.refers_to) for c in table.columns if c.refers_to)


def _refer_alike(old: Table, new: Table) -> bool:
    same_parents = [key.parent for key in old.foreign_keys] == [key.parent for key in new.foreign_keys]
    return same_parents and list(_references_of(old)) == list(_references_of(new))


@dataclass(frozen=True)
class Schema:
    """One database's tables, after all its statements."""

    path: str
    dialect: Dialect
    layout: Layout
    tables: tuple[Table, ...]
    #: In creation order.
    objects: tuple[SchemaObject, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    #: Annotations that belong to no table: `ignore-file`, or strays.
    annotations: tuple[Annotation, ...] = ()
    #: page_size, cache_size, journal_mode and synchronous, as the input sets them.
    pragmas: Mapping[str, str] = field(default_factory=dict)
    stubs: Stubs = Stubs()
    #: The statement that defines each of a server's functions and procedures, by its folded name.
    routines: Mapping[str, str] = field(default_factory=dict)
    #: The migrations that the reader was asked to keep, in order.
    history: "tuple[Revision[Schema], ...]" = field(default=(), repr=False)
    #: Set from evidence.
    queries: tuple[ApplicationQuery, ...] = field(default=(), repr=False)
    #: Those nearest to it that have no `tables`: they may be for one that it has lost.
    stray_queries: tuple[ApplicationQuery, ...] = field(default=(), repr=False)

    @property
    def engine(self) -> Engine:
        return self.dialect.engine

    def table(self, name: str) -> Table:
        found = self.find_table(name)
        if found is None:
            raise KeyError(name)
        return found

    def find_table(self, name: str) -> Table | None:
        place = self._places.get(name if name in self._places else fold(name))
        return None if place is None else self.tables[place]

    def references_to(self, name: str) -> tuple[tuple[Table, ForeignKey], ...]:
        """Each foreign key that points at a table, with the table that declares it."""
        places = self._graph.by_parent.get(fold(name), ())
        return tuple(
            (self.tables[place], self.tables[place].foreign_keys[number]) for place, number in places
        )

    @property
    def column_references(self) -> tuple[_Reference, ...]:
        """Each referring column with its target, by a foreign key or by a declaration."""
        return self._graph.references

    def references_at(self, table: str, column: str) -> Sequence[_Reference]:
        """Those of `column_references` that have this column at either end."""
        return self._graph.by_column.get((table, column), ())

    def queries_on(self, table: str) -> Sequence[ApplicationQuery]:
        """The queries that read or write a table."""
        return self._queries_by_table.get(table, ())

    def has_name(self, name: str) -> bool:
        """Whether the name, folded, is one of `names`. After `with_table` this is the quicker way to ask."""
        return self._name_counts[fold(name)] > 0

    def with_table(self, table: Table) -> "Schema":
        """With this table in the place of its namesake."""
        place = self._places[table.name]
        old = self.tables[place]
        if table is old:
            return self
        tables = list(self.tables)
        tables[place] = table
        changed = replace(self, tables=tuple(tables))
        # Every proposal makes several schemas. Indexing each anew would cost tables times proposals.
        counts = self._name_counts
        if table.indexes is not old.indexes:
            gained = Counter(fold(index.name) for index in table.indexes)
            gained.subtract(fold(index.name) for index in old.indexes)
            if recounted := {name: counts[name] + gain for name, gain in gained.items() if gain}:
                counts = counts.new_child(recounted)
        vars(changed).update(_places=self._places, _name_counts=counts, _replaced=self._replaced | {place})
        if _refer_alike(old, table):
            vars(changed).update(_graph=self._graph)
        return changed

    def replaced_since(self, before: "Schema") -> list[tuple[Table, Table]]:
        """Each table that has taken the place of one of an earlier schema's, with that one first."""
        is_derived = self._places is before._places
        places = sorted(self._replaced | before._replaced) if is_derived else range(len(self.tables))
        return [(before.tables[n], self.tables[n]) for n in places if before.tables[n] is not self.tables[n]]

    def __getstate__(self) -> dict[str, object]:
        """What is sent to another process leaves out the cached lookups."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def table_names(self) -> frozenset[str]:
        return frozenset(table.name for table in self.tables)

    @cached_property
    def names(self) -> frozenset[str]:
        """The name of every table, index and other object, folded."""
        return frozenset(name for name, count in self._name_counts.items() if count)

    @cached_property
    def _name_counts(self) -> ChainMap[str, int]:
        indexes = (index.name for table in self.tables for index in table.indexes)
        return ChainMap(Counter(map(fold, (*self.table_names, *indexes, *(o.name for o in self.objects)))))

    @cached_property
    def _places(self) -> dict[str, int]:
        exact = {table.name: place for place, table in enumerate(self.tables)}
        return {fold(name): place for name, place in exact.items()} | exact

    @cached_property
    def _replaced(self) -> frozenset[int]:
        """The places that `with_table` has filled, on the way to this schema."""
        return frozenset()

    @cached_property
    def _queries_by_table(self) -> dict[str, list[ApplicationQuery]]:
        found: dict[str, list[ApplicationQuery]] = {}
        for query in self.queries:
            for table in query.tables:
                found.setdefault(table, []).append(query)
        return found

    @cached_property
    def _graph(self) -> _ReferenceGraph:
        return _ReferenceGraph(self.tables)


_Named = TypeVar("_Named", Column, Index)


def _named(items: Iterable[_Named], name: str) -> _Named | None:
    """The item of exactly this name, else the first that differs only in case."""
    folded, near = fold(name), None
    for item in items:
        if item.name == name:
            return item
        if near is None and fold(item.name) == folded:
            near = item
    return near
