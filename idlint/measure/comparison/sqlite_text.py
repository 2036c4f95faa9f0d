"""CREATE TABLE for a strategy, keeping the user's own words for all that the strategy leaves alone."""

from collections.abc import Sequence

from idlint.edit.model import EditError
from idlint.model.schema import Table, fold
from idlint.sql.names import identifier, names_in
from idlint.sql.outline import Clause, ColumnOutline, outline_table
from idlint.sql.tokens import text_of


def retyped_sql(sql: str, table: Table, changed: Sequence[str], key: str | None) -> str:
    """`table` is the new model. `key` names its primary key, if that is the one being replaced."""
    outline = outline_table(sql)
    if outline is None:
        raise EditError(f"{table.name} has no column list to change")
    folded = set(map(fold, changed))

    def kept(clause: Clause) -> bool:
        if clause.keyword == "CHECK":
            return not names_in(text_of(sql, clause.group)) & folded
        return not (key and clause.keyword == "PRIMARY")

    def words(clause: Clause) -> str:
        return text_of(sql, [token for token in clause.tokens if token.word != "AUTOINCREMENT"])

    def definition(column: ColumnOutline) -> str:
        clauses = list(filter(kept, column.clauses))
        if fold(column.name) not in folded:
            return " ".join([text_of(sql, (column.tokens[0], *column.type)), *map(words, clauses)])
        is_key = key is not None and fold(column.name) == fold(key)
        dropped = ("DEFAULT", "COLLATE", "NOT", "NULL", "UNIQUE") if is_key else ("DEFAULT", "COLLATE")
        rest = [words(clause) for clause in clauses if clause.keyword not in dropped]
        head = [column.tokens[0].text, table.column(column.name).type]
        return " ".join([*head, *["NOT NULL PRIMARY KEY"] * is_key, *rest])

    unique = {index.columns for index in table.unique_indexes}
    added = [
        f"{identifier(column.name)} {column.type} NOT NULL" + " UNIQUE" * ((column.name,) in unique)
        for column in table.columns[len(outline.columns) :]
    ]
    return _statement(
        table, [*map(definition, outline.columns), *added, *map(words, filter(kept, outline.constraints))]
    )


def mapping_sql(table: Table) -> str:
    public, key = (f"{identifier(column.name)} {column.type} NOT NULL" for column in table.columns)
    return _statement(table, [f"{public} PRIMARY KEY", key])


def _statement(table: Table, items: Sequence[str]) -> str:
    options = ", ".join(["STRICT"] * table.strict + ["WITHOUT ROWID"] * table.without_rowid)
    body = ",\n".join(f"  {item}" for item in items)
    return f"CREATE TABLE {identifier(table.name)} (\n{body}\n) {options}".rstrip()
