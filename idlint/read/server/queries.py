"""The columns of a table that is made from a query."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from idlint.model.engine import Dialect
from idlint.model.location import Cause
from idlint.model.schema import Kind, fold
from idlint.model.server import ServerColumn
from idlint.read.server.catalogue import Catalogue
from idlint.read.server.columns import retyped
from idlint.read.server.cursor import UnreadError
from idlint.read.server.draft import Draft

if TYPE_CHECKING:
    from sqlglot import exp

_LONGEST = 50_000


def query_columns(query: str, table: Draft, catalogue: Catalogue) -> list[ServerColumn]:
    """Copied columns keep their types. A computed one has a type only if it is cast."""
    import sqlglot
    from sqlglot import exp
    from sqlglot.errors import SqlglotError

    try:
        if len(query) > _LONGEST:
            raise UnreadError("its query is too long to follow", Cause.LIMIT)
        # Parsing into a type raises where sqlglot would otherwise log a warning.
        tree = sqlglot.parse_one(query, read=catalogue.dialect.value, into=exp.Select)
        select = tree if isinstance(tree, exp.Select) else tree.find(exp.Select)
        if select is None:
            raise UnreadError("its query is not a SELECT")
        sources = _sources(select, catalogue)
        return [column for item in select.selects for column in _columns(item, sources, table)]
    except (SqlglotError, RecursionError, ValueError):
        raise UnreadError("its columns come from a query that idlint cannot follow") from None


def _sources(select: "exp.Select", catalogue: Catalogue) -> dict[str, Draft | None]:
    clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
    sources = {}
    for source in (clause.this for clause in clauses if clause):
        path = [_name(part, catalogue.dialect) for part in source.parts] if source.key == "table" else []
        sources[fold(source.alias_or_name)] = catalogue.find(path) if path else None
    return sources


def _name(node: "exp.Expr", dialect: Dialect) -> str:
    return fold(node.name) if dialect.engine.lowers_names and not node.args.get("quoted") else node.name


def _columns(item: "exp.Expr", sources: dict[str, Draft | None], table: Draft) -> Iterator[ServerColumn]:
    value = item.unalias()
    qualifier = fold(value.text("table")) if value.key == "column" else ""
    tables = [sources.get(qualifier)] if qualifier else list(sources.values())
    if value.key == "star" or (value.key == "column" and value.is_star):
        for source in tables:
            if source is None or source.unchecked:
                raise UnreadError(
                    "it copies the columns of a table that idlint does not know in full", Cause.NOT_FOLLOWED
                )
            yield from (_copy(column, table) for column in source.columns.values())
        return
    label = item.args.get("alias") or (value.this if value.key == "column" else None)
    name = _name(label, table.dialect) if label else item.output_name or value.key
    own = _name(value.this, table.dialect) if value.key == "column" else ""
    if source := next((each for each in tables if each and each.has_column(own)), None):
        yield replace(_copy(source.column(own), table), name=name)
    else:
        declared = value.args["to"].sql(table.dialect.value) if value.key == "cast" else ""
        yield retyped(ServerColumn(name, "", Kind.OTHER, table.location), declared, table.dialect)


def _copy(column: ServerColumn, table: Draft) -> ServerColumn:
    return replace(column, location=table.location, auto_increment=False, identity=None, generated=None)
