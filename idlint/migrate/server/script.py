"""What the two servers' scripts share: ALTER TABLE, and the checks on the rows that open them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from idlint.edit.server.spelling import UUID_TEXT
from idlint.migrate.migration import Migration, Step
from idlint.model.difference import Difference, TableDifference
from idlint.model.layout import Runner
from idlint.model.schema import Index, Table
from idlint.sql.render import Writer


def group(statements: list[str], comment: str) -> list[Step]:
    """Statements under one comment."""
    return [Step(sql, "" if position else comment) for position, sql in enumerate(statements)]


class Author(ABC):
    """Writes one server's scripts."""

    write: ClassVar[Writer]
    #: What follows the table's name in ALTER TABLE.
    after_table: ClassVar[str] = ""

    def __init__(self, runner: Runner, *, is_wrapped: bool = False) -> None:
        """With `is_wrapped`, the runner starts a transaction unless the file opts out."""
        self.runner, self.is_wrapped = runner, is_wrapped

    @abstractmethod
    def script(self, difference: Difference) -> Migration:
        """The steps in one direction, with their notes."""

    @abstractmethod
    def guard(self, offenders: str, message: str) -> str:
        """A statement that fails with the message if the query finds a row."""

    @abstractmethod
    def is_not_uuid(self, column: str, pattern: str) -> str: ...

    def alter(self, table: Table, clauses: list[str]) -> str:
        head = f"ALTER TABLE {self.write.table_name(table.name)}{self.after_table}"
        return f"{head} {clauses[0]}" if len(clauses) == 1 else f"{head}\n  " + ",\n  ".join(clauses)

    def guards(self, difference: Difference) -> list[Step]:
        """Checks that stop the script, before it has changed anything, if the rows do not fit."""
        found = dict.fromkeys(self._faults(difference))
        comment = "Stop, before anything has changed, if the rows do not fit. Each check reads its table."
        return group([self.guard(rows, f"idlint: {message}") for rows, message in found], comment)

    def _faults(self, difference: Difference) -> Iterator[tuple[str, str]]:
        """Each query that must find no row, with what it means if it does."""
        return (each for pair in difference.changed for each in self._conditions(pair))

    def _conditions(self, pair: TableDifference) -> Iterator[tuple[str, str]]:
        table = pair.new
        rows = f"SELECT 1 FROM {self.write.table_name(table.name)}"
        for column in pair.columns(pair.renulled):
            if column.not_null:
                yield (
                    f"{rows} WHERE {self.write.name(column.name)} IS NULL",
                    f"{table.name}.{column.name} holds NULL",
                )
        for name in pair.converted:
            malformed = self.is_not_uuid(self.write.name(name), f"'^{UUID_TEXT}$'")
            yield f"{rows} WHERE {malformed}", f"{table.name}.{name} holds a value that is not a UUID"
        for index in pair.new_keys:
            # An old key vouches for any that contains it.
            unchanged = set(index.columns) - set(pair.converted)
            if not any(set(key.columns) <= unchanged for key in pair.old.unique_indexes):
                message = f"{table.name} has duplicate rows for {' and '.join(index.columns)}"
                yield f"{rows} {self._repeats(pair, index)}", message

    def _repeats(self, pair: TableDifference, index: Index) -> str:
        present = " AND ".join(f"{self.write.name(name)} IS NOT NULL" for name in index.columns)
        # Two spellings of one UUID become one value.
        terms = (
            f"lower(replace({self.write.name(name)}, '-', ''))"
            if name in pair.converted
            else self.write.name(name)
            for name in index.columns
        )
        return f"WHERE {present} GROUP BY {', '.join(terms)} HAVING count(*) > 1"
