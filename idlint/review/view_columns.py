"""The columns that a MySQL or PostgreSQL view uses, and the migrations that take one away or misspell it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import TYPE_CHECKING

from idlint.model.engine import Dialect
from idlint.model.history import MigrationStatement, Revision
from idlint.model.location import Location
from idlint.model.schema import Column, ObjectKind, Schema, SchemaObject, Table, fold
from idlint.model.server import ServerColumn
from idlint.read.project import Project
from idlint.review.files import file_of, own_files, says, word
from idlint.review.references import BrokenReference, reference_of
from idlint.sql.names import names_in
from idlint.sql.opening import opening
from idlint.sql.tokens import outside_parentheses, split_commas, tokenize

if TYPE_CHECKING:
    from sqlglot import exp
    from sqlglot.optimizer.scope import Scope

_LONGEST = 50_000
_SYSTEM_COLUMNS = (
    "ctid",
    "xmin",
    "xmax",
    "cmin",
    "cmax",
    "tableoid",
    "oid",
    "_rowid",
    "row_start",
    "row_end",
)
#: The reader drops the views that go with a table or another view, and no others.
_UNFOLLOWED_CASCADE = r"\bdrop\s+(?!view|table|materialized|index|trigger)[^;]*?(?<!delete )\bcascade"


@dataclass(frozen=True, slots=True)
class BrokenView:
    reference: BrokenReference
    statement: MigrationStatement
    #: The server refuses that statement, so no view is left broken.
    is_refused: bool


@dataclass(frozen=True, slots=True)
class _Use:
    """A column in a view's query. Names are folded."""

    #: The (schema, name) of each table that it may belong to. None stands for a subquery or the like.
    sources: tuple[tuple[str, str] | None, ...]
    #: `*` for all of them.
    column: str
    #: It can be nothing but a column of one of these.
    is_plain: bool


def broken_views(project: Project, revision: Revision[Schema]) -> Iterator[BrokenView]:
    before, after = revision.before, revision.after
    if before.engine.is_embedded or after.unchecked or revision.problems or before.layout.guessed_dialect:
        return
    old = [item for item in before.objects if item.kind is ObjectKind.VIEW]
    if old:
        yield from _TAKEN_AWAY[before.dialect](project, revision, old)
    for view in (item for item in after.objects if item.kind is ObjectKind.VIEW):
        yield from _misspelt(revision, view)


def is_still_broken(final: Schema, broken: BrokenReference) -> bool:
    """Whether the last schema has the same view, and still lacks the column."""
    table = final.find_table(broken.target)
    is_kept = any(item.location == broken.location for item in final.objects)
    return bool(is_kept and table and not table.find_column(broken.column) and not final.unchecked)


def _left_behind(
    project: Project, revision: Revision[Schema], views: list[SchemaObject]
) -> Iterator[BrokenView]:
    """MySQL lets a column go, and the view fails when it is next read."""
    before, after = revision.before, revision.after
    pairs = ((table, after.find_table(table.name)) for table in before.tables)
    gone = {(t.name, c.name) for t, new in pairs if new for c in t.columns if not new.find_column(c.name)}
    for view in (view for view in views if gone and view in after.objects):
        for table, column in _used(project, before, view):
            if (table.name, column.name) in gone:
                own = [s for s in revision.up if fold(table.name) in names_in(s.text, before.dialect)]
                altering = (s for s in own if opening(s.text, before.dialect).kind == "ALTER TABLE")
                named = (s for s in altering if fold(column.name) in names_in(s.text, before.dialect))
                if statement := next(named, own[-1] if own else None):
                    yield BrokenView(reference_of(view, table.name, column.name), statement, is_refused=False)


def _refused(project: Project, revision: Revision[Schema], views: list[SchemaObject]) -> Iterator[BrokenView]:
    """PostgreSQL's views follow a renamed column, and keep one from being dropped without CASCADE."""
    before, earlier = revision.before, set[str]()
    for statement in revision.up:
        names, table = names_in(statement.text, before.dialect), None
        if {"drop", "cascade"} <= names or names & {"do", "call", "execute", "search_path"}:
            return
        head = opening(statement.text, before.dialect)
        if head.kind == "ALTER TABLE" and "drop" in names:
            is_qualified = head.lead[-1].word == "."
            table = _table(before, (fold(head.lead[-2].name) if is_qualified else "", head.name))
        dropped = set(_dropped_columns(statement.text)) - earlier if table else set()
        for view in (v for v in views if dropped and _bare(v.name) not in earlier):
            for owner, column in _used(project, before, view):
                if (
                    owner is table
                    and fold(column.name) in dropped
                    and _is_as_read(project, revision, view, column)
                ):
                    yield BrokenView(reference_of(view, owner.name, column.name), statement, is_refused=True)
                    return
        if head.new_name or head.kind == "DROP TABLE":
            views = [view for view in views if names.isdisjoint(names_in(view.sql, before.dialect))]
        # A data statement may name the column, as it does when the values are moved.
        earlier |= names if "view" in names or "rename" in names else set()


_TAKEN_AWAY: dict[
    Dialect, Callable[[Project, Revision[Schema], list[SchemaObject]], Iterator[BrokenView]]
] = {
    Dialect.MYSQL: _left_behind,
    Dialect.POSTGRES: _refused,
}


def _dropped_columns(alter: str) -> Iterator[str]:
    tokens = tokenize(alter, Dialect.POSTGRES)
    for action in split_commas(tokens[len(opening(alter, Dialect.POSTGRES).lead) + 1 :]):
        rest = [token for token in action if token.word not in ("*", "COLUMN", "IF", "EXISTS", "RESTRICT")]
        if len(rest) == 2 and rest[0].word == "DROP":
            yield fold(rest[1].name)


def _is_as_read(project: Project, revision: Revision[Schema], view: SchemaObject, column: Column) -> bool:
    """False if a migration since may have dropped the view unnamed, or given the name to another column."""
    files, own = own_files(project, revision.before), file_of(project, revision.path)
    since = (
        files[files.index(view.location.path) : files.index(own)]
        if {view.location.path, own} <= {*files}
        else files
    )
    return not says(project, since, rf"{_UNFOLLOWED_CASCADE}|\brename\b[^;]{{0,200}}{word(column.name)}")


def _misspelt(revision: Revision[Schema], view: SchemaObject) -> Iterator[BrokenView]:
    """Both servers refuse to create a view on a column that is not there."""
    after = revision.after
    statement = next((each for each in revision.up if each.holds(view.location)), None)
    if statement is None:
        return
    later = revision.up[revision.up.index(statement) + 1 :]
    changes = (s.text for s in later if opening(s.text, after.dialect).noun == "TABLE")
    changed = {name for sql in changes for name in names_in(sql, after.dialect)}
    for use in _uses(view.sql, after.dialect):
        tables = [table for source in use.sources if (table := _table(after, source))]
        is_known = len(tables) == len(use.sources) and changed.isdisjoint(_bare(t.name) for t in tables)
        if not (is_known and use.is_plain) or use.column in (*_SYSTEM_COLUMNS, *after.routines):
            continue
        if any(table.find_column(use.column) for table in tables):
            continue
        # `alias.f` may call a function, and a bare word may be one. Neither is nearly a column's name.
        near = (
            t for t in tables if get_close_matches(use.column, [fold(c.name) for c in t.columns], 1, 0.75)
        )
        if table := next(near, None):
            yield BrokenView(reference_of(view, table.name, use.column), statement, is_refused=True)
            return


def _used(project: Project, schema: Schema, view: SchemaObject) -> Iterator[tuple[Table, Column]]:
    """The columns that a view certainly uses. A server settles that, also for `*`, as it creates the view."""
    files = {name: place for place, name in enumerate(own_files(project, schema))}

    def is_older(place: Location) -> bool:
        first, second = ((files.get(p.path), p.line, p.column) for p in (place, view.location))
        return None not in (first[0], second[0]) and first < second

    found = {}
    for use in _uses(view.sql, schema.dialect):
        for table in filter(None, (_table(schema, source) for source in use.sources)):
            for column in table.columns:
                is_hidden = "INVISIBLE" in map(str.upper, ServerColumn.of(column).attributes)
                if use.column in (fold(column.name), "*" * (not is_hidden)) and is_older(column.location):
                    found[table.name, column.name] = table, column
    yield from found.values()


def _bare(name: str) -> str:
    return fold(name).rpartition(".")[2]


def _table(schema: Schema, source: tuple[str, str] | None) -> Table | None:
    """The table that a name means whatever the search path, if all of it was read."""
    if source is None or any(
        _bare(o.name) == source[1] and o.kind is ObjectKind.VIEW for o in schema.objects
    ):
        return None
    namesakes = [table for table in schema.tables if _bare(table.name) == source[1] and table.complete]
    spellings = (f"{source[0]}.{source[1]}", source[1] * (source[0] == "public"))
    fitting = [table for table in namesakes if not source[0] or fold(table.name) in spellings]
    return fitting[0] if len(fitting) == 1 else None


@lru_cache(256)
def _uses(view: str, dialect: Dialect) -> tuple[_Use, ...]:
    """Empty for a query that cannot be parsed."""
    import sqlglot
    from sqlglot import exp
    from sqlglot.errors import SqlglotError
    from sqlglot.optimizer.scope import traverse_scope

    tokens = tokenize(view, dialect) if len(view) < _LONGEST else []
    start = next((tokens[n].end for n in outside_parentheses(tokens) if tokens[n].word == "AS"), len(view))
    query = re.sub(r"(?i)\bwith\s+(?:(?:no\s+)?data|(?:\w+\s+)?check\s+option)\s*$", "", view[start:])
    try:
        # Parsing into a type raises where sqlglot would otherwise log a warning.
        tree = sqlglot.parse_one(query, read=dialect.value, into=exp.Select)
        scopes = [scope for scope in traverse_scope(tree) if scope.expression.key == "select"]
        return tuple(dict.fromkeys(use for scope in scopes for use in _uses_in(scope)))
    except (SqlglotError, RecursionError, ValueError):
        return ()


def _uses_in(scope: "Scope") -> Iterator[_Use]:
    from sqlglot import exp

    select = scope.expression
    sources = {fold(name): _source(each) for name, (_, each) in scope.selected_sources.items()}
    items = select.expressions
    labels = {fold(item.alias) for item in items if item.alias}
    joins = select.args.get("joins") or ()
    # USING and NATURAL make one column of two.
    is_merged = any(join.args.get("using") or join.method for join in joins)
    is_outermost = not select.find_ancestor(exp.Select, exp.CTE)
    if is_outermost and not is_merged and any(item.key == "star" for item in items):
        yield _Use(tuple(sources.values()), "*", is_plain=False)
    for column in scope.find_all(exp.Column):
        name, qualifier = fold(column.name), fold(column.table)
        use = _Use(tuple(sources.values()), name, is_outermost and any(column is i.unalias() for i in items))
        if column.db or (column.is_star and not (is_outermost and column.parent is select)):
            continue
        if qualifier:
            yield replace(use, sources=(sources.get(qualifier),), is_plain=not column.is_star)
        elif not (is_merged or name in sources or (name in labels and not column.find_ancestor(exp.Alias))):
            yield use


def _source(source: "exp.Expr | Scope") -> tuple[str, str] | None:
    from sqlglot import exp

    # An alias may give the columns other names.
    is_table = isinstance(source, exp.Table) and source.name and not source.alias_column_names
    return (fold(source.db), fold(source.name)) if is_table and isinstance(source, exp.Table) else None
