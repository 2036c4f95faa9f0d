"""PostgreSQL's DDL."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice

from idlint.model.engine import Dialect
from idlint.model.schema import Origin, Storage, fold
from idlint.model.server import ServerColumn, ServerIndex
from idlint.read.intake import Intake
from idlint.read.limits import MOST_TOKENS
from idlint.read.scripts import SchemaSource
from idlint.read.server.catalogue import PostgresCatalogue
from idlint.read.server.columns import altered, copied, read_clauses, read_column
from idlint.read.server.cursor import Cursor, MissingError, UnreadError, cursor_over
from idlint.read.server.draft import Draft
from idlint.read.server.dynamic import PostgresDynamicDdl
from idlint.read.server.keys import Constraint, read_constraint, read_index_options, read_parts, read_timing
from idlint.read.server.postgres_keys import PostgresKeys, unnamed_copy, without_repeats
from idlint.read.server.postgres_types import UserTypes
from idlint.read.server.replay import ServerReplay
from idlint.read.statements import Statement
from idlint.sql.references import references
from idlint.sql.render import split_name

_LIKE_OPTIONS = ("CONSTRAINTS", "DEFAULTS", "GENERATED", "IDENTITY", "INDEXES")


class PostgresReplay(ServerReplay):
    dialect = Dialect.POSTGRES
    storage = Storage.HEAP
    harmless_actions = (
        *("OWNER TO", "ENABLE", "DISABLE", "FORCE", "NO FORCE", "RESET"),
        *("SET (", "SET WITHOUT OIDS", "SET LOGGED", "SET UNLOGGED", "SET TABLESPACE", "SET ACCESS METHOD"),
    )

    catalogue: PostgresCatalogue

    def __init__(self, source: SchemaSource, intake: Intake) -> None:
        super().__init__(source, intake, PostgresCatalogue(), PostgresDynamicDdl())
        self._keys = PostgresKeys(self.catalogue)
        self._types = UserTypes(self.catalogue)
        #: Their names. One that PostgreSQL chose is known only by its start.
        self._view_indexes: set[str] = set()
        self.handlers |= {
            "CREATE TYPE": self._types.create_enum,
            "CREATE DOMAIN": self._types.create_domain,
            "ALTER TYPE": self._types.alter,
            "ALTER DOMAIN": self._types.alter,
            "CREATE INDEX": self._create_index,
            "ALTER INDEX": self._alter_relation,
            "ALTER VIEW": self._alter_relation,
            "DROP INDEX": self._drop_index,
            "CLUSTER": self._cluster,
            "DROP TYPE": self._drop_type,
            "DROP DOMAIN": self._drop_type,
            "CREATE SCHEMA": self._create_schema,
            "ALTER SCHEMA": self._alter_schema,
            "DROP SCHEMA": self._drop_schema,
        }

    def run(self, verb: str, statement: Statement) -> None:
        super().run(verb, statement)
        if verb == "SET" and "search_path" in statement.text.lower():
            cursor = cursor_over(statement, islice(statement.tokens(), MOST_TOKENS))
            cursor.skip_to(("TO", "="))
            cursor.skip()
            schemas = [fold(i.token.text) if i.word() else i.token.name for i in cursor.items()]
            known = [name for name in schemas if name not in ("", "$user", "default", "pg_catalog")]
            self.catalogue.search_path = known or ["public"]
        elif verb == "SELECT" and re.search(r"(?i)\binto\b", statement.text):
            cursor = cursor_over(statement, islice(statement.tokens(), MOST_TOKENS))
            head = cursor.skip_to(["INTO"])
            if cursor.take("INTO"):
                temporary = cursor.take("TEMP", "TEMPORARY", "UNLOGGED") in ("TEMP", "TEMPORARY")
                cursor.take("TABLE")
                table = self.start_table(cursor, temporary=temporary)
                self.subject = self.catalogue.tables.setdefault(table.name, table)
                self.read_query(table, f"{head} {cursor.skip_to()}")

    def define_table(self, table: Draft, cursor: Cursor) -> None:
        constraints: list[Constraint] = []
        parent = self.catalogue.table(cursor.path()) if cursor.take("PARTITION OF") else None
        table.partition_of = None if parent is table else parent
        body = cursor_over(cursor.statement, cursor.tokens, cursor.position)
        if cursor.at("("):
            cursor.skip()
        if cursor.take("INHERITS"):
            table.inherits = [self.catalogue.table(item.path()) for item in cursor.group().items()]
        for source in [parent] if parent else table.inherits:
            source.has_heirs = True
            table.columns |= {key: copied(c, ("DEFAULTS", "GENERATED")) for key, c in source.columns.items()}
            table.checks += source.checks
            table.unchecked += source.unchecked
        cursor.skip_to(("PARTITION", "AS"))
        if cursor.take("AS"):
            self._define_by_query(table, body, cursor)
            return
        if cursor.take("PARTITION BY"):
            table.partitioning = cursor.skip_to(("USING", "WITH", "TABLESPACE"))
        if body.at("(") or not parent:
            self.read_items(table, body, constraints)
        if parent:
            self._keys.attach(table, parent)
        self._add_constraints(table, without_repeats(constraints), cursor)

    def _define_by_query(self, table: Draft, body: Cursor, cursor: Cursor) -> None:
        query = re.sub(r"(?i)\bwith\s+(no\s+)?data$", "", cursor.skip_to())
        self.read_query(table, re.sub(r"(?i)^table\b", "SELECT * FROM", query))
        for old, new in zip(list(table.columns), body.names() if body.at("(") else (), strict=False):
            table.rename_column(old, new)

    def selected(self, column: ServerColumn) -> ServerColumn:
        return replace(copied(column, ()), not_null=False)

    def read_item(self, table: Draft, item: Cursor, constraints: list[Constraint]) -> None:
        if item.take("LIKE"):
            self._copy_table(table, item, constraints)
        elif item.at_constraint():
            self._read_constraint(table, item, constraints)
        elif table.partition_of:
            column = table.column(item.name())
            item.take("WITH OPTIONS")
            table.put(read_clauses(item, column, constraints))
        elif table.inherits:
            column = read_column(item, constraints)
            inherited = table.columns.get(column.name, column)
            not_null, default = column.not_null or inherited.not_null, column.default or inherited.default
            table.put(replace(column, not_null=not_null, default=default))
        else:
            super().read_item(table, item, constraints)

    def _read_constraint(self, table: Draft, item: Cursor, constraints: list[Constraint]) -> None:
        start, _ = item.position, item.constraint_name()
        if item.take("NOT NULL"):
            table.put(replace(table.column(item.name()), not_null=True))
            item.skip_to()
            return
        item.position = start
        if constraint := read_constraint(item):
            constraints.append(constraint)

    def _copy_table(self, table: Draft, item: Cursor, constraints: list[Constraint]) -> None:
        source, including = self.catalogue.table(item.path()), set[str]()
        while verb := item.take("INCLUDING", "EXCLUDING"):
            named = set(_LIKE_OPTIONS) if (word := item.skip().word) == "ALL" else {word}
            including = including | named if verb == "INCLUDING" else including - named
        for column in list(source.columns.values()):
            table.add_column(copied(column, including))
        table.unchecked += source.unchecked
        if "CONSTRAINTS" in including:
            table.checks += source.checks
        if "INDEXES" in including:
            constraints += map(unnamed_copy, source.indexes)

    def _add_constraints(
        self, table: Draft, constraints: Sequence[Constraint], cursor: Cursor, *, only: bool = False
    ) -> None:
        for constraint in sorted(constraints, key=lambda each: not isinstance(each, ServerIndex)):
            with self.reading(cursor):
                self._keys.add(table, constraint, only=only)

    def alter_table(self, table: Draft, actions: Sequence[Cursor], *, only: bool) -> None:
        constraints: list[Constraint] = []
        # These may name a key that the same statement adds.
        marks = [each for each in actions if each.at("REPLICA IDENTITY", "CLUSTER ON", "SET WITHOUT CLUSTER")]
        for action in (each for each in actions if each not in marks):
            with self.reading(action):
                self._act(table, action, constraints, only=only)
                action.expect_end()
        if constraints:
            self._add_constraints(table, constraints, actions[0], only=only)
        for action in marks:
            with self.reading(action):
                if action.take("REPLICA IDENTITY"):
                    table.mark_replica_identity(action.name() if action.take("USING INDEX") else None)
                else:
                    table.mark_cluster(action.name() if action.take("CLUSTER ON") else None)

    def _act(self, table: Draft, action: Cursor, constraints: list[Constraint], *, only: bool) -> None:
        if action.take("ADD"):
            self._add(table, action, constraints)
        elif action.take("DROP"):
            self._drop(table, action)
        elif action.take("RENAME"):
            self._rename(table, action)
        elif verb := action.take("VALIDATE CONSTRAINT", "ALTER CONSTRAINT"):
            name, timing = action.name(), read_timing(action)
            for position, key in enumerate(table.foreign_keys):
                if key.name == name:
                    table.foreign_keys[position] = (
                        replace(key, attributes=timing) if "ALTER" in verb else replace(key, validated=True)
                    )
        elif action.take("ALTER COLUMN", "ALTER"):
            name, start = action.name(), action.position
            for member in [table] if only else self.catalogue.family(table):
                action.position = start
                member.put(altered(member.column(name), action))
        elif action.take("SET SCHEMA"):
            self.catalogue.rename(table, self.catalogue.new_name([action.name(), split_name(table.name)[1]]))
        else:
            self._relate(table, action)

    def _add(self, table: Draft, action: Cursor, constraints: list[Constraint]) -> None:
        if action.at_constraint():
            self._read_constraint(table, action, constraints)
            return
        action.take("COLUMN")
        optional = action.take("IF NOT EXISTS")
        declared: list[Constraint] = []
        column = read_column(action, declared)
        if not (optional and table.has_column(column.name)):
            table.add_column(column)
            for member in self.catalogue.family(table)[1:]:
                member.columns.setdefault(column.name, column)
            constraints += without_repeats(declared)

    def _drop(self, table: Draft, action: Cursor) -> None:
        kind, optional, name = action.take("CONSTRAINT", "COLUMN"), action.take("IF EXISTS"), action.name()
        action.take("CASCADE", "RESTRICT")
        if kind != "CONSTRAINT":
            if table.has_column(name) or not optional:
                self._drop_column(table, table.column(name).name)
        elif not self._keys.drop_constraint(table, name) and not optional:
            raise MissingError(f"{table.name} has no constraint {name}")

    def _drop_column(self, table: Draft, name: str) -> None:
        for member in self.catalogue.family(table):
            derived = [
                c.name for c in member.columns.values() if fold(name) in references(c.generated, self.dialect)
            ]
            for each in filter(member.has_column, (name, *derived)):
                for index in member.indexes_using(each):
                    member.drop_index(index)
                member.drop_column(each)
                self.catalogue.drop_keys_to(member, each)

    def _rename(self, table: Draft, action: Cursor) -> None:
        if action.take("TO"):
            self.catalogue.rename(table, self.catalogue.new_name([_path(table.name)[0], action.name()]))
            return
        kind = action.take("CONSTRAINT", "COLUMN")
        old, _, new = action.name(), action.expect("TO"), action.name()
        if kind == "CONSTRAINT":
            self._keys.rename_constraint(table, old, new)
        else:
            self.catalogue.rename_column(table, old, new)

    def _relate(self, table: Draft, action: Cursor) -> None:
        verb = action.expect("ATTACH PARTITION", "DETACH PARTITION", "INHERIT", "NO INHERIT")
        other = self.catalogue.table(action.path())
        action.skip_to()
        if verb == "ATTACH PARTITION":
            self._keys.attach(other, table)
        elif verb == "DETACH PARTITION":
            other.partition_of, other.indexes = None, [replace(index, parent=None) for index in other.indexes]
        else:
            other.has_heirs = True
            rest = [each for each in table.inherits if each is not other]
            table.inherits = [*rest, other] if verb == "INHERIT" else rest

    def alter_other(self, path: Sequence[str], action: Cursor) -> bool:
        found = self._keys.find_index(path)
        if found is None:
            # Sequences answer to ALTER TABLE too.
            return super().alter_other(path, action) or path[-1].endswith("_seq")
        self.subject, index = found
        if action.take("RENAME TO"):
            self._keys.rename_index(self.subject, index, action.name())
        elif action.take("ATTACH PARTITION") and (share := self._keys.find_index(action.path())):
            share[0].swap_index(share[1], replace(share[1], parent=index.name))
            self._keys.validate(self.subject, index.name)
        return True

    def _alter_relation(self, cursor: Cursor) -> None:
        is_index, optional, path = cursor.word(-1) == "INDEX", cursor.take("IF EXISTS"), cursor.path()
        renames = cursor.at("RENAME TO")
        if not self.alter_other(path, cursor) and is_index and renames and not optional:
            self._miss_index(path, cursor)
            self._view_indexes.add(cursor.tokens[-1].name)

    def _create_index(self, cursor: Cursor) -> None:
        unique = cursor.word(-2) == "UNIQUE"
        cursor.take("CONCURRENTLY")
        optional = cursor.take("IF NOT EXISTS")
        name = "" if cursor.at("ON") else cursor.name()
        only, path = cursor.expect("ON ONLY", "ON") == "ON ONLY", cursor.path()
        if self.catalogue.find_view(path):
            self._view_indexes.add(name or f"{path[-1]}_*")
            return
        self.subject = table = self.catalogue.table(path)
        index = ServerIndex(name, (), Origin.STATEMENT, cursor.span, unique, sql=cursor.statement.text)
        index = read_parts(cursor, read_index_options(cursor, index))
        cursor.expect_end()
        # An index's name is unique in its schema, so IF NOT EXISTS may find it on another table.
        if not (optional and self._keys.find_index([_path(table.name)[0], name])):
            self._keys.add(table, index, only=only)

    def _drop_index(self, cursor: Cursor) -> None:
        cursor.take("CONCURRENTLY")
        optional = cursor.take("IF EXISTS")
        for path in [item.path() for item in cursor.items()]:
            if found := self._keys.find_index(path):
                self._keys.drop_index(*found)
            elif not optional:
                self._miss_index(path, cursor)

    def _cluster(self, cursor: Cursor) -> None:
        """CLUSTER remembers the index that it is given."""
        if cursor.at("(", "VERBOSE"):
            cursor.skip()
        first = [] if cursor.done else cursor.path()
        if word := cursor.take("USING", "ON"):
            path, name = (first, cursor.name()) if word == "USING" else (cursor.path(), first[-1])
            if table := self.catalogue.find(path):
                table.mark_cluster(name)

    def _miss_index(self, path: Sequence[str], cursor: Cursor) -> None:
        is_on_view = any(fnmatchcase(path[-1], name) for name in self._view_indexes)
        if not is_on_view and not cursor.statement.guarded:
            error = MissingError(f"no statement that idlint read creates the index {path[-1]}")
            if self.catalogue.tables:
                raise error
            self.tolerate(cursor, error)

    def _drop_type(self, cursor: Cursor) -> None:
        for table, column in self._types.drop(cursor):
            self._drop_column(table, column)

    def _create_schema(self, cursor: Cursor) -> None:
        cursor.skip_to(["CREATE"])
        if not cursor.done:
            raise UnreadError("idlint does not read tables inside CREATE SCHEMA")

    def _alter_schema(self, cursor: Cursor) -> None:
        tables = self._tables_in(cursor.name())
        if cursor.take("RENAME TO"):
            schema = cursor.name()
            for table in tables:
                self.catalogue.rename(table, self.catalogue.new_name([schema, split_name(table.name)[1]]))

    def _drop_schema(self, cursor: Cursor) -> None:
        cursor.take("IF EXISTS")
        names = [item.name() for item in cursor.items()]
        for table in (
            t for name in names if cursor.tokens[-1].word == "CASCADE" for t in self._tables_in(name)
        ):
            self.catalogue.drop(table)
            self.catalogue.drop_views_on(table.name)

    def _tables_in(self, schema: str) -> list[Draft]:
        return [t for t in self.catalogue.tables.values() if _path(t.name)[0] == schema]

    def settled(self, table: Draft) -> Draft:
        columns = {key: self._types.resolve(column) for key, column in table.columns.items()}
        keys = [self.catalogue.resolve(key, _path(key.parent)) for key in table.foreign_keys]
        return replace(table, columns=columns, foreign_keys=keys)


def _path(name: str) -> tuple[str, str]:
    schema, own = split_name(name)
    return schema or "public", own
