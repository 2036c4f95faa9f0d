"""Which of the rows that a run lost were lost by accident."""

from collections.abc import Iterator
from itertools import takewhile

from idlint.model.finding import Severity
from idlint.model.schema import Table, fold
from idlint.review.flow import MigrationStep, TableLife
from idlint.review.harms import Harm, HarmKind, not_rehearsed
from idlint.review.trace import RowTrace


def lost_rows(trace: RowTrace) -> Iterator[Harm]:
    """The losses that would happen whatever the rows hold, such as a cascade from a dropped parent."""
    for table, old, new in _shrunken(trace):
        had, name = trace.initial[old], trace.title(new)
        if cascade := _cascade(trace, table, old, new):
            step, count = cascade
            parent = trace.title(step.target)
            how = (
                f"dropping {parent}"
                if step.action.verb == "DROP TABLE"
                else f"replacing the rows of {parent}"
            )
            lost = min(count, had - trace.counts[new])
            message = f"{lost:,} of {had:,} rows of {name} are deleted, because {how} fires ON DELETE CASCADE"
            yield Harm(HarmKind.CASCADE, Severity.ERROR, step.position, message, name)
        elif old not in new.fed_by and _is_rebuild(trace, table, old, new):
            drop = next(s for s in trace.flow.steps if s.target is old and s.action.verb == "DROP TABLE")
            message = f"{had:,} of {had:,} rows of {name} are deleted, because its rebuild never copies them"
            yield Harm(HarmKind.UNCOPIED, Severity.ERROR, drop.position, message, name)
        elif (copy := _whole_copy(trace, old, new)) and not trace.counts[new] and _is_incomplete(trace, copy):
            message = f"{had:,} of {had:,} rows of {name} are deleted, because OR IGNORE skips each of them"
            yield Harm(HarmKind.UNCOPIED, Severity.ERROR, copy.position, message, name)


def unmatched_copies(trace: RowTrace) -> Iterator[Harm]:
    """The whole copies whose join finds no partner for ordinary rows."""
    before = trace.flow.before
    for _, old, new in _shrunken(trace):
        copy, name = _whole_copy(trace, old, new), trace.title(new)
        if copy is None or "JOIN" not in copy.action.words or trace.counts[new]:
            continue
        joined = {life.origin for life in copy.reads}
        keys = [
            k
            for t in filter(None, joined)
            for k in before.table(t).foreign_keys
            if fold(k.parent) in joined - {t}
        ]
        terms = takewhile(lambda token: token.word != "JOIN", reversed(copy.action.tokens))
        compared = {fold(token.name) for token in terms}
        is_plain = len(joined) == 2 and "NATURAL" not in copy.action.words
        if is_plain and keys and all(compared.isdisjoint(map(fold, key.columns)) for key in keys):
            message = f"the copy of {name} leaves every row behind, since its join ignores the foreign key"
            yield Harm(
                HarmKind.UNCOPIED, Severity.WARNING, copy.position, f"{message} on {keys[0].columns[0]}", name
            )
        else:
            yield not_rehearsed(copy.position, f"no generated row of {name} gets through its join")


def left_behind(trace: RowTrace) -> dict[str, MigrationStep]:
    """For each table, the copy that asked for all its rows and did not bring them all."""
    copies = {trace.title(new): _whole_copy(trace, old, new) for _, old, new in _shrunken(trace)}
    return {name: copy for name, copy in copies.items() if copy}


def rows_left_behind(trace: RowTrace) -> Iterator[Harm]:
    """A warning for each copy that asked for all of a table's real rows, and did not bring them all."""
    for _, old, new in _shrunken(trace):
        if copy := _whole_copy(trace, old, new):
            had, name = trace.initial[old], trace.title(new)
            message = f"the copy of {name} leaves {had - trace.counts[new]:,} of {had:,} rows behind"
            yield Harm(HarmKind.UNCOPIED, Severity.WARNING, copy.position, message, name)


def is_given_up(trace: RowTrace, name: str, seen: frozenset[str] = frozenset()) -> bool:
    """Whether the migration means to be rid of a table's rows, so that its children's may follow."""
    flow = trace.flow
    if not trace.after.find_table(name):
        # Foreign keys follow a table that is renamed out of the way.
        name = next((origin for origin, life in flow.old.items() if life.name == fold(name)), name)
    table, old = trace.after.find_table(name), flow.old.get(fold(name))
    if table is None or old is None or table.name in seen:
        return table is None
    new = flow.successor(name)
    if new is None or old not in new.fed_by:
        return True
    if trace.counts.get(new, 1):
        return False
    deletions = (step for step in flow.steps if step.action.verb == "DELETE" and step.target in (old, new))
    effective = [step for step, life, _ in trace.falls if life is step.target]
    is_deleted = any(not step.action.is_filtered or step in effective for step in deletions)
    return is_deleted or any(
        is_given_up(trace, key.parent, seen | {table.name}) for key in table.foreign_keys
    )


def _shrunken(trace: RowTrace) -> Iterator[tuple[Table, TableLife, TableLife]]:
    for old, count in trace.initial.items():
        table = trace.flow.before.table(old.origin or "")
        new = trace.flow.successor(table.name)
        if new and table.complete and trace.counts.get(new, count) < count:
            yield table, old, new


def _cascade(
    trace: RowTrace, table: Table, old: TableLife, new: TableLife
) -> tuple[MigrationStep, int] | None:
    """The statement that deleted the table's rows on the side, and how many there were."""
    flow, kept = trace.flow, trace.after.find_table(new.name)
    parents = [key.parent for key in kept.foreign_keys] if kept else []
    cascades = any(key.on_delete == "CASCADE" for key in (*table.foreign_keys, *(kept or table).foreign_keys))
    if old not in new.fed_by or not cascades or any(is_given_up(trace, parent) for parent in parents):
        return None
    for step, life, count in trace.falls:
        if life is step.target or life not in new.fed_by or old not in life.fed_by:
            continue
        later = flow.steps[step.position + 1 :]
        if any(s.target is new and s.action.verb == "DELETE" and not s.action.is_filtered for s in later):
            return None
        if life is new:
            matters = not any(s.position > step.position for s in flow.copies(old, new))
        else:
            matters = any(life in s.reads and s.target in new.fed_by for s in later)
        if matters and (step.action.verb == "DROP TABLE" or _is_put_back(trace, step)):
            return step, count
    return None


def _is_put_back(trace: RowTrace, step: MigrationStep) -> bool:
    """Whether the rows that a DELETE or a REPLACE removed are all there again in the end."""
    old = step.target
    new = trace.flow.successor(old.origin) if old and old.origin else None
    if not (old and new and trace.counts.get(new, 0) >= trace.initial.get(old, 0)):
        return False
    return any(copy.position >= step.position for copy in trace.flow.copies(old, new))


def _is_rebuild(trace: RowTrace, table: Table, old: TableLife, new: TableLife) -> bool:
    """Whether a table was swapped for an empty one that its rows would fit, so that a copy was forgotten."""
    kept = trace.after.find_table(new.name)
    is_used = any(old in life.fed_by for life in trace.flow.final.values())
    is_emptied = any(step.target is old and step.action.verb == "DELETE" for step in trace.flow.steps)
    if kept is None or new.origin or trace.counts[new] or is_used or is_emptied or len(new.fed_by) > 1:
        return False
    required = [c for c in kept.columns if c.not_null and c.default is None and not c.generated]
    fits = all(table.find_column(c.name) for c in required) and kept.primary_key == table.primary_key
    shared = [own.kind is same.kind for own in table.columns if (same := kept.find_column(own.name))]
    is_alike = all(shared) and len(shared) * 2 > len(table.columns)
    return (old.is_renamed or new.is_renamed) and fits and is_alike


def _whole_copy(trace: RowTrace, old: TableLife, new: TableLife) -> MigrationStep | None:
    """The one statement that fills the new table, if nothing on the way chose or deleted rows."""
    way = [step for life in new.fed_by if old in life.fed_by for step in trace.flow.copies(old, life)]
    has_fallen = any(life in new.fed_by for _, life, _ in trace.falls)
    copies = trace.flow.copies(old, new)
    is_whole = len(copies) == 1 and not has_fallen and not any(step.action.is_filtered for step in way)
    return copies[0] if is_whole and new.name == old.origin and new is not old else None


def _is_incomplete(trace: RowTrace, copy: MigrationStep) -> bool:
    """Whether it is an INSERT OR IGNORE that gives a required column no value."""
    table = trace.after.find_table(trace.title(copy.target))
    return (table is not None and "IGNORE" in copy.action.words) and any(
        c.not_null
        and not (c.default or c.generated or c.name == table.rowid_alias)
        and copy.action.omits(c.name)
        for c in table.columns
    )
