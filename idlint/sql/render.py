"""MySQL and PostgreSQL DDL, written from the model alone.

Types and expressions are the user's own text. A table bound for a server passes `sql.vetting` first.
"""

from collections.abc import Iterable

from idlint.model.engine import Dialect
from idlint.model.schema import Column, ForeignKey, Index, IndexPart, Origin, Storage, Table
from idlint.model.server import ServerColumn, ServerForeignKey, ServerIndex, ServerTable
from idlint.sql.names import identifier
from idlint.sql.tokens import closing, tokenize
from idlint.sql.types import SERIALS, parse_type

#: Each word is one server's own. In a version comment, the other server passes over it.
_HIDDEN = {"INVISIBLE": "/*!80000 INVISIBLE */", "IGNORED": "/*M!100600 IGNORED */"}


def create_table(table: Table, dialect: Dialect, *, foreign_keys: bool = True) -> list[str]:
    """CREATE TABLE and its indexes, without semicolons."""
    return writer(dialect).create_table(table, foreign_keys=foreign_keys)


def writer(dialect: Dialect) -> "Writer":
    return _WRITERS[dialect]


class Writer:
    """What the two dialects write alike."""

    dialect: Dialect

    def name(self, name: str) -> str:
        return identifier(name, self.dialect)

    def names(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.name, names))

    def table_name(self, name: str) -> str:
        return self.name(name)

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def literal(self, value: object) -> str:
        if isinstance(value, bytes):
            return f"x'{value.hex()}'"
        return self.string(value) if isinstance(value, str) else "NULL" if value is None else str(value)

    def bits(self, number: int, width: int) -> int | str:
        """A value for a BIT column, as the driver takes it."""
        return number % 2

    def create_table(self, table: Table, *, foreign_keys: bool = True) -> list[str]:
        detailed = ServerTable.of(table)
        names = detailed.check_names or ("",) * len(table.checks)
        items = [
            *(self.column(column) for column in table.columns),
            *(self.key(table, index) for index in table.indexes if self.is_inline(index)),
            *(self.foreign_key(key) for key in table.foreign_keys if foreign_keys),
            *(f"{self._constraint(n)}CHECK ({check})" for n, check in zip(names, table.checks, strict=True)),
        ]
        body = ",\n".join(f"  {item}" for item in items)
        partitioning = detailed.partitioning and f"PARTITION BY {detailed.partitioning}"
        head = f"CREATE TABLE {self.table_name(table.name)} (\n{body}\n)"
        return [
            _join(head, self._options(detailed), partitioning),
            *(self.create_index(table, index) for index in table.indexes if not self.is_inline(index)),
            *(statement for index in table.indexes for statement in self.marks(table, index)),
        ]

    def column(self, column: Column) -> str:
        detailed = ServerColumn.of(column)
        storage = "STORED" if detailed.stored else "VIRTUAL"
        return _join(
            self.name(column.name),
            column.type,
            column.collation and f"COLLATE {self.name(column.collation)}",
            column.generated and f"GENERATED ALWAYS AS ({column.generated}) {storage}",
            column.not_null and "NOT NULL",
            column.default and f"DEFAULT {column.default}",
            column.auto_increment and self._counter(detailed),
            *detailed.attributes,
        )

    def foreign_key(self, key: ForeignKey) -> str:
        detailed = ServerForeignKey.of(key)
        return _join(
            f"{self._constraint(key.name)}FOREIGN KEY ({self.names(key.columns)})",
            f"REFERENCES {self.table_name(key.parent)}",
            bool(key.parent_columns) and f"({self.names(key.parent_columns)})",
            detailed.match_full and "MATCH FULL",
            key.on_delete != "NO ACTION" and f"ON DELETE {key.on_delete}",
            bool(detailed.cleared) and f"({self.names(detailed.cleared)})",
            key.on_update != "NO ACTION" and f"ON UPDATE {key.on_update}",
            *detailed.attributes,
        )

    def is_inline(self, index: Index) -> bool:
        """Whether the index is written inside CREATE TABLE."""
        return True

    def key(self, table: Table, index: Index) -> str:
        """An index as a clause of CREATE TABLE, or of ALTER TABLE ... ADD."""
        raise NotImplementedError

    def create_index(self, table: Table, index: Index) -> str:
        raise NotImplementedError

    def marks(self, table: Table, index: Index) -> list[str]:
        """The statements that give a new index the roles that its definition cannot state."""
        detailed = ServerIndex.of(index)
        roles = {"CLUSTER ON": detailed.cluster_on, "REPLICA IDENTITY USING INDEX": detailed.replica_identity}
        head = f"ALTER TABLE {self.table_name(table.name)}"
        return [f"{head} {role} {self.name(index.name)}" for role, has in roles.items() if has]

    def _counter(self, column: ServerColumn) -> str | None:
        raise NotImplementedError

    def _options(self, table: ServerTable) -> str | None:
        return None

    def _constraint(self, name: str | None) -> str:
        return f"CONSTRAINT {self.name(name)} " if name else ""

    def _term(self, part: IndexPart) -> str:
        return self.name(part.column) if part.column else f"({part.expression})"


class MysqlWriter(Writer):
    dialect = Dialect.MYSQL

    def string(self, text: str) -> str:
        return super().string(text.replace("\\", "\\\\"))

    def key(self, table: Table, index: Index) -> str:
        parts = ", ".join(
            self._term(part) + (f"({part.prefix})" if part.prefix else "") + " DESC" * part.descending
            for part in index.parts
        )
        if index.origin is Origin.PRIMARY_KEY:
            return f"PRIMARY KEY ({parts})"
        kind = index.method.upper() if index.method in ("fulltext", "spatial") else index.unique and "UNIQUE"
        name = index.name and self.name(index.name)
        method = index.method == "hash" and "USING HASH"
        return _join(kind, "KEY", name, f"({parts})", method, _HIDDEN.get(ServerIndex.of(index).hidden or ""))

    def drop_key(self, index: Index) -> str:
        return (
            "DROP PRIMARY KEY"
            if index.origin is Origin.PRIMARY_KEY
            else f"DROP INDEX {self.name(index.name)}"
        )

    def enclosed(self, default: str) -> str:
        """MySQL takes an expression as a DEFAULT only in parentheses."""
        tokens = tokenize(default, self.dialect)
        return default if tokens[0].word == "(" and closing(tokens, 0) == len(tokens) - 1 else f"({default})"

    def _counter(self, column: ServerColumn) -> str | None:
        return "AUTO_INCREMENT"

    def _options(self, table: ServerTable) -> str | None:
        return _join(
            f"ENGINE={table.engine or ('MyISAM' if table.storage is Storage.HEAP else 'InnoDB')}",
            table.charset and f"DEFAULT CHARSET={table.charset}",
            table.collation and f"COLLATE={table.collation}",
        )


class PostgresWriter(Writer):
    dialect = Dialect.POSTGRES

    def table_name(self, name: str) -> str:
        return ".".join(self.name(part) for part in split_name(name) if part)

    def literal(self, value: object) -> str:
        """Even a number is in quotes, so that it takes the type of its column."""
        text = f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)
        return "NULL" if value is None else self.string(text)

    def bits(self, number: int, width: int) -> int | str:
        return "1" * width

    def index_name(self, table: Table, name: str) -> str:
        """An index lives in its table's schema."""
        return ".".join(self.name(part) for part in (split_name(table.name)[0], name) if part)

    def is_inline(self, index: Index) -> bool:
        return index.origin in (Origin.PRIMARY_KEY, Origin.CONSTRAINT)

    def key(self, table: Table, index: Index) -> str:
        detailed = ServerIndex.of(index)
        if detailed.operators:
            pairs = zip(self._parts(table, detailed), detailed.operators, strict=True)
            terms = ", ".join(f"{part} WITH {operator}" for part, operator in pairs)
            clause = f"EXCLUDE USING {self.name(index.method)} ({terms})"
        else:
            kind = "PRIMARY KEY" if index.origin is Origin.PRIMARY_KEY else "UNIQUE"
            nulls = detailed.nulls_not_distinct and "NULLS NOT DISTINCT"
            clause = _join(kind, nulls, f"({self.names(index.columns)})")
        return _join(
            self._constraint(index.name) + clause,
            bool(index.include) and f"INCLUDE ({self.names(index.include)})",
            index.where and f"WHERE ({index.where})",
            *detailed.attributes,
        )

    def create_index(
        self, table: Table, index: Index, options: str = "", *, states_method: bool = False
    ) -> str:
        """With options, such as CONCURRENTLY, the method is always stated: no other engine takes that."""
        detailed = ServerIndex.of(index)
        return _join(
            "CREATE UNIQUE INDEX" if index.unique else "CREATE INDEX",
            options,
            index.name and self.name(index.name),
            "ON ONLY" if detailed.invalid else "ON",
            self.table_name(table.name),
            (bool(options) or states_method or index.method != "btree")
            and f"USING {self.name(index.method)}",
            "(" + ", ".join(self._parts(table, detailed)) + ")",
            bool(index.include) and f"INCLUDE ({self.names(index.include)})",
            detailed.nulls_not_distinct and "NULLS NOT DISTINCT",
            index.where and f"WHERE {index.where}",
        )

    def _parts(self, table: Table, index: ServerIndex) -> list[str]:
        return [self._part(table, part, n in index.reversed_nulls) for n, part in enumerate(index.parts)]

    def _part(self, table: Table, part: IndexPart, nulls_reversed: bool) -> str:
        column = table.find_column(part.column or "")
        own = column and column.collation and column.collation.lower()
        # The model keeps a part's collation in lower case, but these two exist only in upper case.
        collation = part.collation.upper() if part.collation in ("c", "posix") else part.collation
        return _join(
            self._term(part),
            part.collation != own and collation and f"COLLATE {self.name(collation)}",
            part.operator_class and self.table_name(part.operator_class),
            part.descending and "DESC",
            nulls_reversed and ("NULLS LAST" if part.descending else "NULLS FIRST"),
        )

    def _counter(self, column: ServerColumn) -> str | None:
        if column.default or parse_type(column.type, self.dialect).name in SERIALS:
            return None
        return f"GENERATED {column.identity or 'BY DEFAULT'} AS IDENTITY"


def split_name(name: str) -> tuple[str, str]:
    """A PostgreSQL table's schema, which is empty for `public`, and its own name."""
    schema, _, own = name.partition(".")
    return (schema, own) if schema and own else ("", name)


def _join(*words: str | bool | None) -> str:
    return " ".join(word for word in words if isinstance(word, str) and word)


MYSQL = MysqlWriter()
POSTGRES = PostgresWriter()
_WRITERS = {Dialect.MYSQL: MYSQL, Dialect.POSTGRES: POSTGRES}
