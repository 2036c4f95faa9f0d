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

from idlint.errors import RefusedError
from idlint.migrate.probes import Probe, Row, Rows, probes_for
from idlint.model.schema import Column, Kind, ObjectKind, Origin, Schema, Table, fold
from idlint.sql.names import names_in

#: A DEFAULT may be random, so an effect counts only if one side has it in every run, and the other in none.
_RUNS = 5
_names_in = lru_cache(1024)(names_in)
_INACTIVE = {"NO ACTION", "RESTRICT"}
_REJECTED = "it is rejected"
#: Only its loss counts: a part of an id that was as good as random no longer is.
_VARIETY = "the rows differ in"
_FORMS: Mapping[str, Callable[[list[str]], set[object]]] = {
    "length": lambda texts: set(map(len, texts)),
    "prefix, suffix or dashes": lambda texts: {re.sub("(?i)[0-9a-f]", "0", text) for text in texts},
    "case": lambda texts: {tuple(bool(re.search(letters, "".join(texts))) for letters in ("[a-f]", "[A-F]"))},
}


class BehaviourError(RefusedError):
    """A statement would do something else after the migration."""


class Session(Protocol):
    """A connection to the rehearsal's database."""

    def name(self, name: str) -> str: ...

    def table_name(self, name: str) -> str: ...

    def literal(self, value: Any) -> str: ...

    def read(self, query: str) -> Iterable[tuple[Any, ...]] | None:
        """None if the engine refuses the query. Values must be hashable."""

    def trying(self, statement: str) -> AbstractContextManager[str | None]:
        """Run it, give the engine's error if there is one, and then undo it."""


@dataclass(frozen=True, slots=True)
class Outcome:
    #: Clauses that say what happened: "t gains 1 row".
    effects: frozenset[str]
    error: str | None = None
    #: The rows that the statement left in its own table, and the new ones among them.
    present: Sequence[Row] = ()
    added: Sequence[Row] = ()


class Behaviour:
    def __init__(
        self,
        before: Schema,
        after: Schema,
        changed: Collection[str],
        converted: Collection[tuple[str, str]],
        rows: Mapping[str, Rows],
    ) -> None:
        """`converted` are the columns that go from a UUID's text to its bytes."""
        self._before, self._after, self._converted = before, after, converted
        self._changed = [
            name for name in changed if _binding(before.table(name)) != _binding(after.table(name))
        ]
        tables = [before.table(name) for name in tables_to_probe(before, self._changed) if name in rows]
        made = (probes_for(before, t, rows, list(self._defaulted(t)), self._singled(t)) for t in tables)
        found = {probe.what: probe for probes in made for probe in probes}
        self.probes = [probe for probe in found.values() if self._applies_afterwards(probe)]

    def observe(self, session: Session, *, migrated: bool) -> list[list[Outcome]]:
        """Each probe's runs."""
        reach = {probe.what: _reach(self._before, probe) for probe in self.probes}
        terms = {name: self._terms(session, name) for name in set().union(*reach.values())}

        def read(table: str) -> Counter[tuple[Any, ...]]:
            listed = ", ".join(terms[table].values())
            return Counter(session.read(f"SELECT {listed} FROM {session.table_name(table)}") or ())

        def as_rows(table: str, counted: Counter[tuple[Any, ...]]) -> list[Row]:
            return [dict(zip(terms[table], values, strict=True)) for values in counted.elements()]

        def run(probe: Probe) -> Outcome:
            with session.trying(self._statement(session, probe, migrated)) as error:
                if error is not None:
                    return Outcome(frozenset([_REJECTED]), error)
                now = {name: read(name) for name in reach[probe.what]}
            added = {name: as_rows(name, now[name] - start[name]) for name in now}
            effects = (e for n in now for e in self._effects(n, (start[n] - now[n]).total(), added[n]))
            return Outcome(
                frozenset(effects), None, as_rows(probe.table, now[probe.table]), added[probe.table]
            )

        start = {name: read(name) for name in terms}
        return [[run(probe) for _ in range(_RUNS if probe.defaulted else 1)] for probe in self.probes]

    def require_same(self, before: list[list[Outcome]], after: list[list[Outcome]]) -> None:
        for probe, was, now in zip(self.probes, before, after, strict=True):
            differences = (*_differences(was, now), *self._changed_forms(probe, was, now))
            if differences and not self._is_the_purpose(probe, was[0], now[0]):
                raise BehaviourError(f"The migration would change what {probe.what} does: {differences[0]}.")

    def untried(self, before: list[list[Outcome]]) -> tuple[str, ...]:
        """The changed tables that took no generated insert even before, so that inserts show nothing."""
        pairs = zip(self.probes, before, strict=True)
        tried = {probe.table for probe, runs in pairs if probe.rows and runs[0].error is None}
        return tuple(name for name in self._changed if name not in tried)

    def _has_working_default(self, column: Column | None) -> bool:
        """The stand-in for a function of the application gives NULL, which shows nothing."""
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

    def _applies_afterwards(self, probe: Probe) -> bool:
        is_converted = any((probe.table, name) in self._converted for name in probe.about)
        is_kept = all(map(self._after.table(probe.table).find_column, probe.about))
        return is_kept and not (probe.needs_text and is_converted)

    def _statement(self, session: Session, probe: Probe, migrated: bool) -> str:
        old, new = self._before.table(probe.table), self._after.table(probe.table)
        table, engine = session.table_name(probe.table), self._before.engine

        def value(name: str, row: Row) -> str:
            given = row[name]
            is_converted = migrated and (probe.table, name) in self._converted
            if is_converted and isinstance(given, str) and new.column(name).kind is not Kind.UUID:
                given = bytes.fromhex(given.replace("-", ""))
            return session.literal(given)

        def pairs(row: Row, separator: str) -> str:
            return separator.join(f"{session.name(n)} = {value(n, row)}" for n in row if new.find_column(n))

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
        listed = ", ".join(map(session.name, names or left_out[:1]))
        return (
            f"{engine.replace_verb if probe.replaces else 'INSERT'} INTO {table} ({listed}) VALUES {values}"
        )

    def _terms(self, session: Session, name: str) -> dict[str, str]:
        """What is read of each row: the columns that are kept, and each CHECK, which may be switched off."""
        old, new = self._before.table(name), self._after.table(name)
        terms = {
            column.name: session.name(column.name) for column in old.columns if new.find_column(column.name)
        }
        for check in (check for check in old.checks if check in new.checks):
            term = f"CASE WHEN NOT ({check}\n) THEN NULL ELSE 1 END"
            if session.read(f"SELECT {term} FROM {session.table_name(name)}") is not None:
                terms[f"CHECK ({' '.join(check.split())})"] = term
        return terms

    def _effects(self, name: str, gone: int, added: list[Row]) -> Iterator[str]:
        old, new = self._before.table(name), self._after.table(name)
        counts = {"loses": gone - len(added), "gains": len(added) - gone, "changes in": min(gone, len(added))}
        yield from (f"{name} {verb} {n} row{'s' * (n > 1)}" for verb, n in counts.items() if n > 0)
        for term in added[0] if added else ():
            values, column = [row[term] for row in added], old.find_column(term)
            if None in values:
                yield f"{name}.{term} is NULL" if column else f"a row of {name} fails {term}"
            if column and column.kind is not Kind.TIME and len(set(values)) > 1:
                yield f"{_VARIETY} {name}.{term}"
            if term == new.rowid_alias != old.rowid_alias:
                yield f"{name}.{term} is {', '.join(sorted(map(str, values)))}"

    def _changed_forms(self, probe: Probe, was: list[Outcome], now: list[Outcome]) -> Iterator[str]:
        old, new = self._before.table(probe.table), self._after.table(probe.table)
        for column in map(old.column, probe.about if probe.defaulted else ()):
            is_comparable = (
                self._has_working_default(column) and (old.name, column.name) not in self._converted
            )
            if is_comparable and column.default != new.column(column.name).default:
                before, after = (
                    _texts(row[column.name] for o in runs for row in o.added) for runs in (was, now)
                )
                for what, forms in _FORMS.items():
                    if before and len(forms(before)) == 1 and forms(before) != forms(after):
                        yield f"the values would have another {what}"

    def _is_the_purpose(self, probe: Probe, was: Outcome, now: Outcome) -> bool:
        """A new constraint is there to reject rows that the table took, and a rowid alias numbers a NULL."""
        old, new = self._before.table(probe.table), self._after.table(probe.table)
        required = [c.name for c in old.columns if not c.not_null and (new.find_column(c.name) or c).not_null]
        stored_null = any(row[name] is None for row in was.added for name in required)
        alias = new.rowid_alias
        if alias and alias != old.rowid_alias and any(row.get(alias, 0) is None for row in probe.rows):
            refers = any(alias in key.columns for key in old.foreign_keys) or old.column(alias).refers_to
            return not refers and (stored_null or was.error is not None)
        held = [set(index.columns) for index in old.unique_indexes]
        keys = [index.columns for index in new.unique_indexes if set(index.columns) not in held]
        return now.error is not None and (stored_null or any(_repeats(was.present, key) for key in keys))


def _binding(table: Table) -> Table:
    """Without its plain indexes, which cannot change what a statement does."""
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


def _reach(schema: Schema, probe: Probe) -> list[str]:
    """The tables that a statement may change, through triggers and the actions of foreign keys."""
    found = [probe.table]
    for table in map(schema.table, found):
        named = _named_by_triggers(schema, table)
        keys = schema.references_to(table.name)
        if table.name == probe.table and not named and not probe.replaces and (probe.rows or probe.values):
            keys = tuple((child, key) for child, key in keys if probe.values.keys() & set(key.parent_columns))
        acted_on = {child.name for child, key in keys if {key.on_delete, key.on_update} - _INACTIVE}
        found += sorted((named | acted_on) - set(found))
    return found


def _differences(was: list[Outcome], now: list[Outcome]) -> Iterator[str]:
    def only_in(runs: list[Outcome], others: list[Outcome]) -> list[str]:
        always = frozenset.intersection(*(outcome.effects for outcome in runs))
        return sorted(always.difference(*(outcome.effects for outcome in others)))

    lost, gained = only_in(was, now), only_in(now, was)
    if _REJECTED in gained:
        yield f"it works now, and would fail ({now[0].error})"
    if _REJECTED in lost:
        yield f"it fails now ({was[0].error}), and would not"
    yield from (f"now {effect}, and afterwards not" for effect in lost)
    yield from (f"afterwards {effect}, and now not" for effect in gained if not effect.startswith(_VARIETY))


def _texts(values: Iterable[object]) -> list[str]:
    return [v.hex() if isinstance(v, bytes) else v for v in values if isinstance(v, bytes | str)]


def _repeats(rows: Sequence[Row], columns: tuple[str, ...]) -> bool:
    keys = [key for row in rows if None not in (key := tuple(row.get(name) for name in columns))]
    return len(set(keys)) < len(keys)
