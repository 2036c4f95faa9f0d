"""Which findings a change introduces. They are matched by meaning: no line, file or name decides alone."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from idlint.model.edits import AddIndex
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, Severity
from idlint.model.schema import Schema, Table, fold

#: A schema's path and a table's name.
TableId = tuple[str, str]

# The share of their columns that two tables must have in common to be one table: if it kept its name in
# another schema, and if it changed its name.
_MOVED, _RENAMED = 0.5, 0.75


@dataclass(frozen=True, slots=True)
class Baseline:
    #: How many findings the earlier version has too.
    known: int = 0
    #: The tables that it lacks.
    new_tables: frozenset[TableId] = frozenset()


class CheckedProject(NamedTuple):
    """A project's schemas and findings, at one commit or in the work tree."""

    schemas: Sequence[Schema]
    findings: Sequence[Finding]


class _Placed(NamedTuple):
    schema: Schema
    table: Table

    @property
    def id(self) -> TableId:
        return self.schema.path, self.table.name


def introduced(
    now: CheckedProject, earlier: Sequence[CheckedProject]
) -> tuple[tuple[Finding, ...], Baseline]:
    """The findings that none of the earlier versions has. A merge has two, a first commit none."""
    tables = {placed.id: placed.table for placed in _tables(now)}
    findings, new_tables = list(now.findings), set(tables)
    for version in earlier:
        origins = _origins(now, version)
        findings = _unmatched(findings, tables, version, origins)
        findings = [f for f in findings if not _was_asked_for(f, tables, version, origins)]
        new_tables -= origins.keys()
    return tuple(findings), Baseline(len(now.findings) - len(findings), frozenset(new_tables))


def _tables(version: CheckedProject) -> Iterator[_Placed]:
    return (_Placed(schema, table) for schema in version.schemas for table in schema.tables)


def _origins(now: CheckedProject, earlier: CheckedProject) -> dict[TableId, _Placed]:
    """The earlier table that each present one was. A copy of a table that is still there is new."""
    gone = {placed.id: placed for placed in _tables(earlier)}
    origins = {placed.id: gone.pop(placed.id) for placed in _tables(now) if placed.id in gone}
    arrived = [placed for placed in _tables(now) if placed.id not in origins]
    if not (gone and arrived):
        return origins

    overlap = {(a.path, b.path): _schema_overlap(a, b) for a in now.schemas for b in earlier.schemas}
    names = {placed.id: _column_names(placed.table) for placed in gone.values()}
    candidates = []
    for new in arrived:
        new_names = _column_names(new.table)
        for old in gone.values():
            schemas = overlap[new.schema.path, old.schema.path]
            if likeness := _likeness(new, old, _overlap(new_names, names[old.id]), schemas):
                candidates.append((likeness, new.id, old.id))
    for _, new_id, old_id in sorted(candidates, reverse=True):
        if new_id not in origins and old_id in gone:
            origins[new_id] = gone.pop(old_id)
    return origins


def _likeness(new: _Placed, old: _Placed, columns: float, schemas: float) -> tuple[float, ...] | None:
    """How sure it is that two tables are one, for ranking; None if they are not."""
    same_schema = new.schema.path == old.schema.path
    if not same_schema and new.schema.dialect is not old.schema.dialect:
        return None
    same_name = fold(new.table.name) == fold(old.table.name)
    # An applied migration never changes, so a table that it still creates is the same, whatever its name.
    same_statement = (
        new.schema.layout.is_migrations
        and new.table.location == old.table.location
        and new.table.location.text == old.table.location.text
    )
    if same_name:
        is_same = same_schema or columns >= _MOVED
    else:
        is_same = same_statement or (schemas > 0 and columns >= _RENAMED)
    if not is_same:
        return None
    folders = _overlap(set(new.schema.path.split("/")), set(old.schema.path.split("/")))
    return same_name, same_statement, schemas, columns, folders


def _schema_overlap(new: Schema, old: Schema) -> float:
    if new.path == old.path:
        return 1.0
    return _overlap({fold(table.name) for table in new.tables}, {fold(table.name) for table in old.tables})


def _column_names(table: Table) -> set[str]:
    return {fold(column.name) for column in table.columns}


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _unmatched(
    findings: Sequence[Finding],
    tables: Mapping[TableId, Table],
    earlier: CheckedProject,
    origins: Mapping[TableId, _Placed],
) -> list[Finding]:
    """Each earlier finding matches one at most, so a second needless copy of an index is new."""
    old_tables = {placed.id: placed.table for placed in _tables(earlier)}
    unclaimed: dict[Hashable, list[Finding]] = defaultdict(list)
    for old in earlier.findings:
        place = old.schema, old.table
        unclaimed[place, _meaning(old, old_tables.get(place), {})].append(old)

    known: set[int] = set()
    # Indexes that kept their names choose first, so that the one left over is the one that was added.
    for by_name in (True, False):
        for position, new in enumerate(findings):
            place = new.schema, new.table
            table, origin = tables.get(place), origins.get(place)
            # A migration is reviewed only if the change adds or edits it.
            if position in known or new.migration or (table and not origin):
                continue
            former_names = _former_names(table, origin.table) if table and origin else {}
            alike = unclaimed[origin.id if origin else place, _meaning(new, table, former_names)]
            for old in alike:
                if (old.index == new.index or not by_name) and not _is_worse(new, old):
                    alike.remove(old)
                    known.add(position)
                    break
    return [finding for position, finding in enumerate(findings) if position not in known]


def _was_asked_for(
    new: Finding, tables: Mapping[TableId, Table], earlier: CheckedProject, origins: Mapping[TableId, _Placed]
) -> bool:
    """Whether the index that it asks for was missing already, alone or as the start of a wider one.

    One finding stands for all that an index would serve, so deleting a query can bring out another.
    """
    place, wanted = (new.schema, new.table), _wanted_index(new)
    if not wanted or place not in origins:
        return False
    former_names = _former_names(tables[place], origins[place].table)
    columns = {former_names.get(name, name) for name in wanted}
    return any(
        set(_wanted_index(old)[: len(columns)]) == columns and not _is_worse(new, old)
        for old in earlier.findings
        if (old.schema, old.table) == origins[place].id
    )


def _wanted_index(finding: Finding) -> tuple[str, ...]:
    """The columns of the plain index that its best proposal adds, if it adds one."""
    edits = finding.proposals[0].edits if finding.proposals and not finding.correctness else ()
    added = (edit for edit in edits if isinstance(edit, AddIndex) and not edit.unique)
    return next((tuple(map(fold, edit.columns)) for edit in added), ())


def _meaning(finding: Finding, table: Table | None, former_names: Mapping[str, str]) -> Hashable:
    """What two findings must share to be the same. With no table to go by, it is their file and message."""
    if table is None:
        return finding.rule, finding.location.path, finding.message

    def former(name: str) -> str:
        return former_names.get(fold(name), fold(name))

    index = table.find_index(finding.index) if finding.index else None
    shape = index and (
        tuple((former(part.column or ""), part.descending, part.prefix) for part in index.parts),
        index.unique,
        index.where is None,
    )
    return finding.rule, frozenset(map(former, finding.columns)), shape


def _former_names(new: Table, old: Table) -> dict[str, str]:
    """A column was renamed if it stands where one of its kind stood that is now gone."""
    new_names, old_names = _column_names(new), _column_names(old)
    return {
        fold(now.name): fold(then.name)
        for now, then in zip(new.columns, old.columns, strict=False)
        if fold(now.name) not in old_names and fold(then.name) not in new_names and now.kind is then.kind
    }


def _is_worse(new: Finding, old: Finding) -> bool:
    """It grew more severe, or a doubt became a fact: a change in source alone can turn a key random."""
    was_in_doubt = old.confidence is Confidence.POSSIBLE and new.confidence is not Confidence.POSSIBLE
    return new.severity.rank < old.severity.rank or (was_in_doubt and new.severity is not Severity.NOTE)
