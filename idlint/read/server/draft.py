"""A table while statements are still changing it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from idlint.model.engine import Dialect
from idlint.model.evidence import Annotation
from idlint.model.location import Location, Unchecked
from idlint.model.schema import IndexPart, Origin, Storage, fold
from idlint.model.server import ServerColumn, ServerForeignKey, ServerIndex, ServerTable
from idlint.read import annotations
from idlint.read.server.cursor import ExistsError, MissingError
from idlint.read.server.keys import CheckConstraint
from idlint.sql.references import index_references, references, rename_reference


@dataclass(eq=False)
class Draft:
    name: str
    dialect: Dialect
    location: Location
    storage: Storage
    #: By `key(name)`, in the table's order.
    columns: dict[str, ServerColumn] = field(default_factory=dict)
    indexes: list[ServerIndex] = field(default_factory=list)
    foreign_keys: list[ServerForeignKey] = field(default_factory=list)
    checks: list[CheckConstraint] = field(default_factory=list)
    annotations: tuple[Annotation, ...] = ()
    #: It goes with the table: what was unread about a dropped table no longer matters.
    unchecked: list[Unchecked] = field(default_factory=list)
    temporary: bool = False
    engine: str | None = None
    charset: str | None = None
    collation: str | None = None
    partitioning: str | None = None
    partition_of: "Draft | None" = None
    inherits: list["Draft"] = field(default_factory=list)
    #: It has had a partition or an heir. Few tables have, and the rest need no search for them.
    has_heirs: bool = False

    def key(self, name: str) -> str:
        """A column's or an index's name as the engine compares it."""
        return name if self.dialect.engine.lowers_names else name.lower()

    def has_column(self, name: str) -> bool:
        return self.key(name) in self.columns

    def column(self, name: str) -> ServerColumn:
        if not self.has_column(name):
            raise MissingError(f"{self.name} has no column {name}")
        return self.columns[self.key(name)]

    def spell(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.column(name).name for name in names)

    def put(self, column: ServerColumn) -> None:
        self.columns[self.key(column.name)] = column

    def add_column(self, column: ServerColumn) -> None:
        if self.has_column(column.name):
            raise ExistsError(f"{self.name} already has a column {column.name}")
        self.put(column)

    def find_index(self, name: str) -> ServerIndex | None:
        return next((index for index in self.indexes if self.key(index.name) == self.key(name)), None)

    def index(self, name: str) -> ServerIndex:
        if index := self.find_index(name):
            return index
        raise MissingError(f"{self.name} has no index {name}")

    @property
    def primary_key(self) -> tuple[str, ...]:
        return next((index.columns for index in self.indexes if index.origin is Origin.PRIMARY_KEY), ())

    def add_index(self, index: ServerIndex) -> None:
        """Add an index that has its name, spelling its columns as the table does."""
        parts = tuple(replace(p, column=self.column(p.column).name) if p.column else p for p in index.parts)
        if index.origin is Origin.PRIMARY_KEY and self.primary_key:
            raise ExistsError(f"{self.name} already has a primary key")
        if self.find_index(index.name):
            raise ExistsError(f"{self.name} already has an index {index.name}")
        self.indexes.append(replace(index, parts=parts, include=self.spell(index.include)))
        self.require_key_values()

    def require_key_values(self) -> None:
        """A primary key makes its columns NOT NULL, and they stay so when it is dropped."""
        for name in filter(self.has_column, self.primary_key):
            if not self.column(name).not_null:
                self.put(replace(self.column(name), not_null=True))

    def swap_index(self, old: ServerIndex, new: ServerIndex) -> None:
        self.indexes[self.indexes.index(old)] = new
        self.annotations = tuple(
            replace(each, index=new.name) if each.index == old.name else each for each in self.annotations
        )

    def mark_replica_identity(self, name: str | None) -> None:
        """At most one of a table's indexes has each of PostgreSQL's marks."""
        chosen = name and self.index(name)
        self.indexes = [replace(index, replica_identity=index is chosen) for index in self.indexes]

    def mark_cluster(self, name: str | None) -> None:
        chosen = name and self.index(name)
        self.indexes = [replace(index, cluster_on=index is chosen) for index in self.indexes]

    def drop_index(self, index: ServerIndex) -> None:
        self.indexes.remove(index)
        name = fold(index.name)
        self.annotations = tuple(a for a in self.annotations if a.index is None or fold(a.index) != name)

    def drop_column(self, name: str) -> None:
        """Drop it with its CHECKs and foreign keys. What becomes of its indexes differs by engine."""
        name = self.column(name).name
        del self.columns[self.key(name)]
        self.checks = [c for c in self.checks if fold(name) not in references(c.expression, self.dialect)]
        self.foreign_keys = [key for key in self.foreign_keys if name not in key.columns]
        self.annotations = annotations.keep_columns(self.annotations, (c.name for c in self.columns.values()))

    def indexes_using(self, column: str) -> list[ServerIndex]:
        return [index for index in self.indexes if fold(column) in index_references(index, self.dialect)]

    def rename_column(self, old: str, new: str) -> None:
        old = self.column(old).name
        if self.key(old) != self.key(new) and self.has_column(new):
            raise ExistsError(f"{self.name} already has a column {new}")

        def name(each: str) -> str:
            return new if each == old else each

        def text(each: str | None) -> str | None:
            return each and rename_reference(each, old, new, self.dialect)

        def part(each: IndexPart) -> IndexPart:
            return replace(each, column=each.column and name(each.column), expression=text(each.expression))

        renamed = [replace(c, name=name(c.name), generated=text(c.generated)) for c in self.columns.values()]
        self.columns = {self.key(column.name): column for column in renamed}
        for index in self.indexes_using(old):
            parts, include = tuple(map(part, index.parts)), tuple(map(name, index.include))
            self.swap_index(
                index, replace(index, parts=parts, include=include, where=text(index.where), sql=None)
            )
        self.foreign_keys = [
            replace(key, columns=tuple(map(name, key.columns)), cleared=tuple(map(name, key.cleared)))
            for key in self.foreign_keys
        ]
        self.checks = [replace(check, expression=text(check.expression) or "") for check in self.checks]
        self.partitioning = text(self.partitioning)
        self.annotations = annotations.rename_column(self.annotations, old, new)

    def freeze(self) -> ServerTable:
        indexes = [replace(index, parts=tuple(map(self._collated, index.parts))) for index in self.indexes]
        in_partition_key = references((self.partitioning or "").partition("(")[2], self.dialect)
        return ServerTable(
            name=self.name,
            columns=tuple(self.columns.values()),
            storage=self.storage,
            location=self.location,
            indexes=tuple(sorted(indexes, key=lambda index: index.origin is not Origin.PRIMARY_KEY)),
            foreign_keys=tuple(self.foreign_keys),
            checks=tuple(check.expression for check in self.checks),
            check_names=tuple(check.name for check in self.checks),
            partition_of=self.partition_of.name if self.partition_of else None,
            partitioned_by=tuple(c.name for c in self.columns.values() if fold(c.name) in in_partition_key),
            complete=not self.unchecked,
            annotations=self.annotations,
            engine=self.engine,
            charset=self.charset,
            collation=self.collation,
            partitioning=self.partitioning,
            inherits=tuple(parent.name for parent in self.inherits),
        )

    def _collated(self, part: IndexPart) -> IndexPart:
        collation = part.column and not part.collation and self.column(part.column).collation
        return replace(part, collation=collation.lower()) if collation else part
