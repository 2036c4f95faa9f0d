"""Corrected statements for a migration that loses something or fails. Each is rehearsed first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from idlint.engine.process import Worker
from idlint.model.finding import Repair, Severity
from idlint.model.review import ReviewedMigration
from idlint.model.schema import Kind, ObjectKind, fold
from idlint.read.project import Project
from idlint.review.flow import MigrationStep, RowFlow, descendants
from idlint.review.harms import Harm, HarmKind
from idlint.review.rehearsal import SeenHarm, rehearse_statements
from idlint.review.rewriting import MigrationFile
from idlint.sql.names import identifier
from idlint.sql.opening import opening
from idlint.sql.outline import outline_column
from idlint.sql.tokens import text_of

_CONSTANTS = {"CURRENT_DATE": "'1970-01-01'", "CURRENT_TIME": "'00:00:00'"}
_KEYS_OFF, _KEYS_ON = "PRAGMA foreign_keys = OFF", "PRAGMA foreign_keys = ON"


@dataclass(frozen=True, slots=True)
class _Mend:
    #: What takes the place of the statement at each of these positions.
    replacements: Mapping[int, Sequence[str]]
    #: What it does, as a sentence with no full stop.
    advice: str
    #: The file must tell the runner to start no transaction.
    unwraps: bool = False


def repair_for(
    project: Project, worker: Worker, migration: ReviewedMigration, harm: Harm, seen: Sequence[SeenHarm]
) -> Repair | None:
    """The first correction that ends this harm and brings no other. `seen` is all the harm that is done."""
    setup, revision, file = migration.setup, migration.revision, MigrationFile(project, migration)
    statements = [statement.text for statement in setup.statements]
    others = {(each.harm.kind, each.harm.table) for each in seen if each.harm.kind is not harm.kind}
    for mend in _mends(migration, RowFlow(revision.before, statements), harm):
        changes = {setup.statements[n]: new for n, new in mend.replacements.items()}
        repaired = file.rewritten(changes, unwraps=mend.unwraps)
        if repaired is None:
            continue
        mended = [sql for n, own in enumerate(statements) for sql in mend.replacements.get(n, [own])]
        under = replace(setup, in_transaction=False) if mend.unwraps else setup
        left = [each.harm for each in rehearse_statements(worker, revision, under, mended)]
        serious = (h for h in left if h.severity is not Severity.NOTE or h.kind is HarmKind.NOT_REHEARSED)
        if all((h.kind, h.table) in others and h.kind is not HarmKind.NOT_REHEARSED for h in serious):
            runner = f"as {setup.title} runs it" if setup.title else "in the same way"
            return file.repair(repaired, f"{mend.advice}; this was rehearsed {runner}.")
    return None


def _mends(migration: ReviewedMigration, flow: RowFlow, harm: Harm) -> Iterator[_Mend]:
    step = flow.steps[harm.position]
    if harm.kind in (HarmKind.CASCADE, HarmKind.CLEARED, HarmKind.BLOCKED_DROP):
        yield from _keys_off(migration, flow)
        yield from _children_aside(migration, flow)
        yield from _leaving_transaction(migration, flow)
    elif harm.kind is HarmKind.MOVING_DEFAULT:
        yield from _constant_default(migration, step, flow.statements[step.position])
    elif harm.kind in (HarmKind.OMITTED, HarmKind.SWAPPED, HarmKind.OWN_NAME) and step.action.selected:
        yield from _named_copy(migration, step, flow.statements[step.position], harm)


def _keys_off(migration: ReviewedMigration, flow: RowFlow) -> Iterator[_Mend]:
    setup, verbs = migration.setup, _transaction_control(flow)
    unwraps = setup.in_transaction is not False and verbs[:1] != ["BEGIN"]
    if not unwraps or (setup.no_transaction_marker and not verbs):
        changes = _framed(flow, [_KEYS_OFF, *["BEGIN"] * (not verbs)], [*["COMMIT"] * (not verbs), _KEYS_ON])
        yield _Mend(changes, "Turn foreign keys off before any transaction begins", unwraps)


def _leaving_transaction(migration: ReviewedMigration, flow: RowFlow) -> Iterator[_Mend]:
    """Commits the runner's transaction. A last resort: the migration is then recorded in another one."""
    setup = migration.setup
    if setup.in_transaction and setup.can_leave_transaction and not _transaction_control(flow):
        changes = _framed(flow, ["COMMIT", _KEYS_OFF, "BEGIN"], ["COMMIT", _KEYS_ON, "BEGIN"])
        yield _Mend(changes, "End the runner's transaction to turn foreign keys off, and begin another")


def _transaction_control(flow: RowFlow) -> list[str]:
    return [head.kind for head in map(opening, flow.statements) if head.controls_transaction]


def _framed(flow: RowFlow, before: list[str], after: list[str]) -> dict[int, list[str]]:
    """Statements around the whole file. Its own pragmas for foreign keys would now be in the way."""
    last = len(flow.steps) - 1
    changes = {0: [flow.statements[0]], last: [flow.statements[last]]}
    changes |= {n: [] for n, sql in enumerate(flow.statements) if opening(sql).pragma == "foreign_keys"}
    changes[0] = [*before, *changes[0]]
    changes[last] = [*changes[last], *after]
    return changes


def _children_aside(migration: ReviewedMigration, flow: RowFlow) -> Iterator[_Mend]:
    before, after = migration.revision.before, migration.revision.after
    drops = [s for s in flow.steps if s.action.verb == "DROP TABLE" and s.target and s.target.origin]
    changes: dict[int, list[str]] = {}
    for drop in drops:
        parent = drop.action.table
        children = [name for name in descendants(before, [parent]) if fold(name) in drop.tables]
        back = next((s for s in flow.steps[drop.position :] if parent in s.tables), None)
        if not (children and back and drop.target):
            continue
        triggered = {fold(item.table) for item in before.objects if item.kind is ObjectKind.TRIGGER}
        # Deleting and inserting the rows again would fire their triggers.
        if not triggered.isdisjoint(map(fold, children)):
            return
        end = max([back.position, *(s.position for s in flow.copies(drop.target, back.tables[parent]))])
        aside, put_back = [], []
        for name in _parents_first(migration, children):
            is_rebuilt = drop.tables[fold(name)].origin is None
            table = (after.find_table(name) if is_rebuilt else None) or before.table(name)
            own, kept = identifier(name), identifier(f"__kept_{name}")
            columns = ", ".join(identifier(column.name) for column in table.columns if not column.generated)
            aside += [f"CREATE TABLE {kept} AS SELECT {columns} FROM {own}"]
            put_back += [f"INSERT INTO {own} ({columns}) SELECT {columns} FROM {kept}", f"DROP TABLE {kept}"]
        aside += [f"DELETE FROM {identifier(name)}" for name in reversed(_parents_first(migration, children))]
        changes[drop.position] = [*aside, flow.statements[drop.position]]
        changes[end] = [flow.statements[end], *put_back]
    if changes:
        yield _Mend(changes, "Keep the children's rows aside while their parent is away, and put them back")


def _parents_first(migration: ReviewedMigration, names: Sequence[str]) -> list[str]:
    """Tables with each parent before its children, which have fewer descendants than it has."""
    return sorted(names, key=lambda name: -len({name, *descendants(migration.revision.before, [name])}))


def _constant_default(migration: ReviewedMigration, step: MigrationStep, sql: str) -> Iterator[_Mend]:
    tokens = step.action.tokens
    add = next(n for n, token in enumerate(tokens) if token.word == "ADD")
    outline = outline_column(tokens[add + 1 + (tokens[add + 1].word == "COLUMN") :])
    table = migration.revision.after.find_table(step.action.table)
    column, default = table and table.find_column(outline.name), outline.clause("DEFAULT")
    if not (column and default):
        return
    value = text_of(sql, default.body[1:])
    is_number = column.kind in (Kind.INTEGER, Kind.REAL, Kind.NUMERIC) and "CURRENT_" not in value.upper()
    constant = _CONSTANTS.get(value.upper(), "0" if is_number else "'1970-01-01 00:00:00'")
    if not is_number and not re.search(r"(?i)current_|now", value):
        constant = "''"
    altered = f"{sql[: default.body[1].start]}{constant}{sql[default.body[-1].end :]}"
    update = f"UPDATE {tokens[add - 1].text} SET {outline.tokens[0].text} = {value}"
    advice = (
        f"Add {column.name} with a constant default and then fill it; each later INSERT must give it a value"
    )
    yield _Mend({step.position: [altered, update]}, advice)


def _named_copy(migration: ReviewedMigration, step: MigrationStep, sql: str, harm: Harm) -> Iterator[_Mend]:
    action = step.action
    old, new = (
        migration.revision.before.find_table(harm.table),
        migration.revision.after.find_table(harm.table),
    )
    if not (old and new):
        return
    terms = {
        token.text: text_of(sql, term) for token, term in zip(action.listed, action.selected, strict=False)
    }
    if action.has_star or not action.listed:
        if harm.kind is not HarmKind.SWAPPED or not action.copies(harm.columns[0]):
            return
        shared = (c.name for c in new.columns if old.find_column(c.name) and not c.generated)
        terms = {name: name for name in map(identifier, shared)}
    spelt = {fold(token.name): token.text for token in action.listed if not action.has_star}
    for column in harm.columns:
        name = spelt.get(fold(column), identifier(column))
        if old.find_column(column):
            terms[name] = identifier(column) if name.startswith("'") else name
        else:
            terms.pop(name, None)
    first, last = action.selected[0][0], action.selected[-1][-1]
    if action.listed:
        head = sql[: action.listed[0].start] + ", ".join(terms) + sql[action.listed[-1].end : first.start]
    else:
        into = next(n for n, token in enumerate(action.tokens) if token.word == "INTO")
        end = action.tokens[into + 1 + 2 * (action.tokens[into + 2].word == ".")].end
        head = f"{sql[:end]} ({', '.join(terms)}){sql[end : first.start]}"
    advice = {
        HarmKind.OMITTED: f"Copy {', '.join(harm.columns)} too",
        HarmKind.SWAPPED: "Name the columns on both sides of the copy",
        HarmKind.OWN_NAME: "Copy only columns that the old table has, by their names",
    }
    yield _Mend({step.position: [head + ", ".join(terms.values()) + sql[last.end :]]}, advice[harm.kind])
