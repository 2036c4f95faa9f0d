"""An integer primary key that is not the rowid, and so needs a B-tree of its own."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.checks.rule import Rule, TableSubject
from idlint.evidence import ddl, rows
from idlint.evidence.references import implied_parent
from idlint.model import names
from idlint.model.edits import RowidAlias
from idlint.model.engine import Dialect
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.generators import Order
from idlint.model.measurement import KEY_COSTS
from idlint.model.schema import Column, Kind, ObjectKind, fold
from idlint.sql.tokens import tokenize

_NULL_TESTS = ("new . {} is", "new . {} not", "null ( new . {} ,", "coalesce ( new . {} ,")


def check(subject: TableSubject) -> Iterator[Finding]:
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
        " insert whose key is missing or NULL now gets the next number."
    )
    proposal = subject.propose(
        ProposalKind.ROWID_ALIAS, RowidAlias(column.name), KEY_COSTS, title="INTEGER", advice=advice
    )
    obstacle = _obstacle(subject, column)
    is_descending = column.type.upper() == "INTEGER"
    yield subject.finding(
        f"{table.name}.{column.name} is not the rowid, so it costs a second B-tree",
        (column.name,),
        replace(proposal, obstacle=obstacle),
        severity=Severity.NOTE if obstacle else Severity.WARNING,
        label="DESC keeps it from being the rowid"
        if is_descending
        else f"{column.type} is not spelt INTEGER",
    )


def _obstacle(subject: TableSubject, column: Column) -> str | None:
    """Why SQLite must not be left to number this column."""
    schema, table, name = subject.schema, subject.table, column.name
    declared = next((key.parent for key in table.foreign_keys if name in key.columns), None)
    if parent := declared or next(iter(implied_parent(schema, table, column) or ()), None):
        return f"{name} refers to {parent}, so a missing value would become the id of another row there"
    if names.is_foreign_id(table, column):
        return f"{name} is named as another thing's id, and a missing value would become someone else's"
    for trigger in schema.objects:
        if trigger.kind is ObjectKind.TRIGGER and fold(trigger.table) == fold(table.name):
            assigned = {(fold(owner), fold(own)) for owner, own, _ in ddl.assignments(schema, trigger)}
            spelt = " ".join(fold(token.name) for token in tokenize(trigger.sql))
            is_tested = any(test.format(fold(name)) in spelt for test in _NULL_TESTS)
            if is_tested or (fold(table.name), fold(name)) in assigned:
                return f"trigger {trigger.name} ({trigger.location}) fills {name}, or acts when it is missing"
    values = rows.values_of(table.sample, name) if table.sample else ()
    if not all(isinstance(value, int) for value in values):
        return f"in some of the sampled rows {name} is not an integer"
    return None


RULE = Rule("not-rowid-alias", Severity.WARNING, on_table=check, dialects=(Dialect.SQLITE,))
