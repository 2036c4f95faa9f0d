"""Rows to try a stranger's migration on: ordinary ones, and changes to them that look for trouble.

Each change is a statement that the old schema is free to refuse, so the rows are always ones that it admits.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

import apsw

from idlint.engine.rows import RowPlan
from idlint.engine.rows.fill import REFUSALS, fill
from idlint.engine.rows.plan import resolve, stored_columns
from idlint.engine.rows.series import at
from idlint.model.schema import ForeignKey, Index, Kind, Schema, Table, fold
from idlint.sql.names import identifier, names_in, quote
from idlint.sql.tokens import TokenKind, tokenize

#: In each table. One more is kept back, to be the parent with no child.
ORDINARY_ROWS = 6


class TroubleKind(Enum):
    """The likeliest in real rows come first."""

    #: One more row, which has no child, and shares its parents with another.
    EXTRA_ROW = auto()
    NULL = auto()
    #: NULL in a column with a DEFAULT, which only a statement that asks for it can store.
    RARE_NULL = auto()
    REPEAT = auto()
    #: A value with no parent, in a column that is about to become a foreign key.
    ORPHAN = auto()


@dataclass(frozen=True, slots=True)
class Trouble:
    kind: TroubleKind
    table: str
    columns: tuple[str, ...]
    sql: str
    #: The rows that it makes, as words that can follow "on".
    rows: str
    #: A SELECT that lists real rows like them.
    query: str


def fill_ordinary(db: apsw.Connection, schema: Schema, tables: Sequence[str]) -> RowPlan:
    """No NULL, no repeat, and one child for each parent. Raises UnfillableError."""
    count = ORDINARY_ROWS + 1
    plan = RowPlan(schema, dict.fromkeys(tables, count), default=count, seed=1, spare=1, in_step=True)
    fill(db, plan)
    if db.table_exists("main", "sqlite_sequence"):
        # As if the newest rows had been deleted.
        db.execute("UPDATE sqlite_sequence SET seq = seq + 2")
    return plan


def disturb(db: apsw.Connection, troubles: Sequence[Trouble]) -> None:
    for trouble in troubles:
        with suppress(*REFUSALS):
            db.execute(trouble.sql, can_cache=False)


def anticipating(before: Schema, after: Schema, tables: Sequence[str], *, checks: bool) -> Schema:
    """The old schema under the new keys too, and with `checks` the new CHECKs, where its columns allow."""
    schema = before
    for old in map(before.table, tables):
        if new := after.find_table(old.name):
            added = [check for check in new.checks if checks and _has_columns(old, new, check)]
            stricter = replace(
                old,
                indexes=(*old.indexes, *_new_keys(old, new)),
                foreign_keys=(*old.foreign_keys, *_new_references(before, old, new)),
                checks=tuple(dict.fromkeys([*old.checks, *added])),
            )
            schema = schema.with_table(stricter)
    return schema


def with_json(schema: Schema, names: Collection[str]) -> Schema:
    """With JSON in the text columns of these folded names."""
    for table in schema.tables:
        texts = [c for c in table.columns if fold(c.name) in names and c.kind in (Kind.TEXT, Kind.OTHER)]
        if texts:
            columns = tuple(replace(c, kind=Kind.JSON) if c in texts else c for c in table.columns)
            schema = schema.with_table(replace(table, columns=columns))
    return schema


def troubles_for(plan: RowPlan, before: Schema, after: Schema, tables: Sequence[str]) -> Iterator[Trouble]:
    for table in map(before.table, tables):
        new = after.find_table(table.name) or table
        yield from _nulls(plan, table)
        yield from _repeats(plan, table, new)
        for key in _new_references(before, table, new):
            sql = _update(plan, table, 1, {name: f"{quote(name)} || '9'" for name in key.columns})
            rows = f"a row of {table.name} whose {', '.join(key.columns)} is not in {key.parent}"
            query = _unmatched(table.name, key.columns, key.parent, key.parent_columns)
            query += "".join(f" AND {identifier(name)} IS NOT NULL" for name in key.columns)
            yield Trouble(TroubleKind.ORPHAN, table.name, key.columns, sql, rows, query)
        if plan.count(table.name) > ORDINARY_ROWS:
            yield _extra_row(plan, table, tables)


def _has_columns(old: Table, new: Table, expression: str) -> bool:
    return all(old.find_column(name) for name in names_in(expression) if new.find_column(name))


def _new_keys(old: Table, new: Table) -> Iterator[Index]:
    known = [(index.parts, index.where) for index in old.indexes if index.unique]
    for index in new.indexes:
        terms = [*(quote(p.column) if p.column else p.expression for p in index.parts), index.where]
        is_new = index.unique and (index.parts, index.where) not in known
        if is_new and all(_has_columns(old, new, term or "") for term in terms):
            yield index


def _new_references(before: Schema, old: Table, new: Table) -> Iterator[ForeignKey]:
    referring = {name for key in old.foreign_keys for name in key.columns}
    for declared in new.foreign_keys:
        key = resolve(before, old, declared)
        if key and referring.isdisjoint(key.columns):
            yield key


def _update(plan: RowPlan, table: Table, row: int, values: dict[str, str]) -> str:
    key = ", ".join(map(quote, table.primary_key)) if table.without_rowid else "_rowid_"
    name, offset = quote(table.name), min(row, plan.stored(table.name) - 1)
    assignments = ", ".join(f"{quote(column)} = {value}" for column, value in values.items())
    chosen = f"SELECT {key} FROM {name} ORDER BY {key} LIMIT 1 OFFSET {offset}"
    return f"UPDATE OR ABORT {name} SET {assignments} WHERE ({key}) = ({chosen})"


def _referred_to(plan: RowPlan, table: Table) -> set[str]:
    """Columns whose change would leave orphans."""
    return {name for _, key in plan.schema.references_to(table.name) for name in key.parent_columns}


def _nulls(plan: RowPlan, table: Table) -> Iterator[Trouble]:
    fixed = _referred_to(plan, table).union(table.primary_key)
    for column in table.columns:
        if not (column.not_null or column.generated or column.name in fixed):
            has_default = (column.default or "NULL").upper() != "NULL"
            yield Trouble(
                TroubleKind.RARE_NULL if has_default else TroubleKind.NULL,
                table.name,
                (column.name,),
                _update(plan, table, 2, {column.name: "NULL"}),
                f"a row of {table.name} whose {column.name} is NULL",
                f"SELECT * FROM {identifier(table.name)} WHERE {identifier(column.name)} IS NULL",
            )


def _repeats(plan: RowPlan, table: Table, new: Table) -> Iterator[Trouble]:
    """For each new key, and for each column alone, since a key may come under other names."""
    groups = []
    for index in _new_keys(table, new):
        terms = [
            part.expression
            or identifier(part.column or "") + f" COLLATE {part.collation}" * bool(part.collation)
            for part in index.parts
        ]
        groups.append((sorted(stored_columns(table, index, plan.schema.dialect)), terms, index.where))
    shared = {name for key in table.foreign_keys if len(key.columns) > 1 for name in key.columns}
    groups += [([name], [identifier(name)], None) for name in plan.values(table.name) if name not in shared]
    fixed, referring = _referred_to(plan, table), {n for key in table.foreign_keys for n in key.columns}
    order = ", ".join(map(quote, table.primary_key)) if table.without_rowid else "_rowid_"
    for columns, terms, where in groups:
        if not columns or fixed.intersection(columns):
            continue
        listed = ", ".join(terms)
        conditions = [*(f"{term} IS NOT NULL" for term in terms), *([f"({where})"] if where else [])]
        query = f"SELECT {listed}, count(*) FROM {identifier(table.name)} WHERE {' AND '.join(conditions)}"
        query += f" GROUP BY {listed} HAVING count(*) > 1"
        first = {n: f"(SELECT {quote(n)} FROM {quote(table.name)} ORDER BY {order} LIMIT 1)" for n in columns}
        variants = {"": first}
        if names_in(listed) & {"nocase", "lower", "upper"}:
            variants[", but for case"] = {n: v if n in referring else f"upper({v})" for n, v in first.items()}
        for remark, values in variants.items():
            rows = f"two rows of {table.name} with the same {', '.join(columns)}{remark}"
            sql = _update(plan, table, 1, values)
            if within := _meeting(table, where or ""):
                sql = f"{_update(plan, table, 0, within)}; {_update(plan, table, 1, values | within)}"
            yield Trouble(TroubleKind.REPEAT, table.name, tuple(columns), sql, rows, query)


def _meeting(table: Table, condition: str) -> dict[str, str]:
    """Values that may bring a row into a partial index: those that it compares a column with."""
    tokens = tokenize(condition)
    return {
        column.name: value.text
        for name, operator, value in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if (column := table.find_column(name.name)) and operator.word in ("=", "==", "IS")
        if value.kind in (TokenKind.STRING, TokenKind.NUMBER) or value.word in ("NULL", "TRUE", "FALSE")
    }


def _extra_row(plan: RowPlan, table: Table, tables: Sequence[str]) -> Trouble:
    values = {
        name: at(sql, 0 if plan.source(table.name, name) else ORDINARY_ROWS)
        for name, sql in plan.expressions(table.name).items()
    }
    listed = ", ".join(map(quote, values))
    sql = f"INSERT OR ABORT INTO {quote(table.name)} ({listed}) VALUES ({', '.join(values.values())})"
    children = [(t.name, key) for t, key in plan.schema.references_to(table.name) if t.name in tables]
    children = [(name, key) for name, key in children if fold(name) != fold(table.name)]
    rows = f"a row of {table.name} that has no row in {' or '.join(dict(children))}" if children else ""
    queries = (_unmatched(table.name, key.parent_columns, name, key.columns) for name, key in children)
    return Trouble(TroubleKind.EXTRA_ROW, table.name, (), sql, rows, " UNION ".join(queries))


def _unmatched(table: str, columns: Sequence[str], other: str, theirs: Sequence[str]) -> str:
    pairs = zip(map(identifier, theirs), map(identifier, columns), strict=False)
    match = " AND ".join(f"b.{their} = a.{own}" for their, own in pairs)
    lacks = f"NOT EXISTS (SELECT 1 FROM {identifier(other)} AS b WHERE {match})"
    return f"SELECT * FROM {identifier(table)} AS a WHERE {lacks}"
