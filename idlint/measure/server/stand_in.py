"""SQLite as a stand-in for InnoDB: a WITHOUT ROWID table is a clustered B-tree too.

It keeps only the figures that `python -m benchmarks servers` finds close to real InnoDB's.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from idlint.engine.process import Worker
from idlint.engine.rows import UnfillableError
from idlint.measure.run import Result, Run, TableVersion, WorkloadPlan
from idlint.measure.server.review import ServerLikeEngine, require_innodb, require_same_indexes
from idlint.measure.sqlite import SqliteEngine
from idlint.model.measurement import Cost, Figures, Method, Workload
from idlint.model.profile import Profile
from idlint.model.schema import Index, IndexPart, Storage, Table
from idlint.sql.names import quote

#: InnoDB's record header, transaction id and roll pointer, which SQLite's rows lack.
_ROW_OVERHEAD = 18
#: SQLite writes its dirty pages at every commit, and InnoDB only as they leave the cache. With this few
#: commits in the whole table, SQLite too writes nearly all of them on eviction.
_COMMITS = 10
#: The same cache holds fewer of InnoDB's rows: it keeps some for undo and free pages, and random inserts
#: leave its pages emptier. Both figures are fitted to MariaDB.
_RESERVED_KIB = 4096
_DENSITY = 0.75


class StandIn(ServerLikeEngine):
    name = SqliteEngine.name

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    def method(self, profile: Profile) -> Method:
        return Method.STAND_IN

    def measure(
        self, run: Run, worker: Worker, folder: Path, on_step: Callable[[float], None]
    ) -> list[Result | str]:
        results: dict[int, Result | str] = {}
        twins: dict[int, TableVersion] = {}
        for position, version in enumerate(run.versions):
            try:
                _require_likeness(version, run.versions[0], run.profile)
                twins[position] = _twin(version)
            except UnfillableError as error:
                results[position] = str(error)
        if twins:
            profile = _like_innodb(run.profile, run.versions[0].rows)
            mixed = frozenset(n for n, position in enumerate(twins) if position in run.mixed and 0 in twins)
            translated = replace(run, versions=tuple(twins.values()), profile=profile, mixed=mixed)
            found = SqliteEngine().measure(translated, worker, folder, on_step)
            for n, result in zip(twins, found, strict=True):
                results[n] = result if isinstance(result, str) else _trusted(result, run.versions[n])
        return [results[position] for position in range(len(run.versions))]

    def _caveats(self, table: Table) -> list[str]:
        return [
            *(f"the generated column {table.name}.{c.name} left out" for c in table.columns if c.generated),
            *(f"the index {name} left out" for name in sorted(_unbuilt(table))),
            "approximate page counts, and no time or size, which need --server",
        ]

    def _why_a_gain_may_hide(self, rows: int, *, cached: bool) -> str:
        return "the SQLite stand-in shows no gain in pages, and cannot show size: measure it with --server"

    def _shown(self, figures: Figures) -> Figures:
        return replace(figures, trees=())


def _like_innodb(profile: Profile, rows: int) -> Profile:
    usable = max(profile.cache_kib - _RESERVED_KIB, profile.cache_kib / 2)
    return replace(profile, commit_size=max(1, rows // _COMMITS), cache_kib=max(1, round(usable * _DENSITY)))


def _require_likeness(version: TableVersion, first: TableVersion, profile: Profile) -> None:
    require_innodb(version)
    now, then = (_unbuilt(each.plan.schema.table(each.table)) for each in (first, version))
    require_same_indexes(now, then, "the SQLite stand-in: measure it with --server")
    if version.plan.record_size(version.table) > profile.page_size // 20:
        raise UnfillableError(
            f"the rows of {version.table} are too wide for the SQLite stand-in: measure it with --server"
        )


def _twin(version: TableVersion) -> TableVersion:
    """The same rows, in tables that have SQLite's DDL."""
    plan = copy(version.plan)
    tables = (
        _in_sqlite(table, linked=version.foreign_keys and table.name == version.table)
        for table in plan.schema.tables
    )
    plan.schema = replace(plan.schema, tables=tuple(tables))
    lookups = tuple(workload for workload in version.workloads if workload.name is Workload.LOOKUP)
    return replace(version, plan=plan, workloads=lookups)


def _in_sqlite(table: Table, *, linked: bool) -> Table:
    """Its columns have no types, so that each value is stored as it is given."""
    stored = tuple(column for column in table.columns if not column.generated)
    indexes = [index for index in table.indexes if _is_buildable(index, table)]
    clustered = next((index for index in indexes if index is table.clustered_index), None)
    items = [
        *(quote(column.name) for column in stored),
        f"\"idlint overhead\" DEFAULT x'{'00' * _ROW_OVERHEAD}'",
        *([f"PRIMARY KEY ({_names(clustered.columns)})"] if clustered else []),
        *(
            f"FOREIGN KEY ({_names(key.columns)})"
            f" REFERENCES {quote(key.parent)} ({_names(key.parent_columns)})"
            for key in table.foreign_keys
            if linked
        ),
    ]
    return replace(
        table,
        columns=stored,
        checks=(),
        storage=Storage.WITHOUT_ROWID if clustered else Storage.ROWID,
        sql=f"CREATE TABLE {quote(table.name)} ({', '.join(items)}){' WITHOUT ROWID' * bool(clustered)}",
        indexes=tuple(
            replace(index, sql=None if index is clustered else _create_index(table, index, position))
            for position, index in enumerate(indexes)
        ),
    )


def _create_index(table: Table, index: Index, position: int) -> str:
    def term(part: IndexPart) -> str:
        name = quote(part.column or "")
        return (f"substr({name}, 1, {part.prefix})" if part.prefix else name) + " DESC" * part.descending

    # MySQL's index names are unique only within their table.
    name = quote(f"{table.name} index {index.name or position}")
    terms = ", ".join(map(term, index.parts))
    return f"CREATE {'UNIQUE ' * index.unique}INDEX {name} ON {quote(table.name)} ({terms})"


def _is_buildable(index: Index, table: Table) -> bool:
    """InnoDB takes USING HASH for a B-tree."""
    columns = (table.find_column(part.column or "") for part in index.parts)
    return index.method in ("btree", "hash") and all(column and not column.generated for column in columns)


def _unbuilt(table: Table) -> set[str]:
    return {index.name for index in table.indexes if not _is_buildable(index, table)}


def _names(columns: Sequence[str]) -> str:
    return ", ".join(map(quote, columns))


def _trusted(result: Result, version: TableVersion) -> Result:
    """Only the figures that hold for InnoDB. Sizes stay in the trees, since they decide how far to fill."""
    costs: dict[WorkloadPlan, Cost | str] = {w: "it needs --server" for w in version.workloads if w.is_query}
    costs |= {w: Cost(None, c.page_reads_per_row) for w, c in result.costs.items() if isinstance(c, Cost)}
    return Result(_bulk_insert(result.figures), costs, result.mixed and _bulk_insert(result.mixed))


def _bulk_insert(figures: Figures) -> Figures:
    costs: dict[str, Cost] = {Workload.BULK_INSERT: _pages(figures.costs[Workload.BULK_INSERT])}
    growth = tuple(replace(point, bulk_insert=_pages(point.bulk_insert)) for point in figures.growth)
    return Figures(None, costs, figures.trees, growth)


def _pages(cost: Cost) -> Cost:
    return Cost(cost.page_writes_per_row, cost.page_reads_per_row)
