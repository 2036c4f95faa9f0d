"""Changes to the text of one CREATE TABLE. Each takes the statement and returns the new one."""

from collections.abc import Callable, Iterable, Sequence

from idlint.edit.model import EditError
from idlint.edit.sqlite import splice
from idlint.edit.sqlite.keys import KeyClause
from idlint.model.schema import Column, fold
from idlint.sql.names import identifier
from idlint.sql.outline import TableOutline, outline_table
from idlint.sql.tokens import TokenKind, text_of, tokenize


def outline(sql: str) -> TableOutline:
    found = outline_table(sql)
    if found is None:
        raise EditError("a table made by CREATE TABLE ... AS SELECT has no definition to edit")
    return found


def spelt(sql: str, columns: Iterable[str]) -> str:
    """A list of columns, each quoted as its definition is."""
    tokens = [outline(sql).column(name).tokens[0] for name in columns]
    return ", ".join(identifier(t.name) if t.kind is TokenKind.STRING else t.text for t in tokens)


def definition(sql: str, column: Column, clauses: str) -> str:
    default = f" {splice.cased('DEFAULT', sql)} ({column.default})" if column.default else ""
    return f"{identifier(column.name)} {column.type} {splice.cased(clauses, sql)}{default}"


def set_type(sql: str, column: str, name: str) -> str:
    found = outline(sql).column(column)
    if not found.type:
        return splice.append(sql, found.tokens[0], name)
    return splice.replace(sql, found.type, name.lower() if found.type[0].text.islower() else name)


def set_default(sql: str, column: str, expression: str) -> str:
    # Of several DEFAULT clauses, the last one counts.
    clause = [c for c in outline(sql).column(column).clauses if c.keyword == "DEFAULT"][-1]
    bare = len(tokenize(expression)) == 1
    return splice.replace(sql, clause.body[1:], expression if bare else f"({expression})")


def set_not_null(sql: str, columns: Iterable[str]) -> str:
    for name in columns:
        column = outline(sql).column(name)
        if column.clause("NOT"):
            continue
        words = splice.cased("NOT NULL", sql)
        if nullable := column.clause("NULL"):
            sql = splice.replace(sql, nullable.body[:1], words)
        else:
            sql = splice.append(sql, (column.type or column.tokens[:1])[-1], words)
    return sql


def set_without_rowid(sql: str) -> str:
    table = outline(sql)
    if any(token.word == "WITHOUT" for token in table.options):
        return sql
    words = splice.cased("WITHOUT ROWID", sql)
    if not table.options:
        return splice.append(sql, table.closing, words)
    return f"{sql[: table.options[-1].end]}, {words}{sql[table.options[-1].end :]}"


def drop_without_rowid(sql: str) -> str:
    table = outline(sql)
    if not any(token.word == "WITHOUT" for token in table.options):
        return sql
    strict = [token.text for token in table.options if token.word == "STRICT"]
    if strict:
        return splice.replace(sql, table.options, strict[0])
    return sql[: table.closing.end] + sql[table.options[-1].end :]


def add_first_column(sql: str, text: str) -> str:
    return splice.insert_first(outline(sql), text)


def add_last_column(sql: str, text: str) -> str:
    return splice.insert_after(sql, outline(sql).columns[-1].tokens, text)


def add_constraint(sql: str, text: str) -> str:
    table = outline(sql)
    return splice.insert_after(sql, (table.constraints or table.columns)[-1].tokens, text)


def drop_column(sql: str, column: str) -> str:
    return splice.remove_item(sql, outline(sql).column(column).tokens)


def drop_key(sql: str, key: KeyClause) -> str:
    return splice.remove(sql, key.clause.tokens) if key.owner else splice.remove_item(sql, key.clause.tokens)


def drop_direction(sql: str, key: KeyClause) -> str:
    """A column's own PRIMARY KEY may say ASC or DESC; UNIQUE may not, and a rowid alias must not."""
    direction = [token for token in key.clause.body[2:3] if token.word in ("ASC", "DESC")]
    return splice.remove(sql, direction) if key.owner and direction else sql


def demote_key(sql: str, key: KeyClause) -> str:
    return splice.replace(drop_direction(sql, key), key.clause.body[:2], splice.cased("UNIQUE", sql))


def spell_out_references(sql: str, parent: str, columns: Sequence[str]) -> str:
    tokens = tokenize(sql)
    for position in reversed(range(len(tokens) - 2)):
        keyword, name, after = tokens[position : position + 3]
        if keyword.word == "REFERENCES" and fold(name.name) == fold(parent) and after.word != "(":
            sql = splice.append(sql, name, f"({', '.join(map(identifier, columns))})")
    return sql


def rewrite_checks(sql: str, rewrite: Callable[[str], str]) -> str:
    for clause in reversed(outline(sql).clauses):
        if clause.keyword == "CHECK":
            start, end = clause.group[0].start, clause.group[-1].end
            sql = sql[:start] + rewrite(text_of(sql, clause.group)) + sql[end:]
    return sql
