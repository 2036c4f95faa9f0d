"""The connection that a replay runs on, and the ways in which it gets a valid statement accepted."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress

import apsw

from idlint.engine import stubs
from idlint.engine.sqlite import connect
from idlint.model.schema import Stubs, fold
from idlint.read.limits import REPLAY_PAGES, STATEMENT_STEPS
from idlint.sql.names import KEYWORDS, quote
from idlint.sql.tokens import TokenKind, tokenize

#: apsw raises ValueError for a NUL in the text or an error message that is not UTF-8.
FAILURES = (apsw.Error, MemoryError, ValueError)

_STEPS_A_CALL = 100_000
_BEFORE_NO_CALL = frozenset({"INTO", "VIEW", "WITH", "RECURSIVE", "AS", "FROM", "JOIN", "EXISTS"})
_TABLE_VALUED = ("json_", "jsonb_", "pragma_")


class Sandbox:
    def __init__(self) -> None:
        self.db = connect()
        self.stubs = Stubs()
        #: What the input has asked for. Enforcing it would only make seed rows fail.
        self.foreign_keys = False
        #: What the running statement may still take. idlint's own queries have no limit.
        self._steps_left = math.inf
        self._pages = REPLAY_PAGES
        # Rows are wanted as they were written, and what does not fire cannot explode.
        self.db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
        self.db.execute(f"PRAGMA max_page_count = {self._pages}").fetchall()
        self.db.set_progress_handler(self._is_runaway, _STEPS_A_CALL)

    def run(self, sql: str) -> None:
        self._steps_left = STATEMENT_STEPS
        try:
            for _ in self.db.execute(sql, can_cache=False):
                pass
        finally:
            self._steps_left = math.inf

    def compile(self, sql: str) -> None:
        """Raise the error that a statement has before it runs, if it has one."""
        cursor = self.db.cursor()
        cursor.exec_trace = lambda *_: False
        with suppress(apsw.ExecTraceAbort):
            cursor.execute(sql, can_cache=False)

    def parse(self, sql: str) -> None:
        """Raise only a syntax error. Some pragmas act as soon as they are compiled."""
        authorizer, self.db.authorizer = self.db.authorizer, lambda *_: apsw.SQLITE_IGNORE
        try:
            self.compile(sql)
        finally:
            self.db.authorizer = authorizer

    def define(self, sql: str, table: str | None) -> bool:
        """Run DDL, and say whether it changed the main schema."""
        before = self._version()
        keys_follow = self.foreign_keys and self._is_legacy() and sql[:5].upper() == "ALTER"
        with self._legacy_renames() if keys_follow else nullcontext():
            try:
                self._run_with_stubs(sql)
            except apsw.Error as error:
                self._retry(sql, table, error)
        return self._version() != before

    def stubs_for(self, texts: Iterable[str], tables: Iterable[str]) -> Stubs:
        """The stubs so far, and those that defaults, views and triggers will need once they are used."""
        functions, collations = [], []
        for tokens in map(tokenize, texts):
            for n, token in enumerate(tokens):
                before = tokens[n - 1].word if n else ""
                if before == "COLLATE":
                    collations.append(fold(token.name))
                elif token.word == "(" and n and tokens[n - 1].kind is TokenKind.WORD:
                    names_a_table_or_type = n > 1 and tokens[n - 2].word in _BEFORE_NO_CALL
                    functions += [] if names_a_table_or_type else [fold(tokens[n - 1].name)]
        if not functions and not collations:
            return self.stubs
        known = {fold(str(row[0])) for row in self.db.execute("PRAGMA function_list")}
        known |= KEYWORDS | {fold(name) for name in tables}
        known_collations = {fold(str(row[1])) for row in self.db.execute("PRAGMA collation_list")}
        wanted = Stubs(
            functions=tuple(n for n in functions if n not in known and not n.startswith(_TABLE_VALUED)),
            collations=tuple(name for name in collations if name not in known_collations),
        )
        return stubs.merged(self.stubs, wanted)

    def _retry(self, sql: str, table: str | None, error: apsw.Error) -> None:
        message = str(error)
        if isinstance(error, apsw.FullError) and "SELECT" not in sql.upper():
            self._pages += 64
            self.run(f"PRAGMA max_page_count = {self._pages}")
            self._run_with_stubs(sql)
        elif message.startswith(("error in view", "error in trigger")):
            # Before 3.25 a rename did not look into views and triggers, and old migrations rely on that.
            with self._legacy_renames():
                self._run_with_stubs(sql)
        elif table and (isinstance(error, apsw.ConstraintError) or message.startswith("Cannot add a")):
            # Rows decided this, and they are not the real ones: some of the data statements were not run.
            self.run(f"DELETE FROM {quote(table)}")
            self._run_with_stubs(sql)
        else:
            raise error

    def _run_with_stubs(self, sql: str) -> None:
        while True:
            try:
                return self.run(sql)
            except apsw.SQLError as error:
                stub = stubs.missing(str(error), sql)
                if stub is None or stubs.merged(self.stubs, stub) == self.stubs:
                    raise
                stubs.register(self.db, stub)
                self.stubs = stubs.merged(self.stubs, stub)

    @contextmanager
    def _legacy_renames(self) -> Iterator[None]:
        """Rename as before SQLite 3.25, with foreign keys enforced so that other tables' keys follow."""
        before = self._is_legacy()
        self.run("PRAGMA legacy_alter_table = ON; PRAGMA foreign_keys = ON")
        try:
            yield
        finally:
            with suppress(apsw.Error):
                self.run(f"PRAGMA legacy_alter_table = {before}; PRAGMA foreign_keys = OFF")

    def _is_legacy(self) -> bool:
        return bool(self.db.config(apsw.SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, -1))

    def _version(self) -> object:
        return self.db.execute("PRAGMA main.schema_version").get

    def _is_runaway(self) -> bool:
        self._steps_left -= _STEPS_A_CALL
        return self._steps_left < 0
