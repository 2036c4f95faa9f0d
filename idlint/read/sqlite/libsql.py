"""What libSQL adds to SQLite: `ALTER COLUMN`, and tables for its own use."""

from collections.abc import Sequence

from idlint.model.schema import fold
from idlint.read.sqlite.sandbox import Sandbox
from idlint.read.statements import Statement
from idlint.sql.names import quote
from idlint.sql.opening import Opening
from idlint.sql.outline import ColumnOutline, TableOutline, outline_column, outline_table

_OWN_TABLES = ("libsql_vector_meta_shadow", "libsql_wasm_func_table")
_STORED = "SELECT type, sql FROM main.sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL"


def is_libsqls_own(name: str, outline: TableOutline) -> bool:
    """Its bookkeeping, or the table in which it keeps a vector index. Dumps spell these out."""
    columns = [column.name for column in outline.columns]
    return fold(name) in _OWN_TABLES or (name.endswith("_shadow") and columns[:1] == ["index_key"])


def new_definition(statement: Statement, head: Opening) -> ColumnOutline | None:
    """What follows TO in `ALTER TABLE t ALTER COLUMN c TO c ...`."""
    words = [token.word for token in head.rest[:5]]
    if (head.verb, words[:2], words[3:4]) != ("ALTER", ["ALTER", "COLUMN"], ["TO"]) or len(words) < 5:
        return None
    if fold(head.rest[2].name) != fold(head.rest[4].name):
        return None
    return outline_column([token for token in statement.tokens() if token.start >= head.rest[4].start])


def alter_column(sandbox: Sandbox, table: str, statement: Statement, new: ColumnOutline) -> None:
    """libSQL edits the table's stored text. The sandbox forbids that, so the table is made again."""
    # This raises SQLite's own error for a table or a column that does not exist.
    sandbox.compile(f"SELECT {quote(table)}.{quote(new.name)} FROM main.{quote(table)}")
    stored = [(str(kind), str(sql)) for kind, sql in sandbox.db.execute(_STORED, (table,))]
    outline = next((outline_table(sql) for kind, sql in stored if kind == "table"), None)
    old = [c for c in outline.columns if fold(c.name) == fold(new.name)] if outline else []
    if not (outline and old):
        raise AlterColumnError("this ALTER COLUMN is not about a column of a table")
    if any(bool(old[0].clause(word)) != bool(new.clause(word)) for word in ("PRIMARY", "UNIQUE", "AS")):
        raise AlterColumnError(
            "idlint does not follow an ALTER COLUMN that changes a key or a generated column"
        )
    definition = statement.text[new.tokens[0].start : new.tokens[-1].end]
    create = outline.sql[: old[0].tokens[0].start] + definition + outline.sql[old[0].tokens[-1].end :]
    columns = [column.name for column in outline.columns if not column.clause("AS")]
    _remake(sandbox, table, columns, [create, *(sql for kind, sql in stored if kind != "table")])


class AlterColumnError(Exception):
    """An ALTER COLUMN whose effect idlint cannot tell."""


def _remake(sandbox: Sandbox, table: str, columns: Sequence[str], definitions: Sequence[str]) -> None:
    name, listed = f"main.{quote(table)}", ", ".join(map(quote, columns))
    # Any failure rolls all of this back.
    with sandbox.db:
        sandbox.run(f"CREATE TEMP TABLE idlint_rows AS SELECT {listed} FROM {name}; DROP TABLE {name}")
        for sql in definitions:
            sandbox.define(sql, None)
        sandbox.run(f"INSERT OR IGNORE INTO {name} ({listed}) SELECT * FROM temp.idlint_rows")
        sandbox.run("DROP TABLE temp.idlint_rows")
