"""A query's syntax tree. Importing this module imports sqlglot, which is slow."""

import logging
import re
from functools import lru_cache
from itertools import pairwise

from sqlglot import ErrorLevel, exp, parse_one
from sqlglot.errors import SqlglotError

from idlint.model.engine import Dialect
from idlint.sql.tokens import tokenize

# sqlglot writes some functions in another spelling, which an index on an expression would no longer match.
_RESPELT = re.compile(r"JSONB?_\w+|IFNULL|SUBSTR|STRFTIME|DATE|DATETIME|UNIXEPOCH|INSTR")
_DISGUISE = "idlint_"

# It would print a warning for each statement that it does not know, with the statement's text.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@lru_cache(maxsize=4096)
def tree_of(sql: str, dialect: Dialect) -> exp.Expr | None:
    """None if it cannot be parsed. The tree is shared: change only a copy."""
    tokens, pieces, done = tokenize(sql, dialect), [], 0
    for token, following in pairwise(tokens):
        if following.word == "(" and _RESPELT.fullmatch(token.word):
            pieces += [sql[done : token.start], _DISGUISE]
            done = token.start
    text = re.sub(r"(?i)^REPLACE\b", "INSERT OR REPLACE", "".join(pieces) + sql[done:])
    try:
        return parse_one(re.sub(r"(?i)^UPDATE OR \w+", "UPDATE", text), read=dialect.value)
    except (SqlglotError, RecursionError, ValueError):
        return None


def numbered(tree: exp.Expr, dialect: Dialect) -> tuple[str, list[exp.Expr]]:
    """The text of a tree, and the node of each `?` in it, in order. The tree is spent."""
    marks = list(tree.find_all(exp.Placeholder))
    for number, mark in enumerate(marks):
        mark.replace(exp.var(f"{_DISGUISE}{number}_"))
    ordered: list[exp.Expr] = []

    def mark_for(match: re.Match[str]) -> str:
        ordered.append(marks[int(match[1])])
        return "?"

    sql = re.sub(rf"{_DISGUISE}(\d+)_", mark_for, _written(tree, dialect))
    return re.sub(f"(?i){_DISGUISE}", "", sql), ordered


def as_read(write: exp.Expr) -> exp.Select:
    """The SELECT that finds the rows of an UPDATE or DELETE, and none for an INSERT. The tree is spent."""
    returning = write.args.get("returning")
    table = write.this.this if isinstance(write.this, exp.Schema) else write.this
    select = exp.select(*(returning.expressions if returning else ["*"])).from_(table, copy=False)
    origin = write.args.get("from_") or write.args.get("from")
    others = [*([origin.this] if origin else []), *(write.args.get("using") or ())]
    select.set("joins", [exp.Join(this=other) for other in others])
    for clause in ("with", "with_", "where", "order", "limit"):
        if write.args.get(clause):
            select.set(clause, write.args[clause])
    return select.where(exp.false(), copy=False) if isinstance(write, exp.Insert) else select


def _written(tree: exp.Expr, dialect: Dialect) -> str:
    return tree.sql(dialect.value, unsupported_level=ErrorLevel.IGNORE, normalize_functions=False)
