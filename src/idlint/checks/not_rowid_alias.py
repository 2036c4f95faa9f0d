"""An integer primary key that is not the rowid, and so needs a B-tree of its own."""

from collections.abc import Iterator

from idlint.checks import proposals
from idlint.checks.rule import Rule, Subject
from idlint.model.edits import RowidAlias
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.generators import Order
from idlint.model.schema import Dialect, Kind


def check(subject: Subject) -> Iterator[Finding]:
    table = subject.table
    if table.without_rowid or table.rowid_alias or len(table.primary_key) != 1:
        return
    column = table.column(table.primary_key[0])
    is_serial = column.type.upper() in ("SERIAL", "BIGSERIAL")
    # A random key is better left in its index than made the order of the rows.
    if not (column.kind is Kind.INTEGER or is_serial) or subject.key(column.name).order is Order.RANDOM:
        return
    advice = (
        f"Declare {column.name} exactly INTEGER PRIMARY KEY. The table is rebuilt; no query changes, but an"
        " insert that leaves the key out now gets the next number."
    )
    is_descending = column.type.upper() == "INTEGER"
    yield subject.finding(
        f"{table.name}.{column.name} is not the rowid, so it costs a second B-tree",
        (column.name,),
        column.location,
        proposals.propose(
            table, ProposalKind.ROWID_ALIAS, RowidAlias(column.name), title="INTEGER", advice=advice
        ),
        label="DESC keeps it from being the rowid"
        if is_descending
        else f"{column.type} is not spelt INTEGER",
    )


RULE = Rule("not-rowid-alias", Severity.WARNING, check, dialects=(Dialect.SQLITE,))
