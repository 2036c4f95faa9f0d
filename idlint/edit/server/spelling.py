"""What each server's way of declaring keys has in common."""

import re
from abc import abstractmethod
from dataclasses import replace

from idlint.edit.model import EditError, Spelling, label
from idlint.edit.server.defaults import form_of, require_room
from idlint.evidence.expressions import made_by
from idlint.model.generators import GENERATORS, Order
from idlint.model.profile import Target
from idlint.model.schema import Column, Kind, Schema, Table
from idlint.sql.tokens import TokenKind, tokenize

Version = tuple[int, ...]

UUID_TEXT = r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"


class ServerSpelling(Spelling):
    """A `Spelling` that remembers which version its choices need."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.least_version: Version = ()

    def require(self, feature: str, *version: int) -> None:
        if self.is_before(*version):
            raise EditError(f"{feature} came with {label(self.target, version)}")
        self.least_version = max(self.least_version, version)

    def is_before(self, *version: int) -> bool:
        """Whether the target is older. A target of `8.0` or `10.11` means that series, with its patches."""
        known = self.target.version
        return known is not None and known < version[: len(known)]

    def is_known_from(self, *version: int) -> bool:
        return self.target.version is not None and self.target.version >= version

    def time_ordered(self, table: Table, column: Column) -> Column:
        """Replace a random generator in the column's DEFAULT. Without one, the application makes the ids."""
        default, dialect = column.default or "", self.target.product.dialect
        made = made_by(tokenize(default, dialect), GENERATORS["uuid1"])
        if made is None or made.generator.order is Order.ORDERED:
            return column
        place = f"{table.name}.{column.name}"
        form = form_of(default, dialect, place)
        require_room(form, column.kind, column.length, place)
        return replace(
            column, default=default[: form.start] + self.uuid7(column, form.made) + default[form.end :]
        )

    @abstractmethod
    def uuid7(self, column: Column, size: int) -> str:
        """A UUIDv7 to stand where a generator call of 16 bytes, or of 32 or 36 characters, stood."""

    @abstractmethod
    def settle(self, before: Schema, table: Table) -> Table:
        """Do to an edited table what the engine would: name new keys, and drop those that it drops."""


def require_uuid_default(column: Column, target: Target) -> None:
    """A constant such as '', or a UUID with a prefix or a suffix, cannot become 16 bytes."""
    default, dialect = column.default or "", target.product.dialect
    tokens = tokenize(default, dialect)
    if made_by(tokens, GENERATORS["uuid1"]):
        form = form_of(default, dialect, column.name)
        fits = not (form.affixes or form.binary)
    else:
        fits = all(re.fullmatch(UUID_TEXT, t.name) for t in tokens if t.kind is TokenKind.STRING)
    if not fits:
        raise EditError(f"the DEFAULT of {column.name} is not a UUID")
    if column.kind is not Kind.TEXT or column.choices:
        raise EditError(f"{column.name} is not a text column")
