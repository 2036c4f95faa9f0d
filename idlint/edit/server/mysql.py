"""How MySQL and MariaDB declare keys."""

import re
from dataclasses import replace
from itertools import count

from idlint.edit.server.spelling import ServerSpelling, require_uuid_default
from idlint.model.profile import Product
from idlint.model.schema import Column, Index, Kind, Origin, Schema, Table
from idlint.read.server.mysql_keys import serves
from idlint.sql.render import MYSQL

_MILLISECONDS = "LPAD(HEX(FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)), 12, '0')"
#: Before this, MariaDB's UUID type stored every value with its fields reversed, which scatters a UUIDv7.
_ORDERED_UUID_TYPE = (10, 11, 5)


class MysqlSpelling(ServerSpelling):
    @property
    def _is_mariadb(self) -> bool:
        return self.target.product is Product.MARIADB

    def uuid7(self, column: Column, size: int) -> str:
        if self._is_mariadb and self.is_known_from(11, 7):
            self.require("UUID_v7()", 11, 7)
            digits = "REPLACE(UUID_v7(), '-', '')"
            return {16: f"UNHEX({digits})", 32: digits, 36: "UUID_v7()"}[size]
        self._require_expression_defaults()
        # RFC 9562: 48 bits of milliseconds, the version, 12 random bits, the variant, 62 random bits.
        variant, few = "HEX(8 + FLOOR(RAND() * 4))", self._digits(column, 3)
        if size != 36:
            digits = f"CONCAT({_MILLISECONDS}, '7', {few}, {variant}, {self._digits(column, 15)})"
            return f"LOWER({digits})" if size == 32 else f"UNHEX({digits})"
        time = f"INSERT({_MILLISECONDS}, 9, 0, '-')"
        return f"LOWER(CONCAT({time}, '-7', {few}, '-', {variant}, {few}, '-', {self._digits(column, 12)}))"

    def _digits(self, column: Column, count: int) -> str:
        """Random hexadecimal digits, no easier to guess than those of the present default."""
        is_strong = re.search(r"(?i)random_bytes|uuid_v4", column.default or "")
        if self._is_mariadb and not (is_strong or self.is_known_from(10, 10)):
            return f"LEFT(MD5(CONCAT(UUID(), RAND())), {count})"
        if self._is_mariadb:
            self.require("RANDOM_BYTES()", 10, 10)
        return f"LEFT(HEX(RANDOM_BYTES({(count + 1) // 2})), {count})"

    def _require_expression_defaults(self) -> None:
        self.require("an expression as a DEFAULT", *((10, 2) if self._is_mariadb else (8, 0, 13)))

    def time_ordered(self, table: Table, column: Column) -> Column:
        if column.kind is Kind.UUID and self._is_mariadb:
            self.require("a UUID type that keeps UUIDv7 in order", *_ORDERED_UUID_TYPE)
        ordered = super().time_ordered(table, column)
        if ordered is column:
            return column
        return replace(ordered, default=MYSQL.enclosed(ordered.default or ""))

    def integer_key(self, column: Column) -> Column:
        return replace(column, type="BIGINT", auto_increment=True)

    def public_id(self, column: Column) -> Column:
        self._require_expression_defaults()
        if self._is_mariadb:
            self.require("RANDOM_BYTES()", 10, 10)
        return replace(column, type="BINARY(16)", length=16, default="(RANDOM_BYTES(16))")

    def binary_uuid(self, column: Column) -> Column:
        require_uuid_default(column, self.target)
        self.require("a safe way to convert a column", *((10, 3) if self._is_mariadb else (8, 0, 23)))
        # MariaDB's own UUID type rejects about a quarter of all 128-bit values.
        default = column.default and f"(UNHEX(REPLACE({MYSQL.enclosed(column.default)[1:-1]}, '-', '')))"
        return replace(column, type="BINARY(16)", kind=Kind.BLOB, length=16, collation=None, default=default)

    def settle(self, before: Schema, table: Table) -> Table:
        taken = {index.name.lower() for index in table.indexes} | {"primary"}

        def named(index: Index) -> Index:
            if index.origin is Origin.PRIMARY_KEY:
                return index if index.name else replace(index, name="PRIMARY")
            if index.name:
                return index
            names = (index.columns[0] + (f"_{n}" if n > 1 else "") for n in count(1))
            return replace(
                index, name=next(n for n in names if n.lower() not in taken), origin=Origin.STATEMENT
            )

        def is_replaced(index: Index) -> bool:
            others = (other for other in table.indexes if other.origin is not Origin.FOREIGN_KEY)
            return index.origin is Origin.FOREIGN_KEY and any(
                serves(other, index.columns) for other in others
            )

        return replace(table, indexes=tuple(named(i) for i in table.indexes if not is_replaced(i)))
