"""A version of one table, cut out of its schema with the other tables that it needs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil

from idlint.engine.rows.columns import REFERENTS
from idlint.engine.rows.plan import RowPlan, UnfillableError, resolve, stored_columns
from idlint.measure.run import TableVersion
from idlint.model.profile import QUICK_ROWS, Profile
from idlint.model.schema import Column, ForeignKey, Schema, Table, fold
from idlint.sql.names import names_in

#: Rows in a parent whose size is neither declared nor observed.
PARENT_ROWS = 10_000
#: A quick run stops at this many bytes of records, however few rows that is.
QUICK_BYTES = 256 * 2**20
#: How many of the tables that copy a changed key are measured with it.
MOST_CHILDREN = 3
#: Only the key of a parent is used, so its other values are cut to this length.
_PARENT_VALUE_BYTES = 200


def expected_rows(table: Table, profile: Profile) -> int:
    return max(1, table.rows.value if table.rows else profile.rows)


def largest_children(
    schema: Schema, table: Table, profile: Profile, is_changed: Callable[[Table, ForeignKey], object]
) -> list[Table]:
    """The other tables that refer to this one by a foreign key that is changed, largest first."""
    found = {child.name: child for child, key in schema.references_to(table.name) if is_changed(child, key)}
    found.pop(table.name, None)
    return sorted(found.values(), key=lambda child: -expected_rows(child, profile))


def quick_rows(schema: Schema, tables: Iterable[str]) -> int:
    """How many rows a quick run puts in these tables. Very wide ones outgrow any cache sooner."""
    record = sum(RowPlan(excerpt(schema, [t]), {t: 1}, default=1, seed=0).record_size(t) for t in tables)
    return min(QUICK_ROWS, max(QUICK_BYTES // record, 100))


def table_version(
    schema: Schema,
    table: str,
    rows: int,
    profile: Profile,
    *,
    others: Mapping[str, int] | None = None,
    joined: Sequence[str] = (),
    along: str | None = None,
    like: TableVersion | None = None,
    parent_share: float = 1.0,
) -> TableVersion:
    """The table at `rows` rows, or as many as its keys allow. `others` are filled too, to these counts.

    So are the `joined` tables: an ancestor of any of them as a parent is, and the rest to `rows` at most.
    Parents get `parent_share` of their rows.
    """
    subject = schema.table(table)
    counts = {subject.name: rows, **(others or {})}
    part = excerpt(schema, [*counts, *joined])
    _refuse_stubs(part, subject)
    parents = {fold(k.parent) for t in part.tables for k in t.foreign_keys if fold(k.parent) != fold(t.name)}
    for other in sorted(map(part.table, joined), key=lambda table: fold(table.name) in parents):
        if other not in RowPlan(part, dict.fromkeys(counts, 1), default=1, seed=0).tables:
            counts[other.name] = min(expected_rows(other, profile), rows)
    for parent in part.tables:
        if parent.rows:
            counts.setdefault(parent.name, min(ceil(parent.rows.value * parent_share), rows) or 1)
    plan = RowPlan(
        part,
        counts,
        default=ceil(min(PARENT_ROWS, expected_rows(subject, profile) // 10) * parent_share) or 1,
        seed=profile.seed,
        along=along,
        like=like.plan if like else None,
        referents=ceil(REFERENTS * parent_share),
    )
    enforceable = all(_is_enforceable(schema, subject, key) for key in subject.foreign_keys)
    return TableVersion(plan, subject.name, joined=tuple(joined), foreign_keys=enforceable)


def excerpt(schema: Schema, names: Iterable[str]) -> Schema:
    """These tables whole, their parents with only unique indexes, and the sources of the copied keys."""
    whole = [schema.table(name) for name in names]
    needed: dict[str, set[str]] = {table.name: {column.name for column in table.columns} for table in whole}
    waiting = list(needed)
    while waiting:
        table = schema.table(waiting.pop(0))
        for key in _followed(schema, table, needed[table.name]):
            if not needed.setdefault(key.parent, set()).issuperset(key.parent_columns):
                needed[key.parent].update(key.parent_columns)
                waiting.append(key.parent)
    tables = []
    for name, columns in needed.items():
        table = schema.table(name)
        cut = replace(
            table, foreign_keys=tuple(_followed(schema, table, columns)), sample=None, annotations=()
        )
        tables.append(cut if any(table is other for other in whole) else _as_parent(cut, columns))
    return Schema(schema.path, schema.dialect, schema.layout, tuple(tables), stubs=schema.stubs)


def assumptions(found: TableVersion) -> tuple[str, ...]:
    """What the figures rest on that the user has not said."""
    plan, table = found.plan, found.plan.schema.table(found.table)
    phrases = []
    parents = (key.parent for key in table.foreign_keys if key.parent != table.name)
    for name in dict.fromkeys((*parents, *found.joined)):
        declared, count = plan.schema.table(name).rows, plan.count(name)
        note = (
            " (assumed)" if not declared else f" (of {declared.value:,})" if declared.value != count else ""
        )
        phrases.append(f"{count:,} rows in {name}{note}")
    grouped: dict[str, list[str]] = {}
    for column, values in plan.values(table.name).items():
        if values.assumption and not plan.source(table.name, column):
            grouped.setdefault(values.assumption, []).append(column)
    phrases += [f"{phrase.format(_some(columns))} (assumed)" for phrase, columns in grouped.items()]
    if not found.foreign_keys:
        phrases.append("foreign keys off, as one refers to no unique key")
    stubbed = set(map(fold, plan.schema.stubs.collations))
    used = {fold(part.collation or "") for index in table.indexes for part in index.parts}
    phrases += [f"byte order for the collation {name}" for name in sorted(stubbed & used)]
    return tuple(phrases)


def disk_bytes(found: TableVersion, profile: Profile) -> int:
    """Roughly what the filled tables take. It is only for checking that the disk has room."""
    plan, total = found.plan, 0
    for table in plan.tables:
        record = plan.record_size(table.name)
        spills = table.without_rowid and record > profile.page_size // 4 - 30
        key = sum(plan.size(table.name, c) for c in table.primary_key if c in plan.values(table.name))
        entries = sum(
            12
            + key
            + sum(plan.size(table.name, c) for c in stored_columns(table, index, plan.schema.dialect))
            for index in table.indexes
        )
        total += plan.count(table.name) * ((record + 8 + entries) * 5 // 4 + spills * profile.page_size)
    return total


def _followed(schema: Schema, table: Table, columns: set[str]) -> Iterator[ForeignKey]:
    for declared in table.foreign_keys:
        if (key := resolve(schema, table, declared)) and columns.intersection(key.columns):
            yield key


def _as_parent(table: Table, referenced: set[str]) -> Table:
    def shortened(column: Column) -> Column:
        if column.name in referenced or not column.size or column.size.value <= _PARENT_VALUE_BYTES:
            return column
        return replace(column, size=replace(column.size, value=_PARENT_VALUE_BYTES))

    return replace(table, columns=tuple(map(shortened, table.columns)), indexes=table.unique_indexes)


def _is_enforceable(schema: Schema, table: Table, declared: ForeignKey) -> bool:
    key = resolve(schema, table, declared)
    if key is None:
        return False
    return any(
        set(index.columns) == set(key.parent_columns) for index in schema.table(key.parent).unique_indexes
    )


def _refuse_stubs(schema: Schema, table: Table) -> None:
    """An imitated function returns NULL, so an index on one would be nothing like the real index."""
    if not schema.stubs.functions:
        return
    formulas = {column.name: column.generated or "" for column in table.columns}
    for index in table.indexes:
        terms = [part.expression or formulas.get(part.column or "", "") for part in index.parts]
        called = names_in("\n".join([*terms, index.where or ""])) & set(map(fold, schema.stubs.functions))
        if called:
            raise UnfillableError(f"the index {index.name} needs the application's function {min(called)}()")


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{', '.join(names[:2])} and {len(names) - 2} more"
