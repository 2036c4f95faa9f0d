"""Finding the calls of the ORMs that a project uses."""

from collections.abc import Iterator, Sequence

from idlint.evidence.source.tables import Tables
from idlint.model.query import QueryOrigin
from idlint.model.schema import Schema
from idlint.queries.calls.chains import chains
from idlint.queries.calls.models import ModelIndex
from idlint.queries.calls.orms import ORMS, CallRole, Mapper, Orm
from idlint.queries.calls.reading import statements_of
from idlint.queries.found import FoundQuery
from idlint.queries.source import function_around, is_in_loop, is_migrating
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import File, Node


def in_calls(sources: Sources, schemas: Sequence[Schema]) -> Iterator[FoundQuery]:
    used = [orm for orm in ORMS if _is_used(orm, sources)]
    tables = Tables(sources, schemas if used else ())
    for orm in used:
        index = ModelIndex(orm, sources, tables)
        wanted = [orm.anchors.split(), *filter(None, [orm.file_signs.split()])]
        wanted += [] if index.words is None else [index.words]
        for file in sources.holding_any(orm.family, *wanted):
            if not pattern(r"(?i)(?:^|/)(?:db/migrate|alembic)/").search(file.path):
                for whole in _expressions(file, orm):
                    yield from _queries(whole, orm, index)


def _is_used(orm: Orm, sources: Sources) -> bool:
    if orm.family not in sources.paths:
        return False
    if orm.mapper is Mapper.PRISMA:
        return "prisma" in sources.paths
    return bool(sources.holding_any(orm.family, orm.signs.split()))


def _expressions(file: File, orm: Orm) -> list[Node]:
    """The chains of calls that have one of the ORM's anchors."""
    follows = "" if orm.family == "ruby" else r"(?=\s*[(.<])"
    anchors = pattern(rf"\b(?:{'|'.join(orm.anchors.split())})\b{follows}").finditer(file.text)
    names = (file.at(match.start()) for match in anchors)
    return list(dict.fromkeys(name.outermost for name in names if name.kind is Syntax.NAME))


def _queries(whole: Node, orm: Orm, index: ModelIndex) -> Iterator[FoundQuery]:
    for statement in (each for chain in chains(whole, orm) for each in statements_of(chain, orm, index)):
        if is_migrating(whole):
            return
        # A look with an optional filter says nothing of the keys that its function assumes.
        function = None if statement.is_variant else function_around(whole)
        place, start = whole.location, function.node.location if function else None
        is_repeated = CallRole.BATCH in statement.roles or whole.holder.name == "batch" or is_in_loop(whole)
        if CallRole.INSERT not in statement.roles and (sql := statement.search()):
            yield FoundQuery(sql, place, QueryOrigin.CALL, start, is_repeated)
        if statement.roles & (CallRole.INSERT | CallRole.ENSURE) and not statement.is_variant:
            key = statement.looked_up if CallRole.ENSURE in statement.roles else ()
            yield FoundQuery(statement.insert(), place, QueryOrigin.CALL, start, is_repeated, key)
