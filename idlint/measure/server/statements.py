"""A workload's statements as complete text for a server: vetted, and with their values written in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.rows.fill import REFUSALS
from idlint.engine.rows.series import at, select
from idlint.engine.servers.rows import converted
from idlint.measure.run import BoundStatement
from idlint.measure.workloads import QueryError
from idlint.model.engine import Dialect
from idlint.model.schema import Column, Schema
from idlint.sql.render import writer
from idlint.sql.tokens import TokenKind, tokenize

#: Well below MySQL's smallest usual max_allowed_packet.
_STATEMENT_CHARACTERS = 2**20
#: The nodes of sqlglot's syntax tree that can only read tables and compute. Every other function is refused.
_HARMLESS = """
Abs Add Alias And Any Array Avg Between Boolean CTE Case Cast Coalesce Column Count CurrentDate
CurrentTimestamp DPipe DataType Distinct Div EQ Except Exists From GT GTE Group Having HexString ILike
Identifier If In Intersect Interval Is Join LT LTE Length Like Limit Literal Lower Max Min Mod Mul NEQ Neg Not
Null NullSafeEQ NullSafeNEQ Offset Or Order Ordered Paren RowNumber Select Star Sub Subquery Sum Table
TableAlias Tuple Union Upper Var Where Window With
"""


@dataclass(frozen=True, slots=True)
class Template:
    dialect: Dialect
    #: The statement up to the row of VALUES, if it is an INSERT; else empty.
    head: str
    #: The rest, with `{}` for each argument.
    body: str
    #: A SQLite query for the arguments, and the column that each is for.
    query: str
    columns: tuple[Column, ...]

    @classmethod
    def of(cls, statement: BoundStatement, plan: RowPlan) -> "Template":
        dialect, names = plan.schema.dialect, plan.schema.table_names
        head, body, end = "", "", 0
        for token in tokenize(statement.sql, dialect):
            text = token.text
            # A workload quotes `audit.event` whole, and PostgreSQL needs each part quoted.
            if token.kind is TokenKind.QUOTED and "." in token.name and token.name in names:
                text = writer(dialect).table_name(token.name)
            body += statement.sql[end : token.start]
            body += "{}" if token.word == "?" else text.replace("{", "{{").replace("}", "}}")
            end = token.end
            if token.word == "VALUES":
                head, body = body.format(), ""
        return cls(
            dialect,
            head,
            body,
            select(at(plan.expression(a.table, a.column), a.row) for a in statement.arguments),
            tuple(plan.schema.table(a.table).column(a.column) for a in statement.arguments),
        )


def vetted(statement: BoundStatement, schema: Schema) -> BoundStatement:
    """The query without its comments, if it reads only this schema's tables. Raises QueryError.

    An application's query would run with the rights of whoever connected.
    """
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


def transactions(templates: Sequence[Template], start: int, stop: int, commit_size: int) -> list[list[str]]:
    """The statements of each transaction, for the operations numbered from `start` up to `stop`.

    Call it inside a Worker, since a key may be computed by the schema's own formula.
    """
    filled = [(template.head, _bodies(template, start, stop)) for template in templates]
    return [
        [text for head, bodies in filled for text in _joined(head, bodies[first : first + commit_size])]
        for first in range(0, stop - start, commit_size)
    ]


def _bodies(template: Template, start: int, stop: int) -> list[str]:
    literal = writer(template.dialect).literal
    rows = converted(template.query, template.columns, template.dialect, start, stop)
    try:
        return [template.body.format(*map(literal, row)) for row in rows]
    except REFUSALS as error:
        raise UnfillableError(f"its values could not be computed ({error})") from None


def _joined(head: str, bodies: list[str]) -> list[str]:
    """Rows go many to an INSERT, as a bulk loader sends them."""
    if not head:
        return bodies
    each = max(1, _STATEMENT_CHARACTERS // len(bodies[-1]))
    return [head + ",".join(bodies[first : first + each]) for first in range(0, len(bodies), each)]
