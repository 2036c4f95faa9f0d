"""One run of the Action: from its inputs to its log, job summary, outputs and pull request comment."""

import hashlib
import io
import os
import sys
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

import github_action_utils as actions

from idlint.engine.temporary import unwinding_on_signals
from idlint.errors import IdlintError
from idlint.github.api import Api, ApiError, ForbiddenError
from idlint.github.comment import StickyComment, marker
from idlint.github.event import Event
from idlint.measure.cache import cache_folder
from idlint.migrate.migration import Migration
from idlint.model.finding import Report, Severity
from idlint.pipeline import check, migrate
from idlint.pipeline.options import Options, make_options
from idlint.read.git import Repository
from idlint.read.project import find_project
from idlint.report import render
from idlint.report.github import inert
from idlint.report.markdown.markup import prose
from idlint.report.markdown.page import Migrations, Page
from idlint.report.visible import visible

#: Beyond 1 MiB, GitHub drops a step's summary.
_LARGEST_SUMMARY = 1_000_000
#: Rehearsals stop at whichever comes first. The other tables get the command that writes theirs.
_MOST_REHEARSALS = 5
_REHEARSAL_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Inputs:
    """`action.yml` passes them in the environment, so that no shell ever reads them."""

    #: With no baseline yet.
    options: Options
    comment: bool
    only_new: bool
    sarif_file: Path | None
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        # It is taken out of the environment, so that neither git nor a sandbox inherits it.
        token = os.environ.pop("INPUT_TOKEN", "").strip()
        options = make_options(
            actions.get_multiline_input("paths"),
            dialect=_text("dialect"),
            fail_on=_text("fail_on"),
            rows=_text("rows"),
            bench=_flag("bench"),
            budget=_text("budget"),
            full=True,
            measure_notes=_text("fail_on") == "note",
        )
        sarif_file = _text("sarif_file")
        return cls(
            options,
            _flag("comment"),
            _flag("only_new"),
            options.cwd / sarif_file if sarif_file else None,
            token,
        )


@unwinding_on_signals()
def main() -> int:
    # The runner reads UTF-8, and Python would write to a pipe in Windows' code page.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    cached = _cache_digest()
    try:
        return _run(Inputs.from_environment(), Event.from_environment())
    except IdlintError as error:
        # The comment stays as it is: a run that could not judge has resolved nothing.
        actions.error(inert(visible(str(error))), title="idlint")
        actions.append_job_summary(f"### idlint could not check the schema\n\n{prose(str(error)[:2000])}")
        return error.exit_code
    finally:
        if (digest := _cache_digest()) != cached:
            actions.set_output("cache-digest", digest)


def _run(inputs: Inputs, event: Event) -> int:
    options = inputs.options
    base = event.base(Repository(find_project(options.cwd).root)) if inputs.only_new else None
    report = check.run(replace(options, baseline=base))
    if not (report.schemas or report.skipped):
        actions.warning("idlint found no schema here; name it in the input `paths`.", title="idlint")
    with actions.group("The report"), actions.stop_commands():
        actions.echo(render(report, "text"))
    actions.echo(render(report, "github").rstrip("\n"))

    page = Page(report, migrations=_migrations(report, options), blob_url=_blob_url())
    actions.append_job_summary(page.within(_LARGEST_SUMMARY, "The output `markdown-file` has it all."))
    _set_outputs(report, page, inputs.sarif_file)
    if inputs.comment and event.pull_request:
        _comment(report, page, inputs, event.pull_request)
    return report.exit_code


def _migrations(report: Report, options: Options) -> Migrations:
    """Rehearsed migrations for the first few tables that already exist and need one."""
    shipped = [r for r in report.recommendations if not r.is_new and r.ddl != r.current_ddl]
    found: dict[tuple[str, str], Migration | str] = {}
    deadline = time.monotonic() + _REHEARSAL_SECONDS
    for advice in shipped[:_MOST_REHEARSALS]:
        if time.monotonic() > deadline:
            break
        own = replace(options, paths=(report.root / advice.schema,))
        try:
            found[advice.schema, advice.table] = migrate.run(own, [p.id for p in advice.proposals])
        except IdlintError as error:
            found[advice.schema, advice.table] = str(error)
    return found


def _set_outputs(report: Report, page: Page, sarif_file: Path | None) -> None:
    for severity in Severity:
        actions.set_output(f"{severity}s", report.count(severity))
    actions.set_output("known", report.known)
    folder = Path(mkdtemp(prefix="idlint-report-", dir=os.environ.get("RUNNER_TEMP")))
    _write("json-file", folder / "idlint.json", render(report, "json"))
    _write("markdown-file", folder / "idlint.md", page.whole())
    if sarif_file:
        _write("sarif-file", sarif_file, render(report, "sarif"))


def _write(output: str, path: Path, text: str) -> None:
    # A pull request chooses what the checkout holds, and could put a link where the report goes.
    project = find_project(Path.cwd())
    if project.leads_out(path) or path.is_symlink():
        raise IdlintError(f"cannot write {project.name(path)}: it is, or lies behind, a link.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    except OSError as error:
        raise IdlintError(f"cannot write {project.name(path)}: {error.strerror}.") from None
    actions.set_output(output, str(path))


def _comment(report: Report, page: Page, inputs: Inputs, number: int) -> None:
    """Post or update the comment. If GitHub refuses, that is a warning and does not fail the job."""
    options, project = inputs.options, find_project(inputs.options.cwd)
    job = [os.environ.get(name, "") for name in ("GITHUB_WORKFLOW", "GITHUB_JOB")]
    identity = [*job, options.dialect or "", *map(project.name, (options.cwd, *options.paths))]
    resolved = "all findings are resolved" + (
        ", as far as the schema could be read" if report.unchecked else ""
    )
    try:
        api = Api(os.environ.get("GITHUB_API_URL", ""), inputs.token)
        comment = StickyComment(api, os.environ.get("GITHUB_REPOSITORY", ""), number, marker(identity))
        text = page.within(
            comment.room, "The job summary has more.", verdict=resolved if page.is_clean else None
        )
        actions.echo(f"Comment: {comment.post(text, create=not page.is_clean)}.")
    except ApiError as error:
        cause = f"{inert(visible(str(error)))}."
        if isinstance(error, ForbiddenError):
            cause += " The token is read-only: this is a fork, or the job lacks `pull-requests: write`."
        actions.warning(f"No comment was written: {cause} The report is in the job summary.", title="idlint")


def _blob_url() -> str | None:
    server, repository, commit = (
        os.environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "SHA")
    )
    return f"{server}/{repository}/blob/{commit}" if server and repository and commit else None


def _cache_digest() -> str:
    """A key for the cached measurements. GitHub never updates an entry, so new ones need a new key."""
    folder = cache_folder()
    names = sorted(path.name for path in folder.glob("*")) if folder else []
    return hashlib.sha256("\n".join(names).encode()).hexdigest()[:32]


def _text(name: str) -> str | None:
    return actions.get_user_input(name, trim_whitespace=True) or None


def _flag(name: str) -> bool:
    try:
        return bool(actions.get_boolean_input(name))
    except ValueError:
        raise IdlintError(f"the input {name.replace('_', '-')} must be true or false.") from None
