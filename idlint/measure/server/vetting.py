"""Deciding whether an application's query may run on a server, with the rights of whoever connected."""

import re
from dataclasses import replace
from itertools import pairwise

from idlint.measure.run import BoundStatement
from idlint.measure.workloads import QueryError
from idlint.model.schema import Schema
from idlint.sql.render import writer
from idlint.sql.tokens import tokenize

#: The nodes of sqlglot's syntax tree that can only read tables and compute. Every other function is refused.
_HARMLESS = """
Abs Add Alias And Any Array Avg Between Boolean CTE Case Cast Coalesce Column Count CurrentDate
CurrentTimestamp DPipe DataType Distinct Div EQ Except Exists From GT GTE Group Having HexString ILike
Identifier If In Intersect Interval Is Join LT LTE Length Like Limit Literal Lower Max Min Mod Mul NEQ Neg Not
Null NullSafeEQ NullSafeNEQ Offset Or Order Ordered Paren RowNumber Select Star Sub Subquery Sum Table
TableAlias Tuple Union Upper Var Where Window With
"""


def vetted(statement: BoundStatement, schema: Schema) -> BoundStatement:
    """The query without its comments, if it reads only this schema's tables. Raises QueryError."""
    from sqlglot import exp, parse_one
    from sqlglot.errors import SqlglotError

    tokens, write = tokenize(statement.sql, schema.dialect), writer(schema.dialect)
    gaps = ["", *(" " * (after.start > before.end) for before, after in pairwise(tokens))]
    texts = [gap + token.text for gap, token in zip(gaps, tokens, strict=True)]
    without_values = "".join(re.sub(r"^( ?)(?:\?|'[^\\\0]*')\Z", r"\1'1'", text) for text in texts)
    # The server and sqlglot may disagree on where a comment, or a string with escapes, ends.
    if re.search(r"--|/\*|[#$\\\0]", without_values):
        raise QueryError("it has quoting or symbols that are not sent to a server")
    try:
        tree = parse_one(without_values, dialect=schema.dialect.value)
    except (SqlglotError, RecursionError, ValueError):
        raise QueryError("it could not be parsed") from None
    own = set(map(write.table_name, schema.table_names))
    for node in tree.walk():
        if type(node).__name__ not in _HARMLESS.split():
            what = f"{node.name}()" if isinstance(node, exp.Anonymous) else node.key.upper()
            raise QueryError(f"it uses {what}, which is not sent to a server")
        if isinstance(node, exp.Table):
            name = ".".join(write.name(part.name) for part in node.parts)
            # A bare name is found in the scratch database, or else among PostgreSQL's catalogues.
            if node.name.lower().startswith("pg_") or (len(node.parts) > 1 and name not in own):
                raise QueryError(f"it reads {name}, which is not one of the schema's tables")
    return replace(statement, sql="".join(texts))
