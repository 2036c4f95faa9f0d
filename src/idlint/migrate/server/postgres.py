"""ALTER statements for PostgreSQL, and what each locks."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.migrate.migration import Step
from idlint.migrate.server.difference import Alteration, Difference
from idlint.migrate.server.script import Author, Script, group
from idlint.model.layout import Runner
from idlint.model.schema import Column, Origin
from idlint.model.server import ServerForeignKey, ServerTable
from idlint.sql.render import POSTGRES

#: No runner stands between the script and psql.
_BY_HAND = (Runner.SCHEMA_FILE, Runner.STDIN, Runner.NUMBERED)
#: These can send statements one at a time, outside a transaction.
_ONE_BY_ONE = (*_BY_HAND, Runner.GOOSE, Runner.SQL_MIGRATE, Runner.ATLAS)
#: These send a whole file at once, and PostgreSQL makes a transaction of any two statements sent together.
_WHOLE_FILE = (Runner.SQLX, Runner.DBMATE, Runner.DIESEL, Runner.GOLANG_MIGRATE, Runner.PRISMA, Runner.FLYWAY)

_LOCK_TIMEOUT = Step(
    "SET LOCAL lock_timeout = '5s'",
    "Give up, rather than queue every other query behind a lock that is waiting.",
)
_EXCLUSIVE = "an ACCESS EXCLUSIVE lock, which blocks reads and writes until the commit"


class PostgresAuthor(Author):
    write = POSTGRES

    def script(self, alteration: Alteration) -> Script:
        online = self._online(alteration)
        if online and (self.runner in _ONE_BY_ONE or (self.runner in _WHOLE_FILE and len(online) == 1)):
            return Script(online, True, ("Run it outside a transaction, and stop at the first error.",))
        steps = (_LOCK_TIMEOUT, *self._steps(alteration, concurrently=False))
        if self.runner in _BY_HAND:
            return Script((Step("BEGIN"), *steps, Step("COMMIT")), True)
        advice = (
            f"{self.runner} runs these statements in one transaction, where CONCURRENTLY is not allowed."
            " On a large, busy table, run the index statements by hand, with CONCURRENTLY."
        )
        return Script(steps, False, (advice,) if online else ())

    def guard(self, offenders: str, message: str) -> str:
        # On one line, for the runners that end a statement at a line that ends in a semicolon.
        failure = f"RAISE USING MESSAGE = {self.write.string(message)}"
        body = f"BEGIN IF EXISTS ({offenders}) THEN {failure}; END IF; END"
        tag = "$guard$"
        while tag[:-1] in body:
            tag = f"{tag[:-1]}_$"
        return f"DO {tag} {body} {tag}"

    def is_not_uuid(self, column: str, pattern: str) -> str:
        return f"{column}::text !~ {pattern}"

    def _online(self, alteration: Alteration) -> tuple[Step, ...]:
        """The steps with CONCURRENTLY, if there is a use for it and each step is safe by itself."""
        if alteration.keys_on_dropped_indexes() or any(each.changes_columns for each in alteration.tables):
            return ()
        fits = any(
            index.origin is Origin.STATEMENT and not ServerTable.of(each.old).partitioning
            for each in alteration.tables
            for index in (*each.new_indexes, *each.old_indexes)
        )
        return tuple(self._steps(alteration, concurrently=True)) if fits else ()

    def _steps(self, alteration: Alteration, *, concurrently: bool) -> Iterator[Step]:
        yield from self.guards(alteration)
        keys = dict.fromkeys(
            (table.name, key)
            for table, key in (*alteration.keys_on_converted(), *alteration.keys_on_dropped_indexes())
            if not table.partition_of
        )
        tables = {table.name: table for table, _ in alteration.foreign_keys}
        drops = [
            self.alter(tables[t], [f"DROP CONSTRAINT {self.write.name(key.name or '')}"]) for t, key in keys
        ]
        yield from group(
            drops, f"These foreign keys stand in the way, and come back below. Takes {_EXCLUSIVE}."
        )
        for difference in alteration.tables:
            yield from self._table(
                difference, concurrently and not ServerTable.of(difference.old).partitioning
            )
        adds = [
            self.alter(
                tables[t],
                [f"ADD {self.write.foreign_key(k)}" + " NOT VALID" * (not ServerForeignKey.of(k).validated)],
            )
            for t, k in keys
        ]
        yield from group(adds, "Restore the foreign keys. Each reads its table to check every row.")

    def _table(self, difference: Difference, concurrently: bool) -> Iterator[Step]:
        table = difference.new
        creates = [
            self.write.create_index(table, index, concurrently=concurrently)
            for index in difference.new_indexes
            if not self.write.is_inline(index)
        ]
        drops = [
            f"DROP INDEX {'CONCURRENTLY ' * concurrently}{self.write.index_name(table, index.name)}"
            for index in difference.old_indexes
            if not self.write.is_inline(index)
        ]
        clauses = list(self._clauses(difference))
        alter = [Step(self.alter(table, clauses), _cost(difference))] if clauses else []
        if concurrently:
            build = (
                "Reads the table twice, and blocks neither reads nor writes. If it fails it leaves an INVALID"
                " index: drop that before trying again."
            )
            yield from group(creates, build)
            yield from alter
            yield from group(drops, "Waits for the queries that use the index, and blocks none.")
        else:
            yield from group(drops, f"Quick, but takes {_EXCLUSIVE}.")
            yield from alter
            yield from group(
                creates, "Reads the table under a SHARE lock, which blocks writes but not reads."
            )
        yield from (Step(sql) for index in difference.new_indexes for sql in self.write.marks(table, index))

    def _clauses(self, difference: Difference) -> Iterator[str]:
        name = self.write.name
        yield from (
            f"DROP CONSTRAINT {name(i.name)}" for i in difference.old_indexes if self.write.is_inline(i)
        )
        yield from (f"DROP COLUMN {name(column)}" for column in difference.dropped)
        for column in difference.columns(difference.converted):
            if difference.old.column(column.name).default:
                yield self._default(replace(column, default=None))
            yield f"ALTER COLUMN {name(column.name)} TYPE uuid USING {name(column.name)}::uuid"
            if column.default:
                yield self._default(column)
        yield from map(self._default, difference.columns(difference.redefaulted))
        for column in difference.columns(difference.renulled):
            yield f"ALTER COLUMN {name(column.name)} {'SET' if column.not_null else 'DROP'} NOT NULL"
        yield from (
            f"ADD COLUMN {self.write.column(column)}" for column in difference.columns(difference.added)
        )
        for index in filter(self.write.is_inline, difference.new_indexes):
            yield f"ADD {self.write.key(difference.new, index)}"

    def _default(self, column: Column) -> str:
        action = f"SET DEFAULT {column.default}" if column.default else "DROP DEFAULT"
        return f"ALTER COLUMN {self.write.name(column.name)} {action}"


def _cost(difference: Difference) -> str:
    name = difference.new.name
    if difference.converted or difference.added:
        return f"Rewrites {name} and its indexes, and needs room for a second copy. Takes {_EXCLUSIVE}."
    if difference.renulled or any(map(POSTGRES.is_inline, difference.new_indexes)):
        return f"Reads all of {name}, without rewriting it. Takes {_EXCLUSIVE}."
    return f"Changes only the catalogue, and no row of {name}. Quick, but takes {_EXCLUSIVE}."
