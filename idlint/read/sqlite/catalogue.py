"""The tables of a replayed database, as SQLite's own pragmas describe them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import apsw

from idlint.engine.worker import emit
from idlint.model.evidence import Sample
from idlint.model.schema import (
    Column,
    ForeignKey,
    Index,
    IndexPart,
    Kind,
    ObjectKind,
    Origin,
    SchemaObject,
    Storage,
    Table,
    fold,
)
from idlint.read.annotations import keep_columns
from idlint.read.limits import SAMPLE_ROWS
from idlint.read.samples import kept
from idlint.read.sqlite.libsql import is_libsqls_own
from idlint.read.sqlite.places import SchemaPlaces, TablePlaces
from idlint.sql.names import quote
from idlint.sql.outline import TableOutline, outline_table
from idlint.sql.tokens import Token, closing, split_commas, text_of, tokenize

# SQLite's rules of affinity, in their order, with the types that applications give a meaning of their own.
_KINDS = (
    (Kind.INTEGER, ("INT",)),
    (Kind.TEXT, ("CHAR", "CLOB", "TEXT")),
    (Kind.BLOB, ("BLOB", "BINARY", "BYTEA")),
    (Kind.REAL, ("REAL", "FLOA", "DOUB")),
    (Kind.BOOLEAN, ("BOOL",)),
    (Kind.TIME, ("DATE", "TIME")),
    (Kind.JSON, ("JSON",)),
    (Kind.NUMERIC, ("NUM", "DEC")),
)
# The tables of FTS3 to 5, R-Tree, spellfix and sqlite-vec.
_SHADOW_SUFFIX = (
    r"_(?:config|content|data|docsize|idx|segdir|segments|stat|node|parent|rowid|vocab"
    r"|auxiliary|chunks|info|rowids|(?:vector_chunks|metadatachunks|metadatatext)\d+)"
)
_ORIGINS = {"pk": Origin.PRIMARY_KEY, "u": Origin.CONSTRAINT, "c": Origin.STATEMENT}


def kind_of(declared: str) -> Kind:
    upper = declared.upper()
    return next((kind for kind, parts in _KINDS if any(part in upper for part in parts)), Kind.OTHER)


def is_shadow(name: str, virtual_table: str) -> bool:
    """Whether a virtual table's module would make a table of this name. Dumps spell such tables out."""
    name, owner = fold(name), fold(virtual_table)
    return name.startswith(owner) and re.fullmatch(_SHADOW_SUFFIX, name[len(owner) :]) is not None


def _is_internal(name: str, sql: str, virtual_tables: Iterable[str]) -> bool:
    """Whether a virtual table's module made this table. Modules always quote the names of theirs."""
    quoted = sql.startswith(("CREATE TABLE '", 'CREATE TABLE "'))
    return quoted and any(is_shadow(name, owner) for owner in virtual_tables)


class SqliteCatalogue:
    """Reads the model from pragmas. Not from `table_list`, which compiles every view, however costly."""

    def __init__(self, db: apsw.Connection, places: SchemaPlaces) -> None:
        self._db, self._places = db, places
        self._entries: list[Any] = db.execute(
            "SELECT type, name, tbl_name, sql FROM main.sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid"
        ).fetchall()
        self._index_sql = {str(name): str(sql) for kind, name, _, sql in self._entries if kind == "index"}

    def objects(self) -> Iterator[SchemaObject]:
        for kind, name, table, sql in self._entries:
            known = self._places.triggers if kind == "trigger" else self._places.objects
            is_virtual = kind == "table" and sql.startswith("CREATE VIRTUAL")
            if (is_virtual or kind in ("view", "trigger")) and fold(name) in known:
                object_kind = ObjectKind.VIRTUAL_TABLE if is_virtual else ObjectKind(kind)
                yield SchemaObject(object_kind, name, table, sql, known[fold(name)])

    def tables(self) -> tuple[Table, ...]:
        virtual = [each.name for each in self.objects() if each.kind is ObjectKind.VIRTUAL_TABLE]
        tables = {}
        for kind, name, _, sql in self._entries:
            # A table that no statement created was made by a virtual table, for its own use.
            places = self._places.find(name) if kind == "table" else None
            outline = outline_table(sql) if places and not _is_internal(name, sql, virtual) else None
            if places and outline and not is_libsqls_own(name, outline):
                emit(None)
                tables[fold(name)] = self._table(name, outline, places)
        return tuple(
            replace(table, foreign_keys=tuple(_resolved(key, tables) for key in table.foreign_keys))
            for table in tables.values()
        )

    def sampled(self, table: Table, *, is_dump: bool) -> Table:
        """The table, with the rows that the script's own INSERTs left in it."""
        places = self._places.tables[fold(table.name)]
        if places.first_insert is None:
            return table
        columns = tuple(column.name for column in table.columns if column.generated is None)
        listed = ", ".join(map(quote, columns))
        query = f"SELECT {listed} FROM main.{quote(table.name)} NOT INDEXED LIMIT {SAMPLE_ROWS}"
        try:
            rows = tuple(tuple(map(kept, row)) for row in self._db.execute(query, can_cache=False))
        except (apsw.Error, UnicodeDecodeError):
            rows = ()
        if not rows and not is_dump:
            return table
        # A scan follows the key, which is also the order of arrival only if the key is a counter.
        in_order = not table.without_rowid and (
            table.rowid_alias is None or _counts_up([row[columns.index(table.rowid_alias)] for row in rows])
        )
        total = places.inserts if is_dump else None
        return replace(table, sample=Sample(columns, rows, places.first_insert, total, in_order))

    def _pragma(self, pragma: str, name: str) -> list[Any]:
        return self._db.execute(f"PRAGMA main.{pragma}({quote(name)})", can_cache=False).fetchall()

    def _table(self, name: str, outline: TableOutline, places: TablePlaces) -> Table:
        options = {token.word for token in outline.options}
        rows = self._pragma("table_xinfo", name)
        indexes = self._indexes(name, places)
        key = [row[1] for row in rows if row[5]]
        alias = key[0] if key and not any(index.origin is Origin.PRIMARY_KEY for index in indexes) else None
        if alias is not None:
            place = places.key("PRIMARY", (alias,))
            indexes.insert(0, Index("", (IndexPart(alias),), Origin.PRIMARY_KEY, place, unique=True))
        columns = tuple(_columns(rows, outline, places, alias))
        index_names = {None, *(index.name for index in indexes)}
        return Table(
            name,
            columns,
            Storage.WITHOUT_ROWID if "WITHOUT" in options else Storage.ROWID,
            places.location,
            indexes=tuple(indexes),
            foreign_keys=tuple(self._foreign_keys(name, outline, places)),
            checks=tuple(text_of(outline.sql, c.group) for c in outline.clauses if c.keyword == "CHECK"),
            sql=outline.sql,
            strict="STRICT" in options,
            rowid_alias=alias,
            complete=places.complete,
            annotations=keep_columns(
                (each for each in places.annotations if each.index in index_names),
                (column.name for column in columns),
            ),
        )

    def _indexes(self, table: str, places: TablePlaces) -> list[Index]:
        indexes = []
        for _, name, unique, origin, _ in reversed(self._pragma("index_list", table)):
            sql = self._index_sql.get(name)
            terms, where = _index_text(sql) if sql else ([], None)
            parts = tuple(
                IndexPart(
                    column,
                    expression=terms[position] if column is None else None,
                    descending=bool(descending),
                    collation=None if fold(collation) == "binary" else fold(collation),
                )
                for position, _, column, descending, collation, is_key in self._pragma("index_xinfo", name)
                if is_key
            )
            if sql:
                place = self._places.objects.get(fold(name), places.location)
            else:
                place = places.key(
                    "PRIMARY" if origin == "pk" else "UNIQUE", tuple(p.column or "" for p in parts)
                )
            indexes.append(Index(name, parts, _ORIGINS[origin], place, bool(unique), where, sql=sql))
        return sorted(indexes, key=lambda index: index.origin is not Origin.PRIMARY_KEY)

    def _foreign_keys(self, table: str, outline: TableOutline, places: TablePlaces) -> Iterator[ForeignKey]:
        groups: dict[int, list[Any]] = {}
        for row in self._pragma("foreign_key_list", table):
            groups.setdefault(row[0], []).append(row)
        # SQLite numbers them from the last one written.
        clauses = [clause for clause in outline.clauses if clause.keyword in ("REFERENCES", "FOREIGN")]
        for clause, rows in zip(clauses, reversed(groups.values()), strict=False):
            _, _, parent, _, target, on_update, on_delete, _ = rows[0]
            columns = tuple(row[3] for row in rows)
            yield ForeignKey(
                columns,
                parent,
                () if target is None else tuple(row[4] for row in rows),
                places.key("FOREIGN", columns),
                implicit=target is None,
                on_delete=on_delete,
                on_update=on_update,
                name=clause.name,
            )


def _columns(
    rows: list[Any], outline: TableOutline, places: TablePlaces, alias: str | None
) -> Iterator[Column]:
    counts_up = any(
        t.word == "AUTOINCREMENT" for c in outline.clauses if c.keyword == "PRIMARY" for t in c.tokens
    )
    for (_, name, declared, not_null, default, _, _), written in zip(rows, outline.columns, strict=True):
        kind, length = kind_of(declared), re.search(r"\(\s*(\d{1,12})\s*\)", declared)
        generated, collate = written.clause("AS"), written.clause("COLLATE")
        collation = fold(collate.body[1].name) if collate else "binary"
        yield Column(
            name,
            declared,
            kind,
            places.column(name),
            length=int(length[1]) if length and kind in (Kind.TEXT, Kind.BLOB, Kind.OTHER) else None,
            not_null=bool(not_null) or name == alias,
            default=default,
            generated=text_of(outline.sql, generated.group) if generated else None,
            collation=None if collation == "binary" else collation,
            auto_increment=counts_up and name == alias,
        )


def _index_text(sql: str) -> tuple[list[str], str | None]:
    """The text of each term of a CREATE INDEX, and of its WHERE."""
    tokens = tokenize(sql)
    opening = next(n for n, token in enumerate(tokens) if token.word == "(")
    end = closing(tokens, opening)
    terms = [text_of(sql, _bare(term)) for term in split_commas(tokens[opening + 1 : end])]
    return terms, text_of(sql, tokens[end + 2 :]) or None


def _bare(term: list[Token]) -> list[Token]:
    term = term[:-1] if term[-1].word in ("ASC", "DESC") and len(term) > 1 else term
    return term[:-2] if len(term) > 2 and term[-2].word == "COLLATE" else term


def _resolved(key: ForeignKey, tables: dict[str, Table]) -> ForeignKey:
    """The key with its parent's own spelling, and its parent's primary key if it names no columns."""
    parent = tables.get(fold(key.parent))
    if parent is None:
        return key
    written = (column.name if (column := parent.find_column(name)) else name for name in key.parent_columns)
    # A primary key of another width is not what the foreign key refers to: SQLite calls that a mismatch.
    implied = parent.primary_key if len(parent.primary_key) == len(key.columns) else ()
    return replace(key, parent=parent.name, parent_columns=tuple(written) or implied)


def _counts_up(rowids: list[Any]) -> bool:
    return bool(rowids) and bool(rowids[-1] - rowids[0] < 100 * len(rowids))
