"""ALTER statements for MySQL and MariaDB, and what each locks."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.errors import RefusedError
from idlint.migrate.migration import Step
from idlint.migrate.server.conversion import Conversion, converted_indexes
from idlint.migrate.server.difference import Alteration, Difference
from idlint.migrate.server.script import Author, Script, group
from idlint.model.schema import Column, ForeignKey, Origin, Storage, Table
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


def updates_rows(difference: Difference) -> bool:
    """Whether the script has to UPDATE the table, which fires its triggers."""
    return bool(_filled(difference))


def _filled(difference: Difference) -> list[Column]:
    """With its binary log on, MySQL refuses to add a column whose default is random."""
    return [column for column in difference.columns(difference.added) if column.default]


class MysqlAuthor(Author):
    """A table's keys change in one ALTER, so the old ones go only if the new ones come."""

    write = MYSQL

    def script(self, alteration: Alteration) -> Script:
        conversion, copies = Conversion(alteration), _COPIES.format("each table")
        twins = [self._convert(*each) for each in conversion.twins()]
        swaps = [self._convert(*each) for each in conversion.swaps()]
        steps = (
            *self._trials(alteration),
            *self.guards(alteration),
            *group(twins, f"{_TWINS} {copies}"),
            *group(swaps, f"{_SWAPS} {copies}"),
            *(step for difference in alteration.tables for step in self._table(difference)),
        )
        is_staged = twins or any(map(updates_rows, alteration.tables))
        return Script(steps, False, (_STAGED,) if is_staged else ())

    def alter(self, table: Table, clauses: list[str], locking: str = "LOCK=SHARED") -> str:
        """No other engine takes the LOCK clause, so none can run the statement by mistake."""
        return super().alter(table, [*clauses, locking])

    def _convert(self, table: Table, clauses: list[str]) -> str:
        """With foreign_key_checks off, MySQL would replace a foreign key in place, and fail to find it."""
        copies = any(clause.startswith("DROP FOREIGN KEY") for clause in clauses)
        return self.alter(table, clauses, "ALGORITHM=COPY, " * copies + "LOCK=SHARED")

    def _trials(self, alteration: Alteration) -> list[Step]:
        columns = (c for d in alteration.tables for c in d.columns((*d.added, *d.converted, *d.redefaulted)))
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

    def revalidated(self, alteration: Alteration) -> list[tuple[Table, ForeignKey]]:
        return alteration.keys_on_converted()

    def _conditions(self, difference: Difference) -> Iterator[tuple[str, str]]:
        yield from super()._conditions(difference)
        table, string = difference.old.name, self.write.string
        known = ", ".join(string(index.name) for index in converted_indexes(difference)) or "''"
        for name in difference.converted:
            yield (
                "SELECT 1 FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name ="
                f" {string(table)} AND column_name = {string(name)} AND index_name NOT IN ({known})",
                f"{table}.{name} has an index that the schema does not show",
            )

    def _table(self, difference: Difference) -> Iterator[Step]:
        """All but the conversion of its columns."""
        renulled = tuple(name for name in difference.renulled if name not in difference.converted)
        # The conversion has declared these anew, so InnoDB no longer takes them for its own.
        declared = converted_indexes(difference)
        indexes = (
            replace(i, origin=Origin.STATEMENT) if i in declared and i.origin is Origin.FOREIGN_KEY else i
            for i in difference.old.indexes
        )
        old = replace(difference.old, indexes=tuple(indexes))
        difference = replace(difference, old=old, converted=(), renulled=renulled)
        if updates_rows(difference):
            yield from self._fill(difference)
        clauses = list(self._clauses(difference))
        table = difference.new
        if any(column.not_null for column in difference.columns(renulled)):
            yield self._not_null(table, clauses)
        elif difference.changes_columns or (table.storage is not Storage.INNODB and difference.added_indexes):
            yield Step(self.alter(table, clauses), _COPIES.format(table.name))
        elif clauses and table.storage is not Storage.INNODB:
            yield Step(self.alter(table, clauses), f"May copy {table.name}, and writes wait until it ends.")
        elif difference.added_indexes or difference.dropped_indexes:
            is_rebuilt = table.clustered_index != difference.old.clustered_index
            work = (
                "Rebuilds {}"
                if is_rebuilt
                else "Reads all of {}"
                if difference.added_indexes
                else "Rewrites no row of {}"
            )
            comment = (
                f"{work.format(table.name)}, while reads and writes go on. It fails rather than block them."
            )
            defaults = [clause for clause in clauses if clause.startswith("ALTER COLUMN")]
            online = [clause for clause in clauses if clause not in defaults]
            yield Step(self.alter(table, online, "ALGORITHM=INPLACE, LOCK=NONE"), comment)
            yield from self._defaults(table, defaults)
        else:
            yield from self._defaults(table, clauses)

    def _not_null(self, table: Table, clauses: list[str]) -> Step:
        """Outside strict mode, NOT NULL turns NULL into zero. MySQL will not do that in place."""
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

    def _fill(self, difference: Difference) -> Iterator[Step]:
        table, name, filled = difference.new, self.write.name, _filled(difference)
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

    def _clauses(self, difference: Difference) -> Iterator[str]:
        name, filled = self.write.name, [column.name for column in _filled(difference)]
        # InnoDB drops the index that it made for a foreign key as soon as another can do its job.
        yield from (
            self.write.drop_key(i) for i in difference.old_indexes if i.origin is not Origin.FOREIGN_KEY
        )
        yield from (f"DROP COLUMN {name(column)}" for column in difference.dropped)
        restated = dict.fromkeys((*difference.renulled, *filled))
        yield from (f"MODIFY {self.write.column(column)}" for column in difference.columns(restated))
        for column in difference.columns(n for n in difference.redefaulted if n not in restated):
            action = (
                f"SET DEFAULT {self.write.enclosed(column.default)}" if column.default else "DROP DEFAULT"
            )
            yield f"ALTER COLUMN {name(column.name)} {action}"
        for column in difference.columns(n for n in difference.added if n not in filled):
            yield f"ADD COLUMN {self.write.column(column)}" + " FIRST" * (column is difference.new.columns[0])
        yield from (f"ADD {self.write.key(difference.new, index)}" for index in difference.new_indexes)
