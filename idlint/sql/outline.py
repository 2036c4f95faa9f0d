"""Where each part of a SQLite CREATE TABLE stands in its text.

The statement has already passed SQLite, so this only finds boundaries. It exists because no pragma shows a
CHECK, a generated expression or a position, and because edits must leave the rest of the text alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from idlint.model.schema import fold
from idlint.sql.tokens import Token, closing, split_commas, tokenize

_LONGEST_REMEMBERED = 4000
_TABLE_CLAUSES = frozenset({"CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"})
_COLUMN_CLAUSES = frozenset(
    {"CONSTRAINT", "PRIMARY", "NOT", "NULL", "UNIQUE", "CHECK", "DEFAULT", "COLLATE", "REFERENCES", "AS"}
)


@dataclass(frozen=True, slots=True)
class Clause:
    """One constraint, with its `CONSTRAINT name` if it has one."""

    #: PRIMARY, UNIQUE, CHECK, FOREIGN, NOT, NULL, DEFAULT, COLLATE, REFERENCES or AS.
    keyword: str
    name: str | None
    tokens: tuple[Token, ...]

    @property
    def body(self) -> tuple[Token, ...]:
        """From the keyword on."""
        return self.tokens[2:] if self.name is not None else self.tokens

    @property
    def group(self) -> tuple[Token, ...]:
        """What stands in its first parentheses."""
        for position, token in enumerate(self.tokens):
            if token.word == "(":
                return self.tokens[position + 1 : closing(self.tokens, position)]
        return ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of a table-level key."""
        return tuple(next(t for t in item if t.word != "(").name for item in split_commas(self.group))


@dataclass(frozen=True, slots=True)
class ColumnOutline:
    tokens: tuple[Token, ...]
    type: tuple[Token, ...]
    clauses: tuple[Clause, ...]

    @property
    def name(self) -> str:
        return self.tokens[0].name

    def clause(self, keyword: str) -> Clause | None:
        return next((clause for clause in self.clauses if clause.keyword == keyword), None)


@dataclass(frozen=True, slots=True)
class TableOutline:
    sql: str
    name: Token
    opening: Token
    columns: tuple[ColumnOutline, ...]
    constraints: tuple[Clause, ...]
    closing: Token
    #: WITHOUT ROWID and STRICT, with their comma.
    options: tuple[Token, ...]

    def column(self, name: str) -> ColumnOutline:
        return next(column for column in self.columns if fold(column.name) == fold(name))

    @property
    def clauses(self) -> tuple[Clause, ...]:
        """The columns' clauses, then the table's."""
        return (*(clause for column in self.columns for clause in column.clauses), *self.constraints)


def outline_table(sql: str) -> TableOutline | None:
    """The outline of a CREATE TABLE; None for `CREATE TABLE ... AS SELECT`."""
    return _remembered(sql) if len(sql) <= _LONGEST_REMEMBERED else _outline_table(sql)


def _outline_table(sql: str) -> TableOutline | None:
    tokens = tokenize(sql)
    opening = next((n for n, token in enumerate(tokens) if token.word in ("(", "AS")), None)
    if opening is None or tokens[opening].word == "AS":
        return None
    end = closing(tokens, opening)
    items = split_commas(tokens[opening + 1 : end])
    return TableOutline(
        sql=sql,
        name=tokens[opening - 1],
        opening=tokens[opening],
        columns=tuple(outline_column(item) for item in items if item[0].word not in _TABLE_CLAUSES),
        # SQLite lets table constraints follow one another with no comma.
        constraints=tuple(
            clause
            for item in items
            if item[0].word in _TABLE_CLAUSES
            for clause in _clauses(item, list(_starts(item, 0, _TABLE_CLAUSES)))
        ),
        closing=tokens[end],
        options=tuple(token for token in tokens[end + 1 :] if token.word != ";"),
    )


# The reader outlines each table twice, and every edit once more.
# Room for the largest schema, since each pass goes through all of its tables.
_remembered = lru_cache(maxsize=8192)(_outline_table)


def outline_column(tokens: Sequence[Token]) -> ColumnOutline:
    starts = list(_starts(tokens, 1, _COLUMN_CLAUSES))
    type_end = starts[0] if starts else len(tokens)
    return ColumnOutline(tuple(tokens), tuple(tokens[1:type_end]), tuple(_clauses(tokens, starts)))


def _starts(tokens: Sequence[Token], position: int, keywords: frozenset[str]) -> Iterator[int]:
    """The position of each clause's first token."""
    words = [token.word for token in tokens]
    while position < len(words):
        word = words[position]
        if word == "(":
            position = closing(tokens, position)
        elif words[position : position + 3] == ["GENERATED", "ALWAYS", "AS"]:
            yield position
            position += 2
        elif word in keywords and not _continues(words, position):
            yield position
        position += 1


def _continues(words: list[str], position: int) -> bool:
    """Whether a keyword belongs to the clause before it, as in NOT NULL, SET DEFAULT or NOT DEFERRABLE."""
    word, before = words[position], words[position - 1] if position else ""
    if position >= 2 and words[position - 2] == "CONSTRAINT":
        return True
    if word == "NULL":
        return before in ("NOT", "SET", "DEFAULT", "-", "+")
    if word == "NOT":
        return words[position + 1 : position + 2] == ["DEFERRABLE"]
    return word == "DEFAULT" and before == "SET"


def _clauses(tokens: Sequence[Token], starts: list[int]) -> Iterator[Clause]:
    merged = [s for s in starts if not (s >= 2 and tokens[s - 2].word == "CONSTRAINT")]
    for start, end in zip(merged, [*merged[1:], len(tokens)], strict=False):
        part = tuple(tokens[start:end])
        named = part[0].word == "CONSTRAINT" and len(part) > 2
        keyword = part[2 if named else 0].word
        yield Clause("AS" if keyword == "GENERATED" else keyword, part[1].name if named else None, part)
