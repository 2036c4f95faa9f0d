"""Finding the application's queries, and giving each to the schema that it is for."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from idlint.model.engine import Dialect
from idlint.model.query import ApplicationQuery, QueryOrigin
from idlint.model.schema import ObjectKind, Schema, fold
from idlint.queries.absence import with_assumed_keys
from idlint.queries.files import in_query_files
from idlint.queries.found import FoundQuery
from idlint.queries.text import QueryText, constants_in, normalised
from idlint.read.project import Project
from idlint.source.files import Sources
from idlint.source.names import pattern
from idlint.source.nearness import nearness
from idlint.sql.names import names_in

#: What shows that a file is written for one engine: a word of its path, and a driver in its text.
_SIGNS = {
    Dialect.SQLITE: (r"sqlite|libsql", r"[Ss][Qq][Ll]ite|libsql|D1Database"),
    Dialect.MYSQL: (r"mysql|mariadb", r"MySql[A-Z]|go-sql-driver|mysql2|pymysql|MySQLdb|aiomysql"),
    Dialect.POSTGRES: (
        r"postgres|pgsql|(?<![a-z])pg(?![a-z])",
        r"Pg(?:Pool|Connection|Row)|jackc/pgx|lib/pq|psycopg|asyncpg|Npgsql|tokio_postgres|from .pg.\B",
    ),
}
_OTHER_ENGINES = r"clickhouse|duckdb|cassandra|bigquery|snowflake|mssql|sqlserver|oracle"
_ATTACHES = r"(?i)\battach\s+(?:database|['?:])"
_CREATES = r"""(?i)CREATE\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?["`\[]?(\w+)"""
_TEMPORARY = r"""(?i)CREATE\s+TEMP(?:ORARY)?\s+(?:TABLE|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?[\\"`\[]*(\w+)"""


def collect(
    project: Project, schemas: Sequence[Schema], named: Mapping[FoundQuery, Sequence[str]]
) -> list[Schema]:
    """The schemas with their queries. Each of `named` goes to one of the schemas whose paths it has."""
    homes = [_Home(schema) for schema in schemas]
    places = _Places(project, homes)
    stated = {query.location.path for query in named}
    for query in _found(project.sources, schemas):
        if query.location.path not in stated:
            _give(query, places.candidates(query.location.path), places)
    for query, paths in named.items():
        _give(query, [home for home in homes if home.schema.path in paths], None)
    return [with_assumed_keys(home.with_queries(), project.sources) for home in homes]


def _found(sources: Sources, schemas: Sequence[Schema]) -> Iterable[FoundQuery]:
    """In strings, in query files, and in an ORM's calls, each of which is written as SQL."""
    if sources.paths.keys() <= {"sql"}:
        return in_query_files(sources, schemas)

    from idlint.queries.calls.find import in_calls
    from idlint.queries.source import in_source

    return chain(in_source(sources, schemas), in_query_files(sources, schemas), in_calls(sources, schemas))


class _Home:
    """A schema, and the queries that it has been given."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._queries: dict[object, ApplicationQuery] = {}
        self._objects = {fold(o.name): o for o in schema.objects if o.kind is not ObjectKind.TRIGGER}

    def read(self, query: FoundQuery) -> QueryText | None:
        return normalised(
            query.text, self.schema.dialect, self._harmless if query.origin is QueryOrigin.LOG else None
        )

    def unknown(self, text: QueryText) -> list[str]:
        """The tables and views that it names, and that are not here."""
        return [name for name in text.relations if not (self._table(name) or fold(name) in self._objects)]

    def add(self, query: FoundQuery, text: QueryText) -> None:
        tables = tuple(dict.fromkeys(table for name in text.relations for table in self._behind(name)))
        is_whole = query.origin is not QueryOrigin.LITERAL or not text.is_assembled
        found = ApplicationQuery(
            text.sql,
            query.location,
            query.origin if is_whole else QueryOrigin.ASSEMBLED,
            () if text.writes and not self._table(text.relations[0]) else tables,
            query.function,
            query.is_repeated or text.is_batch,
            query.assumed_key,
            text.is_partial,
        )
        # A log has the same statement many times.
        self._queries.setdefault(text.sql if query.origin is QueryOrigin.LOG else found, found)

    def with_queries(self) -> Schema:
        found = self._queries.values()
        return replace(
            self.schema,
            queries=tuple(query for query in found if query.tables),
            stray_queries=tuple(query for query in found if not query.tables),
        )

    def _table(self, name: str) -> str | None:
        table = self.schema.find_table(re.sub(r"(?i)^(?:main|public)\.", "", name))
        return table.name if table else None

    def _behind(self, name: str) -> list[str]:
        """The table of this name, or those that the view of this name reads."""
        names = [name]
        for each in names:
            view = self._objects.get(fold(each))
            if view and view.kind is ObjectKind.VIEW:
                names += sorted(names_in(view.sql, self.schema.dialect).difference(names))
        return list(filter(None, map(self._table, names)))

    @cached_property
    def _harmless(self) -> set[str]:
        """The schema's own names, and the constants of its indexes, which a query must repeat to use them."""
        schema = self.schema
        found = {*schema.names, "main", "public"}
        for table in schema.tables:
            found.update(fold(table.name).split("."), (fold(column.name) for column in table.columns))
            for index in table.indexes:
                terms = filter(None, (index.where, *(part.expression for part in index.parts)))
                found |= constants_in(" ".join(terms), schema.dialect)
        return found


class _Places:
    """What the place of a file says of the schema that it is for."""

    def __init__(self, project: Project, homes: Sequence[_Home]) -> None:
        self._project, self._homes = project, homes
        self._candidates: dict[str, list[_Home]] = {}
        self._temporary: dict[str, set[str]] = {}

    def candidates(self, path: str) -> list[_Home]:
        """The schemas of the file's engine, unless one that is not being checked is nearer than they are."""
        if path not in self._candidates:
            dialects = self._dialects(path)
            rival = max((nearness(path, other) for other in self._unchecked), default=0)
            homes = [
                h for h in self._homes if h.schema.dialect in dialects or h.schema.layout.guessed_dialect
            ]
            is_outdone = all(nearness(path, home.schema.path) < rival for home in homes)
            self._candidates[path] = [] if is_outdone else homes
        return self._candidates[path]

    def is_elsewhere(self, path: str, text: QueryText, unknown: Collection[str]) -> bool:
        """Whether it may mean a temporary table, or by a name that the schema lacks, another database's."""
        if path not in self._temporary:
            self._temporary[path] = set(map(fold, pattern(_TEMPORARY).findall(self._text(path))))
        if not self._temporary[path].isdisjoint(map(fold, text.relations)):
            return True
        return bool(unknown) and (
            not self._made_elsewhere.isdisjoint(map(fold, unknown))
            or bool(pattern(_ATTACHES).search(self._text(path)))
        )

    @cached_property
    def _made_elsewhere(self) -> set[str]:
        """The tables of the SQL files that belong to none of the schemas. A table can move between them."""
        layouts = [(home.schema.path, home.schema.layout) for home in self._homes]
        own = tuple(f"{p}/" for path, layout in layouts for p in (path, *layout.siblings, *layout.files))
        others = (
            path for path in self._project.sources.paths.get("sql", ()) if not f"{path}/".startswith(own)
        )
        return {fold(name) for path in others for name in pattern(_CREATES).findall(self._text(path))}

    def _text(self, path: str) -> str:
        return self._project.sources.file(path).text

    def _dialects(self, path: str) -> set[Dialect]:
        by_path = {dialect for dialect, (word, _) in _SIGNS.items() if pattern(word).search(path.lower())}
        if by_path or pattern(_OTHER_ENGINES).search(path.lower()):
            return by_path
        text = self._text(path)
        return {dialect for dialect, (_, driver) in _SIGNS.items() if pattern(driver).search(text)} or set(
            Dialect
        )

    @cached_property
    def _unchecked(self) -> set[str]:
        """The project's other folders of migrations."""
        own = [path for home in self._homes for path in (home.schema.path, *home.schema.layout.siblings)]
        files = self._project.sources.paths.get("sql", ())
        folders = {match[0] for path in files if (match := re.match(r"(?i).*?migrations?(?=/)", path))}
        return {
            f for f in folders if not any(f"{p}/".startswith(f"{f}/") or f.startswith(f"{p}/") for p in own)
        }


def _give(query: FoundQuery, homes: Sequence[_Home], places: _Places | None) -> None:
    """To the schemas that have most of its tables, and among those to the nearest."""
    path = query.location.path
    texts: dict[object, QueryText | None] = {}
    ranked = []
    for home in homes:
        spelling = home if query.origin is QueryOrigin.LOG else home.schema.dialect
        if spelling not in texts:
            texts[spelling] = home.read(query)
        if (text := texts[spelling]) and text.relations:
            shared = nearness(path, home.schema.path) if len(homes) > 1 else 0
            ranked.append(((-len(home.unknown(text)), shared), home, text))
    best = max((rank for rank, _, _ in ranked), default=None)
    for rank, home, text in ranked:
        if rank == best and not (places and places.is_elsewhere(path, text, home.unknown(text))):
            home.add(query, text)
