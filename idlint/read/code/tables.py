"""Tables as a framework describes them, and their DDL. Each part keeps its place in the code."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from idlint.model.engine import Dialect
from idlint.model.location import Location
from idlint.read.scripts import SqlText
from idlint.sql.names import identifier


@dataclass(slots=True)
class ModelColumn:
    name: str
    #: As the framework declares it on this engine.
    type: str
    location: Location
    not_null: bool = False
    #: SQL for the rest of its definition: DEFAULT, COLLATE, AUTO_INCREMENT, an inline PRIMARY KEY.
    clauses: str = ""


@dataclass(frozen=True, slots=True)
class Sql:
    """A term of an index that is written as it is: an expression, or a column with an order."""

    text: str


@dataclass(slots=True)
class ModelKey:
    terms: list[str | Sql]
    location: Location
    #: PRIMARY KEY or UNIQUE for a constraint; INDEX or UNIQUE INDEX for a statement of its own.
    kind: str = "INDEX"
    name: str = ""
    #: SQL: the index's method, and its condition.
    using: str = ""
    where: str = ""
    #: SQL that follows its terms, such as INCLUDE (a).
    clauses: str = ""


@dataclass(slots=True)
class ModelReference:
    columns: list[str]
    parent: str
    parent_columns: list[str]
    location: Location
    #: SQL such as ON DELETE CASCADE, or DEFERRABLE.
    clauses: str = ""
    name: str = ""
    parent_schema: str = ""


@dataclass(slots=True)
class ModelTable:
    name: str
    location: Location
    columns: list[ModelColumn] = field(default_factory=list)
    keys: list[ModelKey] = field(default_factory=list)
    references: list[ModelReference] = field(default_factory=list)
    checks: list[tuple[str, Location]] = field(default_factory=list)
    #: SQL after the closing parenthesis, such as WITHOUT ROWID.
    options: str = ""
    #: PostgreSQL's schema, unless it is the default one.
    schema: str = ""


_Piece = tuple[str, Location]


def render(
    name: str,
    tables: Iterable[ModelTable],
    dialect: Dialect,
    extra: Iterable[_Piece] = (),
    first: Iterable[_Piece] = (),
) -> SqlText:
    """The script that creates the tables, between `first` and `extra`: statements without semicolons."""
    writer, tables = _Writer(dialect), list(tables)
    pieces = [(f"{sql};\n", place) for sql, place in first]
    pieces += [piece for table in tables for piece in writer.table(table)]
    if not dialect.engine.is_embedded:
        # A server needs the parent first, and tables may refer to each other.
        pieces += [
            (
                f"ALTER TABLE {writer.name(table.name, table.schema)} ADD {writer.reference(key)};\n",
                key.location,
            )
            for table in tables
            for key in table.references
        ]
    return SqlText.rendered(name, [*pieces, *((f"{sql};\n", place) for sql, place in extra)])


@dataclass(frozen=True, slots=True)
class _Writer:
    dialect: Dialect

    def name(self, name: str, schema: str = "") -> str:
        return qualified(name, schema, self.dialect)

    def table(self, table: ModelTable) -> Iterator[_Piece]:
        indexes = [key for key in table.keys if key.kind.endswith("INDEX")]
        items = [
            *((self._column(column), column.location) for column in table.columns),
            *((self._constraint(key), key.location) for key in table.keys if key not in indexes),
            *((self.reference(k), k.location) for k in table.references if self.dialect.engine.is_embedded),
            *((f"CHECK ({check})", place) for check, place in table.checks),
        ]
        said: set[tuple[str, int]] = set()
        head = f"CREATE TABLE {self.name(table.name, table.schema)} ("
        yield head + _annotation(table.location, said), table.location
        for number, (sql, place) in enumerate(items):
            yield f"{',' * bool(number)}\n  {sql}{_annotation(place, said)}", place
        yield f"\n{_words(')', table.options)};\n", table.location
        for key in indexes:
            name = key.name or "_".join([table.name, *(t for t in key.terms if isinstance(t, str)), "idx"])
            head = f"CREATE {key.kind} {self.name(name)} ON {self.name(table.name, table.schema)}"
            using, where = key.using and f"USING {key.using}", key.where and f"WHERE {key.where}"
            sql = _words(head, using, self._terms(key.terms), key.clauses, where)
            yield f"{sql}{_annotation(key.location, said)};\n", key.location

    def reference(self, key: ModelReference) -> str:
        parent = self.name(key.parent, key.parent_schema)
        target = _words(parent, self._terms(key.parent_columns) if key.parent_columns else "")
        return _words(
            self._named(key.name), "FOREIGN KEY", self._terms(key.columns), "REFERENCES", target, key.clauses
        )

    def _column(self, column: ModelColumn) -> str:
        return _words(self.name(column.name), column.type, "NOT NULL" * column.not_null, column.clauses)

    def _constraint(self, key: ModelKey) -> str:
        return _words(self._named(key.name), key.kind, self._terms(key.terms), key.clauses)

    def _named(self, name: str) -> str:
        return name and f"CONSTRAINT {self.name(name)}"

    def _terms(self, terms: Iterable[str | Sql]) -> str:
        return f"({', '.join(t.text if isinstance(t, Sql) else self.name(t) for t in terms)})"


def qualified(name: str, schema: str, dialect: Dialect) -> str:
    """SQL for the name of a table or a type, which may lie in one of PostgreSQL's schemas."""
    return (schema and f"{identifier(schema, dialect)}.") + identifier(name, dialect)


def _annotation(place: Location, said: set[tuple[str, int]]) -> str:
    """The `idlint:` comment that ends a line of code, as SQL. Only the first part from that line gets it."""
    found = re.search(r"(?i)(?:#|//|/\*)\s*(idlint\s*:.*?)\s*(?:\*/|/\*|$)", place.text)
    if not found or (place.path, place.line) in said:
        return ""
    said.add((place.path, place.line))
    return f" /* {found[1]} */"


def _words(*words: str) -> str:
    return " ".join(filter(None, words))
