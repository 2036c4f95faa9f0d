"""What each statement of a SQLite migration asks for, and which table's rows go where."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from idlint.model.schema import Schema, fold
from idlint.review.statements import WRITES, opening_of
from idlint.sql.tokens import Token, TokenKind, closing, split_commas, tokenize

_NAMES = (TokenKind.WORD, TokenKind.QUOTED)
_JSON_READERS = r"JSONB?(?:_(?:EXTRACT|EACH|TREE|SET|INSERT|REPLACE|REMOVE|PATCH|TYPE|ARRAY_LENGTH))?"
_AFTER_SELECTED = ("FROM", "WHERE", "UNION", "EXCEPT", "INTERSECT")


@dataclass(frozen=True, slots=True)
class StatedAction:
    """One statement. Names are folded."""

    #: The kind of its `Opening`, past any WITH; but RENAME TABLE where it renames one.
    verb: str
    tokens: Sequence[Token]
    #: The words outside parentheses, and every name anywhere.
    words: frozenset[str]
    names: frozenset[str]
    table: str = ""
    new_name: str = ""
    #: The names that stand where a table is read.
    sources: frozenset[str] = frozenset()
    #: The columns that an INSERT lists, and the terms of its SELECT.
    listed: Sequence[Token] = ()
    selected: Sequence[Sequence[Token]] = ()
    #: The columns that an UPDATE sets, or that an ALTER TABLE drops or renames.
    changed: frozenset[str] = frozenset()

    @property
    def is_filtered(self) -> bool:
        """Whether it says which rows it wants."""
        filters = ("WHERE", "GROUP", "DISTINCT", "LIMIT", "EXCEPT", "INTERSECT", "UNION")
        return any(token.word in filters for token in self.tokens)

    @property
    def has_star(self) -> bool:
        return any(term[-1].word == "*" for term in self.selected)

    def omits(self, column: str) -> bool:
        return bool(self.listed) and fold(column) not in (fold(token.name) for token in self.listed)

    def copies(self, column: str) -> str | None:
        """The column that an INSERT takes this one from as it is; None if it computes or omits it."""
        for name, term in zip(self.listed, self.selected, strict=False):
            if fold(name.name) == fold(column) and not self.has_star:
                return _bare_name(term)
        is_plain = self.selected and all(term[-1].word == "*" or _bare_name(term) for term in self.selected)
        return fold(column) if is_plain and not self.omits(column) else None


def _bare_name(term: Sequence[Token]) -> str | None:
    term = term[:-2] if len(term) > 2 and term[-2].word == "AS" else term
    is_bare = len(term) == 1 or (len(term) == 3 and term[1].word == ".")
    return fold(term[-1].name) if is_bare and term[-1].kind in _NAMES else None


def action_of(sql: str) -> StatedAction:
    tokens = tokenize(sql)
    top = list(_outside_parentheses(tokens))
    words = [tokens[n].word for n in top]
    first = next((n for n, word in enumerate(words) if word in WRITES), 0) if words[:1] == ["WITH"] else 0
    head = opening_of(tokens[top[first] :] if first else tokens)
    reads = (b for a, b in pairwise(tokens) if a.word in ("FROM", "JOIN", ",", "."))
    has_query = head.kind in WRITES or "SELECT" in words or "AS" in words
    alters = head.kind == "ALTER TABLE" and not head.new_name and head.rest and head.rest[0].word != "ADD"
    action = StatedAction(
        "RENAME TABLE" if head.new_name else head.kind,
        tokens,
        frozenset(words),
        frozenset(fold(token.name) for token in tokens if token.kind in _NAMES),
        table=head.table if head.kind.endswith((*WRITES, "TABLE", "CREATE INDEX")) else "",
        new_name=head.new_name,
        sources=frozenset(fold(t.name) for t in reads if has_query and t.kind is not TokenKind.NUMBER),
        changed=frozenset(fold(token.name) for token in head.rest) if alters else frozenset(),
    )
    is_filling = head.kind in ("INSERT", "UPDATE")
    return _with_columns(action, top[first:], len(tokens) - len(head.rest)) if is_filling else action


def _with_columns(action: StatedAction, top: list[int], end: int) -> StatedAction:
    """`top` is the positions outside parentheses, and `end` is the one after the table's name."""
    tokens = action.tokens
    words = [*(tokens[n].word for n in top), ""]
    if "SET" in words:
        assignments = split_commas(tokens[top[words.index("SET")] + 1 :])
        targets = (item[: closing(item, 0) + 1] for item in assignments)
        action = replace(action, changed=frozenset(fold(t.name) for target in targets for t in target))
    if action.verb == "UPDATE":
        return action
    if end < len(tokens) and tokens[end].word == "(":
        items = split_commas(tokens[end + 1 : closing(tokens, end)])
        action = replace(action, listed=[item[0] for item in items])
    if "SELECT" not in words:
        # A file of seed rows has millions of tokens, and nothing asks about them.
        return action if "select" in action.names else replace(action, tokens=())
    select = words.index("SELECT")
    select += words[select + 1] in ("DISTINCT", "ALL")
    stop = next((n for n in top[select:] if tokens[n].word in _AFTER_SELECTED), len(tokens))
    return replace(action, selected=split_commas(tokens[top[select] + 1 : stop]))


def _outside_parentheses(tokens: Sequence[Token]) -> Iterator[int]:
    depth = 0
    for position, token in enumerate(tokens):
        depth += (token.word == "(") - (token.word == ")")
        if depth == 0:
            yield position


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
        self.steps = [self._step(position, action_of(sql)) for position, sql in enumerate(statements)]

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
