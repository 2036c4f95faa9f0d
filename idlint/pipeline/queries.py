"""Giving each schema the queries that the application runs on it, and judging advice and changes by them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from idlint.checks.indexes import without_repeats
from idlint.checks.run import check_queries
from idlint.config.declarations import declarations_for
from idlint.config.settings import Settings, is_glob, matches
from idlint.engine.process import Worker
from idlint.errors import IdlintError
from idlint.model.finding import Finding
from idlint.model.profile import Profile
from idlint.model.schema import Schema
from idlint.pipeline.options import Options
from idlint.queries.collect import collect
from idlint.queries.files import in_named_file, is_log
from idlint.queries.found import FoundQuery
from idlint.queries.guards import with_guards
from idlint.queries.planner import Planner
from idlint.read.project import Project, find_project
from idlint.read.text import read_text


def with_queries(
    project: Project, schemas: Sequence[Schema], options: Options, settings: Settings
) -> list[Schema]:
    if not schemas:
        return []
    # With --baseline or --staged, `project` can be a copy of one commit.
    work_tree = find_project(options.cwd)
    given = [work_tree.name(options.cwd / name) for name in options.queries]
    owners: dict[str, list[str]] = defaultdict(list)
    for schema in schemas:
        patterns = [pattern for scope in settings.scopes(schema) for pattern in scope.queries]
        for name in (*given, *_files(project, patterns, settings)):
            owners[name].append(schema.path)
    named = {query: paths for name, paths in owners.items() for query in _read(name, project, work_tree)}
    return collect(project, schemas, named)


def tried_on_queries(findings: Sequence[Finding], planner: Planner, profile: Profile) -> list[Finding]:
    """With each proposal tried against its table's queries, and no index asked for twice."""
    if not planner.schema.queries:
        return list(findings)
    return without_repeats(with_guards(findings, planner, profile.target))


def query_findings_since(
    earlier: Sequence[Schema], schema: Schema, profile: Profile, selected: Collection[str], settings: Settings
) -> list[Finding]:
    """The queries that have broken since the parent commits, whose schemas are `earlier`.

    A merge has two. A query that one of them had, and had broken already, is left out.
    """
    parents = tuple(each for each in earlier if each.path == schema.path)
    if not parents:
        return []
    with Worker() as worker:
        planner = Planner(schema, worker)
        found = list(check_queries(schema, profile, selected, planner, parents))
        for parent in parents if found else ():
            had = {query.sql for query in (*parent.queries, *parent.stray_queries)}
            kept = [query for query in (*schema.queries, *schema.stray_queries) if query.sql in had]
            plans = zip(kept, planner.on(parent, kept), strict=True)
            broken = {query.location for query, plan in plans if plan.error}
            found = [finding for finding in found if finding.location not in broken]
    declarations = declarations_for(schema, settings)
    return [finding for finding in found if not declarations.ignores(finding)]


def _files(project: Project, patterns: Sequence[str], settings: Settings) -> Iterator[str]:
    """The files that the settings name. A pull request can edit those, so none may be outside the project."""
    for pattern in patterns:
        if is_glob(pattern):
            yield from (name for name in project.files() if matches(name, pattern))
            continue
        name = project.name(project.path(pattern))
        if Path(name).is_absolute() or project.leads_out(project.path(name)):
            raise IdlintError(f"{settings.path}: the queries in '{pattern}' are outside the project.")
        yield name


def _read(name: str, project: Project, work_tree: Project) -> list[FoundQuery]:
    path = project.path(name)
    if project.root != work_tree.root and not path.exists():
        # No commit has a log. A query file that this one lacks is new.
        if not is_log(name):
            return []
        path = work_tree.path(name)
    return in_named_file(name, read_text(path, name))
