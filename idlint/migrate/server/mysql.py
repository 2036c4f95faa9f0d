"""ALTER statements for MySQL and MariaDB, and what each locks."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.errors import RefusedError
from idlint.migrate.migration import Migration, Step
from idlint.migrate.server.conversion import Conversion, converted_indexes
from idlint.migrate.server.script import Author, group
from idlint.model.difference import Difference, TableDifference
from idlint.model.schema import Column, Origin, Storage, Table
from idlint.model.server import ServerColumn
from idlint.sql.render import MYSQL

_COPIES = "Copies {} and its indexes, and needs room for both. Writes wait until it ends; reads go on."
_TWINS = (
    "Give each column an invisible twin of 16 bytes, and move the foreign keys to the twins. Until the next"
    " step, a write fails unless it keeps the twins equal."
)
_SWAPS = "Put each twin in its column's place, and the foreign keys back as they were."
_STAGED = (
    "MySQL commits each statement by itself. If one fails, every value and key is still there: remove the"
    " cause, and go on from that statement."
)
#: Only MariaDB reads this comment.
_STRICTLY = "/*M! SET STATEMENT sql_mode = 'STRICT_ALL_TABLES' FOR */\n"


def updates_rows(pair: TableDifference) -> bool:
    """Whether the script has to UPDATE the table, which fires its triggers."""
    return bool(_filled(pair))


def _filled(pair: TableDifference) -> list[Column]:
    """The new columns that an UPDATE fills: with its binary log on, MySQL adds none with a random default."""
    return [column for column in pair.columns(pair.added) if column.default]


class MysqlAuthor(Author):
    """A table's keys change in one ALTER, so the old ones go only if the new ones come."""

    write = MYSQL

    def script(self, difference: Difference) -> Migration:
        conversion, copies = Conversion(difference), _COPIES.format("each table")
        twins = [self._convert(*each) for each in conversion.twins()]
        swaps = [self._convert(*each) for each in conversion.swaps()]
        steps = (
            *self._trials(difference),
            *self.guards(difference),
            *group(twins, f"{_TWINS} {copies}"),
            *group(swaps, f"{_SWAPS} {copies}"),
            *(step for pair in difference.changed for step in self._table(pair)),
        )
        is_staged = twins or any(map(updates_rows, difference.changed))
        return Migration(steps, notes=(_STAGED,) if is_staged else ())

    def alter(self, table: Table, clauses: list[str], locking: str = "LOCK=SHARED") -> str:
        """No other engine takes the LOCK clause, so none can run the statement by mistake."""
        return super().alter(table, [*clauses, locking])

    def _convert(self, table: Table, clauses: list[str]) -> str:
        """An ALTER that copies if it drops a foreign key: in place, it fails if foreign_key_checks is off."""
        copies = any(clause.startswith("DROP FOREIGN KEY") for clause in clauses)
        return self.alter(table, clauses, "ALGORITHM=COPY, " * copies + "LOCK=SHARED")

    def _trials(self, difference: Difference) -> list[Step]:
        columns = (c for d in difference.changed for c in d.columns((*d.added, *d.converted, *d.redefaulted)))
        defaults = dict.fromkeys(f"DO {column.default}" for column in columns if column.default)
        return group(list(defaults), "Stop, before anything has changed, if the server lacks a function.")

    def guard(self, offenders: str, message: str) -> str:
        # SIGNAL cannot be conditional outside a stored program. An invalid sql_mode fails instead, and the
        # error quotes it up to its first comma.
        text = self.write.string(message.replace(",", " "))
        return f"SET SESSION sql_mode = IF(\n  EXISTS ({offenders}),\n  {text},\n  @@SESSION.sql_mode\n)"

    def is_not_uuid(self, column: str, pattern: str) -> str:
        # The length is in bytes, so it also stops a character set that is wider than ASCII.
        return f"{column} NOT REGEXP {pattern} OR LENGTH(REPLACE({column}, '-', '')) <> 32"

    def _faults(self, difference: Difference) -> Iterator[tuple[str, str]]:
        """Orphans too: a foreign key that could not come back would leave the script half done."""
        yield from super()._faults(difference)
        name, table_name = self.write.name, self.write.table_name
        for table, key in difference.keys_on_converted():
            pairs = zip(key.columns, key.parent_columns, strict=True)
            joined = " AND ".join(f"p.{name(theirs)} = c.{name(own)}" for own, theirs in pairs)
            present = " AND ".join(f"c.{name(own)} IS NOT NULL" for own in key.columns)
            yield (
                f"SELECT 1 FROM {table_name(table.name)} c WHERE {present}"
                f" AND NOT EXISTS (SELECT 1 FROM {table_name(key.parent)} p WHERE {joined})",
                f"{table.name} has rows that refer to no row of {key.parent}",
            )

    def _conditions(self, pair: TableDifference) -> Iterator[tuple[str, str]]:
        yield from super()._conditions(pair)
        table, string = pair.name, self.write.string
        known = ", ".join(string(index.name) for index in converted_indexes(pair)) or "''"
        for name in pair.converted:
            yield (
                "SELECT 1 FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name ="
                f" {string(table)} AND column_name = {string(name)} AND index_name NOT IN ({known})",
                f"{table}.{name} has an index that the schema does not show",
            )

    def _table(self, pair: TableDifference) -> Iterator[Step]:
        """All but the conversion of its columns."""
        renulled = tuple(name for name in pair.renulled if name not in pair.converted)
        # InnoDB drops the index that it made for a foreign key as soon as another can do its job. One that
        # the conversion has declared anew no longer counts as InnoDB's own.
        dropped = (
            i
            for i in pair.dropped_indexes
            if i.origin is not Origin.FOREIGN_KEY or i in converted_indexes(pair)
        )
        drops = list(map(self.write.drop_key, dropped))
        pair = replace(pair, converted=(), renulled=renulled)
        if updates_rows(pair):
            yield from self._fill(pair)
        clauses = [*drops, *self._clauses(pair)]
        table = pair.new
        if any(column.not_null for column in pair.columns(renulled)):
            yield self._not_null(table, clauses)
        elif pair.changes_columns or (table.storage is not Storage.INNODB and pair.added_indexes):
            yield Step(self.alter(table, clauses), _COPIES.format(table.name))
        elif clauses and table.storage is not Storage.INNODB:
            yield Step(self.alter(table, clauses), f"May copy {table.name}, and writes wait until it ends.")
        elif pair.added_indexes or pair.dropped_indexes:
            work = "Reads all of" if pair.added_indexes else "Rewrites no row of"
            work = "Rebuilds" if table.clustered_index != pair.old.clustered_index else work
            comment = f"{work} {table.name}, while reads and writes go on. It fails rather than block them."
            defaults = [clause for clause in clauses if clause.startswith("ALTER COLUMN")]
            online = [clause for clause in clauses if clause not in defaults]
            yield Step(self.alter(table, online, "ALGORITHM=INPLACE, LOCK=NONE"), comment)
            yield from self._defaults(table, defaults)
        else:
            yield from self._defaults(table, clauses)

    def _not_null(self, table: Table, clauses: list[str]) -> Step:
        """Add NOT NULL in place, so that a NULL is an error. Outside strict mode, a copy makes it zero."""
        if table.storage is not Storage.INNODB:
            raise RefusedError(f"only InnoDB can make a column of {table.name} NOT NULL with no value lost.")
        return Step(
            _STRICTLY + self.alter(table, clauses, "ALGORITHM=INPLACE, LOCK=SHARED"),
            f"{_COPIES.format(table.name)} MySQL does it only under a strict sql_mode, as it has by default.",
        )

    def _defaults(self, table: Table, clauses: list[str]) -> Iterator[Step]:
        if clauses:
            sql = self.alter(table, clauses, "LOCK=DEFAULT")
            yield Step(sql, f"Existing rows of {table.name} keep their values.")

    def _fill(self, pair: TableDifference) -> Iterator[Step]:
        table, name, filled = pair.new, self.write.name, _filled(pair)
        loose = [f"ADD COLUMN {name(column.name)} {column.type}" for column in filled]
        yield Step(self.alter(table, loose), _COPIES.format(table.name))
        values = [
            # A second run must not replace ids that clients have been given.
            *(f"{name(c.name)} = IF({name(c.name)} <=> NULL, {c.default}, {name(c.name)})" for c in filled),
            # Assigning a column to itself keeps ON UPDATE CURRENT_TIMESTAMP from stamping every row.
            *(f"{name(c.name)} = {name(c.name)}" for c in table.columns if ServerColumn.of(c).is_stamped),
        ]
        yield Step(
            f"UPDATE {self.write.table_name(table.name)} SET {', '.join(values)}",
            f"Rewrites and locks every row of {table.name}, in one transaction.",
        )

    def _clauses(self, pair: TableDifference) -> Iterator[str]:
        name, filled = self.write.name, [column.name for column in _filled(pair)]
        yield from (f"DROP COLUMN {name(column)}" for column in pair.dropped)
        restated = dict.fromkeys((*pair.renulled, *filled))
        yield from (f"MODIFY {self.write.column(column)}" for column in pair.columns(restated))
        for column in pair.columns(n for n in pair.redefaulted if n not in restated):
            action = (
                f"SET DEFAULT {self.write.enclosed(column.default)}" if column.default else "DROP DEFAULT"
            )
            yield f"ALTER COLUMN {name(column.name)} {action}"
        for column in pair.columns(n for n in pair.added if n not in filled):
            yield f"ADD COLUMN {self.write.column(column)}" + " FIRST" * (column is pair.new.columns[0])
        yield from (f"ADD {self.write.key(pair.new, index)}" for index in pair.added_indexes)
