"""A sample of the rows in a script's INSERTs and COPY blocks, and how many there are. Nothing is run."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from idlint.model.engine import Dialect
from idlint.model.evidence import Sample, Value
from idlint.model.location import Location
from idlint.model.schema import Storage, Table
from idlint.model.server import ServerColumn
from idlint.read.limits import SAMPLE_ROWS, SAMPLE_TEXT
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.cursor import Cursor, UnreadError, cursor_over
from idlint.read.server.draft import Draft
from idlint.read.server.literals import cells_in, copied_value, is_sampled, literal_value, rows_in
from idlint.read.statements import Statement
from idlint.sql.tokens import Token, TokenKind

WRITES = ("INSERT", "REPLACE", "COPY", "UPDATE", "DELETE", "TRUNCATE", "MERGE")
_MODIFIERS = ("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "QUICK", "IGNORE", "INTO", "FROM", "TABLE", "ONLY")
_LONGEST_HEAD = 4000
#: What mysqldump, phpMyAdmin and pg_dump write before a table's rows.
_DUMP_MARK = r"-- (?:Dumping data for table|Data for Name:)|\A\s*(?:LOCK TABLES `[^`]+` WRITE;)"


@dataclass(slots=True)
class _Rows:
    location: Location
    #: The sampled values of each column that every statement so far has given as literals.
    values: dict[ServerColumn, list[Value]] | None = None
    sampled: int = 0
    #: The statements that were read through; their rows; their characters.
    statements: int = 0
    rows: int = 0
    text: int = 0
    #: Those that were not.
    more_statements: int = 0
    more_text: int = 0
    #: An UPDATE or its kin has changed rows in a way that only a server could follow.
    is_stale: bool = False

    @property
    def total(self) -> int:
        """Exact for COPY and for one row a statement. Past the counted text, it goes by length."""
        if self.rows == self.statements:
            return self.rows + self.more_statements
        return self.rows + round(self.more_text * self.rows / max(self.text, 1))


@dataclass(slots=True)
class RowSamples:
    catalogue: Catalogue
    _tables: dict[Draft, _Rows] = field(default_factory=dict)
    _is_dump: bool = False
    _text: int = 0

    def see(self, verb: str, statement: Statement) -> None:
        """Take note of any statement that is not DDL."""
        self._is_dump = self._is_dump or bool(re.search(_DUMP_MARK, statement.source[:500]))
        if verb not in WRITES:
            return
        cursor = at_table(statement, _head(statement))
        # Rows never decide the schema, so a statement that cannot be followed is no loss.
        with suppress(UnreadError):
            if table := self.catalogue.find(cursor.path()):
                self._apply(verb, table, cursor)

    def sample(self, draft: Draft, table: Table, *, may_be_dump: bool) -> Sample | None:
        rows = self._tables.get(draft)
        if rows is None or rows.is_stale or not rows.values:
            return None
        present = {(column.name, column.type) for column in table.columns}
        values = {c.name: found for c, found in rows.values.items() if (c.name, c.type) in present}
        is_dump, key = self._is_dump and may_be_dump, table.clustered_index
        # InnoDB is dumped in the order of its key, which is the order of arrival only for a counter.
        is_sorted = is_dump and table.storage is Storage.INNODB and key is not None
        return Sample(
            tuple(values),
            tuple(zip(*values.values(), strict=True)),
            rows.location,
            rows.total if is_dump else None,
            not is_sorted
            or any(c.auto_increment and key and key.columns == (c.name,) for c in table.columns),
        )

    def _apply(self, verb: str, table: Draft, cursor: Cursor) -> None:
        statement = cursor.statement
        if verb not in ("INSERT", "REPLACE", "COPY"):
            if table in self._tables:
                self._tables[table].is_stale = True
            return
        stored = (column for column in table.columns.values() if verb != "COPY" or not column.generated)
        columns = [table.column(name) for name in cursor.names()] if cursor.at("(") else list(stored)
        cursor.take("OVERRIDING SYSTEM VALUE")
        if not (
            cursor.take("FROM STDIN") and cursor.done if verb == "COPY" else cursor.at("VALUES", "VALUE")
        ):
            return
        rows = self._tables.setdefault(table, _Rows(statement.location))
        if verb == "COPY":
            self._is_dump = True
            rows.rows, rows.statements = rows.rows + statement.repeats, rows.statements + statement.repeats
            _keep(rows, columns, (line.split("\t") for line in statement.copied or ()), None)
        elif rows.text < SAMPLE_TEXT // 16 and self._text < SAMPLE_TEXT:
            self._count(rows, columns, statement, cursor.token.end)
        else:
            rows.more_statements += 1 + statement.repeats
            rows.more_text += len(statement.text) + statement.passed_over

    def _count(self, rows: _Rows, columns: list[ServerColumn], statement: Statement, start: int) -> None:
        found = rows_in(statement.text, start, statement.dialect)
        first = list(islice(found, SAMPLE_ROWS - rows.sampled))
        _keep(rows, columns, (cells_in(row, statement.dialect) for row in first), statement.dialect)
        rows.statements += 1
        rows.rows += len(first) + sum(1 for _ in found)
        rows.text += len(statement.text)
        rows.more_statements += statement.repeats
        rows.more_text += statement.passed_over
        self._text += len(statement.text)


def at_table(statement: Statement, tokens: Iterable[Token]) -> Cursor:
    """A cursor at the name of a data statement's table."""
    cursor = cursor_over(statement, tokens, 1)
    while cursor.take(*_MODIFIERS):
        pass
    return cursor


def _head(statement: Statement) -> list[Token]:
    """The tokens up to the first value."""
    tokens = []
    for token in islice(statement.tokens(), _LONGEST_HEAD):
        tokens.append(token)
        if token.word in ("VALUES", "SELECT", "SET", "WHERE") or token.kind is TokenKind.STRING:
            break
    return tokens


def _keep(
    rows: _Rows, columns: Sequence[ServerColumn], written: Iterable[Sequence[str]], dialect: Dialect | None
) -> None:
    """Add rows to the sample. They are COPY's if there is no dialect."""
    cells = [row for row in islice(written, SAMPLE_ROWS - rows.sampled) if len(row) == len(columns)]
    if not cells:
        return
    before = {column: [] for column in filter(is_sampled, columns)} if rows.values is None else rows.values
    rows.values, rows.sampled = {}, rows.sampled + len(cells)
    for position, column in enumerate(columns):
        if (values := before.get(column)) is not None:
            with suppress(ValueError):
                texts = (row[position] for row in cells)
                values += [
                    literal_value(t, column, dialect) if dialect else copied_value(t, column) for t in texts
                ]
                rows.values[column] = values
