"""MySQL's and MariaDB's DDL."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from idlint.model.engine import Dialect
from idlint.model.schema import Origin, Storage
from idlint.model.server import ServerColumn
from idlint.read.annotations import keep_columns
from idlint.read.intake import Intake
from idlint.read.scripts import SchemaSource
from idlint.read.server import mysql_keys
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.columns import read_column, with_default
from idlint.read.server.cursor import Cursor, MissingError
from idlint.read.server.draft import Draft
from idlint.read.server.dynamic import MysqlDynamicDdl
from idlint.read.server.keys import Constraint, new_key, read_constraint, read_index_options, read_parts
from idlint.read.server.replay import ServerReplay
from idlint.read.statements import Statement

_QUERY = ("AS", "SELECT", "IGNORE", "REPLACE", "( SELECT", "( WITH")
_PLAIN_OPTIONS = (
    *(
        "AUTO_INCREMENT",
        "AUTOEXTEND_SIZE",
        "AVG_ROW_LENGTH",
        "CHECKSUM",
        "COMMENT",
        "COMPRESSION",
        "CONNECTION",
    ),
    *("DATA DIRECTORY", "INDEX DIRECTORY", "DELAY_KEY_WRITE", "ENCRYPTED", "ENCRYPTION", "ENCRYPTION_KEY_ID"),
    *("INSERT_METHOD", "KEY_BLOCK_SIZE", "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "PAGE_CHECKSUM", "ROW_FORMAT"),
    *("PAGE_COMPRESSED", "STATS_AUTO_RECALC", "STATS_PERSISTENT", "STATS_SAMPLE_PAGES", "TABLESPACE"),
    *("STORAGE", "TRANSACTIONAL", "UNION", "ALGORITHM", "LOCK"),
)
_PARTITION_UPKEEP = ("ADD", "DROP", "TRUNCATE", "COALESCE", "REORGANIZE", "EXCHANGE", "REBUILD", "OPTIMIZE")


class MysqlReplay(ServerReplay):
    dialect = Dialect.MYSQL
    storage = Storage.INNODB
    harmless_actions = (
        *(
            "DISABLE KEYS",
            "ENABLE KEYS",
            "FORCE",
            "ORDER BY",
            "DISCARD",
            "IMPORT",
            "ALTER CHECK",
        ),
        *("ALTER CONSTRAINT", "ADD SYSTEM VERSIONING", "DROP SYSTEM VERSIONING", "DROP PERIOD FOR"),
        *("WITH VALIDATION", "WITHOUT VALIDATION", *(f"{verb} PARTITION" for verb in _PARTITION_UPKEEP)),
    )

    def __init__(self, source: SchemaSource, intake: Intake) -> None:
        super().__init__(source, intake, Catalogue(), MysqlDynamicDdl())
        self.handlers |= {
            "DROP TABLES": self.handlers["DROP TABLE"],
            "ALTER VIEW": self.handlers["CREATE VIEW"],
            "CREATE INDEX": self._create_index,
            "DROP INDEX": self._drop_index,
            "RENAME TABLE": self._rename_tables,
            "RENAME TABLES": self._rename_tables,
        }

    def route(self, statement: Statement) -> None:
        """MariaDB's `SET STATEMENT setting = value FOR statement` runs that statement."""
        if re.match(r"(?i)set\s+statement\b", statement.text):
            inner = next(
                (after for token, after in pairwise(statement.tokens()) if token.word == "FOR"), None
            )
            statement = statement.part(inner.start, len(statement.text)) if inner else statement
        super().route(statement)

    def define_table(self, table: Draft, cursor: Cursor) -> None:
        if cursor.take("LIKE", "( LIKE"):
            source = self.catalogue.table(cursor.path())
            table.columns, table.checks = dict(source.columns), list(source.checks)
            table.indexes = [replace(index, sql=None) for index in source.indexes]
            table.unchecked, table.partitioning = list(source.unchecked), source.partitioning
            table.storage, table.engine = source.storage, source.engine
            table.charset, table.collation = source.charset, source.collation
            return
        constraints: list[Constraint] = []
        if cursor.at("(") and not cursor.at(*_QUERY):
            self.read_items(table, cursor, constraints)
        with self.reading(cursor):
            self._read_options(table, cursor)
            if not cursor.done or not table.columns:
                cursor.take("IGNORE", "REPLACE")
                cursor.take("AS")
                self.read_query(table, cursor.skip_to())
        self._add_constraints(table, constraints, cursor)

    def _read_options(self, table: Draft, cursor: Cursor) -> None:
        while not (cursor.done or cursor.at(*_QUERY)):
            if cursor.take(",", "DEFAULT", "WITH SYSTEM VERSIONING"):
                continue
            if cursor.take("PARTITION BY"):
                table.partitioning = cursor.skip_to(("AS", "SELECT"))
            elif cursor.take("REMOVE PARTITIONING"):
                table.partitioning = None
            elif option := cursor.take("ENGINE", "CHARACTER SET", "CHARSET", "COLLATE"):
                cursor.take("=")
                _set_option(table, option, cursor.name())
            else:
                # Storage engines may define options of their own, always with an equals sign.
                if not cursor.take(*_PLAIN_OPTIONS):
                    if cursor.word(1) != "=":
                        raise cursor.unexpected()
                    cursor.skip()
                cursor.take("=")
                cursor.skip()

    def _add_constraints(self, table: Draft, constraints: Sequence[Constraint], cursor: Cursor) -> None:
        mysql_keys.prune_indexes(table)
        for constraint in mysql_keys.with_foreign_key_indexes(table, constraints):
            with self.reading(cursor):
                mysql_keys.add_constraint(table, constraint, self.catalogue)
        mysql_keys.prune_indexes(table)
        table.require_key_values()

    def alter_table(self, table: Draft, actions: Sequence[Cursor], *, only: bool) -> None:
        constraints: list[Constraint] = []
        before, verbs = table.annotations, {action.at("DROP COLUMN", "CHANGE") for action in actions}
        for action in actions:
            with self.reading(action):
                self._act(table, action, constraints)
                if action.at("PARTITION BY", "REMOVE PARTITIONING"):
                    self._read_options(table, action)
                action.expect_end()
        if actions:
            self._add_constraints(table, constraints, actions[0])
        # A column that is dropped to make way for another of its name hands on what was said about it.
        if verbs >= {"DROP COLUMN", "CHANGE"}:
            kept = {each.location for each in table.annotations}
            lost = (
                a for a in before if a.location not in kept and (not a.index or table.find_index(a.index))
            )
            table.annotations += keep_columns(lost, (column.name for column in table.columns.values()))

    def _act(self, table: Draft, action: Cursor, constraints: list[Constraint]) -> None:
        if action.take("ADD"):
            self._add(table, action, constraints)
        elif action.take("DROP"):
            self._drop(table, action)
        elif verb := action.take("MODIFY", "CHANGE"):
            self._change(table, action, constraints, renames=verb == "CHANGE")
        elif action.take("RENAME"):
            self._rename(table, action)
        elif action.take("ALTER INDEX", "ALTER KEY"):
            optional, name = action.take("IF EXISTS"), action.name()
            if table.find_index(name) or not optional:
                table.swap_index(
                    table.index(name), replace(read_index_options(action, table.index(name)), sql=None)
                )
            action.skip_to()
        elif action.take("ALTER COLUMN", "ALTER"):
            column = table.column(action.name())
            change = action.expect("SET DEFAULT", "DROP DEFAULT", "SET VISIBLE", "SET INVISIBLE")
            if "DEFAULT" in change:
                table.put(replace(with_default(column, action.skip_to() or None), location=action.span))
        elif action.take("CONVERT TO"):
            self._read_options(table, action)
            for column in table.columns.values():
                declared = re.sub(r"(?i)\s+(character\s+set|charset)\s+\w+$", "", column.type)
                table.put(replace(column, type=declared, collation=None))
        else:
            self._read_options(table, action)

    def _add(self, table: Draft, action: Cursor, constraints: list[Constraint]) -> None:
        if action.at_constraint():
            optional = any(token.word == "EXISTS" for token in action.tokens[:8])
            constraint = read_constraint(action)
            if constraint and not (optional and mysql_keys.has_constraint(table, constraint)):
                constraints.append(constraint)
            return
        action.take("COLUMN")
        optional = bool(action.take("IF NOT EXISTS"))
        if action.at("("):
            self.read_items(table, action, constraints)
        elif optional and table.has_column(action.token.name):
            action.skip_to()
        else:
            column = read_column(action, constraints)
            table.add_column(column)
            _place(table, column, action)

    def _change(self, table: Draft, action: Cursor, constraints: list[Constraint], *, renames: bool) -> None:
        action.take("COLUMN")
        if action.take("IF EXISTS") and not table.has_column(action.token.name):
            action.skip_to()
            return
        old = action.name() if renames else None
        column = read_column(action, constraints)
        if table.column(old or column.name).name != column.name:
            self.catalogue.rename_column(table, old or column.name, column.name)
        table.put(column)
        _place(table, column, action)

    def _drop(self, table: Draft, action: Cursor) -> None:
        kind = action.take("PRIMARY KEY", "FOREIGN KEY", "INDEX", "KEY", "CHECK", "CONSTRAINT", "COLUMN")
        optional = action.take("IF EXISTS")
        name = "PRIMARY" if kind == "PRIMARY KEY" else action.name()
        action.take("RESTRICT", "CASCADE")
        if kind in (None, "COLUMN"):
            if table.has_column(name) or not optional:
                table.drop_column(name)
        elif kind in ("FOREIGN KEY", "CONSTRAINT") and (key := mysql_keys.find_foreign_key(table, name)):
            table.foreign_keys.remove(key)
        elif kind in ("CHECK", "CONSTRAINT") and (check := mysql_keys.find_check(table, name)):
            table.checks.remove(check)
        elif kind not in ("FOREIGN KEY", "CHECK") and (index := table.find_index(name)):
            table.drop_index(index)
        elif not optional:
            raise MissingError(f"{table.name} has no {str(kind).lower()} named {name}")

    def _rename(self, table: Draft, action: Cursor) -> None:
        kind = action.take("COLUMN", "INDEX", "KEY")
        if kind is None:
            action.take("TO", "AS")
            self._rename_table(table, action.path())
            return
        old, _, new = action.name(), action.expect("TO"), action.name()
        if kind == "COLUMN":
            self.catalogue.rename_column(table, old, new)
        else:
            index = table.index(old)
            # Once it has been renamed, an index that was made for a foreign key is the user's own.
            origin = Origin.STATEMENT if index.origin is Origin.FOREIGN_KEY else index.origin
            table.swap_index(index, replace(index, name=new, origin=origin, sql=None))

    def _rename_tables(self, cursor: Cursor) -> None:
        optional = cursor.take("IF EXISTS")
        for item in cursor.items():
            old, _, new = item.path(), item.expect("TO"), item.path()
            if view := self.catalogue.find_view(old):
                self.rename_view(view, new[-1])
            elif self.catalogue.find(old) or not optional:
                self.subject = self.catalogue.table(old)
                self._rename_table(self.subject, new)

    def _rename_table(self, table: Draft, path: Sequence[str]) -> None:
        old = table.name
        self.catalogue.rename(table, path[-1])
        mysql_keys.rename_foreign_keys(table, old)

    def _create_index(self, cursor: Cursor) -> None:
        kind, replaces = cursor.word(-2), cursor.tokens[1].word == "OR"
        optional = cursor.take("IF NOT EXISTS")
        index = read_index_options(cursor, new_key(kind, cursor.name(), cursor, cursor.span))
        cursor.expect("ON")
        self.subject = table = self.catalogue.table(cursor.path())
        index = read_parts(cursor, index)
        cursor.expect_end()
        if replaces and table.find_index(index.name):
            table.drop_index(table.index(index.name))
        if not (optional and table.find_index(index.name)):
            self._add_constraints(table, [replace(index, sql=cursor.statement.text)], cursor)

    def _drop_index(self, cursor: Cursor) -> None:
        optional, name, _ = cursor.take("IF EXISTS"), cursor.name(), cursor.expect("ON")
        self.subject = table = self.catalogue.find(path := cursor.path())
        if table is None:
            self.tolerate(cursor, self.catalogue.missing(path))
        elif table.find_index(name) or not optional:
            table.drop_index(table.index(name))

    def settled(self, table: Draft) -> Draft:
        keys = [self.catalogue.resolve(key, [key.parent]) for key in table.foreign_keys]
        in_memory, indexes = (table.engine or "").upper() in ("MEMORY", "HEAP"), []
        for index in table.indexes:
            # InnoDB and MyISAM accept USING HASH, and build a B-tree.
            if index.method == "hash" and not in_memory:
                index = replace(index, method="btree")
            is_used = any(mysql_keys.serves(index, key.columns) for key in keys)
            if index.origin is Origin.FOREIGN_KEY and not is_used:
                index = replace(index, origin=Origin.STATEMENT)
            indexes.append(index)
        return replace(table, foreign_keys=keys, indexes=indexes)


def _set_option(table: Draft, option: str, value: str) -> None:
    if option == "ENGINE":
        table.engine = value
        table.storage = Storage.INNODB if value.lower() == "innodb" else Storage.HEAP
    elif option == "COLLATE":
        table.collation = value.lower()
    else:
        table.charset = value.lower()
        if not (table.collation or "").startswith(f"{table.charset}_"):
            table.collation = None


def _place(table: Draft, column: ServerColumn, action: Cursor) -> None:
    """FIRST, or AFTER another column."""
    if where := action.take("FIRST", "AFTER"):
        others = [name for name in table.columns if name != table.key(column.name)]
        after = table.key(action.name()) if where == "AFTER" else None
        if after is not None and after not in others:
            raise MissingError(f"{table.name} has no column {after}")
        others.insert(0 if after is None else others.index(after) + 1, table.key(column.name))
        table.columns = {name: table.columns[name] for name in others}
