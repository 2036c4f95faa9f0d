"""What each statement of a migration asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from idlint.model.engine import Dialect
from idlint.model.schema import fold
from idlint.sql.opening import WRITES, opening_of
from idlint.sql.tokens import Token, TokenKind, closing, outside_parentheses, split_commas, tokenize

_NAMES = (TokenKind.WORD, TokenKind.QUOTED)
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


def actions_of(sql: str, dialect: Dialect) -> list[StatedAction]:
    """One, unless a server's statement drops or renames several tables."""
    action = action_of(sql, dialect)
    if dialect.engine.is_embedded or action.new_name or action.verb not in ("DROP TABLE", "RENAME TABLE"):
        return [action]
    actions = []
    for item in split_commas(action.tokens[2:]):
        names = [token for token in item if token.word not in ("CASCADE", "RESTRICT")]
        to = next((n for n, token in enumerate(names) if token.word == "TO"), len(names))
        if names:
            new_name = fold(names[-1].name) if to < len(names) else ""
            actions.append(replace(action, table=fold(names[to - 1].name), new_name=new_name))
    return actions


def action_of(sql: str, dialect: Dialect = Dialect.SQLITE) -> StatedAction:
    tokens = tokenize(sql, dialect)
    top = list(outside_parentheses(tokens))
    words = [tokens[n].word for n in top]
    first = next((n for n, word in enumerate(words) if word in WRITES), 0) if words[:1] == ["WITH"] else 0
    head = opening_of(tokens[top[first] :] if first else tokens, dialect)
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
    """Adds the columns that it fills. `top` is the positions outside parentheses; `end` follows the table."""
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
