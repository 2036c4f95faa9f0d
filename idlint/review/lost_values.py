"""Which of the values that a run on generated rows changed were changed by accident."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import apsw

from idlint.model.finding import Severity
from idlint.model.schema import Table, fold
from idlint.review.flow import MigrationStep, TableLife
from idlint.review.harms import Harm, HarmKind
from idlint.review.lost_rows import is_given_up
from idlint.review.trace import RowTrace
from idlint.sql.names import quote

#: Each column's values in the order of the rows, by its folded name. As text, so that a new type is no loss.
Cells = dict[str, list[bytes | None]]

_MOST_ROWS = 200


def read_cells(db: apsw.Connection, table: str) -> Cells:
    names = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    terms = ", ".join(f"CAST({quote(name)} AS BLOB)" for name in names)
    rows = db.execute(f"SELECT {terms} FROM {quote(table)} LIMIT {_MOST_ROWS}").fetchall() if names else []
    return {fold(name): [row[n] for row in rows] for n, name in enumerate(names)}  # type: ignore[misc]


def lost_values(trace: RowTrace, db: apsw.Connection, before: Mapping[str, Cells]) -> Iterator[Harm]:
    """The values that were changed by accident. `db` is as the run left it; `before` is what it held."""
    for name, cells in before.items():
        old, new = trace.flow.old[fold(name)], trace.flow.successor(name)
        table, kept = trace.flow.before.table(name), new and trace.after.find_table(new.name)
        is_same = new and (new is old or new.name == old.origin) and old in new.fed_by
        if new and kept and is_same and table.complete and trace.counts.get(new):
            was, now = _aligned(cells, read_cells(db, new.name))
            yield from _Comparison(trace, table, kept, old, new, was, now).harms()


def fallen_sequences(trace: RowTrace, before: Mapping[str, int], after: Mapping[str, int]) -> Iterator[Harm]:
    for name, was in before.items():
        old, table = trace.flow.old.get(name), trace.after.find_table(name)
        copies = trace.flow.copies(old, trace.flow.final[name]) if old and name in trace.flow.final else []
        counts = table and any(column.auto_increment for column in table.columns)
        if table and counts and copies and after.get(name, 0) < was:
            message = (
                f"the sequence of {table.name} falls back, so the ids of deleted rows can be given again"
            )
            yield Harm(HarmKind.SEQUENCE, Severity.NOTE, copies[0].position, message, table.name)


def _aligned(was: Cells, now: Cells) -> tuple[Cells, Cells]:
    """The rows that both have, in one order. They are matched by any column that still tells them apart."""
    pairs = [(name, name) for name in was if name in now] + [(a, b) for a in was for b in now]
    for own, theirs in pairs:
        places = {value: n for n, value in enumerate(now[theirs]) if value is not None}
        matches = [(n, places[value]) for n, value in enumerate(was[own]) if value in places]
        if matches and len(set(was[own])) == len(was[own]) and len(places) == len(now[theirs]):
            return (
                {name: [values[n] for n, _ in matches] for name, values in was.items()},
                {name: [values[n] for _, n in matches] for name, values in now.items()},
            )
    return was, now


@dataclass(frozen=True)
class _Comparison:
    """One table before and after. A changed value is a harm only where a known kind of slip explains it."""

    trace: RowTrace
    table: Table
    kept: Table
    old: TableLife
    new: TableLife
    was: Cells
    now: Cells

    def harms(self) -> Iterator[Harm]:
        flow = self.trace.flow
        copies = flow.copies(self.old, self.new)
        written = [
            name for name in self.now if self.kept.find_column(name) and not flow.changes(name, self.new)
        ]
        changed = [name for name in written if name in self.was and self.was[name] != self.now[name]]
        if copies:
            copy = copies[0]
            quoted = [name for name in written if self._holds_a_name(name, copy)]
            strings = [name for name in changed if self._holds_its_string(name, copy)]
            omitted = [name for name in changed if self._is_omitted(name, copies)]
            rest = [name for name in changed if name not in (*quoted, *strings, *omitted)]
            swapped = [name for name in rest if self._is_swapped(name, rest, copy)]
            changed = [name for name in rest if name not in swapped and copy.action.copies(name)]
            if self.kept.rowid_alias and (key := fold(self.kept.rowid_alias)) in omitted:
                omitted.remove(key)
                is_used = bool(self.trace.after.references_to(self.kept.name))
                text = "{} is numbered anew, because the copy leaves it out"
                yield from self._harm(HarmKind.OMITTED, copy, [key], text, is_error=is_used)
            text = "{} is filled with a name, because SQLite takes a double-quoted name of no column for text"
            yield from self._harm(HarmKind.OWN_NAME, copy, quoted, text)
            text = "{} is filled with its own name, because the copy puts that in single quotes"
            yield from self._harm(HarmKind.OWN_NAME, copy, strings, text)
            text = "every value of {} is lost, because the copy leaves it out"
            yield from self._harm(HarmKind.OMITTED, copy, omitted, text)
            text = "values land in the wrong columns, because the copy goes by position: {}"
            yield from self._harm(HarmKind.SWAPPED, copy, swapped, text)
        for name in self.was:
            if update := self._empty_backfill(name):
                text = "every value of {} is lost, because its new column is filled from itself"
                yield from self._harm(HarmKind.OMITTED, update, [name], text)
        for name in changed:
            if drop := self._clearing_drop(name):
                parent = self.trace.title(drop.target).replace("{", "{{").replace("}", "}}")
                text = f"{{}} is cleared, because dropping {parent} fires its ON DELETE action"
                yield from self._harm(HarmKind.CLEARED, drop, [name], text)

    def _harm(
        self, kind: HarmKind, step: MigrationStep, names: list[str], text: str, *, is_error: bool = True
    ) -> Iterator[Harm]:
        if columns := tuple(self.kept.column(name).name for name in names):
            message = text.format(
                f"{self.kept.name}.{columns[0]}" if len(names) == 1 else self._listed(columns)
            )
            severity = Severity.ERROR if is_error else Severity.NOTE
            yield Harm(kind, severity, step.position, message, self.kept.name, columns)

    def _listed(self, columns: tuple[str, ...]) -> str:
        return f"{self.kept.name} ({', '.join(columns)})"

    def _holds_a_name(self, name: str, copy: MigrationStep) -> bool:
        """Whether the copy filled a column with its own name or, if it had values, a misspelling of that."""
        stored = set(self.now[name])
        texts = [term[0].name for term in copy.action.selected if term[0].text[0] == '"']
        texts = [fold(text) for text in texts if stored == {text.encode()}]
        return name in texts or (name in self.was and bool(get_close_matches(name, texts, cutoff=0.7)))

    def _holds_its_string(self, name: str, copy: MigrationStep) -> bool:
        """SQLite takes 'name' for a column in an INSERT's list, and for text in its SELECT."""
        texts = (term[0].name for term in copy.action.selected if len(term) == 1 and term[0].text[0] == "'")
        return any(fold(text) == name and set(self.now[name]) == {text.encode()} for text in texts)

    def _empty_backfill(self, name: str) -> MigrationStep | None:
        """The UPDATE that should have filled a column's replacement, and read only that replacement."""
        if (
            set(self.now.get(name, ())) != {None}
            or not any(self.was[name])
            or self.was[name] in self.now.values()
        ):
            return None
        steps = [step for step in self.trace.flow.steps if step.target is self.new]
        writes = [step for step in self.trace.flow.steps if step.action.verb in ("INSERT", "UPDATE")]
        # The names that the old column and its replacement go by on the way.
        renames = (s.action.tokens for s in steps if "RENAME" in s.action.words and name in s.action.changed)
        names = {name, *(fold(tokens[n].name) for tokens in renames for n in (-3, -1))}
        users = [step for step in writes if names & step.action.names]
        if len(users) != 1 or users[0] not in steps or len(own := names & users[0].action.names) != 1:
            return None
        update = users[0]
        is_added = any(
            "ADD" in s.action.words and own <= s.action.names for s in steps[: steps.index(update)]
        )
        is_read = sum(fold(token.name) in own for token in update.action.tokens) > 1
        others = update.action.names & (self.was.keys() - own)
        return update if is_added and is_read and own == update.action.changed and not others else None

    def _is_omitted(self, name: str, copies: list[MigrationStep]) -> bool:
        """Whether every copy leaves a column out, though it keeps its kind and its values go nowhere else."""
        steps = self.trace.flow.steps
        users = (s for s in steps if self.old in s.fed_by and s.target and not s.target.is_dropped)
        is_used = any(name in step.action.names for step in users) or self.was[name] in self.now.values()
        is_alike = self.table.column(name).kind is self.kept.column(name).kind
        return is_alike and not is_used and all(copy.action.omits(name) for copy in copies)

    def _is_swapped(self, name: str, changed: list[str], copy: MigrationStep) -> bool:
        takes = [other for other in self.was if other != name and self.was[other] == self.now[name]]
        gives = [other for other in self.now if other != name and self.now[other] == self.was[name]]
        if copy.action.has_star:
            return bool(takes or gives)
        # A column that is named in the place of another may be a rename, unless they go round in a circle.
        is_plain = copy.action.copies(name) is not None or not copy.action.listed
        return is_plain and bool(set(takes).intersection(changed) and set(gives).intersection(changed))

    def _clearing_drop(self, name: str) -> MigrationStep | None:
        keys = [key for key in self.kept.foreign_keys if name in map(fold, key.columns)]
        if not keys or any(is_given_up(self.trace, key.parent) for key in keys):
            return None
        declared = [key for key in (*self.table.foreign_keys, *keys) if name in map(fold, key.columns)]
        parents = {fold(key.parent) for key in declared if key.on_delete.startswith("SET")}
        for drop in self.trace.enforced_drops:
            emptied = [drop.target, *(life for step, life, _ in self.trace.falls if step is drop)]
            if any(life and life.origin in parents for life in emptied):
                return drop
        return None
