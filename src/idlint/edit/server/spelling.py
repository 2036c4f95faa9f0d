"""What each server's way of declaring keys has in common."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace

from idlint.edit.model import EditError
from idlint.evidence.expressions import made_by
from idlint.model.generators import GENERATORS, Order
from idlint.model.profile import Product, Target
from idlint.model.schema import Column, Kind, Schema, Table
from idlint.sql.tokens import TokenKind, tokenize

Version = tuple[int, ...]

UUID_TEXT = r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"

_NAMES = {Product.MYSQL: "MySQL", Product.MARIADB: "MariaDB", Product.POSTGRES: "PostgreSQL"}


class ServerSpelling(ABC):
    """An `edit.model.Spelling` that remembers which version its choices need."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.least_version: Version = ()

    def label(self, version: Version) -> str:
        return f"{_NAMES[self.target.product]} {'.'.join(map(str, version))}"

    def require(self, feature: str, *version: int) -> None:
        if self.is_before(*version):
            raise EditError(f"{feature} came with {self.label(version)}")
        self.least_version = max(self.least_version, version)

    def is_before(self, *version: int) -> bool:
        """A target of `8.0` or `10.11` means that series, with its patches."""
        known = self.target.version
        return known is not None and known < version[: len(known)]

    def is_known_from(self, *version: int) -> bool:
        return self.target.version is not None and self.target.version >= version

    def time_ordered(self, table: Table, column: Column) -> Column:
        """A DEFAULT that scatters is replaced. Any other id comes from the application."""
        tokens = tokenize(column.default or "", self.target.product.dialect)
        made = made_by(tokens, GENERATORS["uuid1"])
        if made is None or made.generator.order is Order.ORDERED:
            return column
        size = made.size or (column.size.value if column.size else column.length)
        is_uuid = made.generator.is_uuid
        if column.kind is Kind.UUID or (column.kind is Kind.BLOB and (size in (16, None))):
            return replace(column, default=self.uuid7(column, 16))
        if column.kind is Kind.TEXT and (size in (32, 36) or (is_uuid and (size or 36) >= 32)):
            return replace(column, default=self.uuid7(column, 32 if size == 32 else 36))
        raise EditError(f"the DEFAULT of {table.name}.{column.name} does not have the shape of a UUID")

    @abstractmethod
    def uuid7(self, column: Column, size: int) -> str:
        """A DEFAULT that makes a UUIDv7 of 16 bytes, or of 32 or 36 characters."""

    @abstractmethod
    def integer_key(self, column: Column) -> Column: ...

    @abstractmethod
    def public_id(self, column: Column) -> Column: ...

    @abstractmethod
    def binary_uuid(self, column: Column) -> Column: ...

    @abstractmethod
    def settle(self, before: Schema, table: Table) -> Table:
        """Do to an edited table what the engine would: name new keys, and drop those that it drops."""


def require_uuid_default(column: Column, target: Target) -> None:
    """A constant such as '' cannot become 16 bytes."""
    tokens = [t for t in tokenize(column.default or "", target.product.dialect) if t.word != "("]
    is_constant = tokens and tokens[0].kind is TokenKind.STRING
    if is_constant and not re.fullmatch(UUID_TEXT, tokens[0].name):
        raise EditError(f"the DEFAULT of {column.name} is not a UUID")
    if column.kind is not Kind.TEXT or column.choices:
        raise EditError(f"{column.name} is not a text column")
