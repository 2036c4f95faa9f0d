"""`migrate`: choose proposals, plan and rehearse their script, lint the result, and write it down."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from idlint.advise.recommend import combine
from idlint.checks.registry import RULES
from idlint.checks.run import check_schema
from idlint.errors import IdlintError, RefusedError, did_you_mean
from idlint.migrate import folder, orm, schema_file, sqlite, text
from idlint.migrate.application import Application
from idlint.migrate.changes import Applied, TableEdits, apply_changes
from idlint.migrate.migration import Migration, verbatim
from idlint.migrate.saving import locked
from idlint.migrate.transaction import is_wrapped
from idlint.model.finding import Proposal, ProposalKind, Severity
from idlint.model.layout import Runner
from idlint.model.profile import Profile
from idlint.model.progress import Progress, no_progress
from idlint.model.schema import Schema
from idlint.pipeline import check
from idlint.pipeline.analysis import analyse, load_settings
from idlint.pipeline.options import Options, StrPath, make_options
from idlint.read.project import Project, find_project
from idlint.rehearse.sqlite import Database
from idlint.report.remarks import guesses
from idlint.review.runner.conventions import CONVENTIONS
from idlint.review.runner.drivers import host_of
from idlint.review.runner.files import RunnerFiles

_LONGEST_TITLE = 48


@dataclass(frozen=True, slots=True)
class _Choice:
    schema: Schema
    profile: Profile
    proposals: tuple[Proposal, ...]
    changes: tuple[TableEdits, ...]


def plan_migration(
    path: StrPath | None = None,
    *,
    proposals: Iterable[str] = (),
    write: bool = False,
    **options: Any,
) -> Migration:
    """Plan and rehearse a migration, as `idlint migrate` does: the recommended advice, or these proposals.

    Raises RefusedError where the command would exit with 1, and IdlintError where it would exit with 2.
    """
    ids = [proposals] if isinstance(proposals, str) else list(proposals)
    return run(make_options([path] if path else [], **options), ids, write=write)


def run(
    options: Options, ids: Sequence[str], *, write: bool = False, progress: Progress = no_progress
) -> Migration:
    options, project = replace(options, review=False), find_project(options.cwd)
    # From before the schema is read, so that a second run sees what the first has added.
    named = [path if path.is_dir() else path.parent for path in options.paths]
    with locked([project.root, *named] if write else []):
        return _run(options, ids, project, write=write, progress=progress)


def _run(
    options: Options, ids: Sequence[str], project: Project, *, write: bool, progress: Progress
) -> Migration:
    choice = _asked_for(options, ids, project) if ids else _recommended(options, progress)
    schema = choice.schema
    if write and schema.layout.runner in (Runner.DATABASE, Runner.STDIN):
        raise IdlintError(
            "--write needs a schema file or a migration folder; idlint never writes to a database."
        )
    guess = [] if options.db else guesses([schema])
    unread = (*guess, *_unread(schema, strict=options.strict))
    if not choice.changes:
        return Migration(to_do=unread)
    obstacles = [
        f"{p.id} cannot be applied yet: {p.obstacle.rstrip('.')}." for p in choice.proposals if p.obstacle
    ]
    progress(0, 1, "rehearsing")
    applied = apply_changes(schema, choice.changes, choice.profile.target)
    planned = _plan(applied, choice.profile, options, project)
    remarks = _lint(applied, choice)
    if write and obstacles:
        raise RefusedError(obstacles[0])
    progress(1, 1, "rehearsing")
    breaking = list(Application(project, schema).breaking_changes(applied.difference))
    migration = replace(
        planned,
        notes=(
            *guess,
            *planned.notes,
            *(what for what, _ in breaking),
            *obstacles,
            *remarks,
        ),
        proposals=tuple(proposal.id for proposal in choice.proposals),
        code_changes=tuple(dict.fromkeys(c for proposal in choice.proposals for c in proposal.code_changes)),
    )
    migration = _deliver(migration, applied, choice.proposals, project, write=write)
    queries = (f"{what} {places}" for what, places in breaking if places)
    return replace(migration, to_do=(*migration.to_do, *queries, *unread))


def _unread(schema: Schema, *, strict: bool) -> tuple[str, ...]:
    if not schema.unchecked:
        return ()
    first = schema.unchecked[0].location
    if strict:
        raise IdlintError(f"--strict, and {first} was left unchecked.")
    return (f"{schema.path} was read only in part: `idlint check` lists what was left out, as at {first}.",)


def _only(schemas: Sequence[Schema]) -> Schema:
    if len(schemas) > 1:
        raise IdlintError(f"a migration is for one schema; name one of {', '.join(s.path for s in schemas)}.")
    return schemas[0]


def _recommended(options: Options, progress: Progress) -> _Choice:
    report = check.run(replace(options, measure_notes=False, detail="fixes"), progress)
    schema = _only(report.schemas)
    proposals = tuple(proposal for advice in report.recommendations for proposal in advice.proposals)
    changes = tuple(TableEdits(advice.table, advice.edits) for advice in report.recommendations)
    return _Choice(schema, report.profiles[schema.path], proposals, changes)


def _asked_for(options: Options, ids: Sequence[str], project: Project) -> _Choice:
    analysis = analyse(replace(options, select=frozenset(RULES), ignore=frozenset()), project)
    analysis.require_schema()
    schema = _only(analysis.schemas)
    offered = {proposal.id: proposal for finding in analysis.findings for proposal in finding.proposals}
    by_table: dict[str, dict[str, Proposal]] = {}
    for wanted in ids:
        if wanted not in offered:
            raise IdlintError(f"{schema.path} has no proposal '{wanted}'; {did_you_mean(wanted, offered)}")
        for name in (*offered[wanted].requires, wanted):
            by_table.setdefault(offered[name].table, {})[name] = offered[name]
    proposals = tuple(proposal for chosen in by_table.values() for proposal in chosen.values())
    changes = tuple(TableEdits(table, combine(list(chosen.values()))) for table, chosen in by_table.items())
    return _Choice(schema, analysis.profiles[schema.path], proposals, changes)


def _plan(applied: Applied, profile: Profile, options: Options, project: Project) -> Migration:
    schema = applied.difference.before
    runner, wrapped = schema.layout.runner, is_wrapped(project, applied.difference, load_settings(project))
    if not schema.engine.is_embedded:
        from idlint.migrate import server

        return server.plan(applied, target=profile.target, server=options.server, is_wrapped=wrapped)
    path = options.db or (project.path(schema.path) if runner is Runner.DATABASE else None)
    return sqlite.plan(
        applied,
        target=profile.target,
        host=host_of(RunnerFiles(project, schema)),
        database=Database(path, project.name(path)) if path else None,
        is_wrapped=wrapped,
    )


def _lint(applied: Applied, choice: _Choice) -> list[str]:
    """Refuse a change that does not cure its finding, and tell of any error that it brings."""
    before = check_schema(applied.difference.before, choice.profile, RULES)
    known = {(finding.rule, finding.table) for finding in before}
    done = {(p.table, p.edits) for p in choice.proposals}
    cured = {(f.rule, f.table, f.columns) for f in before for p in f.proposals if (p.table, p.edits) in done}
    remarks = []
    for finding in check_schema(applied.difference.after, choice.profile, RULES):
        again = any((p.table, p.edits) in done for p in finding.proposals)
        if again and (finding.rule, finding.table, finding.columns) in cured:
            raise RefusedError(f"Afterwards, idlint would still say that {finding.message}.")
        if finding.severity is Severity.ERROR and (finding.rule, finding.table) not in known:
            remarks.append(f"Afterwards, idlint will say that {finding.message}.")
    return remarks


def _deliver(
    migration: Migration, applied: Applied, proposals: Sequence[Proposal], project: Project, *, write: bool
) -> Migration:
    schema = applied.difference.before
    runner = schema.layout.runner
    call_sites = list(text.call_sites(migration.code_changes))
    if not migration.steps:
        lines = (text.header(migration, proposals), *map(verbatim, call_sites))
        return replace(migration, script="".join(f"{line}\n" for line in lines))
    # What only the application must do is no part of the migration, nor of its name.
    in_code = [p for p in proposals if p.kind is ProposalKind.TIME_ORDERED_KEY and p.ddl == p.current_ddl]
    in_script = [p for p in proposals if p not in in_code] or proposals
    heading, title = text.header(migration, in_script), _title(in_script)
    up = text.up_section(migration, heading, CONVENTIONS[runner], schema.dialect)
    written, to_do = [], []
    if runner in orm.ORMS:
        to_do += orm.instructions(applied, title)
    elif write and schema.layout.is_migrations:
        written = folder.add_migration(project, schema, migration, up, title)
        to_do += folder.afterwards(project, schema)
    elif write:
        written = schema_file.edit_files(project, applied.difference, migration)
        to_do.append("Run the script on each database that exists already.")
    if runner is Runner.DIESEL and migration.outside_transaction and not write:
        to_do.append("Put `run_in_transaction = false` in the migration's metadata.toml.")
    to_do += [
        f"{sibling} holds this schema for another dialect: migrate it too."
        for sibling in schema.layout.siblings
    ]
    to_do += [*text.advice(in_code), *call_sites]
    return replace(migration, script=up, written=tuple(written), to_do=tuple(to_do))


def _title(proposals: Sequence[Proposal]) -> str:
    """Words for a file's name."""
    tables = list(dict.fromkeys(proposal.table for proposal in proposals))
    kinds = list(dict.fromkeys(proposal.kind for proposal in proposals))
    words = f"{kinds[0] if len(kinds) == 1 else 'keys and indexes'} {tables[0] if len(tables) == 1 else ''}"
    return re.sub(r"[^a-z0-9]+", "_", words.lower())[:_LONGEST_TITLE].strip("_")
