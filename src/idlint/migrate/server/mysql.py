"""ALTER statements for MySQL and MariaDB, and what each locks."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.migrate.migration import Step
from idlint.migrate.server.difference import Alteration, Difference
from idlint.migrate.server.script import Author, Script, group
from idlint.model.schema import Column, ForeignKey, Kind, Origin, Storage, Table
from idlint.model.server import ServerColumn
from idlint.sql.render import MYSQL

_COPIES = "Copies {} and its indexes, and needs room for both. Writes wait until it ends; reads go on."
_NOT_ATOMIC = (
    "MySQL commits each statement by itself, so a failure leaves the earlier ones in place. Take a backup,"
    " and keep the application from writing until the script has ended."
)


def updates_rows(difference: Difference) -> bool:
    """Whether the script has to UPDATE the table, which fires its triggers."""
    return bool(_packed(difference) or _filled(difference))


def _packed(difference: Difference) -> list[Column]:
    """No ALTER turns text into the bytes that it spells. MariaDB's UUID type needs no such help."""
    return [column for column in difference.columns(difference.converted) if column.kind is Kind.BLOB]


def _filled(difference: Difference) -> list[Column]:
    """With its binary log on, MySQL refuses to add a column whose default is random."""
    return [column for column in difference.columns(difference.added) if column.default]


class MysqlAuthor(Author):
    write = MYSQL

    def script(self, alteration: Alteration) -> Script:
        keys = alteration.keys_on_converted()
        drops = [
            self.alter(table, [f"DROP FOREIGN KEY {self.write.name(key.name or '')}"]) for table, key in keys
        ]
        adds = [self.alter(table, [f"ADD {self.write.foreign_key(key)}"]) for table, key in keys]
        steps = (
            *self.guards(alteration),
            *group(drops, "These foreign keys stand in the way, and come back below. Dropping one is quick."),
            *(step for difference in alteration.tables for step in self._table(difference)),
            *group(adds, "Restore the foreign keys. Each copies its table to check every row; writes wait."),
        )
        is_staged = keys or any(map(updates_rows, alteration.tables))
        return Script(steps, False, (_NOT_ATOMIC,) if is_staged else ())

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

    def _table(self, difference: Difference) -> Iterator[Step]:
        if updates_rows(difference):
            yield from self._fill(difference)
        clauses = list(self._clauses(difference))
        table = difference.new
        if difference.changes_columns or (table.storage is not Storage.INNODB and difference.added_indexes):
            yield Step(self.alter(table, clauses), _COPIES.format(table.name))
        elif table.storage is not Storage.INNODB:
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
            yield Step(self.alter(table, [*online, "ALGORITHM=INPLACE, LOCK=NONE"]), comment)
            yield from self._defaults(table, defaults)
        else:
            yield from self._defaults(table, clauses)

    def _defaults(self, table: Table, clauses: list[str]) -> Iterator[Step]:
        if clauses:
            yield Step(self.alter(table, clauses), f"Existing rows of {table.name} keep their values.")

    def _fill(self, difference: Difference) -> Iterator[Step]:
        table, name = difference.new, self.write.name
        packed, filled = _packed(difference), _filled(difference)
        loose = [
            *(f"MODIFY {self.write.column(replace(c, type='VARBINARY(36)', default=None))}" for c in packed),
            *(f"ADD COLUMN {name(column.name)} {column.type}" for column in filled),
        ]
        yield Step(self.alter(table, loose), _COPIES.format(table.name))
        values = [
            *(f"{name(c.name)} = UNHEX(REPLACE({name(c.name)}, '-', ''))" for c in packed),
            *(f"{name(column.name)} = {column.default}" for column in filled),
            # Assigning a column to itself keeps ON UPDATE CURRENT_TIMESTAMP from stamping every row.
            *(f"{name(c.name)} = {name(c.name)}" for c in table.columns if ServerColumn.of(c).is_stamped),
        ]
        yield Step(
            f"UPDATE {self.write.table_name(table.name)} SET {', '.join(values)}",
            f"Rewrites and locks every row of {table.name}, in one transaction.",
        )

    def _clauses(self, difference: Difference) -> Iterator[str]:
        name, filled = self.write.name, [column.name for column in _filled(difference)]
        for index in difference.old_indexes:
            if index.origin is Origin.PRIMARY_KEY:
                yield "DROP PRIMARY KEY"
            # InnoDB drops the index that it made for a foreign key as soon as another can do its job.
            elif index.origin is not Origin.FOREIGN_KEY:
                yield f"DROP INDEX {name(index.name)}"
        yield from (f"DROP COLUMN {name(column)}" for column in difference.dropped)
        restated = dict.fromkeys((*difference.converted, *difference.renulled, *filled))
        yield from (f"MODIFY {self.write.column(column)}" for column in difference.columns(restated))
        for column in difference.columns(n for n in difference.redefaulted if n not in restated):
            action = f"SET DEFAULT {_enclosed(column.default)}" if column.default else "DROP DEFAULT"
            yield f"ALTER COLUMN {name(column.name)} {action}"
        for column in difference.columns(n for n in difference.added if n not in filled):
            yield f"ADD COLUMN {self.write.column(column)}" + " FIRST" * (column is difference.new.columns[0])
        yield from (f"ADD {self.write.key(difference.new, index)}" for index in difference.new_indexes)


def _enclosed(default: str) -> str:
    return default if default.startswith("(") else f"({default})"
