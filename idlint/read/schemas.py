"""From the paths on a command line to schemas."""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from idlint.engine.database import MAGIC
from idlint.engine.process import Worker
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.location import Cause, Location, Unchecked
from idlint.model.schema import Schema
from idlint.read import dialects, flyway
from idlint.read.choice import choose, with_entries
from idlint.read.code import in_code, is_code_file
from idlint.read.code.unread import definitions, not_read
from idlint.read.code_migrations import allow_for_code
from idlint.read.discovery import in_sql_files, under_any_name
from idlint.read.limits import MOST_UNCHECKED
from idlint.read.project import STDIN, Project
from idlint.read.reader import read
from idlint.read.scripts import SchemaSource, SqlFile
from idlint.read.selection import LINK_OUT, Selector
from idlint.read.text import BinaryFileError, explained, read_chunks
from idlint.read.versions import undoing, version_of

#: A schema's files, and its path where one program may keep several databases.
_Identity = tuple[tuple[str, ...], str]


class NoSchemaError(IdlintError):
    """The input could be read, and defines no table."""


class UnreadFrameworkError(IdlintError):
    """The only tables are those of frameworks that idlint does not read."""

    def __init__(self, entries: Sequence[Unchecked]) -> None:
        super().__init__(" Also, ".join(f"{entry.location}: {entry.reason}." for entry in entries))
        self.entries = tuple(entries)


@dataclass(slots=True)
class _Inputs:
    named: list[SchemaSource] = field(default_factory=list)
    #: What was found under each folder that had to be searched. Some may be copies of each other.
    searched: dict[Path, list[SchemaSource]] = field(default_factory=dict)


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

        selector = Selector(project, dialect)
        inputs = (
            _inputs(selector, paths, scratch) if paths else _Inputs([], {project.root: _of_project(selector)})
        )
        sources = _once([*(source for found in inputs.searched.values() for source in found), *inputs.named])
        sources = sources if dialect else [_with_doubt(selector, source) for source in sources]
        by_identity = {_identity(s): _read(project, s, frozenset(keep(s.layout)), worker) for s in sources}
        schemas, unread = _chosen(selector, inputs, by_identity)
        emptied = []
        if not any(map(_has_tables, schemas)):
            if unread:
                raise UnreadFrameworkError(unread)
            histories = {s.path for s in sources if _was_emptied(project, s, worker)}
            emptied = [schema for schema in schemas if schema.path in histories and not schema.unchecked]
            if schemas and not emptied and (paths or schemas[0].unchecked):
                raise _nothing_read(
                    selector, next(s for s in sources if s.path == schemas[0].path), schemas[0]
                )
    schemas = with_entries([s for s in schemas if _has_tables(s) or s.unchecked or s in emptied], unread)
    project.skipped += _skipped(selector, sources, schemas)
    return schemas


def _skipped(selector: Selector, sources: list[SchemaSource], chosen: list[Schema]) -> list[Unchecked]:
    """What the chosen schemas leave out, and the stray DDL of files that the report names nowhere else."""
    paths = {schema.path for schema in chosen}
    known = {name for schema in chosen for name in schema.layout.files}
    known |= {table.location.path for schema in chosen for table in schema.tables}
    known |= {entry.location.path for schema in chosen for entry in schema.unchecked}
    strays = [each for each in selector.skipped if chosen and each.location.path not in known]
    return [*(each for source in sources if source.path in paths for each in source.skipped), *strays]


def _has_tables(schema: Schema) -> bool:
    """Whether it has any now, or had any before a migration that is to be reviewed."""
    return bool(schema.tables) or any(revision.before.tables for revision in schema.history)


def _was_emptied(project: Project, source: SchemaSource, worker: Worker) -> bool:
    """Whether a history with no tables had some after an earlier migration. It is then still a schema."""
    layout = source.layout
    return layout.is_migrations and _has_tables(_read(project, source, frozenset(layout.files), worker))


def _chosen(
    selector: Selector, inputs: _Inputs, schemas: dict[_Identity, Schema]
) -> tuple[list[Schema], list[Unchecked]]:
    """Those that were named, and the best of each search; and what the searches found and could not read."""
    project = selector.project
    named = [schemas[_identity(source)] for source in _once(inputs.named)]
    chosen, unread = list(named), list[Unchecked]()
    for top, sources in inputs.searched.items():
        found = [schemas[_identity(source)] for source in _once(sources)]
        elsewhere = [schema for schema in schemas.values() if all(schema is not each for each in found)]
        kept, entries = choose(project, top, found, elsewhere, selector.dialect)
        chosen += (schema for schema in kept if all(schema is not each for each in chosen))
        unread += entries
    return chosen, unread


def _of_project(selector: Selector) -> list[SchemaSource]:
    """Under --dialect, every schema that is not plainly for another engine."""
    project, dialect = selector.project, selector.dialect
    neutral = Selector(project, None) if dialect else selector
    sources = _whole(neutral, in_sql_files(neutral, project.root), ())
    sources = [replace(source, dialect=dialect or source.dialect) for source in sources]
    sources += in_code(selector, project.root)
    return [
        source
        for source in sources
        if dialect is None
        or (
            source.dialect is dialect
            and dialects.evident(source.path, neutral.surveys(source)) in (None, dialect)
        )
    ]


def _inputs(selector: Selector, paths: Sequence[Path], scratch: Callable[[], Path]) -> _Inputs:
    """`scratch` gives a new file name, for the copy of a stream."""
    project = selector.project
    searched: dict[Path, list[SchemaSource]] = {}
    sources: list[SchemaSource] = []
    plain: list[Path] = []
    code: list[Path] = []
    for name in dict.fromkeys(map(project.name, paths)):
        path = project.path(name)
        # This is how a report calls one dialect's files, in a folder that serves several.
        if path.name.startswith("*.") and (
            own := [s for s in selector.folder(path.parent) if s.path == name]
        ):
            sources += own
            continue
        mode = stat.S_IFIFO if name == STDIN else _mode(selector, path, name)
        if stat.S_ISDIR(mode) and (series := _as_series(selector, path)):
            sources += series
        elif stat.S_ISDIR(mode):
            searched[path] = _whole(selector, _search(selector, path, name), paths)
        # /dev/stdin and /dev/fd/3 would mean something else in the Worker.
        elif not stat.S_ISREG(mode) or path.as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/")):
            copy = _copied(path, name, scratch())
            sources.append(_database(copy, name) or selector.stream(copy, name))
        elif database := _database(path, name):
            sources.append(database)
        elif is_code_file(name) and not (version_of(path.name) and selector.around(path)):
            code.append(path)
        elif around := _around(selector, path):
            sources += around
        else:
            plain.append(path)
    taken = {file for source in sources for file in source.files}
    sources += selector.plain([file for file in plain if file not in taken])
    return _Inputs(_whole(selector, sources + _in_code_files(selector, code), paths), searched)


def _identity(source: SchemaSource) -> _Identity:
    return source.layout.files, source.path if source.layout.is_code else ""


def _once(sources: list[SchemaSource]) -> list[SchemaSource]:
    return list({_identity(source): source for source in sources}.values())


def _in_code_files(selector: Selector, files: list[Path]) -> list[SchemaSource]:
    """Several files may be parts of one schema, so the folder that they share is searched first."""
    names = {selector.project.name(file): file for file in files}
    shared = in_code(selector, Path(os.path.commonpath(files))) if len(files) > 1 else []
    sources = [source for source in shared if source.code_files & names.keys()]
    for name, file in names.items():
        if not any(name in source.code_files for source in sources):
            if not (found := in_code(selector, file)):
                unread = not_read(selector.project, definitions(selector.project, file), (), selector.dialect)
                raise (
                    UnreadFrameworkError(unread)
                    if unread
                    else NoSchemaError(f"no schema was found in {name}.")
                )
            sources += found
    return sources


def _mode(selector: Selector, path: Path, name: str) -> int:
    with explained(name):
        mode = path.stat().st_mode
    # A hook passes whatever a commit holds, and an error would quote the file that the link leads to.
    if selector.project.leads_out(path):
        raise IdlintError(f"{name} is a link out of the project; name its target if you mean to check it.")
    if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        raise IdlintError(f"{name} is not a file or a folder.")
    return mode


def _as_series(selector: Selector, folder: Path) -> list[SchemaSource]:
    found = selector.folder(folder)
    if not found and (
        step := next((f for f in (folder / "up.sql", folder / "migration.sql") if f.exists()), None)
    ):
        found = selector.around(step)
    return found


def _search(selector: Selector, folder: Path, name: str) -> list[SchemaSource]:
    """It may find nothing, where there is a framework to name."""
    found = [*in_sql_files(selector, folder), *in_code(selector, folder)] or under_any_name(selector, folder)
    if not (found or definitions(selector.project, folder)):
        raise IdlintError(f"no schema was found in {name}.")
    return found


def _around(selector: Selector, file: Path) -> list[SchemaSource]:
    """The migration folder by which a file is judged, unless it is a schema that only lies there."""
    around = selector.around(file)
    if holding := [source for source in around if file in source.files]:
        return holding
    is_step = bool(version_of(file.name)) or file.name == "down.sql"
    if any(source.layout.is_migrations for source in around):
        return around if is_step or not selector.surveyor(file).creates else []
    return [] if selector.surveyor.stand_alone([file]) else around


def _copied(path: Path, name: str, copy: Path) -> Path:
    if name == STDIN and (sys.stdin is None or sys.stdin.closed):
        raise IdlintError("standard input is closed.")
    with explained(name), copy.open("wb") as target:
        if name != STDIN:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, target)
        elif hasattr(sys.stdin, "buffer"):
            shutil.copyfileobj(sys.stdin.buffer, target)
        else:
            target.write(sys.stdin.read().encode())
    return copy


def _database(file: Path, name: str) -> SchemaSource | None:
    """The file as a database; None if it is text. Anything else is refused."""
    with explained(name), file.open("rb") as opened:
        head = opened.read(len(MAGIC))
    if head == MAGIC:
        return SchemaSource(name, Dialect.SQLITE, Layout(Runner.DATABASE, (name,)), (SqlFile(name, file),))
    try:
        next(read_chunks(file, name, size=1), None)
    except BinaryFileError:
        if head.startswith(b"PGDMP"):
            raise IdlintError(
                f"{name} is a pg_dump archive; run `pg_restore --schema-only -f - FILE | idlint check -`."
            ) from None
        raise IdlintError(
            f"{name} is neither SQL text nor a SQLite database; is it encrypted or compressed?"
        ) from None
    return None


def _whole(selector: Selector, sources: list[SchemaSource], named: Sequence[Path]) -> list[SchemaSource]:
    """Replace each subfolder of Flyway's by its whole series, unless it was named and stands alone."""
    project, found = selector.project, []
    for source in sources:
        is_repeatable = source.files and all(file.name.startswith("R__") for file in source.files)
        if not (is_repeatable or source.layout.runner in (Runner.FLYWAY, Runner.REFINERY)) or (
            source.path in map(project.name, named) and selector.surveyor.stand_alone(source.files)
        ):
            found.append(source)
        else:
            found += selector.folder(flyway.location(project, project.path(source.path))) or [source]
    return _once(found)


def _with_doubt(selector: Selector, source: SchemaSource) -> SchemaSource:
    # A reader of code has seen more than the DDL, and knows whether it guessed.
    if source.is_database or source.layout.is_code:
        return source
    project, surveys = selector.project, selector.surveys(source)
    path = project.root if source.layout.runner is Runner.STDIN else project.path(source.path)
    guessed = dialects.is_guess(project, path, source.path, surveys, source.dialect)
    return replace(source, layout=replace(source.layout, guessed_dialect=guessed))


def _read(project: Project, source: SchemaSource, kept: frozenset[str], worker: Worker) -> Schema:
    schema = read(_with_down_files(project, source, kept), kept, worker)
    schema = allow_for_code(project, schema) if source.files else schema
    unchecked = list(schema.unchecked)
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
