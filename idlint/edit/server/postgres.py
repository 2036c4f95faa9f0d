"""How PostgreSQL declares keys."""

import re
from dataclasses import replace

from idlint.edit.server.spelling import ServerSpelling, require_uuid_default
from idlint.model.schema import Column, Index, Kind, Origin, Schema, Table
from idlint.model.server import ServerColumn
from idlint.read.server.postgres_keys import choose_name

# 48 bits of milliseconds, the version, and the tail of a UUIDv4, which brings the variant with it.
_UUID7 = (
    "(lpad(to_hex(floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint), 12, '0')"
    " || '7' || substr({random}::text, 16))::uuid"
)
_UUID_CALL = (
    r"(?i)\(*((?:\w+\.)?(?:gen_random_uuid|uuid_generate_v\w+|uuidv\d)\(\))\)*(::[\w ]+(\(\d+\))?)?\)*"
)


class PostgresSpelling(ServerSpelling):
    def uuid7(self, column: Column, size: int) -> str:
        if self.is_known_from(18):
            self.require("uuidv7()", 18)
            value = "uuidv7()"
        else:
            value = _UUID7.format(random=self._uuid4(column))
        return f"uuid_send({value})" if size == 16 else value

    def _uuid4(self, column: Column) -> str:
        """A call that makes a UUIDv4. Before 13 it needs an extension, so the present default's is reused."""
        call = re.search(r"(?i)(\w+\.)?(gen_random_uuid|uuid_generate_v4)\(\)", column.default or "")
        if call and self.is_before(13):
            return call[0]
        self.require("gen_random_uuid()", 13)
        return "gen_random_uuid()"

    def integer_key(self, column: Column) -> Column:
        self.require("an identity column", 10)
        return replace(column, type="bigint", auto_increment=True)

    def public_id(self, column: Column) -> Column:
        return replace(column, type="uuid", kind=Kind.UUID, default=self._uuid4(column))

    def binary_uuid(self, column: Column) -> Column:
        require_uuid_default(column, self.target)
        default = column.default
        if default:
            call = re.fullmatch(_UUID_CALL, default)
            default = call[1] if call else f"({default})::uuid"
        return replace(
            ServerColumn.of(column),
            type="uuid",
            kind=Kind.UUID,
            length=None,
            collation=None,
            base_type=None,
            default=default,
        )

    def settle(self, before: Schema, table: Table) -> Table:
        old = before.table(table.name)

        def is_taken(name: str) -> bool:
            # `has_name` is quick, but it ignores case, and counts triggers too.
            return before.has_name(name) and any(
                name in (t.name, *(i.name for i in t.indexes)) for t in before.tables
            )

        def named(index: Index) -> Index:
            columns, label = (
                ("", "pkey") if index.origin is Origin.PRIMARY_KEY else ("_".join(index.columns), "key")
            )
            return (
                index
                if index.name
                else replace(index, name=choose_name(table.name, columns, label, is_taken))
            )

        # ADD COLUMN can only append.
        columns = sorted(table.columns, key=lambda column: old.find_column(column.name) is None)
        return replace(table, columns=tuple(columns), indexes=tuple(map(named, table.indexes)))
