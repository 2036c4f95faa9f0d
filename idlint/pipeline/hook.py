"""`--pre-commit`: telling whether pre-commit asks about a commit, a range of commits, or whole files.

It does not say so. But it exports a range, git exports its index to the hooks of a commit, and for a commit
pre-commit passes no file that is not staged.
"""

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from idlint.advise.baseline import Baseline
from idlint.config.settings import Settings
from idlint.pipeline.analysis import Analysis, analyse
from idlint.pipeline.baseline import analyse_change, analyse_tree, can_matter, with_unchecked_in
from idlint.pipeline.options import Options
from idlint.read.git import Repository, differing
from idlint.read.layouts import is_sql
from idlint.read.project import Project, find_project
from idlint.read.schemas import NoSchemaError, UnreadFrameworkError
from idlint.read.shipped import BaseCommits


def analyse_for_pre_commit(options: Options) -> tuple[Analysis, Baseline]:
    """`options.paths` are those in the hook's `args`, if any, and then the files that pre-commit chose."""
    project = find_project(options.cwd)
    repository = Repository(project.root)
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    if start and end:
        return _analyse_range(options, project, repository, start, end)
    index = repository.index()
    parents = [repository.tree(commit) for commit in repository.next_parents()] or [{}]
    staged = {name for parent in parents for name in differing(index, parent)}
    is_commit = "GIT_INDEX_FILE" in os.environ
    own = _own_paths(options, project, staged if is_commit else None)
    passed = {project.name(path) for path in options.paths[len(own) :]}
    # Some of git's clients run the hook themselves, and export nothing.
    if is_commit or passed <= staged:
        return analyse_change(replace(options, paths=own))
    return _analyse_files(replace(options, paths=own), project, passed), Baseline()


def _own_paths(options: Options, project: Project, changed: Collection[str] | None) -> tuple[Path, ...]:
    """Those from `args`. pre-commit passes no folder, no file twice, and of a change only its files."""
    counts = Counter(options.paths)

    def is_own(path: Path) -> bool:
        is_unchanged = changed is not None and project.name(path) not in changed
        # The first of two is the user's.
        counts[path] -= 1
        return path.is_dir() or counts[path] > 0 or (is_unchanged and is_sql(path.name))

    return tuple(takewhile(is_own, options.paths))


def _analyse_range(
    options: Options, project: Project, repository: Repository, start: str, end: str
) -> tuple[Analysis, Baseline]:
    """As `git diff START...END`, which is how pre-commit chooses the files."""
    tip = repository.commit(end)
    commits = [repository.fork_point(repository.commit(start), tip)]
    if "PRE_COMMIT_REMOTE_NAME" in os.environ:
        # After a rebase or a merge, a push also carries what the default branch has gained.
        forks = {repository.fork_point(commit, tip) for commit in repository.default_branch()} - {tip}
        commits += sorted(fork for fork in forks if repository.fork_point(fork, commits[0]) != fork)
    base = BaseCommits(repository, commits, tip)
    tree, parents = base.tree(tip), [base.tree(commit) for commit in commits]
    own = _own_paths(options, project, differing(tree, parents[0]))
    return analyse_tree(replace(options, paths=own), repository, tree, parents, base)


def _analyse_files(options: Options, project: Project, names: Collection[str]) -> Analysis:
    """Old findings too, but only in these files: a long list of them comes in several calls."""
    if not any(map(can_matter, names)):
        return Analysis(project, Settings())
    try:
        analysis = analyse(options, project)
    except NoSchemaError:
        return Analysis(project, Settings())
    except UnreadFrameworkError as error:
        # pre-commit.ci passes every file for every pull request, so this would fail them all.
        if options.strict:
            raise
        analysis = Analysis(project, Settings(), skipped=error.entries)
    findings = tuple(finding for finding in analysis.findings if finding.location.path in names)
    return with_unchecked_in(replace(analysis, findings=findings), names.__contains__)
