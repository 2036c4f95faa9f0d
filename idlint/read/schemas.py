"""From the paths on a command line to schemas."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from idlint.engine.process import Worker
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.location import Cause, Location, Unchecked
from idlint.model.schema import Schema
from idlint.read import dialects, flyway
from idlint.read.arguments import sources_of
from idlint.read.code_migrations import allow_for_code
from idlint.read.discovery import discover
from idlint.read.limits import MOST_UNCHECKED
from idlint.read.project import Project
from idlint.read.reader import read
from idlint.read.scripts import SchemaSource, SqlFile
from idlint.read.selection import LINK_OUT, Selector
from idlint.read.versions import undoing


class NoSchemaError(IdlintError):
    """The input could be read, and defines no table."""


def read_schemas(
    project: Project,
    paths: Sequence[Path],
    *,
    dialect: Dialect | None,
    worker: Worker,
    keep: Callable[[Layout], Collection[str]] = lambda _: (),
) -> list[Schema]:
    """The schemas at these absolute paths, where `-` is stdin; with no paths, those that the project has.

    One that cannot be read at all is an error if it is the only one. Beside others it is kept, with no
    tables and with its cause as unchecked. `keep` chooses, from a layout's files, the migrations that go
    into `Schema.history`.
    """
    with ExitStack() as cleanup:

        def scratch() -> Path:
            from idlint.engine.temporary import temporary_folder

            return cleanup.enter_context(temporary_folder()) / "input"

        if paths:
            selector = Selector(project, dialect)
            sources = _whole(selector, sources_of(selector, paths, scratch), paths)
        else:
            selector = Selector(project, None)
            sources = _in_dialect(selector, _whole(selector, discover(selector, project.root), ()), dialect)
        sources = sources if dialect else [_with_doubt(selector, source) for source in sources]
        schemas = [_read(project, source, frozenset(keep(source.layout)), worker) for source in sources]
        if schemas and not any(schema.tables for schema in schemas) and (paths or schemas[0].unchecked):
            raise _nothing_read(selector, sources[0], schemas[0])
    return [schema for schema in schemas if schema.tables or schema.unchecked]


def _whole(selector: Selector, sources: list[SchemaSource], named: Sequence[Path]) -> list[SchemaSource]:
    """Replace each subfolder of Flyway's by its whole series, unless it was named and stands alone."""
    project, found = selector.project, []
    for source in sources:
        is_repeatable = all(name.rpartition("/")[2].startswith("R__") for name in source.layout.files)
        if not (is_repeatable or source.layout.runner in (Runner.FLYWAY, Runner.REFINERY)) or (
            source.path in map(project.name, named) and selector.surveyor.stand_alone(source.files)
        ):
            found.append(source)
        else:
            found += selector.folder(flyway.location(project, project.path(source.path))) or [source]
    return list({source.layout.files: source for source in found}.values())


def _with_doubt(selector: Selector, source: SchemaSource) -> SchemaSource:
    if source.is_database:
        return source
    project, surveys = selector.project, selector.surveys(source)
    path = project.root if source.layout.runner is Runner.STDIN else project.path(source.path)
    guessed = dialects.is_guess(project, path, source.path, surveys, source.dialect)
    return replace(source, layout=replace(source.layout, guessed_dialect=guessed))


def _in_dialect(
    selector: Selector, sources: list[SchemaSource], dialect: Dialect | None
) -> list[SchemaSource]:
    """Discovery under --dialect takes every schema that is not plainly for another engine."""
    if dialect is None:
        return sources
    fitting = (s for s in sources if dialects.evident(s.path, selector.surveys(s)) in (None, dialect))
    return [replace(source, dialect=dialect) for source in fitting]


def _read(project: Project, source: SchemaSource, kept: frozenset[str], worker: Worker) -> Schema:
    schema = read(_with_down_files(project, source, kept), kept, worker)
    schema = allow_for_code(project, schema) if source.files else schema
    unchecked = [_with_hidden_cause(each) for each in schema.unchecked]
    if len(unchecked) > MOST_UNCHECKED:
        reason = "from here on, further unread statements are not listed"
        unchecked[MOST_UNCHECKED:] = [Unchecked(unchecked[MOST_UNCHECKED].location, reason, Cause.LIMIT)]
    return replace(schema, unchecked=tuple(unchecked))


def _with_down_files(project: Project, source: SchemaSource, kept: frozenset[str]) -> SchemaSource:
    scripts, unchecked = list(source.scripts), list(source.unchecked)
    for place, script in enumerate(scripts if source.layout.is_migrations else ()):
        if isinstance(script, SqlFile) and script.name in kept:
            beside = {file.name: file for file in script.path.parent.iterdir() if file.is_file()}
            down = beside.get(undoing(script.path.name, beside, source.layout.runner) or "")
            if down and project.leads_out(down):
                unchecked.append(Unchecked(Location(project.name(down)), LINK_OUT, Cause.UNREADABLE))
            elif down:
                scripts[place] = replace(script, down=SqlFile(project.name(down), down))
    return replace(source, scripts=tuple(scripts), unchecked=tuple(dict.fromkeys(unchecked)))


def _with_hidden_cause(problem: Unchecked) -> Unchecked:
    """Name a non-breaking space on the line: SQL that was pasted from a web page can look right."""
    if "\xa0" not in problem.location.text:
        return problem
    return replace(problem, reason=f"{problem.reason}; the line holds a non-breaking space")


def _nothing_read(selector: Selector, source: SchemaSource, schema: Schema) -> IdlintError:
    if engine := selector.dialect is None and not source.is_database and selector.other_engine(source):
        return IdlintError(
            f"{source.path} seems to be for {engine}; idlint reads SQLite, MySQL and PostgreSQL."
        )
    if schema.unchecked:
        return IdlintError(f"{schema.unchecked[0].location}: {schema.unchecked[0].reason}.")
    if source.files and all(file.stat().st_size == 0 for file in source.files):
        return NoSchemaError(f"{source.path} is empty.")
    return NoSchemaError(f"{source.path} defines no table.")
