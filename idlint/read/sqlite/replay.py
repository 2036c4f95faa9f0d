"""Runs a schema's statements one at a time. Everything here happens inside a Worker."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import apsw

from idlint.engine.database import file_settings, open_readonly
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.location import Cause, Unchecked
from idlint.model.schema import ObjectKind, Schema
from idlint.read import limits
from idlint.read.intake import Intake
from idlint.read.replay import Replay
from idlint.read.scripts import SchemaSource
from idlint.read.sqlite import failures, libsql
from idlint.read.sqlite.catalogue import SqliteCatalogue, is_shadow
from idlint.read.sqlite.places import SchemaPlaces
from idlint.read.sqlite.sandbox import FAILURES, Sandbox
from idlint.read.statements import Statement, split
from idlint.sql.names import quote
from idlint.sql.opening import Opening, opening
from idlint.sql.outline import ColumnOutline
from idlint.sql.tokens import TokenKind

_SETTINGS = frozenset({"page_size", "cache_size", "journal_mode", "synchronous"})
# None of these changes a table. Transactions stay out so that a stopped statement undoes nothing else.
_IDLE = frozenset(
    {"BEGIN", "COMMIT", "END", "RELEASE", "ROLLBACK", "SAVEPOINT"}
    | {"ANALYZE", "DETACH", "EXPLAIN", "PRAGMA", "REINDEX", "SELECT", "VACUUM", "VALUES"}
)
_DUMPED_INSERT = r"INSERT INTO .*?[^ ] VALUES\("


class SqliteReplay(Replay):
    def __init__(self, source: SchemaSource, intake: Intake) -> None:
        super().__init__(source, intake)
        self._sandbox, self._places = Sandbox(), SchemaPlaces()
        self._pragmas: dict[str, str] = {}
        self._virtual: list[str] = []
        #: Tables whose CREATE failed. What then fails for want of them is no news.
        self._unread: set[str] = set()
        self._runaways = self._inserted_text = 0
        self._is_dump = False

    def read(self, kept: Collection[str] = ()) -> Schema:
        with closing(self._sandbox.db):
            if not self.source.is_database:
                return super().read(kept)
            self.apply(self.intake.admit(_stored_statements(self.source.files[0], self.source.path)))
            return replace(self.state(), pragmas=file_settings(self.source.files[0]))

    def apply(self, statements: Iterable[Statement]) -> None:
        self._places.begin_file()
        for statement in statements:
            self._attempt(statement)
            self.require_few_tables(len(self._places.tables))

    def schema(self) -> Schema:
        catalogue = SqliteCatalogue(self._sandbox.db, self._places)
        objects = tuple(catalogue.objects())
        tables = tuple(catalogue.sampled(table, is_dump=self._is_dump) for table in catalogue.tables())
        texts = [column.default for table in tables for column in table.columns if column.default]
        texts += (each.sql for each in objects if each.kind is not ObjectKind.VIRTUAL_TABLE)
        return Schema(
            self.source.path,
            Dialect.SQLITE,
            self.source.layout,
            tables,
            objects,
            annotations=tuple(self._places.strays),
            pragmas=dict(self._pragmas),
            stubs=self._sandbox.stubs_for(texts, [*self._places.tables, *self._places.objects]),
        )

    def _attempt(self, statement: Statement, *, may_split: bool = True) -> None:
        head = opening(statement.text)
        try:
            self._apply(statement, head)
        except FAILURES as error:
            self._failed(statement, head, error, may_split)

    def _apply(self, statement: Statement, head: Opening) -> None:
        if column := libsql.new_definition(statement, head):
            self._alter_column(statement, head, column)
            return
        if head.verb in ("CREATE", "ALTER", "DROP"):
            self._define(statement, head)
            return
        is_backup = head.verb == "VACUUM" and any(t.word == "INTO" for t in islice(statement.tokens(), 4))
        if head.verb == "ATTACH" or is_backup:
            reason = "this statement was not run: it opens a file"
            self._report(head, Unchecked(statement.location, reason, Cause.NOT_FOLLOWED))
        elif head.verb in _IDLE:
            if failures.resumptions(statement):
                self._sandbox.parse(statement.text)
            if statement.holds_data:
                self._check(statement, head)
            self._note(statement, head)
        elif head.verb == "INSERT":
            self._insert(statement, head)
        elif statement.text and not statement.truncated and self._runaways < limits.MOST_RUNAWAYS:
            self._sandbox.run(statement.text)
        self._places.annotate(statement, head)

    def _check(self, statement: Statement, head: Opening) -> None:
        """For the history, find the errors of a data statement that the replay has no need to run."""
        if self.intake.is_recording and not statement.truncated:
            try:
                self._sandbox.compile(statement.text)
            except FAILURES as error:
                self.intake.record(failures.explain(statement, error), is_certain=self._is_known(head, error))

    def _note(self, statement: Statement, head: Opening) -> None:
        # This is how the shell's .dump and Python's iterdump begin.
        if statement.text == "BEGIN TRANSACTION" and not self._places.tables:
            self._is_dump = not self.source.layout.is_migrations
        name = head.name
        value = "".join(token.name for token in head.rest if token.word not in ("=", "(", ")", "+")).lower()
        if head.verb != "PRAGMA" or not value:
            return
        is_on = value in ("1", "on", "true", "yes")
        if name in _SETTINGS:
            self._pragmas[name] = value
        elif name == "foreign_keys":
            self._sandbox.foreign_keys = is_on
        elif name == "legacy_alter_table":
            self._sandbox.run(f"PRAGMA legacy_alter_table = {is_on}")

    def _define(self, statement: Statement, head: Opening) -> None:
        name = head.name
        if name.startswith("sqlite_") and head.noun == "TABLE":
            return
        if head.noun == "VIRTUAL":
            self._virtual.append(name)
        try:
            changed = self._sandbox.define(statement.text, head.own_table)
        except apsw.SQLError as error:
            if failures.cause_of(error) is not Cause.EXISTS:
                raise
            has_owner = any(is_shadow(name, owner) for owner in self._virtual)
            if head.noun == "TABLE" and not self._places.find(name) and has_owner:
                return
            if head.noun != "VIRTUAL" or not self._drop_shadows(name):
                raise
            changed = self._sandbox.define(statement.text, None)
        if changed:
            self._places.record(statement, head)
        else:
            self._places.annotate(statement, head)

    def _alter_column(self, statement: Statement, head: Opening, column: ColumnOutline) -> None:
        try:
            libsql.alter_column(self._sandbox, head.name, statement, column)
        except libsql.AlterColumnError as error:
            self._report(head, Unchecked(statement.location, str(error)))
            return
        self._places.redefine(statement, head, column)
        # The schema is known, but a review cannot run this migration.
        self.intake.record(Unchecked(statement.location, "only libSQL runs this ALTER COLUMN"))

    def _drop_shadows(self, virtual_table: str) -> bool:
        """After a VACUUM, a dump lists a virtual table behind the tables that it wants to make itself."""
        shadows = [name for name in self._places.tables if is_shadow(name, virtual_table)]
        for name in shadows:
            self._sandbox.run(f"DROP TABLE {quote(name)}")
            del self._places.tables[name]
        return bool(shadows)

    def _insert(self, statement: Statement, head: Opening) -> None:
        if head.name in ("sqlite_master", "sqlite_schema"):
            self._define_dumped_virtual_table(statement)
            return
        table = self._places.find(head.own_table)
        is_wanted = self._inserted_text < limits.SAMPLE_TEXT
        if table:
            self._is_dump = self._is_dump and re.match(_DUMPED_INSERT, statement.text[:4000]) is not None
            table.first_insert = table.first_insert or statement.location
            is_wanted &= table.inserts < limits.SAMPLE_ROWS and table.inserted_text < limits.SAMPLE_TEXT // 16
            table.inserts += 1 + statement.repeats
            table.inserted_text += len(statement.text)
        if is_wanted and self._runaways < limits.MOST_RUNAWAYS:
            sql = _first_rows(statement) if statement.truncated else statement.text
            self._inserted_text += len(sql)
            self._sandbox.run(sql)
        else:
            self._check(statement, head)

    def _define_dumped_virtual_table(self, statement: Statement) -> None:
        """`.dump` writes a virtual table straight into sqlite_schema, which the sandbox forbids."""
        for token in statement.tokens():
            if token.kind is TokenKind.STRING and token.name.upper().startswith("CREATE VIRTUAL TABLE"):
                inner = replace(statement, text=token.name, offset=statement.offset + token.start + 1)
                self._attempt(inner, may_split=False)
                return
        reason = "this statement writes to sqlite_schema"
        self.intake.report(Unchecked(statement.location, reason, Cause.NOT_FOLLOWED))

    def _failed(self, statement: Statement, head: Opening, error: Exception, may_split: bool) -> None:
        is_runaway = isinstance(error, failures.RUNAWAYS)
        self._runaways += is_runaway
        problem = failures.explain(statement, error)
        if failures.cause_of(error) is not Cause.SYNTAX:
            is_certain = self._is_known(head, error)
            if is_runaway or not self._is_harmless(statement, head, error):
                self._report(head, problem, is_certain=is_certain)
            else:
                self.intake.record(problem, is_certain=is_certain)
        elif may_split and failures.lacks_semicolon(statement, error):
            self.intake.report(problem)
            for part in failures.swallowed(statement):
                self._attempt(part, may_split=False)
        else:
            self._report(head, problem)
            if may_split and not statement.holds_data:
                for part in list(failures.swallowed(statement))[1:]:
                    self._attempt(part, may_split=False)

    def _is_known(self, head: Opening, error: Exception) -> bool:
        """Whether every earlier statement about the table that a failure concerns was applied."""
        table = self._places.find(head.own_table or head.name)
        return failures.missing_table(error) not in self._unread and (table is None or table.complete)

    def _is_harmless(self, statement: Statement, head: Opening, error: Exception) -> bool:
        """Whether the schema is none the worse for a failure, or its cause is already reported."""
        drops_nothing = head.verb == "DROP" and failures.cause_of(error) is Cause.MISSING
        if statement.holds_data or head.verb in _IDLE or drops_nothing:
            return True
        if failures.missing_table(error) not in self._unread:
            return False
        if head.new_name:
            self._unread.add(head.new_name)
        return True

    def _report(self, head: Opening, problem: Unchecked, *, is_certain: bool = True) -> None:
        self.intake.report(problem, is_certain=is_certain)
        if head.verb == "INSERT" or head.own_table is None:
            return
        if table := self._places.find(head.own_table):
            table.complete = False
        else:
            self._unread.add(head.own_table)


def _stored_statements(file: Path, name: str) -> Iterator[Statement]:
    """A database's DDL, with the line numbers that it would have if it were listed in order."""
    query = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid"
    with closing(open_readonly(file, name)) as db:
        try:
            stored = [str(sql) for (sql,) in db.execute(query)]
        except (apsw.Error, UnicodeDecodeError) as error:
            raise IdlintError(f"the schema of {name} cannot be read: {error}.") from None
    lines = 0
    for sql in stored:
        text = sql.replace("\r\n", "\n")
        yield from split(text, name, Dialect.SQLITE, line=lines + 1)
        lines += text.count("\n") + 1


def _first_rows(insert: Statement) -> str:
    """An INSERT that was too long to keep, cut off after a whole row; empty if it has none."""
    depth = rows = end = 0
    before = ""
    for token in insert.tokens():
        if depth == 0 and (before, token.word) == (")", ","):
            rows, end = rows + 1, token.start
            if rows == limits.SAMPLE_ROWS:
                break
        depth += (token.word == "(") - (token.word == ")")
        before = token.word
    return insert.text[:end]
