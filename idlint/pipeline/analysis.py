"""Everything short of measuring: settings, schemas, evidence and findings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from idlint.advise.severity import settle
from idlint.advise.unshipped import unshipped_tables
from idlint.checks.registry import DEFAULT_RULES
from idlint.checks.run import check_migrations, check_queries, check_schema
from idlint.config import file as settings_file
from idlint.config.connections import connection_error, is_connection, refuse_connection
from idlint.config.declarations import declarations_for
from idlint.config.profile import profile_for
from idlint.config.settings import Settings, is_glob, matches, names_schema
from idlint.engine.process import Worker
from idlint.engine.temporary import clear_abandoned
from idlint.errors import IdlintError, did_you_mean
from idlint.evidence.database import RealRows
from idlint.evidence.gather import gather
from idlint.evidence.source import SourceFacts, scan
from idlint.model.finding import Fault, Finding
from idlint.model.layout import Runner
from idlint.model.location import Unchecked
from idlint.model.profile import Profile
from idlint.model.review import Standing
from idlint.model.schema import Schema, fold
from idlint.pipeline.options import Options
from idlint.pipeline.queries import tried_on_queries, with_queries
from idlint.pipeline.review import MigrationChoice, without_reported
from idlint.queries.planner import Planner
from idlint.read.project import Project, find_project
from idlint.read.schemas import read_schemas
from idlint.read.shipped import BaseCommits
from idlint.read.text import read_text
from idlint.review.files import once_had


@dataclass(frozen=True, slots=True)
class Analysis:
    project: Project
    settings: Settings
    #: With their evidence. Empty if discovery found none.
    schemas: tuple[Schema, ...] = ()
    #: By schema path.
    profiles: dict[str, Profile] = field(default_factory=dict)
    #: Unmeasured and unranked.
    findings: tuple[Finding, ...] = ()
    suppressed: int = 0
    skipped: tuple[Unchecked, ...] = ()
    #: (schema, table) of the tables that no database is thought to have yet.
    unshipped: frozenset[tuple[str, str]] = frozenset()

    def schema(self, path: str) -> Schema:
        return next(schema for schema in self.schemas if schema.path == path)

    def settled(self, findings: Sequence[Finding]) -> list[Finding]:
        """With those that would gain nothing withdrawn."""
        return [settle(f, self.schema(f.schema), self.profiles[f.schema]) for f in findings]

    def require_schema(self) -> None:
        if not self.schemas:
            unread = (f" {path} was not read: {why}." for path, why in self.project.sources.unread.items())
            raise IdlintError(
                f"no schema found in {self.project.root}; name a .sql file, a migration folder or a database."
                + "".join(islice(unread, 3))
            )


def analyse(options: Options, project: Project | None = None, base: BaseCommits | None = None) -> Analysis:
    """With `base`, the migrations that are reviewed are those that differ from its commits."""
    project = project or find_project(options.cwd)
    with Worker() as worker:
        clear_abandoned()
        settings = load_settings(project)
        paths = options.paths or tuple(project.path(name) for name in settings.paths)
        choice, dialect = MigrationChoice(project, options, base), options.dialect or settings.dialect
        schemas = read_schemas(project, paths, dialect=dialect, worker=worker, keep=choice.files)
        _check_names(settings, schemas, project, worker)
        facts = scan(project, schemas)
        schemas = with_queries(project, schemas, options, settings)
        results = [
            _analyse_schema(schema, rows, facts, settings, options, choice, project, worker)
            for schema, rows in _with_real_rows(schemas, options.db, project, worker)
        ]
    return Analysis(
        project,
        settings,
        schemas=tuple(result.schema for result in results),
        profiles={result.schema.path: result.profile for result in results},
        findings=tuple(finding for result in results for finding in result.findings),
        suppressed=sum(result.suppressed for result in results),
        skipped=(*facts.skipped, *dict.fromkeys(item for result in results for item in result.skipped)),
        unshipped=frozenset((r.schema.path, table) for r in results for table in r.unshipped),
    )


def selected_rules(options: Options, settings: Settings) -> frozenset[str]:
    return (options.select or settings.select or DEFAULT_RULES) - options.ignore


def load_settings(project: Project) -> Settings:
    try:
        settings = settings_file.load(project.root, lambda path: _read_settings(project, path))
    except IdlintError as error:
        place, _, complaint = str(error).partition(" ")
        if is_connection(complaint):
            raise connection_error(f"a value in {place.rstrip(':')}") from None
        raise
    for path in (*settings.paths, *settings.schemas):
        refuse_connection(path, f"a path in {settings.path}", project.root)
    return settings


def _read_settings(project: Project, path: Path) -> str:
    if project.leads_out(path):
        raise IdlintError(f"{project.name(path)} is a link to a file outside the project.")
    return read_text(path, project.name(path))


@dataclass(frozen=True, slots=True)
class _Result:
    schema: Schema
    profile: Profile
    findings: list[Finding]
    suppressed: int
    skipped: tuple[Unchecked, ...]
    unshipped: set[str]


def _analyse_schema(
    schema: Schema,
    rows: RealRows | None,
    facts: SourceFacts,
    settings: Settings,
    options: Options,
    choice: MigrationChoice,
    project: Project,
    worker: Worker,
) -> _Result:
    pragmas = facts.pragmas.get(schema.path, {})
    profile = profile_for(schema, pragmas, settings, options, full=options.full)
    declarations = declarations_for(schema, settings)
    schema = gather(schema, profile, declarations, facts)
    selected, planner = selected_rules(options, settings), Planner(schema, worker)
    found = check_schema(schema, profile, selected, planner)
    # Only now is it known which columns to search for repeats.
    faults = (Fault.REPEATS, Fault.REJECTS_ROWS)
    keys = [(f.table, f.columns) for f in found if f.columns and f.claim and f.claim.fault in faults]
    if rows and keys:
        schema = rows.with_repeats(schema, keys)
        found = check_schema(schema, profile, selected, planner)
    migrations, shipped = choice.reviewed(schema, settings), choice.shipped(schema)
    earlier = tuple(each.revision.before for each in migrations if each.standing is not Standing.OLD)
    found += check_queries(schema, profile, selected, planner, earlier)
    reviewed = check_migrations(schema, profile, selected, migrations, shipped, project, worker)
    found += (finding for finding in reviewed if choice.is_news(schema, finding))
    heeded = [finding for finding in found if not declarations.ignores(finding)]
    kept, ignored = tried_on_queries(heeded, planner, profile), len(found) - len(heeded)
    reported = {finding.location for finding in found}
    skipped = tuple(item for item in planner.skipped() if item.location not in reported)
    unshipped = unshipped_tables(schema, migrations)
    return _Result(without_reported(schema, found), profile, kept, ignored, skipped, unshipped)


def _with_real_rows(
    schemas: Sequence[Schema], db: Path | None, project: Project, worker: Worker
) -> list[tuple[Schema, RealRows | None]]:
    """A database is evidence for itself. `--db` is evidence for the schemas that it has most tables of."""
    given = RealRows(db, project.name(db), worker) if db else None
    sampled = {s.path: given.sampled(s) for s in schemas if s.engine.is_embedded} if given else {}
    most = max((given.covers(schema) for schema in sampled.values()), default=0) if given else 0
    if given and schemas and not most:
        raise IdlintError(
            f"{given.name} has none of the tables of the SQLite schemas that are being checked."
        )
    found: list[tuple[Schema, RealRows | None]] = []
    for schema in schemas:
        if given and schema.path in sampled and given.covers(sampled[schema.path]) == most:
            found.append((sampled[schema.path], given))
        elif schema.layout.runner is Runner.DATABASE:
            own = RealRows(project.path(schema.path), schema.path, worker)
            found.append((own.sampled(schema), own))
        else:
            found.append((schema, None))
    return found


def _check_names(settings: Settings, schemas: Sequence[Schema], project: Project, worker: Worker) -> None:
    """A section for a schema or table that does not exist is a typing mistake."""
    for path in settings.schemas:
        if not is_glob(path) and not project.path(path).exists():
            advice = did_you_mean(path, (schema.path for schema in schemas))
            raise IdlintError(f"{settings.path}: there is no schema at '{path}'; {advice}")
    for pattern, scope in (("*", settings), *settings.schemas.items()):
        own = [schema for schema in schemas if names_schema(pattern, schema)]
        missing = [name for name in scope.tables if not is_glob(name) and not _has_table(own, name)]
        if not missing or not own or any(schema.unchecked for schema in own):
            continue
        if is_glob(pattern):
            # The table may belong to a schema that this run does not check.
            with suppress(IdlintError):
                own += read_schemas(project, (), dialect=None, worker=worker)
        for name in missing:
            # A section may stay to silence a finding in the migration that dropped its table.
            is_gone = scope.tables[name].ignore and any(
                fold(name) in once_had(project, s.layout) for s in own
            )
            if not (_has_table(own, name) or is_gone):
                advice = did_you_mean(name, {table for schema in own for table in schema.table_names})
                raise IdlintError(f"{scope.tables[name].location}: there is no table '{name}'; {advice}")


def _has_table(schemas: Sequence[Schema], name: str) -> bool:
    return any(matches(table, name) for schema in schemas for table in schema.table_names)
