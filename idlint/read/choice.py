"""Chooses among the schemas that a search found in SQL and in code, so that each database is there once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.model.location import Cause, Unchecked
from idlint.model.prose import first_few
from idlint.model.schema import Schema, Table, fold
from idlint.read.code.unread import Definitions, definitions, is_covered, not_read
from idlint.read.manifests import are_related
from idlint.read.outdated import OUTDATED, RETIRED, is_marked
from idlint.read.project import Project
from idlint.read.runners import is_bookkeeping
from idlint.source.paths import is_illustration

# After SQL files, which stay the schema of a project that has them. What a tool wrote is nearer to the
# database than models are, and strings beside either are only upgrades or extras.
_PREFERRED = (
    (Runner.RAILS, Runner.ROOM, Runner.SQLDELIGHT, Runner.EF_CORE, Runner.TYPEORM),
    (Runner.DJANGO, Runner.PRISMA_MODELS, Runner.DRIZZLE_MODELS),
    (Runner.SQLALCHEMY,),
    (Runner.ALEMBIC,),
    (Runner.SOURCE, Runner.SOURCE_MIGRATIONS),
)


def choose(
    project: Project, top: Path, found: Sequence[Schema], named: Sequence[Schema], dialect: Dialect | None
) -> tuple[list[Schema], list[Unchecked]]:
    """Of what was found under `top`, the schemas to check; and the tables there that none of them has."""
    unread = definitions(project, top)
    live = [schema for schema in found if not _is_set_aside(project, top, schema, found, unread)]
    kept: list[Schema] = []
    lost: list[Schema] = []
    for schema in sorted(live, key=_rank):
        is_beaten = any(_are_rivals(project, schema, other) for other in kept)
        later = (other for other in live if _rank(other) > _rank(schema))
        is_outdated = any(_are_rivals(project, schema, o) and _is_outdated(schema, o) for o in later)
        (lost if is_beaten or is_outdated else kept).append(schema)
    entries = not_read(project, unread, [*kept, *named], dialect)
    entries += filter(None, (_ahead(project, schema, kept) for schema in lost))
    return [schema for schema in found if any(schema is each for each in kept)], entries


def with_entries(schemas: Sequence[Schema], entries: Sequence[Unchecked]) -> list[Schema]:
    """Each entry goes to the schema that lies nearest to it."""
    result = list(schemas)
    for entry in dict.fromkeys(entries):
        folders = PurePosixPath(entry.location.path).parents
        shared = [sum(PurePosixPath(schema.path).is_relative_to(f) for f in folders) for schema in result]
        nearest = shared.index(max(shared))
        result[nearest] = replace(result[nearest], unchecked=(*result[nearest].unchecked, entry))
    return result


def _rank(schema: Schema) -> int:
    return next((n for n, runners in enumerate(_PREFERRED, 1) if schema.layout.runner in runners), 0)


def _tables(schema: Schema) -> dict[str, Table]:
    named = {fold(table.name.rpartition(".")[2]): table for table in schema.tables}
    return {name: table for name, table in named.items() if not is_bookkeeping(name)}


def _shared(first: Schema, second: Schema) -> int:
    """How many tables have the same name in both, and mostly the same columns."""
    own, others = _tables(first), _tables(second)
    pairs = (
        [{fold(c.name) for c in side[name].columns} for side in (own, others)] for name in own.keys() & others
    )
    return sum(2 * len(a & b) > min(len(a), len(b)) for a, b in pairs)


def _are_rivals(project: Project, first: Schema, second: Schema) -> bool:
    """Whether two kinds of source have found one database. Each kind keeps its own apart itself."""
    if _rank(first) == _rank(second):
        return False
    if _is_among_migrations(first, second) or _is_among_migrations(second, first):
        return True
    is_open = any(each.layout.guessed_dialect or each.layout.is_described for each in (first, second))
    if first.dialect is not second.dialect and not is_open:
        return False
    shared, sizes = _shared(first, second), [len(_tables(first)), len(_tables(second))]
    if are_related(project, first.path, second.path):
        return shared > 0 and 2 * shared >= min(sizes)
    return shared >= max(3, 0.75 * min(sizes))


def _is_among_migrations(code: Schema, sql: Schema) -> bool:
    """Whether these programs are steps of a SQL migration folder, which reports them itself."""
    if not code.layout.is_code or sql.layout.is_code or not sql.layout.is_migrations:
        return False
    folders = {
        PurePosixPath(each.location.path).parent for each in sql.unchecked if each.cause is Cause.IN_CODE
    }
    return any(PurePosixPath(table.location.path).parent in folders for table in code.tables)


def _is_outdated(schema: Schema, rival: Schema) -> bool:
    """Whether it is named as old, or lacks much of what the other has. A runner's migrations are in use."""
    if is_marked(rival.path, schema.path, OUTDATED) or not rival.tables:
        return False
    if is_marked(schema.path, rival.path, OUTDATED):
        return True
    if schema.layout.runner is not Runner.SCHEMA_FILE and not schema.layout.is_code:
        return False
    own, others = _tables(schema), _tables(rival)
    lacking = len(others.keys() - own)
    is_unread = (
        any(each.cause is not Cause.MISSING for each in schema.unchecked) and not schema.layout.is_code
    )
    return len(own) < len(others) and lacking >= max(2, len(others) / 3) and not is_unread


def _is_set_aside(
    project: Project, top: Path, schema: Schema, found: Sequence[Schema], unread: Sequence[Definitions]
) -> bool:
    """Whether it is an example, a leftover or a fragment, and the application's tables are elsewhere."""
    others = [other for other in found if other.tables and _rank(other) != _rank(schema)]
    if not (others or unread):
        return False
    if schema.layout.is_code and schema.tables and not _tables(schema):
        return True
    foreign = [each for each in unread if not is_covered(project, each, [schema])]
    if schema.layout.runner in _PREFERRED[-1] and any(_lies_among(schema, each) for each in foreign):
        return True
    first = project.path(next(iter(schema.layout.files), schema.path))
    if (
        not schema.layout.is_code
        and first.is_relative_to(top)
        and is_illustration(first.relative_to(top).as_posix())
    ):
        return len(foreign) == len(unread) and not any(
            _are_rivals(project, schema, other) for other in others
        )
    live = [other.path for other in others if other.layout.is_code]
    live += (each.path for each in unread if each.framework.is_history or each in foreign)
    is_partial = any(each.cause is Cause.MISSING for each in schema.unchecked)
    is_redefined = any(each.known_to([schema]) for each in unread)
    words = OUTDATED if is_partial or is_redefined else RETIRED
    return any(
        is_marked(schema.path, path, words) and are_related(project, schema.path, path) for path in live
    )


def _lies_among(schema: Schema, unread: Definitions) -> bool:
    """Whether its SQL is only the raw statements in a framework's migrations."""
    files = {place.path for place in unread.places}
    folders = {PurePosixPath(name).parent for name in files if "migrat" in name.lower()}
    paths = [table.location.path for table in schema.tables]
    return bool(paths) and all(path in files or PurePosixPath(path).parent in folders for path in paths)


def _ahead(project: Project, lost: Schema, kept: Sequence[Schema]) -> Unchecked | None:
    """An entry for models that have tables which the SQL that was preferred to them lacks."""
    winners = [schema for schema in kept if _are_rivals(project, lost, schema)]
    if not (winners and lost.layout.is_described) or any(
        each.layout.is_code or is_marked(lost.path, each.path, OUTDATED) for each in winners
    ):
        return None
    known = {name.rpartition(".")[2] for schema in kept for name in schema.names}
    extra = [table for name, table in _tables(lost).items() if name not in known]
    if not extra:
        return None
    names = first_few([table.name for table in extra])
    reason = f"{winners[0].path} was read in place of these models, and lacks {names}"
    return Unchecked(extra[0].location, f"{reason}; bring it up to date, or name {lost.path}", Cause.IN_CODE)
