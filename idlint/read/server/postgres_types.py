"""PostgreSQL's enums and domains."""

from dataclasses import replace

from idlint.model.engine import Dialect
from idlint.model.schema import Kind
from idlint.model.server import ServerColumn
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.columns import read_clauses, read_type, retyped
from idlint.read.server.cursor import Cursor
from idlint.read.server.draft import Draft
from idlint.sql.render import POSTGRES
from idlint.sql.types import parse_type


class UserTypes:
    """The enums and domains, by unqualified name: columns may omit the schema, and names seldom clash."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        #: An enum is its labels, and a domain a nameless column.
        self._types: dict[str, list[str] | ServerColumn] = {}

    def create_enum(self, cursor: Cursor) -> None:
        name = cursor.path()[-1].lower()
        if cursor.take("AS ENUM"):
            self._types[name] = [item.token.name for item in cursor.group().items()]

    def create_domain(self, cursor: Cursor) -> None:
        name = cursor.path()[-1].lower()
        cursor.take("AS")
        base = retyped(ServerColumn("", "", Kind.OTHER, cursor.span), read_type(cursor), Dialect.POSTGRES)
        self._types[name] = self.resolve(read_clauses(cursor, base, []))

    def alter(self, cursor: Cursor) -> None:
        name = cursor.path()[-1].lower()
        if cursor.take("RENAME TO"):
            self._rename(name, cursor.name())
        elif isinstance(found := self._types.get(name), ServerColumn):
            self._types[name] = _altered(found, cursor)
        elif found is not None:
            _relabel(found, cursor)

    def drop(self, cursor: Cursor) -> list[tuple[Draft, str]]:
        """The columns that CASCADE takes with the types."""
        cursor.take("IF EXISTS")
        names = [item.path()[-1].lower() for item in cursor.items()]
        for name in names:
            self._types.pop(name, None)
        cascades = cursor.tokens[-1].word == "CASCADE"
        return [(table, column.name) for name in names if cascades for table, column in self._users(name)]

    def resolve(self, column: ServerColumn) -> ServerColumn:
        """The column, with what its enum or domain says about its values."""
        parsed = parse_type(column.type, Dialect.POSTGRES)
        found = None if parsed.built_in else self._types.get(_last_name(column))
        if found is None:
            return column
        if parsed.array:
            return replace(column, base_type="text[]")
        if isinstance(found, list):
            return replace(column, kind=Kind.TEXT, choices=tuple(found), base_type="text")
        return replace(
            column,
            base_type=found.base_type or found.type,
            kind=found.kind,
            length=found.length,
            choices=found.choices,
            not_null=column.not_null or found.not_null,
            default=column.default or found.default,
        )

    def _rename(self, old: str, new: str) -> None:
        for table, column in self._users(old):
            brackets = "[]" * parse_type(column.type, Dialect.POSTGRES).array
            table.put(replace(column, type=POSTGRES.name(new) + brackets))
        if old in self._types:
            self._types[new.lower()] = self._types.pop(old)

    def _users(self, name: str) -> list[tuple[Draft, ServerColumn]]:
        tables = self._catalogue.tables.values()
        return [(table, c) for table in tables for c in table.columns.values() if _last_name(c) == name]


def _last_name(column: ServerColumn) -> str:
    return parse_type(column.type, Dialect.POSTGRES).name.rpartition(".")[2]


def _altered(domain: ServerColumn, cursor: Cursor) -> ServerColumn:
    if change := cursor.take("SET NOT NULL", "DROP NOT NULL"):
        return replace(domain, not_null=change.startswith("SET"))
    if cursor.take("SET DEFAULT", "DROP DEFAULT"):
        return replace(domain, default=cursor.skip_to() or None)
    return domain


def _relabel(labels: list[str], cursor: Cursor) -> None:
    if cursor.take("RENAME VALUE"):
        old, _, new = cursor.skip().name, cursor.expect("TO"), cursor.skip().name
        labels[:] = [new if label == old else label for label in labels]
    elif cursor.take("ADD VALUE IF NOT EXISTS", "ADD VALUE") and (label := cursor.skip().name) not in labels:
        side = cursor.take("BEFORE", "AFTER")
        beside = cursor.skip().name if side else ""
        labels.insert(
            labels.index(beside) + (side == "AFTER") if side and beside in labels else len(labels), label
        )
