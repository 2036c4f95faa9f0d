"""Rebuilding tables: copy the rows aside, drop the tables, create the new ones, and copy the rows back.

It needs no setting of the connection, and SQL could not put one back as it was. A rename would need
`legacy_alter_table`, and to drop a table that still has children would need `foreign_keys` off. Only on
D1 is a table renamed, just before it is dropped.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from idlint.migrate.sqlite.drift import count_named, listed
from idlint.migrate.sqlite.frame import Action, Check, Frame, Gate, Item, Milestone
from idlint.migrate.sqlite.spelling import creation, in_main
from idlint.model.difference import Difference, TableDifference
from idlint.model.schema import ForeignKey, Index, ObjectKind, Schema, Table, fold
from idlint.sql.names import identifier, literal, names_in

#: Starts each statement that copies rows. OR ABORT overrides an ON CONFLICT clause, which could swallow some.
COPY = "INSERT OR ABORT INTO"

_LINE_WIDTH = 100
_CHECKED, _ASIDE, _GONE, _BACK = "all is checked", "all is aside", "the old tables are gone", "all is back"


@dataclass(frozen=True)
class Rebuild:
    difference: Difference
    #: With all their descendants. Parents come first, as far as cycles allow.
    pairs: Sequence[TableDifference]
    frame: Frame

    def items(self) -> Iterator[Item]:
        triggers = self.difference.triggers(pair.name for pair in self.pairs)
        is_careful = self.frame.may_lack_transaction
        if is_careful:
            free = f"{count_named(map(self._aside, self.pairs))} = 0"
            yield Check(
                "no rows are aside", free, f"an earlier run left rows in {self._aside(self.pairs[0])}"
            )
            yield Milestone(_CHECKED)
        for pair in self.pairs:
            yield from self._copy_aside(pair)
        yield from [Milestone(_ASIDE)] * is_careful
        if cycles := self._cycle_indexes(self.difference.before):
            # DROP TABLE fires no trigger, but the cascades that it starts do.
            yield from (Action(f"DROP TRIGGER {in_main(t.name)}", opens=True) for t in triggers)
            if triggers:
                named = f"type = 'trigger' AND name COLLATE NOCASE IN ({listed(t.name for t in triggers)})"
                gone = f"NOT EXISTS (SELECT 1 FROM sqlite_master WHERE {named})"
                yield Check("the triggers are gone", gone, "a trigger could not be dropped")
            yield from self._cut_cascades()
            yield from cycles.values()
        yield from self._drop_old()
        # An old table that stayed would have the right number of rows, and so pass for the new one.
        gone = f"{count_named(pair.name for pair in self.pairs)} = 0"
        yield Check(_GONE, gone, "an old table could not be dropped")
        # All before any is filled: with foreign keys on, a table takes no row until its parents exist.
        for pair in self.pairs:
            why = "" if pair.redefined else ", as it was: dropping its parent could delete or change its rows"
            yield Action(creation(pair.new.sql), f"The new {pair.name}{why}.")
            yield from (Action(creation(i.sql or ""), opens=True) for i in self._parent_keys(pair))
        cycles = self._cycle_indexes(self.difference.after)
        yield from cycles.values()
        for pair in self.pairs:
            yield from self._copy_back(pair)
        if is_careful:
            yield from self._drop_asides()
        yield from (Action(f"DROP INDEX {in_main(name)}") for name in cycles)
        for pair in self.pairs:
            early = self._parent_keys(pair)
            for index in pair.new.indexes:
                if index.sql and index not in early:
                    yield Action(creation(index.sql), opens=index in pair.added_indexes)
        if triggers:
            yield Gate("Undo a failure now: if a client cuts a trigger apart, its END commits.")
        yield from (Action(creation(trigger.sql), opens=True) for trigger in triggers)

    def _aside(self, pair: TableDifference) -> str:
        return f"{pair.name}_old_{self.frame.suffix}"

    def _provided(self, claim: str, keyword: str = "WHERE") -> str:
        """What makes a statement do nothing after a failure, where that may not be undone."""
        return f"\n  {keyword} {self.frame.recorded(claim)}" * self.frame.may_lack_transaction

    def _drop_old(self) -> Iterator[Action]:
        names, comment = [pair.name for pair in reversed(self.pairs)], "Drop the old tables, children first."
        if not self.frame.may_lack_transaction:
            yield from (
                Action(f"DROP TABLE {in_main(t)}", comment * (t == names[0]), opens=True) for t in names
            )
            return
        users = (item for item in self.difference.before.objects if item.kind is not ObjectKind.VIRTUAL_TABLE)
        is_named = any(names_in(item.sql) & ({*map(fold, names)} - {fold(item.table)}) for item in users)
        # A child that stayed would have its triggers fired by a cascade, so the others wait until it is gone.
        ends = sorted(
            {len(names), *(n for n, name in enumerate(names, 1) if self.difference.triggers([name]))}
        )
        for start, end in pairwise([0, *ends]):
            condition = self.frame.recorded(_ASIDE) + f"\n    AND {count_named(names[:start])} = 0" * bool(
                start
            )
            name = f"idlint_table_old_{self.frame.suffix}"
            yield from self.frame.drops_if(condition, names[start:end], name, comment, is_legacy=is_named)

    def _drop_asides(self) -> Iterator[Item]:
        """They go if their rows are back, or if a failed check has left them empty."""
        names = list(map(self._aside, self.pairs))
        empty = "\n    AND ".join(f"NOT EXISTS (SELECT 1 FROM {identifier(name)})" for name in names)
        condition, name = (
            f"{self.frame.recorded(_BACK)}\n    OR {empty}",
            f"idlint_copy_old_{self.frame.suffix}",
        )
        yield Milestone(_BACK)
        yield from self.frame.drops_if(condition, names, name, "Drop the copies.", is_legacy=False)

    def _copy_aside(self, pair: TableDifference) -> Iterator[Item]:
        aside, columns = self._aside(pair), [identifier(name) for name in _stored(pair)]
        comment = f"Set the rows of {pair.name} aside, in columns with no type, which change no value."
        yield Action(_wrapped(f"CREATE TABLE {in_main(aside)} (", columns) + ")", comment, opens=True)
        columns = [pair.kept_rowid, *columns] if pair.kept_rowid else columns
        copy = _insert(aside, columns, [f"o.{name}" for name in columns], pair.name)
        yield Action(copy + self._provided(_CHECKED))
        yield from _carry_sequence(pair.old, pair.name, aside, self._provided(_CHECKED, "AND"))
        yield _copied(pair.old, pair.name, aside)

    def _copy_back(self, pair: TableDifference) -> Iterator[Item]:
        aside = self._aside(pair)
        yield from _carry_sequence(pair.new, aside, pair.name, self._provided(_GONE, "AND"))
        names = [pair.kept_rowid, *_stored(pair)] if pair.kept_rowid else _stored(pair)
        values = [
            f"unhex(o.{identifier(name)}, '-')" if name in pair.converted else f"o.{identifier(name)}"
            for name in names
        ]
        copy = _insert(pair.name, list(map(identifier, names)), values, aside)
        yield Action(copy + self._provided(_GONE), f"Copy the rows of {pair.name} back.")
        yield _copied(pair.new, aside, pair.name)
        if _counts(pair.old):
            # DROP TABLE clears the sequence only of a table that has AUTOINCREMENT.
            yield Action(f"DELETE FROM sqlite_sequence WHERE name = {literal(aside)}")
            cleared = f"NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = {literal(aside)})"
            yield Check("no sequence is left over", cleared, "a sequence could not be cleared")
        if not self.frame.may_lack_transaction:
            yield Action(f"DROP TABLE {in_main(aside)}")

    def _parent_keys(self, pair: TableDifference) -> list[Index]:
        """The unique indexes that children refer to. With foreign keys on, no child can be filled without."""
        wanted = [sorted(key.parent_columns) for _, key in self.difference.after.references_to(pair.name)]
        return [index for index in pair.new.unique_indexes if index.sql and sorted(index.columns) in wanted]

    def _cycle_keys(self, schema: Schema) -> Iterator[tuple[Table, ForeignKey]]:
        """The keys that close a cycle: their table holds rows while its parent is dropped or filled."""
        seen = set()
        for pair in self.pairs:
            seen.add(pair.name)
            yield from ((child, key) for child, key in schema.references_to(pair.name) if child.name in seen)

    def _cycle_indexes(self, schema: Schema) -> dict[str, Action]:
        """Indexes on the cycles' keys, by name. Without them, SQLite scans the child for each parent row."""
        actions: dict[str, Action] = {}
        for child, key in self._cycle_keys(schema):
            name, columns = (
                f"cycle_{len(actions)}_old_{self.frame.suffix}",
                ", ".join(map(identifier, key.columns)),
            )
            sql = f"CREATE INDEX {in_main(name)} ON {identifier(child.name)} ({columns})"
            actions[name] = Action(sql, opens=True)
        return actions

    def _cut_cascades(self) -> Iterator[Action]:
        """Clear the cascading keys of a cycle: a cascade fails at a depth of 1,000 rows, and on D1 at 10."""
        for child, key in self._cycle_keys(self.difference.before):
            columns = (child.column(name) for name in key.columns if name not in child.primary_key)
            free = next((c.name for c in columns if not c.not_null and c.generated is None), None)
            if free and key.on_delete == "CASCADE":
                sql = f"UPDATE OR IGNORE {in_main(child.name)} SET {identifier(free)} = NULL"
                sql += self._provided(_ASIDE)
                yield Action(sql, "The rows are safe aside. Unlink the old ones, to drop them.", opens=True)


def _stored(pair: TableDifference) -> list[str]:
    return [column.name for column in pair.columns(pair.kept) if column.generated is None]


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


def _carry_sequence(table: Table, source: str, target: str, proviso: str) -> Iterator[Item]:
    """Copy the AUTOINCREMENT sequence, which remembers deleted rows and so can be above the greatest id."""
    if _counts(table):
        found = f"SELECT {literal(target)}, seq FROM sqlite_sequence WHERE name = {literal(source)}"
        # Where the source is the live table, this takes effect even after a rollback.
        yield Action(
            f"INSERT INTO sqlite_sequence {found} COLLATE NOCASE{proviso}", opens=source == table.name
        )


def _copied(table: Table, source: str, target: str) -> Check:
    condition = f"(SELECT count(*) FROM {identifier(target)}) = (SELECT count(*) FROM {identifier(source)})"
    if _counts(table):
        sequence = "(SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = {} COLLATE NOCASE)"
        condition += f"\n  AND {sequence.format(literal(target))}\n  >= {sequence.format(literal(source))}"
    return Check("all rows are copied", condition, "not every row was copied")
