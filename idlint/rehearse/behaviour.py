"""Whether the same statements do the same before and after a migration, on any engine.

Each statement runs in a transaction that is rolled back. Ids and times differ from run to run, so what is
compared is how many rows come and go in each table, where NULLs land, and the form of a new DEFAULT's values.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Protocol

from idlint.model.difference import Difference
from idlint.model.prose import plural
from idlint.model.schema import Column, Kind, ObjectKind, Origin, Schema, Table, fold
from idlint.rehearse.losses import Loss, LossKind
from idlint.rehearse.probes import WriteProbe, probes_for
from idlint.rehearse.rows import Row, Rows
from idlint.sql.names import names_in
from idlint.sql.render import Writer

#: A DEFAULT may be random, so an effect counts only if one side has it in every run, and the other in none.
_RUNS = 5
_names_in = lru_cache(1024)(names_in)
_REJECTED = "it is rejected"
#: Losing this effect counts: a value made from part of an id has stopped varying. Gaining it does not.
_VARIETY = "the rows differ in"
_FORMS: Mapping[str, Callable[[list[str]], set[object]]] = {
    "length": lambda texts: set(map(len, texts)),
    "prefix, suffix or dashes": lambda texts: {re.sub("(?i)[0-9a-f]", "0", text) for text in texts},
    "case": lambda texts: {tuple(bool(re.search(letters, "".join(texts))) for letters in ("[a-f]", "[A-F]"))},
}


class Session(Protocol):
    """A connection to the rehearsal's database."""

    write: Writer

    def read(self, query: str) -> Iterable[tuple[Any, ...]] | None:
        """None if the engine refuses the query. Values must be hashable."""

    def trying(self, statement: str) -> AbstractContextManager[str | None]:
        """Run it, give the engine's error if there is one, and then undo it."""


@dataclass(frozen=True, slots=True)
class WriteResult:
    #: Clauses that say what happened: "t gains 1 row".
    effects: frozenset[str]
    error: str | None = None
    #: The rows that the statement left in its own table, and the new ones among them.
    present: Sequence[Row] = ()
    added: Sequence[Row] = ()


class Behaviour:
    """Make one before the migration, and ask for its `losses` afterwards.

    It tries the tables that have `rows` and keep their names.
    """

    def __init__(self, session: Session, difference: Difference, rows: Mapping[str, Rows]) -> None:
        self._session, self._converted = session, difference.converted
        self._before, self._after = difference.before, difference.after
        self._pairs = {name: pair for name, pair in difference.kept.items() if pair.new.name == name}
        changed = [pair.name for pair in difference.changed if _binding(pair.old) != _binding(pair.new)]
        rows = {name: own for name, own in rows.items() if name in self._pairs}
        tables = [self._before.table(name) for name in tables_to_probe(self._before, changed) if name in rows]
        made = (probes_for(self._before, t, rows, list(self._defaulted(t)), self._singled(t)) for t in tables)
        found = {probe.what: probe for probes in made for probe in probes}
        self.probes = [probe for probe in found.values() if self._applies_afterwards(probe)]
        self._was = self._observe(migrated=False)
        pairs = zip(self.probes, self._was, strict=True)
        tried = {probe.table for probe, runs in pairs if probe.rows and runs[0].error is None}
        #: The changed tables that took no generated insert even before, so that inserts show nothing.
        self.untried = tuple(name for name in changed if name not in tried)

    def losses(self) -> Iterator[Loss]:
        """The first difference in each statement that has one."""
        for probe, was, now in zip(self.probes, self._was, self._observe(migrated=True), strict=True):
            differences = (*_differences(was, now), *self._changed_forms(probe, was, now))
            if differences and not self._is_the_purpose(probe, was[0], now[0]):
                yield replace(differences[0], table=probe.table, subject=probe.what)

    def _observe(self, *, migrated: bool) -> list[list[WriteResult]]:
        """Each probe's runs."""
        session = self._session
        reach = {
            p.what: [name for name in _reach(self._before, p) if name in self._pairs] for p in self.probes
        }
        terms = {name: self._terms(name) for name in set().union(*reach.values())}

        def read(table: str) -> Counter[tuple[Any, ...]]:
            listed = ", ".join(terms[table].values())
            return Counter(session.read(f"SELECT {listed} FROM {session.write.table_name(table)}") or ())

        def as_rows(table: str, counted: Counter[tuple[Any, ...]]) -> list[Row]:
            return [dict(zip(terms[table], values, strict=True)) for values in counted.elements()]

        def run(probe: WriteProbe) -> WriteResult:
            with session.trying(self._statement(probe, migrated)) as error:
                if error is not None:
                    return WriteResult(frozenset([_REJECTED]), error)
                now = {name: read(name) for name in reach[probe.what]}
            added = {name: as_rows(name, now[name] - start[name]) for name in now}
            effects = (e for n in now for e in self._effects(n, (start[n] - now[n]).total(), added[n]))
            present = as_rows(probe.table, now[probe.table])
            return WriteResult(frozenset(effects), None, present, added[probe.table])

        start = {name: read(name) for name in terms}
        return [[run(probe) for _ in range(_RUNS if probe.defaulted else 1)] for probe in self.probes]

    def _has_working_default(self, column: Column | None) -> bool:
        """A DEFAULT that calls one of the application's functions does not work here: the stub gives NULL."""
        default = column.default if column else None
        return bool(default) and names_in(default or "").isdisjoint(self._before.stubs.functions)

    def _defaulted(self, table: Table) -> Iterator[str]:
        for column in table.columns:
            both = (column, self._after.table(table.name).find_column(column.name))
            # A server's counter does not roll back, so it would give the two sides different numbers.
            if not column.auto_increment and any(map(self._has_working_default, both)):
                yield column.name

    def _singled(self, table: Table) -> set[str]:
        """The columns of unique keys, and those that the migration changes."""
        new = self._after.table(table.name)
        keyed = {name for index in (*table.unique_indexes, *new.unique_indexes) for name in index.columns}
        return keyed | {column.name for column in table.columns if column != new.find_column(column.name)}

    def _applies_afterwards(self, probe: WriteProbe) -> bool:
        is_converted = any((probe.table, name) in self._converted for name in probe.about)
        is_kept = all(map(self._after.table(probe.table).find_column, probe.about))
        return is_kept and not (probe.needs_text and is_converted)

    def _statement(self, probe: WriteProbe, migrated: bool) -> str:
        old, new = self._before.table(probe.table), self._after.table(probe.table)
        write, engine = self._session.write, self._before.engine
        table = write.table_name(probe.table)

        def value(name: str, row: Row) -> str:
            given = row[name]
            is_converted = migrated and (probe.table, name) in self._converted
            if is_converted and isinstance(given, str) and new.column(name).kind is not Kind.UUID:
                given = bytes.fromhex(given.replace("-", ""))
            return write.literal(given)

        def pairs(row: Row, separator: str) -> str:
            return separator.join(f"{write.name(n)} = {value(n, row)}" for n in row if new.find_column(n))

        if not probe.rows:
            head = (
                f"UPDATE {table} SET {pairs(probe.values, ', ')}" if probe.values else f"DELETE FROM {table}"
            )
            return f"{head} WHERE {pairs(probe.where, ' AND ') or 'true'}"
        left_out = [
            name for name in probe.defaulted if migrated or self._has_working_default(old.column(name))
        ]
        names = [n for n in probe.rows[0] if n not in left_out and (not migrated or new.find_column(n))]
        if engine.is_embedded and not names:
            return f"INSERT INTO {table} DEFAULT VALUES;" * len(probe.rows)
        values = ", ".join(f"({', '.join(value(n, row) for n in names) or 'DEFAULT'})" for row in probe.rows)
        verb = engine.replace_verb if probe.replaces else "INSERT"
        return f"{verb} INTO {table} ({write.names(names or left_out[:1])}) VALUES {values}"

    def _terms(self, name: str) -> dict[str, str]:
        """What is read of each row: the columns that are kept, and each CHECK, which may be switched off."""
        old, new, write = self._before.table(name), self._after.table(name), self._session.write
        terms = {
            column.name: write.name(column.name) for column in old.columns if new.find_column(column.name)
        }
        for check in (check for check in old.checks if check in new.checks):
            term = f"CASE WHEN NOT ({check}\n) THEN NULL ELSE 1 END"
            if self._session.read(f"SELECT {term} FROM {write.table_name(name)}") is not None:
                terms[f"CHECK ({' '.join(check.split())})"] = term
        return terms

    def _effects(self, name: str, gone: int, added: list[Row]) -> Iterator[str]:
        old, new = self._before.table(name), self._after.table(name)
        counts = {"loses": gone - len(added), "gains": len(added) - gone, "changes in": min(gone, len(added))}
        yield from (f"{name} {verb} {plural(n, 'row')}" for verb, n in counts.items() if n > 0)
        for term in added[0] if added else ():
            values, column = [row[term] for row in added], old.find_column(term)
            if None in values:
                yield f"{name}.{term} is NULL" if column else f"a row of {name} fails {term}"
            if column and column.kind is not Kind.TIME and len(set(values)) > 1:
                yield f"{_VARIETY} {name}.{term}"
            if term == new.rowid_alias != old.rowid_alias:
                yield f"{name}.{term} is {', '.join(sorted(map(str, values)))}"

    def _changed_forms(
        self, probe: WriteProbe, was: list[WriteResult], now: list[WriteResult]
    ) -> Iterator[Loss]:
        pair = self._pairs[probe.table]
        for name in probe.about if probe.defaulted else ():
            if name in pair.redefaulted and self._has_working_default(pair.old.column(name)):
                before, after = (_texts(row[name] for o in runs for row in o.added) for runs in (was, now))
                for what, forms in _FORMS.items():
                    if before and len(forms(before)) == 1 and forms(before) != forms(after):
                        yield Loss(LossKind.DEFAULT_FORM, detail=what)

    def _is_the_purpose(self, probe: WriteProbe, was: WriteResult, now: WriteResult) -> bool:
        """Whether the difference is intended: a new constraint rejects a row, or a rowid alias numbers it."""
        pair = self._pairs[probe.table]
        old, alias = pair.old, pair.new.rowid_alias
        required = [column.name for column in pair.columns(pair.renulled) if column.not_null]
        stored_null = any(row.get(name, 0) is None for row in was.added for name in required)
        if alias and alias != old.rowid_alias and any(row.get(alias, 0) is None for row in probe.rows):
            refers = any(alias in key.columns for key in old.foreign_keys) or old.column(alias).refers_to
            return not refers and (stored_null or was.error is not None)
        repeats = any(_repeats(was.present, key.columns) for key in pair.new_keys)
        return now.error is not None and (stored_null or repeats)


def _binding(table: Table) -> Table:
    """The table without its plain indexes, which cannot change what a statement does."""
    return replace(
        table, indexes=tuple(i for i in table.indexes if i.unique or i.origin is not Origin.STATEMENT)
    )


def tables_to_probe(schema: Schema, changed: Collection[str]) -> list[str]:
    """The changed tables, and those whose triggers name one."""
    writers = (table.name for table in schema.tables if _named_by_triggers(schema, table) & set(changed))
    return list(dict.fromkeys([*changed, *writers]))


def _named_by_triggers(schema: Schema, table: Table) -> set[str]:
    own = (o for o in schema.objects if o.kind is ObjectKind.TRIGGER and fold(o.table) == fold(table.name))
    return {found.name for trigger in own for n in _names_in(trigger.sql) if (found := schema.find_table(n))}


def _reach(schema: Schema, probe: WriteProbe) -> list[str]:
    """The tables that a statement may change, through triggers and the actions of foreign keys."""
    found = [probe.table]
    for table in map(schema.table, found):
        named = _named_by_triggers(schema, table)
        keys = schema.references_to(table.name)
        if table.name == probe.table and not named and not probe.replaces and (probe.rows or probe.values):
            keys = tuple((child, key) for child, key in keys if probe.values.keys() & set(key.parent_columns))
        acted_on = {child.name for child, key in keys if key.acts_on_delete or key.acts_on_update}
        found += sorted((named | acted_on) - set(found))
    return found


def _differences(was: list[WriteResult], now: list[WriteResult]) -> Iterator[Loss]:
    def only_in(runs: list[WriteResult], others: list[WriteResult]) -> list[str]:
        always = frozenset.intersection(*(outcome.effects for outcome in runs))
        return sorted(always.difference(*(outcome.effects for outcome in others)))

    lost, gained = only_in(was, now), only_in(now, was)
    if _REJECTED in gained:
        yield Loss(LossKind.WRITE_REJECTED, detail=now[0].error or "")
    if _REJECTED in lost:
        yield Loss(LossKind.WRITE_ACCEPTED, detail=was[0].error or "")
    yield from (Loss(LossKind.EFFECT_LOST, detail=effect) for effect in lost)
    yield from (Loss(LossKind.EFFECT_GAINED, detail=e) for e in gained if not e.startswith(_VARIETY))


def _texts(values: Iterable[object]) -> list[str]:
    return [v.hex() if isinstance(v, bytes) else v for v in values if isinstance(v, bytes | str)]


def _repeats(rows: Sequence[Row], columns: tuple[str, ...]) -> bool:
    keys = [key for row in rows if None not in (key := tuple(row.get(name) for name in columns))]
    return len(set(keys)) < len(keys)
