"""Inserts, updates and deletes such as an application might run, for trying before and after a migration."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from idlint.engine.rows.plan import resolve, stored_columns
from idlint.model.engine import Dialect
from idlint.model.schema import Column, ForeignKey, Kind, Schema, Table
from idlint.rehearse.rows import Row, Rows


@dataclass(frozen=True, slots=True)
class WriteProbe:
    """One statement: an insert of `rows`, an update to `values`, or else a delete."""

    #: Its description: "an insert into t".
    what: str
    table: str
    rows: Sequence[Row] = ()
    values: Row = field(default_factory=dict)
    where: Row = field(default_factory=dict)
    #: INSERT OR REPLACE, or REPLACE on MySQL.
    replaces: bool = False
    #: The columns that an insert leaves to their DEFAULTs.
    defaulted: tuple[str, ...] = ()
    #: The columns without which it tests nothing, and whether they have to be text.
    about: tuple[str, ...] = ()
    needs_text: bool = False


def probes_for(
    schema: Schema, table: Table, rows: Mapping[str, Rows], defaulted: Sequence[str], singled: Collection[str]
) -> Iterator[WriteProbe]:
    """Statements that meet each DEFAULT, constraint and trigger of a table, and each reference to it.

    `singled` are the columns that are each tried alone.
    """
    own = rows[table.name]
    if own.spare:
        yield from _inserts(table, own.spare, defaulted, singled)
        yield from _repeats(schema.dialect, table, own)
    if own.stored:
        yield from _updates(table, own, singled)
        yield WriteProbe(f"a delete from {table.name}", table.name, where=_finding(table, own.stored[-1]))
        yield WriteProbe(f"deleting all of {table.name}", table.name)
    for child, declared in (*((table, key) for key in table.foreign_keys), *schema.references_to(table.name)):
        key = resolve(schema, child, declared)
        if key and child.name in rows and key.parent in rows:
            yield from _references(child, key, rows[child.name], rows[key.parent])


def _inserts(
    table: Table, spare: Sequence[Row], defaulted: Sequence[str], singled: Collection[str]
) -> Iterator[WriteProbe]:
    name, first = table.name, spare[0]
    yield WriteProbe(f"an insert into {name}", name, [first])
    several = f"inserting {len(spare)} rows into {name} through"
    if defaulted:
        yield WriteProbe(f"{several} its DEFAULTs", name, spare, defaulted=tuple(defaulted))
    for column in (column for column in first if column in singled):
        # Alone too: another column's DEFAULT may fail on both sides, and hide a difference.
        if column in defaulted:
            yield WriteProbe(
                f"{several} the DEFAULT of {column}", name, spare, defaulted=(column,), about=(column,)
            )
        what = f"an insert into {name} with NULL for {column}"
        yield WriteProbe(what, name, [{**first, column: None}], about=(column,))


def _repeats(dialect: Dialect, table: Table, rows: Rows) -> Iterator[WriteProbe]:
    name, (first, *others) = table.name, rows.spare
    for index in (index for index in table.indexes if index.unique and rows.stored):
        key = tuple(sorted(stored_columns(table, index, dialect)))
        taken = {column: rows.stored[-1][column] for column in key}
        what = f"an insert into {name} that repeats {', '.join(key)}"
        yield WriteProbe(what, name, [{**first, **taken}], about=key)
        if dialect.engine.replace_verb:
            yield WriteProbe(
                f"{what}, to replace that row,", name, [{**first, **taken}], replaces=True, about=key
            )
        recased = {c: value.swapcase() if isinstance(value, str) else value for c, value in taken.items()}
        if recased != taken:
            yield WriteProbe(
                f"{what} in another case", name, [{**first, **recased}], about=key, needs_text=True
            )
        if others and (nullable := [column for column in key if not table.column(column).not_null]):
            twins = [{**row, **taken, nullable[0]: None} for row in (first, others[0])]
            yield WriteProbe(
                f"inserting two rows into {name} with NULL for {nullable[0]}", name, twins, about=key
            )


def _updates(table: Table, rows: Rows, singled: Collection[str]) -> Iterator[WriteProbe]:
    name, where, row = table.name, _finding(table, rows.stored[-1]), (rows.spare or rows.stored)[0]
    for column in (column for column in row if column in singled):
        values = {column: row[column]}
        yield WriteProbe(f"an update of {name}.{column}", name, values=values, where=where, about=(column,))
    if others := {column: value for column, value in row.items() if column not in singled}:
        yield WriteProbe(f"an update of {name}", name, values=others, where=where)


def _references(child: Table, key: ForeignKey, children: Rows, parents: Rows) -> Iterator[WriteProbe]:
    pairs = list(zip(key.columns, key.parent_columns, strict=True))
    missing = next((row for row in parents.spare if all(theirs in row for _, theirs in pairs)), None)
    if missing and children.spare:
        dangling = {**children.spare[0], **{own: missing[theirs] for own, theirs in pairs}}
        yield WriteProbe(
            f"an insert into {child.name} that refers to no {key.parent}", child.name, [dangling]
        )
    if children.stored:
        where = {theirs: children.stored[-1][own] for own, theirs in pairs}
        which = f"a row of {key.parent} that {child.name} refers to"
        yield WriteProbe(f"deleting {which}", key.parent, where=where)
        if missing:
            values = {theirs: missing[theirs] for _, theirs in pairs}
            yield WriteProbe(f"changing the key of {which}", key.parent, values=values, where=where)


def _finding(table: Table, row: Row) -> Row:
    """Values by which to find the row, also if the migration drops one of the columns."""

    def can_be_compared(column: Column) -> bool:
        return row.get(column.name) is not None and column.kind not in (Kind.JSON, Kind.REAL)

    keys = {name for index in table.unique_indexes for name in index.columns}
    keys |= {name for key in table.foreign_keys for name in key.columns}
    columns = [column.name for column in table.columns if can_be_compared(column)]
    return {name: row[name] for name in [name for name in columns if name in keys] or columns[:1]}
