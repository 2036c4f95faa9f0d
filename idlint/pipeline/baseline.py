"""`--baseline` and `--staged`: analyse two versions of the project alike, and keep what is new."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from idlint.advise.baseline import Baseline, CheckedProject, introduced
from idlint.config import file as settings_file
from idlint.config.settings import Settings
from idlint.errors import IdlintError
from idlint.model.location import Location, Unchecked
from idlint.pipeline.analysis import Analysis, analyse, selected_rules
from idlint.pipeline.earlier import read_earlier, version_of
from idlint.pipeline.options import Options
from idlint.pipeline.queries import query_findings_since
from idlint.read.git import Repository, Tree
from idlint.read.project import STDIN, Project, find_project
from idlint.read.schemas import NoSchemaError
from idlint.read.shipped import BaseCommits
from idlint.read.snapshot import snapshot
from idlint.read.text import read_text

# Prose, styles, media and archives. This lists what cannot matter, so that no new reader is left without
# its files.
_IRRELEVANT = frozenset(
    """adoc md mdx po rst  css htm html less map sass scss  avif bmp eot gif ico jpeg jpg mov mp3 mp4 ogg otf
    pdf png psd svg ttf wav webm webp woff woff2  7z bz2 dll exe gz jar so tar tgz wasm xz zip""".split()  # noqa: SIM905
)


def can_matter(name: str) -> bool:
    """Whether a file could hold a schema, evidence or settings."""
    return name.rpartition(".")[2].lower() not in _IRRELEVANT


def analyse_change(options: Options) -> tuple[Analysis, Baseline]:
    """The analysis holds only new findings. A project with no schema has none, and that is no error."""
    project = find_project(options.cwd)
    if STDIN in map(project.name, options.paths):
        raise IdlintError("standard input has no earlier version; name a file that git tracks.")
    repository = Repository(project.root)
    if options.baseline is None:
        return _analyse_staged(options, project, repository)
    commit = repository.commit(options.baseline)
    base = BaseCommits(repository, [commit])
    return _only_new(analyse(options, project, base), options, repository, [base.tree(commit)])


def _analyse_staged(options: Options, project: Project, repository: Repository) -> tuple[Analysis, Baseline]:
    index, commits = repository.index(), repository.next_parents()
    # The default branch too, since a commit that takes an edit back restores what has shipped.
    base = BaseCommits(repository, [*commits, *(repository.default_branch() if commits else ())])
    parents = [base.tree(commit) for commit in commits]
    head = parents[0] if parents else {}
    changed = {name for name, _ in index.items() ^ head.items() if can_matter(name)}
    names = [_name_in_repository(project, path, index) for path in options.paths]
    if not changed:
        return Analysis(project, Settings()), Baseline()
    if names or any(map(can_matter, repository.unstaged())):
        with snapshot(repository, index, can_matter) as copy:
            now, baseline = _only_new(_analyse_copy(copy, names, options, base), options, repository, parents)
    else:
        now, baseline = _only_new(analyse(options, project, base), options, repository, parents)

    # A hook that repeats itself at every commit is soon not read at all.
    def in_this_commit(items: Sequence[Unchecked]) -> tuple[Unchecked, ...]:
        return tuple(
            item for item in items if item.location.path in changed or item.location.path not in index
        )

    schemas = tuple(replace(schema, unchecked=in_this_commit(schema.unchecked)) for schema in now.schemas)
    return replace(now, project=project, schemas=schemas, skipped=in_this_commit(now.skipped)), baseline


def _name_in_repository(project: Project, path: Path, index: Tree) -> str:
    name = project.name(path)
    if Path(name).is_absolute():
        raise IdlintError(f"{name} is outside the repository, so it cannot be staged.")
    if name not in index and not path.exists():
        raise IdlintError(f"{name} does not exist.")
    return name


def _analyse_copy(copy: Project, names: Sequence[str], options: Options, base: BaseCommits) -> Analysis:
    """Paths that the next commit lacks are left out, and so are the queries that a hook may pass."""
    settings = settings_file.load(copy.root, read_text)
    paths = [copy.path(name) for name in names or settings.paths]
    present = tuple(path for path in paths if path.exists())
    if present or not paths:
        with suppress(NoSchemaError):
            return analyse(replace(options, paths=present), copy, base)
    return Analysis(copy, settings)


def _only_new(
    now: Analysis, options: Options, repository: Repository, trees: Sequence[Tree]
) -> tuple[Analysis, Baseline]:
    # Where a schema has migrations, their review has tried the queries already.
    queried = [
        s
        for s in now.schemas
        if not s.layout.is_migrations and (s.stray_queries or (s.queries and now.skipped))
    ]
    if not queried and all(finding.migration for finding in now.findings):
        return now, Baseline()
    versions = []
    unread: dict[str, str] = {}
    for tree in trees:
        with snapshot(repository, tree, can_matter) as copy:
            earlier = read_earlier(now, options, copy)
        versions.append(CheckedProject(earlier.schemas, earlier.findings))
        unread |= earlier.unread
    findings, baseline = introduced(version_of(now), versions)
    before, selected = (
        [s for version in versions for s in version.schemas],
        selected_rules(options, now.settings),
    )
    for schema in queried:
        found = query_findings_since(before, schema, now.profiles[schema.path], selected, now.settings)
        findings += tuple(finding for finding in found if finding not in now.findings)
    # With nothing to compare, a table counts as shipped: "edit this statement" could break its database.
    new_tables = frozenset(table for table in baseline.new_tables if table[0] not in unread)
    skipped = tuple(
        Unchecked(Location(path), f"all its findings count as new: {cause}") for path, cause in unread.items()
    )
    return replace(now, findings=findings, skipped=now.skipped + skipped), Baseline(
        baseline.known, new_tables
    )
