"""`--baseline` and `--staged`: analyse two versions of the project alike, and keep what is new."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from idlint.advise.baseline import Baseline, CheckedProject, introduced
from idlint.config import file as settings_file
from idlint.config.settings import Settings
from idlint.errors import IdlintError
from idlint.model.location import Location, Unchecked
from idlint.pipeline.analysis import Analysis, analyse, selected_rules
from idlint.pipeline.earlier import read_earlier, version_of
from idlint.pipeline.options import Options
from idlint.pipeline.queries import query_findings_since
from idlint.read.code.unread import definitions
from idlint.read.git import Repository, Tree, differing
from idlint.read.project import STDIN, Project, find_project
from idlint.read.schemas import NoSchemaError, UnreadFrameworkError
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
    """An analysis with only the change's new findings. A project with no schema is no error here."""
    project = find_project(options.cwd)
    if STDIN in map(project.name, options.paths):
        raise IdlintError("standard input has no earlier version; name a file that git tracks.")
    repository = Repository(project.root)
    if options.baseline is None:
        commits = repository.next_parents()
        # The default branch too, since a commit that takes an edit back restores what has shipped.
        base = BaseCommits(repository, [*commits, *(repository.default_branch() if commits else ())])
        return analyse_tree(options, repository, None, [base.tree(commit) for commit in commits], base)
    commit = repository.commit(options.baseline)
    base = BaseCommits(repository, [commit])
    tree = base.tree(commit)
    now = _analyse(
        options, project, base, lambda: {*differing(repository.index(), tree), *repository.unstaged()}
    )
    return _only_new(now, options, repository, [tree])


def analyse_tree(
    options: Options, repository: Repository, tree: Tree | None, parents: Sequence[Tree], base: BaseCommits
) -> tuple[Analysis, Baseline]:
    """The findings that a commit's tree has and none of its parents had. A `tree` of None is the index."""
    project, index = Project(repository.root), repository.index()
    files = index if tree is None else tree
    changed = set(filter(can_matter, differing(files, parents[0] if parents else {})))
    names = [_name_in_repository(project, path, files) for path in options.paths]
    if not changed:
        return Analysis(project, Settings()), Baseline()

    def own() -> set[str]:
        """The changed files, without those that a merge takes unchanged from a parent."""
        return changed.intersection(*(differing(files, parent) for parent in parents[1:]))

    if names or files != index or any(map(can_matter, repository.unstaged())):
        with snapshot(repository, files, can_matter) as copy:
            now = _analyse_copy(copy, names, options, base, own)
            now, baseline = _only_new(now, options, repository, parents)
    else:
        now, baseline = _only_new(_analyse(options, project, base, own), options, repository, parents)

    # A hook that repeats itself at every commit is soon not read at all.
    def is_news(name: str) -> bool:
        return name in changed or name not in files

    now = with_unchecked_in(replace(now, project=project), is_news)
    return now if now.schemas else replace(now, skipped=()), baseline


def with_unchecked_in(analysis: Analysis, is_wanted: Callable[[str], bool]) -> Analysis:
    """The analysis, listing what was not read only for the wanted files."""

    def kept(items: Sequence[Unchecked]) -> tuple[Unchecked, ...]:
        return tuple(item for item in items if is_wanted(item.location.path))

    schemas = tuple(replace(schema, unchecked=kept(schema.unchecked)) for schema in analysis.schemas)
    return replace(analysis, schemas=schemas, skipped=kept(analysis.skipped))


def _analyse(
    options: Options, project: Project, base: BaseCommits, changed: Callable[[], Collection[str]]
) -> Analysis:
    """Analyses a project. A framework that cannot be read is an error only if its tables' files changed."""
    try:
        return analyse(options, project, base)
    except UnreadFrameworkError as error:
        places = [place for each in definitions(project, project.root) for place in each.places]
        files = {PurePosixPath(place.path) for place in (*places, *(e.location for e in error.entries))}
        # The next migration may only alter a table.
        folders = {file.parent for file in files if "migrat" in str(file.parent).lower()}
        touched = (PurePosixPath(name) for name in changed() if can_matter(name))
        if any(file in files or file.parent in folders for file in touched):
            raise
        return Analysis(project, Settings(), skipped=error.entries)


def _name_in_repository(project: Project, path: Path, index: Tree) -> str:
    name = project.name(path)
    if Path(name).is_absolute():
        raise IdlintError(f"{name} is outside the repository, so it cannot be staged.")
    if name not in index and not path.exists():
        raise IdlintError(f"{name} does not exist.")
    return name


def _analyse_copy(
    copy: Project,
    names: Sequence[str],
    options: Options,
    base: BaseCommits,
    changed: Callable[[], Collection[str]],
) -> Analysis:
    """Analyses a copy of a commit. Named paths that it lacks, or that hold no schema, are no error."""
    settings = settings_file.load(copy.root, read_text)
    paths = [copy.path(name) for name in names or settings.paths]
    present = tuple(path for path in paths if path.exists())
    if present or not paths:
        with suppress(NoSchemaError):
            return _analyse(replace(options, paths=present), copy, base, changed)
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
