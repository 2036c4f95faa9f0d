"""Applying statements in order: the part that MySQL and PostgreSQL share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import ClassVar, TypeVar

from idlint.engine.worker import emit
from idlint.model.engine import Dialect
from idlint.model.evidence import Annotation
from idlint.model.location import Cause, Unchecked
from idlint.model.schema import ObjectKind, Schema, SchemaObject, Storage, Table, fold
from idlint.model.server import ServerColumn
from idlint.read.annotations import annotate
from idlint.read.intake import MOST_PROBLEMS, Intake
from idlint.read.limits import MOST_TOKENS, MOST_UNCHECKED
from idlint.read.replay import Replay
from idlint.read.scripts import SchemaSource
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.columns import read_column
from idlint.read.server.cursor import Cursor, ExistsError, MissingError, UnreadError, cursor_over
from idlint.read.server.draft import Draft
from idlint.read.server.dynamic import DynamicDdl
from idlint.read.server.keys import Constraint, read_constraint
from idlint.read.server.queries import query_columns
from idlint.read.server.rows import WRITES, RowSamples, require_names
from idlint.read.statements import Statement
from idlint.sql.render import split_name

_T = TypeVar("_T")

#: Enough to pass MySQL's ALGORITHM, DEFINER and SQL SECURITY, and to reach a trigger's table.
_HEAD_TOKENS = 100
_VERBS = ("CREATE", "ALTER", "DROP", "RENAME")
_OBJECTS = """
TABLE TABLES INDEX VIEW TRIGGER FUNCTION PROCEDURE TYPE DOMAIN SCHEMA DATABASE SEQUENCE EXTENSION POLICY ROLE
USER GROUP EVENT RULE AGGREGATE OPERATOR CAST COLLATION CONVERSION PUBLICATION SUBSCRIPTION STATISTICS SERVER
LANGUAGE TABLESPACE PRIVILEGES SEARCH FOREIGN SYSTEM ROUTINE OWNED METHOD TRANSFORM PACKAGE LOGFILE OBJECT
PREPARE INSTANCE
"""
_OTHER_STATEMENTS = """
ABORT ANALYZE ANALYSE BEGIN CHECK CHECKPOINT CHECKSUM CLOSE COMMENT COMMIT COPY DEALLOCATE DECLARE
DELETE DESCRIBE DISCARD END EXPLAIN FETCH FLUSH GRANT INSERT INSTALL LISTEN LOAD LOCK MERGE NOTIFY OPTIMIZE
REASSIGN REFRESH REINDEX RELEASE REPAIR REPLACE RESET REVOKE ROLLBACK SAVEPOINT SECURITY SHOW START TRUNCATE
UNLOCK UPDATE USE VACUUM VALUES WITH CHANGE CALL SELECT SET PREPARE EXECUTE DO (
"""
_OBJECT_WORDS, _OTHER_WORDS = frozenset(_OBJECTS.split()), frozenset(_OTHER_STATEMENTS.split())
_MAY_RUN_DDL = ("CALL", "SELECT", "SET", "PREPARE", "EXECUTE", "DO")
_READ_WHOLE = ("TABLE", "TABLES", "INDEX", "TYPE", "DOMAIN", "SCHEMA")


class ServerReplay(Replay):
    dialect: ClassVar[Dialect]
    storage: ClassVar[Storage]
    #: The openings of ALTER TABLE actions that change nothing in the model.
    harmless_actions: ClassVar[tuple[str, ...]]

    def __init__(
        self, source: SchemaSource, intake: Intake, catalogue: Catalogue, dynamic: DynamicDdl
    ) -> None:
        super().__init__(source, intake)
        self.catalogue, self.dynamic = catalogue, dynamic
        self._rows = RowSamples(catalogue, may_be_dump=not source.layout.is_migrations)
        self._unchecked: list[Unchecked] = []
        self._annotations: list[Annotation] = []
        #: The table that the present statement is about, once that is known.
        self.subject: Draft | None = None
        #: By verb, and object if it has one. Each gets a cursor that stands after those keywords.
        self.handlers: dict[str, Callable[[Cursor], None]] = {
            "CREATE TABLE": self._create_table,
            "ALTER TABLE": self._alter_table,
            "DROP TABLE": self._drop_table,
            "CREATE VIEW": self._create_view,
            "DROP VIEW": self._drop_view,
            "CREATE TRIGGER": self._create_trigger,
            "DROP TRIGGER": self._drop_trigger,
            "CREATE FUNCTION": self._create_routine,
            "CREATE PROCEDURE": self._create_routine,
        }

    def apply(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            self.subject = None
            with self.reading(cursor_over(statement)):
                self.route(statement)
            if statement.comments:
                self._annotate(statement, self.subject)
            self.require_few_tables(len(self.catalogue.tables))

    def schema(self) -> Schema:
        drafts = [table for table in self.catalogue.tables.values() if not table.temporary]
        unchecked = dict.fromkeys([*self._unchecked, *(item for t in drafts for item in t.unchecked)])
        order = {name: position for position, name in enumerate(self.source.layout.files)}
        return Schema(
            self.source.path,
            self.dialect,
            self.source.layout,
            tuple(map(self._finished, drafts)),
            tuple(self.catalogue.objects),
            tuple(sorted(unchecked, key=lambda item: (order.get(item.location.path, 0), item.location))),
            tuple(self._annotations),
            routines=dict(self.dynamic.routines),
        )

    def _finished(self, draft: Draft) -> Table:
        # Thousands of tables together can take longer than the Worker may stay silent.
        emit(None)
        return self._rows.sampled(draft, self.settled(draft).freeze())

    @contextmanager
    def reading(self, cursor: Cursor) -> Iterator[None]:
        """Report a statement or a clause that cannot be followed, and go on with the next."""
        try:
            yield
        except UnreadError as error:
            # Idempotent DDL hides behind a condition or a handler for exactly these conflicts.
            if not (
                isinstance(error, MissingError | ExistsError) and cursor.statement.guarded and self.subject
            ):
                self._leave_unchecked(cursor, error, [self.subject] if self.subject else [])

    def tolerate(self, cursor: Cursor, error: MissingError) -> None:
        """Record, for the history alone, a failure that leaves the schema none the worse."""
        if self.intake.is_recording and not cursor.statement.guarded:
            self.intake.record(Unchecked(cursor.span, str(error), error.cause))

    def _leave_unchecked(self, cursor: Cursor, error: UnreadError, tables: Sequence[Draft]) -> None:
        about = f" about {tables[0].name}" if len(tables) == 1 else ""
        item = Unchecked(cursor.span, f"a statement{about} was not applied: {error}", error.cause)
        self._doubt(
            tables, item, is_certain=not (cursor.statement.guarded or any(t.unchecked for t in tables))
        )

    def _doubt(self, tables: Sequence[Draft], item: Unchecked, *, is_certain: bool = True) -> None:
        self.intake.record(item, is_certain=is_certain)
        for table in tables:
            if len(table.unchecked) <= MOST_UNCHECKED:
                table.unchecked.append(item)
        if not tables and len(self._unchecked) < MOST_PROBLEMS:
            self._unchecked.append(item)

    def route(self, statement: Statement) -> None:
        verb = next((token.word for token in statement.tokens()), None)
        if verb in _VERBS:
            self._define(verb, statement)
        elif verb in _MAY_RUN_DDL and (expanded := self.dynamic.expand(verb, statement)) is not None:
            for each in expanded:
                self.route(each)
        elif verb in _MAY_RUN_DDL:
            self.run(verb, statement)
        elif verb and verb in self.handlers:
            self.handlers[verb](cursor_over(statement, islice(statement.tokens(), 1, _HEAD_TOKENS)))
        elif verb in _OTHER_WORDS:
            self._rows.see(verb, statement)
            if self.intake.is_recording and verb in WRITES:
                self._check_write(verb, statement)
        elif verb is not None:
            raise UnreadError("idlint does not know this kind of statement")

    def _check_write(self, verb: str, statement: Statement) -> None:
        try:
            require_names(verb, statement, self.catalogue)
        except UnreadError as error:
            if isinstance(error, MissingError):
                self.tolerate(cursor_over(statement), error)

    def _define(self, verb: str, statement: Statement) -> None:
        tokens = list(islice(statement.tokens(), _HEAD_TOKENS))
        # After = or @ stands a name, as in DEFINER=user@server.
        positions = (n for n in range(1, len(tokens)) if tokens[n - 1].word not in ("=", "@"))
        position = next((n for n in positions if tokens[n].word in _OBJECT_WORDS), None)
        if position is None:
            raise UnreadError("idlint does not know this kind of statement")
        noun = tokens[position].word
        handler = self.handlers.get(f"{verb} {noun}")
        if handler is None:
            return
        if len(tokens) == _HEAD_TOKENS and (noun in _READ_WHOLE or verb == "DROP"):
            tokens = list(islice(statement.tokens(), MOST_TOKENS + 1))
        handler(cursor_over(statement, tokens, position + 1))
        if len(tokens) > MOST_TOKENS:
            raise UnreadError(f"it has more than {MOST_TOKENS:,} tokens", Cause.LIMIT)

    def run(self, verb: str, statement: Statement) -> None:
        """A statement that is not DDL, but may lead to some."""
        if found := self.dynamic.run(verb, statement):
            how, words = found
            named = [t for t in self.catalogue.tables.values() if fold(split_name(t.name)[1]) in words]
            self._leave_unchecked(cursor_over(statement), UnreadError(how, Cause.NOT_FOLLOWED), named)

    def _annotate(self, statement: Statement, table: Draft | None) -> None:
        if table is None:
            self._annotations += annotate(statement)
            return
        path = statement.location.path
        columns = [(c.name, c.location) for c in table.columns.values() if c.location.path == path]
        indexes = [(i.name, i.location) for i in table.indexes if i.location.path == path]
        # A key that a column declares stands where the column does; the comment is the column's.
        places = {location for _, location in columns}
        table.annotations += annotate(statement, columns, [each for each in indexes if each[1] not in places])

    def _create_table(self, cursor: Cursor) -> None:
        modifiers = {token.word for token in cursor.tokens[: cursor.position]}
        optional = cursor.take("IF NOT EXISTS")
        table = self.start_table(cursor, temporary=bool(modifiers & {"TEMP", "TEMPORARY"}))
        old = self.catalogue.tables.get(table.name)
        if old and not old.temporary and (optional or table.temporary or cursor.statement.guarded):
            self.subject = old
            return
        self.subject = table
        self.catalogue.add(table)
        if old and not old.temporary and "REPLACE" not in modifiers:
            self._doubt([table], Unchecked(table.location, f"{table.name} is created twice", Cause.EXISTS))
        self.define_table(table, cursor)

    def start_table(self, cursor: Cursor, *, temporary: bool) -> Draft:
        """An empty table, under the name that comes next."""
        first, path = cursor.token, cursor.path()
        location = cursor.statement.place(first, cursor.tokens[cursor.position - 1])
        temporary = temporary or path[0] == "pg_temp"
        return Draft(self.catalogue.new_name(path), self.dialect, location, self.storage, temporary=temporary)

    def read_items(self, table: Draft, cursor: Cursor, constraints: list[Constraint]) -> None:
        """The columns and constraints between a table's parentheses."""
        for item in cursor.group().items():
            with self.reading(item):
                self.read_item(table, item, constraints)

    def read_item(self, table: Draft, item: Cursor, constraints: list[Constraint]) -> None:
        if not item.at_constraint():
            table.add_column(read_column(item, constraints))
            item.expect_end()
        elif constraint := read_constraint(item):
            constraints.append(constraint)

    def read_query(self, table: Draft, query: str) -> None:
        for column in query_columns(query, table, self.catalogue):
            if not table.has_column(column.name):
                table.add_column(self.selected(column))
        if unknown := [column.name for column in table.columns.values() if not column.type]:
            reason = f"the type of {table.name}.{unknown[0]} is computed by a query"
            self._doubt([table], Unchecked(table.location, reason, Cause.NOT_FOLLOWED))

    def selected(self, column: ServerColumn) -> ServerColumn:
        """What a table that is made from a query keeps of a column."""
        return column

    def _alter_table(self, cursor: Cursor) -> None:
        optional, only = cursor.take("IF EXISTS"), cursor.take("ONLY")
        path = cursor.path()
        cursor.take("*")
        self.subject = table = self.catalogue.find(path)
        actions = [action for action in cursor.items() if not action.at(*self.harmless_actions)]
        if table:
            # Both engines carry out a statement's DROPs first, wherever they stand in it.
            self.alter_table(
                table, sorted(actions, key=lambda action: not action.at("DROP")), only=bool(only)
            )
        elif actions and not self.alter_other(path, actions[0]) and not optional:
            # A dump may open by dropping the constraints and defaults of tables that it has yet to create.
            if not all("DROP" in (action.word(), action.word(3)) for action in actions):
                raise self.catalogue.missing(path)
            self.tolerate(cursor, self.catalogue.missing(path))

    def alter_other(self, path: Sequence[str], action: Cursor) -> bool:
        """Whether ALTER TABLE is about something that is no table."""
        view = self.catalogue.find_view(path)
        if view and action.take("RENAME TO"):
            self.rename_view(view, self.catalogue.new_name([*path[:-1], action.name()]))
        elif view and action.take("SET SCHEMA"):
            self.rename_view(view, self.catalogue.new_name([action.name(), path[-1]]))
        return view is not None

    def rename_view(self, view: SchemaObject, name: str) -> None:
        objects = self.catalogue.objects
        objects[objects.index(view)] = replace(view, name=name, table=name)

    def _drop_table(self, cursor: Cursor) -> None:
        only_temporary = cursor.word(-2) == "TEMPORARY"
        for table in self._dropped(cursor, self.catalogue.find):
            if table.temporary or not only_temporary:
                self.catalogue.drop(table)
                self._cascade(cursor, table.name)

    def _dropped(self, cursor: Cursor, find: Callable[[Sequence[str]], _T | None]) -> list[_T]:
        """Those of the tables or views that a DROP lists which exist."""
        optional = cursor.take("IF EXISTS")
        found = {path: find(path) for path in (tuple(item.path()) for item in cursor.items())}
        for path in (path for path, each in found.items() if each is None and not optional):
            self.tolerate(cursor, self.catalogue.missing(path))
        return [each for each in found.values() if each]

    def _cascade(self, cursor: Cursor, name: str) -> None:
        if cursor.tokens[-1].word == "CASCADE":
            self.catalogue.drop_views_on(name)

    def _create_view(self, cursor: Cursor) -> None:
        cursor.take("IF NOT EXISTS")
        name = self.catalogue.new_name(cursor.path())
        self._record(SchemaObject(ObjectKind.VIEW, name, name, cursor.statement.text, cursor.span))

    def _drop_view(self, cursor: Cursor) -> None:
        for view in self._dropped(cursor, self.catalogue.find_view):
            self.catalogue.objects = [o for o in self.catalogue.objects if o.table != view.name]
            self._cascade(cursor, view.name)

    def _create_trigger(self, cursor: Cursor) -> None:
        cursor.take("IF NOT EXISTS")
        name = cursor.path()[-1]
        table = self._trigger_table(cursor) or ""
        self._record(SchemaObject(ObjectKind.TRIGGER, name, table, cursor.statement.text, cursor.span))

    def _drop_trigger(self, cursor: Cursor) -> None:
        optional, name, table = cursor.take("IF EXISTS"), cursor.path()[-1], self._trigger_table(cursor)
        triggers = (o for o in self.catalogue.objects if o.kind is ObjectKind.TRIGGER)
        named = [o for o in triggers if o.name == name and table in (None, o.table)]
        self.catalogue.objects = [o for o in self.catalogue.objects if o not in named]
        if not (named or optional):
            self.tolerate(cursor, self.catalogue.missing([name]))

    def _trigger_table(self, cursor: Cursor) -> str | None:
        cursor.skip_to(["ON"])
        if not cursor.take("ON"):
            return None
        path = cursor.path()
        return table.name if (table := self.catalogue.find(path)) else self.catalogue.new_name(path)

    def _record(self, new: SchemaObject) -> None:
        others = [
            o for o in self.catalogue.objects if (o.kind, o.name, o.table) != (new.kind, new.name, new.table)
        ]
        self.catalogue.objects = [*others, new]

    def _create_routine(self, cursor: Cursor) -> None:
        cursor.take("IF NOT EXISTS")
        self.dynamic.routines[fold(cursor.path()[-1])] = cursor.statement.text

    @abstractmethod
    def define_table(self, table: Draft, cursor: Cursor) -> None:
        """Read what follows a new table's name."""

    @abstractmethod
    def alter_table(self, table: Draft, actions: Sequence[Cursor], *, only: bool) -> None: ...

    @abstractmethod
    def settled(self, table: Draft) -> Draft:
        """A copy of the table, with what depends on the rest of the schema filled in."""
