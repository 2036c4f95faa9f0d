"""Whether the table and columns that a data statement plainly names exist. Only the history asks."""

from itertools import islice

from idlint.read.limits import MOST_TOKENS
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.rows import at_table
from idlint.read.statements import Statement
from idlint.sql.names import KEYWORDS
from idlint.sql.tokens import TokenKind

_BEFORE_COLUMN = ("SET", ",", "WHERE", "AND", "OR")
_AFTER_COLUMN = ("=", "<>", "!=", "<", ">", "<=", ">=", "IS", "IN", "LIKE")
_NOT_COLUMNS = KEYWORDS | {"ctid", "xmin", "xmax", "tableoid", "_rowid"}


def require_names(verb: str, statement: Statement, catalogue: Catalogue) -> None:
    """Raises MissingError. Subqueries and joins are left alone: a name there may be another table's."""
    cursor = at_table(statement, islice(statement.tokens(), MOST_TOKENS))
    path = cursor.path()
    if (table := catalogue.find(path)) is None:
        # MySQL's DELETE of several tables starts with their aliases.
        is_alias = verb == "DELETE" and cursor.at("FROM", "USING", ",")
        if not (is_alias or len(path) > 1 or path[0].startswith("pg_") or catalogue.find_view(path)):
            raise catalogue.missing(path)
    elif cursor.at("(") and not table.unchecked:
        table.spell(cursor.names())
    elif cursor.at("SET", "WHERE") and not table.unchecked:
        while not (cursor.done or cursor.at("FROM")):
            if cursor.skip().word in _BEFORE_COLUMN and cursor.word(1) in _AFTER_COLUMN:
                is_name = cursor.token.kind in (TokenKind.WORD, TokenKind.QUOTED)
                if is_name and cursor.word().lower() not in _NOT_COLUMNS:
                    table.column(cursor.name())
