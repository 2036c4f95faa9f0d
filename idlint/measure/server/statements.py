"""A workload's statements as complete text for a server, with their generated values written in."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from idlint.engine.process import Worker
from idlint.engine.rows import RowPlan, UnfillableError
from idlint.engine.rows.fill import REFUSALS
from idlint.engine.rows.series import at, select
from idlint.engine.servers.rows import converter
from idlint.engine.sqlite import connect
from idlint.measure.run import BoundStatement
from idlint.model.engine import Dialect
from idlint.model.schema import Column
from idlint.sql.render import writer
from idlint.sql.tokens import TokenKind, tokenize

#: Seconds that the worker may spend on one batch of values.
_PATIENCE = 60.0
#: Well below MySQL's smallest usual max_allowed_packet.
_STATEMENT_CHARACTERS = 2**20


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


def transactions(
    worker: Worker, templates: Sequence[Template], start: int, stop: int, commit_size: int
) -> list[list[str]]:
    """The statements of each transaction, for the operations numbered from `start` up to `stop`.

    The values are made in the worker, since a key may be computed by the schema's own formula.
    """
    return worker.call(_transactions, templates, start, stop, commit_size, patience=_PATIENCE)


def _transactions(templates: Sequence[Template], start: int, stop: int, commit_size: int) -> list[list[str]]:
    filled = [(template.head, list(_bodies(template, start, stop))) for template in templates]
    return [
        [text for head, bodies in filled for text in _joined(head, bodies[first : first + commit_size])]
        for first in range(0, stop - start, commit_size)
    ]


def _bodies(template: Template, start: int, stop: int) -> Iterator[str]:
    converters = [converter(column, template.dialect) for column in template.columns]
    literal = writer(template.dialect).literal
    with closing(connect()) as db:
        try:
            for number, row in enumerate(db.execute(template.query, (start, stop)), start):
                pairs = zip(converters, row, strict=False)
                yield template.body.format(*[literal(v if v is None else to(v, number)) for to, v in pairs])
        except REFUSALS as error:
            raise UnfillableError(f"its values could not be computed ({error})") from None


def _joined(head: str, bodies: list[str]) -> list[str]:
    """Rows go many to an INSERT, as a bulk loader sends them."""
    if not head:
        return bodies
    each = max(1, _STATEMENT_CHARACTERS // len(bodies[-1]))
    return [head + ",".join(bodies[first : first + each]) for first in range(0, len(bodies), each)]
