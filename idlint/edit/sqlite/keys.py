"""A CREATE TABLE's PRIMARY KEY and UNIQUE clauses, and the indexes that SQLite makes for them."""

from dataclasses import dataclass, replace

from idlint.model.schema import Index, IndexPart, Origin, Table, fold
from idlint.sql.outline import Clause, ColumnOutline, TableOutline
from idlint.sql.tokens import Token, split_commas


@dataclass(frozen=True, slots=True)
class KeyClause:
    clause: Clause
    #: The column on which it is written; None for a table constraint.
    owner: ColumnOutline | None
    parts: tuple[IndexPart, ...]

    @property
    def is_primary(self) -> bool:
        return self.clause.keyword == "PRIMARY"

    @property
    def on_conflict(self) -> tuple[Token, ...]:
        body = self.clause.body
        return next((body[n : n + 3] for n, token in enumerate(body) if token.word == "ON"), ())

    def makes(self, index: Index) -> bool:
        """Whether the clause gives rise to this index. Clauses that differ only in direction share one."""
        return [(p.column, p.collation) for p in self.parts] == [(p.column, p.collation) for p in index.parts]


def key_clauses(table: Table, outline: TableOutline) -> list[KeyClause]:
    """In the order of the text."""
    found = []
    for column in outline.columns:
        for clause in column.clauses:
            if clause.keyword in ("PRIMARY", "UNIQUE"):
                terms = [column.tokens[0], *(token for token in clause.body if token.word == "DESC")]
                found.append(KeyClause(clause, column, (_part(table, terms),)))
    for clause in outline.constraints:
        if clause.keyword in ("PRIMARY", "UNIQUE"):
            parts = tuple(_part(table, terms) for terms in split_commas(clause.group))
            found.append(KeyClause(clause, None, parts))
    return found


def with_implicit_indexes(table: Table, outline: TableOutline) -> Table:
    """The table with its constraints' indexes merged and numbered as SQLite would do it."""
    clauses = key_clauses(table, outline)
    alias = next((c for c in clauses if c.is_primary and is_integer_key(table, c)), None)
    if alias:
        # It gets no index, unless WITHOUT ROWID follows: then it gets the last one.
        clauses = [c for c in clauses if c is not alias] + [alias] * table.without_rowid
    indexes: list[Index] = []
    for clause in clauses:
        origin = Origin.PRIMARY_KEY if clause.is_primary else Origin.CONSTRAINT
        twin = next((n for n, index in enumerate(indexes) if clause.makes(index)), None)
        if twin is None:
            name = f"sqlite_autoindex_{table.name}_{len(indexes) + 1}"
            location = next((old.location for old in table.indexes if clause.makes(old)), table.location)
            indexes.append(Index(name, clause.parts, origin, location, unique=True))
        elif clause.is_primary:
            indexes[twin] = replace(indexes[twin], origin=origin)
    if table.rowid_alias and table.primary_index:
        indexes.append(replace(table.primary_index, name="", parts=(IndexPart(table.rowid_alias),)))
    indexes.sort(key=lambda index: index.origin is not Origin.PRIMARY_KEY)
    return replace(table, indexes=(*indexes, *(i for i in table.indexes if i.origin is Origin.STATEMENT)))


def is_integer_key(table: Table, key: KeyClause) -> bool:
    """Whether the clause makes a rowid alias in a rowid table. `id INTEGER PRIMARY KEY DESC` does not."""
    (first, *rest) = key.parts
    exact = fold(table.column(first.column or "").type) == "integer"
    return exact and not rest and not (key.owner and first.descending)


def _part(table: Table, terms: list[Token]) -> IndexPart:
    terms = [token for token in terms if token.word not in ("(", ")")]
    column = table.column(terms[0].name)
    written = [terms[n + 1].name for n, token in enumerate(terms) if token.word == "COLLATE"]
    collation = fold(written[-1] if written else column.collation or "binary")
    descending = any(token.word == "DESC" for token in terms[1:])
    return IndexPart(
        column.name, descending=descending, collation=None if collation == "binary" else collation
    )
