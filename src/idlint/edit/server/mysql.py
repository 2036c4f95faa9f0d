"""How MySQL and MariaDB declare keys."""

from dataclasses import replace
from itertools import count

from idlint.edit.model import EditError
from idlint.edit.server.spelling import ServerSpelling, require_uuid_default
from idlint.model.profile import Product
from idlint.model.schema import Column, Index, Kind, Origin, Schema, Table
from idlint.read.server.mysql_keys import serves
from idlint.sql.tokens import closing, tokenize

_MILLISECONDS = "LPAD(HEX(FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)), 12, '0')"
#: Before this, MariaDB's UUID type stored every value with its fields reversed, which scatters a UUIDv7.
_ORDERED_UUID_TYPE = (10, 11, 5)


class Mysql(ServerSpelling):
    @property
    def _is_mariadb(self) -> bool:
        return self.target.product is Product.MARIADB

    def uuid7(self, column: Column, size: int) -> str:
        is_text = column.kind is Kind.UUID or size == 36
        if self._is_mariadb and self.is_known_from(11, 7):
            self.require("UUID_v7()", 11, 7)
            digits = "REPLACE(UUID_v7(), '-', '')"
            return "(UUID_v7())" if is_text else f"({digits})" if size == 32 else f"(UNHEX({digits}))"
        self._require_expression_defaults()
        # RFC 9562: 48 bits of milliseconds, the version, 12 random bits, the variant, 62 random bits.
        variant = "HEX(8 + FLOOR(RAND() * 4))"
        if not is_text:
            digits = f"CONCAT({_MILLISECONDS}, '7', {self._digits(3)}, {variant}, {self._digits(15)})"
            return f"(LOWER({digits}))" if size == 32 else f"(UNHEX({digits}))"
        time = f"INSERT({_MILLISECONDS}, 9, 0, '-')"
        rest = f"{self._digits(3)}, '-', {variant}, {self._digits(3)}, '-', {self._digits(12)}"
        return f"(LOWER(CONCAT({time}, '-7', {rest})))"

    def _digits(self, count: int) -> str:
        """Random hexadecimal digits."""
        if self._is_mariadb and not self.is_known_from(10, 10):
            return f"LEFT(MD5(CONCAT(UUID(), RAND())), {count})"
        if self._is_mariadb:
            self.require("RANDOM_BYTES()", 10, 10)
        return f"LEFT(HEX(RANDOM_BYTES({(count + 1) // 2})), {count})"

    def _require_expression_defaults(self) -> None:
        self.require("an expression as a DEFAULT", *((10, 2) if self._is_mariadb else (8, 0, 13)))

    def time_ordered(self, table: Table, column: Column) -> Column:
        if column.kind is Kind.UUID and self._is_mariadb:
            self.require("a UUID type that keeps UUIDv7 in order", *_ORDERED_UUID_TYPE)
        if "uuid_to_bin" in (column.default or "").lower() and self._swaps(column):
            raise EditError(
                f"queries read {column.name} with its time fields swapped, which would scatter a UUIDv7"
            )
        return super().time_ordered(table, column)

    def _swaps(self, column: Column) -> bool:
        words = [token.text.upper() for token in tokenize(column.default or "", self.target.product.dialect)]
        return [word for word in words if word != ")"][-2:] in ([",", "1"], [",", "TRUE"])

    def integer_key(self, column: Column) -> Column:
        return replace(column, type="BIGINT", auto_increment=True)

    def public_id(self, column: Column) -> Column:
        self._require_expression_defaults()
        if self._is_mariadb:
            self.require("RANDOM_BYTES()", 10, 10)
        return replace(column, type="BINARY(16)", length=16, default="(RANDOM_BYTES(16))")

    def binary_uuid(self, column: Column) -> Column:
        require_uuid_default(column, self.target)
        if self._is_mariadb and not self.is_before(*_ORDERED_UUID_TYPE):
            self.require("the UUID type", *_ORDERED_UUID_TYPE)
            return replace(column, type="UUID", kind=Kind.UUID, length=None, collation=None)
        default = column.default
        if default:
            self._require_expression_defaults()
            tokens = tokenize(default, self.target.product.dialect)
            is_enclosed = tokens[0].word == "(" and closing(tokens, 0) == len(tokens) - 1
            default = f"(UNHEX(REPLACE({default[1:-1] if is_enclosed else default}, '-', '')))"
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
