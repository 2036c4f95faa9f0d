"""Which table's rows go where in a migration, through its renames and copies."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from idlint.model.schema import Schema, fold
from idlint.review.actions import StatedAction, actions_of
from idlint.sql.tokens import tokenize

_JSON_READERS = r"JSONB?(?:_(?:EXTRACT|EACH|TREE|SET|INSERT|REPLACE|REMOVE|PATCH|TYPE|ARRAY_LENGTH))?"


@dataclass(eq=False)
class TableLife:
    """One table from its creation to its drop, under whatever names."""

    #: Its last name, and its name in the old schema if it was there.
    name: str
    origin: str | None = None
    is_dropped: bool = False
    is_renamed: bool = False
    #: The tables whose rows were read to write it, directly or not, and itself.
    fed_by: set["TableLife"] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.fed_by.add(self)


@dataclass(frozen=True, slots=True, eq=False)
class MigrationStep:
    position: int
    action: StatedAction
    target: TableLife | None
    #: The tables whose rows it reads, directly or through copies.
    fed_by: frozenset[TableLife]
    reads: frozenset[TableLife]
    #: The tables that there are afterwards, by name.
    tables: dict[str, TableLife]


class RowFlow:
    """A migration's statements, with each table followed through renames and copies."""

    def __init__(self, before: Schema, statements: Sequence[str]) -> None:
        self.before, self.statements = before, statements
        self.old = {name: TableLife(name, name) for name in (fold(table.name) for table in before.tables)}
        self.final = self.old
        #: On SQLite, one for each statement.
        self.steps = [
            self._step(position, action)
            for position, sql in enumerate(statements)
            for action in actions_of(sql, before.dialect)
        ]

    def _step(self, position: int, action: StatedAction) -> MigrationStep:
        tables = self.final
        target = tables.get(action.table)
        writes = action.verb in ("INSERT", "UPDATE", "CREATE TABLE")
        reads = frozenset(tables[name] for name in action.sources if writes and name in tables)
        fed_by = frozenset(source for life in reads for source in life.fed_by)
        if action.verb == "CREATE TABLE" and not target:
            tables = tables | {action.table: (target := TableLife(action.table))}
        elif target and action.verb in ("DROP TABLE", "RENAME TABLE"):
            tables = {name: life for name, life in tables.items() if life is not target}
            if action.new_name:
                target.name, target.is_renamed, tables[action.new_name] = action.new_name, True, target
            else:
                target.is_dropped = True
        if target:
            target.fed_by |= fed_by
        self.final = tables
        return MigrationStep(position, action, target, fed_by, reads, tables)

    def successor(self, name: str) -> TableLife | None:
        """The table that takes the place of an old one: itself, its namesake, or the only copy of it."""
        life = self.old[fold(name)]
        if not life.is_dropped:
            return life
        copies = [other for other in self.final.values() if life in other.fed_by and not other.origin]
        is_moved = (
            len(copies) == 1 and copies[0].name not in self.old and len(self.copies(life, copies[0])) == 1
        )
        return self.final.get(fold(name)) or (copies[0] if is_moved else None)

    def copies(self, old: TableLife, new: TableLife) -> list[MigrationStep]:
        """The statements that insert into one table what they read, at any remove, from another."""
        inserts = (step for step in self.steps if step.action.verb in ("INSERT", "CREATE TABLE"))
        return [step for step in inserts if step.target is new and old in step.fed_by]

    def changes(self, column: str, life: TableLife) -> bool:
        """Whether a statement sets, drops or renames the column, in this table or on the way to it."""
        return any(fold(column) in s.action.changed and s.target in life.fed_by for s in self.steps)

    def used_tables(self) -> list[str]:
        """The old tables whose rows a statement reads or changes, or could stumble on."""
        used: set[TableLife | None] = set()
        for step in self.steps:
            action = step.action
            used |= step.reads
            is_strict = action.words & {"NOT", "DEFAULT", "CHECK", "AS", "UNIQUE"}
            if action.verb in ("INSERT", "UPDATE", "DELETE", "DROP TABLE") or (
                action.verb in ("ALTER TABLE", "CREATE INDEX") and is_strict
            ):
                used.add(step.target)
        return [self.before.table(name).name for name, life in self.old.items() if life in used]

    def left_empty(self, empty: Collection[str]) -> set[str]:
        """The tables that have no rows afterwards, given those that had none before."""
        seeded = {step.target for step in self.steps if step.action.verb == "INSERT" and not step.reads}
        return {
            name
            for name, life in self.final.items()
            if all(source not in seeded and source.origin in (None, *empty) for source in life.fed_by)
        }

    def parsed_as_json(self) -> set[str]:
        """The names that a statement, or an existing trigger or view, gives to a JSON function."""
        stored = (tokenize(item.sql) for item in self.before.objects if "json" in item.sql.lower())
        found = set()
        for tokens in (*(step.action.tokens for step in self.steps), *stored):
            for n, token in enumerate(tokens):
                if token.word in ("->", "->>"):
                    found.add(fold(tokens[n - 1].name))
                elif re.fullmatch(_JSON_READERS, token.word):
                    argument = tokens[n + 2 : n + 5]
                    is_qualified = [each.word for each in argument[1:2]] == ["."]
                    found |= {fold(each.name) for each in (argument[2:] if is_qualified else argument[:1])}
        return found

    def exposed_tables(self) -> list[str]:
        """The old tables that a deletion could reach through foreign keys."""
        steps = (
            s for s in self.steps if s.action.verb in ("DELETE", "DROP TABLE") or "REPLACE" in s.action.words
        )
        return descendants(self.before, [s.target.origin for s in steps if s.target and s.target.origin])


def descendants(schema: Schema, names: Sequence[str]) -> list[str]:
    """The tables that refer to these, and those that refer to them, nearest first."""
    found = list(names)
    for name in found:
        children = dict.fromkeys(table.name for table, _ in schema.references_to(name))
        found += [child for child in children if child not in found[len(names) :]]
    return found[len(names) :]
