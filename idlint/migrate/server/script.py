"""What the two servers' scripts share: their shape, and the checks on the data that open them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from idlint.edit.server.spelling import UUID_TEXT
from idlint.migrate.migration import Step
from idlint.migrate.server.difference import Alteration, Difference
from idlint.model.layout import Runner
from idlint.model.schema import ForeignKey, Index, Table
from idlint.sql.render import Writer


@dataclass(frozen=True, slots=True)
class Script:
    steps: tuple[Step, ...]
    outside_transaction: bool
    notes: tuple[str, ...] = ()


def group(statements: list[str], comment: str) -> list[Step]:
    """Statements under one comment."""
    return [Step(sql, "" if position else comment) for position, sql in enumerate(statements)]


class Author(ABC):
    """Writes one server's scripts."""

    write: ClassVar[Writer]
    #: What follows the table's name in ALTER TABLE.
    after_table: ClassVar[str] = ""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    @abstractmethod
    def script(self, alteration: Alteration) -> Script: ...

    @abstractmethod
    def guard(self, offenders: str, message: str) -> str:
        """A statement that fails with the message if the query finds a row."""

    @abstractmethod
    def is_not_uuid(self, column: str, pattern: str) -> str: ...

    def alter(self, table: Table, clauses: list[str]) -> str:
        head = f"ALTER TABLE {self.write.table_name(table.name)}{self.after_table}"
        return f"{head} {clauses[0]}" if len(clauses) == 1 else f"{head}\n  " + ",\n  ".join(clauses)

    def guards(self, alteration: Alteration) -> list[Step]:
        """Checks that stop the script, before it has changed anything, if the rows do not fit."""
        found = [pair for difference in alteration.tables for pair in self._conditions(difference)]
        found += [self._orphans(table, key) for table, key in self.revalidated(alteration)]
        comment = "Stop, before anything has changed, if the rows do not fit. Each check reads its table."
        return group(
            [self.guard(rows, f"idlint: {message}") for rows, message in dict.fromkeys(found)], comment
        )

    def revalidated(self, alteration: Alteration) -> list[tuple[Table, ForeignKey]]:
        """The foreign keys whose failure to come back would leave the script half done."""
        return []

    def _conditions(self, difference: Difference) -> Iterator[tuple[str, str]]:
        table = difference.new
        rows = f"SELECT 1 FROM {self.write.table_name(table.name)}"
        for column in difference.columns(difference.renulled):
            if column.not_null:
                yield (
                    f"{rows} WHERE {self.write.name(column.name)} IS NULL",
                    f"{table.name}.{column.name} holds NULL",
                )
        for name in difference.converted:
            malformed = self.is_not_uuid(self.write.name(name), f"'^{UUID_TEXT}$'")
            yield f"{rows} WHERE {malformed}", f"{table.name}.{name} holds a value that is not a UUID"
        for index in table.unique_indexes:
            is_affected = index.name in difference.added_indexes or set(index.columns) & set(
                difference.converted
            )
            if is_affected and not self._is_known_unique(difference, index):
                message = f"{table.name} has duplicate rows for {' and '.join(index.columns)}"
                yield f"{rows} {self._repeats(difference, index)}", message

    def _is_known_unique(self, difference: Difference, index: Index) -> bool:
        """New columns get distinct values, and an old key vouches for any that contains it."""
        if any(part.column is None or part.column in difference.added for part in index.parts):
            return True
        old_keys = (set(key.columns) for key in difference.old.unique_indexes)
        return any(key <= set(index.columns) - set(difference.converted) for key in old_keys)

    def _repeats(self, difference: Difference, index: Index) -> str:
        present = " AND ".join(f"{self.write.name(name)} IS NOT NULL" for name in index.columns)
        # Two spellings of one UUID become one value.
        terms = (
            f"lower(replace({self.write.name(name)}, '-', ''))"
            if name in difference.converted
            else self.write.name(name)
            for name in index.columns
        )
        return f"WHERE {present} GROUP BY {', '.join(terms)} HAVING count(*) > 1"

    def _orphans(self, table: Table, key: ForeignKey) -> tuple[str, str]:
        name, table_name = self.write.name, self.write.table_name
        pairs = zip(key.columns, key.parent_columns, strict=True)
        joined = " AND ".join(f"p.{name(theirs)} = c.{name(own)}" for own, theirs in pairs)
        present = " AND ".join(f"c.{name(own)} IS NOT NULL" for own in key.columns)
        return (
            f"SELECT 1 FROM {table_name(table.name)} c WHERE {present}"
            f" AND NOT EXISTS (SELECT 1 FROM {table_name(key.parent)} p WHERE {joined})",
            f"{table.name} has rows that refer to no row of {key.parent}",
        )
