"""Annotations and settings, brought together for the tables of one schema."""

from dataclasses import dataclass, field, replace

from idlint.config.annotations import parse
from idlint.config.settings import Declared, Scope, Settings, is_glob, matches
from idlint.errors import IdlintError, did_you_mean
from idlint.model.evidence import Annotation
from idlint.model.finding import Finding
from idlint.model.history import MigrationStatement
from idlint.model.schema import Schema, Table


@dataclass(slots=True)
class TableDeclarations:
    """Each list runs from the weakest declaration to the strongest."""

    #: From the project or a glob. Its `key` and `exposed` mean only keys that look generated.
    broad: list[Declared] = field(default_factory=list)
    table: list[Declared] = field(default_factory=list)
    columns: dict[str, list[Declared]] = field(default_factory=dict)
    indexes: dict[str, list[Declared]] = field(default_factory=dict)
    #: By (path, line), for an `ignore` on a line that defines no column.
    lines: dict[tuple[str, int], list[Declared]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Declarations:
    tables: dict[str, TableDeclarations]
    #: Rules that are ignored in a file, by its path.
    ignored_in: dict[str, frozenset[str]]
    ignore_files: tuple[str, ...]
    scopes: tuple[Scope, ...]
    #: The statements of reviewed migrations that have annotations.
    statements: tuple[MigrationStatement, ...]

    def ignores(self, finding: Finding) -> bool:
        path = finding.location.path
        if finding.rule in self.ignored_in.get(path, ()):
            return True
        if any(matches(path, p) or matches(path, p.rstrip("/") + "/*") for p in self.ignore_files):
            return True
        own = self.tables.get(finding.table) or self._of_absent(finding.table)
        at_fault = (s for s in self.statements if finding.migration and s.holds(finding.location))
        applying = (
            *(parse(annotation) for statement in at_fault for annotation in statement.annotations),
            *own.broad,
            *own.table,
            *(declared for name in finding.columns for declared in own.columns.get(name, ())),
            *own.indexes.get(finding.index or "", ()),
            *own.lines.get((path, finding.location.line), ()),
        )
        return any(finding.rule in declared.ignore for declared in applying)

    def _of_absent(self, table: str) -> TableDeclarations:
        """For a finding about no table, or about one that a migration has dropped."""
        sections = [
            s for scope in self.scopes for p, s in scope.tables.items() if table and matches(table, p)
        ]
        return TableDeclarations([each.declared for each in (*self.scopes, *sections)])


def declarations_for(schema: Schema, settings: Settings) -> Declarations:
    """Settings are stronger than comments, because an applied migration cannot be edited any more."""
    tables = {table.name: TableDeclarations() for table in schema.tables}
    comments = [parse(annotation) for annotation in schema.annotations]
    for declared in comments:
        if declared.key or declared.bytes or declared.rows or declared.exposed or declared.references:
            raise IdlintError(
                f"{declared.location}: this annotation applies to no table; put it on the line of a column"
                " or a CREATE TABLE, or alone on the line above."
            )
    for table in schema.tables:
        for annotation in table.annotations:
            comments.append(declared := parse(annotation))
            _add_annotation(tables[table.name], table, annotation, declared)
        for scope in settings.scopes(schema):
            _add_scope(tables[table.name], table, scope)
    written = (s for revision in schema.history for s in (*revision.up, *revision.down))
    statements = tuple(statement for statement in written if statement.annotations)
    # A down migration is not replayed, so the schema has none of its annotations.
    comments += (parse(annotation) for statement in statements for annotation in statement.annotations)
    ignored_in: dict[str, frozenset[str]] = {}
    for declared in comments:
        path = declared.location.path
        ignored_in[path] = ignored_in.get(path, frozenset()) | declared.ignore_file
    scopes = tuple(settings.scopes(schema))
    return Declarations(tables, ignored_in, settings.ignore_files, scopes, statements)


def _add_annotation(
    into: TableDeclarations, table: Table, annotation: Annotation, declared: Declared
) -> None:
    place, columns = declared.location, annotation.columns
    ignoring = Declared(place, ignore=declared.ignore)
    if annotation.index is not None:
        into.indexes.setdefault(annotation.index, []).append(ignoring)
    elif annotation.opens_statement and _creates(table, annotation):
        into.table.append(ignoring)
    for name in columns:
        into.columns.setdefault(name, []).append(ignoring)
    into.lines.setdefault((place.path, annotation.target_line), []).append(ignoring)
    into.table.append(Declared(place, rows=declared.rows))

    about_column = replace(declared, rows=None, ignore=frozenset())
    if len(columns) == 1:
        into.columns[columns[0]].append(about_column)
        return
    if declared.bytes or declared.references:
        raise IdlintError(
            f"{place}: {'bytes' if declared.bytes else 'references'}= needs a line with exactly one column;"
            f" this one has {len(columns)}."
        )
    _add_to_primary_key(into, table, about_column)


def _creates(table: Table, annotation: Annotation) -> bool:
    """Whether the statement is a CREATE TABLE, now or before a rebuild, and not one that adds a column."""
    at_table = (annotation.location.path, annotation.target_line) == (
        table.location.path,
        table.location.line,
    )
    return at_table or len(annotation.columns) != 1


def _add_to_primary_key(into: TableDeclarations, table: Table, declared: Declared) -> None:
    if declared.key is None and declared.exposed is None:
        return
    if not table.primary_key:
        raise IdlintError(
            f"{declared.location}: key and exposed mean the primary key here, and {table.name} has none;"
            " name a column."
        )
    into.columns.setdefault(table.primary_key[0], []).append(
        Declared(declared.location, key=declared.key, exposed=declared.exposed)
    )


def _add_scope(into: TableDeclarations, table: Table, scope: Scope) -> None:
    into.broad.append(scope.declared)
    for pattern, section in sorted(scope.tables.items(), key=lambda item: not is_glob(item[0])):
        if not matches(table.name, pattern):
            continue
        if is_glob(pattern):
            into.broad.append(section.declared)
        else:
            into.table.append(section.declared)
            _add_to_primary_key(into, table, section.declared)
        for name, own in sorted(section.columns.items(), key=lambda item: not is_glob(item[0])):
            found = [column.name for column in table.columns if matches(column.name, name)]
            if not found and table.complete and not is_glob(pattern) and not is_glob(name):
                advice = did_you_mean(name, (column.name for column in table.columns))
                raise IdlintError(f"{own.location}: {table.name} has no column '{name}'; {advice}")
            for column in found:
                into.columns.setdefault(column, []).append(own.declared)
