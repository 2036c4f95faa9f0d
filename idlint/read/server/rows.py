"""Data statements: a sample and a count of their rows, and whether their names exist. Nothing is run."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from idlint.model.engine import Dialect
from idlint.model.evidence import Sample, Value
from idlint.model.location import Location
from idlint.model.schema import Storage, Table
from idlint.model.server import ServerColumn
from idlint.read.limits import MOST_TOKENS, SAMPLE_ROWS, SAMPLE_TEXT
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.cursor import Cursor, UnreadError, cursor_over
from idlint.read.server.draft import Draft
from idlint.read.server.literals import cells_in, copied_value, is_sampled, literal_value, rows_in
from idlint.read.statements import Statement
from idlint.sql.names import KEYWORDS
from idlint.sql.tokens import Token, TokenKind

WRITES = ("INSERT", "REPLACE", "COPY", "UPDATE", "DELETE", "TRUNCATE", "MERGE")
_MODIFIERS = ("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "QUICK", "IGNORE", "INTO", "FROM", "TABLE", "ONLY")
_LONGEST_HEAD = 4000
#: What mysqldump, phpMyAdmin and pg_dump write before a table's rows.
_DUMP_MARK = r"-- (?:Dumping data for table|Data for Name:)|\A\s*(?:LOCK TABLES `[^`]+` WRITE;)"
_BEFORE_COLUMN = ("SET", ",", "WHERE", "AND", "OR")
_AFTER_COLUMN = ("=", "<>", "!=", "<", ">", "<=", ">=", "IS", "IN", "LIKE")
_NOT_COLUMNS = KEYWORDS | {"ctid", "xmin", "xmax", "tableoid", "_rowid"}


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
    may_be_dump: bool
    _tables: dict[Draft, _Rows] = field(default_factory=dict)
    _is_dump: bool = False
    _text: int = 0

    def see(self, verb: str, statement: Statement) -> None:
        """Take note of any statement that is not DDL."""
        self._is_dump = self._is_dump or bool(re.search(_DUMP_MARK, statement.source[:500]))
        if verb not in WRITES:
            return
        cursor = _at_table(statement, _head(statement))
        # Rows never decide the schema, so a statement that cannot be followed is no loss.
        with suppress(UnreadError):
            if table := self.catalogue.find(cursor.path()):
                self._apply(verb, table, cursor)

    def sampled(self, draft: Draft, table: Table) -> Table:
        """The table, with the rows that went into its draft."""
        rows = self._tables.get(draft)
        if rows is None or rows.is_stale or not rows.values:
            return table
        present = {(column.name, column.type) for column in table.columns}
        values = {c.name: found for c, found in rows.values.items() if (c.name, c.type) in present}
        is_dump, key = self._is_dump and self.may_be_dump, table.clustered_index
        # InnoDB is dumped in the order of its key, which is the order of arrival only for a counter.
        is_sorted = is_dump and table.storage is Storage.INNODB and key is not None
        in_order = not is_sorted or any(
            c.auto_increment and key and key.columns == (c.name,) for c in table.columns
        )
        kept, total = tuple(zip(*values.values(), strict=True)), rows.total if is_dump else None
        return replace(table, sample=Sample(tuple(values), kept, rows.location, total, in_order))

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


def require_names(verb: str, statement: Statement, catalogue: Catalogue) -> None:
    """Raises MissingError unless the table and columns that a data statement plainly names exist.

    Subqueries and joins are left alone: a name there may be another table's.
    """
    cursor = _at_table(statement, islice(statement.tokens(), MOST_TOKENS))
    path = cursor.path()
    if (table := catalogue.find(path)) is None:
        # MySQL's DELETE of several tables starts with their aliases.
        is_alias = verb == "DELETE" and cursor.at("FROM", "USING", ",")
        if not (is_alias or len(path) > 1 or path[0].startswith("pg_") or catalogue.find_view(path)):
            raise catalogue.missing(path)
    elif cursor.at("(") and not table.unchecked:
        table.spell(cursor.names())
    elif cursor.at("SET", "WHERE") and not table.unchecked:
        while not (cursor.done or cursor.at("FROM")):
            if cursor.skip().word in _BEFORE_COLUMN and cursor.word(1) in _AFTER_COLUMN:
                is_name = cursor.token.kind in (TokenKind.WORD, TokenKind.QUOTED)
                if is_name and cursor.word().lower() not in _NOT_COLUMNS:
                    table.column(cursor.name())


def _at_table(statement: Statement, tokens: Iterable[Token]) -> Cursor:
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
