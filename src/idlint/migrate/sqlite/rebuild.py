"""Rebuilding tables: set the old ones aside, create the new ones, copy, and only then drop.

SQLite documents another order: create, copy, drop, rename. There, a runner that goes on after a failed copy
drops the only copy of the rows. Here, after any rollback, the names that are dropped do not exist.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from idlint.edit.sqlite.dependents import expressions
from idlint.edit.sqlite.splice import terminable
from idlint.migrate.sqlite.difference import Difference, TablePair
from idlint.migrate.sqlite.drift import count_named
from idlint.migrate.sqlite.frame import Action, Check, Item
from idlint.model.schema import Index, Table
from idlint.sql.names import identifier, literal
from idlint.sql.tokens import tokenize

#: Starts each statement that copies rows. OR ABORT overrides an ON CONFLICT clause, which could swallow some.
COPY = "INSERT OR ABORT INTO"

_LINE_WIDTH = 100


@dataclass(frozen=True)
class Rebuild:
    difference: Difference
    #: Parents first.
    pairs: Sequence[TablePair]
    suffix: str
    #: Foreign keys may be on, so `pairs` holds every descendant too.
    enforced: bool

    def items(self) -> Iterator[Item]:
        triggers = self.difference.triggers(pair.name for pair in self.pairs)
        if self.enforced and any(self.difference.children(pair.name) for pair in self.pairs):
            # DROP TABLE fires no trigger, but the cascades that it starts do.
            yield from (Action(f"DROP TRIGGER {identifier(t.name)}", opens=True) for t in triggers)
        yield from self._copy_aside() if self._must_copy else self._rename_aside()
        for pair in self.pairs:
            yield from self._fill(pair)
        for position, pair in enumerate(reversed(self.pairs)):
            comment = (
                "" if position else "Every row is across. Drop what was set aside, and restore the rest."
            )
            yield Action(f"DROP TABLE {identifier(self._aside(pair))}", comment)
        for pair in self.pairs:
            early = self._parent_keys(pair)
            for index in pair.new.indexes:
                if index.sql and index not in early:
                    yield Action(terminable(index.sql), opens=index in pair.added_indexes)
        yield from (Action(terminable(trigger.sql)) for trigger in triggers)

    @property
    def _must_copy(self) -> bool:
        """A rename that leaves other tables alone fails on `CHECK (t.age > 0)` and its kin."""
        own = (sql for pair in self.pairs for sql in expressions(pair.old))
        return any(token.word == "." for sql in own for token in tokenize(sql))

    def _aside(self, pair: TablePair) -> str:
        return f"{pair.name}_old_{self.suffix}"

    def _rename_aside(self) -> Iterator[Item]:
        comment = "Set the old rows aside. The legacy rename leaves views and other tables' triggers alone."
        yield Action("PRAGMA legacy_alter_table = ON", comment)
        for pair in self.pairs:
            aside = identifier(self._aside(pair))
            yield Action(f"ALTER TABLE {identifier(pair.name)} RENAME TO {aside}", opens=True)
        yield Action("PRAGMA legacy_alter_table = OFF")

    def _copy_aside(self) -> Iterator[Item]:
        for pair in self.pairs:
            aside, columns = self._aside(pair), [identifier(name) for name in _stored(pair)]
            comment = f"Set the rows of {pair.name} aside, in columns with no type, which change no value."
            yield Action(f"CREATE TABLE {identifier(aside)} ({', '.join(columns)})", comment, opens=True)
            columns = [pair.kept_rowid, *columns] if pair.kept_rowid else columns
            yield Action(_insert(aside, columns, [f"o.{name}" for name in columns], pair.name))
            yield from _carry_sequence(pair.old, pair.name, aside)
            yield _copied(pair.old, pair.name, aside)
        yield from (Action(f"DROP TABLE {identifier(p.name)}", opens=True) for p in reversed(self.pairs))
        # An old table that stayed would have the right number of rows, and so pass for the new one.
        gone = f"{count_named(pair.name for pair in self.pairs)} = 0"
        yield Check("the old tables are gone", gone, "an old table could not be dropped")

    def _fill(self, pair: TablePair) -> Iterator[Item]:
        aside = self._aside(pair)
        why = "" if pair.redefined else ", as it was: dropping its parent could delete or change its rows"
        yield Action(terminable(pair.new.sql), f"The new {pair.name}{why}.")
        for index in self._parent_keys(pair):
            if not self._must_copy and index not in pair.added_indexes:
                yield Action(f"DROP INDEX {identifier(index.name)}", opens=True)
            yield Action(terminable(index.sql or ""), opens=True)
        yield from _carry_sequence(pair.new, aside, pair.name)
        names = [pair.kept_rowid, *_stored(pair)] if pair.kept_rowid else _stored(pair)
        values = [
            f"unhex(o.{identifier(name)}, '-')" if name in pair.converted else f"o.{identifier(name)}"
            for name in names
        ]
        yield Action(_insert(pair.name, list(map(identifier, names)), values, aside))
        yield _copied(pair.new, aside, pair.name)
        if self._must_copy and _counts(pair.old):
            # DROP TABLE clears the sequence only of a table that has AUTOINCREMENT.
            yield Action(f"DELETE FROM sqlite_sequence WHERE name = {literal(aside)}")
            cleared = f"NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = {literal(aside)})"
            yield Check("no sequence is left over", cleared, "a sequence could not be cleared")

    def _parent_keys(self, pair: TablePair) -> list[Index]:
        """With foreign keys on, no child can be filled until the unique index that it refers to exists."""
        wanted = [sorted(key.parent_columns) for _, key in self.difference.after.references_to(pair.name)]
        return [i for i in pair.new.unique_indexes if self.enforced and i.sql and sorted(i.columns) in wanted]


def _stored(pair: TablePair) -> list[str]:
    return [column.name for column in pair.kept_columns if column.generated is None]


def _insert(table: str, columns: list[str], values: list[str], source: str) -> str:
    into, select = f"{COPY} {identifier(table)} (", "  SELECT "
    return f"{_wrapped(into, columns)})\n{_wrapped(select, values)} FROM {identifier(source)} AS o"


def _wrapped(start: str, terms: list[str]) -> str:
    lines = [start + terms[0]]
    for term in terms[1:]:
        if len(lines[-1] + term) > _LINE_WIDTH:
            lines[-1] += ","
            lines.append(f"    {term}")
        else:
            lines[-1] += f", {term}"
    return "\n".join(lines)


def _counts(table: Table) -> bool:
    return any(column.auto_increment for column in table.columns)


def _carry_sequence(table: Table, source: str, target: str) -> Iterator[Item]:
    """AUTOINCREMENT remembers deleted rows, so the sequence can be above the greatest id."""
    if _counts(table):
        found = f"SELECT {literal(target)}, seq FROM sqlite_sequence WHERE name = {literal(source)}"
        # Where the source is the live table, this takes effect even after a rollback.
        yield Action(f"INSERT INTO sqlite_sequence {found} COLLATE NOCASE", opens=source == table.name)


def _copied(table: Table, source: str, target: str) -> Check:
    condition = f"(SELECT count(*) FROM {identifier(target)}) = (SELECT count(*) FROM {identifier(source)})"
    if _counts(table):
        sequence = "(SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = {} COLLATE NOCASE)"
        condition += f"\n  AND {sequence.format(literal(target))}\n  >= {sequence.format(literal(source))}"
    return Check("all rows are copied", condition, "not every row was copied")
