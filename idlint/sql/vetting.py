"""Reducing a table to what is safe to build on a server, and saying what that leaves out."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from idlint.model.engine import Dialect
from idlint.model.profile import Product, Target
from idlint.model.schema import Column, Index, IndexPart, Kind, Origin, Storage, Table
from idlint.model.server import ServerColumn, ServerIndex, ServerTable
from idlint.sql.expressions import UnvettedError, vet_expression
from idlint.sql.render import writer
from idlint.sql.tokens import tokenize
from idlint.sql.types import SERIALS, parse_type

_METHODS = ("btree", "hash", "gin", "gist", "spgist", "brin", "fulltext", "spatial")
_OPERATOR_CLASSES = ("text_pattern_ops", "varchar_pattern_ops", "bpchar_pattern_ops", "jsonb_path_ops")
_CHARSETS = ("ascii", "binary", "latin1", "utf8", "utf8mb3", "utf8mb4")


@dataclass(frozen=True, slots=True)
class Vetted:
    table: Table
    #: A phrase for each difference, e.g. "the default of t.a (it calls f())".
    left_out: tuple[str, ...]


def vet_table(
    table: Table, target: Target, collations: Collection[str] = (), *, expressions: bool = True
) -> Vetted:
    """The table with no text in it but quoted names, built-in types and vetted expressions.

    `collations` are those that the server has. Without `expressions`, every one is left out.
    """
    vet = _Vet(table, target, collations, expressions)
    return Vetted(vet.table(), tuple(dict.fromkeys(vet.left_out)))


class _Vet:
    def __init__(self, table: Table, target: Target, collations: Collection[str], expressions: bool) -> None:
        self._table = ServerTable.of(table)
        self._target = target
        self._dialect = target.product.dialect
        self._collations = {name.lower(): name for name in collations}
        self._expressions = expressions
        self._retyped: set[str] = set()
        self.left_out: list[str] = []

    def table(self) -> Table:
        table = self._table
        typed = [replace(column, type=self._type(column)) for column in map(ServerColumn.of, table.columns)]
        columns = tuple(map(self._column, typed))
        indexes = [self._index(ServerIndex.of(index)) for index in table.indexes]
        checks = [self._expression(check, f"a CHECK of {table.name}") for check in table.checks]
        if table.partitioning or table.partition_of:
            self.left_out.append(f"the partitioning of {table.name}")
        # FEDERATED and CONNECT reach outside the server, so an engine is never taken from the input.
        engine = "MyISAM" if table.storage is Storage.HEAP else "InnoDB"
        if table.engine and table.engine.lower() != engine.lower():
            self.left_out.append(f"the engine {table.engine} of {table.name} ({engine} stands in)")
        return replace(
            table,
            columns=columns,
            indexes=tuple(index for index in indexes if index),
            checks=tuple(check for check in checks if check),
            check_names=(),
            engine=None,
            charset=table.charset if table.charset in _CHARSETS else None,
            collation=self._collation(table.collation),
            partitioning=None,
            partitioned_by=(),
            partition_of=None,
            inherits=(),
        )

    def _column(self, column: ServerColumn) -> Column:
        place = f"{self._table.name}.{column.name}"
        generated = self._expression(column.generated, f"the expression of {place}")
        default = (
            None if column.auto_increment else self._expression(column.default, f"the default of {place}")
        )
        if default and not self._is_plain(default):
            default = f"({default})"
        return replace(
            column,
            default=default,
            generated=generated,
            # Nothing fills a generated column that has lost its expression.
            not_null=column.not_null and bool(generated) == bool(column.generated),
            collation=self._collation(column.collation),
            identity=None,
            attributes=_stamp(column),
            base_type=None,
        )

    def _is_plain(self, default: str) -> bool:
        """MySQL takes a literal or CURRENT_TIMESTAMP bare, and anything else only in parentheses."""
        words = [token.word for token in tokenize(default, self._dialect)]
        is_time = words[0] in ("CURRENT_TIMESTAMP", "NOW") and len(words) <= 4
        is_bare = len(words) <= 2 or is_time or (words[0], words[-1]) == ("(", ")")
        return is_bare or not self._dialect.engine.encloses_defaults

    def _type(self, column: ServerColumn) -> str:
        parsed = parse_type(column.base_type or column.type, self._dialect)
        if parsed.name == "uuid" and not _has_uuid(self._target):
            self.left_out.append("the UUID type (BINARY(16) stands in)")
            return "binary(16)"
        if not parsed.built_in:
            self._retyped.add(column.name)
            self.left_out.append(f"the type {column.type} (text stands in)")
            return "text" + "[]" * parsed.array
        arguments = [*map(str, parsed.numbers), *map(writer(self._dialect).string, parsed.labels)]
        name = SERIALS.get(parsed.name, parsed.name) if self._dialect.engine.has_own_types else parsed.name
        return (
            name
            + (f"({', '.join(arguments)})" if arguments else "")
            + "[]" * parsed.array
            + " unsigned" * parsed.unsigned
            + (f" CHARACTER SET {parsed.charset}" if parsed.charset in _CHARSETS else "")
        )

    def _index(self, index: ServerIndex) -> Index | None:
        what = f"the index {index.name}"
        if reason := self._unbuildable(index):
            self.left_out.append(f"{what} ({reason})")
            return None
        where = self._expression(index.where, what)
        parts = tuple(self._part(part, what) for part in index.parts)
        if bool(where) != bool(index.where) or not all(part.column or part.expression for part in parts):
            return None
        if index.nulls_not_distinct and self._target.older_than(15):
            self.left_out.append(f"NULLS NOT DISTINCT on {what}")
            index = replace(index, nulls_not_distinct=False)
        return replace(index, parts=parts, where=where, sql=None, parent=None)

    def _unbuildable(self, index: ServerIndex) -> str | None:
        if index.operators or (index.origin is Origin.CONSTRAINT and not index.unique):
            return "it is an exclusion constraint"
        if index.method not in _METHODS:
            return f"its method is {index.method}"
        for part in index.parts:
            if part.operator_class and part.operator_class not in _OPERATOR_CLASSES:
                return f"its operator class is {part.operator_class}"
            if part.expression and self._target.product is Product.MARIADB:
                return "MariaDB indexes no expressions"
            column = self._table.find_column(part.column or "")
            # These methods take plain types only through an extension.
            if column and index.method in ("gin", "gist") and self._is_scalar(column):
                return f"{index.method} needs an extension for {column.name}"
        return None

    def _is_scalar(self, column: Column) -> bool:
        return column.name in self._retyped or column.kind not in (Kind.OTHER, Kind.JSON)

    def _part(self, part: IndexPart, what: str) -> IndexPart:
        collation = self._collation(part.collation)
        return replace(
            part,
            expression=self._expression(part.expression, what),
            collation=collation and collation.lower(),
        )

    def _collation(self, name: str | None) -> str | None:
        if name and name.lower() not in self._collations:
            self.left_out.append(f"the collation {name} (the server lacks it)")
        return self._collations.get(name.lower()) if name else None

    def _with_base_types(self, text: str) -> str:
        """An enum or a domain is not created, so a cast to it becomes a cast to the type that stands in."""
        for column in map(ServerColumn.of, self._table.columns):
            if column.base_type:
                name = parse_type(column.type, self._dialect).name.rpartition(".")[2]
                cast = rf'(?i)::(?:"?\w+"?\.)?"?{re.escape(name)}"?(?![\w"])'
                text = f"::{column.base_type.removesuffix('[]')}".join(re.split(cast, text))
        return text

    def _expression(self, text: str | None, what: str) -> str | None:
        if text is None:
            return None
        try:
            if not self._expressions:
                raise UnvettedError("the server refused the table with its expressions")
            columns = [column.name for column in self._table.columns]
            return vet_expression(self._with_base_types(text), self._target, columns)
        except UnvettedError as reason:
            self.left_out.append(f"{what} ({reason})")
            return None


def _stamp(column: ServerColumn) -> tuple[str, ...]:
    """ON UPDATE takes only the present time, to the column's own precision."""
    precision = "".join(f"({n})" for n in parse_type(column.type, Dialect.MYSQL).numbers[:1])
    return (f"ON UPDATE CURRENT_TIMESTAMP{precision}",) if column.is_stamped else ()


def _has_uuid(target: Target) -> bool:
    is_recent_mariadb = target.product is Product.MARIADB and not target.older_than(10, 7)
    return is_recent_mariadb or target.product.dialect.engine.has_native_uuid
