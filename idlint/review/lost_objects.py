"""The indexes, keys, triggers and CHECKs that a rebuild drops by accident."""

from collections.abc import Iterator
from dataclasses import dataclass

from idlint.model.difference import Constraint, Difference, TableDifference
from idlint.model.history import MigrationStatement, Revision
from idlint.model.schema import ForeignKey, Index, Origin, Schema, SchemaObject, Table, fold
from idlint.read.project import Project
from idlint.rehearse.compare import Rename, compare
from idlint.review.files import other_files, own_files, says, word
from idlint.review.flow import RowFlow
from idlint.review.intent import Droppable, Intent, columns_of
from idlint.sql.names import names_in
from idlint.sql.opening import WRITES, opening, opening_of
from idlint.sql.tokens import split_commas

_DROPPED_PARTS = ("INDEX", "KEY", "CONSTRAINT", "PRIMARY")


@dataclass(frozen=True, slots=True)
class CarelessRebuild:
    """A table that a migration makes anew under the same name, and what it forgets."""

    pair: TableDifference
    lost: tuple[Droppable, ...]
    #: Where the old table goes, where the new one is created, and the last statement about either.
    dropping: MigrationStatement
    creating: MigrationStatement
    last: MigrationStatement


def careless_rebuilds(project: Project, revision: Revision[Schema]) -> Iterator[CarelessRebuild]:
    heads = [opening(statement.text, revision.before.dialect) for statement in revision.up]
    is_embedded = revision.before.engine.is_embedded
    if not any(head.kind in ("DROP TABLE", "RENAME TABLE") or head.new_name for head in heads):
        return
    # A server's statements are not run, so one that was not followed may have done anything.
    if not is_embedded and revision.problems:
        return
    flow = RowFlow(revision.before, [statement.text for statement in revision.up])
    rebuilt = [name for name, old in flow.old.items() if name in flow.final and not flow.final[name].origin]
    if not rebuilt:
        return
    renames = [
        Rename(head.name, head.rest[-1].name, head.rest[-3].name)
        for head in heads
        if head.kind == "ALTER TABLE" and len(head.rest) > 3 and head.rest[0].word == "RENAME"
    ]
    difference, intent = compare(revision.before, revision.after, renames), Intent(project, revision)
    if is_embedded:
        named = {head.name for head in heads if head.kind in ("DROP INDEX", "DROP TRIGGER")}
    else:
        named = _dropped_names(flow)
    for name in rebuilt:
        old, new = flow.old[name], flow.final[name]
        pair = difference.kept.get(revision.before.table(name).name)
        steps = [step for step in flow.steps if step.target in (old, new)]
        at_fault = [revision.up[step.position] for step in steps]
        if pair is None or not pair.new.complete or _has_problem(revision, pair.new):
            continue
        if not (is_embedded or _is_known_on_server(revision.before, named, pair)):
            continue
        # With no rows copied, the table is designed anew. With no other change, the loss is the purpose.
        is_definition_meant = old not in new.fed_by or not _changes_more(pair)
        if is_embedded:
            unreplaced = _unreplaced(difference, pair)
            unnamed = [
                i for i in unreplaced if not (own_name(i) in named if is_separate(i) else is_definition_meant)
            ]
        else:
            unnamed = list(_unnamed_on_server(named, difference, pair)) if old in new.fed_by else []
        lost = tuple(item for item in unnamed if not intent.covers(pair, item))
        if lost:
            verbs = ("DROP TABLE", "RENAME TABLE")
            going = [s for s in steps if s.target is old and s.action.verb in verbs][-1]
            coming = next(step for step in steps if step.target is new)
            yield CarelessRebuild(
                pair, lost, revision.up[going.position], revision.up[coming.position], at_fault[-1]
            )


def _dropped_names(flow: RowFlow) -> set[str]:
    """The indexes, constraints and triggers that a server's statements drop. PRIMARY KEY is called `key`."""
    found = set()
    for action in (step.action for step in flow.steps):
        tokens = [
            token for token in action.tokens if token.word not in ("IF", "EXISTS", "CONCURRENTLY", "FOREIGN")
        ]
        if action.verb in ("DROP INDEX", "DROP TRIGGER"):
            for item in split_commas(tokens[2:]):
                found |= {opening_of([*tokens[:2], *item]).name}
        else:
            triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
            found |= {fold(c.name) for a, b, c in triples if a.word == "DROP" and b.word in _DROPPED_PARTS}
    return found


def _is_known_on_server(before: Schema, named: set[str], pair: TableDifference) -> bool:
    """False also if something is dropped under a name of the copy's own, which may stand for anything."""
    known = before.names | {fold(key.name or "") for table in before.tables for key in table.foreign_keys}
    # The flow takes a namesake in another schema for the table itself.
    return pair.old.complete and pair.old.location != pair.new.location and named <= known


def _unnamed_on_server(named: set[str], difference: Difference, pair: TableDifference) -> Iterator[Droppable]:
    """CHECKs are left out, since the model lacks the names by which a statement drops them."""
    for item in _unreplaced(difference, pair):
        if isinstance(item, str) or fold(item.name or "") in named:
            continue
        is_plain_index = isinstance(item, Index) and not item.unique
        # A partitioned table cannot have every key, and InnoDB's own index goes with its foreign key.
        if (is_plain_index or not pair.new.partitioned_by) and not (
            isinstance(item, Index) and item.origin is Origin.FOREIGN_KEY
        ):
            yield item


def is_separate(item: Droppable) -> bool:
    """Whether a statement of its own creates it."""
    return isinstance(item, SchemaObject) or (isinstance(item, Index) and item.sql is not None)


def own_name(item: Droppable) -> str:
    return fold(item.name) if isinstance(item, SchemaObject | Index) else ""


def is_never_restored(
    project: Project, revision: Revision[Schema], final: Schema, rebuild: CarelessRebuild, item: Droppable
) -> bool:
    """Whether the last schema still lacks it, and nothing later speaks of it."""
    difference = compare(revision.before, final)
    pair = difference.kept.get(rebuild.pair.name)
    if pair is None or not pair.new.complete or item not in _unreplaced(difference, pair):
        return False
    files, own = own_files(project, final), rebuild.dropping.location.path
    later = files[files.index(own) + 1 :] if own in files else []
    return not (
        is_separate(item) and says(project, [*later, *other_files(project, final)], word(own_name(item)))
    )


def _has_problem(revision: Revision[Schema], table: Table) -> bool:
    """Whether a statement about the table was not applied, so that it may have restored something."""
    failed = (s for s in revision.up if any(s.holds(problem.location) for problem in revision.problems))
    return any(opening(s.text).kind not in WRITES and fold(table.name) in names_in(s.text) for s in failed)


def _changes_more(pair: TableDifference) -> bool:
    """Whether a rebuild does anything besides removing constraints."""
    old, new = pair.old, pair.new
    has_moved = [c.name for c in old.columns] != [c.name for c in new.columns]
    # Without its primary key, a column loses the NOT NULL that the key implied.
    changed = [name for name in pair.changed if name not in old.primary_key or new.primary_key]
    gained = [item for item in pair.gained if not is_separate(item)]
    return bool(has_moved or changed or gained or (old.strict, old.storage) != (new.strict, new.storage))


def _unreplaced(difference: Difference, pair: TableDifference) -> Iterator[Droppable]:
    """What the table no longer has, though its columns remain and no variant takes its place."""
    gone = {fold(name) for name in pair.dropped}
    for item in pair.lost:
        is_replaced = _has_variant(difference, pair, item) and not forgets_case(pair, item)
        if not gone & columns_of(item, pair.old) and not is_replaced:
            yield item
    gone |= {fold(table.name) for table in difference.dropped}
    gone |= {fold(item.name) for item in difference.lost if item.table == item.name} - difference.after.names
    gone |= {
        fold(name) for other in difference.changed for name in other.dropped if not pair.new.find_column(name)
    }
    events = {
        opening(item.sql).event for item in difference.gained if fold(item.table) == fold(pair.new.name)
    }
    for trigger in difference.triggers([pair.name]):
        is_replaced = fold(trigger.name) in difference.after.names or opening(trigger.sql).event in events
        if trigger in difference.lost and not is_replaced and not gone & names_in(trigger.sql):
            yield trigger


def _has_variant(difference: Difference, pair: TableDifference, item: Constraint) -> bool:
    columns = columns_of(item, pair.old)

    def now(other: Constraint) -> set[str]:
        olds = {fold(new): fold(old) for new, old in pair.kept.items()}
        return {olds.get(name, name) for name in columns_of(other, pair.new)}

    if isinstance(item, ForeignKey):
        parent = difference.kept.get(item.parent)
        has_no_target = parent is None or set(item.parent_columns) & set(parent.dropped)
        return bool(has_no_target or any(columns & now(k) for k in pair.gained if isinstance(k, ForeignKey)))
    if isinstance(item, Index):
        known = {(index.columns, index.unique, index.where) for index in pair.old.indexes}
        fresh = [
            i for i in pair.new.indexes if i in pair.gained or (i.columns, i.unique, i.where) not in known
        ]
        return _is_redefined(difference, pair, item) or any(
            columns & now(other) if item.unique and other.unique else columns <= now(other) for other in fresh
        )
    for name, old in pair.kept.items():
        was, column = pair.old.column(old), pair.new.column(name)
        says_not_null = names_in(item) == {fold(old), "is", "not", "null"} and column.not_null
        if fold(old) in columns and (was.kind is not column.kind or says_not_null):
            return True
    return any(columns & now(other) for other in pair.gained if isinstance(other, str))


def forgets_case(pair: TableDifference, item: Droppable) -> bool:
    """Whether a unique key stays, but no longer ignores case, in a rebuild that is for something else."""
    if not (isinstance(item, Index) and item.unique):
        return False
    plain = {
        name
        for name in item.columns
        if pair.kept.get(name) == name
        and fold(pair.old.column(name).collation or "") == "nocase"
        and pair.new.column(name).collation is None
    }
    twins = [index for index in pair.new.unique_indexes if index.columns == item.columns]
    is_plain = any(part.column in plain and part.collation is None for index in twins for part in index.parts)
    others = [name for name in pair.changed if pair.old.column(pair.kept[name]).collation is None]
    return is_plain and bool(pair.added or pair.dropped or others)


def _is_redefined(difference: Difference, pair: TableDifference, index: Index) -> bool:
    """Whether a new index has its name. A table that is set aside keeps the old one, under that name."""
    tables = difference.after.tables if index.sql else [pair.new]
    namesakes = (table.find_index(index.name) for table in tables)
    return index.origin is Origin.STATEMENT and any(i and i.location != index.location for i in namesakes)


def is_grave(pair: TableDifference, item: Droppable) -> bool:
    """Whether it is a unique key. A primary key that gives way to another may have been meant to go."""
    is_succeeded = isinstance(item, Index) and item.origin is Origin.PRIMARY_KEY and pair.new.primary_key
    return isinstance(item, Index) and item.unique and not (is_succeeded or forgets_case(pair, item))
