"""One warning for the findings that have one cause, and each table's growth told once."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from idlint.advise.severity import is_for_deletes
from idlint.checks.indexes import finds_rows_by
from idlint.model.edits import AddIndex
from idlint.model.evidence import CodeChange, Confidence, Evidence, Source
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.location import Location
from idlint.model.measurement import Workload
from idlint.model.prose import plural
from idlint.model.schema import Schema

#: One generator for this many tables is a convention of the project, on however many lines it is called.
_CONVENTION = 4


class _Cause(NamedTuple):
    #: What the findings share, as the start of a sentence that ends with their tables.
    words: str
    findings: list[Finding]


def fold_causes(
    ranked: Sequence[Finding], schemas: Iterable[Schema], new_tables: Container[tuple[str, str]]
) -> list[Finding]:
    """Of the warnings with one cause the first stays, and lists the tables. The others become notes."""
    by_path = {schema.path: schema for schema in schemas}
    ranked = _without_symptoms(ranked, by_path)
    alike: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in ranked:
        if finding.severity is Severity.WARNING and not finding.migration:
            alike[finding.schema, finding.rule, finding.confidence is Confidence.POSSIBLE].append(finding)
    changed: dict[int, Finding] = {}
    for findings in alike.values():
        schema = by_path[findings[0].schema]
        for cause in (
            *_generators(findings),
            *_defaults(findings, new_tables),
            *_shared_columns(findings, schema),
        ):
            members = [finding for finding in cause.findings if id(finding) not in changed]
            if len({finding.table for finding in members}) > 1:
                changed.update(zip(map(id, members), _folded(cause.words, members), strict=True))
    return list(_with_growth_told((changed.get(id(finding), finding) for finding in ranked), by_path))


def _without_symptoms(findings: Sequence[Finding], schemas: Mapping[str, Schema]) -> list[Finding]:
    """A warning becomes a note if the cure for another rule's finding on its table ends it too."""
    shown: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.severity is not Severity.NOTE and finding.correctness:
            shown[finding.schema, finding.table].append(finding)

    def folded(finding: Finding) -> Finding:
        others = shown[finding.schema, finding.table] if finding.severity is Severity.WARNING else ()
        cause = next((other for other in others if _cures(other, finding, schemas[finding.schema])), None)
        if cause is None:
            return finding
        reason = f"the cure for {cause.rule} at {cause.location} ends this too"
        return replace(finding, severity=Severity.NOTE, withdrawn=reason, folded_into=cause.table)

    return list(map(folded, findings))


def _cures(cause: Finding, finding: Finding, schema: Schema) -> bool:
    """Whether `cause` asks for the index that `finding` lacks: one that was lost, or a unique key's."""
    wanted = next((p for p in finding.proposals if p.kind is ProposalKind.ADD_INDEX), None)
    if wanted is None or finding.correctness:
        return False
    if cause.migration:
        is_named = cause.columns[: len(finding.columns)] == finding.columns
        return is_named and is_for_deletes(wanted) and _loses_index(cause.migration, finding, schema)
    # A foreign key needs its index whether or not its columns turn out to be unique.
    return Workload.PARENT_DELETE not in wanted.criteria.workloads and any(
        isinstance(item, AddIndex) and item.unique and item.columns == finding.columns
        for proposal in cause.proposals
        for item in (() if proposal.obstacle else proposal.edits)
    )


def _loses_index(migration: str, finding: Finding, schema: Schema) -> bool:
    """Whether the finding's columns had an index before the migration, and none after it."""
    sides = (side for each in schema.history if each.path == migration for side in (each.before, each.after))
    tables = filter(None, (side.find_table(finding.table) for side in sides))
    return [finds_rows_by(table, finding.columns) for table in tables] == [True, False]


def _with_growth_told(ranked: Iterable[Finding], schemas: Mapping[str, Schema]) -> Iterator[Finding]:
    """A table's first speed or size warning cites the line which shows that it grows."""
    told = set()
    for finding in ranked:
        table = finding.schema, finding.table
        is_first = finding.grows and finding.severity is Severity.WARNING and table not in told
        if is_first and (growth := schemas[finding.schema].table(finding.table).growth).location:
            told.add(table)
            yield replace(finding, help=f"{finding.help} The table grows: {growth.reason}.".strip())
        else:
            yield finding


def _makers(finding: Finding) -> list[Evidence]:
    """The lines that make its key, if a change to them is all the cure. A DEFAULT needs its own migration."""
    cure = next((p for p in finding.proposals if p.kind is ProposalKind.TIME_ORDERED_KEY), None)
    if cure is None or cure.obstacle or cure.ddl != cure.current_ddl:
        return []
    return [item for item in finding.evidence if item.source in (Source.CODE, Source.MODEL)]


def _generators(findings: Sequence[Finding]) -> Iterator[_Cause]:
    by_generator: dict[str, list[Finding]] = defaultdict(list)
    by_line: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        if makers := _makers(finding):
            by_generator[makers[0].generator.label].append(finding)
        for line in dict.fromkeys(str(item.wrapped or item.location) for item in makers):
            by_line[line].append(finding)
    lines = sorted(by_line.items(), key=lambda item: -len(item[1]))
    for label, members in by_generator.items():
        is_one_line = any(len(shared) >= len(members) and members[0] in shared for _, shared in lines)
        if len({finding.table for finding in members}) >= _CONVENTION and not is_one_line:
            yield _Cause(f"One generator, {label}, makes the key of each of", members)
    for line, members in lines:
        yield _Cause(f"One line, {line}, makes the key of each of", members)


def _defaults(findings: Sequence[Finding], new_tables: Container[tuple[str, str]]) -> Iterator[_Cause]:
    """Shipped tables that need the same new DEFAULT, which one migration gives them all."""
    by_generator: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        has_cure = any(
            p.kind is ProposalKind.TIME_ORDERED_KEY and not p.obstacle and p.ddl != p.current_ddl
            for p in finding.proposals
        )
        if has_cure and finding.evidence and (finding.schema, finding.table) not in new_tables:
            by_generator[finding.evidence[0].generator.label].append(finding)
    for label, members in by_generator.items():
        if len({finding.table for finding in members}) >= _CONVENTION:
            yield _Cause(f"One migration can change the DEFAULT, {label}, of each of", members)


def _shared_columns(findings: Sequence[Finding], schema: Schema) -> Iterator[_Cause]:
    """Columns that one line defines for several tables, as a base class or a mixin does."""
    by_place: dict[tuple[Location, tuple[str, ...]], list[Finding]] = defaultdict(list)
    for finding in findings if schema.layout.is_described else ():
        table = schema.find_table(finding.table)
        if table and finding.columns and finding.location != table.location:
            column = table.find_column(finding.columns[0])
            if column and column.location == finding.location:
                by_place[finding.location, finding.columns].append(finding)
    for (place, columns), members in by_place.items():
        yield _Cause(f"One line, {place}, defines {columns[0]} for each of", members)


def _folded(words: str, members: Sequence[Finding]) -> Iterator[Finding]:
    first, *others = members
    tables = list(dict.fromkeys(finding.table for finding in members))
    changes = _joint_changes(members)
    yield replace(
        _with_changes(first, changes),
        message=f"{first.message}, and likewise in {plural(len(tables) - 1, 'more table')}",
        help=f"{words} {', '.join(tables)}. {first.help}".strip(),
    )
    reason = f"it has the same cause as the warning on {first.table}"
    for finding in others:
        own = {change.location for change in _changes(finding)}
        note = _with_changes(finding, tuple(change for change in changes if change.location in own))
        yield replace(note, severity=Severity.NOTE, withdrawn=reason, folded_into=first.table)


def _changes(finding: Finding) -> Iterator[CodeChange]:
    return (change for proposal in finding.proposals for change in proposal.code_changes)


def _with_changes(finding: Finding, changes: tuple[CodeChange, ...]) -> Finding:
    proposals = (
        replace(p, code_changes=changes) if p.kind is ProposalKind.TIME_ORDERED_KEY else p
        for p in finding.proposals
    )
    return replace(finding, proposals=tuple(proposals))


def _joint_changes(members: Sequence[Finding]) -> tuple[CodeChange, ...]:
    """Each change once. A wrapper's caller that one of them changes is no longer left as it is."""
    by_place: dict[Location, CodeChange] = {}
    for change in (change for finding in members for change in _changes(finding)):
        by_place.setdefault(change.location, change)
    callers = {caller for change in by_place.values() for caller in change.other_callers}
    left = {caller for caller in callers if not any(_overlap(caller, place) for place in by_place)}
    return tuple(
        replace(change, other_callers=tuple(filter(left.__contains__, change.other_callers)))
        for change in by_place.values()
    )


def _overlap(one: Location, other: Location) -> bool:
    is_same_line = (one.path, one.line) == (other.path, other.line)
    return (
        is_same_line and one.column < other.column + other.length and other.column < one.column + one.length
    )
